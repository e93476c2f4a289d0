"""Rows as a schema and a matrix of floats."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from demarcate._tables.labels import ordered, plain_values
from demarcate._tables.schema import Column, Schema
from demarcate._types import Array


@dataclass(frozen=True, eq=False)
class Table:
    """`values` may share memory with the user's array, so it is never written to. `index` is a pandas frame's."""

    schema: Schema
    values: Array
    index: Any = None

    def __len__(self) -> int:
        return len(self.values)

    def typical(self, positions: Sequence[int]) -> Array:
        """The median of each number column among `positions`, and the mode of each categorical one."""
        row = np.full(len(positions), np.nan)
        for place, position in enumerate(positions):
            present = self.values[:, position][~np.isnan(self.values[:, position])]
            if len(present):
                categorical = self.schema.categorical[position]
                row[place] = np.bincount(present.astype(int)).argmax() if categorical else np.median(present)
        return row

    def sample(self, most: int) -> Array:
        """The positions of at most `most` rows, the same ones on every call."""
        if len(self) <= most:
            return np.arange(len(self))
        return np.sort(np.random.default_rng(0).choice(len(self), most, replace=False, shuffle=False))

    def with_categories(self, known: Mapping[int, Iterable[Any]]) -> "Table":
        """Make number columns categorical, with these categories and their own values."""
        known = {position: own for position, own in known.items() if not self.schema.categorical[position]}
        if not known:
            return self
        columns, values = list(self.schema.columns), self.values.copy()
        for position, categories in known.items():
            data = values[:, position]
            present = ~np.isnan(data)
            seen, inverse = np.unique(data[present], return_inverse=True)
            columns[position] = _coded(columns[position], ordered({*plain_values(categories), *seen.tolist()}))
            data[present] = np.array([*map(columns[position].encode, seen.tolist())])[inverse]
        return Table(replace(self.schema, columns=tuple(columns)), values, self.index)

    def with_more_categories(self, known: Mapping[int, Iterable[Any]]) -> "Table":
        """Add to the categories of text columns. The new ones come last, so that all codes stay as they are."""
        columns = list(self.schema.columns)
        for position, categories in known.items():
            old = columns[position]
            new = [value for value in dict.fromkeys(plain_values(categories)) if value not in (old.categories or ())]
            if old.categories is not None and new:
                closed = hasattr(old.dtype, "categories") and self.schema.container == "pandas"
                dtype = type(old.dtype)([*old.categories, *new], old.dtype.ordered) if closed else old.dtype
                if type(dtype).__name__ != "Enum":
                    columns[position] = Column(old.key, dtype, (*old.categories, *new))
        return Table(replace(self.schema, columns=tuple(columns)), self.values, self.index)

    def recoded(self, schema: Schema, rows: Array | slice = slice(None)) -> Array:
        """Rows in the order and codes of another schema for the same columns. Unknown categories are gaps."""
        order = self.schema.order_for(schema)
        values = self.values[rows] if order == list(range(len(order))) else self.values[rows][:, order]
        pairs = zip((self.schema.columns[position] for position in order), schema.columns, strict=True)
        differing = {place: pair for place, pair in enumerate(pairs) if pair[0].categories != pair[1].categories}
        values = values.copy() if differing else values
        for position, (own, other) in differing.items():
            codes, inverse = np.unique(values[:, position], return_inverse=True)
            seen = [own.decode(code) for code in codes]
            known = [v if other.categories is None or v in other.categories else None for v in seen]
            values[:, position] = np.array([other.encode(value) for value in known])[inverse]
        return values


def _coded(column: Column, categories: tuple[Any, ...]) -> Column:
    """A number column whose values are codes for categories."""
    if not all(isinstance(value, int | float) for value in categories):
        return Column(column.key, None, categories)
    if all(value % 1 == 0 for value in categories):
        return Column(column.key, float if column.dtype is None else column.dtype, tuple(map(int, categories)))
    return Column(column.key, float, categories)
