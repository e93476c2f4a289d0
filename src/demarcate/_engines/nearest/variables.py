"""The changes to one row as a vector v, whose plain norm is the distance."""

from typing import NamedTuple

import numpy as np

from demarcate._engines.nearest.effects import InputEffects
from demarcate._types import Array

FINE = 1e-5
"""Steps below this share of a move are too near a solver's tolerances, so they are rounded to afterwards."""


class Group(NamedTuple):
    """The variables of one column's categories, of which at most one is taken."""

    members: Array
    one_is_needed: bool


class Variables:
    """A variable for each number column, and one for each other category that a column may take.

    Each has one of the row's `columns`, and in `codes` its category or -1. It lies from `low` to `high`,
    and if it has a `step`, on `offset + k * step`. `slopes` are those of the model's inputs along it.
    """

    def __init__(self, effects: InputEffects, row: Array, inputs: Array) -> None:
        self.effects, self.moves, self.row, self.inputs = effects, effects.moves, row, inputs
        moves, present = effects.moves, np.isfinite(row[effects.moves.numbers])
        columns, codes, slopes = [moves.numbers[present]], [np.full(present.sum(), -1)], [effects.slopes[:, present]]
        self.groups: list[Group] = []
        for position, encoding in effects.encodings.items():
            others = (moves.allowed[position] != row[position]) & ~np.isnan(row[position])
            members = sum(map(len, codes)) + np.arange(others.sum())
            self.groups.append(Group(members, bool(others.all()) and moves.listed(position)))
            columns.append(np.full(len(members), position))
            codes.append(moves.allowed[position][others])
            slopes.append(np.zeros((len(inputs), len(members))))
            slopes[-1][encoding.inputs] = (encoding.values[others] - inputs[encoding.inputs]).T
        self.columns, self.codes = np.concatenate(columns), np.concatenate(codes)
        self.switches, self.scale = self.codes >= 0, moves.scale[self.columns]
        x, (low, high) = row[self.columns], moves.box(row)
        self.low = np.where(self.switches, 0, low[self.columns] - x) / self.scale
        self.high = np.where(self.switches, 1, high[self.columns] - x) / self.scale
        self.step = (self.switches | moves.whole[self.columns]) / self.scale
        self.offset = (np.rint(x) - x) * self.step
        self.slopes = np.hstack(slopes) * self.scale

    def __len__(self) -> int:
        return len(self.columns)

    def point(self, v: Array) -> Array:
        """The legal point next to this move."""
        point, numbers = self.row.copy(), ~self.switches
        point[self.columns[numbers]] += (v * self.scale)[numbers]
        taken = self.switches & (v > self.step / 2)
        point[self.columns[taken]] = self.codes[taken]
        return self.moves.legal(point, self.row)

    def of(self, points: Array) -> Array:
        """The moves that lead to these points."""
        x = points[..., self.columns]
        return np.where(self.switches, x == self.codes, x - self.row[self.columns]) / self.scale

    def coarse(self, size: Array | float) -> Array:
        """Marks the discrete variables whose steps are not lost in a move of this size."""
        return self.switches | (self.step > FINE * np.abs(size))
