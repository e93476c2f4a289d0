"""XGBoost."""

import json
from dataclasses import replace
from functools import partial
from itertools import chain, count, pairwise
from typing import Any

import numpy as np

from demarcate._errors import InputError, NotExact
from demarcate._forms.classifier import Classifier
from demarcate._forms.features import FeatureMap, Vocabulary
from demarcate._forms.linear import Linear
from demarcate._forms.trees import Trees, last_left_after_float32, split_features
from demarcate._importers.boosting import BOOSTER, FLOAT32_SUMS, Categories, Link, boosted_scores, output_of, paired
from demarcate._importers.conversion import Conversion, Output, Request, SavedFields, attempt
from demarcate._importers.functions import from_outputs
from demarcate._types import FLOAT32_EPSILON, Array, Rows

_OUTPUTS: dict[str, Output] = {
    "binary:logistic": "probability",
    "reg:logistic": "probability",
    "multi:softprob": "probability",
    "binary:logitraw": "logit",
    "binary:hinge": "label",
    "multi:softmax": "label",
}
_LINKS = {
    **dict.fromkeys(["binary:logistic", "reg:logistic"], Link("sigmoid")),
    **dict.fromkeys(["count:poisson", "reg:gamma", "reg:tweedie", "survival:cox", "survival:aft"], Link("exp")),
    **dict.fromkeys(["reg:squarederror", "reg:squaredlogerror", "reg:pseudohubererror"], Link("identity")),
    **dict.fromkeys(["reg:absoluteerror", "reg:quantileerror", "binary:logitraw"], Link("identity")),
    **dict.fromkeys(["rank:ndcg", "rank:map", "rank:pairwise"], Link("identity")),
}


def import_booster(booster: Any, request: Request) -> Classifier:
    learner = _learner(booster)
    objective = learner["objective"]["name"]
    output = output_of(objective, _OUTPUTS.get(objective), request.output)
    categories = _categories(learner).given(request)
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
    categories = _categories(learner).given(request)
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
    if objective not in _LINKS:
        raise NotExact(f"the objective {objective} is not known")
    link = _LINKS[objective].read_as(output)
    return Conversion(link.applied(form), lead_at=link.lead_at if output == "probability" else None)


def form_of(learner: dict[str, Any], rounds: int | None = None) -> Trees | Linear:
    settings, booster = learner["learner_model_param"], learner["gradient_booster"]
    if int(settings.get("num_target", 1)) > 1:
        raise InputError("This booster was fitted on several targets. Fit one model for each.")
    start = np.zeros(max(int(settings["num_class"]), 1)) + np.float32(json.loads(settings["base_score"]))
    if (link := _LINKS.get(learner["objective"]["name"])) is not None:
        start = np.array([*map(link.score_at, start)])
    if booster["name"] == "gblinear":
        weights = np.float32(booster["model"]["weights"]).reshape(int(settings["num_feature"]) + 1, len(start))
        return Linear.from_scores(weights[:-1].T, weights[-1] + start[0])  # it adds that one to every class
    model = booster.get("gbtree", booster)["model"]
    trees = model["trees"] if rounds is None else model["trees"][: model["iteration_indptr"][rounds]]
    if not trees:
        raise NotExact("the booster has no trees")
    dropout = booster.get("weight_drop") or model.get("weight_drop") or None  # its place depends on the release
    return _trees(trees, dropout, boosted_scores(start, model["tree_info"][: len(trees)]))


def _trees(trees: list[dict[str, Any]], tree_weights: Any, scores: dict[str, Any]) -> Trees:
    def joined(field: str, dtype: Any) -> Array:
        return np.fromiter(chain.from_iterable(tree[field] for tree in trees), dtype)

    sizes = np.array([len(tree["left_children"]) for tree in trees])
    left, right = joined("left_children", np.int64), joined("right_children", np.int64)
    conditions, leaves = joined("split_conditions", np.float32).astype(float), left == -1
    values = conditions[:, None]
    if (width := int(trees[0]["tree_param"]["size_leaf_vector"])) > 1:  # a leaf's right child is its row of weights
        counts = np.array([len(tree["leaf_weights"]) // width for tree in trees])
        values = np.zeros((len(left), width))
        values[leaves] = joined("leaf_weights", np.float32).reshape(-1, width)[
            (right + np.repeat(counts.cumsum() - counts, sizes))[leaves]
        ]
    if tree_weights is not None:
        values = values * np.repeat(tree_weights[: len(trees)], sizes)[:, None]

    # Listed categories go right, so those splits have their sides swapped.
    swapped = joined("split_type", bool) & ~leaves
    listed = {
        root + node: codes
        for tree, root in zip(trees, (sizes.cumsum() - sizes).tolist(), strict=True)
        for node, codes in _listed_codes(tree).items()
    }
    return Trees.from_local(
        sizes,
        np.where(swapped, right, left),
        np.where(swapped, left, right),
        feature=split_features(joined("split_indices", np.int64), leaves),
        threshold=np.where(swapped, np.nan, last_left_after_float32(conditions, strict=True)),
        gap_goes_left=joined("default_left", bool) ^ swapped,
        values=values,
        left_codes=paired(listed),
        precision=FLOAT32_SUMS,
        absent_is_gap=True,
        **scores,
    )


def _learner(booster: Any) -> dict[str, Any]:
    return json.loads(booster.save_raw("json"), object_hook=SavedFields)["learner"]


def _categories(learner: dict[str, Any]) -> Categories:
    booster = learner["gradient_booster"]
    model = booster.get("gbtree", booster)["model"]
    named, garbled = {}, {}
    for position, names in enumerate(model.get("cats", {}).get("enc", [])):
        if "offsets" in names and not all(0 <= byte < 128 for byte in names["values"]):
            garbled[position] = len(names["offsets"]) - 1  # XGBoost counts characters but cuts bytes
        elif names["values"] and "offsets" in names:
            text = np.array(names["values"]).astype(np.uint8).tobytes()
            named[position] = [text[start:end].decode() for start, end in pairwise(names["offsets"])]
        elif names["values"]:
            named[position] = names["values"]
    splits: dict[int, list[set[int]]] = {
        n: [] for n, kind in enumerate(learner.get("feature_types", [])) if kind == "c" and n not in named | garbled
    }
    for tree in model.get("trees", []):
        for node, codes in _listed_codes(tree).items():
            if (feature := tree["split_indices"][node]) not in named | garbled:
                splits.setdefault(feature, []).append(set(codes))
    coded = {position: _vocabulary(own) for position, own in splits.items()}
    return Categories(int(learner["learner_model_param"]["num_feature"]), named, coded, garbled, unseen_as_next=True)


def _listed_codes(tree: dict[str, Any]) -> dict[int, list[int]]:
    spans = zip(tree["categories_nodes"], tree["categories_segments"], tree["categories_sizes"], strict=True)
    return {node: tree["categories"][first : first + size] for node, first, size in spans}


def _vocabulary(splits: list[set[int]]) -> Vocabulary:
    """Only the codes that splits list are stored.

    Codes count from zero, so the first that is not listed is a true one if a higher one is listed, or if a
    split sets all the listed ones apart from something else.
    """
    listed = set().union(*splits)
    other = next(code for code in count() if code not in listed)
    guesses = [other] if other < len(listed) or listed in splits else []
    return Vocabulary(BOOSTER, sorted(listed), open=True, guesses=guesses)
