"""A scene's axes in Matplotlib: limits, names and ticks, and the room that the ticks need."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.ticker import Formatter, Locator, MaxNLocator, ScalarFormatter

from demarcate._draw import layout
from demarcate._scene.captions import shortened
from demarcate._scene.scene import Axis, Scene
from demarcate._scene.ticks import time_labels, time_ticks, value_text
from demarcate._tables.columns import Column

_PLAIN_POWERS = (-3, 6)
_SLANT = {"rotation": 35, "ha": "right", "rotation_mode": "anchor"}
_INCHES_FOR_BANDS = 4.2


def set_axes(ax: Any, axes: Sequence[Axis]) -> None:
    layout.style_axes(ax)
    for letter, axis in zip("xyz", axes, strict=False):
        drawn = getattr(ax, f"{letter}axis")
        layout.name_axis(drawn, axis.name)
        if axis.bands or not axis.shown:
            slant = _SLANT if letter == "x" and _slants(axis) else {}
            drawn.set_ticks(range(len(axis.bands)), [*map(shortened, axis.bands)], **slant, **layout.LITERAL)
        elif axis.times:
            drawn.set_major_locator(_TimeLocator(axis.times))
            drawn.set_major_formatter(_TimeFormatter(axis.times))
        elif drawn.get_scale() == "linear":
            drawn.set_major_locator(_number_locator(7 if len(axes) < 3 else 5))
            drawn.set_major_formatter(formatter := ScalarFormatter())
            formatter.set_powerlimits(_PLAIN_POWERS)
            drawn.get_offset_text().set_fontsize(layout.SMALL)
        getattr(ax, f"set_{letter}lim")(drawn.limit_range_for_scale(*axis.bounds))


def room_at_left(scene: Scene) -> float:
    return 0.44 + layout.text_width(_tick_lines(scene.axes[1])) if scene.shape == "flat" else 0.4


def extra_room_below(scene: Scene) -> float:
    """Beyond that for one line of ticks."""
    axis, room = scene.axes[0], -0.3 if scene.shape == "solid" else 0.0
    if _slants(axis):
        return room + 0.57 * layout.text_width(_tick_lines(axis))
    has_clock = axis.times and any(":" in line for line in _tick_lines(axis))
    return room + 0.15 if has_clock else room


def _slants(axis: Axis) -> bool:
    """Whether the names of the bands are too long to stand side by side."""
    return bool(axis.bands) and layout.text_width(axis.bands) * len(axis.bands) > _INCHES_FOR_BANDS


def _tick_lines(axis: Axis) -> list[str]:
    """The lines of the labels that an axis will get."""
    low, high = axis.bounds
    if axis.bands:
        return [*map(shortened, axis.bands)]
    if axis.times:
        return "\n".join(time_labels(axis.times, time_ticks(axis.times, low, high))).splitlines()
    formatter: Any = ScalarFormatter(useMathText=False, usetex=False)
    formatter.create_dummy_axis()
    formatter.axis.set_view_interval(low, high)
    formatter.set_powerlimits(_PLAIN_POWERS)
    return formatter.format_ticks([tick for tick in _number_locator(7).tick_values(low, high) if low <= tick <= high])


def _number_locator(bins: int) -> MaxNLocator:
    return MaxNLocator(bins, steps=[1, 2, 5, 10])


class _TimeLocator(Locator):
    axis: Any

    def __init__(self, column: Column) -> None:
        self.column = column

    def __call__(self) -> list[float]:
        return time_ticks(self.column, *sorted(self.axis.get_view_interval()))


class _TimeFormatter(Formatter):
    axis: Any

    def __init__(self, column: Column) -> None:
        self.column = column

    def __call__(self, x: float, pos: int | None = None) -> str:
        return value_text(self.column, float(x), float(np.ptp(self.axis.get_view_interval())))

    def format_ticks(self, values: list[float]) -> list[str]:
        return time_labels(self.column, values)
