"""How a model's inputs follow each column that may move."""

from typing import NamedTuple

import numpy as np

from demarcate._errors import NotExact
from demarcate._forms.features import UNUSED
from demarcate._forms.moves import Moves
from demarcate._forms.view import Predictor
from demarcate._types import Array


class Encoding(NamedTuple):
    """The positions of the `inputs` that a categorical column sets, and their `values` for each allowed category."""

    inputs: Array
    values: Array


class InputEffects:
    """Raises NotExact unless each column adds its own part to the inputs.

    `slopes` are along `Moves.numbers`, `origin` holds the inputs where those are zero, and `encodings`
    has an entry for each of `Moves.categories`.
    """

    def __init__(self, predictor: Predictor, moves: Moves, example: Array) -> None:
        self.predictor, self.moves = predictor, moves
        base = example.copy()
        base[moves.numbers] = np.nan_to_num(base[moves.numbers])
        affine, reach = _affine_inputs(predictor, moves, base)
        self.slopes = affine[:, :-1] / reach
        self.origin = affine[:, -1] - self.slopes @ base[moves.numbers]
        if not np.isfinite(self.slopes).all():
            raise NotExact("some inputs are missing or infinite")
        self.encodings = {position: self._encoding(position, base) for position in moves.categories.tolist()}

    def _encoding(self, position: int, base: Array) -> Encoding:
        shapes = self.predictor.lineage.sized(len(self.origin)).shapes
        inputs = np.flatnonzero(shapes[:, position])
        if (shapes[inputs] != UNUSED).sum() > len(inputs):
            name = self.predictor.schema.columns[position].name
            raise NotExact(f"a step mixes the category {name} with other columns")
        rows = np.tile(base, (len(self.moves.allowed[position]), 1))
        rows[:, position] = self.moves.allowed[position]
        return Encoding(inputs, self.predictor.inputs(rows, inputs))


def _affine_inputs(predictor: Predictor, moves: Moves, base: Array) -> tuple[Array, Array]:
    """The inputs' changes along each number and their values at `base`, and how far each number was moved.

    A move that hardly shows in the inputs loses the slope's digits, so it is made longer.
    """
    reach = np.maximum(np.abs(base[moves.numbers]), moves.scale[moves.numbers])
    for growth in (2.0**12, 2.0**20, 2.0**20, 1.0):
        directions = np.zeros((len(reach), len(base)))
        directions[range(len(reach)), moves.numbers] = reach
        affine = predictor.affine_inputs(base, directions)
        used = predictor.lineage.sized(len(affine)).shapes[:, moves.numbers] != UNUSED
        faint = np.abs(affine[:, :-1]).max(axis=0) < 1e-3 * np.where(used, np.abs(affine[:, -1:]), 0).max(axis=0)
        if not faint.any():
            break
        reach = np.where(faint, reach * growth, reach)
    return affine, reach
