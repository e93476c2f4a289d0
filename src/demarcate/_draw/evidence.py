"""Draw the evidence for a verdict on separability: the hulls, with the margin or the witness."""

from typing import Any

import numpy as np
import shapely
from matplotlib.lines import Line2D
from matplotlib.patches import Patch

from demarcate._draw import layout
from demarcate._draw.flat import frame_axes
from demarcate._draw.marks import MOST_SHOWN
from demarcate._draw.palette import ACCENT, INK, MUTED, Style, marker_size, styles_for
from demarcate._draw.paths import add_path, polyline
from demarcate._draw.rows import marker
from demarcate._draw.scales import keep_limits_on_scale
from demarcate._draw.sheet import Picture
from demarcate._learn.separability import Separability, SeparabilityTable
from demarcate._tables.wording import format_value
from demarcate._types import Array

_MOST_PANELS = 6
_REST = Style("the rest", MUTED, "o")
_CUES = {
    True: [
        (Line2D([], [], color=INK, linewidth=1.2), "separator"),
        (Line2D([], [], color=INK, linewidth=0.7, linestyle="--"), "margin"),
        (marker("o", "none", INK, size=9), "support row"),
    ],
    False: [
        (marker("o", "none", ACCENT, size=9), "witness row"),
        (marker("*", ACCENT, "white", size=13), "in both hulls"),
    ],
}


def draw_evidence(result: Separability | SeparabilityTable, ax: Any, title: str | None) -> Picture:
    answers = (
        [result]
        if isinstance(result, Separability)
        else sorted(result.pairwise.values(), key=lambda a: a.separable is True)
    )
    left_out, answers = len(answers) - _MOST_PANELS, answers[:_MOST_PANELS]
    styles = styles_for(answers[0].labels)
    pairs = [
        [styles[answer.negative_labels[0]] if len(answer.negative_labels) == 1 else _REST, styles[answer.classes[1]]]
        for answer in answers
    ]
    entries: list[tuple[Any, str]] = [
        ((Patch(facecolor=style.pale), marker(style.marker, style.colour, "none")), layout.shortened(style.name))
        for style in (_REST, *styles.values())
        if any(style in pair for pair in pairs)
    ]
    entries += [cue for verdict, cues in _CUES.items() if any(a.separable is verdict for a in answers) for cue in cues]
    captions = [_caption(answer) for answer in answers]
    captions[-1] += [f"{left_out} more pairs are not shown."] if left_out > 0 else []
    picture, several = Picture(), len(answers) > 1
    axes = picture._lay_out(ax, (3.9, 3.2) if several else (5.2, 4.2), entries, captions, several=several)
    for answer, pair, each in zip(answers, pairs, axes, strict=True):
        _draw(each, answer, pair)
        names = " and ".join(layout.shortened(style.name) for style in pair)
        layout.add_title(each, title if title and len(answers) == 1 else f"{names}: {answer.verdict}")
    return picture


def _caption(answer: Separability) -> list[str]:
    width = len(answer.features)
    seen = [f"Seen in a plane through {width} dimensions."] if width > 2 else []
    if answer.witness is not None:
        return [
            f"Averages of {len(answer.witness.rows)} rows put one point in both hulls, so no hyperplane fits.",
            *seen,
        ]
    if answer.hyperplane is None:
        return [f"Undecided: {answer.reason}.", *seen]
    equation = [f"{answer.equation()}."] if width <= 4 else []
    kind = "The widest margin" if answer.margin_is_maximal else "The margin"
    return [*equation, f"{kind} is {format_value(answer.margin)}.", *seen]


def _draw(ax: Any, answer: Any, styles: list[Style]) -> None:
    rows, X, signs = answer.rows, answer.X, answer.signs
    places, names, line = _flattened(answer, X, signs)
    low, high = places.min(axis=0), places.max(axis=0)
    padding = np.where(high > low, 0.08 * (high - low), 1.0)
    bounds = np.column_stack([low - padding, high + padding])
    keep_limits_on_scale(ax, bounds, places)
    frame_axes(ax, bounds, names, {})
    if X.shape[1] == 1:
        ax.set(yticks=[], ylim=(-3, 3))
    for sign, style in zip((-1, 1), styles, strict=True):
        own = places[signs == sign]
        hull = shapely.get_coordinates(shapely.linestrings(np.vstack([own, own[:1]])).convex_hull)
        add_path(ax, polyline(hull), facecolor=style.colour + "30", edgecolor=style.colour, linewidth=1)
        shown = own[:: 2 * len(own) // MOST_SHOWN + 1]
        ax.scatter(
            *shown.T, s=marker_size(len(X)) ** 2, marker=style.marker, color=style.colour, linewidths=0, zorder=3
        )
    if line is not None:
        w, b, margin = line
        for shift, weight, dashes in ((0, 1.2, "-"), (margin, 0.7, "--"), (-margin, 0.7, "--")):
            along = int(abs(w[0]) * np.ptp(bounds[0]) > abs(w[1]) * np.ptp(bounds[1]))
            ends = np.array([bounds[along] * 3 if X.shape[1] == 1 else bounds[along]] * 2)
            ends[1 - along] = (shift - b - w[along] * ends[along]) / w[1 - along]
            add_path(ax, polyline(ends.T), fill=False, color=INK, linewidth=weight, linestyle=dashes, zorder=4)
        ax.scatter(
            *places[np.isin(rows, answer.support)][:MOST_SHOWN].T, s=110, facecolors="none", edgecolors=INK, zorder=4
        )
    elif answer.witness is not None:
        own = np.searchsorted(rows, answer.witness.rows)
        point = answer.witness.weights @ places[own] / 2
        for place, sign in zip(places[own], signs[own], strict=True):
            spoke = polyline(np.array([place, point]))
            add_path(ax, spoke, fill=False, color=styles[int(sign > 0)].colour, linewidth=1.3, zorder=4)
        ax.scatter(*places[own].T, s=110, facecolors="none", edgecolors=ACCENT, zorder=4)
        ax.scatter(*point, s=220, marker="*", color=ACCENT, edgecolors="white", linewidths=0.6, zorder=5)


def _flattened(
    answer: Separability, X: Array, signs: Array
) -> tuple[Array, list[str], tuple[Array, float, float] | None]:
    """Places in two dimensions, their names, and the separator there as a unit normal, an offset and a margin."""
    plane, names, margin = answer.hyperplane, answer.features, answer.margin or 0.0
    if X.shape[1] <= 2:
        places = X if X.shape[1] == 2 else np.column_stack([X, signs])
        return places, [*names, ""][:2], None if plane is None else (np.r_[plane.normal, 0][:2], -plane.offset, margin)
    sample = slice(None, None, len(X) // MOST_SHOWN + 1)
    centre, scale = X[sample].mean(axis=0), np.where(X[sample].std(axis=0) > 0, X[sample].std(axis=0), 1.0)
    standard = (X[sample] - centre) / scale
    first = np.linalg.lstsq(standard, signs[sample])[0] if plane is None else plane.w * scale
    first = first / np.linalg.norm(first) if first.any() else np.eye(len(first))[0]
    second = np.linalg.svd(standard - np.outer(standard @ first, first), full_matrices=False)[2][0]
    across = X @ (first / scale) - centre @ (first / scale) if plane is None else plane.distance(X)
    places = np.column_stack([across, X @ (second / scale) - centre @ (second / scale)])
    name = "best linear score" if plane is None else "distance from the hyperplane"
    return places, [name, "largest remaining spread"], None if plane is None else (np.array([1.0, 0.0]), 0.0, margin)
