"""The model and the rows that a report is about."""

import re
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from demarcate._api.modelled import MOST_JUDGED, ModelledTable, apply_model
from demarcate._api.naming import named_alike, row_labels
from demarcate._domain.domain import Domain, domain_of
from demarcate._errors import InputError
from demarcate._importers.functions import Output
from demarcate._scene.truth import Truth, read_truth
from demarcate._tables.table import Table
from demarcate._types import Array, ClassNames, Rows


@dataclass(frozen=True, eq=False)
class Reviewed:
    """`modelled` holds a sample of the `total` rows, from these `positions`.

    The domain is that of the `given` rows, which are all of them unless a file was sampled.
    """

    modelled: ModelledTable
    truth: Truth
    domain: Domain
    positions: Array
    given: int
    total: int

    @classmethod
    def of(cls, model: Any, X: Rows, y: Any, output: Output | None, classes: ClassNames) -> "Reviewed":
        if X is None:
            raise InputError("A report needs the rows X.")
        (whole,) = named_alike([apply_model(model, X, output=output, classes=classes)], y=y)
        table, positions = whole.table, whole.table.sample(MOST_JUDGED)
        modelled = replace(whole, table=Table(table.schema, table.values[positions]))
        truth = read_truth(modelled, None if y is None else row_labels(whole, y)[positions])
        return cls(modelled, truth, domain_of(table), positions, len(table), whole.total)

    @cached_property
    def ids(self) -> list[int]:
        """The positions of the columns that name rows."""
        return [position for position, key in enumerate(self.modelled.schema.keys) if self.domain[key].kind == "id"]

    @cached_property
    def shown(self) -> list[int]:
        return [position for position in range(len(self.modelled.schema)) if position not in self.ids]

    @cached_property
    def spread(self) -> Array:
        """A typical size of change for each column."""
        values = self.modelled.table.values
        spread = np.ma.masked_invalid(values).std(axis=0).filled(0.0)
        return np.where(spread > 0, spread, 1.0)

    def rows(self, chosen: Array | slice = slice(None)) -> Rows:
        """In the user's own container."""
        return self.modelled.schema.rows(self.modelled.table.values[chosen].copy())

    def names_an_id(self, text: str) -> bool:
        names = (re.escape(self.modelled.schema.columns[position].name) for position in self.ids)
        return any(re.search(rf"(?<!\w){name}(?!\w)", text) for name in names)
