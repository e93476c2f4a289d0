"""Exact regions of a blend of trees on a feature slice.

The window is halved at the members' splits, again and again. A block is finished once the range of each member's
scores in it, carried through the blend's arithmetic, leaves one class ahead. The model labels the blocks that no
split crosses and that are still in doubt.
"""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from demarcate._engines import blend_kernels as kernels
from demarcate._engines.blend_kernels import END, SPLIT, START, X0, X1, Y0, Y1
from demarcate._engines.exact_regions import joined, moving_inputs
from demarcate._engines.limits import MOST_CELLS
from demarcate._engines.refuter.windows import WindowRefuter
from demarcate._engines.upright_tree_kernels import ABOVE, AXIS, BELOW, FIRST_CLASS, RANK
from demarcate._engines.upright_trees import middles, ranked_splits
from demarcate._errors import NotExact
from demarcate._forms.blend import Blend
from demarcate._forms.features import MONOTONE, FeatureMap
from demarcate._forms.signals import Bounds, Member, Signal, Unknown, bound, in_order, sure_to_win
from demarcate._forms.trees import Trees
from demarcate._forms.view import Predictor, Section
from demarcate._geometry.blocks import seams_between
from demarcate._geometry.intervals import Intervals
from demarcate._geometry.stitch import Mosaic
from demarcate._progress import progress
from demarcate._types import Array

_MOST_BLOCKS = 3 * MOST_CELLS
_MOST_QUESTIONS = 500_000
_BLOCKS_PER_BATCH = 4096
_PROBES = 128
_IN_DOUBT = -1


@dataclass(frozen=True, eq=False)
class _Forest:
    """All members' nodes within the window, with the range of values under each, and the value of each rank.

    The members' scores lie side by side: `spans` says where, and `errors` how far rounding may move each.
    """

    nodes: Array
    least: Array
    most: Array
    roots: Array
    cuts: list[Array]
    base: Array
    errors: Array
    spans: dict[Member, slice]


class _Batch(NamedTuple):
    """Blocks, with the scores from the trees that are constant on each, and the nodes of the others."""

    blocks: Array
    settled: Array
    pending: Array


def divide_blend(blend: Blend, section: Section, refuter: WindowRefuter) -> Mosaic | Intervals:
    forest, order = _gathered(blend, section), in_order(blend.scores)
    boxes, labels, scores = _divided(forest, order)
    doubtful = np.flatnonzero(labels == _IN_DOUBT)
    asked = answer = np.arange(len(doubtful))
    if not forest.errors.any():  # whole votes add up exactly, so equal scores get one answer
        _, asked, answer = np.unique(scores, axis=0, return_index=True, return_inverse=True)
    if len(asked) > _MOST_QUESTIONS:
        raise _too_many(order)

    # The blocks that were finished last are the smallest, and lie beside the boundaries.
    sample = np.arange(len(boxes))[:: -(len(boxes) // _PROBES + 1)]
    (xs, ys), cells = forest.cuts, boxes[np.r_[doubtful[asked], sample]]
    points = np.column_stack([middles(xs, cells[:, X0]), middles(ys, cells[:, Y0])])
    labels[doubtful] = refuter.settle(points[: len(asked)], points[len(asked) :], labels[sample])[answer]
    if section.view.dim == 1:
        along = np.argsort(boxes[:, X0])
        return Intervals.merged(xs[np.r_[boxes[along, X0], -1]], labels[along])
    return joined(seams_between(boxes, labels, xs, ys), section)


def _gathered(blend: Blend, section: Section) -> _Forest:
    parts = []
    routes = blend.routes(section.predictor.classifier.features.steps)
    for member, trees, route in zip(blend.members, blend.trees, routes, strict=True):
        own = _alone(section, trees, FeatureMap(route))
        used, upright = moving_inputs(trees, own)
        own.require_shape(MONOTONE, used)
        if not upright:
            raise NotExact(f"the splits of {member.name} are slanted in this view, where a blend has no exact form")
        parts.append((member, *ranked_splits(trees, own, used)))
    cuts = [np.unique(np.concatenate([own_cuts[axis] for *_, own_cuts in parts])) for axis in (0, 1)]
    width = max(trees.values.shape[1] for trees in blend.trees)
    all_nodes, values, roots, spans = [], [], [], {}
    start = channel = 0
    for member, trees, pruned, nodes, own_cuts in parts:
        nodes, splits = nodes[:, : FIRST_CLASS + 1], pruned.splits
        for axis in (0, 1):
            on_axis = splits[nodes[splits, AXIS] == axis]
            nodes[on_axis, RANK] = np.searchsorted(cuts[axis], own_cuts[axis])[nodes[on_axis, RANK]]
        nodes[splits, BELOW : ABOVE + 1] += start
        nodes[:, FIRST_CLASS] += channel
        all_nodes.append(nodes)
        values.append(np.pad(trees.values[pruned.nodes].astype(float), [(0, 0), (0, width - trees.values.shape[1])]))
        roots.append(start + np.arange(len(trees.roots), dtype=np.int32))
        spans[member] = slice(channel, channel + len(trees.base))
        start, channel = start + len(nodes), channel + len(trees.base)
    nodes, least, most = np.vstack(all_nodes), np.vstack(values), np.vstack(values)
    kernels.find_ranges(nodes, least, most)
    base = np.concatenate([*(trees.base for trees in blend.trees), np.zeros(width - 1)])
    errors = np.array([trees.precision * trees.score_size() for trees in blend.trees])
    return _Forest(nodes, least, most, np.concatenate(roots), cuts, base, errors, spans)


def _alone(section: Section, trees: Trees, features: FeatureMap) -> Section:
    """The section of one member, so that finding its cuts runs no other member's steps."""
    whole = section.predictor
    classifier = replace(whole.classifier, form=trees, features=features)
    return replace(section, predictor=Predictor(classifier, whole.schema, features.lineage(len(whole.schema))))


def _divided(forest: _Forest, order: list[Signal]) -> tuple[Array, Array, Array]:
    """Boxes that tile the window, their labels, and the members' scores in those that are in doubt."""
    width, height = (len(own) - 1 for own in forest.cuts)
    whole = np.array([[0, width, 0, height, 0, len(forest.roots), -1]], dtype=np.int32)
    waiting, finished = [_Batch(whole, forest.base[None].copy(), forest.roots)], []
    count, area = 0, 0.0
    with progress("Dividing the window") as report:
        while waiting:
            batch, low, high = _narrowed(forest, waiting.pop())
            labels = _labels(forest, order, low, high)
            done = (labels != _IN_DOUBT) | (batch.blocks[:, SPLIT] < 0)
            boxes = batch.blocks[done, :START]
            finished.append((boxes, labels[done], batch.settled[done & (labels == _IN_DOUBT)]))
            waiting += _halves(forest, batch, np.flatnonzero(~done))
            if (count := count + len(boxes)) > _MOST_BLOCKS:
                raise _too_many(order)
            area += (boxes[:, X1] - boxes[:, X0]) / width @ (boxes[:, Y1] - boxes[:, Y0]) / height
            report(area)
    boxes, labels, scores = map(np.concatenate, zip(*finished, strict=True))
    return boxes, labels, scores


def _narrowed(forest: _Forest, batch: _Batch) -> tuple[_Batch, Array, Array]:
    """The batch with only the nodes that cross each block, and the range of every score in each block."""
    blocks, settled, inherited = batch
    pending = np.empty((blocks[:, END] - blocks[:, START]).sum(), dtype=np.int32)
    low, high = np.zeros((2, *settled.shape))
    kernels.narrow(forest.nodes, forest.least, forest.most, blocks, inherited, pending, settled, low, high)
    return _Batch(blocks, settled, pending), (settled + low).T.copy(), (settled + high).T.copy()


def _labels(forest: _Forest, order: list[Signal], low: Array, high: Array) -> Array:
    of_members = {}
    for (member, span), error in zip(forest.spans.items(), forest.errors, strict=True):
        least, most = low[span], high[span]
        if member.width == 1:
            least, most = least[1:] - most[:1], most[1:] - least[:1]
        of_members[member] = least - error, most + error
    low, high = bound(order, of_members, _tree_bounds)
    wins = sure_to_win(low, high) if len(low) > 1 else np.vstack([high <= 0, low > 0])
    return np.arange(1, len(wins) + 1) @ wins + _IN_DOUBT


def _halves(forest: _Forest, batch: _Batch, chosen: Array) -> list[_Batch]:
    blocks, settled = batch.blocks[chosen].repeat(2, axis=0), batch.settled[chosen].repeat(2, axis=0)
    splits, rows = forest.nodes[blocks[:, SPLIT]], np.arange(len(blocks))
    blocks[rows, X0 + 2 * splits[:, AXIS] + rows % 2] = splits[:, RANK]
    parts = [slice(start, start + _BLOCKS_PER_BATCH) for start in range(0, len(blocks), _BLOCKS_PER_BATCH)]
    return [_Batch(blocks[part], settled[part], batch.pending) for part in parts]


def _tree_bounds(trees: Trees, low: Array, high: Array) -> Bounds:
    least, most = np.tile(trees.base.astype(float), (2, low.shape[1], 1))
    boxes, stack = np.stack([low.T, high.T], axis=-1), np.empty(len(trees.feature), dtype=np.int64)
    layout = (trees.feature, trees.threshold, trees.children, trees.values, trees.roots, trees.first_class)
    kinds = (np.int64, float, np.int64, float, np.int64, np.int64)
    kernels.bound_trees(*map(np.ascontiguousarray, layout, kinds), np.ascontiguousarray(boxes), stack, least, most)
    error = trees.precision * trees.score_size()
    return least.T - error, most.T + error


def _too_many(order: list[Signal]) -> NotExact:
    unknown = [f"{signal.reason}, and " for signal in order if isinstance(signal, Unknown)]
    return NotExact(f"{''.join(unknown[:1])}the members cut this window into too many cells to settle each")
