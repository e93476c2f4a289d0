"""The branches of one row's search under a linear model: their relaxations, and how they are split."""

from dataclasses import replace

import numpy as np

from demarcate._engines.nearest.knapsack import Freedom, Knapsack, Leads, shifted
from demarcate._engines.nearest.polytopes import Shortest, shortest_in_polytope
from demarcate._engines.nearest.rule_leads import rule_leads
from demarcate._types import Array


class Branches:
    """A relaxed move v allows fractions and any number of changes, and its norm is the distance.

    Its entries are the knapsack's numbers, and then its categories. `rules` are the row's, as leads.
    """

    def __init__(self, knapsack: Knapsack, row: Array) -> None:
        self.knapsack, self.row, self.moves = knapsack, row, knapsack.moves
        self.x, self.whole, self.other = knapsack.numbers_of(row, row), knapsack.whole, ~knapsack.stays
        self.scale = np.r_[knapsack.scale, self.moves.scale[knapsack.columns]]
        slopes, needs, margins = rule_leads(self.moves, row)
        no_switches = np.zeros((len(needs), len(knapsack.codes)))
        self.rules = Leads(slopes[:, self.moves.numbers] * knapsack.pitch, no_switches, needs, margins)

    def relaxed(self, leads: Leads, freedom: Freedom, extra: Array) -> Shortest:
        """The shortest move that keeps to the rules and exceeds the leads' needs by `extra`."""
        count, open_, every = len(self.x), freedom.open[0], leads + self.rules
        needs = every.needs + np.r_[extra, -self.rules.margins]
        rows = [np.c_[np.c_[every.slopes, every.switches] * self.scale, -needs]]
        low, high = np.r_[freedom.low[0] - self.x, 0 * open_], np.r_[freedom.high[0] - self.x, open_ & self.other]
        for span in self.knapsack.spans:
            members, forced = count + span.start + np.flatnonzero(open_[span]), not open_[span.start]
            if len(members) == 1:
                low[members] = high[members]
            elif len(members):
                at_most_one = np.r_[-self.scale * np.isin(np.arange(len(low)), members), 1.0]
                rows += [at_most_one, -at_most_one] if forced else [at_most_one]
        return shortest_in_polytope(np.vstack(rows), low / self.scale, high / self.scale, self.moves.norm)

    def within_most_changes(self, freedom: Freedom) -> Freedom:
        """Once as many columns count as changed as may, the others stay as they are."""
        changed = self.knapsack.changed(self.row[None], freedom)[0]
        if changed.sum() == self.moves.max_changes:
            for item in np.flatnonzero(~changed).tolist():
                freedom = self._unchanged(freedom, item)
        return freedom

    def by_change(self, freedom: Freedom, point: Array) -> list[Freedom]:
        """If a point changes too many columns, split on whether the costliest undecided one changes."""
        sizes = self.moves.sizes(point, self.row)[np.r_[self.moves.numbers, self.moves.categories]]
        undecided = (sizes > 0) & ~self.knapsack.changed(self.row[None], freedom)[0]
        if self.moves.max_changes is None or np.count_nonzero(sizes) <= self.moves.max_changes or not undecided.any():
            return []
        item = int((sizes * undecided).argmax())
        counted, open_ = freedom.counted.copy(), freedom.open.copy()
        if item < len(self.x):
            counted[0, item] = True
        else:
            open_[0, self.knapsack.spans[item - len(self.x)].start] = False
        return [self._unchanged(freedom, item), replace(freedom, counted=counted, open=open_)]

    def _unchanged(self, freedom: Freedom, item: int) -> Freedom:
        if item < len(self.x):
            return _ranges(freedom, item, [(self.x[item], self.x[item])])[0]
        span, open_ = self.knapsack.spans[item - len(self.x)], freedom.open.copy()
        open_[0, span.start + 1 : span.stop] = False
        return replace(freedom, open=open_)

    def _shares(self, v: Array, freedom: Freedom, span: slice) -> Array:
        """How much of each of a column's categories a relaxed point takes, or -1 for a closed one."""
        shares = (v * self.scale)[len(self.x) :][span]
        return np.where(freedom.open[0, span], np.where(self.other[span], shares, 1 - shares.sum()), -1.0)

    def point(self, v: Array, freedom: Freedom) -> Array:
        """The legal point next to a relaxed one."""
        x = shifted(self.x, (v * self.scale)[: len(self.x)])
        x = np.clip(np.where(self.whole, np.rint(x), x), freedom.low[0], freedom.high[0])
        point = self.knapsack.with_numbers(self.row, x)
        for position, span in zip(self.moves.categories, self.knapsack.spans, strict=True):
            if place := self._shares(v, freedom, span).argmax():
                point[position] = self.knapsack.codes[span][place]
        return point

    def held(self, freedom: Freedom, point: Array) -> Freedom:
        """With the whole numbers and categories of this point, and if changes are limited, no others than its own."""
        x, taken = self.knapsack.numbers_of(point[None], self.row), self.knapsack.taken(point, self.row)
        stays = self.whole | ((x == self.x) & (self.moves.max_changes is not None))
        return Freedom(np.where(stays, x, freedom.low), np.where(stays, x, freedom.high), taken[None], freedom.counted)

    def between(self, leads: Leads, freedom: Freedom, v: Array) -> list[Freedom]:
        """Split where a relaxed point is not legal: on a category, or on the fraction that matters most."""
        for span in self.knapsack.spans:
            shares = self._shares(v, freedom, span)
            if freedom.open[0, span].sum() > 1 and shares.max() < 1 - 1e-6:
                return _with_and_without(freedom, span, span.start + int(shares.argmax()))
        x = np.clip(self.x + (v * self.scale)[: len(self.x)], freedom.low[0], freedom.high[0])
        fractions = np.abs(x - np.rint(x)) * self.whole
        if not (fractions > 1e-6).any():
            return []
        j = int(np.where(fractions > 1e-6, fractions * np.abs((leads + self.rules).slopes).max(axis=0), -1).argmax())
        return _ranges(freedom, j, [(-np.inf, np.floor(x[j])), (np.ceil(x[j]), np.inf)])

    def around(self, freedom: Freedom, point: Array) -> list[Freedom]:
        """Split so that a legal point's whole numbers and categories come to stand alone."""
        for span in self.knapsack.spans:
            if freedom.open[0, span].sum() > 1:
                taken = int(self.knapsack.taken(point, self.row)[span].argmax())
                return _with_and_without(freedom, span, span.start + taken)
        for j in np.flatnonzero(self.whole & (freedom.low[0] < freedom.high[0])).tolist():
            at = self.knapsack.numbers_of(point, self.row)[j]
            step = max(1.0, np.spacing(abs(at)))
            return _ranges(freedom, j, [(-np.inf, at - step), (at + step, np.inf), (at, at)])
        return []


def _ranges(freedom: Freedom, j: int, ranges: list[tuple[float, float]]) -> list[Freedom]:
    parts = []
    for least, most in ranges:
        low, high = freedom.low.copy(), freedom.high.copy()
        low[0, j], high[0, j] = max(low[0, j], least), min(high[0, j], most)
        if low[0, j] <= high[0, j]:
            parts.append(replace(freedom, low=low, high=high))
    return parts


def _with_and_without(freedom: Freedom, span: slice, category: int) -> list[Freedom]:
    without, only = freedom.open.copy(), freedom.open.copy()
    without[0, category] = only[0, span] = False
    only[0, category] = True
    return [replace(freedom, open=without), replace(freedom, open=only)]
