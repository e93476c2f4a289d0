"""How far past a boundary a point must lie to survive the model's rounding, and when that is too far to be optimal."""

import numpy as np

from demarcate._engines.nearest.answers import BOUNDED, OPTIMAL, Answers
from demarcate._forms.classifier import Classifier
from demarcate._forms.moves import Moves
from demarcate._types import Array

_SHARE_OF_BOUND, _SHARE_OF_ROW = 1e-2, 1e-3


def least_size(classifier: Classifier, usual: Array | float) -> Array:
    """The least size of a score that a margin reckons with, if its terms have this `usual` size.

    A sigmoid or softmax rounds as if a score were 1, however small it is. Plain scores may be in any units.
    """
    squashed = list(classifier.scorers) == ["probability"]
    return np.where(squashed | np.equal(usual, 0), 1.0, np.minimum(usual, 1.0))


def withdraw_loose_optima(moves: Moves, spread: Array, values: Array, answers: Answers) -> None:
    """A point is only bounded if its margin shows beside both its bound and the row's numbers."""
    rows = np.flatnonzero(answers.distance > (1 + _SHARE_OF_BOUND) * answers.lower)
    if len(rows := rows[answers.status[rows] == OPTIMAL]):
        sizes = np.nansum(((np.abs(values[rows]) + spread) / moves.scale)[:, ~moves.categorical], axis=1)
        loose = (answers.distance[rows] - answers.lower[rows] > _SHARE_OF_ROW * sizes) & (sizes > 0)
        answers.status[rows[loose]] = BOUNDED
