"""pandas frames: to numbers and back.

Other frames go through Narwhals. Its types leave out what pandas models rely on: object columns, nullable
types, and categories that are not text.
"""

from collections.abc import Sequence
from decimal import Decimal
from typing import Any

import numpy as np
import pandas as pd

from demarcate._errors import InputError
from demarcate._tables.arrays import read_objects, side_by_side
from demarcate._tables.columns import Column, floats_would_round, numbers_fit
from demarcate._tables.labels import ordered, plain_values
from demarcate._tables.times import Timing, is_time
from demarcate._types import Array, ColumnKey, Rows


def read_columns(frame: Rows, keys: Sequence[ColumnKey]) -> tuple[list[Column], Array]:
    if list(keys) == list(frame.columns) and (frame.dtypes == np.float64).all():
        return [Column(key) for key in keys], frame.to_numpy()
    return side_by_side([_read(key, frame[key]) for key in keys], len(frame))


def write_columns(columns: Sequence[Column], values: Array) -> Rows:
    keys = pd.Index([column.key for column in columns])
    if all(column.dtype is None and column.categories is None for column in columns):
        return pd.DataFrame(values, columns=keys, copy=False)
    typed = [_write(column, data) for column, data in zip(columns, values.T, strict=True)]
    return pd.DataFrame(dict(zip(keys, typed, strict=True)), columns=keys, copy=False)


def type_for(column: Column, categories: Sequence[Any]) -> Any:
    """The column's type once it has these categories."""
    closed = isinstance(column.dtype, pd.CategoricalDtype)
    return pd.CategoricalDtype(list(categories), column.dtype.ordered) if closed else column.dtype


def _read(key: ColumnKey, series: Any) -> tuple[Column, Array]:
    kind = series.dtype.kind
    oversized = kind in "iu" and floats_would_round((series.dropna() if series.hasnans else series).to_numpy())
    if kind in "iuf" and not oversized:
        dtype = None if series.dtype == np.float64 else series.dtype
        return Column(key, dtype), series.to_numpy(dtype=float, na_value=np.nan)
    if kind in "mM":
        times = pd.TimedeltaIndex(series) if kind == "m" else pd.DatetimeIndex(series)
        zone = getattr(times, "tz", None)
        timing, days = Timing.read((times if zone is None else times.tz_convert(None)).to_numpy(), zone)
        return Column(key, series.dtype, timing=timing), days
    try:
        codes, distinct = series.factorize()
    except (TypeError, NotImplementedError):
        raise InputError(f"The column {key!r} holds several values in a cell. Give each a column of its own.") from None
    seen = plain_values(distinct)
    categories = ordered(seen)
    if series.dtype == "category":
        categories = tuple(series.cat.categories.tolist())
    elif kind == "b":
        categories = (False, True)
    elif series.dtype.type in (np.object_, Decimal) and all(_is_ordered(value) for value in seen):
        return read_objects(key, series.to_numpy(object))
    column = Column(key, series.dtype, categories, oversized=oversized)
    return column, np.array([*map(column.encode, seen), np.nan])[codes]


def _is_ordered(value: Any) -> bool:
    return type(value) in (int, float, Decimal) or is_time(value)


def _write(column: Column, values: Array) -> Any:
    gaps = np.isnan(values)
    if column.categories is not None:
        levels = pd.Series(list(column.categories), dtype=column.dtype)
        taken = levels.array.take(np.where(gaps, -1, values).astype(int), allow_fill=True)
        return pd.Series(taken, dtype=object if levels.dtype == object else None, copy=False)
    if column.timing is not None:
        if column.dtype is object:
            return pd.Series(column.decode_all(values), dtype=object)
        times, zone = pd.Series(column.timing.times(values)), column.timing.zone
        return (times if zone is None else times.dt.tz_localize("UTC").dt.tz_convert(zone)).astype(column.dtype)
    if column.dtype is None:
        return values
    if isinstance(column.dtype, np.dtype):
        return values.astype(column.dtype) if numbers_fit(values, column.dtype) else values
    plain = getattr(column.dtype, "numpy_dtype", None) or column.dtype.subtype
    return pd.array(values, dtype=column.dtype) if numbers_fit(values[~gaps], plain) else values
