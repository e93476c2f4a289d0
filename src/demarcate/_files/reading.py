"""Read a table from a file as people save it."""

import difflib
import re
import sys
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from demarcate._errors import InputError, listing, require_choice
from demarcate._files.cells import Cells, tidied
from demarcate._files.headers import ends_in_totals, numbers_rows, spelling
from demarcate._files.kinds import open_source
from demarcate._files.meanings import Meanings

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
    """A table in any format that is read. The cells of `target` and of the `text` columns stay as typed.

    The index of every frame holds the file's row numbers, which count from 1 below the header. `header` says whether
    there is one, where the file is not to decide. With `only_numbers`, dates and booleans stay text.
    `notes` tell the user what was decided for them. Only the columns that are asked for can raise an error.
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
        if decimal is not None:
            require_choice("--decimal", decimal, ".,")
        with _naming(path):
            self._source = source = open_source(path, target, header)
        self.path, self._version = path, _version(path)
        self.notes: list[str] = []
        self._index_at: int | None = None
        self._only_numbers = only_numbers
        self._found_headless = header is None and not source.headed
        self._header = self._name_columns()
        self.names = [name for name in dict.fromkeys(self._header) if name and name not in source.nested]
        if source.nested:
            self.notes.append(f"Left out {listing(sorted(source.nested))}, whose cells are lists or records.")
        self.target = None if target is None else self.column(target)
        as_typed = {*map(self.column, text), *source.categories}
        self._meanings = Meanings(self.target, as_typed, decimal, source.separator, only_numbers)

    @property
    def headed(self) -> bool:
        """Whether the file names its columns."""
        return self._source.headed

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
            if spelling(name) in map(spelling, self._source.nested):
                raise InputError(f"{name} holds lists or records. Give each of their parts a column.") from None
            if self._found_headless:
                raise InputError(f"{error} {self.notes[0]}") from None
            if self._source.top and self.headed and re.fullmatch(r"column\d+", spelling(name)):
                raise InputError(f"{error} If those are values, pass --no-header.") from None
            raise

    def keep_as_typed(self, names: Iterable[str]) -> None:
        self._meanings.as_typed.update(names)

    def serve_model(self, ignored: Iterable[str], absent_is_gap: bool) -> None:
        """For a model from elsewhere: it gets accents as typed, and the columns that it ignores raise no question."""
        self._source.absent = np.nan if absent_is_gap else 0.0
        self._meanings.composes = False
        self._meanings.ignored.update(ignored)

    def read(self, columns: Sequence[str] | None = None) -> pd.DataFrame:
        """The whole table, or the `columns` wanted from it."""
        parts = list(self._parts(columns))
        if not parts:
            raise InputError(f"{self.path.name} has a header but no rows.")
        return self._frame({name: _joined([part[name] for part in parts]) for name in parts[0]}, 0)

    def batches(self, columns: Sequence[str] | None = None) -> Iterator[pd.DataFrame]:
        """The table a part at a time."""
        done = 0
        for part in self._parts(columns):
            yield (frame := self._frame(part, done))
            done += len(frame)

    def _name_columns(self) -> list[str]:
        """A name for each column, or "" for those to skip."""
        source = self._source
        names = [name.strip() for name in source.header] if source.top else list(source.header)
        tops = [[row[n].strip() for row in source.top if n < len(row)] for n in range(len(names))]
        used = [position for position, top in enumerate(tops) if any(top) or names[position]]
        if not used:
            raise InputError("The table is empty.")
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

    def _parts(self, columns: Sequence[str] | None) -> Iterator[dict[str, Any]]:
        """The unconverted columns of each batch that has rows. If all are wanted, none may lack a name."""
        wanted, counts = list(dict.fromkeys(columns or self.names)), Counter(self._header)
        if repeated := [name for name in wanted if counts[name] > 1]:
            raise InputError(
                f"{self.path.name} has several columns named {listing(repeated)}. Rename them, or list the others "
                "in --columns."
            )
        positions = {name: position for position, name in enumerate(self._header)}
        nameless = [] if columns else [n for n, name in enumerate(self._header) if not name and n != self._index_at]
        with _naming(self.path):
            for part in self._source.batches([*(positions[name] for name in wanted), *nameless]):
                if _version(self.path) != self._version:
                    raise InputError(f"{self.path.name} changed while being read. Run again when it is complete.")
                for position, column in zip(nameless, part[len(wanted) :], strict=True):
                    if not isinstance(column, Cells) or pc.any(pc.not_equal(tidied(column.text), "")).as_py():
                        raise InputError(
                            f"Column {position + 1} of {self.path.name} has values but no name. Name it, or list the "
                            "others in --columns."
                        )
                if len(part[0]):
                    yield dict(zip(wanted, part, strict=False))

    def _frame(self, columns: dict[str, Any], done: int) -> pd.DataFrame:
        def locate(row: int) -> str:
            return f"{self._source.place(done + row)} of {self.path.name}"

        table = self._meanings.convert(columns, locate, first=not done)
        frame = table.to_pandas(date_as_object=False)
        for name in self.long_integers:
            if name in frame and table[name].null_count:
                frame[name] = table[name].to_pandas(types_mapper=_WITH_GAPS.get).array
        if not done and self.target in frame and not self._only_numbers and ends_in_totals(frame, self.target):
            raise InputError(f"The numbers on {locate(len(frame) - 1)} are the totals of those above. Delete that row.")
        return frame.set_axis(pd.RangeIndex(done + 1, done + 1 + len(frame), name="row"))


@contextmanager
def _naming(path: Path) -> Iterator[None]:
    """The libraries' messages about a damaged file do not say which it is."""
    try:
        yield
    except (OSError, pa.ArrowInvalid) as error:
        raise InputError(f"Cannot read {path.name}: {getattr(error, 'strerror', None) or error}") from None


def _joined(parts: Sequence[Any]) -> Any:
    return Cells.joined(parts) if isinstance(parts[0], Cells) else pa.chunked_array(parts)


def _version(path: Path) -> tuple[int, int]:
    status = path.stat()
    return status.st_size, status.st_mtime_ns
