"""Turn the user's model into a `Classifier`. Each library has its own module, loaded only when needed."""

import sys
from dataclasses import replace
from importlib import import_module
from typing import Any

from demarcate._errors import InputError
from demarcate._forms.classifier import Classifier
from demarcate._geometry.hyperplane import Hyperplane
from demarcate._importers.functions import Output, import_function
from demarcate._importers.snapshot import snapshot
from demarcate._importers.trust import library_of
from demarcate._tables.containers import is_sparse
from demarcate._tables.reading import read_rows
from demarcate._types import Rows


def import_model(model: Any, output: Output | None = None, rows: Rows | None = None) -> Classifier:
    """`rows` give the shape of a row to the models that do not state it, and show how a booster gets its categories."""
    if isinstance(model, Classifier):
        return model
    if isinstance(model, type):
        raise InputError(f"{model.__name__} is a class. Make an instance and fit it first.")
    own, live = snapshot(model)
    return replace(_import(own, output, rows), live=live)


def _import(model: Any, output: Output | None, rows: Rows | None) -> Classifier:
    if isinstance(model, Hyperplane):
        return _importer("own").import_hyperplane(model)
    if _is_a(model, "demarcate._learn.combination", "Combination"):
        return model._as_classifier()
    if _is_a(model, "sklearn.base", "BaseEstimator") or _is_a(model, "catboost", "CatBoost"):
        return _importer("sklearn").import_estimator(model, rows)
    for library in ("xgboost", "lightgbm"):
        if _is_a(model, library, "Booster"):
            return _importer(library).import_booster(model, output, rows)
    if _is_a(model, "torch.nn", "Module") and not library_of(model, "keras"):
        return _importer("torch").import_module(model, output, _row_shape(rows))
    if _is_a(model, "onnx", "ModelProto") or _is_a(model, "onnxruntime", "InferenceSession"):
        return _importer("onnx").import_onnx(model, output, _row_shape(rows))
    return import_function(model, output)


def _importer(name: str) -> Any:
    return import_module(f"{__name__}.{name}")


def _row_shape(rows: Rows | None) -> tuple[int, ...] | None:
    if rows is None:
        return None
    if is_sparse(rows):
        return (rows.shape[1],)
    schema = read_rows(rows[:1]).schema
    return schema.row_shape or (len(schema),)


def _is_a(model: Any, module: str, name: str) -> bool:
    """A library that has not been imported cannot have made the model."""
    return module in sys.modules and isinstance(model, getattr(sys.modules[module], name))
