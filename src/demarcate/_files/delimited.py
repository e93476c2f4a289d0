"""Find the table in a text file or a sheet, and read its cells as text."""

import csv
import io
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import islice
from pathlib import Path
from typing import Any

import chardet
import pyarrow as pa
import pyarrow.csv

from demarcate._errors import InputError

BLOCK_BYTES = 2**22
_SAMPLE_BYTES = 8 * 2**20
_SAMPLE_RECORDS = 300
_ENCODINGS = ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "cp1252"]
_SEPARATORS = "\t;|,"


def spelling(name: object) -> str:
    """What remains of a column's name without letter case, spaces and punctuation."""
    return "".join(character for character in str(name).casefold() if character.isalnum()) or str(name).strip()


def find_header(records: Sequence[Sequence[str]], known: str | None) -> int:
    """The record that names the columns: the first that is as wide as the data, with a `known` name if any has."""
    filled = [sum(bool(cell.strip()) for cell in record) for record in records]
    if not any(filled):
        raise InputError("The table is empty.")
    usual = Counter(count for count in filled if count).most_common(1)[0][0]
    wide = [n for n, count in enumerate(filled) if count >= max(usual - 1, min(usual, 2))]
    naming = [n for n in wide if known is not None and spelling(known) in map(spelling, records[n])]
    return (naming or [n for n in wide if filled[n] >= usual or not records[n][0].strip()])[0]


class TextFile:
    """A CSV or TSV file."""

    unit = "line"

    def __init__(self, path: Path, known: str | None) -> None:
        self.path = path
        with path.open("rb") as file:
            sample = file.read(_SAMPLE_BYTES)
        self.encoding = chardet.detect(sample, max_bytes=_SAMPLE_BYTES, include_encodings=_ENCODINGS)["encoding"]
        if self.encoding is None:
            raise InputError(f"{path.name} is not text in UTF-8, UTF-16 or Windows-1252. Save it as CSV UTF-8.")
        text = sample.decode(self.encoding, errors="replace")  # the sample may end within a character
        self.separator = max(_SEPARATORS, key=lambda separator: _regularity(text, separator))
        reader = self._records(io.StringIO(text, newline=None))
        numbered = [(record, reader.line_num) for record in islice(reader, _SAMPLE_RECORDS)]
        header = find_header([record for record, _ in numbered], known)
        self.header, self._header_line = numbered[header]
        body = [record for record, _ in numbered[header + 1 :] if "".join(record).strip()]
        if body and all(len(record) == len(self.header) + 1 and not record[-1].strip() for record in body):
            self.header.append("")  # every row ends in a separator

    def batches(self) -> Iterator[pa.Table]:
        names = [str(position) for position in range(len(self.header))]
        try:
            for batch in pyarrow.csv.open_csv(
                self.path,
                pyarrow.csv.ReadOptions(
                    column_names=names, skip_rows=self._header_line, encoding=self.encoding, block_size=BLOCK_BYTES
                ),
                pyarrow.csv.ParseOptions(
                    delimiter=self.separator, newlines_in_values=True, invalid_row_handler=self._skip_if_blank
                ),
                pyarrow.csv.ConvertOptions(column_types=dict.fromkeys(names, pa.string())),
            ):
                yield pa.Table.from_batches([batch])
        except (pa.ArrowInvalid, UnicodeError) as error:
            if str(error).startswith("Empty CSV"):
                return
            for line, record in self._body():
                if len(record) != len(names):
                    raise InputError(
                        f"Line {line} of {self.path.name} has {len(record)} cells, but the header has {len(names)}: "
                        f"{self.separator.join(record)[:60]!r}. Mend or delete that line."
                    ) from None
            raise InputError(f"Cannot read {self.path.name} ({error}). Save it as CSV UTF-8.") from None

    def place(self, row: int) -> int:
        """The line of the file that holds a row, counting rows that are not blank."""
        return next(islice(self._body(), row, None))[0]

    def _body(self) -> Iterator[tuple[int, list[str]]]:
        with self.path.open(encoding=self.encoding, errors="replace") as file:
            reader = self._records(file)
            yield from (
                (reader.line_num, r) for r in reader if reader.line_num > self._header_line and "".join(r).strip()
            )

    def _records(self, lines: Any) -> Any:
        return csv.reader(lines, delimiter=self.separator, skipinitialspace=True)

    def _skip_if_blank(self, row: Any) -> str:
        return "error" if row.text.strip(f'{self.separator} \t"\x1a') else "skip"


class Sheet:
    """The first sheet of a workbook that holds a table, or the first with a `known` column."""

    unit, separator = "row", ","

    def __init__(self, path: Path, known: str | None) -> None:
        from python_calamine import CalamineError, CalamineWorkbook

        self.path = path
        try:
            with CalamineWorkbook.from_path(path) as book:
                sheets = [
                    book.get_sheet_by_name(name, load_merged_cells=False).to_python(skip_empty_area=False)
                    for name in book.sheet_names
                ]
        except CalamineError as error:
            raise InputError(f"{path.name} is not a workbook that can be read ({error}).") from None
        grids = [[[_as_typed(cell) for cell in row] for row in grid] for grid in sheets if grid]
        naming = [
            g for g in grids if known and any(spelling(known) in map(spelling, row) for row in g[:_SAMPLE_RECORDS])
        ]
        grid = (naming or grids or [[]])[0]
        header = find_header(grid[:_SAMPLE_RECORDS], known)
        self.header = grid[header]
        self._rows = {n: row for n, row in enumerate(grid, 1) if n > header + 1 and "".join(row).strip()}

    def batches(self) -> Iterator[pa.Table]:
        if self._rows:
            yield pa.table({str(n): cells for n, cells in enumerate(zip(*self._rows.values(), strict=True))})

    def place(self, row: int) -> int:
        return list(self._rows)[row]


def _as_typed(cell: Any) -> str:
    return str(int(cell)) if isinstance(cell, float) and cell.is_integer() else str(cell)


def _regularity(text: str, separator: str) -> float:
    """How many records have the usual number of cells, if that is more than one."""
    try:
        records = list(islice(csv.reader(io.StringIO(text, newline=None), delimiter=separator), _SAMPLE_RECORDS))
    except csv.Error:
        return -1
    widths = Counter(len(record) for record in records if len(record) > 1 and "".join(record).strip(_SEPARATORS))
    return max(widths.values(), default=0.5 if separator == "," else 0)
