"""A result that is written in parts, so that an interrupted run keeps its finished rows."""

import json
import shutil
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv
import pyarrow.parquet

from demarcate._cli.output import replacing
from demarcate._errors import InputError

FORMAT = 1
_FORMULA = r"^([=+\-@\t\r])"


class Parts:
    """The folder NAME.partial holds `job.json`, and a file of finished rows for each batch."""

    def __init__(self, output: Path, job: dict[str, Any], restart: bool) -> None:
        self.output, self.folder = output, output.with_name(f"{output.name}.partial")
        self._ending, self._note = output.suffix.lower(), self.folder / "job.json"
        self._job = json.dumps({"format": FORMAT, **job}, sort_keys=True, default=str)
        if self._note.exists() and restart:
            self._remove()
        if self._note.exists() and self._note.read_text(encoding="utf-8") != self._job:
            raise InputError(
                f"{self.folder.name} holds rows from a run with another table, model or options. Repeat that command "
                "to finish it, or pass --restart to discard them."
            )
        self.done = max((int(part.stem.rpartition("-")[2]) for part in self._files()), default=0)

    def add(self, rows: pa.Table) -> None:
        if not self._note.exists():
            self.folder.mkdir(exist_ok=True)
            with replacing(self._note) as scratch:
                scratch.write_text(self._job, encoding="utf-8")
        with replacing(
            self.folder / f"rows-{self.done + 1:012d}-{self.done + len(rows):012d}{self._ending}"
        ) as scratch:
            if self._ending == ".csv":
                pyarrow.csv.write_csv(_inert(rows), scratch)
            else:
                pyarrow.parquet.write_table(rows, scratch)
        self.done += len(rows)

    def finish(self) -> None:
        files = self._files()
        with replacing(self.output) as scratch:
            if self._ending == ".csv":
                with scratch.open("wb") as whole:
                    for place, part in enumerate(files):
                        text, header_end, quotes = part.read_bytes(), 0, 1
                        while quotes % 2:  # a name may hold a line break
                            header_end = text.index(b"\n", header_end) + 1
                            quotes = text.count(b'"', 0, header_end)
                        whole.write(text[header_end * bool(place) :])
            else:
                with pyarrow.parquet.ParquetWriter(scratch, pyarrow.parquet.read_schema(files[0])) as writer:
                    for part in files:
                        writer.write_table(pyarrow.parquet.read_table(part))
        self._remove()

    def _files(self) -> list[Path]:
        return sorted(self.folder.glob(f"rows-*{self._ending}")) if self._note.exists() else []

    def _remove(self) -> None:
        shutil.rmtree(self.folder)


def _inert(rows: pa.Table) -> pa.Table:
    """Text that a spreadsheet would run as a formula gets a leading apostrophe."""

    def escaped(cells: Any) -> Any:
        return pc.replace_substring_regex(cells, _FORMULA, r"'\1") if pa.types.is_string(cells.type) else cells

    return pa.table([*map(escaped, rows.columns)], names=escaped(pa.array(rows.column_names)).to_pylist())
