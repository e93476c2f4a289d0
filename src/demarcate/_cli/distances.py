"""The command `nearest`."""

import hashlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated, Any

from typer import Option

from demarcate._cli import options as o
from demarcate._cli.output import Report, check_destination
from demarcate._cli.preparing import load_unless_built_in
from demarcate._errors import InputError, require_library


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
    as_json: o.Json = False,
) -> None:
    """Find the smallest change to each row that flips its class. Run it again to resume after an interruption."""
    check_destination(output, (".csv", ".parquet"), table, Path(model))
    from demarcate._api.nearest import NearestJob
    from demarcate._cli.dataset import choose_columns, dataset_from
    from demarcate._cli.model_columns import ModelColumns
    from demarcate._cli.models import fit_built_in
    from demarcate._cli.resuming import Parts
    from demarcate._cli.streaming import stream, survey
    from demarcate._files.reading import TableFile, match_column

    report, file = Report(as_json), TableFile(table, target, text or (), decimal)
    loaded = load_unless_built_in(model, trust)
    if loaded is None and target is None:
        raise InputError("A built-in model is fitted on the table, so name the column of classes with --target.")
    options = [target, to, norm, scale, fixed, increase, decrease, whole, limits, time_limit, columns, text, decimal]
    parts = Parts(
        output,
        {"table": _digest(table), "model": model if loaded is None else _digest(Path(model)), "options": options},
        restart,
    )

    known = None if loaded is None else ModelColumns(loaded, file, columns)
    wanted = (
        choose_columns(file, columns)
        if known is None
        else list(dict.fromkeys([*known.names, *filter(None, [file.target])]))
    )
    sample, count = survey(file.batches(wanted))
    classes = None
    if known is None:
        data = dataset_from(sample, str(file.target), bool(columns), report)
        fitted, names = fit_built_in(model.lower(), data.X, data.y, report), list(data.X)
    else:
        fitted, names = loaded, known.names
        classes = (
            None
            if target is None
            else known.dataset(sample, str(file.target), Report(True)).class_names(fitted).get("classes")
        )

    def rows_of(frame: Any) -> Any:
        return frame[names] if known is None else known.rows(frame)

    rows = rows_of(sample)

    def key(name: str) -> Any:
        return rows.columns[names.index(match_column(name, names))]

    rules: dict[str, Any] = {
        "norm": norm,
        "target": to,
        "limits": {key(n): _limit(v) for n, v in _pairs(limits, "--limits")},
    }
    rules["scale"] = (
        scale[0] if scale in (["std"], ["mad"]) else {key(n): v for n, v in _pairs(scale, "--scale")} or None
    )
    for rule, listed in {"fixed": fixed, "increase": increase, "decrease": decrease, "whole": whole}.items():
        rules[rule] = [*map(key, listed or ())]
    if parts.done:
        report.say(f"Resuming after {parts.done:,} finished rows.", resumed=parts.done)
    with _cluster(scheduler):
        job = NearestJob(fitted, rows, rows, time_limit, -1 if scheduler else jobs, {"classes": classes}, **rules)
        try:
            statuses = stream(job, file.batches(wanted), count, parts, rows_of)
        except KeyboardInterrupt:
            report.say(f"{parts.done:,} finished rows are kept in {parts.folder}. Run the same command to resume.")
            raise
    parts.finish()
    counts = ", ".join(f"{number:,} {status}" for status, number in statuses.most_common())
    report.say(f"{job.measure}: {counts or 'no rows were left'}", rows=count, statuses=statuses, measure=job.measure)
    if (reason := job.workers.finder.reason) is not None:
        report.say(f"These points were searched for, with no proof: {reason}.", reason=reason)
    report.wrote(output)
    report.close()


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
        yield
