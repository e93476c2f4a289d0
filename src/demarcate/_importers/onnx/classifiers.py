"""ONNX's operators for classical models, and the preprocessing in front of them."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from demarcate._errors import InputError, NotExact
from demarcate._forms.classifier import Form
from demarcate._forms.features import AFFINE, OPAQUE, Lineage
from demarcate._forms.linear import Duels, Linear
from demarcate._forms.trees import Trees, last_left_after_float32, split_features
from demarcate._importers.boosting import FLOAT32_SUMS
from demarcate._importers.svm import duel_weights
from demarcate._importers.tensors import Tensor
from demarcate._types import Array, Label

Settings = dict[str, Any]
_COMPARISONS = (b"LEAF", b"BRANCH_LEQ", b"BRANCH_LT", b"BRANCH_GTE", b"BRANCH_GT")


@dataclass(frozen=True, eq=False)
class Scaler:
    settings: Settings

    def transform(self, rows: Any) -> Array:
        offset, scale = (np.float32(self.settings.get(*pair)) for pair in (("offset", 0), ("scale", 1)))
        return (np.asarray(rows, np.float32) - offset) * scale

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


def tree_ensemble(settings: Settings, x: Tensor | None) -> Trees:
    """Nodes are named by (tree, node), and a leaf's weights are listed apart from it."""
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
    weights, base = np.array(settings["class_weights"]), np.array(settings.get("base_values", [0.0]))
    lone = count == 2 and len(np.unique(scored)) == 1
    values = np.zeros((len(keys), 1 if lone else count))
    np.add.at(values, (find(settings["class_treeids"], settings["class_nodeids"]), scored * (not lone)), weights)
    if lone:  # the runtime takes weights that are never negative for shares of a probability
        base = np.array([0.0, base[-1] - 0.5 * (weights >= 0).all()])
    thresholds, roots = np.array(settings["nodes_values"]), np.unique(tree, return_index=True)[1]
    strict = np.isin(modes, (b"BRANCH_LT", b"BRANCH_GTE"))
    form = Trees(
        feature=split_features(np.array(settings["nodes_featureids"]), leaves),
        threshold=np.where(
            strict, last_left_after_float32(thresholds, strict=True), last_left_after_float32(thresholds)
        ),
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
    return form


CLASSIFIERS: dict[str, Callable[[Settings, Tensor], Form]] = {
    "LinearClassifier": _linear,
    "SVMClassifier": _svm,
    "TreeEnsembleClassifier": tree_ensemble,
}
