"""Exact regions of trees whose every split, in the view, is a cut on one axis."""

from typing import Any

import numpy as np

from demarcate._engines.limits import check_size
from demarcate._engines.ranked_trees import SCORE_BITS, RankedTrees, middles
from demarcate._engines.refuter.windows import WindowRefuter
from demarcate._engines.tree_edge_kernels import OF_TREE, SCORE, X0, Y1
from demarcate._engines.upright_tree_kernels import BLOCK, Column, sweep
from demarcate._forms.section import Section
from demarcate._forms.trees import Trees
from demarcate._geometry.corner_kernels import NE, NW, OUTSIDE, SW, X, Y
from demarcate._geometry.corners import mosaic_of, without_straight
from demarcate._geometry.intervals import Intervals
from demarcate._geometry.stitch import Mosaic
from demarcate._progress import progress
from demarcate._types import Array

_PROBES = 64
_FEW_EDGES = 20_000
_EDGES_PER_BURST = 100_000
_CORNERS_PER_BURST = 500_000
_MOST_NARROW = 4000


def divide_upright(trees: Trees, section: Section, used: Array, refuter: WindowRefuter) -> Mosaic | Intervals:
    """`used` are the inputs that move, each with one axis only."""
    ranked = RankedTrees.of(trees, section, used)
    corners, (xs, ys) = _corners(ranked, section), ranked.cuts
    corners = _settled(corners, xs, ys, len(trees.base), refuter)
    if section.view.dim == 1:
        along = corners[corners[:, Y] == 0]
        return Intervals.merged(xs[along[:, X]], along[:-1, NE])
    return mosaic_of(corners, xs, ys)


def _settled(corners: Array, xs: Array, ys: Array, classes: int, refuter: WindowRefuter) -> Array:
    """The model labels the cells that tie. The probes are cells on both sides of some seams, and in the last column."""
    tied = np.flatnonzero(corners[:, NE] >= classes)
    ties, first = np.unique(corners[tied, NE], return_index=True)
    upright = np.flatnonzero(corners[:, NW] != corners[:, NE])
    sample = corners[upright[:: len(upright) // _PROBES + 1]]
    side = corners[np.searchsorted(corners[:, X], len(xs) - 1) : -1]
    rows = np.arange(0, len(ys) - 1, (len(ys) - 1) // _PROBES + 1)
    x = np.concatenate([corners[tied[first], X], sample[:, X], sample[:, X] - 1, 0 * rows + len(xs) - 2])
    y = np.concatenate([corners[tied[first], Y], sample[:, Y], sample[:, Y], rows])
    claimed = np.concatenate([sample[:, NE], sample[:, NW], side[np.searchsorted(side[:, Y], rows, "right") - 1, NW]])
    points = np.column_stack([middles(xs, x.clip(0, len(xs) - 2)), middles(ys, y)])
    answers = refuter.settle(points[: len(ties)], points[len(ties) :], np.where(claimed < classes, claimed, -1))
    if not len(ties):
        return corners
    labels = corners[:, :X]
    labels[labels >= classes] = answers[np.searchsorted(ties, labels[labels >= classes])]
    return without_straight(corners)


def _corners(ranked: RankedTrees, section: Section) -> Array:
    """The corners of the regions. A label past the classes stands for cells that tie, and have the same leaves."""
    width, height = (len(own) - 1 for own in ranked.cuts)
    scale, column = _empty_column(ranked.trees, blocks=-(-height // BLOCK))
    edges, steps = ranked.edges(0, scale)
    # An edge without a step has the first column labelled all the way up. The top row is stretched to fill its block.
    edges, steps = np.concatenate([np.array([[0, 0, 0, height, 0, 0]], np.int32), edges]), np.append(0, steps)
    edges[edges[:, Y1] == height, Y1] = len(column.slack) * BLOCK
    order = np.argsort(edges[:, X0])
    edges, steps = edges.take(order, axis=0), steps[order]
    marks = steps if column.rounding < 0 else _marks(ranked.trees, edges, steps)
    done, found, run = 0, [], sweep.for_job(small=len(edges) <= _FEW_EDGES)
    with progress("Sweeping the window") as report:
        while done < len(edges):
            corners = np.empty((len(column.east) + min(_CORNERS_PER_BURST, 4 * len(edges)), Y + 1), dtype=np.int64)
            done, count = run(edges, steps, marks, done, min(done + _EDGES_PER_BURST, len(edges)), column, corners)
            found.append(corners[:count])
            check_size(section, sum(map(len, found)), "boundary segments")
            report(done / len(edges))
    corners = np.concatenate([*found, _last_corners(column.east, width)])
    corners[:, Y] = np.minimum(corners[:, Y], height)
    return corners


def _last_corners(labels: Array, width: int) -> Array:
    y = np.flatnonzero(labels[1:] != labels[:-1])
    corners = np.full((len(y), Y + 1), OUTSIDE)
    corners[:, NW], corners[:, SW], corners[:, X], corners[:, Y] = labels[y + 1], labels[y], width, y
    return corners


def _marks(trees: Trees, edges: Array, steps: Array) -> Array:
    """Steps of a hash of all trees' values. Different leaves with equal sums may round differently in the library."""
    count, width = len(trees.roots), trees.values.shape[1]
    weights = np.random.default_rng(0).integers(2**63, size=(count, width)) | 1
    return steps * weights[edges[:, OF_TREE], edges[:, SCORE] % width]


def _empty_column(trees: Trees, blocks: int) -> tuple[float, Column]:
    """The scale that makes scores whole, and a column that is still outside the window."""
    kind: Any = np.int64
    scale, rounding, limit = 1.0, -1, 2 ** (SCORE_BITS + 3)
    if trees.precision:
        scale = 2.0**SCORE_BITS / np.sqrt(2) / trees.score_size()  # irrational, so that marks depend on every bit
        # Each leaf is rounded once as a float and once to a whole number.
        rounding = int(trees.precision * 2**SCORE_BITS) + 2 * len(trees.roots) + 2**7
    elif max(trees.values.max(), -trees.values.min()) <= (_MOST_NARROW - abs(trees.base).max()) / len(trees.roots):
        kind, limit = np.int16, 2**14  # narrow sums are quicker
    scores = np.append(trees.base * scale, 0).astype(np.int64).repeat(blocks).reshape(-1, blocks)
    west, east = np.full((2, blocks * BLOCK + 2), OUTSIDE, dtype=kind)
    best, second, leader = np.zeros((3, BLOCK), dtype=kind)
    return scale, Column(
        cells=np.zeros((blocks, len(scores), BLOCK), dtype=kind),
        shared=scores,
        ceilings=scores[:-1].copy(),
        slack=np.zeros(blocks, dtype=np.int64),
        cushion=np.full(blocks, -limit),
        west=west,
        east=east,
        changed=np.empty(blocks, dtype=np.int64),
        best=best,
        second=second,
        leader=leader,
        onwards=(np.arange(BLOCK) >= np.arange(BLOCK + 1)[:, None]).astype(kind),
        rounding=rounding,
        limit=limit,
    )
