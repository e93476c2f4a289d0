"""Walk from many starts at once towards a network's boundary, and along it towards the row."""

import numpy as np

from demarcate._engines.nearest.clock import Clock
from demarcate._engines.nearest.halfspace import shortest_moves
from demarcate._engines.nearest.row_network import RowNetwork
from demarcate._types import Array

_STARTS, _STEPS = 96, 24
_PULLS = 0.6, 0.3, 0.15, 0.6, 0.3
"""How hard each start is drawn to the row. Weak pulls stay in narrow valleys that strong ones jump out of."""


def random_starts(centre: Array, distance: float, norm: float, generator: np.random.Generator) -> Array:
    """Moves of about this distance. A third lie close around the centre."""
    v = generator.normal(size=(_STARTS, len(centre))) ** 3  # heavy tails move few columns
    v *= distance * np.geomspace(0.2, 4, _STARTS)[:, None] / np.linalg.norm(v, norm, axis=1, keepdims=True)
    v[::3] = centre + 0.3 * v[::3]
    return v


def descend(network: RowNetwork, contests: Array, v: Array, low: Array, high: Array, clock: Clock) -> Array:
    """The best move that each start meets, most promising first. Starts that meet none are left out."""
    v, starts, forced, norm = np.clip(v, low, high), np.arange(len(v)), np.clip(0, low, high), network.norm
    best, merit = v.copy(), np.full(len(v), np.inf)
    for step in range(_STEPS):
        if step > 2 and clock.left(0.7) < 0:
            break
        z = network.forward(v)
        leads = np.einsum("cjr,sr->scj", contests, z)
        # Some starts chase a class of their own, and the others whichever is closest to winning.
        chosen = np.where(starts % 2, starts // 2 % len(contests), leads.min(axis=2).argmax(axis=1))
        weakest = leads[starts, chosen].argmin(axis=1)
        lead, slopes = leads[starts, chosen, weakest], network.gradients(z, contests[chosen, weakest])

        # If the network stayed as linear as it is here, `repair` would reach the boundary.
        repair = shortest_moves(slopes, -lead, low - v, high - v, norm)
        falls_short = lead + (slopes * repair).sum(axis=1) < -1e-9 * np.abs(lead)
        length = np.where(falls_short, np.inf, np.linalg.norm(v + 1.5 * repair, norm, axis=1))
        better = length < merit
        best[better], merit[better] = (v + repair)[better], length[better]

        need = (slopes * (v - forced)).sum(axis=1) - lead
        projection = forced + shortest_moves(slopes, need, low - forced, high - forced, norm)
        pull = np.resize(_PULLS, (len(v), 1)) * 0.87**step
        v = (1 - pull) * (v + 1.02 * repair).clip(low, high) + pull * projection
    return best[np.argsort(merit)[: np.isfinite(merit).sum()]]
