"""Nearest points for networks: descend to a point, then raise the lower bound to meet it."""

import numpy as np

from demarcate._engines.nearest.answers import GAP, Outcome
from demarcate._engines.nearest.clock import Clock
from demarcate._engines.nearest.descent import descend, random_starts
from demarcate._engines.nearest.network_milp import TOLERANCE, across_pieces
from demarcate._engines.nearest.polytopes import Shortest, shortest_in_polytope
from demarcate._engines.nearest.row_network import RowNetwork
from demarcate._forms.predictor import Predictor
from demarcate._types import Array

FARTHEST = 1e6
"""Without a point or limits, the proof stops at this many times the first estimate of the distance."""

_POLISHED = 10
_FEW_UNSTABLE = 20
"""With no more units than this that may switch within a ball, its MILP is quick."""


class NetworkSearch:
    """One row's search. `best` is always a point that the user's model has confirmed.

    It lies at `distance`, a little past the boundary, which is at `boundary_distance`. `touched` are the
    moves that solved a piece.
    """

    def __init__(self, predictor: Predictor, network: RowNetwork, own: int, clock: Clock) -> None:
        self.predictor, self.network, self.own, self.clock = predictor, network, own, clock
        self.variables, self.moves = network.variables, network.variables.moves
        self.contests = [network.leads(each) for each in self.moves.contests(own, len(network.bias) - network.units)]
        self.best: Array | None = None
        self.distance = self.boundary_distance = np.inf
        self.touched: list[Array] = []
        self.visited: set[bytes] = set()
        self.generator = np.random.default_rng(0)

    def run(self, known: Array | None, examples: Array) -> Outcome:
        """`known` is a confirmed point, if there is one, and `examples` rows of the goal's class."""
        if not len(self.variables):
            return Outcome(None, np.inf, True)
        if known is not None:
            self.best, self.distance = known, float(self.moves.distance(known, self.variables.row))
            self._polish_at(self.variables.of(known))
        self._descend(self.variables.of(examples))
        lower = self._propagated_bound()
        for _ in range(3):
            if self.clock.left(0.5) > 0 and (self.best is None or self._unstable(self.distance) > _FEW_UNSTABLE):
                self._descend(np.empty((0, len(self.variables))))
        return self._prove(lower)

    def bound(self, known: Array | None) -> float:
        """A lower bound by propagation alone."""
        if known is not None:
            self.best, self.distance = known, float(self.moves.distance(known, self.variables.row))
        return self._propagated_bound() if len(self.variables) else 0.0

    def _estimate(self) -> float:
        """The distance if the model were as linear as it is at the row."""
        if self.best is not None:
            return self.distance
        leads = np.vstack(self.contests)
        z = self.network.forward(np.zeros((len(leads), len(self.variables))))
        rates = np.linalg.norm(self.network.gradients(z, leads), axis=1)
        estimates = -(z * leads).sum(axis=1)[rates > 0] / rates[rates > 0]
        return float(estimates[estimates > 0].min()) if (estimates > 0).any() else 1.0

    def _descend(self, examples: Array) -> None:
        """Polish the best of many descents, which leave whole numbers and categories as they are."""
        variables, estimate = self.variables, self._estimate()
        centre = variables.of(self.moves.legal(variables.row, variables.row) if self.best is None else self.best)
        scattered = random_starts(centre, estimate, self.moves.norm, self.generator)
        starts = np.vstack([np.zeros(len(variables)), np.nan_to_num(examples), scattered])
        low, high = (np.where(variables.coarse(estimate), centre, end) for end in (variables.low, variables.high))
        polished = 0
        for v in descend(self.network, np.array(self.contests), starts, low, high, self.clock):
            if polished == _POLISHED or (self.best is not None and self.clock.left() < 0):
                break
            polished += self._polish_at(v)

    def _polish_at(self, v: Array) -> bool:
        z = self.network.forward(v[None])[0]
        return self._polish(v, z[: self.network.units] > 0, max(self.contests, key=lambda leads: (leads @ z).min()))

    def _polish(self, v: Array, on: Array, leads: Array) -> bool:
        """Solve exactly within a linear piece, then cross the walls that bind for as long as that helps."""
        left_out = self.variables.left_out(v)
        v, reached, fresh = np.where(left_out, 0.0, v), np.inf, False
        held = v[self.variables.step > 0].tobytes() + left_out.tobytes()
        while (key := on.tobytes() + leads.tobytes() + held) not in self.visited:
            self.visited.add(key)
            fresh, found = True, self._in_piece(v, on, leads, 0.0)
            if found.v is None or (length := np.linalg.norm(found.v, self.network.norm)) > reached * (1 - 1e-9):
                break
            reached = float(length)
            self.touched.append(found.v)
            if reached < self.boundary_distance:
                self._confirm(v, on, leads, reached)
            if self.clock.left() < 0:
                break
            on = on ^ (found.binding[: len(on)] & ~self.network.steps)
        return fresh

    def _in_piece(self, v: Array, on: Array, leads: Array, margin: float) -> Shortest:
        network, variables = self.network, self.variables
        maps = network.on_pattern(on)
        rows = np.vstack([maps[: network.units] * np.where(on, 1, -1)[:, None], leads @ maps])
        if margin:  # leave room for rounding the fine whole numbers
            rows[network.units :, -1] -= (
                np.abs(rows[network.units :, :-1]) @ (variables.step * ~variables.coarse(v)) / 2
            )
        # A lead that is flat in this piece may be a tie, which holds only if the point is clear of the walls.
        sloped = np.count_nonzero(rows[:, :-1], axis=1) > 0
        rows[:, -1] -= margin * np.r_[network.steps | ~sloped[network.units :].all(), np.ones(len(leads))] * sloped
        stays = variables.coarse(v) | variables.left_out(v)
        low, high = (np.where(stays, v, end) for end in (variables.low, variables.high))
        return shortest_in_polytope(np.vstack([rows, variables.rules]), low, high, network.norm)

    def _confirm(self, v: Array, on: Array, leads: Array, reached: float) -> None:
        """Step past the boundary by ever more, until the model itself agrees on this row alone."""
        size = (np.abs(self.network.on_pattern(on)[:, :-1]) @ np.abs(self.touched[-1])).max()
        for margin in (self.network.margin + 1e-9 * size) * 30.0 ** np.arange(4):
            if (found := self._in_piece(v, on, leads, margin).v) is None:
                return
            point = self.variables.point(found)
            if not self.moves.allows_together(point, self.variables.row):
                return
            if self.moves.reached(self.predictor.codes(point[None]), np.array(self.own))[0]:
                if (distance := float(self.moves.distance(point, self.variables.row))) < self.distance:
                    # Only the step past the boundary is excused, not the rounding to whole numbers.
                    rounding = max(distance - float(np.linalg.norm(found, self.network.norm)), 0.0)
                    self.best, self.distance, self.boundary_distance = point, distance, reached + rounding
                return

    def _contests_within(self, radius: float) -> list[Array]:
        """The contests that bound propagation cannot rule out within the radius."""
        greatest = self.network.bounds(radius, np.vstack(self.contests))[2].reshape(len(self.contests), -1).min(axis=1)
        return [self.contests[n] for n in np.argsort(-greatest) if greatest[n] >= -self.network.margin]

    def _unstable(self, radius: float) -> int:
        least, most, _ = self.network.bounds(radius, self.contests[0])
        return int(((least < 0) & (most > 0)).sum())

    def _propagated_bound(self) -> float:
        low, high = 0.0, self._estimate()
        for attempt in range(40):
            radius = (low + high) / 2 if low else high / 2 ** (1 + attempt // 4)
            low, high = (low, radius) if self._contests_within(radius) else (radius, high)
            if low and (high < 1.01 * low or self.clock.left() < 0):
                break
        return low

    def _prove(self, lower: float) -> Outcome:
        """Solve ever larger balls exactly. Each that is finished raises the lower bound."""
        variables, first = self.variables, self._estimate()
        extent = float(np.linalg.norm(np.maximum(-variables.low, variables.high), self.network.norm))
        while not self._closed(lower) and self.clock.left() > 0 and lower < FARTHEST * first:
            radius = min(self.distance, extent) * (1 + 10 * TOLERANCE)
            if np.isinf(radius) or self._unstable(radius) > _FEW_UNSTABLE:
                radius = min(radius, max(lower, first / 100) * (1.3 if self.best is not None else 3))
            bound = min([self._solve(leads, radius) for leads in self._contests_within(radius)], default=np.inf)
            if np.isinf(bound) and radius >= extent and self.best is None:
                return Outcome(None, np.inf, True)
            stalled = min(bound, radius) <= lower * (1 + 1e-7) and self.moves.norm != 2
            lower = max(lower, min(bound, radius))
            if stalled or (bound < radius and len(self.touched) > 200):
                break
        # The model's own rounding blurs its boundary, by about as much as the point had to step past it.
        blur = self.distance - self.boundary_distance if np.isfinite(self.boundary_distance) else 0.0
        return Outcome(self.best, max(min(lower, self.distance) - max(blur, 0), 0.0), self._closed(lower))

    def _closed(self, lower: float) -> bool:
        return lower >= min(self.distance, self.boundary_distance) * (1 - GAP)

    def _solve(self, leads: Array, radius: float) -> float:
        """HiGHS's bound within the radius, or 0 if a point in hand shows it to be false."""
        relaxed = across_pieces(self.network, leads, radius, self.touched[-40:], self.clock)
        if relaxed.v is not None and relaxed.on is not None:
            self.touched.append(relaxed.v)
            self._polish(relaxed.v, relaxed.on, leads)
        if self.best is not None and self.distance < min(relaxed.lower, radius) * (1 - TOLERANCE):
            z = self.network.forward(self.variables.of(self.best)[None])[0]
            return 0.0 if (leads @ z >= 0).all() else relaxed.lower
        return relaxed.lower
