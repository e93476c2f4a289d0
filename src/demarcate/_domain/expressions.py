"""The grammar of linear expressions, such as "2 * (a - 1) + b / 3". They are parsed, and never run as code."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import NoReturn

import numpy as np

from demarcate._types import Array

_SPELLINGS = {"≤": "<=", "≥": ">=", "==": "=", "−": "-", "×": "*", "·": "*"}
_MOST_DEPTH = 50


class LinearParser(ABC):
    """Recursive descent. A value is a weight for each unknown, and then a constant, as floats or as fractions."""

    unknowns = "Unknowns"

    def __init__(self, tokens: Sequence[str]) -> None:
        self.tokens = list(reversed(tokens))

    @abstractmethod
    def _atom(self, token: str, depth: int) -> Array:
        """The value of a number or a name."""

    @abstractmethod
    def _refuse(self, why: str) -> NoReturn: ...

    def _sum(self, depth: int) -> Array:
        total = self._product(depth)
        while sign := self._take("+", "-"):
            total = total + (1 if sign == "+" else -1) * self._product(depth)
        return total

    def _product(self, depth: int) -> Array:
        value, sign = self._factor(depth), None
        while sign := self._operator(after=sign):
            other = self._factor(depth)
            if other[:-1].any() and (sign == "/" or value[:-1].any()):
                self._refuse(f"it is not linear. {self.unknowns} may only be multiplied or divided by numbers")
            if sign == "/" and other[-1] == 0:
                self._refuse("it divides by zero")
            with np.errstate(all="ignore"):
                value, number = (other, value[-1]) if other[:-1].any() else (value, other[-1])
                value = value / number if sign == "/" else value * number
        return value

    def _operator(self, after: str | None) -> str | None:
        """The next "*" or "/" of a product, whose last one was `after`."""
        return self._take("*", "/")

    def _factor(self, depth: int) -> Array:
        if not self.tokens or depth > _MOST_DEPTH:
            self._refuse("it is nested too deeply" if self.tokens else "it ends too early")
        if sign := self._take("+", "-"):
            return (1 if sign == "+" else -1) * self._factor(depth + 1)
        if self._take("("):
            value = self._sum(depth + 1)
            return value if self._take(")") else self._refuse("a bracket is not closed")
        return self._atom(self.tokens.pop(), depth)

    def _take(self, *wanted: str) -> str | None:
        token = _SPELLINGS.get(self.tokens[-1], self.tokens[-1]) if self.tokens else None
        if token not in wanted:
            return None
        self.tokens.pop()
        return token
