"""What makes a map readable without axes: the values that stand out at some places, or thumbnails.

Sizes are shares of the window. A renderer leaves out whatever no longer fits on a smaller page.
"""

import re
from collections.abc import Sequence
from statistics import mode
from typing import NamedTuple

import numpy as np
import shapely
from scipy.spatial import KDTree

from demarcate._api.results import Regions
from demarcate._scene.captions import shortened
from demarcate._scene.images import ImageLayout, image_layout, shown_pixels
from demarcate._scene.placement import Placement
from demarcate._scene.scene import Note, Thumbnail
from demarcate._tables.columns import Column
from demarcate._types import Array

_PLACES_A_SIDE = 40
_NEIGHBOURS = 12
_MOST_ROWS = 2000
_LINES = 2
_NOTABLE = 0.55
"""In standard deviations of ranks: how far the rows around a place must be from the usual, for a column to be named."""

_ANY_COLUMN = 0.15
"""The weight of a column that says nothing of the class. One that sets the class apart has 1 or more."""

_LONGEST_NAME = 22
_LETTER, _LINE, _PADDING = 0.0125, 0.034, 0.02
_THUMBNAIL = 0.07
_MOST_LABELS, _MOST_THUMBNAILS = 9, 24
_ROW_COST = 0.004
"""How much room a place gives up for each row in a thousand that lies under it."""


class Landmarks(NamedTuple):
    """`unlabelled` names the classes that have no room for a label, each with what most often stands out there."""

    notes: Sequence[Note] = ()
    thumbnails: Sequence[Thumbnail] = ()
    unlabelled: Sequence[tuple[str, str]] = ()


def landmarks(result: Regions, placement: Placement, names: Sequence[Note] = ()) -> Landmarks:
    """Labels or thumbnails, which keep clear of the boundaries, of each other and of the regions' `names`."""
    layer, drawn = result.modelled.layer, slice(None, None, len(placement.rows) // _MOST_ROWS + 1)
    table = placement.table if layer is None else layer.source
    rows, row_places = placement.rows[drawn], placement.places[drawn]
    if len(rows) < _NEIGHBOURS:
        return Landmarks()
    page = _Page(result, row_places, names)
    if (layout := image_layout(table)) is not None:
        chosen = page.choose(np.full((len(page.places), 2), _THUMBNAIL), _MOST_THUMBNAILS)
        images = _thumbnails(layout, table.values[rows], page.neighbours[chosen, 0])
        return Landmarks(
            thumbnails=[Thumbnail(*each, _THUMBNAIL) for each in zip(page.places[chosen], images, strict=True)]
        )
    # Nothing leads back from an inner layer to the user's columns, so there a row nearby speaks for the place.
    schema = result.section.view.schema if layer is None else table.schema
    values = table.recoded(schema, rows)
    there = result.section.view.lift(page.places) if layer is None else values[page.neighbours[:, 0]]
    texts = _standing_out(schema.columns, values, there, page)
    topics = [lines and lines[0].partition(" ≈ ")[0] for lines in texts]
    for narrower in (lambda lines: lines[:1], lambda lines: _wrapped(*lines)):
        fits = page.is_clear(np.array([*map(_size, texts)]))
        texts = [lines if own or not lines else narrower(lines) for lines, own in zip(texts, fits, strict=True)]
    chosen = page.choose(np.array([*map(_size, texts)]), _MOST_LABELS, topics)
    unlabelled = [
        (placement.style(result.modelled.classifier.labels[code]).name, str(mode(own)))
        for code in np.setdiff1d(page.codes, page.codes[chosen])
        if (own := [topics[n] for n in np.flatnonzero(page.usable & (page.codes == code)) if topics[n]])
    ]
    return Landmarks([Note("landmark", page.places[n], "\n".join(texts[n])) for n in chosen], unlabelled=unlabelled)


def _wrapped(line: str) -> tuple[str, ...]:
    return tuple(re.split(r" (?=[≈=] )", line, maxsplit=1))


def _size(lines: Sequence[str]) -> tuple[float, float]:
    return max(map(len, lines), default=0) * _LETTER + _PADDING, len(lines) * _LINE + _PADDING / 2


class _Page:
    """A grid of `places`, each with its class and the nearest rows that lie on that class's colour."""

    def __init__(self, result: Regions, row_places: Array, names: Sequence[Note]) -> None:
        low, sides = np.min(result.bounds, axis=1), np.ptp(result.bounds, axis=1)
        steps = (np.arange(_PLACES_A_SIDE) + 0.5) / _PLACES_A_SIDE
        self.centres = np.stack(np.meshgrid(steps, steps), axis=-1).reshape(-1, 2)
        self.places, rows = low + sides * self.centres, (row_places - low) / sides
        self.codes, self.row_codes = result.codes_at(self.places), result.codes_at(row_places)
        # A third coordinate keeps the classes far apart.
        tree, points = KDTree(np.c_[rows, 9 * self.row_codes]), np.c_[self.centres, 9 * self.codes]
        distances, self.neighbours = tree.query(points, _NEIGHBOURS)
        self.usable = distances[:, 0] < 0.25

        lines = [shapely.transform(each, lambda xy: (xy - low) / sides) for each in result.boundaries.values()]
        named = [_boxes((each.place - low) / sides, np.array(_size([each.text]))) for each in names]
        self.obstacles = shapely.GeometryCollection([shapely.box(0, 0, 1, 1).boundary, *lines, *named])
        shapely.prepare(self.obstacles)
        room = KDTree(shapely.get_coordinates(shapely.segmentize(self.obstacles, 0.01))).query(self.centres)[0]
        covered = tree.query_ball_point(points, 0.04, return_length=True) * 1000 / len(rows)
        self.merit = np.minimum(room, 0.1) - _ROW_COST * covered - 0.3 * distances[:, 0]

    def class_contrast(self, of_rows: Array) -> Array:
        """For each place, the mean over its class's rows less that over the others."""
        counts, sums = (np.bincount(self.row_codes, each, self.codes.max() + 1) for each in (None, of_rows))
        others = (sums.sum() - sums) / (counts.sum() - counts).clip(1)
        return np.where(counts < counts.sum(), sums / counts.clip(1) - others, 0.0)[self.codes]

    def is_clear(self, sizes: Array) -> Array:
        return np.asarray(~shapely.intersects(self.obstacles, _boxes(self.centres, sizes)))

    def choose(self, sizes: Array, most: int, topics: Sequence[object] | None = None) -> list[int]:
        """Classes take turns at their best place. One does not get the same `topic` twice, or an empty one."""
        free = self.usable & self.is_clear(sizes)
        free &= True if topics is None else np.array([*map(bool, topics)])
        chosen: list[int] = []
        turns, apart = np.zeros(self.codes.max() + 1), np.full(len(sizes), 0.3)
        while free.any() and len(chosen) < most:
            best = int(np.argmax(np.where(free, self.merit + apart - 9 * turns[self.codes], -np.inf)))
            chosen.append(best)
            turns[self.codes[best]] += 1
            offsets, alike = np.abs(self.centres - self.centres[best]), self.codes == self.codes[best]
            apart = np.where(alike, np.minimum(apart, np.hypot(*offsets.T)), apart)
            free &= (offsets > (sizes + sizes[best]) / 2 + np.where(alike, 0.07, 0.01)[:, None]).any(axis=1)
            if topics is not None:
                free &= ~(alike & np.array([topic == topics[best] for topic in topics]))
        return chosen


def _boxes(centres: Array, sizes: Array) -> Array:
    return np.asarray(shapely.box(*(centres - sizes / 2).T, *(centres + sizes / 2).T))[()]


def _thumbnails(layout: ImageLayout, values: Array, chosen: Array) -> list[Array]:
    finite = values[np.isfinite(values)]
    low, high = finite.min(initial=np.inf), finite.max(initial=-np.inf)
    return [shown_pixels(image, low, high) for image in layout.images(values[chosen])]


def _standing_out(columns: Sequence[Column], values: Array, there: Array, page: _Page) -> list[tuple[str, ...]]:
    """For each place, lines that state its own values where they are unusual, above all in its class's own way."""
    measured = [
        (_unusual_number if column.categories is None else _unusual_category)(own, own_there, page)
        for column, own, own_there in zip(columns, values.T, there.T, strict=True)
    ]
    unusual, contrast = np.transpose(measured, (1, 2, 0))
    scores = (np.abs(unusual) > _NOTABLE) * np.abs(unusual) * (_ANY_COLUMN + (contrast * np.sign(unusual)).clip(0))
    strongest = np.argsort(-scores, axis=1, kind="stable")[:, :_LINES]
    return [
        tuple(_line(columns[p], there[place, p], unusual[place, p]) for p in positions if scores[place, p])
        for place, positions in enumerate(strongest)
    ]


def _unusual_number(values: Array, there: Array, page: _Page) -> tuple[Array, Array]:
    """How high or low the rows around each place rank, but no further than its own value does; and its class's rows."""
    present = np.isfinite(values)
    if not present.any():
        return np.zeros(len(there)), np.zeros(len(there))
    ordered = np.sort(values[present])
    ranks, own = np.where(present, _rank_scores(ordered, values), 0.0), _rank_scores(ordered, there)
    around = ranks[page.neighbours].mean(axis=1)
    agreed = (own * around > 0) & (own * (there - np.median(ordered)) > 0)
    return np.where(agreed, np.sign(own) * np.minimum(np.abs(own), np.abs(around)), 0.0), page.class_contrast(ranks)


def _rank_scores(ordered: Array, values: Array) -> Array:
    """Ranks with a mean of 0 and a standard deviation of about 1. Ties count as half."""
    ranks = (np.searchsorted(ordered, values) + np.searchsorted(ordered, values, "right")) / (2 * len(ordered))
    return np.asarray((ranks - 0.5) * np.sqrt(12))


def _unusual_category(values: Array, there: Array, page: _Page) -> tuple[Array, Array]:
    """How much more common each place's own category is around it than overall; and in its class than in others."""
    around, overall, contrast = (values[page.neighbours] == there[:, None]).mean(axis=1), *np.zeros((2, len(there)))
    for code in np.unique(there[around > 0.5]):
        overall[there == code] = (values == code).mean()
        contrast[there == code] = page.class_contrast(values == code)[there == code]
    return np.where(around > 0.5, 2 * (around - overall).clip(0), 0.0), 2 * contrast


def _line(column: Column, value: float, score: float) -> str:
    name = shortened(column.name, _LONGEST_NAME)
    if column.categories is not None:
        return f"{name} = {shortened(str(column.decode(value)), _LONGEST_NAME)}"
    if column.timing is not None:
        whole_days = column.decode(float(np.rint(value)) if column.kind == "date" else value)
        text = str(whole_days).removesuffix(" 00:00:00")
    else:
        text = f"{float(f'{value:.3g}'):.12g}".replace("-", "−")
    return f"{'↑' if score > 0 else '↓'} {name} ≈ {text}"
