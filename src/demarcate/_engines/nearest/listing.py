"""Where the legal points near a row are few, ask the model about them all. That is a proof for any model."""

import numpy as np

from demarcate._engines.asking import REFUSED, codes_or_refused
from demarcate._engines.nearest.answers import Outcome
from demarcate._engines.nearest.clock import Clock
from demarcate._forms.moves import Moves
from demarcate._forms.predictor import CELLS_PER_BATCH, Predictor
from demarcate._types import Array

_MOST_POINTS = 20_000
_ASKED_TOGETHER = 2000


def ask_all_nearer(predictor: Predictor, moves: Moves, row: Array, own: int, known: Outcome, clock: Clock) -> Outcome:
    """Improve on what is `known` about a row, by asking about the points within its distance, nearest first."""
    columns = np.flatnonzero(~moves.fixed & np.isfinite(row))
    if not (moves.categorical | (moves.step > 0))[columns].all():
        return known
    radius = np.inf if known.point is None else float(moves.distance(known.point, row))
    points = _points_within(moves, row, columns, radius)
    if points is None:
        return known
    distance = moves.distance(points, row)
    order = np.argsort(distance, kind="stable")
    for first in range(0, len(order), _ASKED_TOGETHER):
        batch = order[first : first + _ASKED_TOGETHER]
        codes = codes_or_refused(predictor, points[batch], halvings=0)
        if clock.left() < 0 or (codes == REFUSED).any():
            return Outcome(known.point, max(known.lower, distance[batch[0]]))
        if len(wins := batch[moves.reached(codes, np.array(own))]):
            return Outcome(points[wins[0]], distance[wins[0]], True)
    return Outcome(known.point, radius, True)


def _points_within(moves: Moves, row: Array, columns: Array, radius: float) -> Array | None:
    """Every legal point within the radius that moves only these columns, or None if they are too many."""
    most, radius = min(_MOST_POINTS, CELLS_PER_BATCH // len(row)), radius * (1 + 1e-9)
    low, high = moves.box(row)
    low, high = np.maximum(low, row - radius * moves.scale), np.minimum(high, row + radius * moves.scale)
    chosen, distance, changes = np.empty((1, 0)), np.zeros(1), np.zeros(1, dtype=int)
    for position in columns.tolist():
        if moves.categorical[position]:
            options = np.union1d(moves.allowed[position], [] if moves.listed(position) else row[position])
            steps = options != row[position]
        elif (high[position] - low[position]) / moves.step[position] < most:
            options = moves.grid_between(position, low[position], high[position], row)
            steps = np.abs(options - row[position])
        else:
            return None
        if len(chosen) * len(options) > CELLS_PER_BATCH:
            return None
        pairs = np.broadcast_arrays(distance[:, None], steps / moves.scale[position])
        totals = np.linalg.norm(pairs, moves.norm, axis=0)
        counts = changes[:, None] + (steps > 0)
        before, option = np.nonzero((totals <= radius) & (counts <= (moves.max_changes or len(row))))
        if len(before) > most:
            return None
        chosen, distance = np.column_stack([chosen[before], options[option]]), totals[before, option]
        changes = counts[before, option]
    points = np.tile(row, (len(chosen), 1))
    points[:, columns] = chosen
    return points[moves.allows_together(points, row)]
