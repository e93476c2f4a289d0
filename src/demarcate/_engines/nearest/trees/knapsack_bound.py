"""For L1 and L2: a bound on what a lead can gain within a box, when the columns share one budget."""

import math

from numba import int64, uint64

from demarcate._engines.nearest.trees.charging import charge_trees
from demarcate._engines.nearest.trees.costs import last_within
from demarcate._engines.nearest.trees.layout import Box, Leaves, Ledger
from demarcate._jit import helper, inlined
from demarcate._types import Array

_MOST_PRICES_TRIED = 12


@helper
def knapsack_bound(
    box: Box, leaves: Leaves, worth: Array, need: float, cost: Array, ledger: Ledger
) -> tuple[float, int, int]:
    """How far the best conceivable gain exceeds the need, and a column and cut to branch on.

    `worth` is what each leaf adds to the lead. The box is narrowed to the cells that can still meet the need.
    """
    without_budget = charge_trees(box, leaves, worth, cost, need > 0, ledger)
    if not _list_offers(box.at, cost, ledger) or without_budget < need:
        return -1.0, -1, 0
    bound, price, column, offer = _least_bound(box, need, ledger)
    _update_appeal(len(box.at), ledger)
    if bound < need:
        return -1.0, -1, 0
    if price > 0:
        _narrow(box, cost, price, bound - need + 1e-9 * bound, ledger)
    return min(bound, without_budget) - need, column, _cut_towards(offer, column, box.at, ledger)


@helper
def _list_offers(at: Array, cost: Array, ledger: Ledger) -> int:
    """Make an offer of each charged cell, side by side and outwards, and clear the charges. Returns their count."""
    count = 0
    for number in range(2 * len(at)):
        side, start, direction, gain = ledger.sides[number], at[number // 2], 2 * (number % 2) - 1, 0.0
        side.first_offer, best = count, 0.0
        for steps in range(1, side.farthest + 1):
            cell, offer = uint64(start + direction * steps), ledger.offers[uint64(count)]
            gain += ledger.charged[cell]
            offer.cell, offer.cost, offer.gain = cell, cost[cell] - cost[start], gain
            count += (ledger.charged[cell] > 0) & (gain > best)
            best = max(best, gain)
            ledger.charged[cell] = 0.0
    ledger.sides[2 * len(at)].first_offer = count
    return count


@inlined
def _take_best_offers(width: int, price: float, ledger: Ledger) -> tuple[float, float, int]:
    """Each column takes its most profitable offer, if any. Returns their gain and cost, and who gains the most."""
    gain, cost, largest, leader = 0.0, 0.0, 0.0, -1
    for column in range(width):
        best, best_profit = -1, 0.0
        for index in range(
            uint64(ledger.sides[2 * column].first_offer), uint64(ledger.sides[2 * column + 2].first_offer)
        ):
            profit = ledger.offers[index].gain - price * ledger.offers[index].cost
            best, best_profit = (int(int64(index)), profit) if profit > best_profit else (best, best_profit)
        ledger.taken[column] = best
        if best >= 0:
            offer = ledger.offers[best]
            gain, cost = gain + offer.gain, cost + offer.cost
            if offer.gain > largest:
                largest, leader = offer.gain, column
    return gain, cost, leader


@helper
def _least_bound(box: Box, need: float, ledger: Ledger) -> tuple[float, float, int, int]:
    """A bound on the gain within the budget, the price that gave it, and a column with the offer that it wants most.

    Any price gives a bound: the best profit at that price, plus the price of the budget. That is convex in the price,
    so each new price is where the tangents meet of a choice that is over the budget and one that is within it.
    """
    price = best_price = over_gain = over_cost = within_gain = within_cost = 0.0
    bound, column, offer = math.inf, 0, 0
    for attempt in range(_MOST_PRICES_TRIED):
        gain, cost, leader = _take_best_offers(len(box.at), price, ledger)
        at_this_price = (gain + price * (box.budget - cost)) * (1 + 1e-12)
        if at_this_price < bound:
            bound, best_price = at_this_price, price
        if cost > box.budget or attempt == 0:
            over_gain, over_cost, column, offer = gain, cost, leader, ledger.taken[leader]
        else:
            within_gain, within_cost = gain, cost
        if bound < need or over_cost <= box.budget:
            break
        price = (over_gain - within_gain) / (over_cost - within_cost)
        lowest_possible = within_gain + price * (box.budget - within_cost)
        if attempt >= 3 and lowest_possible >= min(need, 0.99 * bound) and bound < 1.1 * lowest_possible:
            break
    return bound, best_price, column, offer


@inlined
def _update_appeal(width: int, ledger: Ledger) -> None:
    """Move each side's appeal towards the share of its charges that the knapsack left."""
    for number in range(2 * width):
        side, end, taken = ledger.sides[number], ledger.sides[number + 1].first_offer, ledger.taken[number // 2]
        if side.first_offer < end:
            share = ledger.offers[taken].gain / ledger.offers[end - 1].gain if side.first_offer <= taken < end else 0.0
            side.appeal += 0.2 * (1 - 0.9 * share - side.appeal)


@inlined
def _cut_towards(offer: int, column: int, at: Array, ledger: Ledger) -> int:
    """A cut just short of the cell by which two fifths of an offer's gain are collected."""
    upward, part = int(ledger.offers[offer].cell > at[column]), 0.4 * ledger.offers[offer].gain
    while offer > ledger.sides[2 * column + upward].first_offer and ledger.offers[offer - 1].gain >= part:
        offer -= 1
    return ledger.offers[offer].cell - upward


@helper
def _narrow(box: Box, cost: Array, price: float, slack: float, ledger: Ledger) -> None:
    """Cut off the cells whose profit at this price falls short of the column's best by more than the slack."""
    sides, offers = ledger.sides, ledger.offers
    for column in range(len(box.at)):
        best_profit = 0.0
        for index in range(sides[2 * column].first_offer, sides[2 * column + 2].first_offer):
            best_profit = max(best_profit, offers[index].gain - price * offers[index].cost)
        enough, start = best_profit - slack, box.at[column]
        lowest, highest = box.high[column], box.low[column]
        for number in range(2 * column, 2 * column + 2):
            nearest, gain = start if enough <= 0 else -1, 0.0
            for index in range(sides[number].first_offer, sides[number + 1].first_offer):
                if offers[index].gain - price * offers[index].cost >= enough:
                    nearest, gain = offers[index].cell if nearest < 0 else nearest, offers[index].gain
            if nearest >= 0:  # past the last good offer the gain stays, until the cost has used up its profit
                reach = cost[start] + (gain - enough) / price * (1 + 1e-9)
                furthest = last_within(cost, nearest, box.high[column] if number % 2 else box.low[column], reach)
                lowest, highest = min(lowest, nearest, furthest), max(highest, nearest, furthest)
        box.low[column], box.high[column] = lowest, highest
