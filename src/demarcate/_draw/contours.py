"""Shading and level curves in Matplotlib."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from matplotlib.axes import Axes

from demarcate._draw.scales import OnRescale, spaced
from demarcate._draw.theme import Theme, small_points
from demarcate._scene.palette import MUTED
from demarcate._scene.scene import Scene
from demarcate._scene.shades import SAMPLES, SHADES, Grid, Levels, Shading
from demarcate._types import Array


def draw_shading(ax: Axes, scene: Scene, shading: Shading, zorder: float, theme: Theme) -> Any:
    veils = [(theme.paper, alpha) for alpha in np.linspace(0.85, 0, SHADES)]
    fill_in = partial(ax.contourf, levels=np.linspace(0, 1, SHADES + 1), colors=veils, zorder=zorder)
    return _Contours(ax, scene, fill_in, shading.depth, shading.depth_at).artist


def draw_levels(ax: Axes, scene: Scene, levels: Levels, zorder: float, theme: Theme) -> Any:
    trace = partial(
        ax.contour, levels=levels.levels, colors=theme.colour(MUTED), linewidths=0.8, linestyles="--", zorder=zorder
    )
    return _Contours(ax, scene, trace, levels.level, levels.level_at, levels.labelled).artist


class _Contours:
    """Contours of samples that are evenly spaced on the page, so they are taken again when a scale changes."""

    def __init__(
        self,
        ax: Axes,
        scene: Scene,
        contour: Callable[..., Any],
        grid: Grid,
        sample: Callable[[Array, Array], Grid],
        labelled: bool = False,
    ) -> None:
        self._ax, self._bounds, self._contour, self._sample = ax, [axis.bounds for axis in scene.axes], contour, sample
        self._labelled = labelled
        grid = grid if ax.transScale.is_affine else self._resampled()
        self.artist = contour(grid.x, grid.y, grid.values)
        self._label()
        OnRescale(ax, self.artist.get_zorder(), self._update)

    def _resampled(self) -> Grid:
        axes, shares = (self._ax.xaxis, self._ax.yaxis), np.linspace(0, 1, SAMPLES)
        return self._sample(*(spaced(axis, own, shares) for axis, own in zip(axes, self._bounds, strict=True)))

    def _label(self) -> None:
        if self._labelled:
            self.artist.clabel(fontsize=small_points(), fmt="%g")

    def _update(self, renderer: Any) -> None:
        grid = self._resampled()
        fresh = self._contour(grid.x, grid.y, grid.values)
        self.artist.set_paths(fresh.get_paths())
        fresh.remove()
        while self.artist.labelTexts:
            self.artist.labelTexts[-1].set_visible(False)  # the axes have already listed what they will draw
            self.artist.pop_label()
        self._label()
        for text in self.artist.labelTexts:
            text.draw(renderer)
