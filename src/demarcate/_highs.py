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


_SMALLEST = 1e-8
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
    """The least `cost @ x` with `rows @ x >= floors`. Ctrl-C, or an error from `poll`, ends the solve.

    HiGHS gets a scaled programme that is no tighter than this one, and any warning counts as a failure.
    """
    import highspy

    kinds = np.zeros(len(cost), np.int32) if whole is None else whole.astype(np.int32)
    reach = np.maximum(np.abs(low), np.abs(high))
    units = np.where((kinds == 0) & (reach > 0) & np.isfinite(reach), reach, 1.0)
    rows, floors, sizes = _balanced(rows, floors, units, reach)
    if not (np.isfinite(rows.data).all() and np.isfinite(floors).all()):
        return _UNSOLVED
    solver: Any = highspy.Highs()
    for name, value in {"output_flag": False, "threads": 1, **options}.items():
        solver.setOptionValue(name, value)
    layout = (
        len(cost),
        len(floors),
        rows.nnz,
        int(highspy.MatrixFormat.kColwise),
        int(highspy.ObjSense.kMinimize),
        0.0,
    )
    ceilings = np.full(len(floors), np.inf)
    programme = (cost * units, low / units, high / units, floors, ceilings, rows.indptr, rows.indices, rows.data, kinds)
    if solver.passModel(*layout, *programme) != highspy.HighsStatus.kOk:
        return _UNSOLVED
    clean = _run(solver, poll) == highspy.HighsStatus.kOk

    status, info, found = solver.getModelStatus(), solver.getInfo(), solver.getSolution()
    if clean and status == highspy.HighsModelStatus.kInfeasible:
        return Solution(None, np.inf)
    x = found.col_value * units if info.primal_solution_status == highspy.kSolutionStatusFeasible else None
    solved = clean and status == highspy.HighsModelStatus.kOptimal
    if kinds.any() and (solved or status == highspy.HighsModelStatus.kTimeLimit) and x is not None:
        return Solution(x, info.mip_dual_bound if np.isfinite(info.mip_dual_bound) else -np.inf)
    return Solution(x, info.objective_function_value, found.row_dual / sizes) if solved else _UNSOLVED


def _balanced(rows: Any, floors: Array, units: Array, reach: Array) -> tuple[Any, Array, Array]:
    """For variables in these units, rows whose largest entry is 1, their floors, and what each was divided by.

    HiGHS would drop tiny entries, so they go here, and the floors come down by all that they could add.
    """
    rows = sparse.csc_array(rows, copy=True)
    columns, sizes = np.repeat(np.arange(len(units)), np.diff(rows.indptr)), np.zeros(len(floors))
    entries = rows.data * units[columns]
    np.fmax.at(sizes, rows.indices, np.abs(entries))
    sizes = np.where(sizes > 0, sizes, np.where(floors != 0, np.abs(floors), 1.0))
    entries /= sizes[rows.indices]
    tiny = (np.abs(entries) < _SMALLEST) & (entries != 0)
    lost = np.bincount(rows.indices[tiny], np.abs(entries[tiny]) * (reach / units)[columns[tiny]], len(sizes))
    rows.data = np.where(tiny, 0.0, entries)
    rows.eliminate_zeros()
    return rows, floors / sizes - lost, sizes


def _run(solver: Any, poll: Callable[[], object]) -> Any:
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
    return running.result()
