"""statsmodels' results for classes: a rising function of a linear score gives the probability."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
from scipy.special import ndtri

from demarcate._forms.classifier import BlackBox, Classifier, Form, log_odds_of
from demarcate._forms.features import FeatureMap
from demarcate._forms.linear import Linear
from demarcate._importers.conversion import Request
from demarcate._importers.functions import from_outputs, import_function
from demarcate._importers.statsmodels.formulas import Formula
from demarcate._importers.statsmodels.matrices import Matrix
from demarcate._tables.labels import plain_values
from demarcate._types import Array, Label, Rows

_RISING_LINKS = ("logit", "probit", "cloglog", "loglog", "cauchy", "log", "identity")


def _is_classifier(results: Any) -> bool:
    model: Any = getattr(results, "model", None)
    if not (_is_the_librarys(results) and _is_the_librarys(model) and hasattr(results, "params")):
        return False
    kind = type(model).__name__
    return kind in ("Logit", "Probit", "MNLogit") or (kind == "GLM" and type(model.family).__name__ == "Binomial")


def import_results(results: Any, request: Request) -> Classifier:
    if not _is_classifier(results):
        return import_function(results, request)
    model, weights, output = results.model, np.array(results.params, dtype=float), request.output or "probability"
    design = Formula(results) if hasattr(model, "formula") else Matrix.of(model, request.rows)
    form, lead_at = _form_of(model, weights)
    if output != "probability":
        form, lead_at = BlackBox(f"its probabilities are taken as {output}s"), None
    count = 2 if weights.ndim == 1 else weights.shape[1] + 1
    classifier = from_outputs(type(model).__name__, partial(_predict, results, design), output, form, count)
    classifier = replace(classifier, features=FeatureMap((design,)), lead_at=lead_at, names=_level_names(model, count))
    return classifier.expecting(design.width, design.keys)


def _level_names(model: Any, count: int) -> list[Label] | None:
    """The classes of a formula whose left side is a category, which becomes a column "y[level]" for each."""
    columns = model.data.ynames
    if not hasattr(model, "formula") or isinstance(columns, str) or len(columns) != count:
        return None
    target = model.data.frame.get(key := columns[0].partition("[")[0], [])
    levels = {f"{key}[{level}]": level for level in plain_values(set(target))}
    if not levels.keys() >= set(columns):
        return None
    names = [levels[column] for column in columns]
    return names[::-1] if hasattr(model, "family") else names  # a GLM gives the probability of the first


def _form_of(model: Any, weights: Array) -> tuple[Form, Callable[[float], float] | None]:
    """Also the second class's lead at which it has a given probability."""
    if weights.ndim == 2:  # the first class is the base, with a score of zero
        return Linear.from_scores(np.vstack([np.zeros(len(weights)), weights.T]), 0.0), log_odds_of
    if (link := _link(model)) is None:
        return BlackBox(f"the link {type(model.family.link).__name__} has no exact form"), None
    return Linear.from_scores(weights, 0.0).cut_at(float(link(0.5))), partial(_lead_at, link)


def _predict(results: Any, design: Matrix | Formula, rows: Rows) -> Array:
    with np.errstate(over="ignore"):  # far from the boundary, exp overflows on its way to 0 or 1
        return np.asarray(results.predict(design.as_exog(rows)))


def _link(model: Any) -> Callable[[float], float] | None:
    """The score at which the second class has a given probability."""
    if not hasattr(model, "family"):
        return ndtri if type(model).__name__ == "Probit" else log_odds_of
    link = model.family.link
    return link if _is_the_librarys(link) and type(link).__name__.lower() in _RISING_LINKS else None


def _lead_at(link: Callable[[float], float], probability: float) -> float:
    return float(link(probability) - link(0.5))


def _is_the_librarys(part: Any) -> bool:
    return type(part).__module__.startswith("statsmodels.") and "predict" not in vars(part)
