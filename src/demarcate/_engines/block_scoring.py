"""Score rows by trees, 64 at a time. Rows that lie close together share most of their way down each tree."""

from typing import NamedTuple

import numpy as np
from numba import uint64
from scipy.spatial import KDTree

from demarcate._forms.trees import Trees
from demarcate._jit import inlined, kernel
from demarcate._types import Array

_BLOCK = 64
"""A set of a block's rows is the bits of one word."""
_BLOCKS_PER_BURST = 64


class _Forest(NamedTuple):
    """A split on categories sends left the `codes` from its entry of `first_code` to before the next node's."""

    feature: Array
    threshold: Array
    children: Array
    gap_goes_left: Array
    values: Array
    roots: Array
    first_class: Array
    first_code: Array
    codes: Array


class _Blocks(NamedTuple):
    """For each block: each input's values and their range, which is NaN if they hold a gap, and each class's scores."""

    inputs: Array
    low: Array
    high: Array
    scores: Array


def scores_in_blocks(trees: Trees, inputs: Array) -> Array:
    """As `Trees.scores_of`, for many rows of finite numbers and gaps."""
    inputs = trees.with_gaps(inputs.astype(float))
    order = np.pad(_neighbours_together(inputs), (0, -len(inputs) % _BLOCK), mode="edge").reshape(-1, _BLOCK)
    forest, scores = _forest_of(trees), np.empty((len(inputs), len(trees.base)))
    for first in range(0, len(order), _BLOCKS_PER_BURST):
        rows = order[first : first + _BLOCKS_PER_BURST]
        own = np.ascontiguousarray(inputs[rows].transpose(0, 2, 1))
        blocks = _Blocks(own, own.min(axis=2), own.max(axis=2), np.zeros((len(rows), len(trees.base), _BLOCK)))
        add_leaves(forest, blocks, np.empty((_BLOCK, 2), np.uint64))
        scores[rows] = trees.base + blocks.scores.transpose(0, 2, 1)
    return scores


def _neighbours_together(inputs: Array) -> Array:
    filled = np.nan_to_num(inputs)
    spans = np.ptp(filled, axis=0)
    return np.asarray(KDTree(filled / np.where(spans > 0, spans, 1), _BLOCK // 4).indices)


def _forest_of(trees: Trees) -> _Forest:
    nodes, codes = trees.left_codes[np.argsort(trees.left_codes[:, 0], kind="stable")].T
    first_code = np.bincount(nodes + 1, minlength=len(trees.feature) + 1 if len(nodes) else 0).cumsum()
    splits = trees.feature, trees.threshold, trees.children, trees.gap_goes_left
    arrays = *splits, trees.values, trees.roots, trees.first_class, first_code, codes
    return _Forest(*map(np.ascontiguousarray, arrays))


@kernel
def add_leaves(trees: _Forest, blocks: _Blocks, waiting: Array) -> None:
    """Each row of `waiting` is a node and the set of rows that has reached it. No row is in two of those."""
    for tree in range(len(trees.roots)):  # outermost, so that the tree stays in the processor's cache
        for block in range(len(blocks.inputs)):
            waiting[0, 0], waiting[0, 1], count = trees.roots[tree], ~uint64(0), 1
            while count:
                count -= 1
                node, rows = waiting[count, 0], waiting[count, 1]
                while trees.feature[node] >= 0:
                    left = rows & _going_left(trees, node, blocks, block)
                    waiting[count, 0], waiting[count, 1] = trees.children[node, 1], rows ^ left
                    count += (left != 0) & (left != rows)
                    node, rows = uint64(trees.children[node, uint64(left == 0)]), left if left else rows
                for place in range(trees.values.shape[1]):
                    scores, value = blocks.scores[block, trees.first_class[tree] + place], trees.values[node, place]
                    for row in range(_BLOCK if value else 0):
                        scores[row] += value if rows >> uint64(row) & uint64(1) else 0.0


@inlined
def _going_left(trees: _Forest, node: int, blocks: _Blocks, block: int) -> np.uint64:
    feature, threshold, left = uint64(trees.feature[node]), trees.threshold[node], uint64(0)
    low, high, inputs = blocks.low[block, feature], blocks.high[block, feature], blocks.inputs[block, feature]
    if high <= threshold:
        return ~left
    if low > threshold:
        return left
    for row in range(_BLOCK):
        left |= uint64(inputs[row] <= threshold) << uint64(row)
    if np.isnan(low) and trees.gap_goes_left[node]:
        for row in range(_BLOCK):
            left |= uint64(np.isnan(inputs[row])) << uint64(row)
    if np.isnan(threshold) and len(trees.codes):
        for code in trees.codes[trees.first_code[node] : trees.first_code[node + uint64(1)]]:
            for row in range(_BLOCK):
                left |= uint64(np.floor(inputs[row]) == code) << uint64(row)
    return left
