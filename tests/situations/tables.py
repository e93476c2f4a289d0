"""Generated tables. Rows are a matrix of floats here, and become a user's container only to be shown to a model.

In the matrix a category is its position in `Column.categories`, a date or a duration is a number of days, and a gap
is NaN. A one-hot group is one column of the kind "dummies". A restated table has other units, another order or
another container, but the same matrix.
"""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
import polars as pl
import scipy.sparse as sp

FRAMES = ("pandas", "polars")
NUMBERS = ("float", "float32", "integer")
TIMES = ("date", "duration")
WORDS = ("text", "category", "ordered")
UNITS = (1e-9, 1e-6, 1e-3, 1, 1, 1, 1, 10, 100, 1e4, 1e8, 1e10, 1e12)
NAMES = ("income", "age", "debt ratio", "Größe", "visits", "town")
TOWNS = ("York", "Hull", "St Ives", "Bath", "Ely")
FIRST_DAY = np.datetime64("2020-01-01", "us")
DAY = 86_400e6  # in microseconds


def pick(rng, options):
    return options[rng.integers(len(options))]


@dataclass(frozen=True)
class Column:
    name: str
    kind: str
    unit: float = 1.0  # about one standard deviation
    centre: float = 0.0
    categories: tuple = ()  # but for booleans and dummies, the last is never trained on
    positive: bool = False  # the model takes its logarithm
    gaps: bool = False
    role: str = ""  # "id" or "constant"; for dummies, "first dropped"
    factor: float = 1.0  # a power of two by which the container's values differ from the matrix's

    @property
    def known(self):
        """The categories that the model is trained on."""
        return np.arange(len(self.categories) - (self.kind not in ("boolean", "dummies")))

    @property
    def names(self):
        """Of its columns in a frame."""
        if self.kind != "dummies":
            return [self.name]
        return [f"{self.name}_{category}" for category in self.categories[bool(self.role) :]]

    def storable(self, numbers):
        """The nearest values that the column's type can hold. Integer columns widen to floats when they must."""
        if self.kind == "float32":
            return numbers.astype(np.float32).astype(float)
        return np.round(numbers) if self.kind in TIMES else numbers

    def sample(self, rng, count):
        if self.role == "constant":
            return np.full(count, self.centre)
        if self.categories:
            shares = np.where(self.known == 3, 0.1, 1.0)  # a fourth category is rare
            numbers = rng.choice(self.known, count, p=shares / shares.sum()).astype(float)
        else:
            spread = np.exp(rng.normal(size=count) * 0.7) if self.positive else rng.normal(size=count)
            numbers = self.centre + self.unit * (np.round(spread, 1) if rng.random() < 0.4 else spread)
            numbers = np.round(numbers) if self.kind == "integer" else self.storable(numbers)
        numbers[rng.random(count) < 0.12 * self.gaps] = np.nan
        if self.categories:
            numbers[: len(self.known)] = self.known
        return numbers

    def values(self, numbers):
        """As the user holds them, in a NumPy array."""
        if self.kind in WORDS:
            return np.array([*self.categories, None], object)[np.nan_to_num(numbers, nan=-1).astype(int)]
        if self.categories:
            return np.array(self.categories)[numbers.astype(int)]
        if self.kind in TIMES:
            spans = np.round(numbers * DAY).astype("timedelta64[us]")
            return FIRST_DAY + spans if self.kind == "date" else spans
        if self.kind == "integer" and (numbers == np.round(numbers)).all() and (np.abs(numbers) < 2**53).all():
            return numbers.astype(np.int64)
        return (numbers * self.factor).astype(np.float32 if self.kind == "float32" else float)

    def value(self, number):
        value = self.values(np.array([number], float))[0]
        return pd.Series([value]).iloc[0] if self.kind in TIMES else np.asarray(value).item()

    def numbers(self, values):
        """The inverse of `values`. A value that is not among the categories raises KeyError."""
        if self.categories:
            codes = {category: code for code, category in enumerate(self.categories)}
            return np.array([np.nan if pd.isna(value) else codes[value] for value in values], float)
        if self.kind in TIMES:
            spans = values - FIRST_DAY if self.kind == "date" else values
            return spans / np.timedelta64(1, "D")
        return np.asarray(values, float) / self.factor

    def typed(self, text):
        """The number for a value that a person types in."""
        if self.categories:
            return [str(category) for category in self.categories].index(text.removesuffix(".0"))
        text = text.replace("−", "-")
        if self.kind == "date":
            return self.numbers(np.datetime64(text))
        if self.kind == "duration":  # pandas parses no more than 292 years
            days, rest = text.split(" ", 1)
            return int(days) + pd.Timedelta(f"0 {rest}") / pd.Timedelta(days=1)
        return self.storable(np.array(float(text.replace(",", "")))) / self.factor


@dataclass(frozen=True)
class Table:
    columns: tuple
    container: str
    order: tuple  # the column at each place in the container
    plain_types: bool = False  # dummies are integers, and pandas holds text as objects

    def __str__(self):
        columns = (self.columns[p] for p in self.order)
        return f"{self.container} of " + ", ".join(
            f"{c.name}: {c.kind}" + f" {c.unit * c.factor:.0e}" * (c.kind in NUMBERS) + " with gaps" * c.gaps
            for c in columns
        )

    def of_kind(self, *kinds):
        return [p for p, column in enumerate(self.columns) if column.kind in kinds]

    def key(self, position):
        return self.columns[position].names[0] if self.container in FRAMES else self.order.index(position)

    def keys(self, positions):
        if self.container in FRAMES:
            return [name for position in positions for name in self.columns[position].names]
        return [self.key(position) for position in positions]

    def sample(self, rng, count):
        matrix = np.column_stack([column.sample(rng, count) for column in self.columns])
        if self.container == "sparse":
            absent = rng.random(matrix.shape) < 0.4
            matrix[absent & [column.kind in NUMBERS for column in self.columns]] = 0
        return matrix

    def build(self, matrix, trimmed=False):
        """The user's container. If `trimmed`, its category types list only the categories in these rows."""
        if self.container not in FRAMES:
            array = np.column_stack([self.columns[p].values(matrix[:, p]) for p in self.order])
            return sp.csr_matrix(array) if self.container == "sparse" else array
        series = self._pandas if self.container == "pandas" else self._polars
        data = {}
        for p in self.order:
            column, present = self.columns[p], np.unique(matrix[~np.isnan(matrix[:, p]), p])
            if column.kind == "dummies":
                marks = (matrix[:, [p]] == column.known[bool(column.role) :]).astype(int if self.plain_types else bool)
                data |= dict(zip(column.names, marks.T, strict=True))
                continue
            codes = (present if trimmed else np.union1d(present, column.known)) if column.kind in WORDS else ()
            listed = [column.categories[int(code)] for code in codes]
            data[column.name] = series(column, column.values(matrix[:, p]), listed)
        return pd.DataFrame(data) if self.container == "pandas" else pl.DataFrame(data)

    def _pandas(self, column, values, listed):
        if column.kind == "text":
            return pd.Series(np.where(pd.isna(values), np.nan, values), dtype=object if self.plain_types else None)
        return pd.Categorical(values, listed, column.kind == "ordered") if column.kind in WORDS else values

    def _polars(self, column, values, listed):
        if column.kind in WORDS:
            dtype = {"text": pl.String, "category": pl.Categorical, "ordered": pl.Enum(listed)}[column.kind]
            return pl.Series(values.tolist(), dtype=dtype)
        return pl.Series(values, nan_to_null=True)

    def read(self, rows):
        """The matrix for a container."""
        if self.container in FRAMES:
            return np.column_stack([_read_column(column, rows) for column in self.columns])
        array = rows.toarray() if sp.issparse(rows) else np.asarray(rows)
        return np.column_stack([column.numbers(array[:, self.key(p)]) for p, column in enumerate(self.columns)])

    def restated(self, rng, change):
        """The same table with other "units", another "order" or another "container"."""
        if change == "order":
            return replace(self, order=tuple(np.roll(self.order, rng.integers(1, len(self.order))).tolist()))
        if change == "container":
            other = {"pandas": "polars", "polars": "pandas", "array": "sparse", "sparse": "array"}
            return replace(self, container=other[self.container])
        factors = [2.0 ** round(np.log2(pick(rng, UNITS) / column.unit)) for column in self.columns]
        columns = [
            replace(column, factor=factor) if column.kind in ("float", "float32") else column
            for column, factor in zip(self.columns, factors, strict=True)
        ]
        return replace(self, columns=tuple(columns))


def _read_column(column, frame):
    if column.kind != "dummies":
        return column.numbers(frame[column.name].to_numpy())
    marks = np.column_stack(
        [pd.array(frame[name].to_list(), "Float64").to_numpy(float, na_value=np.nan) for name in column.names]
    )
    marks = np.column_stack([1 - marks.sum(axis=1), marks]) if column.role else marks
    codes = {tuple(mark): code for code, mark in enumerate(np.eye(len(column.known)).tolist())}
    return np.array([np.nan if np.isnan(mark).all() else codes[tuple(mark)] for mark in marks.tolist()])


def draw_table(rng, container, kinds, gaps, positive):
    """One to three number columns, up to two of the other `kinds`, and at times dummies, an id or a constant."""
    numbers = ("float", "float", *NUMBERS)
    if container in FRAMES:
        chosen = [pick(rng, numbers) for _ in range(rng.integers(1, 4))]
    else:
        chosen = [pick(rng, numbers)] * rng.integers(2, 4)
        kinds = [kind for kind in kinds if kind == "code" and chosen[0] != "float32"]
    chosen += [pick(rng, kinds) for _ in range(rng.integers(1, 3))] if kinds else ["float"] * (len(chosen) == 1)
    ordinary = rng.random() < 0.3
    columns = [
        _draw_column(rng, name, kind, (1, 10) if ordinary else UNITS, gaps, positive, container == "sparse")
        for name, kind in zip(NAMES, chosen, strict=False)
    ]
    if container in FRAMES and not positive and rng.random() < 0.3:
        dummies = Column(
            "job", "dummies", categories=("none", "part", "full"), role=pick(rng, ("", "", "first dropped"))
        )
        others = [Column("GuestId", "integer", 1000, 5000, role="id"), Column("rate", "float", 1, 2.5, role="constant")]
        columns.append(pick(rng, [dummies, dummies, dummies, *others]))
    return Table(tuple(columns), container, tuple(rng.permutation(len(columns)).tolist()), rng.random() < 0.3)


def _draw_column(rng, name, kind, units, gaps, positive, sparse):
    gaps = gaps and kind in ("float", "float32", *WORDS) and rng.random() < 0.6
    if kind == "boolean":
        return Column(name, kind, categories=(False, True))
    if kind in TIMES:
        return Column(name, kind, unit=200, centre=600)
    if kind not in NUMBERS:
        count = rng.integers(3, 6)
        return Column(name, kind, categories=tuple(range(count)) if kind == "code" else TOWNS[:count], gaps=gaps)
    unit = max(pick(rng, units), 3) if kind == "integer" else pick(rng, units)
    centre = unit * (1 if positive else 0 if sparse else pick(rng, (0, 0, 1, 4, 100)))
    return Column(name, kind, unit, centre, positive=positive, gaps=gaps)
