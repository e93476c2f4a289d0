"""The verb `nearest_file`: `nearest` for a table of any length, which resumes where it was interrupted."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd

from demarcate._api.pacing import Pace
from demarcate._domain.domain import Domain
from demarcate._files.formats import FORMATS
from demarcate._files.identity import file_digest, model_digest, value_digest
from demarcate._files.jobs import FileJob
from demarcate._files.layout import Layout
from demarcate._files.model_columns import ModelColumns
from demarcate._files.parts import Parts, open_parts
from demarcate._files.reading import TableFile
from demarcate._files.survey import SAMPLE_ROWS, Survey
from demarcate._files.writing import check_destination
from demarcate._progress import progress

_SECONDS_PER_PART = 2.0


@dataclass(frozen=True)
class NearestFile:
    """What `nearest_file` wrote.

    Attributes
    ----------
    path, rows : the file, and how many rows of the table it answers
    statuses : how many of them have each status, on their first route
    resumed : how many an earlier run had finished
    held : the columns that were held fixed because floats would round their integers
    domain, measure, reason : as for `Nearest`
    """

    path: Path
    rows: int
    statuses: Counter[str]
    resumed: int
    held: list[str]
    domain: Domain
    measure: str
    reason: str | None


def nearest_file(
    model: Any,
    table: str | Path,
    destination: str | Path,
    *,
    restart: bool = False,
    columns: Sequence[str] | None = None,
    text: Sequence[str] = (),
    decimal: str | None = None,
    header: bool | None = None,
    **options: Any,
) -> NearestFile:
    """Write the nearest point of every row of a table file, which need not fit in memory, to CSV or Parquet.

    Finished rows are kept in the folder `DESTINATION.partial`, so the same call resumes after an interruption.

    Parameters
    ----------
    table : a table file, such as CSV, Parquet or Excel
    restart : discard the rows of an interrupted run
    columns : the model's columns in its order, if it does not know their names; by default all
    text : columns to read as categories, exactly as typed
    decimal, header : the decimal mark, and whether there is a header, where the file leaves those open
    options : as for `nearest`; `data` is by default a sample of the table, and the domain that of all of it
    """
    table, destination = Path(table), Path(destination)
    check_destination(destination, FORMATS, table)
    file = TableFile(table, None, text, decimal, header)
    known = ModelColumns(model, file, columns, options.get("output"))
    survey = Survey.for_streaming(file, known.wanted).for_model(known.names, known)
    job = FileJob(model, survey, options)
    settings = {name: value for name, value in options.items() if name != "n_jobs"}
    note = {"table": file_digest(table), "model": model_digest(job.usual.modelled), "header": header}
    note["options"] = value_digest([settings, columns, list(text), decimal])
    with open_parts(destination, note, restart) as parts:
        return write_nearest(job, parts)


def write_nearest(file_job: FileJob, parts: Parts, recovered: Callable[[Parts], None] | None = None) -> NearestFile:
    """Solve the rows that `parts` lacks, a few seconds' worth at a time. `recovered` is called before the first."""
    job, survey = file_job.usual, file_job.survey
    layout = Layout(job, survey, parts.format)
    parts.recover(layout.schema, survey.count)
    if recovered is not None:
        recovered(parts)
    resumed, pace = parts.done, Pace(_SECONDS_PER_PART, 2 * job.workers.count, SAMPLE_ROWS)
    reason = None
    with progress("Finding nearest points") as report:
        for batch, runs in _among(survey.batches(), parts.missing(survey.count)):
            job = file_job.for_batch(batch)
            for chunk in (run.iloc[part] for run in runs for part in pace.parts(len(run))):
                result = job.run(job.modelled.with_rows(survey.rows(chunk), "the table"), quietly=True)
                parts.add(layout.table(result, chunk))
                reason = reason or result.reason
                report(parts.done / survey.count)
    parts.finish(survey.count)
    return NearestFile(
        parts.output, survey.count, parts.statuses, resumed, survey.long_integers, job.domain, str(job.costs), reason
    )


def _among(
    batches: Iterable[pd.DataFrame], wanted: Sequence[range]
) -> Iterator[tuple[pd.DataFrame, list[pd.DataFrame]]]:
    """The batches that hold rows whose numbers are wanted, each with the runs of those."""
    for batch in batches:
        if runs := [run for rows in wanted if len(run := batch.loc[rows.start : rows.stop - 1])]:
            yield batch, runs
