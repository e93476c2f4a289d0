"""The explorer's settings in its address, so that a reload keeps the view. It holds positions, and no row's values."""

import json
import math
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import replace
from typing import Any

from bokeh import models

from demarcate._api.threshold import with_threshold
from demarcate._explore.explorer.exploration import Exploration
from demarcate._explore.explorer.settings import (
    MOST_CHANGES,
    PROBABILITIES,
    QUESTIONS,
    ROUTE_COUNTS,
    VIEWS,
    Goal,
    Question,
    Settings,
    Window,
)

_KEEP = """
const address = new URL(location.href);
for (const [name, value] of cb_obj.tags) {
    if (value) address.searchParams.set(name, value);
    else address.searchParams.delete(name);
}
clearTimeout(cb_obj.pending);  // browsers refuse many changes in a short time
cb_obj.pending = setTimeout(() => history.replaceState(null, "", address), 100);
"""
_FARTHEST = 1e300


class Address:
    def __init__(self, exploration: Exploration, carrier: Any) -> None:
        """`carrier` is any part of the page whose tags are free."""
        self._exploration, self._carrier = exploration, carrier
        carrier.js_on_change("tags", models.CustomJS(code=_KEEP))

    def keep(self, settings: Settings) -> None:
        self._carrier.tags = [*map(list, written(self._exploration, settings).items())]


def written(exploration: Exploration, settings: Settings) -> dict[str, str]:
    """Each setting as JSON, or empty if it is as at the start. Held values count only where they were moved."""
    texts = {}
    for name in _READERS:
        value, usual = getattr(settings, name), getattr(exploration.start, name)
        if name == "held":
            pairs = enumerate(zip(value, exploration.held_at(settings.row), strict=True))
            value, usual = [(position, now) for position, (now, own) in pairs if repr(now) != repr(own)], []
        texts[name] = "" if value == usual else json.dumps(value, separators=(",", ":"))
    return texts


def read(exploration: Exploration, arguments: Mapping[str, list[bytes]]) -> Settings:
    """A setting that makes no sense for these models and rows stays as at the start."""
    settings = exploration.start
    for name, reader in _READERS.items():
        with suppress(LookupError, TypeError, ValueError, OverflowError, RecursionError):
            settings = replace(settings, **{name: reader(json.loads(arguments[name][0]), exploration, settings)})
        if name == "row":
            settings = replace(settings, held=exploration.held_at(settings.row))
    return settings


def _among(choices: Any, value: Any) -> Any:
    return choices[choices.index(value)]


def _between(low: float, high: float, values: Any, count: int) -> tuple[float, ...]:
    if len(values) != count or not all(low <= value <= high for value in values):
        raise ValueError(values)
    return tuple(map(float, values))


def _axes(given: Any, exploration: Exploration, settings: Settings) -> tuple[int, ...]:
    if len(given) != len(set(given)) or len(given[:2]) != len(settings.axes) or len(given) > 3:
        raise ValueError(given)
    return tuple(_among(exploration.columns, position) for position in given)


def _held(given: Any, exploration: Exploration, settings: Settings) -> tuple[float, ...]:
    for position, value in given:
        categories = exploration.schema.columns[_among(exploration.columns, position)].categories
        if not math.isnan(value) and categories is not None:
            _among(range(len(categories)), value)
        settings = settings.holding(position, value)
    return settings.held


def _threshold(given: Any, exploration: Exploration, settings: Settings) -> float:
    with_threshold(exploration.lineup.models[settings.model], given)  # for its checks
    return float(given)


def _bounds(given: Any, *_: object) -> Window:
    across, up = (_between(-_FARTHEST, _FARTHEST, side, 2) for side in given)
    if across[0] >= across[1] or up[0] >= up[1]:
        raise ValueError(given)
    return across, up


def _goal(given: Any, exploration: Exploration, settings: Settings) -> Goal:
    *chosen, rules = given
    choices = [None, *range(len(exploration.classes))], PROBABILITIES, ROUTE_COUNTS, MOST_CHANGES
    return Goal._make([*(_among(*pair) for pair in zip(choices, chosen, strict=True)), tuple(map(str, rules))])


def _question(given: Any, exploration: Exploration, settings: Settings) -> Question:
    counts = len(QUESTIONS), len(exploration.schema), len(exploration.classes), len(exploration.lineup.models)
    return Question._make(_among(range(count), value) for count, value in zip(counts, given, strict=True))


_READERS: dict[str, Callable[[Any, Exploration, Settings], Any]] = {
    "view": lambda given, exploration, _: _among(range(len(VIEWS) if exploration.has_planes else 1), given),
    "axes": _axes,
    "model": lambda given, exploration, _: _among(range(len(exploration.lineup.models)), given),
    "rival": lambda given, exploration, _: _among(range(len(exploration.lineup.models)), given),
    "threshold": _threshold,
    "cells": lambda given, exploration, settings: given is True and exploration.is_network(settings.model),
    "bounds": _bounds,
    "row": lambda given, exploration, _: _among(range(len(exploration.table)), given),
    "held": _held,
    "locked": lambda given, exploration, _: tuple(_among(range(len(exploration.schema)), each) for each in given),
    "goal": _goal,
    "route": lambda given, *_: _among(range(len(ROUTE_COUNTS)), given),
    "question": _question,
    "angles": lambda given, *_: _between(-360, 360, given, 2),
    "probe": lambda given, *_: _between(0, 1, given, 5),
}
"""Every setting that an address keeps. Each reader gets its JSON value, and the settings above it."""
