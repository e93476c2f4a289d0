"""scikit-learn's estimators. Those that wrap another have it converted by its own library's importer."""

from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
from sklearn.utils import get_tags

from demarcate._errors import NotExact
from demarcate._forms.classifier import log_odds_of
from demarcate._importers.conversion import Conversion, Request, attempt
from demarcate._importers.sklearn.blends import convert_blend, is_blend
from demarcate._importers.sklearn.centroids import CENTROID_CONVERTERS
from demarcate._importers.sklearn.fitness import require_fitted_classifier
from demarcate._importers.sklearn.linear import LINEAR_CONVERTERS, convert_linear_kind
from demarcate._importers.sklearn.networks import convert_mlp
from demarcate._importers.sklearn.trees import TREE_CONVERTERS
from demarcate._importers.sklearn.wrappers import WRAPPER_CONVERTERS
from demarcate._tables.labels import plain_values
from demarcate._types import FLOAT32_EPSILON

_UNSUPERVISED = ("clusterer", "density_estimator", "outlier_detector")


def convert(model: Any, request: Request) -> Conversion:
    conversion = attempt(model, "sklearn", partial(_convert_kind, model, request))
    if conversion.name is not None:  # a wrapper, which is described by the model within
        return conversion
    require_fitted_classifier(model)
    conversion = replace(conversion, supervised=get_tags(model).estimator_type not in _UNSUPERVISED)
    return _with_outliers(model, replace(conversion, epsilon=FLOAT32_EPSILON) if _is_float32(model) else conversion)


def _convert_kind(model: Any, request: Request, kind: str) -> Conversion:
    if kind in WRAPPER_CONVERTERS:
        return WRAPPER_CONVERTERS[kind](model, request)
    require_fitted_classifier(model)
    if is_blend(model):
        return convert_blend(model, request)
    if kind in LINEAR_CONVERTERS:
        return convert_linear_kind(model, kind)
    if kind in TREE_CONVERTERS:
        return TREE_CONVERTERS[kind](model)
    if kind in CENTROID_CONVERTERS:
        return CENTROID_CONVERTERS[kind](model)
    if kind == "MLPClassifier":
        return Conversion(convert_mlp(model), lead_at=log_odds_of)
    raise NotExact(f"{kind} has no exact form")


def _is_float32(model: Any) -> bool:
    """A model fitted on float32 rows computes in float32 when it is given such rows again."""
    weights = (vars(model).get("coef_"), vars(model).get("cluster_centers_"), *vars(model).get("coefs_", []))
    return np.float32 in [getattr(each, "dtype", None) for each in weights]


def _with_outliers(model: Any, conversion: Conversion) -> Conversion:
    """A radius classifier may have a label for outliers, which has no probability."""
    labels = plain_values(getattr(model, "outlier_label_", None) or [])
    if outliers := [label for label in labels if label not in model.classes_.tolist()]:
        return replace(conversion, classes=[*model.classes_, *outliers], scorers={})
    return conversion
