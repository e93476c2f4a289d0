"""Refuse the estimators that give no single class."""

from typing import Any

from sklearn.base import is_regressor
from sklearn.exceptions import NotFittedError
from sklearn.utils.validation import check_is_fitted

from demarcate._errors import InputError


def require_fitted_classifier(model: Any) -> None:
    name = type(model).__name__
    if is_regressor(model):
        raise regressor_error(name)
    try:
        if hasattr(model, "fit"):
            check_is_fitted(model)
    except NotFittedError:
        raise unfitted_error(name) from None
    if getattr(model, "n_outputs_", 1) > 1 and isinstance(getattr(model, "classes_", None), list):
        raise InputError(f"{name} was fitted on several targets. Fit one model for each.")


def regressor_error(name: str) -> InputError:
    return InputError(
        f"{name} is a regressor, which has no classes. To see where it passes a value, pass a function "
        "such as lambda rows: model.predict(rows) > value."
    )


def unfitted_error(name: str) -> InputError:
    return InputError(f"{name} is not fitted. Call its fit(X, y) first.")
