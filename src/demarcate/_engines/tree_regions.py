"""Exact regions of a tree ensemble."""

from dataclasses import dataclass

import numpy as np

from demarcate._engines import tree_kernels as kernels
from demarcate._engines.subdivide import subdivide, window_rulers
from demarcate._engines.switching import last_before_switch
from demarcate._forms.features import MONOTONE, UNCHANGED, UNUSED
from demarcate._forms.trees import Trees
from demarcate._forms.view import Slice
from demarcate._geometry.tiling import Ruler, Tiling
from demarcate._types import Array


@dataclass(frozen=True)
class _Pruned:
    """The `nodes` that matter in a window, roots first and parents before their `children`."""

    nodes: Array
    children: Array
    tree: Array

    @property
    def splits(self) -> Array:
        return np.flatnonzero(self.children[:, 0] >= 0)


def tile_by_trees(trees: Trees, piece: Slice) -> Tiling:
    moving = piece.shapes.any(axis=1)
    used = np.flatnonzero(moving & (np.bincount(trees.feature + 1, minlength=len(moving) + 1)[1:] > 0))
    upright = piece.view.axes is not None and bool(((piece.shapes[used] != UNUSED).sum(axis=1) == 1).all())
    low, high = np.tile(piece.corner_inputs[0], (2, 1))
    if upright:
        piece.require_shape(MONOTONE, used)
        reached = piece.corner_inputs[:, used]
        low[used], high[used] = reached.min(axis=0), reached.max(axis=0)
    else:
        affine = piece.affine_inputs(used)
        low[used] += np.minimum(affine[:, :-1], 0).sum(axis=1)
        high[used] += np.maximum(affine[:, :-1], 0).sum(axis=1)
    pruned = _prune(trees, low, high)

    splits = pruned.splits
    inputs, thresholds = trees.feature[pruned.nodes[splits]], trees.threshold[pruned.nodes[splits]]
    width = trees.values.shape[1]
    numbers = np.zeros((len(pruned.nodes), kernels.LOWS + 2 * width))
    numbers[:, kernels.LOWS : -width] = numbers[:, -width:] = trees.values[pruned.nodes]
    if upright:
        numbers[splits, :3], falling, rulers = _upright_lines(piece, inputs, thresholds)
        pruned.children[splits[falling]] = pruned.children[splits[falling], ::-1]
    else:
        lines = affine[np.searchsorted(used, inputs)]
        lines[:, -1] -= thresholds
        lines /= np.hypot.reduce(np.abs(lines[:, :-1]), axis=1)[:, None]
        numbers[splits, : piece.view.dim], numbers[splits, kernels.C] = lines[:, :-1], lines[:, -1]
        rulers = window_rulers(piece.window)
    links = np.column_stack([pruned.children, trees.first_class[pruned.tree], pruned.children[:, 0] < 0])
    kernels.bound_subtrees(links, numbers)
    return _cut(trees, links, numbers, rulers, upright)


def _cut(trees: Trees, links: Array, numbers: Array, rulers: tuple[Ruler, Ruler], upright: bool) -> Tiling:
    count, classes, width = len(trees.roots), len(trees.base), trees.values.shape[1]
    ranges = numbers[:count, kernels.LOWS :].reshape(count, 2, width)
    scored = (trees.first_class[:, None] + np.arange(width)).ravel()
    lows, highs = (trees.base + np.bincount(scored, ranges[:, end].ravel(), classes) for end in (0, 1))
    size = np.abs(trees.base) + np.bincount(scored, np.abs(ranges).max(axis=1).ravel(), classes)
    rounding = trees.precision * max(size.max(), 1.0)
    payload = np.r_[lows, highs, np.arange(count, dtype=np.int64).view(float)]
    return subdivide(kernels.cut_by_trees, (links, numbers, classes, rounding, upright), payload, rulers)


def _prune(trees: Trees, low: Array, high: Array) -> _Pruned:
    """Skip every split that sends all inputs between `low` and `high` the same way."""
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
    return _Pruned(*map(np.concatenate, zip(*levels, strict=True)))


def _upright_lines(piece: Slice, inputs: Array, thresholds: Array) -> tuple[Array, Array, tuple[Ruler, Ruler]]:
    """Each split's line on rulers that rank the true switching points, and whether its input falls."""
    lines, falling = np.zeros((len(inputs), 3)), np.zeros(len(inputs), dtype=bool)
    rulers = list(window_rulers(piece.window))
    for axis, window in enumerate(piece.window):
        own = np.flatnonzero(piece.shapes[inputs, axis])
        falling[own] = piece.corner_inputs[0, inputs[own]] > thresholds[own]
        switches = _switching_points(piece, axis, inputs[own], thresholds[own])
        cuts, ranks = np.unique(np.r_[window, switches], return_inverse=True)
        rulers[axis] = Ruler.ranked(cuts)
        lines[own, axis], lines[own, kernels.C] = 1.0, -rulers[axis].knots[ranks[2:]]
    return lines, falling, (rulers[0], rulers[1])


def _switching_points(piece: Slice, axis: int, inputs: Array, thresholds: Array) -> Array:
    if (piece.shapes[inputs, axis] == UNCHANGED).all():
        return thresholds
    levels, level = np.unique(thresholds, return_inverse=True)
    distinct, position = np.unique(inputs * len(levels) + level, return_inverse=True)
    inputs, thresholds = distinct // len(levels), levels[distinct % len(levels)]
    wanted, column = np.unique(inputs, return_inverse=True)
    start, end = piece.corner_inputs[0, inputs], piece.corner_inputs[axis + 1, inputs]
    low, high = piece.window[axis]

    def has_switched(splits: Array, values: Array) -> Array:
        points = np.tile(piece.window[:, 0], (values.size, 1))
        points[:, axis] = values.ravel()
        seen = piece.inputs(points, wanted).reshape(*values.shape, -1)[np.arange(len(splits)), :, column[splits]]
        return (seen <= thresholds[splits, None]) != (start <= thresholds)[splits, None]

    guess = low + (thresholds - start) / (end - start) * (high - low)
    return last_before_switch(has_switched, guess, low, high)[position]
