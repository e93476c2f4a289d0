"""Gather the answers for a table: all together, or for a large sparse one a block of rows at a time."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np

from demarcate._api.workers import Workers
from demarcate._engines.nearest.answers import OPTIMAL, UNREACHABLE, Answers
from demarcate._errors import InputError
from demarcate._tables.blocks import WrittenRows, block_slices
from demarcate._types import Array

_MOST_CELLS_KEPT = 5_000_000

Report = Callable[[int], None]
"""Is told how many rows are done."""
Solved = tuple[Answers, str | None]
"""Answers, and why any has no proof."""


class FoundPoints(WrittenRows):
    """`changes` counts the cells in which the points differ from their rows.

    An L2 or L∞ point changes most columns. Once there are too many such to keep, those of a block that a
    formula has proved are worked out again when they are wanted.
    """

    def __init__(self, finder: Any, values: Any, answers: Answers) -> None:
        super().__init__(values.shape)
        self._finder, self._values, self._answers, self.changes = finder, values, answers, 0
        self._latest = slice(0), np.empty(0)

    def add(self, part: slice, values: Array, found: Answers) -> None:
        self.changes += int(np.count_nonzero((found.points != values)[found.codes >= 0]))
        repeatable = self._finder.closed_form is not None and np.isin(found.status, (OPTIMAL, UNREACHABLE)).all()
        if self.size < _MOST_CELLS_KEPT or not repeatable:
            self[part] = found.points

    def _unwritten(self, rows: Array) -> Array:
        points = np.empty((len(rows), self.shape[1]))
        for part in block_slices(self.shape):
            if (inside := (rows >= part.start) & (rows < part.stop)).any():
                points[inside] = self._found_again(part)[rows[inside] - part.start]
        return points

    def _found_again(self, part: slice) -> Array:
        latest, points = self._latest  # one pair, since threads may share this
        if part != latest:
            found, first = self._finder.solve(self._values[part]), self._answers[part]
            if (found.codes != first.codes).any() or not np.allclose(found.distance, first.distance, 1e-6, 0):
                raise InputError("The model no longer gives the points that this result has. Compute it again.")
            self._latest = part, (points := found.points)
        return points


def solve_whole(workers: Workers, values: Array, routes: int, report: Report, first: int = 0) -> Solved:
    """`first` rows were done before these."""
    answers = Answers.unfilled(len(values), values.shape[1], routes)
    for done in workers.solve(values, answers):
        report(first + done)
    return answers, workers.finder.finish(values, answers)


def solve_in_blocks(workers: Workers, values: Any, routes: int, report: Report) -> Solved:
    """The points of these answers are `FoundPoints`."""
    finder, answers, reason = workers.finder, Answers.unfilled(len(values), 0, routes), None
    points = [FoundPoints(finder, values, route) for route in (answers, *answers.later)]
    for part in block_slices(values.shape):
        found, own_reason = solve_whole(workers, block := values[part], routes, report, part.start)
        reason = own_reason or reason
        for own, route in zip(points, (found, *found.later), strict=True):
            own.add(part, block, route)
        answers[part] = _with_points(found, [np.empty((len(block), 0))] * routes)
    if answers.exposed.any():  # the earlier blocks lose their proofs too
        for part in block_slices(values.shape):
            reason = finder.finish(values[part], answers[part]) or reason
    return _with_points(answers, points), reason


def _with_points(answers: Answers, points: list[Any]) -> Answers:
    later = tuple(replace(route, points=own) for route, own in zip(answers.later, points[1:], strict=True))
    return replace(answers, points=points[0], later=later)
