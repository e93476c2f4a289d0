"""Exact regions of trees whose splits, in the view, are slanted lines."""

import numpy as np

from demarcate._engines import oblique_tree_kernels as kernels
from demarcate._engines.pruning import prune
from demarcate._engines.subdivide import WHOLE_WINDOW, Job, stack_of, subdivide
from demarcate._forms.section import Section
from demarcate._forms.trees import Trees
from demarcate._geometry.tiling import Tiling
from demarcate._types import Array


def tile_oblique(trees: Trees, section: Section, used: Array) -> Tiling:
    """`used` are the inputs that move."""
    affine = section.affine_inputs(used)
    low, high = np.tile(section.corner_inputs[0], (2, 1))
    low[used] += np.minimum(affine[:, :-1], 0).sum(axis=1)
    high[used] += np.maximum(affine[:, :-1], 0).sum(axis=1)
    pruned = prune(trees, low, high)

    splits, width = pruned.splits, trees.values.shape[1]
    lines = affine[np.searchsorted(used, trees.feature[pruned.nodes[splits]])]
    lines[:, -1] -= trees.threshold[pruned.nodes[splits]]
    lines /= np.hypot.reduce(np.abs(lines[:, :-1]), axis=1)[:, None]
    numbers = np.zeros((len(pruned.nodes), kernels.LOWS + 2 * width))
    numbers[splits, : section.view.dim], numbers[splits, kernels.C] = lines[:, :-1], lines[:, -1]
    numbers[:, kernels.LOWS : -width] = numbers[:, -width:] = trees.values[pruned.nodes]
    links = np.column_stack([pruned.children, trees.first_class[pruned.tree], pruned.children[:, 0] < 0])
    kernels.bound_subtrees(links, numbers)

    stack = stack_of(first_payloads(trees, numbers, np.zeros(1, np.int64)), [WHOLE_WINDOW])
    arguments = (links, numbers, len(trees.base), float(trees.precision * trees.score_size()))
    return subdivide(kernels.cut_by_trees, [Job(arguments, stack)], section)[0]


def first_payloads(trees: Trees, numbers: Array, starts: Array) -> Array:
    """A payload for each run of roots that begins at one of `starts`."""
    roots, width = starts[:, None] + np.arange(len(trees.roots)), trees.values.shape[1]
    scored = np.eye(len(trees.base))[(trees.first_class[:, None] + np.arange(width)).ravel()]
    ranges = numbers[roots, kernels.LOWS :].reshape(*roots.shape, 2, width)
    lows, highs = (trees.base + ranges[:, :, end].reshape(len(starts), -1) @ scored for end in (0, 1))
    return np.hstack([lows, highs, roots.view(float)])
