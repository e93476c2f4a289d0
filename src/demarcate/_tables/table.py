"""Rows as a schema and a matrix of floats."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from demarcate._tables.blocks import SparseValues, at_once, mapped
from demarcate._tables.columns import Column
from demarcate._tables.labels import ordered, plain_values
from demarcate._tables.schema import Schema
from demarcate._types import Array


@dataclass(frozen=True, eq=False)
class Table:
    """`values` is never written to, and for a large sparse table it is `SparseValues`. `index` is a pandas frame's."""

    schema: Schema
    values: Any
    index: Any = None

    def __len__(self) -> int:
        return len(self.values)

    def row_names(self, rows: Any) -> list[str]:
        """What the user calls the rows at these positions: a frame's own index, or else the positions."""
        rows = np.asarray(rows, dtype=int)
        return [*map(str, rows.tolist() if self.index is None else self.index[rows].to_flat_index().astype(str))]

    def typical(self, positions: Sequence[int]) -> Array:
        """The median of each number column among `positions`, and the mode of each categorical one."""
        row = np.full(len(positions), np.nan)
        if isinstance(self.values, SparseValues):  # most of its columns are mostly absent
            row[2 * np.diff(self.values.by_column.indptr)[list(positions)] < len(self)] = 0.0
        for place in np.flatnonzero(np.isnan(row)).tolist():
            column = self.values[:, position := positions[place]]
            if len(present := column[~np.isnan(column)]):
                categorical = self.schema.categorical[position]
                row[place] = np.bincount(present.astype(int)).argmax() if categorical else np.median(present)
                if str(self.schema.columns[position].dtype).lower() == "float32":  # the column must be able to hold it
                    row[place] = np.float32(row[place])
        return row

    def sample(self, most: int) -> Array:
        """The positions of at most `most` rows, the same ones on every call."""
        if len(self) <= (most := at_once(self.values, most)):
            return np.arange(len(self))
        return np.sort(np.random.default_rng(0).choice(len(self), most, replace=False, shuffle=False))

    def with_categories(self, known: Mapping[int, Iterable[Any]]) -> "Table":
        """Make number columns categorical, with these categories and their own values."""
        known = {position: own for position, own in known.items() if not self.schema.categorical[position]}
        if not known:
            return self
        columns, values = list(self.schema.columns), np.array(self.values)
        for position, categories in known.items():
            data = values[:, position]
            present = ~np.isnan(data)
            seen, inverse = np.unique(data[present], return_inverse=True)
            old = columns[position]
            own = [*map(old.decode, seen)]
            listed = plain_values(categories) if old.timing is None else [old.decode(old.encode(c)) for c in categories]
            columns[position] = _coded(old, ordered({*plain_values(listed), *own}))
            data[present] = np.array([*map(columns[position].encode, own)])[inverse]
        return Table(replace(self.schema, columns=tuple(columns)), values, self.index)

    def with_more_categories(self, known: Mapping[int, Iterable[Any]]) -> "Table":
        """Add to the categories of the columns that are categorical."""
        schema = self.schema
        for position, categories in known.items():
            column = schema.columns[position]
            if new := [value for value in dict.fromkeys(plain_values(categories)) if not column.knows(value)]:
                schema = schema.with_more_categories(position, new)
        return replace(self, schema=schema)

    def recoded(self, schema: Schema, rows: Array | slice | None = None) -> Any:
        """Rows in the order and codes of another schema for the same columns. Unknown categories are gaps."""
        if schema.unfolded is not schema and self.schema.unfolded is self.schema:
            return schema.fold(self.recoded(schema.unfolded, rows))
        order, values = self.schema.order_for(schema), self.values if rows is None else self.values[rows]
        if order != list(range(len(order))):
            values = mapped(partial(np.take, indices=order, axis=1), values)
        pairs = zip((self.schema.columns[position] for position in order), schema.columns, strict=True)
        differing = {place: pair for place, pair in enumerate(pairs) if pair[0].categories != pair[1].categories}
        values = np.array(values) if differing else values
        for position, (own, other) in differing.items():
            codes, inverse = np.unique(values[:, position], return_inverse=True)
            seen = [own.decode(code) for code in codes]
            known = [value if other.knows(value) else None for value in seen]
            values[:, position] = np.array([other.encode(value) for value in known])[inverse]
        return values


def _coded(column: Column, categories: tuple[Any, ...]) -> Column:
    """A number column whose values are codes for categories."""
    if column.timing is not None:
        return Column(column.key, column.dtype, categories)
    if not all(isinstance(value, int | float) for value in categories):
        return Column(column.key, None, categories)
    if all(value % 1 == 0 for value in categories):
        return Column(column.key, float if column.dtype is None else column.dtype, tuple(map(int, categories)))
    return Column(column.key, float, categories)
