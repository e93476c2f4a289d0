"""Decision trees and their ensembles."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from demarcate._errors import NotExact
from demarcate._forms.classifier import log_odds_of
from demarcate._forms.trees import Trees, last_left_after_float32
from demarcate._importers.boosting import boosted_scores, codes_in_bitset, paired
from demarcate._importers.conversion import Conversion
from demarcate._importers.sklearn.transformers import Transformer
from demarcate._importers.trust import library_class
from demarcate._types import Array

_NODES_AT_ONCE = 2**17
"""Larger temporary arrays would leave holes in the process's memory."""


def convert_tree(model: Any) -> Conversion:
    return _voted(_summed([model], model.tree_.value[:, 0], len(model.classes_)))


def convert_forest(model: Any) -> Conversion:
    shares = np.concatenate([member.tree_.value[:, 0] for member in model.estimators_])
    return _voted(_summed(model.estimators_, shares, len(model.classes_)))


def convert_bagging(model: Any) -> Conversion:
    """Each member sees its own choice of columns, and may have missed some classes."""
    members, every_class = _tree_members(model), np.eye(len(model.classes_))
    shares = [member.tree_.value[:, 0] @ every_class[member.classes_.astype(int)] for member in members]
    trees = _summed(members, np.concatenate(shares), len(model.classes_))
    return _voted(_on_chosen_columns(trees, model))


def convert_isolation_forest(model: Any) -> Conversion:
    """A row is an inlier if 2 ** -(its summed depth / the usual one) is at most -offset_, so if it lies deep enough."""
    from sklearn.ensemble._iforest import _average_path_length

    members = model.estimators_
    depths = np.concatenate(model._decision_path_lengths) + np.concatenate(model._average_path_length_per_tree) - 1
    needed = -np.log2(-model.offset_) * len(members) * _average_path_length([model.max_samples_])
    trees = _assemble(members, depths[:, None], **boosted_scores(-needed, np.zeros(len(members))))
    takes_all_columns = len(model.estimators_features_[0]) == model.n_features_in_
    return Conversion(trees if takes_all_columns else _on_chosen_columns(trees, model), classes=[-1, 1])


def convert_adaboost(model: Any) -> Conversion:
    """A weighted vote of the members' own predictions."""
    members = _tree_members(model)
    votes = [
        weight * (member.classes_[member.tree_.value[:, 0].argmax(axis=1), None] == model.classes_)
        for member, weight in zip(members, model.estimator_weights_, strict=False)
    ]
    return Conversion(replace(_summed(members, np.concatenate(votes), len(model.classes_)), precision=Trees.precision))


def convert_gradient_boosting(model: Any) -> Conversion:
    if model.init_ != "zero" and getattr(model.init_, "strategy", None) not in ("prior", "most_frequent"):
        raise NotExact(f"its init estimator, {type(model.init_).__name__}, depends on the row")
    rounds, per_round = model.estimators_.shape
    members = model.estimators_.ravel()
    start = model._raw_predict_init(np.zeros((1, model.n_features_in_), dtype=np.float32))[0]
    values = model.learning_rate * np.concatenate([member.tree_.value[:, 0] for member in members])
    trees = _assemble(members, values, **boosted_scores(start, np.tile(np.arange(per_round), rounds)))
    return Conversion(trees, lead_at=log_odds_of if model.loss == "log_loss" else None, scores_lead=True)


def convert_histogram_boosting(model: Any) -> Conversion:
    """Its own preprocessor codes the categories, with NaN for unknown ones, and moves them to the front."""
    predictors = [predictor for each_round in model._predictors for predictor in each_round]
    nodes, sizes = np.concatenate([each.nodes for each in predictors]), [len(each.nodes) for each in predictors]
    splits, owner = nodes["is_leaf"] == 0, np.repeat(np.arange(len(predictors)), sizes)
    categorical = splits & (nodes["is_categorical"] > 0)
    listed = {
        node: codes_in_bitset(predictors[owner[node]].raw_left_cat_bitsets[nodes["bitset_idx"][node]])
        for node in np.flatnonzero(categorical).tolist()
    }
    start = model._baseline_prediction.ravel()
    trees = Trees.from_local(
        sizes,
        nodes["left"],
        nodes["right"],
        feature=np.where(splits, nodes["feature_idx"], -1),
        threshold=np.where(categorical, np.nan, nodes["num_threshold"]),
        gap_goes_left=nodes["missing_go_to_left"] > 0,
        values=nodes["value"][:, None],
        left_codes=paired(listed),
        slow_library=True,
        **boosted_scores(start, np.arange(len(predictors)) % len(start)),
    )
    steps = () if model._preprocessor is None else (Transformer(model._preprocessor),)
    return Conversion(trees, steps, lead_at=log_odds_of, scores_lead=True)


def _on_chosen_columns(trees: Trees, bagging: Any) -> Trees:
    chosen = zip(bagging.estimators_, bagging.estimators_features_, strict=True)
    columns = np.concatenate([own[np.maximum(member.tree_.feature, 0)] for member, own in chosen])
    return replace(trees, feature=np.where(trees.feature < 0, -1, columns))


def _voted(trees: Trees) -> Conversion:
    """A class's probability is its share of the trees' votes."""
    return Conversion(trees, lead_at=partial(_vote_lead, len(trees.roots)))


def _vote_lead(votes: int, share: float) -> float:
    return votes * (2 * share - 1)


def _tree_members(model: Any) -> list[Any]:
    if library_class(model.estimators_[0], "sklearn") not in ("DecisionTreeClassifier", "ExtraTreeClassifier"):
        raise NotExact(f"{type(model).__name__} is exact around trees only, not {type(model.estimators_[0]).__name__}")
    return list(model.estimators_)


def _summed(members: Sequence[Any], shares: Array, classes: int) -> Trees:
    """Trees whose leaves hold a vote for every class."""
    first_class = np.full(len(members), int(classes == 2))
    values = shares[:, 1:] - shares[:, :1] if classes == 2 else shares
    trees = _assemble(members, values, first_class=first_class, base=np.zeros(classes))
    divided = ((shares != 0) & (shares != 1)).compress(trees.feature < 0, axis=0)
    return trees if divided.any() else replace(trees, precision=0.0)


def _assemble(members: Sequence[Any], values: Array, **scores: Array) -> Trees:
    trees = [member.tree_ for member in members]
    nodes = [tree.__getstate__()["nodes"] for tree in trees]

    def joined(field: str, dtype: type = np.int32) -> Array:
        return np.concatenate([each[field] for each in nodes], dtype=dtype, casting="unsafe")

    left, threshold = joined("left_child"), joined("threshold", float)
    for first in range(0, len(left), _NODES_AT_ONCE):
        splits = first + np.flatnonzero(left[first : first + _NODES_AT_ONCE] != -1)
        threshold[splits] = last_left_after_float32(threshold[splits])
    return Trees.from_local(
        [tree.node_count for tree in trees],
        left,
        joined("right_child"),
        feature=np.where(left == -1, -1, joined("feature")),
        threshold=threshold,
        gap_goes_left=joined("missing_go_to_left", bool),
        values=values,
        slow_library=True,
        **scores,
    )


TREE_CONVERTERS: dict[str, Callable[[Any], Conversion]] = {
    "DecisionTreeClassifier": convert_tree,
    "ExtraTreeClassifier": convert_tree,
    "RandomForestClassifier": convert_forest,
    "ExtraTreesClassifier": convert_forest,
    "BaggingClassifier": convert_bagging,
    "IsolationForest": convert_isolation_forest,
    "AdaBoostClassifier": convert_adaboost,
    "HistGradientBoostingClassifier": convert_histogram_boosting,
    "GradientBoostingClassifier": convert_gradient_boosting,
}
