"""The errors that demarcate raises, and the wording that they share."""

import re
from collections.abc import Iterable
from importlib import import_module
from typing import Any

_QUOTED = r"""(?<!\w)'[^']*'|"[^"]*\""""
_SENTENCE = re.compile(rf"(?:{_QUOTED}|.)+?(?:\.(?= [A-Z])|$)", re.DOTALL)
_FOR_PROGRAMS = re.compile(r"(?<!\S)--[a-z]|\b[a-z_]+=|[a-z]\(X?[,)]|\b[Pp]ass\b")
"""A flag, an argument, a call, or advice to pass something."""


class InputError(ValueError):
    """A model, table or argument cannot be used. The message names the cause and the mend."""


class LimitError(InputError):
    """The job is larger than a stated limit."""


class NotExact(Exception):
    """Why a model has no exact answer. It stays inside the package: callers fall back on sampling."""


def in_page(message: Exception | str) -> str:
    """A message for someone who has only a page's controls: its cause, and the advice that needs no program.

    The first sentence is the cause. Quoted text is the user's, and is never taken for advice.

    >>> in_page(InputError("'a' is constant. Choose another, such as 'b=1'. Or widen it with bounds=."))
    "'a' is constant. Choose another, such as 'b=1'."
    """
    if not isinstance(message, str | InputError):
        return f"{type(message).__name__}: {message}"
    sentences = _SENTENCE.findall(str(message))
    advice = [each for each in sentences[1:] if not _FOR_PROGRAMS.search(re.sub(_QUOTED, "", each))]
    return "".join([*sentences[:1], *advice])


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
