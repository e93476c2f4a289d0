"""Run `nearest` over a table of any length."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any

import numpy as np
import pandas as pd

from demarcate._api.nearest import NearestJob
from demarcate._api.pacing import Pace
from demarcate._errors import InputError
from demarcate._files.layout import Layout
from demarcate._files.parts import Parts
from demarcate._files.reading import TableFile
from demarcate._progress import progress

SAMPLE_ROWS = 100_000
_MOST_CATEGORIES = 10_000
_SECONDS_PER_PART = 2.0
_ALWAYS_KEPT = -1.0


def survey(file: TableFile, columns: Sequence[str] | None) -> tuple[pd.DataFrame, int]:
    """Read the whole table: for a sample that has every category, its length, and any error in it."""
    while True:
        revisions = file.revisions
        sample, count = _sampled(file.batches(columns))
        if not count:
            raise InputError(f"{file.path.name} has a header but no rows.")
        if file.revisions == revisions:
            return sample, count


def _sampled(batches: Iterable[pd.DataFrame]) -> tuple[pd.DataFrame, int]:
    generator, count = np.random.default_rng(0), 0
    sample, keys = pd.DataFrame(), np.empty(0)
    seen: dict[str, set[Any]] = {}
    with progress("Reading the table") as report:
        for batch in batches:
            own = generator.random(len(batch))
            own[np.flatnonzero(np.isinf(batch.select_dtypes("floating")).any(axis=1))[:1]] = _ALWAYS_KEPT
            for name in batch.select_dtypes(exclude=["number", "datetime", "datetimetz"]):
                if len(known := seen.setdefault(name, set())) < _MOST_CATEGORIES:
                    new = (~batch[name].duplicated() & batch[name].notna() & ~batch[name].isin(known)).to_numpy()
                    own[new] = _ALWAYS_KEPT
                    known.update(batch[name][new])
            sample, keys, count = pd.concat([sample, batch]) if count else batch, np.r_[keys, own], count + len(batch)
            kept = np.sort(np.argsort(keys)[:SAMPLE_ROWS])
            sample, keys = sample.iloc[kept], keys[kept]
            report(None)
    return sample, count


def stream(
    job: NearestJob,
    batches: Iterable[pd.DataFrame],
    count: int,
    parts: Parts,
    layout: Layout,
    rows_of: Callable[[pd.DataFrame], pd.DataFrame],
) -> None:
    """Solve the rows that `parts` lacks, in parts that take a few seconds each."""
    pace = Pace(_SECONDS_PER_PART, 2 * job.workers.count, SAMPLE_ROWS)
    with progress("Finding nearest points") as report:
        for batch in _among(batches, parts.missing(count)):
            for part in pace.parts(len(batch)):
                chunk = batch.iloc[part]
                result = job.run(job.modelled.with_rows(rows_of(chunk), "the table"), quietly=True)
                parts.add(layout.table(result, chunk))
                report(parts.done / count)


def _among(batches: Iterable[pd.DataFrame], wanted: Sequence[range]) -> Iterator[pd.DataFrame]:
    """The runs of rows whose numbers are wanted."""
    for batch in batches:
        yield from (batch.loc[rows.start : rows.stop - 1] for rows in wanted)
