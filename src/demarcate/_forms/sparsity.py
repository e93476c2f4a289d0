"""What changes when a sparse matrix reaches a step or a model that treats its absent cells in a way of its own."""

import warnings
from dataclasses import dataclass, replace

import numpy as np

from demarcate._forms.categories import blank_rows
from demarcate._forms.classifier import BlackBox, Form
from demarcate._forms.features import FeatureMap, Lineage, Step
from demarcate._forms.trees import Trees
from demarcate._forms.view import Subject
from demarcate._types import Array, Rows

_ABSENT = (-1e-100, 0.0)
"""A band of gaps needs some width, so that the line on which a value is absent can be drawn."""
_STORED_ZERO = 1e-300


@dataclass(frozen=True)
class _StoredZeros:
    """Lifts the zeros that are present, so that only absent cells are zero once the matrix is filled in."""

    def transform(self, rows: Rows) -> Rows:
        matrix = rows.tocsr().astype(float) if hasattr(rows, "tocsr") else np.array(rows, dtype=float)
        stored = matrix.data if hasattr(rows, "tocsr") else matrix
        stored[stored == 0] = _STORED_ZERO
        return matrix

    def trace(self, lineage: Lineage) -> Lineage:
        return lineage


def with_absent_cells(subject: Subject, values: Array) -> Subject:
    """The subject with a form that holds for its own container, found by sending one of `values` through its steps."""
    classifier = subject.classifier
    form, steps = classifier.form, classifier.features.steps
    if isinstance(form, BlackBox) or any(isinstance(step, _StoredZeros) for step in steps):
        return subject
    changed: Form = form
    if any(_may_be_sparse(subject, route, values) for route in subject.lineage.dense_only):
        changed = BlackBox("QuantileTransformer does not keep the order of a sparse column")
    elif isinstance(form, Trees) and form.absent_is_gap and _may_be_sparse(subject, steps, values):
        if form.gap_band is None:
            changed, steps = replace(form, gap_band=_ABSENT), (*steps, _StoredZeros())
        elif not form.gap_band[0] < 0 <= form.gap_band[1]:
            changed = BlackBox("both absent cells and the value of missing= count as gaps")
    if changed is form:
        return subject
    return replace(subject, classifier=replace(classifier, form=changed, features=FeatureMap(steps)))


def _may_be_sparse(subject: Subject, route: tuple[Step, ...], values: Array) -> bool:
    whole = values[:100][np.isfinite(values[:100]).all(axis=1)]
    for row in (*whole[:1], *values[:1], *blank_rows(subject.schema, 1)):
        try:
            with warnings.catch_warnings(action="ignore"):
                return hasattr(FeatureMap(route).transform(subject.schema.rows(row[None].copy())), "tocsr")
        except Exception:  # the user's own steps may refuse a row in any way
            continue
    return True
