"""The cheapest change that raises one linear score, for many rows at once and without a solver."""

from dataclasses import dataclass
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from demarcate._engines.nearest import knapsack_kernels as kernels
from demarcate._engines.nearest.knapsack_kernels import Amounts, Items, Splits, Taken
from demarcate._forms.moves import Moves
from demarcate._geometry.certificates import combined
from demarcate._types import Array

CLEAR = 0.5
"""The clearance below which a point ties with the boundary."""

_DEEPEST = 2000
_LITTLE_WORK = 60_000
_SHORTLIST = 64


@dataclass(frozen=True, eq=False)
class Freedom:
    """For each row, the ends of each number, which categories are `open`, and the numbers `counted` as changed."""

    low: Array
    high: Array
    open: Array
    counted: Array

    def __getitem__(self, rows: Array | slice) -> "Freedom":
        return Freedom(self.low[rows], self.high[rows], self.open[rows], self.counted[rows])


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

    def __add__(self, other: "Leads") -> "Leads":
        return Leads(*map(np.concatenate, zip(vars(self).values(), vars(other).values(), strict=True)))

    def summed(self, weights: Array) -> "Leads":
        """One lead that holds wherever all of these do."""
        slopes, switches = (combined(table, weights)[None] for table in (self.slopes, self.switches))
        return Leads(slopes, switches, self.needs[None] @ weights, self.margins[None] @ weights)


class Cheapest(NamedTuple):
    """`lower` bounds each distance, and is infinite where there is no point. `closed` searches ran to their end."""

    points: Array
    lower: Array
    closed: Array


class Knapsack:
    """Lays the categories of all `Moves.categories` end to end: each has a column and a code, and each column a span.

    A span begins with a place that `stays` on the row's own category, whichever that is.
    Numbers are counted in their `pitch`, and from the row's value where their steps are, so that steps are `whole`.
    """

    def __init__(self, moves: Moves) -> None:
        self.moves = moves
        allowed = [np.r_[-1, moves.allowed[position]] for position in moves.categories.tolist()]
        ends = np.cumsum([0, *map(len, allowed)])
        self.spans = [slice(*pair) for pair in pairwise(ends)]
        self.columns, self.codes = np.repeat(moves.categories, np.diff(ends)), np.concatenate([ends[:0], *allowed])
        self.stays = self.codes < 0
        self.from_row = moves.from_row[moves.numbers]
        self.whole = moves.whole[moves.numbers] | self.from_row
        self.pitch = np.where(self.from_row, moves.step[moves.numbers], 1.0)
        self.scale = moves.scale[moves.numbers] / self.pitch

    def freedom(self, values: Array) -> Freedom:
        """A gap stays one, so it is held at 0 or has no open category."""
        low, high = (self.numbers_of(end, values) for end in self.moves.box(values))
        own = values[:, self.columns]
        open_ = (self.codes != own) & ~np.isnan(own)
        for position, span in zip(self.moves.categories, self.spans, strict=True):
            if self.moves.listed(position):
                open_[:, span.start] = np.isin(values[:, position], self.codes[span])
        return Freedom(low, high, open_, np.zeros(low.shape, bool))

    def taken(self, points: Array, values: Array) -> Array:
        """Which places each point has taken."""
        kept = points[..., self.columns] == values[..., self.columns]
        return np.where(self.stays, kept, (points[..., self.columns] == self.codes) & ~kept)

    def clearance(self, leads: Leads, points: Array, values: Array) -> Array:
        """By how many of its margins each lead is met."""
        gains = (leads.slopes * (self.numbers_of(points, values) - self.numbers_of(values, values))).sum(axis=1)
        return (gains + (leads.switches * self.taken(points, values)).sum(axis=1) - leads.needs) / leads.margins

    def numbers_of(self, points: Array, values: Array) -> Array:
        """The points' numbers as they are counted for the rows `values`."""
        own, numbers = values[..., self.moves.numbers], points[..., self.moves.numbers]
        if self.from_row.any():
            numbers = np.where(self.from_row, np.rint((numbers - own) / self.pitch), numbers)
        return np.where(np.isfinite(own), numbers, 0.0)

    def with_numbers(self, values: Array, numbers: Array) -> Array:
        """The rows with these numbers, which are counted as by `numbers_of`."""
        points, own = values.copy(), values[..., self.moves.numbers]
        moved = np.where(self.from_row, own + numbers * self.pitch, numbers)
        points[..., self.moves.numbers] = np.where(np.isfinite(own), moved, own)
        return (
            np.where(self.moves.from_row, self.moves.legal(points, values), points) if self.from_row.any() else points
        )

    def changed(self, values: Array, freedom: Freedom) -> Array:
        """For each number and then each categorical column, whether it counts as changed all over the branch."""
        x = self.numbers_of(values, values)
        switched = [freedom.open[:, span].any(axis=1) & ~freedom.open[:, span.start] for span in self.spans]
        return np.column_stack([freedom.counted | (self._start(x, freedom) != x), *switched])

    def _start(self, x: Array, freedom: Freedom) -> Array:
        return np.clip(np.where(self.whole, np.rint(x), x), freedom.low, freedom.high)

    def cheapest(self, values: Array, freedom: Freedom, leads: Leads, most_nodes: int) -> Cheapest:
        """Each column starts on its cheapest legal value, and may go on from there the way that gains."""
        moves, x, count = self.moves, self.numbers_of(values, values), len(self.moves.numbers)
        start, changed = self._start(x, freedom), self.changed(values, freedom)
        signs, sizes = np.where(leads.slopes < 0, -1.0, 1.0), 1 / np.r_[self.scale, moves.scale[moves.categories]]
        gains, offsets, rooms = np.zeros((3, len(values), len(sizes)))
        gains[:, :count], offsets[:, :count] = np.abs(leads.slopes), signs * (start - x) * sizes[:count]
        rooms[:, :count] = np.where(signs > 0, freedom.high - start, start - freedom.low)
        needs, switched = leads.needs - (leads.slopes * (start - x)).sum(axis=1), []
        for item, (position, span) in enumerate(zip(moves.categories, self.spans, strict=True), count):
            # All of a column's switches cost the same, so only the best one matters.
            offers, forced = np.where(freedom.open[:, span], leads.switches[:, span], -np.inf), changed[:, item]
            best = offers.max(axis=1)
            gains[:, item], offsets[:, item], rooms[:, item] = np.maximum(best, 0), forced * sizes[item], ~forced
            needs -= np.where(forced, best, 0)
            switched.append((position, item, forced, self.codes[span][offers.argmax(axis=1)]))
        whole = np.r_[self.whole, np.ones(len(moves.categories), bool)]
        batch = Items(gains, offsets, rooms, changed, sizes, whole, moves.max_changes or len(sizes))
        amounts, lower, closed = _cheapest_by_shortlist(batch, needs, leads.margins, moves.norm, most_nodes)
        moved = np.clip(shifted(start, signs * amounts[:, :count]), freedom.low, freedom.high)
        points = self.with_numbers(values, moved)
        for position, item, forced, codes in switched:
            points[:, position] = np.where(forced | (amounts[:, item] > 0), codes, values[:, position])
        return Cheapest(points, lower, closed)


def shifted(values: Array, changes: Array) -> Array:
    """The sums, rounded towards the values: one step of a large number can outweigh a small one's whole move."""
    moved = values + changes
    return np.where(np.abs(moved - values) > np.abs(changes) * (1 + 1e-9), np.nextafter(moved, values), moved)


def _cheapest_by_shortlist(batch: Items, needs: Array, margins: Array, norm: float, most_nodes: int) -> Taken:
    """Among many whole items of one size, such as counts of words, only those that gain most matter.

    A step in any other could be swapped for one in an unused item of the shortlist, which gains no less and costs
    no more. Such an item is left as long as there are no more steps than the shortlist has items.
    """
    (count, width), size = batch.gain.shape, batch.size[:1]
    alike = width > 4 * _SHORTLIST and batch.whole.all() and (batch.size == size).all()
    if not alike or norm > 2 or batch.most_changes < width or batch.offset.any():
        return cheapest_amounts(batch, needs, margins, norm, most_nodes)
    best = np.argpartition(batch.gain * (batch.room >= 1), -_SHORTLIST)[:, -_SHORTLIST:]
    chosen = np.arange(count)[:, None], np.sort(best)
    few = _cut(batch, chosen)._replace(size=batch.size[:_SHORTLIST], whole=batch.whole[:_SHORTLIST])
    found = cheapest_amounts(few, needs, margins, norm, most_nodes)
    taken = Taken(np.zeros((count, width)), found.lower, found.closed)
    taken.amounts[chosen] = found.amounts
    if len(rows := np.flatnonzero((found.lower / size) ** norm > _SHORTLIST)):
        rest = _cut(batch, rows)
        for kept, new in zip(taken, cheapest_amounts(rest, needs[rows], margins[rows], norm, most_nodes), strict=True):
            kept[rows] = new
    return taken


def _cut(batch: Items, key: Any) -> Items:
    return Items._make([*(each[key] for each in batch[:4]), *batch[4:]])


def cheapest_amounts(batch: Items, needs: Array, margins: Array, norm: float, most_nodes: int) -> Taken:
    """Run the kernel."""
    taken = Taken(np.empty(batch.gain.shape), np.empty(len(needs)), np.empty(len(needs), bool))
    amounts = Amounts(*np.empty((len(Amounts._fields), len(batch.size))))
    splits = Splits(*(np.empty(_DEEPEST, kind) for kind in (int, float, float, float, bool)))
    arrays: list[Any] = [*map(np.ascontiguousarray, batch[:-1]), int(batch.most_changes)]
    batch, needs, margins = Items(*arrays), np.array(needs), np.array(margins)
    likely_nodes = most_nodes + 10 * len(needs)  # few rows branch far
    run = kernels.cheapest_amounts.for_job(small=len(batch.size) * likely_nodes <= _LITTLE_WORK, in_parts=True)
    run(batch, needs, margins, float(norm), most_nodes, amounts, splits, taken)
    return taken
