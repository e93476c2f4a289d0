"""Planes through standardised rows: by their spread, or so that rows keep their class when projected."""

from collections.abc import Iterator

import numpy as np

from demarcate._engines.fidelity import class_weights
from demarcate._types import Array

_MOST_DIMENSIONS = 64
_SHRINKAGES = (0.01, 0.2, 1.0, 10.0)
_ITERATIONS = 120
_STRAYING = 1e-3
"""The price of moving the plane away from the middle of the rows."""


def principal_directions(rows: Array, count: int) -> Array:
    """The directions of largest spread among centred rows, each with its largest entry positive."""
    if rows.shape[1] <= 4 * _MOST_DIMENSIONS:
        directions = np.linalg.eigh(rows.T @ rows)[1].T[::-1][:count]
    else:
        basis = np.random.default_rng(0).normal(size=(rows.shape[1], count + 16))
        for _ in range(3):
            basis = np.linalg.qr(rows.T @ (rows @ basis))[0]
        directions = principal_directions(rows @ basis, count) @ basis.T
    return directions * np.sign(directions[np.arange(len(directions)), np.abs(directions).argmax(axis=1)])[:, None]


def candidate_planes(rows: Array, codes: Array, scores: Array | None) -> Iterator[list[tuple[Array, Array]]]:
    """Origins with two orthonormal directions: first some from formulas, and then one that is optimised.

    All classes count alike. `scores` holds a linear model's weights, with the bias last.
    """
    present, codes = np.unique(codes, return_inverse=True)
    members = np.eye(len(present))[codes]
    means = members.T @ rows / members.sum(axis=0)[:, None]
    scores = None if scores is None else scores[present] - scores[present].mean(axis=0)
    basis = np.eye(rows.shape[1])
    if rows.shape[1] > _MOST_DIMENSIONS:
        telling = [means, principal_directions(rows, 24), *([] if scores is None else [scores[:, :-1]])]
        basis = np.linalg.qr(np.vstack(telling).T)[0].T
    rows, means = rows @ basis.T, means @ basis.T
    within = (rows - means[codes]).T @ (rows - means[codes]) / len(rows)

    starts = []
    for shrinkage in _SHRINKAGES:
        weights = np.linalg.solve(within + shrinkage * np.eye(len(within)), means.T).T
        starts.append((weights, -(weights * means).sum(axis=1) / 2))
    if scores is not None:
        starts.insert(0, (scores[:, :-1] @ basis.T, scores[:, -1]))
    planes = [_spanning(rows, weights - weights.mean(axis=0), means) for weights, _ in starts]
    yield [(np.zeros(basis.shape[1]), plane @ basis) for plane in [*planes, principal_directions(rows, 2)]]
    if len(present) > 1:
        origin, plane = _optimised(rows, members, *starts[0 if scores is not None else 1], planes[1])
        yield [(origin @ basis, plane @ basis)]


def _spanning(rows: Array, weights: Array, means: Array) -> Array:
    """The two mixtures of the weights that spread the class means most, filled up with the rows' own spread."""
    mixtures, sizes, _ = np.linalg.svd(weights @ means.T)
    found = (mixtures.T @ weights)[:2][sizes[:2] > 1e-9 * sizes[0]]
    found = np.linalg.qr(found.T)[0].T
    remaining = principal_directions(rows - rows @ found.T @ found, 2)
    return np.linalg.qr(np.vstack([found, remaining]).T)[0].T[:2]


def _optimised(rows: Array, members: Array, weights: Array, bias: Array, start: Array) -> tuple[Array, Array]:
    """Minimise the cross-entropy of linear scores at the rows' projections."""
    from scipy.optimize import minimize

    width, counts = rows.shape[1], class_weights(members.argmax(axis=1))[:, None]
    spread = max((rows @ weights.T).std(), np.finfo(float).tiny)
    weights, bias = weights / spread, bias / spread

    def loss(parameters: Array) -> tuple[float, Array]:
        span, origin, sharpness = (
            parameters[: 2 * width].reshape(width, 2),
            parameters[2 * width : -1],
            np.exp(parameters[-1]),
        )
        dual = span @ np.linalg.inv(span.T @ span)
        places, seen = rows @ span - origin @ span, weights @ dual
        logits = sharpness * (places @ seen.T + weights @ origin + bias)
        logits -= logits.max(axis=1, keepdims=True)
        shares = np.exp(logits)
        totals = shares.sum(axis=1, keepdims=True)
        residuals = (shares / totals - members) * counts
        pulls, lean = sharpness * residuals @ seen, sharpness * residuals.sum(axis=0) @ weights
        turn = rows.T @ pulls - np.outer(origin, pulls.sum(axis=0))
        turn += sharpness * weights.T @ (residuals.T @ places) @ (dual.T @ dual)
        value = (np.log(totals) * counts).sum() - (logits * members * counts).sum() + _STRAYING * origin @ origin
        slopes = (turn - dual @ (span.T @ turn)).ravel(), lean - dual @ (span.T @ lean) + 2 * _STRAYING * origin
        return value, np.r_[*slopes, (residuals * logits).sum()]

    first = np.r_[start.T.ravel(), np.zeros(width), 1.0]
    bounds = [(None, None)] * (len(first) - 1) + [(-3, 6)]
    best = minimize(loss, first, jac=True, method="L-BFGS-B", bounds=bounds, options={"maxfun": _ITERATIONS}).x
    plane, origin = np.linalg.qr(best[: 2 * width].reshape(width, 2))[0].T, best[2 * width : -1]
    return origin - plane.T @ (plane @ origin), plane
