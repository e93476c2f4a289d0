"""Read the user's rules for changing a row."""

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

from demarcate._api.modelled import ModelledTable
from demarcate._errors import InputError, listing
from demarcate._forms.categories import known_codes, unlisted
from demarcate._forms.moves import ANY_OTHER, Moves
from demarcate._tables.columns import Column
from demarcate._tables.schema import Schema
from demarcate._types import Array

_NORMS = {"1": 1, "l1": 1, "2": 2, "l2": 2, "inf": np.inf, "linf": np.inf, "max": np.inf}
_DIRECTIONS = {"increase": 1, "decrease": -1}
_SECOND = 1 / 86_400


def read_moves(
    modelled: ModelledTable,
    data: Array | None,
    norm: Any,
    scale: Any,
    target: Any,
    fixed: Any,
    limits: Any,
    increase: Any,
    decrease: Any,
    whole: Any,
) -> Moves:
    schema, spelled = modelled.schema, str(norm).lower().removesuffix(".0")
    if spelled not in _NORMS:
        raise InputError(f'norm must be 1, 2 or "inf", not {norm!r}.')
    still, rising, falling, rounded = (_marked(schema, columns) for columns in (fixed, increase, decrease, whole))
    low, high = np.full(len(schema), -np.inf), np.full(len(schema), np.inf)
    allowed = {p: known_codes(modelled.predictor, p) for p in np.flatnonzero(schema.categorical).tolist()}
    if not isinstance(limits or {}, Mapping):
        raise InputError(f"limits must map columns to (low, high) or to their allowed categories, not {limits!r}.")
    for key, limit in (limits or {}).items():
        position = schema.position(key)
        column = schema.columns[position]
        if column.categories is not None:
            allowed[position], high[position] = _listed_codes(column, limit), len(column.categories)
        elif isinstance(limit, str) and limit in _DIRECTIONS:
            (rising if limit == "increase" else falling)[position] = True
        else:
            low[position], high[position] = _range(column, limit, bool(rounded[position]))
    for problem_columns, why in (
        (rising & falling, "cannot be both increase-only and decrease-only. Fix it instead"),
        (
            (rising | falling) & schema.categorical,
            "is a category, which has no order. List its allowed values in limits",
        ),
    ):
        if problem_columns.any():
            raise InputError(f"{listing(schema.keys[p] for p in np.flatnonzero(problem_columns))} {why}.")
    still[[position for position, codes in allowed.items() if not len(codes)]] = True
    allowed = {position: codes for position, codes in allowed.items() if len(codes)}
    step = 1.0 * (rounded & ~schema.categorical)
    for position in np.flatnonzero(~still).tolist():
        column = schema.columns[position]
        column.require_ordinary("move")
        if column.step and column.timing is not None:
            reach, known = column.timing.most_days, np.empty(0) if data is None else data[:, position]
            low[position], high[position] = max(low[position], -reach), min(high[position], reach)
            step[position] = step[position] or _time_step(column, known)
    float32 = np.array([str(column.dtype).lower() == "float32" for column in schema.columns])
    direction, units = rising * 1.0 - falling, _scale(schema, scale, data)
    return Moves(
        _NORMS[spelled],
        units,
        low,
        high,
        still,
        direction,
        step == 1,
        schema.categorical,
        allowed,
        _target(modelled, target),
        step,
        np.flatnonzero(~still & ~schema.categorical & float32),
    )


def categories_in_limits(modelled: ModelledTable, limits: Any) -> dict[int, list[Any]]:
    """New categories that limits name, for the columns in which the model takes more values than it lists."""
    schema, predictor = modelled.schema, modelled.predictor
    listed = {schema.position(key): limit for key, limit in limits.items()} if isinstance(limits, Mapping) else {}
    listed = {position: limit for position, limit in listed.items() if schema.categorical[position]}
    if not listed:
        return {}
    open_ended = {*unlisted(predictor), *(p for own in predictor.lineage.vocabularies if own.open for p in own.columns)}
    new = {}
    for position in open_ended & listed.keys():
        column = schema.columns[position]
        textual = {isinstance(category, str) for category in column.categories or ()}
        new[position] = [value for value in _listed(column, listed[position]) if isinstance(value, str) in textual]
    return new


def describe_units(scale: Any) -> str:
    if isinstance(scale, str):
        return {"std": "standard deviations", "mad": "median absolute deviations"}[scale]
    return "the features' own units" if scale is None else "the given scales"


def describe_measure(norm: float, units: str) -> str:
    return f"L{'∞' if norm == np.inf else norm} distance in {units}"


def _marked(schema: Schema, columns: Any) -> Array:
    return np.isin(np.arange(len(schema)), schema.positions(() if columns is None else columns))


def _time_step(column: Column, data: Array) -> float:
    """The spacing of a column of dates or durations. Rows that all fall on midnight may come from finer `data`."""
    assert column.timing is not None
    finer = column.timing.unit != "D" and (data[np.isfinite(data)] % 1).any()
    return min(column.step, _SECOND) if finer else column.step


def _listed(column: Column, limit: Any) -> list[Any]:
    values = [limit] if isinstance(limit, str) or not isinstance(limit, Iterable) else limit
    return [_as_spelled(value, column.categories or ()) for value in values]


def _listed_codes(column: Column, limit: Any) -> Array:
    codes = np.unique([*map(column.encode, _listed(column, limit))])
    if not len(codes) or np.isnan(codes).any():
        raise InputError(f"The limits of {column.key!r} must list some of its categories, not {limit!r}.")
    return codes.astype(int)


def _as_spelled(value: Any, known: Iterable[Any]) -> Any:
    """A command line can only give text, so "1" finds the class or category 1."""
    return {str(each): each for each in known}.get(value, value) if isinstance(value, str) else value


def _range(column: Column, limit: Any, whole: bool) -> tuple[float, float]:
    try:
        low, high = (
            default if end is None else column.encode(end)
            for end, default in zip(limit, (-np.inf, np.inf), strict=True)
        )
    except (TypeError, ValueError, InputError):
        raise InputError(
            f"The limits of {column.key!r} must be (low, high), with None for no limit, not {limit!r}."
        ) from None
    if not low <= high or low == np.inf or high == -np.inf or (whole and np.ceil(low) > np.floor(high)):
        raise InputError(
            f"The limits of {column.key!r} contradict: no {'whole number' if whole else 'value'} lies in {limit!r}."
        )
    return low, high


def _scale(schema: Schema, scale: Any, data: Array | None) -> Array:
    units = np.ones(len(schema))
    if isinstance(scale, str):
        if scale not in ("std", "mad"):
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


def _target(modelled: ModelledTable, target: Any) -> int:
    classifier = modelled.classifier
    if target is None:
        return ANY_OTHER
    target = _as_spelled(target, classifier.labels)
    if target not in classifier.labels:
        seen = " seen on these rows and on data" * classifier.open_classes
        raise InputError(f"The target {target!r} is not among the classes{seen}: {listing(classifier.labels)}.")
    return classifier.labels.index(target)
