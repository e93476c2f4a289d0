"""The command `nearest`."""

from collections.abc import Iterator
from concurrent.futures import CancelledError
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Option

from demarcate._cli import options as o
from demarcate._cli.output import Report
from demarcate._cli.preparing import is_built_in, prepare_streaming
from demarcate._cli.requests import Request
from demarcate._cli.source import Source
from demarcate._errors import InputError, listing, require_library
from demarcate._files.writing import check_destination

if TYPE_CHECKING:
    from demarcate._domain.domain import Domain
    from demarcate._files.parts import Parts
    from demarcate._files.streaming import NearestFile


def _columns(purpose: str) -> Any:
    return Option(metavar="COLUMN...", help=f"Columns that {purpose}.")


def nearest(
    table: o.Table,
    output: Annotated[Path, Option("--output", "-o", metavar="FILE", help="A CSV or Parquet file to write.")],
    model: o.Model = "logistic",
    target: Annotated[
        str | None, Option("--target", "-t", metavar="COLUMN", help="The column of classes, to fit a built-in model.")
    ] = None,
    to: Annotated[str | None, Option(metavar="CLASS", help="The class to reach; by default any other.")] = None,
    domain: o.Domain = None,
    norm: Annotated[str | None, Option(metavar="1|2|inf", help="How changes add up; by default 1.")] = None,
    scale: Annotated[
        list[str] | None, Option(metavar="std|mad|SIZE|COLUMN=SIZE...", help="The change that costs 1; by default std.")
    ] = None,
    threshold: Annotated[
        float | None, Option(metavar="P", help="The probability that the new class must have.")
    ] = None,
    count: Annotated[int | None, Option(min=1, metavar="N", help="How many routes to find for each row.")] = None,
    max_changes: Annotated[int | None, Option(min=1, metavar="N", help="How many columns may change.")] = None,
    fixed: Annotated[list[str] | None, _columns("may not change")] = None,
    movable: Annotated[list[str] | None, _columns("alone may change")] = None,
    increase: Annotated[list[str] | None, _columns("may only rise")] = None,
    decrease: Annotated[list[str] | None, _columns("may only fall")] = None,
    whole: Annotated[list[str] | None, _columns("must end on whole numbers")] = None,
    limits: Annotated[
        list[str] | None,
        Option(metavar="COLUMN=LOW:HIGH|A,B...", help="Ranges or allowed categories; LOW:HIGH for all."),
    ] = None,
    step: Annotated[list[str] | None, Option(metavar="COLUMN=SIZE...", help="Change in multiples of this.")] = None,
    one_hot: Annotated[
        list[str] | None, Option(metavar="A,B,C...|none", help="Groups of 0/1 columns, in place of those found.")
    ] = None,
    rule: o.Rule = None,
    time_limit: Annotated[float | None, Option(metavar="SECONDS", help="The most time for one row.")] = None,
    jobs: o.Jobs = None,
    scheduler: Annotated[str | None, Option(metavar="ADDRESS", help="A Dask scheduler to run on.")] = None,
    restart: Annotated[bool, Option("--restart", help="Discard the rows of an interrupted run.")] = False,
    columns: o.Columns = None,
    trust: o.Trust = False,
    text: o.Text = None,
    decimal: o.Decimal = None,
    header: o.Header = None,
    as_json: o.Json = False,
) -> None:
    """Find the smallest change to each row that flips its class. Run it again to resume after an interruption."""
    check_destination(output, (".csv", ".parquet"), table, Path(model))
    from demarcate._files.jobs import FileJob
    from demarcate._files.parts import open_parts, stored_format
    from demarcate._files.streaming import write_nearest

    request = Request(
        to=to, norm=norm, scale=scale, fixed=fixed, increase=increase, decrease=decrease, whole=whole, limits=limits,
        time_limit=time_limit, domain=domain, threshold=threshold, count=count, max_changes=max_changes,
        movable=movable, step=step, one_hot=one_hot, rules=rule,
    )  # fmt: skip
    # A job in format 1 read dates and booleans as text.
    version = stored_format(output, restart)
    options = request.options(version) | {"n_jobs": -1 if scheduler else jobs}
    report, source = Report(as_json), Source(table, target, text, decimal, header, only_numbers=version == 1)
    survey, fitted, classes = prepare_streaming(source, model, trust, columns, report, first_format=version == 1)
    note = {"format": version, **_note(source, model, request.stored(version, target, [columns, text, decimal]))}
    with open_parts(output, note, restart) as parts, _cluster(scheduler):
        job = FileJob(fitted, survey, options | {"classes": classes})
        _describe_domain(job.usual.domain, report)
        try:
            written = write_nearest(job, parts, lambda parts: _describe_stored(parts, report))
        except KeyboardInterrupt:
            report.say(f"{parts.done:,} finished rows are kept in {parts.folder}. Run the same command to resume.")
            raise
    _describe(written, report)
    report.close()


def _note(source: Source, model: str, options: Any) -> dict[str, Any]:
    """All that the answers depend on, for `job.json`."""
    from demarcate._files.identity import file_digest

    note = {"table": file_digest(source.path), "model": model, "options": options, "header": source.header}
    if is_built_in(model):
        return note
    weights = Path(f"{model}.data")  # where ONNX keeps large tensors
    return note | {"model": file_digest(Path(model)), "weights": file_digest(weights) if weights.is_file() else None}


def _describe_domain(domain: "Domain", report: Report) -> None:
    facts = {str(key): str(column) for key, column in domain.items()}
    report.say(domain.summary(), domain=facts, one_hot=[*domain.one_hot, *domain.one_hot_or_none])


def _describe_stored(parts: "Parts", report: Report) -> None:
    if parts.rejected:
        line = f"{parts.rejected:,} stored parts are damaged, overlap or have other columns, and are done again."
        report.say(line, rejected_parts=parts.rejected)
    if parts.done:
        rules = ", under the defaults that this job began with" * (parts.format == 1)
        report.say(f"Resuming after {parts.done:,} finished rows{rules}.", resumed=parts.done)


def _describe(written: "NearestFile", report: Report) -> None:
    if written.held:
        report.say(f"Held {listing(written.held)} fixed: floats would round its integers above 2⁵³.", held=written.held)
    counts = ", ".join(f"{number:,} {status}" for status, number in written.statuses.most_common())
    report.say(f"{written.measure}: {counts}", rows=written.rows, statuses=written.statuses, measure=written.measure)
    if written.reason is not None:
        report.say(f"These points were searched for, with no proof: {written.reason}.", reason=written.reason)
    report.wrote(written.path)


@contextmanager
def _cluster(address: str | None) -> Iterator[None]:
    if address is None:
        yield
        return
    import joblib

    distributed = require_library("distributed", "dask")
    with distributed.Client(address, timeout=10), joblib.parallel_config(backend="dask"):
        try:
            yield
        except (distributed.KilledWorker, CancelledError) as error:
            raise InputError(f"The cluster failed ({error}). Run the same command to resume.") from error
