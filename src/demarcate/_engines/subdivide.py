"""Run a subdividing kernel in short bursts, on one thread or several, until the window is tiled."""

from collections.abc import Callable
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from demarcate._engines.limits import check_size
from demarcate._forms.view import Section
from demarcate._geometry.clipping import CELLS, ROOM_PER_TASK, SERIAL, SPARE, STRIDE, TOP, VERTICES, WORK
from demarcate._geometry.tiling import Tiling
from demarcate._progress import progress
from demarcate._types import Array

_CELLS_PER_BURST = 16_384
_WORK_PER_BURST = 4_000_000  # some 15 ms, which is how long an idle thread may wait for a share


class Notes(NamedTuple):
    """How many numbers the kernel records for each cell, and what to keep of them, on the kernel's thread."""

    width: int
    keep: Callable[[Array], Any]


_NO_NOTES = Notes(0, lambda numbers: None)


class _Burst(NamedTuple):
    vertices: Array
    corners: Array
    labels: Array
    kept: Any
    serial: int


@dataclass(eq=False)
class _Pile:
    """A stack of tasks, in the layout that `clipping` describes."""

    stack: Array
    top: int

    def task_starts(self) -> list[int]:
        starts = [self.top]
        while end := starts[-1]:
            starts.append(end - 2 - 3 * int(self.stack[end - 2]) - int(self.stack[end - 1]))
        return starts

    def area(self) -> float:
        total = 0.0
        for end in self.task_starts()[:-1]:
            cell = self.stack[end - 2 - 3 * int(self.stack[end - 2]) : end - 2]
            u, v = cell[0::3], cell[1::3]
            total += (u[:-1] @ v[1:] - u[1:] @ v[:-1] + u[-1] * v[0] - u[0] * v[-1]) / 2
        return total

    def halves(self) -> list["_Pile"]:
        """The bottom task, which is about as much work as all above it, and the rest."""
        cut = self.task_starts()[-2]
        return (
            [self]
            if cut == self.top
            else [_Pile(self.stack, cut), _Pile(self.stack[cut : self.top].copy(), self.top - cut)]
        )

    def make_room(self) -> None:
        size = int(self.stack[self.top - 1] + 3 * self.stack[self.top - 2]) + 2
        needed = self.top + (ROOM_PER_TASK + 4) * (size + SPARE) + 2**16
        if needed > len(self.stack):
            self.stack, old = np.empty(needed), self.stack
            self.stack[: self.top] = old[: self.top]


def subdivide(
    kernel: Callable[..., None], arguments: tuple[Any, ...], payload: Array, section: Section, notes: Notes = _NO_NOTES
) -> tuple[Tiling, list[Any]]:
    """The cells, and what `notes` kept of each burst's. `payload` is the whole window's."""
    stack = np.r_[payload, 0, 0, -1, 1, 0, -1, 1, 1, -1, 0, 1, -1, 4, len(payload)]
    waiting, bursts, threads = [_Pile(stack, len(stack))], [], section.threads
    serials = list(range(threads))  # each thread numbers its cuts in steps of the number of threads
    running: dict[Future[_Burst], tuple[_Pile, float]] = {}
    with progress("Cutting the window") as report, ThreadPoolExecutor(threads) as pool:
        while waiting or running:
            while waiting and len(running) < threads:
                pile = waiting.pop()
                if not waiting and len(running) + 1 < threads:
                    pile, *waiting = pile.halves()
                # With a thread idle, one cut is enough: it gives something to share.
                work = 1 if len(waiting) + len(running) + 1 < threads else _WORK_PER_BURST
                area = pile.area()
                burst = partial(_burst, kernel, arguments, pile, (serials.pop(), threads, work), notes)
                running[pool.submit(burst) if threads > 1 else _finished(burst())] = pile, area
            for future in wait(running, return_when=FIRST_COMPLETED).done:
                pile, _ = running.pop(future)
                bursts.append(future.result())
                serials.append(bursts[-1].serial)
                waiting += [pile] * bool(pile.top)
            check_size(sum(len(burst.labels) for burst in bursts), "cells")
            report(1 - sum(pile.area() for pile in waiting) - sum(area for _, area in running.values()))
    vertices, corners, labels, kept, _ = zip(*bursts, strict=True)
    square = np.vstack([section.window, [0.0, 1.0]])[:2]  # a line is handled as a strip of height one
    return Tiling(np.concatenate(vertices), np.concatenate(corners), np.concatenate(labels), square), list(kept)


def _burst(
    kernel: Callable[..., None], arguments: tuple[Any, ...], pile: _Pile, orders: tuple[int, int, int], notes: Notes
) -> _Burst:
    pile.make_room()
    vertices, cells = np.empty((5 * _CELLS_PER_BURST, 3)), np.empty((_CELLS_PER_BURST, 2 + notes.width))
    state = np.zeros(WORK + 1, dtype=np.int64)
    state[[TOP, SERIAL, STRIDE, WORK]] = pile.top, *orders
    kernel(pile.stack, pile.stack.view(np.int64), state, vertices, cells, *arguments)
    pile.top, cells = int(state[TOP]), cells[: state[CELLS]]
    corners, labels = cells[:, :2].T.astype(np.int64)
    return _Burst(vertices[: state[VERTICES]], corners, labels, notes.keep(cells[:, 2:]), int(state[SERIAL]))


def _finished(result: Any) -> Future[Any]:
    future: Future[Any] = Future()
    future.set_result(result)
    return future
