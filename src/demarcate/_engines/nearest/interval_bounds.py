"""A quick, loose lower bound for a network that is too large for any other: intervals, layer by layer."""

import numpy as np

from demarcate._engines.nearest.clock import Clock
from demarcate._engines.nearest.halfspace import DUAL_NORM
from demarcate._forms.moves import Moves
from demarcate._forms.network import Affine, Network
from demarcate._types import Array

_HALVINGS = 12


def interval_bounds(
    form: Network, slopes: Array, moves: Moves, inputs: Array, own: Array, known: Array, clock: Clock
) -> Array:
    """For each row a distance within which its goal cannot be reached. It is below the `known` one, and may be 0.

    `slopes` are those of the inputs along each unit of distance that may be moved.
    """
    parts, lower = [*(layer.z for layer in form.layers), form.scores], np.zeros(len(inputs))
    rates = [
        np.linalg.norm(part.terms[0] @ slopes, DUAL_NORM[moves.norm], axis=1) if 0 in part.terms else 0.0
        for part in parts
    ]
    sizes = [
        Affine({source: abs(own) for source, own in part.terms.items() if source}, 0 * part.bias) for part in parts
    ]
    upper = np.where(np.isfinite(known), known, 1.0)
    for _ in range(_HALVINGS):
        if clock.left() < 0 and lower.all():
            break
        radius = np.where(lower > 0, (lower + upper) / 2, upper / 4)
        middles, spreads = [inputs], [inputs]
        for part, size, rate, layer in zip(parts, sizes, rates, [*form.layers, None], strict=True):
            middle, spread = part(middles), size(spreads) + radius[:, None] * rate
            ends = np.array([middle - spread, middle + spread])
            if layer is not None:
                ends = (ends > 0).astype(float) if layer.steps else np.maximum(ends, 0)
            middles.append(ends.mean(axis=0))
            spreads.append((ends[1] - ends[0]) / 2)
        # The margin is far above float32's rounding, and small beside what intervals lose anyway.
        may_win = ends[1] >= (ends[0].max(axis=1) - 1e-3 * np.abs(ends).max(axis=(0, 2)))[:, None]
        safe = ~(may_win & moves.reached(np.arange(ends.shape[2]), own[:, None])).any(axis=1)
        lower, upper = np.where(safe, radius, lower), np.where(safe, upper, radius)
    return lower
