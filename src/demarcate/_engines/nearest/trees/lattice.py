"""A tree ensemble's splits in the user's own columns, and the cells that they cut each column into."""

from dataclasses import replace

import numpy as np

from demarcate._engines.nearest.trees.layout import NODE, Cells, Coupling, Ensemble
from demarcate._engines.switching import switching_points
from demarcate._errors import InputError, NotExact
from demarcate._forms.features import AFFINE, MONOTONE, UNCHANGED
from demarcate._forms.grids import as_float32, multiples
from demarcate._forms.moves import Moves
from demarcate._forms.predictor import Predictor
from demarcate._forms.trees import Trees
from demarcate._types import Array

LEAST_STEP = 1e-90
"""How far a value moves to leave zero. The square of the very next float would be zero again."""

FAR = 1e30
_LOWEST_VALUES = (-FAR, np.nextafter(-1, 0), 0.0, LEAST_STEP)
"""Where the domain of a transform may begin."""


class Lattice:
    """Raises NotExact unless every input that a moving column feeds depends on that column alone.

    `columns` are the positions of the columns that move. The cells of a categorical one are its allowed codes,
    `categories`, and one more. `splits_on` lists the splits on each position, and `held_splits` those on no moving one.
    """

    def __init__(self, predictor: Predictor, moves: Moves, trees: Trees, example: Array) -> None:
        self.predictor, self.moves, self.example = predictor, moves, example
        self.trees = trees = without_gap_band(trees)
        self.columns = np.flatnonzero(~moves.fixed)
        self.categories = {position: moves.allowed[position] for position in moves.categories.tolist()}
        self.rounding = float(trees.precision * trees.score_size())
        shapes = predictor.lineage.sized(predictor.inputs(example[None]).shape[1]).shapes
        self.held_splits, *self.splits_on = self._splits_by_position(shapes)

        self._nodes = np.full(len(trees.feature), -1, dtype=NODE)
        for side, children in zip(("below", "above"), trees.children.T, strict=True):
            np.copyto(self._nodes[side], children, where=trees.feature >= 0)
        self._route = np.full(len(trees.feature), -1, dtype=np.int8)
        self._marks = [np.empty(0, dtype=bool)]
        ends, starts = [np.empty((2, 0))], np.zeros(len(self.columns) + 1, dtype=np.int32)
        for column, position in enumerate(self.columns.tolist()):
            own, first = self.splits_on[position], int(starts[column])
            self._nodes["column"][own] = column
            if moves.categorical[position]:
                ends.append(self._category_cells(position, own, first))
            else:
                shape = shapes[trees.feature[own], position].max(initial=UNCHANGED)
                ends.append(self._number_cells(position, own, first, shape))
            starts[column + 1] = first + ends[-1].shape[1]
        lows, highs = np.hstack(ends)
        self.cells, values = Cells(lows, highs, starts), np.ascontiguousarray(trees.values, dtype=float)
        marks = np.concatenate(self._marks)
        self.ensemble = Ensemble(self._nodes, marks, self._route, trees.roots, trees.first_class, values)
        self.counts_steps = bool(moves.from_row[self.columns].any())
        self.coupled = self.counts_steps or moves.max_changes is not None or len(moves.rules) > 0
        width, none = len(self.columns), np.empty(0)
        self.no_coupling = Coupling(
            False, starts, width, np.empty((0, width), bool), np.empty((0, width)), none, np.empty(0, bool), none, none
        )

    def with_own_category(self, ensemble: Ensemble, column: int, inputs: Array) -> Ensemble:
        """The ensemble in which the last cell of a categorical column goes the way of a row with these inputs."""
        splits, marks = self.splits_on[self.columns[column]], ensemble.marks.copy()
        last_cell = self.cells.starts[column + 1] - 1
        goes_below = self.trees.goes_left(splits, inputs[self.trees.feature[splits]])
        marks[ensemble.nodes["marks"][splits] + last_cell] = goes_below
        return ensemble._replace(marks=marks)

    def _splits_by_position(self, shapes: Array) -> list[Array]:
        """The splits on inputs that stay still, and then those that each of the user's columns moves."""
        splits = np.flatnonzero(self.trees.feature >= 0).astype(np.int32)
        used, moved = self.trees.feature[splits], shapes[:, self.columns].any(axis=1)
        if len(mixed := used[((np.count_nonzero(shapes, axis=1) > 1) & moved)[used]]):
            step = self.predictor.lineage.mixers[int(shapes[mixed[0]].argmax())]
            raise NotExact(f"{step} mixes columns before the trees")
        group = np.where(moved, shapes.argmax(axis=1) + 1, 0).astype(np.min_scalar_type(shapes.shape[1]))[used]
        sizes = np.bincount(group, minlength=shapes.shape[1] + 1)
        return np.split(splits[np.argsort(group, kind="stable")], sizes.cumsum()[:-1])

    def _transform(self, position: int, values: Array, wanted: Array | None = None) -> Array:
        parts = []
        for batch in self.predictor.batches(len(values)):
            rows = np.tile(self.example, (len(values[batch]), 1))
            rows[:, position] = as_float32(values[batch], np.rint) if position in self.moves.float32 else values[batch]
            with np.errstate(all="ignore"):  # extreme values are tried on purpose
                parts.append(self.predictor.inputs(rows, wanted))
        return np.vstack(parts)

    def _category_cells(self, position: int, splits: Array, first: int) -> Array:
        """No row moves to a category that is not allowed, so one last cell serves for a row's own."""
        allowed, (unlike, kind) = self.categories[position], self._kinds_of(splits)
        inputs = self._transform(position, allowed)[:, self.trees.feature[unlike]].T
        marks = np.pad(self.trees.goes_left(unlike[:, None], inputs), [(0, 0), (0, 1)])
        # A cell's mark is found by adding its number, so the padding keeps a node's `marks` from being negative.
        self._nodes["marks"][splits] = sum(map(len, self._marks)) + marks.shape[1] * kind
        self._marks += [np.zeros(first, dtype=bool), marks.ravel()]
        return np.tile(np.arange(len(allowed) + 1.0), (2, 1))

    def _kinds_of(self, splits: Array) -> tuple[Array, Array]:
        """One split of each kind, and the kind of each. A forest asks about the same category very many times."""
        trees = self.trees
        tests = (2 * trees.feature[splits] + trees.gap_goes_left[splits]).astype(complex)
        tests.imag = trees.threshold[splits]  # NaN makes each split on listed codes a kind of its own
        _, firsts, kind = np.unique(tests, return_index=True, return_inverse=True, equal_nan=False)
        return splits[firsts], kind

    def _number_cells(self, position: int, splits: Array, first: int, shape: int) -> Array:
        """The least and the greatest value of each cell that the splits cut a column into."""
        ends, switches, starts_left, ends_left = self._switches(position, splits, shape)
        constant = starts_left == ends_left
        self._route[splits[constant]] = ~starts_left[constant]
        below, above, falling = self._nodes["below"], self._nodes["above"], splits[~constant & ends_left]
        below[falling], above[falling] = above[falling], below[falling]
        last, following = self._either_side(position, switches[~constant])
        cuts, firsts, rank = np.unique(last, return_index=True, return_inverse=True)
        self._nodes["cut"][splits[~constant]] = first + rank
        return np.array(_clear_of_zero(np.r_[ends[:1], following[firsts]], np.r_[cuts, ends[1:]]))

    def _switches(self, position: int, splits: Array, shape: int) -> tuple[Array, Array, Array, Array]:
        """A column's two ends, the last value before each split switches, and whether it goes left at either end."""
        if shape > MONOTONE:
            name = self.predictor.schema.columns[position].name
            raise NotExact(f"{self.predictor.lineage.blame[position]} reshapes {name}")
        inputs, switches, ends = self.trees.feature[splits], self.trees.threshold[splits], np.array([-FAR, FAR])
        if shape == UNCHANGED:
            starts_left, ends_left = switches >= -FAR, switches >= FAR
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
        return ends, switches, starts_left, ends_left

    def _either_side(self, position: int, switches: Array) -> tuple[Array, Array]:
        """The last value that the column can hold up to each switch, and the one after that."""
        last, following = switches, np.nextafter(switches, np.inf)
        if (step := self.moves.step[[position]]) and not self.moves.from_row[position]:
            last = multiples(switches, step, np.floor)
            following = multiples(last + step, step, np.rint)
        if position in self.moves.float32:
            return as_float32(last, np.floor), as_float32(following, np.ceil)
        return last, following

    def _domain(self, position: int, wanted: Array, shape: int) -> tuple[Array, Array]:
        for lowest in _LOWEST_VALUES:
            ends = np.clip([lowest, FAR], self.moves.low[position], self.moves.high[position])
            ends = as_float32(ends, np.ceil) if position in self.moves.float32 else ends
            try:
                inputs = self._transform(position, ends)
            except (InputError, ValueError):
                continue
            if shape == AFFINE or (inputs[:, wanted] > -np.inf).all():  # a scaler may overflow, and still be defined
                return ends, inputs
        raise NotExact(f"the pipeline refuses extreme values of {self.predictor.schema.columns[position].name}")


def _clear_of_zero(lows: Array, highs: Array) -> tuple[Array, Array]:
    """The ends of cells, with those that lie next to zero moved to zero or to LEAST_STEP from it."""
    # LightGBM's zero begins at -1e-35 in dense rows and a float later in sparse ones. Zero itself is safe.
    lows = np.where((lows > -1 / FAR) & (lows < 0) & (highs >= 0), 0.0, lows)
    lows = np.where(np.abs(lows) < LEAST_STEP, LEAST_STEP * (lows > 0), lows)
    return lows, np.where(np.abs(highs) < LEAST_STEP, np.where(highs < 0, -LEAST_STEP, 0.0), highs)


def without_gap_band(trees: Trees) -> Trees:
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
