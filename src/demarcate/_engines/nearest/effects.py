"""How a model's inputs follow each column that may move."""

from typing import NamedTuple

import numpy as np

from demarcate._engines.nearest.margins import least_size
from demarcate._errors import NotExact
from demarcate._forms.features import AFFINE, UNUSED
from demarcate._forms.moves import Moves
from demarcate._forms.predictor import Predictor
from demarcate._forms.section import inputs_along
from demarcate._types import Array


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
    has an entry for each of `Moves.categories`.
    """

    def __init__(self, predictor: Predictor, moves: Moves, example: Array) -> None:
        self.predictor, self.moves = predictor, moves
        self.base = base = example.copy()
        base[moves.numbers] = np.nan_to_num(base[moves.numbers])
        affine, reach = _affine_inputs(predictor, moves, base)
        self.slopes = affine[:, :-1] / reach
        self.origin = affine[:, -1] - self.slopes @ base[moves.numbers]
        if not np.isfinite(self.slopes).all():
            raise NotExact("some inputs are missing or infinite")
        self.encodings = {position: self._encoding(position) for position in moves.categories.tolist()}

    def constant_size(self, heaviest: Array, bias: Array) -> float:
        """The size of the terms that linear scores have in every row. `heaviest` is each input's greatest weight."""
        constant = heaviest @ np.abs(self.origin) + np.abs(bias).max()
        usual = constant + heaviest @ np.abs(self.slopes @ self.base[self.moves.numbers])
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


def _affine_inputs(predictor: Predictor, moves: Moves, base: Array) -> tuple[Array, Array]:
    """The inputs' changes along each number and their values at `base`, and how far each number was moved.

    A move that hardly shows in the inputs loses the slope's digits, so it is made longer.
    """
    reach = np.maximum(np.abs(base[moves.numbers]), moves.scale[moves.numbers])
    for growth in (2.0**12, 2.0**20, 2.0**20, 1.0):
        directions = np.zeros((len(reach), len(base)))
        directions[range(len(reach)), moves.numbers] = reach
        affine = inputs_along(predictor, base, directions)
        used = predictor.lineage.sized(len(affine)).shapes[:, moves.numbers] != UNUSED
        faint = np.abs(affine[:, :-1]).max(axis=0) < 1e-3 * np.where(used, np.abs(affine[:, -1:]), 0).max(axis=0)
        if not faint.any():
            break
        reach = np.where(faint, reach * growth, reach)
    return affine, reach
