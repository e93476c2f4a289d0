"""LightGBM, read from its text format, which alone keeps every threshold as it is."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from demarcate._errors import InputError, NotExact
from demarcate._forms.classifier import Classifier
from demarcate._forms.features import FeatureMap, Lineage, Transform, Vocabulary
from demarcate._forms.trees import Trees, split_features
from demarcate._importers.boosting import (
    BOOSTER,
    Categories,
    Link,
    boosted_scores,
    codes_in_bitset,
    holds_codes,
    output_of,
    paired,
)
from demarcate._importers.conversion import Conversion, Output, Request, attempt
from demarcate._importers.functions import from_outputs
from demarcate._tables.columns import Column
from demarcate._tables.reading import read_rows
from demarcate._types import Array, Rows

_ZERO = 1.0000000180025095e-35
"""Inputs up to this size act as zero."""
_CATEGORICAL, _DEFAULT_LEFT, _ZERO_IS_MISSING, _NAN_IS_MISSING = 1, 2, 4, 8
_CLASSIFYING = ("binary", "cross_entropy", "multiclass", "multiclassova")
_LINKS = {
    **dict.fromkeys(["binary", "cross_entropy"], Link("sigmoid")),
    **dict.fromkeys(["poisson", "gamma", "tweedie"], Link("exp")),
    **dict.fromkeys(["regression", "regression_l1", "huber", "fair", "quantile", "mape"], Link("identity")),
    **dict.fromkeys(["lambdarank", "rank_xendcg", "custom"], Link("identity")),
    "cross_entropy_lambda": Link("softplus"),
}


@dataclass(frozen=True, eq=False)
class _CodesAboveZero:
    """`zero_as_missing` spares the category 0. Codes are cut to whole numbers, so a half more changes nothing else."""

    inputs: list[int]

    def transform(self, rows: Rows) -> Rows:
        matrix = FeatureMap().inputs(rows).copy()
        matrix[:, self.inputs] += 0.5 * (matrix[:, self.inputs] == 0)
        return matrix

    def trace(self, lineage: Lineage) -> Lineage:
        return lineage


def import_booster(booster: Any, request: Request) -> Classifier:
    text = booster.model_to_string()
    header = _header(text)
    objective = header.get("objective", "custom").split()[0]
    output = output_of(objective, "probability" if objective in _CLASSIFYING else None, request.output)
    categories = _categories(booster, text, request)
    conversion = attempt(booster, "lightgbm", lambda kind: _linked(text, output))
    classes = None if output == "label" else max(int(header["num_class"]), 2)
    return replace(
        from_outputs("LightGBM", partial(_predict, booster, categories), output, conversion.form, classes),
        features=FeatureMap(_steps(categories, conversion)),
        **vars(categories.columns(_given_names(booster))),
        lead_at=conversion.lead_at,
    )


def _predict(booster: Any, categories: Categories, rows: Rows) -> Array:
    return booster.predict(categories.as_trained(rows))


def convert(model: Any, request: Request) -> Conversion:
    """The scikit-learn class, which takes any single output for a probability."""
    from demarcate._importers.sklearn.fitness import require_fitted_classifier

    require_fitted_classifier(model)
    text = model.booster_.model_to_string()
    if "objective" not in _header(text):
        raise InputError(
            "With a custom objective LightGBM predicts scores, not labels. Pass model.booster_ and output=."
        )

    def convert_classifier(kind: str) -> Conversion:
        if model.get_params().get("pred_early_stop"):
            raise NotExact("pred_early_stop leaves out some trees for some rows")
        return _linked(text, "probability")

    conversion, categories = attempt(model, "lightgbm", convert_classifier), _categories(model.booster_, text, request)
    return replace(
        conversion,
        steps=_steps(categories, conversion),
        columns=categories.columns(_given_names(model.booster_)),
        prepare=categories.as_trained,
    )


def _linked(text: str, output: Output) -> Conversion:
    form, header = form_of(text), _header(text)
    objective, *settings = header.get("objective", "custom").split()
    if output == "label":
        raise NotExact("each value of a regressor is a label of its own")
    if int(header["num_class"]) > 1:
        return Conversion(form)
    if objective not in _LINKS:
        raise NotExact(f"the objective {objective} is not known")
    steepness = next((float(each.partition(":")[2]) for each in settings if each.startswith("sigmoid:")), 1.0)
    link = Link("square") if "sqrt" in settings else _LINKS[objective]
    link = replace(link, scale=steepness / (len(form.roots) if "\naverage_output\n" in text else 1)).read_as(output)
    lead_at = link.lead_at if output == "probability" else None
    return Conversion(link.applied(form), lead_at=lead_at, scores_lead=link.score_at(link.cut) == 0)


def _steps(categories: Categories, conversion: Conversion) -> tuple[Transform, ...]:
    form = conversion.form
    if isinstance(form, Trees) and form.gap_band is not None and len(form.left_codes):
        return categories, _CodesAboveZero(np.unique(form.feature[form.left_codes[:, 0]]).tolist())
    return (categories,)


def _given_names(booster: Any) -> list[str] | None:
    """None for the names that LightGBM makes up for an array."""
    names = booster.feature_name()
    return None if all(name == f"Column_{n}" for n, name in enumerate(names)) else list(names)


def form_of(text: str) -> Trees:
    header, trees = _header(text), _trees(text)
    per_round = int(header["num_tree_per_iteration"])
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
        listed[int(nodes[split])] = _left_codes(trees[owner[split]], int(thresholds[split]))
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
    form.check(int(header["max_feature_idx"]) + 1)
    if any(tree.get("is_linear") == "1" for tree in trees):
        raise NotExact("its leaves hold linear models")
    return form


def _fields(text: str) -> dict[str, str]:
    return dict(re.findall(r"^(\w+)=(.*)$", text, re.MULTILINE))


def _header(text: str) -> dict[str, str]:
    return _fields(text.partition("\nTree=")[0])


def _trees(text: str) -> list[dict[str, str]]:
    return [_fields(part) for part in text.partition("\nend of trees")[0].split("\nTree=")[1:]]


def _left_codes(tree: dict[str, str], slot: int) -> Array:
    start, end = map(int, tree["cat_boundaries"].split()[slot : slot + 2])
    return codes_in_bitset(np.array(tree["cat_threshold"].split()[start:end], dtype=np.int64))


def _categories(booster: Any, text: str, request: Request) -> Categories:
    infos, lists = _header(text)["feature_infos"].split(), booster.pandas_categorical or []
    rows = request.example() if lists else None
    named = {} if holds_codes(rows) else dict(zip(_owners(booster, infos, lists, rows), lists, strict=True))
    binned = {n: codes for n, info in enumerate(infos) if (codes := _binned_codes(info)) and n not in named}
    sent_left: dict[int, set[int]] = {position: set() for position in binned}
    for tree in _trees(text) if binned else []:
        for feature, threshold in zip(tree["split_feature"].split(), tree["threshold"].split(), strict=True):
            if int(feature) in binned:
                sent_left[int(feature)].update(_left_codes(tree, int(threshold)).tolist())
    # Rare categories get no bin and are not stored. They go right at every split, as some of the others may.
    coded = {
        position: Vocabulary(BOOSTER, codes, open=True, like_a_word=not sent_left[position].issuperset(codes))
        for position, codes in binned.items()
    }
    return Categories(len(infos), named, coded, as_codes=bool(lists) and not named)


def _binned_codes(info: str) -> list[int]:
    """A column's info is a list of codes, a range in brackets, or "none" if the column is unused."""
    return [] if info[0] in "[n" else [code for code in map(int, info.split(":")) if code >= 0]


def _owners(booster: Any, infos: list[str], lists: list[list[Any]], rows: Rows | None) -> list[int]:
    """The column of each list in `pandas_categorical`, which has one for every column of category type, in order."""
    if not lists:
        return []
    columns: Sequence[Column | None] = [None] * len(infos)
    if rows is not None:
        names = _given_names(booster)
        read = read_rows(rows[:100], names).schema.columns
        columns = read if len(read) == len(infos) else columns
    typed = [n for n, column in enumerate(columns) if column is not None and str(column.dtype) == "category"]
    if len(typed) == len(lists):
        return typed
    fits = np.array([[_may_own(*each, names) for each in zip(infos, columns, strict=True)] for names in lists])
    textual = [column is not None and any(isinstance(v, str) for v in column.categories or ()) for column in columns]
    stated = booster.params.get("categorical_column", booster.params.get("categorical_feature", []))
    binned = [bool(_binned_codes(info)) or n in list(stated) for n, info in enumerate(infos)]
    for likely in (fits & textual, fits & (np.array(textual) | binned), fits):
        earliest, latest = _in_order(likely), _in_order(likely[::-1, ::-1])
        if len(earliest) == len(lists) and earliest == [len(infos) - 1 - position for position in latest[::-1]]:
            return earliest
    raise InputError(
        "LightGBM does not store which columns had the category type. Pass a pandas frame with the types that it "
        "was trained on."
    )


def _may_own(info: str, column: Column | None, names: list[Any]) -> bool:
    """An ordered category is split as a number, so its info is a range of codes."""
    held = () if column is None else column.categories or ()
    if held and isinstance(held[0], str) != any(isinstance(name, str) for name in names):
        return False
    codes = [] if info == "none" else [float(code) for code in info.strip("[]").split(":")]
    return all(code % 1 == 0 and -1 <= code < len(names) for code in codes)


def _in_order(fits: Array) -> list[int]:
    """For each row in turn, the first later column that fits."""
    chosen: list[int] = []
    for row in fits:
        later = np.flatnonzero(row & (np.arange(len(row)) > max(chosen, default=-1)))
        chosen += later[:1].tolist()
    return chosen
