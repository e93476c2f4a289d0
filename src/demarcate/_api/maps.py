"""Folded views."""

from collections.abc import Mapping

import numpy as np

from demarcate._api.modelled import ModelledTable, apply_model
from demarcate._engines.map_fitting import fit_map
from demarcate._errors import InputError
from demarcate._forms.folded_view import FoldedView
from demarcate._geometry.folds import Folds
from demarcate._importers.functions import Output
from demarcate._tables.table import Table
from demarcate._types import Array, Rows


class Map:
    """A folded plane through the data, for the `plane` argument of any verb. Make one with `Map.fit`.

    It is the unit square, cut into triangles between typical rows. Each point of it stands for a row, so its
    regions are the model's own. Rows are placed by their values and by what the fitted model makes of them.

    >>> import demarcate as dm
    >>> from sklearn.datasets import load_iris
    >>> from sklearn.tree import DecisionTreeClassifier
    >>> X, y = load_iris(return_X_y=True)
    >>> tree = DecisionTreeClassifier(random_state=0).fit(X, y)
    >>> r = dm.regions(tree, X, plane=Map.fit(tree, X))
    >>> r.bounds, r.fidelity > 0.95, r.resemblance > 0.9
    (((0.0, 1.0), (0.0, 1.0)), True, True)
    """

    def __init__(self, modelled: ModelledTable, judged: ModelledTable | None = None) -> None:
        """`judged` is the same table with a stand-in for the model."""
        if not len(modelled.table):
            raise InputError("A map is laid through rows. Pass X.")
        self._schema, self._placer = modelled.schema, fit_map(modelled.predictor, *(judged or modelled).of_every_class)

    @classmethod
    def fit(cls, model: object, X: Rows, *, output: Output | None = None) -> "Map":
        """The map through typical rows of each class that the model gives. It keeps its own copy of both."""
        return cls(apply_model(model, X, output=output))

    @property
    def anchors(self) -> Table:
        """The rows at the triangles' corners, with the columns and the shape of those that the map was made from."""
        return Table(self._schema, self._placer.folds.rows)

    def __repr__(self) -> str:
        folds = self._placer.folds
        return f"<Map of {len(folds.triangles)} triangles through {np.count_nonzero(folds.varying)} features>"

    def with_its_categories(self, modelled: ModelledTable) -> ModelledTable:
        """The model and its rows, which may lack categories that the map passes through."""
        own = (self._schema.columns[position] for position in self._schema.order_for(modelled.schema))
        shared = modelled.schema.categorical
        return modelled.with_more_categories({p: column.categories or () for p, column in enumerate(own) if shared[p]})

    def view_for(self, modelled: ModelledTable, held: Mapping[int, float] | None = None) -> FoldedView:
        """The map in the order and the codes of the columns that a model takes, with some of them held."""
        schema = modelled.predictor.schema
        rows: Array = self.anchors.recoded(schema).copy()
        rows[:, list(held or ())] = list((held or {}).values())
        discrete = schema.categorical | self._placer.folds.discrete[self._schema.order_for(schema)]
        return FoldedView.of(schema, Folds.through(self._placer.folds.places, rows, discrete), self._placer)
