"""Piecewise-linear networks."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from demarcate._errors import NotExact
from demarcate._types import Array

MOST_UNITS = 6000


def require_few_units(count: int) -> None:
    if count > MOST_UNITS:
        raise NotExact(f"the network has over {MOST_UNITS:,} units, where exact answers stop")


@dataclass(frozen=True, eq=False)
class Affine:
    """`bias` plus a dense or sparse matrix times each source. Source 0 is the inputs, i the i-th layer."""

    terms: Mapping[int, Any]
    bias: Array

    def __len__(self) -> int:
        return len(self.bias)

    def __call__(self, sources: list[Array]) -> Array:
        total = np.tile(self.bias, (len(sources[0]), 1))
        for source, matrix in self.terms.items():
            total += sources[source] @ matrix.T
        return total

    def __add__(self, other: "Affine") -> "Affine":
        terms = dict(self.terms)
        for source, matrix in other.terms.items():
            terms[source] = terms[source] + matrix if source in terms else matrix
        return Affine(terms, self.bias + other.bias)

    def add_slopes(self, weights: Array, slopes: list[Array]) -> None:
        """Add the slopes of these values' weighted sum along each source."""
        for source, matrix in self.terms.items():
            slopes[source] += weights @ matrix

    def mapped(self, matrix: Any, bias: Array | float = 0.0) -> "Affine":
        """`matrix` times this, plus `bias`."""
        return Affine({source: matrix @ own for source, own in self.terms.items()}, matrix @ self.bias + bias)

    def as_class_scores(self) -> "Affine":
        """One score per class. A lone score is the second class's lead over the first."""
        return self.mapped(np.array([[0.0], [1.0]])) if len(self) == 1 else self


@dataclass(frozen=True, eq=False)
class Layer:
    """Units that give max(z, 0), or as `steps` give 1 if z > 0 and else 0."""

    z: Affine
    steps: bool = False


@dataclass(frozen=True, eq=False)
class Network:
    """The class is the one with the highest of `scores`. A layer may draw on any earlier source.

    `cut` is what a moved threshold has taken from the model's own second score.
    """

    layers: tuple[Layer, ...]
    scores: Affine
    cut: float = 0.0

    @classmethod
    def from_layers(cls, layers: Sequence[tuple[Array, Array]]) -> "Network":
        """From each layer's weights, with a row for each unit, and biases. All but the last end in a ReLU."""
        *hidden, scores = (
            Affine({source: np.asarray(weights, dtype=float)}, np.asarray(bias, dtype=float))
            for source, (weights, bias) in enumerate(layers)
        )
        return cls(tuple(map(Layer, hidden)), scores.as_class_scores())

    @cached_property
    def sizes(self) -> list[int]:
        return [len(layer.z) for layer in self.layers]

    @property
    def units(self) -> int:
        return sum(self.sizes)

    def as_network(self, corners: Array) -> "Network":
        return self

    def cut_at(self, lead: float) -> "Network":
        """For two classes, the form in which the second wins once it is ahead by `lead`."""
        return Network(self.layers, self.scores + Affine({}, np.array([0, -lead])), self.cut + lead)

    def scores_of(self, inputs: Array) -> Array:
        return self.scores(self._sources(inputs))

    def differentiate(self, inputs: Array) -> tuple[Array, Callable[[Array], Array]]:
        """The scores, and a function from weights on those to the slopes along the inputs."""
        sources = self._sources(inputs)

        def slopes_of(weights: Array) -> Array:
            slopes = [np.zeros(each.shape) for each in sources]
            self.scores.add_slopes(weights, slopes)
            for source, layer in reversed(list(enumerate(self.layers, 1))):
                layer.z.add_slopes(slopes[source] * (sources[source] > 0) * (not layer.steps), slopes)
            return slopes[0]

        return self.scores(sources), slopes_of

    def _sources(self, inputs: Array) -> list[Array]:
        sources = [inputs]
        for layer in self.layers:
            z = layer.z(sources)
            sources.append((z > 0).astype(float) if layer.steps else np.maximum(z, 0))
        return sources

    def matrices(self) -> tuple[Array, Array, Array]:
        """All units and then all scores as rows: their weights on inputs and on units, and their biases."""
        rows = [*(layer.z for layer in self.layers), self.scores]
        width = next(matrix.shape[1] for row in rows for source, matrix in row.terms.items() if source == 0)
        starts = np.cumsum([0, *map(len, rows)])
        on_inputs, on_units = np.zeros((starts[-1], width)), np.zeros((starts[-1], self.units))
        for start, row in zip(starts, rows, strict=False):
            for source, matrix in row.terms.items():
                block = on_units[:, starts[source - 1] : starts[source]] if source else on_inputs
                block[start : start + len(row)] = matrix.toarray() if hasattr(matrix, "toarray") else matrix
        return on_inputs, on_units, np.concatenate([row.bias for row in rows])
