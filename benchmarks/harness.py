"""Time a job against a peer in the same run, and print the ratio beside its target."""

import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from demarcate import _jit

GRID_CHUNK = 20_000

# A process interprets its first small jobs. Here one call must warm us, as it does a peer; scripts.py times the start.
_jit._INTERPRETED_SECONDS = -1


@dataclass(frozen=True)
class Line:
    """`faster` is the least, or `slower` the greatest, ratio that meets the target. `memory` is in bytes."""

    work: str
    ours: float
    peer: float | None
    faster: float | None = None
    slower: float | None = None
    note: str = ""
    memory: bool = False

    def __str__(self) -> str:
        amount, measure = (size, "memory") if self.memory else (duration, "time")
        if self.peer is None:
            return f"| {self.work} | {amount(self.ours)} | | | | {self.note} |"
        if self.slower is not None:
            ratio = self.ours / self.peer
            found, target, met = f"{ratio:.2f}× the {measure}", f"≤ {self.slower:g}×", ratio <= self.slower
        else:
            ratio = self.peer / self.ours
            found, target, met = (
                f"{ratio:.1f}× faster",
                f"≥ {self.faster:g}×" if self.faster else "",
                ratio >= (self.faster or 0),
            )
        cells = [
            self.work,
            amount(self.ours),
            amount(self.peer),
            found,
            target + ("" if met else " **missed**"),
            self.note,
        ]
        return "| " + " | ".join(cells) + " |"


HEADER = "| Work | demarcate | Peer | Ratio | Target | Note |\n|---|---|---|---|---|---|"


def duration(seconds: float) -> str:
    return f"{seconds * 1000:.3g} ms" if seconds < 1 else f"{seconds:.3g} s"


def size(count: float) -> str:
    return f"{count / 1e6:,.0f} MB"


def timed(job: Callable[[], Any], repeats: int = 7, patience: float = 3.0, warm: bool = True) -> float:
    """The median of up to `repeats` runs. With `warm`, a first run loads or compiles code and is not counted."""
    if warm:
        job()
    times: list[float] = []
    while len(times) < repeats and sum(times) < patience:
        start = time.perf_counter()
        job()
        times.append(time.perf_counter() - start)
    return float(np.median(times))


def timed_in_turn(*jobs: Callable[[], Any], rounds: int = 5) -> list[float]:
    """Each job's median, after a round that is not counted. They take turns, so that a busy spell slows them alike."""
    times = [[timed(job, 1, warm=False) for job in jobs] for _ in range(1 + rounds)]
    return [float(median) for median in np.median(times[1:], axis=0)]


def grid_time(predict: Callable[[Any], Any], result: Any, side: int = 1000) -> float:
    """The time that `predict` alone takes on a grid over a result's window, called in chunks."""
    grid = np.stack(np.meshgrid(*(np.linspace(*ends, side) for ends in result.bounds)), axis=-1).reshape(-1, 2)
    chunks = [result.to_input(grid[start : start + GRID_CHUNK]) for start in range(0, len(grid), GRID_CHUNK)]
    predict(chunks[0])  # one chunk warms it as well as all
    return timed(lambda: [predict(chunk) for chunk in chunks], repeats=3, warm=False)
