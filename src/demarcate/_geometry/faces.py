"""Walk along chains that meet only at their ends, to get the labelled faces between them.

GEOS's polygonizer does this for any lines, but takes several times as long on a forest's many patches.
"""

from fractions import Fraction
from typing import Any

import numpy as np
import shapely

from demarcate._geometry.seams import Chains, as_pairs, in_order
from demarcate._types import Array

_UNKNOWN, _OUTSIDE = -1, -2
"""The labels on the two sides of the window's outline."""
_exactly: Any = np.frompyfunc(Fraction, 1, 1)


def walk_faces(chains: Chains, outline: Array) -> tuple[Array, Array]:
    """Valid polygons and their labels. `outline` has the window's corners and the chains' ends, anticlockwise."""
    points = np.r_[chains.points, outline]
    known = np.minimum(np.searchsorted(chains.points, outline), len(chains.points) - 1)
    around = np.where(chains.points[known] == outline, known, len(chains.points) + np.arange(len(outline)))

    # A run is a chain in one direction, with its face on the left. Run i and run i + count are opposites.
    path = np.r_[chains.path, np.column_stack([around, np.roll(around, -1)]).ravel()]
    sizes = np.r_[np.bincount(chains.owner), np.full(len(around), 2)]
    count, lasts = len(sizes), sizes.cumsum() - 1
    firsts, steps = np.r_[lasts - sizes + 1, lasts], np.repeat([1, -1], count)
    opposite, tails, unknown = np.roll(np.arange(2 * count), count), path[firsts], np.full(len(around), _UNKNOWN)
    sides = np.r_[chains.left, unknown, chains.right, 0 * unknown + _OUTSIDE]
    leaving = _anticlockwise(tails, points[tails], points[path[firsts + steps]], np.ptp(as_pairs(outline), axis=0))
    previous = np.empty(2 * count, dtype=int)
    previous[leaving] = opposite[_next_in_group(leaving, tails[leaving])]
    order, begins = in_order(previous)
    walk = np.empty(2 * count, dtype=int)
    walk[order] = begins.cumsum() - 1
    labels = np.maximum.reduceat(sides[order], np.flatnonzero(begins))

    # A walk that visits a point twice is a shell with a hole that touches it. Turn the other way there.
    keys = tails[leaving] * len(labels) + walk[leaving]
    visits = np.argsort(keys, kind="stable")
    previous[_next_in_group(leaving[visits], keys[visits])] = previous[leaving[visits]]
    order, begins = in_order(previous)
    inside = labels[walk[order]] != _OUTSIDE
    order, begins = order[inside], begins[inside]
    lengths = np.tile(sizes - 1, 2)[order]
    along = np.arange(lengths.sum()) - np.repeat(lengths.cumsum() - lengths, lengths)
    xy = as_pairs(points[path[np.repeat(firsts[order], lengths) + np.repeat(steps[order], lengths) * along]])
    rings = shapely.linearrings(xy, indices=np.repeat(begins.cumsum() - 1, lengths))
    return _with_holes(rings, walk[order[begins]], points[tails[order[begins]]], labels)


def _anticlockwise(junction: Array, start: Array, end: Array, sides: Array) -> Array:
    """Sort segments by their junction, and then round it. Those too close for floats to order are ordered exactly."""
    bearing = _bearing(as_pairs(end - start) / sides)
    order = np.lexsort((bearing, junction))
    junction = junction[order]
    for unclear in np.unique(junction[1:][(np.diff(junction) == 0) & (np.diff(bearing[order]) < 1e-12)]):
        own = order[slice(*np.searchsorted(junction, [unclear, unclear + 1]))]
        own[:] = own[np.argsort(_bearing(_exactly(as_pairs(end[own])) - _exactly(as_pairs(start[own]))))]
    return order


def _bearing(steps: Array) -> Array:
    """A number from -2 to 2 that rises with the angle, in any kind of arithmetic."""
    turn = 1 - steps[:, 0] / np.abs(steps).sum(axis=1)
    return np.where(steps[:, 1] < 0, -turn, turn)


def _next_in_group(items: Array, groups: Array) -> Array:
    """For items sorted by group, the one after each, going round within its group."""
    following = np.arange(1, len(items) + 1)
    starts = np.flatnonzero(np.diff(groups, prepend=-1))
    following[np.r_[starts[1:], len(items)] - 1] = starts
    return items[following]


def _with_holes(rings: Array, walk: Array, corner: Array, labels: Array) -> tuple[Array, Array]:
    """A hole belongs to its own walk's shell, or else to the smallest shell around it."""
    is_shell = shapely.is_ccw(rings)
    shells, face_of_walk = np.flatnonzero(is_shell), np.full(len(labels), -1)
    face_of_walk[walk[shells]] = np.arange(len(shells))
    face = face_of_walk[walk]
    if len(islands := np.flatnonzero(face < 0)):
        filled, spots = shapely.polygons(rings[shells]), shapely.points(as_pairs(corner[islands]))
        around, island = shapely.STRtree(spots).query(filled, predicate="contains")
        smallest_last = np.argsort(-shapely.area(filled)[around], kind="stable")
        face[islands[island[smallest_last]]] = around[smallest_last]
    order = np.argsort(2 * face + ~is_shell, kind="stable")
    face_labels = np.maximum.reduceat(labels[walk[order]], np.flatnonzero(is_shell[order]))
    return shapely.polygons(rings[order], indices=face[order]), face_labels
