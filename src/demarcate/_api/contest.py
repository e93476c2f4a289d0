"""Fit copies of several models on several data sets, and score each on rows that it has not seen."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from sklearn.base import clone
from sklearn.utils import _safe_indexing

from demarcate._api.model_names import distinct_names
from demarcate._api.modelled import ModelledTable
from demarcate._errors import InputError
from demarcate._tables.containers import count_rows
from demarcate._tables.labels import factorize, read_labels
from demarcate._types import Array, Label, Rows


@dataclass(frozen=True, eq=False)
class Split:
    """A data set, and a mask of the rows that are `held_out`: the same share of each class."""

    name: str
    X: Rows
    y: Array
    held_out: Array

    @classmethod
    def of(cls, name: str, dataset: Any, share: float) -> "Split":
        if not isinstance(dataset, tuple | list) or len(dataset) != 2:
            raise InputError(f"Each data set must be a pair (X, y), not {type(dataset).__name__}.")
        y = read_labels(dataset[1], count_rows(dataset[0]))
        if (codes := factorize(y)[1]).min() < 0:
            raise InputError(f"y is missing in row {codes.argmin()}. Drop such rows.")
        shuffled, held_out = np.random.default_rng(0).permutation(len(y)), np.zeros(len(y), dtype=bool)
        for code in range(codes.max() + 1):
            own = shuffled[codes[shuffled] == code]
            held_out[own[: min(round(share * len(own)), len(own) - 1)]] = True
        if not held_out.any():
            raise InputError(f"{len(y)} rows are too few to hold out {share:.0%} of each class.")
        return cls(name, dataset[0], y, held_out)

    def fitted(self, model: Any, name: str) -> Any:
        if not hasattr(model, "fit"):
            raise InputError(f"{name} has no fit method. To draw fitted models side by side, pass them to plot.")
        rows = np.flatnonzero(~self.held_out)
        copy = clone(model, safe=False)
        try:
            copy.fit(_safe_indexing(self.X, rows), self.y[rows])
        except (ValueError, TypeError) as error:
            raise InputError(f"{name} could not be fitted on {self.name or 'a data set'}: {error}") from error
        return copy

    def accuracy(self, modelled: ModelledTable, as_label: Callable[[Label], Label]) -> float:
        """On the held-out rows. `as_label` gives the label of `y` that a class of the model stands for."""
        predicted = modelled.classifier.labels_of(modelled.judge(modelled.table.values[self.held_out]))
        pairs = zip(predicted.tolist(), self.y[self.held_out].tolist(), strict=True)
        return float(np.mean([as_label(own) == true for own, true in pairs]))


def named_models(models: Mapping[str, Any] | Sequence[Any]) -> list[tuple[str, Any]]:
    """A pipeline goes by the name of its last step."""
    if isinstance(models, Mapping):
        return [(str(name), model) for name, model in models.items()]
    listed = list(models) if isinstance(models, list | tuple) else [models]
    last = [model.steps[-1][1] if hasattr(model, "steps") else model for model in listed]
    kinds = [type(model).__name__.removesuffix("Classifier") for model in last]
    return list(zip(distinct_names(last, kinds), listed, strict=True))


def splits_of(datasets: Mapping[str, Any] | Sequence[Any], share: float) -> list[Split]:
    if not 0 < share < 1:
        raise InputError(f"held_out must be a share between 0 and 1, not {share!r}.")
    if isinstance(datasets, Mapping):
        return [Split.of(str(name), dataset, share) for name, dataset in datasets.items()]
    is_one = isinstance(datasets, tuple) and len(datasets) == 2 and hasattr(datasets[0], "shape")
    return [Split.of("", dataset, share) for dataset in ([datasets] if is_one else datasets)]
