"""Axes on a log scale: which they are, and a window that suits them."""

from dataclasses import replace
from typing import Any

import numpy as np

from demarcate._api.framing import PADDING, Bounds, read_bounds
from demarcate._api.modelled import ModelledTable
from demarcate._errors import InputError, listing
from demarcate._forms.section import Section

_DECADES_WITHOUT_ROWS = 3


def log_axes(section: Section, log: Any) -> tuple[int, ...]:
    """`log` names columns, or else the axes "x", "y" and "z"."""
    view, axes = section.view, set()
    letters = list("xyz"[: view.dim])
    for name in [log] if isinstance(log, str | int) else log:
        if name in letters and name not in view.schema.keys:
            axis = letters.index(name)
        elif (position := view.schema.position(name)) in (view.axes or ()):
            axis = (view.axes or ()).index(position)
        else:
            raise InputError(f"log names {name!r}, but the axes are {listing(view.names)}. Choose them with features=.")
        if view.axes is None or view.schema.columns[view.axes[axis]].kind not in ("number", "duration"):
            raise InputError(f"{view.names[axis]} cannot have a log scale, which is for a column of positive numbers.")
        if section.window[axis, 1] <= 0:
            raise InputError(f"{view.names[axis]} is never positive in the window, so it cannot have a log scale.")
        axes.add(axis)
    return tuple(sorted(axes))


def on_log_axes(section: Section, modelled: ModelledTable, log: Any, bounds: Bounds) -> Section:
    """Where no bounds were given, the window holds the positive values, with a margin that is even on the page."""
    axes, window, given = log_axes(section, log), section.window.copy(), read_bounds(bounds)
    for axis in axes:
        if given is not None and not np.isnan(given[axis, 0]):
            if given[axis, 0] <= 0:
                raise InputError(f"The bounds of {section.view.names[axis]} must be positive on a log scale.")
            continue
        values = modelled.table.values[:, (section.view.axes or ())[axis]]
        powers = np.log10(values[np.isfinite(values) & (values > 0)])
        top = np.log10(window[axis, 1])
        low, high = (powers.min(), powers.max()) if len(powers) else (top - _DECADES_WITHOUT_ROWS, top)
        margin = PADDING * ((high - low) or 1.0)
        window[axis] = 10 ** (low - margin), 10 ** (high + margin)
    return replace(section, window=window, log_axes=axes) if axes else section
