"""The perceptron as a scikit-learn classifier."""

import warnings
from collections.abc import Iterator
from numbers import Integral, Real
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin, clone
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils import check_random_state
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from demarcate._errors import InputError, listing, require_choice
from demarcate._geometry.hyperplane import Hyperplane
from demarcate._learn.perceptron_run import KEEP, Run, Scaling, Step
from demarcate._tables.columns import LAST_EXACT_INTEGER
from demarcate._tables.containers import container_of
from demarcate._tables.reading import read_rows, require_numbers
from demarcate._types import Array, Rows

_CHECKS: dict[str, Any] = {"accept_sparse": "csr", "dtype": [np.float64, np.float32]}
_ROW_VISITS, _FEWEST_EPOCHS, _MOST_EPOCHS = 20_000_000, 100, 50_000


class Perceptron(ClassifierMixin, BaseEstimator):
    """On each mistake w += y·x and b += y, until an epoch has none. Many classes train one against the rest.

    Parameters
    ----------
    standardize : train on standardised features; weights are always given in the user's units
    shuffle : take the rows in a new random order each epoch, not in their own
    keep : without convergence, return the "best" weights seen, the "last" or their "average"
    max_epochs : by default enough for 20 million rows, but from 100 to 50,000
    learning_rate : a factor on each update
    random_state : the seed of the shuffle

    Attributes
    ----------
    coef_, intercept_, classes_, n_iter_ : as in scikit-learn
    converged_ : whether the last epoch had no mistakes
    n_updates_ : the number of updates
    hyperplane_ : for two classes the boundary, positive on the second

    Examples
    --------
    >>> p = Perceptron(standardize=False, shuffle=False)
    >>> step = next(p.steps([[-1, 2], [0, -3]], [1, -1], coef_init=[1, 0]))
    >>> step.row, step.score, step.w_after, step.b_after
    (0, -1.0, array([0., 2.]), 1.0)
    """

    def __init__(
        self,
        *,
        standardize: bool = True,
        shuffle: bool = True,
        keep: str = "best",
        max_epochs: int | None = None,
        learning_rate: float = 1.0,
        random_state: Any = 0,
    ) -> None:
        self.standardize = standardize
        self.shuffle = shuffle
        self.keep = keep
        self.max_epochs = max_epochs
        self.learning_rate = learning_rate
        self.random_state = random_state

    def fit(self, X: Rows, y: Any, coef_init: Any = None, intercept_init: Any = None) -> Self:
        """Train from zero, or from the given weights."""
        X, y = self._begin(X, y, None, coef_init, intercept_init)
        self._train(X, y, self._epochs(len(y)))
        if not self.converged_:
            warnings.warn(
                f"The perceptron stopped at its limit of {self.n_iter_:,} epochs and still makes mistakes, so it kept "
                f"the {self.keep} weights. demarcate.separability(X, y) tells whether more epochs could help.",
                ConvergenceWarning,
                stacklevel=2,
            )
        return self

    def partial_fit(self, X: Rows, y: Any, classes: Any = None) -> Self:
        """Train for one epoch from where the last call ended. The first batch sets the standardisation."""
        if hasattr(self, "coef_"):
            X, y = self._validate(X, y, reset=False)
            if classes is not None and not np.array_equal(np.unique(classes), self.classes_):
                raise InputError(f"classes must stay {listing(self.classes_)}, as on the first call.")
        else:
            X, y = self._begin(X, y, classes, None, None)
        if not np.isin(y, self.classes_).all():
            raise InputError(f"y has labels beyond {listing(self.classes_)}. Pass all as classes on the first call.")
        return self._train(X, y, 1)

    def steps(self, X: Rows, y: Any, coef_init: Any = None, intercept_init: Any = None) -> Iterator[Step]:
        """Yield, one at a time, the updates that `fit` would make. This estimator is left as it is."""
        runs, epochs = fresh_runs(self, X, y, coef_init, intercept_init)
        return (step for run in runs for step in iter(lambda run=run: run.step(epochs), None))  # type: ignore[misc]

    def decision_function(self, X: Rows) -> Array:
        """w·x + b: one score for two classes, else one for each."""
        check_is_fitted(self)
        scores = validate_data(self, X, reset=False, **_CHECKS) @ self.coef_.T + self.intercept_
        return scores[:, 0] if len(self.coef_) == 1 else scores

    def predict(self, X: Rows) -> Array:
        """The class with the highest score. Of two, a score of zero gives the first."""
        scores = self.decision_function(X)
        return self.classes_[(scores > 0).astype(int) if scores.ndim == 1 else scores.argmax(axis=1)]

    @property
    def hyperplane_(self) -> Hyperplane:
        check_is_fitted(self)
        if len(self.coef_) > 1:
            raise AttributeError("With more than two classes there is no one hyperplane. See coef_ and intercept_.")
        return Hyperplane(self.coef_[0], self.intercept_[0], tie=-1)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        return tags

    def _validate(self, X: Rows, y: Any, reset: bool) -> tuple[Any, Array]:
        require_choice("keep", self.keep, KEEP)
        if self.max_epochs is not None and not (isinstance(self.max_epochs, Integral) and int(self.max_epochs) > 0):
            raise InputError(f"max_epochs must be a positive whole number, not {self.max_epochs!r}.")
        if not (isinstance(self.learning_rate, Real) and 0 < float(self.learning_rate) < np.inf):
            raise InputError(f"learning_rate must be positive and finite, not {self.learning_rate!r}.")
        if container_of(X) != "array":
            require_numbers(read_rows(X.head(100)).schema)
        given, floats = X, getattr(getattr(X, "dtype", None), "kind", None) == "f"
        X, y = validate_data(self, X, y, reset=reset, ensure_all_finite=not reset, **_CHECKS)  # the run checks it
        if not floats and LAST_EXACT_INTEGER <= max(X.max(), -X.min()) < np.inf:
            require_numbers(read_rows(given).schema)  # refuses integers that have just been rounded
        if y.dtype.kind not in "biuU":
            check_classification_targets(y)
        return X, y

    def _begin(self, X: Rows, y: Any, classes: Any, coef_init: Any, intercept_init: Any) -> tuple[Any, Array]:
        X, y = self._validate(X, y, reset=True)
        found = np.unique(y if classes is None else classes)
        if len(found) < 2:
            raise InputError(f"y has only one class, {listing(found)}, and a boundary needs two.")
        shape = (1 if len(found) == 2 else len(found), X.shape[1])
        self._last = np.column_stack(
            [_start(coef_init, shape, "coef_init"), _start(intercept_init, shape[:1], "intercept_init")]
        )
        self.classes_, self.n_updates_, self.n_iter_ = found, 0, 0
        self._scaling, self._random = Scaling.of(X, self.standardize), check_random_state(self.random_state)
        return X, y

    def _epochs(self, rows: int) -> int:
        return self.max_epochs or min(max(_ROW_VISITS // rows, _FEWEST_EPOCHS), _MOST_EPOCHS)

    def _runs(self, X: Any, y: Array) -> Iterator[Run]:
        scaling = self._scaling
        if hasattr(X, "tocsr"):
            scaling = Scaling(0 * scaling.centre, scaling.scale)
        for label, start in zip(self.classes_[-len(self._last) :].tolist(), self._last, strict=True):
            yield Run(X, y == label, label, start, scaling, self, self._random.randint(2**31))

    def _train(self, X: Any, y: Array, epochs: int) -> Self:
        outcomes = []
        for run in self._runs(X, y):
            run.finish(epochs)
            outcomes.append((run.kept(), run.weights_now(), run.converged, run.updates, run.epochs))
        kept, last, converged, updates, done = map(np.array, zip(*outcomes, strict=True))
        self.coef_, self.intercept_, self._last = kept[:, :-1], kept[:, -1], last
        self.converged_ = bool(converged.all())
        self.n_updates_, self.n_iter_ = self.n_updates_ + int(updates.sum()), self.n_iter_ + int(done.max())
        return self


def fresh_runs(
    perceptron: Perceptron, X: Rows, y: Any, coef_init: Any = None, intercept_init: Any = None
) -> tuple[Iterator[Run], int]:
    """The runs that `fit` would make, not yet begun and on a copy of the rows, and their limit of epochs."""
    twin = clone(perceptron)
    X, y = twin._begin(X, y, None, coef_init, intercept_init)
    return twin._runs(X.copy(), y.copy()), twin._epochs(len(y))


def _start(given: Any, shape: tuple[int, ...], name: str) -> Array:
    values = np.zeros(shape) if given is None else np.asarray(given, dtype=float)
    if values.size != np.prod(shape) or not np.isfinite(values).all():
        raise InputError(f"{name} must hold finite numbers in the shape {shape}, not {values.shape}.")
    return values.reshape(shape)
