"""How a plain estimator's probabilities and decision scores follow from the scores of its form."""

from collections.abc import Callable
from typing import Any

import numpy as np

from demarcate._errors import NotExact
from demarcate._forms.curves import Sigmoid
from demarcate._forms.linear import Duels
from demarcate._forms.signals import ROUNDING, Bent, Signal, Softmax, mix
from demarcate._importers.conversion import Conversion
from demarcate._importers.trust import library_of

FLOAT32_ROUNDING = 5e-7
"""Covers a few operations in float32 on numbers of size one."""


def decision_scores(model: Any, conversion: Conversion, scores: Signal) -> Signal:
    if hasattr(model, "estimator_weights_"):  # AdaBoost: a vote for one class counts against the others
        total, others = model.estimator_weights_.sum(), len(model.classes_) - 1
        return mix([(scores, (1 + 1 / others) / total)], 0.0 if others == 1 else -1 / others)
    raw = conversion.scores_lead or (library_of(model, "lightgbm") and scores.width > 1)
    if raw and not isinstance(conversion.form, Duels):
        return scores
    raise NotExact(f"the decision scores of {type(model).__name__} have no exact form")


def probabilities(model: Any, conversion: Conversion, scores: Signal) -> Signal:
    """Of two classes, only the second's."""
    error = FLOAT32_ROUNDING if library_of(model, "xgboost") else ROUNDING
    if hasattr(model, "estimator_weights_"):
        return softmax(mix([(decision_scores(model, conversion, scores), 1 / (len(model.classes_) - 1))]), error)
    if conversion.lead_at is not None and (found := _from_inverse(conversion.lead_at, scores, error)) is not None:
        if scores.width == 1 or not _is_one_against_rest(model):
            return found
    elif getattr(model, "loss", None) == "exponential":
        return softmax(mix([(scores, 2.0)]), error)
    elif (found := _of_many_classes(model, conversion, scores, error)) is not None:
        return found
    raise NotExact(f"the probabilities of {type(model).__name__} have no exact form")


def softmax(scores: Signal, error: float) -> Signal:
    return Bent(scores, Sigmoid(), error) if scores.width == 1 else Softmax(scores, error)


def _is_one_against_rest(model: Any) -> bool:
    """Linear models whose probabilities for many classes are shares of sigmoids, and no softmax."""
    by_descent = hasattr(model, "coef_") and getattr(model, "loss", None) == "log_loss"
    return by_descent or getattr(model, "solver", None) == "liblinear" or getattr(model, "multi_class", None) == "ovr"


def _from_inverse(lead_at: Callable[[float], float], scores: Signal, error: float) -> Signal | None:
    """A link shows in its inverse: the lead is straight in a share of votes, or else in the log odds."""
    levels = np.array([0.5, 0.75, 0.875])
    leads = np.array([*map(lead_at, levels)])
    for straight_in, is_share in ((levels - 0.5, True), (np.log(levels / (1 - levels)), False)):
        slope = (leads[1] - leads[0]) / straight_in[1]
        if np.isclose(leads[2] - leads[0], slope * straight_in[2], rtol=1e-9, atol=0):
            if not is_share:
                return softmax(mix([(scores, 1 / slope)], -leads[0] / slope), error)
            if scores.width > 1:  # the lead runs from minus all the votes to plus all
                return mix([(scores, 2 / slope)])
            return mix([(scores, 1 / slope)], 0.5 - leads[0] / slope, error)
    return None


def _of_many_classes(model: Any, conversion: Conversion, scores: Signal, error: float) -> Signal | None:
    """A booster with a score for each class."""
    objective, scale = None, 1.0
    if library_of(model, "xgboost"):
        objective = model.objective
    elif library_of(model, "catboost"):
        objective = model.get_all_params()["loss_function"]
    elif library_of(model, "lightgbm"):
        settings = model.booster_.dump_model(num_iteration=1)
        objective, *options = settings["objective"].split()
        scale = float(dict(option.split(":") for option in options).get("sigmoid", 1))
        if settings["average_output"]:
            scale *= settings["num_class"] / len(getattr(conversion.form, "roots", ()))
    if objective in ("multi:softprob", "multi:softmax", "MultiClass", "multiclass"):
        return softmax(mix([(scores, scale)]), error)
    if objective in ("MultiClassOneVsAll", "multiclassova") and scores.width > 1:
        return Bent(mix([(scores, scale)]), Sigmoid(), error)
    return None
