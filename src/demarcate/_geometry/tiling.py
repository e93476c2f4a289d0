"""Labelled convex cells that fill a window, and the seams between cells of different labels."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import shapely

from demarcate._geometry.seams import Seams, as_complex, as_pairs
from demarcate._geometry.sweeping import POSITION_BITS, find_seams, list_edges
from demarcate._geometry.window import from_shares, to_shares
from demarcate._types import Array

_FEW_VERTICES = 20_000
_SAME_COORDINATE = 2.0 ** (1 - POSITION_BITS)


@dataclass(eq=False)
class Tiling:
    """`vertices` holds the cells' (u, v, edge) triples end to end, as `clipping` describes them."""

    vertices: Array
    corners: Array
    labels: Array
    window: Array

    @cached_property
    def starts(self) -> Array:
        return np.cumsum(self.corners) - self.corners

    def in_window(self, uv: Array) -> Array:
        return from_shares(self.window, uv)

    def centres(self, cells: Array) -> Array:
        return self.in_window(self._means(cells))

    def labels_at(self, points: Array) -> Array:
        owner = np.repeat(np.arange(len(self.labels)), self.corners)
        cells = shapely.STRtree(shapely.polygons(shapely.linearrings(self.vertices[:, :2], indices=owner)))
        return self.labels[cells.nearest(shapely.points(to_shares(self.window, points)))]

    def outlines(self) -> tuple[Array, Array]:
        """The cells' closed rings end to end, in the user's units, and where each starts and the last ends."""
        ends = self.starts + self.corners
        closed = np.insert(np.arange(len(self.vertices)), ends, self.starts)
        return self.in_window(self.vertices[:, :2])[closed], np.r_[0, np.cumsum(self.corners + 1)]

    def slivers(self) -> Array:
        """Marks the cells that are not clearly convex once rounded to the user's units."""
        corners = as_complex(self.in_window(self.vertices[:, :2]))
        following = self._following()
        sides = corners[following] - corners
        one, other = sides.real * sides.imag[following], sides.imag * sides.real[following]
        return np.logical_or.reduceat(one - other <= 1e-12 * np.abs(one), self.starts)

    def probes(self, count: int, margin: float) -> tuple[Array, Array]:
        """Points to test labels at, and their cells: in the middle of a sample of cells, and by their edges.

        Each is at least `margin`, as a share of the window, from its cell's edges.
        """
        cells = np.unique(np.linspace(0, len(self.labels) - 1, count).astype(int))
        places = self.starts[cells, None] + np.arange(self.corners[cells].max() + 1) % self.corners[cells, None]
        outline = as_complex(self.vertices[places, :2])
        sides = np.diff(outline)
        inward = 1j * sides / np.maximum(np.abs(sides), np.finfo(float).tiny)
        beside = (outline[:, :-1] + sides / 2 + 2 * margin * inward)[:, :4]
        points = np.column_stack([outline[:, :-1].mean(axis=1), beside])
        depth = ((points[:, :, None] - outline[:, None, :-1]) * inward[:, None].conj()).real.min(axis=2)
        cell, point = np.nonzero(depth >= margin)
        return self.in_window(as_pairs(points[cell, point])), cells[cell]

    def _means(self, cells: Array) -> Array:
        corners = self.corners[cells]
        owner = np.repeat(np.arange(len(cells)), corners)
        places = np.arange(len(owner)) + (self.starts[cells] - np.cumsum(corners) + corners)[owner]
        return np.column_stack([np.bincount(owner, self.vertices[places, axis]) / corners for axis in (0, 1)])

    def intervals(self) -> tuple[Array, Array]:
        """For cells that are full-height strips: their edges from left to right, and their labels."""
        rights = np.maximum.reduceat(self.vertices[:, 0], self.starts)
        order = np.argsort(rights)
        return from_shares(self.window[:1], np.r_[0.0, rights[order]]), self.labels[order]

    def seams(self) -> Seams:
        """Walk along every cut, and keep the stretches that have different labels on their two sides."""
        size = len(self.vertices)
        keys, edges, found = np.empty(size, np.int64), np.empty((size, 4), np.int32), np.empty((size, 4), np.int32)
        small = size <= _FEW_VERTICES
        count = list_edges.for_job(small)(self.vertices, self.corners, self.labels, keys, edges)
        found = found[: find_seams.for_job(small)(keys, edges, np.argsort(keys[:count]), found)]
        uv = self.vertices[found[:, :2].ravel(), :2]
        uv = np.column_stack([_snap(coordinates) for coordinates in uv.T])
        return Seams(self.in_window(uv).reshape(-1, 2, 2), found[:, 2], found[:, 3])

    def _following(self) -> Array:
        following = np.arange(1, len(self.vertices) + 1)
        following[self.starts + self.corners - 1] = self.starts
        return following


def _snap(coordinates: Array) -> Array:
    """Give one value to coordinates that differ by rounding alone, as where two cells meet."""
    values, position = np.unique(np.r_[0.0, 1.0, np.clip(coordinates, 0.0, 1.0)], return_inverse=True)
    begins = np.diff(values, prepend=-1.0) > _SAME_COORDINATE
    shared = values[begins]
    shared[-1] = 1.0
    return shared[np.cumsum(begins) - 1][position[2:]]
