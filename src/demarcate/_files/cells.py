"""Decide what the text in a column means: numbers, and in which notation, or words."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

TEXT = "text"
GAPS = ("", "NA", "N/A", "n/a", "NaN", "nan", "NULL", "null", "#N/A", "<NA>")
"""Among words these must match letter for letter: Na is sodium, and Nan a name."""
NUMBER_GAPS = frozenset({*map(str.lower, GAPS), "none", "nat", "-", "–", "—", "?", "."})
LARGEST_EXACT = 2**53
_FEWEST_CODES, _TRIED_FIRST = 5, 100
_DECORATION = r"[$€£%'’ \x{00a0}\x{202f}]"


def _notation(point: str, group: str) -> str:
    whole = rf"(\d+|[1-9]\d{{0,2}}([{group}]\d{{3}})+)"
    return rf"^[+-]?(({whole}([{point}]\d*)?|[{point}]\d+)([eE][+-]?\d+)?|(?i:inf(inity)?))$"


NOTATIONS = {".": _notation(".", ","), ",": _notation(",", ".")}


@dataclass(frozen=True, eq=False)
class Cells:
    """A column as text, in which an empty cell may be null. Some formats also give the `numbers` that they store."""

    text: Any
    numbers: Any = None

    @classmethod
    def of(cls, values: Sequence[Any]) -> "Cells":
        numbers = [float(value) if type(value) in (int, float) else None for value in values]
        return cls(pa.array(map(as_text, values), pa.string()), pa.array(numbers, pa.float64(), from_pandas=True))

    @classmethod
    def joined(cls, parts: Sequence["Cells"]) -> "Cells":
        numbers = None if parts[0].numbers is None else pa.chunked_array([part.numbers for part in parts])
        return cls(pa.chunked_array([part.text for part in parts]), numbers)

    def __len__(self) -> int:
        return len(self.text)

    def figures(self) -> Any:
        """The text, without what stands for a gap among numbers or dates."""
        text = tidied(self.text)
        return pc.if_else(pc.is_in(pc.ascii_lower(text), pa.array(NUMBER_GAPS)), None, text)


def as_text(value: Any) -> str:
    if value is None or value != value:
        return ""
    return str(int(value)) if isinstance(value, float) and value.is_integer() else str(value)


def tidied(text: Any) -> Any:
    """Without surrounding spaces, and without the quotes that a space after a separator leaves on."""
    text = pc.utf8_trim_whitespace(text)
    return pc.replace_substring_regex(text, '^"(.*)"$', r"\1") if pc.any(pc.starts_with(text, '"')).as_py() else text


def without(gaps: Sequence[str], text: Any) -> Any:
    return pc.if_else(pc.is_in(text, pa.array(gaps)), None, text)


def is_long(numbers: Any) -> bool:
    """Whether a column reaches the size from which floats skip integers."""
    ends = pc.min_max(numbers).as_py()
    return ends["min"] is not None and max(-ends["min"], ends["max"]) >= LARGEST_EXACT


def would_round(integers: Any) -> bool:
    """Whether floats would change any of these integers, which may be given by their digits."""
    return any(float(each) != each for each in (int(cell.as_py()) for cell in integers.drop_null()))


class Numerals:
    """A column seen as numbers. Only its text is parsed: the numbers that a file stores stay as they are."""

    def __init__(self, column: Cells) -> None:
        self.cells, self._stored = column.text, column.numbers
        self.plain = _floats(self._unstored())
        if self.plain is None or pc.any(pc.is_nan(self.plain)).as_py():  # a clean column needs no tidying
            self.cells = column.figures()
            self.plain = _floats(self._unstored())
        self.present = len(self.cells) - self.cells.null_count
        self.bare = self._unstored() if self.plain is not None else _undecorated(self._unstored())

    def misfits(self, point: str) -> Any:
        return pc.invert(pc.match_substring_regex(self.bare, NOTATIONS[point]))

    def points(self) -> set[str]:
        """The decimal marks under which most cells are numbers. None for words, and for codes such as 007."""
        first = self.bare.slice(0, 1000)
        if _count(pc.match_substring_regex(first, r"^0\d+$")):
            return set()
        if self.plain is not None and _count(pc.invert(pc.match_substring_regex(first, NOTATIONS[","]))):
            return {"."}
        misfits = {point: _count(self.misfits(point)) for point in NOTATIONS}
        fewest = min(misfits.values())
        if 20 * fewest > self.present and self._mixes_codes(min(misfits, key=misfits.__getitem__)):
            return set()
        return {point for point, count in misfits.items() if count == fewest and 2 * count < max(self.present, 1)}

    def _mixes_codes(self, point: str) -> bool:
        """Many different words among integers are codes such as A/5 21171, rather than slips or notes such as <5."""
        words = pc.count_distinct(self.bare.filter(self.misfits(point))).as_py()
        fractions = _count(pc.match_substring_regex(self.bare, r"^-?\d*[.,]\d+$"))
        if self._stored is not None:
            fractions += _count(pc.not_equal(self._stored, pc.floor(self._stored)))
        return words >= _FEWEST_CODES and not fractions

    def first_with(self, mark: str) -> int:
        """The first row that has this mark, or -1."""
        return pc.index(pc.match_substring(self.bare, mark), True).as_py()

    def first_misfit(self, point: str) -> int:
        return -1 if self.plain is not None and point == "." else pc.index(self.misfits(point), True).as_py()

    def values(self, point: str) -> Any:
        plain = self.plain is not None and point == "."
        parsed = self.plain if plain else pc.cast(self._ungrouped(point), pa.float64())
        return parsed if self._stored is None else pc.coalesce(self._stored, parsed)

    def integers(self, point: str) -> Any:
        """The digits of each cell, or None unless all are written as integers."""
        digits = pc.replace_substring_regex(self._ungrouped(point), r"^\+|\.0*$", "")
        digits = pc.if_else(digits.is_valid(), digits, self.cells)
        return digits if pc.all(pc.match_substring_regex(digits, r"^-?\d+$"), min_count=0).as_py() else None

    def _unstored(self) -> Any:
        return self.cells if self._stored is None else pc.if_else(self._stored.is_valid(), None, self.cells)

    def _ungrouped(self, point: str) -> Any:
        return pc.replace_substring(pc.replace_substring(self.bare, "," if point == "." else ".", ""), ",", ".")


def in_64_bits(digits: Any, so_far: Any) -> Any:
    """Integers from their digits, in the type of the column `so_far` if that will do, or None if they are too long."""
    for kind in [pa.uint64()] if so_far == pa.uint64() else [pa.int64(), pa.uint64()]:
        with suppress(pa.ArrowInvalid):
            return pc.cast(digits, kind)
    return None


def _floats(text: Any) -> Any:
    """None unless every cell is a plain number. Each one that is not takes long to fail, so a few go first."""
    try:
        pc.cast(text[:_TRIED_FIRST], pa.float64())
        return pc.cast(text, pa.float64())
    except pa.ArrowInvalid:
        return None


def _undecorated(text: Any) -> Any:
    """Without currencies and the like, and with a plain minus in front for −1.20, (1.20) and 1.20-."""
    bare = pc.replace_substring(pc.replace_substring_regex(text, _DECORATION, ""), "−", "-")
    if not _count(pc.or_(pc.ends_with(bare, ")"), pc.ends_with(bare, "-"))):
        return bare
    return pc.replace_substring_regex(bare, r"^\((.+)\)$|^(.*[.,]\d+)-$", r"-\1\2")


def _count(mask: Any) -> int:
    return pc.sum(mask).as_py() or 0
