"""What changes when a sparse matrix reaches a step or a model that treats its absent cells in a way of its own."""

import warnings
from dataclasses import replace

import numpy as np

from demarcate._forms.blend import Blend
from demarcate._forms.categories import blank_rows
from demarcate._forms.classifier import BlackBox, Form
from demarcate._forms.features import FeatureMap, Transform
from demarcate._forms.predictor import Predictor
from demarcate._forms.trees import Trees
from demarcate._tables.containers import is_sparse
from demarcate._types import Array

_ABSENT = (-1e-100, 0.0)
"""A band of gaps needs some width, so that the line on which a value is absent can be drawn."""
_TWO_BANDS = BlackBox("both absent cells and the value of missing= count as gaps")


def with_absent_cells(predictor: Predictor, values: Array) -> Predictor:
    """With a form that holds for its own container, found by sending one of `values` through its steps."""
    classifier = predictor.classifier
    form: Form = classifier.form
    if any(_may_be_sparse(predictor, route, values) for route in predictor.lineage.dense_only):
        form = BlackBox("QuantileTransformer does not keep the order of a sparse column")
    elif isinstance(form, Trees):
        form = _with_band(form, predictor, classifier.features.steps, values) or _TWO_BANDS
    elif isinstance(form, Blend):
        routes = zip(form.trees, form.routes(classifier.features.steps), strict=True)
        parts = [own for trees, route in routes if (own := _with_band(trees, predictor, route, values))]
        form = replace(form, trees=tuple(parts)) if len(parts) == len(form.trees) else _TWO_BANDS
    return predictor if form is classifier.form else replace(predictor, classifier=replace(classifier, form=form))


def _with_band(trees: Trees, predictor: Predictor, route: tuple[Transform, ...], values: Array) -> Trees | None:
    """The trees with absent cells in their band of gaps, or None if that lies elsewhere."""
    if not (trees.absent_is_gap and _may_be_sparse(predictor, route, values)):
        return trees
    low, high = band = trees.gap_band or _ABSENT
    return replace(trees, gap_band=band) if low < 0 <= high else None


def _may_be_sparse(predictor: Predictor, route: tuple[Transform, ...], values: Array) -> bool:
    whole = values[:100][np.isfinite(values[:100]).all(axis=1)]
    for row in (*whole[:1], *values[:1], *blank_rows(predictor.schema, 1)):
        try:
            with warnings.catch_warnings(action="ignore"):
                return is_sparse(FeatureMap(route).transform(predictor.schema.rows(row[None].copy())))
        except Exception:  # the user's own steps may refuse a row in any way
            continue
    return True
