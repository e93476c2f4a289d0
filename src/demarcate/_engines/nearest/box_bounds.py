"""Bounds on what a box of threshold cells can gain, each with a cut to branch on. `box_kernels` has the layout."""

import math

from numba import int64, uint64

from demarcate._jit import helper, inlined
from demarcate._types import Array

TREE, FIRST, END = range(3)
"""The fields of a leaf: its conditions run from FIRST to END, each a (column, lowest cell, highest cell)."""
_BUCKETS = 16


@helper
def share_budget(
    cost: Array,
    at: Array,
    low: Array,
    high: Array,
    budget: float,
    need: float,
    live: Array,
    leaves: Array,
    gain: Array,
    conditions: Array,
    here: Array,
    whole: Array,
    real: Array,
    gains: Array,
) -> tuple[float, int, int]:
    """How far the best conceivable gain exceeds the need, and a column and cut to branch on.

    Each leaf's gain is charged to the cells that it must reach, less what its tree has charged on the way
    there. The gain is then at most a sum over columns, which share the budget as in a fractional knapsack.
    The box is narrowed to the cells that leave that bound above the need.
    """
    width = len(at)
    newest, stamp, farthest, earlier, charged = whole[0], whole[1], whole[2], whole[3], whole[4]
    amounts, appeal = real[1], real[3]
    for side in range(2 * width):
        stamp[side], farthest[side] = -1, 0
    tree, charges, unlimited, tree_best, now = -1, 0, 0.0, 0.0, 0.0
    for leaf in live:
        if leaves[leaf, TREE] != tree:
            tree, unlimited, tree_best, charges = leaves[leaf, TREE], unlimited + tree_best, 0.0, 0
            now = gain[here[tree]]
        owed = gain[leaf] - now
        if owed <= 0:
            continue
        tree_best, weights = max(tree_best, owed), 0.0
        for index in range(leaves[leaf, FIRST], leaves[leaf, END]):
            column = conditions[index, 0]
            cell = min(max(at[column], conditions[index, 1]), conditions[index, 2])
            if cell != at[column]:
                side = 2 * column + (cell > at[column])
                weights += _weight(cost[cell] - cost[at[column]], budget, appeal[side])
                charge = newest[side] if stamp[side] == tree else -1
                while charge >= 0:
                    owed -= amounts[charge] if charged[charge] <= abs(cell - at[column]) else 0.0
                    charge = earlier[charge]
        if owed <= 0:
            continue
        for index in range(leaves[leaf, FIRST], leaves[leaf, END]):
            column = conditions[index, 0]
            cell = min(max(at[column], conditions[index, 1]), conditions[index, 2])
            if cell != at[column]:
                side = 2 * column + (cell > at[column])
                amounts[charges] = owed * _weight(cost[cell] - cost[at[column]], budget, appeal[side]) / weights
                earlier[charges], charged[charges] = newest[side] if stamp[side] == tree else -1, abs(cell - at[column])
                gains[cell] += amounts[charges]
                farthest[side] = max(farthest[side], charged[charges])
                newest[side], stamp[side], charges = charges, tree, charges + 1

    if not _list_offers(cost, at, farthest, gains, whole, real) or unlimited + tree_best < need:
        return -1.0, -1, 0
    bound, price, column, cut = _knapsack(at, budget, need, whole, real)
    if bound >= need and price > 0:
        _narrow(cost, at, low, high, price, bound - need + 1e-9 * bound, whole, real)
    return min(bound, unlimited + tree_best) - need, column, cut


@inlined
def _weight(cost: float, budget: float, appeal: float) -> float:
    """A leaf's gain goes mostly to its dearest move, and least to sides that the knapsack has been taking."""
    return (cost / (budget + 1e-300)) ** 2 * appeal + 1e-200


@helper
def _list_offers(cost: Array, at: Array, farthest: Array, gains: Array, whole: Array, real: Array) -> int:
    """List each side's offers of (cell, cost, total gain), and clear `gains`. Returns their count."""
    firsts, cells, costs, totals, offers = whole[0], whole[3], real[1], real[2], 0
    for side in range(2 * len(at)):
        firsts[side], total, start, step = offers, 0.0, at[side // 2], 2 * (side % 2) - 1
        for distance in range(1, farthest[side] + 1):
            cell, offer = uint64(start + step * distance), uint64(offers)
            total += gains[cell]
            cells[offer], costs[offer], totals[offer] = cell, cost[cell] - cost[start], total
            offers += gains[cell] > 0
            gains[cell] = 0.0
    firsts[2 * len(at)] = offers
    return offers


@helper
def _knapsack(at: Array, budget: float, need: float, whole: Array, real: Array) -> tuple[float, float, int, int]:
    """A bound on the gain of one offer per column, its price, and a cut part of the way to the largest offer taken.

    The bound is the least of price × budget + the best profit at that price, found where two tangents meet.
    """
    firsts, cells, taken, costs, totals, appeal = whole[0], whole[3], whole[4], real[1], real[2], real[3]
    price = best_price = dear_gain = dear_cost = cheap_gain = cheap_cost = 0.0
    bound, chosen, chosen_column = math.inf, 0, 0
    for attempt in range(12):
        gained, paid, largest, largest_column = 0.0, 0.0, -1, 0
        for column in range(len(at)):
            best, profit = -1, 0.0
            for offer in range(uint64(firsts[2 * column]), uint64(firsts[2 * column + 2])):
                own = totals[offer] - price * costs[offer]
                best, profit = (int(int64(offer)), own) if own > profit else (best, profit)
            taken[column] = best
            if best >= 0:
                gained, paid = gained + totals[best], paid + costs[best]
                if largest < 0 or totals[best] > totals[largest]:
                    largest, largest_column = best, column
        total = (gained + price * (budget - paid)) * (1 + 1e-12)
        best_price = price if total < bound else best_price
        bound = min(bound, total)
        if paid > budget or attempt == 0:
            cheap_gain, cheap_cost, chosen, chosen_column = gained, paid, largest, largest_column
        else:
            dear_gain, dear_cost = gained, paid
        if bound < need or cheap_cost <= budget:
            break
        price = (cheap_gain - dear_gain) / (cheap_cost - dear_cost)
        floor = dear_gain + price * (budget - dear_cost)
        if attempt >= 3 and floor >= min(need, 0.99 * bound) and bound < 1.1 * floor:
            break
    for side in range(2 * len(at)):
        first, end, best = firsts[side], firsts[side + 1], taken[side // 2]
        if first < end:
            appeal[side] += 0.2 * (
                1 - 0.9 * (totals[best] / totals[end - 1] if first <= best < end else 0) - appeal[side]
            )
    up, part = int(cells[chosen] > at[chosen_column]), 0.4 * totals[chosen]
    while chosen > firsts[2 * chosen_column + up] and totals[chosen - 1] >= part:
        chosen -= 1
    return bound, best_price, chosen_column, cells[chosen] - up


@helper
def _narrow(
    cost: Array, at: Array, low: Array, high: Array, price: float, slack: float, whole: Array, real: Array
) -> None:
    """Cut off the cells whose profit at this price falls short of the column's best by more than the slack."""
    firsts, cells, costs, totals = whole[0], whole[3], real[1], real[2]
    for column in range(len(at)):
        least = 0.0
        for offer in range(firsts[2 * column], firsts[2 * column + 2]):
            least = max(least, totals[offer] - price * costs[offer])
        least -= slack
        lowest, highest = high[column], low[column]
        for side in range(2 * column, 2 * column + 2):
            nearest, total = at[column] if least <= 0 else -1, 0.0
            for offer in range(firsts[side], firsts[side + 1]):
                if totals[offer] - price * costs[offer] >= least:
                    nearest, total = cells[offer] if nearest < 0 else nearest, totals[offer]
            if nearest >= 0:
                reach = cost[at[column]] + (total - least) / price * (1 + 1e-9)
                furthest = last_within(cost, nearest, high[column] if side % 2 else low[column], reach)
                lowest, highest = min(lowest, nearest, furthest), max(highest, nearest, furthest)
        low[column], high[column] = lowest, highest


@helper
def last_within(cost: Array, near: int, far: int, reach: float) -> int:
    """The cell furthest from `near` towards `far` that costs at most `reach`."""
    while near != far:
        middle = (near + far + (far > near)) // 2
        if cost[middle] <= reach:
            near = middle
        else:
            far = middle - 1 if far > near else middle + 1
    return near


@helper
def find_conflict(
    at: Array,
    low: Array,
    high: Array,
    need: float,
    live: Array,
    leaves: Array,
    gain: Array,
    conditions: Array,
    here: Array,
    whole: Array,
    real: Array,
) -> tuple[float, int, int]:
    """How far the trees' best leaves exceed the need, and the cut that most of them disagree about."""
    width = len(at)
    upward, downward, highest_low, lowest_high = real[1], real[2], whole[0], whole[1]
    for slot in range(width * _BUCKETS):
        upward[slot] = downward[slot] = 0.0
    for column in range(width):
        highest_low[column], lowest_high[column] = low[column], high[column]
    total, strongest, column_to_cut, cut, index = 0.0, 0.0, -1, 0, 0
    while index < len(live):
        tree = leaves[live[index], TREE]
        best, mean, first = here[tree], 0.0, index
        while index < len(live) and leaves[live[index], TREE] == tree:
            best = live[index] if gain[live[index]] > gain[best] else best
            mean, index = mean + gain[live[index]], index + 1
        own, weight = gain[best] - gain[here[tree]], gain[best] - mean / (index - first)
        total += own
        for place in range(leaves[best, FIRST], leaves[best, END] if weight > 0 else 0):
            column, lowest, highest = conditions[place, 0], conditions[place, 1], conditions[place, 2]
            per_cell = _BUCKETS / (high[column] - low[column] + 1)
            if lowest > low[column]:
                upward[column * _BUCKETS + int((lowest - low[column]) * per_cell)] += weight
                highest_low[column] = max(highest_low[column], lowest)
            if highest < high[column]:
                downward[column * _BUCKETS + int((highest - low[column]) * per_cell)] += weight
                lowest_high[column] = min(lowest_high[column], highest)
            if own > strongest and not lowest <= at[column] <= highest:
                strongest, column_to_cut, cut = own, column, lowest - 1 if lowest > at[column] else highest
    if total < need or column_to_cut < 0:
        return -1.0, -1, 0
    worst = 0.0
    for column in range(width):
        if highest_low[column] > lowest_high[column]:
            above = below = 0.0
            for bucket in range(_BUCKETS):
                above += upward[column * _BUCKETS + bucket]
            for bucket in range(1, _BUCKETS):
                above -= upward[column * _BUCKETS + bucket - 1]
                below += downward[column * _BUCKETS + bucket - 1]
                if above * below > worst:
                    edge = low[column] + (bucket * (high[column] - low[column] + 1) + _BUCKETS - 1) // _BUCKETS - 1
                    worst, column_to_cut = above * below, column
                    cut = min(max(edge, lowest_high[column]), highest_low[column] - 1)
    return total - need, column_to_cut, cut
