"""The one place where a model's importer is chosen. Each library's module is loaded only when it is needed."""

import sys
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from importlib import import_module
from typing import TYPE_CHECKING, Any

from demarcate._errors import InputError
from demarcate._forms.classifier import BlackBox, Classifier
from demarcate._forms.features import Lineage
from demarcate._importers.conversion import Columns, Conversion, Request
from demarcate._loading import loading

if TYPE_CHECKING:
    from demarcate._importers.rounds import Rounds


@dataclass(frozen=True)
class Importer:
    """`convert` gives a Conversion, or a whole Classifier for a model that cannot be part of another."""

    matches: Callable[[Any], bool]
    convert: Callable[[Any, Request], Conversion | Classifier]


def _is_a(kind: str, thing: Any) -> bool:
    """`kind` is a class's full name. A library that has not been imported cannot have made the thing."""
    module, _, name = kind.rpartition(".")
    return module in sys.modules and isinstance(thing, getattr(sys.modules[module], name))


def _call(function: str, *arguments: Any) -> Any:
    module, _, name = function.rpartition(".")
    with loading():
        home = import_module(f"{__package__}.{module}")
    return getattr(home, name)(*arguments)


def _built_in(kind: str, function: str) -> Importer:
    """From the full name of a class, and that of a function within this package."""
    return Importer(partial(_is_a, kind), partial(_call, function))


# The first that matches is used, so a subclass comes before its ancestors.
_BUILT_IN = [
    _built_in("demarcate._geometry.hyperplane.Hyperplane", "own.import_hyperplane"),
    _built_in("demarcate._learn.combination.Combination", "own.import_combination"),
    _built_in("demarcate._learn.perceptron.Perceptron", "own.convert_perceptron"),
    _built_in("xgboost.XGBModel", "xgboost.convert"),
    _built_in("xgboost.Booster", "xgboost.import_booster"),
    _built_in("lightgbm.LGBMModel", "lightgbm.convert"),
    _built_in("lightgbm.Booster", "lightgbm.import_booster"),
    _built_in("catboost.CatBoost", "catboost.convert"),
    _built_in("imblearn.pipeline.Pipeline", "imblearn.convert_pipeline"),
    _built_in("imblearn.ensemble.BalancedBaggingClassifier", "imblearn.convert_bagging"),
    _built_in("imblearn.ensemble.EasyEnsembleClassifier", "imblearn.convert_bagging"),
    _built_in("sklearn.base.BaseEstimator", "sklearn.convert"),
    _built_in("keras.Layer", "keras.import_keras"),
    _built_in("statsmodels.base.wrapper.ResultsWrapper", "statsmodels.import_results"),
    _built_in("torch.nn.Module", "torch.import_module"),
    _built_in("onnx.ModelProto", "onnx.import_onnx"),
    _built_in("onnxruntime.InferenceSession", "onnx.import_onnx"),
]
_ANY_OTHER = _built_in("builtins.object", "functions.import_function")
_TRACERS = {
    "imblearn.pipeline.Pipeline": "imblearn.trace_pipeline",
    "category_encoders.utils.BaseEncoder": "category_encoders.trace_encoder",
    "category_encoders.SummaryEncoder": "category_encoders.trace_encoder",
    "builtins.object": "sklearn.transformers.trace_transformer",
}
_ROUNDS = {
    "xgboost.XGBModel": "rounds.of_xgboost_model",
    "xgboost.Booster": "rounds.of_xgboost",
    "lightgbm.LGBMModel": "rounds.of_lightgbm_model",
    "lightgbm.Booster": "rounds.of_lightgbm",
    "catboost.CatBoost": "rounds.of_catboost",
    "sklearn.pipeline.Pipeline": "rounds.of_pipeline",
    "sklearn.base.BaseEstimator": "rounds.of_sklearn",
}
_registered: list[Importer] = []


def register(matches: type | Callable[[Any], bool], convert: Callable[[Any], Any]) -> None:
    """Teach demarcate the exact form of a kind of model. A later registration wins over all earlier ones.

    Parameters
    ----------
    matches : the model's class, or a function that says whether a model is of this kind
    convert : from a model to one of `dm.forms`, or to a `Conversion`; it raises `NotExact` to have the model traced
    """
    from demarcate._importers.registered import convert_registered

    if not (callable(matches) and callable(convert)):
        raise InputError(f"register takes a class or a function, and then a function, not {matches!r} and {convert!r}.")
    if isinstance(kind := matches, type):
        importer = Importer(lambda model: isinstance(model, kind), partial(convert_registered, convert, kind))
    else:
        importer = Importer(matches, partial(convert_registered, convert, None))
    _registered.insert(0, importer)


def is_registered(model: Any) -> bool:
    return any(importer.matches(model) for importer in _registered)


def importer_for(model: Any) -> Importer:
    return next((importer for importer in (*_registered, *_BUILT_IN) if importer.matches(model)), _ANY_OTHER)


def tracer_for(step: Any) -> Callable[[Any, Lineage], Lineage]:
    """The function that knows the shape of a transformer's map, and raises NotExact where it does not."""
    return next(partial(_call, function) for kind, function in _TRACERS.items() if _is_a(kind, step))


def rounds_of(model: Any) -> "Rounds | None":
    """The model's earlier stages, if it keeps them."""
    return next((_call(function, model) for kind, function in _ROUNDS.items() if _is_a(kind, model)), None)


def convert_part(model: Any, request: Request) -> Conversion:
    """The conversion of a model within another, with its `name` and `columns` filled in."""
    name, importer = type(model).__name__, importer_for(model)
    conversion = None if importer is _ANY_OTHER else importer.convert(model, request)
    if not isinstance(conversion, Conversion):
        conversion = Conversion(BlackBox(f"{name} has no exact form within another model"))
    return replace(conversion, name=conversion.name or name, columns=conversion.columns or Columns.of(model))
