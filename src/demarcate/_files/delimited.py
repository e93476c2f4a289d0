"""Find the table in text whose cells are separated by a mark or by spaces, and read the cells as text."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from demarcate._errors import InputError
from demarcate._files.cells import Cells
from demarcate._files.headers import SAMPLE_RECORDS, find_start, lacks_a_name_for_row_labels
from demarcate._files.sources import TableSource, Text, in_batches

BLOCK_BYTES = 2**22
_MARKS, _SPACES = "\t;|,", " "
_BLANKS = ' \t\r\n"\x1a\xa0'

csv.field_size_limit(max(csv.field_size_limit(), BLOCK_BYTES))  # one long cell must not hide the table


class Delimited(TableSource):
    def __init__(self, text: Text, known: str | None, headed: bool | None) -> None:
        self._text, self.separator = text, _find_separator(text.sample)
        reader = _records(io.StringIO(text.sample, newline=None), self.separator)
        numbered = [(record, reader.line_num) for record in islice(reader, SAMPLE_RECORDS)]
        records = [record for record, _ in numbered]
        if self.separator == _SPACES and headed is not False and lacks_a_name_for_row_labels(records):
            records[0].insert(0, "")
        start, self.headed = find_start(records, known, headed)
        self.header = records[start] if self.headed else [""] * len(records[start])
        first = start + self.headed
        self._header_line = numbered[first - 1][1] if first else 0
        self.top = [record for record in records[first:] if "".join(record).strip()]
        if self.top and all(len(record) == len(self.header) + 1 and not record[-1].strip() for record in self.top):
            self.header.append("")  # every row ends in a separator

    def batches(self, positions: Sequence[int]) -> Iterator[list[Cells]]:
        return self._split_at_spaces(positions) if self.separator == _SPACES else self._split_at_marks(positions)

    def place(self, row: int) -> str:
        return f"line {next(islice(self._body(), row, None))[0]}"

    def _split_at_spaces(self, positions: Sequence[int]) -> Iterator[list[Cells]]:
        for batch in in_batches(self._whole_rows(), len(self.header)):
            yield [Cells(pa.array([row[position] for row in batch], pa.string())) for position in positions]

    def _split_at_marks(self, positions: Sequence[int]) -> Iterator[list[Cells]]:
        names = [str(position) for position in range(len(self.header))]
        # The other columns stay bytes, and only tell a blank row from one with gaps.
        types = dict.fromkeys(names, pa.binary()) | {names[position]: pa.string() for position in positions}
        try:
            with self._text.open_bytes() as stream:
                for batch in pyarrow.csv.open_csv(
                    stream,
                    pyarrow.csv.ReadOptions(
                        column_names=names,
                        skip_rows=self._header_line,
                        encoding=self._text.encoding,
                        block_size=BLOCK_BYTES,
                    ),
                    pyarrow.csv.ParseOptions(
                        delimiter=self.separator, newlines_in_values=True, invalid_row_handler=self._skip_if_blank
                    ),
                    pyarrow.csv.ConvertOptions(column_types=types, null_values=[""], strings_can_be_null=True),
                ):
                    yield [*map(Cells, _without_blank_rows(batch).select(positions).columns)]
        except (pa.ArrowInvalid, UnicodeError) as error:
            if str(error).startswith("Empty CSV"):
                return
            for _ in self._whole_rows():
                pass
            raise InputError(f"Cannot read {self._text.name} ({error}). Save it as CSV UTF-8.") from None

    def _whole_rows(self) -> Iterator[list[str]]:
        """The rows, up to one of another width, which is named."""
        for line, record in self._body():
            if len(record) != len(self.header):
                raise InputError(
                    f"Line {line} of {self._text.name} has {len(record)} cells, but the table has {len(self.header)}: "
                    f"{self.separator.join(record)[:60]!r}. Mend or delete that line."
                )
            yield record

    def _body(self) -> Iterator[tuple[int, list[str]]]:
        with self._text.open() as file:
            reader = _records(file, self.separator)
            for record in reader:
                if reader.line_num > self._header_line and "".join(record).strip(_BLANKS):
                    yield reader.line_num, record

    def _skip_if_blank(self, row: Any) -> str:
        return "error" if row.text.strip(self.separator + _BLANKS) else "skip"


def _records(lines: Iterable[str], separator: str) -> Any:
    if separator == _SPACES:
        lines = (line.strip().replace("\t", " ") for line in lines)
    return csv.reader(lines, delimiter=separator, skipinitialspace=True)


def _without_blank_rows(batch: Any) -> Any:
    blank = pa.scalar(True)
    for column in batch.columns:
        lengths = pc.binary_length(pc.ascii_trim(column.view(pa.string()), _BLANKS))
        blank = pc.and_(blank, pc.equal(lengths, 0).fill_null(True))
        if not blank.true_count:
            return batch
    return batch.filter(pc.invert(blank))


def _find_separator(sample: str) -> str:
    """The mark that splits most lines alike. Spaces are in all kinds of cells, so they must do clearly better."""
    lines = list(islice(io.StringIO(sample, newline=None), 20 * SAMPLE_RECORDS))
    alike = {separator: _regularity(lines, separator) for separator in _MARKS + _SPACES}
    mark = max(_MARKS, key=lambda mark: (alike[mark], mark == "," and not alike[mark]))
    top = [line for line in lines[:SAMPLE_RECORDS] if line.strip()]
    if mark == "\t" and re.search(r"\d  +-?\d", "".join(top)):
        rival = alike[mark] - 1  # numbers are aligned with spaces, so tabs are padding too
    elif mark == "," and not re.search(r"(?<!\d),|,(?!\d)", "".join(top)):
        rival = alike[mark]  # all commas could be decimal marks
    else:
        rival = 2 * alike[mark]
    return _SPACES if alike[_SPACES] > max(rival, len(top) / 2) else mark


def _regularity(lines: Sequence[str], separator: str) -> int:
    """How many records have the usual number of cells, if that is more than one."""
    try:
        records = list(islice(_records(lines, separator), SAMPLE_RECORDS))
    except csv.Error:
        return -1
    widths = Counter(len(record) for record in records if len(record) > 1 and "".join(record).strip(_MARKS))
    return max(widths.values(), default=0)
