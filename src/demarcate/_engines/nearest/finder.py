"""Choose a method for a model, run it on batches of rows, and have the model confirm every point."""

import threading

import numpy as np

from demarcate._engines.nearest.answers import BOUNDED, NO_CLASS, OPTIMAL, UNKNOWN, UNREACHABLE, Answers, Outcome
from demarcate._engines.nearest.boxes import BoxSearch, Workspace
from demarcate._engines.nearest.clock import Clock
from demarcate._engines.nearest.halfspace import ClosedForm
from demarcate._engines.nearest.lattice import Lattice
from demarcate._engines.nearest.local import Localiser
from demarcate._engines.nearest.probing import Probing
from demarcate._errors import NotExact
from demarcate._forms.classifier import BlackBox
from demarcate._forms.linear import Duels, Linear
from demarcate._forms.moves import Moves
from demarcate._forms.network import Network
from demarcate._forms.trees import Trees
from demarcate._forms.view import Subject
from demarcate._types import Array

_EXAMPLES = 8
_PROBED_TOGETHER = 32
_SHORT_OF_BOUND = 0.99


class Finder:
    """`data` are rows that searches may start from. `reason` says why nothing can be proved, or is None."""

    def __init__(
        self, subject: Subject, moves: Moves, data: Array, data_codes: Array, time_limit: float | None
    ) -> None:
        self.subject, self.moves = subject.widened(moves.numbers), moves
        self.data, self.data_codes = data[data_codes >= 0], data_codes[data_codes >= 0]
        ranges = np.nan_to_num(np.fmax.reduce(data) - np.fmin.reduce(data), posinf=0)
        self.spread = np.where(ranges > 0, ranges / 4, np.maximum(np.abs(np.nan_to_num(data[0])) / 4, moves.scale))
        self.lattice = self.localiser = self.closed_form = self.reason = None
        form, example = subject.classifier.form, self.data[np.isfinite(self.data).sum(axis=1).argmax()]
        try:
            if isinstance(form, BlackBox):
                raise NotExact(form.reason)
            self._check(form)
            if isinstance(form, Trees):
                self.lattice = Lattice(self.subject, moves, form, example)
            else:
                self.localiser = own = Localiser(self.subject, moves, form, example)
                if isinstance(form, Linear) and moves.continuous and not subject.lineage.mixes_gaps:
                    self.closed_form = ClosedForm(self.subject, moves, form, own.slopes, own.origin)
        except NotExact as reason:
            self.reason = str(reason)
        quick_to_prove = self.lattice is not None or isinstance(form, Linear)
        self.time_limit = time_limit if time_limit is not None else 10.0 if quick_to_prove else 1.0

    def solve(self, values: Array, answers: Answers | None = None, stop: threading.Event | None = None) -> Answers:
        """`stop`, once set, interrupts the search."""
        answers = Answers.unfilled(*values.shape) if answers is None else answers
        rest = np.arange(len(values)) if self.closed_form is None else self.closed_form.solve(values, answers)
        if len(rest):
            answers[rest] = self._in_general(values[rest], Clock(self.time_limit, stop))
        return answers

    def _check(self, form: Linear | Duels | Trees | Network) -> None:
        """A form that misjudges the rows at hand could give false proofs."""
        sample = slice(None, None, len(self.data) // 256 + 1)
        scores = form.scores_of(self.subject.inputs(self.data[sample]))
        chosen = scores[np.arange(len(scores)), self.data_codes[sample]]
        if (chosen < scores.max(axis=1) - 1e-4 * (1 + np.abs(scores).max(axis=1))).any():
            raise NotExact(f"{self.subject.classifier.name}'s predict disagrees with its parameters")

    def _in_general(self, values: Array, clock: Clock) -> Answers:
        moves, own = self.moves, self.subject.codes(values)
        start, possible = moves.legal(values, values), moves.possible(values)
        start_codes, shifted = own.copy(), possible & (moves.distance(start, values) > 0)
        start_codes[shifted] = self.subject.codes(start[shifted])
        arrived = possible & moves.reached(start_codes, own)
        outcomes = [Outcome(None, np.inf, True) for _ in values]
        for row in np.flatnonzero(arrived):
            outcomes[row] = Outcome(start[row], float(moves.distance(start[row], values[row])), True)
        rows = np.flatnonzero(possible & ~arrived & (~moves.fixed & np.isfinite(values)).any(axis=1))
        for row, outcome in zip(rows, self._search(values[rows], own[rows], clock), strict=True):
            outcomes[row] = outcome

        answers = self._confirmed(values, own, outcomes)
        # A claim that the model refutes shows the form to be wrong there, so only a plain search is left.
        claimed = np.array([outcome.point is not None for outcome in outcomes])
        if len(lost := np.flatnonzero(claimed & (answers.codes == NO_CLASS))):
            answers[lost] = self._confirmed(
                values[lost], own[lost], [*map(Outcome, self._probe(values[lost], own[lost], clock))]
            )
        return answers

    def _search(self, values: Array, own: Array, clock: Clock) -> list[Outcome]:
        outcomes = [Outcome() for _ in values]
        if self.reason is None and len(values):
            inputs = self.subject.inputs(values)
            provable = ~(np.isnan(values).any(axis=1) & self.subject.lineage.mixes_gaps)
            rows = np.flatnonzero(provable if self.lattice else provable & np.isfinite(inputs).all(axis=1))
            search = self._in_boxes if self.lattice else self._in_pieces
            for row, outcome in zip(rows, search(values[rows], inputs[rows], own[rows], clock), strict=True):
                outcomes[row] = outcome
        rows = np.flatnonzero([outcome.point is None and not outcome.proved for outcome in outcomes])
        for row, point in zip(rows, self._probe(values[rows], own[rows], clock), strict=True):
            outcomes[row] = Outcome(point, outcomes[row].lower)
        return outcomes

    def _in_boxes(self, values: Array, inputs: Array, own: Array, clock: Clock) -> list[Outcome]:
        assert self.lattice is not None
        space = Workspace(self.lattice, len(self.moves.contests(0, len(self.lattice.trees.base))[0]))
        return [
            BoxSearch(self.lattice, space, *each, clock.started()).run()
            for each in zip(values, inputs, own.tolist(), strict=True)
        ]

    def _in_pieces(self, values: Array, inputs: Array, own: Array, clock: Clock) -> list[Outcome]:
        from demarcate._engines.nearest.pieces import PieceSearch

        assert self.localiser is not None
        form = self.localiser.form
        # Gradients say nothing about steps and categories, so a plain search supplies the first point.
        smooth = (
            self.moves.continuous
            and not any(layer.steps for layer in getattr(form, "layers", []))
            and not isinstance(form, Duels)
        )
        known = [None] * len(values) if smooth or isinstance(form, Linear) else self._probe(values, own, clock)
        outcomes = []
        for row, own_inputs, code, point, examples in zip(
            values, inputs, own.tolist(), known, self._examples(values, own), strict=True
        ):
            radius = np.inf if point is None else 1.01 * float(self.moves.distance(point, row))
            if isinstance(form, Duels) and form.ties == "margin" and point is None:
                outcomes.append(Outcome())
                continue
            local = self.localiser.around(row, own_inputs, radius if np.isfinite(radius) else 1.0)
            outcomes.append(PieceSearch(self.subject, local, code, clock.started()).run(point, examples))
        return outcomes

    def _examples(self, values: Array, own: Array) -> Array:
        """For each row the nearest rows of `data` that have a class it is after, padded with NaN."""
        examples = np.full((len(values), _EXAMPLES, values.shape[1]), np.nan)
        for row, code, found in zip(values, own, examples, strict=True):
            others = self.data[self.moves.reached(self.data_codes, code)]
            nearest = others[np.argsort(self.moves.distance(others, row))[:_EXAMPLES]]
            found[: len(nearest)] = nearest
        return examples

    def _probe(self, values: Array, own: Array, clock: Clock) -> list[Array | None]:
        points: list[Array | None] = []
        for first in range(0, len(values), _PROBED_TOGETHER):
            rows = slice(first, first + _PROBED_TOGETHER)
            search = Probing(self.subject, self.moves, values[rows], own[rows], self.spread)
            points += search.run(self._examples(values[rows], own[rows]), clock.started(len(own[rows])))
        return points

    def _confirmed(self, values: Array, own: Array, outcomes: list[Outcome]) -> Answers:
        """In one call the model must accept each point, and reject a spot on the way that lies within the bound."""
        moves = self.moves
        points = np.array([np.full(values.shape[1], np.nan) if each.point is None else each.point for each in outcomes])
        found, proved = np.array([(each.point is not None, each.proved) for each in outcomes]).T
        distance = moves.distance(points, values)
        lower = np.minimum([each.lower for each in outcomes], np.where(found, distance, np.inf))
        with np.errstate(invalid="ignore"):
            shares = (_SHORT_OF_BOUND * lower / distance)[:, None]
            short = moves.legal(np.where(moves.categorical, values, values + shares * (points - values)), values)
        tested = found & (lower > 0) & (moves.distance(short, values) < lower)
        codes, asked = np.full(len(values), NO_CLASS), self.subject.codes(np.r_[points[found], short[tested]])
        codes[found], short_codes = np.split(asked, [found.sum()])
        found &= moves.reached(codes, own)
        found[tested] &= ~moves.reached(short_codes, own[tested])
        points[~found], codes[~found], distance[~found] = np.nan, NO_CLASS, np.inf
        status = np.where(found, np.where(proved, OPTIMAL, BOUNDED), np.where(proved, UNREACHABLE, UNKNOWN))
        return Answers(points, distance, lower, status, own, codes)
