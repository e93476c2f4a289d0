"""A scene's axes in Matplotlib: limits, names and ticks, and the room that the ticks need."""

from collections.abc import Sequence
from typing import Any

import matplotlib as mpl
import numpy as np
from matplotlib.ticker import Formatter, Locator, MaxNLocator, ScalarFormatter

from demarcate._draw import layout
from demarcate._draw.layout import Margins
from demarcate._draw.text import Ruler
from demarcate._draw.theme import LITERAL, Theme, points, small_points
from demarcate._scene.palette import mixed
from demarcate._scene.scene import Axis, Scene
from demarcate._scene.ticks import time_labels, time_ticks, value_text
from demarcate._tables.columns import Column

_PLAIN_POWERS = (-3, 6)
_SLANT = {"rotation": 35, "ha": "right", "rotation_mode": "anchor"}
_SMALLEST_SHARE = 0.8
_LONGEST_BAND_EMS = 11
_TICK, _PAD = 0.1, 0.055
"""Inches from the axes to their ticks' labels, and from those to the axis's name."""


def set_axes(ax: Any, axes: Sequence[Axis], theme: Theme | None = None) -> None:
    theme = theme or Theme.of(ax)
    style_axes(ax, theme)
    for letter, axis in zip("xyz", axes, strict=False):
        drawn = getattr(ax, f"{letter}axis")
        name_axis(drawn, axis.name if axis.shown else "", theme)
        if axis.log:
            getattr(ax, f"set_{letter}scale")("log")
        if axis.bands and axis.shown:
            slant = _SLANT if letter == "x" and _slants(axis, layout.axes_size(ax)[0]) else {}
            drawn.set_ticks(range(len(axis.bands)), _tick_lines(axis), fontfamily=theme.families, **slant, **LITERAL)
        elif not axis.shown:
            drawn.set_ticks([])
        elif axis.times:
            drawn.set_major_locator(_TimeLocator(axis.times))
            drawn.set_major_formatter(_TimeFormatter(axis.times))
        elif drawn.get_scale() == "linear":
            drawn.set_major_locator(_number_locator(min(_most_ticks(drawn), 7 if len(axes) < 3 else 5)))
            drawn.set_major_formatter(formatter := ScalarFormatter())
            formatter.set_powerlimits(_PLAIN_POWERS)
            drawn.get_offset_text().set_fontsize(small_points())
        getattr(ax, f"set_{letter}lim")(drawn.limit_range_for_scale(*axis.bounds))


def style_axes(ax: Any, theme: Theme) -> None:
    """A quiet frame, unless the user's style has one of its own."""
    faint, labels = mixed(theme.words, theme.page, 0.3), theme.styled("xtick.color", theme.quiet)
    ax.grid(False)
    ax.tick_params(
        which="both", color=theme.styled("xtick.color", faint), labelcolor=theme.styled("xtick.labelcolor", labels)
    )
    if mpl.rcParams["axes.edgecolor"] == mpl.rcParamsDefault["axes.edgecolor"]:
        for spine in ax.spines.values():
            spine.set_color(faint)


def name_axis(axis: Any, name: str, theme: Theme) -> None:
    room = _length(axis) + 0.1
    text, size = _fitted(name, points("axes.labelsize"), room)
    axis.set_label_text(text, **theme.text(size, theme.styled("axes.labelcolor", theme.words)))


def add_title(ax: Any, title: str, theme: Theme, raised: bool = False) -> None:
    """A `raised` title leaves a line for notes under it."""
    text, size = _fitted(title, points("axes.titlesize"), layout.axes_size(ax)[0] + 0.3)
    pad = 6 + raised * small_points()
    ax.set_title(text, y=1.0, pad=pad, **theme.text(size, theme.styled("axes.titlecolor", theme.words)))


def pin_names(ax: Any, margins: Margins) -> None:
    """Put the axes' names where the margins leave room, which spares Matplotlib measuring every tick for them."""
    drop, shift = (_name_room(axis.label.get_text(), axis.label.get_fontsize()) for axis in (ax.xaxis, ax.yaxis))
    ax.xaxis.set_label_coords(0.5, 0, layout.shifted(ax, 0, drop + _PAD - margins.below))
    ax.yaxis.set_label_coords(0, 0.5, layout.shifted(ax, shift + layout.EDGE - margins.left - _PAD, 0))
    if not ax.get_title():
        ax.set_title("", y=1.0)


def margins_for(scene: Scene, size: tuple[float, float]) -> Margins:
    """What the ticks, the names and the title need around axes of about this size."""
    x, y = scene.axes[:2]
    title, title_size = _fitted(scene.title, points("axes.titlesize"), size[0] + 0.3)
    note_line = layout.line_height(small_points())  # for the values of cuts, or a multiplier of the ticks
    above = _name_room(title, title_size) + layout.EDGE + note_line * (0.5 if title and scene.shape == "flat" else 1.0)
    if scene.shape == "solid":
        return Margins(0.4, 0.5, 0.28, above)
    ruler, line = Ruler(points("xtick.labelsize")), layout.line_height(points("xtick.labelsize"))
    left, right, below = 2 * layout.EDGE, 2 * layout.EDGE, layout.EDGE
    if x.shown:
        ticks = _tick_lines(x)
        high = (
            0.57 * ruler.widest(ticks) + line
            if _slants(x, size[0])
            else line * (1 + any(":" in each for each in ticks if x.times))
        )
        below = _TICK + high + _name_room(*_fitted(x.name, points("axes.labelsize"), size[0] + 0.1)) + _PAD
        left = right = max(right, min(ruler.widest(ticks) / 2, 0.4))
    if y.shown:
        ticks_width = Ruler(points("ytick.labelsize")).widest(_tick_lines(y))
        left = layout.EDGE + _TICK + ticks_width + _name_room(*_fitted(y.name, points("axes.labelsize"), size[1] + 0.1))
    return Margins(left, right, below, above)


def _length(axis: Any) -> float:
    return layout.axes_size(axis.axes)[int(axis.axis_name == "y")]


def _most_ticks(axis: Any) -> int:
    return max(int(_length(axis) * 72 / (points("xtick.labelsize") * (2.2 if axis.axis_name == "y" else 4.2))), 2)


def _fitted(words: str, size: float, room: float) -> tuple[str, float]:
    """Words that are too long for their `room` are set smaller, and then on two lines."""
    width = Ruler(size).width(words)
    if width <= room / _SMALLEST_SHARE:
        return words, size * min(room / (width or room), 1.0)
    ruler = Ruler(size * _SMALLEST_SHARE)
    return "\n".join(part for line in words.split("\n") for part in ruler.wrap(line, room, 2)), size * _SMALLEST_SHARE


def _name_room(words: str, size: float) -> float:
    return (words.count("\n") + 1) * layout.line_height(size) + _PAD if words else 0.0


def _slants(axis: Axis, room: float) -> bool:
    """Whether the names of the bands are too long to stand side by side."""
    return (
        bool(axis.bands) and Ruler(points("xtick.labelsize")).widest(_tick_lines(axis)) * len(axis.bands) > 0.85 * room
    )


def _tick_lines(axis: Axis) -> list[str]:
    """The lines of the labels that an axis will get."""
    low, high = axis.bounds
    if axis.bands:
        size = points("ytick.labelsize")
        return [Ruler(size).wrap(band, _LONGEST_BAND_EMS * size / 72, 1)[0] for band in axis.bands]
    if axis.log:
        return ["4×10⁻⁰" if high < 30 * low else "10⁻⁰"]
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
        ticks = time_ticks(self.column, *sorted(self.axis.get_view_interval()))
        crowding = (
            Ruler(points("xtick.labelsize")).widest(time_labels(self.column, ticks)) * len(ticks) / _length(self.axis)
        )
        return ticks[:: int(1.1 * crowding) + 1] if self.axis.axis_name == "x" else ticks


class _TimeFormatter(Formatter):
    axis: Any

    def __init__(self, column: Column) -> None:
        self.column = column

    def __call__(self, x: float, pos: int | None = None) -> str:
        return value_text(self.column, float(x), float(np.ptp(self.axis.get_view_interval())))

    def format_ticks(self, values: list[float]) -> list[str]:
        return time_labels(self.column, values)
