"""The values of a table that is too large to fill in, which are handed out a block at a time."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator
from functools import cached_property
from typing import Any

import numpy as np

from demarcate._tables.containers import compressed, require_fillable
from demarcate._types import Array

CELLS_PER_BLOCK = 1_000_000
_CELLS_IN_A_SAMPLE, _FEWEST_IN_A_SAMPLE = 4_000_000, 256


class BlockedValues(ABC):
    """Stands in for a matrix of floats. An index gives just the cells asked for, as an array.

    NumPy's functions fill the whole in, so code that meets every row goes through `blocks`, `per_row` or `mapped`.
    """

    shape: tuple[int, int]

    def __len__(self) -> int:
        return self.shape[0]

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Array:
        return np.asarray(self[:], dtype)

    def __getitem__(self, key: Any) -> Array:
        rows, columns = key if isinstance(key, tuple) else (key, slice(None))
        rows, columns = np.arange(self.shape[0])[rows], np.arange(self.shape[1])[columns]
        require_fillable((rows.size, columns.size))
        return self._cells(rows.ravel(), columns.ravel()).reshape(rows.shape + columns.shape)

    @abstractmethod
    def _cells(self, rows: Array, columns: Array) -> Array: ...

    @property
    def matrix(self) -> Any:
        """All rows as a CSR array, which must not be written to."""
        return SparseValues.of(blocks(self)).matrix


class SparseValues(BlockedValues):
    """Holds only the cells that are not 0."""

    def __init__(self, matrix: Any) -> None:
        self._matrix, self.shape = matrix, matrix.shape

    @classmethod
    def of(cls, parts: Iterable[Array]) -> "SparseValues":
        """From consecutive blocks of rows."""
        from scipy.sparse import vstack

        return cls(vstack([compressed(part) for part in parts], format="csr"))

    @property
    def matrix(self) -> Any:
        return self._matrix

    @cached_property
    def by_column(self) -> Any:
        return self._matrix.tocsc()

    def _cells(self, rows: Array, columns: Array) -> Array:
        if len(columns) == 1:  # SciPy's checks would take longer than the work
            column, own = np.zeros(len(self)), slice(*self.by_column.indptr[columns[0] : columns[0] + 2])
            column[self.by_column.indices[own]] = self.by_column.data[own]
            return column[rows]
        if len(rows) * self.shape[1] > len(columns) * len(self):
            return np.asarray(self.by_column[:, columns][rows].toarray())
        return np.asarray(_in_columns(self._matrix[rows], columns).toarray())

    def reduced(self, function: np.ufunc, each: Callable[[Array], Array] = np.asarray) -> Array:
        """`function.reduce(each(values))`, for a function to which one absent cell is as good as many."""
        stored, counts = self.by_column, np.diff(self.by_column.indptr)
        result = each(np.zeros(len(counts)))
        own = function.reduceat(each(stored.data), stored.indptr[:-1][counts > 0])
        result[counts > 0] = np.where(counts[counts > 0] < len(self), function(own, result[counts > 0]), own)
        return result


class WrittenRows(BlockedValues):
    """Takes whole rows, and holds their cells that are not 0. `size` counts those."""

    def __init__(self, shape: tuple[int, int]) -> None:
        self.shape, self.size = shape, 0
        self._parts: list[Any] = []
        self._part, self._place = np.full((2, shape[0]), -1)

    def __setitem__(self, rows: Array | slice, values: Array) -> None:
        self._part[rows], self._place[rows] = len(self._parts), np.arange(len(values))
        self._parts.append(compressed(values))
        self.size += self._parts[-1].nnz

    def _cells(self, rows: Array, columns: Array) -> Array:
        cells, parts = np.empty((len(rows), len(columns))), self._part[rows]
        for part in np.unique(parts):
            own = rows[parts == part]
            found = self._unwritten(own) if part < 0 else self._parts[part][self._place[own]].toarray()
            cells[parts == part] = _in_columns(found, columns)
        return cells

    def _unwritten(self, rows: Array) -> Array:
        return np.zeros((len(rows), self.shape[1]))


def _in_columns(rows: Any, columns: Array) -> Any:
    return rows if np.array_equal(columns, np.arange(rows.shape[1])) else rows[:, columns]


def at_once(values: Any, most: int) -> int:
    """How many rows to take together: `most`, or fewer if they have to be filled in."""
    fitting = max(_CELLS_IN_A_SAMPLE // values.shape[1], _FEWEST_IN_A_SAMPLE)
    return min(most, fitting) if isinstance(values, BlockedValues) else most


def block_slices(shape: tuple[int, ...]) -> list[slice]:
    size = max(CELLS_PER_BLOCK // shape[1], 1)
    return [slice(start, min(start + size, shape[0])) for start in range(0, shape[0], size)]


def blocks(values: Any) -> Iterator[Array]:
    """Consecutive rows as arrays. An array is its own one block."""
    return (
        (values[part] for part in block_slices(values.shape)) if isinstance(values, BlockedValues) else iter([values])
    )


def per_row(function: Callable[[Array], Array], values: Any) -> Array:
    """For a function that gives a few numbers for each row."""
    return np.concatenate([*map(function, blocks(values))]) if isinstance(values, BlockedValues) else function(values)


def mapped(function: Callable[[Array], Array], values: Any) -> Any:
    """For a function that gives a new row for each row. Blocked values stay so."""
    return SparseValues.of(map(function, blocks(values))) if isinstance(values, BlockedValues) else function(values)
