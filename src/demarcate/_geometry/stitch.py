"""Turn the seams between labels into valid polygons that tile a window."""

import threading
from collections.abc import Callable
from copy import copy
from dataclasses import dataclass
from functools import partial

import numpy as np
import shapely

from demarcate._geometry.faces import walk_faces
from demarcate._geometry.seams import Chains, Seams, as_complex, as_pairs, link, on_window_edge
from demarcate._geometry.window import from_shares
from demarcate._types import Array

_ORDINARY_POINT = np.array([[2**-0.5, np.pi / 10]])  # the centre is often where scores happen to tie
_PREPARED = threading.Lock()  # GEOS builds a prepared geometry's index lazily, which is not thread-safe


@dataclass(frozen=True, eq=False)
class Mosaic:
    """A MultiPolygon for each label. `find_chains` gives the lines between them, which not every caller needs."""

    areas: dict[int, shapely.MultiPolygon]
    find_chains: Callable[[], Chains]

    @property
    def borders(self) -> dict[tuple[int, int], shapely.MultiLineString]:
        """The lines between each pair of labels that touch."""
        chains = self.find_chains()
        pairs, pair_of = np.unique(chains.left + 1j * chains.right, return_inverse=True)
        order = np.argsort(pair_of, kind="stable")
        borders = shapely.multilinestrings(_lines(chains)[order], indices=pair_of[order]) if len(order) else []
        return {(int(pair.real), int(pair.imag)): line for pair, line in zip(pairs, borders, strict=True)}

    def strictly_inside(self, points: Array) -> Array:
        """The label at each point, or -1 on an outline or outside the window."""
        labels, remaining = np.full(len(points), -1), np.arange(len(points))
        for label, area in self.areas.items():
            with _PREPARED:
                shapely.prepare(area)
                inside = shapely.contains_xy(area, points[remaining])
            labels[remaining[inside]], remaining = label, remaining[~inside]
        return labels


def stitch(seams: Seams, window: Array, label_points: Callable[[Array], Array]) -> Mosaic:
    """Join seams into a mosaic.

    `label_points` labels faces that the seams cannot: a window without seams, or the faces left once
    seams that cross by rounding have been cut at their crossings.
    """
    chains = link(seams, window)
    if not seams.noded and not shapely.is_simple(
        shapely.multilinestrings(np.r_[_opened(chains), _window_edges(chains, window)])
    ):
        chains = link(_renode(np.r_[_lines(chains), _window_edges(chains, window)], window, label_points), window)
    if not len(chains.path):
        faces, labels = shapely.box(*window.T.reshape(4, 1)), label_points(from_shares(window, _ORDINARY_POINT))
    else:
        faces, labels = walk_faces(chains, _outline(chains, window))
    areas = {int(label): shapely.multipolygons(faces[labels == label]) for label in np.unique(labels)}
    return Mosaic(areas, partial(copy, chains))


def _lines(chains: Chains) -> Array:
    if not len(chains.path):
        return np.empty(0, dtype=object)
    return shapely.linestrings(chains.coordinates, indices=chains.owner)


def _opened(chains: Chains) -> Array:
    """The chains with their first segments apart, since a closed line that touches another is not simple."""
    begins = np.flatnonzero(np.diff(chains.owner, prepend=-1))
    seconds = begins[np.diff(begins, append=len(chains.path)) > 2] + 1
    if not len(seconds):
        return _lines(chains)
    breaks = np.zeros(len(chains.path), dtype=int)
    breaks[begins] = 1
    coordinates = np.insert(chains.coordinates, seconds + 1, chains.coordinates[seconds], axis=0)
    return shapely.linestrings(coordinates, indices=np.cumsum(np.insert(breaks, seconds + 1, 1)) - 1)


def _outline(chains: Chains, window: Array) -> Array:
    """The window's corners, and the points where chains end on it, anticlockwise."""
    (x0, x1), (y0, y1) = window
    used = chains.points[chains.path]
    stops = np.unique(np.r_[used[on_window_edge(used, window)], [complex(x, y) for x in (x0, x1) for y in (y0, y1)]])
    bottom, right, top, left = (
        stops[side] for side in (stops.imag == y0, stops.real == x1, stops.imag == y1, stops.real == x0)
    )
    return np.r_[bottom[:-1], right[:-1], top[:0:-1], left[:0:-1]]


def _window_edges(chains: Chains, window: Array) -> Array:
    outline = _outline(chains, window)
    return shapely.linestrings(as_pairs(np.column_stack([outline, np.roll(outline, -1)])))


def _face_edges(faces: Array) -> tuple[Array, Array, Array]:
    """The tail and head of every edge, with its face on the left, and that face."""
    _, xy, (ring_starts, face_starts) = shapely.to_ragged_array(faces)
    points = as_complex(xy)
    tails = np.delete(np.arange(len(points)), ring_starts[1:] - 1)
    edge_starts = ring_starts[face_starts] - face_starts
    return points[tails], points[tails + 1], np.repeat(np.arange(len(faces)), np.diff(edge_starts))


def _renode(lines: Array, window: Array, label_points: Callable[[Array], Array]) -> Seams:
    """Cut lines where they cross, label the faces afresh, and return the seams between those faces."""
    # GEOS snaps by one distance in both directions. Scaling by powers of two rounds nothing.
    scale = 2.0 ** np.round(np.log2(np.ptp(window, axis=1)))
    noded = shapely.union_all(shapely.transform(lines, lambda xy: xy / scale))
    faces = shapely.orient_polygons(shapely.get_parts(shapely.polygonize(shapely.get_parts(noded))))
    faces = shapely.transform(faces, lambda xy: xy * scale)
    labels = label_points(shapely.get_coordinates(shapely.point_on_surface(faces)))
    tail, head, face = _face_edges(faces)
    low, high = np.minimum(tail, head), np.maximum(tail, head)
    order = np.lexsort((high, low))
    twins = np.flatnonzero((np.diff(low[order]) == 0) & (np.diff(high[order]) == 0))
    edge, twin = order[twins], order[twins + 1]
    return Seams(as_pairs(np.column_stack([tail[edge], head[edge]])), labels[face[edge]], labels[face[twin]])
