"""Closed forms for linear scores of number columns."""

import numpy as np

from demarcate._engines.nearest import halfspace_kernels as kernels
from demarcate._engines.nearest.answers import OPTIMAL, Answers
from demarcate._forms.linear import Linear
from demarcate._forms.moves import Moves
from demarcate._forms.view import Predictor
from demarcate._jit import frozen
from demarcate._types import Array

DUAL_NORM = {1: np.inf, 2: 2, np.inf: 1}


def shortest_moves(slopes: Array, needs: Array, low: Array, high: Array, norm: float) -> Array:
    moves = np.empty(slopes.shape)
    ends = (
        np.array(np.broadcast_to(end, slopes.shape), order="C") for end in (np.minimum(low, 0), np.maximum(high, 0))
    )
    kernels.shortest_moves(np.ascontiguousarray(slopes), np.ascontiguousarray(needs), *ends, float(norm), moves)
    return moves


class ClosedForm:
    """`slopes` are the inputs' slopes along the number columns that move, and `origin` their values at zero."""

    def __init__(self, predictor: Predictor, moves: Moves, form: Linear, slopes: Array, origin: Array) -> None:
        self.predictor, self.moves, self.form = predictor, moves, form
        self.slopes = np.zeros((len(form.bias), len(moves.scale)))
        self.slopes[:, moves.numbers] = form.weights @ slopes
        heaviest = np.abs(form.weights).max(axis=0)
        self.sizes = np.r_[np.zeros(len(moves.scale)), heaviest @ np.abs(origin) + np.abs(form.bias).max() + 1]
        self.sizes[moves.numbers] = heaviest @ np.abs(slopes)
        self.sizes *= 8 * predictor.classifier.epsilon * np.sqrt(8 + len(heaviest))
        pairs = (self.slopes[None] - self.slopes[:, None]) * moves.scale
        self.rates = np.linalg.norm(pairs, DUAL_NORM[moves.norm], axis=2)
        steps = shortest_moves(
            pairs.reshape(self.rates.size, -1),
            np.ones(self.rates.size),
            np.array(-np.inf),
            np.array(np.inf),
            moves.norm,
        )
        self.steps = steps.reshape(pairs.shape) * moves.scale

    def solve(self, values: Array, answers: Answers) -> Array:
        """Fill in `answers` by the form alone, and mark the rows that need a more general method."""
        moves, form, predictor = self.moves, self.form, self.predictor
        inputs = predictor.inputs(values) if predictor.classifier.features.steps else values
        scores = inputs @ (form.weights[1:] - form.weights[0]).T
        scores += form.bias[1:] - form.bias[0]
        limits = np.array([moves.low, moves.high, moves.direction, moves.scale, moves.scale, moves.scale], dtype=float)
        tables = (
            self.slopes,
            self.sizes,
            self.rates,
            self.steps,
            limits,
            float(moves.norm),
            moves.limited,
            moves.target,
        )
        results = (answers.points, answers.distance, answers.lower, answers.own, answers.codes)
        kernels.nearest_by_scores(frozen(np.ascontiguousarray(values)), scores, *tables, *results)
        answers.status[:] = OPTIMAL

        unsettled = (answers.own < 0) | (answers.codes < 0)
        if moves.limited:
            unsettled |= ((values < moves.low) | (values > moves.high)).any(axis=1)
        return np.asarray(unsettled)
