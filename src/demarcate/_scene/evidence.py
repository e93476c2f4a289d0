"""The evidence for a verdict on separability: the classes' hulls, with the margin or the witness."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import shapely

from demarcate._geometry.window import from_shares, half_plane
from demarcate._learn.separability import Separability, SeparabilityTable
from demarcate._scene.captions import shortened
from demarcate._scene.outlines import one_run
from demarcate._scene.palette import ACCENT, GREEN, MUTED, WHITE, Fill, Marker, Pen, Style, marker_size, styles_for
from demarcate._scene.placement import MOST_SHOWN
from demarcate._scene.rows import class_key, class_rows
from demarcate._scene.scene import Area, Axis, Cues, Key, Lines, Scene
from demarcate._tables.wording import format_value
from demarcate._types import Array

_MOST_PANELS = 6
_MOST_IN_EQUATION = 4
_REST = Style("the rest", MUTED, "o")
_SEPARATOR, _MARGIN = Pen(GREEN, 1.2), Pen(GREEN, 0.7, dashed=True)
_SUPPORT, _WITNESS = Marker("o", 10, None, GREEN, 1.2), Marker("o", 10, None, ACCENT, 1.2)
_SHARED_POINT = Marker("*", 14, ACCENT, WHITE, 0.6)


@dataclass(frozen=True, eq=False)
class Flattened:
    """An answer's rows in two dimensions. `line` is the separator there: a unit normal, and then the bias."""

    rows: Array
    signs: Array
    places: Array
    names: list[str]
    line: Array | None


def evidence_scenes(result: Separability | SeparabilityTable, title: str | None) -> list[Scene]:
    """A scene for each pair of classes, first those that cannot be separated."""
    if isinstance(result, Separability):
        scene = _scene(result)
        return [replace(scene, title=title or scene.title)]
    answers = sorted(result.pairwise.values(), key=lambda answer: answer.separable is True)
    scenes = [*map(_scene, answers[:_MOST_PANELS])]
    if left_out := len(answers) - len(scenes):
        scenes[-1] = scenes[-1].adding(caption=[f"{left_out} more pairs are not shown."])
    return scenes


def grounds(answer: Separability) -> str:
    """Why the verdict holds, in a sentence."""
    if answer.witness is not None:
        return f"Averages of {len(answer.witness.rows)} rows put one point in both hulls, so no hyperplane fits."
    if answer.margin is None:
        return f"Undecided: {answer.reason}."
    return f"The {'widest margin' if answer.margin_is_maximal else 'margin'} is {format_value(answer.margin)}."


def with_hull(scene: Scene, places: Array, style: Style) -> Scene:
    ring = one_run(shapely.get_coordinates(shapely.linestrings(np.vstack([places, places[:1]])).convex_hull))
    return scene.adding(
        areas=[Area("hull", ring, Fill(style.colour, opacity=0.19))],
        lines=[Lines("guide", ring, Pen(style.colour, 1.0))],
    )


def with_margin(scene: Scene, answer: Separability, flattened: Flattened) -> Scene:
    if flattened.line is None or answer.margin is None or answer.support is None:
        return scene
    window = np.array([axis.bounds for axis in scene.axes])
    shifts = ((0.0, _SEPARATOR), (answer.margin, _MARGIN), (-answer.margin, _MARGIN))
    support = flattened.places[np.isin(flattened.rows, answer.support)][:MOST_SHOWN]
    return scene.adding(
        lines=[Lines("guide", one_run(_crossing(window, flattened.line, shift)), pen) for shift, pen in shifts],
        cues=[Cues("evidence", support, _SUPPORT)],
        legend=[Key("separator", pen=_SEPARATOR), Key("margin", pen=_MARGIN), Key("support row", marker=_SUPPORT)],
    )


def with_witness(scene: Scene, answer: Separability, flattened: Flattened, styles: list[Style]) -> Scene:
    """`styles` are those of the negative and the positive class."""
    if answer.witness is None:
        return scene
    own = np.searchsorted(flattened.rows, answer.witness.rows)
    places, pens = flattened.places[own], [Pen(styles[int(sign > 0)].colour, 1.3) for sign in flattened.signs[own]]
    point = answer.witness.weights @ places / 2
    return scene.adding(
        lines=[Lines("guide", one_run(np.array([place, point])), pen) for place, pen in zip(places, pens, strict=True)],
        cues=[Cues("evidence", places, _WITNESS), Cues("evidence", point[None], _SHARED_POINT)],
        legend=[Key("witness row", marker=_WITNESS), Key("in both hulls", marker=_SHARED_POINT)],
    )


def flatten(answer: Separability) -> Flattened:
    rows, X, signs, plane, names = answer.rows, answer.X, answer.signs, answer.hyperplane, answer.features
    if X.shape[1] <= 2:
        line = None if plane is None else np.r_[np.r_[plane.normal, 0][:2], -plane.offset]
        return Flattened(rows, signs, X if X.shape[1] == 2 else np.column_stack([X, signs]), names, line)
    sample = slice(None, None, len(X) // MOST_SHOWN + 1)
    centre, spread = X[sample].mean(axis=0), X[sample].std(axis=0)
    scale = np.where(spread > 0, spread, 1.0)
    standard = (X[sample] - centre) / scale
    first = np.linalg.lstsq(standard, signs[sample])[0] if plane is None else plane.w * scale
    first = first / np.linalg.norm(first) if first.any() else np.eye(len(first))[0]
    second = np.linalg.svd(standard - np.outer(standard @ first, first), full_matrices=False)[2][0]
    weights = np.column_stack([first, second]) / scale[:, None]
    places = X @ weights - centre @ weights
    if plane is None:
        return Flattened(rows, signs, places, ["best linear score", "largest remaining spread"], None)
    places[:, 0] = plane.distance(X)
    return Flattened(rows, signs, places, ["distance from the hyperplane", "largest remaining spread"], np.eye(3)[0])


def _scene(answer: Separability) -> Scene:
    flattened, by_label = flatten(answer), styles_for(answer.labels)
    styles = [
        by_label[answer.negative_labels[0]] if len(answer.negative_labels) == 1 else _REST,
        by_label[answer.classes[1]],
    ]
    title = f"{' and '.join(shortened(style.name) for style in styles)}: {answer.verdict}"
    scene = Scene(
        _axes(flattened), styles=by_label, title=title, legend=[*map(class_key, styles)], caption=_caption(answer)
    )
    for sign, label, style in zip((-1, 1), answer.classes, styles, strict=True):
        own = np.flatnonzero(flattened.signs == sign)
        shown = own[:: 2 * len(own) // MOST_SHOWN + 1]
        size, hollow = marker_size(len(flattened.rows)), np.zeros(len(shown), dtype=bool)
        rows = class_rows(label, style, size, flattened.rows[shown], flattened.places[shown], hollow)
        scene = with_hull(scene, flattened.places[own], style).adding(rows=[rows])
    return with_witness(with_margin(scene, answer, flattened), answer, flattened, styles)


def _axes(flattened: Flattened) -> list[Axis]:
    low, high = flattened.places.min(axis=0), flattened.places.max(axis=0)
    padding = np.where(high > low, 0.08 * (high - low), 1.0)
    limits: Any = zip((low - padding).tolist(), (high + padding).tolist(), strict=True)
    axes = [*map(Axis, flattened.names, limits)]
    return axes if len(axes) == 2 else [*axes, Axis("", (-3.0, 3.0), shown=False)]


def _caption(answer: Separability) -> list[str]:
    width = len(answer.features)
    equation = [f"{answer.equation()}."] if answer.separable and width <= _MOST_IN_EQUATION else []
    seen = [f"Seen in a plane through {width} dimensions."] if width > 2 else []
    return [*equation, grounds(answer), *seen]


def _crossing(window: Array, line: Array, shift: float) -> Array:
    """The ends of the line where the score is `shift`. It is cut in shares of the window, whose sides may be unlike."""
    in_shares = np.r_[line[:2] * np.ptp(window, axis=1), line[:2] @ window[:, 0] + line[2] - shift]
    return from_shares(window, half_plane(np.array([[0.0, 1.0], [0.0, 1.0]]), in_shares)[1])
