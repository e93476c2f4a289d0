"""A scene on Matplotlib axes."""

from typing import Any

import numpy as np
from matplotlib.lines import Line2D
from matplotlib.patches import Patch
from matplotlib.path import Path

from demarcate._draw import layout
from demarcate._draw.axes import set_axes
from demarcate._draw.contours import draw_levels, draw_shading
from demarcate._draw.notes import draw_arrow, draw_normal, draw_notes
from demarcate._draw.scales import BendingPatch, keep_limits_on_scale
from demarcate._scene.outlines import Runs
from demarcate._scene.palette import WHITE, Fill, Marker, Pen, mixed
from demarcate._scene.scene import Key, Scene
from demarcate._types import Array

_DEPTHS = {
    "region": 0.5,
    "shading": 0.7,
    "disagreement": 1,
    "hull": 1,
    "cells": 1,
    "rows": 3,
    "error": 3.5,
    "levels": 3.8,
    "boundary": 4,
    "guide": 4.2,
    "evidence": 5,
    "highlight": 6,
    "handle": 7,
}


def render(ax: Any, scene: Scene) -> dict[str, Any]:
    """Draw all but the legend and the caption, and return the artists by the names that a Display gives them."""
    if scene.shape != "solid":
        places = np.vstack([np.empty((0, 2)), *(group.places for group in scene.rows)])
        keep_limits_on_scale(ax, [axis.bounds for axis in scene.axes], places)
    set_axes(ax, scene.axes)
    areas = [(area, _add_path(ax, area.rings, area.role, _fill(area.fill))) for area in scene.areas]
    lines = {each.role: _add_path(ax, each.runs, each.role, {"fill": False, **_pen(each.pen)}) for each in scene.lines}
    if scene.shape == "solid":
        from demarcate._draw.faces import draw_faces

        lines["boundary"] = draw_faces(ax, scene)
    rows = {}
    for group in scene.rows:
        rows[group.label] = _scatter(ax, group.places[~group.hollow], group.marker, "rows")
        _scatter(ax, group.places[group.hollow], group.hollow_marker, "rows")
    cues = {each.role: _scatter(ax, each.places, each.marker, each.role) for each in scene.cues}
    for arrow in scene.arrows:
        draw_arrow(ax, arrow)
    draw_notes(ax, scene)
    if scene.title:
        layout.add_title(ax, scene.title)
    return {
        "fills_": {area.label: patch for area, patch in areas if area.role == "region"},
        "boundary_": lines.get("boundary"),
        "cells_": lines.get("cells"),
        "rows_": {label: markers for label, markers in rows.items() if markers is not None},
        "errors_": cues.get("error"),
        "highlights_": cues.get("highlight"),
        "shading_": scene.shading and draw_shading(ax, scene, scene.shading, _DEPTHS["shading"]),
        "levels_": scene.levels and draw_levels(ax, scene, scene.levels, _DEPTHS["levels"]),
        "normal_": scene.normal and draw_normal(ax, scene, scene.normal),
    }


def legend_handle(key: Key) -> tuple[Any, ...]:
    parts: list[Any] = []
    if key.fill:
        parts.append(Patch(**_fill(key.fill)))
    if key.pen:
        parts.append(Line2D([], [], **_pen(key.pen)))
    if marker := key.marker:
        colours: dict[str, Any] = {"mfc": marker.fill or "none", "mec": marker.edge or "none"}
        parts.append(
            Line2D([], [], linestyle="", marker=marker.shape, ms=marker.size, mew=marker.edge_width, **colours)
        )
    return tuple(parts)


def _fill(fill: Fill) -> dict[str, Any]:
    hatching = {"hatch": "////", "edgecolor": fill.hatch} if fill.hatch else {}
    return {"facecolor": (mixed(fill.colour, WHITE, fill.tint), fill.opacity), "linewidth": 0, **hatching}


def _pen(pen: Pen) -> dict[str, Any]:
    return {"color": pen.colour, "linewidth": pen.width, "linestyle": "--" if pen.dashed else "-"}


def _add_path(ax: Any, runs: Runs, role: str, style: dict[str, Any]) -> BendingPatch:
    """`add_patch` would walk the path in Python to find its extent, which the window already gives."""
    xy, starts = runs
    codes = np.full(len(xy), Path.LINETO, dtype=Path.code_type)
    codes[starts] = Path.MOVETO
    patch = BendingPatch(Path(xy, codes), snap=False, joinstyle="round", zorder=_DEPTHS[role], in_layout=False, **style)
    ax.add_artist(patch)
    return patch


def _scatter(ax: Any, places: Array, marker: Marker, role: str) -> Any:
    if not len(places):
        return None
    return ax.scatter(
        *places.T,
        s=marker.size**2,
        marker=marker.shape,
        facecolors=marker.fill or "none",
        edgecolors=marker.edge or "none",
        linewidths=marker.edge_width,
        alpha=marker.alpha,
        zorder=_DEPTHS[role],
        **({"depthshade": False} if places.shape[1] == 3 else {}),
    )
