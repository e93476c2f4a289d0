"""Formats that give each column's type: Parquet and libsvm."""

import io
from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from demarcate._errors import InputError, LimitError
from demarcate._files.sources import BATCH_CELLS, TableSource, Text

_MOST_FEATURES, _FEWEST_ROWS = 10_000, 2000


class Parquet(TableSource):
    def __init__(self, path: Path) -> None:
        import pyarrow.parquet

        self._open = partial(pyarrow.parquet.ParquetFile, path)
        with self._open() as file:
            schema = file.schema_arrow
        index = (schema.pandas_metadata or {}).get("index_columns", [])
        self.header = [name for name in schema.names if name not in index]
        stored = {field.name: getattr(field.type, "storage_type", field.type) for field in schema}
        self.nested = [name for name in self.header if pa.types.is_nested(stored[name])]

    def batches(self, positions: Sequence[int]) -> Iterator[list[Any]]:
        names = [self.header[position] for position in positions]
        with self._open() as file:
            for batch in file.iter_batches(columns=names):
                yield [batch[name] for name in names]


class Libsvm(TableSource):
    """The classes are `label`, and a feature is named by its index."""

    def __init__(self, text: Text) -> None:
        from sklearn.datasets import load_svmlight_file

        try:
            with text.open() as lines:
                self._rows, self._labels = load_svmlight_file(io.BytesIO(lines.read().encode()), zero_based=True)
        except (ValueError, OverflowError) as error:
            raise InputError(
                f"{text.name} is not libsvm that can be read ({error}). Each line needs one label, and then pairs "
                "such as 3:0.5 in rising order."
            ) from None
        first = 0 if (self._rows.indices == 0).any() else 1
        self._rows = self._rows[:, first:]
        if (width := self._rows.shape[1]) > _MOST_FEATURES:
            raise LimitError(
                f"{text.name} has {width:,} features, and the limit for a file is {_MOST_FEATURES:,}. In Python, pass "
                "the sparse matrix from sklearn.datasets.load_svmlight_file."
            )
        self.header = [*(f"column {first + n}" for n in range(width)), "label"]

    def batches(self, positions: Sequence[int]) -> Iterator[list[Any]]:
        labels = pa.array(self._labels)
        if (self._labels % 1 == 0).all():
            labels = labels.cast(pa.int64())
        step = max(BATCH_CELLS // len(self.header), _FEWEST_ROWS)
        for start in range(0, len(labels), step):
            stored = self._rows[start : start + step].tocoo()
            features = np.full(stored.shape[::-1], self.absent)
            features[stored.col, stored.row] = stored.data
            columns = [*features, labels[start : start + step]]
            yield [pa.array(columns[position]) for position in positions]
