"""What every method for nearest points starts from, and what one that proves them provides."""

from abc import ABC, abstractmethod
from functools import cached_property
from typing import Protocol

import numpy as np

from demarcate._engines.nearest.answers import Answers, Outcome
from demarcate._engines.nearest.clock import Clock
from demarcate._engines.nearest.gradient_search import GradientSearch
from demarcate._engines.nearest.gradients import gradients_of
from demarcate._engines.nearest.probing import Probing
from demarcate._forms.classifier import Differentiate
from demarcate._forms.moves import Moves
from demarcate._forms.predictor import Predictor
from demarcate._types import Array

_EXAMPLES = 8
_PROBED_TOGETHER = 32
_CELLS_PROBED_TOGETHER = 2048
_FEW_COLUMNS = 64
"""With more that move, asking at random adds nothing to what gradients find."""

_SHARE_FOR_SEARCH = 0.9
"""The rest of the time is for confirming and attacking what was found."""


class Searcher:
    """A model, the legal moves and reference rows: enough to search any model, without proof.

    `seen_spread` is how far each column usually varies among those rows, and `spread` has a guess where that is 0.
    `fullest` is the reference row with the fewest gaps.
    """

    def __init__(self, predictor: Predictor, moves: Moves, data: Array, data_codes: Array) -> None:
        self.predictor, self.moves = predictor, moves
        self.data, self.data_codes = data[data_codes >= 0], data_codes[data_codes >= 0]
        self.seen_spread = seen = np.nan_to_num(np.fmax.reduce(data) - np.fmin.reduce(data), posinf=0) / 4
        self.spread = np.where(seen > 0, seen, np.maximum(np.abs(np.nan_to_num(data[0])) / 4, moves.scale))
        self.fullest = self.data[np.isfinite(self.data).sum(axis=1).argmax()]

    @cached_property
    def differentiate(self) -> Differentiate | None:
        return gradients_of(self.predictor, self.moves, self.fullest) if len(self.moves.numbers) else None

    def examples(self, values: Array, own: Array) -> Array:
        """For each row the nearest reference rows that have a class it is after, padded with NaN."""
        examples = np.full((len(values), _EXAMPLES, values.shape[1]), np.nan)
        for row, code, found in zip(values, own, examples, strict=True):
            others = self.data[self.moves.reached(self.data_codes, code)]
            nearest = others[np.argsort(self.moves.distance(others, row))[:_EXAMPLES]]
            found[: len(nearest)] = nearest
        return examples

    def probe(self, values: Array, own: Array, clock: Clock, hints: Array | None = None) -> list[Array | None]:
        """A near point of another class for each row, or None. `hints` holds a point to start from, or NaN."""
        moves, whole = self.moves, clock.started(len(values)).part(_SHARE_FOR_SEARCH)
        points: list[Array | None] = [None] * len(values)
        rows, patience = np.arange(len(values)), max(clock.seconds, 1.0)  # a longer limit asks for a longer search
        if len(values) and self.differentiate is not None:
            simple = moves.continuous and moves.max_changes is None and not len(moves.rules)
            suffices = simple or (len(moves.numbers) > _FEW_COLUMNS and not len(moves.categories))
            search = GradientSearch(self.predictor, moves, self.differentiate, values, own)
            points = search.run(
                lambda some: self.examples(values[some], own[some]), whole.part(1 if suffices else 0.3), patience
            )
            rows = np.flatnonzero([point is None or not suffices for point in points])
        together = int(np.clip(_CELLS_PROBED_TOGETHER // values.shape[1], 1, _PROBED_TOGETHER))
        for first in range(0, len(rows), together):
            some = rows[first : first + together]
            examples = self.examples(values[some], own[some])
            for place, row in enumerate(some):
                if (start := points[row] if points[row] is not None or hints is None else hints[row]) is not None:
                    examples[place, -1] = start
            own_clock = whole.shared_by(len(rows) - first, clock.seconds).started(len(some))
            found = Probing(self.predictor, moves, values[some], own[some], self.spread).run(
                examples, own_clock, patience
            )
            for row, point in zip(some, found, strict=True):
                points[row] = points[row] if point is None else point
        return points


class Formula(Protocol):
    def solve(self, values: Array, answers: Answers) -> Array:
        """Fill in `answers` by the form alone, and mark the rows that need a more general method."""


class Prover(ABC):
    """Made from a form and a Searcher, which raises NotExact if nothing can be proved under its moves."""

    time_limit = 10.0
    """The default seconds for a row."""

    fewest_rows = 8
    """How many rows it is worth handing to a worker at once."""

    keeps_to_grid = False
    """Whether its points already lie on float32 values and on fractional steps, where columns need that."""

    avoids_sets = False
    """Whether `prove` also takes `avoided` and `floors`, and so finds later routes itself."""

    closed_form: Formula | None = None
    """A formula that answers a whole batch, and leaves few rows to `prove`."""

    @abstractmethod
    def prove(self, values: Array, inputs: Array, own: Array, clock: Clock) -> list[Outcome]:
        """For rows with these inputs and classes. One that gets neither a point nor a proof is then searched."""
