"""What the boosting libraries share: their scores, and their own handling of categories."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from demarcate._errors import InputError, listing
from demarcate._forms.features import Lineage
from demarcate._tables.containers import container_of
from demarcate._types import Array, Rows

FLOAT32_SUMS = 2e-6
"""The precision of scores that a library adds up in float32."""


def boosted_scores(start: Array, tree_class: Array) -> dict[str, Any]:
    """The `base` and `first_class` of a booster, whose only score for two classes is the second's lead."""
    lone = len(start) == 1
    return {"base": np.r_[[0.0] * lone, start], "first_class": np.asarray(tree_class, dtype=np.int64) + lone}


def codes_in_bitset(words: Array) -> Array:
    return np.flatnonzero(np.unpackbits(np.asarray(words, dtype="<u4").view(np.uint8), bitorder="little"))


def paired(codes_by_node: Mapping[int, Any]) -> Array:
    """The `left_codes` of a Trees form."""
    return np.array([(node, code) for node, codes in codes_by_node.items() for code in codes], np.int64).reshape(-1, 2)


@dataclass(frozen=True, eq=False)
class Categories:
    """A booster's categorical inputs. Those in `named` are coded by their place in a list, the others are codes.

    The names of the `garbled` inputs were lost, so those rely on a frame's own codes.
    """

    width: int
    named: Mapping[int, Sequence[Any]]
    coded: Mapping[int, Sequence[int]]
    garbled: Sequence[int] = ()

    def transform(self, rows: Rows) -> Rows:
        if not (self.named or self.garbled) or container_of(rows) == "array":
            return rows
        columns = [rows[key].to_numpy() for key in rows.columns]
        for position, names in self.named.items():
            places = {name: code for code, name in enumerate(names)}
            columns[position] = np.array([places.get(value, np.nan) for value in columns[position].tolist()])
        for position in self.garbled:
            codes = self.as_trained(rows).iloc[:, position].cat.codes.to_numpy()
            columns[position] = np.where(codes < 0, np.nan, codes)
        return np.column_stack(columns).astype(float)

    def trace(self, lineage: Lineage) -> Lineage:
        known = {**self.coded, **self.named}
        return lineage.sized(self.width).encoded([known.get(position) for position in range(self.width)], "the booster")

    def as_trained(self, rows: Rows) -> Rows:
        """A pandas frame with the category type wherever the booster was trained on one."""
        if container_of(rows) != "pandas":
            return rows
        if lost := [rows.columns[p] for p in self.garbled if rows.dtypes.iloc[p] != "category"]:
            raise InputError(
                f"XGBoost does not store the non-ASCII categories of {listing(lost)} whole. Pass a frame with the "
                "category type that it was trained on."
            )
        plain = {rows.columns[p]: list(names) for p, names in self.named.items() if rows.dtypes.iloc[p] != "category"}
        if plain:
            rows = rows.copy()
            for key, names in plain.items():
                rows[key] = rows[key].astype("category").cat.set_categories(names)
        return rows
