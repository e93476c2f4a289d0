"""How a model's inputs follow each column that may move."""

from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from demarcate._engines.nearest.margins import least_size
from demarcate._errors import NotExact
from demarcate._forms.features import AFFINE, UNUSED
from demarcate._forms.moves import Moves
from demarcate._forms.predictor import Predictor
from demarcate._forms.section import inputs_along
from demarcate._tables.blocks import block_slices
from demarcate._tables.containers import as_numpy, is_sparse
from demarcate._types import Array

_FEW_NUMBERS = 256
_FAINT, _GROWTHS = 1e-3, (2.0**12, 2.0**20, 2.0**20, 1.0)
"""A move that hardly shows in the inputs loses the slope's digits, so it is made longer."""


class Encoding(NamedTuple):
    """The positions of the `inputs` that a categorical column adds to, and their `values` for each allowed category.

    They are `shared` if other columns add to them too.
    """

    inputs: Array
    values: Array
    shared: bool


class InputEffects:
    """Raises NotExact unless each column adds its own part to the inputs.

    `slopes` are along `Moves.numbers`, `origin` holds the inputs where those are zero, and `encodings`
    has an entry for each of `Moves.categories`. `compact_slopes` are the same, but may be a sparse array.
    """

    def __init__(self, predictor: Predictor, moves: Moves, example: Array) -> None:
        self.predictor, self.moves = predictor, moves
        self.base = base = example.copy()
        base[moves.numbers] = np.nan_to_num(base[moves.numbers])
        slopes, at_base = _affine_inputs(predictor, moves, base)
        self.compact_slopes, self.origin = slopes, at_base - slopes @ base[moves.numbers]
        if not np.isfinite(slopes.data if is_sparse(slopes) else slopes).all():
            raise NotExact("some inputs are missing or infinite")
        self.encodings = {position: self._encoding(position) for position in moves.categories.tolist()}

    @cached_property
    def slopes(self) -> Array:
        return np.asarray(as_numpy(self.compact_slopes))

    def constant_size(self, heaviest: Array, bias: Array) -> float:
        """The size of the terms that linear scores have in every row. `heaviest` is each input's greatest weight."""
        constant = heaviest @ np.abs(self.origin) + np.abs(bias).max()
        usual = constant + heaviest @ np.abs(self.compact_slopes @ self.base[self.moves.numbers])
        return float(constant + least_size(self.predictor.classifier, usual))

    def at_own_category(self, position: int, values: Array, inputs: Array) -> Array:
        """For rows with these inputs, what the encoding's `values` would be for the category that they have."""
        encoding = self.encodings[position]
        if not encoding.shared:
            return inputs[:, encoding.inputs]
        codes = np.where(np.isnan(values[:, position]), self.moves.allowed[position][0], values[:, position])
        distinct, places = np.unique(codes, return_inverse=True)
        return self._with_codes(self.base, position, distinct, encoding.inputs)[places]

    def _encoding(self, position: int) -> Encoding:
        shapes, codes = self.predictor.lineage.sized(len(self.origin)).shapes, self.moves.allowed[position]
        inputs = np.flatnonzero(shapes[:, position])
        shared = bool((shapes[inputs] != UNUSED).sum() > len(inputs))
        encoding = Encoding(inputs, self._with_codes(self.base, position, codes, inputs), shared)
        if shared and not (shapes[:, position].max() <= AFFINE or self._only_encoded(position, encoding)):
            name = self.predictor.schema.columns[position].name
            raise NotExact(f"a step mixes the category {name} with other columns")
        return encoding

    def _only_encoded(self, position: int, encoding: Encoding) -> bool:
        """Whether only affine steps follow the column's own encoder, by the lineage and by a trial on another row."""
        lineage, moves = self.predictor.lineage, self.moves
        readers = [each for each in lineage.vocabularies if position in each.columns]
        if any(len(each.columns) > 1 for each in readers) or lineage.blame[position] not in {r.step for r in readers}:
            return False
        other = self.base.copy()
        other[moves.numbers] += moves.scale[moves.numbers]
        for column in moves.categories.tolist():
            codes = moves.allowed[column]
            other[column] = codes[-1] if other[column] == codes[0] else codes[0]
        shifts = self._with_codes(other, position, moves.allowed[position], encoding.inputs) - encoding.values
        return bool((np.ptp(shifts, axis=0) <= 1e-9 * np.abs(np.r_[shifts, encoding.values]).max(axis=0)).all())

    def _with_codes(self, row: Array, position: int, codes: Array, inputs: Array) -> Array:
        rows = np.tile(row, (len(codes), 1))
        rows[:, position] = codes
        return self.predictor.inputs(rows, inputs)


def _affine_inputs(predictor: Predictor, moves: Moves, base: Array) -> tuple[Any, Array]:
    """The inputs' slopes along each number, and their values at `base`."""
    numbers, shapes = moves.numbers, predictor.lineage.shapes
    reach = np.maximum(np.abs(base[numbers]), moves.scale[numbers])
    if len(numbers) > _FEW_NUMBERS and len(shapes) > 1:
        inputs, columns = _dependencies(predictor, numbers)
        if len(np.unique(inputs)) == len(inputs):
            return _all_at_once(predictor, base, numbers, reach, inputs, columns)
    parts = block_slices((len(numbers), len(base))) or [slice(0)]
    found = [_one_by_one(predictor, base, numbers[part], reach[part]) for part in parts]
    return np.hstack([slopes for slopes, _ in found]), found[0][1]


def _dependencies(predictor: Predictor, numbers: Array) -> tuple[Array, Array]:
    """Pairs of an input and the place among `numbers` of a column that it depends on."""
    if not predictor.classifier.features.steps:
        return numbers, np.arange(len(numbers))
    inputs, columns = np.divmod(np.flatnonzero(predictor.lineage.shapes != UNUSED), len(predictor.schema))
    moving = np.isin(columns, numbers)
    return inputs[moving], np.searchsorted(numbers, columns[moving])


def _one_by_one(predictor: Predictor, base: Array, numbers: Array, reach: Array) -> tuple[Array, Array]:
    for growth in _GROWTHS:
        directions = np.zeros((len(reach), len(base)))
        directions[range(len(reach)), numbers] = reach
        affine = inputs_along(predictor, base, directions)
        used = predictor.lineage.sized(len(affine)).shapes[:, numbers] != UNUSED
        faint = np.abs(affine[:, :-1]).max(axis=0) < _FAINT * np.where(used, np.abs(affine[:, -1:]), 0).max(axis=0)
        if not faint.any():
            break
        reach = np.where(faint, reach * growth, reach)
    return affine[:, :-1] / reach, affine[:, -1]


def _all_at_once(
    predictor: Predictor, base: Array, numbers: Array, reach: Array, inputs: Array, columns: Array
) -> tuple[Any, Array]:
    """Where no input depends on two numbers, as behind a scaler, one move of them all shows every slope."""
    from scipy.sparse import csr_array

    for growth in _GROWTHS:
        direction = np.zeros((1, len(base)))
        direction[0, numbers] = reach
        changes, at_base = inputs_along(predictor, base, direction).T
        faint = columns[np.abs(changes[inputs]) < _FAINT * np.abs(at_base[inputs])]
        if not len(faint):
            break
        reach[faint] *= growth
    return csr_array((changes[inputs] / reach[columns], (inputs, columns)), (len(at_base), len(numbers))), at_base
