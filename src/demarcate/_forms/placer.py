"""Find a row's place on a map: where the map is most like it, in its values and in what the model makes of it."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from demarcate._errors import InputError
from demarcate._forms.confidence import probabilities_at
from demarcate._forms.predictor import Predictor
from demarcate._forms.spread import Spread
from demarcate._geometry.folds import Folds
from demarcate._types import Array

_SPOTS_PER_SIDE, _NEIGHBOURS = 48, 21
_OTHER_CLASS = 2.0
"""What it costs to put a row on another class. The mean squared distance between two rows is as much."""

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
        return np.hstack([self.of_values(values), shares]), codes

    def _judge(self, values: Array) -> tuple[Array, Array]:
        if not self.graded:
            return np.empty((len(values), 0)), self.predictor.codes(values)
        shares = probabilities_at(self.predictor, values)
        return shares, shares.argmax(axis=1)


class _Spots(NamedTuple):
    """`neighbours` are the nearest spots to each, itself among them."""

    places: Array
    vectors: Array
    codes: Array
    neighbours: Array


@dataclass(frozen=True, eq=False)
class Placer:
    """Compares rows with the map at a grid of spots, and at its anchors, which no class is without."""

    folds: Folds
    likeness: Likeness

    def place(self, values: Array) -> Array:
        """Each row's place in the unit square."""
        batches = self.likeness.predictor.batches(len(values))
        return np.vstack([np.empty((0, 2)), *(self._place_batch(values[batch]) for batch in batches)])

    def _place_batch(self, values: Array) -> Array:
        spots, (vectors, codes) = self._spots, self.likeness.describe(values)
        parts = [slice(start, start + _ROWS_AT_ONCE) for start in range(0, len(values), _ROWS_AT_ONCE)]
        best, places = map(np.concatenate, zip(*(self._among_spots(vectors[p], codes[p]) for p in parts), strict=True))
        # Near a boundary, the way from the best spot may have crossed it.
        doubtful = np.flatnonzero((spots.codes[spots.neighbours[best]] != spots.codes[best, None]).any(axis=1))
        crossed = doubtful[
            self.likeness.predictor.codes(self.folds.lift(places[doubtful])) != spots.codes[best[doubtful]]
        ]
        places[crossed] = spots.places[best[crossed]]
        return places

    def _among_spots(self, vectors: Array, codes: Array) -> tuple[Array, Array]:
        """Each row's best spot, and a mean of the spots around it by how well they fit, so that rows do not pile up."""
        spots = self._spots
        costs = vectors @ (-2 * spots.vectors.T)
        costs += (spots.vectors**2).sum(axis=1)
        np.add(costs, _OTHER_CLASS, out=costs, where=codes[:, None] != spots.codes)
        best = costs.argmin(axis=1)
        around = spots.neighbours[best]
        alike, near_costs = spots.codes[around] == spots.codes[best, None], np.take_along_axis(costs, around, axis=1)
        excess = (near_costs - near_costs.min(axis=1, keepdims=True)) * alike
        usual = excess.sum(axis=1, keepdims=True) / alike.sum(axis=1, keepdims=True)
        weights = np.exp(-2 * excess / (usual + 1e-9)) * alike
        return best, np.einsum("rn,rnd->rd", weights / weights.sum(axis=1, keepdims=True), spots.places[around])

    @cached_property
    def _spots(self) -> _Spots:
        from scipy.spatial import KDTree

        ticks = (np.arange(_SPOTS_PER_SIDE) + 0.5) / _SPOTS_PER_SIDE
        inner = self.folds.places[((self.folds.places > 0) & (self.folds.places < 1)).all(axis=1)]
        places = np.vstack([np.stack(np.meshgrid(ticks, ticks), axis=-1).reshape(-1, 2), inner])
        batches = self.likeness.predictor.batches(len(places))
        parts = [self.likeness.describe(self.folds.lift(places[batch])) for batch in batches]
        vectors, codes = map(np.concatenate, zip(*parts, strict=True))
        return _Spots(places, vectors, codes, KDTree(places).query(places, _NEIGHBOURS)[1])
