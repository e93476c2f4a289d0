"""Run an ONNX graph on symbolic tensors, to find its form."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from onnx import TensorProto, numpy_helper

from demarcate._errors import InputError, NotExact
from demarcate._forms.classifier import BlackBox, Form
from demarcate._forms.features import Transform
from demarcate._forms.trees import Trees
from demarcate._importers.conversion import Output
from demarcate._importers.endings import Squashed, ending_of, form_of
from demarcate._importers.onnx.classifiers import CLASSIFIERS
from demarcate._importers.onnx.operators import OPERATORS
from demarcate._importers.onnx.preprocessing import Imputer, Prelude, Truncation, fills_only_gaps
from demarcate._importers.onnx.settings import Settings, class_labels, settings_of
from demarcate._importers.onnx.trees import TREE_READERS, followed_by
from demarcate._importers.tensors import Tensor
from demarcate._types import Array, Label

_DOMAINS = ("", "ai.onnx", "ai.onnx.ml")
_MOVES = {"Reshape", "Flatten", "Transpose", "Squeeze", "Unsqueeze", "Slice", "Gather", "Expand"}
_SHAPE_ARITHMETIC = _MOVES | {"Concat", "Cast", "CastLike", "Add", "Sub", "Mul", "Div", "Sqrt", "Neg"}
_ENDINGS: dict[str, Output] = {"Sigmoid": "probability", "Softmax": "probability", "Gemm": "logit"}
_FLOATS = (TensorProto.FLOAT, TensorProto.DOUBLE)
_NO_TRANSFORM, _SOFTMAX, _LOGISTIC = range(3)


@dataclass(frozen=True, eq=False)
class Reading:
    """A graph, or a part of one, that gives a class. `ending` says what its scores are, if it gives those."""

    form: Form
    classes: list[Label] = field(default_factory=list)
    steps: tuple[Transform, ...] = ()
    ending: Output | None = None


def read_graph(
    proto: Any, feeds: Mapping[str, Any], shape: tuple[int, ...], answer: str, output: Output | None, batch: int = 1
) -> Reading:
    """`feeds` gives the NumPy type of each input, and `answer` names the output that decides."""
    graph = _Graph(proto, feeds, shape, batch)
    for node in proto.graph.node:
        graph.run(node)
    value, classes = graph.value_of(answer), graph.classes
    ending = next((_ENDINGS.get(node.op_type) for node in proto.graph.node if answer in node.output), None)
    if isinstance(value, Tensor | Squashed):
        lone_sum = graph.sums is not None and isinstance(value, Tensor) and len(value.values) == batch
        ending = None if lone_sum else ending_of(value)  # a forest's vote, or a booster's margin
        classes = [] if output == "label" else list(range(max(np.prod(value.shape, dtype=int) // batch, 2)))
        try:
            value = Reading(graph.form_of(value, output), classes, ending=ending)
        except NotExact as reason:
            value = reason
    if isinstance(value, Reading):
        return value if isinstance(value.form, BlackBox) else replace(value, steps=tuple(graph.steps))
    reason_text = str(value) if isinstance(value, NotExact) else "its output does not depend on its input"
    return Reading(BlackBox(reason_text), classes, ending=ending)


class _Graph:
    """`values` are arrays, symbolic tensors, Readings for labels, or the reason why they are unknown.

    Symbolic tensors are affine in what `steps` make of the row, or once a TreeEnsemble has run, in its `sums`.
    `integers` names those of an integer type.
    """

    def __init__(self, proto: Any, feeds: Mapping[str, Any], shape: tuple[int, ...], batch: int) -> None:
        self.proto, self.feeds, self.row, self.batch = proto, feeds, Tensor.of_inputs(shape, batch), batch
        self.values: dict[str, Any] = {each.name: numpy_helper.to_array(each) for each in proto.graph.initializer}
        for place, (name, dtype) in enumerate(feeds.items()):
            own = self.row if len(feeds) == 1 else self.row.take(self.row.positions[:, [place]])
            usable = dtype in (np.float32, np.float64, np.int64, np.int32)
            self.values[name] = own if usable else NotExact(f"the input {name} is of type {dtype}")
        whole = np.array([dtype.kind == "i" for dtype in feeds.values()])
        self.steps: list[Transform] = [Truncation(np.broadcast_to(whole, int(np.prod(shape))))] if whole.any() else []
        self.integers = {name for name, dtype in feeds.items() if dtype.kind == "i"}
        self.opsets = {each.domain: each.version for each in proto.opset_import}
        self.has_trees = any(node.op_type in TREE_READERS for node in proto.graph.node)
        self.sums: Trees | None = None
        self.done: list[Any] = []
        self.classes: list[Label] = []

    def value_of(self, name: str) -> Any:
        return self.values.get(name, NotExact(f"the tensor {name} is sparse, or could not be read")) if name else None

    def form_of(self, outputs: Tensor | Squashed, output: Output | None) -> Form:
        form = form_of(outputs, output, self.batch)
        return form if self.sums is None else followed_by(self.sums, form)

    def run(self, node: Any) -> None:
        name, settings = node.op_type, settings_of(node)
        if name == "ZipMap":  # it names the whole model's classes, where a classifier may be only a member
            self.classes = class_labels(settings)
        try:
            value = self._result(node, settings)
        except NotExact as reason:
            value = reason
        except InputError:
            raise
        except (AttributeError, LookupError, TypeError, ValueError, RuntimeError):
            value = NotExact(f"this use of the operator {name} could not be read")
        rest = value if isinstance(value, NotExact) else NotExact(f"the operator {name} has further outputs")
        if isinstance(value, NotExact) and name != "ZipMap" and (labels := class_labels(settings)):
            value = Reading(BlackBox(str(value)), labels)
        self.values |= {each: rest if place else value for place, each in enumerate(node.output)}
        if isinstance(value, Tensor) and name not in ("Cast", "Scaler") and self.integers.intersection(node.input):
            self.integers.add(node.output[0])
        self.done.append(node)

    def _result(self, node: Any, settings: Settings) -> Any:
        name, arguments = node.op_type, [self.value_of(each) for each in node.input]
        for argument in arguments:
            if isinstance(argument, NotExact):
                raise argument
        if node.domain not in _DOMAINS:
            raise NotExact(f"the operator {name} of {node.domain} has no exact form")
        if name in ("Div", "ReduceMean") and self.integers.intersection(node.input):
            raise NotExact(f"the operator {name} rounds to integers here")
        if name == "Constant":
            return _constant(settings)
        if name == "Identity" or (name == "Dropout" and not np.any(arguments[2:])):
            return arguments[0]
        if name == "Shape":
            return np.array(arguments[0].shape)[settings.get("start") : settings.get("end")]
        if any(isinstance(each, Reading) for each in arguments):
            return _on_labels(name, settings, arguments)
        if any(isinstance(each, Tensor | Squashed) for each in arguments):
            return self._on_tensors(node, settings, arguments)
        if name in _SHAPE_ARITHMETIC:
            return _on_arrays(node, arguments, self.opsets)
        raise _unknown(name)

    def _trees(self, node: Any, settings: Settings, x: Tensor) -> Reading | Tensor | Squashed:
        name, source, own = node.op_type, node.input[0], x.take(x.positions[0])
        if self.sums is not None:
            raise NotExact("trees that follow other trees have no exact form")
        direct = len(self.feeds) == 1 and source in self.feeds
        trees = TREE_READERS[name](settings, len(own.values), self.feeds[source] if direct else np.float64)
        self._start_from(name, [] if direct else [Prelude.of(self.proto, self.done, source, own)])
        if name == "TreeEnsembleClassifier":
            return Reading(trees, class_labels(settings))
        self.sums, scores = trees, Tensor.of_inputs([len(trees.base)], self.batch)
        transform = settings.get("post_transform", _NO_TRANSFORM)
        if transform == _NO_TRANSFORM:
            return scores
        if transform not in (_SOFTMAX, _LOGISTIC) or len(trees.base) == 1:  # the runtime skips them on one target
            raise NotExact("this TreeEnsemble's post_transform has no exact form")
        return Squashed.of(scores, "softmax" if transform == _SOFTMAX else "sigmoid")

    def _imputed(self, settings: Settings, x: Tensor) -> Tensor:
        if self.has_trees and fills_only_gaps(settings):
            return x  # their prelude fills the gaps
        if self.has_trees or "imputed_value_floats" not in settings or not _is_row(x, self.row):
            raise NotExact("this Imputer does more than fill the gaps of a whole row")
        self._start_from("Imputer", [Imputer(settings)])
        return x

    def _start_from(self, name: str, steps: list[Transform]) -> None:
        """From here on symbolic tensors depend on this operator, so the earlier ones no longer hold."""
        self.steps += steps
        stale = NotExact(f"only some of the model's inputs go through its {name}")
        self.values |= {
            key: stale for key, each in self.values.items() if isinstance(each, Tensor | Squashed | Reading)
        }

    def _on_tensors(self, node: Any, settings: Settings, arguments: list[Any]) -> Any:
        name, first = node.op_type, arguments[0]
        if name in _MOVES:
            positions = np.arange(np.prod(first.shape, dtype=int)).reshape(first.shape)
            return first.take(_on_arrays(node, [positions, *arguments[1:]], self.opsets))
        if name == "Cast" and settings["to"] in _FLOATS:
            return first
        if name == "ArgMax":
            count = first.shape[settings.get("axis", 0)]
            if count == 1 or count * self.batch != np.prod(first.shape) or settings.get("select_last_index"):
                raise NotExact("this ArgMax does not pick the first of a row's highest scores")
            return Reading(self.form_of(first, None), list(range(count)))
        if squashed := [each for each in arguments if isinstance(each, Squashed)]:
            if name == "Sub" and isinstance(first, np.ndarray):
                return squashed[0].subtracted_from(first)
            if name == "Concat":
                return Squashed.joined(arguments, settings["axis"])
            raise squashed[0].refusal()
        if name == "Sigmoid":
            return Squashed.of(first, "sigmoid")
        if name in ("Softmax", "LogSoftmax"):
            return _softmax(name, settings, first, self.opsets.get(node.domain, 1))
        if name in TREE_READERS:
            return self._trees(node, settings, first)
        if name == "Imputer":
            return self._imputed(settings, first)
        if name in CLASSIFIERS and self.sums is None:
            return Reading(CLASSIFIERS[name](settings, first.take(first.positions[:1])), class_labels(settings))
        if name in OPERATORS and not settings.get("training_mode"):
            return OPERATORS[name](settings, *arguments)
        raise _unknown(name)


def _unknown(name: str) -> NotExact:
    return NotExact(f"the operator {name} is not piecewise linear, or has no exact form")


def _is_row(tensor: Tensor, row: Tensor) -> bool:
    if tensor.values is row.values:
        return True
    own = tensor.values
    same_size = list(own.terms) == [0] and len(own) == len(row.values)
    return same_size and not own.bias.any() and not abs(own.terms[0] - row.values.terms[0]).sum()


def _constant(settings: Settings) -> Array:
    ((kind, value),) = settings.items()
    if kind == "sparse_value":
        raise NotExact("a sparse Constant has no exact form")
    return np.array(value)


def _softmax(name: str, settings: Settings, x: Tensor, opset: int) -> Squashed:
    operator: Any = "softmax" if name == "Softmax" else "log_softmax"
    if opset >= 13:
        return Squashed.of(x, operator, settings.get("axis", -1))
    leading = x.shape[: settings.get("axis", 1)]  # it used to run over all axes from this one on
    return Squashed.of(x.reshaped((*leading, len(x.values) // np.prod(leading, dtype=int))), operator).reshaped(x.shape)


def _on_labels(name: str, settings: Settings, arguments: list[Any]) -> Reading:
    first = arguments[0]
    if name in ("Reshape", "Squeeze", "Unsqueeze", "Flatten") and isinstance(first, Reading):
        return first
    if name == "Cast":
        same = (
            (TensorProto.STRING,)
            if isinstance(first.classes[0], str)
            else (TensorProto.INT64, TensorProto.INT32, *_FLOATS)
        )
        if settings["to"] in same:
            return first
    if name in ("ArrayFeatureExtractor", "Gather") and isinstance(first, np.ndarray):
        labels = [each.decode() if isinstance(each, bytes) else each for each in first.ravel().tolist()]
        if len(set(labels)) == len(labels):
            return replace(arguments[1], classes=[labels[code] for code in arguments[1].classes])
    raise _unknown(name)


def _on_arrays(node: Any, arguments: list[Any], opsets: dict[str, int]) -> Array:
    from onnx.reference import ReferenceEvaluator

    feed = {name: value for name, value in zip(node.input, arguments, strict=True) if name}
    return np.asarray(ReferenceEvaluator(node, opsets=opsets).run(None, feed)[0])
