"""Read a typed answer, whole and exactly. What cannot be read, or can be read in two ways, raises an InputError."""

import re
from collections.abc import Sequence
from fractions import Fraction
from math import isqrt
from typing import NoReturn

import numpy as np

from demarcate._domain.expressions import LinearParser
from demarcate._errors import InputError
from demarcate._types import Array

Numbers = tuple[Fraction, ...]

LINE_NAMES = ("w₁", "w₂", "b")
_MOST_CHARACTERS = 200
_SPELLINGS = str.maketrans("−–—‐‑﹣－＋×·⋅∙÷⁄[]{}≈←₁₂₃，；", "-------+****//()()==123,;", "_\u200b")
_NUMBER = r"(?:[0-9]+(?:\.[0-9]*)?|\.[0-9]+)"
_TOKEN = re.compile(rf"{_NUMBER}|[a-z]+[0-9]*|,\s|\S")
_PLAIN = rf"[+-]?{_NUMBER}(?:/{_NUMBER})?"
_COMMA_IN_DIGITS = re.compile(r"(?<=[0-9]),(?=[0-9])")
_SEPARATORS = (",", ", ", ";")
_COORDINATES = {"x": 0, "y": 1, "x1": 0, "x2": 1}
_ROOT_SCALE = 10**60


def read_numbers(typed: str, names: Sequence[str]) -> Numbers:
    """A number for each name. They are typed in that order, or by name in any order.

    >>> [*map(str, read_numbers("1; - 3; 0,5", LINE_NAMES))]
    ['1', '-3', '1/2']
    >>> [*map(str, read_numbers("b = 1/3, w = (2,4)", LINE_NAMES))]
    ['2', '4', '1/3']
    """
    text = _normalised(typed)
    try:
        return _listed(_with_decimal_points(text), names)
    except InputError:
        if len(names) == 1 or not _COMMA_IN_DIGITS.search(text):
            raise
    if re.search(r",0[0-9]", text) or _mixes_separators(_tokens(text)):
        _refuse("its commas could be decimal points, or could part the numbers. Put ; between the numbers")
    return _listed(text, names)


def read_line(typed: str) -> Numbers:
    """w₁, w₂ and b, from those three numbers, from a score, or from an equation as its left side less its right.

    >>> [*map(str, read_line("y = 2(x - 1)"))]
    ['-2', '1', '2']
    """
    text = _normalised(typed)
    used = _COORDINATES.keys() & _tokens(text)
    if not used:
        return read_numbers(typed, LINE_NAMES)
    if used & {"x", "y"} and used & {"x1", "x2"}:
        _refuse("it mixes two ways to name the features. Use x and y, or x1 and x2")
    return _Expression(_tokens(_with_decimal_points(text))).line()


def square_root(value: Fraction) -> Fraction:
    """Exact if the root is a fraction, and else to 60 decimals."""
    return Fraction(isqrt(value.numerator * value.denominator * _ROOT_SCALE**2), value.denominator * _ROOT_SCALE)


def spelled(value: Fraction | int) -> str:
    """
    >>> spelled(Fraction(-8, 5)), spelled(Fraction(2, 3)), spelled(square_root(Fraction(2)))
    ('−1.6', '2/3', 'about 1.41421')
    """
    text = np.format_float_positional(float(value), trim="-")
    if Fraction(text) != value:
        text = str(value) if value.denominator < 1000 else f"about {float(value):.6g}"
    return text.replace("-", "−")


def _normalised(typed: str) -> str:
    if len(typed) > _MOST_CHARACTERS:
        _refuse(f"it is longer than {_MOST_CHARACTERS} characters")
    text = " ".join(typed.lower().translate(_SPELLINGS).replace("sqrt", "√").split())
    text = re.sub(r"[‖|]+w[‖|]+", "length", text)
    if not text:
        raise InputError("Type an answer first.")
    return re.sub(r",? and ", ", ", text).removeprefix("=").removesuffix(".").strip()


def _with_decimal_points(text: str) -> str:
    if found := re.search(r"(?<![0-9.])[1-9][0-9]{0,2},[0-9]{3}(?![0-9])", text):
        _refuse(f"{found[0]} could be {found[0].replace(',', '.')} or {found[0].replace(',', '')}. Type one of those")
    if found := re.search(r"[0-9]+(?:,[0-9]+){2,}", text):
        _refuse(f"{found[0]} is not one number")
    return _COMMA_IN_DIGITS.sub(".", text)


def _tokens(text: str) -> list[str]:
    return _TOKEN.findall(text)


def _listed(text: str, names: Sequence[str]) -> Numbers:
    if len(names) > 1 and re.fullmatch(rf"\(?{_PLAIN}(?: {_PLAIN})+\)?", text):
        text = text.replace(" ", ";")
    if re.search(r"[0-9] [+-][0-9]|^\+/?-", text):
        _refuse("it could be one number or two. Work it out, or put ; between the numbers")
    text = re.sub(r"(?<=[0-9)]) (?=[a-z]+[0-9]* ?[=:])", ";", text)  # a name may follow a value with no separator
    items = _items(_tokens(text))
    named = [item for item in items if item[1:2] in (["="], [":"]) and item[0][0].isalpha()]
    if named and len(named) < len(items):
        _refuse("only some of its numbers have names. Name all of them, or none")
    values = _by_name(named, names) if named else _flattened(items)
    if len(values) != len(names):
        wanted = "one" if len(names) == 1 else f"{len(names)}: {', '.join(names)}"
        _refuse(f"it has {len(values)} number{'s' * (len(values) > 1)}, and the question asks for {wanted}")
    return tuple(values)


def _by_name(items: list[list[str]], names: Sequence[str]) -> list[Fraction]:
    """A name such as w stands for all of w₁, w₂, …"""
    keys = [name.translate(_SPELLINGS) for name in names]
    found: dict[int, Fraction] = {}
    for name, _, *rest in items:
        places = [n for n, key in enumerate(keys) if name in (key, key.rstrip("123"))]
        if not places:
            _refuse(f"the question asks for {', '.join(names)}, not for {name}")
        values = _flattened([rest])
        if len(values) != len(places):
            _refuse(f"{name} needs {'one number' if len(places) == 1 else f'{len(places)} numbers in brackets'}")
        if found.keys() & places:
            _refuse(f"it gives {name} twice")
        found.update(zip(places, values, strict=True))
    if missing := [name for n, name in enumerate(names) if n not in found]:
        _refuse(f"it does not give {' or '.join(missing)}")
    return [found[n] for n in range(len(names))]


def _flattened(items: list[list[str]]) -> list[Fraction]:
    values = []
    for item in items:
        inner = _items(item)
        values += _flattened(inner) if len(inner) > 1 else [_Expression(item).number()]
    return values


def _depths(tokens: list[str]) -> Array:
    """How many brackets are open after each token."""
    return np.cumsum([(token == "(") - (token == ")") for token in tokens])


def _items(tokens: list[str]) -> list[list[str]]:
    """The parts of a list, which may have brackets around it."""
    depths = _depths(tokens)
    if len(tokens) > 2 and depths[-1] == 0 and (depths[:-1] > 0).all():
        return _items(tokens[1:-1])
    items: list[list[str]] = [[]]
    for token, depth in zip(tokens, depths, strict=True):
        if token in _SEPARATORS and depth == 0:
            items.append([])
        else:
            items[-1].append(token)
    return items


def _mixes_separators(tokens: list[str]) -> bool:
    """Whether a bare comma stands beside another kind of separator, as in "1,5; 2"."""
    found = {(token, depth) for token, depth in zip(tokens, _depths(tokens), strict=True) if token in _SEPARATORS}
    return any(token != "," and (",", depth) in found for token, depth in found)


def _refuse(why: str) -> NoReturn:
    raise InputError(f"This answer cannot be read, so it is not marked: {why}.")


class _Expression(LinearParser):
    """Arithmetic in fractions, as it is written by hand: with roots, and with products such as 2x."""

    unknowns = "Features"

    def __init__(self, tokens: Sequence[str]) -> None:
        super().__init__(tokens)
        self._has_root = False

    def number(self) -> Fraction:
        if not self.tokens:
            self._refuse("a number is missing")
        if used := _COORDINATES.keys() & self.tokens:
            self._refuse(f"the question asks for a number, and this has {min(used)} in it")
        return self._finished(self._sum(0))[-1]

    def line(self) -> Numbers:
        left = self._sum(0)
        return self._finished(left - self._sum(0) if self._take("=") else left)

    def _finished(self, value: Array) -> Numbers:
        if self.tokens:
            self._refuse(f"“{self.tokens[-1].strip()}” is out of place")
        # The nearest short fraction undoes the rounding of roots, so that √2·√2 is 2.
        return tuple(each.limit_denominator(10**25) if self._has_root else each for each in value)

    def _operator(self, after: str | None) -> str | None:
        if not self.tokens or self.tokens[-1] not in ("(", "√", *_COORDINATES):
            return super()._operator(after)
        if after == "/":
            self._refuse("it is not clear how far the division reaches. Use brackets, as in (1/2)x")
        return "*"

    def _atom(self, token: str, depth: int) -> Array:
        value = np.full(3, Fraction(0))
        if token == "√":
            under, self._has_root = self._factor(depth + 1), True
            if under[:-1].any() or under[-1] < 0:
                self._refuse("a root needs a number that is not negative")
            value[-1] = square_root(under[-1])
        elif token in _COORDINATES:
            value[_COORDINATES[token]] = Fraction(1)
        elif re.fullmatch(_NUMBER, token):
            value[-1] = Fraction(token)
        else:
            self._refuse(f"“{token.strip()}” is not a number")
        return value

    def _refuse(self, why: str) -> NoReturn:
        _refuse(why)
