"""Exact regions of trees whose every split, in the view, is a cut on one axis."""

import numpy as np

from demarcate._engines import upright_tree_kernels as kernels
from demarcate._engines.limits import check_size
from demarcate._engines.pruning import Pruned, prune
from demarcate._engines.refuter.windows import WindowRefuter
from demarcate._engines.switching import switching_points
from demarcate._errors import NotExact
from demarcate._forms.features import MONOTONE, UNCHANGED
from demarcate._forms.section import Section
from demarcate._forms.trees import Trees
from demarcate._geometry.intervals import Intervals
from demarcate._geometry.seams import Seams
from demarcate._progress import progress
from demarcate._types import Array

_PROBES = 64
_WORK_PER_BURST = 200_000_000
_JITTER = 1021
_BITS = 58  # leaves room for differences between scores


def divide_upright(trees: Trees, section: Section, used: Array, refuter: WindowRefuter) -> Seams | Intervals:
    """`used` are the inputs that move, each with one axis only."""
    trees, pruned, nodes, (xs, ys) = ranked_splits(trees, section, used)
    seams, questions, last_column = _sweep(trees, pruned, nodes, section, len(xs) - 1, len(ys) - 1)

    # The model labels the cells that tie. The probes are cells on both sides of some seams.
    upright = seams[seams[:, 0] == seams[:, 2]]
    sample = upright[:: len(upright) // _PROBES + 1]
    edge = np.arange(0, len(last_column), len(last_column) // _PROBES + 1)
    cells = np.vstack(
        [questions, sample[:, :2] - [1, 0], sample[:, :2], np.column_stack([0 * edge + len(xs) - 2, edge])]
    )
    points = np.column_stack([middles(xs, cells[:, 0]), middles(ys, cells[:, 1])])
    # A label past the classes stands for a tie, and claims nothing.
    claimed = np.r_[sample[:, 4], sample[:, 5], last_column[edge]]
    claimed = np.where(claimed < len(trees.base), claimed, -1)
    labels = np.r_[: len(trees.base), refuter.settle(points[: len(questions)], points[len(questions) :], claimed)]
    if section.view.dim == 1:
        return Intervals.merged(xs[np.r_[0, seams[:, 0], -1]], labels[np.r_[seams[:, 4], last_column]])
    segments = np.stack([xs[seams[:, 0:4:2]], ys[seams[:, 1:4:2]]], axis=-1)
    return Seams(segments, labels[seams[:, 4]], labels[seams[:, 5]], noded=True, ranks=seams[:, :4])


def ranked_splits(trees: Trees, section: Section, used: Array) -> tuple[Trees, Pruned, Array, list[Array]]:
    """The trees, their part within the window, its nodes in the kernels' layout, and the cuts on each axis."""
    section.require_shape(MONOTONE, used)
    if np.isnan(section.corner_inputs[:, used]).any():
        raise NotExact("a transformer gives NaN at the edge of the window")
    low, high = np.tile(section.corner_inputs[0], (2, 1))
    low[used], high[used] = section.corner_inputs[:, used].min(axis=0), section.corner_inputs[:, used].max(axis=0)
    if trees.gap_band is not None:
        for feature in used[
            (low[used] < high[used]) & (low[used] <= trees.gap_band[1]) & (high[used] > trees.gap_band[0])
        ]:
            trees = trees.with_gap_split(feature)
    pruned = prune(trees, low, high)
    return trees, pruned, *_ranked(trees, pruned, section)


def middles(cuts: Array, cells: Array) -> Array:
    """A cell excludes its lower edge, so a very thin one, such as the band for a zero, is asked at its upper."""
    low, high = cuts[cells], cuts[cells + 1]
    return np.where(high - low < 4 * np.spacing(np.abs(high)) + 1e-90, high, low + (high - low) / 2)


def _ranked(trees: Trees, pruned: Pruned, section: Section) -> tuple[Array, list[Array]]:
    """The nodes in the kernels' layout, and the value of each rank on each axis."""
    nodes = np.zeros((len(pruned.nodes), kernels.Y1 + 1), dtype=np.int32)
    nodes[:, :2], nodes[:, kernels.FIRST_CLASS] = pruned.children, trees.first_class[pruned.tree]
    splits = pruned.splits
    inputs, thresholds = trees.feature[pruned.nodes[splits]], trees.threshold[pruned.nodes[splits]]
    falling = splits[section.corner_inputs[0, inputs] > thresholds]
    nodes[falling, :2] = nodes[falling, 1::-1]
    cuts = [np.array([0.0, 1.0])] * 2
    for axis, window in enumerate(section.window):
        own = section.shapes[inputs, axis] > 0
        switches = thresholds[own]
        if (section.shapes[inputs[own], axis] != UNCHANGED).any():
            switches = _through_transform(section, axis, inputs[own], switches)
        cuts[axis], ranks = np.unique(np.r_[window, switches], return_inverse=True)
        nodes[splits[own], kernels.AXIS], nodes[splits[own], kernels.RANK] = axis, ranks[2:]
    nodes[: len(trees.roots), [kernels.X1, kernels.Y1]] = [len(own) - 1 for own in cuts]
    kernels.find_boxes(nodes)
    return nodes, cuts


def _through_transform(section: Section, axis: int, inputs: Array, thresholds: Array) -> Array:
    def transform(values: Array, wanted: Array) -> Array:
        points = np.tile(section.window[:, 0], (len(values), 1))
        points[:, axis] = values
        return section.inputs(points, wanted)

    return switching_points(transform, inputs, thresholds, section.window[axis], section.corner_inputs[[0, axis + 1]])


def _whole_scores(trees: Trees, pruned: Pruned) -> tuple[Array, Array, int]:
    """Leaf values with a last row of zeros, base scores and the rounding margin, all as integers."""
    kind = np.int32 if trees.precision == 0 else np.int64  # whole votes are small, and narrow sums are quicker
    values = np.zeros((len(pruned.nodes) + 1, trees.values.shape[1]), dtype=kind)
    leaves = np.flatnonzero(pruned.children[:, 0] < 0)
    own = trees.values[pruned.nodes[leaves]]
    if trees.precision == 0:
        values[leaves] = own
        return values, trees.base.astype(kind), -1
    size = trees.score_size()
    scale = 2.0**_BITS / size
    values[leaves] = own * scale
    # Different leaves with equal sums may round differently in the library. Jitter keeps them apart.
    fingerprint = (values[leaves] % _JITTER) @ np.arange(1, own.shape[1] + 1) % (_JITTER - 1) + 1
    values[leaves] += (fingerprint * (pruned.tree[leaves] % (_JITTER - 1) + 1) % _JITTER)[:, None]
    return (
        values,
        (trees.base * scale).astype(np.int64),
        int(trees.precision * 2**_BITS) + 2 * _JITTER * len(trees.roots),
    )


def _sweep(
    trees: Trees, pruned: Pruned, nodes: Array, section: Section, width: int, height: int
) -> tuple[Array, Array, Array]:
    """The seams, the cells that `predict` must label, and the labels in the last column."""
    values, base, rounding = _whole_scores(trees, pruned)
    splits = pruned.splits
    axis, rank, x0, x1 = nodes[splits][:, [kernels.AXIS, kernels.RANK, kernels.X0, kernels.X1]].T
    crossing = (axis == 0) & (x0 < rank) & (rank < x1)
    roots = np.arange(len(trees.roots))
    stops = np.column_stack([np.r_[0 * roots, rank[crossing]], np.r_[roots, splits[crossing]]])
    stops = stops[np.argsort(stops[:, 0])]

    scores, column = np.repeat(base[:, None], height, axis=1), np.zeros((kernels.SECOND + 1, height), dtype=base.dtype)
    changed, state = np.empty((len(nodes) + 1, 2), dtype=np.int64), np.zeros(kernels.WORK + 1, dtype=np.int64)
    questions, found = np.empty((0, 2), dtype=np.int32), []
    with progress("Sweeping the window") as report:
        while state[kernels.DONE] < len(stops):
            room = 3 * height + 2**17
            seams = np.empty((room, 6), dtype=np.int32)
            questions = np.vstack([questions[: state[kernels.QUESTIONS]], np.empty((room, 2), dtype=np.int32)])
            state[[kernels.SEAMS, kernels.WORK]] = 0, _WORK_PER_BURST
            kernels.sweep(nodes, values, stops, scores, column, changed, rounding, state, seams, questions)
            found.append(seams[: state[kernels.SEAMS]])
            check_size(section, sum(map(len, found)), "boundary segments")
            report(state[kernels.DONE] / len(stops))
    labels = column[kernels.LABEL]
    y = np.flatnonzero(np.diff(labels)) + 1
    found.append(np.column_stack([column[kernels.SINCE, y], y, 0 * y + width, y, labels[y], labels[y - 1]]))
    return np.vstack(found), questions[: state[kernels.QUESTIONS]], labels
