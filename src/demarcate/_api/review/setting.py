"""The models, the rows and the domain that a question is asked in."""

from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Any

import numpy as np

from demarcate._api.modelled import ModelledTable, apply_model
from demarcate._api.naming import named_alike
from demarcate._api.nearest import with_data
from demarcate._api.wishes.changes import read_moves
from demarcate._api.wishes.costs import read_costs
from demarcate._api.wishes.domains import choose_domain
from demarcate._api.wishes.groups import fold_groups, folded_predictor
from demarcate._api.wishes.options import Wishes
from demarcate._domain.domain import Domain
from demarcate._errors import InputError, listing
from demarcate._forms.categories import known_codes
from demarcate._forms.classifier import BlackBox, Classifier
from demarcate._forms.features import FeatureMap, Lineage
from demarcate._forms.moves import Moves
from demarcate._forms.predictor import Predictor
from demarcate._importers import import_model
from demarcate._importers.conversion import Output
from demarcate._tables.blocks import per_row
from demarcate._types import Array, ClassNames, Rows


@dataclass(frozen=True, eq=False)
class Setting:
    """`values` are the rows with one-hot groups folded. `codes` has their classes for each of the two `predictors`."""

    modelled: ModelledTable
    predictors: tuple[Predictor, Predictor]
    domain: Domain
    moves: Moves
    values: Array
    codes: Array

    @classmethod
    def of(cls, models: list[ModelledTable], domain: Any) -> "Setting":
        """For one model, or for two on the same columns."""
        wishes = Wishes(domain=domain)
        models = _on_one_table([with_data(each, None, wishes)[0] for each in models])
        first, table = models[0], models[0].table
        chosen = choose_domain(wishes, first.predictor, table, table)
        costs = read_costs(replace(wishes, norm=1, scale="std"), table.schema, table.values, chosen)
        moves = read_moves(first, wishes, chosen, costs, table.values)
        known = {p: np.intersect1d(own, known_codes(models[-1].predictor, p)) for p, own in moves.allowed.items()}
        moves = replace(moves, allowed={p: own if len(own) else moves.allowed[p] for p, own in known.items()})
        folded, moves = fold_groups(first.predictor, moves, chosen, [])
        others = [folded_predictor(each.predictor, list(getattr(folded.schema, "groups", ()))) for each in models[1:]]
        codes = [each.judge(table.values) for each in models]
        predictors = folded, [folded, *others][-1]
        return cls(first, predictors, chosen, moves, folded.schema.fold(table.values), np.array([codes[0], codes[-1]]))

    def nearest_row(self, point: Array) -> int:
        """The position of the nearest real row without gaps."""
        distance = per_row(partial(self.moves.distance, point), self.values)
        return int(np.where(self.gaps, np.inf, distance).argmin())

    @cached_property
    def gaps(self) -> Array:
        """Marks the rows with a missing or infinite value."""
        return per_row(lambda rows: np.asarray(~np.isfinite(rows).all(axis=1)), self.values)

    def folded_position(self, position: int) -> int:
        """A one-hot group stands at the position of its first column."""
        groups = getattr(self.predictors[0].schema, "groups", ())
        return next((group.positions[0] for group in groups if position in group.positions), position)


def _on_one_table(models: list[ModelledTable]) -> list[ModelledTable]:
    """A column is a category to all if it is to one, with all their categories."""
    if len(models) == 1:
        return models
    other = {p: own.categories for p, own in enumerate(models[1].schema.columns) if own.categories is not None}
    table = models[0].table.with_categories(other).with_more_categories(other)
    schemas = [replace(each.predictor.schema, columns=table.schema.columns) for each in models]
    return [
        replace(each, predictor=replace(each.predictor, schema=schema), table=table, first_answers=None)
        for each, schema in zip(models, schemas, strict=True)
    ]


def apply_both(old: Any, new: Any, X: Rows, output: Output | None, classes: ClassNames) -> list[ModelledTable]:
    """Two models with their columns in one order, and their classes under the same codes."""
    first, second = (import_model(model, output, X) for model in (old, new))
    if first.keys is not None and second.keys is not None and list(first.keys) != list(second.keys):
        second = _in_order_of(first, second)
    elif None not in (first.width, second.width) and first.width != second.width:
        raise InputError(
            f"The old model takes {first.width} columns and the new one {second.width}. Both need the same."
        )
    a, b = named_alike([apply_model(each, X) for each in (first, second)], classes)
    if a.schema.keys != b.schema.keys and a.schema.container != "array":
        raise InputError("Only one model names its columns. Pass X with just those columns, in their order.")
    labels, others = a.classifier.labels, b.classifier.labels
    if not (a.classifier.open_classes or b.classifier.open_classes):
        if set(labels) != set(others):
            raise InputError(
                f"The old model has the classes {listing(labels)} and the new one {listing(others)}. They must agree."
            )
        if labels == others:
            return [a, b]
    shared = list(dict.fromkeys([*labels, *others]))
    return [each.with_classifier(_with_classes(each.classifier, shared)) for each in (a, b)]


def _with_classes(classifier: Classifier, shared: list[Any]) -> Classifier:
    form = classifier.black_box or BlackBox("the models number their classes differently")
    predict = partial(_labels, classifier)
    return replace(classifier, predict=predict, classes=shared, names=None, form=form, scorers={}, open_classes=True)


def _labels(classifier: Classifier, rows: Rows) -> Array:
    return classifier.labels_of(classifier.codes(rows))


def _in_order_of(first: Classifier, second: Classifier) -> Classifier:
    own, wanted = list(second.keys or ()), list(first.keys or ())
    if odd := [key for key in (*wanted, *own) if key not in own or key not in wanted]:
        raise InputError(f"Only one of the models takes the column {listing(odd)}. Both need the same columns.")
    order = _Reordering([*map(wanted.index, own)])
    features = FeatureMap((order, *second.features.steps))
    return replace(second, predict=partial(order.before, second.predict), features=features, scorers={}, keys=wanted)


@dataclass(frozen=True, eq=False)
class _Reordering:
    positions: list[int]

    def transform(self, rows: Rows) -> Rows:
        from sklearn.utils import _safe_indexing

        return _safe_indexing(rows, self.positions, axis=1)

    def trace(self, lineage: Lineage) -> Lineage:
        return lineage.select(self.positions)

    def before(self, predict: Any, rows: Rows) -> Array:
        return predict(self.transform(rows))
