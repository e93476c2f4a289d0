"""ONNX models, run by ONNX Runtime."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from demarcate._errors import InputError, listing, require_library
from demarcate._forms.classifier import BlackBox, Classifier
from demarcate._forms.features import FeatureMap
from demarcate._importers.conversion import Request
from demarcate._importers.endings import from_network
from demarcate._importers.onnx.runner import Runner
from demarcate._types import FLOAT32_EPSILON

_NAME = "ONNX model"


def import_onnx(model: Any, request: Request) -> Classifier:
    """`model` is a ModelProto or an InferenceSession."""
    onnx = require_library("onnx", "onnx")
    from demarcate._importers.onnx.graph import read_graph

    proto = _whole_model(onnx, model)
    saved = proto.SerializeToString()
    runner = Runner(saved, None if isinstance(model, onnx.ModelProto) else model)
    shape, output = runner.row_shape or request.row_shape(), request.output
    if shape is None:
        raise InputError("This ONNX model does not state its input's shape. Pass X.")
    reading = read_graph(proto, runner.feeds, shape, runner.answer, output)
    if isinstance(reading.form, BlackBox) and (runner.batch or 1) > 1:  # its reshapes may count on a full batch
        reading = read_graph(proto, runner.feeds, shape, runner.answer, output, runner.batch or 1)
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
        classifier = from_network(_NAME, runner, output, reading.ending, reading.form, len(classes) or None)
    as_input = runner.as_input if len(runner.feeds) == 1 else None
    classifier = replace(classifier, features=FeatureMap(reading.steps), epsilon=FLOAT32_EPSILON, as_input=as_input)
    return classifier.expecting(int(np.prod(shape)), list(runner.feeds) if len(runner.feeds) > 1 else None)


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
