"""The exact value of a column at which a split switches sides, found through the real transform."""

from collections.abc import Callable

import numpy as np

from demarcate._types import Array

_NEAR = np.array([-3, -1, 0, 1, 3])
_PROBES_PER_ROUND = 8192
_ROUNDINGS = 4
"""How many floats, at the size of the line's ends, the guess on a straight line may be off."""


def switching_points(
    transform: Callable[[Array, Array], Array],
    inputs: Array,
    thresholds: Array,
    ends: Array,
    end_inputs: Array,
    line: tuple[Array, Array] | None = None,
) -> Array:
    """For splits on `inputs` that are monotone in a column, the last value of the column before each switches.

    `transform(values, wanted)` gives the wanted inputs for values of the column. `end_inputs` are all the
    inputs at the column's two `ends`, between which every split must switch. Where inputs have different columns,
    `ends` has the shape of `end_inputs`. The first guess is on the straight line between the ends, or between
    the two values and their inputs in `line`.
    """
    levels, level = np.unique(thresholds, return_inverse=True)
    distinct, position = np.unique(inputs * len(levels) + level, return_inverse=True)
    inputs, thresholds = distinct // len(levels), levels[distinct % len(levels)]
    wanted, column = np.unique(inputs, return_inverse=True)
    if not len(inputs):
        return thresholds
    start, (line_ends, line_inputs) = end_inputs[0, inputs], line or (ends, end_inputs)
    (low, high), (one, other) = (pair[:, inputs] if pair.ndim == 2 else pair for pair in (ends, line_ends))

    def has_switched(splits: Array, values: Array) -> Array:
        seen = transform(values.ravel(), wanted).reshape(*values.shape, -1)[np.arange(len(splits)), :, column[splits]]
        return (seen <= thresholds[splits, None]) != (start <= thresholds)[splits, None]

    with np.errstate(all="ignore"):
        guess = one + (thresholds - line_inputs[0, inputs]) / np.diff(line_inputs[:, inputs], axis=0)[0] * (other - one)
        error = _ROUNDINGS * np.spacing(np.maximum(np.abs(one), np.abs(other)))
        around = np.nan_to_num([guess - error, guess, guess + error]).clip(low, high)
    return _last_before_switch(has_switched, around, low, high)[position]


def _last_before_switch(has_switched: Callable[[Array, Array], Array], around: Array, low: Array, high: Array) -> Array:
    """For each split, the last float64 in [low, high) at which it has not yet switched.

    `has_switched(splits, values)` takes positions of splits and a row of values for each. It must be false at `low` and
    true at `high`. `around` has three rows: a guess in the middle, and the range that the answer most likely lies in.
    """
    least, guess, most = _ordinal(around)
    before, after = (_ordinal(np.broadcast_to(end, guess.shape)) for end in (low, high))
    open_splits, probes = np.arange(len(guess)), np.column_stack([least, guess[:, None] + _NEAR, most])
    first_round = True
    while len(open_splits):
        probes = np.clip(probes, before[open_splits, None], after[open_splits, None])
        switched = has_switched(open_splits, _float(probes))
        after[open_splits] = np.where(switched, probes, after[open_splits, None]).min(axis=1)
        unswitched = ~switched & (probes < after[open_splits, None])
        before[open_splits] = np.where(unswitched, probes, before[open_splits, None]).max(axis=1)
        open_splits = open_splits[before[open_splits] + 1 < after[open_splits]]
        fan = int(np.clip(_PROBES_PER_ROUND // max(len(open_splits), 1), 7, 1023))
        if first_round and ((before < least) | (after > most))[open_splits].any():
            # Most guesses that miss are still close, so step away from them geometrically.
            strides = np.unique(np.geomspace(1, 2.0**61, (fan + 1) // 2 + 4).astype(np.int64))
            probes = guess[open_splits, None] + np.r_[-strides, -2, 2, strides, -8, 8, -32, 32]
        else:
            gaps = after[open_splits] // (fan + 1) - before[open_splits] // (fan + 1)
            probes = before[open_splits, None] + np.maximum(gaps, 1)[:, None] * np.arange(1, fan + 1)
        first_round = False
    return _float(before)


def _ordinal(values: Array) -> Array:
    """Number the floats in their order, so that neighbours differ by one."""
    bits = np.ascontiguousarray(values, dtype=float).view(np.int64)
    return np.where(bits < 0, np.iinfo(np.int64).min - bits, bits)


def _float(ordinals: Array) -> Array:
    return np.where(ordinals < 0, np.iinfo(np.int64).min - ordinals, ordinals).view(float)
