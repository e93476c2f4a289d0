"""Kernels for the cheapest way to raise one linear score, when some changes come in whole steps.

Each item is taken in an amount t from 0 to its room. That gains `gain * t`, and moves a column by
`offset + size * t` in the units of the distance. A cost is the distance, or for L2 its square.
"""

import math

import numpy as np

from demarcate._jit import helper, inlined, kernel
from demarcate._types import Array

GAIN, OFFSET, SIZE, WHOLE, ROOM, LOW, HIGH, SHORT, AMPLE, TRIAL, BEST = range(11)
"""The rows of a table of items. SHORT and AMPLE are amounts that gain too little and enough."""

FINE_GAP, COARSE_GAP = 1e-7, 5e-5
_FINE_NODES = 500


@kernel
def cheapest_amounts(
    gains: Array,
    offsets: Array,
    rooms: Array,
    sizes: Array,
    whole: Array,
    needs: Array,
    margins: Array,
    norm: float,
    most_nodes: int,
    items: Array,
    stack: Array,
    amounts: Array,
    lower: Array,
    closed: Array,
) -> None:
    """For each row, the cheapest amounts that gain its need less its margin, and a bound on their distance.

    Where it costs no more than rounding does, the amounts gain the need plus the margin. The bound is
    infinite if nothing gains enough. A row is `closed` if its search ended. `items` and `stack` are scratch.
    """
    for row in range(len(needs)):
        need, margin = needs[row], margins[row]
        for j in range(len(sizes)):
            gain = gains[row, j]
            alone = max(need + margin, 0.0) / gain * (1 + 1e-9) if gain > 0 else 0.0
            items[GAIN, j], items[OFFSET, j], items[SIZE, j], items[WHOLE, j] = (
                gain,
                offsets[row, j],
                sizes[j],
                whole[j],
            )
            items[ROOM, j] = min(rooms[row, j], np.ceil(alone) if whole[j] else alone)
            items[LOW, j], items[HIGH, j], items[BEST, j] = 0.0, items[ROOM, j], 0.0
        if norm > 2:
            least, closed[row] = _least_radius(items, need - margin), True
            _keep_trial(items)
        else:
            least, closed[row] = _branch(items, _attainable(items, need - margin), norm, most_nodes, stack)
        if margin > 0 and least < math.inf:
            _clear_margin(items, need + margin, norm)
        lower[row] = math.sqrt(least) if norm == 2 else least
        for j in range(len(sizes)):
            amounts[row, j] = items[BEST, j]


@helper
def _branch(items: Array, need: float, norm: float, most_nodes: int, stack: Array) -> tuple[float, bool]:
    """Depth first. A row of `stack` holds an item, its ends before the split, the split, and if both sides began."""
    best, least, grain, depth = math.inf, math.inf, _grain(items, norm), 0
    for node in range(most_nodes):
        bound, chosen, split = _relax(items, need, norm), -1, 0.0
        if grain > 0 and bound < math.inf:
            bound = max(bound, np.ceil(bound / grain * (1 - 1e-9)) * grain)
        enough = 1 - (FINE_GAP if node < _FINE_NODES else COARSE_GAP) * norm
        if bound < best * enough:
            heaviest = 0.0
            for j in range(items.shape[1]):
                t = items[TRIAL, j]
                if items[WHOLE, j] and t != np.ceil(t):
                    items[TRIAL, j] = np.ceil(t)
                    if items[GAIN, j] > heaviest:
                        chosen, split, heaviest = j, np.ceil(t), items[GAIN, j]
            _trim(items, need)
            cost = _cost(items, items[TRIAL], norm)
            if cost < best:
                best = cost
                _keep_trial(items)
        if chosen >= 0 and bound < best * enough:
            if depth == len(stack):
                break
            stack[depth, 0], stack[depth, 1], stack[depth, 2] = chosen, items[LOW, chosen], items[HIGH, chosen]
            stack[depth, 3], stack[depth, 4] = split, False
            items[LOW, chosen] = split
            depth += 1
            continue
        least = min(least, bound)
        while depth and stack[depth - 1, 4]:
            depth -= 1
            j = int(stack[depth, 0])
            items[LOW, j], items[HIGH, j] = stack[depth, 1], stack[depth, 2]
        if not depth:
            return min(least, best), best == math.inf or least >= best * (1 - 1.5 * COARSE_GAP * norm)
        j = int(stack[depth - 1, 0])
        items[LOW, j], items[HIGH, j], stack[depth - 1, 4] = stack[depth - 1, 1], stack[depth - 1, 3] - 1, True
    for j in range(items.shape[1]):
        items[LOW, j], items[HIGH, j] = 0.0, items[ROOM, j]
    return _relax(items, need, norm), False


@helper
def _relax(items: Array, need: float, norm: float) -> float:
    """A bound on the cost between LOW and HIGH, with amounts in TRIAL that meet it but may not be whole.

    At any price for gain each item has its own best amount, and their net cost bounds the true one.
    """
    short_gain = ample_gain = 0.0
    for j in range(items.shape[1]):
        items[TRIAL, j], items[SHORT, j], items[AMPLE, j] = items[LOW, j], items[LOW, j], items[HIGH, j]
        short_gain += items[GAIN, j] * items[LOW, j]
        ample_gain += items[GAIN, j] * items[HIGH, j]
    bound = short_cost = _cost(items, items[SHORT], norm)
    if short_gain >= need or ample_gain < need:
        return bound if short_gain >= need else math.inf
    ample_cost, short_price, ample_price = _cost(items, items[AMPLE], norm), 0.0, math.inf
    for attempt in range(400):
        share = (need - short_gain) / (ample_gain - short_gain)
        if bound >= (short_cost + share * (ample_cost - short_cost)) * (1 - 1e-10):
            break
        price = (ample_cost - short_cost) / (ample_gain - short_gain)
        if norm == 2 and attempt % 2 and ample_price < math.inf:  # squares make the gain nearly linear in the price
            price = short_price + share * (ample_price - short_price)
        gain = 0.0
        for j in range(items.shape[1]):
            items[TRIAL, j] = _amount_at(items, j, price, norm)
            gain += items[GAIN, j] * items[TRIAL, j]
        cost = _cost(items, items[TRIAL], norm)
        bound = max(bound, cost + price * (need - gain))
        if gain >= need:
            side, ample_gain, ample_cost, ample_price = AMPLE, gain, cost, price
        else:
            side, short_gain, short_cost, short_price = SHORT, gain, cost, price
        for j in range(items.shape[1]):
            items[side, j] = items[TRIAL, j]
    share = (need - short_gain) / (ample_gain - short_gain)
    for j in range(items.shape[1]):
        items[TRIAL, j] = min(items[SHORT, j] + share * (items[AMPLE, j] - items[SHORT, j]), items[HIGH, j])
    return bound


@inlined
def _amount_at(items: Array, j: int, price: float, norm: float) -> float:
    size, offset, worth = items[SIZE, j], items[OFFSET, j], price * items[GAIN, j]
    if norm == 2:
        t = (worth / (2 * size) - offset) / size
        t = np.ceil(t - 0.5) if items[WHOLE, j] else t
    else:  # from between two whole numbers, the first step costs less than the others
        t = math.inf if worth > size else 1.0 if offset < 0 and worth > size + 2 * offset else 0.0
    return min(max(t, items[LOW, j]), items[HIGH, j])


@helper
def _least_radius(items: Array, need: float) -> float:
    """For L∞ every item goes as far as the radius lets it, so bisection finds the bound and TRIAL."""
    low, high = _cost(items, items[LOW], math.inf), 2 * _cost(items, items[HIGH], math.inf)
    if _gain_within(items, high) < need:
        return math.inf
    if _gain_within(items, low) < need:
        while high > low * (1 + 1e-14) and high > 1e-300:
            middle = math.sqrt(low) * math.sqrt(high) if low > 0 else high / 1024
            low, high = (middle, high) if _gain_within(items, middle) < need else (low, middle)
        _gain_within(items, high)
    _trim(items, need)
    return low


@helper
def _gain_within(items: Array, radius: float) -> float:
    gain = 0.0
    for j in range(items.shape[1]):
        t = (radius - items[OFFSET, j]) / items[SIZE, j]
        items[TRIAL, j] = min(max(np.floor(t) if items[WHOLE, j] else t, items[LOW, j]), items[HIGH, j])
        gain += items[GAIN, j] * items[TRIAL, j]
    return gain


@helper
def _clear_margin(items: Array, need: float, norm: float) -> None:
    """Raise BEST to this need with the items that come in any amount, unless that changes its cost in earnest."""
    under_way = False
    for j in range(items.shape[1]):
        t = items[BEST, j]
        items[LOW, j], items[HIGH, j] = (t, t) if items[WHOLE, j] else (0.0, items[ROOM, j])
        under_way |= items[LOW, j] < t < items[HIGH, j]
    bound = _least_radius(items, need) if norm > 2 else _relax(items, need, norm)
    if bound < math.inf and (under_way or bound <= _cost(items, items[BEST], norm) * (1 + FINE_GAP)):
        _keep_trial(items)


@helper
def _trim(items: Array, need: float) -> None:
    """Give back what TRIAL gains beyond the need."""
    spare = -need
    for j in range(items.shape[1]):
        spare += items[GAIN, j] * items[TRIAL, j]
    for j in range(items.shape[1] - 1, -1, -1):
        if spare > 0 and items[TRIAL, j] > items[LOW, j]:
            back = spare / items[GAIN, j]
            back = min(np.floor(back) if items[WHOLE, j] else back, items[TRIAL, j] - items[LOW, j])
            items[TRIAL, j] -= back
            spare -= back * items[GAIN, j]


@helper
def _attainable(items: Array, need: float) -> float:
    """Where every gain is a multiple of one number, the need rounded up to nearly the next multiple."""
    divisor = 0.0
    for j in range(items.shape[1]):
        gain = items[GAIN, j] if items[ROOM, j] > 0 else 0.0
        while gain > 0:
            if not items[WHOLE, j] or gain < 1e-6 * need:
                return need
            divisor, gain = gain, divisor % gain
    return max(need, (np.ceil(need / divisor - 1e-8) - 1e-8) * divisor) if divisor > 0 else need


@helper
def _grain(items: Array, norm: float) -> float:
    """A cost that every possible one is a multiple of, or 0."""
    size = items[SIZE, 0]
    for j in range(items.shape[1]):
        if items[ROOM, j] > 0:
            size = items[SIZE, j]
    for j in range(items.shape[1]):
        steps = items[OFFSET, j] / size
        if steps != np.ceil(steps) or (items[ROOM, j] > 0 and not (items[WHOLE, j] and items[SIZE, j] == size)):
            return 0.0
    return size * size if norm == 2 else size


@helper
def _cost(items: Array, amounts: Array, norm: float) -> float:
    cost = 0.0
    for j in range(items.shape[1]):
        move = abs(items[OFFSET, j] + items[SIZE, j] * amounts[j])
        cost = max(cost, move) if norm > 2 else cost + (move * move if norm == 2 else move)
    return cost


@inlined
def _keep_trial(items: Array) -> None:
    for j in range(items.shape[1]):
        items[BEST, j] = items[TRIAL, j]
