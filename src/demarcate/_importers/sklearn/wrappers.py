"""Estimators that hand the decision on to another: after some steps, as it is, or with another threshold."""

from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import partial
from typing import Any

from sklearn.pipeline import Pipeline

from demarcate._errors import NotExact
from demarcate._forms.classifier import BlackBox, Form, Threshold
from demarcate._importers.conversion import Columns, Conversion, Request
from demarcate._importers.registry import convert_part
from demarcate._importers.sklearn.transformers import Transformer


def convert_within(inner: Any, request: Request, transformers: Iterable[Any] = ()) -> Conversion:
    """The conversion of a wrapper, whose own `predict` calls that of `inner` after these transformers."""
    steps = tuple(map(Transformer, _active(transformers)))
    conversion = convert_part(inner, replace(request, steps=(*request.steps, *steps)))
    if conversion.predict is not None:
        reason = f"the exact form of {conversion.name} is not that of its predict method"
        conversion = Conversion(BlackBox(reason), name=conversion.name, columns=conversion.columns)
    conversion = replace(conversion, core=conversion.core or (inner, conversion))
    classes = getattr(inner, "classes_", None) if conversion.classes is None else conversion.classes
    conversion = replace(conversion, classes=classes, scorers=None if conversion.scorers else conversion.scorers)
    if not steps:
        return conversion
    return replace(conversion, steps=(*steps, *conversion.steps), columns=_columns_of(steps[0].fitted), prepare=None)


def _active(transformers: Iterable[Any]) -> list[Any]:
    return [step for step in transformers if step not in (None, "passthrough")]


def _columns_of(transformer: Any) -> Columns:
    """A pipeline that begins with an empty step does not say what it was fitted on."""
    while isinstance(transformer, Pipeline) and (steps := _active(step for _, step in transformer.steps)):
        transformer = steps[0]
    return Columns.of(transformer)


def _pipeline(model: Any, request: Request) -> Conversion:
    *transformers, last = (step for _, step in model.steps)
    return convert_within(last, request, transformers)


def _frozen(model: Any, request: Request) -> Conversion:
    return convert_within(model.estimator, request)


def _search(model: Any, request: Request) -> Conversion:
    if not hasattr(model, "best_estimator_"):
        raise NotExact("the search has no best estimator")
    return convert_within(model.best_estimator_, request)


def _thresholder(model: Any, request: Request) -> Conversion:
    estimator = getattr(model, "estimator_", model.estimator)
    inner = convert_within(estimator, request)
    threshold = _threshold_of(model, estimator)
    lead_at = None
    if inner.form_at is not None:
        form: Form = inner.form_at(threshold)
    elif isinstance(inner.form, BlackBox):
        form = BlackBox(inner.form.reason)
    elif (lead := _lead_at(threshold, inner)) is None or not hasattr(inner.form, "cut_at"):
        form = BlackBox(f"this threshold on {inner.name} has no exact form")
    else:
        form = inner.form.cut_at(lead)
        lead_at = None if inner.lead_at is None else partial(_shifted, inner.lead_at, lead)
    return replace(inner, form=form, lead_at=lead_at, scores_lead=False, threshold=threshold)


def _shifted(lead_at: Callable[[float], float], cut: float, probability: float) -> float:
    return lead_at(probability) - cut


def _threshold_of(model: Any, estimator: Any) -> Threshold:
    methods = ("predict_proba", "decision_function") if model.response_method == "auto" else (model.response_method,)
    on_probability = next(method for method in methods if hasattr(estimator, method)) == "predict_proba"
    if hasattr(model, "best_threshold_"):
        threshold, positive = model.best_threshold_, model._curve_scorer._get_pos_label()
    else:
        threshold, positive = 0.5 * on_probability if model.threshold == "auto" else model.threshold, model.pos_label
    first = positive is not None and positive == estimator.classes_[0]
    return Threshold("probability" if on_probability else "score", float(threshold), bool(first))


def _lead_at(threshold: Threshold, inner: Conversion) -> float | None:
    if threshold.kind == "probability" and inner.lead_at is not None and 0 < threshold.level < 1:
        return float(inner.lead_at(1 - threshold.level if threshold.first else threshold.level))
    if threshold.kind == "score" and inner.scores_lead:
        return -threshold.level if threshold.first else threshold.level
    return None


WRAPPER_CONVERTERS: dict[str, Callable[[Any, Request], Conversion]] = {
    "Pipeline": _pipeline,
    "FrozenEstimator": _frozen,
    **dict.fromkeys(["GridSearchCV", "RandomizedSearchCV", "HalvingGridSearchCV", "HalvingRandomSearchCV"], _search),
    **dict.fromkeys(["FixedThresholdClassifier", "TunedThresholdClassifierCV"], _thresholder),
}
