"""Bring candidate points within the limit on changes and the rules between columns, where a simple move does it."""

import numpy as np

from demarcate._forms.grids import tidy
from demarcate._forms.moves import Moves
from demarcate._types import Array

_PASSES = 3
STRICT_MARGIN = 1e-9


def mended(moves: Moves, points: Array, values: Array) -> Array:
    """`Moves.legal`, and then a guess at the other rules. Only `Moves.allows` says whether it worked."""
    points = moves.legal(points, values)
    if moves.max_changes is not None:
        points = _costliest_changes(moves, points, values, moves.max_changes)
    return meeting_rules(moves, points, values, *moves.box(values)) if len(moves.rules) else points


def _costliest_changes(moves: Moves, points: Array, values: Array, most: int) -> Array:
    start = moves.legal(values, values)
    sizes = np.where(moves.changed(start, values), np.inf, moves.sizes(points, values))
    rank = np.argsort(np.argsort(-sizes, axis=-1, kind="stable"), axis=-1)
    return np.where(rank < most, points, start)


def meeting_rules(moves: Moves, points: Array, values: Array, low: Array, high: Array) -> Array:
    """Meet each broken rule by moving one column, within `low` and `high`.

    The best to move is one that has changed in the helpful direction already, and the worst one that has not changed.
    """
    rules = moves.rules
    for _ in range(_PASSES):
        if not rules.broken(points).any():
            break
        for rule, weights in enumerate(rules.weights):
            excess, size = (each[..., [rule]] for each in rules.excess(points))
            margin = STRICT_MARGIN * np.where(size > 0, size, np.abs(weights) @ moves.scale) * rules.strict[rule]
            with np.errstate(all="ignore"):
                wanted = tidy(points - (excess + margin) / weights, size / np.abs(weights))
                down, up = (moves.on_grid(wanted, rounding, values) for rounding in (np.floor, np.ceil))
                wanted = np.where(weights > 0, down, up)
                able = (weights != 0) & (wanted >= low) & (wanted <= high) & rules.broken(points)[..., [rule]]
                merit = np.where(points == values, 1, np.where((points - values) * weights < 0, 3, 2)) * able
            chosen = np.arange(len(weights)) == merit.argmax(axis=-1)[..., None]
            points = np.where(chosen & able, wanted, points)
    return points
