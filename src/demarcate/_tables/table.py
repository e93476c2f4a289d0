"""Read the user's rows, whatever holds them, into a schema and a matrix of floats."""

import sys
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from numbers import Number
from typing import Any

import numpy as np

from demarcate._errors import InputError, listing
from demarcate._tables.schema import Column, Container, Schema, is_gap
from demarcate._types import Array, ColumnKey, Rows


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


def read_labels(y: Any, count: int) -> Array:
    """Read one label for each of `count` rows."""
    labels = np.asarray(as_numpy(y), dtype=object if isinstance(y, list | tuple) else None)
    if labels.dtype == object and len({type(label) for label in labels.flat}) == 1:
        labels = np.asarray(labels.tolist())
    if labels.ndim == 2 and labels.shape[1] == 1:
        labels = labels[:, 0]
    if labels.shape != (count,):
        raise InputError(f"y must hold one label for each of the {count} rows, but its shape is {labels.shape}.")
    return labels


def factorize(labels: Array) -> tuple[list[Any], Array]:
    """The distinct labels in order, and each label's position among them, or -1 for a gap."""
    if labels.dtype.kind in "biu":
        distinct = np.unique(labels)
        return distinct.tolist(), np.searchsorted(distinct, labels)
    import pandas as pd

    codes, found = pd.factorize(labels)
    seen = plain_values(found)
    classes = list(ordered(seen))
    position = {label: place for place, label in enumerate(classes)}
    return classes, np.array([*map(position.get, seen), -1])[codes]


def require_numbers(schema: Schema) -> None:
    words = [column.key for column in schema.columns if column.categories not in (None, (False, True))]
    if words:
        raise InputError(f"The column {listing(words)} holds text, not numbers. Encode it or leave it out.")


def require_width(found: int, expected: int, name: str) -> None:
    if found != expected:
        raise InputError(f"{name} has {found} columns, but the model takes {expected}. Pass the same columns.")


def container_of(rows: Rows) -> Container:
    """Recognise a frame among the libraries that are already imported."""
    libraries: tuple[Container, ...] = ("pandas", "polars")
    for library in libraries:
        module = sys.modules.get(library)
        if module is not None and isinstance(rows, module.DataFrame | module.Series):
            return library
    return "array"


def plain_values(values: Iterable[Any]) -> list[Any]:
    """Python's own values in place of NumPy's, without gaps."""
    return [v.item() if isinstance(v, np.generic) else v for v in values if not is_gap(v)]


def _coded(column: Column, categories: tuple[Any, ...]) -> Column:
    """A number column whose values are codes for categories."""
    if not all(isinstance(value, int | float) for value in categories):
        return Column(column.key, None, categories)
    if all(value % 1 == 0 for value in categories):
        return Column(column.key, float if column.dtype is None else column.dtype, tuple(map(int, categories)))
    return Column(column.key, float, categories)


def ordered(values: Iterable[Any]) -> tuple[Any, ...]:
    return tuple(sorted(values, key=lambda v: (0, v, "") if isinstance(v, Number) else (1, 0, str(v))))


def as_numpy(rows: Any) -> Any:
    """The numbers of a tensor or a sparse matrix."""
    if hasattr(rows, "detach"):
        return rows.detach().cpu().numpy()
    return rows.toarray() if hasattr(rows, "toarray") else rows


def _read_array(rows: Rows, name: str) -> Table:
    try:
        cells = np.asarray(as_numpy(rows))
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
