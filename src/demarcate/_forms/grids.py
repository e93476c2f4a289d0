"""Round values to those that a column can hold. `rounding` is np.floor, np.ceil or np.rint."""

import numpy as np

from demarcate._tables.containers import STORED_ZERO
from demarcate._types import Array


def multiples(values: Array, step: Array, rounding: np.ufunc) -> Array:
    """Round to multiples of `step`. A fraction such as 1/86400 is no float, so its multiples may be a float off."""
    if (step == 1).all():
        return np.asarray(rounding(values))
    per_unit, size = np.where(step < 1, np.rint(1 / step), 1.0), np.maximum(step, 1.0)
    counts = values * per_unit / size
    with np.errstate(invalid="ignore"):
        on_grid = (step < 1) & (np.abs(np.rint(counts) / per_unit - values) <= np.abs(np.spacing(values)))
    return np.where(on_grid, values, rounding(counts) * size / per_unit)


def steps_from(origins: Array, values: Array, step: Array, float32: Array, rounding: np.ufunc) -> Array:
    """Round to whole steps from `origins`, as a person would write those: 2.3 and three steps of 0.1 make 2.6.

    `float32` marks the columns of that type.
    """

    def after(count: Array) -> Array:
        reached = tidy(origins + count * step, np.abs(origins) + np.abs(count * step))
        return np.where(count == 0, origins, np.where(float32, as_float32(reached, np.rint), reached))

    with np.errstate(invalid="ignore"):
        count = np.rint((values - origins) / step)
        if rounding is not np.rint:
            count += (after(count) < values) if rounding is np.ceil else -1.0 * (after(count) > values)
        return np.where(np.isfinite(count), after(count), values)


def tidy(values: Array, size: Array) -> Array:
    """Without the noise of a sum whose terms have this size: to 15 of their digits."""
    with np.errstate(all="ignore"):
        decimals = 14 - np.floor(np.log10(size))
        return np.where((decimals >= 0) & (decimals <= 22), np.rint(values * 10**decimals) / 10**decimals, values)


def as_float32(values: Array, rounding: np.ufunc) -> Array:
    """Round to values of that type, but keep them in float64."""
    with np.errstate(over="ignore"):
        nearest = np.array(values, dtype=np.float32)
        if rounding is not np.rint:
            short, far = (nearest < values, np.inf) if rounding is np.ceil else (nearest > values, -np.inf)
            np.nextafter(nearest, np.float32(far), out=nearest, where=short)
    return np.where(values == STORED_ZERO, values, nearest)
