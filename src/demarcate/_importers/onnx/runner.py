"""Run an ONNX model on rows, with ONNX Runtime."""

from typing import Any

import numpy as np

from demarcate._errors import InputError, require_library
from demarcate._types import Array, Rows

_TYPES = {"float": np.float32, "double": np.float64, "string": object}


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


class Runner:
    """A model takes one tensor of rows, or one for each named column. `feeds` gives each one's type."""

    def __init__(self, saved: bytes, session: Any = None) -> None:
        self.saved, session = saved, session or new_session(saved)
        self.session, self.inputs, outputs = session, session.get_inputs(), session.get_outputs()
        if not self.inputs:
            raise InputError("This ONNX model takes no input.")
        self.feeds = {each.name: np.dtype(_dtype(each)) for each in self.inputs}
        labels = [each.name for each in outputs if each.type.startswith(("tensor(int", "tensor(string", "tensor(bool"))]
        self.gives_labels, self.answer = bool(labels), (labels or [outputs[0].name])[0]
        self.shares_name = next((each.name for each in outputs if "prob" in each.name.lower()), None)
        batch, *rest = self.inputs[0].shape or [None, None]
        self.batch = batch if isinstance(batch, int) and batch > 0 else None
        known = tuple(rest) if all(isinstance(length, int) for length in rest) else None
        self.row_shape = (len(self.inputs),) if len(self.inputs) > 1 else known

    def __reduce__(self) -> tuple[Any, ...]:
        return Runner, (self.saved,)

    def __call__(self, rows: Rows) -> Array:
        return self._run(self.answer, rows)

    def shares(self, rows: Rows) -> Array:
        found = self._run(self.shares_name, rows)
        return np.array([list(row.values()) for row in found]) if found.dtype == object else found

    def as_input(self, rows: Rows) -> Array:
        return np.asarray(rows, _dtype(self.inputs[0])).reshape(len(rows), *(self.row_shape or rows.shape[1:]))

    def _run(self, name: str | None, rows: Rows) -> Array:
        if len(self.inputs) == 1:
            feed = {self.inputs[0].name: self.as_input(rows)}
        else:
            columns = rows.T if isinstance(rows, np.ndarray) else [rows[key].to_numpy() for key in rows.columns]
            feed = {each.name: _column(values, each) for each, values in zip(self.inputs, columns, strict=True)}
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
