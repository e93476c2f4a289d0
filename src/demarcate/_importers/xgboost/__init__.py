"""XGBoost's boosters and classifiers, each cut where its `predict` is."""

import json
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from demarcate._errors import NotExact
from demarcate._forms.classifier import Classifier
from demarcate._forms.features import FeatureMap
from demarcate._forms.linear import Linear
from demarcate._forms.trees import Trees, last_left_after_float32
from demarcate._importers.boosting import Categories, output_of
from demarcate._importers.conversion import Conversion, Output, Request, SavedFields, attempt
from demarcate._importers.functions import from_outputs
from demarcate._importers.xgboost.categories import categories_of
from demarcate._importers.xgboost.trees import LINKS, form_of
from demarcate._types import FLOAT32_EPSILON, Array, Rows

_OUTPUTS: dict[str, Output] = {
    "binary:logistic": "probability",
    "reg:logistic": "probability",
    "multi:softprob": "probability",
    "binary:logitraw": "logit",
    "binary:hinge": "label",
    "multi:softmax": "label",
}


def import_booster(booster: Any, request: Request) -> Classifier:
    learner = _learner(booster)
    objective = learner["objective"]["name"]
    output = output_of(objective, _OUTPUTS.get(objective), request.output)
    categories = categories_of(learner).given(request)
    labelled = output == "label" and objective not in _OUTPUTS

    def convert_booster(kind: str) -> Conversion:
        if labelled:
            raise NotExact("each value of a regressor is a label of its own")
        return _linked(form_of(learner), learner, output)

    conversion = attempt(booster, "xgboost", convert_booster)
    classes = None if labelled else max(int(learner["learner_model_param"]["num_class"]), 2)
    return replace(
        from_outputs("XGBoost", partial(_predict, booster, categories), output, conversion.form, classes),
        features=FeatureMap((categories,)),
        **vars(categories.columns(booster.feature_names)),
        epsilon=FLOAT32_EPSILON,
        lead_at=conversion.lead_at,
    )


def _predict(booster: Any, categories: Categories, rows: Rows) -> Array:
    import xgboost

    options = {"feature_types": booster.feature_types, "enable_categorical": True}
    return booster.predict(xgboost.DMatrix(categories.as_trained(rows), **options), validate_features=False)


def convert(model: Any, request: Request) -> Conversion:
    from demarcate._importers.sklearn.fitness import require_fitted_classifier

    require_fitted_classifier(model)
    learner = _learner(model.get_booster())
    categories = categories_of(learner).given(request)
    return replace(
        attempt(model, "xgboost", lambda kind: _convert_classifier(model, learner)),
        steps=(categories,),
        columns=categories.columns(model.get_booster().feature_names),
        prepare=categories.as_trained,
        epsilon=FLOAT32_EPSILON,
        numbered_classes=True,
    )


def _convert_classifier(model: Any, learner: dict[str, Any]) -> Conversion:
    """The scikit-learn classes stop at the best round, and take any single output for a probability."""
    best = learner["attributes"].get("best_iteration")
    form = form_of(learner, None if best is None else int(best) + 1)
    missing = np.array([np.nan if model.missing is None else np.float32(model.missing)], dtype=float)
    if isinstance(form, Trees) and np.isfinite(missing[0]):
        band = (last_left_after_float32(missing, strict=True).item(), last_left_after_float32(missing).item())
        form = replace(form, gap_band=band)
    elif missing[0] and not np.isnan(missing[0]):  # to a linear model a gap is zero
        raise NotExact(f"it takes {model.missing:g} for a gap")
    return _linked(form, learner, "probability")


def _linked(form: Trees | Linear, learner: dict[str, Any], output: Output) -> Conversion:
    objective = learner["objective"]["name"]
    if objective == "binary:hinge" or int(learner["learner_model_param"]["num_class"]) > 1:
        return Conversion(form)
    if objective not in LINKS:
        raise NotExact(f"the objective {objective} is not known")
    link = LINKS[objective].read_as(output)
    return Conversion(link.applied(form), lead_at=link.lead_at if output == "probability" else None)


def _learner(booster: Any) -> dict[str, Any]:
    return json.loads(booster.save_raw("json"), object_hook=SavedFields)["learner"]
