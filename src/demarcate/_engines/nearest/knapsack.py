"""The cheapest change that raises one linear score, for many rows at once and without a solver."""

from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from demarcate._engines.nearest import knapsack_kernels as kernels
from demarcate._engines.nearest.knapsack_kernels import Amounts, Items, Splits, Taken
from demarcate._forms.moves import Moves
from demarcate._types import Array

CLEAR = 0.5
"""The clearance below which a point ties with the boundary."""

_DEEPEST = 2000
_LITTLE_WORK = 60_000


@dataclass(frozen=True, eq=False)
class Freedom:
    """For each row, the ends of each of `Moves.numbers`, and which categories of `Moves.words` are `open`."""

    low: Array
    high: Array
    open: Array

    def __getitem__(self, rows: Array | slice) -> "Freedom":
        return Freedom(self.low[rows], self.high[rows], self.open[rows])


@dataclass(frozen=True, eq=False)
class Leads:
    """Scores to raise by `needs`, give or take `margins` of rounding.

    `slopes` are the gains per unit of each number, and `switches` those of a change to each category.
    """

    slopes: Array
    switches: Array
    needs: Array
    margins: Array

    def __getitem__(self, rows: Array | slice) -> "Leads":
        return Leads(self.slopes[rows], self.switches[rows], self.needs[rows], self.margins[rows])


class Cheapest(NamedTuple):
    """`lower` bounds each distance, and is infinite where there is no point. `closed` searches ran to their end."""

    points: Array
    lower: Array
    closed: Array


class Knapsack:
    """Lays the categories of all `Moves.words` end to end: each has a column and a code, and each column a span.

    A span begins with a place that `stays` on the row's own category, whichever that is.
    """

    def __init__(self, moves: Moves) -> None:
        self.moves = moves
        allowed = [np.r_[-1, moves.allowed[position]] for position in moves.categories.tolist()]
        ends = np.cumsum([0, *map(len, allowed)])
        self.spans = [slice(*pair) for pair in pairwise(ends)]
        self.columns, self.codes = np.repeat(moves.categories, np.diff(ends)), np.concatenate([ends[:0], *allowed])
        self.stays = self.codes < 0

    def freedom(self, values: Array) -> Freedom:
        """A gap stays one, so it is held at 0 or has no open category."""
        numbers = self.moves.numbers
        low, high = (np.where(np.isfinite(values[:, numbers]), end[:, numbers], 0.0) for end in self.moves.box(values))
        own = values[:, self.columns]
        open_ = (self.codes != own) & ~np.isnan(own)
        for position, span in zip(self.moves.categories, self.spans, strict=True):
            if self.moves.listed(position):
                open_[:, span.start] = np.isin(values[:, position], self.codes[span])
        return Freedom(low, high, open_)

    def taken(self, points: Array, values: Array) -> Array:
        """Which places each point has taken."""
        kept = points[..., self.columns] == values[..., self.columns]
        return np.where(self.stays, kept, (points[..., self.columns] == self.codes) & ~kept)

    def clearance(self, leads: Leads, points: Array, values: Array) -> Array:
        """By how many of its margins each lead is met."""
        gains = (leads.slopes * (self.numbers_of(points) - self.numbers_of(values))).sum(axis=1)
        return (gains + (leads.switches * self.taken(points, values)).sum(axis=1) - leads.needs) / leads.margins

    def numbers_of(self, values: Array) -> Array:
        numbers = values[..., self.moves.numbers]
        return np.where(np.isfinite(numbers), numbers, 0.0)

    def cheapest(self, values: Array, freedom: Freedom, leads: Leads, most_nodes: int) -> Cheapest:
        """Each column starts on its cheapest legal value, and may go on from there the way that gains."""
        moves, x, count = self.moves, self.numbers_of(values), len(self.moves.numbers)
        start = np.clip(np.where(moves.whole[moves.numbers], np.rint(x), x), freedom.low, freedom.high)
        signs, sizes = np.where(leads.slopes < 0, -1.0, 1.0), 1 / moves.scale[np.r_[moves.numbers, moves.categories]]
        gains, offsets, rooms = np.zeros((3, len(values), len(sizes)))
        gains[:, :count], offsets[:, :count] = np.abs(leads.slopes), signs * (start - x) * sizes[:count]
        rooms[:, :count] = np.where(signs > 0, freedom.high - start, start - freedom.low)
        needs, switched = leads.needs - (leads.slopes * (start - x)).sum(axis=1), []
        for item, (position, span) in enumerate(zip(moves.categories, self.spans, strict=True), count):
            # All of a column's switches cost the same, so only the best one matters.
            open_ = freedom.open[:, span]
            offers = np.where(open_, leads.switches[:, span], -np.inf)
            forced = open_.any(axis=1) & ~open_[:, 0]
            best = offers.max(axis=1)
            gains[:, item], offsets[:, item], rooms[:, item] = np.maximum(best, 0), forced * sizes[item], ~forced
            needs -= np.where(forced, best, 0)
            switched.append((position, item, forced, self.codes[span][offers.argmax(axis=1)]))
        whole = np.r_[moves.whole[moves.numbers], np.ones(len(moves.categories), bool)]
        batch = Items(gains, offsets, rooms, sizes, whole)
        amounts, lower, closed = cheapest_amounts(batch, needs, leads.margins, moves.norm, most_nodes)
        points, moved = values.copy(), np.clip(shifted(start, signs * amounts[:, :count]), freedom.low, freedom.high)
        points[:, moves.numbers] = np.where(np.isfinite(values[:, moves.numbers]), moved, values[:, moves.numbers])
        for position, item, forced, codes in switched:
            points[:, position] = np.where(forced | (amounts[:, item] > 0), codes, values[:, position])
        return Cheapest(points, lower, closed)


def shifted(values: Array, changes: Array) -> Array:
    """The sums, rounded towards the values: one step of a large number can outweigh a small one's whole move."""
    moved = values + changes
    return np.where(np.abs(moved - values) > np.abs(changes) * (1 + 1e-9), np.nextafter(moved, values), moved)


def cheapest_amounts(batch: Items, needs: Array, margins: Array, norm: float, most_nodes: int) -> Taken:
    """Run the kernel."""
    taken = Taken(np.empty(batch.gain.shape), np.empty(len(needs)), np.empty(len(needs), bool))
    amounts = Amounts(*np.empty((len(Amounts._fields), len(batch.size))))
    splits = Splits(*(np.empty(_DEEPEST, kind) for kind in (int, float, float, float, bool)))
    batch, needs, margins = Items(*map(np.ascontiguousarray, batch)), np.array(needs), np.array(margins)
    run = kernels.cheapest_amounts.for_job(small=batch.gain.size * max(most_nodes, 100) <= _LITTLE_WORK)
    run(batch, needs, margins, float(norm), most_nodes, amounts, splits, taken)
    return taken
