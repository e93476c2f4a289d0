"""Check evidence of separability with certainty: by error bounds where those suffice, else in integers."""

import math
import time
from collections.abc import Iterator
from fractions import Fraction

import numpy as np

from demarcate._progress import progress
from demarcate._types import Array

EPSILON = float(np.finfo(float).eps)
_NUMBERS_PER_CHUNK = 500_000


def chunks(X: Array) -> Iterator[slice]:
    size = _NUMBERS_PER_CHUNK // X.shape[1] + 1
    return (slice(start, start + size) for start in range(0, len(X), size))


def separates(X: Array, signs: Array, w: Array, b: float) -> bool:
    """Whether every row is strictly on its own side, both as floats compute it and exactly."""
    for chunk in chunks(X):
        rows, own = X[chunk], signs[chunk]
        leads = own * (rows @ w + b)
        if not (leads > 0).all():
            return False
        for row in np.flatnonzero(leads <= _rounding(rows, np.r_[w, b])):
            if own[row] * (_whole(np.r_[rows[row], 1.0])[0] @ _whole(np.r_[w, b])[0]) <= 0:
                return False
    return True


def surely_overlap(points: Array, signs: Array) -> Array | None:
    """Convex weights that put one point in both hulls, if the solution is positive by more than its error."""
    offsets = points - points[0]
    offsets = offsets[:, offsets.any(axis=0)]
    system = np.vstack([(signs[:, None] * offsets / np.abs(offsets).max(axis=0)).T, signs > 0, signs < 0])
    if len(system) != len(points) or np.linalg.matrix_rank(system) < len(points):
        return None
    inverse, wanted = np.linalg.inv(system), np.r_[np.zeros(len(points) - 2), 1.0, 1.0]
    weights = np.linalg.solve(system, wanted)
    slack = (len(points) + 4) * EPSILON * np.abs(system)
    contraction = (np.abs(np.eye(len(points)) - inverse @ system) + np.abs(inverse) @ slack).sum(axis=1).max()
    error = (np.abs(inverse) @ (np.abs(system @ weights - wanted) + slack @ np.abs(weights))).max()
    return weights if contraction < 0.5 and weights.min() > 4 * error else None


def settle_exactly(X: Array, signs: Array, likely: Array, seconds: float) -> dict[int, float] | Array | None:
    """Convex weights by row if the hulls meet, (w, b) rounded to floats if they do not, or None when time is up.

    This is the first phase of the simplex method, in integers. Row i is the column (y·x, y > 0, y < 0),
    and the right-hand side is (0, 1, 1). The `likely` rows are tried first.
    """
    size = X.shape[1] + 2
    inverse, determinant = np.eye(size, dtype=int).astype(object), 1
    basis, factors = np.full(size, -1), [1] * size
    deadline = time.monotonic() + seconds
    with progress("Settling in exact arithmetic") as report:
        while time.monotonic() < deadline:
            values = inverse[:, -2] + inverse[:, -1]
            if not values[basis < 0].any():
                used = np.flatnonzero(values)
                return {int(basis[k]): values[k] * factors[k] / determinant for k in used}
            prices = inverse[basis < 0].sum(axis=0)
            row = _entering(X[likely], signs[likely], prices)
            row = _entering(X, signs, prices) if row is None else int(likely[row])
            if row is None:
                return _floats(np.r_[-2 * prices[:-2], prices[-1] - prices[-2]])
            column, factor = _column(X[row], signs[row])
            direction = inverse @ column
            # Breaking ties on the inverse's rows keeps the method from cycling.
            tied = np.flatnonzero(direction > 0)
            for key in (values, *inverse.T):
                ratios = np.array([Fraction(key[k], direction[k]) for k in tied])
                if len(tied := tied[ratios == ratios.min()]) == 1:
                    break
            leaving, pivot_row = tied[0], inverse[tied[0]].copy()
            inverse = (direction[leaving] * inverse - np.outer(direction, pivot_row)) // determinant
            inverse[leaving], determinant = pivot_row, direction[leaving]
            basis[leaving], factors[leaving] = row, factor
            report(None)
    return None


def _entering(X: Array, signs: Array, prices: Array) -> int | None:
    """A row whose column has a positive price. Floats rule most rows out, and integers decide."""
    rough = _floats(prices)
    gains = signs * (X @ rough[:-2]) + np.where(signs > 0, rough[-2], rough[-1])
    sizes = np.r_[rough[:-2], np.abs(rough[-2:]).max()]
    doubt = np.concatenate([np.empty(0), *(_rounding(X[chunk], sizes) for chunk in chunks(X))])
    candidates = np.flatnonzero(gains >= -doubt)
    for row in candidates[np.argsort(-gains[candidates])]:
        if prices @ _column(X[row], signs[row])[0] > 0:
            return int(row)
    return None


def _rounding(rows: Array, weights: Array) -> Array:
    """A bound on the error of each row's score, with the bias last in `weights`."""
    return (len(weights) + 4) * EPSILON * (np.abs(rows) @ np.abs(weights[:-1]) + abs(weights[-1])) + 1e-300


def _column(point: Array, sign: int) -> tuple[Array, int]:
    return _whole(np.r_[sign * point, sign > 0, sign < 0])


def _whole(values: Array) -> tuple[Array, int]:
    """Floats as Python integers, and the factor that made them so."""
    ratios = [value.as_integer_ratio() for value in values.tolist()]
    factor = math.lcm(*(below for _, below in ratios))
    return np.array([above * (factor // below) for above, below in ratios], dtype=object), factor


def _floats(integers: Array) -> Array:
    scale = 1 << max(abs(value) for value in integers).bit_length()
    return np.array([value / scale for value in integers])
