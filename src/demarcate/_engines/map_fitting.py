"""Choose a map's anchors: typical rows of each class that the model gives."""

from typing import NamedTuple

import numpy as np

from demarcate._domain.domain import domain_of
from demarcate._engines.map_layout import lay_out
from demarcate._errors import InputError
from demarcate._forms.confidence import probabilities_at
from demarcate._forms.placer import Likeness, Placer
from demarcate._forms.predictor import Predictor
from demarcate._forms.spread import Spread
from demarcate._geometry.folds import Folds
from demarcate._tables.table import Table
from demarcate._types import Array

_FEWEST_ANCHORS, _MOST_ANCHORS = 20, 150
_FEWEST_ROWS_PER_ANCHOR, _MOST_ROWS_PER_ANCHOR = 10, 16
"""With fewer, rows would pile up on their own anchors. More would only cost time."""

_AXES = 40
_ROUNDS = 6
_ROWS_FOR_SPREAD, _ROWS_TO_TEST_PROBABILITIES = 2500, 400


class _Unblended(NamedTuple):
    """`columns` marks the categories and booleans. `groups` are the one-hot groups among them."""

    columns: Array
    groups: list[list[int]]

    @classmethod
    def of(cls, table: Table) -> "_Unblended":
        domain, schema = domain_of(table), table.schema
        booleans = np.array([domain[key].kind == "boolean" for key in schema.keys])
        groups = [schema.positions(keys) for keys in (*domain.one_hot, *domain.one_hot_or_none)]
        return cls(schema.categorical | booleans, groups)


def fit_map(predictor: Predictor, values: Array, codes: Array) -> Placer:
    """From rows and the classes that the model gives them."""
    generator = np.random.default_rng(0)
    spread = Spread.of(Table(predictor.schema, values[:: len(values) // _ROWS_FOR_SPREAD + 1]))
    unblended = _Unblended.of(Table(predictor.schema, values))
    predictor = predictor.widened(np.flatnonzero(~predictor.schema.categorical))
    _, codes_in_order, sizes = np.unique(codes, return_inverse=True, return_counts=True)
    total = np.clip(len(values) / _FEWEST_ROWS_PER_ANCHOR, _FEWEST_ANCHORS, _MOST_ANCHORS)
    counts = np.ceil(total * np.sqrt(sizes) / np.sqrt(sizes).sum()).astype(int)
    used = np.concatenate(
        [
            generator.permutation(np.flatnonzero(codes_in_order == place))[: count * _MOST_ROWS_PER_ANCHOR]
            for place, count in enumerate(counts)
        ]
    )
    values, codes = values[used], codes[used]
    vectors = spread.vectors(values)
    if not vectors.any():
        raise InputError("A map needs rows that differ, but these are all alike.")
    axes = _principal_axes(vectors, generator)
    vectors = vectors @ axes

    classes = [np.flatnonzero(codes == code) for code in np.unique(codes)]
    clusters = [
        rows[members]
        for rows, count in zip(classes, counts, strict=True)
        for members in _clusters(vectors[rows], count)
    ]
    anchors, wanted = _anchors(predictor, values, vectors, codes, clusters, unblended)
    few = slice(None, None, len(values) // _ROWS_TO_TEST_PROBABILITIES + 1)
    likeness = Likeness(predictor, spread, axes, _is_graded(predictor, values[few], codes[few]))
    places, owners = lay_out(likeness.of_values(anchors), wanted)
    folds = Folds.through(places, anchors[owners], unblended.columns)
    return Placer(folds, likeness)


def _principal_axes(vectors: Array, generator: np.random.Generator) -> Array:
    """Orthonormal columns that span nearly the most variance, by power iteration."""
    if vectors.shape[1] <= _AXES:
        return np.eye(vectors.shape[1])
    axes = generator.normal(size=(vectors.shape[1], _AXES))
    for _ in range(3):
        axes = np.linalg.qr(vectors.T @ (vectors @ axes))[0]
    return axes


def _clusters(vectors: Array, count: int) -> list[Array]:
    """The members of at most `count` clusters by k-means, which starts from the first distinct rows."""
    firsts = np.sort(np.unique(vectors @ np.sqrt(np.arange(2, vectors.shape[1] + 2)), return_index=True)[1])
    centres = vectors[firsts[:count]]
    for _ in range(_ROUNDS):
        nearest = ((centres**2).sum(axis=1) - 2 * vectors @ centres.T).argmin(axis=1)
        members = nearest == np.unique(nearest)[:, None]
        centres = members @ vectors / members.sum(axis=1, keepdims=True)
    return [*map(np.flatnonzero, members)]


def _anchors(
    predictor: Predictor, values: Array, vectors: Array, codes: Array, clusters: list[Array], unblended: _Unblended
) -> tuple[Array, Array]:
    """Each cluster's median, or its most central row if the model gives that another class; and their classes."""
    anchors = np.array([_typical(values[members], unblended) for members in clusters])
    wanted = codes[[members[0] for members in clusters]]
    for stray in np.flatnonzero(predictor.codes(anchors) != wanted):
        own = vectors[members := clusters[stray]]
        anchors[stray] = values[members[((own - own.mean(axis=0)) ** 2).sum(axis=1).argmin()]]
    return np.where(np.isfinite(anchors), anchors, np.nan), wanted


def _typical(rows: Array, unblended: _Unblended) -> Array:
    """The median of each number and the mode of each category or group, or a gap where most rows have one."""
    ordered, present = np.sort(rows, axis=0), np.count_nonzero(~np.isnan(rows), axis=0)
    columns = np.arange(rows.shape[1])
    row = ordered[(present - 1) // 2, columns] / 2 + ordered[present // 2, columns] / 2
    for position in np.flatnonzero(unblended.columns & (present > 0)):
        row[position] = np.bincount(ordered[: present[position], position].astype(int)).argmax()
    for group in unblended.groups:
        ones = (rows[:, group] @ np.arange(1, len(group) + 1)).astype(int)
        row[group] = np.arange(1, len(group) + 1) == np.bincount(ones).argmax()
    return np.where(2 * present >= len(rows), row, np.nan)


def _is_graded(predictor: Predictor, values: Array, codes: Array) -> bool:
    """Whether the model has probabilities, and gives these rows the most probable class."""
    classifier = predictor.classifier
    if "probability" not in classifier.scorers or classifier.open_classes or classifier.threshold is not None:
        return False
    return bool((probabilities_at(predictor, values).argmax(axis=1) == codes).all())
