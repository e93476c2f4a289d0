"""Formats that hold a table record by record: JSON and ARFF."""

import json
import re
from collections.abc import Iterator, Sequence
from itertools import islice
from typing import Any

from demarcate._errors import InputError
from demarcate._files.cells import Cells
from demarcate._files.sources import TableSource, Text, in_batches

_NO_TABLE = (
    'A table in JSON has one record for each row, such as {"age": 31, "paid": true}, on lines of their own or in '
    "one list. If this is a model, pass it with --model."
)


class JsonRecords(TableSource):
    """JSON Lines, or one list of records. Any record may add a column, and a column may mix types."""

    def __init__(self, text: Text) -> None:
        self._text = text
        names: dict[str, None] = {}
        nested: set[str] = set()
        for _, record in self._records():
            names.update(dict.fromkeys(record))
            nested.update(name for name, cell in record.items() if isinstance(cell, list | dict))
        if len(names.keys() - nested) < 2 and (nested or not names):
            raise InputError(f"{text.name} is JSON, but no table. {_NO_TABLE}")
        self.header, self.nested = list(names), nested

    def batches(self, positions: Sequence[int]) -> Iterator[list[Cells]]:
        for batch in in_batches(self._records(), len(self.header)):
            yield [Cells.of([record.get(self.header[position]) for _, record in batch]) for position in positions]

    def place(self, row: int) -> str:
        return next(islice(self._records(), row, None))[0]

    def _records(self) -> Iterator[tuple[str, dict[str, Any]]]:
        for place, value in self._values():
            if not isinstance(value, dict):
                raise InputError(f"{self._text.name} is JSON, but no table: see {place}. {_NO_TABLE}")
            yield place, value

    def _values(self) -> Iterator[tuple[str, Any]]:
        with self._text.open() as file:
            if re.match(r"\s*\[\s*\{", self._text.sample):
                yield from ((f"record {n}", value) for n, value in enumerate(self._parsed(file.read(), 1), 1))
            else:
                yield from ((f"line {n}", self._parsed(line, n)) for n, line in enumerate(file, 1) if line.strip())

    def _parsed(self, text: str, first_line: int) -> Any:
        try:
            return json.loads(text.rstrip())
        except json.JSONDecodeError as error:
            line = first_line + error.lineno - 1
            raise InputError(f"Line {line} of {self._text.name} is no JSON record ({error.msg}). {_NO_TABLE}") from None


class Arff(TableSource):
    """Weka's format, dense or sparse. Nominal attributes are categories, whatever they look like."""

    def __init__(self, text: Text) -> None:
        import arff

        with text.open() as file:
            # The library lacks dates and cuts off the fractions of integers, so such cells are taken as typed.
            content = re.sub(
                r"""(?im)^(\s*@attribute\s+('.*?'|".*?"|\S+)\s+)(date|integer)\b.*""",
                r"\1string",
                file.read(),
            )
        try:
            table = arff.loads(content)
        except arff.ArffException as error:
            raise InputError(f"{text.name} is not ARFF that can be read: {error} Mend it, or save it as CSV.") from None
        self._rows = table["data"]
        self.header = [name for name, _ in table["attributes"]]
        self.categories = [name for name, kind in table["attributes"] if isinstance(kind, list)]

    def batches(self, positions: Sequence[int]) -> Iterator[list[Cells]]:
        for batch in in_batches(self._rows, len(self.header)):
            yield [Cells.of([row[position] for row in batch]) for position in positions]
