"""Exact decision boundaries for any classifier: compute them, see them, measure against them."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from demarcate._errors import InputError, LimitError

if TYPE_CHECKING:
    from demarcate._api.cells import Cells, cells
    from demarcate._api.compare import Comparison, compare
    from demarcate._api.crossings import Crossings, crossings
    from demarcate._api.regions import regions
    from demarcate._api.results import Regions, Surfaces
    from demarcate._draw.display import Display
    from demarcate._draw.plot import plot
    from demarcate._geometry.hyperplane import Hyperplane

__version__ = "0.1.0"

# Each name loads on first use, so that a script pays only for the libraries that it needs.
_HOMES = {
    "_api.cells": ("Cells", "cells"),
    "_api.compare": ("Comparison", "compare"),
    "_api.crossings": ("Crossings", "crossings"),
    "_api.regions": ("regions",),
    "_api.results": ("Regions", "Surfaces"),
    "_draw.display": ("Display",),
    "_draw.plot": ("plot",),
    "_geometry.hyperplane": ("Hyperplane",),
}

__all__ = [
    "Cells",
    "Comparison",
    "Crossings",
    "Display",
    "Hyperplane",
    "InputError",
    "LimitError",
    "Regions",
    "Surfaces",
    "cells",
    "compare",
    "crossings",
    "plot",
    "regions",
]


def __getattr__(name: str) -> Any:
    for home, names in _HOMES.items():
        if name in names:
            globals()[name] = getattr(import_module(f"demarcate.{home}"), name)
            return globals()[name]
    raise AttributeError(f"module 'demarcate' has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
