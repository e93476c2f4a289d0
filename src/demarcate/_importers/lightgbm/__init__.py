"""LightGBM's boosters and classifiers, each cut where its `predict` is."""

from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from demarcate._errors import InputError, NotExact
from demarcate._forms.classifier import BlackBox, Classifier
from demarcate._forms.features import FeatureMap, Lineage, Transform
from demarcate._forms.trees import Trees
from demarcate._importers.boosting import (
    Categories,
    Link,
    output_of,
)
from demarcate._importers.conversion import Conversion, Output, Request, attempt
from demarcate._importers.functions import from_outputs
from demarcate._importers.lightgbm.categories import categories_of, given_names
from demarcate._importers.lightgbm.trees import form_of, header_of
from demarcate._types import Array, Rows

_CLASSIFYING = ("binary", "cross_entropy", "multiclass", "multiclassova")
_LINKS = {
    **dict.fromkeys(["binary", "cross_entropy"], Link("sigmoid")),
    **dict.fromkeys(["poisson", "gamma", "tweedie"], Link("exp")),
    **dict.fromkeys(["regression", "regression_l1", "huber", "fair", "quantile", "mape"], Link("identity")),
    **dict.fromkeys(["lambdarank", "rank_xendcg", "custom"], Link("identity")),
    "cross_entropy_lambda": Link("softplus"),
}


@dataclass(frozen=True, eq=False)
class _CodesAboveZero:
    """`zero_as_missing` spares the category 0. Codes are cut to whole numbers, so a half more changes nothing else."""

    inputs: list[int]

    def transform(self, rows: Rows) -> Rows:
        matrix = FeatureMap().inputs(rows).copy()
        matrix[:, self.inputs] += 0.5 * (matrix[:, self.inputs] == 0)
        return matrix

    def trace(self, lineage: Lineage) -> Lineage:
        return lineage


def import_booster(booster: Any, request: Request) -> Classifier:
    text = booster.model_to_string()
    header = header_of(text)
    objective = header.get("objective", "custom").split()[0]
    output = output_of(objective, "probability" if objective in _CLASSIFYING else None, request.output)
    categories = categories_of(booster, text, request)
    conversion = attempt(booster, "lightgbm", lambda kind: _linked(text, output))
    conversion = _prepared(conversion, categories, request)
    classes = None if output == "label" else max(int(header["num_class"]), 2)
    return replace(
        from_outputs("LightGBM", partial(_predict, booster, conversion.prepare), output, conversion.form, classes),
        features=FeatureMap(_steps(categories, conversion)),
        **vars(categories.columns(given_names(booster))),
        lead_at=conversion.lead_at,
    )


def _predict(booster: Any, prepare: Any, rows: Rows) -> Array:
    return booster.predict(rows if prepare is None else prepare(rows))


def _prepared(conversion: Conversion, categories: Categories, request: Request) -> Conversion:
    """LightGBM rounds an array of integers to float32, but not one of floats, which matters for splits above 2²⁴."""
    form = conversion.form
    cuts = np.abs(form.threshold[form.feature >= 0]) if isinstance(form, Trees) else np.empty(0)
    if (cuts[np.isfinite(cuts)] > 2**24).any():
        rows = request.example()
        if isinstance(rows, np.ndarray) and rows.dtype.kind in "iu":
            reason = "LightGBM rounds an array's integers above 2²⁴, which it would not do to floats"
            return Conversion(BlackBox(reason))
    return replace(conversion, prepare=categories.as_trained)


def convert(model: Any, request: Request) -> Conversion:
    """The scikit-learn class, which takes any single output for a probability."""
    from demarcate._importers.sklearn.fitness import require_fitted_classifier

    require_fitted_classifier(model)
    text = model.booster_.model_to_string()
    if "objective" not in header_of(text):
        raise InputError(
            "With a custom objective LightGBM predicts scores, not labels. Pass model.booster_ and output=."
        )

    def convert_classifier(kind: str) -> Conversion:
        if model.get_params().get("pred_early_stop"):
            raise NotExact("pred_early_stop leaves out some trees for some rows")
        return _linked(text, "probability")

    conversion, categories = (
        attempt(model, "lightgbm", convert_classifier),
        categories_of(model.booster_, text, request),
    )
    conversion = _prepared(conversion, categories, request)
    return replace(
        conversion,
        steps=_steps(categories, conversion),
        columns=categories.columns(given_names(model.booster_)),
    )


def _linked(text: str, output: Output) -> Conversion:
    form, header = form_of(text), header_of(text)
    objective, *settings = header.get("objective", "custom").split()
    if output == "label":
        raise NotExact("each value of a regressor is a label of its own")
    if int(header["num_class"]) > 1:
        return Conversion(form)
    if objective not in _LINKS:
        raise NotExact(f"the objective {objective} is not known")
    steepness = next((float(each.partition(":")[2]) for each in settings if each.startswith("sigmoid:")), 1.0)
    link = Link("square") if "sqrt" in settings else _LINKS[objective]
    link = replace(link, scale=steepness / (len(form.roots) if "\naverage_output\n" in text else 1)).read_as(output)
    lead_at = link.lead_at if output == "probability" else None
    return Conversion(link.applied(form), lead_at=lead_at, scores_lead=link.score_at(link.cut) == 0)


def _steps(categories: Categories, conversion: Conversion) -> tuple[Transform, ...]:
    form = conversion.form
    if isinstance(form, Trees) and form.gap_band is not None and len(form.left_codes):
        return categories, _CodesAboveZero(np.unique(form.feature[form.left_codes[:, 0]]).tolist())
    return (categories,)
