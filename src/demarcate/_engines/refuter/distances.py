"""Attack the claim that no legal point within `lower` of a row has the class that it is after."""

from dataclasses import dataclass

import numpy as np

from demarcate._engines.asking import REFUSED, codes_or_refused
from demarcate._engines.nearest.mending import mended
from demarcate._engines.refuter.forms import from_every_class
from demarcate._errors import InputError
from demarcate._forms.moves import Moves
from demarcate._forms.predictor import CELLS_PER_BATCH, Predictor
from demarcate._types import Array

_SHORT_OF_BOUND = 0.99
_MOST_ATTACKS = 256
_EFFORT = {False: (256, 8, 48), True: (8192, 32, _MOST_ATTACKS)}
"""For rows with a finite bound, and for unreachable ones: attacks for a batch, and the fewest and most for a row."""


@dataclass(frozen=True, eq=False)
class Claims:
    """No allowed point within `lower` of the rows `values` leaves their class `own` for the goal.

    `points` are their nearest points, or NaN. `avoided` are the sets of columns that each may not change all together.
    """

    values: Array
    own: Array
    points: Array
    lower: Array
    avoided: Array | None = None


@dataclass(frozen=True, eq=False)
class Verdict:
    """`codes` are the classes of the points that were asked about. The rows `refuted` have one of `witnesses` each."""

    codes: Array
    refuted: Array
    witnesses: Array
    witness_codes: Array


class DistanceRefuter:
    """An attack is a way to change any row. The kinds take turns: another category, a sweep of one column, a step
    towards a reference row, and a random change. Each goes as far as the bound allows.

    Attack i sets the columns that are not NaN in `goals[i]`, and shifts the others by `shifts[i]`.
    """

    def __init__(self, predictor: Predictor, moves: Moves, data: Array, data_codes: Array, spread: Array) -> None:
        self.predictor, self.moves = predictor, moves
        random, width = np.random.default_rng(0), len(spread)
        turns = int(np.clip(CELLS_PER_BATCH // 16 // width, 2, _MOST_ATTACKS // 4))
        goals, shifts = np.full((turns, 4, width), np.nan), np.zeros((turns, 4, width))
        switch, sweep, reference, scatter = range(4)
        turn, numbers, words = np.arange(turns), moves.numbers, moves.categories

        if switches := [(position, code) for position in words for code in moves.allowed[position]]:
            positions, codes = random.permutation(switches)[:turns].T
            goals[turn[: len(codes)], switch, positions] = codes
        reach = 4.0 ** random.integers(-1, 5, turns)
        if len(numbers):
            swept = np.resize(random.permutation(numbers), turns // 2 + 1)[turn // 2]
            shifts[turn, sweep, swept] = (-1.0) ** turn * reach * spread[swept]
        shifts[:, scatter, numbers] = random.normal(size=(turns, len(numbers))) * reach[:, None] * spread[numbers]
        # The turns that are left over for categories also go to random changes.
        shifts[len(switches) :, switch] = -shifts[len(switches) :, scatter]
        for position in words:
            goals[1::2, scatter, position] = random.choice(moves.allowed[position], turns // 2)
        goals[:, reference] = data[np.resize(from_every_class(data_codes, turns), turns)]
        goals[turns // 2 :, reference, moves.categorical] = np.nan  # a switch alone may use up the bound
        self.goals = np.where(np.isfinite(goals) & ~moves.fixed, goals, np.nan).reshape(-1, width)
        self.shifts = shifts.reshape(-1, width)

    def attack(self, claims: Claims, asked: Array) -> Verdict:
        """Attack the claims in one call with the points `asked`."""
        values, own, lower = claims.values, claims.own, claims.lower
        parts = [
            self._evidence(claims, rows, unbounded)
            for unbounded in (False, True)
            if len(rows := np.flatnonzero((lower > 0) & (np.isinf(lower) == unbounded)))
        ]
        owners = np.concatenate([np.empty(0, dtype=int), *(rows for rows, _ in parts)])
        together = np.concatenate([asked, *(evidence for _, evidence in parts)])
        evidence = together[len(asked) :]
        try:
            with np.errstate(all="ignore"):
                codes = self.predictor.codes(together)
        except InputError:
            codes = np.r_[codes_or_refused(self.predictor, asked), codes_or_refused(self.predictor, evidence)]
        given = codes[len(asked) :]
        hits = np.flatnonzero((given != REFUSED) & self.moves.reached(given, own[owners]))
        if len(hits):
            hits = hits[self._defined(evidence[hits], values[owners[hits]])]
            hits = hits[np.unique(owners[hits], return_index=True)[1]]
        return Verdict(codes[: len(asked)], owners[hits], evidence[hits], given[hits])

    def _evidence(self, claims: Claims, rows: Array, unbounded: bool) -> tuple[Array, Array]:
        """Legal points within the bounds of these rows, after the row of each."""
        moves, (budget, fewest, most) = self.moves, _EFFORT[unbounded]
        values, bound = claims.values[rows, None], _SHORT_OF_BOUND * claims.lower[rows, None]
        count = min(max(budget // len(rows), fewest), most, len(self.goals), max(CELLS_PER_BATCH // values.size, 2))
        attacks = (count * np.arange(len(rows))[:, None] + np.arange(count)) % len(self.goals)
        goals = self.goals[attacks]
        if not unbounded:  # the last attack is on the way to the row's own point
            goals[:, -1] = np.where(moves.categorical, np.nan, claims.points[rows])
        with np.errstate(all="ignore"):
            kept = np.isnan(goals)
            changes = np.where(kept, self.shifts[attacks], goals - values)
            changes[moves.categorical | ~np.isfinite(changes + values)] = 0.0
            if not unbounded:
                lengths = np.linalg.norm(changes / moves.scale, moves.norm, axis=2)
                changes *= np.where(lengths > 0, bound / lengths, 0.0)[..., None]
            evidence = mended(moves, np.where(moves.categorical & ~kept, goals, values + changes), values)
        distance = moves.distance(evidence, values)
        within = (distance > 0) & (distance <= 1.005 * bound)
        within &= moves.allows_together(
            evidence, values, None if claims.avoided is None else claims.avoided[rows, None]
        )
        if unbounded:
            within &= moves.possible(values[:, 0])[:, None]
        return rows[np.nonzero(within)[0]], evidence[within]

    def _defined(self, witnesses: Array, values: Array) -> Array:
        """A booster takes the logarithm of a negative number for a gap, but that is no value to move to."""
        if not self.predictor.classifier.features.steps or self.predictor.classifier.open_classes:
            return np.ones(len(values), dtype=bool)
        with np.errstate(all="ignore"):
            new, old = (np.isfinite(self.predictor.inputs(each)) for each in (witnesses, values))
        return np.asarray((new | ~old).all(axis=1))
