"""Linear comparisons between columns, such as "distinct <= words". They are parsed, and never run as code."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from typing import NoReturn

import numpy as np

from demarcate._domain.expressions import LinearParser
from demarcate._errors import InputError
from demarcate._tables.schema import Schema
from demarcate._types import Array

_SIGNS = r"<=|>=|==|[≤≥<>=+\-−*×·/()]"
_NUMBER = r"(?:\d+\.?\d*|\.\d+)(?:[eE][+-]?\d+)?(?![\w.])"
_RELATIONS = ("<=", ">=", "<", ">", "=")
_ROUNDING = 1e-14


@dataclass(frozen=True, eq=False)
class Comparisons:
    """Rule i holds where `weights[i] @ row` is at most `bounds[i]`, or below it if `strict[i]`.

    An equation is two rules. `texts` says where each came from.
    """

    weights: Array
    bounds: Array
    strict: Array
    texts: tuple[str, ...]

    def __len__(self) -> int:
        return len(self.bounds)

    def excess(self, points: Array) -> tuple[Array, Array]:
        """How far each point exceeds each bound, and the size of the terms. The excess is NaN if a gap takes part."""
        gaps = ~np.isfinite(points)
        known = np.where(gaps, 0.0, points)
        excess = np.where(gaps @ (self.weights != 0).T, np.nan, known @ self.weights.T - self.bounds)
        return excess, np.abs(known) @ np.abs(self.weights).T + np.abs(self.bounds)

    def broken(self, points: Array) -> Array:
        """Marks the rules that each point breaks. Sums within rounding are equal, and a gap breaks no rule."""
        excess, size = self.excess(points)
        return np.where(self.strict, excess >= -_ROUNDING * size, excess > _ROUNDING * size)


def read_comparisons(rules: Iterable[str] | str, schema: Schema) -> Comparisons:
    """Names are the columns' own, in backticks if they could be misread. An array's columns are x1, x2, ….

    >>> from demarcate._tables.reading import read_rows
    >>> found = read_comparisons("2 * (x1 - 1) >= x2", read_rows([[0, 0]]).schema)
    >>> found.weights.tolist(), found.bounds.tolist()
    ([[-2.0, 1.0]], [-2.0])
    """
    rows, strict, texts = [], [], []
    for text in [rules] if isinstance(rules, str) else rules:
        if not isinstance(text, str):
            raise InputError(f'A rule must be text such as "distinct <= words", not {text!r}.')
        for excess, is_strict in _Parser(text, schema).comparisons():
            rows.append(excess + 0.0)
            strict.append(is_strict)
            texts.append(text)
    table = np.reshape(rows, (len(rows), len(schema) + 1))
    return Comparisons(table[:, :-1], 0.0 - table[:, -1], np.array(strict, dtype=bool), tuple(texts))


class _Parser(LinearParser):
    unknowns = "Columns"

    def __init__(self, text: str, schema: Schema) -> None:
        self.text, self.schema = text, schema
        self.names = {column.name: position for position, column in enumerate(schema.columns)}
        self.names |= {f"x{key + 1}": position for position, key in enumerate(schema.keys) if isinstance(key, int)}
        spelled = sorted((name for name in self.names if not re.fullmatch(_NUMBER, name)), key=len, reverse=True)
        known = "".join(rf"{re.escape(name)}(?!\w)|" for name in spelled if name and name in text)
        super().__init__(re.findall(rf"`[^`]*`|{known}{_NUMBER}|{_SIGNS}|\w+|\S", text))

    def comparisons(self) -> list[tuple[Array, bool]]:
        """Values that must be at most zero, each with whether it must be below."""
        found, left = [], self._sum(0)
        while self.tokens:
            relation = self._take(*_RELATIONS) or self._refuse(f"{self.tokens[-1]!r} is out of place")
            right = self._sum(0)
            if not (left - right)[:-1].any():
                self._refuse("it does not depend on any column")
            signs = (1, -1) if relation == "=" else (1,) if "<" in relation else (-1,)
            found += [(sign * (left - right), "=" not in relation) for sign in signs]
            left = right
        if not found or not all(np.isfinite(excess).all() for excess, _ in found):
            self._refuse("its numbers are too large" if found else "it needs one of <=, >=, <, > and =")
        return found

    def _atom(self, token: str, depth: int) -> Array:
        value = np.zeros(len(self.schema) + 1)
        if re.fullmatch(_NUMBER, token):
            value[-1] = float(token)
        else:
            value[self._position(token.strip("`"))] = 1.0
        return value

    def _position(self, name: str) -> int:
        if not re.search(r"\w", name) and name not in self.names:
            self._refuse(f"{name!r} is out of place")
        try:
            position = self.names[name] if name in self.names else self.schema.position(name)
        except InputError as error:
            numbered = self.schema.keys == list(range(len(self.schema)))
            self._refuse(f"no column {name!r}. Write x1 to x{len(self.schema)}" if numbered else str(error).rstrip("."))
        if self.schema.categorical[position]:
            self._refuse(f"{name} is a category, which has no size")
        return position

    def _refuse(self, why: str) -> NoReturn:
        raise InputError(f"The rule {self.text!r} cannot be read: {why}.")
