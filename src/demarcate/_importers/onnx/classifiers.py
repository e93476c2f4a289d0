"""ONNX's operators for classical models, and the preprocessing in front of them."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from onnx import TensorProto, helper, numpy_helper

from demarcate._errors import InputError, NotExact
from demarcate._forms.classifier import Form
from demarcate._forms.features import AFFINE, MONOTONE, OPAQUE, Lineage
from demarcate._forms.linear import Duels, Linear
from demarcate._forms.trees import Trees, last_left_after_float32, split_features
from demarcate._importers.boosting import FLOAT32_SUMS
from demarcate._importers.svm import duel_weights
from demarcate._importers.tensors import Tensor
from demarcate._types import Array, Label

Settings = dict[str, Any]
_COMPARISONS = (b"LEAF", b"BRANCH_LEQ", b"BRANCH_LT", b"BRANCH_GTE", b"BRANCH_GT")


def settings_of(node: Any) -> Settings:
    """A node's attributes, with tensors as arrays. Trees give doubles under names that end in `_as_tensor`."""
    found = {each.name.removesuffix("_as_tensor"): helper.get_attribute_value(each) for each in node.attribute}
    return {
        name: numpy_helper.to_array(each) if isinstance(each, TensorProto) else each for name, each in found.items()
    }


@dataclass(frozen=True, eq=False)
class Truncation:
    """Inputs of an integer type lose their fractions. `whole` marks them."""

    whole: Array

    def transform(self, rows: Any) -> Array:
        values = np.asarray(rows, float).reshape(len(rows), -1)
        return np.where(self.whole, np.trunc(values), values)

    def trace(self, lineage: Lineage) -> Lineage:
        inputs = [lineage.select([place]) for place in range(len(self.whole))]
        return Lineage.side_by_side(
            [
                own.bent(MONOTONE, "the cast to integers") if cut else own
                for own, cut in zip(inputs, self.whole, strict=True)
            ]
        )


@dataclass(frozen=True, eq=False)
class Scaler:
    """It computes in the `dtype` of its input, and rounds the result to float32."""

    settings: Settings
    dtype: type

    def transform(self, rows: Any) -> Array:
        offset, scale = (np.float32(self.settings.get(*pair)) for pair in (("offset", 0), ("scale", 1)))
        return ((np.asarray(rows, self.dtype) - offset) * scale).astype(np.float32)

    def trace(self, lineage: Lineage) -> Lineage:
        return lineage.bent(AFFINE, "Scaler")


@dataclass(frozen=True, eq=False)
class Imputer:
    settings: Settings

    def transform(self, rows: Any) -> Array:
        values, missing = np.asarray(rows, float), self.settings.get("replaced_value_float", 0.0)
        return np.where(
            np.isnan(values) if np.isnan(missing) else values == missing, self.settings["imputed_value_floats"], values
        )

    def trace(self, lineage: Lineage) -> Lineage:
        return lineage if np.isnan(self.settings.get("replaced_value_float", 0.0)) else lineage.bent(OPAQUE, "Imputer")


def class_labels(settings: Settings) -> list[Label]:
    names = [name.decode(errors="replace") for name in settings.get("classlabels_strings", [])]
    return names or [*settings.get("classlabels_ints", []), *settings.get("classlabels_int64s", [])]


def _linear(settings: Settings, x: Tensor) -> Form:
    weights = np.reshape(settings["coefficients"], (-1, x.shape[-1]))
    return (x @ weights.T + np.array(settings.get("intercepts", 0.0))).as_form()


def _svm(settings: Settings, x: Tensor) -> Form:
    if settings.get("kernel_type", b"LINEAR") != b"LINEAR":
        raise NotExact(f"the {settings['kernel_type'].decode()} kernel of SVMClassifier makes curved boundaries")
    vectors = np.reshape(settings["support_vectors"], (-1, x.shape[-1]))
    duals, count = np.reshape(settings["coefficients"], (-1, len(vectors))), len(settings["vectors_per_class"])
    weights = duel_weights(duals, settings["vectors_per_class"]) @ vectors
    form = (x @ -np.transpose(weights) - np.array(settings["rho"])).as_form()
    if count == 2:
        return form
    assert isinstance(form, Linear)
    return Duels(form.weights, form.bias, count, "first")


def tree_ensemble(settings: Settings, x: Tensor | None, dtype: type = np.float32) -> Trees:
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

    modes = np.array(settings["nodes_modes"])
    leaves, swapped = modes == b"LEAF", np.isin(modes, (b"BRANCH_GTE", b"BRANCH_GT"))
    true, false = (find(tree, np.where(leaves, node, settings[f"nodes_{side}nodeids"])) for side in ("true", "false"))
    count, scored = len(class_labels(settings)), np.array(settings["class_ids"], np.int64)
    weights, base = np.array(settings["class_weights"], float), np.array(settings.get("base_values", [0.0]), float)
    lone = count == 2 and len(np.unique(scored)) == 1
    values = np.zeros((len(keys), 1 if lone else count))
    places = find(settings["class_treeids"], settings["class_nodeids"]), scored * (not lone)
    np.add.at(values, places, weights)
    if lone:  # the runtime takes weights that are never negative for shares of a probability
        base = np.array([0.0, base[-1] - 0.5 * (weights >= 0).all()])
    thresholds, roots = np.array(settings["nodes_values"], float), np.unique(tree, return_index=True)[1]
    strict = np.isin(modes, (b"BRANCH_LT", b"BRANCH_GTE"))
    if dtype is np.float32:
        thresholds = np.where(
            strict, last_left_after_float32(thresholds, strict=True), last_left_after_float32(thresholds)
        )
    else:
        thresholds = np.where(strict, np.nextafter(thresholds, -np.inf), thresholds)
    form = Trees(
        feature=split_features(np.array(settings["nodes_featureids"]), leaves),
        threshold=thresholds,
        children=np.column_stack([np.where(swapped, false, true), np.where(swapped, true, false)]),
        gap_goes_left=np.array(settings.get("nodes_missing_value_tracks_true", 0), bool) ^ swapped,
        values=values,
        roots=roots,
        first_class=np.full(len(roots), int(lone)),
        base=np.zeros(count) + base,
        precision=FLOAT32_SUMS,
    )
    form.check(None if x is None else len(x.values))
    if not np.isin(modes, _COMPARISONS).all():
        raise NotExact("TreeEnsembleClassifier's tests for equality have no exact form")
    listed = np.zeros(values.shape, bool)
    listed[places] = True
    if not _highest_score_wins(settings, form, listed[leaves], tree[leaves]):
        raise NotExact("ONNX Runtime does not pick this TreeEnsembleClassifier's class by its highest score")
    return form


def _highest_score_wins(settings: Settings, form: Trees, listed: Array, tree: Array) -> bool:
    """`listed` says which scores each leaf gives, and `tree` where it belongs."""
    labels, base = class_labels(settings), np.array(settings.get("base_values", []))
    values = form.values[form.feature < 0]
    if len(labels) == 2 and listed.shape[1] == 1:  # releases differ in which base value they add, and to what
        return len(set(base)) <= 1 and not (base.any() and np.any(settings["class_ids"]))
    if len(labels) == 2:  # it gives 1 if the second score is positive, and else 0
        return labels == [0, 1] and not len(base) and not values.sum(axis=1).any()
    # A class for which no leaf on the way lists a score is passed over, though the others may be below zero.
    always_listed = np.any([listed[tree == each].all(axis=0) for each in np.unique(tree)], axis=0)
    return bool(len(base) or always_listed.all() or ((values >= 0).all() and values.any(axis=1).all()))


CLASSIFIERS: dict[str, Callable[[Settings, Tensor], Form]] = {
    "LinearClassifier": _linear,
    "SVMClassifier": _svm,
}
