"""The optimisation problems around one row: convex within a linear piece, and mixed-integer across all."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import sparse

from demarcate._engines.nearest.clock import Clock
from demarcate._engines.nearest.local import Local
from demarcate._highs import minimise
from demarcate._types import Array

TOLERANCE = 1e-6
"""Lower bounds are reduced by this share, for the solvers' own tolerances."""

_TANGENTS = np.array([1, 0.6, 0.35, 0.2, 0.1, 0.04])


def shortest_in_polytope(rows: Array, low: Array, high: Array, norm: float) -> tuple[Array, Array] | bool:
    """The shortest v with `rows @ (v, 1) >= 0`, and the rows' multipliers; or whether there is surely none."""
    import clarabel

    free = low < high
    v = np.where(free, 0.0, low)
    slopes, constants = rows[:, :-1][:, free], rows[:, :-1] @ v + rows[:, -1]
    lengths, count = np.linalg.norm(slopes, axis=1), int(free.sum())
    if (constants[lengths == 0] < 0).any():
        return True
    live, multipliers = lengths > 0, np.zeros(len(rows))
    slopes, constants = slopes[live] / lengths[live, None], constants[live] / lengths[live]
    unit = max(-constants.min(initial=0), low[free].max(initial=0), -high[free].min(initial=0))
    if unit == 0:
        return v, multipliers
    # The variables are v / unit, and for L1 and L∞ also bounds on the size of its entries.
    one, sizes = np.eye(count), {1: np.eye(count), 2: np.zeros((count, 0)), np.inf: np.ones((count, 1))}[norm]
    limits = np.r_[constants, -low[free], high[free]] / unit
    matrix = np.pad(np.vstack([-slopes, -one, one])[np.isfinite(limits)], [(0, 0), (0, sizes.shape[1])])
    matrix = matrix if norm == 2 else np.vstack([matrix, np.c_[one, -sizes], np.c_[-one, -sizes]])
    limits = np.pad(limits[np.isfinite(limits)], (0, len(matrix) - np.isfinite(limits).sum()))
    settings = clarabel.DefaultSettings()
    settings.verbose = False
    settings.tol_gap_abs = settings.tol_gap_rel = settings.tol_feas = 1e-10
    curvature = sparse.identity(matrix.shape[1], format="csc") * float(norm == 2)
    costs, cones = np.r_[np.zeros(count), np.ones(sizes.shape[1])], [clarabel.NonnegativeConeT(len(matrix))]
    found = clarabel.DefaultSolver(curvature, costs, sparse.csc_matrix(matrix), limits, cones, settings).solve()
    if str(found.status) not in ("Solved", "AlmostSolved"):
        return str(found.status) == "PrimalInfeasible"
    solution = np.array(found.x[:count])
    v[free] = np.clip(np.where(np.abs(solution) > 1e-8, solution, 0) * unit, low[free], high[free])
    multipliers[live] = found.z[: live.sum()]
    return v, multipliers


@dataclass(frozen=True, eq=False)
class Relaxed:
    """`lower` is infinite if nothing within the radius wins. `on` is the activation pattern at `v`."""

    lower: float
    v: Array | None = None
    on: Array | None = None


def across_pieces(
    local: Local, leads: Array, radius: float, unit: float, touched: list[Array], clock: Clock
) -> Relaxed:
    """The shortest move within `radius` that makes all `leads` non-negative, by HiGHS.

    `unit` is a typical distance. For L2 each square is bounded below by its tangents, among them those at
    the `touched` points, so the result is a lower bound that tightens as points are added.
    """
    own, count, units = local.variables, len(local.variables.low), local.units
    least, most, _ = local.bounds(radius, leads) if units else (np.empty(0),) * 3
    discrete = own.step > 0
    # The variables: k, where v = offset + stride * k; the sizes of v / unit; each unit's output; whether it is on.
    stride, sizes = np.where(discrete, own.step, unit), 1 if local.norm == np.inf else count
    low, high = ((np.clip(end, -radius, radius) - own.offset) / stride for end in (own.low, own.high))
    blocks: list[list[Any]] = []
    floors: list[Array] = []

    def require(
        constant: Any, on_v: Any = None, on_sizes: Any = None, on_outputs: Any = None, on_states: Any = None
    ) -> None:
        """Add rows that say constant + weights @ variables >= 0."""
        parts = (on_v, on_sizes, on_outputs, on_states)
        height = next(part.shape[0] for part in parts if part is not None)
        widths = zip(parts, (count, sizes, units, units), strict=True)
        row = [sparse.csr_array((height, width) if part is None else part) for part, width in widths]
        floors.append(-constant - row[0] @ own.offset)
        blocks.append([row[0] @ sparse.diags_array(stride), *row[1:]])

    each = np.ones((count, 1)) if local.norm == np.inf else sparse.eye_array(count)
    for side in (1, -1):
        if local.norm != 2:
            require(0.0, sparse.eye_array(count) * (side / unit), each)
    if local.norm == 2:
        for place in [*(np.full(count, t) for t in (*_TANGENTS, *-_TANGENTS)), *(v / unit for v in touched)]:
            require(place**2, sparse.diags_array(-2 * place / unit), each)
    power = 2 if local.norm == 2 else 1
    if np.isfinite(radius):
        require((radius / unit) ** power, None, -np.ones((1, sizes)))
    for members, needed in own.groups:
        taken = np.isin(np.arange(count), members)[None] / np.where(discrete, own.step, 1)
        require(np.array([1.0, -needed]), np.vstack([-taken, taken]))
    on_v, on_outputs = leads @ local.on_moves, leads @ local.on_units
    size = np.maximum(np.abs(np.c_[on_v * unit, on_outputs]).max(axis=1, keepdims=True), 1e-300)
    require(leads @ local.bias / size[:, 0], on_v / size, None, on_outputs / size)
    if units:
        z_v, z_outputs, z_0 = local.on_moves[:units], local.on_units[:units], local.bias[:units]
        relu, below, above = np.diag(~local.steps).astype(float), np.minimum(least, 0), np.maximum(most, 0)
        require(-z_0, -z_v, None, relu - z_outputs, np.diag(above * local.steps))
        require(z_0 - below, z_v, None, z_outputs - relu, np.diag(below))
        require(0.0, None, None, -np.eye(units), np.diag(np.where(local.steps, 1, above)))
        require(0.0, None, None, np.eye(units), -np.diag(local.steps * 1.0))
    found = minimise(
        np.r_[np.zeros(count), np.ones(sizes), np.zeros(2 * units)],
        sparse.block_array(blocks),
        np.concatenate(floors),
        np.r_[np.where(discrete, np.ceil(low - 1e-9), low), np.zeros(sizes + units), least > 0],
        np.r_[np.where(discrete, np.floor(high + 1e-9), high), np.full(sizes + units, np.inf), most > 0],
        whole=np.r_[discrete, np.zeros(sizes + units), np.ones(units)],
        poll=clock.left,
        time_limit=max(min(clock.left(), 1e9), 1e-3),
        mip_rel_gap=TOLERANCE,
    )
    lower = unit * max(found.bound - TOLERANCE, 0) ** (1 / power) * (1 - TOLERANCE)
    if found.x is None:
        return Relaxed(lower)
    k = found.x[:count]
    return Relaxed(
        lower, own.offset + stride * np.where(discrete, np.rint(k), k), found.x[len(found.x) - units :] > 0.5
    )
