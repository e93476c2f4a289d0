"""libsvm's models: their duels, and a quick copy of the RBF vote for tracing."""

from dataclasses import dataclass
from itertools import combinations
from typing import Any

import numpy as np

from demarcate._types import Array

_NUMBERS_PER_BATCH = 60_000


def duel_weights(duals: Array, counts: Any) -> Array:
    """From libsvm's layout, each support vector's weight in each duel (0, 1), (0, 2), …"""
    owner = np.repeat(np.arange(len(counts)), counts)
    return np.array(
        [duals[b - 1] * (owner == a) + duals[a] * (owner == b) for a, b in combinations(range(len(counts)), 2)]
    )


@dataclass(frozen=True, eq=False)
class RadialVote:
    """libsvm takes one row at a time, where a matrix product takes thousands."""

    model: Any

    def __call__(self, inputs: Array) -> Array:
        model, classes = self.model, len(self.model.classes_)
        centre = model.support_vectors_.mean(axis=0)
        vectors, rows = ((each - centre) * np.sqrt(model._gamma) for each in (model.support_vectors_, inputs))
        vector_squares, row_squares = ((each**2).sum(axis=1, keepdims=True) for each in (vectors, rows))
        left = np.hstack([rows, row_squares, np.ones_like(row_squares)])
        right = np.hstack([2 * vectors, -np.ones_like(vector_squares), -vector_squares]).T
        weights = duel_weights(model._dual_coef_, model._n_support).T
        batches = np.array_split(left, len(left) * len(vectors) // _NUMBERS_PER_BATCH + 1)
        leads = np.vstack([np.exp(np.maximum(batch @ right, -700)) @ weights for batch in batches]) + model._intercept_
        earlier, later = (np.eye(classes)[side] for side in np.triu_indices(classes, 1))
        codes = ((leads > 0) @ earlier + (leads <= 0) @ later).argmax(axis=1)
        rounding = 1e-13 * np.abs(weights).sum(axis=0) * (1 + row_squares + vector_squares.max())
        return np.where((np.abs(leads) > rounding).all(axis=1), codes, -1)
