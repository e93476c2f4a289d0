"""Round nearest points to numbers that a person can type, and that the model confirms."""

from functools import cached_property

import numpy as np

from demarcate._engines.asking import codes_or_refused
from demarcate._engines.nearest.mending import meeting_rules
from demarcate._forms.moves import Moves
from demarcate._forms.predictor import Predictor
from demarcate._types import Array

EXTRA_COST = 0.05
"""The share by which rounding may lengthen a change."""

_STRETCH = 1.01
"""Makes up for the changes that are left out."""

_HAIR_IN_ANY_UNITS = 1e-13
"""For a column that was only seen at 0, and so does not show its units."""

_ATTEMPTS = (
    *((leeway, "fewer") for leeway in (1, 0.2, 0.05, 1e-3)),
    (1, "touching"),
    *((leeway, "beyond") for leeway in (1, 0.5, 0.25, 0.1)),
    *((leeway, "clear") for leeway in (1, 0.3, 0.1, 0.03, 1e-2, 1e-3, 1e-4, 1e-6, 1e-8)),
)
"""From the plainest result down: the share of EXTRA_COST that each column may use, and the kind of attempt."""


class Rounding:
    """`examples` are rows that show how precisely each column is written.

    `first_past_boundary` says that each point is the very first value of its class, so none short of it can win.
    With `keep_all` no change is left out, since routes are told apart by their columns.
    """

    def __init__(
        self, predictor: Predictor, moves: Moves, examples: Array, first_past_boundary: bool, keep_all: bool
    ) -> None:
        self.as_stored = predictor
        self.moves, self.examples, self.first_past_boundary = moves, examples, first_past_boundary
        self.attempts = [(leeway, kind) for leeway, kind in _ATTEMPTS if not (keep_all and kind == "fewer")]
        self.columns = moves.numbers[moves.step[moves.numbers] == 0]
        self._narrow_steps = moves.float32[moves.from_row[moves.float32]]

    @cached_property
    def predictor(self) -> Predictor:
        """The model as it is asked about typed numbers, which float32 may not hold."""
        return self.as_stored.widened(np.r_[self.moves.widened, self.moves.float32])

    def rounded(self, values: Array, points: Array, codes: Array) -> Array:
        """For rows `values`, their `points` in few digits. A point stays as it is if no rounding gets its code."""
        points = self._with_short_steps(values, points, codes) if len(self._narrow_steps) else points
        result, tried = points.copy(), points.copy()
        rows = np.flatnonzero((codes >= 0) & (self._changes(points, values) != 0).any(axis=1))
        for leeway, kind in self.attempts:
            if not len(rows):
                break
            candidates, worthy = self._candidates(values[rows], points[rows], leeway, kind)
            settled = worthy & _same(candidates, points[rows])
            asked = worthy & ~settled & ~_same(candidates, tried[rows])
            fresh = rows[asked]
            tried[fresh] = candidates[asked]
            settled[asked] = self._confirmed(candidates[asked], values[fresh], points[fresh], codes[fresh], kind)
            result[rows[settled]], rows = candidates[settled], rows[~settled]
        return result

    def _with_short_steps(self, values: Array, points: Array, codes: Array) -> Array:
        """A step ends on a float32 that float64 would spell with 17 digits. At most 9 give the same one."""
        short, columns = points.copy(), self._narrow_steps
        spelled = points[:, columns].astype(np.float32).astype(str).astype(float)
        short[:, columns] = np.where(self.moves.changed(points, values)[:, columns], spelled, points[:, columns])
        usable = (codes >= 0) & ~_same(short, points) & self.moves.allows_together(short, values)
        usable[usable] = codes_or_refused(self.predictor, short[usable]) == codes[usable]
        return np.where(usable[:, None], short, points)

    def _changes(self, points: Array, values: Array) -> Array:
        with np.errstate(invalid="ignore"):
            return np.nan_to_num(points[:, self.columns] - values[:, self.columns])

    def _candidates(self, values: Array, points: Array, leeway: float, kind: str) -> tuple[Array, Array]:
        """The rounded points, and whether each is worth asking about.

        "beyond" rounds each change outwards. "touching" also takes a round number that lies on the boundary
        itself, just short of the point. "clear" keeps some way past the point. "fewer" first leaves out the
        changes that hardly matter.
        """
        moves, columns = self.moves, self.columns
        old, new, change = values[:, columns], points[:, columns], self._changes(points, values)
        distance = moves.distance(points, values)
        room = leeway * EXTRA_COST * distance[:, None] * moves.scale[columns]
        hairs, worthy = self._hairs(old, change), np.ones(len(values), dtype=bool)
        if kind == "fewer":
            slight = (change != 0) & (np.abs(change) < 3 * room)
            change = np.where(slight, 0.0, _STRETCH * change)
            new, hairs, worthy = old + change, hairs & ~slight, slight.any(axis=1)
        elif kind == "touching":
            new = np.where(hairs, new, new - 1e-6 * change)
            worthy &= not self.first_past_boundary
        low, high = (end[:, columns] for end in moves.box(values))
        far = new + np.sign(change) * np.where(hairs, 1.001 * leeway * self._last_digit, room)
        near = new + (far - new) / 20 if kind == "clear" else new
        candidates = points.copy()
        near, far = np.clip(near, low, high), np.clip(far, low, high)
        cells = np.nonzero(near != far)
        near[cells] = plainest(near[cells], far[cells], np.maximum(self._last_digit, 1)[cells[1]])
        candidates[:, columns] = near
        if len(moves.rules):
            still = ~moves.changed(candidates, values)
            ends = (np.where(still, values, end) for end in moves.box(values))
            candidates = meeting_rules(moves, candidates, values, *ends)
            worthy &= moves.allows_together(candidates, values)
        priced = candidates.copy()
        priced[:, columns] = np.where(hairs, new, candidates[:, columns])
        return candidates, worthy & (moves.distance(priced, values) <= (1 + EXTRA_COST) * distance)

    def _hairs(self, old: Array, change: Array) -> Array:
        """The changes that only step off a threshold, such as 0 → 1e-35. No share of those is worth printing."""
        digit = self._last_digit
        least = np.where(self._known.any(axis=0), 1e-6 * digit, _HAIR_IN_ANY_UNITS)
        return (change != 0) & (np.abs(change) < np.clip(2e-7 * np.abs(old), least, 1e-2 * digit))

    def _confirmed(self, candidates: Array, values: Array, points: Array, codes: Array, kind: str) -> Array:
        confirmed = codes_or_refused(self.predictor, candidates) == codes
        if len(single := np.r_[self.columns[self._single_precision], self._narrow_steps]):
            # In a float32 column the typed number is rounded once more, and a pipeline computes with fewer digits.
            stored = candidates[confirmed]
            with np.errstate(over="ignore"):
                stored[:, single] = stored[:, single].astype(np.float32)
            lawful = ~self.moves.rules.broken(stored).any(axis=-1)
            confirmed[confirmed] = lawful & (codes_or_refused(self.as_stored, stored) == codes[confirmed])
        if self.predictor.classifier.black_box and self.as_stored.schema is not self.predictor.schema:
            # A whole number may be typed into the user's own integers, which a model may read otherwise.
            whole = confirmed & (candidates[:, self.moves.widened] % 1 == 0).all(axis=1)
            confirmed[whole] = codes_or_refused(self.as_stored, candidates[whole]) == codes[whole]
        if kind == "touching":  # on the boundary, the order of a sum can decide, and that depends on the batch
            short = self._changes(candidates, points) * np.sign(self._changes(points, values)) < 0
            for row in np.flatnonzero(confirmed & short.any(axis=1)):
                confirmed[row] = codes_or_refused(self.predictor, candidates[[row]])[0] == codes[row]
        return confirmed

    @cached_property
    def _known(self) -> Array:
        known = self.examples[:, self.columns]
        return np.where(np.isfinite(known), known, 0.0)

    @cached_property
    def _single_precision(self) -> Array:
        """Marks the columns of that type, and those whose fractions all look as if they had been."""
        with np.errstate(over="ignore"):
            fit = (self._known.astype(np.float32) == self._known).all(axis=0)
        return np.asarray(np.isin(self.columns, self.moves.float32) | (fit & (self._known % 1 != 0).any(axis=0)))

    @cached_property
    def _last_digit(self) -> Array:
        """The place value of the last digit that each column is written to, or of the fourth digit of its range."""
        known = self._known
        size = np.where(np.ptp(known, axis=0) > 0, np.ptp(known, axis=0), np.abs(known[0]))
        digit = finest = 10.0 ** (np.floor(np.log10(np.where(size > 0, size, 1000))) - 3)
        for place in (10 * finest, 100 * finest, 1000 * finest):
            written = (np.abs(known / place - np.rint(known / place)) < 1e-4).all(axis=0)
            digit = np.where(written & (place <= 1), place, digit)
        return digit


def plainest(near: Array, far: Array, coarsest: Array | float) -> Array:
    """The number with the fewest digits from `near` to `far`, and the nearest such. `coarsest` is a power of ten.

    >>> plainest(np.array([1.50000003, 42.35, -0.123, 147.2]), np.array([1.525, 42.5, -0.129, 151.0]), 1.0).tolist()
    [1.51, 42.4, -0.123, 148.0]
    """
    result, sign = near.copy(), np.where(far < near, -1.0, 1.0)
    near, far = sign * near, sign * far
    with np.errstate(all="ignore"):
        # The interval holds a multiple of the finer place, and at most one of the coarser.
        finer = np.floor(np.log10(far - near))
        for exponent in np.minimum([finer, finer + 1], np.rint(np.log10(coarsest))):
            # Powers of ten are exact as floats and their inverses are not, so each is used on its own side.
            times, over = 10.0 ** np.maximum(exponent, 0), 10.0 ** np.maximum(-exponent, 0)
            count = np.rint(near * over / times)
            multiple = (count + (count * times / over < near)) * times / over
            result = np.where((near <= multiple) & (multiple <= far), sign * multiple + 0.0, result)
    return result


def _same(points: Array, others: Array) -> Array:
    return np.asarray(((points == others) | np.isnan(points)).all(axis=1))
