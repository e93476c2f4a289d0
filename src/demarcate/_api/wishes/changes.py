"""Which changes are allowed: those that the domain holds, as far as the user's own rules do not say otherwise."""

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

from demarcate._api.modelled import ModelledTable
from demarcate._api.wishes.costs import Costs
from demarcate._api.wishes.options import Wishes, as_spelled
from demarcate._domain.comparisons import read_comparisons
from demarcate._domain.domain import STILL, Domain
from demarcate._errors import InputError, listing
from demarcate._forms.categories import known_codes, unlisted
from demarcate._forms.moves import ANY_OTHER, Moves
from demarcate._tables.columns import Column
from demarcate._tables.schema import Schema
from demarcate._tables.times import in_days
from demarcate._types import Array

_DIRECTIONS = {"increase": 1, "decrease": -1}
_SECOND = 1 / 86_400


def read_moves(modelled: ModelledTable, wishes: Wishes, domain: Domain, costs: Costs, data: Array | None) -> Moves:
    schema, allowed = modelled.schema, _Allowed(modelled)
    allowed.keep_to(domain)
    asked_whole = _marked(schema, wishes.whole)
    allowed.whole |= asked_whole
    if wishes.movable is not None:
        allowed.still &= ~_marked(schema, wishes.movable)
    for position, limit in _limits(schema, wishes.limits, domain).items():
        allowed.limit(position, limit, must_be_whole=bool(asked_whole[position]))
    allowed.still[held_columns(schema, wishes)] = True
    allowed.still[[position for position, codes in allowed.codes.items() if not len(codes)]] = True
    direction = _directions(schema, wishes, allowed.direction)
    step, from_row = allowed.steps(wishes.step, data)
    return Moves(
        norm=costs.norm,
        scale=costs.scale,
        low=allowed.low,
        high=allowed.high,
        usual_low=allowed.usual_low,
        usual_high=allowed.usual_high,
        fixed=allowed.still,
        direction=direction,
        whole=(step == 1) & ~from_row,
        categorical=schema.categorical,
        allowed={position: codes for position, codes in allowed.codes.items() if len(codes)},
        target=_target(modelled, wishes.target),
        step=step,
        from_row=from_row,
        float32=np.flatnonzero(~allowed.still & ~schema.categorical & schema.float32),
        max_changes=wishes.max_changes,
        rules=read_comparisons(wishes.rules or (), schema),
    )


def held_columns(schema: Schema, wishes: Wishes) -> list[int]:
    """The columns that the user has fixed, or has left out of `movable`."""
    fixed = _marked(schema, wishes.fixed)
    if wishes.movable is None:
        return np.flatnonzero(fixed).tolist()
    movable = _marked(schema, wishes.movable)
    _refuse_any(schema, fixed & movable, "cannot be both fixed and movable")
    return np.flatnonzero(~movable).tolist()


def categories_in_limits(modelled: ModelledTable, wishes: Wishes) -> dict[int, list[Any]]:
    """New categories that limits or a domain name, where the model takes more values than it lists."""
    schema, predictor = modelled.schema, modelled.predictor
    domain = wishes.domain if isinstance(wishes.domain, Domain) else {}
    named = {key: own.categories for key, own in domain.items() if own.categories and key in schema.keys}
    named |= wishes.limits if isinstance(wishes.limits, Mapping) else {}
    listed = {schema.position(key): limit for key, limit in named.items() if schema.categorical[schema.position(key)]}
    if not listed:
        return {}
    open_ended = {*unlisted(predictor), *(p for own in predictor.lineage.vocabularies if own.open for p in own.columns)}
    new = {}
    for position in open_ended & listed.keys():
        column = schema.columns[position]
        textual = {isinstance(category, str) for category in column.categories or ()}
        new[position] = [value for value in _listed(column, listed[position]) if isinstance(value, str) in textual]
    return new


class _Allowed:
    """The entries of `Moves` for each column, while they are being gathered."""

    def __init__(self, modelled: ModelledTable) -> None:
        self.schema = schema = modelled.schema
        self.low, self.usual_low = np.full((2, len(schema)), -np.inf)
        self.high, self.usual_high = np.full((2, len(schema)), np.inf)
        self.still, self.whole = np.zeros((2, len(schema)), dtype=bool)
        self.direction = np.zeros(len(schema))
        self.codes = {p: known_codes(modelled.predictor, p) for p in np.flatnonzero(schema.categorical).tolist()}

    def keep_to(self, domain: Domain) -> None:
        for position, column in enumerate(self.schema.columns):
            own = domain[column.key]
            self.still[position] = own.kind in STILL
            if column.categories is None:
                self.whole[position] = own.kind in ("whole", "boolean", "id")
                ends = (0, 1) if own.kind == "boolean" else (own.low, own.high)
                self.usual_low[position], self.usual_high[position] = _range(column, ends, whole=False)
            elif own.categories is not None:
                listed = [column.encode(each) for each in own.categories if column.knows(each)]
                self.codes[position] = np.intersect1d(self.codes[position], listed).astype(int)

    def limit(self, position: int, limit: Any, must_be_whole: bool) -> None:
        column = self.schema.columns[position]
        if column.categories is not None:
            self.codes[position], self.high[position] = _listed_codes(column, limit), len(column.categories)
        elif isinstance(limit, str) and limit in _DIRECTIONS:
            self.direction[position] = _DIRECTIONS[limit]
            return
        else:
            self.low[position], self.high[position] = low, high = _range(column, limit, must_be_whole)
            self.usual_low[position], self.usual_high[position] = -np.inf, np.inf
            self.whole[position] = self.whole[position] and np.ceil(low) <= np.floor(high)
        self.still[position] = False

    def steps(self, given: Any, data: Array | None) -> tuple[Array, Array]:
        """The spacing of each column's values, and whether that counts from the row's own value rather than from 0."""
        step, from_row = 1.0 * (self.whole & ~self.schema.categorical), np.zeros(len(self.schema), dtype=bool)
        for position in np.flatnonzero(~self.still).tolist():
            column = self.schema.columns[position]
            column.require_ordinary("move")
            if column.step and column.timing is not None:
                reach, known = column.timing.most_days, np.empty(0) if data is None else data[:, position]
                self.low[position] = max(self.low[position], -reach)
                self.high[position] = min(self.high[position], reach)
                step[position] = step[position] or _time_step(column, known)
        if not isinstance(given or {}, Mapping):
            raise InputError(f"step must map columns to the size of their smallest change, not {given!r}.")
        for key, size in (given or {}).items():
            position = self.schema.position(key)
            step[position], from_row[position] = _step_size(self.schema.columns[position], size), True
        return step, from_row


def _limits(schema: Schema, limits: Any, domain: Domain) -> dict[int, Any]:
    if limits is None or isinstance(limits, Mapping):
        return {schema.position(key): limit for key, limit in (limits or {}).items()}
    if isinstance(limits, str) or np.shape(np.array(limits, dtype=object)) != (2,):
        raise InputError(
            f"limits must be one (low, high) for all columns, or map columns to theirs or to the categories allowed, "
            f"not {limits!r}."
        )
    numbers = (p for p, column in enumerate(schema.columns) if column.kind == "number")
    return {position: limits for position in numbers if domain[schema.keys[position]].kind not in ("id", "fixed")}


def _directions(schema: Schema, wishes: Wishes, in_limits: Array) -> Array:
    rising = _marked(schema, wishes.increase) | (in_limits > 0)
    falling = _marked(schema, wishes.decrease) | (in_limits < 0)
    _refuse_any(schema, rising & falling, "cannot be both increase-only and decrease-only. Fix it instead")
    unordered = (rising | falling) & schema.categorical
    _refuse_any(schema, unordered, "is a category, which has no order. List its allowed values in limits")
    return np.asarray(rising * 1.0 - falling)


def _refuse_any(schema: Schema, marked: Array, why: str) -> None:
    if marked.any():
        raise InputError(f"{listing(schema.keys[position] for position in np.flatnonzero(marked))} {why}.")


def _step_size(column: Column, size: Any) -> float:
    if column.categories is not None:
        raise InputError(f"{column.key!r} is a category, which takes no step.")
    try:
        number = in_days(size)
    except (TypeError, ValueError):
        number = np.nan
    if not 0 < number < np.inf:
        raise InputError(f"The step of {column.key!r} must be a positive number, not {size!r}.")
    return number


def _marked(schema: Schema, columns: Any) -> Array:
    return np.isin(np.arange(len(schema)), schema.positions(() if columns is None else columns))


def _time_step(column: Column, data: Array) -> float:
    """The spacing of a column of dates or durations. Rows that all fall on midnight may come from finer `data`."""
    assert column.timing is not None
    finer = column.timing.unit != "D" and (data[np.isfinite(data)] % 1).any()
    return min(column.step, _SECOND) if finer else column.step


def _listed(column: Column, limit: Any) -> list[Any]:
    values = [limit] if isinstance(limit, str) or not isinstance(limit, Iterable) else limit
    return [as_spelled(value, column.categories or ()) for value in values]


def _listed_codes(column: Column, limit: Any) -> Array:
    codes = np.unique([*map(column.encode, _listed(column, limit))])
    if not len(codes) or np.isnan(codes).any():
        raise InputError(f"The limits of {column.key!r} must list some of its categories, not {limit!r}.")
    return codes.astype(int)


def _range(column: Column, limit: Any, whole: bool) -> tuple[float, float]:
    try:
        least, most = limit
        low, high = -np.inf if least is None else column.encode(least), np.inf if most is None else column.encode(most)
    except (TypeError, ValueError, InputError):
        raise InputError(
            f"The limits of {column.key!r} must be (low, high), with None for no limit, not {limit!r}."
        ) from None
    if not low <= high or low == np.inf or high == -np.inf or (whole and np.ceil(low) > np.floor(high)):
        raise InputError(
            f"The limits of {column.key!r} contradict: no {'whole number' if whole else 'value'} lies in {limit!r}."
        )
    return low, high


def _target(modelled: ModelledTable, target: Any) -> int:
    classifier = modelled.classifier
    if target is None:
        return ANY_OTHER
    target = as_spelled(target, classifier.labels)
    if target not in classifier.labels:
        seen = " seen on these rows and on data" * classifier.open_classes
        raise InputError(f"The target {target!r} is not among the classes{seen}: {listing(classifier.labels)}.")
    return classifier.labels.index(target)
