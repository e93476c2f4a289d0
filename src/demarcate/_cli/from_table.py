"""The verb `from_table`: what the commands do with a table and --model, for a program."""

import os
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Any, TypeAlias

from demarcate._cli.output import Report
from demarcate._cli.preparing import prepare
from demarcate._cli.source import Source
from demarcate._errors import InputError

Name: TypeAlias = str | os.PathLike[str]


def from_table(
    table: Name,
    target: str,
    model: Name | Sequence[Name] = "logistic",
    *,
    columns: Sequence[str] | None = None,
    features: Sequence[str] | None = None,
    trust: bool = False,
    text: Sequence[str] | None = None,
    decimal: str | None = None,
    header: bool | None = None,
) -> tuple[Any, Any, Any]:
    """Read a table, and fit or load a model, exactly as the commands do. Returns the model, X and y.

    What the commands would print, such as the held-out accuracy, goes to standard error. Of a long table, X and
    y are a sample, under the rows' numbers in the file.

    Parameters
    ----------
    table, target : a table file, such as CSV, Parquet or Excel, and its column of classes
    model : a built-in model's name or a model file; or a list of them, which gives a list and the first one's rows
    columns : the columns to fit on; by default all but row ids
    features : columns to keep even if they look like row ids
    trust : whether to load a model file that can run code
    text : columns to read as categories, exactly as typed
    decimal, header : the decimal mark, and whether the first row names the columns, where the file leaves that open
    """
    names = [model] if isinstance(model, str | os.PathLike) else model
    if not names:
        raise InputError("model is an empty list. Name at least one.")
    source, report = Source(Path(table), target, _listed(text), decimal, header), Report(False, sys.stderr)
    prepared = [prepare(source, os.fspath(name), trust, _listed(columns), _listed(features), report) for name in names]
    (data, _), models = prepared[0], [fitted for _, fitted in prepared]
    return models if names is model else models[0], data.X, data.y


def _listed(names: Sequence[str] | None) -> list[str] | None:
    return None if names is None else [names] if isinstance(names, str) else list(names)
