"""What `nearest` returns."""

import copy
from collections.abc import Callable
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np

from demarcate._api.modelled import ModelledTable
from demarcate._api.wishes.costs import Costs
from demarcate._api.wishes.groups import one_hot_groups
from demarcate._api.wording.changes import Changes
from demarcate._domain.domain import FREE, Domain
from demarcate._engines.nearest.answers import STATUSES, UNREACHABLE, Answers
from demarcate._engines.nearest.overshooting import can_overshoot
from demarcate._engines.nearest.rounding import Rounding
from demarcate._errors import InputError, LimitError
from demarcate._forms.confidence import probabilities_at
from demarcate._tables.blocks import WrittenRows, block_slices
from demarcate._tables.containers import as_numpy
from demarcate._tables.wording import format_probability
from demarcate._types import Array, ColumnKey, Rows

_MOST_ROWS_SHOWN = 10
_MOST_CHANGES_SHOWN = 8
_ROUNDED_TOGETHER = 64
_MOST_CHANGES_SPELLED = 5_000_000


class Nearest:
    """For each row, the nearest point that the model gives another class. `print` reads them out.

    Attributes
    ----------
    points : those points, in the container and columns of the rows; all gaps where there is none
    rounded_points, rounded_distance : the points as they are printed, in few digits, and the distance to those
    index : what each row is called: a pandas frame's own index, or else its position
    route : 1 for each row, or in the result of `alternatives` each route's number
    labels, original : the class of each point, or None, and the class of each row
    probability, threshold : the probability of each point's class, or NaN, and the one that was asked for
    distance, lower : the distance to each point, or infinity, and a proved lower bound on the true one
    status : "optimal", "bounded", "unreachable" if proved so, or "unknown"
    norm, units, scale, measure : how distance is measured, and that in words
    domain : what the columns could be, which is what `optimal` and `unreachable` hold within
    values : the points as a matrix of floats, with categories as their codes and dates as days. For a large sparse
        table it gives an array only when indexed
    modelled : the model together with the rows
    reason : what about the model left rows without a proof, or None
    """

    def __init__(
        self,
        modelled: ModelledTable,
        rounding: Rounding,
        answers: Answers,
        costs: Costs,
        domain: Domain,
        reason: str | None,
        threshold: float | None,
    ) -> None:
        moves = rounding.moves
        self._folding, self._groups = rounding.as_stored.schema, one_hot_groups(modelled.schema, domain)
        self._moves, self._rounding, self.domain = moves, rounding, domain
        self.norm, self.units, self.scale, self.reason = moves.norm, costs.units, moves.scale, reason
        self.measure, self.threshold = str(costs), threshold
        index = range(len(answers.own)) if modelled.table.index is None else modelled.table.index
        self._hold(modelled, answers, index, None)

    def _hold(self, modelled: ModelledTable, answers: Answers, index: Any, route: Array | None) -> None:
        self.modelled, self._answers, self.index, self._are_routes = modelled, answers, index, route is not None
        self.route = np.broadcast_to(1, len(index)) if route is None else route
        self.distance, self.lower = answers.distance, answers.lower
        # A function may decide otherwise by the time that a row is printed, and rounding is cheap beside its search.
        if modelled.classifier.live and modelled.classifier.black_box:
            _ = self.can_overshoot, self.probability

    def __len__(self) -> int:
        return len(self.distance)

    @cached_property
    def values(self) -> Array:
        return self._folding.unfold(self._answers.points)

    @cached_property
    def points(self) -> Rows:
        return self._as_rows(self.values, self._moves.widened)

    @cached_property
    def rounded_points(self) -> Rows:
        self._round(np.arange(len(self)))
        return self._as_rows(copy.copy(self._rounded[0]), self._rounding.columns)

    @cached_property
    def rounded_distance(self) -> Array:
        def measured(rows: Array) -> Array:
            ends = self.rounded_values(rows), self.modelled.table.values[rows]
            return self._moves.distance(*map(self._folding.fold, ends))

        return np.where(np.isfinite(self.distance), self._by_blocks(measured), np.inf)

    def _by_blocks(self, function: Callable[[Array], Array]) -> Array:
        """For a function of rows' positions, which may fill those rows in."""
        blocks = block_slices(self._answers.points.shape)
        return np.concatenate([function(np.arange(block.start, block.stop)) for block in blocks])

    @cached_property
    def status(self) -> Array:
        return np.array(STATUSES, dtype=object)[self._answers.status]

    @cached_property
    def labels(self) -> Array:
        return self.modelled.classifier.labels_of(self._answers.codes)

    @cached_property
    def original(self) -> Array:
        return self.modelled.classifier.labels_of(self._answers.own)

    @cached_property
    def probability(self) -> Array:
        return self._by_blocks(lambda rows: self._probability_of(self.values[rows], self._answers.codes[rows]))

    def _probability_of(self, points: Array, codes: Array) -> Array:
        probability, found = np.full(len(points), np.nan), np.flatnonzero(codes >= 0)
        if "probability" in self.modelled.classifier.scorers:
            self.modelled.require_unchanged()
            shares = probabilities_at(self.modelled.predictor, points[found])
            probability[found] = shares[np.arange(len(found)), codes[found]]
        return probability

    @cached_property
    def can_overshoot(self) -> Array:
        """Marks the rows for which going further than advised, within the domain, was seen to undo the flip."""
        return self._by_blocks(lambda rows: self._outlook(rows)[0] > 0)

    def _outlook(self, rows: Array) -> Array:
        """For these rows' rounded points: 1 if they can be overshot, and their probability if it is printed."""
        if len(due := rows[np.isnan(self._outlooks[0, rows])]):
            self.modelled.require_unchanged()
            rounded, codes = self.rounded_values(due), self._answers.codes[due]
            values, points = map(self._folding.fold, (self.modelled.table.values[due], rounded))
            predictor = replace(self._rounding.predictor, classifier=self.modelled.classifier)
            self._outlooks[0, due] = can_overshoot(predictor, self._moves, values, points, self._answers.own[due])
            if self.threshold is not None:
                self._outlooks[1, due] = self._probability_of(rounded, codes)
        return self._outlooks[:, rows]

    @cached_property
    def _outlooks(self) -> Array:
        return np.full((2, len(self)), np.nan)

    @property
    def _within(self) -> str:
        return "" if self.domain.source == FREE else f" within {self.domain.source}"

    def alternatives(self, row: int = 0) -> "Nearest":
        """The routes of the row at this position, cheapest first: up to `count`, and fewer if no more were found."""
        self._require_row(row)
        return self._routes_of(np.array([row % len(self)]))

    def _routes_of(self, rows: Array) -> "Nearest":
        answers, rows, rank = self._answers.routes_of(rows)
        table, other = self.modelled.table, copy.copy(self)
        for name in [name for name in vars(other) if isinstance(getattr(Nearest, name, None), cached_property)]:
            delattr(other, name)
        table = replace(table, values=table.values[rows], index=None if table.index is None else table.index[rows])
        index = np.asarray(self.index)[rows].tolist() if table.index is None else table.index
        Nearest._hold(other, replace(self.modelled, table=table), answers, index, self.route[rows] + rank)
        return other

    def _require_row(self, row: int) -> None:
        if not -len(self) <= row < len(self):
            raise InputError(f"There is no row {row}: positions run from 0 to {len(self) - 1}.")

    def rounded_values(self, rows: Any = slice(None)) -> Array:
        """The rounded points at these positions as a matrix of floats, with categories as their codes."""
        self._round(rows)
        return np.array(self._rounded[0][rows])

    def _round(self, rows: Any) -> None:
        rounded, done = self._rounded
        if len(due := np.flatnonzero(~done[rows])):
            due = np.arange(len(self))[rows][due]
            self.modelled.require_unchanged()
            for batch in block_slices((len(due), len(self.scale))):
                own, answers = due[batch], self._answers
                values = self._folding.fold(self.modelled.table.values[own])
                rounded[own] = self._folding.unfold(
                    self._rounding.rounded(values, answers.points[own], answers.codes[own])
                )
                done[own] = True

    @cached_property
    def _rounded(self) -> tuple[Any, Array]:
        """Rounding asks the model, so a row waits until it is wanted. This holds the points, and marks those done."""
        points: Any = self._answers.points
        return (WrittenRows if isinstance(points, WrittenRows) else np.zeros)(points.shape), np.zeros(
            len(self), dtype=bool
        )

    def _as_rows(self, values: Array, widened: Array) -> Rows:
        rows = self.modelled.schema.widened(widened).rows(values)
        return rows if self.modelled.table.index is None else rows.set_axis(self.modelled.table.index)

    def changes(self, row: int = 0) -> dict[ColumnKey, tuple[Any, Any]]:
        """The (old, new) values of the columns that change in the row at this position: rounded, costliest first."""
        self.rounded_values(self._neighbours(row))
        (old,), (new,), _, positions = self._changed_cells(np.array([row]))
        columns = self.modelled.schema.columns
        return {columns[p].key: (columns[p].decode(old[p]), columns[p].decode(new[p])) for p in positions}

    def named_changes(self, row: int = 0) -> list[tuple[str, str]]:
        """The same as they are printed, such as ("job", "part → full"): a switch in a one-hot group is one change."""
        self.rounded_values(self._neighbours(row))
        return self._changes(np.array([row])).named()

    def describe(self, row: int = 0, most: int | None = None) -> str:
        """A sentence such as "Income 120 → 143 turns bad into good". With over `most` changes, it gives their count."""
        self._outlook(self._neighbours(row))
        return self._sentences(np.array([row]), most)[0]

    def _neighbours(self, row: int) -> Array:
        """These are likely to be wanted next, and share the calls of the model."""
        self._require_row(row)
        first = row % len(self) // _ROUNDED_TOGETHER * _ROUNDED_TOGETHER
        return np.arange(first, min(first + _ROUNDED_TOGETHER, len(self)))

    def _changed_cells(self, rows: Array) -> tuple[Array, Array, Array, Array]:
        """These rows, their rounded points, and the row and position of each cell that differs, costliest first."""
        old, new = self.modelled.table.values[rows], self.rounded_values(rows)
        cells = owners, positions = np.nonzero((old != new) & ~np.isnan(new))
        costs = np.where(self._moves.categorical[positions], 1, np.abs(new[cells] - old[cells])) / self.scale[positions]
        return old, new, owners, positions[np.lexsort([-costs, owners])]

    def _changes(self, rows: Array) -> Changes:
        return Changes.of(self.modelled.schema, self._groups, *self._changed_cells(rows))

    def _sentences(self, rows: Array, most: int | None = None) -> Array:
        """The words around the changes are found once for all the rows that are alike in them."""
        changes, (overshoots, probability), answers = self._changes(rows), self._outlook(rows), self._answers[rows]
        counts, sure = np.bincount(changes.rows, minlength=len(rows)), np.full(len(rows), "", dtype=object)
        if self.threshold is not None:
            found = answers.codes >= 0
            sure[found] = [f" with probability {format_probability(p, self.threshold)}" for p in probability[found]]
        traits = np.array([answers.own + 1, answers.codes + 1, answers.status, counts])
        kinds = np.ravel_multi_index(tuple(traits), traits.max(axis=1) + 1)
        _, examples, places = np.unique(kinds, return_index=True, return_inverse=True)
        many = counts > (np.inf if most is None else most)
        effects = np.array([self._effect(rows[each], counts[each], many[each]) for each in examples], dtype=object)
        effects, listed = effects[places] + sure, changes.in_words(len(rows), most)
        sentences = listed + effects
        sentences[many] = effects[many] + ", among them " + listed[many]
        sentences[(overshoots > 0) & (counts > 0)] += "; going further can undo it"
        return sentences

    def _effect(self, row: int, changes: int, many: bool) -> str:
        """What follows a row's changes in its sentence, or if they are too `many` to list, what comes first."""
        own, goal = self.original[row], self.labels[row]
        if goal is None:
            goal = "another class" if self._moves.target < 0 else self.modelled.classifier.labels[self._moves.target]
            found = "No allowed change" if self._answers.status[row] == UNREACHABLE else "No change was found that"
            sure = "" if self.threshold is None else f" with probability {self.threshold:g} or more"
            return f"{found} {'keeps' if goal == own else f'turns {own} into'} {goal}{sure}{self._within}"
        if not changes:
            return f"Already {own}"
        subject, ending = (f"{changes} changes together", "") if many else ("", "s")
        if goal == own:  # the row had its target already, but not the probability, or lay outside its limits
            return f"{subject} keep{ending} {own}" + " within the limits" * (self.threshold is None)
        return f"{subject} turn{ending} {own} into {goal}"

    def to_frame(self) -> Any:
        """A frame with a row for each route: polars for polars rows, else pandas. The rounded new values come last."""
        if (changes := getattr(self._answers.points, "changes", 0)) > _MOST_CHANGES_SPELLED:
            raise LimitError(
                f"A frame spells out at most {_MOST_CHANGES_SPELLED:,} changes to a sparse table, and these are "
                f"{changes:,}. Pass fewer rows, or norm=1, which changes few columns; or read distance and labels."
            )
        if self._answers.later:
            return self._routes_of(np.arange(len(self))).to_frame()
        import narwhals as nw
        import pandas as pd

        schema, rounded = self.modelled.schema, self.rounded_points
        summary = {"original": self.original, "label": self.labels, "distance": self.distance, "lower": self.lower}
        summary |= {"status": self.status, "change": self._by_blocks(self._sentences)}
        if "probability" in self.modelled.classifier.scorers:
            summary["probability"] = self.probability
        if self._are_routes:  # polars has no index to say whose route it is
            whose = {"row": np.array(self.index)} if schema.container == "polars" else {}
            summary = {**whose, "route": self.route, **summary}
        names = [f"new {column.name}" if column.name in summary else column.name for column in schema.columns]
        if schema.container == "polars":
            import polars as pl

            front = pl.DataFrame({name: values.tolist() for name, values in summary.items()})
            return front.hstack(rounded.rename(dict(zip(schema.keys, names, strict=True))))
        if isinstance(self._answers.points, WrittenRows):
            columns = rounded.T.tocsr()
            rounded = {p: pd.arrays.SparseArray(columns[[p]].toarray()[0], fill_value=0) for p in range(len(schema))}
        elif schema.container == "array":
            rounded = as_numpy(rounded).reshape(len(self), -1)
        elif schema.container != "pandas":
            rounded = nw.from_native(rounded, eager_only=True).to_pandas()
        points = pd.DataFrame(rounded).set_axis(names, axis=1)
        points = points.set_axis(self.index) if self.modelled.table.index is None else points
        return pd.concat([pd.DataFrame(summary, index=points.index), points], axis=1)

    def __repr__(self) -> str:
        caveat = "not all proved" if self.lower.any() else "searched, with no proof"
        lines = [
            f"Nearest points by {self.measure}{self._within}" + (f"; {caveat}: {self.reason}" if self.reason else "")
        ]
        rows = np.arange(min(len(self), _MOST_ROWS_SHOWN))
        shown = self._routes_of(rows) if self._answers.later else self
        for row in range(len(shown) if self._answers.later else len(rows)):
            size = f"{shown.distance[row]:.4g}, " if np.isfinite(shown.distance[row]) else ""
            name = f"{shown.index[row]}:" if shown.route[row] == 1 else "  or"
            lines.append(f"{name} {shown.describe(row, _MOST_CHANGES_SHOWN)} ({size}{shown.status[row]})")
        hidden = len(self) - _MOST_ROWS_SHOWN
        return "\n".join([*lines, f"… and {hidden:,} more rows"] if hidden > 0 else lines)
