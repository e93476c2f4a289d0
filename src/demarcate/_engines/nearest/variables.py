"""The changes to one row as a vector v, whose plain norm is the distance."""

from typing import NamedTuple

import numpy as np

from demarcate._engines.nearest.effects import InputEffects
from demarcate._engines.nearest.mending import mended
from demarcate._engines.nearest.rule_leads import rule_leads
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
    The rules between columns are `rules @ (v, 1) >= 0`.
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
            slopes[-1][encoding.inputs] = (
                encoding.values[others] - effects.at_own_category(position, row[None], inputs[None])
            ).T
        self.columns, self.codes = np.concatenate(columns), np.concatenate(codes)
        self.switches, self.scale = self.codes >= 0, moves.scale[self.columns]
        x, (low, high) = row[self.columns], moves.box(row)
        self.low = np.where(self.switches, 0, low[self.columns] - x) / self.scale
        self.high = np.where(self.switches, 1, high[self.columns] - x) / self.scale
        whole, from_row = moves.whole[self.columns], moves.from_row[self.columns]
        self.step = np.where(from_row, moves.step[self.columns], self.switches | whole) / self.scale
        self.offset = (np.rint(x) - x) * whole / self.scale
        self.slopes = np.hstack(slopes) * self.scale
        rules = rule_leads(moves, row)
        self.rules = np.c_[rules.slopes[:, self.columns] * self.scale, rules.margins - rules.needs]

    def __len__(self) -> int:
        return len(self.columns)

    def point(self, v: Array) -> Array:
        """The legal point next to this move."""
        point, numbers = self.row.copy(), ~self.switches
        point[self.columns[numbers]] += (v * self.scale)[numbers]
        taken = self.switches & (v > self.step / 2)
        point[self.columns[taken]] = self.codes[taken]
        return mended(self.moves, point[None], self.row[None])[0]

    def of(self, points: Array) -> Array:
        """The moves that lead to these points."""
        x = points[..., self.columns]
        return np.where(self.switches, x == self.codes, x - self.row[self.columns]) / self.scale

    def left_out(self, v: Array) -> Array:
        """Marks all but the changes that a move may keep: those forced on it, and then its largest."""
        forced = (self.low > 0) | (self.high < 0) | (self.offset != 0)
        ranks = np.argsort(np.argsort(-np.where(forced, np.inf, np.abs(v)), kind="stable"))
        return ranks >= (self.moves.max_changes or len(self))

    def coarse(self, size: Array | float) -> Array:
        """Marks the discrete variables whose steps are not lost in a move of this size."""
        return self.switches | (self.step > FINE * np.abs(size))
