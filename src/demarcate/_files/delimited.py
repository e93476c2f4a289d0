"""Find the table in a text file, and read its cells as text."""

import csv
import io
from collections import Counter
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import Any

import chardet
import pyarrow as pa
import pyarrow.csv

from demarcate._errors import InputError
from demarcate._files.cells import Cells
from demarcate._files.headers import find_start

BLOCK_BYTES = 2**22
_SAMPLE_BYTES = 8 * 2**20
SAMPLE_RECORDS = 300
_ENCODINGS = ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "cp1252"]
_SEPARATORS = "\t;|,"


class TextFile:
    """A CSV or TSV file. `top` holds its first rows, and `header` is blank unless it is `headed`."""

    unit = "line"

    def __init__(self, path: Path, known: str | None, headed: bool | None) -> None:
        self.path = path
        with path.open("rb") as file:
            sample = file.read(_SAMPLE_BYTES)
        self.encoding = chardet.detect(sample, max_bytes=_SAMPLE_BYTES, include_encodings=_ENCODINGS)["encoding"]
        if self.encoding is None:
            raise InputError(f"{path.name} is not text in UTF-8, UTF-16 or Windows-1252. Save it as CSV UTF-8.")
        text = sample.decode(self.encoding, errors="replace")  # the sample may end within a character
        self.separator = max(_SEPARATORS, key=lambda separator: _regularity(text, separator))
        reader = self._records(io.StringIO(text, newline=None))
        numbered = [(record, reader.line_num) for record in islice(reader, SAMPLE_RECORDS)]
        records = [record for record, _ in numbered]
        start, self.headed = find_start(records, known, headed)
        self.header = records[start] if self.headed else [""] * len(records[start])
        first = start + self.headed
        self._header_line = numbered[first - 1][1] if first else 0
        self.top = [record for record in records[first:] if "".join(record).strip()]
        if self.top and all(len(record) == len(self.header) + 1 and not record[-1].strip() for record in self.top):
            self.header.append("")  # every row ends in a separator

    def batches(self) -> Iterator[list[Cells]]:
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
                yield [*map(Cells, batch.columns)]
        except (pa.ArrowInvalid, UnicodeError) as error:
            if str(error).startswith("Empty CSV"):
                return
            for line, record in self._body():
                if len(record) != len(names):
                    raise InputError(
                        f"Line {line} of {self.path.name} has {len(record)} cells, but the table has {len(names)}: "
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


def _regularity(text: str, separator: str) -> float:
    """How many records have the usual number of cells, if that is more than one."""
    try:
        records = list(islice(csv.reader(io.StringIO(text, newline=None), delimiter=separator), SAMPLE_RECORDS))
    except csv.Error:
        return -1
    widths = Counter(len(record) for record in records if len(record) > 1 and "".join(record).strip(_SEPARATORS))
    return max(widths.values(), default=0.5 if separator == "," else 0)
