"""Convex cells on a stack: the steps that every subdividing kernel shares.

A cell is a counter-clockwise run of (u, v, edge) triples, where `edge` tags the line that leaves the
vertex: 4 × the cut's serial number, + 2 if v rather than u measures along it, + 1 if the edge runs
backwards. The window's own sides are tagged -1.

A task on the stack is a payload that belongs to the kernel, the cell, the number of vertices and the
payload's length. Kernels stop when a buffer runs low and resume from `state`, so that Python can grow
buffers, show progress and see Ctrl-C.
"""

import numpy as np

from demarcate._jit import helper, inlined
from demarcate._jit.lanes import lanes
from demarcate._types import Array

TOP, SERIAL, STRIDE, VERTICES, CELLS, WORK = range(6)
"""Positions in `state`."""

UNDECIDED = -1
"""The label of a cell whose best classes tie within rounding, so that `predict` must settle it."""

ON_LINE = 1e-12
"""A vertex this close to a line, as a share of the window, lies on it."""

SPARE = 64
ROOM_PER_TASK = 8
"""A kernel may use this many times its task's size above the stack's top."""


@helper
def next_task(stack: Array, state: Array, vertices: Array, cells: Array) -> tuple[int, int, int]:
    """Where the top task's payload and cell start, and its vertex count: 0 if the kernel must pause."""
    top = state[TOP]
    if top == 0 or state[WORK] <= 0:
        return 0, 0, 0
    corners, length = int(stack[top - 2]), int(stack[top - 1])
    cell = top - 2 - 3 * corners
    size = top - cell + length
    full = state[VERTICES] + corners > len(vertices) or state[CELLS] == len(cells)
    if full or top + ROOM_PER_TASK * (size + SPARE) > len(stack):
        return 0, 0, 0
    state[WORK] -= size
    return cell - length, cell, corners


@helper
def copy(source: Array, target: Array) -> None:
    for index in lanes(len(source)):
        target[index] = source[index]


@inlined
def span(cell: Array, a: float, b: float, c: float) -> tuple[float, float]:
    """The least and greatest value of a·u + b·v + c over the cell."""
    low, high = np.inf, -np.inf
    for vertex in range(0, len(cell), 3):
        value = a * cell[vertex] + b * cell[vertex + 1] + c
        low, high = min(low, value), max(high, value)
    return low, high


@helper
def slack(a: float, b: float) -> float:
    """The values of a·u + b·v + c that count as zero."""
    return ON_LINE * (abs(a) + abs(b))


@helper
def push_halves(stack: Array, state: Array, payload: Array, cell: Array, a: float, b: float, c: float) -> None:
    """Cut the cell by a·u + b·v + c = 0 and push both halves, each with a copy of the payload."""
    along_v = abs(a) > abs(b)
    backwards = a > 0 if along_v else b < 0
    tag = 4 * state[SERIAL] + 2 * along_v
    state[SERIAL] += state[STRIDE]
    for half in range(2):
        start = state[TOP] + len(payload)
        copy(payload, stack[state[TOP] : start])
        sign = 1.0 - 2.0 * half
        corners = clip(cell, sign * a, sign * b, sign * c, tag + (backwards ^ (half == 1)), stack[start:])
        end = start + 3 * corners
        stack[end], stack[end + 1] = corners, len(payload)
        state[TOP] = end + 2


@helper
def clip(cell: Array, a: float, b: float, c: float, tag: int, out: Array) -> int:
    """Write the part of the cell where a·u + b·v + c >= 0, and return its vertex count."""
    zero, end = slack(a, b), 0
    for here in range(0, len(cell), 3):
        there = here + 3 if here + 3 < len(cell) else 0
        u, v, next_u, next_v = cell[here], cell[here + 1], cell[there], cell[there + 1]
        value, next_value = a * u + b * v + c, a * next_u + b * next_v + c
        if value >= -zero:
            leaves_here = value <= zero and next_value < -zero
            out[end], out[end + 1], out[end + 2] = u, v, tag if leaves_here else cell[here + 2]
            end += 3
        if (value > zero and next_value < -zero) or (value < -zero and next_value > zero):
            share = value / (value - next_value)
            out[end] = -c / a if b == 0 else u + share * (next_u - u)
            out[end + 1] = -c / b if a == 0 else v + share * (next_v - v)
            out[end + 2] = tag if value > 0 else cell[here + 2]
            end += 3
    return end // 3


@helper
def emit(state: Array, vertices: Array, cells: Array, cell: Array, label: int) -> None:
    """Record a finished cell: its vertices, and in `cells` their count and its label."""
    for vertex in range(len(cell) // 3):
        for field in range(3):
            vertices[state[VERTICES] + vertex, field] = cell[3 * vertex + field]
    cells[state[CELLS], 0], cells[state[CELLS], 1] = len(cell) // 3, label
    state[VERTICES] += len(cell) // 3
    state[CELLS] += 1
