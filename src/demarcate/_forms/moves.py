"""The changes that may be made to a row, and what they cost."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from demarcate._domain.comparisons import Comparisons
from demarcate._forms.grids import as_float32, multiples, steps_from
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
    def widened(self) -> Array:
        """The positions of the columns that a point holds in float64. The others keep the user's own type."""
        steps = self.step[self.numbers]
        return np.setdiff1d(self.numbers[(steps == 0) | (steps % 1 != 0)], self.float32)

    @cached_property
    def limited(self) -> bool:
        return bool(np.isfinite([self.low, self.high, self.usual_low, self.usual_high]).any() or self.direction.any())

    @cached_property
    def continuous(self) -> bool:
        return not (len(self.categories) or len(self.stepped))

    def listed(self, position: int) -> bool:
        """Whether limits list a column's categories. If not, a row may also keep one that is not `allowed`."""
        return bool(np.isfinite(self.high[position]))

    def on_grid(self, points: Array, rounding: np.ufunc, values: Array) -> Array:
        """The points, taken by floor, ceil or rint to what their columns can hold, starting from the rows `values`."""
        if not (len(self.stepped) or len(self.float32)):
            return points
        result, relative = np.array(points, dtype=float), self.from_row[self.stepped]
        absolute, relative = self.stepped[~relative], self.stepped[relative]
        result[..., absolute] = multiples(points[..., absolute], self.step[absolute], rounding)
        if len(self.float32) == len(self.step):  # as for images, where picking the columns would take longest
            result = as_float32(result, rounding)
        elif len(self.float32):
            result[..., self.float32] = as_float32(result[..., self.float32], rounding)
        if len(relative):
            origins, narrow = values[..., relative], np.isin(relative, self.float32)
            result[..., relative] = steps_from(origins, points[..., relative], self.step[relative], narrow, rounding)
        return result

    def column_on_grid(self, position: int, numbers: Array, rounding: np.ufunc, row: Array) -> Array:
        """`on_grid` for any numbers of one column that moves in steps."""
        step, narrow = self.step[[position]], position in self.float32
        if self.from_row[position]:
            return steps_from(row[[position]], numbers, step, np.array(narrow), rounding)
        numbers = multiples(numbers, step, rounding)
        return as_float32(numbers, rounding) if narrow else numbers

    def outward_on_grid(self, points: Array, values: Array) -> Array:
        """The points with each change from the rows `values` lengthened to a value that its column can hold."""
        return np.where(points > values, self.on_grid(points, np.ceil, values), self.on_grid(points, np.floor, values))

    def grid_between(self, position: int, low: float, high: float, row: Array) -> Array:
        """The values that a row's column with a `step` can take from `low` to `high`."""
        first, step = self.column_on_grid(position, np.array([low]), np.ceil, row), self.step[position]
        grid = np.unique(self.column_on_grid(position, first + step * np.arange((high - low) / step + 1), np.rint, row))
        return grid[(grid >= low) & (grid <= high)]

    def box(self, values: Array) -> tuple[Array, Array]:
        """The least and greatest value that each entry may take. Both are NaN for a gap, which stays one."""
        still = self.fixed | ~np.isfinite(values)
        least = np.where(still | (self.direction > 0), values, np.minimum(self.usual_low, values))
        most = np.where(still | (self.direction < 0), values, np.maximum(self.usual_high, values))
        low, high = np.maximum(self.low, least), np.minimum(self.high, most)
        return self.on_grid(low, np.ceil, values), self.on_grid(high, np.floor, values)

    def legal(self, points: Array, values: Array) -> Array:
        """The closest points that the rows `values` may become, column by column. The two broadcast against each other.

        They may still break `max_changes` or `rules`, which `allows` tests.
        """
        low, high = self.box(values)
        points = np.broadcast_to(points, np.broadcast_shapes(points.shape, values.shape))
        result = np.clip(self.on_grid(points, np.rint, values), low, high)
        for position, codes in self.allowed.items():
            own, wanted = values[..., position], points[..., position]
            stays = self.fixed[position] or not self.listed(position)
            fallback = own if stays else np.where(np.isin(own, codes) | np.isnan(own), own, codes[0])
            usable = np.isin(wanted, codes) & ~np.isnan(own) & ~self.fixed[position]
            result[..., position] = np.where(usable, wanted, fallback)
        return result

    def changed(self, points: Array, values: Array) -> Array:
        return np.asarray((points != values) & ~np.isnan(points))

    def allows_together(self, points: Array, values: Array, avoided: Array | None = None) -> Array:
        """Whether points that are `legal` also keep to all that ties their columns together.

        `avoided` holds sets of columns, as masks along its last axis. A point must leave some of each unchanged.
        """
        allowed = np.ones(points.shape[:-1], dtype=bool)
        if self.max_changes is not None or avoided is not None:
            allowed &= self.allows_changing(self.changed(points, values), avoided)
        return allowed & ~self.rules.broken(points).any(axis=-1) if len(self.rules) else allowed

    def allows_changing(self, changed: Array, avoided: Array | None) -> Array:
        few = np.asarray(changed.sum(axis=-1) <= (self.max_changes or np.inf))
        return few if avoided is None else few & (avoided & ~changed[..., None, :]).any(axis=-1).all(axis=-1)

    def allows(self, points: Array, values: Array, avoided: Array | None = None) -> Array:
        """Whether the rows `values` may become these points, by every rule."""
        legal = self.legal(points, values)
        each_column = ((legal == points) | (np.isnan(legal) & np.isnan(points))).all(axis=-1)
        return np.asarray(each_column & self.possible(values) & self.allows_together(points, values, avoided))

    def holding(self, positions: Sequence[int]) -> "Moves":
        """The same moves with these columns fixed too."""
        fixed = self.fixed | np.isin(np.arange(len(self.fixed)), positions)
        return replace(self, fixed=fixed, float32=np.setdiff1d(self.float32, positions))

    def possible(self, values: Array) -> Array:
        """Whether each row can meet the limits at all."""
        low, high = self.box(values)
        possible = np.asarray(~(low > high).any(axis=-1))
        for position, codes in self.allowed.items():
            if self.fixed[position] and self.listed(position):
                possible &= np.isin(values[..., position], codes) | np.isnan(values[..., position])
        if self.max_changes is not None:
            possible &= self.changed(self.legal(values, values), values).sum(axis=-1) <= self.max_changes
        if len(self.rules):  # a rule among fixed columns stays as it is
            possible &= ~self.rules.broken(values)[..., ~self.rules.weights[:, ~self.fixed].any(axis=1)].any(axis=-1)
        return possible

    def forced(self, values: Array) -> Array:
        """The distance that the limits alone force on each row, whatever the model. Infinite if they cannot be met."""
        return np.where(self.possible(values), self.distance(self.legal(values, values), values), np.inf)

    def sizes(self, points: Array, values: Array) -> Array:
        """What the change in each column costs."""
        with np.errstate(invalid="ignore"):
            steps = np.fmax(np.abs(points - values), 0.0)  # a gap stays one, at no cost
        if self.allowed:
            steps = np.where(self.categorical, steps > 0, steps)
        return np.asarray(steps / self.scale)

    def distance(self, points: Array, values: Array) -> Array:
        return np.linalg.norm(self.sizes(points, values), self.norm, axis=-1)

    def reached(self, codes: Array, own: Array) -> Array:
        """Whether these classes are the goal of rows whose class is `own`."""
        return codes != own if self.target == ANY_OTHER else codes == self.target

    def contests(self, own: int, classes: int) -> list[list[tuple[int, int]]]:
        """The ways to reach the goal, each a list of (winner, loser) that must all hold."""
        if self.target == ANY_OTHER:
            return [[(rival, own)] for rival in range(classes) if rival != own]
        return [[(self.target, other) for other in range(classes) if other != self.target]]
