"""What the readers of all formats have in common."""

import io
from abc import ABC, abstractmethod
from collections.abc import Collection, Iterable, Iterator, Sequence
from itertools import islice
from pathlib import Path
from typing import Any, TextIO

import chardet
import pyarrow as pa

from demarcate._errors import InputError

COMPRESSIONS = (".gz", ".bz2", ".zst", ".lz4")
BATCH_CELLS = 2**19
_SAMPLE_BYTES = 8 * 2**20
_ENCODINGS = ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "cp1252"]


class TableSource(ABC):
    """The columns of a table in one format.

    Attributes
    ----------
    header : a name for each column, which is blank unless the table is `headed`
    top : its first rows as text, if the header may leave a column nameless
    categories : the columns that the file declares to be categories
    nested : the columns whose cells are lists or records
    absent : what stands for a cell that a sparse format leaves out
    """

    header: list[str]
    headed = True
    top: Sequence[Sequence[str]] = ()
    categories: Collection[str] = ()
    nested: Collection[str] = ()
    separator = ","
    absent = 0.0

    @abstractmethod
    def batches(self, positions: Sequence[int]) -> Iterator[list[Any]]:
        """These columns, some rows at a time: as `Cells`, or as Arrow arrays if the format gives their types."""

    def place(self, row: int) -> str:
        """Where the user finds a row that counts from 0."""
        return f"row {row + 1}"


class Text:
    """A text file, which may be compressed. `sample` is its beginning."""

    def __init__(self, path: Path) -> None:
        self.name, self._path = path.name, path
        with self.open_bytes() as stream:
            start = stream.read(_SAMPLE_BYTES)
        self.encoding = chardet.detect(start, max_bytes=_SAMPLE_BYTES, include_encodings=_ENCODINGS)["encoding"]
        if self.encoding is None:
            raise InputError(
                f"{self.name} is not text in UTF-8, UTF-16 or Windows-1252. Decompress it or save it as CSV UTF-8, "
                "or name a file whose ending says what it is, such as .csv.gz or .xlsx."
            )
        self.sample = start.decode(self.encoding, errors="replace")  # it may end within a character

    def open_bytes(self) -> Any:
        return pa.input_stream(self._path)

    def open(self) -> TextIO:
        return io.TextIOWrapper(self.open_bytes(), self.encoding, errors="replace")


def in_batches(rows: Iterable[Any], width: int) -> Iterator[list[Any]]:
    remaining = iter(rows)
    while batch := list(islice(remaining, BATCH_CELLS // width + 1)):
        yield batch
