"""Which rows a picture shows, where, and with which cue."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from demarcate._api.compare import Comparison
from demarcate._api.modelled import MOST_JUDGED, UNJUDGED, ModelledTable
from demarcate._api.results import DividedView
from demarcate._errors import InputError
from demarcate._scene.palette import Style, styles_for
from demarcate._scene.truth import UNLABELLED, Truth
from demarcate._tables.blocks import at_once
from demarcate._tables.columns import Column
from demarcate._tables.labels import ordered
from demarcate._tables.table import Table
from demarcate._types import Array, Label

MOST_SHOWN = 5000
_FEWEST_PER_CLASS = 50


@dataclass(frozen=True, eq=False)
class Placement:
    """The rows that are drawn. `rows` are their positions in `table`; `classes` and `predicted` positions in `styles`.

    `columns` are those whose values the `places` are, if any. `wrong` rows are misclassified, and `off_slice` rows
    are classified rightly, yet lie on another class's colour. The last three count rows that are not drawn:
    where there are `columns` among all rows, and otherwise within the sample. `table` stands for `total` rows.
    """

    table: Table
    truth: Truth
    styles: dict[Label, Style]
    columns: list[Column]
    rows: Array
    places: Array
    classes: Array
    predicted: Array
    wrong: Array
    off_slice: Array
    highlighted: Array
    total: int
    unsampled: int
    unplaced: int
    outside: int

    def style(self, label: Label) -> Style:
        """The look of one of the model's classes."""
        return self.styles[self.truth.shown_as(label)]


def classes_shown(results: Sequence[DividedView], truths: Sequence[Truth]) -> list[Label]:
    """The models' classes in their own order, then any that only `y` has."""
    labels = [truth.shown_as(label) for result, truth in zip(results, truths, strict=True) for label in result.classes]
    distinct = list(dict.fromkeys(labels + [label for truth in truths for label in truth.labels]))
    classifier = results[0].modelled.classifier
    return list(ordered(distinct)) if classifier.open_classes or not classifier.supervised else distinct


def place_rows(
    result: DividedView,
    truth: Truth,
    classes: list[Label] | None = None,
    highlight: Any = None,
    axes: Sequence[int] | None = None,
) -> Placement:
    """`classes` are all that the picture shows. `axes` are the columns that an oblique view was built to measure."""
    modelled, view, window = result.modelled, result.section.view, result.section.window
    modelled.require_unchanged()
    classes, axes = classes or classes_shown([result], [truth]), axes or view.axes
    chosen = _positions(highlight, len(modelled.table))
    sample = _rows_to_show(modelled, truth, chosen)
    values = modelled.table.recoded(view.schema, sample)
    places = view.project(values) if axes is None else values[:, axes]
    placed, inside = _placed_and_inside(places.T, window)
    rows, places = sample[inside], places[inside]
    if axes is not None and len(sample) < len(modelled.table):  # a sample would miss the outliers
        whole = modelled.table.recoded(view.schema)
        placed, inside = _placed_and_inside([whole[:, axis] for axis in axes], window)

    codes = _predicted_and_beneath(result, rows, places)
    of_model = np.array([*(classes.index(truth.shown_as(label)) for label in modelled.classifier.labels), UNLABELLED])
    of_y = np.array([*map(classes.index, truth.labels), UNLABELLED])
    predicted, beneath = of_model[codes]
    own, judged = predicted if truth.codes is None else of_y[truth.codes[rows]], codes[0] != UNJUDGED
    return Placement(
        table=modelled.table,
        truth=truth,
        styles=styles_for(classes),
        columns=[view.schema.columns[position] for position in axes or ()],
        rows=rows,
        places=places,
        classes=own,
        predicted=predicted,
        wrong=judged & (own != UNLABELLED) & (own != predicted),
        off_slice=judged & (own == predicted) & (own != beneath),
        highlighted=np.isin(rows, chosen),
        total=modelled.total,
        unsampled=len(modelled.table) - len(sample),
        unplaced=int((~placed).sum()),
        outside=int((placed & ~inside).sum()),
    )


def place_compared_rows(comparison: Comparison, truth: Truth, highlight: Any = None) -> Placement:
    return place_rows(comparison.a, truth, classes_shown([comparison.a, comparison.b], [truth, truth]), highlight)


def _placed_and_inside(coordinates: Sequence[Array] | Array, window: Array) -> tuple[Array, Array]:
    """From the rows' coordinates on each axis. One axis at a time is several times quicker on a large table."""
    placed, inside = np.ones((2, len(coordinates[0])), dtype=bool)
    for own, (low, high) in zip(map(np.ascontiguousarray, coordinates), window, strict=True):
        placed &= np.isfinite(own)
        inside &= (own >= low) & (own <= high)
    return placed, inside


def _predicted_and_beneath(result: DividedView, rows: Array, places: Array) -> Array:
    """The model's code for each whole row, and then for its place in the view."""
    modelled = result.modelled
    if result.section.view.is_whole:
        return np.tile(result.codes_at(places) if result.exact else result.section.codes(places), (2, 1))
    all_judged = len(modelled.table) <= at_once(modelled.table.values, MOST_JUDGED)
    predicted = modelled.sample_codes[rows] if all_judged else modelled.judge(modelled.table.values[rows])
    return np.array([predicted, result.codes_at(places)])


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
