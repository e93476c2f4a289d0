"""One row of a linear model, when several leads must hold at once or a point ties with the boundary.

A weighted sum of the leads is a single lead, so the knapsack bounds each branch. A solver only suggests weights.
"""

import heapq
import itertools
from dataclasses import replace

import numpy as np

from demarcate._engines.nearest.answers import Outcome
from demarcate._engines.nearest.clock import Clock
from demarcate._engines.nearest.knapsack import CLEAR, Freedom, Knapsack, Leads, shifted
from demarcate._engines.nearest.polytopes import Shortest, shortest_in_polytope
from demarcate._forms.view import Predictor
from demarcate._geometry.certificates import combined
from demarcate._types import Array

OPTIMAL_GAP = 1e-4
MOST_TIES = 64
"""Once the model has refused this many points that tie within its rounding, it is taken to refuse the others."""

_KNAPSACK_NODES = 300
_PLACES_IN_A_BATCH = 15
"""A matrix product sums in another order for the last rows of a batch, so a tie can go either way."""


class Branching:
    """`best` is always a point that the user's model has confirmed."""

    def __init__(self, predictor: Predictor, knapsack: Knapsack, row: Array, own: int, clock: Clock) -> None:
        self.predictor, self.knapsack, self.row, self.own, self.clock = predictor, knapsack, row, own, clock
        self.moves = moves = knapsack.moves
        self.x, self.whole = knapsack.numbers_of(row), moves.whole[moves.numbers]
        self.scale = moves.scale[np.r_[moves.numbers, knapsack.columns]]
        self.other = ~knapsack.stays
        self.best: Array | None = None
        self.distance = np.inf
        self.refused: set[bytes] = set()
        self.unproved = self.lower = np.inf

    def run(self, contests: list[Leads], lower: float) -> Outcome:
        """The nearest point at which all leads of any contest hold. `lower` is a bound that is already known."""
        order, root = itertools.count(0, -1), self.knapsack.freedom(self.row[None])
        pending = [(lower, next(order), leads, root) for leads in reversed(contests)]
        heapq.heapify(pending)
        while pending and not self._beaten(pending[0][0]):
            bound, _, leads, freedom = heapq.heappop(pending)
            tired = len(self.refused) >= MOST_TIES
            self.lower = min(self.lower, bound) if tired else self.lower
            beyond = replace(leads, needs=leads.needs + 2 * tired * leads.margins)
            bound, parts = self._explore(beyond, freedom, bound)
            for part in parts:
                heapq.heappush(pending, (bound, next(order), leads, part))
            if self.clock.left() < 0:
                break
        least = min(self.unproved, pending[0][0] if pending else np.inf)
        proved = least >= self.distance * (1 - OPTIMAL_GAP)
        lower = np.inf if proved and self.best is None else min(least, self.lower, self.distance)
        return Outcome(self.best, lower, proved)

    def _beaten(self, bound: float) -> bool:
        return bound >= self.distance * (1 - OPTIMAL_GAP / 10)

    def _explore(self, leads: Leads, freedom: Freedom, bound: float) -> tuple[float, list[Freedom]]:
        """The branch's bound, and the parts of it that may still hold a nearer point."""
        relaxed = self._relaxed(leads, freedom, -leads.margins) if len(leads.needs) > 1 else None
        weights = np.ones(1) if relaxed is None else relaxed.weights[: len(leads.needs)]
        slopes, switches = (combined(table, weights)[None] for table in (leads.slopes, leads.switches))
        summed = Leads(slopes, switches, leads.needs[None] @ weights, leads.margins[None] @ weights)
        found = self.knapsack.cheapest(self.row[None], freedom, summed, _KNAPSACK_NODES)
        bound, point = max(bound, float(found.lower[0])), found.points[0]
        if not self._beaten(bound):
            self._offer(leads, point)
        if not self._beaten(bound):
            if relaxed is not None and relaxed.v is not None and not self._holds(leads, point):
                point, parts = self._point(relaxed.v, freedom), self._between(leads, freedom, relaxed.v)
            else:
                parts = []
            polished = self._polish(leads, self._held(freedom, point))
            if not self._beaten(bound):
                self._round(leads, freedom)
                if parts := parts or self._around(freedom, point):
                    return bound, parts
                self._close(leads, freedom, bound, polished)
                return bound, []
        self.lower = min(self.lower, bound)
        return bound, []

    def _close(self, leads: Leads, freedom: Freedom, bound: float, polished: bool) -> None:
        """Nothing is left to branch on. The branch is settled if only rounding keeps it from the best point."""
        beyond = self._relaxed(leads, freedom, leads.margins).lower
        self.lower = min(self.lower, bound) if polished else self.lower
        if beyond < self.distance * (1 - OPTIMAL_GAP):
            self.unproved = min(self.unproved, bound)

    def _holds(self, leads: Leads, point: Array) -> bool:
        return bool(self.knapsack.clearance(leads, point, self.row).min() > -1.1)

    def _offer(self, leads: Leads, point: Array) -> bool:
        """Ask the model about a point that may be better. False if it is no answer."""
        if point.tobytes() in self.refused or not self._holds(leads, point):
            return False
        if (distance := float(self.moves.distance(point, self.row))) >= self.distance:
            return True
        codes = self.predictor.codes(point[None])
        if self.knapsack.clearance(leads, point, self.row).min() < CLEAR:
            codes = np.r_[codes, self.predictor.codes(np.tile(point, (_PLACES_IN_A_BATCH, 1)))]
        if (reached := self.moves.reached(codes, np.array(self.own))).all():
            self.best, self.distance = point, distance
            return True
        self.refused.add(point.tobytes())
        self.unproved = min(self.unproved, distance) if reached.any() else self.unproved
        return False

    def _polish(self, leads: Leads, held: Freedom) -> bool:
        """Step past the boundary by ever more until the model agrees, or else try the boundary itself."""
        for margins, share in ((1, 0.0), (1, 1e-9), (30, 1e-7), (1000, 1e-6)):
            if (v := self._relaxed(leads, held, margins * leads.margins + share * np.abs(leads.needs).max()).v) is None:
                break
            if self._offer(leads, self._point(v, held)):
                return True
        for slack in (0.0, 1.0):
            v = self._relaxed(leads, held, -slack * leads.margins).v
            if v is not None and self._offer(leads, self._point(v, held)):
                return True
        return False

    def _round(self, leads: Leads, freedom: Freedom) -> None:
        """Aim so far past the boundary that rounding to whole numbers cannot undo it."""
        if (loose := self.whole & (freedom.low[0] < freedom.high[0])).any():
            spare = leads.margins + 1e-8 * np.abs(leads.needs).max() + np.abs(leads.slopes) @ loose / 2
            if (v := self._relaxed(leads, freedom, spare).v) is not None:
                self._offer(leads, self._point(v, freedom))

    def _relaxed(self, leads: Leads, freedom: Freedom, extra: Array) -> Shortest:
        """With fractions allowed, in variables whose norm is the distance: the numbers, then the categories."""
        count, open_ = len(self.x), freedom.open[0]
        rows = [np.c_[np.c_[leads.slopes, leads.switches] * self.scale, -leads.needs - extra]]
        low, high = np.r_[freedom.low[0] - self.x, 0 * open_], np.r_[freedom.high[0] - self.x, open_ & self.other]
        for span in self.knapsack.spans:
            members, forced = count + span.start + np.flatnonzero(open_[span]), not open_[span.start]
            if len(members) == 1:
                low[members] = high[members]
            elif len(members):
                at_most_one = np.r_[-self.scale * np.isin(np.arange(len(low)), members), 1.0]
                rows += [at_most_one, -at_most_one] if forced else [at_most_one]
        return shortest_in_polytope(np.vstack(rows), low / self.scale, high / self.scale, self.moves.norm)

    def _shares(self, v: Array, freedom: Freedom, span: slice) -> Array:
        """How much of each of a column's categories a relaxed point takes, or -1 for a closed one."""
        shares = (v * self.scale)[len(self.x) :][span]
        return np.where(freedom.open[0, span], np.where(self.other[span], shares, 1 - shares.sum()), -1.0)

    def _point(self, v: Array, freedom: Freedom) -> Array:
        """The legal point next to a relaxed one."""
        point, numbers, x = self.row.copy(), self.moves.numbers, shifted(self.x, (v * self.scale)[: len(self.x)])
        x = np.clip(np.where(self.whole, np.rint(x), x), freedom.low[0], freedom.high[0])
        point[numbers] = np.where(np.isfinite(point[numbers]), x, point[numbers])
        for position, span in zip(self.moves.categories, self.knapsack.spans, strict=True):
            if place := self._shares(v, freedom, span).argmax():
                point[position] = self.knapsack.codes[span][place]
        return point

    def _held(self, freedom: Freedom, point: Array) -> Freedom:
        """With the whole numbers and categories of this point."""
        x, taken = self.knapsack.numbers_of(point[None]), self.knapsack.taken(point, self.row)
        return Freedom(np.where(self.whole, x, freedom.low), np.where(self.whole, x, freedom.high), taken[None])

    def _between(self, leads: Leads, freedom: Freedom, v: Array) -> list[Freedom]:
        """Split where a relaxed point is not legal: on a category, or on the fraction that matters most."""
        for span in self.knapsack.spans:
            shares = self._shares(v, freedom, span)
            if freedom.open[0, span].sum() > 1 and shares.max() < 1 - 1e-6:
                return _with_and_without(freedom, span, span.start + int(shares.argmax()))
        x = np.clip(self.x + (v * self.scale)[: len(self.x)], freedom.low[0], freedom.high[0])
        fractions = np.abs(x - np.rint(x)) * self.whole
        if not (fractions > 1e-6).any():
            return []
        j = int(np.where(fractions > 1e-6, fractions * np.abs(leads.slopes).max(axis=0), -1).argmax())
        return _ranges(freedom, j, [(-np.inf, np.floor(x[j])), (np.ceil(x[j]), np.inf)])

    def _around(self, freedom: Freedom, point: Array) -> list[Freedom]:
        """Split so that a legal point's whole numbers and categories come to stand alone."""
        for span in self.knapsack.spans:
            if freedom.open[0, span].sum() > 1:
                taken = int(self.knapsack.taken(point, self.row)[span].argmax())
                return _with_and_without(freedom, span, span.start + taken)
        for j in np.flatnonzero(self.whole & (freedom.low[0] < freedom.high[0])).tolist():
            at = point[self.moves.numbers[j]]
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
