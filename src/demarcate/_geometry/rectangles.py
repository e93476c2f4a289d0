"""Cover a grid of labelled cells with rectangles of one label each, the heaviest first."""

from collections.abc import Iterator

import numpy as np

from demarcate._types import Array

MIXED = -1


def heaviest_rectangles(labels: Array, weights: Array) -> Iterator[tuple[int, tuple[range, range]]]:
    """Each label with its cells along both axes. They never overlap, and in the end cover all but MIXED cells."""
    labels, sums = labels.copy(), np.pad(weights.cumsum(axis=0).cumsum(axis=1), (1, 0))
    ends = np.arange(1, len(labels) + 1)[:, None]
    while (labels != MIXED).any():
        top, left, right = _widest_above(labels)
        totals = sums[ends, right] - sums[top, right] - sums[ends, left] + sums[top, left]
        cell = np.unravel_index(np.where(labels == MIXED, -np.inf, totals).argmax(), labels.shape)
        yield int(labels[cell]), (range(top[cell], cell[0] + 1), range(left[cell], right[cell]))
        labels[top[cell] : cell[0] + 1, left[cell] : right[cell]] = MIXED


def _widest_above(labels: Array) -> tuple[Array, Array, Array]:
    """From each cell, the rectangle that goes up as far as its label does, and then as wide. All maximal ones occur."""
    columns = np.arange(labels.shape[1])
    begins, ends = np.diff(labels, axis=1, prepend=-2) != 0, np.diff(labels, axis=1, append=-2) != 0
    left = np.maximum.accumulate(np.where(begins, columns, 0), axis=1)
    right = np.minimum.accumulate(np.where(ends, columns + 1, len(columns))[:, ::-1], axis=1)[:, ::-1]
    top = np.zeros_like(left)
    for row in range(1, len(labels)):
        same = labels[row] == labels[row - 1]
        top[row] = np.where(same, top[row - 1], row)
        left[row] = np.where(same, np.maximum(left[row], left[row - 1]), left[row])
        right[row] = np.where(same, np.minimum(right[row], right[row - 1]), right[row])
    return top, left, right
