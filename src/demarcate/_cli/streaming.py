"""Run `nearest` over a table of any length."""

import time
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from demarcate._api.nearest import NearestJob
from demarcate._api.nearest_result import Nearest
from demarcate._cli.resuming import Parts
from demarcate._errors import InputError
from demarcate._progress import progress

SAMPLE_ROWS = 100_000
_MOST_CATEGORIES = 10_000
_SECONDS_PER_PART = 2.0


def survey(batches: Iterable[pd.DataFrame]) -> tuple[pd.DataFrame, int]:
    """Read the whole table once: for a sample that has every category, its length, and any error in it."""
    generator, count = np.random.default_rng(0), 0
    sample, keys = pd.DataFrame(), np.empty(0)
    seen: dict[str, set[Any]] = {}
    with progress("Reading the table") as report:
        for batch in batches:
            batch.index += count - batch.index[0] if len(batch) else 0
            own = generator.random(len(batch))
            for name in batch.select_dtypes(exclude="number"):
                if len(known := seen.setdefault(name, set())) < _MOST_CATEGORIES:
                    new = (~batch[name].duplicated() & batch[name].notna() & ~batch[name].isin(known)).to_numpy()
                    own[new] = -1
                    known.update(batch[name][new])
            sample, keys, count = pd.concat([sample, batch]) if count else batch, np.r_[keys, own], count + len(batch)
            kept = np.sort(np.argsort(keys)[:SAMPLE_ROWS])
            sample, keys = sample.iloc[kept], keys[kept]
            report(None)
    if not count:
        raise InputError("The table has a header but no rows.")
    return sample, count


def stream(
    job: NearestJob, batches: Iterable[pd.DataFrame], count: int, parts: Parts, rows_of: Callable[..., Any]
) -> Counter[str]:
    """Solve the rows that `parts` lacks, in parts that take a few seconds each. Returns their statuses."""
    statuses: Counter[str] = Counter()
    size = 2 * job.workers.count
    with progress("Finding nearest points") as report:
        for batch in _after(batches, parts.done):
            while len(batch):
                started, chunk, batch = time.monotonic(), batch[:size], batch[size:]
                result = job.run(job.problem.with_rows(rows_of(chunk), "the table"), quietly=True)
                parts.add(_as_table(result, parts.done))
                statuses.update(result.status.tolist())
                report(parts.done / count)
                growth = min(_SECONDS_PER_PART / (time.monotonic() - started), 4)
                size = max(min(int(size * growth), SAMPLE_ROWS), 2 * job.workers.count)
    return statuses


def _after(batches: Iterable[pd.DataFrame], done: int) -> Iterator[pd.DataFrame]:
    for batch in batches:
        yield batch[done:]
        done = max(done - len(batch), 0)


def _as_table(result: Nearest, before: int) -> pa.Table:
    """Every part has the same column types, whatever its values."""
    frame, schema = result.to_frame(), result._problem.schema
    whole_labels = all(type(label) is int for label in result._problem.classifier.labels)
    numeric = [False, False, True, True, False, False, *(column.categories is None for column in schema.columns)]
    columns = [pa.array(np.arange(len(frame)) + before + 1)]
    for place, is_number in enumerate(numeric):
        cells = frame.iloc[:, place]
        if is_number or (place < 2 and whole_labels):
            columns.append(pa.array(cells, from_pandas=True).cast(pa.float64() if is_number else pa.int64()))
        else:
            columns.append(pa.array(cells.astype(object).map(str, na_action="ignore"), pa.string(), from_pandas=True))
    return pa.table(columns, names=["row", *("new row" if name == "row" else name for name in frame)])
