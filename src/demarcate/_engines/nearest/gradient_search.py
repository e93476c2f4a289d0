"""Search for near points of another class along a model's own gradients, with all rows in one batch.

Each step takes the model as linear where it stands. It then moves on to that linear boundary, and along it towards
the row. The model's own `predict` has the last word on every point, and nothing is proved.
"""

from collections.abc import Callable

import numpy as np

from demarcate._engines.asking import codes_or_refused
from demarcate._engines.nearest.clock import Clock
from demarcate._engines.nearest.halfspace import shortest_moves
from demarcate._engines.nearest.margins import least_size
from demarcate._engines.nearest.mending import mended
from demarcate._forms.classifier import Differentiate
from demarcate._forms.moves import ANY_OTHER, Moves
from demarcate._forms.predictor import Predictor
from demarcate._types import Array

_NEAREST_RIVAL = -1
_FIRST_STEPS, _LATER_STEPS = 14, 32
_FIRST_PULL, _LAST_PULL = 0.8, 0.08
"""The share of the way to the nearest point of the linear boundary that a step goes."""

_OVERSHOOTS = (1.02, 1.1, 1.5, 2.0, 3.0, 5.0)
"""A walk ends with steps straight across the boundary, each this many times as long as would seem to be enough."""

_STRETCHES = (1, 1.0001, 1.002, 1.01, 1.03, 1.1, 1.3, 2, 4)
_RIVALS_SIZED_UP = 4
_WALKS_TOGETHER = 48
_PATIENCE = 8
"""A row is left alone after this many rounds that gain nothing, times the search's own patience."""


class GradientSearch:
    """A move is a row's changes in the units of the distance. Only number columns move."""

    def __init__(
        self, predictor: Predictor, moves: Moves, differentiate: Differentiate, values: Array, own: Array
    ) -> None:
        self.predictor, self.moves, self.differentiate = predictor, moves, differentiate
        self.values, self.own, self.start = values, own, moves.legal(values, values)
        low, high = moves.box(values)
        still = moves.categorical | ~np.isfinite(values)
        self.low, self.high = (np.where(still, 0, end - values) / moves.scale for end in (low, high))
        self.origin = np.where(still, self.start, values)
        self.best, self.distance = self.start.copy(), np.full(len(values), np.inf)
        self.generator = np.random.default_rng(0)
        self.seconds_per_step = 0.0
        self.rivals = self._ranked_rivals()

    def run(self, examples: Callable[[Array], Array], clock: Clock, patience: float) -> list[Array | None]:
        """`examples` gives, for some rows, some reference rows of the class that they are after."""
        rows, idle = np.arange(len(self.values)), np.zeros(len(self.values), int)
        self._walk(rows, np.zeros(self.values.shape), self.rivals[:, 0], _FIRST_STEPS, clock)
        turn = 0
        while len(rows := np.flatnonzero(idle < _PATIENCE * patience)):
            affordable = int(clock.left() / (_LATER_STEPS * self.seconds_per_step))
            if affordable < 1:
                break
            rows = rows[np.argsort(idle[rows], kind="stable")][:affordable]
            each = max(min(affordable, _WALKS_TOGETHER) // len(rows), 1)
            before = self.distance[rows]
            self._walk(*self._starts(rows, turn + np.arange(each), examples), _LATER_STEPS, clock)
            idle[rows] = np.where(self.distance[rows] < before * (1 - 1e-4), 0, idle[rows] + 1)
            turn += each
        return [point if np.isfinite(own) else None for point, own in zip(self.best, self.distance, strict=True)]

    def _ranked_rivals(self) -> Array:
        """Each row's other classes, the nearest first. The one with the best score need not be that."""
        rows, still = np.arange(len(self.own)), np.zeros(self.values.shape)
        scores, _ = self.differentiate(self.origin)
        scores[rows, self.own] = -np.inf
        rivals = np.argsort(-scores, axis=1)[:, :-1]
        if self.moves.target == ANY_OTHER and rivals.shape[1] > 1:
            leading, lengths = rivals[:, :_RIVALS_SIZED_UP], []
            for rival in leading.T:
                lack, slopes, _ = self._linearised(rows, still, rival)
                move = shortest_moves(slopes, lack, self.low, self.high, self.moves.norm)
                lengths.append(np.where(move.any(axis=1), np.linalg.norm(move, self.moves.norm, axis=1), np.inf))
            leading[:] = np.take_along_axis(leading, np.argsort(lengths, axis=0, kind="stable").T, axis=1)
        return rivals

    def _starts(self, rows: Array, turns: Array, examples: Callable[[Array], Array]) -> tuple[Array, Array, Array]:
        """The row, first move and rival of some walks for each of these rows.

        Two turns in three head for the next rival. The third starts near the best point, or from a reference row.
        """
        moves, walks = self.moves, np.repeat(rows, len(turns))
        laps, kinds = np.divmod(np.tile(turns, len(rows)), 3)
        best = np.nan_to_num(self.best - self.origin)[walks] / moves.scale
        noise = self.generator.normal(size=best.shape) * (self.low < self.high)[walks]
        length = np.nan_to_num(self.distance[walks], posinf=1.0) * self.generator.uniform(0.1, 1.5, len(walks))
        noise *= (length / np.linalg.norm(noise, moves.norm, axis=1).clip(1e-300))[:, None]

        in_turn = self.rivals[walks, (1 + 2 * laps + kinds) % self.rivals.shape[1]]
        rivals = np.where(kinds < 2, in_turn, _NEAREST_RIVAL)
        from_best = (kinds == 2) & (laps % 2 == 0)
        starts = (
            np.where(from_best[:, None], best, 0)
            + noise * ((2 * laps + 2 >= self.rivals.shape[1]) | (kinds == 2))[:, None]
        )
        if len(borrowing := np.flatnonzero((kinds == 2) & ~from_best & (laps < 16))):
            known = examples(rows)
            chosen = known[borrowing // len(turns), laps[borrowing] // 2 % known.shape[1]]
            towards = (chosen - self.origin[walks[borrowing]]) / moves.scale
            starts[borrowing] = np.where(np.isnan(towards), starts[borrowing], towards)
        return walks, starts, rivals

    def _walk(self, rows: Array, move: Array, rivals: Array, steps: int, clock: Clock) -> None:
        """Keep any nearer point that these walks end on. They settle sooner if time is short."""
        norm, low, high, seconds = self.moves.norm, self.low[rows], self.high[rows], clock.left()
        move, forced = np.clip(move, low, high), np.clip(0, low, high)
        if self.moves.max_changes is not None:
            low, high = self._few_columns(rows, move, rivals, low, high)
            move = np.clip(move, low, high)
        below, above = low - forced, high - forced
        won, length = move.copy(), np.full(len(rows), np.inf)

        def look(walks: Array | slice) -> tuple[Array, Array]:
            """Note the walks that have won, and give what each lacks and the slopes of its lead."""
            lack, slopes, wins = self._linearised(rows[walks], move[walks], rivals[walks])
            winners = np.arange(len(rows))[walks][wins]
            lengths = np.linalg.norm(move[winners], norm, axis=1)
            winners, lengths = winners[lengths < length[winners]], lengths[lengths < length[winners]]
            won[winners], length[winners] = move[winners], lengths
            return lack, slopes

        for step in range(steps):
            hurry = (1 - clock.left() / seconds) / 0.7 if seconds > 0 else 1.0
            if (progress := max(step / steps, hurry)) >= 1 and step >= 3:
                break
            lack, slopes = look(slice(None))
            pull = _FIRST_PULL * (_LAST_PULL / _FIRST_PULL) ** min(progress, 1)
            need = lack + np.einsum("ij,ij->i", slopes, move - forced)
            nearest = forced + shortest_moves(slopes, need, below, above, norm)
            move += shortest_moves(slopes, lack, low - move, high - move, norm)
            move += pull * (nearest - move)
        self.seconds_per_step = max((seconds - clock.left()) / len(rows) / (step + 1), 1e-7)

        walks = np.arange(len(rows))
        for overshoot in _OVERSHOOTS:
            lack, slopes = look(walks)
            if not len(walks := walks[lack > 0]):
                break
            lack, slopes, own = lack[lack > 0], slopes[lack > 0], move[walks]
            move[walks] += shortest_moves(slopes, overshoot * 2 * lack, low[walks] - own, high[walks] - own, norm)
        order = np.lexsort((length, rows))
        shortest = order[np.unique(rows[order], return_index=True)[1]]
        shortest = shortest[length[shortest] < self.distance[rows[shortest]]]
        self._confirm(rows[shortest], won[shortest])

    def _few_columns(self, rows: Array, move: Array, rivals: Array, low: Array, high: Array) -> tuple[Array, Array]:
        """A box in which `max_changes` columns move: those that must, and then those that promise most."""
        assert self.moves.max_changes is not None
        slopes = self._linearised(rows, move, rivals)[1]
        promise = np.abs(slopes) * np.where(slopes > 0, high, -low).clip(0, 10)
        promise[(low > 0) | (high < 0)] = np.inf
        chosen = np.argsort(np.argsort(-promise, axis=1), axis=1) < self.moves.max_changes
        return np.where(chosen, low, 0), np.where(chosen, high, 0)

    def _linearised(self, rows: Array, move: Array, rivals: Array) -> tuple[Array, Array, Array]:
        """What each walk's lead lacks to be clear of rounding, the slopes of that lead, and whether it has won."""
        scores, slopes_of = self.differentiate(self.origin[rows] + move * self.moves.scale)
        walks, targeted = np.arange(len(rows)), self.moves.target != ANY_OTHER
        anchor = np.full(len(rows), self.moves.target) if targeted else self.own[rows]
        classifier, sizes = self.predictor.classifier, np.abs(scores).max(axis=1)
        margin = 16 * classifier.epsilon * (least_size(classifier, sizes) + sizes)
        others = scores.copy()
        others[walks, anchor] = -np.inf
        rivals = np.where(targeted | (rivals == _NEAREST_RIVAL), others.argmax(axis=1), rivals)
        weights, sign = np.zeros(scores.shape), -1.0 if targeted else 1.0
        weights[walks, rivals], weights[walks, anchor] = sign, -sign
        lead, slopes = (weights * scores).sum(axis=1), slopes_of(weights) * self.moves.scale
        if not (usable := np.isfinite(lead + slopes.sum(axis=1))).all():
            lead[~usable], slopes[~usable] = -1.0, 0.0
        return margin - lead, slopes, lead >= margin

    def _confirm(self, rows: Array, move: Array) -> None:
        """Stretch each move until its legal point wins, as whole numbers and the model's rounding may need."""
        moves = self.moves
        for stretch in _STRETCHES:
            points = mended(moves, self.origin[rows] + stretch * move * moves.scale, self.values[rows])
            distance = moves.distance(points, self.values[rows])
            rows, move, points, distance = (
                each[distance < self.distance[rows]] for each in (rows, move, points, distance)
            )
            if not len(rows):
                return
            codes = codes_or_refused(self.predictor, points)
            wins = (
                (codes >= 0) & moves.reached(codes, self.own[rows]) & moves.allows_together(points, self.values[rows])
            )
            self.best[rows[wins]], self.distance[rows[wins]] = points[wins], distance[wins]
            rows, move = rows[~wins], move[~wins]
