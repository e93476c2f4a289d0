"""imbalanced-learn, whose samplers act only while a model is fitted."""

import copy
from typing import Any

from demarcate._forms.features import Lineage
from demarcate._importers import sklearn
from demarcate._importers.conversion import Conversion, Request, attempt
from demarcate._importers.sklearn.transformers import Transformer
from demarcate._importers.sklearn.wrappers import convert_within
from demarcate._importers.trust import library_class


def convert_pipeline(model: Any, request: Request) -> Conversion:
    last = model.steps[-1][1]
    return attempt(model, "imblearn", lambda kind: convert_within(last, request, _without_samplers(model.steps[:-1])))


def trace_pipeline(step: Any, lineage: Lineage) -> Lineage:
    library_class(step, "imblearn")
    for inner in _without_samplers(step.steps):
        lineage = lineage.through(Transformer(inner))
    return lineage


def convert_bagging(model: Any, request: Request) -> Conversion:
    """Each member is a sampler followed by an estimator, so the whole decides as a plain bagging of those."""
    plain = copy.copy(model)
    if hasattr(model, "estimators_"):
        plain.estimators_ = [_bare(member) for member in model.estimators_]
    return sklearn.convert(plain, request)


def _bare(member: Any) -> Any:
    steps = _without_samplers(getattr(member, "steps", []))
    return steps[0] if len(steps) == 1 else member


def _without_samplers(steps: list[tuple[str, Any]]) -> list[Any]:
    return [step for _, step in steps if not hasattr(step, "fit_resample")]
