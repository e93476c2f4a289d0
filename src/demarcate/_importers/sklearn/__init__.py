"""Estimators with scikit-learn's interface, and the pipelines and wrappers around them."""

from copy import deepcopy
from dataclasses import replace
from functools import partial
from importlib import import_module
from typing import Any

import numpy as np
from sklearn.base import BaseEstimator, is_regressor
from sklearn.exceptions import NotFittedError
from sklearn.pipeline import Pipeline
from sklearn.utils import get_tags
from sklearn.utils.validation import check_is_fitted

from demarcate._errors import InputError, NotExact
from demarcate._forms.classifier import Classifier, ScoreKind, log_odds_of
from demarcate._forms.features import FeatureMap
from demarcate._importers.boosting import Categories
from demarcate._importers.conversion import Conversion, attempt
from demarcate._importers.lightgbm import given_names
from demarcate._importers.sklearn.linear import LINEAR_CONVERTERS, convert_linear_kind
from demarcate._importers.sklearn.networks import convert_mlp
from demarcate._importers.sklearn.transformers import Transformer
from demarcate._importers.sklearn.trees import TREE_CONVERTERS
from demarcate._importers.sklearn.wrappers import THRESHOLDERS, inner_of, thresholded
from demarcate._importers.trust import library_of
from demarcate._tables.labels import plain_values
from demarcate._types import FLOAT32_EPSILON, Rows

_BOOSTERS = ("xgboost", "lightgbm", "catboost")
_UNSUPERVISED = ("clusterer", "density_estimator", "outlier_detector")
_SCORERS: dict[ScoreKind, str] = {"probability": "predict_proba", "score": "decision_function"}


def import_estimator(model: Any, rows: Rows | None = None) -> Classifier:
    """`rows` show how the user gives categories to a booster."""
    core = _core(model)
    name, library = type(core).__name__, library_of(core, *_BOOSTERS)
    _require_fitted_classifier(model, core, name)
    classes = plain_values(getattr(model, "classes_", getattr(core, "classes_", [])))
    # A radius classifier may have a label for outliers, which has no probability.
    outliers = [label for label in plain_values(getattr(core, "outlier_label_", None) or []) if label not in classes]
    scorers = {kind: method for kind, method in _SCORERS.items() if hasattr(model, method) and not outliers}
    conversion = _convert(model, rows)
    first = conversion.steps[0] if conversion.steps else None
    call = partial(_call, model, first.as_trained if isinstance(first, Categories) else None)
    # A model fitted on float32 rows computes in float32 when it is given such rows again.
    weights = (vars(core).get("coef_"), *vars(core).get("coefs_", []))
    single = library == "xgboost" or np.float32 in [getattr(each, "dtype", None) for each in weights]
    plain_catboost = type(model).__name__ == "CatBoost"  # which predicts scores unless told otherwise
    return Classifier(
        name=name,
        predict=partial(model.predict, prediction_type="Class") if plain_catboost else partial(call, "predict"),
        classes=classes + outliers,
        form=conversion.form,
        features=FeatureMap(conversion.steps),
        scorers={kind: partial(call, method) for kind, method in scorers.items()},
        open_classes=not len(classes),
        numbered_classes=library == "xgboost",
        epsilon=FLOAT32_EPSILON if single else Classifier.epsilon,
        lead_at=conversion.lead_at,
        supervised=not (isinstance(core, BaseEstimator) and get_tags(core).estimator_type in _UNSUPERVISED),
        **_columns(model, as_codes=isinstance(first, Categories) and first.as_codes),
    )


def _columns(model: Any, as_codes: bool) -> dict[str, Any]:
    """The `width`, `keys` and `takes` of a Classifier, from the first part of the model that sees the rows."""
    while (inner := inner_of(model)) is not None:
        model = next(iter(_transformers(model)), inner)
    if library_of(model, "catboost"):
        names = model.feature_names_
        keys = None if names == [*map(str, range(len(names)))] else names
        worded = model.get_cat_feature_indices() or model.get_text_feature_indices()
        return {"width": len(names), "keys": keys, "takes": "frame" if keys or worded else "array"}
    if not hasattr(model, "n_features_in_"):
        return {"takes": "either"}
    keys = given_names(getattr(model, "feature_names_in_", None))
    return {"width": model.n_features_in_, "keys": keys, "takes": "array" if keys is None or as_codes else "frame"}


def _call(model: Any, prepare: Any, method: str, rows: Any) -> Any:
    return getattr(model, method)(rows if prepare is None else prepare(rows))


def _core(model: Any) -> Any:
    """The estimator that decides, inside any pipelines and wrappers."""
    while (inner := inner_of(model)) is not None:
        model = inner
    return model


def _require_fitted_classifier(model: Any, core: Any, name: str) -> None:
    catboost = library_of(core, "catboost")
    if catboost:
        regressor = "Regressor" in name or (core.is_fitted() and not len(core.classes_))
    else:
        regressor = hasattr(core, "__sklearn_tags__") and is_regressor(core)
    if regressor:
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


def _convert(model: Any, rows: Rows | None) -> Conversion:
    library = library_of(model, *_BOOSTERS, "demarcate") or "sklearn"
    if library in _BOOSTERS:
        return import_module(f"demarcate._importers.{library}").convert(model, rows)
    return attempt(model, library, partial(_convert_own, model, rows))


def _convert_own(model: Any, rows: Rows | None, kind: str) -> Conversion:
    if kind in LINEAR_CONVERTERS:
        return convert_linear_kind(model, kind)
    if kind in TREE_CONVERTERS:
        return TREE_CONVERTERS[kind](model)
    if kind == "MLPClassifier":
        return Conversion(convert_mlp(model), lead_at=log_odds_of)
    if (inner := inner_of(model)) is None:
        raise NotExact(f"{kind} has no exact form")
    steps = tuple(map(Transformer, _transformers(model)))
    conversion = _convert(inner, _reaching(inner, FeatureMap(steps), rows) if steps else rows)
    if kind in THRESHOLDERS:
        return thresholded(model, conversion, _core(inner))
    return replace(conversion, steps=(*steps, *conversion.steps))


def _transformers(model: Any) -> list[Any]:
    steps = model.steps[:-1] if isinstance(model, Pipeline) else []
    return [step for _, step in steps if step not in (None, "passthrough")]


def _reaching(inner: Any, features: FeatureMap, rows: Rows | None) -> Rows | None:
    """A row as it reaches LightGBM, which needs one to tell whose categories are whose."""
    core = _core(inner)
    if rows is None or not library_of(core, "lightgbm") or not core.booster_.pandas_categorical:
        return None
    try:
        return features.transform(deepcopy(rows[:1]))
    except Exception:  # bad rows get their own error once they are read
        return None
