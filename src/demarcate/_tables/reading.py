"""Read the user's rows, whatever holds them, into a table."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from demarcate._errors import InputError, listing
from demarcate._tables.arrays import read_cells
from demarcate._tables.blocks import SparseValues, block_slices
from demarcate._tables.columns import Column
from demarcate._tables.containers import as_numpy, container_of, is_sparse, marked
from demarcate._tables.schema import Schema, frame_module
from demarcate._tables.table import Table
from demarcate._types import ColumnKey, Rows


def read_rows(rows: Rows, keys: Sequence[ColumnKey] | None = None, name: str = "X") -> Table:
    """Read rows into a table of their own, which later changes to them do not reach.

    With `keys`, a frame gives those columns in that order, and an array takes their names.
    """
    if _holds_records(rows):
        import pandas as pd

        rows = pd.DataFrame(rows)
    table = _read_array(rows, keys, name) if container_of(rows) == "array" else _read_frame(rows, keys, name)
    if 0 in table.values.shape:
        raise InputError(f"{name} is empty: it has {len(table)} rows and {len(table.schema)} columns.")
    return table


def read_row(row: Any, schema: Schema, name: str) -> dict[int, float]:
    """Read one row, or a mapping from some columns to their values, as positions and codes."""
    if container_of(row) != "array" and len(row.shape) == 2:
        if len(row) != 1:
            raise InputError(f"{name} must be one row, but it has {len(row)}.")
        row = {key: values[0] for key, values in _wrapped(row).to_dict(as_series=False).items()}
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
    if container_of(rows) != "array" or _holds_records(rows) or (is_sparse(rows) and rows.ndim == 2):
        return rows
    if is_sparse(rows):
        return rows.reshape(1, -1)
    cells = np.asarray(as_numpy(rows), dtype=object if isinstance(rows, list | tuple) else None)
    return cells.reshape((-1, 1) if width == 1 else (1, -1)) if cells.ndim < 2 else rows


def stack_rows(rows: Sequence[Any], names: str) -> Rows:
    """Single rows of one kind as a table. Each may be a vector, an image, a Series, a mapping or a frame."""
    if all(map(is_sparse, rows)) and len({row.shape for row in rows}) == 1:
        from scipy.sparse import vstack

        return vstack([as_rows(row, None) for row in rows])
    rows = [as_numpy(row) for row in rows]
    tables = [as_rows(row, None) if container_of(row) != "array" or np.ndim(row) < 2 else row for row in rows]
    container, shapes = container_of(tables[0]), [getattr(table, "shape", None) or np.shape(table) for table in tables]
    if len(set(map(container_of, tables))) > 1 or len(set(shapes)) > 1:
        raise InputError(f"{names} must be rows of one kind and length, but their shapes are {listing(shapes)}.")
    if container == "array":
        cells = [np.asarray(table, dtype=object if isinstance(table, list) else None) for table in tables]
        return np.concatenate(cells) if len(shapes[0]) == 2 and shapes[0][0] == 1 else np.stack(cells)
    frames = [*map(_wrapped, tables)]
    if shapes[0][0] != 1 or len({frozenset(frame.columns) for frame in frames}) > 1:
        raise InputError(f"{names} must each be one row, with the same columns.")
    import narwhals as nw

    # A column may be whole in one row and a float, or a gap, in another.
    differing = [key for key in frames[0].columns if len({frame.schema[key] for frame in frames}) > 1]
    numbers = [key for key in differing if any(frame.schema[key].is_numeric() for frame in frames)]
    frames = [frame.with_columns(*(frame[key].cast(nw.Float64) for key in numbers)) for frame in frames]
    return nw.concat(frames, how="diagonal").to_native()


def require_numbers(schema: Schema) -> None:
    for column in schema.columns:
        column.require_ordinary("be weighed")
    words = [column.key for column in schema.columns if column.categories not in (None, (False, True))]
    if words:
        raise InputError(f"The column {listing(words)} holds text, not numbers. Encode it or leave it out.")


def require_width(found: int, expected: int, name: str) -> None:
    if found != expected:
        raise InputError(f"{name} has {found} columns, but the model takes {expected}. Pass the same columns.")


def _holds_records(rows: Rows) -> bool:
    """A list of mappings, or a NumPy array with named fields."""
    if isinstance(rows, np.ndarray):
        return rows.dtype.names is not None
    return isinstance(rows, list | tuple) and len(rows) > 0 and isinstance(rows[0], Mapping)


def _read_array(rows: Rows, keys: Sequence[ColumnKey] | None, name: str) -> Table:
    table = _read_sparse(rows) if is_sparse(rows) else _read_dense(as_numpy(rows), name)
    if keys is None:
        return table
    require_width(len(table.schema), len(keys), name)
    columns = tuple(replace(column, key=key) for column, key in zip(table.schema.columns, keys, strict=True))
    return replace(table, schema=replace(table.schema, columns=columns))


def _read_dense(rows: Rows, name: str) -> Table:
    try:
        cells = np.asarray(rows)
    except ValueError as error:
        raise InputError(f"The rows of {name} differ in length. Give each the same columns.") from error
    if cells.ndim == 0:
        raise InputError(f"{name} must be an array, a list of rows or a data frame, not {type(rows).__name__}.")
    columns, values = read_cells(rows, cells, name)
    schema = Schema(tuple(columns), "array", cells.shape[1:] if cells.ndim > 2 else None)
    return Table(schema, values.copy() if np.may_share_memory(values, cells) else values)


def _read_sparse(rows: Rows) -> Table:
    """A table that fits in one block is filled in."""
    rows = (rows.reshape(-1, 1) if rows.ndim == 1 else rows).tocsr()
    columns = tuple(Column(key, rows.dtype if rows.dtype == np.float32 else None) for key in range(rows.shape[1]))
    matrix = marked(rows)
    values = SparseValues(matrix) if columns and len(block_slices(rows.shape)) > 1 else matrix.toarray()
    return Table(Schema(columns, sparse=type(rows)), values)


def _read_frame(rows: Rows, keys: Sequence[ColumnKey] | None, name: str) -> Table:
    container = container_of(rows)
    if container == "pandas":  # which may repeat a name, and Narwhals would refuse that in its own words
        frame = rows.to_frame() if rows.ndim == 1 else rows
        present, index = list(frame.columns), frame.index
    else:
        wrapped = _wrapped(rows)
        frame, present, index = wrapped.to_native(), wrapped.columns, None
    if len(set(present)) < len(present):
        raise InputError(f"{name} repeats the column {listing({k for k in present if present.count(k) > 1})}.")
    known = set(present)
    respelled = {str(key).replace(" ", "_"): key for key in present}  # as LightGBM stores names
    wanted = present if keys is None else [key if key in known else respelled.get(str(key), key) for key in keys]
    if missing := [key for key in wanted if key not in known]:
        raise InputError(f"{name} lacks the column {listing(missing)}. Its columns are {listing(present)}.")
    columns, values = frame_module(container).read_columns(frame, wanted)
    return Table(Schema(tuple(columns), container), values if values.flags.owndata else values.copy(), index)


def _wrapped(rows: Rows) -> Any:
    """A frame, or a series as a frame, in Narwhals."""
    import narwhals as nw

    wrapped = nw.from_native(rows, eager_only=True, allow_series=True)
    return wrapped.to_frame() if isinstance(wrapped, nw.Series) else wrapped
