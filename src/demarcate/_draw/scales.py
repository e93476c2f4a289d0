"""Keep a picture true when its axes are given another scale, such as log, before or after it is drawn."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from matplotlib.artist import Artist
from matplotlib.patches import PathPatch
from matplotlib.path import Path

from demarcate._types import Array

_STEPS = 2048
_OVERHANG = 0.02


class BendingPatch(PathPatch):
    """Matplotlib joins points by lines that are straight on the page. These are straight in the data."""

    def get_path(self) -> Path:
        path, ax = super().get_path(), self.axes
        if ax is None or ax.transScale.is_affine or not len(path):
            return path
        limits = [axis.limit_range_for_scale(*sorted(axis.get_view_interval())) for axis in (ax.xaxis, ax.yaxis)]
        shares = np.linspace(-_OVERHANG, 1 + _OVERHANG, _STEPS)
        return _cut(path, [spaced(axis, own, shares) for axis, own in zip((ax.xaxis, ax.yaxis), limits, strict=True)])


class OnRescale(Artist):
    """Calls `update` with the renderer, just before the layer `zorder` is drawn, whenever a scale has changed."""

    def __init__(self, ax: Any, zorder: float, update: Callable[[Any], None]) -> None:
        super().__init__()
        self.set(zorder=zorder - 1e-3, in_layout=False)
        ax.add_artist(self)
        self._update, self._scales = update, self._current()

    def draw(self, renderer: Any) -> None:
        if (scales := self._current()) != self._scales:
            self._scales = scales
            self._update(renderer)

    def _current(self) -> tuple[Any, ...]:
        ax: Any = self.axes
        return ax.xaxis.get_transform(), ax.yaxis.get_transform()


def spaced(axis: Any, limits: Any, shares: Array) -> Array:
    """The values that lie at these shares of the way between two limits, on the page."""
    scale = axis.get_transform()
    low, high = scale.transform(np.array(axis.limit_range_for_scale(*limits), dtype=float)).ravel()
    return scale.inverted().transform(low + shares * (high - low)).ravel()


def keep_limits_on_scale(ax: Any, bounds: Any, places: Array) -> None:
    """A window's margin often reaches below zero. A log axis then starts a little under the smallest place."""
    smallest = np.where(places > 0, places, np.inf).min(axis=0, initial=np.inf)
    ax.update_datalim([np.where(np.isfinite(smallest), 0.8 * smallest, np.max(bounds, axis=1) / 1000)])
    OnRescale(ax, 0, partial(_limit, ax))


def _limit(ax: Any, renderer: Any) -> None:
    for axis, set_limits in ((ax.xaxis, ax.set_xlim), (ax.yaxis, ax.set_ylim)):
        set_limits(axis.limit_range_for_scale(*axis.get_view_interval()), auto=None)


def _cut(path: Path, grids: list[Array]) -> Path:
    """Cut each slanted edge wherever it crosses a fine grid, and pull what lies beyond the grid on to its rim."""
    xy, codes = np.asarray(path.vertices), np.asarray(path.codes)
    slanted = np.flatnonzero((codes[1:] != Path.MOVETO) & (xy[1:] != xy[:-1]).all(axis=1))
    edges, shares, points = [np.arange(len(xy))], [np.zeros(len(xy))], [xy]
    for axis, grid in enumerate(grids):
        first, last = np.sort(np.searchsorted(grid, [xy[slanted, axis], xy[slanted + 1, axis]]), axis=0)
        counts = last - first
        edge = np.repeat(slanted, counts)
        crossed = grid[np.arange(len(edge)) + np.repeat(last - np.cumsum(counts), counts)]
        start, step = xy[edge], xy[edge + 1] - xy[edge]
        share = (crossed - start[:, axis]) / step[:, axis]
        point = start + share[:, None] * step
        point[:, axis] = crossed
        edges.append(edge)
        shares.append(share)
        points.append(point)
    order = np.lexsort((np.concatenate(shares), np.concatenate(edges)))
    codes = np.concatenate([codes, np.full(len(order) - len(codes), Path.LINETO)])
    rim = np.array([grid[[0, -1]] for grid in grids]).T
    return Path(np.clip(np.vstack(points), *rim)[order], codes[order])
