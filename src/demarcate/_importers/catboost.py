"""CatBoost, with splits on numbers and on one-hot categories."""

import json
import tempfile
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from demarcate._errors import NotExact
from demarcate._forms.features import Lineage, Vocabulary
from demarcate._forms.trees import Trees, last_left_after_float32
from demarcate._importers.boosting import Link, boosted_scores, columns_of, paired
from demarcate._importers.conversion import Columns, Conversion, Request, SavedFields, attempt
from demarcate._importers.sklearn.fitness import regressor_error, unfitted_error
from demarcate._types import Array, Rows

_GUESSES = (*range(256), -1)
"""Only hashes of categories are stored, but those of small codes are easy to match."""


@dataclass(frozen=True, eq=False)
class _Hashes:
    """Codes each category by its place among the hashes that the model tests for. `counts` has how many those are."""

    model: Any
    counts: Mapping[int, int]

    def transform(self, rows: Rows) -> Rows:
        if not self.counts:
            return rows
        columns = columns_of(rows)
        place_of = self.model._object._calc_cat_feature_perfect_hash
        for feature, (position, count) in enumerate(self.counts.items()):
            values = columns[position].tolist()
            words = {value: str(value if isinstance(value, str | bool) else int(value)) for value in set(values)}
            places = {value: place_of(word, feature) if count else 0 for value, word in words.items()}
            columns[position] = np.array([places[value] for value in values])
        return np.column_stack(columns).astype(float)

    def trace(self, lineage: Lineage) -> Lineage:
        most = self.model.get_all_params().get("one_hot_max_size", np.inf) if self.counts else np.inf
        vocabularies = {
            position: Vocabulary("CatBoost", range(count), open=count < most, guesses=_GUESSES, route=(self,))
            for position, count in self.counts.items()
        }
        return lineage.sized(len(self.model.feature_names_)).encoded(vocabularies)


def convert(model: Any, request: Request) -> Conversion:
    name = type(model).__name__
    if "Regressor" in name or (model.is_fitted() and not len(model.classes_)):
        raise regressor_error(name)
    if not model.is_fitted():
        raise unfitted_error(name)
    conversion = attempt(model, "catboost", lambda kind: _convert(model))
    unread = _Hashes(model, dict.fromkeys(model.get_cat_feature_indices(), 0))
    # The base class predicts scores unless told otherwise.
    predict = partial(model.predict, prediction_type="Class") if name == "CatBoost" else None
    return replace(conversion, steps=conversion.steps or (unread,), columns=_columns(model), predict=predict)


def _columns(model: Any) -> Columns:
    names = model.feature_names_
    keys = None if names == [*map(str, range(len(names)))] else names
    worded = model.get_cat_feature_indices() or model.get_text_feature_indices()
    return Columns(len(names), keys, "frame" if keys or worded else "array")


def _saved(model: Any) -> dict[str, Any]:
    from catboost import CatBoostError

    if model.get_text_feature_indices() or model.get_embedding_feature_indices():
        raise NotExact("CatBoost's text and embedding features have no exact form")
    with tempfile.TemporaryDirectory() as folder:
        try:
            model.save_model(path := str(Path(folder) / "model.json"), format="json")
        except CatBoostError as error:
            raise NotExact(f"CatBoost cannot write this model out ({error})") from None
        return json.loads(Path(path).read_bytes(), object_hook=SavedFields)


def _convert(model: Any) -> Conversion:
    saved = _saved(model)
    info = saved["features_info"]
    if info.get("ctrs"):
        raise NotExact("CatBoost's target statistics mix categories with number splits; raise one_hot_max_size")
    numbers, words = info.get("float_features", []), info.get("categorical_features", [])

    def read_split(split: dict[str, Any]) -> tuple[int, float, bool, int]:
        """The input, threshold, whether gaps fail the test, and for a one-hot split the code that passes it."""
        if split["split_type"] == "FloatFeature":
            own = numbers[split["float_feature_index"]]
            return (
                own["flat_feature_index"],
                float(np.float32(split["border"])),
                own["nan_value_treatment"] != "AsTrue",
                -1,
            )
        own = words[split["cat_feature_index"]]
        return own["flat_feature_index"], np.nan, False, own["values"].index(split["value"])

    scale, bias = saved["scale_and_bias"]
    lay_out = _symmetric if "oblivious_trees" in saved else _nested
    parts = [lay_out(tree, read_split, len(bias)) for tree in saved.get("oblivious_trees") or saved["trees"]]
    splits, children, values = (np.concatenate(each) for each in zip(*parts, strict=True))
    one_hot = splits[:, 3] >= 0
    form = Trees.from_local(
        [len(part[0]) for part in parts],
        *np.where(one_hot[:, None], children[:, ::-1], children).T,
        feature=splits[:, 0].astype(np.int64),
        threshold=last_left_after_float32(splits[:, 1]),
        gap_goes_left=splits[:, 2] > 0,
        values=scale * values,
        left_codes=paired({int(node): [int(splits[node, 3])] for node in np.flatnonzero(one_hot)}),
        **boosted_scores(np.array(bias, dtype=float), np.zeros(len(parts))),
    )
    steps = (_Hashes(model, {own["flat_feature_index"]: len(own.get("values", [])) for own in words}),)
    if len(bias) > 1:
        return Conversion(form, steps)
    link = Link("sigmoid", cut=float(model.get_metadata().get("binclass_probability_threshold", 0.5)))
    return Conversion(link.applied(form), steps, link.lead_at)


_LEAF = (-1, 0.0, False, -1)


def _symmetric(tree: dict[str, Any], read_split: Callable[..., Any], width: int) -> tuple[Array, Array, Array]:
    """Split i sets bit i of the leaf's number, so the last split is the root of a heap."""
    levels = [*map(read_split, reversed(tree["splits"] or [])), _LEAF]
    splits = np.repeat(np.array(levels, dtype=float), 2 ** np.arange(len(levels)), axis=0)
    values = np.zeros((len(splits), width))
    values[len(splits) // 2 :] = np.reshape(tree["leaf_values"], (-1, width))
    return splits, 2 * np.arange(len(splits))[:, None] + [1, 2], values


def _nested(tree: dict[str, Any], read_split: Callable[..., Any], width: int) -> tuple[Array, Array, Array]:
    nodes, children = [tree], []
    for node in nodes:
        children.append((len(nodes), len(nodes) + 1))
        nodes += [node["left"], node["right"]] if "split" in node else []
    splits = [read_split(node["split"]) if "split" in node else _LEAF for node in nodes]
    return (
        np.array(splits, dtype=float),
        np.array(children),
        np.array([np.zeros(width) + n.get("value", 0) for n in nodes]),
    )
