"""Search for near points of another class by asking the model alone. It proves nothing."""

from collections.abc import Callable

import numpy as np

from demarcate._engines.asking import REFUSED, codes_or_refused
from demarcate._engines.nearest.clock import Clock
from demarcate._engines.nearest.halfspace import shortest_moves
from demarcate._engines.nearest.mending import mended
from demarcate._errors import InputError
from demarcate._forms.moves import ANY_OTHER, Moves
from demarcate._forms.predictor import Predictor
from demarcate._types import Array, Rows

_ROUNDS = 14
"""A row is left alone after this many rounds, unless it gained more than `_GAIN` in the last few. Patience
multiplies the rounds and divides the gain.
"""

_RECENT, _GAIN = 6, 0.005
_RANDOM = 32
_MIXES = np.array([1, 0.5, 0.2, 0.07, 0.02])[:, None, None]
_STRETCHES = np.array([1.0001, 1.003, 1.02, 1.08])[:, None]


class Probing:
    """All rows advance together, so that each step is one call. They share their random numbers, so a
    row's result does not depend on its batch. `spread` is how far each column usually varies."""

    def __init__(self, predictor: Predictor, moves: Moves, values: Array, own: Array, spread: Array) -> None:
        self.predictor, self.moves, self.own, self.spread = predictor, moves, own, spread
        self.values, self.start = values[:, None], moves.legal(values, values)[:, None]
        self.best, self.distance = self.start[:, 0].copy(), np.full(len(values), np.inf)
        self.generator, self.active = np.random.default_rng(0), np.ones(len(values), bool)
        self.movable = np.isin(np.arange(values.shape[1]), moves.numbers)

    def run(self, examples: Array, clock: Clock, patience: float) -> list[Array | None]:
        """`examples` holds, for each row, some rows that have the class it is after."""
        self._offer(examples)
        self._pull(1)
        if clock.left(0.3) > 0 or np.isinf(self.distance).any():
            self._scatter(clock)
        self.generator = np.random.default_rng(1)
        self._offer(self._other_categories(self.start))
        history, longest = [self.distance.copy()], 0.0
        while (left := clock.left()) > 1.5 * longest and self.active.any():
            self._pull(2)
            if clock.left() > 0:
                self._offer(np.concatenate([self._along_boundary(), self._mutations()], axis=1))
            history.append(self.distance.copy())
            longest = max(longest, left - clock.left())
            if len(history) > _ROUNDS * patience:
                self.active &= self.distance < history[-int(_RECENT * patience)] * (1 - _GAIN / patience)
        self.active[:] = True
        for level in range(5):
            if clock.left() > 0:
                self._pull_by(level)
        return [self._confirmed(row) if np.isfinite(self.distance[row]) else None for row in range(len(self.own))]

    def _scatter(self, clock: Clock) -> None:
        """Ask ever further from the start, along single columns and at random, until each row has a point."""
        single = (self.moves.numbers[:256, None] == np.arange(len(self.movable))) * self.spread
        for reach in 4.0 ** np.arange(-1, 9):
            noise = self._noise(2 * _RANDOM) * self.spread
            around = self.start + reach * np.vstack([noise, noise, single, -single])
            around[:, : 2 * _RANDOM] = self._recategorised(around[:, : 2 * _RANDOM], 0.4)
            for first in range(0, around.shape[1], 4 * _RANDOM):
                lacking = np.isinf(self.distance)
                # Once time is short, only the random points are tried, and only for rows that have nothing yet.
                if clock.left(0.5) < 0 and (first or not lacking.any()):
                    break
                self._offer(
                    np.where(lacking[:, None, None] | (reach < 2), around[:, first : first + 4 * _RANDOM], np.nan)
                )
            if np.isfinite(self.distance).all() and (reach >= 1 or clock.left(0.5) < 0):
                return

    def _noise(self, count: int) -> Array:
        return self.generator.normal(size=(count, len(self.movable))) * self.movable

    def _recategorised(self, points: Array, share: float) -> Array:
        points = points.copy()
        for position in self.moves.categories:
            drawn = self.generator.choice(self.moves.allowed[position], points.shape[1])
            points[..., position] = np.where(self.generator.random(len(drawn)) < share, drawn, points[..., position])
        return points

    def _other_categories(self, points: Array) -> Array:
        changes = [(position, code) for position in self.moves.categories for code in self.moves.allowed[position]][
            :512
        ]
        result = np.repeat(points, len(changes), axis=1)
        for place, (position, code) in enumerate(changes):
            result[:, place, position] = code
        return result

    def _wins(self, points: Array, asked: Array) -> Array:
        wins, own = np.zeros(asked.shape, dtype=bool), self.own[np.nonzero(asked)[0]]
        wins[asked] = self._accepted(points[asked], own)
        return wins

    def _accepted(self, points: Array, own: Array) -> Array:
        codes = codes_or_refused(self.predictor, points)
        return (codes != REFUSED) & self.moves.reached(codes, own)

    def _offer(self, points: Array) -> None:
        """Keep each row's nearest winning point. Candidates that are all NaN are passed over."""
        if not points.shape[1]:
            return
        skipped = np.isnan(points).all(axis=2) | ~self.active[:, None]
        points = mended(self.moves, np.where(np.isnan(points), self.start, points), self.values)
        skipped |= ~self.moves.allows_together(points, self.values)
        distance = self.moves.distance(points, self.values)
        distance[~self._wins(points, ~skipped & (distance < self.distance[:, None]))] = np.inf
        rows = np.flatnonzero(distance.min(axis=1) < self.distance)
        self.best[rows], self.distance[rows] = points[rows, distance[rows].argmin(axis=1)], distance[rows].min(axis=1)

    def _scaled(self, points: Array, factor: Array) -> Array:
        """The points' numbers moved towards or away from the start."""
        return np.where(self.movable, self.start + factor * (points - self.start), points)

    def _pull(self, times: int) -> None:
        for level in range(times):
            self._pull_by(level)

    def _pull_by(self, level: int) -> None:
        self._offer(self._scaled(self.best[:, None], 1 - np.arange(1, 12)[:, None] / 12 ** (level + 1)))

    def _mutations(self) -> Array:
        best, random = self.best[:, None], self.generator
        sizes = np.geomspace(0.01, 0.5, _RANDOM)[:, None] / np.sqrt(max(self.movable.sum(), 1))
        shaken = (
            best
            + self._noise(_RANDOM) * sizes * np.nan_to_num(self.distance, posinf=0)[:, None, None] * self.moves.scale
        )
        undone = random.random((_RANDOM, len(self.movable))) < np.linspace(0.05, 0.6, _RANDOM)[:, None]
        simpler = self._recategorised(np.where(undone, self.start, best), 0.05)
        stretched = self._scaled(simpler, random.choice([1, 1, 1.1, 1.4], (_RANDOM, 1)))
        return np.concatenate([self._scaled(shaken, 1 - sizes), stretched], axis=1)

    def _along_boundary(self) -> Array:
        """Candidates between the best point and the start's projection on to the boundary's tangent there."""
        moves, start, normal = self.moves, self.start[:, 0], self._normals()
        low, high = (
            np.nan_to_num((end - start) / moves.scale, posinf=np.inf, neginf=-np.inf)
            for end in moves.box(self.values[:, 0])
        )
        need = (normal * np.nan_to_num((self.best - start) / moves.scale)).sum(axis=1)
        projection = np.where(
            self.movable, start + shortest_moves(normal, need, low, high, moves.norm) * moves.scale, self.best
        )
        mixed = (self.best + _MIXES * (projection - self.best)).transpose(1, 0, 2)
        return np.concatenate([self._scaled(mixed, stretch) for stretch in _STRETCHES], axis=1)

    def _normals(self) -> Array:
        """From differences of scores where the model has smooth ones, else from the classes of nearby points."""
        moves, found = self.moves, np.isfinite(self.distance)
        size = np.where(found, self.distance, 0)[:, None, None] * moves.scale
        normals, scorers = np.zeros(self.best.shape), self.predictor.classifier.scorers
        if scorers and len(moves.numbers) <= 256:
            steps = np.r_[-1, moves.numbers][:, None] == np.arange(len(self.movable))
            points = (self.best[:, None] + 1e-3 * size * steps).reshape(-1, len(self.movable))
            normals[:, moves.numbers] = self._lead_changes(points, scorers.get("score") or scorers["probability"])
        rough = found & ~normals.any(axis=1)
        # Short fractions add up exactly, in whatever order BLAS takes them for a batch of this size.
        noise = np.round(self._noise(2 * _RANDOM) * 2**20) / 2**20
        if rough.any():
            points = self.best[:, None] + 0.03 * size * noise
            wins = self._wins(points, np.broadcast_to(rough[:, None], points.shape[:2]))
            normals[rough] = ((wins - wins.mean(axis=1, keepdims=True)) @ noise)[rough]
        return normals

    def _lead_changes(self, points: Array, scorer: Callable[[Rows], Array]) -> Array | float:
        try:
            scores = np.asarray(self.predictor.classifier.ask(scorer, self.predictor.schema.rows(points)), dtype=float)
        except InputError:
            return 0.0
        scores = scores.reshape(len(self.own), len(points) // len(self.own), -1)
        scores = np.concatenate([-scores, scores], axis=2) if scores.shape[2] == 1 else scores
        if scores.shape[2] != len(self.predictor.classifier.classes):
            return 0.0
        rows, anchor = np.arange(len(self.own)), self.own if self.moves.target == ANY_OTHER else self.moves.target
        others = scores[:, 0].copy()
        others[rows, anchor] = -np.inf
        leads = scores[rows, :, others.argmax(axis=1)] - scores[rows, :, anchor]
        return np.nan_to_num(leads[:, 1:] - leads[:, :1]) * (1 if self.moves.target == ANY_OTHER else -1)

    def _confirmed(self, row: int) -> Array | None:
        """The point a little past the boundary, so that it also wins when predicted alone."""
        for past in (1e-6, 0, 1e-4, 1e-2):
            point = self.moves.legal(self._scaled(self.best[:, None], np.array(1 + past))[row], self.values[row])
            if self.moves.allows_together(point, self.values[row])[0] and self._accepted(point, self.own[[row]])[0]:
                return point[0]
        return None
