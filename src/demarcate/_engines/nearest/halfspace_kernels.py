"""Kernels for the shortest move that raises a linear score by a given amount."""

import math

from demarcate._jit import helper, inlined, kernel, summing_helper
from demarcate._types import Array


@kernel
def nearest_by_scores(
    values: Array,
    scores: Array,
    slopes: Array,
    sizes: Array,
    rates: Array,
    steps: Array,
    limits: Array,
    norm: float,
    limited: bool,
    target: int,
    points: Array,
    distance: Array,
    lower: Array,
    own: Array,
    codes: Array,
) -> None:
    """Move each row until some class, or the `target`, beats its own by more than rounding.

    `scores` are each class's lead over the first. `slopes` are the classes' weights on the columns, and
    `sizes` bound the rounding: one weight for each column, then a constant. Without limits a class pair
    gains `rates` per unit of distance, along `steps` per unit of gain. `limits` has rows of low, high,
    direction and scale, and two of scratch. A row that ties within rounding gets the class -1.
    """
    classes, width = slopes.shape
    for row in range(len(values)):
        x, point = values[row], points[row]
        best, top, second = 0, 0.0, -math.inf
        for k in range(1, classes):
            score = scores[row, k - 1]
            best, top, second = k if score > top else best, max(top, score), max(second, min(top, score))
        margin = _size(x, sizes)
        has_gap = margin != margin
        if has_gap:
            margin = sizes[width]
            for j in range(width):
                margin += 0.0 if x[j] != x[j] else abs(x[j]) * sizes[j]
        own[row] = best if top - second > margin else -1
        chosen, shortest, need, least = -1, math.inf, 0.0, math.inf
        for other in range(classes - 1):
            k = other + (other >= best)
            if target < 0 or k == target:
                gap = top - (scores[row, max(k - 1, 0)] if k else 0.0)
                if limited or has_gap:
                    reach = _within_limits(x, slopes[k], slopes[best], limits, norm, gap + margin, point)
                    least = min(least, _within_limits(x, slopes[k], slopes[best], limits, norm, gap - margin, point))
                else:
                    reach, least = (gap + margin) / rates[best, k], min(least, (gap - margin) / rates[best, k])
                chosen, shortest, need = (k, reach, gap + margin) if reach < shortest else (chosen, shortest, need)
        codes[row], distance[row], lower[row] = chosen, shortest, max(least, 0.0)
        if chosen >= 0 and (limited or has_gap):
            _within_limits(x, slopes[chosen], slopes[best], limits, norm, need, point)
        else:
            step = steps[best, max(chosen, 0)]
            for j in range(width):
                point[j] = x[j] + need * step[j]


@kernel
def shortest_moves(slopes: Array, needs: Array, low: Array, high: Array, norm: float, moves: Array) -> None:
    """For each row, the shortest move between `low` <= 0 and `high` >= 0 that gains its need, or all it can."""
    for row in range(len(needs)):
        _shortest(slopes[row], low[row], high[row], norm, needs[row], moves[row])


@summing_helper
def _size(x: Array, sizes: Array) -> float:
    total = sizes[len(x)]
    for j in range(len(x)):
        total += abs(x[j]) * sizes[j]
    return total


@helper
def _within_limits(x: Array, rival: Array, own: Array, limits: Array, norm: float, need: float, point: Array) -> float:
    slope, room = limits[4], limits[5]
    for j in range(len(x)):
        slope[j] = (rival[j] - own[j]) * limits[3, j]
        stuck = x[j] != x[j] or slope[j] * limits[2, j] < 0
        room[j] = 0.0 if stuck else (limits[1 if slope[j] > 0 else 0, j] - x[j]) / limits[3, j]
    length = _shortest(slope, room, room, norm, need, point)
    for j in range(len(x)):
        point[j] = x[j] if x[j] != x[j] else min(max(x[j] + point[j] * limits[3, j], limits[0, j]), limits[1, j])
    return length


@helper
def _shortest(slope: Array, low: Array, high: Array, norm: float, need: float, move: Array) -> float:
    """Push the free features on together, in the norm's proportions, freezing each as it reaches its limit."""
    for j in range(len(slope)):
        move[j] = 0.0
    while need > 0:
        rate, steepest = 0.0, 0
        for j in range(len(slope)):
            if move[j] != _end(slope, low, high, j):
                if norm != 1:
                    rate += abs(slope[j]) * (abs(slope[j]) if norm == 2 else 1.0)
                elif abs(slope[j]) > rate:
                    rate, steepest = abs(slope[j]), j
        if rate == 0:
            return math.inf
        push, need = need / rate, 0.0
        for j in range(len(slope)):
            end = _end(slope, low, high, j)
            if move[j] != end and (norm != 1 or j == steepest):
                move[j] += push * (slope[j] if norm == 2 else math.copysign(1.0, slope[j]))
                if abs(move[j]) > abs(end):
                    need, move[j] = need + slope[j] * (move[j] - end), end
    length = 0.0
    for j in range(len(slope)):
        length = max(length, abs(move[j])) if norm > 2 else length + abs(move[j]) * (abs(move[j]) if norm == 2 else 1.0)
    return math.sqrt(length) if norm == 2 else length


@inlined
def _end(slope: Array, low: Array, high: Array, j: int) -> float:
    return high[j] if slope[j] > 0 else low[j] if slope[j] < 0 else 0.0
