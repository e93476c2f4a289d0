"""Match a table to a model that was fitted elsewhere."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from demarcate._errors import InputError, listing
from demarcate._files.cells import GAPS
from demarcate._files.reading import TableFile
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
        known = self.classifier.features.lineage(len(self.names)).categories
        self.categories = {self.names[position]: list(categories) for position, categories in known.items()}
        file.keep_as_typed(name for name, own in self.categories.items() if any(isinstance(v, str) for v in own))

    def labels(self, y: pd.Series) -> pd.Series:
        """The table's labels as the model spells them, if it knows them all."""
        spelled = _spellings(self.classifier.labels)
        if not all(str(label).casefold() in spelled for label in y.unique()):
            return y
        return y.map({label: spelled.get(str(label), spelled[str(label).casefold()]) for label in y.unique()})

    def rows(self, frame: pd.DataFrame) -> pd.DataFrame:
        X = frame[self.names].copy()
        for name in X.select_dtypes(exclude=["number", "category", "bool", "datetime", "datetimetz"]):
            cells, known = X[name].astype(object), self.categories.get(name, [])
            if known:  # NA is a gap unless the model knows it as a category
                cells = cells.mask(cells.isin(GAPS) & ~cells.isin(known))
            spelled = _spellings(known)
            X[name] = cells.map(lambda v, own=spelled: own.get(v, own.get(str(v).casefold(), v)), na_action="ignore")
        return X if self._keys is None else X.set_axis(list(self._keys), axis=1)


def _spellings(values: Sequence[Any]) -> dict[str, Any]:
    """A model's own values, by how a table may spell them."""
    whole = {str(int(value)): value for value in values if isinstance(value, float) and value.is_integer()}
    return whole | {str(value).casefold(): value for value in values} | {str(value): value for value in values}
