"""Find the table in a workbook, and read its cells."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import pyarrow as pa

from demarcate._errors import InputError
from demarcate._files.cells import Cells
from demarcate._files.delimited import SAMPLE_RECORDS
from demarcate._files.headers import find_start, spelling

ENDINGS = (".xlsx", ".xlsm", ".xls", ".ods")


class Sheet:
    """The first sheet that holds a table, or the first with a `known` column. Hidden sheets come last."""

    unit, separator = "sheet row", ","

    def __init__(self, path: Path, known: str | None, headed: bool | None) -> None:
        grids = _grids(path)
        tops = {name: [[*map(_as_text, row)] for row in grid[:SAMPLE_RECORDS]] for name, grid in grids.items()}
        naming = [n for n, top in tops.items() if known and any(spelling(known) in map(spelling, row) for row in top)]
        name = next(iter(naming or tops), None)
        if name is None:
            raise InputError("The table is empty.")
        start, self.headed = find_start(tops[name], known, headed)
        self.header = tops[name][start] if self.headed else [""] * len(tops[name][start])
        self.top = [row for row in tops[name][start + self.headed :] if "".join(row).strip()]
        self._rows = {
            number: row
            for number, row in enumerate(grids[name], 1)
            if number > start + self.headed and any(_as_text(cell).strip() for cell in row)
        }

    def batches(self) -> Iterator[list[Cells]]:
        if self._rows:
            yield [
                Cells(pa.array(map(_as_text, column), pa.string()), pa.array(map(_as_number, column), pa.float64()))
                for column in zip(*self._rows.values(), strict=True)
            ]

    def place(self, row: int) -> int:
        return list(self._rows)[row]


def _grids(path: Path) -> dict[str, list[list[Any]]]:
    """The sheets that are not empty, the visible ones first."""
    from python_calamine import CalamineError, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

    try:
        with CalamineWorkbook.from_path(path) as book:
            sheets = sorted(book.sheets_metadata, key=lambda sheet: sheet.visible != SheetVisibleEnum.Visible)
            grids = {
                sheet.name: book.get_sheet_by_name(sheet.name, load_merged_cells=False).to_python(skip_empty_area=False)
                for sheet in sheets
                if sheet.typ == SheetTypeEnum.WorkSheet
            }
    except CalamineError as error:
        raise InputError(f"{path.name} is not a workbook that can be read ({error}).") from None
    return {name: grid for name, grid in grids.items() if grid}


def _as_text(cell: Any) -> str:
    return str(int(cell)) if isinstance(cell, float) and cell.is_integer() else str(cell)


def _as_number(cell: Any) -> float | None:
    return float(cell) if type(cell) in (int, float) else None
