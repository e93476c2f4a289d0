"""The rows of a scene: their markers, the cues over them, and the keys for both."""

from dataclasses import replace

import numpy as np

from demarcate._scene.palette import ACCENT, INK, MUTED, NO_CLASS, WHITE, Marker, Style, marker_size
from demarcate._scene.placement import Placement
from demarcate._scene.scene import ClassRows, Cues, Key, Note, Scene
from demarcate._scene.truth import UNLABELLED
from demarcate._types import Array, Label

_MOST_NAMED = 12
_CROWDED_BELOW = 3.5
_HIGHLIGHT = Marker("o", 14, None, ACCENT, 1.8)


def with_rows(scene: Scene, placement: Placement) -> Scene:
    places, size = _spread(scene, placement), marker_size(len(placement.rows))
    styles = [*enumerate(placement.styles.items()), (UNLABELLED, (None, NO_CLASS))]
    groups = [
        class_rows(label, style, size, placement.rows[own], places[own], placement.off_slice[own])
        for code, (label, style) in styles
        if (own := placement.classes == code).any()
    ]
    groups.sort(key=lambda group: -len(group.rows))  # so that rare classes lie on top
    ring_alpha = float(np.clip(7 / np.sqrt(1 + placement.wrong.sum()), 0.3, 0.9))
    cues = [
        Cues("error", places[placement.wrong], Marker("o", 1.9 * size, None, INK, size / 7, ring_alpha)),
        Cues("highlight", places[placement.highlighted], _HIGHLIGHT),
    ]
    notes = []
    if scene.shape != "solid" and placement.highlighted.sum() <= _MOST_NAMED:
        names = placement.table.row_names(placement.rows[placement.highlighted])
        notes = [Note("highlight", place, name, (7, 7)) for name, place in zip(names, cues[1].places, strict=True)]
    return replace(scene, styles=placement.styles).adding(
        rows=groups, cues=[cue for cue in cues if len(cue.places)], notes=notes, legend=_keys(placement)
    )


def class_rows(label: Label | None, style: Style, size: float, rows: Array, places: Array, hollow: Array) -> ClassRows:
    diameter = size * (0.88 if style.marker in "sD" else 1.0 if style.marker == "o" else 1.15)  # for equal ink
    if size < _CROWDED_BELOW:
        marker = Marker(style.marker, diameter, style.colour, alpha=0.7)
    else:
        marker = Marker(style.marker, diameter, style.colour, WHITE, 0.35)
    outlined = replace(marker, fill=WHITE, edge=style.colour, edge_width=size / 5, alpha=1.0)
    return ClassRows(label, rows, places, marker, hollow, outlined)


def class_key(style: Style, has_rows: bool = True) -> Key:
    return Key(style.name, style.fill(), marker=Marker(style.marker, 5.5, style.colour) if has_rows else None)


def _keys(placement: Placement) -> list[Key]:
    present = set(np.unique(placement.classes).tolist())
    keys = [class_key(style, code in present) for code, style in enumerate(placement.styles.values())]
    off_slice = "off the slice" if placement.truth.codes is None else "right, off the slice"
    cues = [
        (UNLABELLED in present, NO_CLASS.name, Marker(NO_CLASS.marker, 5.5, NO_CLASS.colour)),
        (placement.wrong.any(), "misclassified", Marker("o", 9, None, INK, 0.9)),
        (placement.off_slice.any(), off_slice, Marker("^", 5.5, WHITE, MUTED, 0.9)),
        (placement.highlighted.any(), "highlighted", replace(_HIGHLIGHT, size=10)),
    ]
    return keys + [Key(name, marker=marker, any_shape=name == off_slice) for shown, name, marker in cues if shown]


def _spread(scene: Scene, placement: Placement) -> Array:
    """Rows are scattered across their band, and on a strip across a lane for each class."""
    places = placement.places.copy()
    for position, axis in enumerate(scene.axes):
        if axis.bands:
            places[:, position] += np.random.default_rng(position).uniform(-0.35, 0.35, len(places))
    if scene.shape != "strip":
        return places
    present, lane = np.unique(placement.classes, return_inverse=True)
    scatter = np.random.default_rng(1).uniform(-0.3, 0.3, len(lane))
    return np.column_stack([places, 0.95 - 0.9 * (lane + 0.5 + scatter) / max(len(present), 1)])
