"""Shapely geometry as Matplotlib paths."""

from collections.abc import Iterable
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.path import Path

from demarcate._draw.outlines import area_runs, line_runs
from demarcate._draw.scales import BendingPatch
from demarcate._types import Array


def runs_path(xy: Array, starts: Array) -> Path:
    codes = np.full(len(xy), Path.LINETO, dtype=Path.code_type)
    codes[starts] = Path.MOVETO
    return Path(xy, codes)


def polyline(xy: Array) -> Path:
    return runs_path(xy, np.zeros(1, dtype=int))


def area_path(area: Any) -> Path:
    return runs_path(*area_runs(area))


def line_path(boundaries: Iterable[Any]) -> Path:
    return runs_path(*line_runs(boundaries))


def add_path(ax: Axes, path: Path, **style: Any) -> BendingPatch:
    """`add_patch` would walk the path in Python to find its extent, which the window already gives."""
    patch = BendingPatch(path, snap=False, **style)
    ax.add_artist(patch)
    patch.set_in_layout(False)
    return patch
