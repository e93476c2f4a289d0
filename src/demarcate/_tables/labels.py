"""Labels and categories: reading them, and their order."""

from collections.abc import Iterable, Sequence
from numbers import Number
from typing import Any

import numpy as np

from demarcate._errors import InputError, listing
from demarcate._tables.columns import is_gap
from demarcate._tables.containers import as_numpy
from demarcate._types import Array


def read_labels(y: Any, count: int, classes: Sequence[Any] = ()) -> Array:
    """Read one label for each of `count` rows. The columns of one-hot rows stand for the `classes`, if known."""
    labels = np.asarray(as_numpy(y), dtype=object if isinstance(y, list | tuple) else None)
    if labels.dtype == object and len({type(label) for label in labels.flat}) == 1:
        labels = np.asarray(labels.tolist())
    if labels.ndim == 2 and labels.shape[1] == 1:
        labels = labels[:, 0]
    elif labels.ndim == 2 and len(labels) == count:
        meant = _column_labels(list(getattr(y, "columns", range(labels.shape[1]))), classes)
        labels = read_labels(meant, len(meant))[_marked_columns(labels)]
    if labels.shape != (count,):
        raise InputError(f"y must hold one label for each of the {count} rows, but its shape is {labels.shape}.")
    return labels


def _column_labels(names: list[Any], classes: Sequence[Any]) -> list[Any]:
    """Numbered classes take labels in sorted order, so names in another order would be given to the wrong ones."""
    if len(classes) == len(names):
        return names if set(names) == set(classes) else list(ordered(classes))
    return names if tuple(names) == ordered(names) else list(range(len(names)))


def _marked_columns(marks: Array) -> Array:
    ones = marks == 1
    if (wrong := np.flatnonzero((ones.sum(axis=1) != 1) | ~(ones | (marks == 0)).all(axis=1))).size:
        raise InputError(
            f"y has {marks.shape[1]} columns, so each row must be one-hot, but the one at position {wrong[0]} is "
            f"{listing(marks[wrong[0]].tolist())}. Pass one label for each row."
        )
    return ones.argmax(axis=1)


def factorize(labels: Array) -> tuple[list[Any], Array]:
    """The distinct labels in order, and each label's position among them, or -1 for a gap."""
    if labels.dtype.kind in "biu":
        if len(labels) and labels.min() >= 0 and labels.max() < len(labels):  # counting is quicker than sorting
            numbers = labels.astype(np.intp, copy=False)
            present = np.bincount(numbers) > 0
            return np.flatnonzero(present).astype(labels.dtype).tolist(), (present.cumsum() - 1).take(numbers)
        distinct = np.unique(labels)
        return distinct.tolist(), np.searchsorted(distinct, labels)
    import pandas as pd

    codes, found = pd.factorize(labels)
    seen = plain_values(found)
    classes = list(ordered(seen))
    position = {label: place for place, label in enumerate(classes)}
    return classes, np.array([*map(position.get, seen), -1])[codes]


def plain_values(values: Iterable[Any]) -> list[Any]:
    """Python's own values in place of NumPy's, without gaps."""
    return [v.item() if isinstance(v, np.generic) else v for v in values if not is_gap(v)]


def ordered(values: Iterable[Any]) -> tuple[Any, ...]:
    return tuple(sorted(values, key=lambda v: (0, v, "") if isinstance(v, Number) else (1, 0, str(v))))
