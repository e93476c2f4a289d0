"""A view through the feature space that is flat only within each triangle of a map."""

from dataclasses import dataclass, field, replace

import numpy as np

from demarcate._errors import NotExact
from demarcate._forms.placer import Placer
from demarcate._forms.view import View
from demarcate._geometry.flat import Flat
from demarcate._geometry.folds import Folds
from demarcate._tables.schema import Schema
from demarcate._tables.table import Table
from demarcate._types import Array

AXIS_NAMES = ("map x", "map y")


@dataclass(frozen=True, eq=False)
class FoldedView(View):
    """The unit square. Its `flat` is no geometry: it only says which columns move, and where the others are held."""

    folds: Folds = field(kw_only=True)
    placer: Placer = field(kw_only=True)

    @classmethod
    def of(cls, schema: Schema, folds: Folds, placer: Placer) -> "FoldedView":
        """`folds` are in the columns of `schema`, and the placer's own in those of the model that it asks."""
        origin = np.where(folds.gaps[0], np.nan, folds.anchors[0])
        flat = Flat(origin, np.tile(folds.varying * 1.0, (2, 1)))
        return cls(schema, flat, AXIS_NAMES, folds=folds, placer=placer)

    def lift(self, coordinates: Array) -> Array:
        return self.folds.lift(coordinates)

    def project(self, values: Array) -> Array:
        return self.placer.place(Table(self.schema, values).recoded(self.placer.likeness.predictor.schema))

    def require_flat(self) -> None:
        raise NotExact("a map is not one plane")

    def reordered(self, schema: Schema, order: list[int]) -> "FoldedView":
        """The same view for a schema whose columns are these of its own."""
        folds = self.folds
        folds = replace(
            folds, anchors=folds.anchors[:, order], gaps=folds.gaps[:, order], discrete=folds.discrete[order]
        )
        return FoldedView.of(schema, folds, self.placer)
