"""Find the table in a workbook, and read its cells."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from demarcate._errors import InputError
from demarcate._files.cells import Cells, as_text
from demarcate._files.headers import SAMPLE_RECORDS, find_start, spelling
from demarcate._files.sources import TableSource


class Sheet(TableSource):
    """The first sheet that holds a table, or the first with a `known` column. Hidden sheets come last."""

    def __init__(self, path: Path, known: str | None, headed: bool | None) -> None:
        grids = _grids(path)
        tops = {name: [[*map(as_text, row)] for row in grid[:SAMPLE_RECORDS]] for name, grid in grids.items()}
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
            if number > start + self.headed and any(as_text(cell).strip() for cell in row)
        }

    def batches(self, positions: Sequence[int]) -> Iterator[list[Cells]]:
        if self._rows:
            yield [Cells.of([row[position] for row in self._rows.values()]) for position in positions]

    def place(self, row: int) -> str:
        return f"sheet row {list(self._rows)[row]}"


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
