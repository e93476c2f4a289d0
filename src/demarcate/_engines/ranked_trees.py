"""Trees on a feature slice, with each split as a rank among the cuts on its axis."""

from dataclasses import dataclass

import numpy as np

from demarcate._engines import tree_edge_kernels as kernels
from demarcate._engines.pruning import Pruned, prune
from demarcate._engines.switching import switching_points
from demarcate._errors import NotExact
from demarcate._forms.features import MONOTONE, UNCHANGED
from demarcate._forms.section import Section
from demarcate._forms.trees import Trees
from demarcate._types import Array

SCORE_BITS = 58
"""The size of a score as a whole number. It leaves room for differences."""
_FEW_NODES = 30_000


@dataclass(frozen=True, eq=False)
class RankedTrees:
    """The `nodes` of the trees within a window, in the kernel's layout, and the value of each rank on each axis."""

    trees: Trees
    nodes: Array
    cuts: list[Array]

    @classmethod
    def of(cls, trees: Trees, section: Section, used: Array) -> "RankedTrees":
        """`used` are the inputs that move, each with one axis only."""
        section.require_shape(MONOTONE, used)
        ends = section.corner_inputs[:, used]
        if np.isnan(ends).any():
            raise NotExact("a transformer gives NaN at the edge of the window")
        low, high = section.corner_inputs[[0, 0]]
        low[used], high[used] = ends.min(axis=0), ends.max(axis=0)
        if (band := trees.gap_band) is not None:
            for feature in used[(low[used] < high[used]) & (low[used] <= band[1]) & (high[used] > band[0])]:
                trees = trees.with_gap_split(feature)
        return cls(trees, *_ranked(trees, prune(trees, low, high), section))

    def edges(self, axis: int, scale: float) -> tuple[Array, Array]:
        """The edges across an axis, each with the class that it scores, and their steps times `scale`."""
        values = np.ascontiguousarray(self.trees.values, dtype=float)
        room = (len(self.nodes) + len(self.trees.roots)) * values.shape[1]  # each edge ends one of a leaf's two sides
        edges, steps = np.empty((room, kernels.OF_TREE + 1), dtype=np.int32), np.empty(room, dtype=np.int64)
        count = kernels.find_edges.for_job(small=len(self.nodes) <= _FEW_NODES)(
            self.nodes, values, scale, axis, edges, steps
        )
        edges[:count, kernels.SCORE] += self.trees.first_class.take(edges[:count, kernels.OF_TREE])
        return edges[:count], steps[:count]


def middles(cuts: Array, cells: Array) -> Array:
    """A cell excludes its lower edge, so a very thin one, such as the band for a zero, is asked at its upper."""
    low, high = cuts[cells], cuts[cells + 1]
    return np.where(high - low < 4 * np.spacing(np.abs(high)) + 1e-90, high, low + (high - low) / 2)


def _ranked(trees: Trees, pruned: Pruned, section: Section) -> tuple[Array, list[Array]]:
    nodes = np.zeros((len(pruned.nodes), kernels.SOURCE + 1), dtype=np.int32)
    below, above, axes, ranks, tree, source = nodes.T[kernels.BELOW :]
    (below[:], above[:]), tree[:], source[:] = pruned.children.T, pruned.tree, pruned.nodes
    splits = pruned.splits
    inputs, thresholds = trees.feature[pruned.nodes[splits]], trees.threshold[pruned.nodes[splits]]
    falling = splits[section.corner_inputs[0][inputs] > thresholds]
    below[falling], above[falling] = above[falling], below[falling]
    axis_of = section.shapes.argmax(axis=1)
    if (bent := section.shapes.max(axis=1)[inputs] > UNCHANGED).any():
        thresholds[bent] = _through_transform(section, axis_of, inputs[bent], thresholds[bent])
    cuts, split_axes = [np.array([0.0, 1.0])] * 2, axis_of[inputs]
    for axis, window in enumerate(section.window):
        own = np.flatnonzero(split_axes == axis)
        cuts[axis], found = np.unique(np.concatenate([window, thresholds[own]]), return_inverse=True)
        axes[splits[own]], ranks[splits[own]] = axis, found[2:]
    nodes[: len(trees.roots), [kernels.X1, kernels.Y1]] = [len(own) - 1 for own in cuts]
    return nodes, cuts


def _through_transform(section: Section, axis_of: Array, inputs: Array, thresholds: Array) -> Array:
    """No split's input moves with two axes, so one call of the transform serves the splits on both."""

    def transform(values: Array, wanted: Array) -> Array:
        return section.inputs(values[:, None].clip(*section.window.T), wanted)

    corner, *ends = section.corner_inputs
    end_inputs = np.array([corner, np.choose(axis_of, ends)])
    return switching_points(transform, inputs, thresholds, section.window[axis_of].T, end_inputs)
