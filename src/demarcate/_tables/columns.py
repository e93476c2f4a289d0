"""One column of a table, and the numbers that stand for its values.

A category is its position among the column's categories, a date or a duration is a number of days, and a gap is NaN.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal

import numpy as np

from demarcate._errors import InputError, listing
from demarcate._geometry.hyperplane import feature_symbol
from demarcate._tables.containers import STORED_ZERO
from demarcate._tables.times import Timing
from demarcate._types import Array, ColumnKey

LAST_EXACT_INTEGER = 2**53
"""Floats hold every whole number up to this one, and beyond it only some."""


@dataclass(frozen=True, eq=False)
class Column:
    """`dtype` is the column's type in pandas or in Narwhals, or None for float64.

    An `oversized` column holds integers that floats would round, so it keeps them as categories. A
    `complete` one can have no category beyond those listed.
    """

    key: ColumnKey
    dtype: Any = None
    categories: tuple[Any, ...] | None = None
    timing: Timing | None = None
    oversized: bool = False
    complete: bool = False

    @property
    def name(self) -> str:
        return feature_symbol(self.key) if isinstance(self.key, int) else str(self.key)

    @property
    def kind(self) -> Literal["number", "category", "date", "duration"]:
        if self.categories is not None:
            return "category"
        return "number" if self.timing is None else self.timing.kind

    @property
    def step(self) -> float:
        """The spacing in days of a column of dates or durations, and 0 for any other."""
        return 0.0 if self.timing is None or self.categories is not None else self.timing.step

    def encode(self, value: Any) -> float:
        if is_gap(value):
            return np.nan
        if self.categories is None:
            try:
                return float(value) if self.timing is None else self.timing.days(value)
            except (TypeError, ValueError):
                raise InputError(f"Column {self.key!r} holds {self.kind}s, not {value!r}.") from None
        if value not in self._positions:
            raise InputError(
                f"{value!r} is not a category of {self.key!r}. Its categories are {listing(self.categories)}."
            )
        return self._positions[value]

    def decode(self, value: float) -> Any:
        if np.isnan(value):
            return float(value)
        if self.categories is not None:
            return self.categories[int(value)]
        if self.timing is not None:
            return self.timing.value(value)
        return 0.0 if value == STORED_ZERO else float(value)

    def decode_all(self, values: Array) -> Array:
        if self.categories is not None:
            levels = np.fromiter([*self.categories, np.nan], dtype=object)
            return levels[np.where(np.isnan(values), -1, values).astype(int)]
        return values if self.timing is None else np.fromiter(map(self.decode, values), dtype=object)

    def knows(self, value: Any) -> bool:
        """Whether the column can hold this value: any for a number column, and its own for a categorical one."""
        return self.categories is None or value in self._positions

    def require_ordinary(self, purpose: str) -> None:
        if self.oversized:
            raise InputError(
                f"{self.name} holds integers above 2⁵³, which floating point would round, so it cannot {purpose}. "
                "Hold it fixed, or convert it to floats first."
            )

    @cached_property
    def _positions(self) -> dict[Any, int]:
        return {category: position for position, category in enumerate(self.categories or ())}


def is_gap(value: Any) -> bool:
    return value is None or type(value).__name__ == "NAType" or bool(value != value)


def floats_would_round(integers: Array) -> bool:
    if not integers.size or max(-int(integers.min()), int(integers.max())) <= LAST_EXACT_INTEGER:
        return False
    return any(int(float(each)) != each for each in np.unique(integers).tolist())


def numbers_fit(values: Array, dtype: Any) -> bool:
    """Whether a narrower NumPy type holds these floats as they are."""
    with np.errstate(invalid="ignore", over="ignore"):
        return bool(np.array_equal(values.astype(dtype), values, equal_nan=True))
