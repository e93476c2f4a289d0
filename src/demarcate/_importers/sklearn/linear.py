"""Linear classifiers, alone and in one-against-rest or one-against-one groups."""

from collections.abc import Callable
from typing import Any

import numpy as np

from demarcate._errors import NotExact
from demarcate._forms.classifier import BlackBox, Form, log_odds_of
from demarcate._forms.linear import Duels, Linear
from demarcate._importers.conversion import Conversion
from demarcate._importers.svm import RadialVote
from demarcate._importers.trust import library_class
from demarcate._types import Array

_PLAIN = (
    "LinearDiscriminantAnalysis",
    "LinearSVC",
    "LogisticRegression",
    "LogisticRegressionCV",
    "PassiveAggressiveClassifier",
    "Perceptron",
    "RidgeClassifier",
    "RidgeClassifierCV",
    "SGDClassifier",
)


def convert_linear(model: Any) -> Linear:
    return Linear.from_scores(_dense(model.coef_), model.intercept_)


def convert_svc(model: Any) -> Form:
    if model.kernel != "linear":
        quick = model.kernel == "rbf" and not model.break_ties and not model._sparse
        reason = f"the {getattr(model.kernel, '__name__', model.kernel)} kernel makes curved boundaries"
        return BlackBox(reason, RadialVote(model) if quick else None)
    if len(model.classes_) == 2:
        return convert_linear(model)
    # With more than two classes libsvm's scores are positive for the earlier class.
    ties = "margin" if model.break_ties else "first"
    return Duels(-_dense(model.coef_), -model.intercept_, len(model.classes_), ties)  # type: ignore[arg-type]


def convert_one_vs_rest(model: Any) -> Linear:
    return Linear.from_scores(*_member_scores(model))


def convert_one_vs_one(model: Any) -> Linear | Duels:
    if len(model.classes_) == 2:
        return convert_one_vs_rest(model)
    return Duels(*_member_scores(model), len(model.classes_), "margin")


def _member_scores(model: Any) -> tuple[Array, Array]:
    members = []
    for member in model.estimators_:
        kind = library_class(member, "sklearn", "demarcate")
        form = LINEAR_CONVERTERS[kind](member) if kind in LINEAR_CONVERTERS else None
        if not isinstance(form, Linear):
            raise NotExact(f"{type(model).__name__} is exact around linear models only, not {kind}")
        members.append(form)
    return np.array([each.weights[1] for each in members]), np.array([each.bias[1] for each in members])


def _dense(matrix: Any) -> Array:
    return np.asarray(matrix.toarray() if hasattr(matrix, "toarray") else matrix, dtype=float)


LINEAR_CONVERTERS: dict[str, Callable[[Any], Form]] = {
    **dict.fromkeys(_PLAIN, convert_linear),
    "SVC": convert_svc,
    "NuSVC": convert_svc,
    "OneVsRestClassifier": convert_one_vs_rest,
    "OneVsOneClassifier": convert_one_vs_one,
}


def convert_linear_kind(model: Any, kind: str) -> Conversion:
    logistic = kind.startswith(("Logistic", "LinearDiscriminant")) or getattr(model, "loss", None) == "log_loss"
    doubled = getattr(model, "multi_class", None) == "multinomial"  # a softmax over the score and its negative
    return Conversion(
        LINEAR_CONVERTERS[kind](model),
        lead_at=log_odds_of if logistic and not doubled else None,
        scores_lead=kind != "OneVsOneClassifier",  # which adds votes to its scores
    )
