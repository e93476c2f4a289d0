"""Nearest points for tree ensembles: search under a radius that grows, so that each round proves a bound."""

import numpy as np

from demarcate._engines.nearest import box_kernels as kernels
from demarcate._engines.nearest.answers import Outcome
from demarcate._engines.nearest.clock import Clock
from demarcate._engines.nearest.lattice import LEAST_STEP, Lattice
from demarcate._engines.nearest.searcher import Prover, Searcher
from demarcate._forms.trees import Trees
from demarcate._types import Array

_WORK_PER_BURST = 1_000_000
_MOST_LEAVES = 8_000_000
_DIVE_WORK = 3_000_000


class TreeProver(Prover):
    keeps_to_grid = True

    def __init__(self, trees: Trees, searcher: Searcher) -> None:
        self.lattice = Lattice(searcher.predictor, searcher.moves, trees, searcher.fullest)

    def prove(self, values: Array, inputs: Array, own: Array, clock: Clock) -> list[Outcome]:
        lattice = self.lattice
        space = Workspace(lattice, max(map(len, lattice.moves.contests(0, len(lattice.trees.base))), default=0))
        return [
            BoxSearch(lattice, space, *each, clock.started()).run()
            for each in zip(values, inputs, own.tolist(), strict=True)
        ]


class Workspace:
    """Buffers for one thread. Pages that are never touched cost no memory."""

    def __init__(self, lattice: Lattice, leads: int) -> None:
        self.state = np.zeros(kernels.WORK + 1, dtype=np.int64)
        self.allocate(lattice, leads, len(lattice.nodes) + 64)

    def allocate(self, lattice: Lattice, leads: int, leaves: int) -> None:
        width, cells = len(lattice.columns), len(lattice.lows)
        self.capacity = leaves
        self.leaves, self.conditions = np.empty((leaves, 3), np.int32), np.empty((12 * leaves, 3), np.int32)
        self.leads, self.lists = np.empty((leaves, leads)), np.empty(32 * leaves, np.int32)
        self.frames = np.empty((min(cells + 2, 256 + leaves // 8), kernels.BOX + 2 * width), np.int32)
        longest = 12 * leaves + cells + 32 * width + leads
        self.scratch, self.prices = np.empty((3, leaves + cells + width, 5), np.int32), np.empty((2, leaves + cells))
        self.whole, self.real, self.gains = np.empty((5, longest), np.int32), np.empty((4, longest)), np.zeros(cells)
        self.at, self.here = np.empty(width, np.int32), np.empty(len(lattice.trees.roots), np.int32)


class BoxSearch:
    """One row's search. Costs are distances, or their squares for L2."""

    def __init__(self, lattice: Lattice, space: Workspace, row: Array, inputs: Array, own: int, clock: Clock) -> None:
        self.lattice, self.space, self.row, self.own, self.clock = lattice, space, row, own, clock
        moves, trees, columns = lattice.moves, lattice.trees, lattice.columns
        self.power, self.additive = 2 if moves.norm == 2 else 1, moves.norm != np.inf
        gaps = ~np.isfinite(row[columns])
        x, low, high = (np.where(gaps, 0.0, each[columns]) for each in (row, *moves.box(row)))
        self.wanted, self.sets = np.where(gaps, 0.0, moves.on_grid(row, np.rint)[columns]), lattice.sets
        for position, order in lattice.orders.items():
            place = int(np.searchsorted(columns, position))
            if not gaps[place]:
                x[place] = self.wanted[place] = np.r_[np.flatnonzero(order == x[place]), len(order)][0]
                low[place], high[place] = 0, len(order) - 1
                if x[place] == len(order) and not moves.listed(position):
                    high[place], self.sets = len(order), lattice.sets_with_own(place, inputs, self.sets)
        self.wanted = np.clip(self.wanted, low, high)
        self.home, self.limits = np.empty(len(x), np.int32), np.empty((2, len(x)), np.int32)
        self.places, self.cost = np.empty((2, len(lattice.lows)))
        rules = np.array([x, self.wanted, low, high, 1 / moves.scale[columns], moves.categorical[columns]])
        self.cheapest, self.dearest = kernels.price_cells(
            lattice.lows,
            lattice.highs,
            lattice.starts,
            rules,
            self.power,
            self.places,
            self.cost,
            self.home,
            self.limits,
        )

        self.route = lattice.route
        if len(still := np.concatenate([lattice.still_splits, *(lattice.splits_on[p] for p in columns[gaps])])):
            self.route = self.route.copy()
            self.route[still] = ~trees.goes_left(still, inputs[trees.feature[still]])
        self.best: Array | None = None
        self.gaps, self.best_cost = gaps, np.inf
        self.contests = [np.array(each) for each in moves.contests(own, len(trees.base))]

    def run(self) -> Outcome:
        lower, radius, patience = 0.0, self.cheapest, 0.5
        while True:
            radius, nodes = min(radius, self._below_best()), self.space.state[kernels.NODES]
            if not self._round(radius, patience, np.inf):
                if patience == 1:
                    return Outcome(self.best, self._bound(lower))
                self._dive(radius)
                patience = 1.0
                continue
            if self.best is not None and radius >= self._below_best():
                return Outcome(self.best, self._bound(self.best_cost), True)
            if radius >= self.dearest or not self.contests:
                return Outcome(None, np.inf, True)
            effort = (self.space.state[kernels.NODES] - nodes) / len(self.contests)
            growth = 2 if effort <= 1 else 1.4 if effort < 8 else 1.2 if effort < 100 else 1.12
            # Work climbs so steeply with an L2 radius that it pays to grow that one more slowly.
            lower, radius = radius, radius * growth ** (1.2 if self.power == 2 else 1)

    def _bound(self, cost: float) -> float:
        """Steps of LEAST_STEP stand for still smaller ones, so a distance made of those alone has no bound."""
        distance = float(cost ** (1 / self.power))
        return distance if distance * self.lattice.moves.scale.min() > 1e20 * LEAST_STEP else 0.0

    def _below_best(self) -> float:
        return self.best_cost * (1 - 1e-12)

    def _dive(self, radius: float) -> None:
        """Half the time is gone with no point, so look for any, in short rounds that prove nothing."""
        while self.best is None and radius < self.dearest and self.clock.left() > 0:
            radius *= 1.25**self.power
            self._round(radius, 1.0, _DIVE_WORK)

    def _round(self, radius: float, patience: float, work: float) -> bool:
        """Search all within the radius. False if this share of the time, the work or memory ran out first."""
        for contest in self.contests:
            while (
                ending := self._contest(contest, min(radius, self._below_best()), patience, work)
            ) == kernels.NO_ROOM:
                if self.space.capacity > _MOST_LEAVES:
                    return False
                self.space.allocate(self.lattice, len(contest), 4 * self.space.capacity)
            if ending != kernels.FINISHED:
                return False
        return True

    def _contest(self, contest: Array, radius: float, patience: float, work: float) -> int:
        lattice, trees, s = self.lattice, self.lattice.trees, self.space
        model = (lattice.nodes, self.sets, self.route, trees.roots, trees.first_class, trees.values)
        found = (s.leaves, s.leads, s.conditions, s.lists)
        prices = (self.cost, self.home, self.limits, self.additive, radius)
        if kernels.gather_leaves(*model, contest, *prices, *found, s.frames[0], s.scratch, s.prices) < 0:
            return kernels.NO_ROOM
        base = trees.base[contest[:, 0]] - trees.base[contest[:, 1]]
        if trees.precision == 0:  # whole votes, with ties going to the first class
            base += np.where(contest[:, 0] < contest[:, 1], 0.5, -0.5)
        s.state[kernels.DEPTH], s.real[3, : 2 * len(self.home)] = 1, 1.0
        while work > 0:
            s.state[kernels.WORK] = _WORK_PER_BURST
            buffers = (s.frames, s.state, s.at, s.here, s.whole, s.real, s.gains)
            ending = kernels.descend(
                self.cost, self.home, self.additive, radius, base, lattice.rounding, *found, *buffers
            )
            if ending in (kernels.FINISHED, kernels.NO_ROOM):
                return ending
            if ending == kernels.PAUSED and self.best is not None:
                patience = 1.0
            elif ending != kernels.PAUSED:
                point = self._point(s.at)
                if (
                    ending == kernels.WON
                    or lattice.moves.reached(lattice.predictor.codes(point[None]), np.array(self.own))[0]
                ):
                    self.best, self.best_cost = (
                        point,
                        float(self.cost[s.at].sum() if self.additive else self.cost[s.at].max()),
                    )
                    radius = self._below_best()
                    if not radius:
                        return kernels.FINISHED
            work -= _WORK_PER_BURST - s.state[kernels.WORK]
            if self.clock.left(patience) < 0:
                break
        return kernels.PAUSED

    def _point(self, cells: Array) -> Array:
        point, moved = self.row.copy(), self.lattice.columns[~self.gaps]
        point[moved] = np.where(cells == self.home, self.wanted, self.places[cells])[~self.gaps]
        for position, order in self.lattice.orders.items():
            if position in moved:
                point[position] = np.r_[order, self.row[position]][int(point[position])]
        return point
