"""Match a table to a model that was fitted elsewhere."""

from collections.abc import Collection, Sequence
from typing import Any

import numpy as np
import pandas as pd

from demarcate._errors import InputError, listing
from demarcate._files.cells import GAPS
from demarcate._files.reading import TableFile
from demarcate._files.spellings import label_key
from demarcate._forms.trees import Trees
from demarcate._importers import import_model
from demarcate._importers.functions import Output


class ModelColumns:
    """How a table's columns become those that the model was fitted on."""

    def __init__(
        self, model: Any, file: TableFile, columns: Sequence[str] | None, output: Output | None = None
    ) -> None:
        names = [file.column(name) for name in columns or ()] or [n for n in file.names if n != file.target]
        self.classifier = import_model(model, output, np.zeros((1, len(names))))
        self._keys = self.classifier.keys
        self.names = names if self._keys is None else [file.column(str(key)) for key in self._keys]
        if self.classifier.width not in (None, len(self.names)):
            raise InputError(
                f"The model takes {self.classifier.width} columns without names, and the table has {listing(names)}. "
                "List the model's, in its order, with --columns or columns=."
            )
        self.wanted = list(dict.fromkeys([*self.names, *filter(None, [file.target])]))
        lineage = self.classifier.features.lineage(len(self.names))
        self.categories = {self.names[position]: list(own) for position, own in lineage.categories.items()}
        file.keep_as_typed(name for name, own in self.categories.items() if any(isinstance(v, str) for v in own))
        form, ignored = self.classifier.form, [self.names[n] for n in np.flatnonzero(~lineage.shapes.any(axis=0))]
        file.serve_model(ignored, absent_is_gap=isinstance(form, Trees) and form.absent_is_gap)

    def labels(self, y: pd.Series) -> pd.Series:
        """The table's labels as the model spells them, if it knows them all."""
        spelled = _spellings(y.unique(), self.classifier.labels)
        return y.map(spelled) if len(spelled) == y.nunique() else y

    def rows(self, frame: pd.DataFrame) -> pd.DataFrame:
        X = frame[self.names].copy()
        for name in X.select_dtypes(exclude=["number", "category", "bool", "datetime", "datetimetz"]):
            cells, known = X[name].astype(object), self.categories.get(name, [])
            if known:  # NA is a gap unless the model knows it as a category
                cells = cells.mask(cells.isin(GAPS) & ~cells.isin(known))
            spelled = _spellings(cells.dropna().unique(), known) if known else {}
            X[name] = cells.map(lambda cell, own=spelled: own.get(cell, cell), na_action="ignore")
        return X if self._keys is None else X.set_axis(list(self._keys), axis=1)


def _spellings(typed: Collection[Any], known: Sequence[Any]) -> dict[Any, Any]:
    """The model's own value for each of the table's that it knows, by the closest spelling."""
    found: dict[Any, Any] = {}
    for key in (lambda value: label_key(value).casefold(), label_key, str):
        own = {key(value): value for value in known}
        found |= {value: own[key(value)] for value in typed if key(value) in own}
    return found
