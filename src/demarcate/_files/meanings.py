"""Settle what each column of a text file or sheet holds, and convert its cells."""

import re
from collections.abc import Callable
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from demarcate._files import cells
from demarcate._files.cells import NOTATIONS, TEXT, Cells, Numerals
from demarcate._files.dates import as_dates, date_form
from demarcate._files.questions import OpenQuestion

BOOLEAN = "boolean"

Locate = Callable[[int], str]
"""Says where a row of the batch is, as in "line 7 of loans.csv"."""


class Meanings:
    """The first values of a column settle its kind: TEXT, BOOLEAN, a form of dates, or the decimal mark of numbers.

    Attributes
    ----------
    as_typed : the columns that stay text, whatever they look like
    long_integers : the type of each column whose integers floats would round
    revisions : how often a batch showed a column's type to be other than earlier ones would suggest
    """

    def __init__(
        self, target: str | None, as_typed: set[str], decimal: str | None, separator: str, only_numbers: bool
    ) -> None:
        self._target, self.as_typed, self._decimal, self._separator = target, as_typed, decimal, separator
        self._only_numbers = only_numbers
        self._kinds: dict[str, str] = {}
        self._certain_marks: set[str] = set()
        self._fractional: set[str] = set()
        self.long_integers: dict[str, Any] = {}
        self.revisions = 0

    def convert(self, columns: dict[str, Cells], locate: Locate, first: bool) -> pa.Table:
        literal = {self._target, *self.as_typed}
        before = self._other_than_floats()
        numerals = {n: Numerals(c) for n, c in columns.items() if n not in literal and self._kinds.get(n) != TEXT}
        self._settle(
            {name: each for name, each in numerals.items() if name not in self._kinds and each.present}, locate
        )
        converted = {}
        for name, column in columns.items():
            if name in literal:
                converted[name] = column.literal()
            elif self._kinds.get(name) == TEXT:
                converted[name] = column.words()
            elif self._kinds.get(name) == BOOLEAN:
                converted[name] = self._booleans(name, column)
            elif self._kinds.get(name, ".") in NOTATIONS:
                converted[name] = self._numbers(name, numerals[name], locate)
            else:
                converted[name] = self._dates(name, numerals[name], locate)
            if name not in self.as_typed and pa.types.is_string(converted[name].type):
                _require_one_spelling(name, pc.unique(converted[name]).drop_null())
        self.revisions += not first and self._other_than_floats() != before
        return pa.table(converted)

    def _other_than_floats(self) -> dict[str, Any]:
        return self.long_integers | {name: kind for name, kind in self._kinds.items() if kind not in NOTATIONS}

    def _settle(self, numerals: dict[str, Numerals], locate: Locate) -> None:
        """A column that leaves its decimal mark open follows the others."""
        points = {name: column.points() for name, column in numerals.items()}
        self._certain_marks.update(*(possible for possible in points.values() if len(possible) == 1))
        certain = {self._decimal} if self._decimal else self._certain_marks
        for name, possible in points.items():
            if len(possible) == 2 and len(certain) == 1:
                possible = certain
            elif len(possible) == 2:
                for mark in ",." if self._separator == ";" or certain else ",":
                    if (row := numerals[name].first_with(mark)) >= 0:
                        raise OpenQuestion(
                            f"{_cell(name, numerals[name], row, locate)}, whose {mark!r} could mark decimals or "
                            "thousands.",
                            "Say which the decimal mark is with --decimal . or --decimal ,",
                            {"Decimals": {"decimal": mark}, "Thousands": {"decimal": "," if mark == "." else "."}},
                        )
                possible = {"."}
            if not possible and not self._only_numbers:
                figures = numerals[name].cells
                possible = {BOOLEAN if _are_booleans(figures) else date_form(figures) or TEXT}
            self._kinds[name] = next(iter(possible), TEXT)

    def _numbers(self, name: str, column: Numerals, locate: Locate) -> Any:
        point = self._kinds.get(name, ".")
        if (row := column.first_misfit(point)) >= 0:
            raise _misfit(name, column, row, locate, "numbers")
        values = column.values(point)
        may_be_long = name in self.long_integers or cells.is_long(values)
        if name in self._fractional or not may_be_long or pc.any(pc.is_inf(values)).as_py():
            return values
        if (digits := column.integers(point)) is None:
            self._fractional.add(name)
            self.long_integers.pop(name, None)
            return values
        if name not in self.long_integers and not cells.would_round(digits):
            return values
        integers = cells.in_64_bits(digits, self.long_integers.get(name))
        if integers is None:  # nothing is measured to twenty digits, so these are codes
            self._kinds[name] = TEXT
            self.long_integers.pop(name, None)
            return column.cells
        self.long_integers[name] = integers.type
        return integers

    def _booleans(self, name: str, column: Cells) -> Any:
        if _are_booleans(figures := column.figures()):
            return pc.equal(pc.ascii_lower(figures), "true")
        self._kinds[name] = TEXT
        return column.words()

    def _dates(self, name: str, column: Numerals, locate: Locate) -> Any:
        dates, row = as_dates(column.cells, self._kinds[name])
        if row >= 0:
            raise _misfit(name, column, row, locate, "dates")
        return dates


def _are_booleans(figures: Any) -> bool:
    return pc.all(pc.is_in(pc.ascii_lower(figures), pa.array(["true", "false", None])), min_count=0).as_py()


def _cell(name: str, column: Numerals, row: int, locate: Locate) -> str:
    return f"On {locate(row)}, {name} is {column.cells[row].as_py()!r}"


def _misfit(name: str, column: Numerals, row: int, locate: Locate, others: str) -> OpenQuestion:
    return OpenQuestion(
        f"{_cell(name, column, row, locate)}, among {others}.",
        f"Mend or empty that cell, or read the column as categories with --text {name!r}.",
        {"Read that column as categories": {"text": [name]}},
    )


def _require_one_spelling(name: str, distinct: Any) -> None:
    seen: dict[str, str] = {}
    for value in distinct.to_pylist() if len(distinct) <= 1000 else []:
        if (first := seen.setdefault(re.sub(r"\s+", " ", value.casefold()), value)) != value:
            raise OpenQuestion(
                f"{name} holds both {first!r} and {value!r}.",
                f"Spell them alike, or keep them apart with --text {name!r}.",
                {"Keep them apart": {"text": [name]}},
            )
