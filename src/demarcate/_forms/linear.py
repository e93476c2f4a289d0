"""Linear classifiers."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from demarcate._forms.network import Affine, Layer, Network
from demarcate._types import Array


@dataclass(frozen=True, eq=False)
class Linear:
    """One score per class, of which the highest wins. With two classes the first score is zero.

    `cut` is what a moved threshold has taken from the model's own second score.
    """

    weights: Array
    bias: Array
    cut: float = 0.0

    @classmethod
    def from_scores(cls, weights: Array, bias: Array | float) -> "Linear":
        """From a row per class, or from the one row that is positive for the second of two classes."""
        weights = np.atleast_2d(np.asarray(weights, dtype=float))
        scores = Affine({0: weights}, np.zeros(len(weights)) + bias).as_class_scores()
        return cls(scores.terms[0], scores.bias)

    def scores_of(self, inputs: Array) -> Array:
        return inputs @ self.weights.T + self.bias

    def cut_at(self, lead: float) -> "Linear":
        """For two classes, the form in which the second wins once it is ahead by `lead`."""
        return Linear(self.weights, self.bias - [0, lead], self.cut + lead)

    def as_network(self, corners: Array) -> Network:
        return Network((), Affine({0: self.weights}, self.bias), self.cut)


@dataclass(frozen=True, eq=False)
class Duels:
    """One linear score per pair of classes (0, 1), (0, 2), …, which votes for the later class if positive.

    Equal votes go to the first class, or to the class with the best summed margin.
    """

    weights: Array
    bias: Array
    classes: int
    ties: Literal["first", "margin"]

    def scores_of(self, inputs: Array) -> Array:
        return self.as_network(inputs).scores_of(inputs)

    def as_network(self, corners: Array) -> Network:
        """A network that decides alike on all inputs within the convex hull of `corners`."""
        earlier, later = np.triu_indices(self.classes, 1)
        swing = (np.eye(self.classes)[later] - np.eye(self.classes)[earlier]).T
        duels = Affine({0: self.weights}, self.bias)
        scores = Affine({1: swing}, np.bincount(earlier, minlength=self.classes).astype(float))
        if self.ties == "margin":
            # Scaled to less than half a vote, margins break ties and do nothing else.
            margins = duels.mapped(swing)
            scores += duels.mapped(swing / (3 * np.abs(margins([corners])).max() or 1.0))
        else:
            scores += Affine({}, -np.arange(self.classes) / (2 * self.classes))
        return Network((Layer(duels, steps=True),), scores)
