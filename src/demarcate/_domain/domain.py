"""The public `Domain`."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from numbers import Number
from typing import Any, Literal

import numpy as np

from demarcate._domain import evidence
from demarcate._errors import InputError, listing
from demarcate._tables.columns import Column
from demarcate._tables.reading import read_rows
from demarcate._tables.schema import Schema
from demarcate._tables.table import Table
from demarcate._tables.times import is_time
from demarcate._tables.wording import format_exactly
from demarcate._types import ColumnKey, Rows

Kind = Literal["number", "whole", "boolean", "category", "date", "duration", "constant", "id", "fixed"]
STILL: tuple[Kind, ...] = ("constant", "id", "fixed")
"""The kinds of column that never move."""

FREE = "no limits"
_MOST_LINES = 60
_NAMES = {"whole": "whole number", "id": "row id, never moved", "boolean": "yes or no"}


@dataclass
class ColumnDomain:
    """What one column can be. An end of None is open, and `categories` of None are all that the model knows."""

    kind: Kind = "number"
    low: Any = None
    high: Any = None
    categories: list[Any] | None = None

    def __str__(self) -> str:
        name = _NAMES.get(self.kind, self.kind)
        if self.kind == "category" and self.categories is not None:
            return f"one of {listing(self.categories, 8)}"
        if self.kind in ("boolean", "category", "id", "fixed"):
            return name
        if self.kind == "constant":
            return name if self.low is None else f"{name} at {format_exactly(self.low)}"
        low = "" if self.low is None else f" from {format_exactly(self.low)}"
        high = "" if self.high is None else f" to {format_exactly(self.high)}"
        return name + low + high


class Domain(Mapping[ColumnKey, ColumnDomain]):
    """What each column can be: a mapping from columns to their `kind`, `low`, `high` and `categories`.

    A row that lies outside a range may stay there, and may move anywhere between there and the range.

    Attributes
    ----------
    one_hot : groups of 0/1 columns, of which a row has one at 1
    one_hot_or_none : such groups in which a row may also have none, as when the first category was dropped
    source : where the domain comes from, in words

    Examples
    --------
    >>> import pandas as pd
    >>> data = pd.DataFrame({"age": [23, 40, 67], "income": [1.5, 9.25, 3], "town": ["Hull", "York", "Hull"]})
    >>> domain = Domain.of(data)
    >>> domain["age"] = (18, None)
    >>> domain["town"] = "fixed"
    >>> domain
    The domain of 3 rows, edited
      age     whole number from 18
      income  number from 1.5 to 9.25
      town    fixed
    """

    def __init__(self, columns: Mapping[ColumnKey, ColumnDomain], source: str = "the given domain") -> None:
        self._columns, self.source = dict(columns), source
        self.one_hot: list[list[ColumnKey]] = []
        self.one_hot_or_none: list[list[ColumnKey]] = []

    @classmethod
    def of(cls, data: Rows) -> "Domain":
        """Read the ranges, whole numbers, booleans, constants, categories, one-hot groups and row ids of a table."""
        return domain_of(read_rows(data, name="data"))

    def __getitem__(self, key: ColumnKey) -> ColumnDomain:
        return self._columns[key]

    def __iter__(self) -> Iterator[ColumnKey]:
        return iter(self._columns)

    def __len__(self) -> int:
        return len(self._columns)

    def __setitem__(self, key: ColumnKey, wanted: Any) -> None:
        """Takes a (low, high), a list of categories, "fixed", "free", "whole", "number", or a ColumnDomain."""
        names = Schema(tuple(map(Column, self._columns)))
        key = names.keys[names.position(key)]
        self._columns[key] = _edited(key, self._columns[key], wanted)
        self.source = self.source.removesuffix(", edited") + ", edited"

    def summary(self) -> str:
        """One line, for which `print` gives the details."""
        if self.source == FREE:
            return "Any value may be proposed."
        groups = [*self.one_hot, *self.one_hot_or_none]
        kinds = Counter(own.kind for key, own in self.items() if not any(key in group for group in groups))
        counts = [f"{count} {_counted(kind, count)}" for kind, count in kinds.items() if kind not in STILL]
        counts += [f"{len(groups)} one-hot group{'s' * (len(groups) > 1)}"] if groups else []
        still = listing(key for key, own in self.items() if own.kind in STILL)
        return f"Within {self.source}: {', '.join(counts) or 'nothing moves'}" + f"; never moved: {still}" * bool(still)

    def __repr__(self) -> str:
        texts = {key: str(column) for key, column in self._columns.items()}
        for groups, rule in ((self.one_hot, "one-hot"), (self.one_hot_or_none, "one-hot, or all 0,")):
            for group in groups:
                texts |= dict.fromkeys(group, f"{rule} among {listing(group, 3)}")
        names = {key: Column(key).name for key in list(texts)[:_MOST_LINES]}
        width, hidden = max(map(len, names.values())), len(texts) - len(names)
        lines = [self.source.capitalize(), *(f"  {name:{width}}  {texts[key]}" for key, name in names.items())]
        return "\n".join([*lines, f"  … and {hidden:,} more"] if hidden else lines)


def _counted(kind: Kind, count: int) -> str:
    noun = "whole number" if kind == "whole" else kind
    return noun if count == 1 else noun.replace("ry", "rie") + "s"


def domain_of(table: Table, count: int | None = None) -> Domain:
    """`table` may stand for `count` rows, of which it holds the extremes."""
    count = count or len(table)
    schema, (lows, highs) = table.schema, evidence.ranges(table)
    whole, pixels = evidence.whole_columns(table), evidence.holds_pixels(table, lows, highs)
    if pixels:  # a corner that is dark in every image could be as bright as any other pixel
        lows, highs = np.full_like(lows, np.nanmin(lows)), np.full_like(highs, np.nanmax(highs))
        whole[:] = whole.all()
    binary = whole & (lows >= 0) & (highs <= 1) & [column.categories in (None, (0, 1)) for column in schema.columns]
    columns = {}
    for position, column in enumerate(schema.columns):
        low, high = lows[position], highs[position]
        if not pixels and evidence.is_row_id(table, position, bool(whole[position]), count):
            own = ColumnDomain("id")
        elif column.categories is not None:
            own = of_type(column)
        elif np.isnan(low):
            own = ColumnDomain("constant")
        else:
            kind: Kind = "whole" if whole[position] and column.kind == "number" else column.kind
            kind = "constant" if low == high else "boolean" if binary[position] and kind == "whole" else kind
            own = ColumnDomain(kind, column.decode(low), column.decode(high))
        columns[column.key] = own
    domain = Domain(columns, f"the domain of {count:,} row{'s' * (count != 1)}")
    for group, always in [] if pixels else evidence.one_hot_groups(table, binary & (highs == 1)):
        (domain.one_hot if always else domain.one_hot_or_none).append([schema.keys[position] for position in group])
    return domain


def domain_of_types(schema: Schema) -> Domain:
    """All that a few rows tell: the types of a frame's columns. An array's type says nothing about its columns."""
    if schema.container == "array":
        return free_domain(schema)
    return Domain({column.key: of_type(column) for column in schema.columns}, "the columns' types")


def free_domain(schema: Schema) -> Domain:
    return Domain({column.key: ColumnDomain(column.kind) for column in schema.columns}, FREE)


def of_type(column: Column) -> ColumnDomain:
    if column.oversized:
        return ColumnDomain("id")
    if column.categories is not None:
        if {*map(type, column.categories)} == {bool} and len(column.categories) == 2:
            return ColumnDomain("boolean")
        return ColumnDomain("category", categories=list(column.categories))
    type_name = str(column.dtype).lower()
    if type_name.startswith(("int", "uint")):
        return ColumnDomain("whole", low=0.0 if type_name.startswith("uint") else None)
    return ColumnDomain(column.kind)


def _edited(key: ColumnKey, old: ColumnDomain, wanted: Any) -> ColumnDomain:
    if isinstance(wanted, ColumnDomain):
        return wanted
    if isinstance(wanted, str):
        if wanted == "free":
            return ColumnDomain(old.kind if old.kind in ("category", "date", "duration") else "number")
        if wanted in ("fixed", "whole", "number"):
            return replace(old, kind=wanted)  # type: ignore[arg-type]
    elif isinstance(wanted, Sequence):
        if old.categories is not None or old.kind == "category":
            return ColumnDomain("category", categories=list(wanted))
        if len(wanted) == 2 and all(end is None or isinstance(end, Number | str) or is_time(end) for end in wanted):
            kind = "whole" if old.kind in ("id", "boolean") else "number" if old.kind in STILL else old.kind
            return ColumnDomain(kind, *wanted)
    raise InputError(
        f'The domain of {key!r} must be a (low, high), a list of categories, "fixed", "free", "whole" or "number", '
        f"not {wanted!r}."
    )
