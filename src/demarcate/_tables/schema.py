"""A table's columns, and the way back from numbers to rows that the model accepts.

Inside the package a row is a vector of floats. A category is its position among the column's
categories, and a gap is NaN.
"""

import difflib
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Literal

import numpy as np

from demarcate._errors import InputError, listing
from demarcate._geometry.hyperplane import feature_symbol
from demarcate._types import Array, ColumnKey, Rows

Container = Literal["array", "pandas", "polars"]


@dataclass(frozen=True, eq=False)
class Column:
    """`dtype` is the frame library's own type for the column, or None for float64."""

    key: ColumnKey
    dtype: Any = None
    categories: tuple[Any, ...] | None = None

    @property
    def name(self) -> str:
        return feature_symbol(self.key) if isinstance(self.key, int) else str(self.key)

    def encode(self, value: Any) -> float:
        if is_gap(value):
            return np.nan
        if self.categories is None:
            try:
                return float(value)
            except (TypeError, ValueError):
                raise InputError(f"Column {self.key!r} holds numbers, not {value!r}.") from None
        if value not in self._positions:
            raise InputError(
                f"{value!r} is not a category of {self.key!r}. Its categories are {listing(self.categories)}."
            )
        return self._positions[value]

    def decode(self, value: float) -> Any:
        return float(value) if self.categories is None or np.isnan(value) else self.categories[int(value)]

    def decode_all(self, values: Array, gap: Any = np.nan) -> Array:
        if self.categories is None:
            return values
        return self._levels(gap)[np.where(np.isnan(values), -1, values).astype(int)]

    def _levels(self, gap: Any) -> Array:
        return np.fromiter([*(self.categories or ()), gap], dtype=object)

    @cached_property
    def _positions(self) -> dict[Any, int]:
        return {category: position for position, category in enumerate(self.categories or ())}


@dataclass(frozen=True, eq=False)
class Schema:
    """`row_shape` is set when rows are not vectors, as for images."""

    columns: tuple[Column, ...]
    container: Container = "array"
    row_shape: tuple[int, ...] | None = None

    def __len__(self) -> int:
        return len(self.columns)

    @cached_property
    def keys(self) -> list[ColumnKey]:
        return [column.key for column in self.columns]

    @cached_property
    def categorical(self) -> Array:
        return np.array([column.categories is not None for column in self.columns], dtype=bool)

    def position(self, key: ColumnKey) -> int:
        """Find a column by name, or failing that by position."""
        if key in self.keys:
            return self.keys.index(key)
        if isinstance(key, int | np.integer) and -len(self) <= key < len(self):
            return int(key) % len(self)
        if self.keys == list(range(len(self))):
            raise InputError(f"No column {key!r}. X has no names, so give a position from 0 to {len(self) - 1}.")
        close = difflib.get_close_matches(str(key), [str(known) for known in self.keys], n=1)
        hint = f" Did you mean {close[0]!r}?" if close else ""
        raise InputError(f"No column {key!r}.{hint} The columns are {listing(self.keys)}.")

    def positions(self, keys: Any) -> list[int]:
        several = isinstance(keys, Iterable) and not isinstance(keys, str)
        return [self.position(key) for key in (keys if several else [keys])]

    def order_for(self, other: "Schema") -> list[int]:
        """Where each column of another schema is in this one: by name, or by position if either has no names."""
        unnamed = list(range(len(self)))
        if self.keys == other.keys or (len(self) == len(other) and unnamed in (self.keys, other.keys)):
            return unnamed
        if set(self.keys) != set(other.keys):
            raise InputError(f"The columns differ: {listing(self.keys)} against {listing(other.keys)}.")
        return [self.keys.index(key) for key in other.keys]

    def widened(self, positions: Iterable[int]) -> "Schema":
        """The same schema with these number columns as float64, so that they can take any value."""
        chosen = {int(position) for position in positions if not self.categorical[position]}
        columns = (replace(c, dtype=None) if i in chosen else c for i, c in enumerate(self.columns))
        return replace(self, columns=tuple(columns))

    def rows(self, values: Array) -> Rows:
        """Rows in the user's container, with each column's own type wherever its values fit that type."""
        if self.container == "pandas":
            return _pandas_rows(self.columns, values)
        if self.container == "polars":
            return _polars_rows(self.columns, values)
        if self.categorical.any():
            textual = any(isinstance(v, str) for column in self.columns for v in column.categories or ())
            decoded = [column.decode_all(data) for column, data in zip(self.columns, values.T, strict=True)]
            values = np.column_stack(decoded).astype(object if textual else float)
        return values if self.row_shape is None else values.reshape(len(values), *self.row_shape)


def is_gap(value: Any) -> bool:
    return value is None or type(value).__name__ == "NAType" or bool(value != value)


def _pandas_rows(columns: Sequence[Column], values: Array) -> Rows:
    import pandas as pd

    keys = pd.Index([column.key for column in columns])
    if all(column.dtype is None and column.categories is None for column in columns):
        return pd.DataFrame(values, columns=keys, copy=False)
    typed = [_pandas_column(column, data) for column, data in zip(columns, values.T, strict=True)]
    return pd.DataFrame(dict(zip(keys, typed, strict=True)), columns=keys, copy=False)


def _pandas_column(column: Column, values: Array) -> Any:
    import pandas as pd

    gaps = np.isnan(values)
    if column.categories is not None:
        levels = pd.Series(list(column.categories), dtype=column.dtype)
        taken = levels.array.take(np.where(gaps, -1, values).astype(int), allow_fill=True)
        return pd.Series(taken, dtype=object if levels.dtype == object else None, copy=False)
    if column.dtype is None:
        return values
    plain = isinstance(column.dtype, np.dtype)
    with np.errstate(invalid="ignore", over="ignore"):
        narrow = values.astype(column.dtype if plain else column.dtype.numpy_dtype)
    if plain:
        return narrow if np.array_equal(narrow, values, equal_nan=True) else values
    return pd.array(values, dtype=column.dtype) if (narrow == values)[~gaps].all() else values


def _polars_rows(columns: Sequence[Column], values: Array) -> Rows:
    import polars as pl

    def series(column: Column, data: Array) -> Any:
        numbers = pl.Series(str(column.key), np.ascontiguousarray(data), nan_to_null=True)
        if column.categories is not None:
            levels = pl.Series(numbers.name, list(column.categories), dtype=column.dtype)
            return levels.gather(numbers.cast(pl.UInt32))
        narrow = numbers if column.dtype is None else numbers.cast(column.dtype, strict=False)
        return narrow if narrow.cast(pl.Float64).equals(numbers) else numbers

    return pl.DataFrame([series(column, data) for column, data in zip(columns, values.T, strict=True)])
