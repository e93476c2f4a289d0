"""Kernels that cut a window by an ensemble's splits until each cell's class is settled.

A task's payload is the least and the greatest score that each class can reach in the cell, and then
for each tree that still matters the deepest node that contains the whole cell.
"""

from numba import int64, uint64

from demarcate._geometry.clipping import (
    ON_LINE,
    SPARE,
    TOP,
    UNDECIDED,
    copy,
    emit,
    next_task,
    push_halves,
    span,
)
from demarcate._jit import helper, kernel
from demarcate._types import Array

_CROSSED = 2 * ON_LINE
"""How far a cell must reach on both sides of a line. With less than clipping's slack, a cut would leave it whole."""

LEFT, RIGHT, FIRST_CLASS, SETTLED = range(4)
"""The fields of a node in `links`."""
A, B, C, SPREAD, LOWS = range(5)
"""The fields of a node in `numbers`: its line with a unit normal, on whose positive side it goes right,
the widest range of its leaves, and then their least and their greatest value for each class."""


@kernel
def bound_subtrees(links: Array, numbers: Array) -> None:
    """Fill in each split's value ranges from its children's, which come later in the arrays."""
    width = (numbers.shape[1] - LOWS) // 2
    for node in range(len(links) - 1, -1, -1):
        left, right = links[node, LEFT], links[node, RIGHT]
        if left >= 0:
            spread = 0.0
            for low in range(LOWS, LOWS + width):
                numbers[node, low] = min(numbers[left, low], numbers[right, low])
                numbers[node, low + width] = max(numbers[left, low + width], numbers[right, low + width])
                spread = max(spread, numbers[node, low + width] - numbers[node, low])
            numbers[node, SPREAD] = spread
            if spread == 0:
                links[node, SETTLED] = True
                numbers[node, A] = numbers[node, B] = numbers[node, C] = 0.0


@kernel
def cut_by_trees(
    stack: Array,
    whole: Array,
    state: Array,
    vertices: Array,
    cells: Array,
    links: Array,
    numbers: Array,
    classes: int,
    rounding: float,
) -> None:
    """`whole` is the stack seen as integers."""
    width = (numbers.shape[1] - LOWS) // 2
    while True:
        start, cell_start, corners = next_task(stack, state, vertices, cells)
        if corners == 0:
            return
        scratch = 2 * state[TOP] - start + SPARE
        cell = stack[scratch : scratch + 3 * corners]
        copy(stack[cell_start : cell_start + 3 * corners], cell)
        payload = scratch + 3 * corners
        scores = stack[payload : payload + 2 * classes]
        copy(stack[start : start + 2 * classes], scores)
        nodes, live = whole[start + 2 * classes : cell_start], whole[payload + 2 * classes :]
        moved = whole[payload + cell_start - start :]

        # Written without branches, which would be mispredicted for most nodes.
        count = waiting = chosen = 0
        merit = -1.0
        for index in range(len(nodes)):
            node = uint64(nodes[index])
            low, high = span(cell, numbers[node, A], numbers[node, B], numbers[node, C])
            depth = min(-low, high)
            live[uint64(count)] = moved[uint64(waiting)] = node
            crossed = depth > _CROSSED
            count, waiting = count + crossed, waiting + 1 - crossed
            own = numbers[node, SPREAD] * depth
            chosen, merit = (int64(node), own) if own > merit else (chosen, merit)
        for index in range(waiting):
            node = was = uint64(moved[index])
            while not links[node, SETTLED]:
                low, high = span(cell, numbers[node, A], numbers[node, B], numbers[node, C])
                depth = min(-low, high)
                if depth > _CROSSED:
                    live[uint64(count)] = node
                    count += 1
                    own = numbers[node, SPREAD] * depth
                    chosen, merit = (int64(node), own) if own > merit else (chosen, merit)
                    break
                node = uint64(links[node, uint64(high > _CROSSED)])
            now, before = numbers[node, LOWS:], numbers[was, LOWS:]
            lows, highs = scores[links[node, FIRST_CLASS] :], scores[classes + links[node, FIRST_CLASS] :]
            for k in range(width):
                lows[k] += now[k] - before[k]
                highs[k] += now[uint64(width + k)] - before[uint64(width + k)]

        state[TOP] = start
        winner = _winner(scores, classes, rounding)
        if winner != UNDECIDED or count == 0:
            emit(state, vertices, cells, cell, winner)
        else:
            a, b, c = numbers[chosen, A], numbers[chosen, B], numbers[chosen, C]
            push_halves(stack, state, stack[payload : payload + 2 * classes + count], cell, a, b, c)


@helper
def _winner(scores: Array, classes: int, rounding: float) -> int:
    best = 0
    for k in range(1, classes):
        if scores[k] > scores[best]:
            best = k
    for k in range(classes):
        reach = scores[classes + k] + rounding
        if k != best and (reach > scores[best] or (reach == scores[best] and k < best)):
            return UNDECIDED
    return best
