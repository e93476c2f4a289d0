"""Kernels for the shortest move that raises a linear score by a given amount, in columns that take any value."""

import math
from typing import NamedTuple

from demarcate._jit import helper, inlined, kernel, summing_helper
from demarcate._types import Array


class Scores(NamedTuple):
    """`slopes[k]` are class k's weights on the columns, in the units of the distance.

    Without limits, k gains `rates[own, k]` on a row's own class per unit of distance, which is NaN until a row
    needs it. A lead's rounding is at most `rounding @ (|x|, 1)`.
    """

    slopes: Array
    rates: Array
    rounding: Array


class Limits(NamedTuple):
    """The fields of `Moves` that have these names."""

    low: Array
    high: Array
    usual_low: Array
    usual_high: Array
    direction: Array
    scale: Array
    norm: float
    limited: bool
    target: int


class Found(NamedTuple):
    """The fields of `Answers` that have these names."""

    points: Array
    distance: Array
    lower: Array
    own: Array
    codes: Array


class Scratch(NamedTuple):
    """For one row and rival, in the units of the distance: each column's gain, its limit that way, and its move.

    For each rival: how far it is `behind`, and the `least` distance at which it could catch up.
    """

    slope: Array
    end: Array
    move: Array
    behind: Array
    least: Array


@kernel
def nearest_by_scores(
    values: Array, leads: Array, scores: Scores, limits: Limits, scratch: Scratch, found: Found
) -> None:
    """Move each row until some class, or the target, beats its own by more than rounding.

    `leads` are each later class's over the first. A row that ties within rounding gets the class -1,
    and one that has no point, or starts outside its limits, gets -1 for its point's class.
    """
    classes = len(scores.slopes)
    for row in range(len(values)):
        x, point = values[row], found.points[row]
        own, top, second = 0, 0.0, -math.inf
        for k in range(1, classes):
            lead = leads[row, k - 1]
            second = max(second, min(top, lead))
            own = k if lead > top else own
            top = max(top, lead)
        margin = _rounding(x, scores.rounding)
        has_gap = math.isnan(margin)
        if has_gap:
            margin = _rounding_without_gaps(x, scores.rounding)
        found.own[row] = own if top - second > margin else -1

        chosen, shortest, lower = -1, math.inf, math.inf
        for rival in range(classes):
            scratch.least[rival] = math.inf
            if rival != own and (limits.target < 0 or rival == limits.target):
                if math.isnan(scores.rates[own, rival]):
                    scores.rates[own, rival] = _rate(scores.slopes[rival], scores.slopes[own], limits.norm)
                behind, rate = top - (leads[row, rival - 1] if rival else 0.0), scores.rates[own, rival]
                scratch.behind[rival], scratch.least[rival] = behind, (behind - margin) / rate
                lower = min(lower, scratch.least[rival])
                surely = (behind + margin) / rate
                if surely < shortest:
                    chosen, shortest = rival, surely
        # Most rows never meet a limit, so they first go without.
        _move_freely(x, own, chosen, shortest, scores, limits, point)
        if has_gap or (limits.limited and not _is_within(x, point, limits)):
            chosen, shortest, lower = _within_limits(x, own, margin, scores, limits, scratch, point)
        found.codes[row], found.distance[row], found.lower[row] = chosen, shortest, max(lower, 0.0)


@summing_helper
def _rate(rival: Array, own: Array, norm: float) -> float:
    """The dual norm of the difference."""
    total = 0.0
    for j in range(len(own)):
        slope = abs(rival[j] - own[j])
        total = max(total, slope) if norm == 1 else total + (slope * slope if norm == 2 else slope)
    return math.sqrt(total) if norm == 2 else total


@inlined
def _move_freely(x: Array, own: int, rival: int, distance: float, scores: Scores, limits: Limits, point: Array) -> None:
    """Go this far the way that gains most for the rival, or stay if there is none."""
    ahead, behind, rate = scores.slopes[max(rival, 0)], scores.slopes[own], scores.rates[own, max(rival, 0)]
    left = distance if rival >= 0 else 0.0
    if limits.norm == 2:
        push = left / rate if rival >= 0 else 0.0
        for j in range(len(x)):
            point[j] = x[j] + push * (ahead[j] - behind[j]) * limits.scale[j]
        return
    for j in range(len(x)):
        slope, point[j] = ahead[j] - behind[j], x[j]
        if slope != 0 and (limits.norm > 2 or abs(slope) == rate):
            point[j] += math.copysign(left, slope) * limits.scale[j]
            left = left if limits.norm > 2 else 0.0  # for L1 one column takes it all


@helper
def _within_limits(
    x: Array, own: int, margin: float, scores: Scores, limits: Limits, scratch: Scratch, point: Array
) -> tuple[int, float, float]:
    """The class reached, the distance and its bound. Limits only lengthen a move, so far rivals are never tried."""
    chosen, shortest, lower = -1, math.inf, math.inf
    for _ in range(len(scratch.least)):
        rival = _nearest_rival(scratch.least, shortest)
        if rival < 0:
            break
        scratch.least[rival], behind = math.inf, scratch.behind[rival]
        _aim(x, scores.slopes[rival], scores.slopes[own], limits, scratch)
        possibly = _shortest(scratch.slope, scratch.end, limits.norm, behind - margin, scratch.move)
        lower = min(lower, possibly)
        if possibly < shortest:
            surely = _shortest(scratch.slope, scratch.end, limits.norm, behind + margin, scratch.move)
            if surely < shortest:
                chosen, shortest = rival, surely
                for j in range(len(x)):
                    point[j] = scratch.move[j]
    return chosen if _move_within(x, limits, point) else -1, shortest, lower


@inlined
def _nearest_rival(least: Array, within: float) -> int:
    nearest = -1
    for rival in range(len(least)):
        if least[rival] < within:
            nearest, within = rival, least[rival]
    return nearest


@inlined
def _ends(x: Array, j: int, limits: Limits) -> tuple[float, float]:
    """As `Moves.box` gives them."""
    least = x[j] if limits.direction[j] > 0 else min(limits.usual_low[j], x[j])
    most = x[j] if limits.direction[j] < 0 else max(limits.usual_high[j], x[j])
    return max(limits.low[j], least), min(limits.high[j], most)


@inlined
def _is_within(x: Array, point: Array, limits: Limits) -> bool:
    """Within ends that hold for every row. A point beyond them may still be within its own row's."""
    outside = 0
    for j in range(len(x)):
        below = (point[j] < limits.low[j]) | (point[j] < limits.usual_low[j])
        above = (point[j] > limits.high[j]) | (point[j] > limits.usual_high[j])
        outside += below | above | ((point[j] - x[j]) * limits.direction[j] < 0)
    return outside == 0


@inlined
def _move_within(x: Array, limits: Limits, move: Array) -> bool:
    """Turn a move into its point. False if the row itself lies outside its limits."""
    inside = True
    for j in range(len(x)):
        low, high = _ends(x, j, limits)
        inside &= not (x[j] < low or x[j] > high)
        move[j] = x[j] if math.isnan(x[j]) else min(max(x[j] + move[j] * limits.scale[j], low), high)
    return inside


@kernel
def shortest_moves(slopes: Array, needs: Array, ends: Array, norm: float, moves: Array) -> None:
    """For each row, the shortest move towards its `ends` that gains its need, or all that it can."""
    for row in range(len(needs)):
        _shortest(slopes[row], ends[row], norm, needs[row], moves[row])


@summing_helper
def _rounding(x: Array, rounding: Array) -> float:
    total = rounding[len(x)]
    for j in range(len(x)):
        total += abs(x[j]) * rounding[j]
    return total


@helper
def _rounding_without_gaps(x: Array, rounding: Array) -> float:
    total = rounding[len(x)]
    for j in range(len(x)):
        total += 0.0 if math.isnan(x[j]) else abs(x[j]) * rounding[j]
    return total


@inlined
def _aim(x: Array, rival: Array, own: Array, limits: Limits, scratch: Scratch) -> None:
    for j in range(len(x)):
        slope = rival[j] - own[j]
        low, high = _ends(x, j, limits)
        stuck, limit = math.isnan(x[j]) or slope == 0, high if slope > 0 else low
        scratch.slope[j], scratch.end[j] = (
            slope,
            0.0 if stuck or (limit - x[j]) * slope < 0 else (limit - x[j]) / limits.scale[j],
        )


@helper
def _shortest(slope: Array, end: Array, norm: float, need: float, move: Array) -> float:
    """Push the free columns on together, in the norm's proportions, freezing each as it reaches its end."""
    for j in range(len(slope)):
        move[j] = 0.0
    while need > 0:
        rate, steepest = 0.0, 0
        for j in range(len(slope)):
            if move[j] != end[j]:
                if norm != 1:
                    rate += abs(slope[j]) * (abs(slope[j]) if norm == 2 else 1.0)
                elif abs(slope[j]) > rate:
                    rate, steepest = abs(slope[j]), j
        if rate == 0:
            return math.inf
        push, need = need / rate, 0.0
        for j in range(len(slope)):
            if move[j] != end[j] and (norm != 1 or j == steepest):
                move[j] += push * (slope[j] if norm == 2 else math.copysign(1.0, slope[j]))
                if abs(move[j]) > abs(end[j]):
                    need += slope[j] * (move[j] - end[j])
                    move[j] = end[j]
    length = 0.0
    for j in range(len(slope)):
        length = max(length, abs(move[j])) if norm > 2 else length + abs(move[j]) * (abs(move[j]) if norm == 2 else 1.0)
    return math.sqrt(length) if norm == 2 else length
