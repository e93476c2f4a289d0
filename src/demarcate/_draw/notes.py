"""The parts of a scene that depend on sizes on the page: words, which must fit, and arrows."""

from typing import Any

import numpy as np

from demarcate._draw import layout
from demarcate._scene.captions import shortened
from demarcate._scene.palette import ACCENT, INK, WHITE
from demarcate._scene.scene import Normal, Note, Scene
from demarcate._types import Array

_BOX = {"boxstyle": "round,pad=0.15", "facecolor": WHITE, "linewidth": 0, "alpha": 0.75}
_STYLES: dict[str, dict[str, Any]] = {
    "row": {"fontsize": layout.TEXT, "color": INK, "va": "center", "zorder": 7},
    "highlight": {"fontsize": 8.5, "color": ACCENT, "weight": "bold", "zorder": 6},
    "cut": {"fontsize": layout.SMALL, "color": INK, "ha": "center", "va": "bottom", "annotation_clip": False},
    "landmark": {"fontsize": layout.SMALL, "color": INK, "ha": "center", "va": "center", "bbox": _BOX, "zorder": 5},
    "region": {"fontsize": layout.SMALL, "color": INK, "ha": "center", "va": "center", "bbox": _BOX, "zorder": 5},
}
_NORMAL_POINTS = 46
_MOST_UNLIKE_SIDES = 3


def draw_notes(ax: Any, scene: Scene) -> None:
    for note in _those_that_fit(ax, scene):
        style = {"ha": "right" if note.offset[0] < 0 else "left", **_STYLES[note.role], **layout.LITERAL}
        ax.annotate(shortened(note.text), note.place, note.offset, textcoords="offset points", **style)


def draw_arrow(ax: Any, ends: Array) -> None:
    arrow = {"arrowstyle": "-|>", "color": ACCENT, "linewidth": 1.8, "shrinkA": 4, "shrinkB": 4}
    ax.annotate("", ends[1], ends[0], arrowprops=arrow, zorder=7)


def draw_normal(ax: Any, scene: Scene, normal: Normal) -> Any:
    """The arrow meets the boundary at a right angle on the page. That is along w only where the axes are equal."""
    sides = np.ptp([axis.bounds for axis in scene.axes], axis=1)
    if scene.shape == "solid":
        across = normal.w * sides / np.linalg.norm(normal.w * sides)
        return ax.quiver(*normal.foot, *(0.25 * across * sides), color=INK, arrow_length_ratio=0.15, zorder=6)
    direction, name = normal.w, "w"
    if scene.shape == "flat" and sides.max() < _MOST_UNLIKE_SIDES * sides.min():
        ax.set_aspect("equal")
    elif scene.shape == "flat":
        direction, name = normal.w * sides / layout.axes_size(ax), "+"
    arrow = {"arrowstyle": "<|-", "color": INK, "linewidth": 1.4, "shrinkA": 1, "shrinkB": 0}
    style = {"ha": "center", "va": "center", "color": INK, "style": "italic", "fontsize": 11, "zorder": 6}
    offset = _NORMAL_POINTS * direction / np.linalg.norm(direction)
    return ax.annotate(name, normal.foot, offset, textcoords="offset points", arrowprops=arrow, **style)


def _those_that_fit(ax: Any, scene: Scene) -> list[Note]:
    """A region's name must fit within it, and a cut's value must not run into the one before."""
    (low, high), kept, taken = scene.axes[0].bounds, [], -np.inf
    for note in scene.notes:
        width = layout.text_width([shortened(note.text)], layout.SMALL)
        if note.role == "region" and note.room <= 0.015 + width / 14:
            continue
        if note.role == "cut":
            middle = (note.place[0] - low) / (high - low) * layout.axes_size(ax)[0]
            if middle - width / 2 <= taken:
                continue
            taken = middle + width / 2 + 0.06
        kept.append(note)
    return kept
