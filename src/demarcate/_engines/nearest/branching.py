"""One row of a linear model, when several leads or rules must hold at once, or a point ties with the boundary.

A weighted sum of the leads is a single lead, so the knapsack bounds each branch. A solver only suggests weights.
"""

import heapq
import itertools
from dataclasses import replace

import numpy as np

from demarcate._engines.nearest.answers import GAP, Outcome
from demarcate._engines.nearest.branches import Branches
from demarcate._engines.nearest.clock import Clock
from demarcate._engines.nearest.knapsack import CLEAR, Freedom, Knapsack, Leads
from demarcate._engines.nearest.mending import mended
from demarcate._forms.predictor import Predictor
from demarcate._types import Array

MOST_TIES = 64
"""Once the model has refused this many points that tie within its rounding, it is taken to refuse the others."""

_KNAPSACK_NODES = 300
_PLACES_IN_A_BATCH = 15
"""A matrix product sums in another order for the last rows of a batch, so a tie can go either way."""


class Branching:
    """`best` is a point that the user's model has confirmed, or if `trusting`, one that is clear of the boundary."""

    def __init__(
        self, predictor: Predictor, knapsack: Knapsack, row: Array, own: int, clock: Clock, trusting: bool = False
    ) -> None:
        self.trusting = trusting
        self.predictor, self.knapsack, self.row, self.own, self.clock = predictor, knapsack, row, own, clock
        self.moves, self.branches = knapsack.moves, Branches(knapsack, row)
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
        proved = least >= self.distance * (1 - GAP)
        lower = np.inf if proved and self.best is None else min(least, self.lower, self.distance)
        return Outcome(self.best, lower, proved)

    def _beaten(self, bound: float) -> bool:
        return bound >= self.distance * (1 - GAP / 10)

    def _explore(self, leads: Leads, freedom: Freedom, bound: float) -> tuple[float, list[Freedom]]:
        """The branch's bound, and the parts of it that may still hold a nearer point."""
        branches, every = self.branches, leads + self.branches.rules
        freedom = branches.within_most_changes(freedom)
        relaxed = branches.relaxed(leads, freedom, -leads.margins) if len(every.needs) > 1 else None
        weights = np.ones(1) if relaxed is None else relaxed.weights[: len(every.needs)]
        found = self.knapsack.cheapest(self.row[None], freedom, every.summed(weights), _KNAPSACK_NODES)
        bound, point = max(bound, float(found.lower[0])), found.points[0]
        if not self._beaten(bound):
            self._offer(leads, point)
        if not self._beaten(bound):
            parts = []
            if relaxed is not None and relaxed.v is not None and not self._holds(leads, point):
                point = branches.point(relaxed.v, freedom)
                parts = branches.by_change(freedom, point) or branches.between(leads, freedom, relaxed.v)
            few_enough = not branches.by_change(freedom, point)
            polished = few_enough and self._polish(leads, branches.held(freedom, point))
            if not self._beaten(bound):
                if self.best is None:
                    self._round(leads, freedom)
                if parts := parts or branches.around(freedom, point):
                    return bound, parts
                self._close(leads, freedom, bound, polished)
                return bound, []
        self.lower = min(self.lower, bound)
        return bound, []

    def _close(self, leads: Leads, freedom: Freedom, bound: float, polished: bool) -> None:
        """Nothing is left to branch on. The branch is settled if only rounding keeps it from the best point."""
        beyond = self.branches.relaxed(leads, freedom, leads.margins).lower
        self.lower = min(self.lower, bound) if polished else self.lower
        if beyond < self.distance * (1 - GAP):
            self.unproved = min(self.unproved, bound)

    def _holds(self, leads: Leads, point: Array) -> bool:
        meets_leads = self.knapsack.clearance(leads, point, self.row).min() > -1.1
        return bool(meets_leads and self.moves.allows_together(point, self.row))

    def _offer(self, leads: Leads, point: Array) -> bool:
        """Ask the model about a point that may be better. False if it is no answer."""
        if point.tobytes() in self.refused or not self._holds(leads, point):
            return False
        if (distance := float(self.moves.distance(point, self.row))) >= self.distance:
            return True
        ties = self.knapsack.clearance(leads, point, self.row).min() < CLEAR
        if self.trusting and not ties:
            self.best, self.distance = point, distance
            return True
        codes = self.predictor.codes(point[None])
        if ties:
            codes = np.r_[codes, self.predictor.codes(np.tile(point, (_PLACES_IN_A_BATCH, 1)))]
        if (reached := self.moves.reached(codes, np.array(self.own))).all():
            self.best, self.distance = point, distance
            return True
        self.refused.add(point.tobytes())
        self.unproved = min(self.unproved, distance) if reached.any() else self.unproved
        return False

    def _polish(self, leads: Leads, held: Freedom) -> bool:
        """Step past the boundary by ever more until the model agrees, or else try the boundary itself."""
        if (held.low == held.high).all():  # one point is left, which needs no solver
            return self._offer(leads, self.branches.point(np.zeros(len(self.branches.scale)), held))
        for margins, share in ((1, 0.0), (1, 1e-9), (30, 1e-7), (1000, 1e-6)):
            if (
                v := self.branches.relaxed(leads, held, margins * leads.margins + share * np.abs(leads.needs).max()).v
            ) is None:
                break
            if self._offer(leads, self._legal(v, held)):
                return True
        for slack in (0.0, 1.0):
            v = self.branches.relaxed(leads, held, -slack * leads.margins).v
            if v is not None and self._offer(leads, self._legal(v, held)):
                return True
        return False

    def _legal(self, v: Array, freedom: Freedom) -> Array:
        """A solver meets a rule only to within its tolerance."""
        point = self.branches.point(v, freedom)
        return mended(self.moves, point[None], self.row[None])[0] if self.moves.rules.broken(point).any() else point

    def _round(self, leads: Leads, freedom: Freedom) -> None:
        """Aim so far past the boundary that rounding to whole numbers cannot undo it."""
        if (loose := self.knapsack.whole & (freedom.low[0] < freedom.high[0])).any():
            spare = leads.margins + 1e-8 * np.abs(leads.needs).max() + np.abs(leads.slopes) @ loose / 2
            if (v := self.branches.relaxed(leads, freedom, spare).v) is not None:
                self._offer(leads, self._legal(v, freedom))
