"""The set of points where w·x + b = 0."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from demarcate._errors import InputError, require_choice
from demarcate._types import Array

_SUBSCRIPTS = str.maketrans("0123456789", "₀₁₂₃₄₅₆₇₈₉")


class Hyperplane:
    """The boundary w·x + b = 0 in any dimension, and the classifier that it makes.

    `tie` is the class, +1 or -1, of points that lie on the boundary.
    Methods take one point or a matrix of rows.

    >>> line = Hyperplane([1, -1], 0)
    >>> print(line)
    x₁ − x₂ = 0
    >>> line.score([[3, 3], [4, 2]])
    array([0., 2.])
    >>> line.predict([[3, 3], [2, 4]])
    array([ 1, -1])
    >>> print(Hyperplane([0, 0], 2))
    no boundary: w = 0, so every point scores 2
    """

    def __init__(self, w: ArrayLike, b: float = 0.0, tie: int = 1) -> None:
        self.w = np.atleast_1d(_numbers(w, "w")).copy()
        bias = _numbers(b, "b")
        if self.w.ndim != 1 or not self.w.size or bias.size != 1:
            raise InputError(
                f"w must be a vector and b one number, but their shapes are {self.w.shape} and {bias.shape}."
            )
        self.b = float(bias.item())
        if not (np.isfinite(self.w).all() and math.isfinite(self.b)):
            raise InputError(f"w and b must be finite, not w={self.w.tolist()}, b={self.b}.")
        require_choice("tie", tie, (1, -1))
        self.tie = int(tie)
        self.w.flags.writeable = False

    @property
    def dim(self) -> int:
        """The boundary's own dimension: one less than the number of features."""
        return len(self.w) - 1

    @property
    def normal(self) -> Array:
        """The unit vector that points to the positive side."""
        return self.w / self._length()

    @property
    def offset(self) -> float:
        """How far the boundary lies from the origin along `normal`: −b/‖w‖."""
        return -self.b / self._length() + 0.0

    @property
    def origin_side(self) -> int:
        """The side that the origin is on: -1, 0 or +1."""
        return int(np.sign(self.b))

    def score(self, X: ArrayLike) -> Array:
        """w·x + b."""
        return self._points(X) @ self.w + self.b

    def side(self, X: ArrayLike) -> Array:
        """The sign of the score: -1, 0 or +1."""
        score = self.score(X)
        if np.isnan(score).any():
            raise InputError("X has missing or infinite values, which lie on no side. Drop or impute them.")
        return np.sign(score).astype(int)

    def predict(self, X: ArrayLike) -> Array:
        """The class, -1 or +1, with `tie` on the boundary."""
        side = self.side(X)
        return side + self.tie * (side == 0)

    def distance(self, X: ArrayLike) -> Array:
        """The Euclidean distance to the boundary, negative on the negative side."""
        return self.score(X) / self._length()

    def project(self, X: ArrayLike) -> Array:
        """The nearest points on the boundary."""
        return self._points(X) - np.multiply.outer(self.distance(X), self.normal)

    def fix(self, values: Mapping[int, float]) -> "Hyperplane":
        """The hyperplane in the features that remain once some are held at `values`.

        >>> print(Hyperplane([1, 1], -3).fix({1: 1.0}))
        x₁ − 2 = 0
        """
        for index in values:
            if index not in range(len(self.w)):
                raise InputError(f"Cannot fix feature {index!r}: positions run from 0 to {self.dim}.")
        if len(values) == len(self.w):
            raise InputError("Fixing every feature leaves no hyperplane. Use score() for a single point.")
        held = np.array(list(values), dtype=int)
        shift = self.w[held] @ _numbers(list(values.values()), "The fixed values")
        return Hyperplane(np.delete(self.w, held), self.b + shift, self.tie)

    def equation(
        self,
        names: Sequence[str] | None = None,
        digits: int | None = None,
        *,
        rows: ArrayLike | None = None,
        bounds: ArrayLike | None = None,
    ) -> str:
        """The equation in words that people read: in full, or rounded to `digits`.

        Given `rows` or `bounds`, it has the fewest digits, from 4, that keep each row on its side, and that
        move the boundary by less than a thousandth of the (low, high) of each feature.

        >>> Hyperplane([0.5, -2], 1).equation(["height", "weight"])
        '0.5·height − 2·weight + 1 = 0'
        >>> Hyperplane([1], -2024.3333333).equation(rows=[[2024], [2025]])
        'x₁ − 2024.3 = 0'
        """
        digits = digits or needed_digits(self, rows, bounds)
        if not self.w.any():
            return f"no boundary: w = 0, so every point scores {self.b:.{digits}g}"
        if names is None:
            names = [feature_symbol(index) for index in range(len(self.w))]
        if len(names) != len(self.w):
            raise InputError(f"The hyperplane has {len(self.w)} features, but {len(names)} names were given.")
        return weighted_sum([*self.w, self.b], [*names, ""], digits) + " = 0"

    def __str__(self) -> str:
        return self.equation()

    def __repr__(self) -> str:
        return f"Hyperplane(w={self.w.tolist()}, b={self.b}, tie={self.tie:+d})"

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Hyperplane) and self._key() == other._key()

    def __hash__(self) -> int:
        return hash(self._key())

    def _key(self) -> tuple[float, ...]:
        return (*self.w, self.b, self.tie)

    def _length(self) -> float:
        if not self.w.any():
            raise InputError("w = 0, so there is no boundary to have a normal, an offset or a distance.")
        return math.hypot(*self.w)

    def _points(self, X: ArrayLike) -> Array:
        points = np.atleast_1d(_numbers(X, "X"))
        if len(self.w) == 1 and points.ndim == 1 and len(points) != 1:
            points = points[:, None]
        if points.shape[-1] != len(self.w):
            raise InputError(f"The hyperplane has {len(self.w)} features, but X has {points.shape[-1]}.")
        return points


def needed_digits(plane: Hyperplane, rows: ArrayLike | None, bounds: ArrayLike | None) -> int:
    """How many digits a printed hyperplane needs to do what this one does, on the rows and within the bounds."""
    if rows is None and bounds is None:
        return 15  # the rest is the noise of binary fractions
    points = plane._points(np.empty((0, len(plane.w))) if rows is None else rows).reshape(-1, len(plane.w))
    points = points[np.isfinite(points).all(axis=1)]
    ends, sides = None if bounds is None else np.reshape(bounds, (-1, 2)), plane.side(points)
    for digits in range(4, 17):
        *w, b = (float(f"{number:.{digits}g}") for number in (*plane.w, plane.b))
        if ends is not None:
            drift = np.abs(w - plane.w) @ np.abs(ends).max(axis=1) + abs(b - plane.b)
            if drift > 1e-3 * np.abs(plane.w) @ np.ptp(ends, axis=1):
                continue
        # A reader may add the terms in another order, or in decimals, so a rounded score must be clear of zero.
        doubt = (len(w) + 2) * np.finfo(float).eps * (np.abs(points) @ np.abs(w) + abs(b))
        if (w, b) == (plane.w.tolist(), plane.b) or (sides * (points @ w + b) > doubt).all():
            return digits
    return 17


def window_around(hyperplanes: list[Hyperplane]) -> Array:
    """A cube on the origin that shows a good stretch of every boundary."""
    reach = 2.5 * max((abs(each.offset) for each in hyperplanes if each.w.any()), default=0.0) or 3.0
    return np.tile([-reach, reach], (len(hyperplanes[0].w), 1))


def feature_symbol(index: int) -> str:
    """The name of a feature that has none: x₁ for the first."""
    return "x" + str(index + 1).translate(_SUBSCRIPTS)


def weighted_sum(weights: Sequence[float], names: Sequence[str], digits: int) -> str:
    """Write a sum of terms, leaving out zeros and factors of one. An empty name makes a constant."""
    text = ""
    for weight, name in zip(weights, names, strict=True):
        if weight:
            size = f"{abs(weight):.{digits}g}"
            term = size if not name else name if size == "1" else f"{size}·{name}"
            text += (" − " if weight < 0 else " + ") + term
    return text.removeprefix(" + ") if not text.startswith(" − ") else "−" + text[3:]


def _numbers(values: Any, name: str) -> Array:
    try:
        return np.asarray(values, dtype=float)
    except (TypeError, ValueError) as error:
        raise InputError(f"{name} must hold numbers only ({error}).") from error
