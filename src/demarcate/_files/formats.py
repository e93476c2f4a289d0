"""The formats that results are written in: a table to bytes, back again, and several into one file."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv
import pyarrow.parquet

_FORMULA = r"^([=+\-@\t\r])"


class Csv:
    def encode(self, table: pa.Table) -> bytes:
        sink = pa.BufferOutputStream()
        pyarrow.csv.write_csv(pa.table([*map(_for_people, table.columns)], names=_header(table.schema)), sink)
        return sink.getvalue().to_pybytes()

    def decode(self, content: bytes, schema: pa.Schema) -> pa.Table | None:
        """None unless it is a whole table with these columns."""
        names = _header(schema)
        try:
            table = pyarrow.csv.read_csv(
                pa.BufferReader(content),
                pyarrow.csv.ReadOptions(block_size=len(content) + 1),
                pyarrow.csv.ParseOptions(newlines_in_values=True),
                pyarrow.csv.ConvertOptions(column_types=dict(zip(names, schema.types, strict=True))),
            )
            return table if table.column_names == names and content.endswith(b"\n") else None
        except (pa.ArrowException, UnicodeError):
            return None

    def join(self, contents: Iterator[bytes], path: Path) -> None:
        with path.open("wb") as whole:
            whole.write(next(contents))
            for content in contents:
                header_end, quotes = 0, 1
                while quotes % 2:  # a name may hold a line break
                    header_end = content.index(b"\n", header_end) + 1
                    quotes = content.count(b'"', 0, header_end)
                whole.write(content[header_end:])


class Parquet:
    def encode(self, table: pa.Table) -> bytes:
        sink = pa.BufferOutputStream()
        pyarrow.parquet.write_table(table, sink)
        return sink.getvalue().to_pybytes()

    def decode(self, content: bytes, schema: pa.Schema) -> pa.Table | None:
        """None unless it is a whole table with these columns."""
        try:
            table = self._read(content)
        except (pa.ArrowException, OSError, UnicodeError):
            return None
        return table if table.schema == schema else None

    def join(self, contents: Iterator[bytes], path: Path) -> None:
        first = self._read(next(contents))
        with pyarrow.parquet.ParquetWriter(path, first.schema) as writer:
            writer.write_table(first)
            for content in contents:
                writer.write_table(self._read(content))

    def _read(self, content: bytes) -> pa.Table:
        return pyarrow.parquet.ParquetFile(pa.BufferReader(content)).read()


FORMATS: dict[str, Csv | Parquet] = {".csv": Csv(), ".parquet": Parquet()}


def _header(schema: pa.Schema) -> list[str]:
    return _for_people(pa.array(schema.names)).to_pylist()


def _for_people(cells: Any) -> Any:
    """Text that a spreadsheet would run as a formula gets a leading apostrophe, and times lose empty fractions."""
    if pa.types.is_timestamp(cells.type):
        return pc.replace_substring_regex(cells.cast(pa.string()), r"\.0+($|[Z+-])", r"\1")
    return pc.replace_substring_regex(cells, _FORMULA, r"'\1") if pa.types.is_string(cells.type) else cells
