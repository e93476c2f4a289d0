"""The range of an axis without the few far rows that would flatten all the others."""

import math

import numpy as np

from demarcate._api.modelled import MOST_JUDGED, UNJUDGED, ModelledTable
from demarcate._tables.blocks import at_once
from demarcate._types import Array

_FEWEST_ROWS = 20
_TAIL = 0.02
"""The share of rows at each end that may be left out."""
_FLATTENING = 3.0
"""Far rows are left out only if they would make the range this many times as wide."""
_MOST_LOST_OF_A_CLASS = 0.25


def usual_range(modelled: ModelledTable, places: Array) -> tuple[float, float]:
    """`places` has one for each row, and then any that the range must hold. It never cuts off a rare class."""
    own, required = np.split(places, [len(modelled.table)])
    own = np.ascontiguousarray(own)  # a column of a large table is slow to pass over
    finite = np.isfinite(own)
    low, high = _without_far_rows(own if finite.all() else own[finite]) if finite.any() else (np.inf, -np.inf)
    if len(far := np.flatnonzero(finite & ((own < low) | (own > high)))):
        far = far[:: len(far) // at_once(modelled.table.values, MOST_JUDGED) + 1]
        codes, sample = modelled.judge(modelled.table.values[far]), modelled.table.sample(MOST_JUDGED)
        inside = modelled.sample_codes[(own[sample] >= low) & (own[sample] <= high)]
        lost = np.count_nonzero((own < low) | (own > high)) / len(far)
        for code in set(codes.tolist()) - {UNJUDGED}:
            outside = np.count_nonzero(codes == code) * lost
            if outside > _MOST_LOST_OF_A_CLASS * (outside + np.count_nonzero(inside == code) * len(own) / len(sample)):
                required = np.r_[required, _without_far_rows(own[far[codes == code]])]
    return float(required.min(initial=low)), float(required.max(initial=high))


def _without_far_rows(places: Array) -> tuple[float, float]:
    """A row is far if it lies further from the bulk than that is wide."""
    low, high = places.min(), places.max()
    if len(places) < _FEWEST_ROWS:
        return low, high
    tail = math.ceil(_TAIL * len(places))
    if len(places) > MOST_JUDGED and _is_spread_out(places, tail, high / _FLATTENING - low / _FLATTENING):
        return low, high
    start, end = np.partition(places, [tail, len(places) - 1 - tail])[[tail, -1 - tail]]
    with np.errstate(over="ignore"):
        near = places[(places >= start - (end - start)) & (places <= end + (end - start))]
        flattened = start < end and high - low > _FLATTENING * (near.max() - near.min())
    return (near.min(), near.max()) if flattened else (low, high)


def _is_spread_out(places: Array, tail: int, width: float) -> bool:
    """Whether the places are surely this wide without their tails. A sample guesses, and counting spares a sort."""
    start, end = np.quantile(places[:: len(places) // MOST_JUDGED], [2 * _TAIL, 1 - 2 * _TAIL], method="nearest")
    return bool(start + width < end and min(np.count_nonzero(places <= start), np.count_nonzero(places >= end)) > tail)
