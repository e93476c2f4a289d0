"""The columns of a file of nearest points."""

from collections.abc import Collection
from typing import Any

import pandas as pd
import pyarrow as pa

from demarcate._api.modelled import ModelledTable
from demarcate._api.nearest_result import Nearest


class Layout:
    """Names and types that every part shares, whatever its values.

    `sample` has the table's own types, and `long_integers` names its columns that floats would round. Those are held
    fixed, and copied from the table with all their digits.
    """

    def __init__(self, modelled: ModelledTable, sample: pd.DataFrame, long_integers: Collection[Any]) -> None:
        label = pa.int64() if all(type(label) is int for label in modelled.classifier.labels) else pa.string()
        fields = {"row": pa.int64(), "original": label, "label": label, "distance": pa.float64(), "lower": pa.float64()}
        fields |= {"status": pa.string(), "change": pa.string()}
        self._copied: dict[str, Any] = {}
        names = {column.name for column in modelled.schema.columns}
        for column, (key, cells) in zip(modelled.schema.columns, sample.items(), strict=True):
            name = column.name
            while name in fields or (name != column.name and name in names):
                name = f"new {name}"
            if key in long_integers:
                fields[name], self._copied[name] = pa.array(cells.iloc[:0]).type, key
            elif cells.dtype.kind == "M":
                fields[name] = pa.timestamp("ns" if cells.dt.unit == "ns" else "us", cells.dt.tz)
            elif column.categories is not None or cells.dtype.kind == "m":
                fields[name] = pa.string()
            else:
                fields[name] = pa.float64()
        self.schema = pa.schema(fields)

    def table(self, result: Nearest, rows: pd.DataFrame) -> pa.Table:
        """The answers for `rows`, whose index holds their numbers in the file."""
        frame = result.to_frame()
        found = [pd.Series(rows.index), *(cells for _, cells in frame.items())]
        columns = []
        for field, cells in zip(self.schema, found, strict=True):
            if field.name in self._copied:
                cells = rows[self._copied[field.name]].convert_dtypes().mask(frame["label"].isna().to_numpy())
            elif field.type == pa.string():
                cells = cells.astype(object).map(str, na_action="ignore").astype(object)
            columns.append(pa.array(cells, from_pandas=True).cast(field.type, safe=field.type != pa.float64()))
        return pa.table(columns, schema=self.schema)
