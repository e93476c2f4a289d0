"""Read a table from a file as people save it."""

import difflib
import re
from collections.abc import Iterable, Iterator, Sequence
from functools import reduce
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from demarcate._errors import InputError, listing, require_choice
from demarcate._files.cells import TEXT, Numerals, tidy, words
from demarcate._files.delimited import Sheet, TextFile, spelling

_WORKBOOKS = (".xlsx", ".xlsm", ".xls", ".ods")
_PARQUET = (".parquet", ".pq")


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


class TableFile:
    """CSV, TSV, Parquet or a workbook. The cells of `target` and of the `text` columns stay as typed."""

    def __init__(
        self, path: Path, target: str | None = None, text: Sequence[str] = (), decimal: str | None = None
    ) -> None:
        if not path.is_file():
            raise InputError(f"There is no file {str(path)!r}. Check the name and the folder.")
        if decimal is not None:
            require_choice("--decimal", decimal, ".,")
        self.path, self._decimal = path, decimal
        self._source: Sheet | TextFile | None = None
        if path.suffix.lower() in _PARQUET:
            self._header = self._parquet().schema_arrow.empty_table().to_pandas().columns.astype(str).tolist()
        else:
            self._source = (Sheet if path.suffix.lower() in _WORKBOOKS else TextFile)(path, target)
            self._header = [name.strip() for name in self._source.header]
        self.names = [name for name in self._header if name]
        if repeated := {name for name in self.names if self.names.count(name) > 1}:
            raise InputError(f"{path.name} has several columns named {listing(repeated)}. Rename them.")
        self.target = None if target is None else match_column(target, self.names)
        self._as_typed = {match_column(name, self.names) for name in text}
        self._kinds: dict[str, str] = {}

    def keep_as_typed(self, names: Iterable[str]) -> None:
        self._as_typed.update(names)

    def read(self, columns: Sequence[str] | None = None) -> pd.DataFrame:
        """The whole table, or the `columns` wanted from it."""
        parts = [] if self._source is None else list(self._source.batches())
        frame = self._typed(pa.concat_tables(parts), 0, columns) if parts else pd.DataFrame()
        if self._source is None:
            frame = self._parquet().read(columns).to_pandas()
        if not len(frame):
            raise InputError(f"{self.path.name} has a header but no rows.")
        return frame

    def batches(self, columns: Sequence[str] | None = None) -> Iterator[pd.DataFrame]:
        """The table a part at a time. The first part settles what each column holds."""
        if self._source is None:
            yield from (batch.to_pandas() for batch in self._parquet().iter_batches(columns=columns))
            return
        done = 0
        for cells in self._source.batches():
            frame = self._typed(cells, done, columns)
            done += len(frame)
            yield frame

    def _parquet(self) -> Any:
        import pyarrow.parquet

        try:
            return pyarrow.parquet.ParquetFile(self.path)
        except pa.ArrowException as error:
            raise InputError(f"{self.path.name} is not a Parquet file that can be read ({error}).") from None

    def _typed(self, cells: pa.Table, done: int, wanted: Sequence[str] | None) -> pd.DataFrame:
        tidied = [tidy(column) for column in cells.columns]
        filled = reduce(pc.or_, (pc.not_equal(column, "") for column in tidied))
        columns = {}
        for position, (name, column) in enumerate(zip(self._header, tidied, strict=True)):
            # A first column without a name holds row numbers, as pandas and R write them.
            if not name and position and pc.any(pc.not_equal(column, "")).as_py():
                raise InputError(f"Column {position + 1} of {self.path.name} has values but no name. Name it.")
            if name and (wanted is None or name in wanted):
                columns[name] = column.filter(filled)
        literal = {self.target, *self._as_typed}
        numerals = {n: Numerals(c) for n, c in columns.items() if n not in literal and self._kinds.get(n) != TEXT}
        self._kinds = self._kinds or self._settle_kinds(numerals)
        for name, column in columns.items():
            if name in literal:
                columns[name] = pc.if_else(pc.equal(column, ""), None, column)
            elif self._kinds[name] == TEXT:
                columns[name] = words(column)
            else:
                columns[name] = self._numbers(name, numerals[name], done)
            if name not in self._as_typed and pa.types.is_string(columns[name].type):
                _require_one_spelling(name, pc.unique(columns[name]).drop_null())
        return pa.table(columns).select(wanted or list(columns)).to_pandas()

    def _settle_kinds(self, numerals: dict[str, Numerals]) -> dict[str, str]:
        """Each column's decimal mark, or TEXT. A column that leaves it open follows the others."""
        assert self._source is not None
        points = {name: column.points() for name, column in numerals.items()}
        certain = {self._decimal} if self._decimal else {next(iter(p)) for p in points.values() if len(p) == 1}
        kinds = {}
        for name, possible in points.items():
            if len(possible) == 2 and len(certain) == 1:
                possible = certain
            elif len(possible) == 2:
                for mark in ",." if self._source.separator == ";" or certain else ",":
                    if (row := numerals[name].first_with(mark)) >= 0:
                        raise InputError(
                            f"{self._cell(name, numerals[name], row, 0)}, whose {mark!r} could mark decimals or "
                            "thousands. Say which the decimal mark is with --decimal . or --decimal ,"
                        )
                possible = {"."}
            kinds[name] = next(iter(possible), TEXT)
        return kinds

    def _numbers(self, name: str, column: Numerals, done: int) -> Any:
        if (row := column.first_misfit(self._kinds[name])) >= 0:
            raise InputError(
                f"{self._cell(name, column, row, done)}, among numbers. Mend or empty that cell, or read the "
                f"column as categories with --text {name!r}."
            )
        return column.values(self._kinds[name])

    def _cell(self, name: str, column: Numerals, row: int, done: int) -> str:
        assert self._source is not None
        place = f"{self._source.unit} {self._source.place(done + row)}"
        return f"On {place} of {self.path.name}, {name} is {column.cells[row].as_py()!r}"


def _require_one_spelling(name: str, distinct: Any) -> None:
    seen: dict[str, str] = {}
    for value in distinct.to_pylist() if len(distinct) <= 1000 else []:
        if seen.setdefault(re.sub(r"\s+", " ", value.casefold()), value) != value:
            first = seen[re.sub(r"\s+", " ", value.casefold())]
            raise InputError(
                f"{name} holds both {first!r} and {value!r}. Spell them alike, or keep them apart with --text {name!r}."
            )
