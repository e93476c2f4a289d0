"""Rows in arrays, lists, tensors and sparse matrices: to numbers and back."""

from collections.abc import Sequence
from numbers import Integral, Number
from typing import Any

import numpy as np

from demarcate._errors import InputError
from demarcate._tables.columns import Column, floats_would_round
from demarcate._tables.labels import ordered, plain_values
from demarcate._tables.times import Timing, is_time
from demarcate._types import Array, ColumnKey, Rows


def read_cells(rows: Rows, cells: Array, name: str) -> tuple[list[Column], Array]:
    """The columns and values of `rows`, which NumPy reads as `cells`."""
    shape = (len(cells), int(np.prod(cells.shape[1:])))
    if cells.dtype.kind in "iu" and floats_would_round(cells):
        raise InputError(
            f"{name} holds integers above 2⁵³, which floating point would round. Convert it to floats, or pass a "
            "data frame, which can keep such a column as it is."
        )
    if cells.dtype.kind in "biuf":
        dtype = None if cells.dtype == np.float64 else cells.dtype
        return [Column(position, dtype) for position in range(shape[1])], cells.reshape(shape).astype(float, copy=False)
    if cells.dtype.kind in "mM":
        timing, days = Timing.read(cells.ravel())
        return [Column(position, cells.dtype, timing=timing) for position in range(shape[1])], days.reshape(shape)
    objects = np.asarray(rows, dtype=object).reshape(shape)
    return side_by_side([read_objects(position, data) for position, data in enumerate(objects.T)], len(cells))


def read_objects(key: ColumnKey, cells: Array) -> tuple[Column, Array]:
    distinct = plain_values(set(cells))
    if distinct and all(map(is_time, distinct)):
        return _read_times(key, cells, distinct)
    oversized = floats_would_round(np.array([value for value in distinct if isinstance(value, Integral)], dtype=object))
    numeric = all(isinstance(value, Number) for value in distinct)
    categories = None if numeric and not oversized else ordered(distinct)
    column = Column(key, None if categories is None else object, categories, oversized=numeric and oversized)
    return column, np.array([column.encode(cell) for cell in cells], dtype=float)


def _read_times(key: ColumnKey, cells: Array, distinct: list[Any]) -> tuple[Column, Array]:
    import pandas as pd

    if hasattr(distinct[0], "total_seconds"):
        timing, days = Timing.read(pd.to_timedelta(cells).to_numpy())
    else:
        times = pd.to_datetime(cells, utc=True).tz_localize(None).to_numpy()
        has_hours = any(hasattr(value, "hour") for value in distinct)
        timing, days = Timing.read(times if has_hours else times.astype("M8[D]"), getattr(distinct[0], "tzinfo", None))
    return Column(key, object, timing=timing), days


def side_by_side(parts: Sequence[tuple[Column, Array]], count: int) -> tuple[list[Column], Array]:
    values = np.column_stack([data for _, data in parts]) if parts else np.empty((count, 0))
    return [column for column, _ in parts], values


def write_cells(columns: Sequence[Column], values: Array, as_objects: bool) -> Array:
    """Rows with categories, dates or durations among them."""
    first = columns[0]
    if first.timing is not None and all(getattr(column.dtype, "kind", None) in ("m", "M") for column in columns):
        return first.timing.times(values.ravel()).reshape(values.shape)
    numeric = all(
        not (column.timing or column.oversized) and all(isinstance(each, Number) for each in column.categories or ())
        for column in columns
    )
    cells = np.empty(values.shape, dtype=float if numeric and not as_objects else object)
    for position, column in enumerate(columns):
        cells[:, position] = column.decode_all(values[:, position])
    return cells
