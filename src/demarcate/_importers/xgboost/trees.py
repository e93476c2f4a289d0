"""The trees or weights in XGBoost's JSON."""

import json
from itertools import chain
from typing import Any

import numpy as np

from demarcate._errors import InputError, NotExact
from demarcate._forms.linear import Linear
from demarcate._forms.trees import Trees, last_left_after_float32, split_features
from demarcate._importers.boosting import FLOAT32_SUMS, Link, boosted_scores, paired
from demarcate._types import Array

LINKS = {
    **dict.fromkeys(["binary:logistic", "reg:logistic"], Link("sigmoid")),
    **dict.fromkeys(["count:poisson", "reg:gamma", "reg:tweedie", "survival:cox", "survival:aft"], Link("exp")),
    **dict.fromkeys(["reg:squarederror", "reg:squaredlogerror", "reg:pseudohubererror"], Link("identity")),
    **dict.fromkeys(["reg:absoluteerror", "reg:quantileerror", "binary:logitraw"], Link("identity")),
    **dict.fromkeys(["rank:ndcg", "rank:map", "rank:pairwise"], Link("identity")),
}


def form_of(learner: dict[str, Any], rounds: int | None = None) -> Trees | Linear:
    settings, booster = learner["learner_model_param"], learner["gradient_booster"]
    if int(settings.get("num_target", 1)) > 1:
        raise InputError("This booster was fitted on several targets. Fit one model for each.")
    start = np.zeros(max(int(settings["num_class"]), 1)) + np.float32(json.loads(settings["base_score"]))
    if (link := LINKS.get(learner["objective"]["name"])) is not None:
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
        for node, codes in listed_codes(tree).items()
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


def listed_codes(tree: dict[str, Any]) -> dict[int, list[int]]:
    if not tree["categories_nodes"]:
        return {}
    spans = zip(tree["categories_nodes"], tree["categories_segments"], tree["categories_sizes"], strict=True)
    return {node: tree["categories"][first : first + size] for node, first, size in spans}
