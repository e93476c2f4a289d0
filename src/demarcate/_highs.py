"""Linear and mixed-integer programmes. SciPy's copy of HiGHS cannot be stopped, so this uses its own package."""

import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor, wait
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import sparse

from demarcate._types import Array


@dataclass(frozen=True)
class Solution:
    """`x` is the best point found, if any, and `bound` a cost that no point is below."""

    x: Array | None
    bound: float
    multipliers: Array | None = None
    """One for each row, if the programme is linear and solved."""


_UNSOLVED = Solution(None, -np.inf)


def minimise(
    cost: Array,
    rows: Any,
    floors: Array,
    low: Array,
    high: Array,
    whole: Array | None = None,
    poll: Callable[[], object] = lambda: None,
    **options: float | str,
) -> Solution:
    """The least `cost @ x` with `rows @ x >= floors`. Ctrl-C, or an error from `poll`, ends the solve."""
    import highspy

    rows = sparse.csc_array(rows)
    solver: Any = highspy.Highs()
    for name, value in {"output_flag": False, "threads": 1, **options}.items():
        solver.setOptionValue(name, value)
    kinds = np.zeros(len(cost), np.int32) if whole is None else whole.astype(np.int32)
    layout = (
        len(cost),
        len(floors),
        rows.nnz,
        int(highspy.MatrixFormat.kColwise),
        int(highspy.ObjSense.kMinimize),
        0.0,
    )
    ceilings = np.full(len(floors), np.inf)
    programme = (cost, low, high, floors, ceilings, rows.indptr, rows.indices, rows.data, kinds)
    if solver.passModel(*layout, *programme) == highspy.HighsStatus.kError:
        return _UNSOLVED
    _run(solver, poll)

    status, info, found = solver.getModelStatus(), solver.getInfo(), solver.getSolution()
    if status == highspy.HighsModelStatus.kInfeasible:
        return Solution(None, np.inf)
    x = np.array(found.col_value) if info.primal_solution_status == highspy.kSolutionStatusFeasible else None
    solved = status == highspy.HighsModelStatus.kOptimal
    if kinds.any() and (solved or status == highspy.HighsModelStatus.kTimeLimit) and x is not None:
        return Solution(x, info.mip_dual_bound if np.isfinite(info.mip_dual_bound) else -np.inf)
    return Solution(x, info.objective_function_value, np.array(found.row_dual)) if solved else _UNSOLVED


def _run(solver: Any, poll: Callable[[], object]) -> None:
    ended = threading.Event()
    for checkpoint in (solver.cbSimplexInterrupt, solver.cbIpmInterrupt, solver.cbMipInterrupt):
        checkpoint.subscribe(lambda event: event.interrupt(ended.is_set()))
    # Leaving the pool waits for the solver, which would abort Python if it returned during shutdown.
    with ThreadPoolExecutor(1) as pool:
        try:
            running = pool.submit(solver.run)
            while not wait([running], 0.1).done:
                poll()
        finally:
            ended.set()
    running.result()
