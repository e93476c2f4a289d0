"""How a change is measured."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from demarcate._api.wishes.options import Wishes
from demarcate._domain.domain import Domain
from demarcate._errors import InputError
from demarcate._tables.schema import Schema
from demarcate._types import Array

_NORMS = {"1": 1, "l1": 1, "2": 2, "l2": 2, "inf": np.inf, "linf": np.inf, "max": np.inf}
_SPREADS = {"std": "standard deviations", "mad": "median absolute deviations"}


@dataclass(frozen=True, eq=False)
class Costs:
    """`scale` is the change in each column that costs 1, and `units` says so in words."""

    norm: float
    scale: Array
    units: str

    def __str__(self) -> str:
        return f"L{'∞' if self.norm == np.inf else self.norm} distance in {self.units}"


def read_costs(wishes: Wishes, schema: Schema, data: Array | None, domain: Domain) -> Costs:
    """A frame's columns have units of their own, which only `data` can make comparable."""
    mixed_units = schema.container != "array" and data is not None
    norm = (1 if mixed_units else 2) if wishes.norm is None else wishes.norm
    if (spelled := str(norm).lower().removesuffix(".0")) not in _NORMS:
        raise InputError(f'norm must be 1, 2 or "inf", not {norm!r}.')
    given = "std" if wishes.scale is None and mixed_units else wishes.scale
    scale = _scale(schema, given, data)
    if isinstance(given, str):
        if wishes.scale is None:  # a yes or no costs what any other category does, whatever type holds it
            scale[[domain[key].kind == "boolean" for key in schema.keys]] = 1.0
        for group in (*domain.one_hot, *domain.one_hot_or_none):
            scale[schema.positions(group)] = 1.0
        return Costs(_NORMS[spelled], scale, _SPREADS[given])
    return Costs(_NORMS[spelled], scale, "the features' own units" if (scale == 1).all() else "the given scales")


def _scale(schema: Schema, scale: Any, data: Array | None) -> Array:
    units = np.ones(len(schema))
    if isinstance(scale, str):
        if scale not in _SPREADS:
            raise InputError(f'scale must be "std", "mad", or a number for each column, not {scale!r}.')
        if data is None:
            raise InputError(f'scale="{scale}" is measured on data, so pass data=.')
        for position in np.flatnonzero(~schema.categorical):
            units[position] = _spread(data[:, position][np.isfinite(data[:, position])], scale)
    elif hasattr(scale, "items"):
        for key, value in scale.items():
            units[schema.position(key)] = _number(value)
    elif scale is not None:
        if np.shape(scale) not in ((), units.shape):
            raise InputError(f"scale has {np.size(scale)} entries, but there are {len(units)} columns.")
        units[:] = [_number(value) for value in np.ravel(scale)]
    for position in np.flatnonzero(~((units > 0) & np.isfinite(units))):
        raise InputError(f"The scale of {schema.keys[position]!r} must be a positive number, not {units[position]:g}.")
    return units


def _number(value: Any) -> float:
    try:
        return float(value)
    except (TypeError, ValueError):
        raise InputError(f"A scale must be a positive number, not {value!r}.") from None


def _spread(values: Array, kind: str) -> float:
    """A column that is mostly one value has no MAD, so it takes its deviation; a constant one takes 1."""
    if not len(values) or values.min() == values.max():
        return 1.0
    return float((kind == "mad" and np.median(np.abs(values - np.median(values)))) or values.std())
