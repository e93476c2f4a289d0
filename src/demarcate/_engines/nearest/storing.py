"""Hold answers that were found in float64 to what the model says in the columns' own types."""

import numpy as np

from demarcate._engines.asking import codes_or_refused
from demarcate._engines.nearest.answers import BOUNDED, NO_CLASS, UNKNOWN, Answers
from demarcate._engines.nearest.mending import mended
from demarcate._forms.moves import Moves
from demarcate._forms.predictor import Predictor
from demarcate._types import Array

_NUDGES = (0, 2, 16, 128, 1024, 2**15, 2**20, 2**25)
"""How much further each change goes, in units of float32's rounding."""

_MOST_OPTIMAL_NUDGE = 1024

_SPARE_OF_VALUE, _SPARE_OF_SPREAD = 4, 64
"""And how much further still, since a model sums in another order for other places in a batch."""

_EPSILON = float(np.finfo(np.float32).eps)


def store(predictor: Predictor, moves: Moves, spread: Array, values: Array, answers: Answers) -> None:
    """Lengthen each change in `answers` until the model, computing in the columns' own type, confirms it.

    `spread` is how far each column was seen to vary. Where that is 0 the row's own values stand in, since no
    other number is known to be in the column's units.
    """
    own = predictor.codes(values)
    lost = own != answers.own  # such a row lies within rounding of the boundary, so nothing about it stands
    answers.own[:], answers.lower[lost] = own, 0.0
    rows = np.flatnonzero(np.isfinite(answers.distance) & ~lost)
    for nudge in _NUDGES:
        points, old = answers.points[rows], values[rows]
        # A step from the row may lie a hair beyond its own float32, and would be lengthened by a whole further step.
        points = np.where(moves.from_row, moves.on_grid(points, np.rint, old), points)
        with np.errstate(invalid="ignore"):
            outward = np.nan_to_num(np.sign(points - old)) * ~moves.categorical
            outward *= (moves.step == 0) | (nudge > _MOST_OPTIMAL_NUDGE)
            usual = np.where(spread > 0, spread, np.maximum(np.abs(old) / 4, np.abs(points - old)))
            enough = nudge * np.maximum(np.abs(points), usual)
            spare = enough + _SPARE_OF_VALUE * np.abs(points) + _SPARE_OF_SPREAD * usual
            both = [np.where(outward != 0, points + outward * _EPSILON * each, points) for each in (enough, spare)]
        barely, points = (mended(moves, moves.outward_on_grid(each, old), old) for each in both)
        barely_codes, codes = np.split(codes_or_refused(predictor, np.vstack([barely, points])), 2)
        won = (codes >= 0) & (codes == barely_codes) & moves.reached(codes, own[rows])
        won &= moves.allows_together(points, old)
        answers.points[rows[won]], answers.codes[rows[won]] = points[won], codes[won]
        answers.distance[rows[won]] = moves.distance(points[won], old[won])
        if nudge > _MOST_OPTIMAL_NUDGE:
            answers.status[rows] = BOUNDED
        if not len(rows := rows[~won]):
            break
    lost[rows] = True
    answers.points[lost], answers.codes[lost] = np.nan, NO_CLASS
    answers.distance[lost], answers.status[lost] = np.inf, UNKNOWN
    # A step from the row ends on the nearest float32, which may be nearer than the step that the bound counted.
    rounded = np.intersect1d(moves.float32, np.flatnonzero(moves.from_row))
    blur = np.nansum(_EPSILON * np.abs(answers.points[:, rounded]) / moves.scale[rounded], axis=1)
    answers.lower[:] = np.clip(answers.lower - blur, 0.0, answers.distance)


def withdraw_misread_rows(predictor: Predictor, values: Array, answers: Answers) -> None:
    """A row may have another class as integers than as floats, as when LightGBM rounds it. Then nothing stands."""
    own = predictor.codes(values)
    misread = answers[rows := np.flatnonzero(own != answers.own)]
    misread.clear(own[rows])
    answers[rows] = misread
