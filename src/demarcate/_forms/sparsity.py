"""What changes when a sparse matrix reaches a step or a model that treats its absent cells in a way of its own."""

import warnings
from dataclasses import replace

import numpy as np

from demarcate._forms.categories import blank_rows
from demarcate._forms.classifier import BlackBox, Form
from demarcate._forms.features import FeatureMap, Transform
from demarcate._forms.trees import Trees
from demarcate._forms.view import Predictor
from demarcate._tables.containers import is_sparse
from demarcate._types import Array

_ABSENT = (-1e-100, 0.0)
"""A band of gaps needs some width, so that the line on which a value is absent can be drawn."""


def with_absent_cells(predictor: Predictor, values: Array) -> Predictor:
    """With a form that holds for its own container, found by sending one of `values` through its steps."""
    classifier = predictor.classifier
    form: Form = classifier.form
    if any(_may_be_sparse(predictor, route, values) for route in predictor.lineage.dense_only):
        form = BlackBox("QuantileTransformer does not keep the order of a sparse column")
    elif (
        isinstance(form, Trees) and form.absent_is_gap and _may_be_sparse(predictor, classifier.features.steps, values)
    ):
        low, high = band = form.gap_band or _ABSENT
        two_bands = BlackBox("both absent cells and the value of missing= count as gaps")
        form = replace(form, gap_band=band) if low < 0 <= high else two_bands
    return predictor if form is classifier.form else replace(predictor, classifier=replace(classifier, form=form))


def _may_be_sparse(predictor: Predictor, route: tuple[Transform, ...], values: Array) -> bool:
    whole = values[:100][np.isfinite(values[:100]).all(axis=1)]
    for row in (*whole[:1], *values[:1], *blank_rows(predictor.schema, 1)):
        try:
            with warnings.catch_warnings(action="ignore"):
                return is_sparse(FeatureMap(route).transform(predictor.schema.rows(row[None].copy())))
        except Exception:  # the user's own steps may refuse a row in any way
            continue
    return True
