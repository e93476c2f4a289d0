"""Run a subdividing kernel in short bursts, on one thread or several, until the window is tiled."""

from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from dataclasses import dataclass
from functools import partial
from itertools import islice
from typing import Any, NamedTuple

import numpy as np

from demarcate._engines.limits import check_effort, check_size
from demarcate._forms.section import Section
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


class Job(NamedTuple):
    """A stack of tasks, in the layout that `clipping` describes, and the kernel's own arguments for them."""

    arguments: tuple[Any, ...]
    stack: Array


WHOLE_WINDOW = np.array([0, 0, -1, 1, 0, -1, 1, 1, -1, 0, 1, -1], dtype=float)


def stack_of(payloads: Iterable[Array], cells: Sequence[Array]) -> Array:
    tasks = zip(payloads, cells, strict=True)
    return np.concatenate([part for payload, cell in tasks for part in (payload, cell, [len(cell) // 3, len(payload)])])


class _Burst(NamedTuple):
    vertices: Array
    corners: Array
    labels: Array
    kept: Any
    cuts: range
    work: int
    turn: tuple[int, ...]


@dataclass(eq=False)
class _Pile:
    """What is left of a job, or a part of that."""

    arguments: tuple[Any, ...]
    stack: Array
    top: int
    turn: tuple[int, ...]
    """Piles sort by this into the order in which one thread would work through them."""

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
        if cut == self.top:
            return [self]
        rest = self.stack[cut : self.top].copy()
        return [
            _Pile(self.arguments, self.stack, cut, (*self.turn, 1)),
            _Pile(self.arguments, rest, len(rest), (*self.turn, 0)),
        ]

    def make_room(self) -> None:
        size = int(self.stack[self.top - 1] + 3 * self.stack[self.top - 2]) + 2
        needed = self.top + (ROOM_PER_TASK + 4) * (size + SPARE) + 2**16
        if needed > len(self.stack):
            self.stack, old = np.empty(needed), self.stack
            self.stack[: self.top] = old[: self.top]


def subdivide(
    kernel: Callable[..., None],
    jobs: Iterable[Job],
    section: Section,
    first_cut: int = 0,
    notes: Notes = _NO_NOTES,
    seconds_per_work: float = 4e-9,
) -> tuple[Tiling, list[Any]]:
    """The cells, and what `notes` kept of each burst. The jobs fill the window, and use cuts below `first_cut`."""
    unopened = (_Pile(*job, len(job.stack), (turn,)) for turn, job in enumerate(jobs))
    waiting: list[_Pile] = []
    running: dict[Future[_Burst], tuple[_Pile, float]] = {}
    bursts, threads, done = [], section.threads, 0.0
    serials = list(range(first_cut, first_cut + threads))  # each thread numbers its cuts in steps of their number
    with progress("Cutting the window") as report, ThreadPoolExecutor(threads) as pool:
        while True:
            waiting += islice(unopened, max(threads - len(running) - len(waiting), 0))
            if not (waiting or running):
                break
            while waiting and len(running) < threads:
                pile = waiting.pop()
                if not waiting and len(running) + 1 < threads:
                    pile, *waiting = pile.halves()
                # With a thread idle, one cut is enough: it gives something to share.
                work = 1 if len(waiting) + len(running) + 1 < threads else _WORK_PER_BURST
                area = pile.area()
                burst = partial(_burst, kernel, pile, (serials.pop(), threads, work), notes)
                running[pool.submit(burst) if threads > 1 else _finished(burst())] = pile, area
            for future in wait(running, return_when=FIRST_COMPLETED).done:
                pile, area = running.pop(future)
                bursts.append(future.result())
                serials.append(bursts[-1].cuts.stop)
                waiting += [pile] * bool(pile.top)
                done += area - pile.area()
            check_size(section, sum(len(burst.labels) for burst in bursts), "cells")
            check_effort(section, seconds_per_work * sum(burst.work for burst in bursts), done)
            report(done)
    vertices, corners, labels, kept, cuts, *_ = zip(*sorted(bursts, key=lambda burst: burst.turn), strict=True)
    square = np.vstack([section.window, [0.0, 1.0]])[:2]  # a line is handled as a strip of height one
    tiling = Tiling(np.concatenate(vertices), np.concatenate(corners), np.concatenate(labels), square)
    if threads > 1:
        _renumber(tiling.vertices[:, 2], [range(first_cut), *cuts])
    return tiling, list(kept)


def _renumber(tags: Array, cuts: list[range]) -> None:
    """Number the cuts in order, as one thread does, so that even the order of a polygon's points is the same."""
    made = np.concatenate([np.arange(own.start, own.stop, own.step) for own in cuts])
    shift = np.zeros(made.max(initial=0) + 2)  # the last is for the window's sides
    shift[made] = 4 * (np.arange(len(made)) - made)
    tags += shift[tags.astype(np.int64) >> 2]


def _burst(kernel: Callable[..., None], pile: _Pile, orders: tuple[int, int, int], notes: Notes) -> _Burst:
    pile.make_room()
    vertices, cells = np.empty((5 * _CELLS_PER_BURST, 3)), np.empty((_CELLS_PER_BURST, 2 + notes.width))
    state = np.zeros(WORK + 1, dtype=np.int64)
    state[[TOP, SERIAL, STRIDE, WORK]] = pile.top, *orders
    kernel(pile.stack, pile.stack.view(np.int64), state, vertices, cells, *pile.arguments)
    pile.top, cells = int(state[TOP]), cells[: state[CELLS]]
    corners, labels = cells[:, :2].T.astype(np.int64)
    work = orders[-1] - int(state[WORK])
    kept, cuts = notes.keep(cells[:, 2:]), range(orders[0], state[SERIAL], orders[1])
    return _Burst(vertices[: state[VERTICES]], corners, labels, kept, cuts, work, pile.turn)


def _finished(result: Any) -> Future[Any]:
    future: Future[Any] = Future()
    future.set_result(result)
    return future
