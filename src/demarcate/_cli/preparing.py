"""From a command's table and --model to rows, labels and a fitted model."""

from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import demarcate as dm
from demarcate._cli.output import Report
from demarcate._cli.source import Source
from demarcate._errors import listing

if TYPE_CHECKING:
    from demarcate._cli.dataset import Dataset
    from demarcate._files.survey import Survey


def prepare(
    source: Source, model: str, trust: bool, columns: list[str] | None, features: list[str] | None, report: Report
) -> tuple["Dataset", Any]:
    # Imported here so that --help and mistakes in the arguments need no wait.
    from demarcate._cli.dataset import choose_columns, dataset_for, dataset_from, describe_sample, marked
    from demarcate._cli.models import fit_built_in
    from demarcate._files.model_columns import ModelColumns
    from demarcate._files.survey import Survey

    file, fitted = source.open(report), load_unless_built_in(model, trust)
    known = None if fitted is None else ModelColumns(fitted, file, columns)
    kept = [*map(file.column, [*(columns or ()), *(features or ())])] if known is None else []
    survey = Survey.sampled(file, choose_columns(file, columns) if known is None else known.wanted, labelled_only=True)
    describe_sample(survey, "Using", report)
    if known is None:
        data = dataset_from(survey, kept, report)
        fitted = fit_built_in(model.lower(), data.X, data.y, report)
    else:
        data = dataset_for(known, survey, report)
    return replace(data, X=marked(data.X, survey)), fitted


def prepare_streaming(
    source: Source, model: str, trust: bool, columns: list[str] | None, report: Report, first_format: bool
) -> tuple["Survey", Any, list[Any] | None]:
    """For a table of any length: its survey, the model, and names for the model's numbered classes.

    A stored job in the `first_format` fitted a built-in model on all of its sample, and on numbered ids too.
    """
    from demarcate._cli.dataset import choose_columns, dataset_for, dataset_from, describe_sample
    from demarcate._cli.models import fit_built_in
    from demarcate._files.model_columns import ModelColumns
    from demarcate._files.survey import Survey

    file = source.open(report)
    if (loaded := load_unless_built_in(model, trust)) is not None:
        known = ModelColumns(loaded, file, columns)
        survey = Survey.for_streaming(file, known.wanted, first_format).for_model(known.names, known)
        if file.target is None:
            return survey, loaded, None
        unheard = Report(as_json=True)  # rows without a label are not left out here
        return survey, loaded, dataset_for(known, survey, unheard).class_names(loaded)
    if file.target is None:
        raise dm.InputError("A built-in model is fitted on the table, so name the column of classes with --target.")
    survey = Survey.for_streaming(file, choose_columns(file, columns), first_format)
    if not first_format:
        describe_sample(survey, "Fitting on", report)
    kept = [*map(file.column, columns or ()), *(survey.sample.select_dtypes("number") if first_format else ())]
    data = dataset_from(survey, kept, report)
    survey = survey.for_model(list(data.X), ids=() if first_format else data.ids)
    return survey, fit_built_in(model.lower(), data.X, data.y, report, limited=not first_format), None


def is_built_in(model: str) -> bool:
    from demarcate._cli.models import BUILT_IN

    return model.lower() in BUILT_IN


def load_unless_built_in(model: str, trust: bool) -> Any:
    from demarcate._cli.models import BUILT_IN

    if is_built_in(model):
        return None
    if not Path(model).is_file():
        raise dm.InputError(f"--model must be a file or one of {listing(BUILT_IN)}, and there is no file {model!r}.")
    return dm.load(model, trust=trust)
