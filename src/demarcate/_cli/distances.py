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
from demarcate._cli.source import Source
from demarcate._errors import InputError, listing, require_library
from demarcate._files.writing import check_destination

if TYPE_CHECKING:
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
    norm: Annotated[str, Option(metavar="1|2|inf", help="How changes add up.")] = "2",
    scale: Annotated[
        list[str] | None, Option(metavar="std|mad|COLUMN=SIZE...", help="The change that costs 1.")
    ] = None,
    fixed: Annotated[list[str] | None, _columns("may not change")] = None,
    increase: Annotated[list[str] | None, _columns("may only rise")] = None,
    decrease: Annotated[list[str] | None, _columns("may only fall")] = None,
    whole: Annotated[list[str] | None, _columns("must end on whole numbers")] = None,
    limits: Annotated[
        list[str] | None, Option(metavar="COLUMN=LOW:HIGH|A,B...", help="Ranges, or allowed categories.")
    ] = None,
    time_limit: Annotated[float | None, Option(metavar="SECONDS", help="The most time for one row.")] = None,
    jobs: Annotated[int | None, Option("--jobs", "-j", metavar="N", help="Threads, or -1 for all cores.")] = None,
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
    from demarcate._files.parts import open_parts
    from demarcate._files.streaming import prepare_job, write_nearest

    report, source = Report(as_json), Source(table, target, text, decimal, header)
    options: dict[str, Any] = {
        "norm": norm,
        "target": to,
        "time_limit": time_limit,
        "n_jobs": -1 if scheduler else jobs,
    }
    options |= {"fixed": fixed, "increase": increase, "decrease": decrease, "whole": whole}
    options |= {"scale": _scale(scale), "limits": {name: _limit(each) for name, each in _pairs(limits, "--limits")}}
    typed = [target, to, norm, scale, fixed, increase, decrease, whole, limits, time_limit, columns, text, decimal]
    survey, fitted, classes = prepare_streaming(source, model, trust, columns, report)
    with open_parts(output, _note(source, model, typed), restart) as parts, _cluster(scheduler):
        job = prepare_job(fitted, survey, options | {"classes": classes})
        try:
            written = write_nearest(job, survey, parts, lambda parts: _describe_stored(parts, report))
        except KeyboardInterrupt:
            report.say(f"{parts.done:,} finished rows are kept in {parts.folder}. Run the same command to resume.")
            raise
    _describe(written, report)
    report.close()


def _note(source: Source, model: str, options: list[Any]) -> dict[str, Any]:
    """All that the answers depend on, for `job.json`."""
    from demarcate._files.identity import file_digest

    note = {"table": file_digest(source.path), "model": model, "options": options, "header": source.header}
    if is_built_in(model):
        return note
    weights = Path(f"{model}.data")  # where ONNX keeps large tensors
    return note | {"model": file_digest(Path(model)), "weights": file_digest(weights) if weights.is_file() else None}


def _describe_stored(parts: "Parts", report: Report) -> None:
    if parts.rejected:
        line = f"{parts.rejected:,} stored parts are damaged, overlap or have other columns, and are done again."
        report.say(line, rejected_parts=parts.rejected)
    if parts.done:
        report.say(f"Resuming after {parts.done:,} finished rows.", resumed=parts.done)


def _describe(written: "NearestFile", report: Report) -> None:
    if written.held:
        report.say(f"Held {listing(written.held)} fixed: floats would round its integers above 2⁵³.", held=written.held)
    counts = ", ".join(f"{number:,} {status}" for status, number in written.statuses.most_common())
    report.say(f"{written.measure}: {counts}", rows=written.rows, statuses=written.statuses, measure=written.measure)
    if written.reason is not None:
        report.say(f"These points were searched for, with no proof: {written.reason}.", reason=written.reason)
    report.wrote(written.path)


def _scale(settings: list[str] | None) -> Any:
    return settings[0] if settings in (["std"], ["mad"]) else dict(_pairs(settings, "--scale")) or None


def _pairs(settings: list[str] | None, option: str) -> list[tuple[str, str]]:
    if wrong := [setting for setting in settings or () if "=" not in setting]:
        raise InputError(f"{option} takes COLUMN=…, not {wrong[0]!r}.")
    return [setting.rpartition("=")[::2] for setting in settings or ()]


def _limit(text: str) -> Any:
    return [end or None for end in text.split(":")] if ":" in text else text.split(",")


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
