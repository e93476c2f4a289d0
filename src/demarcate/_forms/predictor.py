"""Ask a model about a matrix of values, in batches and in the container that it needs."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from demarcate._errors import InputError, listing
from demarcate._forms.classifier import Classifier
from demarcate._forms.features import Lineage
from demarcate._tables.schema import Schema
from demarcate._types import Array, Rows

CELLS_PER_BATCH = 4_000_000
ROWS_PER_BATCH = 20_000


@dataclass(frozen=True, eq=False)
class Predictor:
    """A classifier with the columns that it is asked in."""

    classifier: Classifier
    schema: Schema
    lineage: Lineage

    def widened(self, positions: Sequence[int] | Array) -> "Predictor":
        return replace(self, schema=self.schema.widened(positions))

    def codes(self, values: Array) -> Array:
        """The code of the class that the model gives each row."""
        try:
            parts = [self.classifier.codes(self._rows(values[batch])) for batch in self.batches(len(values))]
        except InputError as error:
            for fault, found in (("infinite values", np.isinf(values)), ("gaps", np.isnan(values))):
                if names := [self.schema.columns[position].name for position in np.flatnonzero(found.any(axis=0))]:
                    raise type(error)(f"{error} (There are {fault} in {listing(names)}.)") from error
            raise
        return parts[0] if len(parts) == 1 else np.concatenate([np.empty(0, dtype=int), *parts])

    def inputs(self, values: Array, wanted: Array | None = None) -> Array:
        features = self.classifier.features
        return np.vstack([features.inputs(self._rows(values[b]), wanted) for b in self.batches(len(values))])

    def _rows(self, values: Array) -> Rows:
        """A pipeline may work in place, so it gets a copy."""
        return self.schema.rows(
            values.copy() if self.classifier.features.steps or self.classifier.takes == "either" else values
        )

    def batches(self, count: int) -> list[slice]:
        """Batches small enough to bound memory and to let Ctrl-C through."""
        # A bare linear model spends most of a small batch on checking its input.
        bare = self.classifier.linear is not None and not self.classifier.features.steps
        size = max(1, min(ROWS_PER_BATCH * (3 if bare else 1), CELLS_PER_BATCH // len(self.schema)))
        return [slice(start, start + size) for start in range(0, count, size)]
