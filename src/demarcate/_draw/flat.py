"""Draw regions in one or two dimensions."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import shapely
from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from matplotlib.patches import Patch
from matplotlib.ticker import Formatter, Locator, MaxNLocator, ScalarFormatter

from demarcate._draw import layout
from demarcate._draw.outlines import line_weight
from demarcate._draw.palette import ACCENT, INK
from demarcate._draw.paths import add_path, area_path, line_path
from demarcate._draw.rows import draw_rows
from demarcate._draw.scales import keep_limits_on_scale
from demarcate._draw.scene import Scene
from demarcate._draw.ticks import time_labels, time_ticks, value_text
from demarcate._tables.columns import Column
from demarcate._types import Array

_PLAIN_POWERS = (-3, 6)
_MOST_CUT_LABELS = 12
_CLASSES_TOLD_BY_COLOUR = 7
_DISAGREEMENT: dict[str, Any] = {"facecolor": "#f6d5e2", "edgecolor": ACCENT, "hatch": "////", "linewidth": 0}
_SECOND_BOUNDARY: dict[str, Any] = {"linewidth": 1.1, "linestyle": (0, (3, 1.6))}


def draw_flat(ax: Axes, scene: Scene) -> dict[str, Any]:
    result, places = scene.result, scene.marks.places
    if len(result.bounds) == 1:
        places = np.column_stack([places, _lanes(scene)])
    keep_limits_on_scale(ax, [*result.bounds, (0, 1)][:2], places)
    frame_axes(ax, result.bounds, scene.axis_names, scene.band_names, scene.times)
    fills = {
        label: add_path(ax, area_path(area), facecolor=scene.style(label).pale, linewidth=0, zorder=0.5)
        for label, area in result.polygons.items()
    }
    path = line_path(result.boundaries.values())
    weight = line_weight(result)
    boundary = add_path(ax, path, fill=False, edgecolor=INK, linewidth=weight, joinstyle="round", zorder=4)
    if scene.comparison is not None:
        add_path(ax, area_path(scene.comparison.disagreement), zorder=1, **_DISAGREEMENT)
        second = line_path(scene.comparison.b.boundaries.values())
        add_path(ax, second, fill=False, edgecolor=INK, zorder=4, **_SECOND_BOUNDARY)
    if len(result.bounds) == 1:
        if not scene.band_names:
            _label_cuts(ax, scene)
    elif len(scene.styles) > _CLASSES_TOLD_BY_COLOUR:
        _name_regions(ax, scene)
    return {"fills_": fills, "boundary_": boundary, **draw_rows(ax, scene, places)}


def comparison_entries(scene: Scene) -> list[tuple[Any, str]]:
    assert scene.comparison is not None
    a, b = (result.modelled.classifier.name for result in (scene.comparison.a, scene.comparison.b))
    return [
        (Line2D([], [], color=INK, linewidth=1.1), f"a: {a}"),
        (Line2D([], [], color=INK, **_SECOND_BOUNDARY), f"b: {b}"),
        (Patch(**_DISAGREEMENT), "they disagree"),
    ]


def frame_axes(
    ax: Any, bounds: Any, names: Any, bands: dict[int, list[str]], times: dict[int, Column] | None = None
) -> None:
    """Fix the limits, and name the axes and their bands."""
    layout.style_axes(ax)
    for position, (letter, limits, name) in enumerate(zip("xyz", bounds, names, strict=False)):
        axis = getattr(ax, f"{letter}axis")
        layout.name_axis(axis, name)
        if position in bands:
            slant = {"rotation": 35, "ha": "right", "rotation_mode": "anchor"} if slants(bands, position) else {}
            axis.set_ticks(
                range(len(bands[position])), [*map(layout.shortened, bands[position])], **slant, **layout.LITERAL
            )
        elif times and position in times:
            axis.set_major_locator(_TimeLocator(times[position]))
            axis.set_major_formatter(_TimeFormatter(times[position]))
        elif axis.get_scale() == "linear":
            axis.set_major_locator(_locator(7 if len(bounds) < 3 else 5))
            axis.set_major_formatter(formatter := ScalarFormatter())
            formatter.set_powerlimits(_PLAIN_POWERS)
            axis.get_offset_text().set_fontsize(layout.SMALL)
        if axis.get_scale() != "linear":
            limits = axis.limit_range_for_scale(*limits)
        getattr(ax, f"set_{letter}lim")(limits)
    if len(bounds) == 1:
        ax.set(ylim=(0, 1), yticks=[])


def tick_texts(scene: Scene, axis: int) -> list[str]:
    """The lines of the labels that an axis will get."""
    low, high = scene.result.bounds[axis]
    if axis in scene.band_names:
        return [*map(layout.shortened, scene.band_names[axis])]
    if column := scene.times.get(axis):
        return "\n".join(time_labels(column, time_ticks(column, low, high))).splitlines()
    formatter, ticks = ScalarFormatter(useMathText=False, usetex=False), _locator(7).tick_values(low, high)
    formatter.create_dummy_axis()
    formatter.axis.set_view_interval(low, high)  # type: ignore[union-attr]
    formatter.set_powerlimits(_PLAIN_POWERS)
    return formatter.format_ticks([tick for tick in ticks if low <= tick <= high])


@dataclass
class _TimeLocator(Locator):
    column: Column

    def __call__(self) -> list[float]:
        return time_ticks(self.column, *sorted(self.axis.get_view_interval()))  # type: ignore[union-attr]


@dataclass
class _TimeFormatter(Formatter):
    column: Column

    def __call__(self, x: float, pos: int | None = None) -> str:
        return value_text(self.column, float(x), float(np.ptp(self.axis.get_view_interval())))  # type: ignore[union-attr]

    def format_ticks(self, values: list[float]) -> list[str]:
        return time_labels(self.column, values)


def _locator(bins: int) -> MaxNLocator:
    return MaxNLocator(bins, steps=[1, 2, 5, 10])


def slants(bands: dict[int, list[str]], axis: int = 0) -> bool:
    """Whether the names of the bands are too long to stand side by side."""
    return axis == 0 and 0 in bands and layout.text_width(bands[0]) * len(bands[0]) > 4.2


def _lanes(scene: Scene) -> Array:
    """Heights for the rows of a strip: a lane for each class, with some scatter."""
    present, lane = np.unique(scene.marks.classes, return_inverse=True)
    scatter = np.random.default_rng(0).uniform(-0.3, 0.3, len(lane))
    return 0.95 - 0.9 * (lane + 0.5 + scatter) / max(len(present), 1)


def _label_cuts(ax: Axes, scene: Scene) -> None:
    """Write each cut's value above the strip, unless it would run into the one before."""
    cuts, (low, high) = sorted(x for own in scene.result.boundaries.values() for x in own), scene.result.bounds[0]
    taken, width = -np.inf, layout.axes_size(ax)[0]
    for cut in cuts if len(cuts) <= _MOST_CUT_LABELS else []:
        text = value_text(scene.columns[0], cut, high - low)
        middle, half = (cut - low) / (high - low) * width, layout.text_width([text], layout.SMALL) / 2
        if middle - half > taken:
            taken = middle + half + 0.06
            ax.text(cut, 1.015, text, ha="center", va="bottom", fontsize=layout.SMALL, color=INK)


def _name_regions(ax: Any, scene: Scene) -> None:
    """With many classes colour alone cannot tell them apart, so write each name in its roomiest spot."""
    result = scene.result
    low, sides = np.min(result.bounds, axis=1), np.ptp(result.bounds, axis=1)
    for label, area in result.polygons.items():
        parts = shapely.get_parts(area)
        largest = shapely.transform(parts[shapely.area(parts).argmax()], lambda xy: (xy - low) / sides)
        spoke = shapely.maximum_inscribed_circle(largest.simplify(0.003), 0.01)
        name = layout.shortened(scene.style(label).name)
        if spoke.length > 0.015 + layout.text_width([name], layout.SMALL) / 14:
            box = {"boxstyle": "round,pad=0.15", "facecolor": "white", "linewidth": 0, "alpha": 0.75}
            place = low + sides * spoke.coords[0]
            ax.text(
                *place,
                name,
                ha="center",
                va="center",
                fontsize=layout.SMALL,
                color=INK,
                bbox=box,
                zorder=5,
                **layout.LITERAL,
            )
