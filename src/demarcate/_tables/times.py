"""Dates and durations as numbers of days, which is also how Matplotlib places them. Dates count from 1970."""

import datetime
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np

from demarcate._errors import InputError
from demarcate._types import Array

_TICKS_PER_DAY = {"D": 1, "s": 86_400, "ms": 86_400_000, "us": 86_400_000_000, "ns": 86_400_000_000_000}
_FINEST = "us"
"""A float of days tells microseconds apart, but not nanoseconds."""
_MOST_DAYS = 719_000
"""Python's dates begin this long before 1970."""
_GAP = np.iinfo(np.int64).min


@dataclass(frozen=True, eq=False)
class Timing:
    """How a column stores its days: as whole `unit`s, which for dates in a `zone` count in UTC.

    `step` is the spacing, in days, that all its values keep. `rounded` holds the days that floats do not
    give back exactly, in order, and `originals` their own ticks.
    """

    kind: Literal["date", "duration"]
    unit: str
    zone: Any
    step: float
    rounded: Array
    originals: Array

    @classmethod
    def read(cls, times: Array, zone: Any = None) -> tuple["Timing", Array]:
        """From datetime64 or timedelta64 values: how they are stored, and their days."""
        unit = np.datetime_data(times.dtype)[0]
        unit = unit if unit in _TICKS_PER_DAY else "s"
        ticks, per_day = times.astype(f"{times.dtype.kind}8[{unit}]").view(np.int64), _TICKS_PER_DAY[unit]
        present = ticks[ticks != _GAP]
        days = np.where(ticks == _GAP, np.nan, ticks // per_day + ticks % per_day / per_day)
        coarsest = next(each for each in _TICKS_PER_DAY.values() if not (present % (per_day // each)).any())
        step = 1 / min(coarsest, _TICKS_PER_DAY[_FINEST])
        lost = _whole_ticks(days, unit) != ticks
        rounded, first = np.unique(days[lost], return_index=True)
        return cls(
            "date" if times.dtype.kind == "M" else "duration", unit, zone, step, rounded, ticks[lost][first]
        ), days

    @property
    def most_days(self) -> float:
        """How far from zero the column's values can go."""
        return min(_MOST_DAYS, 2.0**63 // _TICKS_PER_DAY[self.unit] - 1)

    def times(self, days: Array) -> Array:
        """The nearest datetime64 or timedelta64 values that the column can hold."""
        if (np.abs(days) > self.most_days).any():
            raise InputError(f"A {self.kind} of {np.nanmax(np.abs(days)):.3g} days is more than its column can hold.")
        ticks = _whole_ticks(days, self.unit)
        if len(self.rounded):
            place = np.searchsorted(self.rounded, days).clip(max=len(self.rounded) - 1)
            ticks = np.where(self.rounded[place] == days, self.originals[place], ticks)
        return ticks.view(f"{'M' if self.kind == 'date' else 'm'}8[{self.unit}]")

    def value(self, days: float) -> Any:
        import pandas as pd

        time = self.times(np.array([days]))[0]
        if self.kind == "duration":
            return pd.Timedelta(time)
        if self.unit == "D":
            return time.item()
        return pd.Timestamp(time) if self.zone is None else pd.Timestamp(time, tz="UTC").tz_convert(self.zone)

    def days(self, value: Any) -> float:
        """Text is read as a date or a duration, and a plain number is taken to be in days already."""
        import pandas as pd

        if isinstance(value, str):
            value = pd.Timestamp(value) if self.kind == "date" else pd.Timedelta(value)
        return in_days(value, self.zone)


def is_time(value: Any) -> bool:
    return isinstance(value, datetime.date | datetime.timedelta | np.datetime64 | np.timedelta64)


def in_days(value: Any, zone: Any = None) -> float:
    """A date or a duration in days, or a number as it is. `zone` is that of a date that names none."""
    if not is_time(value):
        return float(value)
    import pandas as pd

    if isinstance(value, datetime.timedelta | np.timedelta64):
        time = pd.Timedelta(value)
    else:
        time = pd.Timestamp(value)
        time = time.tz_localize(zone) if time.tz is None else time
    return float(Timing.read(np.array([time.asm8]))[1][0])


def _whole_ticks(days: Array, unit: str) -> Array:
    per_day, known = _TICKS_PER_DAY[unit], np.nan_to_num(days)
    grid = min(per_day, _TICKS_PER_DAY[_FINEST])
    whole_days = np.floor(known)
    within = np.rint((known - whole_days) * grid).astype(np.int64) * (per_day // grid)
    return np.where(np.isnan(days), _GAP, whole_days.astype(np.int64) * per_day + within)
