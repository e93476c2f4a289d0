"""Polygons from the corners at which upright and level seams meet."""

from functools import partial

import numpy as np
import shapely

from demarcate._geometry.corner_kernels import FACE, IS_HOLE, NE, NW, OUTSIDE, SE, SIZE, START, X, Y, walk_rings
from demarcate._geometry.seams import Chains, Seams, link
from demarcate._geometry.stitch import Mosaic
from demarcate._types import Array

_FEW_CORNERS = 50_000


def without_straight(corners: Array) -> Array:
    """Once labels have been merged, the places that are still corners."""
    ne, nw, sw, se = corners.T[:X]
    return corners.compress(((ne != nw) | (se != sw)) & ((ne != se) | (nw != sw)), axis=0)


def mosaic_of(corners: Array, xs: Array, ys: Array) -> Mosaic:
    """`corners` are sorted by x and then by y, which are positions in `xs` and `ys`. They include the window's own."""
    path, rings = _rings(corners, len(ys))
    labels = corners[rings[:, FACE], NE]
    order = np.argsort((labels * len(corners) + rings[:, FACE]) * 2 + rings[:, IS_HOLE])
    rings, labels = rings.take(order, axis=0), labels[order]
    ring_starts = np.concatenate([[0], rings[:, SIZE].cumsum()])
    path = path[np.arange(ring_starts[-1]) + (rings[:, START] - ring_starts[:-1]).repeat(rings[:, SIZE])]
    shells = np.flatnonzero(rings[:, IS_HOLE] == 0)
    present, first_shells = np.unique(labels[shells], return_index=True)
    offsets = (ring_starts, np.append(shells, len(rings)), np.append(first_shells, len(shells)))
    places = np.column_stack([xs[corners[:, X]], ys[corners[:, Y]]])
    areas = shapely.from_ragged_array(shapely.GeometryType.MULTIPOLYGON, places.take(path, axis=0), offsets)
    return Mosaic(dict(zip(present.tolist(), areas, strict=True)), partial(_chains, corners, xs, ys))


def _rings(corners: Array, height: int) -> tuple[Array, Array]:
    size = len(corners)
    heads, faces = np.full((2, size, 4), -1, dtype=np.int32)
    last_corner, last_face = np.empty((2, height), dtype=np.int32)
    trail, on_trail = np.full((2, size), -1, dtype=np.int32)
    # A corner has up to four sides, and a ring at least four and one more entry that closes it.
    path, rings = np.empty(5 * size, dtype=np.int32), np.empty((size, SIZE + 1), dtype=np.int32)
    walk = walk_rings.for_job(small=size <= _FEW_CORNERS)
    return path, rings[: walk(corners, heads, faces, last_corner, last_face, trail, on_trail, path, rings)]


def _chains(corners: Array, xs: Array, ys: Array) -> Chains:
    ne, nw, se = (corners[:, field] for field in (NE, NW, SE))
    upright = np.flatnonzero((nw != ne) & (nw != OUTSIDE) & (ne != OUTSIDE))
    by_row = np.argsort(corners[:, Y], kind="stable")
    level = np.flatnonzero(((ne != se) & (ne != OUTSIDE) & (se != OUTSIDE))[by_row])
    ends = np.column_stack([np.r_[upright, by_row[level]], np.r_[upright + 1, by_row[level + 1]]])
    ranks = corners[:, X:].take(ends, axis=0)
    segments = np.stack([xs[ranks[..., 0]], ys[ranks[..., 1]]], axis=-1)
    left, right = np.r_[nw[upright], ne[by_row[level]]], np.r_[ne[upright], se[by_row[level]]]
    return link(Seams(segments, left, right, ranks=ranks), np.array([xs[[0, -1]], ys[[0, -1]]]))
