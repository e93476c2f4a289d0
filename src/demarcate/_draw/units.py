"""Figures that show how units combine."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from demarcate._api.compare import same_section
from demarcate._api.framing import Bounds, Features, choose_section
from demarcate._api.modelled import apply_model
from demarcate._api.regions import divide_flat
from demarcate._draw.display import Display, Guide, Options, Panel
from demarcate._draw.palette import unit_colour
from demarcate._draw.scene import compose
from demarcate._draw.truth import named_for, read_truth
from demarcate._errors import InputError
from demarcate._forms.classifier import ScoreKind
from demarcate._forms.view import Section
from demarcate._learn.combination import Combination
from demarcate._tables.wording import format_value
from demarcate._types import Rows

_MOST_PANELS = 12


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
    section = _framed(net, X, features, at, bounds)
    guides = [_guide(net, n, f", weight {format_value(float(w))}", section) for n, w in enumerate(net.weights)]
    title = net.equation() if len(net.units) <= 4 else ""
    return Display([_panel(net, X, y, section, title, Options(shading, levels), guides)], several=False).plot(ax)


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
    section = _framed(net, X, features, at, bounds)
    if not 0 < np.size(values) <= _MOST_PANELS:
        raise InputError(f"A sweep takes 1 to {_MOST_PANELS} values, not {np.size(values)}.")
    nets = [net.with_weight(index, value) for value in values]
    guides = [_guide(net, n, "", section) for n in range(len(net.units))]
    name = "bias" if isinstance(index, str) else f"weight of u{index + 1}"
    panels = [
        _panel(each, X, y, section, f"{name} = {format_value(float(value))}", Options(), guides)
        for value, each in zip(values, nets, strict=True)
    ]
    return Display(panels, several=True).plot(ax)


def _framed(net: Any, X: Rows | None, features: Features, at: Any, bounds: Bounds) -> Section:
    if not isinstance(net, Combination):
        raise InputError(f"This figure is for the result of combine(), not a {type(net).__name__}. Use plot().")
    return choose_section(apply_model(net, X), features, at, bounds)


def _guide(net: Combination, position: int, note: str, section: Section) -> Guide:
    modelled = apply_model(net.units[position], None)
    return Guide(
        f"u{position + 1}{note}", unit_colour(position), divide_flat(modelled, same_section(section, modelled))
    )


def _panel(
    net: Combination, X: Rows | None, y: Any, section: Section, title: str, options: Options, guides: list[Guide]
) -> Panel:
    (modelled,) = named_for([apply_model(net, X)], y)
    result = divide_flat(modelled, same_section(section, modelled))
    return Panel(compose(result, read_truth(modelled, y)), title, options, guides)
