"""A scene on Matplotlib axes."""

from typing import Any

import numpy as np
from matplotlib.path import Path

from demarcate._draw import layout
from demarcate._draw.axes import add_title, set_axes
from demarcate._draw.contours import draw_levels, draw_shading
from demarcate._draw.legend import Legend
from demarcate._draw.notes import draw_arrow, draw_normal, draw_notes, draw_thumbnails
from demarcate._draw.scales import BendingPatch, keep_limits_on_scale
from demarcate._draw.theme import Theme
from demarcate._scene.outlines import Runs
from demarcate._scene.palette import Marker, Pen
from demarcate._scene.scene import Scene
from demarcate._types import Array

_DEPTHS = {
    "region": 0.5,
    "shading": 0.7,
    "disagreement": 1,
    "hull": 1,
    "cells": 1,
    "rows": 3,
    "error": 3.5,
    "support": 3.6,
    "levels": 3.8,
    "boundary": 4,
    "guide": 4.2,
    "evidence": 5,
    "highlight": 6,
    "handle": 7,
}
_FULL_SIZE = 3.4
"""Markers shrink in axes that are smaller than a square of this many inches."""


def render(ax: Any, scene: Scene, theme: Theme | None = None, legend: Legend | None = None) -> dict[str, Any]:
    """Draw all but the legend and the caption, and return the artists by the names that a Display gives them."""
    theme, legend = theme or Theme.of(ax, scene.styles), legend or Legend()
    if scene.shape != "solid":
        places = np.vstack([np.empty((0, 2)), *(group.places for group in scene.rows)])
        keep_limits_on_scale(ax, [axis.bounds for axis in scene.axes], places)
    set_axes(ax, scene.axes, theme)
    areas = [(area, _add_path(ax, area.rings, area.role, theme.patch(area.fill))) for area in scene.areas]
    lines = {each.role: _add_path(ax, each.runs, each.role, _stroke(each.pen, theme)) for each in scene.lines}
    if scene.shape == "solid":
        from demarcate._draw.faces import draw_faces

        lines["boundary"] = draw_faces(ax, scene, theme)
    rows = [(group, _scatter(ax, group.places[~group.hollow], group.marker, "rows", theme)) for group in scene.rows]
    for group in scene.rows:
        _scatter(ax, group.places[group.hollow], group.hollow_marker, "rows", theme)
    cues = [(each, _scatter(ax, each.places, each.marker, each.role, theme)) for each in scene.cues]
    for arrow in scene.arrows:
        draw_arrow(ax, arrow, theme)
    draw_thumbnails(ax, scene, theme)
    draw_notes(ax, scene, theme)
    if scene.title:
        add_title(ax, scene.title, theme, raised=scene.shape == "strip")

    regions = [(area, patch) for area, patch in areas if area.role == "region"]
    names = {key.fill.colour: key.name for key in scene.legend if key.fill and key.is_class}
    for area, patch in regions:  # for a legend that the user makes
        patch.set_label(names.get(area.fill.colour, str(area.label)).replace("$", r"\$"))
    markers = {part.marker.look: drawn for part, drawn in [*rows, *cues]}  # type: ignore[attr-defined]
    legend.follow({area.fill.colour: patch for area, patch in regions}, markers)
    by_role = {cue.role: drawn for cue, drawn in cues}
    return {
        "fills_": {area.label: patch for area, patch in regions},
        "boundary_": lines.get("boundary"),
        "cells_": lines.get("cells"),
        "rows_": {group.label: drawn for group, drawn in rows if drawn is not None},
        "errors_": by_role.get("error"),
        "highlights_": by_role.get("highlight"),
        "support_": by_role.get("support"),
        "shading_": scene.shading and draw_shading(ax, scene, scene.shading, _DEPTHS["shading"], theme),
        "levels_": scene.levels and draw_levels(ax, scene, scene.levels, _DEPTHS["levels"], theme),
        "normal_": scene.normal and draw_normal(ax, scene, scene.normal, theme),
    }


def _stroke(pen: Pen, theme: Theme) -> dict[str, Any]:
    dashes = "--" if pen.dashed else "-"
    return {"fill": False, "color": theme.colour(pen.colour), "linewidth": pen.width, "linestyle": dashes}


def _add_path(ax: Any, runs: Runs, role: str, style: dict[str, Any]) -> BendingPatch:
    """`add_patch` would walk the path in Python to find its extent, which the window already gives."""
    xy, starts = runs
    codes = np.full(len(xy), Path.LINETO, dtype=Path.code_type)
    codes[starts] = Path.MOVETO
    patch = BendingPatch(Path(xy, codes), snap=False, joinstyle="round", zorder=_DEPTHS[role], in_layout=False, **style)
    ax.add_artist(patch)
    return patch


def _scatter(ax: Any, places: Array, marker: Marker, role: str, theme: Theme) -> Any:
    if not len(places):
        return None
    shrink = np.clip(np.sqrt(np.prod(layout.axes_size(ax))) / _FULL_SIZE, 0.6, 1.0)
    return ax.scatter(
        *places.T,
        s=(shrink * marker.size) ** 2,
        marker=marker.shape,
        facecolors=theme.colour(marker.fill),
        edgecolors=theme.colour(marker.edge),
        linewidths=shrink * marker.edge_width,
        alpha=marker.alpha,
        zorder=_DEPTHS[role],
        **({"depthshade": False} if places.shape[1] == 3 else {}),
    )
