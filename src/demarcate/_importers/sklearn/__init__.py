"""Estimators with scikit-learn's interface, and the pipelines and wrappers around them."""

from dataclasses import replace
from functools import partial
from importlib import import_module
from typing import Any

import numpy as np
from sklearn.base import is_regressor
from sklearn.exceptions import NotFittedError
from sklearn.utils.validation import check_is_fitted

from demarcate._errors import InputError, NotExact
from demarcate._forms.classifier import Classifier, ScoreKind
from demarcate._forms.features import FeatureMap
from demarcate._forms.trees import Trees
from demarcate._importers.boosting import Categories
from demarcate._importers.conversion import Conversion, attempt
from demarcate._importers.lightgbm import given_names
from demarcate._importers.sklearn.linear import LINEAR_CONVERTERS, gives_log_odds
from demarcate._importers.sklearn.networks import convert_mlp
from demarcate._importers.sklearn.transformers import Transformer
from demarcate._importers.sklearn.trees import TREE_CONVERTERS
from demarcate._importers.sklearn.wrappers import THRESHOLDERS, inner_of, thresholded
from demarcate._importers.trust import library_of
from demarcate._tables.labels import plain_values
from demarcate._types import FLOAT32_EPSILON

_BOOSTERS = ("xgboost", "lightgbm", "catboost")
_SCORERS: dict[ScoreKind, str] = {"probability": "predict_proba", "score": "decision_function"}


def import_estimator(model: Any) -> Classifier:
    core = _core(model)
    name, library = type(core).__name__, library_of(core, *_BOOSTERS)
    _require_fitted_classifier(model, core, name)
    classes = getattr(model, "classes_", getattr(core, "classes_", []))
    conversion = _convert(model)
    first = conversion.steps[0] if conversion.steps else None
    call = partial(_call, model, first.as_trained if isinstance(first, Categories) else None)
    classifier = Classifier(
        name=name,
        predict=partial(call, "predict"),
        classes=plain_values(classes),
        form=conversion.form,
        features=FeatureMap(conversion.steps),
        scorers={kind: partial(call, method) for kind, method in _SCORERS.items() if hasattr(model, method)},
        takes="either",
        open_classes=not len(classes),
        numbered_classes=library == "xgboost",
        lead_at=conversion.lead_at,
    )
    # A model fitted on float32 rows computes in float32 when it is given such rows again.
    if library == "xgboost" or np.float32 in [
        getattr(w, "dtype", None) for w in (vars(core).get("coef_"), *vars(core).get("coefs_", []))
    ]:
        classifier.epsilon = FLOAT32_EPSILON
    if library == "catboost" and model is core:
        names = model.feature_names_
        classifier.expecting(len(names), None if names == [*map(str, range(len(names)))] else names)
        classifier.takes = "frame" if model.get_cat_feature_indices() else classifier.takes
    elif hasattr(model, "n_features_in_"):
        classifier.expecting(model.n_features_in_, given_names(getattr(model, "feature_names_in_", None)))
    return classifier


def _call(model: Any, prepare: Any, method: str, rows: Any) -> Any:
    return getattr(model, method)(rows if prepare is None else prepare(rows))


def _core(model: Any) -> Any:
    """The estimator that decides, inside any pipelines and wrappers."""
    while (inner := inner_of(model)) is not None:
        model = inner
    return model


def _require_fitted_classifier(model: Any, core: Any, name: str) -> None:
    catboost = library_of(core, "catboost")
    if "Regressor" in name if catboost else hasattr(core, "__sklearn_tags__") and is_regressor(core):
        raise InputError(
            f"{name} is a regressor, which has no classes. To see where it passes a value, pass a function "
            "such as lambda rows: model.predict(rows) > value."
        )
    try:
        if catboost and not core.is_fitted():
            raise NotFittedError
        if not catboost and hasattr(core, "fit") and library_of(core, "sklearn"):
            check_is_fitted(core)
    except NotFittedError:
        raise InputError(f"{name} is not fitted. Call its fit(X, y) first.") from None
    if not hasattr(model, "predict"):
        raise InputError(f"This {type(model).__name__} has no predict method. Pass a classifier that has one.")
    if getattr(core, "n_outputs_", 1) > 1 and isinstance(getattr(core, "classes_", None), list):
        raise InputError(f"{name} was fitted on several targets. Fit one model for each.")


def _convert(model: Any) -> Conversion:
    library = library_of(model, *_BOOSTERS, "demarcate") or "sklearn"
    if library in _BOOSTERS:
        return attempt(model, library, partial(import_module(f"demarcate._importers.{library}").convert, model))
    return attempt(model, library, partial(_convert_own, model))


def _convert_own(model: Any, kind: str) -> Conversion:
    if kind in LINEAR_CONVERTERS:
        return Conversion(LINEAR_CONVERTERS[kind](model), log_odds=gives_log_odds(model, kind))
    if kind in TREE_CONVERTERS:
        return TREE_CONVERTERS[kind](model)
    if kind == "MLPClassifier":
        return Conversion(convert_mlp(model), log_odds=True)
    if (inner := inner_of(model)) is None:
        raise NotExact(f"{kind} has no exact form")
    conversion = _convert(inner)
    if kind in THRESHOLDERS:
        return thresholded(model, conversion, _core(inner))
    steps = [step for _, step in model.steps[:-1] if step not in (None, "passthrough")] if kind == "Pipeline" else []
    if steps and isinstance(conversion.form, Trees) and library_of(inner, "xgboost") and _ends_sparse(steps):
        conversion = replace(conversion, form=replace(conversion.form, gap_band=(-1e-100, 0.0)))
    return replace(conversion, steps=(*map(Transformer, steps), *conversion.steps))


def _ends_sparse(steps: list[Any]) -> bool:
    """XGBoost takes the zeros that a sparse matrix leaves out for gaps."""
    return any(getattr(step, "sparse_output_", getattr(step, "sparse_output", False)) for step in steps)
