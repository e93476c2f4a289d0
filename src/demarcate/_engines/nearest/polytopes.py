"""The shortest move into a polytope. Clarabel suggests a point and weights; the bound is worked out here."""

from dataclasses import dataclass

import numpy as np

from demarcate._engines.nearest.dual_newton import shortest_by_newton
from demarcate._engines.nearest.knapsack import cheapest_amounts
from demarcate._engines.nearest.knapsack_kernels import Items
from demarcate._geometry.certificates import combined, refinements
from demarcate._types import Array

_MANY_COLUMNS = 128
_ROWS_ADDED = 8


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
        suggest = _suggest_for_many_columns if len(low) > max(_MANY_COLUMNS, len(rows)) else _suggest
        v, binding, suggested = suggest(rows, low, high, norm, unit)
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


def _suggest_for_many_columns(
    rows: Array, low: Array, high: Array, norm: float, unit: float
) -> tuple[Array | None, Array, Array]:
    """As `_suggest`. Each row costs Clarabel dearly, so it gets only those that its earlier points broke."""
    if norm == 2 and (found := shortest_by_newton(rows, low, high)):
        return found[0], found[1] > 0, found[1]
    v: Array | None = np.clip(0.0, low, high)
    (taken, binding), weights = np.zeros((2, len(rows)), dtype=bool), np.zeros(len(rows))
    while v is not None and (shortfall := np.where(taken, 0, -rows @ np.r_[v, 1])).max() > 0:
        worst = np.argsort(-shortfall)[: max(_ROWS_ADDED, taken.sum())]
        taken[worst[shortfall[worst] > 0]] = True
        v, binding[taken], weights[taken] = _suggest(rows[taken], low, high, norm, unit)
    return v, binding, weights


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
    prices, each = np.maximum(scale / unit, 1e-4 if norm == 2 else 1e-7), np.arange(count)
    faces, limits = -slopes * scale, np.r_[constants, -low / scale, high / scale]
    lengths = np.maximum(np.r_[np.linalg.norm(faces, axis=1), np.ones(2 * count)], np.abs(limits))
    live = np.isfinite(limits) & np.r_[faces.any(axis=1), np.ones(2 * count, dtype=bool)]
    # The matrix is gathered as the rows, columns and values of its entries.
    places, columns = np.nonzero(faces)
    values = np.r_[faces[places, columns], np.repeat([-1.0, 1.0], count)]
    places, columns = np.r_[places, len(rows) + np.arange(2 * count)], np.r_[columns, each, each]
    places, columns, values = (entries[live[places]] for entries in (places, columns, values))
    places, values, limits = np.cumsum(live)[places] - 1, values / lengths[places], limits[live] / lengths[live]
    curvature, costs = np.r_[prices**2], np.zeros(count)
    if norm != 2:  # more variables bound the sizes of the entries
        sizes, entries = (count + each, np.ones(count)) if norm == 1 else (np.full(count, count), prices)
        places = np.r_[places, np.tile(len(limits) + np.arange(2 * count), 2)]
        columns, values = (
            np.r_[columns, each, each, sizes, sizes],
            np.r_[values, entries, -entries, -np.ones(2 * count)],
        )
        limits, costs = np.r_[limits, costs, costs], np.r_[costs, prices if norm == 1 else 1.0]
        curvature = np.zeros(len(costs))
    matrix = sparse.csc_matrix((values, (places, columns)), (len(limits), len(costs)))
    settings = clarabel.DefaultSettings()
    settings.verbose = False
    settings.tol_gap_abs = settings.tol_gap_rel = settings.tol_feas = 1e-10
    places = np.arange(len(curvature) + 1)  # a diagonal, which `sparse.diags` takes longer to build than to solve
    programme = (
        sparse.csc_matrix((curvature, places[:-1], places), (len(curvature),) * 2),
        costs,
        matrix,
        limits,
    )
    found = clarabel.DefaultSolver(*programme, [clarabel.NonnegativeConeT(len(limits))], settings).solve()
    multipliers, own = np.zeros(len(rows)), live[: len(rows)]
    multipliers[own] = np.maximum(np.nan_to_num(found.z[: own.sum()], posinf=0), 0)
    weights = np.divide(multipliers, lengths[: len(rows)], out=np.zeros(len(rows)), where=own)
    solution = np.array(found.x[:count])
    if "Infeasible" in str(found.status) or not (matrix @ found.x <= limits + 1e-7).all():
        return None, multipliers > 1e-6, weights
    v[free] = np.clip(np.where(np.abs(solution) > 1e-8, solution, 0) * scale, low, high)
    return v, multipliers > 1e-6, weights
