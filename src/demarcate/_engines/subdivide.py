"""Run a subdividing kernel in short bursts until the window is tiled."""

from collections.abc import Callable
from typing import Any

import numpy as np

from demarcate._engines.limits import check_size
from demarcate._geometry.clipping import CELLS, ROOM_PER_FRAME, SPARE, TOP, VERTICES, WORK
from demarcate._geometry.tiling import Tiling
from demarcate._progress import progress
from demarcate._types import Array

_CELLS_PER_BURST = 32_768
_WORK_PER_BURST = 30_000_000


def subdivide(
    kernel: Callable[..., None],
    arguments: tuple[Any, ...],
    payload: Array,
    window: Array,
    details: int = 0,
) -> Tiling:
    """`payload` is the whole window's, and `details` how many numbers the kernel records for each cell."""
    stack = np.r_[payload, 0, 0, -1, 1, 0, -1, 1, 1, -1, 0, 1, -1, 4, len(payload)]
    state = np.zeros(WORK + 1, dtype=np.int64)
    state[TOP] = len(stack)
    found_vertices, found_cells, count = [], [], 0
    with progress("Cutting the window") as report:
        while state[TOP]:
            stack = _with_room(stack, state[TOP])
            vertices, cells = np.empty((5 * _CELLS_PER_BURST, 3)), np.empty((_CELLS_PER_BURST, 2 + details))
            state[[VERTICES, CELLS, WORK]] = 0, 0, _WORK_PER_BURST
            kernel(stack, stack.view(np.int64), state, vertices, cells, *arguments)
            found_vertices.append(vertices[: state[VERTICES]])
            found_cells.append(cells[: state[CELLS]])
            count += state[CELLS]
            check_size(count, "cells")
            report(1 - _pending_area(stack, state[TOP]))
    cells = np.concatenate(found_cells)
    corners, labels = cells[:, :2].T.astype(np.int64, order="C")
    square = np.vstack([window, [0.0, 1.0]])[:2]  # a line is handled as a strip of height one
    return Tiling(np.concatenate(found_vertices), corners, labels, cells[:, 2:], square)


def _with_room(stack: Array, top: int) -> Array:
    size = int(stack[top - 1] + 3 * stack[top - 2]) + 2
    needed = top + (ROOM_PER_FRAME + 4) * (size + SPARE) + 2**16
    if needed <= len(stack):
        return stack
    larger = np.empty(needed)
    larger[:top] = stack[:top]
    return larger


def _pending_area(stack: Array, top: int) -> float:
    area = 0.0
    while top:
        cell = top - 2 - 3 * int(stack[top - 2])
        u, v = stack[cell : top - 2 : 3], stack[cell + 1 : top - 2 : 3]
        area += (u[:-1] @ v[1:] - u[1:] @ v[:-1] + u[-1] * v[0] - u[0] * v[-1]) / 2
        top = cell - int(stack[top - 1])
    return area
