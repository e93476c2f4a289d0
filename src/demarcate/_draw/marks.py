"""Which rows a picture shows, where, and with which cue."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from demarcate._api.problem import MOST_JUDGED, UNJUDGED, Problem
from demarcate._api.results import Decided
from demarcate._errors import InputError, listing
from demarcate._tables.labels import factorize, ordered, read_labels
from demarcate._types import Array, Label

MOST_SHOWN = 5000
_FEWEST_PER_CLASS = 50
UNLABELLED = -1


@dataclass(frozen=True, eq=False)
class Truth:
    """The user's `y`: each row's position in `labels`, or UNLABELLED."""

    labels: list[Label]
    codes: Array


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


def read_truth(problem: Problem, y: Any, rename: bool = True) -> Truth | None:
    """Read `y`, and match it in order to a model that only numbers its classes: those take its names if `rename`."""
    if y is None:
        return None
    if not len(problem.table):
        raise InputError("y was given without X. Pass the rows too.")
    truth, classifier = Truth(*factorize(read_labels(y, len(problem.table)))), problem.classifier
    unknown = set(truth.labels) - set(classifier.labels)
    if (
        classifier.numbered_classes
        and classifier.names is None
        and unknown
        and len(truth.labels) == len(classifier.classes)
    ):
        if not rename:
            return Truth(list(classifier.labels), truth.codes)
        classifier.name_classes(truth.labels)
    elif truth.labels and len(unknown) == len(truth.labels) and not classifier.open_classes:
        raise InputError(
            f"y holds {listing(truth.labels)}, but the classes of {classifier.name} are {listing(classifier.labels)}. "
            "Pass y as the model was fitted on it."
        )
    return truth


def classes_shown(results: list[Decided], truth: Truth | None) -> list[Label]:
    """The models' classes in their own order, then any that only `y` has."""
    labels = [label for result in results for label in result.classes] + (truth.labels if truth else [])
    distinct = list(dict.fromkeys(labels))
    return list(ordered(distinct)) if results[0]._problem.classifier.open_classes else distinct


def place_rows(result: Decided, truth: Truth | None, classes: list[Label], highlight: Any) -> Marks:
    problem, piece = result._problem, result._slice
    chosen = _positions(highlight, len(problem.table))
    rows = _rows_to_show(problem, truth, chosen)
    values = problem.table.recoded(piece.view.schema, rows)
    places = piece.view.project(values)
    placed = np.isfinite(places).all(axis=1)
    inside = ((places >= piece.window[:, 0]) & (places <= piece.window[:, 1])).all(axis=1)
    unplaced, outside = int((~placed).sum()), int((placed & ~inside).sum())
    sampled, rows, places = len(rows) < len(problem.table), rows[inside], places[inside]

    whole_rows = piece.view.is_whole
    beneath = result._codes_at(places) if result.exact or not whole_rows else piece.codes(places)
    if whole_rows:
        predicted = beneath
    elif len(problem.table) <= MOST_JUDGED:
        predicted = problem.sample_codes[rows]
    else:
        predicted = problem.judge(problem.table.values[rows])
    judged = predicted != UNJUDGED
    position = np.array([*map(classes.index, problem.classifier.labels), UNLABELLED])
    predicted, beneath = position[predicted], position[beneath]
    own = predicted if truth is None else np.array([*map(classes.index, truth.labels), UNLABELLED])[truth.codes[rows]]
    wrong = judged & (own != UNLABELLED) & (own != predicted)
    off_slice = judged & (own == predicted) & (own != beneath)
    for axis in piece.view.bands:
        places[:, axis] += np.random.default_rng(axis).uniform(-0.35, 0.35, len(places))
    return Marks(rows, places, own, predicted, wrong, off_slice, np.isin(rows, chosen), sampled, unplaced, outside)


def _rows_to_show(problem: Problem, truth: Truth | None, chosen: Array) -> Array:
    """A sample of a large table, with enough of every rare class and all the chosen rows."""
    rows = problem.table.sample(MOST_SHOWN)
    if truth is not None and len(rows) < len(problem.table):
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
