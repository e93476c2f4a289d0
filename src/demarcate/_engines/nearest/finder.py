"""Choose a method for a model, run it on batches of rows, and keep the claims that the refuter leaves standing."""

import threading
from dataclasses import replace

import numpy as np

from demarcate._engines.nearest.answers import BOUNDED, NO_CLASS, OPTIMAL, UNKNOWN, UNREACHABLE, Answers, Outcome
from demarcate._engines.nearest.boxes import BoxSearch, Workspace
from demarcate._engines.nearest.clock import Clock
from demarcate._engines.nearest.halfspace import ClosedForm
from demarcate._engines.nearest.lattice import Lattice
from demarcate._engines.nearest.listing import ask_all_nearer
from demarcate._engines.nearest.local import Localiser
from demarcate._engines.nearest.probing import Probing
from demarcate._engines.nearest.storing import store
from demarcate._engines.refuter.distances import DistanceRefuter
from demarcate._engines.refuter.forms import disagreement, misjudges, require_agreement
from demarcate._errors import NotExact
from demarcate._forms.categories import unlisted, with_stand_ins
from demarcate._forms.classifier import BlackBox
from demarcate._forms.linear import Duels, Linear
from demarcate._forms.moves import Moves
from demarcate._forms.trees import Trees
from demarcate._forms.view import Predictor
from demarcate._types import Array

_EXAMPLES = 8
_PROBED_TOGETHER = 32
_ATTACKED_OF_CLOSED_FORM = 16


class Finder:
    """`data` are rows that searches may start from. `reason` says why nothing can be proved, or is None."""

    def __init__(
        self, predictor: Predictor, moves: Moves, data: Array, data_codes: Array, time_limit: float | None
    ) -> None:
        self.as_stored = predictor.widened(np.setdiff1d(moves.numbers, moves.float32)), moves
        # Cuts and searches can keep to float32 values. Slopes and solvers need more digits, so `store` follows them.
        if len(moves.float32) and not isinstance(predictor.classifier.form, Trees | BlackBox):
            moves = replace(moves, float32=moves.float32[:0])
            self.predictor, self.moves = predictor.widened(moves.numbers), moves
        else:
            self.predictor, self.moves = self.as_stored
        self.data, self.data_codes = data[data_codes >= 0], data_codes[data_codes >= 0]
        ranges = np.nan_to_num(np.fmax.reduce(data) - np.fmin.reduce(data), posinf=0)
        self.spread = np.where(ranges > 0, ranges / 4, np.maximum(np.abs(np.nan_to_num(data[0])) / 4, moves.scale))
        self.lattice = self.localiser = self.closed_form = self.reason = None
        form, example = predictor.classifier.form, self.data[np.isfinite(self.data).sum(axis=1).argmax()]
        try:
            if isinstance(form, BlackBox):
                raise NotExact(form.reason)
            require_agreement(self.predictor, self.data, self.data_codes)
            if isinstance(form, Trees):
                self.lattice = Lattice(self.predictor, moves, form, example)
            else:
                self.localiser = own = Localiser(self.predictor, moves, form, example)
                if isinstance(form, Linear) and moves.continuous and not predictor.lineage.mixes_gaps:
                    self.closed_form = ClosedForm(self.predictor, moves, form, own.slopes, own.origin)
        except NotExact as reason:
            self.reason = str(reason)
        self.refuter = DistanceRefuter(self.predictor, moves, self.data, self.data_codes, self.spread)
        self.unlisted = {
            p: why for p, why in unlisted(predictor).items() if p in moves.categories and not moves.listed(p)
        }
        self.exposed, self.wider = False, None
        wider, self.stand_ins = with_stand_ins(predictor, self.unlisted if self.reason is None else ())
        if self.stand_ins:
            allowed = {p: np.r_[moves.allowed[p], code] for p, code in self.stand_ins.items()}
            wider_moves = replace(self.as_stored[1], allowed={**moves.allowed, **allowed})
            self.wider = Finder(wider, wider_moves, data, data_codes, time_limit)
        quick_to_prove = self.lattice is not None or isinstance(form, Linear)
        self.time_limit = time_limit if time_limit is not None else 10.0 if quick_to_prove else 1.0

    def solve(self, values: Array, answers: Answers | None = None, stop: threading.Event | None = None) -> Answers:
        """`stop`, once set, interrupts the search."""
        answers = Answers.unfilled(*values.shape) if answers is None else answers
        rest = np.arange(len(values)) if self.closed_form is None else self._in_closed_form(values, answers)
        if len(rest):
            answers[rest] = self._in_general(values[rest], Clock(self.time_limit, stop))
        if self.moves is not self.as_stored[1]:
            store(*self.as_stored, self.spread, values, answers)
        if self.wider is not None:
            self._allow_for_unlisted(values, answers, stop)
        return answers

    def _allow_for_unlisted(self, values: Array, answers: Answers, stop: threading.Event | None) -> None:
        """Keep the bounds that also hold when each column with a stand-in may change to it."""
        assert self.wider is not None
        columns, codes = np.transpose([*self.stand_ins.items()])
        switch = 1 / self.moves.scale[columns].max()
        if len(rows := np.flatnonzero(answers.lower > switch)):
            found, most = self.wider.solve(values[rows], stop=stop), np.full(len(values), np.inf)
            needless = (found.status == OPTIMAL) & (found.points[:, columns] != codes).all(axis=1)
            most[rows] = np.where(needless, np.inf, np.maximum(found.lower, switch))
            answers.exposed[rows] |= found.exposed
            answers.cap(most)

    def finish(self, values: Array, answers: Answers) -> str | None:
        """Withdraw the proofs that rest on incomplete knowledge, and say why any row has none."""
        moves, reason = self.moves, self.reason
        self.exposed |= bool(answers.exposed.any())
        if self.exposed or self.unlisted:
            # What the limits alone force on a row needs no knowledge of the model.
            forced = np.where(moves.possible(values), moves.distance(moves.legal(values, values), values), np.inf)
            for position, why in self.unlisted.items():
                switch = np.where(np.isnan(values[:, position]), np.inf, 1 / moves.scale[position])
                if position in self.stand_ins or answers.cap(np.maximum(forced, switch)).any():
                    reason = reason or why
            if self.exposed:  # every other proof rests on the same form
                answers.cap(forced)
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
        verdict = self.refuter.attack(rows, own, answers.points[sample], answers.lower[sample], rows)
        if len(verdict.refuted) or (verdict.codes != own).any():
            return np.arange(len(values))
        answers.codes[:] = self.predictor.codes(answers.points)
        return np.flatnonzero(unsettled | ~self.moves.reached(answers.codes, answers.own))

    def _in_general(self, values: Array, clock: Clock) -> Answers:
        moves, own = self.moves, self.predictor.codes(values)
        start, possible = moves.legal(values, values), moves.possible(values)
        start_codes, shifted = own.copy(), possible & (moves.distance(start, values) > 0)
        start_codes[shifted] = self.predictor.codes(start[shifted])
        arrived = possible & moves.reached(start_codes, own)
        outcomes = [Outcome(None, np.inf, True) for _ in values]
        for row in np.flatnonzero(arrived):
            outcomes[row] = Outcome(start[row], float(moves.distance(start[row], values[row])), True)
        rows = np.flatnonzero(possible & ~arrived & (~moves.fixed & np.isfinite(values)).any(axis=1))
        for row, outcome in zip(rows, self._search(values[rows], own[rows], clock), strict=True):
            outcomes[row] = outcome

        answers, lost, witnesses = self._attacked(values, own, outcomes)
        if len(lost):  # the claim is withdrawn, so only what the model itself answers is left
            again = [*map(Outcome, self._probe(values[lost], own[lost], clock, witnesses))]
            exposed = answers.exposed[lost]
            answers[lost] = self._attacked(values[lost], own[lost], again)[0]
            answers.exposed[lost] = exposed
        return answers

    def _search(self, values: Array, own: Array, clock: Clock) -> list[Outcome]:
        outcomes = [Outcome() for _ in values]
        if self.reason is None and len(values):
            inputs = self.predictor.inputs(values)
            provable = ~(np.isnan(values).any(axis=1) & self.predictor.lineage.mixes_gaps)
            rows = np.flatnonzero(provable if self.lattice else provable & np.isfinite(inputs).all(axis=1))
            search = self._in_boxes if self.lattice else self._in_pieces
            for row, outcome in zip(rows, search(values[rows], inputs[rows], own[rows], clock), strict=True):
                outcomes[row] = outcome if self.lattice else self._on_grid(outcome, values[row])
        rows = np.flatnonzero([outcome.point is None and not outcome.proved for outcome in outcomes])
        for row, point in zip(rows, self._probe(values[rows], own[rows], clock), strict=True):
            outcomes[row] = Outcome(point, outcomes[row].lower)
        return [
            each if each.proved else ask_all_nearer(self.predictor, self.moves, row, code, each, clock.started())
            for row, code, each in zip(values, own.tolist(), outcomes, strict=True)
        ]

    def _on_grid(self, outcome: Outcome, row: Array) -> Outcome:
        """Solvers take a time of day for continuous, so its change is lengthened to the next step."""
        moves, point = self.moves, outcome.point
        if point is None or moves.whole[moves.stepped].all():
            return outcome
        return replace(outcome, point=moves.legal(moves.outward_on_grid(point, row), row))

    def _in_boxes(self, values: Array, inputs: Array, own: Array, clock: Clock) -> list[Outcome]:
        assert self.lattice is not None
        space = Workspace(self.lattice, max(map(len, self.moves.contests(0, len(self.lattice.trees.base))), default=0))
        return [
            BoxSearch(self.lattice, space, *each, clock.started()).run()
            for each in zip(values, inputs, own.tolist(), strict=True)
        ]

    def _in_pieces(self, values: Array, inputs: Array, own: Array, clock: Clock) -> list[Outcome]:
        from demarcate._engines.nearest.linear import LinearSearch
        from demarcate._engines.nearest.pieces import PieceSearch

        assert self.localiser is not None
        form = self.localiser.form
        if isinstance(form, Linear):
            return LinearSearch(self.localiser, form).run(values, inputs, own, clock)
        # Gradients say nothing about steps and categories, so a plain search supplies the first point.
        smooth = (
            self.moves.continuous
            and not any(layer.steps for layer in getattr(form, "layers", []))
            and not isinstance(form, Duels)
        )
        known = [None] * len(values) if smooth else self._probe(values, own, clock)
        outcomes = []
        for row, own_inputs, code, point, examples in zip(
            values, inputs, own.tolist(), known, self._examples(values, own), strict=True
        ):
            radius = np.inf if point is None else 1.01 * float(self.moves.distance(point, row))
            if isinstance(form, Duels) and form.ties == "margin" and point is None:
                outcomes.append(Outcome())
                continue
            local = self.localiser.around(row, own_inputs, radius if np.isfinite(radius) else 1.0)
            outcomes.append(PieceSearch(self.predictor, local, code, clock.started()).run(point, examples))
        return outcomes

    def _examples(self, values: Array, own: Array) -> Array:
        """For each row the nearest rows of `data` that have a class it is after, padded with NaN."""
        examples = np.full((len(values), _EXAMPLES, values.shape[1]), np.nan)
        for row, code, found in zip(values, own, examples, strict=True):
            others = self.data[self.moves.reached(self.data_codes, code)]
            nearest = others[np.argsort(self.moves.distance(others, row))[:_EXAMPLES]]
            found[: len(nearest)] = nearest
        return examples

    def _probe(self, values: Array, own: Array, clock: Clock, hints: Array | None = None) -> list[Array | None]:
        """`hints` holds a point to start from for each row, or NaN."""
        points: list[Array | None] = []
        for first in range(0, len(values), _PROBED_TOGETHER):
            rows = slice(first, first + _PROBED_TOGETHER)
            search = Probing(self.predictor, self.moves, values[rows], own[rows], self.spread)
            examples = self._examples(values[rows], own[rows])
            if hints is not None:
                examples[:, -1] = hints[rows]
            points += search.run(examples, clock.started(len(own[rows])))
        return points

    def _attacked(self, values: Array, own: Array, outcomes: list[Outcome]) -> tuple[Answers, Array, Array]:
        """The answers, the rows whose point or bound the model refutes, and for those any point that beat the bound."""
        moves = self.moves
        points = np.array([np.full(values.shape[1], np.nan) if each.point is None else each.point for each in outcomes])
        found, proved = np.array([(each.point is not None, each.proved) for each in outcomes]).T
        distance = np.where(found, moves.distance(points, values), np.inf)
        lower = np.minimum([each.lower for each in outcomes], distance)
        verdict = self.refuter.attack(values, own, points, lower, points[found])
        codes, exposed = np.full(len(values), NO_CLASS), np.zeros(len(values), dtype=bool)
        codes[found] = verdict.codes
        lost, witnesses = found & ((codes < 0) | ~moves.reached(codes, own)), np.full(values.shape, np.nan)
        if len(verdict.refuted):
            lost[verdict.refuted], witnesses[verdict.refuted] = True, verdict.witnesses
            if self.reason is None:
                exposed[verdict.refuted] = misjudges(self.predictor, verdict.witnesses, verdict.witness_codes)
        if lost.any():
            found, proved = found & ~lost, proved & ~lost
            points[lost], codes[lost], distance[lost], lower[lost] = np.nan, NO_CLASS, np.inf, 0.0
        status = np.where(found, np.where(proved, OPTIMAL, BOUNDED), np.where(proved, UNREACHABLE, UNKNOWN))
        return Answers(points, distance, lower, status, own, codes, exposed), np.flatnonzero(lost), witnesses[lost]
