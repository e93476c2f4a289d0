"""Kernels that bound the scores of trees on boxes.

Edges and coordinates are those of `tree_edge_kernels`. Positions in arrays are unsigned where speed counts, which
spares the test for a negative one.
"""

import numpy as np

from demarcate._engines.tree_edge_kernels import SCORE, X0, X1, Y0, Y1
from demarcate._jit import inlined, kernel
from demarcate._types import Array

START, END, SPLIT = range(Y1 + 1, Y1 + 4)
"""After its box, a block has where the edges that cross it are listed, and the one to halve it by, or -1."""
_SAMPLE = 16


@kernel
def narrow(
    edges: Array,
    steps: Array,
    blocks: Array,
    inherited: Array,
    crossing: Array,
    corners: Array,
    low: Array,
    high: Array,
) -> None:
    """Of the edges that each block has `inherited` from the one that it is half of, keep those `crossing` it.

    `corners` has the scores in that parent's lowest left cell, and gets those in the block's own. From there any cell
    is reached by going up and then right, which passes no edge twice. So the falls and rises on such ways, added to
    `low` and `high`, bound how far the scores in the block are from those in its corner.
    """
    count = 0
    for index in range(len(blocks)):
        block, start = blocks[index], count
        x0, x1, y0, y1 = block[X0], block[X1], block[Y0], block[Y1]
        for entry in range(block[START], block[END]):
            edge = np.uint32(inherited[np.uint32(entry)])
            left, right, bottom, top = edges[edge, X0], edges[edge, X1], edges[edge, Y0], edges[edge, Y1]
            crossing[np.uint32(count)] = edge
            count += (left < x1) & (right > x0) & (bottom < y1) & (top > y0)
            if (left <= x0) & (bottom <= y0) & ((right > x0) | (top > y0)):  # between the two corners
                corners[index, edges[edge, SCORE]] += steps[edge]
        for entry in range(start, count):
            edge = np.uint32(crossing[np.uint32(entry)])
            on_a_way = (edges[edge, X0] == edges[edge, X1]) | (edges[edge, X0] <= x0)
            score, step = np.uint32(edges[edge, SCORE]), steps[edge] * on_a_way
            low[index, score] += (step - abs(step)) / 2
            high[index, score] += (step + abs(step)) / 2
        block[START], block[END], block[SPLIT] = start, count, _central(edges, crossing[start:count])


@inlined
def _central(edges: Array, crossing: Array) -> int:
    """In a sample of the edges, upright or level as most are, the one nearest to their mean. -1 if there is none."""
    stride, size, level, xs, ys = len(crossing) // _SAMPLE + 1, 0, 0, 0, 0
    for entry in range(0, len(crossing), stride):
        edge = edges[np.uint32(crossing[entry])]
        is_level = edge[Y0] == edge[Y1]
        size, level, xs, ys = size + 1, level + is_level, xs + edge[X0] * (not is_level), ys + edge[Y0] * is_level
    side = Y0 if 2 * level > size else X0
    mean = ys / level if side == Y0 else xs / max(size - level, 1)
    chosen, nearest = -1, np.inf
    for entry in range(0, len(crossing), stride):
        edge = edges[np.uint32(crossing[entry])]
        away = abs(edge[side] - mean) if edge[side] == edge[side + 1] else np.inf
        if away < nearest:
            chosen, nearest = crossing[entry], away
    return chosen


@kernel
def bound_trees(
    feature: Array,
    threshold: Array,
    children: Array,
    values: Array,
    roots: Array,
    first_class: Array,
    boxes: Array,
    stack: Array,
    low: Array,
    high: Array,
) -> None:
    """Add to `low` and `high` each tree's least and greatest leaf within `boxes[box, input]`, a (low, high)."""
    for index in range(len(boxes)):
        box = boxes[index]
        for tree in range(len(roots)):
            for k in range(values.shape[1]):
                least, most, stack[0], size = np.inf, -np.inf, roots[tree], 1
                while size:
                    size -= 1
                    node = stack[size]
                    while feature[node] >= 0:
                        right = box[feature[node], 0] > threshold[node]
                        if not right and box[feature[node], 1] > threshold[node]:
                            stack[size] = children[node, 1]
                            size += 1
                        node = children[node, int(right)]
                    least, most = min(least, values[node, k]), max(most, values[node, k])
                low[index, first_class[tree] + k] += least
                high[index, first_class[tree] + k] += most
