"""Frames of polars, PyArrow and the other libraries that Narwhals knows: to numbers and back."""

from collections.abc import Sequence
from typing import Any

import narwhals as nw
import numpy as np

from demarcate._errors import InputError
from demarcate._tables.arrays import side_by_side
from demarcate._tables.columns import Column, floats_would_round, numbers_fit
from demarcate._tables.labels import ordered
from demarcate._tables.times import Timing
from demarcate._types import Array, ColumnKey, Rows


def read_columns(frame: Rows, keys: Sequence[ColumnKey]) -> tuple[list[Column], Array]:
    table = nw.from_native(frame, eager_only=True)
    return side_by_side([_read(key, table.get_column(str(key))) for key in keys], len(table))


def write_columns(columns: Sequence[Column], values: Array, library: Any) -> Rows:
    series = {str(column.key): _write(column, data, library) for column, data in zip(columns, values.T, strict=True)}
    return nw.from_dict(series).to_native()


def type_for(column: Column, categories: Sequence[Any]) -> Any:
    """The column's type once it has these categories."""
    return nw.Enum(categories) if isinstance(column.dtype, nw.Enum) else column.dtype


def _read(key: ColumnKey, series: Any) -> tuple[Column, Array]:
    dtype = series.dtype
    if dtype.is_nested():
        raise InputError(f"The column {key!r} holds a {dtype} in each cell. Give each value a column of its own.")
    oversized = dtype.is_integer() and floats_would_round(series.drop_nulls().to_numpy())
    if dtype.is_numeric() and not oversized:
        return Column(key, None if dtype == nw.Float64 else dtype), series.cast(nw.Float64).to_numpy()
    if dtype in (nw.Date, nw.Datetime, nw.Duration):
        timing, days = Timing.read(series.to_numpy(), getattr(dtype, "time_zone", None))
        return Column(key, dtype, timing=timing), days
    if dtype == nw.Categorical:
        series = series.cast(nw.String)
    seen = series.drop_nulls().unique().to_list()
    categories = (
        tuple(dtype.categories) if dtype == nw.Enum else (False, True) if dtype == nw.Boolean else ordered(seen)
    )
    column = Column(key, dtype, categories, oversized=oversized)
    if not seen:
        return column, np.full(len(series), np.nan)
    codes = series.replace_strict(seen, [*map(column.encode, seen)], default=None, return_dtype=nw.Int64)
    return column, codes.cast(nw.Float64).to_numpy()


def _write(column: Column, values: Array, library: Any) -> Any:
    def series(data: Any, dtype: Any = None) -> Any:
        return nw.new_series(str(column.key), data, dtype, backend=library)

    if column.categories is not None:
        dtype = nw.Float64 if column.dtype is float else None if column.dtype is object else column.dtype
        levels = series([*column.categories, None], None if dtype == nw.Categorical else dtype)
        taken = levels[np.where(np.isnan(values), len(column.categories), values).astype(np.int64)]
        return taken.cast(nw.Categorical()) if dtype == nw.Categorical else taken
    if column.timing is not None:
        times, zone = series(column.timing.times(values)), column.timing.zone
        return times if zone is None else times.dt.replace_time_zone("UTC").dt.convert_time_zone(zone)
    numbers = series(np.ascontiguousarray(values))
    numbers = numbers.fill_nan(None) if np.isnan(values).any() else numbers
    return numbers.cast(column.dtype) if _fits(values[~np.isnan(values)], column.dtype) else numbers


def _fits(values: Array, dtype: Any) -> bool:
    narrow = str(dtype).lower()
    return narrow in np.sctypeDict and numbers_fit(values, narrow)
