"""A table that arrives through a pipe."""

import shutil
import sys
import tempfile
from pathlib import Path

import typer

from demarcate._errors import InputError

_NAME, _FOLDER = "standard input", "demarcate-pipe-"


def as_file(context: typer.Context, table: Path) -> Path:
    """A pipe can be read only once, so it is copied to a private file that lasts as long as the command."""
    standard = str(table) == "-"
    if not standard and not table.is_fifo():
        return table
    if standard and (sys.stdin is None or sys.stdin.isatty()):
        raise InputError("The table is to come from standard input, but nothing is piped in. Name a file instead.")
    folder = context.with_resource(tempfile.TemporaryDirectory(prefix=_FOLDER))
    copy = Path(folder) / (table.name if table.suffix else _NAME)
    with copy.open("wb") as file:
        shutil.copyfileobj(sys.stdin.buffer if standard else context.with_resource(table.open("rb")), file)
    return copy


def lasting_name(table: Path) -> str:
    """What copied code calls the table, so that it runs from any folder and after the command has ended."""
    return "save the piped table and name it here" if table.parent.name.startswith(_FOLDER) else str(table.absolute())
