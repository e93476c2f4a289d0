"""Functions from rows to labels or scores, and objects with a `predict` method."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any, get_args

import numpy as np

from demarcate._errors import InputError, require_choice
from demarcate._forms.classifier import BlackBox, Classifier, Form, log_odds_of
from demarcate._importers.conversion import Output, Request
from demarcate._importers.trust import library_of
from demarcate._tables.containers import as_numpy
from demarcate._tables.labels import plain_values
from demarcate._types import Array, Rows

_ASK = 'Say which with output="probability", output="logit" or output="label".'


def import_function(model: Any, request: Request) -> Classifier:
    function = getattr(model, "predict", model)
    if not callable(function):
        raise InputError(
            f"Cannot use a {type(model).__name__} as a model. Pass a fitted classifier, or a function from rows "
            "to labels or scores."
        )
    if library_of(model, "keras"):
        function = partial(model.predict, verbose=0, batch_size=4096)
    name = getattr(model, "__name__", type(model).__name__).replace("<lambda>", "function")
    classifier = from_outputs(name, function, request.output, BlackBox("a function can only be sampled"))
    return replace(classifier, takes="either", classes=plain_values(getattr(model, "classes_", [])))


def from_outputs(
    name: str, function: Callable[[Rows], Any], output: Output | None, form: Form, count: int | None = None
) -> Classifier:
    """Without an `output` and a `count` of classes, those are settled on the first rows, which should be varied."""
    if output is not None:
        require_choice("output", output, get_args(Output))
    values = partial(_values, name, function)
    classifier = Classifier(name, values, [], form, open_classes=True)
    if output is None or count is None:
        return replace(classifier, settle=partial(_settle, values, output, count))
    return _numbered(classifier, values, output, count)


def _values(name: str, function: Callable[[Rows], Any], rows: Rows) -> Array:
    values = np.asarray(as_numpy(function(rows)))
    if values.dtype.kind == "f" and np.isnan(values).any():
        raise InputError(f"{name} returned NaN for some rows. Narrow the bounds, or mend it.")
    return values[:, 0] if values.shape[1:] == (1,) else values


def _settle(
    values: Callable[[Rows], Array], output: Output | None, count: int | None, classifier: Classifier, rows: Rows
) -> Classifier:
    seen = classifier.ask(values, rows)
    kind, classifier = output or _guess(classifier.name, seen), replace(classifier, settle=None)
    if kind == "label" and count is None:
        return classifier if output else replace(classifier, predict=partial(_whole_labels, classifier.name, values))
    return _numbered(classifier, values, kind, count or (2 if seen.ndim == 1 else seen.shape[1]))


def _numbered(classifier: Classifier, values: Callable[[Rows], Array], output: Output, count: int) -> Classifier:
    scorers: Any = {"probability" if output == "probability" else "score": values}
    return replace(
        classifier,
        predict=values if output == "label" else partial(_winners, values, 0.5 if output == "probability" else 0.0),
        classes=list(range(count)),
        names=classifier.classes if len(classifier.classes) == count else None,
        open_classes=False,
        numbered_classes=True,
        lead_at=log_odds_of if output == "probability" else None,
        scorers={} if output == "label" else scorers,
    )


def _winners(values: Callable[[Rows], Array], cut: float, rows: Rows) -> Array:
    scores = values(rows)
    return scores.argmax(axis=1) if scores.ndim == 2 else (scores > cut).astype(int)


def _whole_labels(name: str, values: Callable[[Rows], Array], rows: Rows) -> Array:
    """For outputs that were only guessed to be labels."""
    labels = values(rows)
    if labels.dtype.kind == "f" and (labels % 1).any():
        raise InputError(f"{name} returns both whole numbers and fractions. {_ASK}")
    return labels


def _guess(name: str, values: Array) -> Output:
    if values.ndim == 2:
        return "probability" if values.min() >= 0 and np.allclose(values.sum(axis=1), 1) else "logit"
    if values.dtype.kind != "f" or not (values % 1).any():
        return "label"
    if values.min() >= 0 and values.max() <= 1:
        raise InputError(
            f"{name} returns one column between 0 and 1, which could be a probability "
            f"(boundary at 0.5) or a logit (boundary at 0). {_ASK}"
        )
    if 8 * len(np.unique(values)) < len(values):
        raise InputError(f"{name} returns a few fractions: labels or scores. {_ASK}")
    return "logit"
