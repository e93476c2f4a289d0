"""What the values of a table show about its columns."""

import re
from collections.abc import Iterator

import numpy as np

from demarcate._tables.blocks import SparseValues
from demarcate._tables.table import Table
from demarcate._types import Array

ENOUGH_ROWS = 30
"""Fewer rows than this show a pattern by chance."""

_FIRST_LOOK = 200
_FEWEST_PIXELS = 64
_SHARE_OF_GAPS = 0.01
"""Rows with no 1 in a one-hot group had a gap there if they are this rare, and otherwise a dropped category."""
_ID_WORDS = {"id", "uuid", "guid", "rownames", "rowname", "rowid", "idno"}
_SERIAL_WORDS = {"index", "row", "key", "no", "nr", "number", "unnamed", "0", "case"}
_SERIAL_ENDINGS = ("no", "nr")
_YEARS = range(1800, 2101)
_COUNTED_WORDS = {"year", "month", "week", "day", "hour", "time", "age", "x", "t"}
_WORDS = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[^\W_A-Z]+")


def ranges(table: Table) -> tuple[Array, Array]:
    """The least and greatest finite value of each column, or NaN."""
    values = table.values
    lows, highs = _reduced(np.fmin, values), _reduced(np.fmax, values)
    for position in np.flatnonzero(np.isinf(lows) | np.isinf(highs)):
        finite = values[np.isfinite(values[:, position]), position]
        lows[position], highs[position] = (finite.min(), finite.max()) if len(finite) else (np.nan, np.nan)
    return lows, highs


def _reduced(extreme: np.ufunc, values: Array) -> Array:
    """NumPy is slow to reduce short rows, so many are laid side by side first."""
    if isinstance(values, SparseValues):
        return values.reduced(extreme)
    even = len(values) // 256 * 256 * values.flags.c_contiguous
    parts = [extreme.reduce(values[:even].reshape(-1, 256, values.shape[1]))] if even else []
    return np.asarray(extreme.reduce(np.vstack([*parts, values[even:]]) if even else values))


def whole_columns(table: Table) -> Array:
    """Marks the columns without a fraction."""
    if isinstance(table.values, SparseValues):
        return ~table.values.reduced(np.logical_or, _are_not_whole)
    first = table.values[:_FIRST_LOOK]
    whole = np.asarray(~_are_not_whole(first).any(axis=0))
    for position in np.flatnonzero(whole) if len(table) > len(first) else ():
        whole[position] = not _are_not_whole(table.values[:, position]).any()
    return whole


def _are_not_whole(values: Array) -> Array:
    """Floats beyond 2⁵³ have no fraction, whatever they measure."""
    return np.asarray((np.floor(values) < values) | (np.isfinite(values) & (np.abs(values) > 2.0**53)))


def holds_pixels(table: Table, lows: Array, highs: Array) -> bool:
    """Whether rows are images. Flattened ones have many columns, most of which span the same range."""
    schema = table.schema
    if schema.row_shape is not None:
        return schema.numeric
    if len(schema) < _FEWEST_PIXELS or not schema.numeric or schema.sparse is not None:
        return False
    low, high = np.nanmin(lows), np.nanmax(highs)
    shaded = ((table.values[:_FIRST_LOOK] > low) & (table.values[:_FIRST_LOOK] < high)).any()
    return bool(shaded and ((lows == low) & (highs >= high - 0.05 * (high - low))).mean() > 0.3)


def is_row_id(table: Table, position: int, whole: bool, count: int) -> bool:
    """An id has a name that says so, or is a text that most rows have to themselves, or numbers the rows.

    `table` may be a sample of `count` rows.
    """
    column = table.schema.columns[position]
    if column.oversized:
        return True
    if not whole or column.timing is not None or table.schema.container == "array":
        return False
    words = [word.lower() for word in _WORDS.findall(column.name)] or [""]
    values = table.values[:, position]
    if _ID_WORDS & {words[0], words[-1]}:
        # A code such as store_id may have few values, which a model can tell apart as categories.
        return column.categories is None or 2 * len(np.unique(values)) > len(values)
    if column.categories is not None:
        return len(values) >= ENOUGH_ROWS and 2 * len(np.unique(values[~np.isnan(values)])) > len(values)
    first = values[:_FIRST_LOOK]
    if len(values) < ENOUGH_ROWS or len(np.unique(first)) < len(first) or len(np.unique(values)) < len(values):
        return False
    if _SERIAL_WORDS.issuperset(words) or words[-1] in _SERIAL_ENDINGS:
        return True
    consecutive = np.ptp(values) == count - 1 and len(table.schema) > 2
    return bool(
        consecutive and _COUNTED_WORDS.isdisjoint(words) and not (values.min() in _YEARS and values.max() in _YEARS)
    )


def one_hot_groups(table: Table, binary: Array) -> Iterator[tuple[list[int], bool]]:
    """Groups of the `binary` columns in which no row has two at 1, and whether a row must have one.

    Their names must begin alike, or else they must stand side by side with exactly one at 1 in enough rows.
    """
    if binary.sum() < 2:
        return
    counts = np.where(binary, _sums(table.values), np.nan)
    free = set(np.flatnonzero(~np.isnan(counts)).tolist())
    for group in _named_alike(table, sorted(free)):
        group = [position for position in group if position in free]
        if len(group) > 1 and (ones := table.values[:, group].sum(axis=1)).max() == 1:
            free -= set(group)
            yield group, bool(ones.mean() > 1 - _SHARE_OF_GAPS)
    before = np.r_[0, np.cumsum(np.nan_to_num(counts, posinf=0, neginf=0))]
    may_start = np.isin(before + len(table), before)  # a group has as many ones as there are rows
    for first in np.flatnonzero(may_start).tolist() if len(table) >= ENOUGH_ROWS else ():
        ones, end = np.zeros(len(table)), first
        while end in free and ones.min() == 0 and ones.max() <= 1:
            ones, end = ones + table.values[:, end], end + 1
        if end > first + 1 and (ones == 1).all():
            free -= set(range(first, end))
            yield list(range(first, end)), True


def _sums(values: Array) -> Array:
    with np.errstate(all="ignore"):
        return values.reduced(np.add) if isinstance(values, SparseValues) else values.sum(axis=0)


def _named_alike(table: Table, positions: list[int]) -> list[list[int]]:
    """The columns that share each beginning such as "shift_", the shortest beginnings first."""
    groups: dict[str, list[int]] = {}
    for position in positions:
        name = str(table.schema.keys[position])
        for separator in re.finditer(r"[_=.:\[]", name):
            groups.setdefault(name[: separator.end()], []).append(position)
    return [groups[start] for start in sorted(groups, key=len)]
