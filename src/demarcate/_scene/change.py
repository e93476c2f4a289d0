"""The scene of a row and its nearest point of another class."""

from dataclasses import replace

import numpy as np

from demarcate._api.framing import along
from demarcate._api.modelled import ModelledTable
from demarcate._api.nearest_result import Nearest
from demarcate._api.regions import divide_flat
from demarcate._api.results import Regions, ViewResult
from demarcate._errors import InputError
from demarcate._forms.view import Section, View
from demarcate._geometry.flat import Flat
from demarcate._scene.captions import first_few
from demarcate._scene.palette import ACCENT, INK, WHITE, Marker
from demarcate._scene.placement import place_rows
from demarcate._scene.regions import Layers, regions_scene
from demarcate._scene.scene import Cues, Note, Scene
from demarcate._scene.truth import read_truth
from demarcate._tables.table import Table
from demarcate._tables.wording import format_value
from demarcate._types import Array, Rows

_MOST_NAMED = 4
_ROW, _POINT = Marker("o", 7.4, INK, INK, 1.8), Marker("o", 7.4, WHITE, ACCENT, 1.8)


def change_scene(found: Nearest, row: int, X: Rows | None, y: object) -> tuple[Scene, Regions]:
    found.modelled.require_unchanged()
    if not found.changes(row):
        raise InputError(f"Row {row} has no other point to draw. {found.describe(row)}.")
    ends, no_rows = _ends(found, row), Table(found.modelled.schema, np.empty((0, len(found.scale))))
    modelled = replace(found.modelled, table=no_rows) if X is None else found.modelled.with_rows(X)
    truth = read_truth(modelled, y)
    section, axes = _holding_both(modelled, ends, found.scale)
    result = divide_flat(modelled, section)
    scene = regions_scene(result, place_rows(result, truth, axes=axes), Layers(normal=False))
    caption = [
        f"{found.describe(row, _MOST_NAMED)}.",
        distance_note(found, row),
        *_view_notes(section.view, axes, ends),
    ]
    start, end = places = change_places(found, row, result)
    away = 9 * np.sign(start - end) + [0, 9 * (start[1] == end[1])]
    name = Note("row", start, f"row {found.modelled.table.row_names([row])[0]}", (away[0], away[1]))
    scene = scene.adding(cues=change_cues(places), arrows=[places], notes=[name])
    return replace(scene, caption=[*caption, *scene.caption]), result


def change_places(found: Nearest, row: int, result: ViewResult) -> Array:
    """The places in a view of a row and of its nearest point, or of the row twice if it has none."""
    view = result.section.view
    places = view.project(Table(found.modelled.schema, _ends(found, row)).recoded(view.schema))
    return np.column_stack([places, [0.5, 0.5]])[:, :2]


def change_cues(places: Array) -> list[Cues]:
    return [Cues("handle", places[:1], _ROW), Cues("handle", places[1:], _POINT)]


def distance_note(found: Nearest, row: int) -> str:
    """The distance of the nearest point, and that of the rounded change if it reads differently."""
    least, rounded = (format_value(float(each[row])) for each in (found.distance, found.rounded_distance))
    proof = "proved nearest" if found.status[row] == "optimal" else "the nearest found"
    remark = "" if rounded == least else f"; {rounded} with the values rounded"
    return f"{found.measure}: {least}, {proof}{remark}."


def _ends(found: Nearest, row: int) -> Array:
    start = found.modelled.table.values[row]
    return np.array([start, found.values[row] if found.changes(row) else start])


def _holding_both(modelled: ModelledTable, ends: Array, scale: Array) -> tuple[Section, list[int]]:
    """A view whose axes are two columns, the most changed first. Other changed numbers move in step with the first."""
    schema, (row, point) = modelled.schema, ends
    changed = np.flatnonzero((row != point) & ~np.isnan(point))
    numbers = np.flatnonzero(~schema.categorical & np.isfinite(row))
    step = np.where(np.isin(np.arange(len(row)), numbers), np.nan_to_num(point - row) / scale, 0)
    numbers = numbers[np.argsort(-np.abs(step[numbers]), kind="stable")]
    reach = 1.6 * (np.linalg.norm(step) or 1.0)
    changed = changed[np.argsort(-np.abs(step[changed]), kind="stable")].tolist()
    spare = _by_effect(modelled, point, numbers, reach * scale) if len(changed) < 2 else []
    axes = list(dict.fromkeys([*changed, *spare]))[:2]
    middle = np.where(np.isfinite(row), ends.mean(axis=0), point)[axes]
    half = np.where(step[axes] != 0, 1.6 * np.abs(point - row)[axes], reach * scale[axes])
    half = np.maximum(half, 1e-9 * np.abs(middle))
    window = np.where(schema.categorical[axes, None], np.nan, np.c_[middle - half, middle + half])
    section = along(modelled, axes, point, window)
    if not (followers := [position for position in changed[2:] if step[position]]):
        return section, axes
    origin, directions = section.view.flat.origin.copy(), section.view.flat.directions.copy()
    directions[0, followers] = (point - row)[followers] / (point - row)[axes[0]]
    origin[followers] -= directions[0, followers] * point[axes[0]]
    units = np.where(np.isin(np.arange(len(row)), axes), 1.0, np.inf)  # so a row's place depends on the axes alone
    view = View(section.view.schema, Flat(origin, directions, units), section.view.names)
    return Section.of(modelled.predictor, view, section.window), axes


def _view_notes(view: View, axes: list[int], ends: Array) -> list[str]:
    """What the axes do not tell of a change."""
    changed, names = np.flatnonzero((ends[0] != ends[1]) & ~np.isnan(ends[1])), [c.name for c in view.schema.columns]
    followers = [names[position] for position in view.flat.moving if position not in axes]
    held = [names[position] for position in changed if position not in view.flat.moving]
    notes = [f"Moving in step with {names[axes[0]]}: {first_few(followers, _MOST_NAMED)}."] if followers else []
    if held:
        notes.append(f"The row itself is off this view, which has the new {first_few(held, _MOST_NAMED)}.")
    return notes


def _by_effect(modelled: ModelledTable, point: Array, numbers: Array, reach: Array) -> list[int]:
    """Number columns, first those along which the class changes most near the point."""
    columns, offsets = numbers[:64], np.linspace(-1, 1, 8)
    probes = np.tile(point, (len(columns), len(offsets), 1))
    probes[np.arange(len(columns)), :, columns] += reach[columns, None] * offsets
    try:
        codes = (
            modelled.predictor.widened(numbers)
            .codes(probes.reshape(-1, len(point)))
            .reshape(len(columns), len(offsets))
        )
    except InputError:
        return columns.tolist()
    return columns[np.argsort(-(np.diff(codes) != 0).sum(axis=1), kind="stable")].tolist()
