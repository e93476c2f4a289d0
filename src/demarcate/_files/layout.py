"""The columns of a file of nearest points."""

import pandas as pd
import pyarrow as pa

from demarcate._api.nearest import NearestJob
from demarcate._api.nearest_result import Nearest
from demarcate._files.survey import Survey


class Layout:
    """Names and types that every part shares, whatever its values.

    Row ids, and integers that floats would round, are copied from the table. A job in format 1 has no `probability`.
    """

    def __init__(self, job: NearestJob, survey: Survey, stored_format: int) -> None:
        label = pa.int64() if all(type(label) is int for label in job.modelled.classifier.labels) else pa.string()
        summary = {"route": pa.int64()} if job.wishes.count > 1 else {}
        summary |= {"original": label, "label": label, "distance": pa.float64(), "lower": pa.float64()}
        summary |= {"status": pa.string(), "change": pa.string()}
        summary |= {"probability": pa.float64()} if stored_format > 1 else {}
        self._summary, self._names = list(summary), survey.names
        self._columns = [*survey.ids, *survey.names]
        self._copied = {*survey.ids, *survey.long_integers}
        columns = dict(zip(survey.names, job.modelled.schema.columns, strict=True))
        titles = {name: columns[name].name if name in columns else name for name in self._columns}
        fields = {"row": pa.int64(), **summary}
        for name, title in titles.items():
            while title in fields or (title != titles[name] and title in titles.values()):
                title = f"new {title}"
            cells = survey.sample[name]
            if name in survey.file.long_integers:
                fields[title] = pa.array(cells.iloc[:0]).type
            elif cells.dtype.kind == "M":
                fields[title] = pa.timestamp("ns" if cells.dt.unit == "ns" else "us", cells.dt.tz)
            elif cells.dtype.kind not in "iuf" or (name in columns and columns[name].categories is not None):
                fields[title] = pa.string()
            else:
                fields[title] = pa.float64()
        self.schema = pa.schema(fields)

    def table(self, result: Nearest, rows: pd.DataFrame) -> pa.Table:
        """The answers for `rows`, whose index holds their numbers in the file."""
        frame = result.to_frame()
        summary = frame.iloc[:, : -len(self._names)].reindex(columns=self._summary)
        points = frame.iloc[:, -len(self._names) :].set_axis(self._names, axis=1)
        found = [pd.Series(frame.index), *(summary[name] for name in self._summary)]
        found += [rows[name].loc[frame.index] if name in self._copied else points[name] for name in self._columns]
        return pa.table([*map(_as_type, found, self.schema.types)], schema=self.schema)


def _as_type(cells: pd.Series, kind: pa.DataType) -> pa.Array:
    if kind == pa.string() and pd.api.types.infer_dtype(cells) != "string":
        codes, distinct = cells.factorize()
        return pa.array(map(str, distinct.astype(object)), kind).take(pa.array(codes, mask=codes < 0))
    return pa.array(cells, from_pandas=True).cast(kind, safe=kind != pa.float64())
