"""One two-class run of the perceptron, which `fit`, `steps` and `animate` all drive."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from sklearn.utils import assert_all_finite

from demarcate._errors import InputError
from demarcate._jit import frozen
from demarcate._learn import perceptron_kernels as kernels
from demarcate._learn.perceptron_rows import TrainingRows, rows_ahead, sum_columns
from demarcate._progress import progress
from demarcate._types import Array, Label

KEEP = {"best": kernels.KEEP_BEST, "last": kernels.KEEP_LAST, "average": kernels.KEEP_AVERAGE}
_NUMBERS_PER_BURST = 200_000_000
_NEVER = 2**62


@dataclass(frozen=True, eq=False)
class Step:
    """One update, with weights in the user's units.

    `row` had the sign `y` and scored `score`. `positive` is the class that counts as +1.
    """

    number: int
    epoch: int
    row: int
    y: int
    score: float
    w_before: Array
    b_before: float
    w_after: Array
    b_after: float
    positive: Label


@dataclass(frozen=True, eq=False)
class Scaling:
    centre: Array
    scale: Array

    @classmethod
    def of(cls, X: Any, standardize: bool) -> "Scaling":
        """A sparse table is not centred, which would fill it."""
        centre, squares = np.zeros(X.shape[1]), np.zeros(X.shape[1])
        if not standardize:
            return cls(centre, squares + 1)
        if hasattr(X, "tocsr"):
            variance = np.bincount(X.indices, X.data**2, X.shape[1]) / X.shape[0]
        else:
            sum_columns(frozen(X), centre, squares)
            with np.errstate(invalid="ignore", over="ignore"):
                centre, variance = X[0] + centre / len(X), squares / len(X) - (centre / len(X)) ** 2
        _require_finite(variance, X)
        return cls(centre, np.sqrt(np.where(variance > 0, variance, 1.0)))

    def standard(self, w: Array, b: float) -> Array:
        """The weights and bias that act on standardised rows as these do on the user's."""
        return np.r_[w * self.scale, b + w @ self.centre]


class Run:
    def __init__(
        self, X: Any, positive_rows: Array, positive: Label, start: Array, scaling: Scaling, settings: Any, seed: int
    ) -> None:
        """`start` is the weights and then the bias. `settings` has the Perceptron's parameters."""
        self.X, self.positive, self.scaling, self.settings = X, positive, scaling, settings
        self._start = start
        self.signs = positive_rows.view(np.int8) * np.int8(2) - np.int8(1)
        self.weights = kernels.Weights(*np.zeros((4, len(start))))
        self.weights.current[:] = start
        self.state = np.zeros(kernels.SEED + 1, dtype=np.int64)
        self.state[[kernels.FEWEST_ERRORS, kernels.SEED]] = _NEVER, seed
        sparse = hasattr(X, "tocsr")
        values, order = frozen(X.data[None] if sparse else X), np.arange(X.shape[0], dtype=np.uint32)
        ahead = rows_ahead(values, settings.shuffle)
        self._rows = TrainingRows(values, self.signs, scaling.centre, scaling.scale**-2, order, ahead)
        self._sparse = (X.indptr, X.indices) if sparse else None
        self._burst = _NUMBERS_PER_BURST // (8 + (X.nnz // X.shape[0] if sparse else X.shape[1])) + 1

    @property
    def converged(self) -> bool:
        return bool(self.state[kernels.CONVERGED])

    @property
    def epochs(self) -> int:
        return int(self.state[kernels.EPOCH])

    @property
    def updates(self) -> int:
        return int(self.state[kernels.UPDATES])

    def twin(self) -> "Run":
        """A run that will make the same updates as this one, which has not begun."""
        seed = int(self.state[kernels.SEED])
        return Run(self.X, self.signs > 0, self.positive, self._start, self.scaling, self.settings, seed)

    def finish(self, epochs: int) -> None:
        with progress("Training") as report:
            while self._going(epochs, _NEVER):
                self._advance(epochs, _NEVER)
                report(self.epochs / epochs)

    def step(self, epochs: int, number: int | None = None) -> Step | None:
        """The next update, or skip ahead to the one with this number. None once the run is over."""
        number = number or self.updates + 1
        while self._going(epochs, number - 1):
            self._advance(epochs, number - 1)
        before = self.weights_now()
        while self._going(epochs, number):
            score = self._advance(epochs, number)
        if self.updates < number:
            return None
        row, after = int(self.state[kernels.ROW]), self.weights_now()
        epoch = self.epochs + int(self.state[kernels.POSITION] > 0)
        sign = int(self.signs[row])
        return Step(
            number, epoch, row, sign, score, before[:-1], float(before[-1]), after[:-1], float(after[-1]), self.positive
        )

    def kept(self) -> Array:
        """The weights and bias that `keep` names, in the user's units."""
        last, keep = self.weights_now(), self.settings.keep
        if self.converged or keep == "last":
            return last
        if keep == "average":
            return last - self.weights.lag / self.state[kernels.VISITS]
        errors = np.count_nonzero((self.X @ last[:-1].astype(self.X.dtype) > -last[-1]) != (self.signs > 0))
        return last if errors <= self.state[kernels.FEWEST_ERRORS] else self.weights.best.copy()

    def weights_now(self) -> Array:
        return self.weights.current.copy()

    def _going(self, epochs: int, updates: int) -> bool:
        return not self.converged and self.epochs < epochs and self.updates < updates

    def _advance(self, epochs: int, updates: int) -> float:
        settings = self.settings
        stop = kernels.Stop(int(epochs), int(self.state[kernels.VISITS]) + self._burst, int(updates))
        rate, keep = float(settings.learning_rate), KEEP[settings.keep]
        score = kernels.train(
            self._rows, self._sparse, self.weights, self.state, rate, bool(settings.shuffle), keep, stop
        )
        _require_finite(np.array(self.weights), self.X)
        return score


def _require_finite(results: Array, X: Any) -> None:
    """Bad values show in what is computed from them, which saves a pass over the table."""
    if not np.isfinite(results).all():
        assert_all_finite(X, input_name="X")
        raise InputError("The numbers overflowed. Scale X down, or lower learning_rate.")
