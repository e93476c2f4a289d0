"""Figures that show how units combine."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from demarcate._api.compare import same_section
from demarcate._api.framing import Bounds, Features, choose_section
from demarcate._api.modelled import apply_model
from demarcate._api.naming import named_alike
from demarcate._api.regions import divide_flat
from demarcate._api.results import Regions
from demarcate._draw.display import Display
from demarcate._errors import InputError
from demarcate._forms.classifier import ScoreKind
from demarcate._forms.section import Section
from demarcate._learn.combination import Combination
from demarcate._scene.outlines import line_runs
from demarcate._scene.palette import unit_pen
from demarcate._scene.placement import place_rows
from demarcate._scene.regions import Layers, regions_scene
from demarcate._scene.scene import Key, Lines, Scene
from demarcate._scene.truth import read_truth
from demarcate._tables.wording import format_value
from demarcate._types import Rows

_MOST_PANELS = 12
_MOST_IN_TITLE = 4


def plot_units(
    net: Combination,
    X: Rows | None = None,
    y: Any = None,
    *,
    features: Features = None,
    at: Any = None,
    bounds: Bounds = None,
    ax: Any = None,
    shading: ScoreKind | None = None,
    levels: Sequence[float] | float | None = None,
) -> Display:
    """Draw a combination's regions, with each unit's own boundary dashed and its weight in the legend."""
    section = _section(net, X, features, at, bounds)
    names = [f"u{n + 1}, weight {format_value(float(weight))}" for n, weight in enumerate(net.weights)]
    scene, regions = _scene(net, X, y, section, Layers(shading, levels), names)
    return Display([replace(scene, title=net.equation() if len(net.units) <= _MOST_IN_TITLE else "")], [regions]).plot(
        ax
    )


def plot_sweep(
    net: Combination,
    index: int | str,
    values: Sequence[float],
    X: Rows | None = None,
    y: Any = None,
    *,
    features: Features = None,
    at: Any = None,
    bounds: Bounds = None,
    ax: Any = None,
) -> Display:
    """Draw a panel for each of `values` of one unit's weight, or of the "bias", with the units dashed."""
    section = _section(net, X, features, at, bounds)
    if not 0 < np.size(values) <= _MOST_PANELS:
        raise InputError(f"A sweep takes 1 to {_MOST_PANELS} values, not {np.size(values)}.")
    names, swept = (
        [f"u{n + 1}" for n in range(len(net.units))],
        "bias" if isinstance(index, str) else f"weight of u{index + 1}",
    )
    scenes, results = [], []
    for value in values:
        scene, regions = _scene(net.with_weight(index, value), X, y, section, Layers(), names)
        scenes.append(replace(scene, title=f"{swept} = {format_value(float(value))}"))
        results.append(regions)
    return Display(scenes, results, several=True).plot(ax)


def _section(net: Any, X: Rows | None, features: Features, at: Any, bounds: Bounds) -> Section:
    if not isinstance(net, Combination):
        raise InputError(f"This figure is for the result of combine(), not a {type(net).__name__}. Use plot().")
    return choose_section(apply_model(net, X), features, at, bounds, folded=False)


def _scene(
    net: Combination, X: Rows | None, y: Any, section: Section, layers: Layers, names: list[str]
) -> tuple[Scene, Regions]:
    """The combination's regions, with each unit's boundary under one of `names`."""
    (modelled,) = named_alike([apply_model(net, X)], y=y)
    regions = divide_flat(modelled, same_section(section, modelled))
    scene = regions_scene(regions, place_rows(regions, read_truth(modelled, y)), layers)
    for position, (unit, name) in enumerate(zip(net.units, names, strict=True)):
        alone, pen = apply_model(unit, None), unit_pen(position)
        boundary = line_runs(divide_flat(alone, same_section(section, alone)).boundaries.values())
        scene = scene.adding(lines=[Lines("guide", boundary, pen)], legend=[Key(name, pen=pen)])
    return scene, regions
