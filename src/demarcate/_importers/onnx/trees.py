"""ONNX's tree ensembles: TreeEnsembleClassifier gives labels, and the newer TreeEnsemble gives sums."""

from dataclasses import replace
from itertools import repeat
from typing import Any

import numpy as np

from demarcate._errors import InputError, NotExact
from demarcate._forms.linear import Linear
from demarcate._forms.trees import Trees, last_left_after_float32, split_features
from demarcate._importers.boosting import FLOAT32_SUMS
from demarcate._importers.onnx.settings import Settings, class_labels
from demarcate._types import Array

_LEAF = -1
_AT_MOST, _BELOW, _AT_LEAST, _ABOVE, _EQUALITY = range(5)
_MODES = {b"LEAF": _LEAF, b"BRANCH_LEQ": _AT_MOST, b"BRANCH_LT": _BELOW, b"BRANCH_GTE": _AT_LEAST, b"BRANCH_GT": _ABOVE}
_AVERAGE, _SUM = range(2)


def read_classifier(settings: Settings, width: int | None, dtype: Any = np.float64) -> Trees:
    """Nodes are named by (tree, node), and a leaf's weights are listed apart from it. Inputs are rounded to `dtype`."""
    tree, node = (np.array(settings[f"nodes_{field}"], np.int64) for field in ("treeids", "nodeids"))
    keys = (tree << 32) + node
    order = np.argsort(keys)

    def find(trees: Any, nodes: Any) -> Array:
        wanted = (np.asarray(trees, np.int64) << 32) + nodes
        found = order[np.minimum(np.searchsorted(keys, wanted, sorter=order), len(keys) - 1)]
        if (keys[found] != wanted).any():
            raise InputError("The model is damaged: a tree refers to a node that it does not have.")
        return found

    modes = np.fromiter(map(_MODES.get, settings["nodes_modes"], repeat(_EQUALITY)), int)
    leaves, roots = modes == _LEAF, np.unique(tree, return_index=True)[1]
    children = [find(tree, np.where(leaves, node, settings[f"nodes_{side}nodeids"])) for side in ("true", "false")]
    count, scored = len(class_labels(settings)), np.array(settings["class_ids"], np.int64)
    weights, base = np.array(settings["class_weights"], float), np.array(settings.get("base_values", [0.0]), float)
    lone = count == 2 and len(np.unique(scored)) == 1
    values = np.zeros((len(keys), 1 if lone else count))
    places = find(settings["class_treeids"], settings["class_nodeids"]), scored * (not lone)
    np.add.at(values, places, weights)
    if lone:  # the runtime takes weights that are never negative for shares of a probability
        base = np.array([0.0, base[-1] - 0.5 * (weights >= 0).all()])
    form = Trees(
        **_splits(
            modes,
            settings["nodes_featureids"],
            settings["nodes_values"],
            np.column_stack(children),
            settings.get("nodes_missing_value_tracks_true", 0),
            dtype,
        ),
        values=values,
        roots=roots,
        first_class=np.full(len(roots), int(lone)),
        base=np.zeros(count) + base,
        precision=FLOAT32_SUMS,
    )
    _check(form, modes, width)
    listed = np.zeros(values.shape, bool)
    listed[places] = True
    if not _highest_score_wins(settings, form, listed[leaves], tree[leaves]):
        raise NotExact("ONNX Runtime does not pick this TreeEnsembleClassifier's class by its highest score")
    return form


def read_sums(settings: Settings, width: int | None, dtype: Any = np.float64) -> Trees:
    """Trees with a score for each target. Leaves are listed apart from splits, so each use of one gets a node here."""
    children, at_leaf = (
        np.column_stack([settings[f"nodes_{side}{field}"] for side in ("true", "false")])
        for field in ("nodeids", "leafs")
    )
    at_leaf, splits, targets = at_leaf != 0, len(children), settings["n_targets"]
    leaves, leaf_targets = children[at_leaf], np.array(settings["leaf_targetids"])
    if not (np.isin(leaves, range(len(leaf_targets))).all() and np.isin(leaf_targets, range(targets)).all()):
        raise InputError("The model is damaged: a tree refers to a leaf or a target that is out of range.")
    children[at_leaf] = leaf_nodes = splits + np.arange(len(leaves))
    values = np.zeros((splits + len(leaves), targets))
    values[leaf_nodes, leaf_targets[leaves]] = settings["leaf_weights"][leaves]

    def with_leaves(of_splits: Any, filler: int = 0) -> Array:
        return np.r_[np.broadcast_to(of_splits, splits), np.full(len(leaves), filler)]

    roots, aggregate = np.array(settings["tree_roots"]), settings.get("aggregate_function", _SUM)
    modes = with_leaves(settings["nodes_modes"].astype(int), _LEAF)
    form = Trees(
        **_splits(
            modes,
            with_leaves(settings["nodes_featureids"]),
            with_leaves(settings["nodes_splits"]),
            np.column_stack([with_leaves(side) for side in children.T]),
            with_leaves(settings.get("nodes_missing_value_tracks_true", 0)),
            dtype,
        ),
        values=values / len(roots) if aggregate == _AVERAGE else values,
        roots=roots,
        first_class=np.zeros(len(roots), int),
        base=np.zeros(targets),
        precision=FLOAT32_SUMS,
    )
    _check(form, modes, width)
    if aggregate not in (_AVERAGE, _SUM):
        raise NotExact("the least or greatest of the trees' leaves has no exact form")
    return form


def followed_by(sums: Trees, form: Any) -> Trees:
    """The trees that decide as `form` does on their sums."""
    if not isinstance(form, Linear):
        raise NotExact("what follows the trees is not linear")
    weights, bias, lone = form.weights, form.bias, len(form.bias) == 2
    if lone:  # only the second class's lead is kept, as for every other ensemble
        weights, bias = np.diff(weights, axis=0), bias - bias[0]
    return replace(sums, values=sums.values @ weights.T, first_class=sums.first_class + lone, base=bias)


def _splits(modes: Array, features: Any, limits: Any, children: Array, gap_is_true: Any, dtype: Any) -> dict[str, Any]:
    """The fields of a Trees form that route a row. `children` are those for a true and for a false comparison."""
    limits, strict = np.array(limits, float), np.isin(modes, (_BELOW, _AT_LEAST))
    if dtype == np.float32:
        last_left = np.where(strict, last_left_after_float32(limits, strict=True), last_left_after_float32(limits))
    else:
        last_left = np.where(strict, np.nextafter(limits, -np.inf), limits)
    swapped = np.isin(modes, (_AT_LEAST, _ABOVE))
    return {
        "feature": split_features(np.array(features), modes == _LEAF),
        "threshold": last_left,
        "children": np.where(swapped[:, None], children[:, ::-1], children),
        "gap_goes_left": np.array(gap_is_true, bool) ^ swapped,
    }


def _check(form: Trees, modes: Array, width: int | None) -> None:
    form.check(width)
    if (modes >= _EQUALITY).any():
        raise NotExact("the trees' tests for equality or membership have no exact form")


def _highest_score_wins(settings: Settings, form: Trees, listed: Array, tree: Array) -> bool:
    """`listed` says which scores each leaf gives, and `tree` where it belongs."""
    labels, base = class_labels(settings), np.array(settings.get("base_values", []))
    values = form.values[form.feature < 0]
    if len(labels) == 2 and listed.shape[1] == 1:  # releases differ in which base value they add, and to what
        return len(set(base)) <= 1 and not (base.any() and np.any(settings["class_ids"]))
    if len(labels) == 2:  # it gives 1 if the second score is positive, and else 0
        return labels == [0, 1] and not len(base) and not values.sum(axis=1).any()
    # A class for which no leaf on the way lists a score is passed over, though the others may be below zero.
    if len(base) or ((values >= 0).all() and values.any(axis=1).all()):
        return True
    return bool(np.any([listed[tree == each].all(axis=0) for each in np.unique(tree)], axis=0).all())


TREE_READERS = {"TreeEnsembleClassifier": read_classifier, "TreeEnsemble": read_sums}
