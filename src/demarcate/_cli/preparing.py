"""From a command's table and --model to rows, labels and a fitted model."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import demarcate as dm
from demarcate._cli.output import Report
from demarcate._cli.source import Source
from demarcate._errors import listing

if TYPE_CHECKING:
    from demarcate._cli.dataset import Dataset


def prepare(
    source: Source, model: str, trust: bool, columns: list[str] | None, report: Report
) -> tuple["Dataset", Any]:
    # Imported here so that --help and mistakes in the arguments need no wait.
    from demarcate._cli.dataset import read_dataset
    from demarcate._cli.model_columns import read_for_model
    from demarcate._cli.models import fit_built_in

    if (loaded := load_unless_built_in(model, trust)) is not None:
        return read_for_model(source.open(report), loaded, columns, report), loaded
    data = read_dataset(source.open(report), columns, report)
    return data, fit_built_in(model.lower(), data.X, data.y, report)


def load_unless_built_in(model: str, trust: bool) -> Any:
    from demarcate._cli.models import BUILT_IN

    if model.lower() in BUILT_IN:
        return None
    if not Path(model).is_file():
        raise dm.InputError(f"--model must be a file or one of {listing(BUILT_IN)}, and there is no file {model!r}.")
    return dm.load(model, trust=trust)
