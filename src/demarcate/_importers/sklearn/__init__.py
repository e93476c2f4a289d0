"""scikit-learn's estimators, and the pipelines and wrappers around them."""

from functools import partial
from typing import Any

from sklearn.base import is_classifier, is_regressor
from sklearn.exceptions import NotFittedError
from sklearn.utils.validation import check_is_fitted

from demarcate._errors import InputError, NotExact
from demarcate._forms.classifier import BlackBox, Classifier, Form, ScoreKind
from demarcate._forms.features import FeatureMap, Step
from demarcate._importers.sklearn.linear import LINEAR_CONVERTERS
from demarcate._importers.sklearn.networks import convert_mlp
from demarcate._importers.sklearn.transformers import Transformer
from demarcate._importers.sklearn.trees import TREE_CONVERTERS
from demarcate._importers.trust import library_class
from demarcate._tables.table import plain_values

CONVERTERS = {**LINEAR_CONVERTERS, **TREE_CONVERTERS, "MLPClassifier": convert_mlp}
_SCORERS: dict[ScoreKind, str] = {"probability": "predict_proba", "score": "decision_function"}


def import_estimator(model: Any) -> Classifier:
    steps, core = _unwrap(model)
    name = type(core).__name__
    _require_fitted_classifier(model, name)
    classes = getattr(model, "classes_", [])
    if getattr(core, "n_outputs_", 1) > 1 and isinstance(classes, list):
        raise InputError(f"{name} was fitted on several targets. Fit one model for each.")
    keys = getattr(model, "feature_names_in_", None)
    return Classifier(
        name=name,
        predict=model.predict,
        classes=plain_values(classes),
        form=_form(core),
        features=FeatureMap(tuple(steps)),
        scorers={kind: partial(_call, model, how) for kind, how in _SCORERS.items() if hasattr(model, how)},
        keys=None if keys is None else list(keys),
        width=getattr(model, "n_features_in_", None),
        takes="frame" if keys is not None else "array" if hasattr(model, "n_features_in_") else "either",
        open_classes=not len(classes),
    )


def _call(model: Any, method: str, rows: Any) -> Any:
    return getattr(model, method)(rows)


def _require_fitted_classifier(model: Any, name: str) -> None:
    if is_regressor(model):
        raise InputError(
            f"{name} is a regressor, which has no classes. To see where it passes a value, pass a function "
            "such as lambda rows: model.predict(rows) > value."
        )
    try:
        check_is_fitted(model)
    except NotFittedError:
        raise InputError(f"{name} is not fitted. Call its fit(X, y) first.") from None
    if not hasattr(model, "predict"):
        kind = "classifier" if is_classifier(model) else "estimator"
        raise InputError(f"This {name} {kind} has no predict method. Pass a classifier that has one.")


def _unwrap(model: Any) -> tuple[list[Step], Any]:
    """The transformers that rows pass through, and the estimator that then decides."""
    try:
        kind = library_class(model, "sklearn")
    except NotExact:
        return [], model
    if kind == "Pipeline":
        inner_steps, core = _unwrap(model.steps[-1][1])
        return [
            *(Transformer(step) for _, step in model.steps[:-1] if step not in (None, "passthrough")),
            *inner_steps,
        ], core
    return [], model


def _form(core: Any) -> Form:
    try:
        kind = library_class(core, "sklearn", "demarcate")
        if kind not in CONVERTERS:
            raise NotExact(f"{kind} has no exact form")
        return CONVERTERS[kind](core)
    except NotExact as reason:
        return BlackBox(str(reason))
    except (AttributeError, KeyError, IndexError, TypeError) as error:  # a release with other internals
        return BlackBox(f"this version of {type(core).__name__} could not be read ({error})")
