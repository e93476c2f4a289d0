"""Segments that separate two labels, and the chains that they link up into."""

from dataclasses import dataclass

import numpy as np

from demarcate._types import Array

_VISITED = -1


@dataclass(frozen=True, eq=False)
class Seams:
    """Directed `segments` (n, 2, 2), each with the label on its left and on its right.

    Segments that meet share an end exactly. `noded` promises that rounding has made none of them cross.
    `ranks` may replace each coordinate by a whole number that sorts in the same way, which saves finding one.
    """

    segments: Array
    left: Array
    right: Array
    noded: bool = False
    ranks: Array | None = None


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


def on_window_edge(points: Array, window: Array) -> Array:
    (x0, x1), (y0, y1) = window
    return (points.real == x0) | (points.real == x1) | (points.imag == y0) | (points.imag == y1)


def link(seams: Seams, window: Array) -> Chains:
    """Link segments wherever exactly two meet, and drop the points in mid of an axis-parallel run."""
    points, ends = _distinct_ends(seams)
    real = (ends[:, 0] != ends[:, 1]) & (seams.left != seams.right)
    ends, left, right = ends[real], seams.left[real], seams.right[real]
    tail, head = np.where((left > right)[:, None], ends[:, ::-1], ends).T
    left, right = np.minimum(left, right), np.maximum(left, right)

    passes = (np.bincount(tail, minlength=len(points)) == 1) & (np.bincount(head, minlength=len(points)) == 1)
    passes &= ~on_window_edge(points, window)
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


def _distinct_ends(seams: Seams) -> tuple[Array, Array]:
    """`np.unique` of the segments' ends, through integer ranks, which sort several times faster than pairs."""
    xy = seams.segments.reshape(-1, 2)
    if seams.ranks is None:
        column, row = (np.unique(values, return_inverse=True)[1] for values in xy.T)
    else:
        column, row = seams.ranks.reshape(-1, 2).T
    keys, position = np.unique((column.astype(np.int64) << 32) + row, return_inverse=True)
    points = np.empty(len(keys), dtype=complex)
    points[position] = as_complex(xy)
    return points, position.reshape(-1, 2)


def in_order(previous: Array) -> tuple[Array, Array]:
    """Sort items along their chains, and mark where each chain begins.

    An item that begins a chain is its own `previous`. A loop begins at its lowest item.
    """
    items = np.arange(len(previous))
    heads, links = items[previous == items], items[previous != items]
    successors = items.copy()
    successors[previous[links]] = links
    following, order, starts = successors.tolist(), list[int](), []
    for item in [*heads.tolist(), *links.tolist()]:
        if following[item] != _VISITED:
            starts.append(len(order))
            while (after := following[item]) != _VISITED:
                order.append(item)
                following[item], item = _VISITED, after
    begins = np.zeros(len(items), dtype=bool)
    begins[starts] = True
    return np.array(order, dtype=int), begins
