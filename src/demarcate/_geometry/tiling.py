"""Labelled convex cells that fill a window, and the seams between cells of different labels."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from demarcate._geometry.seams import Seams, as_complex, as_pairs
from demarcate._geometry.sweeping import POSITION_BITS, find_seams, list_edges
from demarcate._types import Array

_SAME_COORDINATE = 2.0 ** (1 - POSITION_BITS)


@dataclass(frozen=True, eq=False)
class Ruler:
    """Maps a kernel's coordinate, between 0 and 1, to the user's: exactly at knots, linearly between."""

    knots: Array
    values: Array

    @classmethod
    def linear(cls, low: float, high: float) -> "Ruler":
        return cls(np.array([0.0, 1.0]), np.array([low, high], dtype=float))

    @classmethod
    def ranked(cls, values: Array) -> "Ruler":
        """Space sorted values evenly, on binary fractions, so that kernels compare them exactly."""
        return cls(np.arange(len(values)) / 2.0 ** len(values).bit_length(), values)

    def __call__(self, coordinates: Array) -> Array:
        steps = coordinates / self.knots[1]
        below = np.minimum(steps.astype(int), len(self.knots) - 1)
        return self.values[below] + (steps - below) * np.diff(self.values, append=self.values[-1])[below]


@dataclass(eq=False)
class Tiling:
    """`vertices` holds the cells' (u, v, edge) triples end to end, as `clipping` describes them."""

    vertices: Array
    corners: Array
    labels: Array
    details: Array
    rulers: tuple[Ruler, Ruler]

    @property
    def upright(self) -> bool:
        """Whether all cuts lie on the rulers' knots, so that no rounding has touched them."""
        return self.rulers[0].knots[-1] < 1

    @cached_property
    def starts(self) -> Array:
        return np.cumsum(self.corners) - self.corners

    def in_window(self, uv: Array) -> Array:
        return np.column_stack([ruler(uv[:, axis]) for axis, ruler in enumerate(self.rulers)])

    def centres(self, cells: Array) -> Array:
        return self.in_window(self._means(cells))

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
        low, high = (np.array([ruler.values[end] for ruler in self.rulers]) for end in (0, -1))
        shares = (self.in_window(self.vertices[places.ravel(), :2]) - low) / (high - low)
        outline = as_complex(shares).reshape(places.shape)
        sides = np.diff(outline)
        inward = 1j * sides / np.maximum(np.abs(sides), np.finfo(float).tiny)
        beside = (outline[:, :-1] + sides / 2 + 2 * margin * inward)[:, :4]
        points = np.column_stack([outline[:, :-1].mean(axis=1), beside])
        depth = ((points[:, :, None] - outline[:, None, :-1]) * inward[:, None].conj()).real.min(axis=2)
        cell, point = np.nonzero(depth >= margin)
        return low + as_pairs(points[cell, point]) * (high - low), cells[cell]

    def _means(self, cells: Array) -> Array:
        corners = self.corners[cells]
        owner = np.repeat(np.arange(len(cells)), corners)
        places = np.arange(len(owner)) + (self.starts[cells] - np.cumsum(corners) + corners)[owner]
        return np.column_stack([np.bincount(owner, self.vertices[places, axis]) / corners for axis in (0, 1)])

    def intervals(self) -> tuple[Array, Array]:
        """For cells that are full-height strips: their edges from left to right, and their labels."""
        rights = np.maximum.reduceat(self.vertices[:, 0], self.starts)
        order = np.argsort(rights)
        return self.rulers[0](np.r_[0.0, rights[order]]), self.labels[order]

    def seams(self) -> Seams:
        """Walk along every cut, and keep the stretches that have different labels on their two sides."""
        size = len(self.vertices)
        keys, edges, found = np.empty(size, np.int64), np.empty((size, 4), np.int32), np.empty((size, 4), np.int32)
        count = list_edges(self.vertices, self.corners, self.labels, keys, edges)
        found = found[: find_seams(keys, edges, np.argsort(keys[:count]), found)]
        uv = self.vertices[found[:, :2].ravel(), :2]
        if not self.upright:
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
