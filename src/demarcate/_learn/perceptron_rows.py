"""Score and add the perceptron's rows as fast as memory delivers them.

`sparse` is None for a dense table, and else a CSR matrix's row starts and columns.
"""

import math
from typing import Any, NamedTuple

from numba import uint64

from demarcate._jit import helper, inlined, kernel, summing_helper
from demarcate._jit.prefetch import prefetch
from demarcate._types import Array

_WIDE = 128
_ROWS_AHEAD, _BYTES_AHEAD = 16, 4096


class TrainingRows(NamedTuple):
    """For a sparse table `X` is one row of its stored values. Rows are visited in `order`, and fetched `ahead`.

    Stepping along `(x - centre) * gain`, where the gain is one over the column's variance, equals the
    textbook rule on standardised rows without making those rows.
    """

    X: Array
    signs: Array
    centre: Array
    gain: Array
    order: Array
    ahead: int


def rows_ahead(X: Array, shuffled: bool) -> int:
    """Narrow rows in their own order arrive in time by themselves."""
    return max(min(_BYTES_AHEAD // (X.strides[0] or 1), _ROWS_AHEAD), 4) if shuffled or X.strides[0] >= 64 else 0


@inlined
def next_mistake(
    rows: TrainingRows, sparse: Any, weights: Array, rival: Array, first: int, end: int
) -> tuple[int, float, int]:
    """The first position before `end` whose row is a mistake, its score, and the rival's errors up to there.

    NaN and infinity count as mistakes, so that they get into the weights, where callers see them.
    """
    X, signs, order, ahead = rows.X, rows.signs, rows.order, rows.ahead
    wide = sparse is None and X.shape[1] >= _WIDE
    rival_errors, grouped, group = 0, False, (0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0)
    for position in range(first, end):
        row, place = uint64(order[uint64(position)]), position & 3
        if sparse is None and ahead and position + ahead < end:
            _fetch(X, signs, uint64(order[uint64(position + ahead)]))
        if wide and place == 0:
            grouped = position + 4 <= end
            if grouped:
                group = _four_scores(X, order[position:], weights, rival)
        if grouped:
            score, rival_score = group[place], group[4 + place]
        else:
            score, rival_score = _scores(X, sparse, row, weights, rival)
        rival_errors += (rival_score > 0) != (signs[row] > 0)
        if not 0 < signs[row] * score < math.inf:
            return position, score, rival_errors
    return end, 0.0, rival_errors


@summing_helper
def add_row(rows: TrainingRows, sparse: Any, row: Any, step: float, weights: Array) -> None:
    """w += step·x and b += step, for the standardised row."""
    X, centre, gain, shift = rows.X, rows.centre, rows.gain, 0.0
    if sparse is None:
        for j in range(len(centre)):
            change = _change(X[row, j], centre[j], gain[j], step)
            weights[j] += change
            shift += change * centre[j]
    else:
        starts, columns = sparse
        for k in range(starts[row], starts[row + uint64(1)]):
            weights[columns[k]] += step * X[0, k] * gain[columns[k]]
    weights[-1] += step - shift


@helper
def count_errors(rows: TrainingRows, sparse: Any, weights: Array) -> int:
    errors = 0
    for row in range(len(rows.signs)):
        errors += (_scores(rows.X, sparse, uint64(row), weights, weights)[0] > 0) != (rows.signs[row] > 0)
    return errors


@kernel
def sum_columns(X: Array, sums: Array, squares: Array) -> None:
    """Sum each column's offsets from the first row, and their squares, in one pass and with no copy."""
    for row in range(len(X)):
        for j in range(len(sums)):
            offset = X[row, j] - X[0, j]
            sums[j] += offset
            squares[j] += offset * offset


@summing_helper
def _scores(X: Array, sparse: Any, row: Any, one: Array, other: Array) -> tuple[float, float]:
    """A row's score under two sets of weights. The second is nearly free, since memory is the bottleneck."""
    first = second = 0.0
    if sparse is None:
        if X.shape[1] == 2:  # too short for a vectorised loop to repay its set-up
            x, y = X[row, 0], X[row, 1]
            return x * one[0] + y * one[1] + one[2], x * other[0] + y * other[1] + other[2]
        for j in range(X.shape[1]):
            first += X[row, j] * one[j]
            second += X[row, j] * other[j]
    else:
        starts, columns = sparse
        for k in range(starts[row], starts[row + uint64(1)]):
            first += X[0, k] * one[columns[k]]
            second += X[0, k] * other[columns[k]]
    return first + one[-1], second + other[-1]


@summing_helper
def _four_scores(X: Array, rows: Array, one: Array, other: Array) -> Any:
    """The next four rows' scores, good until the next update. Memory delivers four streams faster than one."""
    p, q, r, s = X[rows[0]], X[rows[1]], X[rows[2]], X[rows[3]]
    a = b = c = d = e = f = g = h = 0.0
    for j in range(X.shape[1]):
        a, b, c, d = a + p[j] * one[j], b + q[j] * one[j], c + r[j] * one[j], d + s[j] * one[j]
        e, f, g, h = e + p[j] * other[j], f + q[j] * other[j], g + r[j] * other[j], h + s[j] * other[j]
    own, rival = one[-1], other[-1]
    return a + own, b + own, c + own, d + own, e + rival, f + rival, g + rival, h + rival


@inlined
def _change(x: float, centre: float, gain: float, step: float) -> float:
    """Apart from its caller, whose sums may be reordered, so that the subtraction comes first."""
    return step * (x - centre) * gain


@inlined
def _fetch(X: Array, signs: Array, row: int) -> None:
    """Ask for a row before it is needed: in random order, waiting for memory is most of the work."""
    prefetch(signs.ctypes.data + row)
    for offset in range(0, min(X.strides[0], 512), 64):
        prefetch(X.ctypes.data + row * uint64(X.strides[0]) + uint64(offset))
