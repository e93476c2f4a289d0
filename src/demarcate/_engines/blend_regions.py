"""Exact regions of a blend of trees on a feature slice.

The window is halved at the members' splits, again and again. A block is finished once the range of each member's
scores in it, carried through the blend's arithmetic, leaves one class ahead. The model labels the blocks that no
edge crosses and that are still in doubt.
"""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from demarcate._engines import blend_kernels as kernels
from demarcate._engines.blend_kernels import END, SPLIT, START
from demarcate._engines.exact_regions import joined, moving_inputs
from demarcate._engines.limits import MOST_CELLS
from demarcate._engines.ranked_trees import SCORE_BITS, RankedTrees, middles
from demarcate._engines.refuter.windows import WindowRefuter
from demarcate._engines.tree_edge_kernels import SCORE, X0, X1, Y0, Y1
from demarcate._errors import NotExact
from demarcate._forms.blend import Blend
from demarcate._forms.features import MONOTONE, FeatureMap
from demarcate._forms.predictor import Predictor
from demarcate._forms.section import Section
from demarcate._forms.signals import Bounds, Member, Signal, Unknown, bound, in_order, sure_to_win
from demarcate._forms.trees import Trees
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
class _Edges:
    """Where any member's scores change within the window, by what `steps`, and the scores in its lowest left `corner`.

    `cuts` has the value of each rank. The members' scores lie side by side: `spans` says where, and `errors` how far
    rounding may move each.
    """

    boxes: Array
    steps: Array
    corner: Array
    cuts: list[Array]
    errors: Array
    spans: dict[Member, slice]


class _Batch(NamedTuple):
    """Blocks, the scores in their corners, and the lists of the edges that cross them."""

    blocks: Array
    corners: Array
    crossing: Array


def divide_blend(blend: Blend, section: Section, refuter: WindowRefuter) -> Mosaic | Intervals:
    edges, order = _gathered(blend, section), in_order(blend.scores)
    boxes, labels, scores = _divided(edges, order)
    doubtful = np.flatnonzero(labels == _IN_DOUBT)
    asked = answer = np.arange(len(doubtful))
    if not edges.errors.any():  # whole votes add up exactly, so equal scores get one answer
        _, asked, answer = np.unique(scores, axis=0, return_index=True, return_inverse=True)
    if len(asked) > _MOST_QUESTIONS:
        raise _too_many(order)

    # The blocks that were finished last are the smallest, and lie beside the boundaries.
    sample = np.arange(len(boxes))[:: -(len(boxes) // _PROBES + 1)]
    (xs, ys), cells = edges.cuts, boxes[np.r_[doubtful[asked], sample]]
    points = np.column_stack([middles(xs, cells[:, X0]), middles(ys, cells[:, Y0])])
    labels[doubtful] = refuter.settle(points[: len(asked)], points[len(asked) :], labels[sample])[answer]
    if section.view.dim == 1:
        along = np.argsort(boxes[:, X0])
        return Intervals.merged(xs[np.r_[boxes[along, X0], -1]], labels[along])
    return joined(seams_between(boxes, labels, xs, ys), section)


def _gathered(blend: Blend, section: Section) -> _Edges:
    routes = blend.routes(section.predictor.classifier.features.steps)
    parts, spans, first = [], {}, 0
    for member, trees, route in zip(blend.members, blend.trees, routes, strict=True):
        parts.append(_edges_of(member, trees, _alone(section, trees, FeatureMap(route))))
        spans[member] = slice(first, first := first + len(trees.base))
    cuts = [np.unique(np.concatenate([part.cuts[axis] for part in parts])) for axis in (0, 1)]
    for part, span in zip(parts, spans.values(), strict=True):
        for axis, sides in enumerate((slice(X0, Y0), slice(Y0, SCORE))):
            part.boxes[:, sides] = np.searchsorted(cuts[axis], part.cuts[axis])[part.boxes[:, sides]]
        part.boxes[:, SCORE] += span.start
    return _Edges(
        np.vstack([part.boxes for part in parts]),
        np.concatenate([part.steps for part in parts]),
        np.concatenate([part.corner for part in parts]),
        cuts,
        np.concatenate([part.errors for part in parts]),
        spans,
    )


def _edges_of(member: Member, trees: Trees, section: Section) -> _Edges:
    used, upright = moving_inputs(trees, section)
    section.require_shape(MONOTONE, used)
    if not upright:
        raise NotExact(f"the splits of {member.name} are slanted in this view, where a blend has no exact form")
    ranked, size = RankedTrees.of(trees, section, used), trees.score_size()
    scale = 2.0 ** (SCORE_BITS - np.ceil(np.log2(size)))  # a power of two keeps whole votes exact
    boxes, steps = map(np.concatenate, zip(*(ranked.edges(axis, scale) for axis in (0, 1)), strict=True))
    inner = (boxes[:, X1] > 0) & (boxes[:, Y1] > 0)
    first = (boxes[:, X1] == 0) & (boxes[:, Y0] == 0)
    corner = trees.base + np.bincount(boxes[first, SCORE], steps[first] / scale, len(trees.base))
    # Each step on the way to a cell is rounded, unless all are whole.
    error = (trees.precision + len(steps) * np.finfo(float).eps) * size if trees.precision else 0.0
    return _Edges(boxes.compress(inner, axis=0), steps[inner] / scale, corner, ranked.cuts, np.array([error]), {})


def _alone(section: Section, trees: Trees, features: FeatureMap) -> Section:
    """The section of one member, so that finding its cuts runs no other member's steps."""
    whole = section.predictor
    classifier = replace(whole.classifier, form=trees, features=features)
    return replace(section, predictor=Predictor(classifier, whole.schema, features.lineage(len(whole.schema))))


def _divided(edges: _Edges, order: list[Signal]) -> tuple[Array, Array, Array]:
    """Boxes that tile the window, their labels, and the members' scores in those that are in doubt."""
    width, height = (len(own) - 1 for own in edges.cuts)
    whole = np.array([[0, width, 0, height, 0, len(edges.boxes), -1]], dtype=np.int32)
    waiting, finished = [_Batch(whole, edges.corner[None].copy(), np.arange(len(edges.boxes), dtype=np.int32))], []
    count, area = 0, 0.0
    with progress("Dividing the window") as report:
        while waiting:
            batch, low, high = _narrowed(edges, waiting.pop())
            labels = _labels(edges, order, low, high)
            done = (labels != _IN_DOUBT) | (batch.blocks[:, SPLIT] < 0)
            boxes = batch.blocks[done, :START]
            finished.append((boxes, labels[done], batch.corners[done & (labels == _IN_DOUBT)]))
            waiting += _halves(edges, batch, np.flatnonzero(~done))
            if (count := count + len(boxes)) > _MOST_BLOCKS:
                raise _too_many(order)
            area += (boxes[:, X1] - boxes[:, X0]) / width @ (boxes[:, Y1] - boxes[:, Y0]) / height
            report(area)
    boxes, labels, scores = map(np.concatenate, zip(*finished, strict=True))
    return boxes, labels, scores


def _narrowed(edges: _Edges, batch: _Batch) -> tuple[_Batch, Array, Array]:
    """The batch with only the edges that cross each block, and the range of every score in each block."""
    blocks, corners, inherited = batch
    crossing = np.empty((blocks[:, END] - blocks[:, START]).sum() + 1, dtype=np.int32)
    low, high = np.zeros((2, *corners.shape))
    kernels.narrow(edges.boxes, edges.steps, blocks, inherited, crossing, corners, low, high)
    return _Batch(blocks, corners, crossing), (corners + low).T.copy(), (corners + high).T.copy()


def _labels(edges: _Edges, order: list[Signal], low: Array, high: Array) -> Array:
    of_members = {}
    for (member, span), error in zip(edges.spans.items(), edges.errors, strict=True):
        least, most = low[span], high[span]
        if member.width == 1:
            least, most = least[1:] - most[:1], most[1:] - least[:1]
        of_members[member] = least - error, most + error
    low, high = bound(order, of_members, _tree_bounds)
    wins = sure_to_win(low, high) if len(low) > 1 else np.vstack([high <= 0, low > 0])
    return np.arange(1, len(wins) + 1) @ wins + _IN_DOUBT


def _halves(edges: _Edges, batch: _Batch, chosen: Array) -> list[_Batch]:
    blocks, corners = batch.blocks[chosen].repeat(2, axis=0), batch.corners[chosen].repeat(2, axis=0)
    splits, rows = edges.boxes[blocks[:, SPLIT]], np.arange(len(blocks))
    side = np.where(splits[:, X0] == splits[:, X1], X0, Y0)
    blocks[rows, side + rows % 2] = splits[rows, side]
    parts = [slice(start, start + _BLOCKS_PER_BATCH) for start in range(0, len(blocks), _BLOCKS_PER_BATCH)]
    return [_Batch(blocks[part], corners[part], batch.crossing) for part in parts]


def _tree_bounds(trees: Trees, low: Array, high: Array) -> Bounds:
    least, most = np.tile(trees.base.astype(float), (2, low.shape[1], 1))
    boxes, stack = np.stack([low.T, high.T], axis=-1), np.empty(len(trees.feature), dtype=np.int64)
    layout = (trees.feature, trees.threshold, trees.children, trees.values, trees.roots, trees.first_class)
    kinds = (np.int32, float, np.int32, float, np.int64, np.int64)
    kernels.bound_trees(*map(np.ascontiguousarray, layout, kinds), np.ascontiguousarray(boxes), stack, least, most)
    error = trees.precision * trees.score_size()
    return least.T - error, most.T + error


def _too_many(order: list[Signal]) -> NotExact:
    unknown = [f"{signal.reason}, and " for signal in order if isinstance(signal, Unknown)]
    return NotExact(f"{''.join(unknown[:1])}the members cut this window into too many cells to settle each")
