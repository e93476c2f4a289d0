"""Regions as rules: intervals and rectangles, each of which lies wholly within one class."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import islice, product
from typing import Any, overload

import numpy as np

from demarcate._api.wording.conditions import Choice, Condition, Rounder, Span, held_text
from demarcate._api.wording.grid import labelled_grid
from demarcate._errors import InputError
from demarcate._forms.linear import Duels, Linear
from demarcate._forms.network import Network
from demarcate._geometry.rectangles import MIXED, heaviest_rectangles
from demarcate._tables.blocks import per_row
from demarcate._tables.table import Table
from demarcate._types import Array, ColumnKey, Label

_CLEARANCE = 1e-5
"""The share of the window by which a rule keeps off a boundary that the model's own rounding blurs."""

_Box = tuple[Condition, ...]


@dataclass(frozen=True)
class Rule:
    """Within the window and at the held values, the model gives `label` wherever `text` is true.

    Attributes
    ----------
    limits : for each axis its least and greatest value, or a list of its categories
    share : the share of the rows whose values on the axes meet it, or None without rows
    agreement : the share of those that get `label` with their own values in the held columns, or None
    """

    label: Label
    text: str
    limits: dict[ColumnKey, Any]
    share: float | None
    agreement: float | None

    def __str__(self) -> str:
        notes = [] if self.share is None else [f"{_percent(self.share)} of rows"]
        notes += (
            []
            if self.agreement is None
            else [f"with their own other values, {_percent(self.agreement)} get this class"]
        )
        return f"{self.label} if {self.text}" + (f" ({'; '.join(notes)})" if notes else "")


@dataclass(frozen=True)
class Rules(Sequence[Rule]):
    """A sequence of rules that do not overlap, those with most rows first. Print it to read them.

    Attributes
    ----------
    scope : the window and the held values that they are true for, as a sentence
    left_out : what they do not cover, as a sentence, or nothing
    """

    rules: tuple[Rule, ...]
    scope: str
    left_out: str

    @overload
    def __getitem__(self, place: int) -> Rule: ...
    @overload
    def __getitem__(self, place: slice) -> Sequence[Rule]: ...
    def __getitem__(self, place: int | slice) -> Rule | Sequence[Rule]:
        return self.rules[place]

    def __len__(self) -> int:
        return len(self.rules)

    def __repr__(self) -> str:
        return "\n".join(filter(None, [self.scope, *(f"  {rule}" for rule in self), self.left_out]))


def rules_of(result: Any, most: int | None) -> Rules:
    if most is not None and not (isinstance(most, int | np.integer) and most > 0):
        raise InputError(f"most must be a number of rules, or None for all, not {most!r}.")
    if not result.columns or len(result.columns) > 2:
        raise InputError("Rules need a view of one or two features, not a plane, a map or three. Pass features=.")
    if not result.exact:
        raise InputError(f"These regions are traced, so no rule is sure to be true: {result.reason}.")
    result.modelled.require_unchanged()
    return _Writer(result).write(most)


class _Writer:
    """The window is cut into cells at `edges`. The grid is `complete` if no boundary runs through a cell."""

    def __init__(self, result: Any) -> None:
        self.result, modelled, view = result, result.modelled, result.section.view
        self.places, self.judged_places = (
            per_row(view.project, Table(modelled.schema, rows).recoded(view.schema))
            for rows in (modelled.table.values, modelled.sample)
        )
        self.rounders = [*map(Rounder, result.columns, self.places.T, result.bounds)]
        self.window = [rounder.inside(*ends) for rounder, ends in zip(self.rounders, result.bounds, strict=True)]
        self.edges, self.labels = labelled_grid(result)
        self.complete = bool((self.labels != MIXED).all())

    def write(self, most: int | None) -> Rules:
        rectangles = self._rectangles()
        # Rectangles over categories may yet be joined, and rounding may reorder them, so more are looked at.
        boxes = _joined(self._confirmed(list(islice(rectangles, most and 3 * most))))
        rules = sorted((self._rule(*each) for each in boxes), key=lambda rule: -(rule.share or 0))
        shortened = (most is not None and len(rules) > most) or next(rectangles, None) is not None
        ranges = [own.text(column) for own, column in zip(self.window, self.result.columns, strict=True) if own]
        held = held_text(self.result)
        scope = f"For {' and '.join(ranges)}{f', with {held}' if held else ''}:"
        return Rules(tuple(rules[:most]), scope, self._left_out(rules[:most], shortened))

    def _rectangles(self) -> Iterator[tuple[int, Array]]:
        """Each class code with a (low, high) for each axis. Among those with as many rows, the largest comes first."""
        shares = [np.diff(edges) / np.ptp(edges) for edges in self.edges]
        inside = [np.searchsorted(edges, own) - 1 for edges, own in zip(self.edges, self.places.T, strict=True)]
        counts = np.histogramdd(np.transpose(inside), [np.arange(len(edges)) - 0.5 for edges in self.edges])[0]
        weights = counts + (shares[0] if len(shares) == 1 else np.outer(*shares))
        flat = (-1, len(self.edges[-1]) - 1)
        for code, cells in heaviest_rectangles(self.labels.reshape(flat), weights.reshape(flat)):
            spans = zip(self.edges, cells[-len(self.edges) :], strict=True)
            yield code, np.array([edges[[own.start, own.stop]] for edges, own in spans])

    def _confirmed(self, rectangles: list[tuple[int, Array]]) -> list[tuple[int, _Box]]:
        """The model itself must accept each rule's corners. Failing that it keeps off the boundary, or is dropped."""
        classifier, window = self.result.modelled.classifier, self.result.section.window
        blurred = isinstance(classifier.form, Linear | Duels | Network) and classifier.epsilon > 1e-10
        done: dict[int, tuple[int, _Box]] = {}
        for clearance in (_CLEARANCE, 100 * _CLEARANCE) if blurred else (0.0, _CLEARANCE):
            inwards, boxes = clearance * np.ptp(window, axis=1)[:, None] * [1, -1], {}
            for place, (code, ends) in enumerate(rectangles):
                if place not in done and (box := self._rounded(ends + inwards * (ends != window))):
                    boxes[place] = code, box
            opened = self._with_open_ends(list(boxes.values()))
            passed = self._accepted([(code, [*product(*(own.extremes() for own in box))]) for code, box in opened])
            done |= {place: each for place, each, own in zip(boxes, opened, passed, strict=True) if own}
        return [done[place] for place in sorted(done)]

    def _rounded(self, ends: Array) -> _Box | None:
        box = [
            rounder.inside(*own) if own[0] <= own[1] else None
            for rounder, own in zip(self.rounders, ends.tolist(), strict=True)
        ]
        # The window is rounded inwards too, and a sliver along its edge may fall outside.
        kept = tuple(own for own, whole in zip(box, self.window, strict=True) if own and whole and _overlap(own, whole))
        return kept if len(kept) == len(box) else None

    def _with_open_ends(self, boxes: list[tuple[int, _Box]]) -> list[tuple[int, _Box]]:
        """An end that lies on the boundary is left out if the model gives it to the other side.

        So is one that an earlier rule of the same class has, since rules must not overlap.
        """
        faces = []
        for code, box in boxes:
            middle = [np.mean(own.extremes()) if isinstance(own, Span) else own.codes[0] for own in box]
            for axis, own in enumerate(box):
                ends = (own.low, own.high) if isinstance(own, Span) else ()
                faces += [(code, [(*middle[:axis], end, *middle[axis + 1 :])]) for end in ends]
        closed, opened = iter(self._accepted(faces)), list[tuple[int, _Box]]()
        for code, box in boxes:
            box = tuple(
                replace(own, strict=(not next(closed), not next(closed))) if isinstance(own, Span) else own
                for own in box
            )
            for _, earlier in opened:
                box = _clear_of(box, earlier)
            opened.append((code, box))
        return [(code, tuple(map(_on_its_grid, box, self.rounders))) for code, box in opened]

    def _accepted(self, groups: list[tuple[int, list[Any]]]) -> list[bool]:
        """Whether the model gives each group of points its class."""
        if not groups:
            return []
        codes = self.result.section.codes(np.array([point for _, points in groups for point in points], dtype=float))
        parts = np.split(codes, np.cumsum([len(points) for _, points in groups])[:-1])
        return [bool((own == code).all()) for own, (code, _) in zip(parts, groups, strict=True)]

    def _rule(self, code: int, box: _Box) -> Rule:
        modelled, columns = self.result.modelled, self.result.columns
        # Beside a slope, the window's own edges are part of what makes a rectangle true.
        window: list[Any] = [own if self.complete or isinstance(own, Choice) else None for own in self.window]
        parts = [own.text(column, whole) for own, column, whole in zip(box, columns, window, strict=True)]
        limits = {
            column.key: (list if isinstance(own, Choice) else tuple)(map(column.decode, own.extremes()))
            for own, column in zip(box, columns, strict=True)
        }
        share = agreement = None
        if len(self.places):
            share, codes = (
                float(_within(box, self.places).mean()),
                modelled.sample_codes[_within(box, self.judged_places)],
            )
            if len(codes) and not self.result.section.view.is_whole:
                agreement = float((codes == code).mean())
        text = " and ".join(filter(None, parts)) or " and ".join(
            own.text(column) for own, column in zip(box, columns, strict=True)
        )
        return Rule(modelled.classifier.labels[code], text, limits, share, agreement)

    def _left_out(self, rules: list[Rule], shortened: bool) -> str:
        causes = ["smaller rules (most=None lists all)"] if shortened else []
        causes += [] if self.complete else ["places near a slanted or intricate boundary"]
        missed = 1 - sum(rule.share or 0 for rule in rules) if len(self.places) else 0.0
        if missed > 1e-9:
            if not np.isfinite(self.places).all():
                causes.append("rows with a gap")
            low, high = self.result.section.window.T
            if ((self.places < low) | (self.places > high)).any():
                causes.append("rows outside the window")
            return f"Left out, with {_percent(missed)} of the rows: {'; '.join(causes) or 'values on a boundary'}."
        return f"Left out: {'; '.join(causes)}." if causes else ""


def _overlap(one: Condition, other: Condition) -> bool:
    return bool(one.holds(np.array(other.extremes())).any() or other.holds(np.array(one.extremes())).any())


def _clear_of(box: _Box, other: _Box) -> _Box:
    """The box without an end at which it touches the other."""
    if not all(map(_overlap, box, other)):
        return box
    for axis, (own, theirs) in enumerate(zip(box, other, strict=True)):
        if isinstance(own, Span) and isinstance(theirs, Span) and (own.low == theirs.high or own.high == theirs.low):
            strict = own.strict[0] or own.low == theirs.high, own.strict[1] or own.high == theirs.low
            return (*box[:axis], replace(own, strict=strict), *box[axis + 1 :])
    return box


def _on_its_grid(condition: Condition, rounder: Rounder) -> Condition:
    """A date has no value just past an open end, so that end moves on to the next one."""
    if isinstance(condition, Choice) or not (step := rounder.column.step):
        return condition
    return Span(condition.low + step * condition.strict[0], condition.high - step * condition.strict[1])


def _joined(boxes: list[tuple[int, _Box]]) -> list[tuple[int, _Box]]:
    """Rules that hold something, with those that differ only in one column's categories as one."""
    boxes = [(code, box) for code, box in boxes if all(own.holds(np.array(own.extremes())).all() for own in box)]
    for axis in range(len(boxes[0][1]) if boxes else 0):
        if isinstance(boxes[0][1][axis], Choice):
            groups: dict[tuple[int, _Box, _Box], list[float]] = {}
            for code, box in boxes:
                groups.setdefault((code, box[:axis], box[axis + 1 :]), []).extend(box[axis].extremes())
            boxes = [
                (code, (*before, Choice(tuple(sorted(map(int, own)))), *after))
                for (code, before, after), own in groups.items()
            ]
    return boxes


def _within(box: _Box, places: Array) -> Array:
    return np.asarray(np.all([own.holds(values) for own, values in zip(box, places.T, strict=True)], axis=0))


def _percent(share: float) -> str:
    """Never rounded to none or all."""
    return "under 1%" if 1e-9 < share < 0.005 else "over 99%" if 0.995 <= share < 1 - 1e-9 else f"{share:.0%}"
