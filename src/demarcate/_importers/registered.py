"""Converters from outside the package, whose forms are checked before any engine sees them."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np

from demarcate._errors import InputError, NotExact, listing
from demarcate._forms.classifier import BlackBox, Form
from demarcate._forms.linear import Linear
from demarcate._forms.network import Affine, Network
from demarcate._forms.trees import Trees
from demarcate._importers.conversion import Columns, Conversion, Request
from demarcate._importers.trust import require_decides_as
from demarcate._tables.labels import plain_values


def convert_registered(convert: Callable[[Any], Any], kind: type | None, model: Any, request: Request) -> Conversion:
    """`kind` is the class that the converter was registered for, if it was."""
    try:
        if kind is not None:
            require_decides_as(model, kind)
        given = convert(model)
    except NotExact as reason:
        given = BlackBox(str(reason))
    except Exception as error:
        error.add_note(f"This comes from the converter that was registered for {type(model).__name__}.")
        raise
    conversion = given if isinstance(given, Conversion) else Conversion(given)
    conversion = replace(conversion, steps=tuple(map(_as_transform, conversion.steps)))
    if isinstance(conversion.form, BlackBox):
        return conversion
    try:
        return _checked(model, conversion)
    except InputError as error:
        raise InputError(f"The converter for {type(model).__name__} gave an unusable form. {error}") from None


def _as_transform(step: Any) -> Any:
    if hasattr(step, "trace"):
        return step
    from demarcate._importers.sklearn.transformers import Transformer

    return Transformer(step)


def _checked(model: Any, conversion: Conversion) -> Conversion:
    columns = conversion.columns or Columns.of(model)
    width = None if conversion.steps else columns.width
    form, scores, inputs = _measured(conversion.form, width)
    if width is not None and inputs not in (None, width):
        raise InputError(f"It takes {inputs} inputs, but the model takes {width} columns.")
    if columns.width is None and not conversion.steps:
        columns = replace(columns, width=inputs)
    stated = getattr(model, "classes_", None) if conversion.classes is None else conversion.classes
    classes = plain_values(range(scores) if stated is None else stated)
    if len(classes) != scores:
        raise InputError(f"It scores {scores} classes, but the model's are {listing(classes)}.")
    numbered = conversion.numbered_classes or stated is None
    return replace(conversion, form=form, columns=columns, classes=classes, numbered_classes=numbered)


def _measured(form: Any, width: int | None) -> tuple[Form, int, int | None]:
    """The form as engines need it, its number of scores, and its number of inputs if it has one."""
    if isinstance(form, Linear):
        weights = np.atleast_2d(np.asarray(form.weights, dtype=float))
        bias = np.full(len(weights), form.bias) if np.ndim(form.bias) == 0 else form.bias
        _require_sound(Affine({0: weights}, np.asarray(bias)), [weights.shape[-1]])
        form = Linear.from_scores(weights, bias)
        return form, len(form.bias), weights.shape[1]
    if isinstance(form, Network):
        maps = [*(layer.z for layer in form.layers), form.scores]
        sizes = [np.shape(maps[0].terms.get(0, [[]]))[-1]]
        for affine in maps:
            _require_sound(affine, sizes)
            sizes.append(len(affine))
        form = replace(form, scores=form.scores.as_class_scores())
        return form, len(form.scores), sizes[0]
    if isinstance(form, Trees):
        form.check(width)
        return form, len(form.base), None
    raise InputError(f"Return a Linear, Trees, Network or Conversion from dm.forms, not {type(form).__name__}.")


def _require_sound(affine: Affine, sizes: list[int]) -> None:
    """`sizes` are those of the sources that it may draw on."""
    if not isinstance(affine.bias, np.ndarray) or affine.bias.ndim != 1 or not np.isfinite(affine.bias).all():
        raise InputError("Each bias must be a NumPy vector of finite numbers.")
    for source, matrix in affine.terms.items():
        if source not in range(len(sizes)):
            raise InputError(f"A layer draws on source {source}, which does not come before it.")
        if np.shape(matrix) != (len(affine), sizes[source]):
            raise InputError(
                f"Weights of shape {np.shape(matrix)} do not lead from {sizes[source]} values to {len(affine)} biases."
            )
        if not hasattr(matrix, "shape") or not np.isfinite(abs(matrix).sum()):
            raise InputError("Weights must be arrays of finite numbers.")
