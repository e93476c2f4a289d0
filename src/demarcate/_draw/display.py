"""Scenes side by side in a figure."""

from collections.abc import Sequence
from dataclasses import astuple
from typing import Any

import numpy as np

from demarcate._draw import layout
from demarcate._draw.axes import margins_for, pin_names
from demarcate._draw.render import render
from demarcate._draw.sheet import Picture, checked_axes, likely_size
from demarcate._draw.theme import Colors, Theme
from demarcate._scene.scene import Scene, shared_legend

_SIZES = {"strip": (5.6, 1.5), "flat": (5.2, 4.2), "solid": (5.2, 4.8)}
_PANEL_SHRINK = 0.75
_LANE_HEIGHT, _TALLEST_STRIP = 0.27, 5.0


class Display(Picture):
    """What `plot` returns. With several panels, each attribute but `figure_` and `legend_` has one entry a panel.

    Attributes
    ----------
    figure_, ax_ : Matplotlib's figure and axes
    regions_ : the Regions, for three features the Surfaces, and for evidence of separability None
    fills_, rows_ : for each class its patch, and its markers
    boundary_, errors_, highlights_, support_ : an artist or None
    shading_, levels_, cells_, normal_, legend_, caption_ : an artist or None
    """

    regions_: Any
    fills_: Any
    rows_: Any
    boundary_: Any
    errors_: Any
    highlights_: Any
    support_: Any
    shading_: Any
    levels_: Any
    cells_: Any
    normal_: Any

    def __init__(
        self,
        scenes: Sequence[Scene],
        results: Sequence[Any],
        *,
        several: bool = False,
        columns: int | None = None,
        size: tuple[float, float] | None = None,
        colors: Colors = None,
        detached: bool = False,
    ) -> None:
        """`size` is that of each panel's axes, in inches."""
        super().__init__(several=several, columns=columns, detached=detached)
        self._scenes, self._size, self._colors = scenes, size, colors
        self.regions_ = self._gathered(list(results))

    def plot(self, ax: Any = None) -> "Display":
        """Draw, or draw again, on `ax` or on a new figure, in the style that Matplotlib then has."""
        scenes, solid = self._scenes, self._scenes[0].shape == "solid"
        given = None if ax is None else checked_axes(ax, len(scenes), solid)[0]
        styles = max((scene.styles for scene in scenes), key=len)
        theme, size = Theme.of(given, styles, self._colors), self._size or self._usual_size()
        likely = likely_size(given, size, len(scenes))
        margins = layout.Margins(*np.max([astuple(margins_for(scene, likely)) for scene in scenes], axis=0))
        captions = [scene.caption for scene in scenes]
        axes, legend = self.lay_out(ax, size, margins, shared_legend(scenes), captions, theme, solid)
        drawn = [render(each, scene, theme, legend) for each, scene in zip(axes, scenes, strict=True)]
        for each in axes if ax is None and not solid else []:
            pin_names(each, margins)
        for name in drawn[0]:
            setattr(self, name, self._gathered([artists[name] for artists in drawn]))
        return self

    def _usual_size(self) -> tuple[float, float]:
        first, shrink = self._scenes[0], _PANEL_SHRINK if self._several else 1.0
        width, height = _SIZES[first.shape]
        if first.shape == "strip":
            return width * shrink, min(max(height, _LANE_HEIGHT * len(first.rows)), _TALLEST_STRIP)
        return width * shrink, height * shrink
