"""Confirm a witness with the user's model, and put it in few digits."""

import numpy as np

from demarcate._engines.asking import codes_or_refused
from demarcate._engines.review.questions import Question
from demarcate._types import Array

_MOST_DIGITS = 7
_MOST_ROUNDED = 30


def confirmed(question: Question, pairs: Array) -> Array:
    """Marks the pairs of rows that are of the kind asked for, and that the model shows the thing for."""
    first, second = (codes_or_refused(each, pairs[:, side]) for side, each in enumerate(question.predictors))
    change = np.nan_to_num(pairs[:, 1] - pairs[:, 0])
    fitting = ~np.delete(change, list(question.columns), axis=1).any(axis=1) & (question.direction * change >= 0).all(
        axis=1
    )
    return np.asarray(fitting & (first >= 0) & (second >= 0) & question.shown_by(first, second))


def rounded(question: Question, pair: Array, first_is_real: bool) -> Array:
    """Each number in turn takes the fewest digits that keep the pair a witness within the domain."""
    moves, pair = question.moves, pair.copy()
    low, high = moves.box(pair)
    for position in moves.numbers[moves.step[moves.numbers] == 0][:_MOST_ROUNDED].tolist():
        same = pair[0, position] == pair[1, position]
        for sides in [[0, 1]] if same else [[0], [1]]:
            value = pair[sides[0], position]
            if (first_is_real and 0 in sides) or not np.isfinite(value) or float(f"{value:.5g}") == value:
                continue
            size = int(np.floor(np.log10(max(abs(value), moves.scale[position] / 100))))
            numbers = [
                round(rounding(value * 10.0**places) / 10.0**places, places)
                for places in range(2 - size, _MOST_DIGITS - size)
                for rounding in (np.rint, np.ceil, np.floor)
            ]
            tried = np.tile(pair, (len(numbers), 1, 1))
            tried[:, sides, position] = np.array(numbers)[:, None]
            inside = ((tried >= low) & (tried <= high))[:, :, position].all(axis=1)
            stored = tried.copy()
            stored[:, :, moves.float32] = tried[:, :, moves.float32].astype(np.float32)
            good = inside & confirmed(question, tried) & (confirmed(question, stored) if len(moves.float32) else True)
            pair = tried[good.argmax()] if good.any() else pair
    return pair
