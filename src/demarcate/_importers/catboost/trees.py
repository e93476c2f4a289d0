"""CatBoost's symmetric and free-form trees, as nodes."""

from typing import NamedTuple

import numpy as np

from demarcate._importers.catboost.saved import Saved, StatisticAbove
from demarcate._types import Array

NO_SPLIT = -1


class Nodes(NamedTuple):
    """For each node: its split, its children if that split fails and passes, and its values."""

    splits: Array
    children: Array
    values: Array


def laid_out(saved: Saved) -> tuple[Array, Nodes]:
    """The roots and the nodes."""
    return _free(saved) if len(saved.steps) else _symmetric(saved)


def _symmetric(saved: Saved) -> tuple[Array, Nodes]:
    depths, roots, groups, size = saved.sizes.astype(int), np.empty(len(saved.sizes), dtype=int), [], 0
    first_splits, first_leaves = depths.cumsum() - depths, (2**depths).cumsum() - 2**depths
    is_statistic = np.array([isinstance(split, StatisticAbove) for split in saved.splits], dtype=bool)
    leaves = saved.leaf_values.reshape(-1, len(saved.bias))
    for depth in np.unique(depths).tolist():
        own, heap = np.flatnonzero(depths == depth), np.arange(2 ** (depth + 1) - 1)
        roots[own] = size + len(heap) * np.arange(len(own))
        size += len(heap) * len(own)
        # Split i sets bit i of the leaf's number, and they may be asked in any order. Statistics come first, so
        # that their many questions are not repeated below each outcome of the others.
        splits = saved.tree_splits[first_splits[own, None] + np.arange(depth)]
        bits = np.argsort(is_statistic[splits], axis=1, kind="stable")[:, ::-1]
        asked = np.column_stack([np.take_along_axis(splits, bits, axis=1), np.full(len(own), NO_SPLIT)])
        passed = np.indices([2] * depth).reshape(depth, 2**depth)
        values = np.zeros((len(own), len(heap), len(saved.bias)))
        values[:, len(heap) // 2 :] = leaves.take(first_leaves[own, None] + 2**bits @ passed, axis=0)
        children = roots[own, None] + (2 * heap[:, None] + [1, 2]).ravel()
        levels = asked.repeat(2 ** np.arange(depth + 1), axis=1)
        groups.append(Nodes(levels.ravel(), children.reshape(-1, 2), values.reshape(-1, len(saved.bias))))
    return roots, Nodes(*map(np.concatenate, zip(*groups, strict=True)))


def _free(saved: Saved) -> tuple[Array, Nodes]:
    """After CatBoost's own nodes comes a leaf for each, which holds its values."""
    steps, count = saved.steps.astype(int), len(saved.steps)
    children = np.arange(count)[:, None] + np.where(steps == 0, count, steps)
    ending = np.flatnonzero((steps == 0).any(axis=1))
    values = np.zeros((2 * count, len(saved.bias)))
    values[count + ending] = saved.leaf_values[saved.leaf_starts[ending, None] + np.arange(len(saved.bias))]
    # What would lead to a node without children leads straight to its leaf.
    target = np.arange(2 * count)
    target[:count] += count * ~steps.any(axis=1)
    splits = np.append(np.where(steps.any(axis=1), saved.tree_splits, NO_SPLIT), np.full(count, NO_SPLIT))
    return target[saved.sizes.cumsum() - saved.sizes], Nodes(splits, np.tile(target[children], (2, 1)), values)
