"""Read the user's rows, whatever holds them, into a table."""

import sys
from collections.abc import Mapping, Sequence
from dataclasses import replace
from numbers import Number
from typing import Any

import numpy as np

from demarcate._errors import InputError, listing
from demarcate._tables.containers import as_numpy, container_of
from demarcate._tables.labels import ordered, plain_values
from demarcate._tables.schema import Column, Container, Schema
from demarcate._tables.table import Table
from demarcate._types import Array, ColumnKey, Rows


def read_rows(rows: Rows, keys: Sequence[ColumnKey] | None = None, name: str = "X") -> Table:
    """Read rows. With `keys`, a frame gives those columns in that order, and an array takes their names."""
    container = container_of(rows)
    if container == "array":
        table = _read_array(rows, name)
        if keys is not None:
            require_width(len(table.schema), len(keys), name)
            named = (replace(column, key=key) for column, key in zip(table.schema.columns, keys, strict=True))
            table = Table(replace(table.schema, columns=tuple(named)), table.values)
    else:
        table = _read_frame(rows if rows.__class__.__name__ != "Series" else rows.to_frame(), keys, name)
        table = replace(table, index=rows.index if container == "pandas" else None)
    if not table.values.size:
        raise InputError(f"{name} is empty: it has {len(table)} rows and {len(table.schema)} columns.")
    return table


def read_row(row: Any, schema: Schema, name: str) -> dict[int, float]:
    """Read one row, or a mapping from some columns to their values, as positions and codes."""
    if container_of(row) != "array" and len(row.shape) == 2:
        if len(row) != 1:
            raise InputError(f"{name} must be one row, but it has {len(row)}.")
        row = {key: row[key].to_list()[0] for key in row.columns}
    elif container_of(row) == "pandas":
        row = row.to_dict()
    if isinstance(row, Mapping) and all(key in row for key in schema.keys):
        row = [row[key] for key in schema.keys]
    if not isinstance(row, Mapping):
        cells = np.asarray(as_numpy(row), dtype=object).ravel()
        require_width(len(cells), len(schema), name)
        return {place: column.encode(cells[place]) for place, column in enumerate(schema.columns)}
    places = {schema.position(key): value for key, value in row.items()}
    return {place: schema.columns[place].encode(value) for place, value in places.items()}


def as_rows(rows: Any, width: int | None) -> Rows:
    """Rows, from rows or from a single one: a vector, a pandas Series or a mapping."""
    if isinstance(rows, Mapping) or (container_of(rows) == "pandas" and rows.ndim == 1):
        import pandas as pd

        return pd.DataFrame([dict(rows)], index=[getattr(rows, "name", None) or 0])
    if container_of(rows) != "array":
        return rows
    cells = np.asarray(as_numpy(rows), dtype=object if isinstance(rows, list | tuple) else None)
    return cells.reshape((-1, 1) if width == 1 else (1, -1)) if cells.ndim < 2 else rows


def stack_rows(rows: Sequence[Any], names: str) -> Rows:
    """Single rows of one kind as a table. Each may be a vector, an image, a Series, a mapping or a frame."""
    tables = [as_rows(row, None) if container_of(row) != "array" or np.ndim(row) < 2 else as_numpy(row) for row in rows]
    container, shapes = container_of(tables[0]), [np.shape(table) for table in tables]
    if len(set(map(container_of, tables))) > 1 or len(set(shapes)) > 1:
        raise InputError(f"{names} must be rows of one kind and length, but their shapes are {listing(shapes)}.")
    if container == "array":
        cells = [np.asarray(table, dtype=object if isinstance(table, list) else None) for table in tables]
        return np.concatenate(cells) if len(shapes[0]) == 2 and shapes[0][0] == 1 else np.stack(cells)
    if shapes[0][0] != 1 or len({frozenset(table.columns) for table in tables}) > 1:
        raise InputError(f"{names} must each be one row, with the same columns.")
    return sys.modules[container].concat(tables, **({"how": "diagonal_relaxed"} if container == "polars" else {}))


def require_numbers(schema: Schema) -> None:
    words = [column.key for column in schema.columns if column.categories not in (None, (False, True))]
    if words:
        raise InputError(f"The column {listing(words)} holds text, not numbers. Encode it or leave it out.")


def require_width(found: int, expected: int, name: str) -> None:
    if found != expected:
        raise InputError(f"{name} has {found} columns, but the model takes {expected}. Pass the same columns.")


def _read_array(rows: Rows, name: str) -> Table:
    rows = as_numpy(rows)
    try:
        cells = np.asarray(rows)
    except ValueError as error:
        raise InputError(f"The rows of {name} differ in length. Give each the same columns.") from error
    if cells.ndim == 0:
        raise InputError(f"{name} must be an array, a list of rows or a data frame, not {type(rows).__name__}.")
    row_shape = cells.shape[1:] if cells.ndim > 2 else None
    shape = (len(cells), int(np.prod(cells.shape[1:])))
    if cells.dtype.kind in "biuf":
        columns = tuple(Column(position) for position in range(shape[1]))
        return Table(Schema(columns, "array", row_shape), cells.reshape(shape).astype(float, copy=False))
    cells = np.asarray(rows, dtype=object).reshape(shape)
    parts = [_read_objects(position, data) for position, data in enumerate(cells.T)]
    table = _assemble(parts, "array", len(cells))
    return Table(replace(table.schema, row_shape=row_shape), table.values)


def _read_objects(key: ColumnKey, cells: Array) -> tuple[Column, Array]:
    distinct = plain_values(set(cells))
    numeric = all(isinstance(value, Number) for value in distinct)
    column = Column(key, categories=None if numeric else ordered(distinct))
    return column, np.array([column.encode(cell) for cell in cells], dtype=float)


def _read_frame(frame: Rows, keys: Sequence[ColumnKey] | None, name: str) -> Table:
    present = list(frame.columns)
    if len(set(present)) < len(present):
        raise InputError(f"{name} repeats the column {listing({k for k in present if present.count(k) > 1})}.")
    respelled = {str(key).replace(" ", "_"): key for key in present}  # as LightGBM stores names
    keys = None if keys is None else [key if key in present else respelled.get(str(key), key) for key in keys]
    missing = [key for key in keys or () if key not in present]
    if missing:
        raise InputError(f"{name} lacks the column {listing(missing)}. Its columns are {listing(present)}.")
    container = container_of(frame)
    read = _read_pandas if container == "pandas" else _read_polars
    if container == "pandas" and (keys is None or list(keys) == present) and (frame.dtypes == np.float64).all():
        return Table(Schema(tuple(map(Column, present)), container), frame.to_numpy())
    return _assemble([read(key, frame[key]) for key in (present if keys is None else keys)], container, len(frame))


def _read_pandas(key: ColumnKey, series: Any) -> tuple[Column, Array]:
    if series.dtype.kind in "iuf":
        dtype = None if series.dtype == np.float64 else series.dtype
        return Column(key, dtype), series.to_numpy(dtype=float, na_value=np.nan)
    codes, distinct = series.factorize()
    categories = ordered(plain_values(distinct))
    if series.dtype == "category":
        categories = tuple(series.cat.categories.tolist())
    elif series.dtype.kind == "b":
        categories = (False, True)
    elif series.dtype == object and all(type(value) in (int, float) for value in categories):
        return _read_objects(key, series.to_numpy())
    column = Column(key, series.dtype, categories)
    return column, np.array([*map(column.encode, plain_values(distinct)), np.nan])[codes]


def _read_polars(key: ColumnKey, series: Any) -> tuple[Column, Array]:
    import polars as pl

    if series.dtype.is_numeric():
        return Column(key, None if series.dtype == pl.Float64 else series.dtype), series.cast(float).to_numpy()
    distinct = series.drop_nulls().unique()
    categories = ordered(distinct.to_list())
    if series.dtype == pl.Enum:
        categories = tuple(series.dtype.categories)
    elif series.dtype == pl.Boolean:
        categories = (False, True)
    column = Column(key, series.dtype, categories)
    codes = series.replace_strict(distinct, [*map(column.encode, distinct)], default=None, return_dtype=pl.Int64)
    return column, codes.cast(float).to_numpy()


def _assemble(parts: Sequence[tuple[Column, Array]], container: Container, count: int) -> Table:
    values = np.column_stack([data for _, data in parts]) if parts else np.empty((count, 0))
    return Table(Schema(tuple(column for column, _ in parts), container), values)
