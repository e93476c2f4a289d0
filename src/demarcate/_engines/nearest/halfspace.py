"""Closed forms for linear scores of number columns."""

import numpy as np

from demarcate._engines.nearest import halfspace_kernels as kernels
from demarcate._engines.nearest.answers import OPTIMAL, Answers
from demarcate._engines.nearest.effects import InputEffects
from demarcate._forms.linear import Linear
from demarcate._jit import frozen
from demarcate._types import Array

DUAL_NORM = {1: np.inf, 2: 2, np.inf: 1}
_FEW_CELLS = 5000


def shortest_moves(slopes: Array, needs: Array, low: Array, high: Array, norm: float) -> Array:
    """For each row of slopes, the shortest move from `low` to `high` that gains its need, or all that it can."""
    ends = np.where(slopes > 0, np.maximum(high, 0), np.where(slopes < 0, np.minimum(low, 0), 0.0))
    moves, run = np.empty(slopes.shape), kernels.shortest_moves.for_job(small=slopes.size <= _FEW_CELLS, in_parts=True)
    run(*map(np.ascontiguousarray, (slopes, needs, ends)), float(norm), moves)
    return moves


class ClosedForm:
    """Nearest points of a linear model when only continuous numbers move."""

    def __init__(self, effects: InputEffects, form: Linear) -> None:
        predictor, moves, slopes = effects.predictor, effects.moves, effects.compact_slopes
        self.predictor, self.moves, self.form = predictor, moves, form
        on_columns, heaviest = np.zeros((len(form.bias), len(moves.scale))), np.abs(form.weights).max(axis=0)
        on_columns[:, moves.numbers] = form.weights @ slopes
        sizes = np.r_[np.zeros(len(moves.scale)), effects.constant_size(heaviest, form.bias)]
        sizes[moves.numbers] = heaviest @ abs(slopes)
        rounding = 8 * predictor.classifier.epsilon * np.sqrt(8 + len(heaviest)) * sizes
        self.scores = kernels.Scores(on_columns * moves.scale, np.full((len(form.bias),) * 2, np.nan), rounding)

    def solve(self, values: Array, answers: Answers) -> Array:
        """Fill in `answers` by the form alone, and mark the rows that need a more general method."""
        moves, form, predictor = self.moves, self.form, self.predictor
        inputs = predictor.inputs(values) if predictor.classifier.features.steps else values
        leads = inputs @ (form.weights[1:] - form.weights[0]).T
        leads += form.bias[1:] - form.bias[0]
        columns = (moves.low, moves.high, moves.usual_low, moves.usual_high, moves.direction, moves.scale)
        low, high, usual_low, usual_high, direction, scale = np.array(columns, dtype=float)
        limits = kernels.Limits(
            low, high, usual_low, usual_high, direction, scale, float(moves.norm), moves.limited, moves.target
        )
        scratch = kernels.Scratch(*np.empty((3, len(scale))), *np.empty((2, len(form.bias))))
        found = kernels.Found(answers.points, answers.distance, answers.lower, answers.own, answers.codes)
        run = kernels.nearest_by_scores.for_job(small=leads.size * len(scale) <= _FEW_CELLS, in_parts=True)
        run(frozen(np.ascontiguousarray(values)), leads, self.scores, limits, scratch, found)
        answers.status[:] = OPTIMAL
        return np.asarray((answers.own < 0) | (answers.codes < 0))
