"""The perceptron's rule, as a kernel that can pause after any row.

Weights are in the user's units, with the bias last. Stepping along `(x - centre) * gain`, where the gain
is one over the column's variance, equals the textbook rule on standardised rows without making those
rows. `starts` and `columns` are None for a dense table, and else a CSR matrix's.
"""

import math
from typing import Any

from numba import uint64

from demarcate._jit import helper, inlined, kernel, prefetch, summing_helper
from demarcate._types import Array

EPOCH, POSITION, VISITS, UPDATES, MISTAKES, RIVAL_ERRORS, FEWEST_ERRORS, ROW, CONVERGED, SEED = range(10)
"""Positions in `state`. MISTAKES and RIVAL_ERRORS count within the epoch, and ROW is the last one updated."""
CURRENT, RIVAL, BEST, LAG = range(4)
"""The rows of `weights`. RIVAL is where the epoch started, and LAG sums each step times when it was taken."""
KEEP_LAST, KEEP_BEST, KEEP_AVERAGE = range(3)

SMALL_TABLE, EARLY_EPOCHS = 500, 100
"""With this few rows, and this early, every update is a candidate for the best weights."""

_WIDE = 128
_ROWS_AHEAD, _BYTES_AHEAD = 16, 4096


@kernel
def train(
    X: Array,
    starts: Any,
    columns: Any,
    signs: Array,
    centre: Array,
    gain: Array,
    weights: Array,
    order: Array,
    state: Array,
    rate: float,
    shuffle: bool,
    keep: int,
    stop: tuple[int, int, int],
) -> float:
    """Go on until an epoch has no mistakes, or until `stop`: (epoch, visits, updates). Returns the last score."""
    current, rival, score = weights[CURRENT], weights[RIVAL], 0.0
    wide, fresh, group = starts is None and X.shape[1] >= _WIDE, False, (0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0)
    ahead = max(min(_BYTES_AHEAD // X.strides[0], _ROWS_AHEAD), 4) if shuffle or X.strides[0] >= 64 else 0
    while state[EPOCH] < stop[0] and state[VISITS] < stop[1] and not state[CONVERGED]:
        if state[POSITION] == 0:
            state[MISTAKES] = state[RIVAL_ERRORS] = 0
            _assign(rival, current)
            if shuffle:
                _shuffle(order, state)
        first, visits, rival_errors = state[POSITION], state[VISITS], 0
        end = min(len(order), first + stop[1] - visits)
        for position in range(first, end):
            row = uint64(order[uint64(position)])
            if starts is None and ahead and position + ahead < end:
                _fetch(X, signs, uint64(order[uint64(position + ahead)]))
            place = (position - first) % 4
            if wide and place == 0:
                fresh = position + 4 <= end
                if fresh:
                    group = _four_scores(X, order[position:], current, rival)
            if fresh:
                score, rival_score = group[place], group[4 + place]
            else:
                score, rival_score = _scores(X, starts, columns, row, current, rival)
            sign = signs[row]
            rival_errors += (rival_score > 0) != (sign > 0)
            if not 0 < sign * score < math.inf:  # NaN and infinity get into the weights, where callers see them
                fresh = False
                # The rule: w += y·x, b += y.
                _add_row(X, starts, columns, row, centre, gain, current, rate * sign)
                if keep == KEEP_AVERAGE:
                    _add_row(
                        X, starts, columns, row, centre, gain, weights[LAG], rate * sign * (visits + position - first)
                    )
                elif keep == KEEP_BEST and len(order) <= SMALL_TABLE and state[EPOCH] < EARLY_EPOCHS:
                    _offer(weights, current, _errors(X, starts, columns, signs, current), state)
                state[MISTAKES], state[UPDATES], state[ROW] = state[MISTAKES] + 1, state[UPDATES] + 1, row
                if state[UPDATES] == stop[2]:
                    end = position + 1
                    break
        state[VISITS], state[POSITION] = visits + end - first, end % len(order)
        state[RIVAL_ERRORS] += rival_errors
        if end == len(order):
            _offer(weights, rival, state[RIVAL_ERRORS], state)
            state[EPOCH], state[CONVERGED] = state[EPOCH] + 1, state[MISTAKES] == 0
        if state[UPDATES] == stop[2]:
            break
    return score


@summing_helper
def _scores(X: Array, starts: Any, columns: Any, row: int, one: Array, other: Array) -> tuple[float, float]:
    """A row's score under two sets of weights. The second is nearly free, since memory is the bottleneck."""
    first = second = 0.0
    if starts is None:
        if X.shape[1] == 2:  # too short for a vectorised loop to repay its set-up
            x, y = X[row, 0], X[row, 1]
            return x * one[0] + y * one[1] + one[2], x * other[0] + y * other[1] + other[2]
        for j in range(X.shape[1]):
            first += X[row, j] * one[j]
            second += X[row, j] * other[j]
    else:
        for k in range(starts[row], starts[row + uint64(1)]):
            first += X[0, k] * one[columns[k]]
            second += X[0, k] * other[columns[k]]
    return first + one[-1], second + other[-1]


@summing_helper
def _four_scores(X: Array, rows: Array, one: Array, other: Array) -> tuple[float, ...]:
    """The next four rows' scores, good until the next update. Memory delivers four streams faster than one."""
    p, q, r, s = X[rows[0]], X[rows[1]], X[rows[2]], X[rows[3]]
    a = b = c = d = e = f = g = h = 0.0
    for j in range(X.shape[1]):
        a, b, c, d = a + p[j] * one[j], b + q[j] * one[j], c + r[j] * one[j], d + s[j] * one[j]
        e, f, g, h = e + p[j] * other[j], f + q[j] * other[j], g + r[j] * other[j], h + s[j] * other[j]
    own, rival = one[-1], other[-1]
    return a + own, b + own, c + own, d + own, e + rival, f + rival, g + rival, h + rival


@summing_helper
def _add_row(
    X: Array, starts: Any, columns: Any, row: int, centre: Array, gain: Array, target: Array, step: float
) -> None:
    shift = 0.0
    if starts is None:
        for j in range(len(centre)):
            change = _change(X[row, j], centre[j], gain[j], step)
            target[j] += change
            shift += change * centre[j]
    else:
        for k in range(starts[row], starts[row + uint64(1)]):
            target[columns[k]] += step * X[0, k] * gain[columns[k]]
    target[-1] += step - shift


@inlined
def _change(x: float, centre: float, gain: float, step: float) -> float:
    """Apart from its caller, whose sums may be reordered, so that the subtraction comes first."""
    return step * (x - centre) * gain


@helper
def _errors(X: Array, starts: Any, columns: Any, signs: Array, weights: Array) -> int:
    errors = 0
    for row in range(len(signs)):
        errors += (_scores(X, starts, columns, uint64(row), weights, weights)[0] > 0) != (signs[row] > 0)
    return errors


@helper
def _offer(weights: Array, candidate: Array, errors: int, state: Array) -> None:
    if errors <= state[FEWEST_ERRORS]:
        state[FEWEST_ERRORS] = errors
        _assign(weights[BEST], candidate)


@helper
def _assign(target: Array, source: Array) -> None:
    for j in range(len(source)):
        target[j] = source[j]


@inlined
def _fetch(X: Array, signs: Array, row: int) -> None:
    """Ask for a row before it is needed: in random order, waiting for memory is most of the work."""
    prefetch(signs.ctypes.data + row)
    for offset in range(0, min(X.strides[0], 512), 64):
        prefetch(X.ctypes.data + row * uint64(X.strides[0]) + uint64(offset))


@helper
def _shuffle(order: Array, state: Array) -> None:
    """Fisher and Yates's shuffle, with the top bits of Knuth's linear congruential generator."""
    seed = uint64(state[SEED])
    for last in range(len(order) - 1, 0, -1):
        seed = seed * uint64(6364136223846793005) + uint64(1442695040888963407)
        chosen = (seed >> uint64(32)) * uint64(last + 1) >> uint64(32)
        order[last], order[chosen] = order[chosen], order[last]
    state[SEED] = seed


@kernel
def sum_columns(X: Array, sums: Array, squares: Array) -> None:
    """Sum each column's offsets from the first row, and their squares, in one pass and with no copy."""
    for row in range(len(X)):
        for j in range(len(sums)):
            offset = X[row, j] - X[0, j]
            sums[j] += offset
            squares[j] += offset * offset
