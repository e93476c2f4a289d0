"""Checks on the fields of a model file that its library trusts blindly and that the forms do not use."""

import re
from pathlib import Path
from typing import Any

import numpy as np
from scipy import sparse

from demarcate._errors import InputError
from demarcate._forms.classifier import MOST_CLASSES
from demarcate._forms.trees import check_links

_MOST_FEATURES = _MOST_CATEGORIES = 2**24
_PER_NODE = (
    "left_children",
    "right_children",
    "parents",
    "split_indices",
    "split_conditions",
    "split_type",
    "default_left",
)


def distrust(file: Path, cause: str) -> InputError:
    return InputError(f"{file.name} {cause}. If you trust its source, pass trust=True (--trust on the command line).")


def audit_xgboost(learner: dict[str, Any]) -> None:
    settings, booster = learner["learner_model_param"], learner["gradient_booster"]
    classes, width = int(settings["num_class"]), int(settings["num_feature"])
    _require(0 <= classes <= MOST_CLASSES and 0 < width <= _MOST_FEATURES, "its count of classes or features")
    _require(int(settings.get("num_target", 1)) >= 1, "its count of targets")
    model = booster.get("gbtree", booster)["model"]
    if "trees" not in model:
        return
    trees, rounds = model["trees"], np.array(model.get("iteration_indptr", [0, len(model["trees"])]))
    _require([tree["id"] for tree in trees] == list(range(len(model["tree_info"]))), "a tree's number")
    _require(rounds[0] == 0 and rounds[-1] == len(trees) and (np.diff(rounds) >= 0).all(), "the rounds")
    _require(int(model["gbtree_model_param"]["num_trees"]) == len(trees), "its count of trees")
    for tree in trees:
        size, leaf_size = (int(tree["tree_param"][field]) for field in ("num_nodes", "size_leaf_vector"))
        _require({len(tree[field]) for field in _PER_NODE} == {size}, "a tree's count of nodes")
        _require(
            leaf_size == int(trees[0]["tree_param"]["size_leaf_vector"]) and leaf_size in (0, 1, classes),
            "a leaf's size",
        )
        _require(((np.array(tree["parents"][1:], dtype=np.int64) & 0x7FFFFFFF) < size).all(), "a node's parent")
        splits = np.array(tree["left_children"]) != -1
        children = np.array([tree["left_children"], tree["right_children"]])[:, splits]
        _require(((children >= 0) & (children < size)).all(), "a node's child")
        _require(np.flatnonzero(tree["split_type"]).tolist() == tree["categories_nodes"], "a split's kind")
        starts, sizes = (np.array(tree[f"categories_{field}"], dtype=np.int64) for field in ("segments", "sizes"))
        _require(
            ((starts >= 0) & (sizes > 0) & (starts + sizes <= len(tree["categories"]))).all(), ("a list of categories")
        )
        _require(all(0 <= code < _MOST_CATEGORIES for code in tree["categories"]), "a category")


def audit_lightgbm(text: str) -> None:
    if "\nend of trees" not in text or ("\nparameters:" in text and "\nend of parameters" not in text):
        raise ValueError("it ends too early")
    counts = re.findall(r"(?:^num_class=|^num_tree_per_iteration=|^objective=.* num_class:)(\S*)", text, re.MULTILINE)
    _require(
        len(set(counts)) == 1 and counts[0].isdigit() and 0 < int(counts[0]) <= MOST_CLASSES, ("its count of classes")
    )
    _require(text.count("\nTree=") % int(counts[0]) == 0, "its count of trees")
    sizes = re.findall(r"^num_leaves=(.*)$", text, re.MULTILINE)
    _require(
        sizes == [str(len(own.split())) for own in re.findall(r"^leaf_value=(.*)$", text, re.MULTILINE)],
        "a tree's size",
    )


def audit_sklearn(part: Any, owner: Any) -> None:
    """`part` is any object within a model, and `owner` the nearest estimator around it."""
    kind = type(part).__name__ if type(part).__module__.startswith("sklearn.") else None
    if kind == "Tree":
        _audit_tree(part, getattr(owner, "n_features_in_", 0))
    elif kind == "GradientBoostingClassifier" and hasattr(part, "estimators_"):
        for member in part.estimators_.flat:  # it runs their trees without asking them
            _audit_tree(member.tree_, part.n_features_in_)
    elif kind == "TreePredictor":
        nodes, splits = part.nodes, part.nodes["is_leaf"] == 0
        children = np.column_stack([nodes["left"], nodes["right"]]).astype(int)
        check_links(children, nodes["feature_idx"], splits, np.zeros(1, int), owner.n_features_in_)
        lists = nodes["bitset_idx"][splits & (nodes["is_categorical"] != 0)]
        _require((lists < len(part.raw_left_cat_bitsets)).all(), "a list of categories")
    elif kind in ("KDTree", "BallTree"):  # building the index again is simpler than checking it
        rows, _, _, _, leaf_size, *_, metric, weights = part.__getstate__()
        type(part).__init__(part, rows, leaf_size, metric, weights)
    elif kind in ("KNeighborsClassifier", "RadiusNeighborsClassifier") and np.ndim(getattr(part, "_y", 0)) == 1:
        codes = part._y
        _require(len(codes) == part._fit_X.shape[0], "its count of neighbours")
        _require(((codes >= 0) & (codes < len(part.classes_))).all(), "a neighbour's class")
    elif sparse.issparse(part) and part.format in ("csr", "csc"):
        part.check_format()


def _audit_tree(tree: Any, width: int) -> None:
    _require(0 < tree.node_count <= tree.capacity and width > 0, "a tree's count of nodes or features")
    splits, children = tree.children_left != -1, np.column_stack([tree.children_left, tree.children_right])
    check_links(children, np.where(splits, tree.feature, 0), splits, np.zeros(1, int), width)


def _require(sound: Any, part: str) -> None:
    if not sound:
        raise InputError(f"The model is damaged: {part} is out of range.")
