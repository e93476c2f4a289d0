"""Whether an object decides by its library's own code."""

import inspect
from collections.abc import Iterator
from types import CodeType
from typing import Any

from demarcate._errors import NotExact

_DECIDING = ("predict", "predict_proba", "decision_function", "transform", "classes_", "forward")


def library_of(model: Any, *libraries: str) -> str | None:
    """The first of these libraries that the model's class, or an ancestor, comes from."""
    homes = {ancestor.__module__.partition(".")[0] for ancestor in type(model).__mro__}
    return next((library for library in libraries if library in homes), None)


def library_class(model: Any, *libraries: str) -> str:
    """The name of the library class whose code the model decides by. Raises NotExact if there is none."""
    known = next((each for each in type(model).__mro__ if each.__module__.partition(".")[0] in libraries), None)
    if known is None or known.__name__.endswith(("Mixin", "BaseEstimator")):
        raise NotExact(f"{type(model).__name__} has no exact form")
    require_decides_as(model, known)
    return known.__name__


def require_decides_as(model: Any, kind: type) -> None:
    """Raise NotExact if the model, or its subclass of `kind`, replaces any code that deciding may run."""
    name, ancestors = type(model).__name__, type(model).__mro__
    for attribute, own in vars(model).items() if hasattr(model, "__dict__") else ():
        if callable(own) and not attribute.startswith("set_") and callable(getattr(type(model), attribute, None)):
            raise NotExact(f"this {name} has had its {attribute} replaced")
    if type(model) is kind or kind not in ancestors:
        return
    for attribute in sorted(_used_in_deciding(kind)):
        own = inspect.getattr_static(type(model), attribute)
        if own is not inspect.getattr_static(kind, attribute) and (callable(own) or hasattr(own, "__get__")):
            raise NotExact(f"{name} overrides {attribute}")


def _used_in_deciding(kind: type) -> set[str]:
    """The class's deciding methods, every attribute of it that their code names, and so on from those."""
    attributes = {name for name in dir(kind) if not name.startswith("__")}
    used, pending = set(), [name for name in _DECIDING if name in attributes]
    while pending:
        used.add(name := pending.pop())
        for ancestor in kind.__mro__:
            pending += {*_names_in(vars(ancestor).get(name))} & attributes - used
    return used


def _names_in(code: Any) -> Iterator[str]:
    """The names and strings in a function, looking through properties and decorators."""
    if isinstance(code, CodeType):
        yield from code.co_names
        for constant in code.co_consts:
            yield from [constant] if isinstance(constant, str) else _names_in(constant)
    elif code is not None:
        for part in ("__code__", "__wrapped__", "fget", "func"):
            yield from _names_in(getattr(code, part, None))
