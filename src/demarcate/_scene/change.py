"""A row and its nearest point of another class: as a scene, as images, and in words."""

from dataclasses import dataclass, replace

import numpy as np

from demarcate._api.nearest_result import Nearest
from demarcate._api.regions import divide_flat
from demarcate._api.results import Regions, ViewResult
from demarcate._domain.domain import FREE
from demarcate._errors import InputError
from demarcate._scene.captions import first_few, shortened
from demarcate._scene.change_view import ChangeView, view_of_change
from demarcate._scene.images import ImageLayout, largest_change, shown_pixels
from demarcate._scene.palette import ACCENT, INK, WHITE, Marker
from demarcate._scene.placement import place_rows
from demarcate._scene.regions import Layers, regions_scene
from demarcate._scene.scene import Cues, Note, Scene
from demarcate._scene.truth import read_truth
from demarcate._tables.table import Table
from demarcate._tables.wording import format_value
from demarcate._types import Array, Rows

_MOST_NAMED = 4
_EDGE = 0.15
_ROW, _POINT = Marker("o", 7.4, INK, INK, 1.8), Marker("o", 7.4, WHITE, ACCENT, 1.8)


@dataclass(frozen=True, eq=False)
class ImageChange:
    """Two RGB images, the change of each pixel in its own units, and a title for each of the three."""

    original: Array
    changed: Array
    difference: Array
    titles: tuple[str, str, str]


def are_routes(found: Nearest) -> bool:
    """Whether there are several answers for a row, as `alternatives` gives."""
    return bool((found.route > 1).any())


def answer_names(found: Nearest, rows: Array) -> list[str]:
    names = [shortened(f"row {found.index[row]}") for row in rows]
    return (
        [f"{name}, route {n}" for name, n in zip(names, found.route[rows], strict=True)] if are_routes(found) else names
    )


def change_scene(found: Nearest, row: int, X: Rows | None, y: object) -> tuple[Scene, Regions]:
    found.modelled.require_unchanged()
    ends = _distinct_ends(found, row)
    no_rows = Table(found.modelled.schema, ends[:0])
    modelled = replace(found.modelled, table=no_rows) if X is None else found.modelled.with_rows(X)
    truth, view = read_truth(modelled, y), view_of_change(modelled, ends, found.scale, found.domain)
    result = divide_flat(modelled, view.section)
    scene = regions_scene(
        result, place_rows(result, truth, axes=view.axes), Layers(levels=_goal(found, row), normal=False)
    )
    caption = [f"{found.describe(row, _MOST_NAMED)}.", distance_note(found, row), *_view_notes(view)]
    start, end = places = change_places(found, row, result)
    away = 9 * np.sign(start - end) + [0, 9 * (start[1] == end[1])]
    share = (start[0] - result.bounds[0][0]) / np.ptp(result.bounds[0])
    if not _EDGE < share < 1 - _EDGE:  # the name would leave the window
        away[0] = 9 * np.sign(0.5 - share)
    name = Note("row", start, f"row {found.index[row]}", (away[0], away[1]))
    scene = scene.adding(cues=change_cues(places), arrows=[places], notes=[name])
    return replace(scene, caption=[*caption, *scene.caption]), result


def image_change(found: Nearest, row: int, layout: ImageLayout) -> ImageChange:
    """Both images share one range from black to white, which holds them and the domain."""
    original, changed = both = layout.images(_distinct_ends(found, row))
    pixel = next(iter(found.domain.values()))
    known = np.r_[both[np.isfinite(both)], [end for end in (pixel.low, pixel.high) if end is not None]]
    low, high, difference = known.min(), known.max(), largest_change(original, changed)
    distance, most = (format_value(float(f"{each:.3g}")) for each in (found.distance[row], np.abs(difference).max()))
    titles = (
        f"{answer_names(found, np.array([row]))[0]}\nclass {shortened(str(found.original[row]))}",
        f"changed by {distance}\nclass {shortened(str(found.labels[row]))}",
        f"difference\nup to ±{most}",
    )
    return ImageChange(shown_pixels(original, low, high), shown_pixels(changed, low, high), difference, titles)


def change_places(found: Nearest, row: int, result: ViewResult) -> Array:
    """The places in a view of a row and of its nearest point, or of the row twice if it has none."""
    view = result.section.view
    places = view.project(Table(found.modelled.schema, _ends(found, row)).recoded(view.schema))
    return np.column_stack([places, [0.5, 0.5]]) if view.dim == 1 else places


def change_cues(places: Array) -> list[Cues]:
    return [Cues("handle", places[:1], _ROW), Cues("handle", places[1:], _POINT)]


def distance_note(found: Nearest, row: int, rounded: bool = True) -> str:
    """The distance of the nearest point, and that of the `rounded` change if it reads differently."""
    least = format_value(float(found.distance[row]))
    shown = format_value(float(found.rounded_distance[row])) if rounded else least
    best = "cheapest of its kind" if found.route[row] > 1 else "nearest"
    proof = f"proved {best}" if found.status[row] == "optimal" else f"the {best} found"
    remark = "" if shown == least else f"; {shown} with the values rounded"
    return f"{found.measure}: {least}, {proof}{within(found)}{remark}."


def within(found: Nearest) -> str:
    """The words that say what a proof holds for."""
    return "" if found.domain.source == FREE else f" within {found.domain.source}"


def _goal(found: Nearest, row: int) -> float | None:
    """The level curve that a point had to reach. With two classes, levels are the second's probabilities."""
    labels = found.modelled.classifier.labels
    if found.threshold is None or not 0 < found.threshold < 1:
        return None
    return 1 - found.threshold if len(labels) == 2 and found.labels[row] == labels[0] else found.threshold


def _ends(found: Nearest, row: int) -> Array:
    """The row and its point, or the row twice if it has none."""
    start = found.modelled.table.values[row]
    return np.array([start, found.values[row] if np.isfinite(found.distance[row]) else start])


def _distinct_ends(found: Nearest, row: int) -> Array:
    if not -len(found) <= row < len(found):
        raise InputError(f"There is no row {row}: positions run from 0 to {len(found) - 1}.")
    ends = _ends(found, row)
    if np.array_equal(ends[0], ends[1], equal_nan=True):
        raise InputError(f"Row {row} has no other point to draw. {found.describe(row)}.")
    return ends


def _view_notes(view: ChangeView) -> list[str]:
    """What the axes do not tell of a change."""
    notes, leader = [], view.section.view.names[0]
    if view.followers:
        notes.append(f"Moving in step with {leader}: {first_few(view.followers, _MOST_NAMED)}.")
    if view.held:
        notes.append(f"The row itself is off this view, which has the new {first_few(view.held, _MOST_NAMED)}.")
    return notes
