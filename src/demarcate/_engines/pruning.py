"""Cut an ensemble down to the part that matters within a box of inputs."""

from dataclasses import dataclass

import numpy as np

from demarcate._forms.trees import Trees
from demarcate._types import Array


@dataclass(frozen=True)
class Pruned:
    """The `nodes` that matter in a window, roots first and parents before their `children`."""

    nodes: Array
    children: Array
    tree: Array

    @property
    def splits(self) -> Array:
        return np.flatnonzero(self.children[:, 0] >= 0)


def prune(trees: Trees, low: Array, high: Array) -> Pruned:
    """Skip every split that sends all inputs between `low` and `high` the same way."""
    if trees.gap_band is not None:
        held_gap = (low == high) & (low > trees.gap_band[0]) & (low <= trees.gap_band[1])
        low, high = np.where(held_gap, np.nan, low), np.where(held_gap, np.nan, high)
    levels, count = [], 0
    nodes, tree = trees.roots.copy(), np.arange(len(trees.roots))
    while len(nodes):
        pending = np.flatnonzero(trees.feature[nodes] >= 0)
        crossed = np.zeros(len(nodes), dtype=bool)
        while len(pending):
            at = nodes[pending]
            feature = trees.feature[at]
            left, still_left = trees.goes_left(at, np.stack([low[feature], high[feature]]))
            one_way = left == still_left
            crossed[pending[~one_way]] = True
            pending = pending[one_way]
            nodes[pending] = trees.children[at[one_way], 1 - left[one_way]]
            pending = pending[trees.feature[nodes[pending]] >= 0]
        count += len(nodes)
        children = np.full((len(nodes), 2), -1)
        children[crossed] = count + np.arange(2 * crossed.sum()).reshape(-1, 2)
        levels.append((nodes, children, tree))
        nodes, tree = trees.children[nodes[crossed]].ravel(), np.repeat(tree[crossed], 2)
    return Pruned(*map(np.concatenate, zip(*levels, strict=True)))
