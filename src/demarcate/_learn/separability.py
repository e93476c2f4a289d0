"""Whether a hyperplane can separate the classes, with evidence either way."""

from dataclasses import dataclass
from functools import cached_property
from itertools import combinations
from typing import Any

import numpy as np

from demarcate._errors import InputError, LimitError, listing, require_choice
from demarcate._geometry.hyperplane import Hyperplane
from demarcate._learn.proofs import EPSILON, chunks, separates, settle_exactly, surely_overlap
from demarcate._learn.solvers import decide, widest_separator
from demarcate._tables.labels import factorize, read_labels
from demarcate._tables.reading import read_rows, require_numbers
from demarcate._types import Array, Label, Rows

MOST_CLASSES = 100
_VERDICTS = {True: "separable", False: "not separable", None: "undecided"}


@dataclass(frozen=True, eq=False)
class Witness:
    """`weights` sum to 1 within each class among `rows`, and both weighted means are `point`."""

    rows: Array
    weights: Array
    point: Array


@dataclass(frozen=True, eq=False)
class Labelled:
    """Finite numbers with each row's position in `labels`."""

    X: Array
    codes: Array
    labels: list[Label]
    names: list[str]

    @classmethod
    def read(cls, X: Rows, y: Any) -> "Labelled":
        table = read_rows(X)
        require_numbers(table.schema)
        names = [column.name for column in table.schema.columns]
        values = np.asarray(table.values)
        for chunk in chunks(values):
            if not (finite := np.isfinite(values[chunk])).all():
                row, column = np.argwhere(~finite)[0]
                kind = "missing (NaN)" if np.isnan(values[chunk][row, column]) else "infinite"
                raise InputError(f"{names[column]} is {kind} in row {chunk.start + row}. Drop or impute such rows.")
        labels, codes = factorize(read_labels(y, len(table)))
        if codes.min() < 0:
            raise InputError(f"y is missing in row {codes.argmin()}. Drop such rows.")
        if len(labels) < 2:
            raise InputError(f"y has only one class, {listing(labels)}, and a boundary needs two.")
        values.flags.writeable = False  # results hand it out
        return cls(values, codes, labels, names)

    def signs(self, negative: list[Label], positive: Label) -> Array:
        """-1, +1, or 0 for rows of other classes."""
        return np.array([(label == positive) - (label in negative) for label in self.labels], np.int8)[self.codes]


class Separability:
    """The answer for two groups of rows. `demarcate.plot` draws its evidence.

    Attributes
    ----------
    separable : True or False once proved, or None if undecided; `verdict` says the same in words
    reason : why it is undecided, or None
    classes : the negative and the positive group
    labels, negative_labels, features : all classes of y, those in the negative group, and the columns' names
    rows, X, signs : the positions of the two groups' rows in the table, their values, and -1 or +1 for each
    hyperplane, margin, support, mistake_bound : if separable
    witness : if not separable, at most D + 2 rows that put one point in both classes' hulls
    """

    def __init__(self, data: Labelled, negative: list[Label], positive: Label) -> None:
        self._table, self._signs_in_table = data.X, data.signs(negative, positive)
        self._signs_in_table.flags.writeable = False
        self.labels, self.negative_labels, self.features = data.labels, negative, data.names
        self.classes = (negative[0] if len(negative) == 1 else "the rest", positive)
        X, signs = self.X, self.signs
        evidence = decide(X, signs)
        self._plane = evidence if isinstance(evidence, np.ndarray) else None
        self.reason = evidence if isinstance(evidence, str) else None
        self.separable = None if self.reason else self._plane is not None
        self.verdict = _VERDICTS[self.separable]
        self.witness = None
        if isinstance(evidence, dict):
            own, weights = map(np.array, zip(*sorted(evidence.items()), strict=True))
            self.witness = Witness(self.rows[own], weights, (weights * (signs[own] > 0)) @ X[own])

    @property
    def rows(self) -> Array:
        return np.flatnonzero(self._signs_in_table)

    @property
    def X(self) -> Array:
        return _only(self._table, self._signs_in_table)

    @property
    def signs(self) -> Array:
        return _only(self._signs_in_table, self._signs_in_table)

    @property
    def hyperplane(self) -> Hyperplane | None:
        """The maximum-margin hyperplane, positive on the second class and scoring ±1 on the support rows."""
        return None if self._plane is None else self._widest[0]

    @property
    def margin_is_maximal(self) -> bool:
        """Whether weights on the rows prove that no margin is wider, to 1e-5. If not, `hyperplane` still separates."""
        return self._plane is not None and self._widest[1]

    @property
    def margin(self) -> float | None:
        """The distance from the hyperplane to the nearest row, in the units of X."""
        return None if self.hyperplane is None else float(self._leads.min() / np.linalg.norm(self.hyperplane.w))

    @property
    def support(self) -> Array | None:
        """The positions in X of the rows at that distance."""
        if self._plane is None:
            return None
        return self.rows[self._leads <= self._leads.min() * (1 + 1e-5)]

    @property
    def mistake_bound(self) -> float | None:
        """(R/γ)² with the bias as a feature: the most updates that the unscaled perceptron needs from zero."""
        if self.hyperplane is None:
            return None
        X, plane = self.X, self.hyperplane
        radius_squared = np.einsum("ij,ij->i", X, X).max() + 1
        return float(radius_squared * (plane.w @ plane.w + plane.b**2) / self._leads.min() ** 2)

    def equation(self) -> str | None:
        """The hyperplane in the columns' names, with enough digits to separate the rows and to keep its place."""
        if self.hyperplane is None:
            return None
        X = self.X
        return self.hyperplane.equation(self.features, rows=X, bounds=np.c_[X.min(axis=0), X.max(axis=0)])

    def verify(self, X: Rows, y: Any) -> bool:
        """Recheck the evidence against rows, with error bounds and exact arithmetic but no solver."""
        data = Labelled.read(X, y)
        signs = data.signs(self.negative_labels, self.classes[1])
        if data.X.shape[1] != len(self.features) or set(data.labels) != set(self.labels):
            return False
        if self.hyperplane is not None:
            return separates(_only(data.X, signs), signs[signs != 0], self.hyperplane.w, self.hyperplane.b)
        return self.witness is not None and _witnesses(self.witness, data.X, signs)

    def __bool__(self) -> bool:
        return _truth(self.separable)

    def __repr__(self) -> str:
        evidence = f": {self.reason}" if self.reason else ""
        if self.witness is not None:
            evidence = f": rows {listing(self.witness.rows)} put a point in both hulls"
        return f"<{self.classes[0]} and {self.classes[1]} are {self.verdict}{evidence}>"

    @cached_property
    def _widest(self) -> tuple[Hyperplane, bool]:
        assert self._plane is not None
        plane, proved = widest_separator(self.X, self.signs, self._plane)
        return Hyperplane(plane[:-1], plane[-1]), proved

    @cached_property
    def _leads(self) -> Array:
        return self.signs * self._widest[0].score(self.X)


class SeparabilityTable:
    """The answers for three or more classes. `print` shows them.

    Attributes
    ----------
    pairwise : a Separability for each pair of classes
    one_vs_rest : a Separability for each class against all others
    separable : whether every pair is, or None if that is undecided
    """

    def __init__(self, data: Labelled) -> None:
        self.classes = labels = data.labels
        self.pairwise = {(a, b): Separability(data, [a], b) for a, b in combinations(labels, 2)}
        self.one_vs_rest = {own: Separability(data, [o for o in labels if o != own], own) for own in labels}
        answers = {answer.separable for answer in self.pairwise.values()}
        self.separable = False if False in answers else None if None in answers else True
        self.verdict = _VERDICTS[self.separable]

    def verify(self, X: Rows, y: Any) -> bool:
        """Recheck every answer's evidence."""
        return all(answer.verify(X, y) for answer in (*self.pairwise.values(), *self.one_vs_rest.values()))

    def to_frame(self) -> Any:
        """A pandas frame of verdicts: a row for each class, and a column for each class and for the rest."""
        import pandas as pd

        both = self.pairwise | {(b, a): answer for (a, b), answer in self.pairwise.items()}
        rows = [[both[a, b].verdict if a != b else "" for b in self.classes] for a in self.classes]
        frame = pd.DataFrame(rows, index=self.classes, columns=self.classes)
        frame.insert(len(rows), "the rest", [a.verdict for a in self.one_vs_rest.values()], allow_duplicates=True)
        return frame

    def __bool__(self) -> bool:
        return _truth(self.separable)

    def __repr__(self) -> str:
        return str(self.to_frame().to_string())


def separability(X: Rows, y: Any, *, positive: Label | None = None) -> Separability | SeparabilityTable:
    """Prove that a hyperplane separates the classes, or that none does.

    With `positive`, that class is set against all the others, and the hyperplane is positive on it.

    >>> xor = [[1, 1], [-1, -1], [1, -1], [-1, 1]], ["same", "same", "other", "other"]
    >>> answer = separability(*xor)
    >>> answer.separable, answer.witness.point, answer.verify(*xor)
    (False, array([0., 0.]), True)
    >>> round(separability([[0], [1], [4]], [0, 0, 1]).margin, 6)
    1.5
    """
    data = Labelled.read(X, y)
    if positive is not None:
        require_choice("positive", positive, data.labels)
        return Separability(data, [label for label in data.labels if label != positive], positive)
    if len(data.labels) > MOST_CLASSES:
        raise LimitError(f"y has {len(data.labels):,} classes, and the limit is {MOST_CLASSES}. Is it a measurement?")
    return Separability(data, data.labels[:1], data.labels[1]) if len(data.labels) == 2 else SeparabilityTable(data)


def _only(X: Array, signs: Array) -> Array:
    return X if signs.all() else X[signs != 0]


def _truth(separable: bool | None) -> bool:
    if separable is None:
        raise InputError("Separability is undecided, so it is neither true nor false.")
    return separable


def _witnesses(witness: Witness, X: Array, signs: Array) -> bool:
    if witness.rows.max() >= len(X) or (witness.weights < 0).any() or not signs[witness.rows].all():
        return False
    points, own = X[witness.rows], signs[witness.rows]
    near = 1e-9 * np.ptp(points, axis=0) + 8 * len(points) * EPSILON * np.abs(points).max(axis=0)
    for weights in (witness.weights * (own > 0), witness.weights * (own < 0)):
        if abs(weights.sum() - 1) > 1e-9 or (np.abs(weights @ points - witness.point) > near).any():
            return False
    varying = np.column_stack([points[:, np.ptp(points, axis=0) > 0], 0 * own])
    return surely_overlap(points, own) is not None or isinstance(settle_exactly(varying, own, own[:0], np.inf), dict)
