"""Provers for the forms that are made of affine maps of the inputs."""

from abc import abstractmethod
from dataclasses import replace
from functools import cached_property

import numpy as np

from demarcate._engines.nearest.answers import Outcome
from demarcate._engines.nearest.clock import Clock
from demarcate._engines.nearest.effects import InputEffects
from demarcate._engines.nearest.halfspace import ClosedForm
from demarcate._engines.nearest.interval_bounds import interval_bounds
from demarcate._engines.nearest.linear import LinearSearch
from demarcate._engines.nearest.row_network import RowNetwork
from demarcate._engines.nearest.searcher import Prover, Searcher
from demarcate._engines.nearest.variables import Variables
from demarcate._forms.linear import Duels, Linear
from demarcate._forms.moves import ANY_OTHER
from demarcate._forms.network import Network, require_few_units
from demarcate._types import Array

_FEW_UNITS = 40
_SECONDS_BEFORE_QUICK_PROOF = 0.1
_PRODUCTS_PER_SECOND = 1e10
"""What one slow core does in large matrix products. A solver's factorisations run at a tenth of that."""


class _AffineProver(Prover):
    fewest_rows = 1

    def __init__(self, searcher: Searcher) -> None:
        self.searcher = searcher
        if searcher.predictor.classifier.features.steps or not searcher.predictor.schema.numeric:
            _ = self.effects  # steps may rule out any proof, which must be known now

    @cached_property
    def effects(self) -> InputEffects:
        """An encoder may lump thousands of rare categories together, and then one of them serves for all."""
        predictor, moves, example = self.searcher.predictor, self.searcher.moves, self.searcher.fullest
        effects, fewer = InputEffects(predictor, moves, example), {}
        for position, encoding in effects.encodings.items():
            codes = moves.allowed[position]
            distinct = {inputs.tobytes(): code for inputs, code in zip(encoding.values[::-1], codes[::-1], strict=True)}
            if len(distinct) < len(codes) and not moves.listed(position):
                fewer[position] = np.sort([*distinct.values()])
        return (
            InputEffects(predictor, replace(moves, allowed={**moves.allowed, **fewer}), example) if fewer else effects
        )

    def prove(self, values: Array, inputs: Array, own: Array, clock: Clock) -> list[Outcome]:
        rows = np.flatnonzero(np.isfinite(inputs).all(axis=1))
        found = dict(zip(rows.tolist(), self._prove_finite(values[rows], inputs[rows], own[rows], clock), strict=True))
        return [found.get(row) or Outcome() for row in range(len(values))]

    @abstractmethod
    def _prove_finite(self, values: Array, inputs: Array, own: Array, clock: Clock) -> list[Outcome]:
        """For the rows whose inputs have no gaps."""


class LinearProver(_AffineProver):
    def __init__(self, form: Linear, searcher: Searcher) -> None:
        super().__init__(searcher)
        self.search = LinearSearch(self.effects, form)
        moves = searcher.moves
        # Rules and a target among many classes leave rows to branch on, which must be shared out and report progress.
        one_lead = not len(moves.rules) and (moves.target == ANY_OTHER or len(form.bias) == 2)
        if searcher.predictor.lineage.mixes_gaps:
            return
        if moves.continuous and moves.max_changes is None and not len(moves.rules):
            self.closed_form = ClosedForm(self.effects, form)
        elif one_lead and (moves.whole | moves.from_row)[moves.stepped].all():
            self.closed_form = self.search

    def _prove_finite(self, values: Array, inputs: Array, own: Array, clock: Clock) -> list[Outcome]:
        return self.search.run(values, inputs, own, clock)


class _UnitProver(_AffineProver):
    """Searches each row's own network. Gradients give it a first point only if it is `smooth`."""

    time_limit = 1.0
    smooth = False
    quick_to_prove = True

    def _prove_finite(self, values: Array, inputs: Array, own: Array, clock: Clock) -> list[Outcome]:
        from demarcate._engines.nearest.network_search import NetworkSearch

        searcher, outcomes, whole = self.searcher, [], clock.started(len(values))
        # A search takes longer the longer it may, which is wasted where a proof will find the nearest point anyway.
        share = min(0.4, _SECONDS_BEFORE_QUICK_PROOF / clock.seconds) if self.quick_to_prove else 0.4
        known = [None] * len(values) if self.smooth else searcher.probe(values, own, clock.part(share))
        for row, examples in enumerate(searcher.examples(values, own)):
            network = self._network(Variables(self.effects, values[row], inputs[row]), known[row])
            if network is None:
                outcomes.append(Outcome())
            else:
                search = NetworkSearch(
                    searcher.predictor, network, int(own[row]), whole.shared_by(len(values) - row, clock.seconds)
                )
                outcomes.append(search.run(known[row], examples))
        return outcomes

    @abstractmethod
    def _network(self, variables: Variables, known: Array | None) -> RowNetwork | None:
        """A network that decides as the model does, at least as far away as the known point."""


class NetworkProver(_UnitProver):
    def __init__(self, form: Network, searcher: Searcher) -> None:
        require_few_units(form.units)
        super().__init__(searcher)
        self.form = form
        self.smooth = searcher.moves.continuous and not any(layer.steps for layer in form.layers)
        self.quick_to_prove = form.units <= _FEW_UNITS

        # The seconds that the longest step which cannot be interrupted may take, in propagating and in solving.
        units, columns = form.units, max(len(searcher.moves.numbers), 1)
        self.per_bound = 4 * units**2 * (units + columns) / _PRODUCTS_PER_SECOND
        per_piece = 500 * min(units, columns) ** 2 * max(units, columns) / _PRODUCTS_PER_SECOND
        self.per_step = max(self.per_bound, per_piece, 0.001)

    @cached_property
    def matrices(self) -> tuple[Array, Array, Array]:
        return self.form.matrices()

    def _prove_finite(self, values: Array, inputs: Array, own: Array, clock: Clock) -> list[Outcome]:
        """Without the time for solvers, search first, and then bound with what is left."""
        if clock.seconds > 10 * self.per_step or not len(values):
            return super()._prove_finite(values, inputs, own, clock)
        moves, whole, propagates = self.searcher.moves, clock.started(len(values)), clock.seconds > 20 * self.per_bound
        by_intervals = whole.seconds > len(moves.numbers) ** 2 / 2e6  # what it takes to learn the columns' effects
        points = self.searcher.probe(values, own, clock.part(0.6 if propagates else 0.85 if by_intervals else 1))
        lower = np.zeros(len(values))
        if propagates:
            from demarcate._engines.nearest.network_search import NetworkSearch

            for row, point in enumerate(points):
                own_clock = whole.shared_by(len(values) - row, clock.seconds).part(0.8)
                network = self._network(Variables(self.effects, values[row], inputs[row]), point)
                lower[row] = NetworkSearch(self.searcher.predictor, network, int(own[row]), own_clock).bound(point)
        elif by_intervals:
            known = np.array(
                [np.inf if p is None else moves.distance(p, row) for p, row in zip(points, values, strict=True)]
            )
            slopes = self.effects.slopes * moves.scale[moves.numbers]
            lower = interval_bounds(self.form, slopes, moves, inputs, own, known, whole)
            lower = np.minimum(lower, 1 / moves.scale[moves.categories].max(initial=1e-300))  # or a category changes
        return [*map(Outcome, points, lower)]

    def _network(self, variables: Variables, known: Array | None) -> RowNetwork:
        return RowNetwork.of(self.form, self.matrices, variables)


class DuelProver(_UnitProver):
    """Votes are steps. Where margins break their ties, the network holds only as far as a known point."""

    def __init__(self, form: Duels, searcher: Searcher) -> None:
        super().__init__(searcher)
        self.form = form

    def _network(self, variables: Variables, known: Array | None) -> RowNetwork | None:
        if known is None and self.form.ties == "margin":
            return None
        radius = 1.0 if known is None else 1.01 * float(variables.moves.distance(known, variables.row))
        reach = np.diag(np.abs(variables.slopes).sum(axis=1) * radius * len(variables.inputs))
        network = self.form.as_network(variables.inputs + np.vstack([reach, -reach]))
        return RowNetwork.of(network, network.matrices(), variables)


def network_prover(form: Network, searcher: Searcher) -> Prover:
    """A network without hidden layers is a linear model."""
    if form.layers:
        return NetworkProver(form, searcher)
    weights, _, bias = form.matrices()
    return LinearProver(Linear(weights, bias), searcher)
