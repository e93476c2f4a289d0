"""Search under a radius that grows, so that each round proves a bound."""

import numpy as np

from demarcate._engines.nearest.answers import Outcome
from demarcate._engines.nearest.clock import Clock
from demarcate._engines.nearest.searcher import Prover, Searcher
from demarcate._engines.nearest.trees.descent import DOUBTFUL, FINISHED, NO_ROOM, PAUSED, WON, descend
from demarcate._engines.nearest.trees.gathering import gather_leaves
from demarcate._engines.nearest.trees.lattice import Lattice
from demarcate._engines.nearest.trees.layout import Contest, Workspace
from demarcate._engines.nearest.trees.placing import PlacedRow, place_rows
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
        lattice, outcomes = self.lattice, []
        contests = {code: self._contests(code) for code in set(own.tolist())}
        leads = max((len(contest.base) for each in contests.values() for contest in each), default=0)
        space = Workspace(lattice.cells, len(lattice.trees.roots), leads, len(lattice.trees.feature) + 64)
        for row, code in zip(place_rows(lattice, values, inputs), own.tolist(), strict=True):
            search = BoxSearch(row, code, contests[code], space, clock.started())
            outcomes.append(search.run())
            space = search.space
        return outcomes

    def _contests(self, own: int) -> list[Contest]:
        trees, contests = self.lattice.trees, []
        for pairs in self.lattice.moves.contests(own, len(trees.base)):
            winners, losers = np.array(pairs).T.copy()
            base = trees.base[winners] - trees.base[losers]
            if trees.precision == 0:  # whole votes, with ties going to the first class
                base += np.where(winners < losers, 0.5, -0.5)
            contests.append(Contest(winners, losers, base, self.lattice.rounding))
        return contests


class BoxSearch:
    """One row's search, which any of `contests` can win. Radii are costs: distances, or their squares for L2."""

    def __init__(self, row: PlacedRow, own: int, contests: list[Contest], space: Workspace, clock: Clock) -> None:
        self.row, self.own, self.contests, self.space, self.clock = row, own, contests, space, clock
        self.best: Array | None = None  # the cells of the nearest win so far
        self.best_cost, self.visited = np.inf, 0
        self.everything = row.dearest * (1 + 1e-9)

    def run(self) -> Outcome:
        """The first half of the time goes to proving. If that finds no point, a dive for one comes next."""
        row, cleared, share_of_time = self.row, 0.0, 0.5
        radius = min(max(row.cheapest, row.dearest * 1e-5**row.power), row.dearest)
        while True:
            radius, self.visited = min(radius, self._below_best()), 0
            if not self._round(radius, share_of_time, np.inf):
                if share_of_time == 1:
                    return Outcome(None if self.best is None else row.point_in(self.best), row.lower_bound(cleared))
                self._dive(radius)
                share_of_time = 1.0
            elif self.best is not None and radius >= self._below_best():
                return Outcome(row.point_in(self.best), row.lower_bound(self.best_cost), True)
            elif radius >= self.everything or not self.contests:
                return Outcome(None, np.inf, True)
            else:
                cleared, radius = radius, radius * self._growth()

    def _growth(self) -> float:
        """The harder the last round was, the less the radius grows."""
        effort = self.visited / len(self.contests)
        growth = 2 if effort <= 1 else 1.4 if effort < 8 else 1.2 if effort < 100 else 1.12
        # Work climbs so steeply with an L2 radius that it pays to grow that one more slowly.
        return float(growth**1.2) if self.row.power == 2 else growth

    def _below_best(self) -> float:
        return self.best_cost * (1 - 1e-12)

    def _dive(self, radius: float) -> None:
        """Look for any point, in short rounds that prove nothing."""
        while self.best is None and radius < self.everything and self.clock.left() > 0:
            radius *= 1.25**self.row.power
            self._round(radius, 1.0, _DIVE_WORK)

    def _round(self, radius: float, share_of_time: float, work: float) -> bool:
        """Search all within the radius. False if this share of the time, the work or memory ran out first."""
        lattice = self.row.lattice
        for contest in self.contests:
            while (ending := self._search(contest, min(radius, self._below_best()), share_of_time, work)) == NO_ROOM:
                if self.space.capacity > _MOST_LEAVES:
                    return False
                trees, leads = len(lattice.trees.roots), len(contest.base)
                self.space = Workspace(lattice.cells, trees, leads, 4 * self.space.capacity)
            if ending != FINISHED:
                return False
        return True

    def _search(self, contest: Contest, radius: float, share_of_time: float, work: float) -> int:
        """Search one contest in bursts, between which Python sees the clock and Ctrl-C. Each win shrinks the radius."""
        prices, space, progress = self.row.prices, self.space, self.space.stack.progress[0]
        if not gather_leaves(self.row.ensemble, contest, prices, radius, space.walk, space.leaves, space.stack):
            return NO_ROOM
        space.ledger.sides["appeal"] = 1.0
        while work > 0:
            progress["work_left"], progress["visited"] = _WORK_PER_BURST, 0
            ending: int = descend(contest, prices, radius, space.leaves, space.stack, space.ledger, space.tally)
            self.visited += progress["visited"]
            if ending in (FINISHED, NO_ROOM):
                return ending
            if ending == WON or (ending == DOUBTFUL and self._model_accepts(space.stack.at)):
                self.best, self.best_cost = space.stack.at.copy(), self.row.cost_of(space.stack.at)
                if not (radius := self._below_best()):
                    return FINISHED
            elif ending == PAUSED and self.best is not None:  # with a point in hand there is no need for a dive
                share_of_time = 1.0
            work -= _WORK_PER_BURST - progress["work_left"]
            if self.clock.left(share_of_time) < 0:
                break
        return PAUSED

    def _model_accepts(self, cells: Array) -> bool:
        lattice = self.row.lattice
        codes = lattice.predictor.codes(self.row.point_in(cells)[None])
        return bool(lattice.moves.reached(codes, np.array(self.own))[0])
