"""Read a table from a file as people save it."""

import difflib
import re
import sys
from collections.abc import Iterable, Iterator, Sequence
from functools import reduce
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from demarcate._errors import InputError, listing, require_choice
from demarcate._files import workbooks
from demarcate._files.cells import Cells, is_long, would_round
from demarcate._files.delimited import TextFile
from demarcate._files.headers import numbers_rows, spelling
from demarcate._files.meanings import Meanings

_PARQUET = (".parquet", ".pq")
_WITH_GAPS = {pa.int64(): pd.Int64Dtype(), pa.uint64(): pd.UInt64Dtype()}


def match_column(name: str, names: Sequence[str]) -> str:
    """The column that the user means, whatever its letter case and spacing."""
    alike = [name] if name in names else [known for known in names if spelling(known) == spelling(name)]
    if len(alike) > 1:
        raise InputError(f"{name!r} could mean {listing(alike)}. Type one of them exactly.")
    if not alike:
        close = difflib.get_close_matches(name, names, n=1)
        hint = f" Did you mean {close[0]!r}?" if close else ""
        raise InputError(f"No column {name!r}.{hint} The columns are {listing(names)}.")
    return alike[0]


def require_within(frame: pd.DataFrame, largest: float = sys.float_info.max) -> None:
    """Name the first cell that is infinite, or larger than a model can take."""
    for name, cells in frame.select_dtypes("floating").items():
        if len(vast := cells[cells.astype(float).abs() > largest]):
            raise InputError(f"In row {vast.index[0]}, {name} is {vast.iloc[0]}, too large. Mend or empty that cell.")


class TableFile:
    """CSV, TSV, Parquet or a workbook. The cells of `target` and of the `text` columns stay as typed.

    The index of every frame holds the file's row numbers, which count from 1 below the header. `header` says whether
    there is one, where the file is not to decide. With `only_numbers`, dates and booleans stay text.
    `notes` tell the user what was decided for them.
    """

    def __init__(
        self,
        path: Path,
        target: str | None = None,
        text: Sequence[str] = (),
        decimal: str | None = None,
        header: bool | None = None,
        only_numbers: bool = False,
    ) -> None:
        if not path.is_file():
            raise InputError(f"There is no file {str(path)!r}. Check the name and the folder.")
        if decimal is not None:
            require_choice("--decimal", decimal, ".,")
        self.path, self._version = path, _version(path)
        self.notes: list[str] = []
        self._source: workbooks.Sheet | TextFile | None = None
        self._index_at: int | None = None
        self._found_headless = False
        if path.suffix.lower() in _PARQUET:
            self._header = self._parquet().schema_arrow.empty_table().to_pandas().columns.astype(str).tolist()
        else:
            kind = workbooks.Sheet if path.suffix.lower() in workbooks.ENDINGS else TextFile
            self._source = kind(path, target, header)
            self._found_headless = header is None and not self._source.headed
            self._header = self._name_columns(self._source)
        self.names = [name for name in self._header if name]
        if repeated := {name for name in self.names if self.names.count(name) > 1}:
            raise InputError(f"{path.name} has several columns named {listing(repeated)}. Rename them.")
        self.target = None if target is None else self.column(target)
        separator = "," if self._source is None else self._source.separator
        self._meanings = Meanings(self.target, {*map(self.column, text)}, decimal, separator, only_numbers)

    @property
    def headed(self) -> bool:
        """Whether the file names its columns."""
        return self._source is None or self._source.headed

    @property
    def revisions(self) -> int:
        """Rises when a batch shows that earlier ones gave a column the wrong type, so that they must be read again."""
        return self._meanings.revisions

    @property
    def long_integers(self) -> list[str]:
        """The columns, among those read so far, that are given as integers because floats would round them."""
        return list(self._meanings.long_integers)

    def column(self, name: str) -> str:
        try:
            return match_column(name, self.names)
        except InputError as error:
            if self._found_headless:
                raise InputError(f"{error} {self.notes[0]}") from None
            if self._source is not None and self._source.headed and re.fullmatch(r"column\d+", spelling(name)):
                raise InputError(f"{error} If those are values, pass --no-header.") from None
            raise

    def keep_as_typed(self, names: Iterable[str]) -> None:
        self._meanings.as_typed.update(names)

    def read(self, columns: Sequence[str] | None = None) -> pd.DataFrame:
        """The whole table, or the `columns` wanted from it."""
        if self._source is None:
            table = self._from_parquet(self._parquet().read(columns), 0)
        elif parts := list(self._source.batches()):
            table = self._from_cells([*map(Cells.joined, zip(*parts, strict=True))], 0, columns)
        else:
            table = pa.table({})
        if not len(table):
            raise InputError(f"{self.path.name} has a header but no rows.")
        return self._frame(table, 0)

    def batches(self, columns: Sequence[str] | None = None) -> Iterator[pd.DataFrame]:
        """The table a part at a time."""
        done = 0
        for part in self._parquet().iter_batches(columns=columns) if self._source is None else self._source.batches():
            if _version(self.path) != self._version:
                raise InputError(f"{self.path.name} changed while it was being read. Run again when it is complete.")
            table = self._from_parquet(part, done) if self._source is None else self._from_cells(part, done, columns)
            yield self._frame(table, done)
            done += len(table)

    def _name_columns(self, source: workbooks.Sheet | TextFile) -> list[str]:
        """A name for each column, or "" for those to skip."""
        names = [name.strip() for name in source.header]
        tops = [[row[n].strip() for row in source.top if n < len(row)] for n in range(len(names))]
        used = [position for position, top in enumerate(tops) if any(top) or names[position]]
        if not source.headed:
            if self._found_headless:
                self.notes.append(
                    f"{self.path.name} has no header, since its first row is like the others, so its columns go by "
                    "number. If that row holds their names, pass --header."
                )
            return [f"column {n - used[0] + 1}" if used[0] <= n <= used[-1] else "" for n in range(len(names))]
        if not names[first := used[0]]:
            if not numbers_rows(tops[first]):
                return [*names[:first], "column 1", *names[first + 1 :]]
            self._index_at = first
            if tops[first][:2] not in (["0", "1"], ["1", "2"]):
                self.notes.append("Left out the first column, which has no name and looks like row labels.")
        return names

    def _parquet(self) -> Any:
        import pyarrow.parquet

        try:
            return pyarrow.parquet.ParquetFile(self.path)
        except pa.ArrowException as error:
            raise InputError(f"{self.path.name} is not a Parquet file that can be read ({error}).") from None

    def _from_parquet(self, table: Any, done: int) -> Any:
        known = self._meanings.long_integers
        for field, column in zip(table.schema, table.columns, strict=True):
            if field.type in _WITH_GAPS and field.name not in known and is_long(column) and would_round(column):
                known[field.name] = field.type
                self._meanings.revisions += bool(done)
        return table

    def _from_cells(self, cells: Sequence[Cells], done: int, wanted: Sequence[str] | None) -> pa.Table:
        source = self._source
        assert source is not None
        tidied = [column.tidied() for column in cells]
        filled = [pc.not_equal(column.text, "") for column in tidied]
        rows, columns = reduce(pc.or_, filled), {}
        for position, (name, column) in enumerate(zip(self._header, tidied, strict=True)):
            if not name and position != self._index_at and pc.any(filled[position]).as_py():
                raise InputError(f"Column {position + 1} of {self.path.name} has values but no name. Name it.")
            if name and (wanted is None or name in wanted):
                columns[name] = column.filter(rows)

        def locate(row: int) -> str:
            return f"{source.unit} {source.place(done + row)} of {self.path.name}"

        return self._meanings.convert(columns, locate, first=not done).select(wanted or list(columns))

    def _frame(self, table: Any, done: int) -> pd.DataFrame:
        frame = table.to_pandas(date_as_object=False)
        for name in self.long_integers:
            if name in frame and table[name].null_count:
                frame[name] = table[name].to_pandas(types_mapper=_WITH_GAPS.get).array
        return frame.set_axis(pd.RangeIndex(done + 1, done + 1 + len(frame), name="row"))


def _version(path: Path) -> tuple[int, int]:
    status = path.stat()
    return status.st_size, status.st_mtime_ns
