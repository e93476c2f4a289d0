"""Kernels for the cheapest way to raise one linear score, when some changes come in whole steps.

A cost is the distance, or for L2 its square, so that for L1 and L2 it is a sum over the items. For any
price p ≥ 0, amounts that gain the need cost at least the least of cost + p·(need − gain) over all
amounts, and that least is found item by item. Every bound for L1 and L2 is of this kind. If only
so many items may change, the least takes those that lower it most.
"""

import math
from typing import NamedTuple

import numpy as np

from demarcate._jit import helper, inlined, kernel
from demarcate._types import Array

FINE_GAP, COARSE_GAP = 1e-7, 5e-5
"""A branch is dropped once its bound is this near the best cost: at first, and after `_FINE_NODES`."""

_FINE_NODES = 12
_A_TRACE = 1e-300
"""The least amount of an item that counts as changed, on the branch where it does."""


class Items(NamedTuple):
    """An amount t, from 0 to `room`, gains `gain * t` and leaves a column `offset + size * t` from the row.

    At most `most_changes` items may be taken or be `changed` already.
    For a batch, the first four fields have a row for each of its rows.
    """

    gain: Array
    offset: Array
    room: Array
    changed: Array
    size: Array
    whole: Array
    most_changes: int


class Amounts(NamedTuple):
    """Scratch, with an entry for each item."""

    useful: Array  # the room, or less where less meets the need alone
    low: Array  # the ends of the branch at hand
    high: Array
    short: Array  # the best amounts at the highest price known to gain too little
    ample: Array  # and at the lowest known to gain enough
    priced: Array  # and at the price being tried
    trial: Array  # amounts within the branch that gain the need
    merit: Array  # by which items compete for the changes that are left


class Splits(NamedTuple):
    """Scratch, with an entry for each depth: an item with these ends was split below and from `at`."""

    item: Array
    low: Array
    high: Array
    at: Array
    second_side: Array


class Taken(NamedTuple):
    """For each row: amounts, a bound on their distance that is infinite if there are none, and if the search ended."""

    amounts: Array
    lower: Array
    closed: Array


@kernel
def cheapest_amounts(
    batch: Items,
    needs: Array,
    margins: Array,
    norm: float,
    most_nodes: int,
    amounts: Amounts,
    splits: Splits,
    taken: Taken,
) -> None:
    """For each row, the cheapest amounts that gain its need less its margin, or plus it where that costs no more."""
    for row in range(len(needs)):
        items = Items(
            batch.gain[row],
            batch.offset[row],
            batch.room[row],
            batch.changed[row],
            batch.size,
            batch.whole,
            batch.most_changes,
        )
        possibly, surely, best = needs[row] - margins[row], needs[row] + margins[row], taken.amounts[row]
        for j in range(len(best)):
            alone = max(surely, 0.0) / items.gain[j] * (1 + 1e-9) if items.gain[j] > 0 else 0.0
            amounts.useful[j] = min(items.room[j], np.ceil(alone) if items.whole[j] else alone)
            amounts.trial[j] = best[j] = 0.0
        _open_all(amounts)
        if norm > 2:
            bound, closed = _least_radius(items, amounts, possibly), True
            _assign(best, amounts.trial)
        else:
            bound, closed = _branch(
                items, amounts, splits, _attainable(items, amounts, possibly), norm, most_nodes, best
            )
        if margins[row] > 0 and bound < math.inf:
            _clear_margin(items, amounts, surely, norm, best)
        for j in range(len(best)):
            best[j] = best[j] if best[j] > _A_TRACE else 0.0
        taken.lower[row], taken.closed[row] = math.sqrt(bound) if norm == 2 else bound, closed


@helper
def _branch(
    items: Items, amounts: Amounts, splits: Splits, need: float, norm: float, most_nodes: int, best: Array
) -> tuple[float, bool]:
    """Depth first, keeping the `best` amounts. Returns a bound on the cost, and whether it meets theirs."""
    best_cost = least_dropped = math.inf
    grain, depth = _grain(items, amounts, norm), 0
    for node in range(most_nodes):
        bound, item, at = _relax(items, amounts, need, norm), -1, 0.0
        if grain > 0 and bound < math.inf:
            bound = max(bound, np.ceil(bound / grain * (1 - 1e-9)) * grain)
        worthwhile = 1 - (FINE_GAP if node < _FINE_NODES else COARSE_GAP) * norm
        if bound < best_cost * worthwhile:
            if _changes_left(items, amounts.trial) < 0:
                item, at = _contested(items, amounts)
                _assign(amounts.trial, amounts.ample)
            else:
                item, at = _round_up(items, amounts.trial)
            _trim(items, amounts, need)
            cost = _cost(items, amounts.trial, norm)
            if cost < best_cost:
                best_cost = cost
                _assign(best, amounts.trial)
        if item >= 0 and bound < best_cost * worthwhile:
            if depth == len(splits.item):
                break
            splits.item[depth], splits.low[depth], splits.high[depth] = item, amounts.low[item], amounts.high[item]
            splits.at[depth], splits.second_side[depth] = at, False
            amounts.low[item] = at
            depth += 1
        else:
            least_dropped = min(least_dropped, bound)
            depth = _next_branch(amounts, splits, depth)
            if depth == 0:
                return min(least_dropped, best_cost), least_dropped >= best_cost * (1 - 1.5 * COARSE_GAP * norm)
    _open_all(amounts)
    return _relax(items, amounts, need, norm), False


@inlined
def _next_branch(amounts: Amounts, splits: Splits, depth: int) -> int:
    """Undo finished splits, and take the other side of the deepest that is left. Returns its depth, or 0."""
    for level in range(depth - 1, -1, -1):
        item = splits.item[level]
        amounts.low[item] = splits.low[level]
        if not splits.second_side[level]:
            amounts.high[item], splits.second_side[level] = max(splits.at[level] - 1, 0.0), True
            return level + 1
        amounts.high[item] = splits.high[level]
    return 0


@inlined
def _round_up(items: Items, trial: Array) -> tuple[int, float]:
    """Make amounts whole. Returns the item with the greatest gain among those that were not, or -1, and its amount."""
    chosen, at, greatest = -1, 0.0, 0.0
    for j in range(len(trial)):
        if items.whole[j] and trial[j] != np.ceil(trial[j]):
            trial[j] = np.ceil(trial[j])
            if items.gain[j] > greatest:
                chosen, at, greatest = j, trial[j], items.gain[j]
    return chosen, at


@inlined
def _contested(items: Items, amounts: Amounts) -> tuple[int, float]:
    """Of the changes that the branch leaves open, the one that gains most in `trial`, and its least amount."""
    chosen, greatest = -1, -1.0
    for j in range(len(amounts.trial)):
        undecided = not items.changed[j] and amounts.low[j] == 0 and amounts.trial[j] > 0
        if undecided and items.gain[j] * amounts.trial[j] > greatest:
            chosen, greatest = j, items.gain[j] * amounts.trial[j]
    return chosen, 1.0 if items.whole[chosen] else _A_TRACE


@helper
def _changes_left(items: Items, amounts: Array) -> int:
    left = items.most_changes
    for j in range(len(amounts)):
        left -= items.changed[j] or amounts[j] > 0
    return left


@helper
def _keep_few(items: Items, amounts: Amounts, taken: Array, cost_share: float, norm: float) -> None:
    """Drop the open changes with the least gain − cost_share·cost, until `taken` has few enough."""
    if items.most_changes >= len(taken):
        return
    for j in range(len(taken)):
        move = items.size[j] * taken[j]
        undecided = not items.changed[j] and amounts.low[j] == 0 and taken[j] > 0
        merit = items.gain[j] * taken[j] - cost_share * (move * move if norm == 2 else move)
        amounts.merit[j] = merit if undecided else math.inf
    for _ in range(-_changes_left(items, taken)):
        worst = 0
        for j in range(len(taken)):
            worst = j if amounts.merit[j] < amounts.merit[worst] else worst
        taken[worst], amounts.merit[worst] = 0.0, math.inf


@helper
def _relax(items: Items, amounts: Amounts, need: float, norm: float) -> float:
    """The bound at the best price for this branch. `trial` gets amounts that gain the need, but may not be whole."""
    short, ample, priced = amounts.short, amounts.ample, amounts.priced
    if _changes_left(items, amounts.low) < 0:
        return math.inf
    _assign(amounts.trial, amounts.low)
    _assign(short, amounts.low)
    _assign(ample, amounts.high)
    _keep_few(items, amounts, ample, 0.0, norm)
    short_price, short_gain, short_cost = 0.0, _gain(items, short), _cost(items, short, norm)
    ample_price, ample_gain, ample_cost = math.inf, _gain(items, ample), _cost(items, ample, norm)
    if short_gain >= need:
        return short_cost
    if ample_gain < need:
        return math.inf
    bound = short_cost
    for attempt in range(400):
        share = (need - short_gain) / (ample_gain - short_gain)
        if bound >= (short_cost + share * (ample_cost - short_cost)) * (1 - 1e-10):
            break
        price = (ample_cost - short_cost) / (ample_gain - short_gain)  # at which the two are equally good
        if norm == 2 and attempt % 2 and ample_price < math.inf:  # squares make the gain nearly linear in the price
            price = short_price + share * (ample_price - short_price)
        for j in range(len(priced)):
            priced[j] = min(max(_amount_at(items, j, price, norm), amounts.low[j]), amounts.high[j])
        _keep_few(items, amounts, priced, 1 / price if price > 0 else 0.0, norm)
        gain, cost = _gain(items, priced), _cost(items, priced, norm)
        bound = max(bound, cost + price * (need - gain))
        if gain >= need:
            ample_price, ample_gain, ample_cost = price, gain, cost
            _assign(ample, priced)
        else:
            short_price, short_gain, short_cost = price, gain, cost
            _assign(short, priced)
    share = (need - short_gain) / (ample_gain - short_gain)
    for j in range(len(short)):
        amounts.trial[j] = min(short[j] + share * (ample[j] - short[j]), amounts.high[j])
    return bound


@inlined
def _amount_at(items: Items, j: int, price: float, norm: float) -> float:
    """The amount with the least cost − price·gain."""
    size, offset, worth = items.size[j], items.offset[j], price * items.gain[j]
    if norm == 2:
        amount = (worth / (2 * size) - offset) / size
        return np.ceil(amount - 0.5) if items.whole[j] else amount
    if worth > size:
        return math.inf
    # From between two whole numbers, the first step costs less than the others.
    return 1.0 if offset < 0 and worth > size + 2 * offset else 0.0


@helper
def _least_radius(items: Items, amounts: Amounts, need: float) -> float:
    """For L∞ every item goes as far as the radius lets it, so bisection finds the bound and `trial`."""
    low, high = _cost(items, amounts.low, math.inf), 2 * _cost(items, amounts.high, math.inf)
    if _changes_left(items, amounts.low) < 0 or _gain_within(items, amounts, high) < need:
        return math.inf
    if _gain_within(items, amounts, low) < need:
        while high > low * (1 + 1e-14) and high > 1e-300:
            middle = math.sqrt(low) * math.sqrt(high) if low > 0 else high / 1024
            low, high = (middle, high) if _gain_within(items, amounts, middle) < need else (low, middle)
        _gain_within(items, amounts, high)
    _trim(items, amounts, need)
    return low


@helper
def _gain_within(items: Items, amounts: Amounts, radius: float) -> float:
    for j in range(len(amounts.trial)):
        amount = (radius - items.offset[j]) / items.size[j]
        amounts.trial[j] = min(max(np.floor(amount) if items.whole[j] else amount, amounts.low[j]), amounts.high[j])
    _keep_few(items, amounts, amounts.trial, 0.0, math.inf)
    return _gain(items, amounts.trial)


@inlined
def _clear_margin(items: Items, amounts: Amounts, need: float, norm: float, best: Array) -> None:
    """Raise `best` to this need with the items that come in any amount, unless that changes its cost in earnest."""
    under_way, may_add = False, items.most_changes >= len(best)
    for j in range(len(best)):
        free = not items.whole[j] and (may_add or items.changed[j] or best[j] > 0)
        amounts.low[j], amounts.high[j] = (0.0, amounts.useful[j]) if free else (best[j], best[j])
        under_way |= amounts.low[j] < best[j] < amounts.high[j]
    bound = _least_radius(items, amounts, need) if norm > 2 else _relax(items, amounts, need, norm)
    if bound < math.inf and (under_way or bound <= _cost(items, best, norm) * (1 + FINE_GAP)):
        _assign(best, amounts.trial)


@helper
def _trim(items: Items, amounts: Amounts, need: float) -> None:
    """Give back what `trial` gains beyond the need."""
    trial = amounts.trial
    spare = _gain(items, trial) - need
    for j in range(len(trial) - 1, -1, -1):
        if spare > 0 and trial[j] > amounts.low[j]:
            back = spare / items.gain[j]
            back = min(np.floor(back) if items.whole[j] else back, trial[j] - amounts.low[j])
            trial[j] -= back
            spare -= back * items.gain[j]


@inlined
def _attainable(items: Items, amounts: Amounts, need: float) -> float:
    """Where every gain is a multiple of one number, the need rounded up to nearly the next multiple."""
    divisor = 0.0
    for j in range(len(items.gain)):
        gain = items.gain[j] if amounts.useful[j] > 0 else 0.0
        while gain > 0:  # Euclid's algorithm
            if not items.whole[j] or gain < 1e-6 * need:
                return need
            divisor, gain = gain, divisor % gain
    return max(need, (np.ceil(need / divisor - 1e-8) - 1e-8) * divisor) if divisor > 0 else need


@inlined
def _grain(items: Items, amounts: Amounts, norm: float) -> float:
    """A cost that every possible one is a multiple of, or 0."""
    size = 1.0
    for j in range(len(items.size)):
        if amounts.useful[j] > 0:
            size = items.size[j]
    for j in range(len(items.size)):
        steps = items.offset[j] / size
        if steps != np.ceil(steps) or (amounts.useful[j] > 0 and not (items.whole[j] and items.size[j] == size)):
            return 0.0
    return size * size if norm == 2 else size


@inlined
def _gain(items: Items, amounts: Array) -> float:
    gain = 0.0
    for j in range(len(amounts)):
        gain += items.gain[j] * amounts[j]
    return gain


@inlined
def _cost(items: Items, amounts: Array, norm: float) -> float:
    cost = 0.0
    for j in range(len(amounts)):
        move = abs(items.offset[j] + items.size[j] * amounts[j])
        cost = max(cost, move) if norm > 2 else cost + (move * move if norm == 2 else move)
    return cost


@inlined
def _open_all(amounts: Amounts) -> None:
    for j in range(len(amounts.useful)):
        amounts.low[j], amounts.high[j] = 0.0, amounts.useful[j]


@inlined
def _assign(target: Array, source: Array) -> None:
    for j in range(len(source)):
        target[j] = source[j]
