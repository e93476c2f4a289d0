"""Train a combination further, by handing its weights to scikit-learn's MLP and back."""

import warnings
from typing import Any

import numpy as np
from sklearn.exceptions import ConvergenceWarning
from sklearn.neural_network import MLPClassifier

from demarcate._errors import InputError, listing
from demarcate._geometry.hyperplane import Hyperplane
from demarcate._learn.combination import Combination
from demarcate._learn.separability import Labelled
from demarcate._tables.reading import require_width
from demarcate._types import Array, Rows

_MLP_NAMES = {"sigmoid": "logistic", "tanh": "tanh", "relu": "relu", "identity": "identity"}


def train(net: Combination, X: Rows, y: Any, max_iter: int, alpha: float) -> Combination:
    data = Labelled.read(X, y)
    require_width(data.X.shape[1], net.width, "X")
    if len(data.labels) != 2:
        raise InputError(f"A combination tells two classes apart, but y has {listing(data.labels)}.")
    activation, weights, biases = _layers(net)
    centre, scale = data.X.mean(axis=0), np.where(data.X.std(axis=0) > 0, data.X.std(axis=0), 1.0)
    weights[0], biases[0] = weights[0] * scale[:, None], biases[0] + centre @ weights[0]

    sizes = [len(bias) for bias in biases[:-1]]
    mlp = MLPClassifier(
        sizes, _MLP_NAMES[activation], solver="lbfgs", alpha=alpha, max_iter=1, warm_start=True, random_state=0
    )
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", ConvergenceWarning)  # this fit only makes the arrays to overwrite
        mlp.fit(np.zeros((2, net.width)), [0, 1])
    mlp.coefs_, mlp.intercepts_ = weights, biases
    mlp.set_params(max_iter=max_iter).fit((data.X - centre) / scale, data.codes)

    first = mlp.coefs_[0] / scale[:, None]
    units: list[Any] = [Hyperplane(w, b) for w, b in zip(first.T, mlp.intercepts_[0] - centre @ first, strict=True)]
    for layer, bias in zip(mlp.coefs_[1:], mlp.intercepts_[1:], strict=True):
        units = [Combination(units, w, b, activation, net.tie) for w, b in zip(layer.T, bias, strict=True)]
    top = units[0]
    return top if len(sizes) == 1 else Combination(top.units, top.weights, top.bias, net.activation, net.tie)


def _layers(net: Combination) -> tuple[str, list[Array], list[Array]]:
    """The hidden activation, and each layer's weights and biases from the inputs up."""
    activations = {name for node in net._nodes() for _, name in node.inputs}
    if len(activations) > 1 or "step" in activations:
        raise InputError(
            f"Training needs one activation with a slope throughout, not {listing(sorted(activations))}. "
            'Combine the units with "sigmoid", "tanh" or "relu".'
        )
    weights: list[Array] = []
    biases: list[Array] = []
    layer: list[Any] = [net]
    while all(isinstance(unit, Combination) for unit in layer):
        below = {id(unit): unit for node in layer for unit in node.units}
        matrix = np.zeros((len(below), len(layer)))
        for column, node in enumerate(layer):
            np.add.at(matrix[:, column], [list(below).index(id(unit)) for unit in node.units], node.weights)
        weights, biases = [matrix, *weights], [np.array([node.bias for node in layer]), *biases]
        layer = list(below.values())
    if not all(isinstance(unit, Hyperplane) for unit in layer):
        raise InputError("Training needs whole layers, but a hyperplane is weighed together with a combination.")
    return activations.pop(), [np.array([u.w for u in layer]).T, *weights], [np.array([u.b for u in layer]), *biases]
