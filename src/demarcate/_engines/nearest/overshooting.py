"""Whether a person who changes more than was advised could lose the class that the advice gains."""

import numpy as np

from demarcate._engines.asking import REFUSED, codes_or_refused
from demarcate._forms.features import AFFINE
from demarcate._forms.moves import ANY_OTHER, Moves
from demarcate._forms.predictor import Predictor
from demarcate._types import Array

_MULTIPLES = np.array([0.05, 0.1, 0.25, 0.5, 1, 2, 4, 9])
"""Further steps, as multiples of the advised change."""
_SHARES = np.arange(1, 17) / 16
"""Further steps, as shares of the way to the edge of the domain."""
_MOST_TRIED_ALONE = 3


def can_overshoot(predictor: Predictor, moves: Moves, values: Array, points: Array, own: Array) -> Array:
    """Marks the rows for which the model takes the flip back at a legal point further on.

    The changed numbers are taken further together, and also each alone if they are few.
    """
    found = np.zeros(len(values), dtype=bool)
    if _never_turns_back(predictor, moves):
        return found
    with np.errstate(invalid="ignore"):
        changes = np.where(moves.categorical, 0.0, np.nan_to_num(points - values))
    rows, directions = _directions(changes)
    for batch in predictor.batches(len(rows) * (tries := len(_MULTIPLES) + len(_SHARES))):
        part = slice(batch.start // tries, batch.stop // tries)
        further = _further(moves, values[rows[part]], points[rows[part]], directions[part])
        owners = rows[part].repeat(tries)
        further = further.reshape(len(owners), values.shape[1])
        asked = ~moves.rules.broken(further).any(axis=1)
        codes = codes_or_refused(predictor, further[asked])
        found[owners[asked][(codes != REFUSED) & ~moves.reached(codes, own[owners[asked]])]] = True
    return found


def _never_turns_back(predictor: Predictor, moves: Moves) -> bool:
    """A linear model's class is convex, and only a limit forces a change that works against the flip."""
    classifier, shapes = predictor.classifier, predictor.lineage.shapes
    leaves_one_class = moves.target == ANY_OTHER or len(classifier.classes) == 2
    free = not (np.isfinite([moves.low[moves.numbers], moves.high[moves.numbers]]).any() or len(moves.rules))
    if classifier.linear is None or not (leaves_one_class and free):
        return False
    return not classifier.features.steps or bool(shapes[:, moves.numbers].max(initial=0) <= AFFINE)


def _directions(changes: Array) -> tuple[Array, Array]:
    """The changes to take further, and the row of each."""
    counts = np.count_nonzero(changes, axis=1)
    together = np.flatnonzero(counts)
    rows, columns = np.nonzero(changes * ((counts > 1) & (counts <= _MOST_TRIED_ALONE))[:, None])
    alone = np.zeros((len(rows), changes.shape[1]))
    alone[np.arange(len(rows)), columns] = changes[rows, columns]
    return np.r_[together, rows], np.vstack([changes[together], alone])


def _further(moves: Moves, values: Array, points: Array, directions: Array) -> Array:
    """For each direction, legal points beyond its point."""
    low, high = moves.box(values)
    with np.errstate(all="ignore"):
        room = np.where(directions != 0, (np.where(directions > 0, high, low) - points) / directions, 0.0)
    edge = np.minimum(room, np.where(np.isinf(room), _MULTIPLES[-1], np.inf)).max(axis=1, keepdims=True)
    steps = np.hstack([np.tile(_MULTIPLES, (len(points), 1)), edge * _SHARES])
    return moves.legal(points[:, None] + steps[:, :, None] * directions[:, None], values[:, None])
