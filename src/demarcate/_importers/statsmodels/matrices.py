"""The columns of a model that was fitted on an array or a frame, with or without `add_constant`."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from demarcate._forms.features import AFFINE, Lineage
from demarcate._tables.reading import read_rows
from demarcate._types import Array, ColumnKey, Rows


@dataclass(frozen=True, eq=False)
class Matrix:
    """The user's rows have `width` columns, named `keys`.

    `constant` is the place of the model's column of ones, which is no feature, and which the rows may lack.
    """

    width: int
    keys: list[ColumnKey] | None
    constant: int | None = None
    rows_have_constant: bool = True

    @classmethod
    def of(cls, model: Any, rows: Rows | None) -> "Matrix":
        fitted_on, place = model.data.orig_exog, model.data.const_idx
        keys = list(fitted_on.columns) if hasattr(fitted_on, "columns") else None
        whole = cls(len(model.exog_names), keys)
        if place is None or (model.exog is not None and model.exog[0, place] != 1):
            return whole
        place = int(place)
        without = cls(whole.width - 1, keys and keys[:place] + keys[place + 1 :], place, rows_have_constant=False)
        if rows is None or (keys and hasattr(rows, "columns") and keys[place] not in rows.columns):
            return without
        given = read_rows(rows, keys if hasattr(rows, "columns") else None).values
        if given.shape[1] != whole.width:
            return without
        return replace(whole, constant=place) if (given[:, place] == 1).all() else whole

    def transform(self, rows: Rows) -> Array:
        values = np.array(rows, dtype=float)
        if self.constant is None:
            return values
        if not self.rows_have_constant:
            return np.insert(values, self.constant, 1.0, axis=1)
        values[:, self.constant] = 1
        return values

    as_exog = transform

    def trace(self, lineage: Lineage) -> Lineage:
        if self.constant is None:
            return lineage
        after = self.constant + self.rows_have_constant
        parts = (
            lineage.select(slice(self.constant)),
            lineage.select([]).mixed(AFFINE, "the constant"),
            lineage.select(slice(after, None)),
        )
        return Lineage.side_by_side(parts)
