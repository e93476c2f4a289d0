"""Round dates and durations for an axis whose coordinates are days, for any renderer."""

import datetime
from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib import dates
from matplotlib.ticker import MaxNLocator

from demarcate._tables.columns import Column
from demarcate._tables.wording import format_value

_MOST_DATES = 5
_SECONDS_PER_DAY = 86_400
_UNITS = {"d": 1.0, "h": 1 / 24, "min": 1 / 1440, "s": 1 / 86_400, "ms": 1 / 86_400e3, "µs": 1 / 86_400e6}
_EPOCH = datetime.datetime(1970, 1, 1, tzinfo=datetime.UTC)
_CALENDAR = (-715_000, 2_900_000)
"""Python's dates, in days, less some room for a locator to step beyond the window."""


def time_ticks(column: Column, low: float, high: float) -> list[float]:
    if column.kind == "duration":
        unit = _UNITS[_unit(high - low)]
        ticks = np.multiply(MaxNLocator(6, steps=[1, 2, 5, 10]).tick_values(low / unit, high / unit), unit)
    else:
        ends = [_moment(column, end) for end in (low, high)]
        locator = dates.AutoDateLocator(_zone(column), minticks=3)
        ticks = locator.get_locator(*ends).tick_values(*ends) - dates.date2num(_EPOCH)
    inside = [float(tick) for tick in ticks if low <= tick <= high]
    return inside[:: max(len(inside) - 1, 0) // _MOST_DATES + 1] if column.kind == "date" else inside


def time_labels(column: Column, ticks: Sequence[float]) -> list[str]:
    """Each label stands alone, and leaves out only the fine parts that all of them lack."""
    if column.kind == "duration":
        span = float(np.ptp(ticks)) if len(ticks) > 1 else float(np.abs(ticks).max(initial=0))
        name = next((name for name, unit in _UNITS.items() if _are_whole(np.divide(ticks, unit))), "µs")
        return [f"{format_value(tick / _UNITS[name] + 0.0, span / _UNITS[name])} {name}" for tick in map(float, ticks)]
    texts = [_moment(column, tick).replace(tzinfo=None).isoformat("\n", "microseconds") for tick in ticks]
    for ending in ("000", ".000", ":00", "\n00:00", "-01", "-01"):
        if not all(text.endswith(ending) for text in texts):
            break
        texts = [text.removesuffix(ending) for text in texts]
    return texts


def value_text(column: Column, value: float, span: float) -> str:
    """A value on an axis, finely enough to place it within a `span`."""
    if column.timing is None or column.kind == "category":
        return format_value(value, span)
    if column.kind == "duration":
        unit = _unit(span)
        return f"{format_value(value / _UNITS[unit], span / _UNITS[unit])} {unit}"
    step = min(round_step(span), 1.0)
    (text,) = time_labels(column, [round(value / step) * step])
    return (text + "-01-01"[len(text) - 4 :] if len(text) < len("1970-01-01") else text).replace("\n", " ")


def round_step(span: float) -> float:
    """The longest unit of time that crosses a span of days in 100 steps or more."""
    return next((unit for unit in _UNITS.values() if span >= 100 * unit), _UNITS["µs"])


def _are_whole(counts: Any) -> bool:
    return bool(np.allclose(counts, np.round(counts), rtol=1e-12, atol=0))


def _unit(span: float) -> str:
    return next((name for name, unit in _UNITS.items() if span >= 4 * unit), "µs")


def _zone(column: Column) -> Any:
    return getattr(column.decode(0.0), "tzinfo", None) or datetime.UTC


def _moment(column: Column, days: float) -> datetime.datetime:
    """To the nearest 10 microseconds, which is as fine as floats of days are throughout."""
    seconds = round(float(np.clip(days, *_CALENDAR)) * _SECONDS_PER_DAY, 5)
    return (_EPOCH + datetime.timedelta(seconds=seconds)).astimezone(_zone(column))
