"""The commands `separable` and `perceptron`."""

import warnings
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Option

import demarcate as dm
from demarcate._cli import options as o
from demarcate._cli.output import PICTURES, Report
from demarcate._cli.source import Source
from demarcate._errors import listing, require_choice
from demarcate._files.writing import check_destination, replacing

if TYPE_CHECKING:
    from demarcate._cli.dataset import Dataset

Used = Annotated[
    list[str] | None, Option("--features", "-f", metavar="COLUMN...", help="Columns to use; by default all.")
]
Positive = Annotated[str | None, Option(metavar="CLASS", help="Set this class against all the others.")]
DropGaps = Annotated[bool, Option("--drop-gaps", help="Leave out rows with a missing value.")]


def separable(
    table: o.Table,
    target: o.Target,
    output: Annotated[Path | None, Option("--output", "-o", metavar="FILE", help="A picture of the evidence.")] = None,
    features: Used = None,
    positive: Positive = None,
    drop_gaps: DropGaps = False,
    text: o.Text = None,
    decimal: o.Decimal = None,
    header: o.Header = None,
    as_json: o.Json = False,
) -> None:
    """Prove that a hyperplane separates the classes, or that none does."""
    check_destination(output, PICTURES, table)
    report = Report(as_json)
    data = _numbers(Source(table, target, text, decimal, header), features, positive, drop_gaps, report)
    answer = dm.separability(data.X, data.y, positive=positive)
    if isinstance(answer, dm.Separability):
        report.say(_sentence(answer, data), **_facts(answer, data))
    else:
        groups = {"pairwise": answer.pairwise.values(), "one_vs_rest": answer.one_vs_rest.values()}
        for each in (each for group in groups.values() for each in group):
            report.say(_sentence(each, data))
        tables = {name: [_facts(each, data) for each in group] for name, group in groups.items()}
        report.say("", separable=answer.separable, verdict=answer.verdict, classes=answer.classes, **tables)
    report.say("", features=list(data.X))
    if output is not None:
        with replacing(output) as scratch:
            dm.plot(answer).save(scratch)
        report.wrote(output)
    report.close()


def perceptron(
    table: o.Table,
    target: o.Target,
    output: Annotated[
        Path | None, Option("--output", "-o", metavar="FILE", help="An animation (GIF or HTML) or a picture.")
    ] = None,
    features: Used = None,
    positive: Positive = None,
    standardize: Annotated[bool, Option(help="Train on standardised features.")] = True,
    shuffle: Annotated[bool, Option(help="Take rows in random order.")] = True,
    keep: Annotated[str, Option(metavar="WHICH", help="Without convergence: best, last or average.")] = "best",
    max_epochs: Annotated[int | None, Option(metavar="N", help="The most passes over the rows.")] = None,
    seed: Annotated[int, Option(min=0, max=2**32 - 1, metavar="N", help="The seed of the shuffle.")] = 0,
    drop_gaps: DropGaps = False,
    text: o.Text = None,
    decimal: o.Decimal = None,
    header: o.Header = None,
    as_json: o.Json = False,
) -> None:
    """Train a perceptron, and show it update by update."""
    check_destination(output, (".gif", ".html", *PICTURES), table)
    import numpy as np

    report = Report(as_json)
    data = _numbers(Source(table, target, text, decimal, header), features, positive, drop_gaps, report)
    animated = output is not None and output.suffix.lower() not in PICTURES
    if animated and (data.X.shape[1] > 2 or data.y.nunique() > 2):
        raise dm.InputError("An animation shows two classes on one or two features. Use --features and --positive.")
    # The perceptron takes the last class in sorted order as positive, so a chosen one is given by number.
    y = data.y if positive is None else (data.y == positive).astype(int)
    names = None if positive is None else [_rest(positive), positive]
    model = dm.Perceptron(standardize=standardize, shuffle=shuffle, keep=keep, max_epochs=max_epochs, random_state=seed)
    with warnings.catch_warnings(action="ignore"):  # the report says whether it converged
        model.fit(data.X, y)
    if names is not None:
        model.classes_ = np.array(names)
    mistakes = int((model.predict(data.X) != data.y).sum())
    outcome = f"No mistakes after {model.n_updates_:,} updates in {model.n_iter_:,} epochs."
    if not model.converged_:
        outcome = (
            f"Stopped at the limit of {model.n_iter_:,} epochs; the {keep} weights make {mistakes:,} mistakes on "
            f"{len(data.y):,} rows. demarcate separable tells whether more epochs could help."
        )
    facts = {"converged": model.converged_, "updates": model.n_updates_, "epochs": model.n_iter_, "mistakes": mistakes}
    report.say(outcome, **facts, classes=model.classes_, features=list(data.X), w=model.coef_, b=model.intercept_)
    for label, w, b in zip(model.classes_[-len(model.coef_) :], model.coef_, model.intercept_, strict=True):
        equation = dm.Hyperplane(w, b).equation(list(data.X), rows=data.X.to_numpy(float))
        report.say(f"{label} is on the positive side of {equation}")
    if output is not None:
        with replacing(output) as scratch:
            (dm.animate(model, data.X, y, classes=names) if animated else dm.plot(model, data.X, data.y)).save(scratch)
        report.wrote(output)
    report.close()


def _numbers(
    source: Source, features: list[str] | None, positive: str | None, drop_gaps: bool, report: Report
) -> "Dataset":
    from demarcate._cli.dataset import Dataset, choose_columns, dataset_from
    from demarcate._files.survey import Survey

    file = source.open(report)
    data = dataset_from(Survey.whole(file, choose_columns(file, features)), [*map(file.column, features or ())], report)
    X, y = data.X, data.y
    if words := [name for name in X if X[name].dtype.kind not in "biuf"]:
        numbers = listing(name for name in X if name not in words) or "none"
        raise dm.InputError(
            f"{listing(words)} holds text or dates. Choose among the number columns with --features: {numbers}."
        )
    gaps = X.isna().any(axis=1)
    if gaps.any() and not drop_gaps:
        where = listing(X.columns[X.isna().any()])
        raise dm.InputError(f"{gaps.sum():,} rows have missing values in {where}. Leave them out with --drop-gaps.")
    if gaps.any():
        report.say(f"Left out {gaps.sum():,} rows with missing values.", dropped=int(gaps.sum()))
    if positive is not None:
        require_choice("--positive", positive, sorted(y.astype(str).unique()))
        y = y.astype(str).where(y.astype(str) == positive, _rest(positive))
    return Dataset(X[~gaps], y[~gaps])


def _rest(positive: str) -> str:
    return f"not {positive}"


def _sentence(answer: Any, data: "Dataset") -> str:
    start = f"{answer.classes[1]} against {answer.classes[0]}: {answer.verdict}"
    if answer.witness is not None:
        return f"{start}; rows {listing(data.X.index[answer.witness.rows])} put one point in both hulls"
    if answer.hyperplane is None:
        return f"{start}; {answer.reason}"
    equation = f" by {answer.equation()}" if data.X.shape[1] <= 6 else ""
    return f"{start}{equation}, with a margin of {answer.margin:.4g}"


def _facts(answer: Any, data: "Dataset") -> dict[str, Any]:
    facts = {name: getattr(answer, name) for name in ("classes", "separable", "verdict", "reason")}
    if (witness := answer.witness) is not None:
        facts["witness"] = {"rows": data.X.index[witness.rows], "weights": witness.weights, "point": witness.point}
    elif answer.hyperplane is not None:
        facts["hyperplane"] = {"w": answer.hyperplane.w, "b": answer.hyperplane.b}
        facts |= {name: getattr(answer, name) for name in ("margin", "margin_is_maximal", "mistake_bound")}
        facts["support"] = data.X.index[answer.support]
    return facts
