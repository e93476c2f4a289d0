"""Kernels that bound the scores of trees on boxes."""

import numpy as np

from demarcate._engines.upright_tree_kernels import ABOVE, AXIS, BELOW, FIRST_CLASS, RANK
from demarcate._jit import kernel
from demarcate._types import Array

X0, X1, Y0, Y1, START, END, SPLIT = range(7)
"""The fields of a block: its box in ranks, where its pending nodes are listed, and the one to halve it by, or -1."""


@kernel
def find_ranges(nodes: Array, least: Array, most: Array) -> None:
    """From the leaves' values, the range under each node. A split that changes nothing becomes a leaf."""
    for node in range(len(nodes) - 1, -1, -1):
        below, above = nodes[node, BELOW], nodes[node, ABOVE]
        if below >= 0:
            varies = False
            for k in range(least.shape[1]):
                least[node, k] = min(least[below, k], least[above, k])
                most[node, k] = max(most[below, k], most[above, k])
                varies |= least[node, k] < most[node, k]
            if not varies:
                nodes[node, BELOW] = -1


@kernel
def narrow(
    nodes: Array,
    least: Array,
    most: Array,
    blocks: Array,
    inherited: Array,
    pending: Array,
    settled: Array,
    low: Array,
    high: Array,
) -> None:
    """Follow each block's `inherited` nodes down for as long as the whole block goes one way.

    A leaf is added to the block's `settled` scores. A split that crosses the block is listed in `pending`, and the
    range under it is added to `low` and `high`. The split that is furthest from the block's sides is noted.
    """
    count = 0
    for index in range(len(blocks)):
        block, start, chosen, best = blocks[index], count, -1, 0
        for entry in range(block[START], block[END]):
            node, room = inherited[entry], 0
            while nodes[node, BELOW] >= 0:
                side, rank = 2 * nodes[node, AXIS], nodes[node, RANK]
                room = min(rank - block[X0 + side], block[X1 + side] - rank)
                if room > 0:
                    break
                node = nodes[node, ABOVE if rank <= block[X0 + side] else BELOW]
            first = nodes[node, FIRST_CLASS]
            if room > 0:
                pending[count] = node
                count += 1
                for k in range(least.shape[1]):
                    low[index, first + k] += least[node, k]
                    high[index, first + k] += most[node, k]
                if room > best:
                    chosen, best = node, room
            else:
                for k in range(least.shape[1]):
                    settled[index, first + k] += least[node, k]
        block[START], block[END], block[SPLIT] = start, count, chosen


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
