"""A tree ensemble's splits in the user's own columns, and the cells that they cut each column into."""

import itertools
from dataclasses import replace

import numpy as np

from demarcate._engines.nearest import box_kernels as kernels
from demarcate._engines.switching import switching_points
from demarcate._errors import InputError, NotExact
from demarcate._forms.features import AFFINE, MONOTONE, UNCHANGED
from demarcate._forms.moves import Moves, as_float32, multiples
from demarcate._forms.trees import Trees
from demarcate._forms.view import Predictor
from demarcate._types import Array

LEAST_STEP = 1e-90
"""How far a value moves to leave zero. The square of the very next float would be zero again."""

_FAR = 1e30
_LOWEST_VALUES = (-_FAR, np.nextafter(-1, 0), 0.0, LEAST_STEP)
"""Where the domain of a transform may begin."""


class Lattice:
    """Raises NotExact unless every input that a moving column feeds depends on that column alone.

    Cell i holds the values from `lows[i]` to `highs[i]` of one of `columns`, whose cells begin at `starts`.
    A categorical column's cells are its allowed categories, `orders`.
    """

    def __init__(self, predictor: Predictor, moves: Moves, trees: Trees, example: Array) -> None:
        trees = _without_gap_band(trees)
        self.predictor, self.moves, self.example = predictor, moves, example
        self.trees = replace(trees, values=np.ascontiguousarray(trees.values, dtype=float))
        self.columns = np.flatnonzero(~moves.fixed)
        shapes = predictor.lineage.sized(predictor.inputs(example[None]).shape[1]).shapes
        splits = np.flatnonzero(trees.feature >= 0)
        moved = shapes[:, self.columns].any(axis=1)
        used = trees.feature[splits]
        if len(mixed := used[((np.count_nonzero(shapes, axis=1) > 1) & moved)[used]]):
            raise NotExact(f"{predictor.lineage.mixers[int(shapes[mixed[0]].argmax())]} mixes columns before the trees")
        source = np.where(moved, shapes.argmax(axis=1), -1)[trees.feature[splits]]
        order = np.argsort(source, kind="stable")
        ends = np.searchsorted(source[order], np.arange(-1, len(example) + 1))
        self.still_splits, *self.splits_on = (splits[order[a:b]] for a, b in itertools.pairwise(ends))

        self.nodes = np.full((len(trees.feature), kernels.SET + 1), -1, dtype=np.int32)
        self.nodes[splits, :2] = trees.children[splits]
        self.route = np.full(len(trees.feature), -1, dtype=np.int8)
        self.orders: dict[int, Array] = {}
        self._sets: list[Array] = []
        cells, self.starts = [np.empty((2, 0))], np.zeros(len(self.columns) + 1, dtype=np.int32)
        for place, position in enumerate(self.columns.tolist()):
            own, first = self.splits_on[position], int(self.starts[place])
            self.nodes[own, kernels.COLUMN] = place
            shape = shapes[trees.feature[own], position].max(initial=UNCHANGED)
            cells.append(
                self._categories(position, own, first)
                if moves.categorical[position]
                else self._numbers(position, own, first, shape)
            )
            self.starts[place + 1] = first + cells[-1].shape[1]
        self.lows, self.highs = np.hstack(cells)
        self.rounding = float(trees.precision * trees.score_size())
        # Marks are found at SET plus a cell's number, so the padding keeps every SET positive.
        self.sets = np.concatenate([np.zeros(len(self.lows), dtype=bool), *self._sets])
        self.nodes[self.nodes[:, kernels.CUT] == -2, kernels.SET] += len(self.lows)

    def sets_with_own(self, place: int, inputs: Array, sets: Array) -> Array:
        """A copy of `sets` in which the last cell of a categorical column goes the way of a row with these inputs."""
        splits, sets = self.splits_on[self.columns[place]], sets.copy()
        marks = self.nodes[splits, kernels.SET] + self.starts[place + 1] - 1
        sets[marks] = self.trees.goes_left(splits, inputs[self.trees.feature[splits]])
        return sets

    def _transform(self, position: int, values: Array, wanted: Array | None = None) -> Array:
        parts = []
        for batch in self.predictor.batches(len(values)):
            rows = np.tile(self.example, (len(values[batch]), 1))
            rows[:, position] = as_float32(values[batch], np.rint) if position in self.moves.float32 else values[batch]
            with np.errstate(all="ignore"):  # extreme values are tried on purpose
                parts.append(self.predictor.inputs(rows, wanted))
        return np.vstack(parts)

    def _categories(self, position: int, splits: Array, first: int) -> Array:
        """No row moves to a category that is not allowed, so one last cell serves for a row's own."""
        allowed = self.orders[position] = self.moves.allowed[position]
        inputs = self._transform(position, allowed)[:, self.trees.feature[splits]].T
        marks = np.pad(self.trees.goes_left(splits[:, None], inputs), [(0, 0), (0, 1)])
        self.nodes[splits, kernels.CUT] = -2
        self.nodes[splits, kernels.SET] = sum(map(len, self._sets)) + marks.shape[1] * np.arange(len(splits)) - first
        self._sets.append(marks.ravel())
        return np.tile(np.arange(len(allowed) + 1.0), (2, 1))

    def _numbers(self, position: int, splits: Array, first: int, shape: int) -> Array:
        if shape > MONOTONE:
            name = self.predictor.schema.columns[position].name
            raise NotExact(f"{self.predictor.lineage.blame[position]} reshapes {name}")
        inputs, switches, ends = self.trees.feature[splits], self.trees.threshold[splits], np.array([-_FAR, _FAR])
        if shape == UNCHANGED:
            starts_left, ends_left = switches >= -_FAR, switches >= _FAR
        else:
            ends, end_inputs = self._domain(position, inputs, shape)
            starts_left, ends_left = end_inputs[:, inputs] <= switches
            turning, near = starts_left != ends_left, ends
            if shape == AFFINE:  # a guess from far away would be poor
                near = np.nan_to_num(self.example[position]) * np.array([1, 2]) + [0, self.moves.scale[position]]
            switches[turning] = switching_points(
                lambda values, wanted: self._transform(position, values, wanted),
                inputs[turning],
                switches[turning],
                ends,
                end_inputs,
                (near, self._transform(position, near)),
            )
        constant = starts_left == ends_left
        self.route[splits[constant]] = ~starts_left[constant]
        falling = splits[~constant & ends_left]
        self.nodes[falling, :2] = self.nodes[falling, 1::-1]
        last, following = self._either_side(position, switches[~constant])
        cuts, firsts, rank = np.unique(last, return_index=True, return_inverse=True)
        self.nodes[splits[~constant], kernels.CUT] = first + rank
        lows, highs = np.r_[ends[0], following[firsts]], np.r_[cuts, ends[1]]
        # LightGBM's zero begins at -1e-35 in dense rows and a float later in sparse ones. Zero itself is safe.
        lows[(lows > -1 / _FAR) & (lows < 0) & (highs >= 0)] = 0.0
        lows = np.where(np.abs(lows) < LEAST_STEP, LEAST_STEP * (lows > 0), lows)
        return np.array([lows, np.where(np.abs(highs) < LEAST_STEP, np.where(highs < 0, -LEAST_STEP, 0.0), highs)])

    def _either_side(self, position: int, switches: Array) -> tuple[Array, Array]:
        """The last value that the column can hold up to each switch, and the one after that."""
        last, following = switches, np.nextafter(switches, np.inf)
        if step := self.moves.step[[position]]:
            last = multiples(switches, step, np.floor)
            following = multiples(last + step, step, np.rint)
        if position in self.moves.float32:
            return as_float32(last, np.floor), as_float32(following, np.ceil)
        return last, following

    def _domain(self, position: int, wanted: Array, shape: int) -> tuple[Array, Array]:
        for lowest in _LOWEST_VALUES:
            ends = np.clip([lowest, _FAR], self.moves.low[position], self.moves.high[position])
            ends = as_float32(ends, np.ceil) if position in self.moves.float32 else ends
            try:
                inputs = self._transform(position, ends)
            except (InputError, ValueError):
                continue
            if shape == AFFINE or (inputs[:, wanted] > -np.inf).all():  # a scaler may overflow, and still be defined
                return ends, inputs
        raise NotExact(f"the pipeline refuses extreme values of {self.predictor.schema.columns[position].name}")


def _without_gap_band(trees: Trees) -> Trees:
    """The same decisions by plain splits. Two new ones go above each split that would send the band the wrong way.

    They share the old split's children, which does no harm to a search that lists leaves by their paths.
    """
    if trees.gap_band is None:
        return trees
    low, high = trees.gap_band
    splits = np.flatnonzero(trees.feature >= 0)
    ways = trees.goes_left(splits, np.array([[np.nextafter(low, np.inf)], [high]]).repeat(len(splits), axis=1))
    tops = splits[(ways != trees.gap_goes_left[splits]).any(axis=0)]
    # Each split moves to a new node. Its own node now tests the band's lower end, and a second new one the upper.
    moved, uppers = len(trees.feature) + np.arange(2 * len(tops)).reshape(2, -1)
    nodes = np.r_[: len(trees.feature), tops, tops]
    threshold, children, gap_goes_left = trees.threshold[nodes], trees.children[nodes], trees.gap_goes_left[nodes]
    threshold[tops], children[tops], gap_goes_left[tops] = low, np.column_stack([moved, uppers]), True
    threshold[uppers] = high
    children[uppers] = np.column_stack([trees.children[tops, 1 - trees.gap_goes_left[tops].astype(int)], moved])
    renumbered = np.arange(len(trees.feature))
    renumbered[tops] = moved
    return replace(
        trees,
        feature=trees.feature[nodes],
        threshold=threshold,
        children=children,
        gap_goes_left=gap_goes_left,
        values=trees.values[nodes],
        left_codes=np.column_stack([renumbered[trees.left_codes[:, 0]], trees.left_codes[:, 1]]),
        gap_band=None,
    )
