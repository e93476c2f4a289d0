"""What a rule asks of one column, in numbers that are rounded inwards."""

import math
from dataclasses import dataclass
from decimal import ROUND_CEILING, Decimal
from typing import Any

import numpy as np

from demarcate._tables.columns import Column
from demarcate._tables.wording import format_exactly
from demarcate._types import Array

_MOST_LOST = 0.002
"""The share of the window that rounding one end may give up. It never gives up a row."""

_PARTS_OF_A_DAY = (1, 24, 1440, 86_400, 86_400_000)
_MOST_HELD = 20


@dataclass(frozen=True)
class Span:
    """From `low` to `high`, in the view's coordinates. An end that is `strict` is left out."""

    low: float
    high: float
    strict: tuple[bool, bool] = (False, False)

    def holds(self, values: Array) -> Array:
        first, last = self.extremes()
        return np.asarray((values >= first) & (values <= last))

    def extremes(self) -> list[float]:
        ends = zip((self.low, self.high), (math.inf, -math.inf), self.strict, strict=True)
        return [math.nextafter(end, inwards) if strict else end for end, inwards, strict in ends]

    def text(self, column: Column, window: "Span | None" = None) -> str:
        """Without the ends that it shares with the `window`."""
        low, high = (format_exactly(column.decode(end)) for end in (self.low, self.high))
        below, above = ("<" if strict else "≤" for strict in self.strict)
        from_low, to_high = window is None or self.low > window.low, window is None or self.high < window.high
        if self.low == self.high:
            return f"{column.name} = {low}"
        if from_low and not to_high:
            return f"{column.name} {'>' if self.strict[0] else '≥'} {low}"
        return f"{low} {below} " * from_low + f"{column.name} {above} {high}" * to_high


@dataclass(frozen=True)
class Choice:
    """Some of a column's categories, by their positions."""

    codes: tuple[int, ...]

    def holds(self, values: Array) -> Array:
        return np.isin(values, self.codes)

    def extremes(self) -> list[float]:
        return [*map(float, self.codes)]

    def text(self, column: Column, window: "Choice | None" = None) -> str:
        names = [format_exactly(column.decode(code)) for code in self.codes]
        if self == window:
            return ""
        return f"{column.name} = {names[0]}" if len(names) == 1 else f"{column.name} in {{{', '.join(names)}}}"


Condition = Span | Choice


class Rounder:
    """For one axis, with the rows' `values` on it."""

    def __init__(self, column: Column, values: Array, window: tuple[float, float]) -> None:
        self.column, self.values, self.lost = column, values[np.isfinite(values)], _MOST_LOST * np.ptp(window)
        counts = bool(len(self.values)) and not (self.values % 1).any() and column.timing is None
        self.whole = column.step == 1 or (counts and math.ceil(window[0]) < math.floor(window[1]))

    def inside(self, low: float, high: float) -> Condition | None:
        """The condition that takes in most of this stretch, and nothing else. None if it holds no value."""
        if self.column.categories is not None:
            codes = range(max(math.floor(low) + 1, 0), min(math.ceil(high), len(self.column.categories)))
            return Choice(tuple(codes)) if codes else None
        if self.whole:
            return Span(float(math.ceil(low)), float(math.floor(high))) if math.ceil(low) <= high else None
        lost = min(self.lost, (high - low) / 10)
        first, last = self._above(low, self.values, lost), -self._above(-high, -self.values, lost)
        return Span(first, last + 0.0) if first <= last else None

    def _above(self, end: float, values: Array, lost: float) -> float:
        """The roundest number from `end` up."""
        limit = min(end + lost, values.min(initial=np.inf, where=values >= end))
        if self.column.timing is not None:
            candidates = [math.ceil(end * parts) / parts for parts in _PARTS_OF_A_DAY]
            return next((each for each in candidates if each <= limit), candidates[-1])
        exact = Decimal(repr(float(end)))
        coarsest = max(exact.adjusted(), Decimal(lost).adjusted()) + 1
        units = (Decimal(10) ** power for power in range(coarsest, coarsest - 17, -1))
        rounded = (float((exact / unit).to_integral_value(ROUND_CEILING) * unit) for unit in units)
        return next((each for each in rounded if each <= limit), end) + 0.0


def held_text(result: Any) -> str:
    """Every digit is given, since a held value may lie right beside a cut."""
    schema, held = result.section.view.schema, list(result.held.items())
    named = [
        f"{schema.columns[schema.position(key)].name} {'missing' if value != value else f'= {format_exactly(value)}'}"
        for key, value in held[:_MOST_HELD]
    ]
    return ", ".join(named) + (f" and {len(held) - _MOST_HELD:,} more as in `held`" if len(held) > _MOST_HELD else "")
