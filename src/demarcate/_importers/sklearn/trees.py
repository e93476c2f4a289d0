"""Decision trees and their ensembles."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from demarcate._errors import NotExact
from demarcate._forms.classifier import Form
from demarcate._forms.trees import Trees, last_left_after_float32
from demarcate._types import Array


def convert_tree(model: Any) -> Trees:
    return _voting([model], len(model.classes_))


def convert_forest(model: Any) -> Trees:
    return _voting(model.estimators_, len(model.classes_))


def convert_gradient_boosting(model: Any) -> Trees:
    if model.init_ != "zero" and getattr(model.init_, "strategy", None) not in ("prior", "most_frequent"):
        raise NotExact(f"its init estimator, {type(model.init_).__name__}, depends on the row")
    rounds, per_round = model.estimators_.shape
    members = model.estimators_.ravel()
    start = model._raw_predict_init(np.zeros((1, model.n_features_in_), dtype=np.float32))[0]
    values = model.learning_rate * np.concatenate([member.tree_.value[:, 0] for member in members])
    return _assemble(members, values, **boosted_scores(start, np.tile(np.arange(per_round), rounds)))


def boosted_scores(start: Array, tree_class: Array) -> dict[str, Any]:
    """The `base` and `first_class` of a booster, whose only score for two classes is the second's lead."""
    lone = len(start) == 1
    return {"base": np.r_[[0.0] * lone, start], "first_class": np.asarray(tree_class, dtype=np.int64) + lone}


def _voting(members: Sequence[Any], classes: int) -> Trees:
    return _summed(members, np.concatenate([member.tree_.value[:, 0] for member in members]), classes)


def _summed(members: Sequence[Any], shares: Array, classes: int) -> Trees:
    """Trees whose leaves hold a vote for every class."""
    first_class = np.full(len(members), int(classes == 2))
    values = shares[:, 1:] - shares[:, :1] if classes == 2 else shares
    trees = _assemble(members, values, first_class=first_class, base=np.zeros(classes))
    votes = shares[trees.feature < 0]
    return replace(trees, precision=0.0) if (votes == np.rint(votes)).all() else trees


def _assemble(members: Sequence[Any], values: Array, **scores: Array) -> Trees:
    trees = [member.tree_ for member in members]
    nodes = [tree.__getstate__()["nodes"] for tree in trees]

    def joined(field: str) -> Array:
        return np.concatenate([each[field] for each in nodes])

    return Trees.from_local(
        [tree.node_count for tree in trees],
        joined("left_child"),
        joined("right_child"),
        feature=np.maximum(joined("feature"), -1),
        threshold=last_left_after_float32(joined("threshold")),
        gap_goes_left=joined("missing_go_to_left").astype(bool),
        values=values,
        **scores,
    )


TREE_CONVERTERS: dict[str, Callable[[Any], Form]] = {
    "DecisionTreeClassifier": convert_tree,
    "ExtraTreeClassifier": convert_tree,
    "RandomForestClassifier": convert_forest,
    "ExtraTreesClassifier": convert_forest,
    "GradientBoostingClassifier": convert_gradient_boosting,
}
