"""Functions from rows to labels or scores, and objects with a `predict` method."""

from collections.abc import Callable
from functools import partial
from typing import Any, Literal, get_args

import numpy as np

from demarcate._errors import InputError, require_choice
from demarcate._forms.classifier import BlackBox, Classifier, Form, log_odds_of
from demarcate._importers.trust import library_of
from demarcate._tables.containers import as_numpy
from demarcate._tables.labels import plain_values
from demarcate._types import Array, Rows

Output = Literal["label", "probability", "logit"]

_ASK = 'Say which with output="probability", output="logit" or output="label".'


def import_function(model: Any, output: Output | None) -> Classifier:
    function = getattr(model, "predict", model)
    if not callable(function):
        raise InputError(
            f"Cannot use a {type(model).__name__} as a model. Pass a fitted classifier, or a function from rows "
            "to labels or scores."
        )
    if library_of(model, "keras"):
        function = partial(model.predict, verbose=0, batch_size=4096)
    name = getattr(model, "__name__", type(model).__name__).replace("<lambda>", "function")
    classifier = from_outputs(name, function, output, BlackBox("a function can only be sampled"))
    classifier.takes = "either"
    classifier.classes += plain_values(getattr(model, "classes_", []))
    return classifier


def from_outputs(
    name: str, function: Callable[[Rows], Any], output: Output | None, form: Form, count: int | None = None
) -> Classifier:
    """Without a `count` of classes, those become known on the first batch, which should be varied."""
    if output is not None:
        require_choice("output", output, get_args(Output))
    classifier = Classifier(name, function, [], form, open_classes=True)
    classifier.predict = reader = _OutputReader(classifier, function, output)
    if count is not None:
        reader.number_classes(count)
    return classifier


class _OutputReader:
    def __init__(self, classifier: Classifier, function: Callable[[Rows], Any], output: Output | None) -> None:
        self.classifier, self.function, self.output = classifier, function, output
        self.guessed = output is None

    def __call__(self, rows: Rows) -> Array:
        values = self.values(rows)
        if values.dtype.kind == "f" and np.isnan(values).any():
            raise InputError(f"{self.classifier.name} returned NaN for some rows. Narrow the bounds, or mend it.")
        self.output = self.output or self._guess(values)
        if self.output == "label":
            if self.guessed and values.dtype.kind == "f" and (values % 1).any():
                raise InputError(f"{self.classifier.name} returns both whole numbers and fractions. {_ASK}")
            return values
        if self.classifier.open_classes:
            self.number_classes(2 if values.ndim == 1 else values.shape[1])
        if values.ndim == 2:
            return values.argmax(axis=1)
        return (values > (0.5 if self.output == "probability" else 0)).astype(int)

    def values(self, rows: Rows) -> Array:
        values = np.asarray(as_numpy(self.function(rows)))
        return values[:, 0] if values.shape[1:] == (1,) else values

    def number_classes(self, count: int) -> None:
        classifier = self.classifier
        classifier.names = list(classifier.classes) if len(classifier.classes) == count else None
        classifier.classes[:] = range(count)
        classifier.open_classes, classifier.numbered_classes = False, True
        classifier.lead_at = log_odds_of if self.output == "probability" else None
        if self.output != "label":
            classifier.scorers = {"probability" if self.output == "probability" else "score": self.values}

    def _guess(self, values: Array) -> Output:
        if values.ndim == 2:
            return "probability" if values.min() >= 0 and np.allclose(values.sum(axis=1), 1) else "logit"
        if values.dtype.kind != "f" or not (values % 1).any():
            return "label"
        if values.min() >= 0 and values.max() <= 1:
            raise InputError(
                f"{self.classifier.name} returns one column between 0 and 1, which could be a probability "
                f"(boundary at 0.5) or a logit (boundary at 0). {_ASK}"
            )
        if 8 * len(np.unique(values)) < len(values):
            raise InputError(f"{self.classifier.name} returns a few fractions: labels or scores. {_ASK}")
        return "logit"
