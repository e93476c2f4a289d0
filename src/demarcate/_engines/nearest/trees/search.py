"""Search under a radius that grows, so that each round proves a bound."""

from collections.abc import Callable
from copy import copy
from functools import partial
from itertools import cycle
from typing import Any

import numpy as np

from demarcate._engines.nearest.answers import GAP, Outcome
from demarcate._engines.nearest.clock import Clock
from demarcate._engines.nearest.searcher import Prover, Searcher
from demarcate._engines.nearest.trees.descent import AGAINST_RULES, DOUBTFUL, FINISHED, NO_ROOM, PAUSED, WON, descend
from demarcate._engines.nearest.trees.gathering import gather_leaves
from demarcate._engines.nearest.trees.heats import Heat, first_heats
from demarcate._engines.nearest.trees.lattice import Lattice
from demarcate._engines.nearest.trees.layout import Contest, Ensemble, Workspace
from demarcate._engines.nearest.trees.placing import PlacedRow, place_rows
from demarcate._engines.nearest.within_rules import nearest_within
from demarcate._forms.trees import Trees
from demarcate._types import Array

_WORK_PER_BURST = 1_000_000
_FIRST_ROOM, _ROOM_PER_SECOND = 2**18, 2**17
_LEAST_ROOM_ALLOWED, _MOST_ROOM_ALLOWED = 2**20, 2**25
"""In leaves. Every box passes over its leaves, so more than the time limit can use would only cost memory."""
_SCOUT_WORK = 3_000_000
_BEFORE_SCOUTING, _BEFORE_SCOUTING_RIVALS, _POLISHING = 0.3, 0.75, 0.15
"""Shares of the time limit. Among several rivals a scout often follows the wrong one, so it goes out late."""
_FREED_AT_ONCE = 3
_DIVIDE = -1
"""How the search of a joint heat ends if it cannot rule out its members together."""


class TreeProver(Prover):
    keeps_to_grid = avoids_sets = True

    def __init__(self, trees: Trees, searcher: Searcher) -> None:
        self.lattice = Lattice(searcher.predictor, searcher.moves, trees, searcher.fullest)

    def prove(
        self, values: Array, inputs: Array, own: Array, clock: Clock, avoided: Any = None, floors: Any = None
    ) -> list[Outcome]:
        lattice, outcomes = self.lattice, []
        contests = {code: self._contests(code) for code in set(own.tolist())}
        leads = max((len(contest.base) for each in contests.values() for contest in each), default=0)
        space = Workspace(lattice.cells, len(lattice.trees.roots), leads, first_room(lattice.ensemble))
        rows = place_rows(lattice, values, inputs)
        for place, code in enumerate(own.tolist()):
            search = BoxSearch(next(rows), code, contests[code], space, clock.started())
            outcomes.append(search.run() if avoided is None else search.run(avoided[place], floors[place]))
            space = search.space
            del search  # or its prices, one for each cell, would outlast the making of the next row's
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


def first_room(ensemble: Ensemble) -> int:
    """How many leaves a workspace starts with. Most searches reach only a small part of a large ensemble."""
    return min(len(ensemble.nodes) + 64, _FIRST_ROOM)


class BoxSearch:
    """One row's search, which any of `contests` can win. Radii are costs: distances, or their squares for L2."""

    def __init__(self, row: PlacedRow, own: int, contests: list[Contest], space: Workspace, clock: Clock) -> None:
        self.row, self.own, self.space, self.clock = row, own, space, clock
        self.heats, self.prices, self.scouted = first_heats(contests, row.lattice.trees), row.prices, False
        self.last_win: tuple[Heat, Array] | None = None
        self.best: Callable[[], Array] | None = None  # most wins are soon beaten, so their points are never made
        self.best_cost, self.visited, self.cramped = np.inf, 0, False
        self.most_room = min(max(_ROOM_PER_SECOND * clock.seconds, _LEAST_ROOM_ALLOWED), _MOST_ROOM_ALLOWED)
        self.unsettled = np.inf  # the least cost that a box whose rules were not solved to the end could hold
        self.everything = row.dearest * (1 + 1e-9)

    def run(self, avoided: Array | None = None, floor: float = 0.0) -> Outcome:
        """The nearest point, or what the time allows.

        The point must leave some column of each `avoided` set unchanged. None is nearer than `floor`.
        """
        row, cleared = self.row, floor**self.row.power
        self.avoided, self.coupling = avoided, row.coupling(avoided)
        radius = min(max(row.cheapest, row.dearest * 1e-5**row.power, 1.1 * cleared), row.dearest)
        while True:
            radius, self.visited = min(radius, self._below_best()), 0
            if not self._round(radius, np.inf):
                self._scout(radius)
                return self._outcome(cleared, finished=False)
            if radius >= min(self._below_best(), self.everything) or not self.heats:
                return self._outcome(self.best_cost, finished=True)
            cleared, radius = radius, radius * self._growth()

    def _outcome(self, cleared: float, finished: bool) -> Outcome:
        proved = finished and self.unsettled * (1 + GAP) >= cleared
        lower = self.row.lower_bound(min(cleared, self.unsettled))
        return Outcome(None if self.best is None else self.best(), lower, proved)

    def _growth(self) -> float:
        """The harder the last round was, the less the radius grows."""
        effort = self.visited / len(self.heats)
        growth = 2 if effort <= 1 else 1.4 if effort < 8 else 1.2 if effort < 100 else 1.12
        # Work climbs so steeply with an L2 radius that it pays to grow that one more slowly.
        return float(growth**1.2) if self.row.power == 2 else growth

    def _below_best(self) -> float:
        return self.best_cost * (1 - 1e-12)

    def _scout(self, radius: float) -> None:
        """Once, look for a near point in short searches that prove nothing. The proof's own boxes are left alone."""
        if self.scouted:
            return
        self.scouted = True
        scout = copy(self)
        scout.space, scout.heats = self._workspace(first_room(self.row.ensemble)), list(self.heats)
        if len(self.row.ensemble.nodes) > 2 * _LEAST_ROOM_ALLOWED:  # its short rounds would hardly pass over more
            scout.most_room = _FIRST_ROOM
        scout.dive(radius)
        scout.polish()
        self.best, self.best_cost = scout.best, scout.best_cost

    def dive(self, radius: float) -> None:
        """Widen the radius in short rounds until there is any point, or no more room."""
        self.cramped = False
        while self.best is None and radius < self.everything and self.clock.left() > 0 and not self.cramped:
            radius *= 1.25**self.row.power
            self._round(radius, _SCOUT_WORK)

    def polish(self) -> None:
        """Search again with only the columns that the best point moves, and each few of the others in turn."""
        self.clock = Clock(min(_POLISHING * self.clock.seconds, self.clock.left()), self.clock.stop)
        whole, others = self.row.prices, np.arange(len(self.row.prices.home))
        batches = np.array_split(others, -(-len(others) // _FREED_AT_ONCE))
        in_vain = 0
        for freed in cycle([others[:0], *batches]):
            if self.last_win is None or in_vain > len(batches) or self.clock.left() < 0 or not self.best_cost:
                return
            (heat, cells), before = self.last_win, self.best_cost
            free = (cells != whole.home) | np.isin(others, freed)
            lowest, highest = (np.where(free, end, whole.home) for end in (whole.lowest, whole.highest))
            self.prices = whole._replace(lowest=lowest, highest=highest)
            self._search(heat, self._below_best(), _SCOUT_WORK)
            in_vain = 0 if self.best_cost < before else in_vain + 1

    def _workspace(self, capacity: int) -> Workspace:
        space = Workspace(self.row.lattice.cells, len(self.row.ensemble.roots), len(self.space.stack.leads), capacity)
        space.ledger = space.ledger._replace(charged=self.space.ledger.charged)  # each bound leaves it all zero
        return space

    def _round(self, radius: float, work: float) -> bool:
        """Search all within the radius. False if the time, the work or memory ran out first.

        The heat that was hardest to rule out goes first, since it is the most likely to be won and shrink the radius.
        """
        self.heats.sort(key=lambda heat: -heat.visited)
        done = 0
        while done < len(self.heats):
            heat = self.heats[done]
            ending = self._search(heat, min(radius, self._below_best()), work)
            if ending == _DIVIDE:
                self.heats[done : done + 1] = heat.halves()
            elif ending == NO_ROOM and self.space.capacity < self.most_room:
                self.space = self._workspace(int(min(4 * self.space.capacity, self.most_room)))
            elif ending == FINISHED:
                done, self.visited = done + 1, self.visited + heat.visited
            else:
                self.cramped = ending == NO_ROOM
                return False
        return True

    def _search(self, heat: Heat, radius: float, work: float) -> int:
        """Search one heat in bursts, between which Python sees the clock and Ctrl-C. Each win shrinks the radius."""
        contest, prices, space, progress = heat.contest, self.prices, self.space, self.space.stack.progress[0]
        if not gather_leaves(self.row.ensemble, contest, prices, radius, space.walk, space.leaves, space.stack):
            return NO_ROOM
        space.ledger.sides["appeal"], progress["visited"] = 1.0, 0
        while work > 0:
            progress["work_left"] = _WORK_PER_BURST
            ending: int = descend(
                contest, prices, self.coupling, radius, space.leaves, space.stack, space.ledger, space.tally
            )
            heat.visited = int(progress["visited"])
            if ending in (FINISHED, NO_ROOM):
                return ending
            if heat.too_loose or (heat.joint and ending != PAUSED):
                return _DIVIDE
            if ending == AGAINST_RULES:
                self._meet_rules(contest, radius)
            elif ending == WON or (ending == DOUBTFUL and self._model_accepts(self.row.point_in(space.stack.at))):
                cells = space.stack.at.copy()
                self.best, self.best_cost = partial(self.row.point_in, cells), self.row.cost_of(cells)
                self.last_win = heat, cells
            elif (
                ending == PAUSED
                and self.clock.left(_BEFORE_SCOUTING_RIVALS if self.heats[1:] else _BEFORE_SCOUTING) < 0
            ):
                self._scout(radius)
            if not self.best_cost:
                return FINISHED
            radius = min(radius, self._below_best())
            work -= _WORK_PER_BURST - progress["work_left"]
            if self.clock.left() < 0:
                break
        return PAUSED

    def _meet_rules(self, contest: Contest, radius: float) -> None:
        """Find the nearest point that meets the rules in the box that has just left the stack.

        Leaves beyond the radius have not been looked at, so a point out there has to wait for a later round.
        """
        row, stack, moves = self.row, self.space.stack, self.row.lattice.moves
        box, reach = stack.progress[0]["depth"], self._below_best() if radius >= self.everything else radius
        low, high = row.ranges(self.coupling, stack.at, stack.low[box], stack.high[box])
        if (low > high).any():
            return
        point, lower = nearest_within(moves, row.row, low, high, self.avoided, reach ** (1 / row.power))
        if lower**row.power > reach:
            return
        doubtful = stack.leads[: len(contest.base)].min() <= contest.rounding
        if doubtful and not self._model_accepts(row.point_in(stack.at)):
            return
        self.unsettled = min(self.unsettled, lower**row.power)
        cost = np.inf if point is None else float(moves.distance(point, row.row)) ** row.power
        if point is not None and cost < self.best_cost and cost <= reach * (1 + GAP):
            self.best, self.best_cost = point.copy, cost

    def _model_accepts(self, point: Array) -> bool:
        lattice = self.row.lattice
        return bool(lattice.moves.reached(lattice.predictor.codes(point[None]), np.array(self.own))[0])
