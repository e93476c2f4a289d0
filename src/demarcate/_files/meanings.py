"""Settle what each column of a file holds, and convert its cells."""

from collections.abc import Callable
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from demarcate._files import cells
from demarcate._files.cells import GAPS, NOTATIONS, TEXT, Cells, Numerals
from demarcate._files.dates import as_dates, date_form
from demarcate._files.questions import OpenQuestion
from demarcate._files.spellings import Labels, composed, require_one_spelling

BOOLEAN = "boolean"

Locate = Callable[[int], str]
"""Says where a row of the batch is, as in "line 7 of loans.csv"."""


class Meanings:
    """The first values of a column settle its kind: TEXT, BOOLEAN, a form of dates, or the decimal mark of numbers.

    Attributes
    ----------
    as_typed : the columns that stay text, whatever they look like
    ignored : those that a model is given but does not use, which stay text if anything is amiss in them
    composes : whether an accent that follows its letter is joined to it
    long_integers : the type of each column whose integers floats would round
    revisions : how often a batch showed a column's type to be other than earlier ones would suggest
    """

    def __init__(
        self, target: str | None, as_typed: set[str], decimal: str | None, separator: str, only_numbers: bool
    ) -> None:
        self._target, self.as_typed, self._decimal, self._separator = target, as_typed, decimal, separator
        self._only_numbers = only_numbers
        self.ignored: set[str] = set()
        self.composes = not only_numbers
        self._labels = Labels()
        self._kinds: dict[str, str] = {}
        self._certain_marks: set[str] = set()
        self._fractional: set[str] = set()
        self.long_integers: dict[str, Any] = {}
        self.revisions = 0

    def convert(self, columns: dict[str, Any], locate: Locate, first: bool) -> pa.Table:
        """`columns` are `Cells`, or arrays whose types the file gives."""
        before = self._other_than_floats()
        numerals = {
            name: Numerals(column)
            for name, column in columns.items()
            if isinstance(column, Cells) and self._kind_of(name) in NOTATIONS
        }
        new = {name: column for name, column in numerals.items() if name not in self._kinds and column.present}
        points = {name: column.points() for name, column in new.items()}
        self._certain_marks.update(*(possible for possible in points.values() if len(possible) == 1))
        converted = {}
        for name, column in columns.items():
            try:
                if name in new:
                    self._kinds[name] = self._first_kind(name, new[name], points[name], locate)
                converted[name] = self._converted(name, column, numerals.get(name), locate)
            except OpenQuestion:
                if name not in self.ignored:
                    raise
            if name in self.ignored and (name not in converted or _has_infinity(converted[name])):
                self.as_typed.add(name)
                self._settle_as_text(name)
                converted[name] = self._converted(name, column, None, locate)
        self.revisions += not first and self._other_than_floats() != before
        return pa.table(converted)

    def _converted(self, name: str, column: Any, numerals: Numerals | None, locate: Locate) -> Any:
        if not isinstance(column, Cells):
            return self._typed(name, column, locate)
        kind = self._kind_of(name)
        if kind == TEXT:
            return self._words(name, column.text)
        if kind == BOOLEAN:
            return self._booleans(name, column)
        if kind not in NOTATIONS:
            return self._dates(name, column.figures(), locate)
        assert numerals is not None
        return self._numbers(name, numerals, locate)

    def _is_literal(self, name: str) -> bool:
        return name == self._target or name in self.as_typed

    def _kind_of(self, name: str) -> str:
        return TEXT if self._is_literal(name) else self._kinds.get(name, ".")

    def _settle_as_text(self, name: str) -> None:
        self._kinds[name] = TEXT
        self.long_integers.pop(name, None)

    def _other_than_floats(self) -> dict[str, Any]:
        return self.long_integers | {name: kind for name, kind in self._kinds.items() if kind not in NOTATIONS}

    def _first_kind(self, name: str, column: Numerals, points: set[str], locate: Locate) -> str:
        """A column that leaves its decimal mark open follows the others."""
        if not points:
            if self._only_numbers:
                return TEXT
            return BOOLEAN if _are_booleans(column.cells) else date_form(column.cells) or TEXT
        certain = {self._decimal} if self._decimal else self._certain_marks
        for possible in points, certain:
            if len(possible) == 1:
                return next(iter(possible))
        for mark in ",." if self._separator == ";" or certain else ",":
            if (row := column.first_with(mark)) >= 0:
                raise OpenQuestion(
                    f"{_cell(name, column.cells, row, locate)}, whose {mark!r} could mark decimals or thousands.",
                    "Say which the decimal mark is with --decimal . or --decimal ,",
                    {"Decimals": {"decimal": mark}, "Thousands": {"decimal": "," if mark == "." else "."}},
                )
        return "."

    def _words(self, name: str, text: Any) -> Any:
        """Each different word is looked at only once."""
        found = pc.unique(text)
        words = self._spelled_alike(name, cells.without([""] if self._is_literal(name) else GAPS, cells.tidied(found)))
        if name not in self.as_typed:
            require_one_spelling(name, words, len(text))
        return _replaced(text, found, words)

    def _spelled_alike(self, name: str, words: Any) -> Any:
        if name in self.as_typed or self._only_numbers:
            return words
        if name == self._target:
            return self._labels.alike(composed(words))
        return composed(words) if self.composes else words

    def _typed(self, name: str, column: Any, locate: Locate) -> Any:
        if self._kinds.get(name) == TEXT:
            column = column.cast(pa.string())
        if pa.types.is_string(column.type) or pa.types.is_large_string(column.type):
            return _replaced(column, found := pc.unique(column), self._spelled_alike(name, found))
        if pa.types.is_null(column.type):
            return column.cast(pa.float64())
        if pa.types.is_decimal(column.type) and not self._only_numbers:
            # As text, since the direct cast can miss the nearest float, and long integers must keep their digits.
            digits = Cells(column.cast(pa.string()))
            return digits.text if self._is_literal(name) else self._numbers(name, Numerals(digits), locate)
        is_long = column.type in (pa.int64(), pa.uint64()) and name not in self.long_integers and cells.is_long(column)
        if is_long and cells.would_round(column):
            self.long_integers[name] = column.type
        return column

    def _numbers(self, name: str, column: Numerals, locate: Locate) -> Any:
        point = self._kinds.get(name, ".")
        if (row := column.first_misfit(point)) >= 0:
            raise _misfit(name, column.cells, row, locate, "numbers")
        values = column.values(point)
        may_be_long = name in self.long_integers or cells.is_long(values)
        if name in self._fractional or not may_be_long or _has_infinity(values):
            return values
        if (digits := column.integers(point)) is None:
            self._fractional.add(name)
            self.long_integers.pop(name, None)
            return values
        if name not in self.long_integers and not cells.would_round(digits):
            return values
        integers = cells.in_64_bits(digits, self.long_integers.get(name))
        if integers is None:  # nothing is measured to twenty digits, so these are codes
            self._settle_as_text(name)
            return column.cells
        self.long_integers[name] = integers.type
        return integers

    def _booleans(self, name: str, column: Cells) -> Any:
        if _are_booleans(figures := column.figures()):
            return pc.equal(pc.ascii_lower(figures), "true")
        self._settle_as_text(name)
        return self._words(name, column.text)

    def _dates(self, name: str, figures: Any, locate: Locate) -> Any:
        dates, row = as_dates(figures, self._kinds[name])
        if row >= 0:
            raise _misfit(name, figures, row, locate, "dates")
        return dates


def _has_infinity(column: Any) -> bool:
    return pa.types.is_floating(column.type) and bool(pc.any(pc.is_inf(column.cast(pa.float64()))).as_py())


def _are_booleans(figures: Any) -> bool:
    return pc.all(pc.is_in(pc.ascii_lower(figures), pa.array(["true", "false", None])), min_count=0).as_py()


def _cell(name: str, figures: Any, row: int, locate: Locate) -> str:
    return f"On {locate(row)}, {name} is {figures[row].as_py()!r}"


def _misfit(name: str, figures: Any, row: int, locate: Locate, others: str) -> OpenQuestion:
    return OpenQuestion(
        f"{_cell(name, figures, row, locate)}, among {others}.",
        f"Mend or empty that cell, or read the column as categories with --text {name!r}.",
        {"Read that column as categories": {"text": [name]}},
    )


def _replaced(text: Any, found: Any, words: Any) -> Any:
    return text if words.equals(found) else words.take(pc.index_in(text, found))
