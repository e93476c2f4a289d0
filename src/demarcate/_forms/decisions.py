"""From a signal to the simplest one that decides alike."""

import numpy as np

from demarcate._forms.curves import Isotonic, Log, LogOdds, Sigmoid
from demarcate._forms.signals import ROUNDING, Bent, Member, Mix, Shares, Signal, Softmax, members_of, mix
from demarcate._forms.trees import Trees
from demarcate._types import Array

_SATURATION = 18.0
"""Beyond this, sigmoids are so close to 1 that rounding makes them tie."""


def past_threshold(signal: Signal, threshold: float, first: bool, probability: bool) -> Mix:
    """The second class's lead when it needs to reach `threshold`, or with `first` when the first class does."""
    if not first:
        return lead_over(signal, threshold, reaching=True)
    if not probability:
        return lead_over(signal, -threshold, reaching=False)
    # A plateau may lie at the last number whose complement still rounds to the threshold.
    level = 1 - threshold + (threshold - np.nextafter(threshold, 0)) / 2
    return lead_over(signal, level if 1 - level >= threshold else np.nextafter(level, 0), reaching=False)


def lead_over(signal: Signal, level: float, reaching: bool, error: float = 0.0) -> Mix:
    """A signal that is positive where this one is above `level`, or with `reaching` is at least that.

    A curve that never falls only moves the level, so it is taken off. `error` is how far rounding may move the level.
    """
    if isinstance(signal, Bent) and isinstance(signal.curve, Sigmoid | LogOdds | Isotonic):
        crossing, slope = signal.curve.crossing(level, reaching)
        return lead_over(signal.source, crossing, reaching, (error + signal.error) / slope)
    if isinstance(signal, Mix) and [source.width for source in signal.sources] == [1]:
        ((source, matrix),) = signal.terms.items()
        if factor := matrix.item():
            level, error = (level - signal.bias.item()) / factor, (error + signal.error) / abs(factor)
            return mix([(lead_over(source, level, reaching == (factor > 0), error), np.sign(factor))])
        level = -np.inf if signal.bias.item() > level or (reaching and signal.bias.item() == level) else np.inf
    if np.isinf(level):  # one class everywhere
        nothing: dict[Signal, Array] = {member: np.zeros((1, member.width)) for member in members_of(signal)}
        return Mix(nothing, np.array([-np.sign(level)]))
    return mix([(signal, 1.0)], -level, error)


def most_probable(probabilities: Signal) -> Mix:
    """Scores for the choice of the most probable class. Of two classes, the signal has only the second's."""
    return lead_over(probabilities, 0.5, reaching=False) if probabilities.width == 1 else _ranking(probabilities)


def _ranking(signal: Signal, error: float = 0.0) -> Mix:
    """Without the steps that keep the numbers in order. Numbers within `error` of the highest may tie with it."""
    if isinstance(signal, Softmax):  # the highest share is at least one in `width`
        return _ranking(signal.source, (error + signal.error) * signal.width)
    if isinstance(signal, Shares):
        return _ranking(signal.source, (error + ROUNDING) * signal.width)
    if isinstance(signal, Bent) and isinstance(signal.curve, Log):
        return _ranking(signal.source, error + signal.error * signal.width)
    if isinstance(signal, Bent) and isinstance(signal.curve, Sigmoid) and (top := _top(signal.source)) < _SATURATION:
        return _ranking(signal.source, (error + signal.error) * (3 + np.exp(top)))
    if isinstance(signal, Mix) and len(signal.terms) == 1 and not signal.bias.any():
        ((source, matrix),) = signal.terms.items()
        if (factor := matrix[0, 0]) > 0 and np.array_equal(matrix, factor * np.eye(source.width)):
            return _ranking(source, (error + signal.error) / factor)
    return mix([(signal, 1.0)], error=error)


def _top(signal: Signal) -> float:
    """A bound on the numbers of a sum of trees' scores, and infinity for any other signal."""
    whole = mix([(signal, 1.0)])
    top = whole.bias
    for source, matrix in whole.terms.items():
        if not (isinstance(source, Member) and isinstance(source.form, Trees)):
            return np.inf
        top = top + np.abs(matrix).sum(axis=1) * source.form.score_size()
    return float(top.max())
