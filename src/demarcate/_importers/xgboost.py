"""XGBoost."""

import json
from dataclasses import replace
from itertools import chain, pairwise
from typing import Any

import numpy as np

from demarcate._errors import InputError, NotExact
from demarcate._forms.classifier import Classifier
from demarcate._forms.features import FeatureMap
from demarcate._forms.linear import Linear
from demarcate._forms.trees import Trees, last_left_after_float32, split_features
from demarcate._importers.boosting import FLOAT32_SUMS, Categories, boosted_scores, paired
from demarcate._importers.conversion import Conversion, attempt
from demarcate._importers.functions import Output, from_outputs
from demarcate._types import FLOAT32_EPSILON, Array, Rows

_OUTPUTS: dict[str, Output] = {
    "binary:logistic": "probability",
    "reg:logistic": "probability",
    "multi:softprob": "probability",
    "binary:logitraw": "logit",
    "binary:hinge": "label",
    "multi:softmax": "label",
}


def import_booster(booster: Any, output: Output | None) -> Classifier:
    import xgboost

    learner = _learner(booster)
    objective = learner["objective"]["name"]
    if objective not in _OUTPUTS and output is None:
        raise InputError(f'This booster is a regressor ({objective}). If it gives margins, pass output="logit".')
    categories = _categories(learner)

    def predict(rows: Rows) -> Array:
        options = {"feature_types": booster.feature_types, "enable_categorical": True}
        return booster.predict(xgboost.DMatrix(categories.as_trained(rows), **options))

    form = attempt(booster, "xgboost", lambda kind: Conversion(form_of(learner))).form
    count = max(int(learner["learner_model_param"]["num_class"]), 2)
    classifier = from_outputs("XGBoost", predict, _OUTPUTS.get(objective, output), form, count)
    classifier.features = FeatureMap((categories,))
    classifier.epsilon = FLOAT32_EPSILON
    return classifier.expecting(booster.num_features(), booster.feature_names)


def convert(model: Any, kind: str) -> Conversion:
    """The scikit-learn classes, which stop at the best round."""
    learner = _learner(model.get_booster())
    best = learner["attributes"].get("best_iteration")
    form = form_of(learner, None if best is None else int(best) + 1)
    if learner["objective"]["name"] == "binary:logitraw":  # the class cuts this margin as if it were a probability
        form = form.cut_at(0.5)
    if isinstance(form, Trees) and not np.isnan(model.missing):
        missing = np.array([float(np.float32(model.missing))])
        band = (last_left_after_float32(missing, strict=True).item(), last_left_after_float32(missing).item())
        form = replace(form, gap_band=band)
    return Conversion(form, (_categories(learner),), log_odds=learner["objective"]["name"] == "binary:logistic")


def form_of(learner: dict[str, Any], rounds: int | None = None) -> Trees | Linear:
    settings, booster = learner["learner_model_param"], learner["gradient_booster"]
    if int(settings.get("num_target", 1)) > 1:
        raise InputError("This booster was fitted on several targets. Fit one model for each.")
    start = np.zeros(max(int(settings["num_class"]), 1)) + np.float32(json.loads(settings["base_score"]))
    if learner["objective"]["name"].endswith(":logistic"):
        start = np.log(start / (1 - start))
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
        root + node: tree["categories"][first : first + count]
        for tree, root in zip(trees, (sizes.cumsum() - sizes).tolist(), strict=True)
        for node, first, count in zip(
            tree["categories_nodes"], tree["categories_segments"], tree["categories_sizes"], strict=True
        )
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
        **scores,
    )


def _learner(booster: Any) -> dict[str, Any]:
    return json.loads(booster.save_raw("json"))["learner"]


def _categories(learner: dict[str, Any]) -> Categories:
    booster = learner["gradient_booster"]
    named, garbled = {}, []
    for position, names in enumerate(booster.get("gbtree", booster)["model"].get("cats", {}).get("enc", [])):
        if "offsets" in names and not all(0 <= byte < 128 for byte in names["values"]):
            garbled.append(position)  # XGBoost counts characters but cuts bytes
        elif names["values"] and "offsets" in names:
            text = np.array(names["values"]).astype(np.uint8).tobytes()
            named[position] = [text[start:end].decode() for start, end in pairwise(names["offsets"])]
        elif names["values"]:
            named[position] = names["values"]
    coded: dict[int, list[int]] = {n: [] for n, kind in enumerate(learner.get("feature_types", [])) if kind == "c"}
    return Categories(int(learner["learner_model_param"]["num_feature"]), named, coded, garbled)
