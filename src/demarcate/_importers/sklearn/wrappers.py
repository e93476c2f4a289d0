"""Estimators that hand the decision on to another, as it is or with another threshold."""

from dataclasses import replace
from typing import Any

from demarcate._errors import NotExact
from demarcate._forms.classifier import BlackBox
from demarcate._forms.linear import Duels
from demarcate._importers.conversion import Conversion
from demarcate._importers.trust import library_class

THRESHOLDERS = ("FixedThresholdClassifier", "TunedThresholdClassifierCV")
_SEARCHES = ("GridSearchCV", "RandomizedSearchCV", "HalvingGridSearchCV", "HalvingRandomSearchCV")


def inner_of(model: Any) -> Any:
    """The estimator inside a wrapper, or None."""
    try:
        kind = library_class(model, "sklearn")
    except NotExact:
        return None
    if kind == "Pipeline":
        return model.steps[-1][1]
    if kind == "FrozenEstimator":
        return model.estimator
    if kind in THRESHOLDERS:
        return getattr(model, "estimator_", model.estimator)
    return getattr(model, "best_estimator_", None) if kind in _SEARCHES else None


def thresholded(model: Any, inner: Conversion, core: Any) -> Conversion:
    if isinstance(inner.form, BlackBox):
        return replace(inner, form=BlackBox(inner.form.reason))
    if isinstance(inner.form, Duels):
        return inner
    methods = ("predict_proba", "decision_function") if model.response_method == "auto" else (model.response_method,)
    on_probability = next(method for method in methods if hasattr(core, method)) == "predict_proba"
    if hasattr(model, "best_threshold_"):
        threshold, positive = model.best_threshold_, model._curve_scorer._get_pos_label()
    else:
        threshold, positive = 0.5 * on_probability if model.threshold == "auto" else model.threshold, model.pos_label
    first = positive is not None and positive == core.classes_[0]
    if on_probability and inner.lead_at is not None and 0 < threshold < 1:
        lead = inner.lead_at(1 - threshold if first else threshold)
    elif not on_probability and inner.scores_lead:
        lead = -threshold if first else threshold
    else:
        return replace(inner, form=BlackBox(f"this threshold on {type(core).__name__} has no exact form"))
    return Conversion(inner.form.cut_at(float(lead)), inner.steps)
