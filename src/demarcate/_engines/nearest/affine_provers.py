"""Provers for the forms that are made of affine maps of the inputs."""

import numpy as np

from demarcate._engines.nearest.answers import Outcome
from demarcate._engines.nearest.clock import Clock
from demarcate._engines.nearest.halfspace import ClosedForm
from demarcate._engines.nearest.local import Localiser
from demarcate._engines.nearest.searcher import Prover, Searcher
from demarcate._forms.linear import Duels, Linear
from demarcate._forms.network import Network
from demarcate._types import Array


class _AffineProver(Prover):
    fewest_rows = 1

    def __init__(self, form: Linear | Duels | Network, searcher: Searcher) -> None:
        self.searcher, self.localiser = searcher, Localiser(searcher.predictor, searcher.moves, form, searcher.fullest)

    def prove(self, values: Array, inputs: Array, own: Array, clock: Clock) -> list[Outcome]:
        outcomes, rows = [Outcome() for _ in values], np.flatnonzero(np.isfinite(inputs).all(axis=1))
        for row, outcome in zip(
            rows, self._with_finite_inputs(values[rows], inputs[rows], own[rows], clock), strict=True
        ):
            outcomes[row] = outcome
        return outcomes

    def _with_finite_inputs(self, values: Array, inputs: Array, own: Array, clock: Clock) -> list[Outcome]:
        from demarcate._engines.nearest.linear import LinearSearch

        assert isinstance(self.localiser.form, Linear)
        return LinearSearch(self.localiser, self.localiser.form).run(values, inputs, own, clock)


class LinearProver(_AffineProver):
    def __init__(self, form: Linear, searcher: Searcher) -> None:
        super().__init__(form, searcher)
        predictor, moves = searcher.predictor, searcher.moves
        if moves.continuous and not predictor.lineage.mixes_gaps:
            self.closed_form = ClosedForm(predictor, moves, form, self.localiser.slopes, self.localiser.origin)


class NetworkProver(_AffineProver):
    time_limit = 1.0

    def __init__(self, form: Network | Duels, searcher: Searcher) -> None:
        super().__init__(form, searcher)
        self.needs_a_point = False
        self.smooth = searcher.moves.continuous and not any(layer.steps for layer in getattr(form, "layers", []))

    def _with_finite_inputs(self, values: Array, inputs: Array, own: Array, clock: Clock) -> list[Outcome]:
        from demarcate._engines.nearest.pieces import PieceSearch

        if isinstance(self.localiser.form, Linear):  # a network without hidden layers
            return super()._with_finite_inputs(values, inputs, own, clock)
        searcher, outcomes = self.searcher, []
        # Gradients say nothing about steps and categories, so a plain search supplies the first point.
        known = [None] * len(values) if self.smooth else searcher.probe(values, own, clock)
        for row, own_inputs, code, point, examples in zip(
            values, inputs, own.tolist(), known, searcher.examples(values, own), strict=True
        ):
            if point is None and self.needs_a_point:
                outcomes.append(Outcome())
                continue
            radius = 1.0 if point is None else 1.01 * float(searcher.moves.distance(point, row))
            local = self.localiser.around(row, own_inputs, radius)
            outcomes.append(PieceSearch(searcher.predictor, local, code, clock.started()).run(point, examples))
        return outcomes


class DuelProver(NetworkProver):
    """Votes are steps. Where margins break their ties, the network holds only as far as a known point."""

    def __init__(self, form: Duels, searcher: Searcher) -> None:
        super().__init__(form, searcher)
        self.smooth, self.needs_a_point = False, form.ties == "margin"
