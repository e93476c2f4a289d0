"""Run an ONNX graph on symbolic tensors, to find its form."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import reduce
from typing import Any

import numpy as np
from onnx import TensorProto, helper, numpy_helper

from demarcate._errors import InputError, NotExact
from demarcate._forms.classifier import BlackBox, Form
from demarcate._forms.features import Step
from demarcate._importers.functions import Output
from demarcate._importers.onnx.classifiers import CLASSIFIERS, Imputer, Scaler, class_labels
from demarcate._importers.tensors import Squashed, Tensor, joined
from demarcate._types import Array, Label

_MOVES = {"Reshape", "Flatten", "Transpose", "Squeeze", "Unsqueeze", "Slice", "Gather", "Expand"}
_SHAPE_ARITHMETIC = _MOVES | {"Concat", "Cast", "CastLike", "Add", "Sub", "Mul", "Div", "Sqrt", "Neg"}
_SQUASHES = {"Sigmoid", "Softmax", "LogSoftmax"}


@dataclass(frozen=True, eq=False)
class Reading:
    form: Form
    classes: list[Label] = field(default_factory=list)
    steps: tuple[Step, ...] = ()
    output: Output | None = None


def read_graph(proto: Any, feeds: list[str], shape: tuple[int, ...], answer: str, output: Output | None) -> Reading:
    row = Tensor.of_inputs(shape)
    values: dict[str, Any] = {each.name: numpy_helper.to_array(each) for each in proto.graph.initializer}
    values |= {name: row if len(feeds) == 1 else row.take(np.array([[n]])) for n, name in enumerate(feeds)}
    opsets = {each.domain: each.version for each in proto.opset_import}
    steps: list[Step] = []
    has_trees = any(node.op_type == "TreeEnsembleClassifier" for node in proto.graph.node)
    classes: list[Label] = []
    for node in proto.graph.node:
        settings = {each.name: helper.get_attribute_value(each) for each in node.attribute}
        arguments = [values.get(name) for name in node.input]
        classes = classes or class_labels(settings)
        try:
            # Gaps need the real imputer, and a tree's exact cuts need the scaler's own rounding.
            on_row = arguments and isinstance(arguments[0], Tensor) and _is_row(arguments[0], row)
            if on_row and (node.op_type == "Imputer" or (node.op_type == "Scaler" and has_trees)):
                steps.append((Imputer if node.op_type == "Imputer" else Scaler)(settings))
                value = arguments[0]
            elif node.op_type == "TreeEnsembleClassifier" and isinstance(arguments[0], Tensor) and not on_row:
                raise NotExact("the trees' inputs go through operators other than a scaler and an imputer")
            else:
                value = _run(node, settings, arguments, opsets)
        except NotExact as reason:
            value = reason
        except InputError:
            raise
        except (AttributeError, LookupError, TypeError, ValueError, RuntimeError):
            value = NotExact(f"this use of the operator {node.op_type} could not be read")
        rest = value if isinstance(value, NotExact) else NotExact(f"the operator {node.op_type} has further outputs")
        values |= {name: rest if place else value for place, name in enumerate(node.output)}
    last = next((node.op_type for node in proto.graph.node if answer in node.output), None)
    return replace(_conclude(values.get(answer), classes, last, output), steps=tuple(steps))


def _is_row(tensor: Tensor, row: Tensor) -> bool:
    if tensor.values is row.values:
        return True
    own = tensor.values
    same_size = list(own.terms) == [0] and len(own) == len(row.values)
    return same_size and not own.bias.any() and not abs(own.terms[0] - row.values.terms[0]).sum()


def _conclude(value: Any, classes: list[Label], last: str | None, output: Output | None) -> Reading:
    if isinstance(value, Reading):
        return value
    if not isinstance(value, Tensor | Squashed):
        ending: Output | None = "probability" if last in ("Sigmoid", "Softmax") else "logit" if last == "Gemm" else None
        return Reading(BlackBox(str(value)), classes, output=ending)
    scores = value.scores if isinstance(value, Squashed) else value
    form, count = scores.as_form(), len(scores.values)
    if isinstance(value, Tensor) and output == "probability" and count == 1:
        form = form.cut_at(0.5)
    shares = isinstance(value, Squashed) and value.operator != "LogSoftmax"
    return Reading(form, list(range(max(count, 2))), output="probability" if shares else "logit")


def _run(node: Any, settings: dict[str, Any], arguments: list[Any], opsets: dict[str, int]) -> Any:
    name, first = node.op_type, arguments[0] if arguments else None
    for argument in arguments:
        if isinstance(argument, NotExact):
            raise argument
    if name == "Constant":
        (value,) = settings.values()
        return numpy_helper.to_array(value) if isinstance(value, TensorProto) else np.array(value)
    if name in ("Identity", "Dropout"):
        return first
    if name == "Shape":
        return np.array(first.shape)[settings.get("start") : settings.get("end")]  # type: ignore[union-attr]
    if not any(isinstance(argument, Tensor | Squashed | Reading) for argument in arguments):
        if name in _SHAPE_ARITHMETIC:
            return _on_arrays(node, arguments, opsets)
    elif any(isinstance(argument, Reading) for argument in arguments):
        if name in ("Cast", "Reshape", "Squeeze", "Flatten"):
            return first
        if name in ("ArrayFeatureExtractor", "Gather"):
            labels = [each.decode() if isinstance(each, bytes) else each for each in np.ravel(arguments[0]).tolist()]
            return replace(arguments[1], classes=[labels[code] for code in arguments[1].classes])
    elif name == "ArgMax":
        return _conclude(first, [], None, None)
    elif squashed := [argument for argument in arguments if isinstance(argument, Squashed)]:
        return _after_squash(name, settings, arguments, squashed[0])
    elif name in _SQUASHES:
        return Squashed(arguments[0], name)
    elif name in _MOVES:
        return arguments[0].take(_on_arrays(node, [arguments[0].positions, *arguments[1:]], opsets))
    elif name in CLASSIFIERS:
        return Reading(CLASSIFIERS[name](settings, arguments[0]), class_labels(settings))
    elif name in _OPERATORS and (name != "Cast" or settings["to"] in (TensorProto.FLOAT, TensorProto.DOUBLE)):
        return _OPERATORS[name](settings, *arguments)
    raise NotExact(f"the operator {name} is not piecewise linear, or has no exact form")


def _after_squash(name: str, settings: dict[str, Any], arguments: list[Any], squashed: Squashed) -> Squashed:
    """Two-class exports finish with (1 - p, p), and one minus a sigmoid is the sigmoid of the opposite score."""
    if name in ("Reshape", "Squeeze", "Flatten"):
        return squashed
    if squashed.operator == "Sigmoid" and name == "Sub" and np.all(arguments[0] == 1):
        return Squashed(squashed.scores * -1.0, "Sigmoid")
    if name == "Concat" and all(getattr(each, "operator", None) == "Sigmoid" for each in arguments):
        return Squashed(joined([each.scores for each in arguments], settings["axis"]), "Sigmoid")
    raise NotExact(f"the operator {squashed.operator} is not piecewise linear")


def _on_arrays(node: Any, arguments: list[Any], opsets: dict[str, int]) -> Array:
    from onnx.reference import ReferenceEvaluator

    feed = {name: value for name, value in zip(node.input, arguments, strict=True) if name}
    return np.asarray(ReferenceEvaluator(node, opsets=opsets).run(None, feed)[0])


def _layout(settings: dict[str, Any], dimensions: int) -> tuple[Any, ...]:
    if settings.get("auto_pad", b"NOTSET") not in (b"NOTSET", b"VALID"):
        raise NotExact("automatic padding has no exact form")
    pads = settings.get("pads", [0] * 2 * dimensions)
    return settings.get("strides", 1), pads[:dimensions], pads[dimensions:], settings.get("dilations", 1)


def _pool_windows(settings: dict[str, Any], x: Tensor) -> Array:
    size = settings["kernel_shape"]
    return x.windows(size, *_layout(settings, len(size)), ceil=bool(settings.get("ceil_mode")))  # type: ignore[misc]


def _gemm(settings: dict[str, Any], x: Tensor, weights: Array, bias: Any = None) -> Tensor:
    x = x.take(x.positions.T) if settings.get("transA") else x
    product = x @ (settings.get("alpha", 1.0) * (weights.T if settings.get("transB") else weights).astype(float))
    return product if bias is None else product + bias * settings.get("beta", 1.0)


def _sum(settings: dict[str, Any], *parts: Any) -> Tensor:
    return reduce(Tensor.__add__, sorted(parts, key=lambda part: not isinstance(part, Tensor)))


_OPERATORS: dict[str, Callable[..., Tensor]] = {
    "Cast": lambda s, x: x,
    "Gemm": _gemm,
    "MatMul": lambda s, x, weights: x @ weights,
    "Add": _sum,
    "Sum": _sum,
    "Sub": lambda s, a, b: _sum(s, a, b * -1.0),
    "Mul": lambda s, a, b: a * b if isinstance(a, Tensor) else b * a,
    "Div": lambda s, a, b: a * (b if isinstance(b, Tensor) else 1 / b.astype(float)),
    "Neg": lambda s, x: x * -1.0,
    "Scaler": lambda s, x: (x - np.array(s.get("offset", 0.0))) * np.array(s.get("scale", 1.0)),
    "Concat": lambda s, *parts: joined(parts, s["axis"]),
    "ArrayFeatureExtractor": lambda s, x, columns: x.take(x.positions[..., columns.ravel()]),
    "Relu": lambda s, x: x.relu(),
    "Abs": lambda s, x: x.relu(-1.0),
    "LeakyRelu": lambda s, x: x.relu(s.get("alpha", 0.01)),
    "PRelu": lambda s, x, slopes: x.relu(slopes.astype(float)),
    "Clip": lambda s, x, low=None, high=None: x.clip(s.get("min", low), s.get("max", high)),
    "BatchNormalization": lambda s, x, gain, shift, mean, var: x.normalised(
        mean, var, gain, shift, s.get("epsilon", 1e-5)
    ),
    "Conv": lambda s, x, w, bias=None: x.convolved(
        w, 0.0 if bias is None else bias, s.get("group", 1), *_layout(s, w.ndim - 2)
    ),
    "MaxPool": lambda s, x: x.max_pooled(_pool_windows(s, x)),
    "AveragePool": lambda s, x: x.average_pooled(_pool_windows(s, x), bool(s.get("count_include_pad"))),
    "GlobalAveragePool": lambda s, x: x.mean(range(2, len(x.shape)), True),
    "GlobalMaxPool": lambda s, x: x.max_pooled(x.windows(x.shape[2:], 1, 0, 0)),
    "ReduceMean": lambda s, x, axes=None: x.mean(list(s.get("axes", axes)), bool(s.get("keepdims", 1))),
}
