"""Whether an object decides by its library's own code."""

from typing import Any

from demarcate._errors import NotExact

_HARMLESS = {"fit", "partial_fit", "get_params", "set_params", "score"}


def library_of(model: Any, *libraries: str) -> str | None:
    """The first of these libraries that the model's class, or an ancestor, comes from."""
    homes = {ancestor.__module__.partition(".")[0] for ancestor in type(model).__mro__}
    return next((library for library in libraries if library in homes), None)


def library_class(model: Any, *libraries: str) -> str:
    """The name of the library class whose code the model runs. Raises NotExact if it has been changed."""
    name = type(model).__name__
    for attribute, own in vars(model).items():
        if callable(own) and not attribute.startswith("set_") and callable(getattr(type(model), attribute, None)):
            raise NotExact(f"this {name} has had its {attribute} replaced")
    ancestors = type(model).__mro__
    known = [each for each in ancestors if each.__module__.partition(".")[0] in libraries]
    if not known or known[0].__name__.endswith(("Mixin", "BaseEstimator")):
        raise NotExact(f"{name} has no exact form")
    for ancestor in ancestors[: ancestors.index(known[0])]:
        for attribute, value in vars(ancestor).items():
            generated = attribute.startswith("__") or attribute.endswith("_request")
            behaves = callable(value) or hasattr(value, "__get__")
            if behaves and not generated and attribute not in _HARMLESS and attribute in dir(known[0]):
                raise NotExact(f"{name} overrides {attribute}")
    return known[0].__name__
