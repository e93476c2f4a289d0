"""Shapely geometry as runs of points: all the points, and where each run starts."""

from collections.abc import Iterable
from typing import Any

import numpy as np
import shapely

from demarcate._types import Array

Runs = tuple[Array, Array]
_NO_RUNS = np.empty((0, 2)), np.empty(0, dtype=int)


def one_run(xy: Array) -> Runs:
    return (xy, np.zeros(1, dtype=int)) if len(xy) else _NO_RUNS


def area_runs(area: Any) -> Runs:
    """The rings of a MultiPolygon, or of intervals, which become strips of height one. Holes run clockwise."""
    if isinstance(area, list):
        low, high = np.reshape(area, (-1, 2)).T
        area = shapely.multipolygons(shapely.box(low, 0, high, 1))
    if area is None or area.is_empty:
        return _NO_RUNS
    _, xy, (starts, *_) = shapely.to_ragged_array([shapely.orient_polygons(area)])
    return xy, starts[:-1]


def line_runs(boundaries: Iterable[Any]) -> Runs:
    """From MultiLineStrings, or from lists of positions, which become upright lines."""
    lines = [
        shapely.multilinestrings([[(x, 0), (x, 1)] for x in own]) if isinstance(own, list) else own
        for own in boundaries
    ]
    if not lines:
        return _NO_RUNS
    _, xy, (starts, _) = shapely.to_ragged_array(lines)
    return xy, starts[:-1]


def line_weight(result: Any) -> float:
    """In points. A long, intricate boundary is drawn finer, so that it does not ink over its own patches."""
    sides = np.ptp(result.bounds, axis=1)
    if len(sides) == 1:
        return 1.1
    length = shapely.length(shapely.transform(list(result.boundaries.values()), lambda xy: xy / sides)).sum()
    return float(np.clip(2.0 / np.sqrt(max(length, 1.0)), 0.3, 1.2))
