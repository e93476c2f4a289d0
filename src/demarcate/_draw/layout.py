"""Where axes, legend and caption go. Sizes are worked out directly, as a layout engine would double the time."""

import re
import textwrap
from collections.abc import Sequence
from dataclasses import dataclass
from importlib import import_module
from typing import Any

import numpy as np
from matplotlib import font_manager
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.transforms import Bbox, ScaledTranslation

from demarcate._scene.palette import FAINT, INK, MUTED

LITERAL: dict[str, Any] = {"parse_math": False, "usetex": False}
"""Users' text is never read as mathematics."""

TEXT, SMALL = 9.5, 8.0
"""Font sizes in points. All other lengths are in inches."""

LEFT = 0.94
_LINE = 0.155
_LEGEND_ROW = 0.2
_BELOW_AXES = 0.58
_ABOVE_AXES = 0.42
_USUAL_GAP = 0.35  # what subplots leave free under each axes


@dataclass(frozen=True)
class Margins:
    left: float
    right: float
    below: float


def text_width(texts: Sequence[str], size: float = TEXT) -> float:
    font = font_manager.get_font(font_manager.findfont(font_manager.FontProperties()))
    font.set_size(size, 72)
    widths = [0.0]
    for text in sorted(texts, key=len)[-3:]:
        font.set_text(text)
        widths.append(font.get_width_height()[0] / 64 / 72)
    return 1.06 * max(widths)


@dataclass(frozen=True)
class LegendBox:
    """A legend's size, and its top left corner's offset from the axes' top right or, if `under`, bottom left."""

    columns: int = 0
    width: float = 0.2
    height: float = 0.0
    under: bool = False
    offset: tuple[float, float] = (0.0, 0.0)

    @classmethod
    def beside(cls, names: Sequence[str], height: float, gap: float) -> "LegendBox":
        columns = -(-len(names) // max(int(height / _LEGEND_ROW), 6))
        return cls(columns, columns * _entry_width(names) + gap + 0.03, 0.0, False, (gap, 0.0))

    @classmethod
    def beneath(cls, names: Sequence[str], width: float, drop: float) -> "LegendBox":
        columns = max(int(width / _entry_width(names)), 1)
        return cls(columns, 0.0, -(-len(names) // columns) * _LEGEND_ROW + 0.06, True, (0.0, -_BELOW_AXES - drop))


def _entry_width(names: Sequence[str]) -> float:
    return text_width(names) + 0.45


def wrap(sentences: Sequence[str], width: float) -> list[str]:
    text = " ".join(sentences)
    text = re.sub(" ([=≈]) ", "\0\\1\0", text)  # a name stays with its value
    lines = textwrap.wrap(text, max(int(width * 72 / (0.55 * SMALL)), 20), break_on_hyphens=False)
    return [line.replace("\0", " ") for line in lines]


def caption_height(lines: int) -> float:
    return _BELOW_AXES + _LINE * lines + 0.08


def new_figure(width: float, height: float, detached: bool) -> Figure:
    """Unless `detached`, a figure that `plt.show` and notebooks know of."""
    options: dict[str, Any] = {"figsize": (width, height), "layout": "none"}
    return Figure(**options) if detached else import_module("matplotlib.pyplot").figure(**options)


def panels_across(count: int) -> int:
    return 2 if count == 4 else min(count, 3)


def grid_of_axes(
    count: int, columns: int, size: tuple[float, float], margins: Margins, solid: bool, detached: bool
) -> list[Axes]:
    """A new figure with `columns` panels a row. Only the last column has the right margin."""
    rows = -(-count // columns)
    step_x, step_y = size[0] + margins.left, size[1] + margins.below + _ABOVE_AXES
    width, height = columns * step_x + margins.right, rows * step_y
    figure = new_figure(width, height, detached)
    corners = [
        (margins.left + n % columns * step_x, margins.below + (rows - 1 - n // columns) * step_y) for n in range(count)
    ]
    options: dict[str, Any] = {"projection": "3d", "computed_zorder": False} if solid else {}
    return [figure.add_axes((x / width, y / height, size[0] / width, size[1] / height), **options) for x, y in corners]


def axes_size(ax: Axes) -> tuple[float, float]:
    box = _slot(ax).transformed(ax.figure.transSubfigure)
    return box.width / ax.figure.dpi, box.height / ax.figure.dpi


def make_room(ax: Axes, margins: Margins) -> None:
    """Shrink the user's axes within their own slot, as a colour bar does. A layout engine needs no help."""
    if ax.figure.get_layout_engine() is None:
        slot, (width, height) = _slot(ax), axes_size(ax)
        left, right = np.clip(np.array([margins.left - LEFT, margins.right]) / width, 0, 0.45) * slot.width
        up = np.clip((margins.below - _USUAL_GAP) / height, 0, 0.6) * slot.height
        ax.set_position(Bbox([[slot.x0 + left, slot.y0 + up], [slot.x1 - right, slot.y1]]))
        ax.set_in_layout(True)


def style_axes(ax: Axes) -> None:
    ax.grid(False)
    ax.tick_params(labelsize=TEXT - 0.5, color=FAINT, labelcolor=MUTED, length=3)
    for spine in ax.spines.values():
        spine.set(color=FAINT, linewidth=0.8)


def name_axis(axis: Any, name: str) -> None:
    """A long name is set smaller, so that it stays within its axis."""
    room = axis.axes.bbox.size[int(axis.axis_name == "y")] / axis.axes.figure.dpi + 0.3
    size = min(TEXT + 0.5, max(TEXT * room / max(text_width([name]), 0.1), 6.5)) if len(name) > 24 else TEXT + 0.5
    axis.set_label_text(name, fontsize=size, color=INK, **LITERAL)


def pin_names(ax: Any, left: float, drop: float) -> None:
    """Put the axes' names where the margins leave room, which spares Matplotlib measuring every tick for them."""
    inches = ax.figure.dpi_scale_trans
    ax.xaxis.set_label_coords(0.5, 0, ax.transAxes + ScaledTranslation(0, -0.29 - drop, inches))
    ax.yaxis.set_label_coords(0, 0.5, ax.transAxes + ScaledTranslation(0.27 - left, 0, inches))
    ax.set_title(ax.get_title(), y=1.0)


def add_title(ax: Axes, title: str) -> None:
    ax.set_title(title, fontsize=TEXT + 1.5, color=INK, y=1.0, pad=12, **LITERAL)


def add_caption(ax: Any, lines: Sequence[str], drop: float = 0.0) -> Any:
    below = ax.transAxes + ScaledTranslation(0, -_BELOW_AXES - drop, ax.figure.dpi_scale_trans)
    write = getattr(ax, "text2D", ax.text)
    return write(
        0, 0, "\n".join(lines), transform=below, va="top", fontsize=SMALL, color=MUTED, linespacing=1.35, **LITERAL
    )


def add_legend(ax: Axes, handles: Sequence[Any], names: Sequence[str], box: LegendBox) -> Any:
    legend = ax.legend(
        handles,
        [" "] * len(names),
        loc="upper left",
        bbox_to_anchor=(0, 0) if box.under else (1, 1),
        bbox_transform=ax.transAxes + ScaledTranslation(*box.offset, ax.figure.dpi_scale_trans),
        ncols=box.columns,
        fontsize=TEXT,
        frameon=False,
        borderaxespad=0,
        borderpad=0,
        handlelength=1.7,
        handletextpad=0.6,
        columnspacing=1.2,
    )
    for text, name in zip(legend.get_texts(), names, strict=True):
        text.set(text=name, color=INK, **LITERAL)
    return legend


def _slot(ax: Any) -> Bbox:
    """The axes' place in their grid, so that drawing on them again does not shrink them again."""
    grid_place = ax.get_subplotspec()
    return ax.get_position(original=True) if grid_place is None else grid_place.get_position(ax.figure)
