"""Weighted sums of inequalities, which prove bounds whoever suggested the weights.

A row holds an inequality's slopes and then its constant.
"""

from collections.abc import Iterator

import numpy as np

from demarcate._types import Array

_EPSILON = float(np.finfo(float).eps)


def combined(rows: Array, weights: Array) -> Array:
    """The weighted sum of rows, which holds wherever they all do. What cancels to within rounding is zero."""
    total = weights @ rows
    return np.where(np.abs(total) <= 4 * _EPSILON * np.count_nonzero(weights) * (weights @ np.abs(rows)), 0.0, total)


def refinements(rows: Array, weights: Array) -> Iterator[Array]:
    """A solver's weights, then versions of them without the error that a cheap column would magnify."""
    yield weights
    for tolerance in (1e-9, 1e-7, 1e-5, 1e-3):
        yield _cancelling(rows, weights, tolerance)


def _cancelling(rows: Array, weights: Array, tolerance: float) -> Array:
    """Nearby weights under which the columns that almost cancel do so to the last digits."""
    shares = weights * np.abs(rows[:, -1])
    parts = weights[:, None] * rows[:, :-1]
    sizes = np.abs(parts).sum(axis=0)
    columns = np.abs(parts.sum(axis=0)) < tolerance * sizes
    if not columns.any():
        return weights
    parts = parts[:, columns] / sizes[columns]
    factors = 1.0 * ((np.abs(parts).max(axis=1) > tolerance) | (shares > tolerance * shares.max()))
    parts = parts * factors[:, None]
    for _ in range(2):
        factors -= np.linalg.lstsq(parts.T, factors @ parts, rcond=1e-12)[0]
    return weights * np.maximum(factors, 0)
