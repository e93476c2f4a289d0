"""The commands `check` and `report`."""

from pathlib import Path
from typing import Annotated, Any

from typer import Option

import demarcate as dm
from demarcate._cli import options as o
from demarcate._cli.output import Report
from demarcate._cli.source import Source
from demarcate._files.writing import check_destination, replacing

_VERDICTS = {True: "holds", False: "fails", None: "undecided"}
_STATUSES = {"holds": 0, "fails": 3, "undecided": 4}
"""1 and 2 stand for bad input, in every command."""
_MOST_ROWS_LISTED = 100

Labels = Annotated[
    str | None, Option("--target", "-t", metavar="COLUMN", help="The column of classes; a built-in model needs it.")
]
Monotone = Annotated[
    list[str] | None,
    Option(metavar="COLUMN[:decrease][=CLASS]...", help="A rise, or a fall, that must never lose the class."),
]
To = Annotated[str | None, Option(metavar="CLASS", help="The class for each --monotone that names none.")]
Against = Annotated[str | None, Option(metavar="NAME|FILE", help="An earlier model, to compare with.")]
TimeLimit = Annotated[float | None, Option(metavar="SECONDS", help="The most time for one question.")]


def check(
    table: o.Table,
    model: o.Model = "logistic",
    target: Labels = None,
    flips: Annotated[
        list[str] | None,
        Option(metavar="COLUMN|A,B...", help="Columns that alone, or together, must never change a decision."),
    ] = None,
    monotone: Monotone = None,
    to: To = None,
    against: Against = None,
    by: Annotated[list[str] | None, Option(metavar="COLUMN...", help="Groups to count the rows of --flips by.")] = None,
    time_limit: TimeLimit = None,
    columns: o.Columns = None,
    trust: o.Trust = False,
    text: o.Text = None,
    decimal: o.Decimal = None,
    header: o.Header = None,
    as_json: o.Json = False,
) -> int:
    """Prove what a model never does. The status is 0 if all holds, 3 if anything fails, and 4 if undecided."""
    if not (flips or monotone or against):
        raise dm.InputError("There is nothing to check. Pass --flips, --monotone or --against.")
    if by and not flips:
        raise dm.InputError("--by groups the rows of --flips, so pass that too.")
    from demarcate._cli.reviewed import Reviewed

    said, source = Report(as_json), Source(table, target, text, decimal, header)
    under = Reviewed(source, model, against, trust, columns, said, also=by or ())
    flipped = [under.keys(group) for group in flips or ()]
    trends, settings = under.trends(monotone, to), _settings(under.classes, time_limit)
    findings = [dm.flips(under.model, under.X, keys, by=under.groups(by), **settings) for keys in flipped]
    findings += [
        dm.monotone(under.model, under.X, key, target=label, direction=direction, **settings)
        for key, label, direction in trends
    ]
    findings += [] if against is None else [dm.diff(under.earlier, under.model, under.X, **settings)]
    for finding in findings:
        first, *details = finding.describe().splitlines()
        for line in (f"{_VERDICTS[finding.holds].upper()}: {first}", *(f"    {line}" for line in details)):
            said.say(line)
    verdicts = {_VERDICTS[finding.holds] for finding in findings}
    verdict = next(each for each in ("fails", "undecided", "holds") if each in verdicts)
    said.say("", verdict=verdict, rows=len(under.X), findings=[_facts(finding, under.X) for finding in findings])
    said.close()
    return _STATUSES[verdict]


def report(
    table: o.Table,
    output: Annotated[Path, Option("--output", "-o", metavar="FILE", help="An HTML file to write.")],
    model: o.Model = "logistic",
    target: Labels = None,
    protected: Annotated[
        list[str] | None, Option(metavar="COLUMN...", help="Columns that alone should never change a decision.")
    ] = None,
    monotone: Monotone = None,
    to: To = None,
    against: Against = None,
    time_limit: TimeLimit = None,
    columns: o.Columns = None,
    jobs: o.Jobs = None,
    trust: o.Trust = False,
    text: o.Text = None,
    decimal: o.Decimal = None,
    header: o.Header = None,
    as_json: o.Json = False,
) -> None:
    """Write a review of a model as one offline page."""
    check_destination(output, (".html",), table)
    from demarcate._cli.reviewed import Reviewed

    said = Report(as_json)
    under = Reviewed(Source(table, target, text, decimal, header), model, against, trust, columns, said, sampled=True)
    trends = under.trends(monotone, to)
    if len({key for key, _, _ in trends}) < len(trends):
        raise dm.InputError("A report takes each column once in --monotone. Use demarcate check for more.")
    review = dm.report(
        under.model,
        under.X,
        under.y,
        protected=[key for name in protected or () for key in under.keys(name)],
        monotone={key: (label, direction) for key, label, direction in trends},
        against=under.earlier,
        n_jobs=jobs,
        **_settings(under.classes, time_limit),
    )
    with replacing(output) as scratch:
        review.save(scratch)
    for sentence in review.summary:
        said.say(sentence)
    examined = under.X.iloc[review.rows]
    said.say("", summary=review.summary, findings=[_facts(finding, examined) for finding in review.findings.values()])
    said.wrote(output)
    said.say(f"It holds: {review.contents}", contents=review.contents)
    said.close()


def _settings(classes: Any, time_limit: float | None) -> dict[str, Any]:
    return {"classes": classes} | ({} if time_limit is None else {"time_limit": time_limit})


def _facts(finding: Any, X: Any) -> dict[str, Any]:
    """Rows go by their numbers in the file."""
    facts = {name: getattr(finding, name) for name in ("kind", "question", "columns", "holds", "reason")}
    facts |= {"verdict": _VERDICTS[finding.holds], "description": finding.describe(), "witness": None}
    facts |= {"count": finding.rows.sum(), "first_rows": X.index[finding.rows][:_MOST_ROWS_LISTED]}
    facts |= {"rows_with_gaps": finding.gaps.sum(), "rows_undecided": finding.undecided.sum()}
    facts["changes"] = [{"from": old, "to": new, "count": count} for (old, new), count in finding.changes.items()]
    facts["segments"] = [{"text": each.text, "share": each.share} for each in finding.segments]
    if finding.witness is not None:
        row = None if finding.witness_row is None else X.index[finding.witness_row]
        points = finding.witness.astype(object).where(finding.witness.notna(), None).to_dict("records")
        facts["witness"] = {"points": points, "labels": finding.witness_labels, "row": row}
    return facts
