"""What the classes of one or several models are called, so that all agree with each other and with `y`."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from demarcate._api.model_names import distinct_names
from demarcate._api.modelled import ModelledTable
from demarcate._errors import InputError
from demarcate._tables.labels import factorize, ordered, read_labels
from demarcate._types import Array, ClassNames, Label


@dataclass(frozen=True, eq=False)
class Lineup:
    """Models on the same rows, with their classes named alike. `keys` find them in the user's list or dict, if any."""

    models: list[ModelledTable]
    names: list[str]
    keys: list[Any] | None

    @classmethod
    def of(cls, given: Any, apply: Callable[[Any], ModelledTable], y: Any) -> "Lineup":
        """`given` is a model, or a list or a dict of models."""
        keys = None
        if isinstance(given, Mapping | list | tuple):
            keys = list(given if isinstance(given, Mapping) else range(len(given)))
        if keys == []:
            raise InputError("There is no model to draw.")
        models = named_alike([apply(given)] if keys is None else [apply(given[key]) for key in keys], y=y)
        if isinstance(given, Mapping):
            return cls(models, [*map(str, given)], keys)
        names = distinct_names([given] if keys is None else given, [each.classifier.name for each in models])
        return cls(models, names, keys)


def named_alike(
    models: Sequence[ModelledTable], classes: ClassNames | None = None, y: Any = None
) -> list[ModelledTable]:
    """Models that only number their classes take `classes` as names, or the labels of `y`, or another model's."""
    if classes is not None:
        return [
            each.with_classifier(each.classifier.named(classes))
            if each.classifier.numbered_classes or isinstance(classes, Mapping)
            else each
            for each in models
        ]
    if y is not None:
        labels = read_y(models[0], y)[0]
    else:
        taught = [each.classifier for each in models if each.classifier.supervised]
        named = [each for each in taught if each.names or not each.numbered_classes] or taught
        labels = list(ordered(named[0].labels)) if named else []
    return [each.named_after(labels) for each in models]


def read_y(modelled: ModelledTable, y: Any) -> tuple[list[Label], Array]:
    """The labels in order, and each row's position among them, or -1."""
    if not len(modelled.table):
        raise InputError("y was given without X. Pass the rows too.")
    return factorize(row_labels(modelled, y))


def row_labels(modelled: ModelledTable, y: Any) -> Array:
    classifier = modelled.classifier
    takes_names = classifier.numbered_classes and not classifier.names
    return read_labels(y, len(modelled.table), classifier.labels if classifier.supervised and not takes_names else ())


def pair_off(groups: list[Label], group_codes: Array, labels: list[Label], label_codes: Array) -> dict[Label, Label]:
    """A model that never saw `y` numbers its groups at will, so they get the labels that keep most rows together.

    Rows with a negative code do not count, and groups may be left over.
    """
    from scipy.optimize import linear_sum_assignment

    counted = (group_codes >= 0) & (label_codes >= 0)
    together = np.zeros((len(groups), len(labels)))
    np.add.at(together, (group_codes[counted], label_codes[counted]), 1)
    pairs = zip(*linear_sum_assignment(together, maximize=True), strict=True)
    return {groups[group]: labels[label] for group, label in pairs}
