"""The trees in LightGBM's text format, which alone keeps every threshold as it is."""

from typing import Any

import numpy as np

from demarcate._errors import NotExact
from demarcate._forms.trees import Trees, split_features
from demarcate._importers.boosting import (
    boosted_scores,
    codes_in_bitset,
    paired,
)
from demarcate._types import Array

_ZERO = 1.0000000180025095e-35
"""Inputs up to this size act as zero."""
_CATEGORICAL, _DEFAULT_LEFT, _ZERO_IS_MISSING, _NAN_IS_MISSING = 1, 2, 4, 8


def form_of(text: str) -> Trees:
    header, trees = header_of(text), trees_in(text)
    per_round = int(header["num_tree_per_iteration"])
    if not trees:
        raise NotExact("the booster has no trees")

    def joined(field: str, dtype: Any) -> Array:
        return np.fromstring(" ".join(tree[field] for tree in trees if tree.get(field)), dtype, sep=" ")

    # In each tree the splits come first and the leaves after them. A negative child ~i is leaf i.
    splits = joined("num_leaves", np.int64) - 1
    is_split = np.repeat(np.tile([True, False], len(trees)), np.column_stack([splits, splits + 1]).ravel())

    def on_nodes(of_splits: Array, of_leaves: Any) -> Array:
        nodes = np.empty(len(is_split), of_splits.dtype)
        nodes[is_split], nodes[~is_split] = of_splits, of_leaves
        return nodes

    left, right = (joined(field, np.int64) for field in ("left_child", "right_child"))
    left, right = (np.where(child < 0, ~child + np.repeat(splits, splits), child) for child in (left, right))
    kinds, thresholds = joined("decision_type", np.int64), joined("threshold", float)
    categorical, listed = (kinds & _CATEGORICAL) > 0, {}
    owner, nodes = np.repeat(np.arange(len(trees)), splits), np.flatnonzero(is_split)
    for split in np.flatnonzero(categorical):
        listed[int(nodes[split])] = left_codes_of(trees[owner[split]], int(thresholds[split]))
    has_default = (kinds & (_ZERO_IS_MISSING | _NAN_IS_MISSING)) > 0
    gap_goes_left = np.where(has_default, (kinds & _DEFAULT_LEFT) > 0, thresholds >= 0) & ~categorical
    below_zero = np.nextafter(-_ZERO, -1)
    thresholds = np.where(np.abs(thresholds) <= _ZERO, np.where(thresholds < 0, below_zero, _ZERO), thresholds)
    form = Trees.from_local(
        2 * splits + 1,
        on_nodes(left, -1),
        on_nodes(right, -1),
        feature=split_features(on_nodes(joined("split_feature", np.int64), 0), ~is_split),
        threshold=on_nodes(np.where(categorical, np.nan, thresholds), 0),
        gap_goes_left=on_nodes(gap_goes_left, False),
        values=on_nodes(0.0 * kinds, joined("leaf_value", float))[:, None],
        left_codes=paired(listed),
        gap_band=(below_zero, _ZERO) if (kinds & _ZERO_IS_MISSING).any() else None,
        slow_library=True,
        **boosted_scores(np.zeros(per_round), np.arange(len(trees)) % per_round),
    )
    form.check(int(header["max_feature_idx"]) + 1)
    if any(tree.get("is_linear") == "1" for tree in trees):
        raise NotExact("its leaves hold linear models")
    return form


def header_of(text: str) -> dict[str, str]:
    return _fields(text[: text.find("\nTree=")])


def trees_in(text: str) -> list[dict[str, str]]:
    return [_fields(part) for part in text.partition("\nend of trees")[0].split("\nTree=")[1:]]


def left_codes_of(tree: dict[str, str], slot: int) -> Array:
    start, end = map(int, tree["cat_boundaries"].split()[slot : slot + 2])
    return codes_in_bitset(np.array(tree["cat_threshold"].split()[start:end], dtype=np.int64))


def _fields(text: str) -> dict[str, str]:
    return dict(line.split("=", 1) for line in text.split("\n") if "=" in line)
