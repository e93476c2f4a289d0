"""Provers for the forms that are made of affine maps of the inputs."""

from abc import abstractmethod

import numpy as np

from demarcate._engines.nearest.answers import Outcome
from demarcate._engines.nearest.clock import Clock
from demarcate._engines.nearest.effects import InputEffects
from demarcate._engines.nearest.halfspace import ClosedForm
from demarcate._engines.nearest.linear import LinearSearch
from demarcate._engines.nearest.row_network import RowNetwork
from demarcate._engines.nearest.searcher import Prover, Searcher
from demarcate._engines.nearest.variables import Variables
from demarcate._forms.linear import Duels, Linear
from demarcate._forms.moves import ANY_OTHER
from demarcate._forms.network import Network, require_few_units
from demarcate._types import Array


class _AffineProver(Prover):
    fewest_rows = 1

    def __init__(self, searcher: Searcher) -> None:
        self.searcher, self.effects = searcher, InputEffects(searcher.predictor, searcher.moves, searcher.fullest)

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

    def _prove_finite(self, values: Array, inputs: Array, own: Array, clock: Clock) -> list[Outcome]:
        from demarcate._engines.nearest.network_search import NetworkSearch

        searcher, outcomes = self.searcher, []
        known = [None] * len(values) if self.smooth else searcher.probe(values, own, clock)
        for row, examples in enumerate(searcher.examples(values, own)):
            network = self._network(Variables(self.effects, values[row], inputs[row]), known[row])
            if network is None:
                outcomes.append(Outcome())
            else:
                search = NetworkSearch(searcher.predictor, network, int(own[row]), clock.started())
                outcomes.append(search.run(known[row], examples))
        return outcomes

    @abstractmethod
    def _network(self, variables: Variables, known: Array | None) -> RowNetwork | None:
        """A network that decides as the model does, at least as far away as the known point."""


class NetworkProver(_UnitProver):
    def __init__(self, form: Network, searcher: Searcher) -> None:
        require_few_units(form.units)
        super().__init__(searcher)
        self.form, self.matrices = form, form.matrices()
        self.smooth = searcher.moves.continuous and not any(layer.steps for layer in form.layers)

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
