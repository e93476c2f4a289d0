"""CatBoost, with splits on numbers and on one-hot categories."""

import json
import tempfile
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from demarcate._errors import NotExact
from demarcate._forms.classifier import log_odds_of
from demarcate._forms.features import Lineage
from demarcate._forms.trees import Trees, last_left_after_float32
from demarcate._importers.boosting import boosted_scores, paired
from demarcate._importers.conversion import Conversion
from demarcate._tables.containers import container_of
from demarcate._types import Array, Rows


@dataclass(frozen=True, eq=False)
class _Hashes:
    """Codes each category by its place among the hashes that the model tests for."""

    width: int
    place_of: Callable[[str, int], int]
    categorical: Mapping[int, int]

    def transform(self, rows: Rows) -> Rows:
        if not self.categorical:
            return rows
        columns = list(rows.T) if container_of(rows) == "array" else [rows[key].to_numpy() for key in rows.columns]
        for position, feature in self.categorical.items():
            values = columns[position].tolist()
            places = {v: self.place_of(str(v if isinstance(v, str | bool) else int(v)), feature) for v in set(values)}
            columns[position] = np.array([places[value] for value in values])
        return np.column_stack(columns).astype(float)

    def trace(self, lineage: Lineage) -> Lineage:
        return lineage.sized(self.width).encoded(
            [() if n in self.categorical else None for n in range(self.width)], "CatBoost"
        )


def convert(model: Any, kind: str) -> Conversion:
    with tempfile.TemporaryDirectory() as folder:
        model.save_model(path := str(Path(folder) / "model.json"), format="json")
        saved = json.loads(Path(path).read_bytes())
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
    if len(bias) == 1 and (threshold := model.get_probability_threshold()) != 0.5:
        form = form.cut_at(log_odds_of(threshold))
    categorical = {own["flat_feature_index"]: own["feature_index"] for own in words}
    step = _Hashes(len(model.feature_names_), model._object._calc_cat_feature_perfect_hash, categorical)
    return Conversion(form, (step,), log_odds=len(bias) == 1 and threshold == 0.5)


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
