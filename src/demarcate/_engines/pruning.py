"""Cut an ensemble down to the part that matters within a box of inputs."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from demarcate._forms.trees import Trees
from demarcate._jit import kernel
from demarcate._types import Array

_NODE, _TREE, _LEFT, _RIGHT = range(4)
_NO_ROOM = -1
_FEW_NODES = 100_000


@dataclass(frozen=True)
class Pruned:
    """The `nodes` that matter in a window, roots first and parents before their `children`."""

    nodes: Array
    children: Array
    tree: Array

    @cached_property
    def splits(self) -> Array:
        return np.flatnonzero(self.children[:, 0] >= 0)


def prune(trees: Trees, low: Array, high: Array) -> Pruned:
    """Skip every split that sends all inputs between `low` and `high` the same way. Categories must not move."""
    if trees.gap_band is not None:
        held_gap = (low == high) & (low > trees.gap_band[0]) & (low <= trees.gap_band[1])
        low, high = np.where(held_gap, np.nan, low), np.where(held_gap, np.nan, high)
    threshold = trees.threshold
    if len(trees.left_codes):
        named = np.flatnonzero(np.isnan(threshold) & (trees.feature >= 0))
        threshold = threshold.copy()
        threshold[named[trees.goes_left(named, low[trees.feature[named]])]] = np.inf
    layout = (trees.feature, threshold, trees.children, trees.gap_goes_left, trees.roots, low, high)
    arrays = [*map(np.ascontiguousarray, layout, (np.int32, float, np.int32, bool, np.int64, float, float))]
    room, run = len(trees.feature), keep_crossed.for_job(small=len(trees.feature) <= _FEW_NODES)
    while (count := run(*arrays, kept := np.empty((_RIGHT + 1, room), dtype=np.int64))) == _NO_ROOM:
        room *= 2  # trees may share nodes
    return Pruned(kept[_NODE, :count], kept[_LEFT:, :count].T, kept[_TREE, :count])


@kernel
def keep_crossed(
    feature: Array,
    threshold: Array,
    children: Array,
    gap_goes_left: Array,
    roots: Array,
    low: Array,
    high: Array,
    kept: Array,
) -> int:
    """List in the columns of `kept` the leaves that are reached, and the splits that go both ways, and count them."""
    count = len(roots)
    for tree in range(len(roots)):
        if count > kept.shape[1]:
            return _NO_ROOM
        kept[_NODE, tree] = roots[tree]
        entry, following = tree, count
        while entry < count:
            node, crossed = kept[_NODE, entry], False
            while feature[node] >= 0 and not crossed:
                least, most = low[feature[node]], high[feature[node]]
                left = least <= threshold[node] if least == least else gap_goes_left[node]
                crossed = left & (most > threshold[node])
                if not crossed:
                    node = children[node, 1 - left]
            kept[_NODE, entry], kept[_TREE, entry], kept[_LEFT, entry], kept[_RIGHT, entry] = node, tree, -1, -1
            if crossed:
                if count + 2 > kept.shape[1]:
                    return _NO_ROOM
                for side in range(2):
                    kept[_LEFT + side, entry], kept[_NODE, count] = count, children[node, side]
                    count += 1
            entry, following = following, following + 1
    return count
