"""Kernels that cut a window by a network's units.

Within a cell most units are always on or always off. Those are substituted away, so the network that a
cell hands to its halves holds the undecided units only, and shrinks as the cells do.

A task's payload is the number of units and of classes left, the activation pattern so far, and a row
for each unit and then each class. A row is its unit's or class's number, its count of weights, its
affine part a·u + b·v + c, and its weights on the outputs of the undecided units before it.
"""

import numpy as np

from demarcate._geometry.clipping import (
    CELLS,
    SPARE,
    TOP,
    UNDECIDED,
    copy,
    emit,
    next_task,
    push_halves,
    slack,
    span,
)
from demarcate._jit import helper, kernel, summing_helper
from demarcate._jit.lanes import lanes
from demarcate._types import Array

NUMBER, LENGTH, A, B, C, WEIGHTS = range(6)
"""The fields of a row."""
BITS_PER_WORD = 48
ROUNDING = 1e-14


@kernel
def cut_by_units(
    stack: Array, whole: Array, state: Array, vertices: Array, cells: Array, steps: Array, words: int
) -> None:
    """With pattern `words`, cut into linear pieces and record each. With none, cut into classes.

    `whole` is the stack seen as integers, and `steps` marks the units that are steps rather than ReLUs.
    """
    while True:
        start, cell_start, corners = next_task(stack, state, vertices, cells)
        if corners == 0:
            return
        size = state[TOP] - start + SPARE
        scratch = state[TOP] + size
        cell = stack[scratch : scratch + 3 * corners]
        copy(stack[cell_start : cell_start + 3 * corners], cell)
        new = stack[scratch + 3 * corners : scratch + size]
        solved = stack[scratch + size : scratch + 2 * size]
        bounds = stack[scratch + 2 * size : scratch + 4 * size]
        places = whole[scratch + 4 * size : scratch + 5 * size]

        scores, end, cut = _reduce(stack[start:cell_start], new, solved, bounds, places, cell, steps, words)
        state[TOP] = start
        a, b, c, label = new[cut + A], new[cut + B], new[cut + C], UNDECIDED
        if words == 0:
            end, label = _drop_losers(new, scores, end, solved, bounds, places, int(stack[start]) + 1, cell)
            if new[1] == 1:
                cut = 0
            elif cut == 0:
                cut, label, a, b, c = _contest(new[scores:end], label, cell)
        if cut:
            push_halves(stack, state, new[:end], cell, a, b, c)
        else:
            if words:
                copy(new[2:end], cells[state[CELLS], 2:])
            emit(state, vertices, cells, cell, label)


@helper
def _reduce(
    old: Array, new: Array, solved: Array, bounds: Array, places: Array, cell: Array, steps: Array, words: int
) -> tuple[int, int, int]:
    """Write to `new` the network that is left in the cell.

    Returns where its class rows start and end, and the row of the best unit to cut by, or 0 if none is left.
    For each unit that is kept, `bounds` gets an affine function with an error that enclose its output, and
    the range of its input. `places` gets the position of its row.
    """
    units, classes, stride = int(old[0]), int(old[1]), int(old[0]) + 1
    kept_rows, kept_old = places[:stride], places[stride : 2 * stride]
    kept_before, on_old, on_rows = places[2 * stride :], places[3 * stride :], places[4 * stride :]
    copy(old[: 2 + words], new)
    read = write = scores = 2 + words
    kept = on = used = cut = 0
    deepest = -1.0
    for index in range(units + classes):
        if index <= units:
            kept_before[index], scores = kept, write
        length = int(old[read + LENGTH])
        weights = old[read + WEIGHTS : read + WEIGHTS + length]
        row = new[write : write + WEIGHTS + (kept_before[length] if index < units else kept)]
        row[NUMBER], row[A], row[B], row[C] = old[read + NUMBER], old[read + A], old[read + B], old[read + C]
        row[LENGTH] = len(row) - WEIGHTS
        read += WEIGHTS + length
        for k in range(len(row) - WEIGHTS):
            row[WEIGHTS + k] = weights[kept_old[k]] if kept_old[k] < length else 0.0
        for k in range(on):
            if on_old[k] >= length:
                break
            if weights[on_old[k]] != 0:
                at = on_rows[k]
                _add_scaled(row[A:], weights[on_old[k]], solved[at + A : at + WEIGHTS + int(solved[at + LENGTH])])
        if index >= units:
            write += len(row)
            continue

        a, b, c, error = _enclose(row, bounds, stride)
        low, high = span(cell, a, b, c)
        low, high, zero, unit = low - error, high + error, slack(a, b), int(row[NUMBER])
        if high <= zero:
            continue
        if low >= -zero:
            if steps[unit]:
                row[LENGTH], row[A], row[B], row[C] = 0.0, 0.0, 0.0, 1.0
            copy(row[: WEIGHTS + int(row[LENGTH])], solved[used:])
            on_old[on], on_rows[on] = index, used
            on, used = on + 1, used + len(row)
            if words:
                new[2 + unit // BITS_PER_WORD] += 1 << (unit % BITS_PER_WORD)
            continue
        slope = 0.0 if steps[unit] else high / (high - low)
        gap = 0.5 if steps[unit] else -0.5 * slope * low
        bounds[kept], bounds[stride + kept], bounds[2 * stride + kept] = slope * a, slope * b, slope * c + gap
        bounds[3 * stride + kept], bounds[4 * stride + kept] = slope * error + gap, slope
        bounds[5 * stride + kept] = 2 * gap
        if error == 0:
            row[LENGTH] = 0.0
            depth = min(-low, high) ** 2 / (a * a + b * b)
            if not depth <= deepest:
                cut, deepest = write, depth
        kept_rows[kept], kept_old[kept] = write, index
        kept, write = kept + 1, write + WEIGHTS + int(row[LENGTH])
    new[0] = kept
    return scores, write, cut


@summing_helper
def _add_scaled(target: Array, factor: float, source: Array) -> None:
    for k in lanes(len(source)):
        target[k] += factor * source[k]


@summing_helper
def _enclose(row: Array, bounds: Array, stride: int) -> tuple[float, float, float, float]:
    """An affine function of the position, and how far the row's value can be from it."""
    weights = row[WEIGHTS:]
    along_u, along_v, constant, errors = bounds, bounds[stride:], bounds[2 * stride :], bounds[3 * stride :]
    a, b, c, error = row[A], row[B], row[C], 0.0
    for k in range(len(weights)):
        a += weights[k] * along_u[k]
        b += weights[k] * along_v[k]
        c += weights[k] * constant[k]
        error += abs(weights[k]) * errors[k]
    return a, b, c, error


@helper
def _drop_losers(
    new: Array, scores: int, end: int, scratch: Array, bounds: Array, rows: Array, stride: int, cell: Array
) -> tuple[int, int]:
    """Remove the classes that the likeliest one beats all over the cell. Returns the new end, and that class."""
    units, corners = int(new[0]), len(cell) // 3
    size = WEIGHTS + units
    u = v = 0.0
    for vertex in range(corners):
        u, v = u + cell[3 * vertex] / corners, v + cell[3 * vertex + 1] / corners
    best, top = scores, -np.inf
    for at in range(scores, end, size):
        a, b, c, _ = _enclose(new[at : at + size], bounds, stride)
        if a * u + b * v + c > top:
            best, top = at, a * u + b * v + c
    leader, lead = scratch[:size], scratch[size : 2 * size]
    copy(new[best : best + size], leader)
    write = scores
    for at in range(scores, end, size):
        copy(leader, lead)
        _add_scaled(lead[A:], -1.0, new[at + A : at + size])
        # Bound the lead from below by replacing each unit, last first, with a line under or over it.
        for k in range(units - 1, -1, -1):
            weight, slope = lead[WEIGHTS + k], bounds[4 * stride + k]
            if weight < 0:
                lead[C] += weight * bounds[5 * stride + k]
            else:
                slope = 1.0 if slope > 0.5 else 0.0
            if weight * slope != 0:
                _add_scaled(lead[A:], weight * slope, new[rows[k] + A : rows[k] + WEIGHTS + int(new[rows[k] + LENGTH])])
        low, _ = span(cell, lead[A], lead[B], lead[C])
        if at == best or low <= slack(lead[A], lead[B]) + ROUNDING * abs(top):
            copy(new[at : at + size], new[write:])
            write += size
    new[1] = (write - scores) // size
    return write, int(leader[NUMBER])


@helper
def _contest(scores: Array, leader: int, cell: Array) -> tuple[int, int, float, float, float]:
    """Among affine scores: 1 and a line to cut by, or 0 and the label of the whole cell."""
    best = 0
    while scores[best + NUMBER] != leader:
        best += WEIGHTS
    label, cut, worst, line = leader, 0, 0.0, (0.0, 0.0, 0.0)
    for at in range(0, len(scores), WEIGHTS):
        if at != best:
            a, b, c = (
                scores[best + A] - scores[at + A],
                scores[best + B] - scores[at + B],
                scores[best + C] - scores[at + C],
            )
            low, high = span(cell, a, b, c)
            if high <= ROUNDING * (abs(scores[at + A]) + abs(scores[at + B]) + abs(scores[at + C])):
                label = UNDECIDED
            elif low < min(worst, -slack(a, b)) and high > slack(a, b):
                cut, worst, line = 1, low, (a, b, c)
    return cut, label, line[0], line[1], line[2]
