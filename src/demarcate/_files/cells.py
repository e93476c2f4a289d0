"""Decide what the text in a column means: numbers, and in which notation, or words."""

from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

TEXT = "text"
_GAPS = pa.array(["", "na", "n/a", "nan", "null", "#n/a", "<na>"])
_NUMBER_GAPS = pa.array([*_GAPS.to_pylist(), "none", "-", "–", "—", "?", "."])
_DECORATION = r"[$€£%'’ \x{00a0}\x{202f}]"


def _notation(point: str, group: str) -> str:
    whole = rf"(\d+|[1-9]\d{{0,2}}([{group}]\d{{3}})+)"
    return rf"^[+-]?(({whole}([{point}]\d*)?|[{point}]\d+)([eE][+-]?\d+)?|(?i:inf(inity)?))$"


NOTATIONS = {".": _notation(".", ","), ",": _notation(",", ".")}


def tidy(cells: Any) -> Any:
    """Without surrounding spaces, and without the quotes that a space after a separator leaves on."""
    cells = pc.utf8_trim_whitespace(cells)
    return pc.replace_substring_regex(cells, '^"(.*)"$', r"\1") if pc.any(pc.starts_with(cells, '"')).as_py() else cells


def words(cells: Any) -> Any:
    return _without(cells, _GAPS)


class Numerals:
    """A column of text, seen as numbers."""

    def __init__(self, cells: Any) -> None:
        self.cells = _without(cells, _NUMBER_GAPS)
        self.present = len(cells) - self.cells.null_count
        try:
            self.plain = pc.cast(self.cells, pa.float64())
        except pa.ArrowInvalid:
            self.plain = None
            self.bare = pc.replace_substring(pc.replace_substring_regex(self.cells, _DECORATION, ""), "−", "-")
        else:
            self.bare = self.cells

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
        return {point for point, count in misfits.items() if count == fewest and 2 * count < max(self.present, 1)}

    def first_with(self, mark: str) -> int:
        """The first row that has this mark, or -1."""
        return pc.index(pc.match_substring(self.bare, mark), True).as_py()

    def first_misfit(self, point: str) -> int:
        return -1 if self.plain is not None and point == "." else pc.index(self.misfits(point), True).as_py()

    def values(self, point: str) -> Any:
        if self.plain is not None and point == ".":
            return self.plain
        ungrouped = pc.replace_substring(self.bare, "," if point == "." else ".", "")
        return pc.cast(pc.replace_substring(ungrouped, ",", "."), pa.float64())


def _without(cells: Any, gaps: Any) -> Any:
    return pc.if_else(pc.is_in(pc.ascii_lower(cells), gaps), None, cells)


def _count(mask: Any) -> int:
    return pc.sum(mask).as_py() or 0
