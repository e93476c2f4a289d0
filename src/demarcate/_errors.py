"""The errors that demarcate raises, and the wording that they share."""

from collections.abc import Iterable
from importlib import import_module
from typing import Any


class InputError(ValueError):
    """A model, table or argument cannot be used. The message names the cause and the mend.

    A `mend` that names arguments or flags is given apart, since a page has neither.
    """

    def __init__(self, cause: str, mend: str = "") -> None:
        super().__init__(f"{cause} {mend}" if mend else cause)
        self.cause = cause


class LimitError(InputError):
    """The job is larger than a stated limit."""


class NotExact(Exception):
    """Why a model has no exact answer. It stays inside the package: callers fall back on sampling."""


def in_page(error: Exception) -> str:
    """An error's message for someone who has only a page's controls.

    >>> in_page(InputError("The table has no header.", mend="Pass --no-header."))
    'The table has no header.'
    """
    return error.cause if isinstance(error, InputError) else f"{type(error).__name__}: {error}"


def listing(values: Iterable[object], most: int = 12) -> str:
    """Quote values for a message.

    >>> listing("abcd", most=2)
    "'a', 'b' and 2 more"
    """
    quoted = [repr(getattr(value, "item", lambda value=value: value)()) for value in values]
    rest = f" and {len(quoted) - most} more" if len(quoted) > most else ""
    return ", ".join(quoted[:most]) + rest


def require_choice(name: str, value: object, choices: Iterable[object]) -> None:
    allowed = list(choices)
    if value not in allowed:
        raise InputError(f"{name} must be one of {listing(allowed)}, not {value!r}.")


def require_library(module: str, extra: str) -> Any:
    """Import an optional library, or say how to install it."""
    try:
        return import_module(module)
    except ImportError as error:
        library = module.partition(".")[0]
        raise InputError(
            f'This needs {library}. In a clone of demarcate: python -m pip install ".[{extra}]"'
        ) from error
