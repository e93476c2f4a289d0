"""The command `nearest`."""

import hashlib
from collections.abc import Callable, Iterator
from concurrent.futures import CancelledError
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated, Any

from typer import Option

from demarcate._cli import options as o
from demarcate._cli.output import Report, check_destination
from demarcate._cli.preparing import load_unless_built_in
from demarcate._cli.source import Source
from demarcate._errors import InputError, listing, require_library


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
    from demarcate._api.nearest import NearestJob
    from demarcate._cli.survey import Survey
    from demarcate._files.layout import Layout
    from demarcate._files.parts import open_parts
    from demarcate._files.streaming import stream

    report = Report(as_json)
    file = Source(table, target, text, decimal, header).open(report)
    loaded = load_unless_built_in(model, trust)
    if loaded is None and target is None:
        raise InputError("A built-in model is fitted on the table, so name the column of classes with --target.")
    options = [target, to, norm, scale, fixed, increase, decrease, whole, limits, time_limit, columns, text, decimal]
    note = {"table": _digest(table), "model": model, "options": options, "header": header}
    if loaded is not None:
        weights = Path(f"{model}.data")  # where ONNX keeps large tensors
        note |= {"model": _digest(Path(model)), "weights": _digest(weights) if weights.is_file() else None}

    with open_parts(output, note, restart) as parts:
        survey = Survey(file, model, loaded, columns, report)
        if survey.long_integers:
            held = survey.long_integers
            report.say(f"Held {listing(held)} fixed: floats would round its integers above 2⁵³.", held=held)
        listed = {
            "fixed": [*(fixed or ()), *survey.long_integers],
            "increase": increase,
            "decrease": decrease,
            "whole": whole,
        }
        rules = {"norm": norm, "target": to, **_column_rules(survey.key, scale, limits, listed)}
        rows, count = survey.rows(survey.sample), survey.count
        with _cluster(scheduler):
            job = NearestJob(survey.model, rows, rows, time_limit, -1 if scheduler else jobs, survey.naming, **rules)
            layout = Layout(job.modelled, survey.sample[survey.names], survey.long_integers)
            parts.recover(layout.schema, count)
            if parts.rejected:
                line = (
                    f"{parts.rejected:,} stored parts are damaged, overlap or have other columns, and are done again."
                )
                report.say(line, rejected_parts=parts.rejected)
            if parts.done:
                report.say(f"Resuming after {parts.done:,} finished rows.", resumed=parts.done)
            try:
                stream(job, file.batches(survey.columns), count, parts, layout, survey.rows)
            except KeyboardInterrupt:
                report.say(f"{parts.done:,} finished rows are kept in {parts.folder}. Run the same command to resume.")
                raise
        parts.finish(count)
    counts = ", ".join(f"{number:,} {status}" for status, number in parts.statuses.most_common())
    report.say(f"{job.measure}: {counts}", rows=count, statuses=parts.statuses, measure=job.measure)
    if (reason := job.workers.finder.reason) is not None:
        report.say(f"These points were searched for, with no proof: {reason}.", reason=reason)
    report.wrote(output)
    report.close()


def _column_rules(
    key: Callable[[str], Any], scale: list[str] | None, limits: list[str] | None, listed: dict[str, list[str] | None]
) -> dict[str, Any]:
    """The library's arguments from the options that name columns."""
    rules: dict[str, Any] = {rule: [*map(key, names or ())] for rule, names in listed.items()}
    rules["limits"] = {key(name): _limit(value) for name, value in _pairs(limits, "--limits")}
    if scale in (["std"], ["mad"]):
        return rules | {"scale": scale[0]}
    return rules | {"scale": {key(name): value for name, value in _pairs(scale, "--scale")} or None}


def _digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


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
