"""The shortest move into a polytope. Clarabel suggests a point and weights; the bound is worked out here."""

from dataclasses import dataclass

import numpy as np

from demarcate._engines.nearest.knapsack import cheapest_amounts
from demarcate._engines.nearest.knapsack_kernels import Items
from demarcate._geometry.certificates import combined, refinements
from demarcate._types import Array


@dataclass(frozen=True, eq=False)
class Shortest:
    """`v` is a suggestion, if there is one, and `binding` the rows that hold it back.

    `lower` is proved by the rows' `weights`, and is infinite if the polytope is empty.
    """

    v: Array | None
    binding: Array
    lower: float
    weights: Array


def shortest_in_polytope(rows: Array, low: Array, high: Array, norm: float) -> Shortest:
    """The shortest v from `low` to `high` with `rows @ (v, 1) >= 0`."""
    start, binding = np.clip(0.0, low, high), np.zeros(len(rows), bool)
    if not len(failing := np.flatnonzero(rows[:, :-1] @ start + rows[:, -1] < 0)):
        return Shortest(start, binding, float(np.linalg.norm(start, norm)), np.zeros(len(rows)))
    alone = _least_lengths(rows[failing], low, high, norm)
    lower, weights, v = float(alone.max()), 1.0 * (np.arange(len(rows)) == failing[alone.argmax()]), None
    # The bound is also the unit that the programme is scaled by, so a much better one earns another try.
    while 0 < (unit := lower) < np.inf:
        v, binding, suggested = _suggest(rows, low, high, norm, unit)
        length = np.inf if v is None else np.linalg.norm(v, norm)
        for tried in refinements(rows, suggested):
            if (bound := float(_least_lengths(combined(rows, tried)[None], low, high, norm)[0])) >= lower:
                lower, weights = bound, tried
            if lower >= length * (1 - 1e-7):
                break
        if lower < 30 * unit or (lower >= length * (1 - 1e-7) and lower < 1e3 * unit):
            break
    return Shortest(v if lower < np.inf else None, binding, lower, weights)


def _least_lengths(rows: Array, low: Array, high: Array, norm: float) -> Array:
    """The length of the shortest v that meets each row on its own."""
    slopes, start = rows[:, :-1], np.clip(0.0, low, high)
    offsets, rooms = np.where(slopes < 0, -start, start), np.where(slopes < 0, start - low, high - start)
    needs = -rows[:, -1] - slopes @ start
    sizes, whole = np.ones(len(start)), np.zeros(len(start), bool)
    batch = Items(np.abs(slopes), offsets, rooms, offsets != 0, sizes, whole, most_changes=len(start))
    return cheapest_amounts(batch, needs, np.zeros(len(rows)), norm, most_nodes=1).lower


def _suggest(rows: Array, low: Array, high: Array, norm: float, unit: float) -> tuple[Array | None, Array, Array]:
    """Clarabel's point, the rows that bind, and its multipliers or its evidence that there is no point."""
    import clarabel
    from scipy import sparse

    free = low < high
    v, count = np.where(free, 0.0, low), int(free.sum())
    slopes, constants, low, high = rows[:, :-1][:, free], rows[:, :-1] @ v + rows[:, -1], low[free], high[free]
    # Each variable is measured by how far it can matter, which for a cheap column is far less than the unit.
    needs = np.maximum(np.abs(constants), np.abs(constants + slopes @ np.clip(0.0, low, high)))
    reach = np.divide(needs[:, None], np.abs(slopes), out=np.zeros(slopes.shape), where=slopes != 0)
    reach = np.maximum(reach.max(axis=0), np.abs(np.clip(0.0, low, high)))
    scale = np.minimum(np.where(reach > 0, np.minimum(reach, unit), unit), np.maximum(-low, high))
    prices, one = np.maximum(scale / unit, 1e-4 if norm == 2 else 1e-7), np.eye(count)
    matrix, limits = np.vstack([-slopes * scale, -one, one]), np.r_[constants, -low / scale, high / scale]
    lengths = np.maximum(np.linalg.norm(matrix, axis=1), np.abs(limits))
    live = np.isfinite(limits) & matrix.any(axis=1)
    matrix, limits = matrix[live] / lengths[live, None], limits[live] / lengths[live]
    curvature, costs = np.r_[prices**2], np.zeros(count)
    if norm != 2:  # more variables bound the sizes of the entries
        sizes, entries = (one, one) if norm == 1 else (np.ones((count, 1)), one * prices)
        padded = np.pad(matrix, [(0, 0), (0, sizes.shape[1])])
        matrix, limits = (
            np.vstack([padded, np.c_[entries, -sizes], np.c_[-entries, -sizes]]),
            np.r_[limits, costs, costs],
        )
        curvature, costs = np.zeros(matrix.shape[1]), np.r_[costs, prices if norm == 1 else 1.0]
    settings = clarabel.DefaultSettings()
    settings.verbose = False
    settings.tol_gap_abs = settings.tol_gap_rel = settings.tol_feas = 1e-10
    places = np.arange(len(curvature) + 1)  # a diagonal, which `sparse.diags` takes longer to build than to solve
    programme = (
        sparse.csc_matrix((curvature, places[:-1], places), (len(curvature),) * 2),
        costs,
        sparse.csc_matrix(matrix),
        limits,
    )
    found = clarabel.DefaultSolver(*programme, [clarabel.NonnegativeConeT(len(matrix))], settings).solve()
    multipliers, own = np.zeros(len(rows)), live[: len(rows)]
    multipliers[own] = np.maximum(np.nan_to_num(found.z[: own.sum()], posinf=0), 0)
    weights = np.divide(multipliers, lengths[: len(rows)], out=np.zeros(len(rows)), where=own)
    solution = np.array(found.x[:count])
    if "Infeasible" in str(found.status) or not (matrix @ found.x <= limits + 1e-7).all():
        return None, multipliers > 1e-6, weights
    v[free] = np.clip(np.where(np.abs(solution) > 1e-8, solution, 0) * scale, low, high)
    return v, multipliers > 1e-6, weights
