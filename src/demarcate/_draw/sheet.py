"""Panels with a shared legend and a caption each, on a new figure or on the user's axes."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import matplotlib as mpl
import numpy as np

from demarcate._draw import layout
from demarcate._draw.layout import EDGE, Margins
from demarcate._draw.legend import Legend
from demarcate._draw.text import Ruler
from demarcate._draw.theme import Theme, points, small_points
from demarcate._errors import InputError
from demarcate._scene.scene import Key

_LEGEND_GAP, _LEGEND_GAP_SOLID = 0.12, 0.55
_NARROW = 4.5
"""In a cell of less than this many inches, what goes under the axes starts at the cell's edge."""
_MOST_FOR_LEGEND, _LEAST_FOR_AXES = 0.35, 0.5
"""Shares of a cell: of its width for a legend beside the axes, and of its height for the axes."""
_SMALLEST_POINTS = 5.0


class Picture:
    """A drawn figure.

    Attributes
    ----------
    figure_, ax_ : Matplotlib's figure and axes; with several panels, an array of axes
    legend_, caption_ : artists or None; with several panels, a list of captions
    """

    figure_: Any
    ax_: Any
    legend_: Any
    caption_: Any

    def __init__(self, *, several: bool = False, columns: int | None = None, detached: bool = False) -> None:
        """A `detached` figure stays unknown to pyplot, as one made on a thread must."""
        self._several, self._columns, self._detached = several, columns, detached

    def save(self, path: Any, dpi: float = 150) -> None:
        """Save the figure. The format follows the file's ending, and SVG and PDF stay vector."""
        self.figure_.savefig(path, dpi=dpi)

    def lay_out(
        self,
        ax: Any,
        size: tuple[float, float],
        margins: Margins,
        keys: Sequence[Key],
        captions: Sequence[Sequence[str]],
        theme: Theme,
        solid: bool = False,
    ) -> tuple[list[Any], Legend]:
        """Make the axes at this `size`, or fit those of `ax`. `margins` are what ticks, names and titles need."""
        if ax is None and (wanted := _styled_size(len(captions))):
            figure = layout.new_figure(*wanted, self._detached)
            ax = figure.add_subplot(projection="3d" if solid else None)
        across, gap = self._columns or layout.panels_across(len(captions)), _LEGEND_GAP_SOLID if solid else _LEGEND_GAP
        if ax is None:
            legend = Legend.beside(keys, theme, size[1]) if keys else Legend()
            reach = size[0] + legend.width if len(captions) == 1 else size[0]
            words = [_Words.of(caption, reach, legend) for caption in captions]
            around = max((each.margins(margins, gap) for each in words), key=lambda each: each.below)
            axes = layout.grid_of_axes(len(captions), across, size, around, solid, self._detached)
            keeper = min(across, len(axes)) - 1
        else:
            axes, keeper = checked_axes(ax, len(captions), solid), len(captions) - 1
            words = [
                _Words.fitted(caption, keys if n == keeper else [], theme, each, margins)
                for n, (each, caption) in enumerate(zip(axes, captions, strict=True))
            ]
            below = max(each.margins(margins, gap).below for each in words)
            for each, own in zip(axes, words, strict=True):
                layout.fit_in_cell(each, replace(own.margins(margins, gap), below=below))
        self.legend_ = words[keeper].add_legend(axes[keeper], margins, gap) if keys else None
        texts = [own.add_caption(each, margins, theme) for each, own in zip(axes, words, strict=True)]
        self.figure_ = axes[0].figure
        self.ax_, self.caption_ = self._gathered(np.array(axes)), self._gathered(texts)
        return axes, words[keeper].legend

    def _gathered(self, values: Any) -> Any:
        return values if self._several else values[0]


@dataclass(frozen=True, eq=False)
class _Words:
    """A panel's legend and the lines of its caption. What lies under the axes starts `indent` from their left."""

    legend: Legend
    lines: list[str]
    size: float
    legend_beneath: bool = False
    indent: float = 0.0

    @classmethod
    def of(cls, caption: Sequence[str], width: float, legend: Legend, size: float | None = None) -> "_Words":
        size = size or small_points()
        return cls(legend, Ruler(size).wrap(" ".join(caption), width) if caption else [], size)

    @classmethod
    def fitted(cls, caption: Sequence[str], keys: Sequence[Key], theme: Theme, ax: Any, margins: Margins) -> "_Words":
        """In a small cell the legend goes under the axes, and the words shrink until they leave room to draw."""
        cell, by_engine = layout.cell_size(ax), ax.figure.get_layout_engine() is not None
        indent = EDGE - margins.left if cell[0] < _NARROW and not by_engine else 0.0
        width = (0.75 if by_engine else 1.0) * (cell[0] - margins.left - indent - EDGE)
        legend = Legend.beside(keys, theme, cell[1] / 2) if keys else Legend()
        beneath = bool(keys) and (
            cell[0] < _NARROW or legend.width > _MOST_FOR_LEGEND * cell[0] or legend.height > cell[1] / 2
        )
        for shrink in (1.0, 0.9, 0.8, 0.7, 0.6):
            if beneath:
                legend = Legend.beneath(keys, theme, width, max(shrink * points("legend.fontsize"), _SMALLEST_POINTS))
            words = cls.of(caption, width, legend, max(shrink * small_points(), _SMALLEST_POINTS))
            words = replace(words, legend_beneath=beneath, indent=indent)
            if words.margins(margins, 0).below + margins.above <= (1 - _LEAST_FOR_AXES) * cell[1]:
                break
        return words

    def margins(self, inner: Margins, gap: float) -> Margins:
        below = self._caption_drop(inner) + len(self.lines) * layout.line_height(self.size) + EDGE
        beside = 0.0 if self.legend_beneath or not self.legend.names else gap + self.legend.width + EDGE
        return replace(inner, below=below, right=max(inner.right, beside))

    def add_legend(self, ax: Any, inner: Margins, gap: float) -> Any:
        if self.legend_beneath:
            return self.legend.add_to(ax, (0, 0), layout.shifted(ax, self.indent, -inner.below))
        return self.legend.add_to(ax, (1, 1), layout.shifted(ax, gap, 0))

    def add_caption(self, ax: Any, inner: Margins, theme: Theme) -> Any:
        if not self.lines:
            return None
        write, below = getattr(ax, "text2D", ax.text), layout.shifted(ax, self.indent, -self._caption_drop(inner))
        style = theme.text(self.size, theme.quiet)
        return write(0, 0, "\n".join(self.lines), transform=below, va="top", linespacing=1.3, **style)

    def _caption_drop(self, inner: Margins) -> float:
        return inner.below + (self.legend.height + 0.03 if self.legend_beneath else 0.0)


def likely_size(ax: Any, usual: tuple[float, float], panels: int) -> tuple[float, float]:
    """About how large axes will be, before their margins are known. It errs on the small side."""
    cell = _styled_size(panels) if ax is None else layout.cell_size(ax)
    return usual if cell is None else (0.65 * cell[0], 0.45 * cell[1])


def _styled_size(panels: int) -> tuple[float, float] | None:
    """The size of figure that the user's style asks for. It binds a single panel only."""
    width, height = wanted = mpl.rcParams["figure.figsize"]
    return (width, height) if panels == 1 and wanted != mpl.rcParamsDefault["figure.figsize"] else None


def checked_axes(ax: Any, count: int, solid: bool) -> list[Any]:
    axes = list(np.ravel(ax))
    if len(axes) != count:
        raise InputError(f"There are {count} panels to draw, but ax holds {len(axes)} axes.")
    if any((each.name == "3d") != solid for each in axes):
        raise InputError('Three features need axes with projection="3d", and fewer need ordinary axes.')
    return axes
