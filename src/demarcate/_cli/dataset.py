"""From a command's arguments to rows, labels and a model."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from demarcate._cli.output import Report
from demarcate._cli.reading import TableFile, match_column
from demarcate._errors import InputError, listing

_MOST_CLASSES = 100
_ENOUGH_TO_TELL = 30


@dataclass(frozen=True, eq=False)
class Dataset:
    X: pd.DataFrame
    y: pd.Series

    def columns(self, names: Sequence[str] | None) -> list[str] | None:
        return [match_column(name, list(self.X)) for name in names] if names else None

    def view(
        self, features: Sequence[str] | None, at: Sequence[str] | None, bounds: Sequence[float] | None
    ) -> dict[str, Any]:
        """The library's view arguments from the command line's."""
        if bounds and len(bounds) % 2:
            raise InputError("--bounds takes a low and a high value for each feature.")
        held = {}
        for setting in at or ():
            name, equals, value = setting.partition("=")
            if not equals:
                raise InputError(f"--at takes COLUMN=VALUE, not {setting!r}.")
            column = match_column(name, list(self.X))
            held[column] = {str(known): known for known in self.X[column].unique()}.get(value, value)
        window = np.reshape(bounds, (-1, 2)).tolist() if bounds else None
        return {"features": self.columns(features), "at": held or None, "bounds": window}


def read_dataset(
    path: Path,
    target: str,
    columns: Sequence[str] | None,
    text: Sequence[str] | None,
    decimal: str | None,
    report: Report,
) -> Dataset:
    file = TableFile(path, target, text or (), decimal)
    chosen = [match_column(name, file.names) for name in columns or ()]
    if file.target in chosen:
        raise InputError(f"{file.target} is the target, so it cannot be a feature too.")
    frame = file.read([*dict.fromkeys(chosen), str(file.target)] if chosen else None)
    labelled = frame[file.target].notna()
    if not labelled.all():
        report.say(
            f"Left out {(~labelled).sum():,} rows that have no {file.target}.", unlabelled=int((~labelled).sum())
        )
    frame = frame[labelled].reset_index(drop=True)
    y = _labels(frame.pop(file.target))
    if not chosen:
        chosen = [name for name in frame if not _names_rows(frame[name])]
        if len(chosen) < frame.shape[1]:
            report.say(f"Left out {listing(n for n in frame if n not in chosen)}: nearly every row has its own value.")
    if not chosen:
        raise InputError(f"{path.name} has no column to use but the target.")
    return Dataset(frame[list(dict.fromkeys(chosen))], y)


def _labels(y: pd.Series) -> pd.Series:
    distinct = y.unique()
    if len(distinct) > _MOST_CLASSES or (len(y) >= _ENOUGH_TO_TELL and 2 * len(distinct) > len(y)):
        raise InputError(
            f"{y.name} has {len(distinct):,} different values, too many for classes. Choose another --target."
        )
    # Whole numbers sort as numbers, provided that they would be written back as typed.
    plain = pd.Series(distinct).astype(str).str.fullmatch(r"0|-?[1-9]\d{0,17}").all()
    return y.astype("int64") if plain else y.astype(str) if y.dtype.kind == "f" else y


def _names_rows(column: pd.Series) -> bool:
    return column.dtype.kind not in "iufb" and len(column) >= _ENOUGH_TO_TELL and 2 * column.nunique() > len(column)
