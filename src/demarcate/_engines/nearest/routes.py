"""Several routes for each row. Each is the cheapest whose changed columns do not include all of an earlier route's."""

import threading
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from demarcate._engines.nearest.answers import BOUNDED, GAP, OPTIMAL, Answers
from demarcate._forms.moves import Moves
from demarcate._types import Array

_MOST_FINDERS_KEPT = 256
_MOST_BRANCHES = {True: 64, False: 4}
"""How many columns of a route are held in turn: where its distance was proved, and where it was only searched for."""


class RouteFinder:
    """Serves wherever a Finder does, and also fills in `Answers.later`. `finder_for` makes a Finder for some moves."""

    def __init__(self, finder_for: Callable[[Moves], Any], moves: Moves, count: int) -> None:
        self.finder_for, self.moves, self.count = finder_for, moves, count
        self.first = first = finder_for(moves)
        self.predictor, self.prover, self.keeps_to_grid = first.predictor, first.prover, first.keeps_to_grid
        self.closed_form = None  # later routes take too long for a whole batch at once
        self.fewest_rows = first.fewest_rows
        self._holding: dict[frozenset[int], Any] = {}

    def solve(self, values: Array, answers: Answers | None = None, stop: threading.Event | None = None) -> Answers:
        answers = Answers.unfilled(len(values), values.shape[1], self.count) if answers is None else answers
        self.first.solve(values, answers.first, stop)
        for later in answers.later:
            later.clear(answers.own)
        if getattr(self.first, "avoids_sets", False):
            self._by_avoiding(values, answers, stop)
        else:
            self._by_holding(values, answers, stop)
        return answers

    def finish(self, values: Array, answers: Answers) -> str | None:
        answers.exposed |= np.any([later.exposed for later in answers.later], axis=0)
        reason: str | None = self.first.finish(values, answers.first)
        for later in answers.later:
            rows = np.flatnonzero(np.isfinite(later.distance))
            found = later[rows]
            own_reason = self.first.finish(values[rows], found)
            later[rows], reason = found, reason or own_reason
        return reason

    def _by_avoiding(self, values: Array, answers: Answers, stop: threading.Event | None) -> None:
        """The prover itself keeps clear of the earlier routes."""
        routes, rows = [answers.first], np.arange(len(values))
        for later in answers.later:
            last = routes[-1]
            rows = rows[self.moves.changed(last.points[rows], values[rows]).any(axis=1)]
            if not len(rows):
                break
            avoided = np.stack([self.moves.changed(each.points[rows], values[rows]) for each in routes], axis=1)
            later[rows] = self.first.solve_avoiding(values[rows], last.own[rows], avoided, last.lower[rows], stop)
            routes.append(later)

    def _by_holding(self, values: Array, answers: Answers, stop: threading.Event | None) -> None:
        """Rows that need the same columns held are solved together."""
        forced = self.moves.changed(self.moves.legal(values, values), values)
        searches = [
            _RouteSearch(self.moves, values[row], forced[row], answers[row : row + 1]) for row in range(len(values))
        ]
        while True:
            wanted: dict[frozenset[int], list[int]] = {}
            for row, search in enumerate(searches):
                for held in search.advance():
                    wanted.setdefault(held, []).append(row)
            if not wanted:
                return
            for held, rows in wanted.items():
                finder = self._finder_holding(held)
                found = finder.solve(values[rows], None, stop)
                finder.finish(values[rows], found)
                for place, row in enumerate(rows):
                    searches[row].learn(held, found[place : place + 1])

    def _finder_holding(self, held: frozenset[int]) -> Any:
        finder = self._holding.get(held) or self.finder_for(self.moves.holding(sorted(held)))
        if len(self._holding) < _MOST_FINDERS_KEPT:
            self._holding[held] = finder
        return finder


@dataclass(eq=False)
class _RouteSearch:
    """One row's routes, best first. A later route leaves some column of each earlier one unchanged.

    So an answer that includes an earlier route gives way to those with each of that route's columns held in turn.
    `candidates` are the answers for sets of held columns, and `unexplored` bounds the routes that none of them covers.
    """

    moves: Moves
    row: Array
    forced: Array
    answers: Answers
    routes: list[Array] = field(default_factory=list)
    candidates: dict[frozenset[int], Answers] = field(default_factory=dict)
    tried: set[frozenset[int]] = field(default_factory=set)
    unexplored: float = np.inf

    def __post_init__(self) -> None:
        if np.isfinite(self.answers.distance[0]):
            self.candidates[frozenset()] = self.answers.first
            self.routes.append(self.moves.changed(self.answers.points[0], self.row))

    def learn(self, held: frozenset[int], found: Answers) -> None:
        if np.isfinite(found.distance[0]):
            self.candidates[held] = found
        else:
            self.unexplored = min(self.unexplored, found.lower[0])

    def advance(self) -> list[frozenset[int]]:
        """Write out the routes that are settled, and return the sets of held columns to solve for next."""
        while self.candidates and len(self.routes) <= len(self.answers.later):
            held = min(self.candidates, key=lambda each: self.candidates[each].distance[0])
            changed = self.moves.changed(self.candidates[held].points[0], self.row)
            if not (included := [route for route in self.routes if not (route & ~changed).any()]):
                self._write(self.candidates[held])
                self.routes.append(changed)
            elif wanted := self._branch(held, min(included, key=np.sum)):
                return wanted
        return []

    def _branch(self, held: frozenset[int], route: Array) -> list[frozenset[int]]:
        found = self.candidates.pop(held)
        columns = np.flatnonzero(route & ~self.forced)
        columns = columns[np.argsort(self.moves.sizes(found.points[0], self.row)[columns], kind="stable")]
        most = _MOST_BRANCHES[bool(found.status[0] == OPTIMAL)]
        if len(columns) > most:
            self.unexplored = min(self.unexplored, found.lower[0])
        wanted = [each for column in columns[:most].tolist() if (each := held | {column}) not in self.tried]
        self.tried.update(wanted)
        return wanted

    def _write(self, found: Answers) -> None:
        route = self.answers.later[len(self.routes) - 1]
        route[:] = found
        others = [each.lower[0] for each in self.candidates.values() if each is not found]
        rival = min(self.unexplored, *others, np.inf)
        route.lower[0] = min(found.lower[0], rival)
        if found.lower[0] > rival * (1 + GAP):
            route.status[0] = BOUNDED
