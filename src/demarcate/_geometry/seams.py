"""Segments that separate two labels, and the chains that they link up into."""

from dataclasses import dataclass

import numpy as np

from demarcate._types import Array


@dataclass(frozen=True, eq=False)
class Seams:
    """Directed `segments` (n, 2, 2), each with the label on its left and on its right.

    Segments that meet share an end exactly. `noded` promises that rounding has made none of them cross.
    """

    segments: Array
    left: Array
    right: Array
    noded: bool = False


@dataclass(frozen=True, eq=False)
class Chains:
    """Polylines that run from junction to junction, each with the lower label on its left.

    `path` lists positions in `points`, chain after chain, and `owner` the chain of each entry.
    Points are complex numbers, x + iy, in sorted order.
    """

    points: Array
    path: Array
    owner: Array
    left: Array
    right: Array

    @property
    def coordinates(self) -> Array:
        return as_pairs(self.points[self.path])


def as_complex(xy: Array) -> Array:
    return np.ascontiguousarray(xy, dtype=float).view(complex)[..., 0]


def as_pairs(points: Array) -> Array:
    return np.ascontiguousarray(points)[..., None].view(float)


def on_frame(points: Array, window: Array) -> Array:
    (x0, x1), (y0, y1) = window
    return (points.real == x0) | (points.real == x1) | (points.imag == y0) | (points.imag == y1)


def link(seams: Seams, window: Array) -> Chains:
    """Link segments wherever exactly two meet, and drop the points in mid of an axis-parallel run."""
    points, ends = _distinct(seams.segments.reshape(-1, 2))
    ends = ends.reshape(-1, 2)
    real = (ends[:, 0] != ends[:, 1]) & (seams.left != seams.right)
    ends, left, right = ends[real], seams.left[real], seams.right[real]
    tail, head = np.where((left > right)[:, None], ends[:, ::-1], ends).T
    left, right = np.minimum(left, right), np.maximum(left, right)

    passes = (np.bincount(tail, minlength=len(points)) == 1) & (np.bincount(head, minlength=len(points)) == 1)
    passes &= ~on_frame(points, window)
    arriving = np.zeros(len(points), dtype=int)
    arriving[head] = np.arange(len(head))
    order, begins = in_order(np.where(passes[tail], arriving[tail], np.arange(len(tail))))

    tail, head = tail[order], head[order]
    step = points[head] - points[tail]
    across, up = np.sign(step.real), np.sign(step.imag)
    straight = (across * up == 0) & (across == np.roll(across, -1)) & (up == np.roll(up, -1))
    keep = np.column_stack([begins, ~straight | np.roll(begins, -1)])
    owner = np.repeat(np.cumsum(begins) - 1, keep.sum(axis=1))
    return Chains(points, np.column_stack([tail, head])[keep], owner, left[order[begins]], right[order[begins]])


def _distinct(xy: Array) -> tuple[Array, Array]:
    """`np.unique` of points, through integer ranks, which sort several times faster than pairs."""
    (xs, column), (ys, row) = (np.unique(values, return_inverse=True) for values in xy.T)
    keys, position = np.unique(column * len(ys) + row, return_inverse=True)
    return xs[keys // len(ys)] + 1j * ys[keys % len(ys)], position


def in_order(previous: Array) -> tuple[Array, Array]:
    """Sort items along their chains by pointer doubling, and mark where each chain begins.

    An item that begins a chain is its own `previous`. A loop begins at its lowest item.
    """
    items = np.arange(len(previous))
    # Each item looks twice as far back in every round, until it sees a beginning or the same lowest item again.
    mark, ancestor, active = np.where(previous == items, items - len(items), items), previous.copy(), items
    while len(active):
        earlier = ancestor[active]
        own, other = mark[active], mark[earlier]
        mark[active], ancestor[active] = np.minimum(own, other), ancestor[earlier]
        active = active[(own != other) & (other >= 0)]
    ancestor = np.where(mark == items, items, previous)
    rank = (ancestor != items).astype(int)
    active = np.flatnonzero(rank[ancestor])
    while len(active):
        earlier = ancestor[active]
        rank[active], ancestor[active] = rank[active] + rank[earlier], ancestor[earlier]
        active = active[rank[ancestor[active]] > 0]
    order = np.argsort(ancestor * len(items) + rank)
    return order, rank[order] == 0
