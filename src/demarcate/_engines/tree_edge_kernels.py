"""A kernel that finds where the scores of trees change, in a window whose every split is upright or level.

Coordinates are ranks among the splits' positions. An *edge* is a stretch of a split with other values on its two
sides. Values are scaled to whole numbers, so that steps across edges add up without error.
"""

import numpy as np

from demarcate._jit import inlined, kernel
from demarcate._types import Array

X0, X1, Y0, Y1 = range(4)
"""The box with which a node or an edge begins. An edge's has no width or no height."""
BELOW, ABOVE, AXIS, RANK, TREE, SOURCE = range(4, 10)
"""A node's children, its split, its tree, and its row of `values`."""
SCORE, OF_TREE = 4, 5
"""Which of its tree's scores an edge changes, and that tree."""


@kernel
def find_edges(nodes: Array, values: Array, scale: float, axis: int, edges: Array, steps: Array) -> int:
    """List the edges that lie across an axis, with what crossing each adds to its score, and count them.

    Scores start from zero outside the window, so a leaf on its low side has an edge there. Only the roots need to have
    their boxes, which are handed on to the children further down the array.
    """
    across, along, count = 2 * axis, 2 - 2 * axis, 0
    for node in range(len(nodes)):
        below, above, rank = nodes[node, BELOW], nodes[node, ABOVE], nodes[node, RANK]
        if below >= 0:
            for side in range(Y1 + 1):
                nodes[below, side] = nodes[above, side] = nodes[node, side]
            low = 2 * nodes[node, AXIS]
            nodes[below, low + 1], nodes[above, low] = min(nodes[node, low + 1], rank), max(nodes[node, low], rank)
    for node in range(len(nodes)):
        is_leaf, rank = nodes[node, BELOW] < 0, nodes[node, RANK]  # a leaf's rank is 0
        first = nodes[node, across]
        inside = first == 0 if is_leaf else (nodes[node, AXIS] == axis) & (first < rank)
        if not (inside & (rank < nodes[node, across + 1])):
            continue
        start = before_end = after_end = nodes[node, along]
        before = after = 0
        while start < nodes[node, along + 1]:
            if before_end == start:
                before, before_end = _leaf(nodes, node, axis, rank - 1, start)
            if after_end == start:
                after, after_end = _leaf(nodes, node, axis, rank, start)
            end = min(before_end, after_end)
            for score in range(values.shape[1]):
                old, new = values[before, score] * (not is_leaf), values[after, score]
                if new != old:
                    edges[count, across] = edges[count, across + 1] = rank
                    edges[count, along], edges[count, along + 1] = start, end
                    edges[count, SCORE], edges[count, OF_TREE] = score, nodes[node, TREE]
                    steps[count] = np.int64(new * scale) - np.int64(old * scale)
                    count += 1
            start = end
    return count


@inlined
def _leaf(nodes: Array, node: int, axis: int, on_axis: int, on_other: int) -> tuple[int, int]:
    """The row of values of the leaf under `node` that holds a cell, and where it ends on the other axis."""
    at = np.uint32(node)  # unsigned positions spare the test for a negative one
    while nodes[at, BELOW] >= 0:
        place = on_axis if nodes[at, AXIS] == axis else on_other
        at = np.uint32(nodes[at, BELOW + (place >= nodes[at, RANK])])
    return nodes[at, SOURCE], nodes[at, Y1 - 2 * axis]
