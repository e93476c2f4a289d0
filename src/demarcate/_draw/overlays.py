"""Optional layers: shading, level curves, a hyperplane's normal and a network's cells."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from matplotlib.axes import Axes

from demarcate._api.cells import Cells
from demarcate._draw import layout
from demarcate._draw.palette import INK, MUTED
from demarcate._draw.paths import add_path, runs_path
from demarcate._draw.scales import OnRescale, spaced
from demarcate._draw.scene import Scene
from demarcate._draw.shades import SAMPLES, SHADES, Grid, Levels, Shading
from demarcate._types import Array


def draw_shading(ax: Axes, scene: Scene, shading: Shading, fills: dict[Any, Any]) -> Any:
    """Deepen the exact fills and veil them where the model is unsure, so sampling never moves a boundary."""
    for label, fill in fills.items():
        fill.set_facecolor(scene.style(label).tinted(0.36))
    veils = [(1, 1, 1, alpha) for alpha in np.linspace(0.85, 0, SHADES)]
    fill_in = partial(ax.contourf, levels=np.linspace(0, 1, SHADES + 1), colors=veils, zorder=0.7)
    return _Contours(ax, scene, fill_in, shading.depth, shading.depth_at).artist


def draw_levels(ax: Axes, scene: Scene, levels: Levels) -> Any:
    trace = partial(ax.contour, levels=levels.levels, colors=MUTED, linewidths=0.8, linestyles="--", zorder=3.8)
    return _Contours(ax, scene, trace, levels.level, levels.level_at).artist


class _Contours:
    """Contours of samples that are evenly spaced on the page, so they are taken again when a scale changes."""

    def __init__(
        self, ax: Axes, scene: Scene, contour: Callable[..., Any], grid: Grid, sample: Callable[[Array, Array], Grid]
    ) -> None:
        self._ax, self._bounds, self._contour, self._sample = ax, [*scene.result.bounds, (0, 1)], contour, sample
        grid = grid if ax.transScale.is_affine else self._resampled()
        self.artist = contour(grid.x, grid.y, grid.values)
        self._label()
        OnRescale(ax, self.artist.get_zorder(), self._update)

    def _resampled(self) -> Grid:
        axes, shares = (self._ax.xaxis, self._ax.yaxis), np.linspace(0, 1, SAMPLES)
        return self._sample(*(spaced(axis, own, shares) for axis, own in zip(axes, self._bounds, strict=False)))

    def _label(self) -> None:
        if not self.artist.filled:
            self.artist.clabel(fontsize=layout.SMALL, fmt="%g")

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


def draw_cells(ax: Axes, cells: Cells) -> Any:
    weight = float(np.clip(5 / len(cells) ** 0.4, 0.06, 0.6))
    return add_path(ax, runs_path(*cells.outlines()), fill=False, edgecolor="#8c959f", linewidth=weight, zorder=1)


def draw_normal(ax: Any, result: Any) -> Any:
    """An arrow from the middle of the boundary to its positive side, at a right angle on the page."""
    if not result.boundaries:
        return None
    (boundary,), sides, w = result.boundaries.values(), np.ptp(result.bounds, axis=1), result.hyperplane.w
    if len(sides) == 3:
        across = w * sides / np.linalg.norm(w * sides)
        return ax.quiver(
            *boundary[0].mean(axis=0), *(0.25 * across * sides), color=INK, arrow_length_ratio=0.15, zorder=6
        )
    if len(sides) == 1:
        foot, inches, name = np.array([boundary[0], 0.5]), np.array([np.sign(w[0]), 0.0]), "w"
    else:
        foot, alike = np.array(boundary.centroid.coords[0]), 1 / 3 < sides[0] / sides[1] < 3
        if alike:
            ax.set_aspect("equal")
        inches, name = (w, "w") if alike else (w * sides / layout.axes_size(ax), "+")
    offset = 46 * inches / np.linalg.norm(inches)
    arrow = {"arrowstyle": "<|-", "color": INK, "linewidth": 1.4, "shrinkA": 1, "shrinkB": 0}
    return ax.annotate(
        name,
        foot,
        offset,
        textcoords="offset points",
        arrowprops=arrow,
        ha="center",
        va="center",
        color=INK,
        style="italic",
        fontsize=11,
        zorder=6,
    )
