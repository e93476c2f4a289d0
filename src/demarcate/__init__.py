"""Exact decision boundaries for any classifier: compute them, see them, measure against them."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from demarcate._errors import InputError, LimitError
from demarcate._loading import loading

if TYPE_CHECKING:
    from demarcate import forms
    from demarcate._api.cells import Cells, cells
    from demarcate._api.compare import Comparison, compare
    from demarcate._api.crossings import Crossings, crossings
    from demarcate._api.maps import Map
    from demarcate._api.nearest import nearest
    from demarcate._api.nearest_result import Nearest
    from demarcate._api.plane import Plane
    from demarcate._api.regions import regions
    from demarcate._api.results import Regions, Surfaces
    from demarcate._api.review.finding import Finding
    from demarcate._api.review.verbs import diff, flips, monotone
    from demarcate._cli.from_table import from_table
    from demarcate._domain.domain import ColumnDomain, Domain
    from demarcate._draw.animate import animate
    from demarcate._draw.display import Display
    from demarcate._draw.distances import plot_distances, plot_fragile, plot_nearest
    from demarcate._draw.grid import Grid, plot_grid
    from demarcate._draw.player import Animation
    from demarcate._draw.plot import plot, plot_pairs
    from demarcate._draw.sheet import Picture
    from demarcate._draw.units import plot_sweep, plot_units
    from demarcate._explore.verbs import explore
    from demarcate._files.streaming import NearestFile, nearest_file
    from demarcate._geometry.hyperplane import Hyperplane
    from demarcate._importers.files import load
    from demarcate._importers.registry import register
    from demarcate._learn.combination import Combination, combine, xor
    from demarcate._learn.perceptron import Perceptron
    from demarcate._learn.perceptron_run import Step
    from demarcate._learn.separability import Separability, SeparabilityTable, Witness, separability
    from demarcate._report.verb import Report, report

__version__ = "0.1.0"

# Each name loads on first use, so that a script pays only for the libraries that it needs.
_HOMES = {
    "_api.cells": ("Cells", "cells"),
    "_api.compare": ("Comparison", "compare"),
    "_api.crossings": ("Crossings", "crossings"),
    "_api.nearest": ("nearest",),
    "_api.nearest_result": ("Nearest",),
    "_api.maps": ("Map",),
    "_api.plane": ("Plane",),
    "_api.regions": ("regions",),
    "_api.results": ("Regions", "Surfaces"),
    "_cli.from_table": ("from_table",),
    "_domain.domain": ("ColumnDomain", "Domain"),
    "_api.review.finding": ("Finding",),
    "_api.review.verbs": ("diff", "flips", "monotone"),
    "_draw.animate": ("animate",),
    "_draw.display": ("Display",),
    "_draw.distances": ("plot_distances", "plot_fragile", "plot_nearest"),
    "_draw.grid": ("Grid", "plot_grid"),
    "_draw.player": ("Animation",),
    "_draw.plot": ("plot", "plot_pairs"),
    "_draw.sheet": ("Picture",),
    "_draw.units": ("plot_sweep", "plot_units"),
    "_explore.verbs": ("explore",),
    "_files.streaming": ("NearestFile", "nearest_file"),
    "_geometry.hyperplane": ("Hyperplane",),
    "_importers.files": ("load",),
    "_importers.registry": ("register",),
    "_learn.combination": ("Combination", "combine", "xor"),
    "_learn.perceptron": ("Perceptron",),
    "_learn.perceptron_run": ("Step",),
    "_learn.separability": ("Separability", "SeparabilityTable", "Witness", "separability"),
    "_report.verb": ("Report", "report"),
}

__all__ = [
    "Animation",
    "Cells",
    "ColumnDomain",
    "Combination",
    "Comparison",
    "Crossings",
    "Display",
    "Domain",
    "Finding",
    "Grid",
    "Hyperplane",
    "InputError",
    "LimitError",
    "Map",
    "Nearest",
    "NearestFile",
    "Perceptron",
    "Picture",
    "Plane",
    "Regions",
    "Report",
    "Separability",
    "SeparabilityTable",
    "Step",
    "Surfaces",
    "Witness",
    "animate",
    "cells",
    "combine",
    "compare",
    "crossings",
    "diff",
    "explore",
    "flips",
    "forms",
    "from_table",
    "load",
    "monotone",
    "nearest",
    "nearest_file",
    "plot",
    "plot_distances",
    "plot_fragile",
    "plot_grid",
    "plot_nearest",
    "plot_pairs",
    "plot_sweep",
    "plot_units",
    "regions",
    "register",
    "report",
    "separability",
    "xor",
]


def __getattr__(name: str) -> Any:
    if name == "forms":
        return import_module("demarcate.forms")
    for home, names in _HOMES.items():
        if name in names:
            with loading():
                globals()[name] = getattr(import_module(f"demarcate.{home}"), name)
            return globals()[name]
    raise AttributeError(f"module 'demarcate' has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
