"""Find the pairs of features whose slices are most faithful to the model."""

from itertools import combinations
from typing import NamedTuple

import numpy as np

from demarcate._api.modelled import ModelledTable
from demarcate._engines.fidelity import class_weights, is_faithful
from demarcate._errors import InputError
from demarcate._types import Array

MOST_BANDS = 60
_MOST_COLUMNS = 32
_MOST_SCREENED = 128
_MOST_ROWS = 1000
_FIRST_ROUND = 16_000
"""Predictions in a round. If all pairs fit on all rows, the answer is not an estimate."""
_LATER_ROUNDS = 4000


class Pair(NamedTuple):
    """`fidelity` is the mean over classes."""

    axes: tuple[int, ...]
    fidelity: float
    faithful: bool


def rank_pairs(
    modelled: ModelledTable, held: Array, allowed: list[int], count: int = 1, least: float = 0.0
) -> list[Pair]:
    """The `count` best pairs, best first, leaving out any whose fidelity is below `least`.

    Pairs race on more and more rows, taken from the classes in turn, and drop out when they are clearly behind.
    """
    rows, codes = modelled.in_turns(_MOST_ROWS)
    columns = showable(modelled, allowed)
    if len(columns) > _MOST_COLUMNS:
        columns = _most_telling(modelled, held, columns, rows, codes)
    pairs = np.array(list(combinations(columns, min(2, len(columns)))))
    misses = np.empty((len(pairs), 0), dtype=bool)
    while len(pairs) and (done := misses.shape[1]) < len(rows):
        whole = len(pairs) * len(rows) <= _FIRST_ROUND
        batch = slice(done, len(rows) if whole else done + max(16, done, _LATER_ROUNDS // len(pairs)))
        misses = np.hstack([misses, _misses(modelled, held, pairs, rows[batch], codes[batch])])
        weights = class_weights(codes[: misses.shape[1]])
        kept = _in_the_race(misses, weights, count, least, finished=misses.shape[1] == len(rows))
        pairs, misses = pairs[kept], misses[kept]
    return [
        Pair(tuple(sorted(pair.tolist())), float(~missed @ weights), is_faithful(~missed, codes))
        for pair, missed in zip(pairs[:count], misses, strict=False)
    ]


def _in_the_race(misses: Array, weights: Array, count: int, least: float, finished: bool) -> Array:
    """The pairs that are within two standard errors of the `count` best, and of `least`, best first."""
    loss = (misses @ weights).round(12)
    order = np.argsort(loss, kind="stable")
    rival = order[min(count, len(order)) - 1]
    close = loss - loss[rival] <= 2 * np.sqrt((misses != misses[rival]) @ weights**2)
    doubt = 0.0 if finished else weights.max() + 2 * np.sqrt((1 - least) * weights @ weights)
    close &= loss <= 1 - least + doubt + 1e-9
    return order[close[order]][: max(count + 3, 2 * _LATER_ROUNDS // len(weights))]


def showable(modelled: ModelledTable, allowed: list[int]) -> list[int]:
    """The columns that vary, numbers first so that they win ties."""
    varies = np.fmin.reduce(modelled.sample) < np.fmax.reduce(modelled.sample)
    columns = [p for p in allowed if varies[p] and len(modelled.schema.columns[p].categories or ()) <= MOST_BANDS]
    if not columns:
        raise InputError("No column of X varies, so there is nothing to show. Pass features and bounds.")
    return sorted(columns, key=lambda position: modelled.schema.categorical[position])


def _misses(modelled: ModelledTable, held: Array, shown: Array, rows: Array, codes: Array) -> Array:
    """For each set of columns in `shown`, the rows whose place in that slice has another class."""
    predictor = modelled.predictor.widened(np.unique(shown))
    misses = []
    for batch in predictor.batches(len(shown) * len(rows)):
        view, row = np.divmod(np.arange(len(shown) * len(rows))[batch], len(rows))
        places, columns = np.tile(held, (len(view), 1)), shown[view]
        values = rows[row[:, None], columns]
        placed = np.isfinite(values)
        np.put_along_axis(places, columns, np.where(placed, values, held[columns]), axis=1)
        misses.append((predictor.codes(places) != codes[row]) | ~placed.all(axis=1))
    return np.concatenate(misses).reshape(len(shown), len(rows))


def _most_telling(modelled: ModelledTable, held: Array, columns: list[int], rows: Array, codes: Array) -> list[int]:
    """Shortlist columns by how far apart the classes lie on each, and then by its fidelity alone."""
    values = np.nan_to_num(rows[:, columns] - held[columns], posinf=0, neginf=0)
    values -= values.mean(axis=0)
    between = sum(values[codes == code].sum(axis=0) ** 2 / (codes == code).sum() for code in np.unique(codes))
    explained = between / np.maximum((values**2).sum(axis=0), np.finfo(float).tiny)
    screened = np.array(columns)[np.argsort(-explained, kind="stable")[:_MOST_SCREENED]]
    alone = _misses(modelled, held, screened[:, None], rows[:32], codes[:32]).sum(axis=1)
    return screened[np.argsort(alone, kind="stable")[: _MOST_COLUMNS // 2]].tolist()
