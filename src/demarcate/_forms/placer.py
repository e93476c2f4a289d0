"""Find a row's place on a map: where the map is most like it, in its values and in what the model makes of it."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from demarcate._errors import InputError
from demarcate._forms.confidence import probabilities_at
from demarcate._forms.spread import Spread
from demarcate._forms.view import Predictor
from demarcate._geometry.folds import Folds
from demarcate._types import Array

SPOTS_PER_SIDE = 48
_PROBABILITY_WEIGHT, _CLASS_WEIGHT = 1.0, 1.0
_ROWS_AT_ONCE = 512


@dataclass(frozen=True, eq=False)
class Likeness:
    """Rows as short vectors that are near where the rows are alike.

    They hold the values along the principal `axes`, and if the model is `graded`, its probabilities.
    A graded model gives each row its most probable class.
    """

    predictor: Predictor
    spread: Spread
    axes: Array
    graded: bool

    def of_values(self, values: Array) -> Array:
        return self.spread.vectors(values) @ self.axes

    def describe(self, values: Array) -> tuple[Array, Array]:
        """The rows' vectors, and their classes. A row with a gap that the model refuses gets the class -1."""
        try:
            shares, codes = self._judge(values)
        except InputError:
            whole = np.isfinite(values).all(axis=1)
            if whole.all():
                raise
            classes = len(self.predictor.classifier.classes) * self.graded
            shares, codes = np.full((len(values), classes), 1 / max(classes, 1)), np.full(len(values), -1)
            if whole.any():
                shares[whole], codes[whole] = self._judge(values[whole])
        return np.hstack([self.of_values(values), _PROBABILITY_WEIGHT * shares]), codes

    def _judge(self, values: Array) -> tuple[Array, Array]:
        if not self.graded:
            return np.empty((len(values), 0)), self.predictor.codes(values)
        shares = probabilities_at(self.predictor, values)
        return shares, shares.argmax(axis=1)


@dataclass(frozen=True, eq=False)
class Placer:
    """Compares rows with the map at a grid of spots, and at its anchors, which no class is without."""

    folds: Folds
    likeness: Likeness

    def place(self, values: Array) -> Array:
        """Each row's place in the unit square."""
        places = np.empty((len(values), 2))
        for batch in self.likeness.predictor.batches(len(values)):
            vectors, codes = self.likeness.describe(values[batch])
            for start in range(0, len(vectors), _ROWS_AT_ONCE):
                rows = slice(start, start + _ROWS_AT_ONCE)
                places[batch][rows] = self._nearest(vectors[rows], codes[rows])
        return places

    @cached_property
    def _spots(self) -> tuple[Array, Array, Array]:
        """Their places, vectors and classes."""
        ticks = (np.arange(SPOTS_PER_SIDE) + 0.5) / SPOTS_PER_SIDE
        inner = self.folds.places[((self.folds.places > 0) & (self.folds.places < 1)).all(axis=1)]
        places = np.vstack([np.stack(np.meshgrid(ticks, ticks, indexing="ij"), axis=-1).reshape(-1, 2), inner])
        batches = self.likeness.predictor.batches(len(places))
        parts = [self.likeness.describe(self.folds.lift(places[batch])) for batch in batches]
        return places, np.vstack([vectors for vectors, _ in parts]), np.concatenate([codes for _, codes in parts])

    def _nearest(self, vectors: Array, codes: Array) -> Array:
        places, spot_vectors, spot_codes = self._spots
        costs = (spot_vectors**2).sum(axis=1) - 2 * vectors @ spot_vectors.T
        costs += 2 * _CLASS_WEIGHT * (codes[:, None] != spot_codes)
        return places[costs.argmin(axis=1)]
