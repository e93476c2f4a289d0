"""The mixed-integer programme across all of a network's linear pieces around one row."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import sparse

from demarcate._engines.nearest.clock import Clock
from demarcate._engines.nearest.row_network import RowNetwork
from demarcate._engines.nearest.variables import FINE
from demarcate._highs import minimise
from demarcate._types import Array

TOLERANCE = 1e-6
"""Lower bounds are reduced by this share, for the solvers' own tolerances."""

_TANGENTS = np.array([1, 0.6, 0.35, 0.2, 0.1, 0.04])


@dataclass(frozen=True, eq=False)
class Relaxed:
    """`lower` is infinite if nothing within the radius wins. `on` is the activation pattern at `v`."""

    lower: float
    v: Array | None = None
    on: Array | None = None


def across_pieces(network: RowNetwork, leads: Array, radius: float, touched: list[Array], clock: Clock) -> Relaxed:
    """The shortest move within `radius` that makes all `leads` non-negative, by HiGHS.

    For L2 each square is bounded below by its tangents, among them those at the `touched` moves, so the
    result is a lower bound that tightens as moves are added.
    """
    programme = _Programme(network, radius, *network.bounds(radius, leads)[:2])
    programme.measure_distance(touched)
    programme.take_one_category()
    programme.keep_to_rules()
    programme.require(leads @ network.bias, v=leads @ network.on_moves, outputs=leads @ network.on_units)
    programme.follow_units()
    return programme.solve(clock)


class _Programme:
    """Its unknowns come in five blocks.

    k : the move, as v = offset + stride * k
    sizes : bounds on the entries of |v| / radius, or for L2 on their squares; for L∞ one serves all
    outputs, states : what each unit gives, and whether it is on
    changes : if those are limited, whether each entry of v is one

    `least` and `most` bound each unit's input within the radius.
    """

    def __init__(self, network: RowNetwork, radius: float, least: Array, most: Array) -> None:
        self.network, self.variables, self.radius = network, network.variables, radius
        self.least, self.most = least, most
        self.ends = np.clip([self.variables.low, self.variables.high], -radius, radius)
        self.discrete = self.variables.step > FINE * (self.ends[1] - self.ends[0])
        self.stride = np.where(self.discrete, self.variables.step, radius)
        self.sizes = 1 if network.norm == np.inf else len(self.variables)
        self.changes = 0 if self.variables.moves.max_changes is None else len(self.variables)
        self.blocks: list[list[Any]] = []
        self.floors: list[Array] = []

    def require(
        self,
        constant: Any,
        v: Any = None,
        sizes: Any = None,
        outputs: Any = None,
        states: Any = None,
        changes: Any = None,
    ) -> None:
        """Add rows that say: the constant, plus these weights on each block, is at least 0."""
        parts, units = (v, sizes, outputs, states, changes), self.network.units
        height = next(part.shape[0] for part in parts if part is not None)
        on_v, *others = (
            sparse.csr_array((height, width) if part is None else part)
            for part, width in zip(parts, (len(self.variables), self.sizes, units, units, self.changes), strict=True)
        )
        self.floors.append(-constant - on_v @ self.variables.offset)
        self.blocks.append([on_v @ sparse.diags_array(self.stride), *others])

    def measure_distance(self, touched: list[Array]) -> None:
        count, radius = len(self.variables), self.radius
        each = np.ones((count, 1)) if self.network.norm == np.inf else sparse.eye_array(count)
        if self.network.norm == 2:
            for place in [*(np.full(count, t) for t in (*_TANGENTS, *-_TANGENTS)), *(v / radius for v in touched)]:
                self.require(place**2, v=sparse.diags_array(-2 * place / radius), sizes=each)
        else:
            for side in (1, -1):
                self.require(0.0, v=sparse.eye_array(count) * (side / radius), sizes=each)
        self.require(1.0, sizes=-np.ones((1, self.sizes)))

    def take_one_category(self) -> None:
        for members, one_is_needed in self.variables.groups:
            taken = np.isin(np.arange(len(self.variables)), members) * self.variables.scale
            self.require(np.array([1.0, -one_is_needed]), v=np.vstack([-taken, taken]))

    def keep_to_rules(self) -> None:
        if len(rules := self.variables.rules):
            self.require(rules[:, -1], v=rules[:, :-1])
        if self.changes:
            each, (low, high) = sparse.eye_array(self.changes), self.ends
            self.require(0.0, v=-each, changes=sparse.diags_array(np.maximum(high, 0)))
            self.require(0.0, v=each, changes=sparse.diags_array(np.maximum(-low, 0)))
            self.require(self.variables.moves.max_changes or 0, changes=-np.ones((1, self.changes)))

    def follow_units(self) -> None:
        """A ReLU gives z if it is on and 0 if not. A step gives its state, and is on if z > 0 and off if z < 0."""
        network, units, steps = self.network, self.network.units, self.network.steps
        on_v, on_outputs, bias = network.on_moves[:units], network.on_units[:units], network.bias[:units]
        relu, below, above = np.diag(1.0 - steps), np.minimum(self.least, 0), np.maximum(self.most, 0)
        # z ≤ output, or for a step z ≤ above·state
        self.require(-bias, v=-on_v, outputs=relu - on_outputs, states=np.diag(above * steps))
        # z − below·(1 − state) ≥ output, or for a step ≥ 0
        self.require(bias - below, v=on_v, outputs=on_outputs - relu, states=np.diag(below))
        # output ≤ above·state, or for a step output = state
        self.require(0.0, outputs=-np.eye(units), states=np.diag(np.where(steps, 1, above)))
        self.require(0.0, outputs=np.eye(units), states=-np.diag(1.0 * steps))

    def solve(self, clock: Clock) -> Relaxed:
        count, units, discrete = len(self.variables), self.network.units, self.discrete
        low, high = (self.ends - self.variables.offset) / self.stride
        low, high = np.where(discrete, np.ceil(low - 1e-6), low), np.where(discrete, np.floor(high + 1e-6), high)
        greatest_outputs = np.where(self.network.steps, 1.0, np.maximum(self.most, 0))
        found = minimise(
            cost=np.r_[np.zeros(count), np.ones(self.sizes), np.zeros(2 * units + self.changes)],
            rows=sparse.block_array(self.blocks),
            floors=np.concatenate(self.floors),
            low=np.r_[low, np.zeros(self.sizes + units), self.least > 0, np.zeros(self.changes)],
            high=np.r_[high, np.ones(self.sizes), greatest_outputs, self.most > 0, np.ones(self.changes)],
            whole=np.r_[discrete, np.zeros(self.sizes + units), np.ones(units + self.changes)],
            poll=clock.left,
            time_limit=max(min(clock.left(), 1e9), 1e-3),
            mip_rel_gap=TOLERANCE,
        )
        share = max(found.bound - TOLERANCE, 0) ** (0.5 if self.network.norm == 2 else 1)
        lower = self.radius * share * (1 - TOLERANCE)
        if found.x is None:
            return Relaxed(lower)
        k, states = found.x[:count], found.x[count + self.sizes + units :][:units]
        return Relaxed(lower, self.variables.offset + self.stride * np.where(discrete, np.rint(k), k), states > 0.5)
