"""Spread a map's anchors evenly over the unit square, with like ones side by side."""

import numpy as np

from demarcate._types import Array

_NEIGHBOURS = 8
_STEPS, _EARLY_STEPS, _RELAXATIONS = 160, 50, 3


def lay_out(vectors: Array, codes: Array) -> tuple[Array, Array]:
    """Places, and the anchor at each. Anchors by the edge also get a place on it, so that no part is left empty."""
    places = _evened(_embedded(vectors, codes))
    rim = _rim(max(round(len(places) ** 0.5), 1))
    nearest = ((rim[:, None] - places) ** 2).sum(axis=2).argmin(axis=1)
    return np.vstack([places, rim]), np.r_[np.arange(len(places)), nearest]


def _rim(per_side: int) -> Array:
    """Evenly spaced points round the square, with its corners."""
    along, zeros = np.arange(per_side) / per_side, np.zeros(per_side)
    return np.column_stack([np.r_[along, zeros + 1, 1 - along, zeros], np.r_[zeros, along, zeros + 1, 1 - along]])


def _embedded(vectors: Array, codes: Array) -> Array:
    """t-SNE. Anchors of different classes count as farther apart, so that classes stay whole."""
    count, centred = len(vectors), vectors - vectors.mean(axis=0)
    scatter = np.random.default_rng(0).normal(size=(count, 2))
    if count < 4:
        return scatter
    lengths = (centred**2).sum(axis=1)
    squares = np.maximum(lengths[:, None] + lengths - 2 * centred @ centred.T, 0)
    squares += np.median(squares) * (codes[:, None] != codes)
    np.fill_diagonal(squares, np.inf)
    ordered = np.sort(squares, axis=1)
    nearest, width = ordered[:, :1], ordered[:, [min(_NEIGHBOURS, count - 2)]] - ordered[:, :1]
    affinity = np.exp(-2 * (squares - nearest) / np.maximum(width, 1e-12))
    affinity /= affinity.sum(axis=1, keepdims=True)
    affinity = ((affinity + affinity.T) / (2 * count)).astype(np.float32)

    principal = np.linalg.svd(np.c_[centred, np.zeros(count)], full_matrices=False)[0][:, :2]
    principal *= np.sign(principal[np.abs(principal).argmax(axis=0), [0, 1]])
    points = (principal + 1e-3 * scatter).astype(np.float32)
    velocity = np.zeros_like(points)
    for step in range(_STEPS):
        lengths = (points**2).sum(axis=1)
        closeness = 1 / np.maximum(1 + lengths[:, None] + lengths - 2 * points @ points.T, 1)
        np.fill_diagonal(closeness, 0)
        exaggeration = 4 if step < _EARLY_STEPS else 1
        pulls = (exaggeration * affinity - closeness / closeness.sum()) * closeness
        velocity = 0.8 * velocity + count / exaggeration * (pulls @ points - pulls.sum(axis=1, keepdims=True) * points)
        points += velocity
    return points


def _evened(points: Array) -> Array:
    """Halve the points and the square together until each has a cell of its own, then relax them by Lloyd's rule."""
    from scipy.spatial import KDTree

    places = np.empty((len(points), 2))
    pending = [(np.arange(len(points)), np.zeros(2), np.ones(2))]
    while pending:
        members, low, high = pending.pop()
        if len(members) == 1:
            places[members] = (low + high) / 2
            continue
        axis, half = int((high - low).argmax()), len(members) // 2
        members, along = members[np.argsort(points[members, axis], kind="stable")], np.arange(2) == axis
        cut = low[axis] + (high - low)[axis] * half / len(members)
        pending += [
            (members[:half], low, np.where(along, cut, high)),
            (members[half:], np.where(along, cut, low), high),
        ]
    # Random points to share out leave no four places on one circle, which would have no one triangulation.
    ground = np.random.default_rng(0).random((16 * len(places) + 200, 2))
    for _ in range(_RELAXATIONS):
        owners = KDTree(places).query(ground)[1]
        sums = np.column_stack([np.bincount(owners, along, len(places)) for along in ground.T])
        places = (sums + 8 * places) / (np.bincount(owners, minlength=len(places)) + 8)[:, None]
    return places
