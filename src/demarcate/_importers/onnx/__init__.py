"""ONNX models, run by ONNX Runtime."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from demarcate._errors import InputError, listing, require_library
from demarcate._forms.classifier import BlackBox, Classifier
from demarcate._forms.features import FeatureMap
from demarcate._importers.conversion import Request
from demarcate._importers.functions import from_outputs
from demarcate._types import FLOAT32_EPSILON, Array, Rows

_NAME = "ONNX model"
_TYPES = {"float": np.float32, "double": np.float64, "string": object}


def import_onnx(model: Any, request: Request) -> Classifier:
    """`model` is a ModelProto or an InferenceSession."""
    onnx = require_library("onnx", "onnx")
    from demarcate._importers.onnx.graph import read_graph

    proto = _whole_model(onnx, model)
    saved = proto.SerializeToString()
    runner = _Runner(saved, None if isinstance(model, onnx.ModelProto) else model)
    shape, output = runner.row_shape or request.row_shape(), request.output
    if shape is None:
        raise InputError("This ONNX model does not state its input's shape. Pass X.")
    feeds = {each.name: np.dtype(_dtype(each)) for each in runner.inputs}
    reading = read_graph(proto, feeds, shape, runner.answer, output)
    if isinstance(reading.form, BlackBox) and (runner.batch or 1) > 1:  # its reshapes may count on a full batch
        reading = read_graph(proto, feeds, shape, runner.answer, output, runner.batch or 1)
    classes = reading.classes
    if runner.gives_labels:
        classifier = Classifier(
            _NAME,
            runner,
            list(classes),
            reading.form,
            scorers={"probability": runner.shares} if runner.shares_name else {},
            open_classes=not classes,
            numbered_classes=bool(classes) and classes == list(range(len(classes))),
        )
    else:
        classifier = from_outputs(_NAME, runner, output or reading.output, reading.form, len(classes) or None)
    as_input = runner.as_input if len(runner.feeds) == 1 else None
    classifier = replace(classifier, features=FeatureMap(reading.steps), epsilon=FLOAT32_EPSILON, as_input=as_input)
    return classifier.expecting(int(np.prod(shape)), runner.feeds if len(runner.feeds) > 1 else None)


def _whole_model(onnx: Any, model: Any) -> Any:
    """The ModelProto, with all of its weights."""
    from demarcate._importers.onnx import external

    if not isinstance(model, onnx.ModelProto):
        path = model._model_path
        try:
            model = onnx.load_from_string(Path(path).read_bytes() if path else model._model_bytes)
            if path:
                external.take_in(model, Path(path).parent)
        except Exception as error:
            raise InputError(f"This session's ONNX model cannot be read ({error}). Pass the model itself.") from error
    if others := external.other_files(model):
        raise InputError(f"This ONNX model's weights are still in {listing(sorted(others))}. Read it with dm.load.")
    return model


def new_session(saved: bytes) -> Any:
    runtime = require_library("onnxruntime", "onnx")
    options = runtime.SessionOptions()
    options.intra_op_num_threads = 1  # a pool of threads would hang a forked child
    options.log_severity_level = 4  # failures arrive as exceptions
    options.add_session_config_entry("session.load_model_format", "ONNX")  # the bytes were checked as that
    try:
        return runtime.InferenceSession(
            saved, options, providers=["CPUExecutionProvider"], enable_fallback=False, read_config_from_model=False
        )
    except Exception as error:
        raise InputError(f"ONNX Runtime cannot run this model: {error}") from error


class _Runner:
    """A model takes one tensor of rows, or one for each named column."""

    def __init__(self, saved: bytes, session: Any = None) -> None:
        self.saved, session = saved, session or new_session(saved)
        self.session, self.inputs, outputs = session, session.get_inputs(), session.get_outputs()
        if not self.inputs:
            raise InputError("This ONNX model takes no input.")
        self.feeds = [each.name for each in self.inputs]
        labels = [each.name for each in outputs if each.type.startswith(("tensor(int", "tensor(string", "tensor(bool"))]
        self.gives_labels, self.answer = bool(labels), (labels or [outputs[0].name])[0]
        self.shares_name = next((each.name for each in outputs if "prob" in each.name.lower()), None)
        batch, *rest = self.inputs[0].shape or [None, None]
        self.batch = batch if isinstance(batch, int) and batch > 0 else None
        known = tuple(rest) if all(isinstance(length, int) for length in rest) else None
        self.row_shape = (len(self.inputs),) if len(self.inputs) > 1 else known

    def __reduce__(self) -> tuple[Any, ...]:
        return _Runner, (self.saved,)

    def __call__(self, rows: Rows) -> Array:
        return self._run(self.answer, rows)

    def shares(self, rows: Rows) -> Array:
        found = self._run(self.shares_name, rows)
        return np.array([list(row.values()) for row in found]) if found.dtype == object else found

    def as_input(self, rows: Rows) -> Array:
        return np.asarray(rows, _dtype(self.inputs[0])).reshape(len(rows), *(self.row_shape or rows.shape[1:]))

    def _run(self, name: str | None, rows: Rows) -> Array:
        if len(self.inputs) == 1:
            feed = {self.feeds[0]: self.as_input(rows)}
        else:
            columns = zip(self.inputs, rows.columns, strict=True)
            feed = {each.name: _column(rows[key].to_numpy(), each) for each, key in columns}
        size = self.batch or len(rows)
        batches = np.minimum(np.arange(-(-len(rows) // size) * size), len(rows) - 1).reshape(-1, size)
        results = [self.session.run([name], {key: data[batch] for key, data in feed.items()})[0] for batch in batches]
        return np.concatenate(results)[: len(rows)]


def _dtype(tensor: Any) -> Any:
    name = tensor.type.removeprefix("tensor(").rstrip(")")
    return _TYPES.get(name, name if name in np.sctypeDict else object)


def _column(values: Array, tensor: Any) -> Array:
    typed = values.astype(str).astype(object) if _dtype(tensor) is object else values.astype(_dtype(tensor))
    return typed.reshape(-1, *[1] * (len(tensor.shape) - 1))
