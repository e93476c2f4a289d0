"""The changes that may be made to a row, and what they cost."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from demarcate._domain.comparisons import Comparisons
from demarcate._tables.containers import STORED_ZERO
from demarcate._types import Array

ANY_OTHER = -1


@dataclass(frozen=True, eq=False)
class Moves:
    """Each array has an entry for each column. A change costs its size over `scale`, or for a category 1/scale.

    `direction` is +1 for increase only and -1 for decrease only. `allowed` holds the codes that each
    categorical column may end on. `target` is a class code, or ANY_OTHER. A column ends on a multiple of its
    `step`, which is 1 where it is `whole`, and 0 where it may take any value. The moving columns at the positions
    `float32` end on values of that type. Where `from_row`, it is the change that is a multiple of `step`.

    A row must end from `low` to `high`. It also keeps from `usual_low` to `usual_high`, widened to hold its own value.
    """

    norm: float
    scale: Array
    low: Array
    high: Array
    fixed: Array
    direction: Array
    whole: Array
    categorical: Array
    allowed: Mapping[int, Array]
    target: int
    step: Array
    float32: Array
    usual_low: Array
    usual_high: Array
    from_row: Array
    max_changes: int | None
    rules: Comparisons

    @cached_property
    def numbers(self) -> Array:
        """The positions of the number columns that may move."""
        return np.flatnonzero(~self.fixed & ~self.categorical)

    @cached_property
    def categories(self) -> Array:
        """The positions of the categorical columns that may move."""
        return np.flatnonzero(~self.fixed & self.categorical)

    @cached_property
    def stepped(self) -> Array:
        """The positions of the columns that move in steps."""
        return np.flatnonzero(~self.fixed & (self.step > 0))

    @cached_property
    def limited(self) -> bool:
        return bool(np.isfinite([self.low, self.high, self.usual_low, self.usual_high]).any() or self.direction.any())

    @cached_property
    def continuous(self) -> bool:
        return not (len(self.categories) or len(self.stepped))

    def listed(self, position: int) -> bool:
        """Whether limits list a column's categories. If not, a row may also keep one that is not `allowed`."""
        return bool(np.isfinite(self.high[position]))

    def on_grid(self, values: Array, rounding: np.ufunc) -> Array:
        """The values, taken by floor, ceil or rint to those that their columns can hold."""
        if not (len(self.stepped) or len(self.float32)):
            return values
        result = np.array(values, dtype=float)
        result[..., self.stepped] = multiples(result[..., self.stepped], self.step[self.stepped], rounding)
        result[..., self.float32] = as_float32(result[..., self.float32], rounding)
        return result

    def outward_on_grid(self, points: Array, values: Array) -> Array:
        """The points with each change from the rows `values` lengthened to a value that its column can hold."""
        return np.where(points > values, self.on_grid(points, np.ceil), self.on_grid(points, np.floor))

    def grid_between(self, position: int, low: float, high: float) -> Array:
        """The values that a column with a `step` can take from `low` to `high`."""
        step = self.step[[position]]
        grid = multiples(np.arange(np.floor(low / step[0]), np.ceil(high / step[0]) + 1) * step, step, np.rint)
        grid = np.unique(as_float32(grid, np.rint)) if position in self.float32 else grid
        return grid[(grid >= low) & (grid <= high)]

    def box(self, values: Array) -> tuple[Array, Array]:
        """The least and greatest value that each entry may take. Both are NaN for a gap, which stays one."""
        still = self.fixed | ~np.isfinite(values)
        least = np.where(still | (self.direction > 0), values, np.minimum(self.usual_low, values))
        most = np.where(still | (self.direction < 0), values, np.maximum(self.usual_high, values))
        low, high = np.maximum(self.low, least), np.minimum(self.high, most)
        return self.on_grid(low, np.ceil), self.on_grid(high, np.floor)

    def legal(self, points: Array, values: Array) -> Array:
        """The closest points that the rows `values` may become. The two broadcast against each other."""
        low, high = self.box(values)
        result = np.clip(self.on_grid(points, np.rint), low, high)
        for position, codes in self.allowed.items():
            own, wanted = values[..., position], points[..., position]
            stays = self.fixed[position] or not self.listed(position)
            fallback = own if stays else np.where(np.isin(own, codes) | np.isnan(own), own, codes[0])
            usable = np.isin(wanted, codes) & ~np.isnan(own) & ~self.fixed[position]
            result[..., position] = np.where(usable, wanted, fallback)
        return result

    def possible(self, values: Array) -> Array:
        """Whether each row can meet the limits at all."""
        low, high = self.box(values)
        possible = np.asarray(~(low > high).any(axis=1))
        for position, codes in self.allowed.items():
            if self.fixed[position] and self.listed(position):
                possible &= np.isin(values[:, position], codes) | np.isnan(values[:, position])
        return possible

    def forced(self, values: Array) -> Array:
        """The distance that the limits alone force on each row, whatever the model. Infinite if they cannot be met."""
        return np.where(self.possible(values), self.distance(self.legal(values, values), values), np.inf)

    def distance(self, points: Array, values: Array) -> Array:
        with np.errstate(invalid="ignore"):
            steps = np.fmax(np.abs(points - values), 0.0)  # a gap stays one, at no cost
        if self.allowed:
            steps = np.where(self.categorical, steps > 0, steps)
        return np.linalg.norm(steps / self.scale, self.norm, axis=-1)

    def reached(self, codes: Array, own: Array) -> Array:
        """Whether these classes are the goal of rows whose class is `own`."""
        return codes != own if self.target == ANY_OTHER else codes == self.target

    def contests(self, own: int, classes: int) -> list[list[tuple[int, int]]]:
        """The ways to reach the goal, each a list of (winner, loser) that must all hold."""
        if self.target == ANY_OTHER:
            return [[(rival, own)] for rival in range(classes) if rival != own]
        return [[(self.target, other) for other in range(classes) if other != self.target]]


def multiples(values: Array, step: Array, rounding: np.ufunc) -> Array:
    """Round to multiples of `step`. A fraction such as 1/86400 is no float, so its multiples may be a float off."""
    per_unit, size = np.where(step < 1, np.rint(1 / step), 1.0), np.maximum(step, 1.0)
    counts = values * per_unit / size
    with np.errstate(invalid="ignore"):
        on_grid = (step < 1) & (np.abs(np.rint(counts) / per_unit - values) <= np.abs(np.spacing(values)))
    return np.where(on_grid, values, rounding(counts) * size / per_unit)


def as_float32(values: Array, rounding: np.ufunc) -> Array:
    """Round to values of that type, but keep them in float64."""
    with np.errstate(over="ignore"):
        nearest = values.astype(np.float32)
        if rounding is not np.rint:
            short, far = (nearest < values, np.inf) if rounding is np.ceil else (nearest > values, -np.inf)
            nearest = np.where(short, np.nextafter(nearest, np.float32(far)), nearest)
    return np.where(values == STORED_ZERO, values, nearest)
