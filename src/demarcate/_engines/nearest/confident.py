"""Nearest points whose class has at least a given probability: one search for each class that may be reached."""

import threading
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from demarcate._engines.asking import codes_or_refused
from demarcate._engines.nearest.affine_provers import LinearProver
from demarcate._engines.nearest.answers import BOUNDED, NO_CLASS, OPTIMAL, UNKNOWN, UNREACHABLE, Answers
from demarcate._engines.nearest.clock import Clock
from demarcate._engines.nearest.finder import Finder
from demarcate._engines.nearest.softmax_bounds import least_distances
from demarcate._engines.refuter.forms import MOST_REFERENCE_ROWS, from_every_class
from demarcate._forms.confidence import Goal, Link, confident, probabilities_at
from demarcate._forms.moves import ANY_OTHER, Moves
from demarcate._forms.predictor import Predictor
from demarcate._types import Array

_LINK_ROWS = 64
_MOST_TANGENTS = 60
_MOST_LINEAR_FINDERS = 10
"""Further ones are made afresh, which is quick, since each holds a weight for every class and column."""
_SLIGHT = 1e-6
"""Tangents close in on a curved boundary from outside. A shortfall this small is made up by asking for more."""
_SAME_DISTANCE = 1e-5


class ConfidentFinder:
    """Serves wherever a Finder does."""

    def __init__(
        self,
        predictor: Predictor,
        moves: Moves,
        data: Array,
        data_codes: Array,
        time_limit: float | None,
        threshold: float,
    ) -> None:
        self.confirming = confident(predictor, threshold)
        self.plain = plain = Finder(predictor, moves, data, data_codes, time_limit)
        self.predictor, self.moves, self.data = predictor, moves, data[data_codes >= 0]
        self.prover, self.closed_form, self.keeps_to_grid = plain.prover, plain.closed_form, False
        self.fewest_rows = plain.fewest_rows
        self.linear = plain.prover.search if isinstance(plain.prover, LinearProver) else None
        if self.linear is not None:  # each tangent gets a finder, whose refuter takes no more rows than these
            self.data = self.data[np.sort(from_every_class(data_codes[data_codes >= 0], MOST_REFERENCE_ROWS))]
        classes = len(predictor.classifier.classes)
        codes = range(classes) if moves.target == ANY_OTHER else [moves.target]
        self.goals = [Goal(predictor, code, threshold) for code in codes]
        self.time_limit = plain.time_limit / max(len(self.goals) - 1, 1)
        self.reason, self.link = plain.reason, None
        if plain.prover is not None and self.goals[0].of_two_classes() is None:
            self.link = Link.of(predictor, self._varied_rows())
            if self.link is None:
                self.reason = f"the probabilities of {predictor.classifier.name} have no exact form"
        self._first_finders: dict[int, Finder] = {}

    def solve(self, values: Array, answers: Answers | None = None, stop: threading.Event | None = None) -> Answers:
        answers = Answers.unfilled(*values.shape) if answers is None else answers
        answers.points[:], answers.distance[:], answers.lower[:], answers.codes[:] = np.nan, np.inf, np.inf, NO_CLASS
        answers.own[:] = self.predictor.codes(values)
        unproved = np.full(len(values), np.inf)  # the least bound among the classes that are left open
        whole = Clock(self.plain.time_limit, stop).started(len(values))
        for goal, rows, least, seconds in self._turns(values, answers):
            if whole.left() < 0:  # a row that has a point keeps it, under the bound of the classes that are left
                late = (least > 0) & np.isfinite(answers.distance[rows])
                for bounds in (answers.lower, unproved):
                    bounds[rows[late]] = np.minimum(bounds[rows], least)[late]
                if not len(rows := rows[~late]):
                    continue
            found = self._reach(goal, values[rows], answers.distance[rows], Clock(seconds, stop))
            nearer = found.distance < answers.distance[rows]
            answers.points[rows[nearer]], answers.codes[rows[nearer]] = found.points[nearer], goal.code
            answers.distance[rows[nearer]] = found.distance[nearer]
            answers.lower[rows] = np.minimum(answers.lower[rows], found.lower)
            left_open = np.isin(found.status, (BOUNDED, UNKNOWN))
            unproved[rows[left_open]] = np.minimum(unproved[rows], found.lower)[left_open]
        answers.status[:] = _statuses(answers.distance, unproved >= answers.distance)
        return answers

    def _turns(self, values: Array, answers: Answers) -> Iterator[tuple[Goal, Array, Array, float]]:
        """Each goal with rows that may still gain by it, as `answers` then stand, their bounds, and seconds for each.

        Where a linear model has many classes, a row takes the nearest first, with more time, and leaves out far ones.
        """
        least = np.zeros((len(values), len(self.goals)))
        if self.linear is not None and self.link is not None and self.link.kind == "softmax" and len(self.goals) > 3:
            least[:] = [least_distances(self.linear, self.link.factor, self.goals[0].threshold, row) for row in values]
        ordered = least.any()
        for turn, places in enumerate(np.argsort(least, axis=1, kind="stable").T):
            seconds = max(self.time_limit, ordered * self.plain.time_limit / (turn + 2) ** 2)
            for place in np.unique(places):
                wanted = self.moves.reached(np.full(len(values), self.goals[place].code), answers.own)
                if (due := wanted & (places == place) & (least[:, place] <= answers.distance)).any():
                    yield self.goals[place], np.flatnonzero(due), least[due, place], seconds

    def finish(self, values: Array, answers: Answers) -> str | None:
        return self.reason if np.isin(answers.status, (BOUNDED, UNKNOWN)).any() else None

    def _varied_rows(self) -> Array:
        """Reference rows, and points around them, since a single row says little about a link."""
        random = np.random.default_rng(0)
        rows = self.data[random.integers(len(self.data), size=_LINK_ROWS)]
        steps = random.normal(size=rows.shape) * self.plain.searcher.spread * ~self.moves.categorical
        varied = np.vstack([rows, self.moves.legal(rows + steps, rows)])
        return varied[codes_or_refused(self.predictor, varied) >= 0]

    def _reach(self, goal: Goal, values: Array, enough: Array, clock: Clock) -> Answers:
        """A row is dropped once its bound is `enough`, the distance at which it reaches another class.

        The first finder may ask for less than the goal. Its bounds hold all the same, but its points may fall short.
        """
        found = self._run(self._first_finder(goal), values, clock.stop)
        short = np.flatnonzero(np.isfinite(found.distance) & ~self._meets(goal, found.points))
        for row in short if self.link is not None and self.link.kind == "softmax" else []:
            self._tighten(goal, values[[row]], found[row : row + 1], enough[row], clock.started())
        short = short[~self._meets(goal, found.points[short])]
        found.points[short], found.distance[short], found.status[short] = np.nan, np.inf, UNKNOWN
        if len(rows := short[found.lower[short] < enough[short]]):
            searched = self._run(
                self._finder(goal.as_black_box(self.reason or "it is searched"), 1), values[rows], clock.stop
            )
            searched.lower = np.minimum(np.maximum(searched.lower, found.lower[rows]), searched.distance)
            found[rows] = searched
        return found

    def _tighten(self, goal: Goal, value: Array, found: Answers, enough: float, clock: Clock) -> None:
        """For one row, rule out each point that falls short by the tangent there, until one does not."""
        assert self.link is not None
        conditions = goal.conditions(self.link)
        for _ in range(_MOST_TANGENTS):
            if found.lower[0] >= enough or clock.left() <= 0:
                return
            shares = probabilities_at(self.predictor, found.points)[0]
            conditions = np.vstack([conditions, goal.tangent(shares)])
            slight = conditions[-1] @ np.r_[self.link.scores_for(shares), 1] > -_SLIGHT
            demanded, lower = conditions.copy(), found.lower[0]
            demanded[:, -1] -= 2 * _SLIGHT * slight
            finder = self._finder(goal.under(self.link, demanded), len(demanded), clock.left())
            found[:] = self._run(finder, value, clock.stop)
            found.lower[0] = min(lower if slight else max(lower, found.lower[0]), found.distance[0])
            if slight:  # it asked for more than the goal, so only the earlier bound holds
                found.status[:] = _statuses(found.distance, found.distance <= lower * (1 + _SAME_DISTANCE))
            if np.isinf(found.distance[0]) or self._meets(goal, found.points)[0]:
                return

    def _first_finder(self, goal: Goal) -> Finder:
        if (finder := self._first_finders.get(goal.code)) is None:
            if self.prover is None:
                finder = self._finder(goal.as_black_box(str(self.reason)), 1)
            elif self.link is not None:
                conditions = goal.conditions(self.link)
                finder = self._finder(goal.under(self.link, conditions), len(conditions))
            else:
                finder = self._finder(goal.of_two_classes() or self.predictor, goal.code)
            if self.linear is None or len(self._first_finders) < _MOST_LINEAR_FINDERS:
                self._first_finders[goal.code] = finder
        return finder

    def _finder(self, predictor: Predictor, target: int, time_limit: float | None = None) -> Finder:
        codes, moves = predictor.codes(self.data), replace(self.moves, target=target)
        return Finder(predictor, moves, self.data, codes, max(time_limit or self.time_limit, 1e-3))

    def _run(self, finder: Finder, values: Array, stop: threading.Event | None) -> Answers:
        found = finder.solve(values, None, stop)
        reason = finder.finish(values, found)
        self.reason = self.reason or (None if finder.predictor.classifier.black_box else reason)
        return found

    def _meets(self, goal: Goal, points: Array) -> Array:
        meets = np.asarray(~np.isnan(points).all(axis=1))
        meets[meets] = codes_or_refused(self.confirming, points[meets]) == goal.code
        return meets


AnyFinder = Finder | ConfidentFinder


def _statuses(distance: Array, proved: Array) -> Array:
    return np.where(np.isfinite(distance), np.where(proved, OPTIMAL, BOUNDED), np.where(proved, UNREACHABLE, UNKNOWN))


def finder_for(
    predictor: Predictor, moves: Moves, data: Array, codes: Array, time_limit: float | None, threshold: float | None
) -> AnyFinder:
    if threshold is None:
        return Finder(predictor, moves, data, codes, time_limit)
    return ConfidentFinder(predictor, moves, data, codes, time_limit, threshold)
