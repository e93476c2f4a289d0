"""A table's columns, and the way back from a matrix of floats to rows that the model accepts."""

import difflib
from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from importlib import import_module
from typing import Any

import numpy as np

from demarcate._errors import InputError, listing
from demarcate._tables.arrays import write_cells
from demarcate._tables.blocks import BlockedValues
from demarcate._tables.columns import Column, numbers_fit
from demarcate._tables.containers import compressed, unmarked
from demarcate._types import Array, ColumnKey, Rows


@dataclass(frozen=True, eq=False)
class Schema:
    """`container` is "array" or a frame's library.

    `row_shape` is set when rows are not vectors, as for images, and `sparse` to the class of a sparse array.
    With `as_objects`, the codes of categories stay integers in an array that also holds floats.
    """

    columns: tuple[Column, ...]
    container: str = "array"
    row_shape: tuple[int, ...] | None = None
    sparse: type | None = None
    as_objects: bool = False

    def __len__(self) -> int:
        return len(self.columns)

    @cached_property
    def keys(self) -> list[ColumnKey]:
        return [column.key for column in self.columns]

    @cached_property
    def _positions(self) -> dict[ColumnKey, int]:
        return {key: position for position, key in enumerate(self.keys)}

    @cached_property
    def categorical(self) -> Array:
        return np.array([column.categories is not None for column in self.columns], dtype=bool)

    @cached_property
    def float32(self) -> Array:
        """Marks the columns of that type."""
        named = {dtype: str(dtype).lower() for dtype in {column.dtype for column in self.columns}}
        return np.array([named[column.dtype] == "float32" for column in self.columns], dtype=bool)

    @cached_property
    def numeric(self) -> bool:
        """Whether every value is its own number: there is no category, date or duration."""
        return all(column.kind == "number" for column in self.columns)

    @cached_property
    def _narrow_type(self) -> Any:
        """The NumPy type that all columns share, if it is not float64."""
        dtype, *others = {column.dtype for column in self.columns}
        return dtype if isinstance(dtype, np.dtype) and dtype.kind in "biuf" and not others else None

    @cached_property
    def _typed_numbers(self) -> set[int]:
        return {p for p, column in enumerate(self.columns) if column.kind == "number" and column.dtype is not None}

    def position(self, key: ColumnKey) -> int:
        """Find a column by name, or failing that by position."""
        if isinstance(key, Hashable) and key in self._positions:
            return self._positions[key]
        if isinstance(key, int | np.integer) and -len(self) <= key < len(self):
            return int(key) % len(self)
        if self.keys == list(range(len(self))):
            raise InputError(f"No column {key!r}. X has no names, so give a position from 0 to {len(self) - 1}.")
        close = difflib.get_close_matches(str(key), [str(known) for known in self.keys], n=1)
        hint = f" Did you mean {close[0]!r}?" if close else ""
        raise InputError(f"No column {key!r}.{hint} The columns are {listing(self.keys)}.")

    def positions(self, keys: Any) -> list[int]:
        """Find one column, several, or those that a mask marks."""
        several = isinstance(keys, Iterable) and not isinstance(keys, str)
        listed = list(keys) if several else [keys]
        if listed and all(isinstance(key, bool | np.bool_) for key in listed):
            if len(listed) != len(self):
                raise InputError(f"A mask needs an entry for each of the {len(self)} columns, not {len(listed)}.")
            return np.flatnonzero(listed).tolist()
        return [self.position(key) for key in listed]

    def order_for(self, other: "Schema") -> list[int]:
        """Where each column of another schema is in this one: by name, or by position if either has no names."""
        unnamed = list(range(len(self)))
        if self.keys == other.keys or (len(self) == len(other) and unnamed in (self.keys, other.keys)):
            return unnamed
        if set(self.keys) != set(other.keys):
            raise InputError(f"The columns differ: {listing(self.keys)} against {listing(other.keys)}.")
        return [self.keys.index(key) for key in other.keys]

    def widened(self, positions: Sequence[int] | Array) -> "Schema":
        """The same schema with these number columns as float64, so that they can take any value."""
        chosen = self._typed_numbers.intersection(np.ravel(positions).tolist())
        if not chosen:
            return self
        columns = (Column(c.key) if i in chosen else c for i, c in enumerate(self.columns))
        return replace(self, columns=tuple(columns))

    @property
    def unfolded(self) -> "Schema":
        """The user's own columns."""
        return self

    def fold(self, values: Array) -> Array:
        """The user's values as this schema holds them, which differs only where one-hot groups are folded."""
        return values

    def unfold(self, folded: Array) -> Array:
        return folded

    def rows(self, values: Array) -> Rows:
        """Rows in the user's container, with each column's own type wherever its values fit that type."""
        if isinstance(values, BlockedValues):
            if self.sparse is not None and self.numeric:
                return self._narrowed(unmarked(values.matrix.copy(), self.sparse))
            values = values[:]
        if self.container == "pandas":
            return frame_module("pandas").write_columns(self.columns, values)
        if self.container != "array":
            return frame_module(self.container).write_columns(self.columns, values, self.container)
        cells = values if self.numeric else write_cells(self.columns, values, self.as_objects and not self.sparse)
        cells = self._narrowed(cells if self.sparse is None else unmarked(compressed(cells), self.sparse))
        return cells if self.row_shape is None else cells.reshape(len(cells), *self.row_shape)

    def _narrowed(self, cells: Any) -> Any:
        stored = cells if self.sparse is None else cells.data
        fits = self._narrow_type is not None and cells.dtype == float and numbers_fit(stored, self._narrow_type)
        return cells.astype(self._narrow_type) if fits else cells

    def with_more_categories(self, position: int, new: Sequence[Any]) -> "Schema":
        """The new categories come last, so that all codes stay as they are."""
        old = self.columns[position]
        categories = (*(old.categories or ()), *new)
        dtype = old.dtype if self.container == "array" else frame_module(self.container).type_for(old, categories)
        column = replace(old, dtype=dtype, categories=categories)
        return replace(self, columns=(*self.columns[:position], column, *self.columns[position + 1 :]))


def frame_module(container: str) -> Any:
    """The reader and writer for a library's frames, which is loaded only when such a frame turns up."""
    return import_module(f"demarcate._tables.{'pandas_frames' if container == 'pandas' else 'frames'}")
