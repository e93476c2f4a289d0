"""Whole-domain answers for linear models.

The thing shows where some class wins in the first row, and some rival beats it in the second. For each such pair of
classes those are a few linear leads, which the search for nearest points meets or proves that nothing does. Columns
add their own parts to a score, so the second row may as well have the asked columns where they favour the rival most.
"""

from collections.abc import Iterator
from dataclasses import replace
from itertools import permutations
from typing import NamedTuple

import numpy as np

from demarcate._engines.nearest.answers import Outcome
from demarcate._engines.nearest.branching import Branching
from demarcate._engines.nearest.effects import InputEffects
from demarcate._engines.nearest.knapsack import Leads
from demarcate._engines.nearest.linear import LinearSearch
from demarcate._engines.refuter.forms import require_agreement
from demarcate._engines.review.questions import Question, Verdict
from demarcate._engines.review.twins import SHOWN, Twin
from demarcate._errors import NotExact
from demarcate._types import Array

_DEPTHS = (1e-2, 1e-4)
"""How far past both boundaries a witness is sought, as shares of the usual lead, so that it survives rounding."""

_FAR = 1e6
"""How many times its size and its scale stand in for the end of a column that has none."""


class _Contest(NamedTuple):
    """`row` is the real row that comes nearest to meeting the `leads`, which it misses by `shortfall`."""

    shortfall: float
    usual_lead: float
    row: Array
    leads: Leads
    twin: Twin


def settle_linear(question: Question) -> Verdict:
    if any(predictor.classifier.linear is None for predictor in question.predictors):
        raise NotExact
    contests = _Contests(question)
    found = sorted(contests, key=lambda contest: contest.shortfall)
    proved = True
    for contest in found:
        if question.clock.left() < 0:
            return Verdict(None, reason="the time limit was reached")
        outcome = contests.meet(contest, 0.0)
        if outcome.point is not None:
            deeper = (contests.meet(contest, depth).point for depth in _DEPTHS)
            point = next((each for each in deeper if each is not None), outcome.point)
            return Verdict(False, contest.twin.pair(question.moves.legal(point, contest.row)))
        proved &= outcome.proved
    if found and contests.doubts:
        raise NotExact(contests.doubts[0])
    if not proved:
        out_of_time = question.clock.left() < 0
        raise NotExact("the time limit was reached" if out_of_time else "the two decisions differ only by rounding")
    return Verdict(True)


class _Contests:
    """Iterates over the contests that the coefficients alone do not rule out. `doubts` say what those leave open."""

    def __init__(self, question: Question) -> None:
        self.moves = moves = replace(question.moves, float32=question.moves.float32[:0], target=SHOWN)
        first, second = (each.widened(moves.numbers) for each in question.predictors)
        self.question = replace(question, predictors=(first, second))
        self.rows = moves.legal(np.clip(question.values, moves.usual_low, moves.usual_high), question.values)
        self.first = self._search(0)
        self.second = self._search(1) if question.kind == "diff" else self.first
        self.knapsack, self.doubts = self.first.knapsack, list[str]()
        self.scores = self._scores(self.first, self.rows)
        held = np.where(moves.fixed, self.rows[0], self.rows)
        if any((self._scores(side, held) != self._scores(side, self.rows)).any() for side in {self.first, self.second}):
            self.doubts.append("the model uses a column that differs between rows, but that the domain holds still")

    def __iter__(self) -> Iterator[_Contest]:
        question, classes = self.question, len(self.first.form.bias)
        for winner, rival in permutations(range(classes), 2):
            if question.kind == "monotone" and winner != question.target:
                continue
            pins = {} if question.kind == "diff" else self._pins(rival, winner)
            if pins or (question.kind == "diff" and not self._same_lead(rival, winner)):
                yield self._contest(Twin.of(question, pins), winner, rival)

    def meet(self, contest: _Contest, depth: float) -> Outcome:
        leads = replace(contest.leads, needs=contest.leads.needs + depth * contest.usual_lead)
        return Branching(contest.twin, self.knapsack, contest.row, 0, self.question.clock).run([leads], 0.0)

    def _search(self, side: int) -> LinearSearch:
        predictor = self.question.predictors[side]
        require_agreement(predictor, self.question.values, self.question.codes[side])
        assert predictor.classifier.linear is not None
        return LinearSearch(InputEffects(predictor, self.moves, self.rows[0]), predictor.classifier.linear)

    def _scores(self, side: LinearSearch, rows: Array) -> Array:
        if not np.isfinite(inputs := side.predictor.inputs(rows)).all():
            raise NotExact("some inputs are missing or infinite")
        return side.form.scores_of(inputs)

    def _leads(self, side: LinearSearch, row: Array, pairs: list[tuple[int, int]]) -> Leads:
        rows = np.tile(row, (len(pairs), 1))
        return side.leads(rows, side.predictor.inputs(rows), *np.array(pairs).T)

    def _same_lead(self, rival: int, winner: int) -> bool:
        one, other = (self._leads(side, self.rows[0], [(rival, winner)]) for side in (self.first, self.second))
        return all(np.array_equal(vars(one)[part], vars(other)[part]) for part in ("slopes", "switches", "needs"))

    def _pins(self, rival: int, winner: int) -> dict[int, float]:
        """The values of the asked columns that favour the rival most. Columns that cannot help it are left out."""
        moves, row, pins = self.moves, self.rows[0], {}
        lead, (low, high) = self._leads(self.first, row, [(rival, winner)]), moves.box(row)
        for position, slope in zip(moves.numbers.tolist(), lead.slopes[0], strict=True):
            if position in self.question.columns and slope != 0 and slope * self.question.direction >= 0:
                end = high[position] if slope > 0 else low[position]
                if np.isinf(end):
                    self.doubts.append(f"{self.first.predictor.schema.columns[position].name} has no limit")
                    end = np.rint(np.sign(end) * _FAR * (np.abs(self.rows[:, position]).max() + moves.scale[position]))
                pins[position] = end
        for position, span in zip(moves.categories.tolist(), self.knapsack.spans, strict=True):
            if position in self.question.columns and (switches := lead.switches[0, span][1:]).any():
                pins[position] = moves.allowed[position][switches.argmax()]
        return pins

    def _contest(self, twin: Twin, winner: int, rival: int) -> _Contest:
        others = [other for other in range(self.scores.shape[1]) if other != winner]
        later = self._scores(self.second, twin.pinned(self.rows))
        leads = np.c_[self.scores[:, [winner]] - self.scores[:, others], later[:, rival] - later[:, winner]]
        row = self.rows[leads.min(axis=1).argmax()]
        lost = self._leads(self.second, twin.pinned(row), [(rival, winner)])
        lost.slopes[:, np.isin(self.moves.numbers, list(twin.pins))] = 0
        lost.switches[:, np.isin(self.knapsack.columns, list(twin.pins))] = 0
        won = self._leads(self.first, row, [(winner, other) for other in others])
        return _Contest(-leads.min(axis=1).max(), np.median(np.abs(leads[:, :-1])), row, won + lost, twin)
