"""Scenes side by side in a figure."""

from collections.abc import Sequence
from typing import Any

from demarcate._draw.axes import extra_room_below, room_at_left
from demarcate._draw.render import render
from demarcate._draw.sheet import Picture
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
    boundary_, errors_, highlights_, shading_, levels_, cells_, normal_, legend_, caption_ : an artist or None
    """

    regions_: Any
    fills_: Any
    rows_: Any
    boundary_: Any
    errors_: Any
    highlights_: Any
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
        detached: bool = False,
    ) -> None:
        super().__init__(several=several, columns=columns, detached=detached)
        self._scenes, self.regions_ = scenes, self._gathered(list(results))

    def plot(self, ax: Any = None) -> "Display":
        """Draw, or draw again, on `ax` or on a new figure."""
        scenes = self._scenes
        axes = self.lay_out(
            ax,
            self._panel_size(),
            shared_legend(scenes),
            [scene.caption for scene in scenes],
            solid=scenes[0].shape == "solid",
            left=max(map(room_at_left, scenes)),
            drop=max(map(extra_room_below, scenes)),
        )
        drawn = [render(each, scene) for each, scene in zip(axes, scenes, strict=True)]
        for name in drawn[0]:
            setattr(self, name, self._gathered([artists[name] for artists in drawn]))
        return self

    def _panel_size(self) -> tuple[float, float]:
        first, shrink = self._scenes[0], _PANEL_SHRINK if self._several else 1.0
        width, height = _SIZES[first.shape]
        if first.shape == "strip":
            return width * shrink, min(max(height, _LANE_HEIGHT * len(first.rows)), _TALLEST_STRIP)
        return width * shrink, height * shrink
