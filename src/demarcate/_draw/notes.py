"""The parts of a scene that depend on sizes on the page: words, which must fit, and arrows."""

from dataclasses import replace
from typing import Any

import numpy as np
import shapely
from matplotlib.offsetbox import AnnotationBbox, OffsetImage
from matplotlib.transforms import Affine2D, Bbox

from demarcate._draw import layout
from demarcate._draw.text import Ruler
from demarcate._draw.theme import Theme, points, small_points
from demarcate._scene.captions import shortened
from demarcate._scene.palette import ACCENT, GREY, INK
from demarcate._scene.scene import Normal, Note, Scene
from demarcate._types import Array

_CENTRED = {"ha": "center", "va": "center", "zorder": 5}
_STYLES: dict[str, dict[str, Any]] = {
    "row": {"va": "center", "zorder": 7},
    "highlight": {"weight": "bold", "zorder": 6},
    "cut": {"ha": "center", "va": "bottom", "annotation_clip": False},
    "region": _CENTRED,
    "landmark": _CENTRED,
}
_NORMAL_POINTS = 46
_MOST_UNLIKE_SIDES = 3


def draw_notes(ax: Any, scene: Scene, theme: Theme) -> None:
    box = {"boxstyle": "round,pad=0.2", "facecolor": theme.paper, "linewidth": 0, "alpha": 0.8}
    for note in _those_that_fit(ax, scene):
        colour = theme.words if note.role == "cut" else theme.colour(ACCENT if note.role == "highlight" else INK)
        style = theme.text(points("font.size") if note.role == "row" else small_points(), colour)
        style |= {"ha": "right" if note.offset[0] < 0 else "left", **_STYLES[note.role]}
        if note.role in ("region", "landmark"):
            style["bbox"] = box
        ax.annotate(note.text, note.place, note.offset, textcoords="offset points", **style)


def draw_thumbnails(ax: Any, scene: Scene, theme: Theme) -> None:
    frame, side = {"edgecolor": theme.colour(GREY), "linewidth": 0.5}, 72 * min(layout.axes_size(ax))
    for each in scene.thumbnails:
        image = OffsetImage(each.pixels, zoom=each.size * side / max(each.pixels.shape[:2]), interpolation="nearest")
        box = AnnotationBbox(image, tuple(each.place), pad=0, bboxprops=frame, zorder=4.5)
        box.set_in_layout(False)
        ax.add_artist(box)


def draw_arrow(ax: Any, ends: Array, theme: Theme) -> None:
    arrow = {"arrowstyle": "-|>", "color": theme.colour(ACCENT), "linewidth": 1.8, "shrinkA": 4, "shrinkB": 4}
    arrow |= {"clip_box": ax.bbox, "clip_on": True}  # an end may be outside the window
    ax.annotate("", ends[1], ends[0], arrowprops=arrow, zorder=7, annotation_clip=False, in_layout=False)


def draw_normal(ax: Any, scene: Scene, normal: Normal, theme: Theme) -> Any:
    """The arrow meets the boundary at a right angle on the page. That is along w only where the axes are equal."""
    sides = np.ptp([axis.bounds for axis in scene.axes], axis=1)
    if scene.shape == "solid":
        across = normal.w * sides / np.linalg.norm(normal.w * sides)
        return ax.quiver(
            *normal.foot, *(0.25 * across * sides), color=theme.colour(INK), arrow_length_ratio=0.15, zorder=6
        )
    direction, name = normal.w, "w"
    if scene.shape == "flat" and ax.transScale.is_affine and sides.max() < _MOST_UNLIKE_SIDES * sides.min():
        ax.set_aspect("equal")
    elif scene.shape == "flat":
        direction, name = normal.w * sides / layout.axes_size(ax), "+"
    arrow = {"arrowstyle": "<|-", "color": theme.colour(INK), "linewidth": 1.4, "shrinkA": 1, "shrinkB": 0}
    style = {"ha": "center", "va": "center", "style": "italic", "zorder": 6}
    style |= theme.text(1.1 * points("font.size"), theme.colour(INK))
    offset = _NORMAL_POINTS * direction / np.linalg.norm(direction)
    return ax.annotate(name, normal.foot, offset, textcoords="offset points", arrowprops=arrow, **style)


def _those_that_fit(ax: Any, scene: Scene) -> list[Note]:
    """A region's name must fit within it. A landmark must clear the boundaries, or shrink to its first line."""
    inches, kept, taken = np.array(layout.axes_size(ax)), [], list[Bbox]()
    to_inches = ax.transScale + ax.transLimits + Affine2D().scale(*inches)
    obstacles = _boundaries(scene, to_inches) if any(note.role == "landmark" for note in scene.notes) else []
    for note in scene.notes:
        lines = note.text.split("\n") if note.role == "landmark" else [shortened(note.text)]
        if note.role in ("row", "highlight"):
            kept.append(replace(note, text=lines[0]))
            continue
        for shown in (lines, lines[:1]):
            box = _box(to_inches.transform(note.place), shown)
            cramped = note.role == "region" and note.room <= 0.4 * box.width / inches[0]
            astray = note.role == "landmark" and (
                (box.p0 < 0).any()
                or (box.p1 > inches).any()
                or any(each.intersects(shapely.box(*box.extents)) for each in obstacles)
            )
            if not (cramped or astray or box.count_overlaps(taken)):
                kept.append(replace(note, text="\n".join(shown)))
                taken.append(box)
                break
    return kept


def _box(middle: Array, lines: list[str]) -> Bbox:
    half = np.array([Ruler(small_points()).widest(lines), len(lines) * small_points() * 1.15 / 72]) / 2
    return Bbox([middle - half, middle + half])


def _boundaries(scene: Scene, to_inches: Any) -> list[Any]:
    runs = [lines.runs for lines in scene.lines if lines.role == "boundary" and len(lines.runs[0])]
    kind = shapely.GeometryType.MULTILINESTRING
    return [
        shapely.from_ragged_array(kind, to_inches.transform(xy), (np.r_[starts, len(xy)], np.array([0, len(starts)])))[
            0
        ]
        for xy, starts in runs
    ]
