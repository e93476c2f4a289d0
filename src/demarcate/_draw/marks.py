"""Which rows a picture shows, where, and with which cue."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from demarcate._api.modelled import MOST_JUDGED, UNJUDGED, ModelledTable
from demarcate._api.results import DividedView
from demarcate._draw.truth import UNLABELLED, Truth
from demarcate._errors import InputError
from demarcate._tables.labels import ordered
from demarcate._tables.table import Table
from demarcate._types import Array, Label

MOST_SHOWN = 5000
_FEWEST_PER_CLASS = 50


@dataclass(frozen=True, eq=False)
class Marks:
    """The rows that are drawn. `rows` are their positions in X, and `classes` in the picture's classes.

    `wrong` rows are misclassified. `off_slice` rows are classified rightly, yet lie on another class's colour.
    """

    rows: Array
    places: Array
    classes: Array
    predicted: Array
    wrong: Array
    off_slice: Array
    highlighted: Array
    sampled: bool
    unplaced: int
    outside: int


def row_names(table: Table, rows: Any) -> list[str]:
    """What the user calls the rows at these positions: a frame's own index, or else the positions."""
    rows = np.asarray(rows, dtype=int)
    return [*map(str, rows.tolist() if table.index is None else table.index[rows].to_flat_index().astype(str))]


def classes_shown(results: Sequence[DividedView], truths: Sequence[Truth]) -> list[Label]:
    """The models' classes in their own order, then any that only `y` has."""
    labels = [truth.shown_as(label) for result, truth in zip(results, truths, strict=True) for label in result.classes]
    distinct = list(dict.fromkeys(labels + [label for truth in truths for label in truth.labels]))
    classifier = results[0].modelled.classifier
    return list(ordered(distinct)) if classifier.open_classes or not classifier.supervised else distinct


def place_rows(
    result: DividedView, truth: Truth, classes: list[Label], highlight: Any, columns: Sequence[int] | None
) -> Marks:
    """`columns` are those whose values the axes give, if any do."""
    modelled, section = result.modelled, result.section
    modelled.require_unchanged()
    chosen = _positions(highlight, len(modelled.table))
    rows = _rows_to_show(modelled, truth, chosen)
    values = modelled.table.recoded(section.view.schema, rows)
    places = section.view.project(values) if columns is None else values[:, columns]
    placed = np.isfinite(places).all(axis=1)
    inside = ((places >= section.window[:, 0]) & (places <= section.window[:, 1])).all(axis=1)
    unplaced, outside = int((~placed).sum()), int((placed & ~inside).sum())
    sampled, rows, places = len(rows) < len(modelled.table), rows[inside], places[inside]

    whole_rows = section.view.is_whole
    beneath = result.codes_at(places) if result.exact or not whole_rows else section.codes(places)
    if whole_rows:
        predicted = beneath
    elif len(modelled.table) <= MOST_JUDGED:
        predicted = modelled.sample_codes[rows]
    else:
        predicted = modelled.judge(modelled.table.values[rows])
    judged = predicted != UNJUDGED
    position = np.array([*(classes.index(truth.shown_as(label)) for label in modelled.classifier.labels), UNLABELLED])
    predicted, beneath = position[predicted], position[beneath]
    labelled = np.array([*map(classes.index, truth.labels), UNLABELLED])
    own = predicted if truth.codes is None else labelled[truth.codes[rows]]
    wrong = judged & (own != UNLABELLED) & (own != predicted)
    off_slice = judged & (own == predicted) & (own != beneath)
    for axis in section.view.bands:
        places[:, axis] += np.random.default_rng(axis).uniform(-0.35, 0.35, len(places))
    return Marks(rows, places, own, predicted, wrong, off_slice, np.isin(rows, chosen), sampled, unplaced, outside)


def _rows_to_show(modelled: ModelledTable, truth: Truth, chosen: Array) -> Array:
    """A sample of a large table, with enough of every rare class and all the chosen rows."""
    rows = modelled.table.sample(MOST_SHOWN)
    if truth.codes is not None and len(rows) < len(modelled.table):
        counts = np.bincount(truth.codes[rows] + 1, minlength=len(truth.labels) + 1)[1:]
        rare = [np.flatnonzero(truth.codes == code) for code in np.flatnonzero(counts < _FEWEST_PER_CLASS)]
        chosen = np.concatenate([chosen, *(own[:: len(own) // _FEWEST_PER_CLASS or 1] for own in rare)])
    return np.union1d(rows, chosen)


def _positions(highlight: Any, count: int) -> Array:
    if highlight is None or not np.size(highlight):
        return np.empty(0, dtype=int)
    try:
        return np.arange(count)[np.atleast_1d(np.asarray(highlight))]
    except IndexError as error:
        raise InputError(f"highlight must be positions or a mask for the {count} rows of X ({error}).") from None
