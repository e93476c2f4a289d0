"""ONNX's linear classifiers."""

from collections.abc import Callable

import numpy as np

from demarcate._errors import NotExact
from demarcate._forms.classifier import Form
from demarcate._forms.linear import Duels, Linear
from demarcate._importers.onnx.settings import Settings
from demarcate._importers.svm import duel_weights
from demarcate._importers.tensors import Tensor


def _linear(settings: Settings, x: Tensor) -> Form:
    weights = np.reshape(settings["coefficients"], (-1, x.shape[-1]))
    return (x @ weights.T + np.array(settings.get("intercepts", 0.0))).as_form()


def _svm(settings: Settings, x: Tensor) -> Form:
    if settings.get("kernel_type", b"LINEAR") != b"LINEAR":
        raise NotExact(f"the {settings['kernel_type'].decode()} kernel of SVMClassifier makes curved boundaries")
    vectors = np.reshape(settings["support_vectors"], (-1, x.shape[-1]))
    duals, count = np.reshape(settings["coefficients"], (-1, len(vectors))), len(settings["vectors_per_class"])
    weights = duel_weights(duals, settings["vectors_per_class"]) @ vectors
    form = (x @ -np.transpose(weights) - np.array(settings["rho"])).as_form()
    if count == 2:
        return form
    assert isinstance(form, Linear)
    return Duels(form.weights, form.bias, count, "first")


CLASSIFIERS: dict[str, Callable[[Settings, Tensor], Form]] = {
    "LinearClassifier": _linear,
    "SVMClassifier": _svm,
}
