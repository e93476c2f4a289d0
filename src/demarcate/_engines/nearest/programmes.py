"""The mixed-integer programme across all of a network's linear pieces around one row."""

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

_MOST_STEPS = 1e5
"""A column with more whole numbers than this within the radius is relaxed, as its steps are near the tolerances."""

_TANGENTS = np.array([1, 0.6, 0.35, 0.2, 0.1, 0.04])


@dataclass(frozen=True, eq=False)
class Relaxed:
    """`lower` is infinite if nothing within the radius wins. `on` is the activation pattern at `v`."""

    lower: float
    v: Array | None = None
    on: Array | None = None


def across_pieces(local: Local, leads: Array, radius: float, touched: list[Array], clock: Clock) -> Relaxed:
    """The shortest move within `radius` that makes all `leads` non-negative, by HiGHS.

    For L2 each square is bounded below by its tangents, among them those at
    the `touched` points, so the result is a lower bound that tightens as points are added.
    """
    own, count, units = local.variables, len(local.variables.low), local.units
    least, most, _ = local.bounds(radius, leads)
    ends = np.clip([own.low, own.high], -radius, radius)
    discrete = own.step * _MOST_STEPS > ends[1] - ends[0]
    # The variables: k, where v = offset + stride * k; the sizes of v / radius; each unit's output; whether it is on.
    stride, sizes = np.where(discrete, own.step, radius), 1 if local.norm == np.inf else count
    low, high = (ends - own.offset) / stride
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
            require(0.0, sparse.eye_array(count) * (side / radius), each)
    if local.norm == 2:
        for place in [*(np.full(count, t) for t in (*_TANGENTS, *-_TANGENTS)), *(v / radius for v in touched)]:
            require(place**2, sparse.diags_array(-2 * place / radius), each)
    power = 2 if local.norm == 2 else 1
    require(1.0, None, -np.ones((1, sizes)))
    for members, needed in own.groups:
        taken = np.isin(np.arange(count), members)[None] / np.where(own.step > 0, own.step, 1)
        require(np.array([1.0, -needed]), np.vstack([-taken, taken]))
    on_v, on_outputs = leads @ local.on_moves, leads @ local.on_units
    require(leads @ local.bias, on_v, None, on_outputs)
    z_v, z_outputs, z_0 = local.on_moves[:units], local.on_units[:units], local.bias[:units]
    relu, below, above = np.diag(~local.steps).astype(float), np.minimum(least, 0), np.maximum(most, 0)
    require(-z_0, -z_v, None, relu - z_outputs, np.diag(above * local.steps))
    require(z_0 - below, z_v, None, z_outputs - relu, np.diag(below))
    require(0.0, None, None, -np.eye(units), np.diag(np.where(local.steps, 1, above)))
    require(0.0, None, None, np.eye(units), -np.diag(local.steps * 1.0))
    tallest = np.where(local.steps, 1.0, np.maximum(most, 0))
    found = minimise(
        np.r_[np.zeros(count), np.ones(sizes), np.zeros(2 * units)],
        sparse.block_array(blocks),
        np.concatenate(floors),
        np.r_[np.where(discrete, np.ceil(low - 1e-6), low), np.zeros(sizes + units), least > 0],
        np.r_[np.where(discrete, np.floor(high + 1e-6), high), np.ones(sizes), tallest, most > 0],
        whole=np.r_[discrete, np.zeros(sizes + units), np.ones(units)],
        poll=clock.left,
        time_limit=max(min(clock.left(), 1e9), 1e-3),
        mip_rel_gap=TOLERANCE,
    )
    lower = radius * max(found.bound - TOLERANCE, 0) ** (1 / power) * (1 - TOLERANCE)
    if found.x is None:
        return Relaxed(lower)
    k = found.x[:count]
    v = own.offset + stride * np.where(discrete, np.rint(k), k)
    return Relaxed(lower, v, found.x[len(found.x) - units :] > 0.5)
