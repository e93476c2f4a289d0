"""Turn the user's model into a `Classifier`. Each library has its own module, loaded only when needed."""

import sys
from typing import Any

from demarcate._errors import InputError
from demarcate._forms.classifier import Classifier
from demarcate._geometry.hyperplane import Hyperplane
from demarcate._importers.functions import Output, import_function


def import_model(model: Any, output: Output | None = None) -> Classifier:
    if isinstance(model, type):
        raise InputError(f"{model.__name__} is a class. Make an instance and fit it first.")
    if isinstance(model, Hyperplane):
        from demarcate._importers.own import import_hyperplane

        return import_hyperplane(model)
    if _is_a(model, "demarcate._learn.combination", "Combination"):
        return model._as_classifier()
    if _is_a(model, "sklearn.base", "BaseEstimator"):
        from demarcate._importers.sklearn import import_estimator

        return import_estimator(model)
    return import_function(model, output)


def _is_a(model: Any, module: str, name: str) -> bool:
    """A library that has not been imported cannot have made the model."""
    return module in sys.modules and isinstance(model, getattr(sys.modules[module], name))
