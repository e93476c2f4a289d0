"""Shapely geometry as Matplotlib paths."""

from collections.abc import Iterable
from typing import Any

import numpy as np
import shapely
from matplotlib.axes import Axes
from matplotlib.patches import PathPatch
from matplotlib.path import Path

from demarcate._types import Array


def runs_path(xy: Array, starts: Array) -> Path:
    codes = np.full(len(xy), Path.LINETO, dtype=Path.code_type)
    codes[starts] = Path.MOVETO
    return Path(xy, codes)


def area_path(area: Any) -> Path:
    """From a MultiPolygon, or from intervals, which become strips of height one."""
    if isinstance(area, list):
        low, high = np.reshape(area, (-1, 2)).T
        area = shapely.multipolygons(shapely.box(low, 0, high, 1))
    if area is None or area.is_empty:
        return Path(np.empty((0, 2)))
    _, xy, (starts, *_) = shapely.to_ragged_array([shapely.orient_polygons(area)])
    return runs_path(xy, starts[:-1])


def line_path(boundaries: Iterable[Any]) -> Path:
    """From MultiLineStrings, or from lists of positions, which become upright lines."""
    lines = [
        shapely.multilinestrings([[(x, 0), (x, 1)] for x in own]) if isinstance(own, list) else own
        for own in boundaries
    ]
    if not lines:
        return Path(np.empty((0, 2)))
    _, xy, (starts, _) = shapely.to_ragged_array(lines)
    return runs_path(xy, starts[:-1])


def add_path(ax: Axes, path: Path, **style: Any) -> PathPatch:
    """`add_patch` would walk the path in Python to find its extent, which the window already gives."""
    patch = PathPatch(path, snap=False, **style)
    ax.add_artist(patch)
    patch.set_in_layout(False)
    return patch
