"""Match a table to a model that was loaded from a file."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from demarcate._cli.dataset import Dataset, class_column, labelled_rows
from demarcate._cli.output import Report
from demarcate._errors import InputError, listing
from demarcate._files.cells import GAPS
from demarcate._files.reading import TableFile
from demarcate._importers import import_model


class ModelColumns:
    """How a table's columns become those that a loaded model was fitted on."""

    def __init__(self, model: Any, file: TableFile, columns: Sequence[str] | None) -> None:
        names = [file.column(name) for name in columns or ()] or [n for n in file.names if n != file.target]
        self.classifier = import_model(model, None, np.zeros((1, len(names))))
        self._keys = self.classifier.keys
        self.names = names if self._keys is None else [file.column(str(key)) for key in self._keys]
        if self.classifier.width not in (None, len(self.names)):
            raise InputError(
                f"The model takes {self.classifier.width} columns without names, and the table has {listing(names)}. "
                "List the model's, in its order, with --columns."
            )
        self.wanted = list(dict.fromkeys([*self.names, *filter(None, [file.target])]))
        known = self.classifier.features.lineage(len(self.names)).categories
        self.categories = {self.names[position]: list(categories) for position, categories in known.items()}
        file.keep_as_typed(name for name, own in self.categories.items() if any(isinstance(v, str) for v in own))

    def dataset(self, frame: pd.DataFrame, target: str, report: Report) -> Dataset:
        frame = labelled_rows(frame, target, report)
        spelled, y = _spellings(self.classifier.labels), class_column(frame[target])
        if all(str(label).casefold() in spelled for label in y.unique()):
            y = y.map({label: spelled.get(str(label), spelled[str(label).casefold()]) for label in y.unique()})
        return Dataset(self.rows(frame), y)

    def rows(self, frame: pd.DataFrame) -> pd.DataFrame:
        X = frame[self.names].copy()
        for name in X.select_dtypes(exclude=["number", "category", "bool", "datetime", "datetimetz"]):
            cells, known = X[name].astype(object), self.categories.get(name, [])
            if known:  # NA is a gap unless the model knows it as a category
                cells = cells.mask(cells.isin(GAPS) & ~cells.isin(known))
            spelled = _spellings(known)
            X[name] = cells.map(lambda v, own=spelled: own.get(v, own.get(str(v).casefold(), v)), na_action="ignore")
        return X if self._keys is None else X.set_axis(list(self._keys), axis=1)


def read_for_model(file: TableFile, model: Any, columns: Sequence[str] | None, report: Report) -> Dataset:
    known = ModelColumns(model, file, columns)
    return known.dataset(file.read(known.wanted), str(file.target), report)


def _spellings(values: Sequence[Any]) -> dict[str, Any]:
    """A model's own values, by how a table may spell them."""
    whole = {str(int(value)): value for value in values if isinstance(value, float) and value.is_integer()}
    return whole | {str(value).casefold(): value for value in values} | {str(value): value for value in values}
