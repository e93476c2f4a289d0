"""The point nearest to a row within given ranges that meets the rules between columns. It involves no model."""

import heapq
from collections.abc import Iterator
from itertools import count

import numpy as np

from demarcate._engines.nearest.mending import STRICT_MARGIN, meeting_rules
from demarcate._engines.nearest.polytopes import shortest_in_polytope
from demarcate._forms.grids import tidy
from demarcate._forms.moves import Moves
from demarcate._types import Array

_MOST_NODES = 300
_CLOSE = 1 + 1e-6


def nearest_within(
    moves: Moves, row: Array, low: Array, high: Array, avoided: Array | None, radius: float
) -> tuple[Array | None, float]:
    """The best allowed point found from `low` to `high`, and a lower bound on the distance of any.

    Branch and bound on the columns of the rules, whose steps and changes a convex programme leaves out.
    It gives up on what lies beyond `radius`.
    """
    best, best_distance, unsettled, order = None, np.inf, np.inf, count()
    waiting = [(0.0, next(order), low, high)]
    for _ in range(_MOST_NODES):
        if not waiting or waiting[0][0] * _CLOSE >= best_distance or waiting[0][0] > radius:
            break
        _, _, low, high = heapq.heappop(waiting)
        relaxed, bound = _relaxed(moves, row, low, high)
        parts = []
        if relaxed is not None:
            # Mending the range's own nearest point often gives the same answer, without the solver's error.
            for start in (row, relaxed):
                point = meeting_rules(moves, np.clip(moves.on_grid(start, np.rint, row), low, high), row, low, high)
                distance = float(moves.distance(point, row))
                if distance * _CLOSE < best_distance and moves.allows_together(point, row, avoided):
                    best, best_distance = point, distance
            parts = [] if bound * _CLOSE >= best_distance else [*_parts(moves, row, relaxed, low, high, avoided)]
        for part in parts:
            heapq.heappush(waiting, (bound, next(order), *part))
        if not parts:
            unsettled = min(unsettled, bound)
    return best, min(unsettled, best_distance, waiting[0][0] if waiting else np.inf)


def _relaxed(moves: Moves, row: Array, low: Array, high: Array) -> tuple[Array | None, float]:
    """The nearest point and its proved distance, if columns could take any value and any number could change."""
    rules, point = moves.rules, np.clip(row, low, high)
    excess, size = rules.excess(point)
    applies = ~np.isnan(excess)
    if not rules.broken(point).any():
        return point, float(moves.distance(point, row))
    columns = np.flatnonzero(rules.weights[applies].any(axis=0))
    weights, scale, origin = rules.weights[applies][:, columns], moves.scale[columns], row[columns]
    margins = STRICT_MARGIN * np.where(size > 0, size, np.abs(rules.weights) @ moves.scale) * rules.strict
    rows = np.column_stack([-weights * scale, (rules.bounds - margins)[applies] - weights @ origin])
    rows[:, -1] += 2 * np.finfo(float).eps * (np.abs(weights) @ np.abs(origin) + size[applies])
    found = shortest_in_polytope(rows, (low[columns] - origin) / scale, (high[columns] - origin) / scale, moves.norm)
    others = np.delete(moves.sizes(point, row), columns)
    bound = float(np.linalg.norm(np.r_[others, found.lower], moves.norm))
    if found.v is None:
        return None, bound
    # A solver's last digits are noise, and would hide round numbers.
    change = found.v * scale
    point[columns] = np.where(change == 0, origin, tidy(origin + change, 1e6 * np.abs(change) + np.abs(origin)))
    return np.clip(point, low, high), bound


def _parts(
    moves: Moves, row: Array, relaxed: Array, low: Array, high: Array, avoided: Array | None
) -> Iterator[tuple[Array, Array]]:
    """Ranges that hold all the allowed points between them, and bring `relaxed` nearer to being one."""

    def narrowed(position: int, least: float, most: float) -> Iterator[tuple[Array, Array]]:
        own_low, own_high = low.copy(), high.copy()
        own_low[position], own_high[position] = max(low[position], least), min(high[position], most)
        if own_low[position] <= own_high[position]:
            yield own_low, own_high

    free = moves.rules.weights.any(axis=0) & (low < high)
    if not moves.allows_changing(moves.changed(relaxed, row), avoided):
        for position in np.flatnonzero(free & (relaxed != row)).tolist():
            yield from narrowed(position, row[position], row[position])
        return
    if len(stepped := np.flatnonzero(free & (moves.step > 0))):
        nearest = moves.on_grid(relaxed, np.rint, row)
        position = int(stepped[(np.abs(nearest - relaxed)[stepped] / moves.step[stepped]).argmax()])
        value, half = nearest[[position]], moves.step[position] / 2
        yield from narrowed(position, value[0], value[0])
        yield from narrowed(position, -np.inf, moves.column_on_grid(position, value - half, np.floor, row)[0])
        yield from narrowed(position, moves.column_on_grid(position, value + half, np.ceil, row)[0], np.inf)
