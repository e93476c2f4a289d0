"""The classes that trees give along one column, for many rows, in one walk of each tree for a row."""

from typing import NamedTuple

import numpy as np

from demarcate._engines.nearest.trees.layout import Ensemble
from demarcate._jit import inlined, kernel
from demarcate._types import Array

NONE, DOUBTFUL = -1, -2


class Splits(NamedTuple):
    """The trees' own tests, for inputs that stay still. `left_keys` are sorted, each a node times 2³² plus a code."""

    feature: Array
    threshold: Array
    gap_goes_left: Array
    left_keys: Array


class Line(NamedTuple):
    """Room for one row: how each score changes from the cell before, the scores, and (node, first, last) to visit."""

    steps: Array
    scores: Array
    pending: Array

    @classmethod
    def of(cls, cells: int, classes: int) -> "Line":
        return cls(np.zeros((cells + 1, classes)), np.empty(classes), np.empty((cells + 1, 3), dtype=np.int64))


@inlined
def _goes_left(splits: Splits, node: int, value: float) -> bool:
    if np.isnan(value):
        return bool(splits.gap_goes_left[node])
    if not np.isnan(splits.threshold[node]):
        return bool(value <= splits.threshold[node])
    key, low, high = int(node) * 2**32 + int(value), 0, len(splits.left_keys)
    while low < high:
        middle = (low + high) // 2
        if splits.left_keys[middle] < key:
            low = middle + 1
        else:
            high = middle
    return bool(value >= 0 and low < len(splits.left_keys) and splits.left_keys[low] == key)


@inlined
def _add_tree(ensemble: Ensemble, splits: Splits, tree: int, inputs: Array, first: int, last: int, line: Line) -> None:
    """Add each leaf that the row can reach to the run of cells that lead there."""
    nodes, pending, count = ensemble.nodes, line.pending, 1
    pending[0, 0], pending[0, 1], pending[0, 2] = ensemble.roots[tree], first, last
    while count:
        count -= 1
        node, low, high = pending[count, 0], pending[count, 1], pending[count, 2]
        while splits.feature[node] >= 0:
            cut = nodes[node]["cut"]
            if nodes[node]["column"] < 0:
                below = _goes_left(splits, node, inputs[splits.feature[node]])
            elif ensemble.route[node] >= 0:
                below = ensemble.route[node] == 0
            else:
                below = low <= cut
                if below and high > cut:
                    pending[count, 0], pending[count, 1], pending[count, 2] = nodes[node]["above"], cut + 1, high
                    count, high = count + 1, cut
            node = nodes[node]["below"] if below else nodes[node]["above"]
        for place in range(ensemble.values.shape[1]):
            line.steps[low, ensemble.first_class[tree] + place] += ensemble.values[node, place]
            line.steps[high + 1, ensemble.first_class[tree] + place] -= ensemble.values[node, place]


@kernel
def nearest_other_cells(
    ensemble: Ensemble,
    splits: Splits,
    base: Array,
    rounding: float,
    inputs: Array,
    own: Array,
    spans: Array,
    line: Line,
    found: Array,
) -> None:
    """Fill `found` with each row's nearest cell in which its class `own` loses, NONE, or DOUBTFUL if scores tie.

    A row of `spans` holds the first cell that may be reached, the row's own, and the last.
    """
    steps, scores = line.steps, line.scores
    for row in range(len(inputs)):
        first, start, last = spans[row, 0], spans[row, 1], spans[row, 2]
        for code in range(len(base)):
            scores[code] = base[code]
            for cell in range(first, last + 2):
                steps[cell, code] = 0.0
        for tree in range(len(ensemble.roots)):
            _add_tree(ensemble, splits, tree, inputs[row], first, last, line)
        found[row] = NONE
        for cell in range(first, last + 1):
            for code in range(len(base)):
                scores[code] += steps[cell, code]
            lead = -np.inf  # of the best rival
            for code in range(len(base)):
                if code != own[row]:
                    tie_break = 0.0 if rounding else 0.5 if code < own[row] else -0.5  # whole votes: the first wins
                    lead = max(lead, scores[code] - scores[own[row]] + tie_break)
            if lead > rounding and (found[row] < 0 or abs(cell - start) < abs(found[row] - start)):
                found[row] = cell
            elif lead >= -rounding and found[row] == NONE:
                found[row] = DOUBTFUL
