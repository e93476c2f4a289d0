"""The range of an axis without the few far rows that would flatten all the others."""

import math

import numpy as np

from demarcate._api.modelled import MOST_JUDGED, UNJUDGED, ModelledTable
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
    low, high = _without_far_rows(own[np.isfinite(own)]) if np.isfinite(own).any() else (np.inf, -np.inf)
    if len(far := np.flatnonzero(np.isfinite(own) & ((own < low) | (own > high)))):
        far = far[:: len(far) // MOST_JUDGED + 1]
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
    start, end = np.partition(places, [tail, len(places) - 1 - tail])[[tail, -1 - tail]]
    with np.errstate(over="ignore"):
        near = places[(places >= start - (end - start)) & (places <= end + (end - start))]
        flattened = start < end and high - low > _FLATTENING * (near.max() - near.min())
    return (near.min(), near.max()) if flattened else (low, high)
