"""The shortest Euclidean move into a polytope with few faces and many columns, by Newton's method on the dual.

For weights w ≥ 0 on the faces, the best move is their weighted sum, clipped to its limits. So only w is sought.
"""

import numpy as np

from demarcate._types import Array

_MOST_STEPS = 40
_TOLERANCE, _DAMPING = 1e-11, 1e-11


def shortest_by_newton(rows: Array, low: Array, high: Array) -> tuple[Array, Array] | None:
    """A suggested v from `low` to `high` with `rows @ (v, 1) >= 0` and the rows' weights, or None if none was found."""
    from scipy.optimize import nnls

    lengths = np.linalg.norm(rows[:, :-1], axis=1)
    lengths[lengths == 0] = 1.0
    slopes, constants = rows[:, :-1] / lengths[:, None], rows[:, -1] / lengths

    def dual(weights: Array) -> float:
        v = np.clip(weights @ slopes, low, high)
        return float(v @ v / 2 - weights @ (slopes @ v + constants))

    weights = np.zeros(len(rows))
    for _ in range(_MOST_STEPS):
        v = np.clip(pull := weights @ slopes, low, high)
        slack = slopes @ v + constants
        if np.where(weights > 0, np.abs(slack), -slack).max() <= _TOLERANCE * np.linalg.norm(v):
            return v, weights / lengths
        free = slopes[:, (v == pull) & (low < high)]
        curvature = free @ free.T + _DAMPING * np.eye(len(rows))
        root = np.linalg.cholesky(curvature)
        try:
            step = nnls(root.T, np.linalg.solve(root, curvature @ weights - slack))[0] - weights
        except RuntimeError:  # it ran out of iterations
            return None
        least = dual(weights) - _TOLERANCE * (v @ v)
        share = next((share for share in 0.5 ** np.arange(20) if dual(weights + share * step) >= least), 0.0)
        if not share:
            return None
        weights = np.maximum(weights + share * step, 0)
    return None
