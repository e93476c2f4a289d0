"""A result that is written in parts, so that an interrupted run keeps its finished rows."""

import hashlib
import json
import re
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from demarcate._errors import InputError
from demarcate._files.formats import FORMATS
from demarcate._files.writing import replacing, sole_writer

FORMAT = 2
_OWN_FILE = re.compile(r"\.?(rows|sha256)-\d+-\d+(\..*)?|\.job\..*")


@dataclass(frozen=True)
class _Part:
    """`rows` are the table's row numbers, which count from 1."""

    rows: range
    digest: str


def stored_format(output: Path, restart: bool) -> int:
    """1 if a run would resume a job in that format, whose rules and columns it must then keep. Otherwise FORMAT."""
    with suppress(OSError, ValueError, KeyError, TypeError):  # `Parts` names what is wrong
        folder = _folder(output)
        if not restart and json.loads((folder / "job.json").read_bytes())["format"] == 1 and any(folder.glob("rows-*")):
            return 1
    return FORMAT


@contextmanager
def open_parts(output: Path, job: dict[str, Any], restart: bool) -> Iterator["Parts"]:
    """The stored rows of `output`, which no other run may touch meanwhile. `job` is all that they depend on."""
    with sole_writer(output):
        yield Parts(output, job, restart)


class Parts:
    """The folder NAME.partial holds `job.json`, and a file of finished rows and its checksum for each batch.

    Attributes
    ----------
    statuses : how many of the finished rows have each status
    rejected : how many stored files could not be used, so that their rows are found again
    """

    def __init__(self, output: Path, job: dict[str, Any], restart: bool) -> None:
        self.output, self.folder = output, _folder(output)
        self._ending, self._note = output.suffix.lower(), self.folder / "job.json"
        self._codec = FORMATS[self._ending]
        self._job = json.loads(json.dumps({"format": FORMAT, **job}, default=str))
        self.format: int = self._job["format"]
        self._parts: list[_Part] = []
        self.statuses: Counter[str] = Counter()
        self.rejected = 0
        if restart:
            self._remove()
        elif self._stored():
            self._require_same_job()
        else:
            self._note.unlink(missing_ok=True)

    @property
    def done(self) -> int:
        return self.statuses.total()

    def recover(self, schema: pa.Schema, count: int) -> None:
        """Take up the stored files that are whole, have these columns, and repeat no row of another."""
        unclaimed = 1
        for rows in self._stored():
            content = self._file(rows).read_bytes()
            fits = unclaimed <= rows.start < rows.stop <= count + 1
            if fits and (table := self._intact(rows, content, schema)) is not None:
                self._count(_Part(rows, _digest(content)), table)
                unclaimed = rows.stop
            else:
                self._file(rows).unlink()
                self.rejected += 1

    def missing(self, count: int) -> list[range]:
        """The runs of row numbers that no part holds."""
        held = sorted((part.rows for part in self._parts), key=lambda rows: rows.start)
        starts, stops = [1, *(rows.stop for rows in held)], [*(rows.start for rows in held), count + 1]
        return [range(start, stop) for start, stop in zip(starts, stops, strict=True) if start < stop]

    def add(self, table: pa.Table) -> None:
        """Store consecutive rows, numbered in the column `row`. A row with several routes comes several times."""
        first, content = table["row"][0].as_py(), self._codec.encode(table)
        part = _Part(range(first, table["row"][-1].as_py() + 1), _digest(content))
        if not self._note.exists():
            self.folder.mkdir(exist_ok=True)
            with replacing(self._note) as scratch:
                scratch.write_text(json.dumps(self._job, sort_keys=True), encoding="utf-8")
        self._checksum(part.rows).write_text(part.digest)
        with replacing(self._file(part.rows)) as scratch:
            scratch.write_bytes(content)
        self._count(part, table)

    def finish(self, count: int) -> None:
        """Join the parts into the output, which then holds each of the `count` rows once."""
        if self.missing(count) or self.done != count:
            raise InputError(f"The table had {count:,} rows, and now it gave {self.done:,}. Run it again.")
        with replacing(self.output) as scratch:
            self._codec.join(map(self._content, sorted(self._parts, key=lambda part: part.rows.start)), scratch)
        self._remove()

    def _require_same_job(self) -> None:
        try:
            stored = json.loads(self._note.read_bytes())
            version = stored["format"]
        except (FileNotFoundError, ValueError, KeyError, TypeError):
            raise InputError(
                f"{self.folder.name} holds rows, but its job.json, which says what they answer, is missing or damaged. "
                "Pass --restart to discard them."
            ) from None
        if version not in (1, FORMAT):
            raise InputError(
                f"{self.folder.name} is in format {version}, from another version of demarcate. Finish it with that "
                "version, or pass --restart to discard its rows."
            )
        if self._job | stored != self._job:  # a note need not have every key
            raise InputError(
                f"{self.folder.name} holds rows from a run with another table, model or options. Repeat that command "
                "to finish it, or pass --restart to discard them."
            )

    def _intact(self, rows: range, content: bytes, schema: pa.Schema) -> pa.Table | None:
        checksum = self._checksum(rows)
        if checksum.exists() and checksum.read_bytes() != _digest(content).encode():
            return None
        table = self._codec.decode(content, schema)
        whole = table is not None and np.array_equal(_first_routes(table)["row"], np.arange(rows.start, rows.stop))
        return table if whole else None

    def _content(self, part: _Part) -> bytes:
        file = self._file(part.rows)
        if not file.exists() or _digest(content := file.read_bytes()) != part.digest:
            raise InputError(
                f"{file} was removed or changed during the run. Run the same command to find its rows again; the "
                "others are kept."
            )
        return content

    def _count(self, part: _Part, table: pa.Table) -> None:
        self._parts.append(part)
        counts = _first_routes(table)["status"].value_counts().to_pylist()
        self.statuses.update({each["values"]: each["counts"] for each in counts})

    def _stored(self) -> list[range]:
        """The rows that the files claim by their names, in order, and the longest of those that start alike first."""
        pattern = re.compile(rf"rows-(\d{{12}})-(\d{{12}}){re.escape(self._ending)}")
        names = filter(None, (pattern.fullmatch(file.name) for file in self.folder.glob("rows-*")))
        return sorted((range(int(name[1]), int(name[2]) + 1) for name in names), key=lambda r: (r.start, -r.stop))

    def _file(self, rows: range) -> Path:
        return self.folder / f"rows-{_span(rows)}{self._ending}"

    def _checksum(self, rows: range) -> Path:
        return self.folder / f"sha256-{_span(rows)}"

    def _remove(self) -> None:
        """The note goes last, so that rows are never left without it. Files that the user put here stay."""
        for file in self.folder.glob("*"):
            if _OWN_FILE.fullmatch(file.name):
                file.unlink()
        self._note.unlink(missing_ok=True)
        with suppress(OSError):
            self.folder.rmdir()


def _first_routes(table: pa.Table) -> pa.Table:
    return table.filter(pc.equal(table["route"], 1)) if table.column_names[1] == "route" else table


def _folder(output: Path) -> Path:
    return output.with_name(f"{output.name}.partial")


def _span(rows: range) -> str:
    return f"{rows.start:012d}-{rows.stop - 1:012d}"


def _digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()
