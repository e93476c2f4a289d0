"""Run a model's prover or a search on batches of rows, and keep the claims that the refuter leaves standing."""

import threading
from dataclasses import replace
from typing import Any

import numpy as np

from demarcate._engines.asking import REFUSED, codes_or_refused
from demarcate._engines.nearest.answers import (
    BOUNDED,
    GAP,
    NO_CLASS,
    OPTIMAL,
    UNKNOWN,
    UNREACHABLE,
    Answers,
    Outcome,
    points_of,
)
from demarcate._engines.nearest.clock import Clock
from demarcate._engines.nearest.listing import ask_all_nearer
from demarcate._engines.nearest.margins import withdraw_loose_optima
from demarcate._engines.nearest.mending import mended
from demarcate._engines.nearest.searcher import Prover, Searcher
from demarcate._engines.nearest.storing import store, withdraw_misread_rows
from demarcate._engines.nearest.unlisted import UnlistedCategories
from demarcate._engines.refuter.distances import Claims, DistanceRefuter
from demarcate._engines.refuter.forms import disagreement, misjudges, require_agreement
from demarcate._engines.table import engine_for
from demarcate._errors import NotExact
from demarcate._forms.moves import Moves
from demarcate._forms.predictor import Predictor
from demarcate._types import Array

_SECONDS_WITHOUT_PROOF = 1.0
_SHARE_OF_LAST_SEARCH = 0.1
"""Of the time limit, for a row that has no point when its time is up."""

_ATTACKED_OF_CLOSED_FORM = 16


class Finder:
    """`data` are rows that searches may start from. `reason` says why nothing can be proved, or is None."""

    def __init__(
        self, predictor: Predictor, moves: Moves, data: Array, data_codes: Array, time_limit: float | None
    ) -> None:
        self.as_given = predictor
        self.as_stored = predictor.widened(moves.widened), moves
        self.searcher = Searcher(*self.as_stored, data, data_codes)
        self.prover: Prover | None = None
        self.reason: str | None = None
        try:
            self._prepare_proofs(predictor, data, data_codes)
        except NotExact as reason:
            self.reason = str(reason)
        searcher = self.searcher
        self.predictor, self.moves = searcher.predictor, searcher.moves
        self.closed_form = None if self.prover is None else self.prover.closed_form
        self.keeps_to_grid = self.prover is not None and self.prover.keeps_to_grid
        self.avoids_sets = self.prover is not None and self.prover.avoids_sets
        self.refuter = DistanceRefuter(self.predictor, self.moves, searcher.data, searcher.data_codes, searcher.spread)
        self.unlisted = UnlistedCategories(predictor, moves, provable=self.prover is not None)
        self.wider = None if self.unlisted.wider is None else Finder(*self.unlisted.wider, data, data_codes, time_limit)
        self.exposed = False
        self.time_limit = time_limit or (_SECONDS_WITHOUT_PROOF if self.prover is None else self.prover.time_limit)

    @property
    def fewest_rows(self) -> int:
        """How many rows it is worth handing to a worker at once. Short limits are kept only by many together."""
        return max((self.prover or Prover).fewest_rows, int(min(1 / self.time_limit, 256)))

    def _prepare_proofs(self, predictor: Predictor, data: Array, data_codes: Array) -> None:
        kind: Any = engine_for(predictor.classifier, "nearest")
        searcher, moves = self.searcher, self.searcher.moves
        require_agreement(searcher.predictor, searcher.data, searcher.data_codes)
        if len(moves.float32) and not getattr(kind, "keeps_to_grid", False):
            # Slopes need more digits, so `store` follows the proof.
            in_float64 = replace(moves, float32=moves.float32[:0])
            searcher = Searcher(predictor.widened(np.r_[moves.widened, moves.float32]), in_float64, data, data_codes)
        self.prover, self.searcher = kind(predictor.classifier.form, searcher), searcher

    def solve(self, values: Array, answers: Answers | None = None, stop: threading.Event | None = None) -> Answers:
        """`stop`, once set, interrupts the search."""
        answers = Answers.unfilled(*values.shape) if answers is None else answers
        rest = np.arange(len(values)) if self.closed_form is None else self._in_closed_form(values, answers)
        if len(rest):
            answers[rest] = self._in_general(values[rest], Clock(self.time_limit, stop))
        if self.moves is not self.as_stored[1]:
            store(*self.as_stored, self.searcher.seen_spread, values, answers)
        if self.prover is None and self.as_given.schema is not self.predictor.schema:
            withdraw_misread_rows(self.as_given, values, answers)
        withdraw_loose_optima(self.moves, self.searcher.seen_spread, values, answers)
        if self.wider is not None and len(rows := np.flatnonzero(answers.lower > self.unlisted.cheapest_stand_in)):
            self.unlisted.cap_by_stand_ins(answers, rows, self.wider.solve(values[rows], stop=stop))
        return answers

    def solve_avoiding(
        self, values: Array, own: Array, avoided: Array, floors: Array, stop: threading.Event | None
    ) -> Answers:
        """For a prover that `avoids_sets`: the nearest points that leave some column of each avoided set unchanged.

        `floors` are distances below which there is known to be none.
        """
        prover: Any = self.prover
        outcomes, rows = [Outcome() for _ in values], self._provable(values)
        if len(rows):
            inputs, clock = self.predictor.inputs(values[rows]), Clock(self.time_limit, stop)
            proved = prover.prove(values[rows], inputs, own[rows], clock, avoided[rows], floors[rows])
            for row, outcome in zip(rows, proved, strict=True):
                outcomes[row] = outcome
        answers = self._attacked(values, own, outcomes, avoided)[0]
        if self.wider is not None and len(rows := np.flatnonzero(answers.lower > self.unlisted.cheapest_stand_in)):
            wider = self.wider.solve_avoiding(values[rows], own[rows], avoided[rows], floors[rows] * 0, stop)
            self.unlisted.cap_by_stand_ins(answers, rows, wider)
        return answers

    def finish(self, values: Array, answers: Answers) -> str | None:
        """Withdraw the proofs that rest on incomplete knowledge, and say why any row has none."""
        doubt = self.unlisted.cap_at_one_switch(values, answers)
        reason = self.reason or doubt
        self.exposed |= bool(answers.exposed.any())
        if self.exposed:  # every other proof rests on the same form
            answers.cap(self.moves.forced(values))
            reason = str(disagreement(self.predictor))
        return reason if reason is None or np.isin(answers.status, (BOUNDED, UNKNOWN)).any() else None

    def _in_closed_form(self, values: Array, answers: Answers) -> Array:
        """Fill in `answers`, and return the rows that need a more general method.

        One formula serves all rows, so a sample is attacked, and if that falls then each row is on its own.
        """
        assert self.closed_form is not None
        unsettled = self.closed_form.solve(values, answers)
        if unsettled.any():
            answers.points[unsettled] = values[unsettled]
        sample = np.arange(0, len(values), len(values) // _ATTACKED_OF_CLOSED_FORM + 1)
        sample = sample[~unsettled[sample]]
        rows, own = values[sample], answers.own[sample]
        verdict = self.refuter.attack(Claims(rows, own, answers.points[sample], answers.lower[sample]), rows)
        if len(verdict.refuted) or (verdict.codes != own).any():
            return np.arange(len(values))
        answers.codes[:] = self.predictor.codes(answers.points)
        return np.flatnonzero(unsettled | ~self.moves.reached(answers.codes, answers.own))

    def _in_general(self, values: Array, clock: Clock) -> Answers:
        moves, own = self.moves, self.predictor.codes(values)
        start, possible = moves.legal(values, values), moves.possible(values)
        start_codes, shifted = own.copy(), possible & (moves.distance(start, values) > 0)
        start_codes[shifted] = self.predictor.codes(start[shifted])
        arrived = possible & moves.reached(start_codes, own) & moves.allows_together(start, values)
        outcomes = [Outcome(None, np.inf, True) for _ in values]
        for row in np.flatnonzero(arrived):
            outcomes[row] = Outcome(start[row], float(moves.distance(start[row], values[row])), True)
        rows = np.flatnonzero(possible & ~arrived & (~moves.fixed & np.isfinite(values)).any(axis=1))
        for row, outcome in zip(rows, self._search(values[rows], own[rows], clock), strict=True):
            outcomes[row] = outcome

        answers, lost, witnesses = self._attacked(values, own, outcomes)
        if len(lost):  # the claim is withdrawn, so only what the model itself answers is left
            again = [
                *map(
                    Outcome, self.searcher.probe(values[lost], own[lost], clock.part(_SHARE_OF_LAST_SEARCH), witnesses)
                )
            ]
            exposed = answers.exposed[lost]
            answers[lost] = self._attacked(values[lost], own[lost], again)[0]
            answers.exposed[lost] = exposed
        return answers

    def _provable(self, values: Array) -> Array:
        """The rows that a prover can take: not those whose gaps an imputer fills from the columns that move."""
        mixed = np.isnan(values).any(axis=1) & self.predictor.lineage.mixes_gaps
        return np.flatnonzero(~mixed) if self.prover is not None else np.empty(0, dtype=int)

    def _search(self, values: Array, own: Array, clock: Clock) -> list[Outcome]:
        outcomes, whole = [Outcome() for _ in values], clock.started(len(values))
        rows = self._provable(values)
        if self.prover is not None and len(rows):
            proved = self.prover.prove(values[rows], self.predictor.inputs(values[rows]), own[rows], clock)
            for row, outcome in zip(
                rows, proved if self.keeps_to_grid else self._allowed(proved, values[rows]), strict=True
            ):
                outcomes[row] = outcome
        rows = np.flatnonzero([outcome.point is None and not outcome.proved for outcome in outcomes])
        rest = whole.shared_by(len(rows), clock.seconds, least=_SHARE_OF_LAST_SEARCH * clock.seconds)
        for row, point in zip(rows, self.searcher.probe(values[rows], own[rows], rest), strict=True):
            outcomes[row] = Outcome(point, outcomes[row].lower)
        return [
            each
            if each.proved
            else ask_all_nearer(self.predictor, self.moves, row, code, each, whole.shared_by(1, clock.seconds))
            for row, code, each in zip(values, own.tolist(), outcomes, strict=True)
        ]

    def _allowed(self, outcomes: list[Outcome], values: Array) -> list[Outcome]:
        """A prover may pass over a rule. Its bound then still holds, but its point has to be mended, or dropped."""
        moves, points = self.moves, points_of(outcomes, values.shape[1])
        found = np.array([each.point is not None for each in outcomes])
        if not len(rows := np.flatnonzero(found & ~moves.allows(points, values))):
            return outcomes
        old = values[rows]
        points = mended(moves, moves.outward_on_grid(points[rows], old), old)
        codes, own = np.split(codes_or_refused(self.predictor, np.vstack([points, old])), 2)
        usable = moves.allows(points, old) & (codes != REFUSED) & moves.reached(codes, own)
        for row, point, distance, kept in zip(rows, points, moves.distance(points, old), usable, strict=True):
            lower, proved = outcomes[row].lower, outcomes[row].proved
            outcomes[row] = (
                Outcome(point, lower, proved and distance <= lower * (1 + GAP)) if kept else Outcome(None, lower)
            )
        return outcomes

    def _attacked(
        self, values: Array, own: Array, outcomes: list[Outcome], avoided: Array | None = None
    ) -> tuple[Answers, Array, Array]:
        """The answers, the rows whose point or bound the model refutes, and for those any point that beat the bound."""
        moves = self.moves
        points = points_of(outcomes, values.shape[1])
        found, proved = np.array([(each.point is not None, each.proved) for each in outcomes]).T
        distance = np.where(found, moves.distance(points, values), np.inf)
        lower = np.minimum([each.lower for each in outcomes], distance)
        verdict = self.refuter.attack(Claims(values, own, points, lower, avoided), points[found])
        codes, exposed = np.full(len(values), NO_CLASS), np.zeros(len(values), dtype=bool)
        codes[found] = verdict.codes
        lost = found & ~((codes >= 0) & moves.reached(codes, own) & moves.allows_together(points, values, avoided))
        witnesses = np.full(values.shape, np.nan)
        if len(verdict.refuted):
            lost[verdict.refuted], witnesses[verdict.refuted] = True, verdict.witnesses
            if self.reason is None:
                exposed[verdict.refuted] = misjudges(self.predictor, verdict.witnesses, verdict.witness_codes)
        if lost.any():
            found, proved = found & ~lost, proved & ~lost
            points[lost], codes[lost], distance[lost], lower[lost] = np.nan, NO_CLASS, np.inf, 0.0
        status = np.where(found, np.where(proved, OPTIMAL, BOUNDED), np.where(proved, UNREACHABLE, UNKNOWN))
        return Answers(points, distance, lower, status, own, codes, exposed), np.flatnonzero(lost), witnesses[lost]
