"""LightGBM, read from its text format, which alone keeps every threshold as it is."""

import re
from typing import Any

import numpy as np

from demarcate._errors import InputError, NotExact
from demarcate._forms.classifier import Classifier
from demarcate._forms.features import FeatureMap
from demarcate._forms.trees import Trees, split_features
from demarcate._importers.boosting import Categories, boosted_scores, codes_in_bitset, paired
from demarcate._importers.conversion import Conversion, attempt
from demarcate._importers.functions import Output, from_outputs
from demarcate._types import Array

_ZERO = 1.0000000180025095e-35
"""Inputs up to this size act as zero."""
_CATEGORICAL, _DEFAULT_LEFT, _ZERO_IS_MISSING, _NAN_IS_MISSING = 1, 2, 4, 8
_CLASSIFYING = ("binary", "cross_entropy", "multiclass", "multiclassova")


def import_booster(booster: Any, output: Output | None) -> Classifier:
    text = booster.model_to_string()
    header = _fields(text.partition("\nTree=")[0])
    objective = header.get("objective", "custom").split()[0]
    if objective not in _CLASSIFYING and output is None:
        raise InputError(f'This booster is a regressor ({objective}). If it gives margins, pass output="logit".')
    categories = _categories(booster, header)
    classifier = from_outputs(
        "LightGBM",
        lambda rows: booster.predict(categories.as_trained(rows)),
        "probability" if objective in _CLASSIFYING else output,
        attempt(booster, "lightgbm", lambda kind: Conversion(form_of(text))).form,
        max(int(header["num_class"]), 2),
    )
    classifier.features = FeatureMap((categories,))
    return classifier.expecting(booster.num_feature(), given_names(booster.feature_name()))


def convert(model: Any, kind: str) -> Conversion:
    text = model.booster_.model_to_string()
    header = _fields(text.partition("\nTree=")[0])
    if "objective" not in header:
        raise InputError(
            "With a custom objective LightGBM predicts scores, not labels. Pass model.booster_ and output=."
        )
    log_odds = header["objective"] == "binary sigmoid:1" and "\naverage_output" not in text
    return Conversion(form_of(text), (_categories(model.booster_, header),), log_odds=log_odds)


def given_names(names: Any) -> list[str] | None:
    """None for the names that LightGBM makes up for an array."""
    return None if names is None or all(name == f"Column_{n}" for n, name in enumerate(names)) else list(names)


def form_of(text: str) -> Trees:
    head, *parts = text.partition("\nend of trees")[0].split("\nTree=")
    trees, per_round = [_fields(part) for part in parts], int(_fields(head)["num_tree_per_iteration"])
    if not trees:
        raise NotExact("the booster has no trees")

    def joined(field: str, dtype: Any) -> Array:
        return np.array(" ".join(tree.get(field, "") for tree in trees).split(), dtype=float).astype(dtype)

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
        tree, slot = trees[owner[split]], int(thresholds[split])
        start, end = map(int, tree["cat_boundaries"].split()[slot : slot + 2])
        listed[int(nodes[split])] = codes_in_bitset(np.array(tree["cat_threshold"].split()[start:end], dtype=np.int64))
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
        **boosted_scores(np.zeros(per_round), np.arange(len(trees)) % per_round),
    )
    form.check(int(_fields(head)["max_feature_idx"]) + 1)
    if any(tree.get("is_linear") == "1" for tree in trees):
        raise NotExact("its leaves hold linear models")
    return form


def _fields(text: str) -> dict[str, str]:
    return dict(re.findall(r"^(\w+)=(.*)$", text, re.MULTILINE))


def _categories(booster: Any, header: dict[str, str]) -> Categories:
    infos = header["feature_infos"].split()
    coded = {n: [c for c in map(int, info.split(":")) if c >= 0] for n, info in enumerate(infos) if info[0] not in "[n"}
    # The booster lists a frame's categories without saying whose they are. Unused columns have no info.
    lists = booster.pandas_categorical or []
    stated = booster.params.get("categorical_column", booster.params.get("categorical_feature", []))
    owners = next((sorted(each) for each in (coded, stated) if len(each) == len(lists)), [])
    return Categories(len(infos), dict(zip(owners, lists, strict=False)), coded)
