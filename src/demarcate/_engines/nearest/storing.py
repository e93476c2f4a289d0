"""Take points that were solved for in float64 to values that float32 columns can hold."""

import numpy as np

from demarcate._engines.asking import codes_or_refused
from demarcate._engines.nearest.answers import BOUNDED, NO_CLASS, UNKNOWN, Answers
from demarcate._engines.nearest.mending import mended
from demarcate._forms.moves import Moves
from demarcate._forms.view import Predictor
from demarcate._types import Array

_NUDGES = (0, 2, 16, 128, 1024, 32768)
"""How much further each change goes, in units of float32's rounding. The last is too far to count as optimal."""


def store(predictor: Predictor, moves: Moves, spread: Array, values: Array, answers: Answers) -> None:
    """Lengthen each change in `answers` until the model, computing in the columns' own type, confirms it."""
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
            outward *= (moves.step == 0) | (nudge == _NUDGES[-1])
            further = points + outward * nudge * np.finfo(np.float32).eps * np.maximum(np.abs(points), spread)
        points = mended(moves, moves.outward_on_grid(np.where(outward != 0, further, points), old), old)
        codes = codes_or_refused(predictor, points)
        won = (codes >= 0) & moves.reached(codes, own[rows]) & moves.allows_together(points, old)
        answers.points[rows[won]], answers.codes[rows[won]] = points[won], codes[won]
        answers.distance[rows[won]] = moves.distance(points[won], old[won])
        if nudge == _NUDGES[-1]:
            answers.status[rows] = BOUNDED
        if not len(rows := rows[~won]):
            break
    lost[rows] = True
    answers.points[lost], answers.codes[lost] = np.nan, NO_CLASS
    answers.distance[lost], answers.status[lost] = np.inf, UNKNOWN
