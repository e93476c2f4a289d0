"""Draw the rows, and name them in the legend."""

from typing import Any

import numpy as np
from matplotlib.lines import Line2D
from matplotlib.patches import Patch

from demarcate._draw.layout import LITERAL, shortened
from demarcate._draw.marks import row_names
from demarcate._draw.palette import ACCENT, INK, MUTED, NO_CLASS, marker_size
from demarcate._draw.scene import Scene
from demarcate._draw.truth import UNLABELLED
from demarcate._types import Array

_MOST_NUMBERED = 12


def draw_rows(ax: Any, scene: Scene, places: Array) -> dict[str, Any]:
    marks, size = scene.marks, marker_size(len(scene.marks.rows))
    crowded = size < 3.5
    flat = {"depthshade": False} if places.shape[1] == 3 else {}

    def scatter(chosen: Array, diameter: float, **style: Any) -> Any:
        return ax.scatter(*places[chosen].T, s=diameter**2, **style, **flat) if chosen.any() else None

    drawn = {}
    styles = [*enumerate(scene.styles.items()), (UNLABELLED, (None, NO_CLASS))]
    for code, (label, style) in sorted(styles, key=lambda item: -(marks.classes == item[0]).sum()):
        own, shape = marks.classes == code, {"marker": style.marker, "zorder": 3}
        diameter = size * (0.88 if style.marker in "sD" else 1.0 if style.marker == "o" else 1.15)
        edge = {"linewidths": 0, "alpha": 0.7} if crowded else {"linewidths": 0.35, "edgecolors": "white"}
        drawn[label] = scatter(own & ~marks.off_slice, diameter, color=style.colour, **shape, **edge)
        scatter(
            own & marks.off_slice, diameter, facecolors="white", edgecolors=style.colour, linewidths=size / 5, **shape
        )
    ring = {"marker": "o", "facecolors": "none", "zorder": 3.5}
    ring_alpha = float(np.clip(7 / np.sqrt(1 + marks.wrong.sum()), 0.3, 0.9))
    wrong = scatter(marks.wrong, 1.9 * size, edgecolors=INK, linewidths=size / 7, alpha=ring_alpha, **ring)
    highlighted = scatter(marks.highlighted, 14, edgecolors=ACCENT, linewidths=1.8, **{**ring, "zorder": 6})
    if not flat and marks.highlighted.sum() <= _MOST_NUMBERED:
        names = row_names(scene.result.modelled.table, marks.rows[marks.highlighted])
        look = {"color": ACCENT, "fontsize": 8.5, "weight": "bold", "zorder": 6, **LITERAL}
        for name, place in zip(names, places[marks.highlighted], strict=True):
            ax.annotate(shortened(name), place, (7, 7), textcoords="offset points", **look)
    rows = {label: artist for label, artist in drawn.items() if artist is not None}
    return {"rows_": rows, "errors_": wrong, "highlights_": highlighted}


def legend_entries(scenes: list[Scene]) -> list[tuple[Any, str]]:
    entries: list[tuple[Any, str]] = []
    for code, style in enumerate(scenes[0].styles.values()):
        swatch: Any = Patch(facecolor=style.pale, linewidth=0)
        if any((scene.marks.classes == code).any() for scene in scenes):
            swatch = (swatch, marker(style.marker, style.colour, "none"))
        entries.append((swatch, shortened(style.name)))
    cues = [
        ("no label", marker(".", MUTED, "none"), lambda marks: marks.classes == UNLABELLED),
        ("misclassified", marker("o", "none", INK, size=9), lambda marks: marks.wrong),
        (scenes[0].hollow_meaning, marker("^", "white", MUTED), lambda marks: marks.off_slice),
        ("highlighted", marker("o", "none", ACCENT, size=10, edge_width=1.8), lambda marks: marks.highlighted),
    ]
    return entries + [(handle, name) for name, handle, has in cues if any(np.any(has(s.marks)) for s in scenes)]


def marker(shape: str, face: str, edge: str, size: float = 5.5, edge_width: float = 0.9) -> Line2D:
    return Line2D([], [], linestyle="", marker=shape, markersize=size, mfc=face, mec=edge, mew=edge_width)
