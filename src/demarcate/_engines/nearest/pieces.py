"""Nearest points for networks: descend to a point, then raise the lower bound to meet it."""

import numpy as np

from demarcate._engines.nearest.answers import Outcome
from demarcate._engines.nearest.branching import OPTIMAL_GAP
from demarcate._engines.nearest.clock import Clock
from demarcate._engines.nearest.halfspace import shortest_moves
from demarcate._engines.nearest.local import Local
from demarcate._engines.nearest.polytopes import Shortest, shortest_in_polytope
from demarcate._engines.nearest.programmes import TOLERANCE, across_pieces
from demarcate._forms.view import Predictor
from demarcate._types import Array

FARTHEST = 1e6
"""Without a point or limits, the proof stops at this many times the first estimate of the distance."""

_STARTS, _DESCENT_STEPS, _POLISHED = 96, 24, 10
_PULLS = 0.6, 0.3, 0.15, 0.6, 0.3
"""How hard each start is drawn to the row. Weak pulls stay in narrow valleys that strong ones jump out of."""

_FEW_UNSTABLE = 20


class PieceSearch:
    """One row's search. `best` is always a point that the user's model has confirmed."""

    def __init__(self, predictor: Predictor, local: Local, own: int, clock: Clock) -> None:
        self.predictor, self.local, self.own, self.clock = predictor, local, own, clock
        self.variables, self.moves = local.variables, local.variables.moves
        self.contests = [local.leads(each) for each in self.moves.contests(own, len(local.bias) - local.units)]
        self.best: Array | None = None
        self.distance = self.relaxed_distance = np.inf
        self.touched: list[Array] = []
        self.visited: set[bytes] = set()
        self.generator = np.random.default_rng(0)

    def run(self, known: Array | None, examples: Array) -> Outcome:
        """`known` is a confirmed point, if there is one, and `examples` rows of the goal's class."""
        if not len(self.variables.low):
            return Outcome(None, np.inf, True)
        if known is not None:
            self.best, self.distance = known, float(self.moves.distance(known, self.variables.row))
            self._polish_at(self.variables.of(known))
        self._descend(self.variables.of(examples))
        lower = self._propagated_bound()
        for _ in range(3):
            if self.clock.left(0.5) > 0 and (self.best is None or self._unstable(self.distance) > _FEW_UNSTABLE):
                self._descend(np.empty((0, len(self.variables.low))))
        return self._prove(lower)

    def _estimate(self) -> float:
        """The distance if the model were as linear as it is at the row."""
        if self.best is not None:
            return self.distance
        leads = np.vstack(self.contests)
        z = self.local.forward(np.zeros((len(leads), len(self.variables.low))))
        rates = np.linalg.norm(self.local.gradients(z, leads), axis=1)
        estimates = -(z * leads).sum(axis=1)[rates > 0] / rates[rates > 0]
        return float(estimates[estimates > 0].min()) if (estimates > 0).any() else 1.0

    def _descend(self, examples: Array) -> None:
        """From many starts at once, step towards the row's projection on to the local linear boundary."""
        local, own, random = self.local, self.variables, self.generator
        v = random.normal(size=(_STARTS, len(own.low))) ** 3  # heavy tails move few columns
        v *= (
            self._estimate()
            * np.geomspace(0.2, 4, _STARTS)[:, None]
            / np.linalg.norm(v, local.norm, axis=1, keepdims=True)
        )
        centre = own.of(self.moves.legal(own.row, own.row) if self.best is None else self.best)
        v[::3] = centre + 0.3 * v[::3]
        v = np.vstack([0 * centre, np.nan_to_num(examples), v])
        low, high = (np.where(own.step > 1e-5 * self._estimate(), centre, end) for end in (own.low, own.high))
        v, contests, starts = np.clip(v, low, high), np.array(self.contests), np.arange(len(v))
        forced = np.clip(0, low, high)
        kept, merit = v.copy(), np.full(len(v), np.inf)
        for step in range(_DESCENT_STEPS):
            z = local.forward(v)
            leads = np.einsum("cjr,sr->scj", contests, z)
            # Some starts chase a class of their own, and the others whichever is closest to winning.
            chosen = np.where(starts % 2, starts // 2 % len(contests), leads.min(axis=2).argmax(axis=1))
            weakest = leads[starts, chosen].argmin(axis=1)
            lead, slopes = leads[starts, chosen, weakest], local.gradients(z, contests[chosen, weakest])
            repair = shortest_moves(slopes, -lead, low - v, high - v, local.norm)
            short = lead + (slopes * repair).sum(axis=1) < -1e-9 * np.abs(lead)
            reach = np.where(short, np.inf, np.linalg.norm(v + 1.5 * repair, local.norm, axis=1))
            kept[reach < merit], merit = (v + repair)[reach < merit], np.minimum(reach, merit)
            need = (slopes * (v - forced)).sum(axis=1) - lead
            target = forced + shortest_moves(slopes, need, low - forced, high - forced, local.norm)
            pull = np.resize(_PULLS, (len(v), 1)) * 0.87**step
            v = (1 - pull) * (v + 1.02 * repair).clip(low, high) + pull * target
        polished = 0
        for start in np.argsort(merit)[: np.isfinite(merit).sum()]:
            if polished == _POLISHED or (self.best is not None and self.clock.left() < 0):
                break
            polished += self._polish_at(kept[start])

    def _polish_at(self, v: Array) -> bool:
        z = self.local.forward(v[None])[0]
        return self._polish(v, z[: self.local.units] > 0, max(self.contests, key=lambda leads: (leads @ z).min()))

    def _polish(self, v: Array, on: Array, leads: Array) -> bool:
        """Solve exactly within a linear piece, then cross the walls that bind for as long as that helps."""
        reached, fresh = np.inf, False
        while (key := on.tobytes() + leads.tobytes() + v[self.variables.step > 0].tobytes()) not in self.visited:
            self.visited.add(key)
            fresh, found = True, self._in_piece(v, on, leads, 0.0)
            if found.v is None or (length := np.linalg.norm(found.v, self.local.norm)) > reached * (1 - 1e-9):
                break
            reached = float(length)
            self.touched.append(found.v)
            if reached < self.relaxed_distance:
                self._confirm(v, on, leads, reached)
            if self.clock.left() < 0:
                break
            on = on ^ (found.binding[: len(on)] & ~self.local.steps)
        return fresh

    def _in_piece(self, v: Array, on: Array, leads: Array, margin: float) -> Shortest:
        local, own = self.local, self.variables
        maps = local.on_pattern(on)
        rows = np.vstack([maps[: local.units] * np.where(on, 1, -1)[:, None], leads @ maps])
        if margin:  # leave room for rounding the fine whole numbers
            rows[local.units :, -1] -= np.abs(rows[local.units :, :-1]) @ (own.step * ~own.coarse(v)) / 2
        # A lead that is flat in this piece may be a tie, which holds only if the point is clear of the walls.
        sloped = np.count_nonzero(rows[:, :-1], axis=1) > 0
        rows[:, -1] -= margin * np.r_[local.steps | ~sloped[local.units :].all(), np.ones(len(leads))] * sloped
        low, high = (np.where(own.coarse(v), v, end) for end in (own.low, own.high))
        return shortest_in_polytope(rows, low, high, local.norm)

    def _confirm(self, v: Array, on: Array, leads: Array, reached: float) -> None:
        """Step past the boundary by ever more, until the model itself agrees on this row alone."""
        size = (np.abs(self.local.on_pattern(on)[:, :-1]) @ np.abs(self.touched[-1])).max()
        for margin in (self.local.margin + 1e-9 * size) * 30.0 ** np.arange(4):
            if (found := self._in_piece(v, on, leads, margin).v) is None:
                return
            point = self.variables.point(found)
            if self.moves.reached(self.predictor.codes(point[None]), np.array(self.own))[0]:
                if (distance := float(self.moves.distance(point, self.variables.row))) < self.distance:
                    # Only the step past the boundary is excused, not the rounding to whole numbers.
                    rounding = max(distance - float(np.linalg.norm(found, self.local.norm)), 0.0)
                    self.best, self.distance, self.relaxed_distance = point, distance, reached + rounding
                return

    def _open(self, radius: float) -> list[Array]:
        """The contests that bound propagation cannot rule out within the radius."""
        greatest = self.local.bounds(radius, np.vstack(self.contests))[2].reshape(len(self.contests), -1).min(axis=1)
        return [self.contests[n] for n in np.argsort(-greatest) if greatest[n] >= -self.local.margin]

    def _unstable(self, radius: float) -> int:
        least, most, _ = self.local.bounds(radius, self.contests[0])
        return int(((least < 0) & (most > 0)).sum())

    def _propagated_bound(self) -> float:
        low, high = 0.0, self._estimate()
        for attempt in range(40):
            radius = (low + high) / 2 if low else high / 2 ** (1 + attempt // 4)
            low, high = (low, radius) if self._open(radius) else (radius, high)
            if low and (high < 1.01 * low or self.clock.left() < 0):
                break
        return low

    def _prove(self, lower: float) -> Outcome:
        """Solve ever larger balls exactly. Each that is finished raises the lower bound."""
        own, first = self.variables, self._estimate()
        extent = float(np.linalg.norm(np.maximum(-own.low, own.high), self.local.norm))
        while not self._closed(lower) and self.clock.left() > 0 and lower < FARTHEST * first:
            radius = min(self.distance, extent) * (1 + 10 * TOLERANCE)
            if np.isinf(radius) or self._unstable(radius) > _FEW_UNSTABLE:
                radius = min(radius, max(lower, first / 100) * (1.3 if self.best is not None else 3))
            bound = min([self._solve(leads, radius) for leads in self._open(radius)], default=np.inf)
            if np.isinf(bound) and radius >= extent and self.best is None:
                return Outcome(None, np.inf, True)
            stalled, lower = (
                min(bound, radius) <= lower * (1 + 1e-7) and self.local.norm != 2,
                max(lower, min(bound, radius)),
            )
            if stalled or (bound < radius and len(self.touched) > 200):
                break
        # The model's own rounding blurs its boundary, by about as much as the point had to step past it.
        blur = self.distance - self.relaxed_distance if np.isfinite(self.relaxed_distance) else 0.0
        return Outcome(self.best, max(min(lower, self.distance) - max(blur, 0), lower / 2), self._closed(lower))

    def _closed(self, lower: float) -> bool:
        return lower >= min(self.distance, self.relaxed_distance) * (1 - OPTIMAL_GAP)

    def _solve(self, leads: Array, radius: float) -> float:
        """HiGHS's bound within the radius, or 0 if a point in hand shows it to be false."""
        relaxed = across_pieces(self.local, leads, radius, self.touched[-40:], self.clock)
        if relaxed.v is not None and relaxed.on is not None:
            self.touched.append(relaxed.v)
            self._polish(relaxed.v, relaxed.on, leads)
        if self.best is not None and self.distance < min(relaxed.lower, radius) * (1 - TOLERANCE):
            z = self.local.forward(self.variables.of(self.best)[None])[0]
            return 0.0 if (leads @ z >= 0).all() else relaxed.lower
        return relaxed.lower
