"""The seams between labelled rectangles that tile a window."""

import numpy as np

from demarcate._geometry.seams import Seams
from demarcate._types import Array


def seams_between(boxes: Array, labels: Array, xs: Array, ys: Array) -> Seams:
    """`boxes` are rows of (x0, x1, y0, y1), as positions in `xs` and `ys`."""
    x0, x1, y0, y1 = boxes.T.astype(np.int64)
    x, bottom, top, west, east = _across(x0, x1, y0, y1, labels)
    y, left, right, south, north = _across(y0, y1, x0, x1, labels)
    ranks = np.vstack([np.column_stack([x, bottom, x, top]), np.column_stack([left, y, right, y])])
    segments = np.stack([xs[ranks[:, ::2]], ys[ranks[:, 1::2]]], axis=-1)
    return Seams(segments, np.r_[west, north], np.r_[east, south], noded=True, ranks=ranks)


def _across(begins: Array, ends: Array, lows: Array, highs: Array, labels: Array) -> tuple[Array, ...]:
    """Where labels change along one axis: the line, the stretch of it, and the labels before and after.

    With the lines laid end to end, the sides that end on them and those that begin on them cover the same stretches.
    """
    length, sides = highs.max(), []
    for lines, inner in ((ends, ends < ends.max()), (begins, begins > 0)):
        own = np.flatnonzero(inner)
        own = own[np.argsort(lines[own] * length + lows[own])]
        sides.append((lines[own] * length + lows[own], own))
    starts = np.sort(np.r_[sides[0][0], sides[1][0]], kind="stable")
    starts = starts[np.diff(starts, prepend=-1) > 0]
    before, after = (own[np.searchsorted(keys, starts, side="right") - 1] for keys, own in sides)
    differ = labels[before] != labels[after]
    before, after = before[differ], after[differ]
    return *np.divmod(starts[differ], length), np.minimum(highs[before], highs[after]), labels[before], labels[after]
