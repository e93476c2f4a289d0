"""Match a table to a model that was loaded from a file."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from demarcate._cli.dataset import Dataset, class_column, labelled_rows
from demarcate._cli.output import Report
from demarcate._errors import InputError, listing
from demarcate._files.reading import TableFile, match_column
from demarcate._importers import import_model


class ModelColumns:
    """How a table's columns become those that a loaded model was fitted on."""

    def __init__(self, model: Any, file: TableFile, columns: Sequence[str] | None) -> None:
        names = [match_column(name, file.names) for name in columns or ()] or [
            n for n in file.names if n != file.target
        ]
        self.classifier = import_model(model, None, np.zeros((1, len(names))))
        self._keys = self.classifier.keys
        self.names = names if self._keys is None else [match_column(str(key), file.names) for key in self._keys]
        if self.classifier.width not in (None, len(self.names)):
            raise InputError(
                f"The model takes {self.classifier.width} columns without names, and the table has {listing(names)}. "
                "List the model's, in its order, with --columns."
            )
        known = self.classifier.features.lineage(len(self.names)).categories
        self._categories = {self.names[position]: list(categories) for position, categories in known.items()}
        file.keep_as_typed(name for name, own in self._categories.items() if any(isinstance(v, str) for v in own))

    def dataset(self, frame: pd.DataFrame, target: str, report: Report) -> Dataset:
        frame = labelled_rows(frame, target, report)
        spelled, y = _spellings(self.classifier.labels), class_column(frame[target])
        if all(str(label).casefold() in spelled for label in y.unique()):
            y = y.map({label: spelled.get(str(label), spelled[str(label).casefold()]) for label in y.unique()})
        return Dataset(self.rows(frame), y)

    def rows(self, frame: pd.DataFrame) -> pd.DataFrame:
        X = frame[self.names].copy()
        for name in X.select_dtypes(exclude=["number", "category", "bool"]):
            spelled = _spellings(self._categories.get(name, []))
            X[name] = (
                X[name].astype(object).map(lambda v, spelled=spelled: spelled.get(v, spelled.get(str(v).casefold(), v)))
            )
            if name in self._categories:  # NA is a gap unless the model knows it as a category
                X[name] = X[name].mask(
                    X[name].isin(["NA", "N/A", "NaN", "nan", "null"]) & ~X[name].isin(self._categories[name])
                )
        return X if self._keys is None else X.set_axis(list(self._keys), axis=1)


def read_for_model(
    path: Path,
    target: str,
    model: Any,
    columns: Sequence[str] | None,
    text: Sequence[str] | None,
    decimal: str | None,
    report: Report,
) -> Dataset:
    file = TableFile(path, target, text or (), decimal)
    wanted = ModelColumns(model, file, columns)
    return wanted.dataset(file.read(list(dict.fromkeys([*wanted.names, str(file.target)]))), str(file.target), report)


def _spellings(values: Sequence[Any]) -> dict[str, Any]:
    """A model's own values, by how a table may spell them."""
    whole = {str(int(value)): value for value in values if isinstance(value, float) and value.is_integer()}
    return whole | {str(value).casefold(): value for value in values} | {str(value): value for value in values}
