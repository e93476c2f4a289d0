"""What ties the columns of a box together: a limit on changes, sets that may not all change, and linear rules.

Each step here removes only cells and leaves that hold no allowed point, so every bound stays valid.
"""

import math

from demarcate._engines.nearest.trees.costs import clamp
from demarcate._engines.nearest.trees.layout import Box, Contest, Coupling, Leaves, Prices
from demarcate._jit import helper, inlined
from demarcate._types import Array

_MOST_PASSES = 6


@helper
def tighten(coupling: Coupling, low: Array, high: Array) -> int:
    """Narrow a box. Returns how many more columns may change, or -1 if no allowed point is left."""
    spare = 0
    for _ in range(_MOST_PASSES):
        size = _size(low, high)
        for rule in range(len(coupling.bounds)):
            if not _narrow_by_rule(coupling, rule, low, high):
                return -1
        if not _drop_empty_ends(coupling, low, high):
            return -1
        spare = _hold_what_must_stay(coupling, low, high)
        if spare < 0 or _size(low, high) == size:
            break
    return spare


@inlined
def _size(low: Array, high: Array) -> int:
    total = 0
    for column in range(len(low)):
        total += high[column] - low[column]
    return total


@inlined
def _least_term(coupling: Coupling, weight: float, low: int, high: int) -> float:
    return 0.0 if weight == 0 else weight * (coupling.lows[low] if weight > 0 else coupling.highs[high])


@inlined
def _narrow_by_rule(coupling: Coupling, rule: int, low: Array, high: Array) -> bool:
    """No column may use more of the rule's bound than the others leave at their least. False if it cannot hold."""
    weights, slack = coupling.weights[rule], coupling.bounds[rule] + 1e-9 * abs(coupling.bounds[rule])
    for column in range(len(low)):
        term = _least_term(coupling, weights[column], low[column], high[column])
        slack -= term - 1e-9 * abs(term)
    if slack < 0:
        return False
    for column in range(len(low)):
        weight = weights[column]
        most = slack + _least_term(coupling, weight, low[column], high[column])
        while weight > 0 and high[column] > low[column] and weight * coupling.lows[high[column]] > most:
            high[column] -= 1
        while weight < 0 and low[column] < high[column] and weight * coupling.highs[low[column]] > most:
            low[column] += 1
    return True


@inlined
def _drop_empty_ends(coupling: Coupling, low: Array, high: Array) -> bool:
    """A cell is empty if no step from the row lands in it. False if a column has no other."""
    for column in range(len(low)):
        while low[column] <= high[column] and coupling.lows[low[column]] > coupling.highs[low[column]]:
            low[column] += 1
        if low[column] > high[column]:
            return False
        while coupling.lows[high[column]] > coupling.highs[high[column]]:
            high[column] -= 1
    return True


@inlined
def _hold_what_must_stay(coupling: Coupling, low: Array, high: Array) -> int:
    """Hold each column whose change would be one too many. Returns the changes to spare, or -1."""
    stay, spare = coupling.stay, coupling.most_changes
    for column in range(len(low)):
        spare -= not low[column] <= stay[column] <= high[column]
    for column in range(len(low) if spare == 0 else 0):
        if low[column] <= stay[column] <= high[column]:
            low[column] = high[column] = stay[column]
    for avoided in range(len(coupling.avoided)):
        unchanged, last = 0, 0
        for column in range(len(low)):
            if coupling.avoided[avoided, column] and low[column] <= stay[column] <= high[column]:
                unchanged, last = unchanged + 1, column
        if unchanged == 0:
            return -1
        if unchanged == 1:
            low[last] = high[last] = stay[last]
    return max(spare, -1)


@helper
def drop_leaves_beyond(spare: int, coupling: Coupling, at: Array, leaves: Leaves, live: Array) -> int:
    """Keep the leaves that need at most `spare` more columns to change, and count them."""
    count = 0
    for leaf in live:
        needed = 0
        for index in range(leaves.records[leaf].first, leaves.records[leaf].end):
            condition = leaves.conditions[index]
            cell = at[condition.column]
            needed += cell == coupling.stay[condition.column] and clamp(cell, condition.low, condition.high) != cell
        live[count] = leaf
        count += needed <= spare
    return count


@helper
def may_break_a_rule(coupling: Coupling, prices: Prices, at: Array) -> bool:
    for rule in range(len(coupling.bounds)):
        excess, size = -coupling.bounds[rule], abs(coupling.bounds[rule])
        for column in range(len(at)):
            term = coupling.weights[rule, column] * prices.place[at[column]]
            excess, size = excess + term, size + abs(term)
        if excess >= -1e-10 * size if coupling.strict[rule] else excess > 0:
            return True
    return False


@helper
def cut_around_win(box: Box, contest: Contest, leads: Array, leaves: Leaves) -> tuple[int, int]:
    """A column and cut that part the nearest point from the leaves which would most weaken its leads.

    The column is -1 if every point within the budget ends as the nearest one does.
    """
    weakest, most, tree = math.inf, -1.0, -1
    for lead in range(len(contest.base)):
        at_worst, index = leads[lead], 0
        while index < len(box.live):
            own, loss, first = leaves.records[box.live[index]].tree, 0.0, index
            while index < len(box.live) and leaves.records[box.live[index]].tree == own:
                loss = max(loss, leaves.leads[box.leaf_at[own], lead] - leaves.leads[box.live[index], lead])
                index += 1
            at_worst -= loss
            if index - first > 1 and loss > most:
                most, tree = loss, own
        weakest = min(weakest, at_worst)
    if weakest <= contest.rounding and tree >= 0:
        record = leaves.records[box.leaf_at[tree]]
        for index in range(record.first, record.end):
            condition = leaves.conditions[index]
            if condition.low > box.low[condition.column]:
                return condition.column, condition.low - 1
            if condition.high < box.high[condition.column]:
                return condition.column, condition.high
    return -1, 0
