"""How well a view shows each class, so that a rare one counts as much as a common one."""

import numpy as np

from demarcate._types import Array

FAITHFUL = 0.95
"""The mean over classes from which a simpler view is preferred."""
_ON_NEW_ROWS, _STANDARD_ERRORS = 0.9, 1.5
_WORST_CLASS = 0.5


def class_weights(codes: Array) -> Array:
    """Weights that add up to one, in equal parts for each class."""
    counts = np.bincount(codes)
    return 1 / (counts[codes] * np.count_nonzero(counts))


def by_class(hits: Array, codes: Array) -> dict[int, float]:
    """The share of each class's rows that are hits."""
    counts, shown = np.bincount(codes), np.bincount(codes, hits)
    return {code: float(shown[code] / counts[code]) for code in np.flatnonzero(counts).tolist()}


def is_faithful(hits: Array, codes: Array) -> bool:
    """Whether a view hides no class, and has rows enough to say that it will do for others too."""
    shares, counts = np.array([*by_class(hits, codes).values()]), np.unique_counts(codes).counts
    cautious = (shares * counts + 0.5) / (counts + 1)
    error = np.sqrt((cautious * (1 - cautious) / counts).sum()) / len(shares)
    sure = hits.all() or shares.mean() - _STANDARD_ERRORS * error >= _ON_NEW_ROWS
    return bool(sure and shares.mean() >= FAITHFUL and shares.min() >= _WORST_CLASS)
