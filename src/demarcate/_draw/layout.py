"""Where axes go, in inches. This is worked out directly, as a layout engine would double the time."""

from dataclasses import dataclass
from importlib import import_module
from typing import Any

import numpy as np
from matplotlib.figure import Figure
from matplotlib.transforms import Bbox, ScaledTranslation

from demarcate._draw.theme import STYLE

EDGE = 0.08
"""What is kept free along a figure's edge."""


@dataclass(frozen=True)
class Margins:
    left: float = EDGE
    right: float = EDGE
    below: float = EDGE
    above: float = EDGE


def line_height(size: float) -> float:
    return 1.38 * size / 72


def shifted(ax: Any, right: float, up: float) -> Any:
    """The transform of the axes' own coordinates, moved by inches."""
    return ax.transAxes + ScaledTranslation(right, up, ax.figure.dpi_scale_trans)


def new_figure(width: float, height: float, detached: bool) -> Figure:
    """Unless `detached`, a figure that `plt.show` and notebooks know of."""
    options: dict[str, Any] = {"figsize": (width, height), "layout": "none"}
    return Figure(**options) if detached else import_module("matplotlib.pyplot").figure(**options)


def panels_across(count: int) -> int:
    return 2 if count == 4 else min(count, 3)


def grid_of_axes(
    count: int, columns: int, size: tuple[float, float], margins: Margins, solid: bool, detached: bool
) -> list[Any]:
    """A new figure with `columns` panels a row. Only the last column has the right margin."""
    rows = -(-count // columns)
    step_x, step_y = size[0] + margins.left, size[1] + margins.below + margins.above
    width, height = columns * step_x + margins.right, rows * step_y
    figure = new_figure(width, height, detached)
    corners = [
        (margins.left + n % columns * step_x, margins.below + (rows - 1 - n // columns) * step_y) for n in range(count)
    ]
    options: dict[str, Any] = {"projection": "3d", "computed_zorder": False} if solid else {}
    return [figure.add_axes((x / width, y / height, size[0] / width, size[1] / height), **options) for x, y in corners]


def axes_size(ax: Any) -> tuple[float, float]:
    return _inches(ax, ax.get_position(original=True))


def cell_size(ax: Any) -> tuple[float, float]:
    return _inches(ax, _cell(ax))


def fit_in_cell(ax: Any, margins: Margins) -> None:
    """Place the user's axes in their share of the figure, with these margins. A layout engine does so itself."""
    if ax.figure.get_layout_engine() is not None:
        return
    cell, (width, height) = _cell(ax), cell_size(ax)
    across, up = np.array([margins.left, margins.right]) / width, np.array([margins.below, margins.above]) / height
    (left, right), (below, above) = (shares / max(shares.sum() / 0.8, 1) for shares in (across, up))
    corners = cell.p0 + np.array([[left, below], [1 - right, 1 - above]]) * cell.size
    ax.set_position(Bbox(corners))
    ax.set_in_layout(True)


def _inches(ax: Any, box: Bbox) -> tuple[float, float]:
    width, height = box.transformed(ax.figure.transSubfigure).size / ax.figure.dpi
    return float(width), float(height)


def _cell(ax: Any) -> Bbox:
    """The axes' share of the figure: all of it if they are alone, or else their slot with the gaps that it owns."""
    if (place := ax.get_subplotspec()) is None:
        return Bbox(np.clip(ax.get_position(original=True).padded(0.1).get_points(), 0, 1))
    grid, slot = place.get_gridspec(), place.get_position(ax.figure)
    bottoms, tops, lefts, rights = grid.get_grid_positions(ax.figure)
    # The user may have moved the grid in, to make room for things of their own, so only the usual rim is taken.
    left, right, bottom, top = (STYLE[f"figure.subplot.{side}"] for side in ("left", "right", "bottom", "top"))
    before, after = (left, 1 - right) if grid.ncols == 1 else (lefts[1] - rights[0], 0.0)
    below, above = (bottom, 1 - top) if grid.nrows == 1 else ((bottoms[0] - tops[1]) / 2,) * 2
    if grid.nrows > 1:
        below, above = bottom if place.is_last_row() else below, (1 - top) / 2 if place.is_first_row() else above
    return Bbox(np.clip(slot.get_points() + np.array([[-before, -below], [after, above]]), 0, 1))
