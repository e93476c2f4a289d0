"""Keras models, read layer by layer, so that the back end does not matter."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial, reduce
from typing import Any

import keras
import numpy as np

from demarcate._errors import NotExact
from demarcate._forms.classifier import BlackBox, Classifier, Form
from demarcate._importers.conversion import Output, Request
from demarcate._importers.endings import Squashed, ending_of, form_of, from_network
from demarcate._importers.functions import import_function
from demarcate._importers.tensors import Tensor, in_any_order, joined
from demarcate._types import FLOAT32_EPSILON, Array, Rows

_ROWS_PER_BATCH = 4096
_GRAPHS = ("Sequential", "Functional")


def _is_graph(model: Any) -> bool:
    """Whether the model is nothing but its layers, built, from one tensor of rows to one of outputs."""
    plain = _library_name(model) in _GRAPHS and not vars(model).keys() & {"predict", "predict_step"}
    if not (plain and model.built and len(model.inputs) == len(model.outputs) == 1):
        return False
    return None not in (*model.inputs[0].shape[1:], *model.outputs[0].shape[1:]) and "float" in model.inputs[0].dtype


def import_keras(model: Any, request: Request) -> Classifier:
    if not _is_graph(model):
        return import_function(model, request)
    runner, output = _Runner.of(model), request.output
    last = _activation_name(model.layers[-1])
    ending: Output | None = "probability" if last in ("sigmoid", "softmax") else None
    try:
        outputs = _through(model, Tensor.of_inputs(runner.shape))
        ending = ending_of(outputs)
        form: Form = form_of(outputs, output)
    except NotExact as reason:
        form = BlackBox(str(reason))
    count = max(int(np.prod(model.outputs[0].shape[1:])), 2)
    classifier = from_network(type(model).__name__, runner, output, ending, form, count)
    return replace(classifier, as_input=runner.as_input, width=int(np.prod(runner.shape)), epsilon=FLOAT32_EPSILON)


@dataclass(frozen=True, eq=False)
class _Runner:
    """The model with the weights that it had at first, which further training does not reach."""

    model: Any
    trainable: list[Array]
    others: list[Array]

    @classmethod
    def of(cls, model: Any) -> "_Runner":
        groups = model.trainable_variables, model.non_trainable_variables
        return cls(model, *([np.array(each.numpy()) for each in group] for group in groups))

    @property
    def shape(self) -> tuple[int, ...]:
        return tuple(self.model.inputs[0].shape[1:])

    def as_input(self, rows: Rows) -> Array:
        return np.array(rows, self.model.inputs[0].dtype).reshape(len(rows), *self.shape)

    def __call__(self, rows: Rows) -> Array:
        batches = np.split(self.as_input(rows), range(_ROWS_PER_BATCH, len(rows), _ROWS_PER_BATCH))
        return np.concatenate([*map(self._run, batches)]).reshape(len(rows), -1).astype(float)

    def _run(self, rows: Array) -> Array:
        outputs, _ = self.model.stateless_call(
            self.trainable, self.others, keras.ops.convert_to_tensor(rows), training=False
        )
        return keras.ops.convert_to_numpy(keras.tree.flatten(outputs)[0])


def _through(layer: Any, *arguments: Any, training: bool | None = None, **options: Any) -> Any:
    """What a layer, a model or a plain operation makes of symbolic tensors."""
    kind, name = _library_name(layer), type(layer).__name__
    if kind == "Sequential":
        return reduce(lambda x, each: _through(each, x), layer.layers, *arguments)
    if kind == "Functional":
        return layer._run_through_graph(*arguments, operation_fn=lambda each: partial(_through, each))
    rule = (_LAYERS if isinstance(layer, keras.Layer) else _OPERATIONS).get(kind)
    if rule is None or training or any(each is not None for each in keras.tree.flatten(options)):
        raise NotExact(f"the layer {name} is not piecewise linear, or has no exact form")
    if getattr(layer, "compute_dtype", "float32") not in ("float32", "float64") or getattr(
        layer, "quantization_mode", None
    ):
        raise NotExact(f"the layer {name} computes in fewer than 32 bits")
    for each in keras.tree.flatten(arguments):
        if isinstance(each, Squashed) and kind not in _KEEP_VALUES:
            raise each.refusal()
    return rule(layer, *arguments)


def _library_name(layer: Any) -> str:
    """The name of its class, or nothing if that class or its `call` is the user's."""
    own = type(layer).__module__.startswith("keras.") and "call" not in vars(layer)
    return type(layer).__name__ if own else ""


def _activation_name(layer: Any) -> str:
    function = getattr(layer, "activation", None)
    if _library_name(layer) == "Softmax":
        return "softmax"
    name = getattr(function, "__name__", type(function).__name__)
    return name if getattr(function, "__module__", "").startswith("keras.") else f"{name} of your own"


def _activated(layer: Any, x: Tensor) -> Tensor | Squashed:
    if (name := _activation_name(layer)) not in _ACTIVATIONS:
        raise NotExact(f"the activation {name} is not piecewise linear, or has no exact form")
    return _ACTIVATIONS[name](x)


def _array(value: Any) -> Array:
    return np.asarray(keras.ops.convert_to_numpy(value), dtype=float)


def _dense(layer: Any, x: Tensor) -> Tensor | Squashed:
    product = x @ _array(layer.kernel)
    return _activated(layer, product + _array(layer.bias) if layer.use_bias else product)


def _relu(layer: Any, x: Tensor) -> Tensor:
    if layer.threshold:
        raise NotExact("a ReLU with a threshold jumps")
    return x.relu(layer.negative_slope).clip(None, layer.max_value)


def _softmax(layer: Any, x: Tensor) -> Squashed:
    if not isinstance(layer.axis, int):
        raise NotExact("a softmax over several axes has no exact form")
    return Squashed.of(x, "softmax", layer.axis)


def _batch_normalisation(layer: Any, x: Tensor) -> Tensor:
    gain, shift = _array(layer.gamma) if layer.scale else 1.0, _array(layer.beta) if layer.center else 0.0
    return x.normalised(
        _array(layer.moving_mean), _array(layer.moving_variance), gain, shift, layer.epsilon, layer.axis
    )


def _normalisation(layer: Any, x: Tensor) -> Tensor:
    mean, spread = _array(layer.mean), np.maximum(np.sqrt(_array(layer.variance)), keras.config.epsilon())
    return x * spread + mean if layer.invert else (x - mean) * (1 / spread)


def _rescaling(layer: Any, x: Tensor) -> Tensor:
    if np.ndim(layer.scale) and keras.config.image_data_format() == "channels_first":
        raise NotExact("Rescaling by channel, with channels first, has no exact form")
    return x * np.asarray(layer.scale) + np.asarray(layer.offset)


def _flatten(layer: Any, x: Tensor) -> Tensor:
    order = np.moveaxis(x.positions, 1, -1) if layer.data_format == "channels_first" else x.positions
    return x.take(order.reshape(1, -1))


_ACTIVATIONS: dict[str, Callable[[Tensor], Tensor | Squashed]] = {
    "linear": lambda x: x,
    "relu": Tensor.relu,
    "relu6": lambda x: x.clip(0.0, 6.0),
    "leaky_relu": lambda x: x.relu(0.2),
    "hard_tanh": lambda x: x.clip(-1.0, 1.0),
    "sigmoid": lambda x: Squashed.of(x, "sigmoid"),
    "softmax": lambda x: Squashed.of(x, "softmax"),
    "log_softmax": lambda x: Squashed.of(x, "log_softmax"),
}
_IDLE_IN_INFERENCE = (
    "Identity",
    "Dropout",
    "AlphaDropout",
    "GaussianDropout",
    "GaussianNoise",
    "ActivityRegularization",
)
_KEEP_VALUES = (*_IDLE_IN_INFERENCE, "Reshape")
_LAYERS: dict[str, Callable[..., Tensor | Squashed]] = {
    **dict.fromkeys(_IDLE_IN_INFERENCE, lambda layer, x: x),
    "Dense": _dense,
    "Activation": _activated,
    "ReLU": _relu,
    "LeakyReLU": lambda layer, x: x.relu(layer.negative_slope),
    "PReLU": lambda layer, x: x.relu(_array(layer.alpha)),
    "Softmax": _softmax,
    "BatchNormalization": _batch_normalisation,
    "Normalization": _normalisation,
    "Rescaling": _rescaling,
    "Flatten": _flatten,
    "Reshape": lambda layer, x: x.reshaped(layer.compute_output_shape(x.shape)),
    "Concatenate": lambda layer, parts: joined(parts, layer.axis),
    "Add": lambda layer, parts: reduce(Tensor.__add__, parts),
    "Subtract": lambda layer, parts: parts[0] - parts[1],
    "Average": lambda layer, parts: reduce(Tensor.__add__, parts) * (1 / len(parts)),
    "Maximum": lambda layer, parts: reduce(Tensor.maximum, parts),
    "Minimum": lambda layer, parts: reduce(Tensor.minimum, parts),
}
_OPERATIONS: dict[str, Callable[..., Tensor]] = {
    "Add": lambda operation, a, b: in_any_order(Tensor.__add__, a, b),
    "Subtract": lambda operation, a, b: in_any_order(Tensor.__add__, a, b * -1.0),
    "Multiply": lambda operation, a, b: in_any_order(Tensor.__mul__, a, b),
    "Relu": lambda operation, x: x.relu(),
}
