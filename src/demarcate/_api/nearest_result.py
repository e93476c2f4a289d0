"""What `nearest` returns."""

from functools import cached_property
from typing import Any

import numpy as np

from demarcate._api.problem import Problem
from demarcate._api.rules import describe_measure
from demarcate._engines.nearest.answers import STATUSES, UNREACHABLE, Answers
from demarcate._errors import InputError
from demarcate._forms.moves import Moves
from demarcate._tables.wording import format_change
from demarcate._types import Array, ColumnKey, Rows

_MOST_DESCRIBED = 8


class Nearest:
    """For each row, the nearest point that the model gives another class. `print` reads them out.

    Attributes
    ----------
    points : those points, in the container and columns of the rows; all gaps where there is none
    labels, original : the class of each point, or None, and the class of each row
    distance, lower : the distance to each point, or infinity, and a proved lower bound on the true one
    status : "optimal", "bounded", "unreachable" if proved so, or "unknown"
    norm, units, scale : how distance is measured
    reason : why nothing could be proved about this model, or None
    """

    def __init__(self, problem: Problem, moves: Moves, answers: Answers, units: str, reason: str | None) -> None:
        self._problem, self._moves, self._answers = problem, moves, answers
        self.distance, self.lower = answers.distance, answers.lower
        self.norm, self.units, self.scale, self.reason = moves.norm, units, moves.scale, reason

    def __len__(self) -> int:
        return len(self.distance)

    @cached_property
    def points(self) -> Rows:
        moved = self._moves.numbers[~self._moves.whole[self._moves.numbers]]
        points = self._problem.schema.widened(moved).rows(self._answers.points)
        return points if self._problem.table.index is None else points.set_axis(self._problem.table.index)

    @cached_property
    def status(self) -> Array:
        return np.array(STATUSES, dtype=object)[self._answers.status]

    @cached_property
    def labels(self) -> Array:
        return self._problem.classifier.labels_of(self._answers.codes)

    @cached_property
    def original(self) -> Array:
        return self._problem.classifier.labels_of(self._answers.own)

    @property
    def measure(self) -> str:
        """The norm and the units, in words."""
        return describe_measure(self.norm, self.units)

    def changes(self, row: int = 0) -> dict[ColumnKey, tuple[Any, Any]]:
        """The (old, new) value of each column that changes in the row at this position, costliest first."""
        if not -len(self) <= row < len(self):
            raise InputError(f"There is no row {row}: positions run from 0 to {len(self) - 1}.")
        old, new = self._problem.table.values[row], self._answers.points[row]
        changed = np.flatnonzero((old != new) & ~np.isnan(new))
        costs = np.where(self._moves.categorical[changed], 1, np.abs(new[changed] - old[changed])) / self.scale[changed]
        columns = self._problem.schema.columns
        return {
            columns[p].key: (columns[p].decode(old[p]), columns[p].decode(new[p])) for p in changed[np.argsort(-costs)]
        }

    def describe(self, row: int = 0, most: int = _MOST_DESCRIBED) -> str:
        """A sentence such as "Income 120 → 143 turns bad into good", naming the `most` costliest changes."""
        schema, changes, own = self._problem.schema, self.changes(row), self.original[row]
        if self.labels[row] is None:
            goal = "another class" if self._moves.target < 0 else self._problem.classifier.labels[self._moves.target]
            found = "No allowed change" if self._answers.status[row] == UNREACHABLE else "No change was found that"
            return f"{found} turns {own} into {goal}"
        if not changes:
            return f"Already {own}"
        parts = [
            f"{schema.columns[schema.position(key)].name} {format_change(*pair)}"
            for key, pair in list(changes.items())[:most]
        ]
        rest = f" and {len(changes) - most} more" if len(changes) > most else ""
        return f"{', '.join(parts)}{rest} turns {own} into {self.labels[row]}"

    def to_frame(self) -> Any:
        """A frame with a row for each: polars for polars rows, else pandas. The new values come last."""
        import pandas as pd

        schema = self._problem.schema
        summary = {"original": self.original, "label": self.labels, "distance": self.distance, "lower": self.lower}
        summary |= {"status": self.status, "change": np.array([self.describe(row) for row in range(len(self))], object)}
        names = [f"new {column.name}" if column.name in summary else column.name for column in schema.columns]
        if schema.container == "polars":
            import polars as pl

            front = pl.DataFrame({name: values.tolist() for name, values in summary.items()})
            return front.hstack(self.points.rename(dict(zip(schema.keys, names, strict=True))))
        points = pd.DataFrame(self.points if schema.row_shape is None else self._answers.points).set_axis(names, axis=1)
        return pd.concat([pd.DataFrame(summary, index=points.index), points], axis=1)

    def __repr__(self) -> str:
        lines = [
            f"Nearest points by {self.measure}" + (f"; searched, with no proof: {self.reason}" if self.reason else "")
        ]
        for row in range(min(len(self), 10)):
            size = f"{self.distance[row]:.4g}, " if np.isfinite(self.distance[row]) else ""
            lines.append(f"{row}: {self.describe(row)} ({size}{STATUSES[self._answers.status[row]]})")
        return "\n".join([*lines, f"… and {len(self) - 10:,} more rows"] if len(self) > 10 else lines)
