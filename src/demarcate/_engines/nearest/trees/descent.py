"""Search boxes depth first. Each is won at its nearest point, ruled out by a bound, or cut in two."""

import math

from numba import uint64

from demarcate._engines.nearest.trees.conflict_bound import conflict_bound
from demarcate._engines.nearest.trees.costs import clamp, with_move
from demarcate._engines.nearest.trees.coupling import cut_around_win, drop_leaves_beyond, may_break_a_rule, tighten
from demarcate._engines.nearest.trees.knapsack_bound import knapsack_bound
from demarcate._engines.nearest.trees.layout import Box, Contest, Coupling, Leaves, Ledger, Prices, Stack, Tally
from demarcate._jit import inlined, kernel
from demarcate._types import Array

FINISHED, PAUSED, WON, DOUBTFUL, NO_ROOM, AGAINST_RULES = range(6)
"""Why a descent returns. After WON and DOUBTFUL, `Stack.at` is the point. Only the model can settle a doubtful one.

After AGAINST_RULES, the box that was just taken off the stack ends as `Stack.at` does, but that point breaks a rule.
"""


@kernel
def descend(
    contest: Contest,
    prices: Prices,
    coupling: Coupling,
    radius: float,
    leaves: Leaves,
    stack: Stack,
    ledger: Ledger,
    tally: Tally,
) -> int:
    """Carry on with the boxes on the stack. FINISHED proves that none holds a further win within the radius."""
    progress = stack.progress[0]
    while progress.depth:
        top = progress.depth - 1
        listed, low, high = stack.boxes[top], stack.low[top], stack.high[top]
        if progress.work_left <= 0:
            return PAUSED
        if progress.depth == len(stack.boxes) or listed.first + 2 * listed.count > len(leaves.lists):
            return NO_ROOM
        progress.visited += 1
        progress.work_left -= listed.count + len(low)

        spare = tighten(coupling, low, high) if coupling.active else len(low)
        spent = _move_to_nearest(prices, low, high, stack.at) if spare >= 0 else math.inf
        if spent > radius:
            progress.depth -= 1
            continue
        # The box's live leaves are written straight after those that it inherited.
        budget, end = radius - spent if prices.additive else radius, listed.first + listed.count
        unsifted = Box(low, high, stack.at, stack.leaf_at, leaves.lists[listed.first : end], budget)
        live_count = _sift_leaves(unsifted, contest, prices, leaves, leaves.lists[end:], stack.leads)
        if coupling.most_changes < len(low):
            live_count = drop_leaves_beyond(spare, coupling, stack.at, leaves, leaves.lists[end : end + live_count])
        box = Box(low, high, stack.at, stack.leaf_at, leaves.lists[end : end + live_count], budget)

        weakest = _weakest(contest, stack.leads)
        if weakest >= -contest.rounding and may_break_a_rule(coupling, prices, stack.at):
            column, cut = cut_around_win(box, contest, stack.leads, leaves)
            if column < 0:
                progress.depth -= 1
                return AGAINST_RULES
            listed.first, listed.count = end, live_count
            _split_top_box(stack, column, cut)
            continue
        if weakest > contest.rounding:
            return WON
        if weakest >= -contest.rounding and not listed.asked:
            listed.asked = True
            return DOUBTFUL

        column, cut, displaced = _bound_each_lead(box, contest, stack.leads, prices, leaves, ledger, tally)
        if column < 0:
            progress.depth -= 1
            continue
        listed.first, listed.count = end, live_count
        if displaced:  # narrowing has cut off the nearest point, so the box is looked at afresh
            listed.asked = False
        elif low[column] <= cut < high[column]:
            _split_top_box(stack, column, cut)
    return FINISHED


@inlined
def _move_to_nearest(prices: Prices, low: Array, high: Array, at: Array) -> float:
    """Set `at` to the cheapest cells of a box, and return their cost."""
    total = 0.0
    for column in range(len(at)):
        at[column] = clamp(prices.home[column], low[column], high[column])
        total = with_move(total, 0.0, prices.cost[at[column]], prices.additive)
    return total


@inlined
def _sift_leaves(box: Box, contest: Contest, prices: Prices, leaves: Leaves, kept: Array, leads: Array) -> int:
    """Copy to `kept` the leaves that meet the box within its budget, and count them.

    The same pass finds the leaf that holds the nearest point in each tree, and so that point's `leads`.
    """
    for lead in range(len(contest.base)):
        leads[lead] = contest.base[lead]
    count = 0
    # This loop is most of the search. Unsigned indices spare it the tests for negative ones.
    for leaf in box.live:
        record, extra, outside, moved = leaves.records[uint64(leaf)], 0.0, False, False
        for index in range(uint64(record.first), uint64(record.end)):
            condition = leaves.conditions[index]
            column = uint64(condition.column)
            cell = clamp(box.at[column], condition.low, condition.high)
            outside |= (condition.low > box.high[column]) | (condition.high < box.low[column])
            moved |= cell != box.at[column]
            extra = with_move(extra, prices.cost[uint64(box.at[column])], prices.cost[uint64(cell)], prices.additive)
        kept[uint64(count)] = leaf
        count += (not outside) & (extra <= box.budget)
        if not moved:
            box.leaf_at[record.tree] = leaf
            for lead in range(len(contest.base)):
                leads[lead] += leaves.leads[leaf, lead]
    return count


@inlined
def _weakest(contest: Contest, leads: Array) -> float:
    weakest = math.inf
    for lead in range(len(contest.base)):
        weakest = min(weakest, leads[lead])
    return weakest


@inlined
def _bound_each_lead(
    box: Box, contest: Contest, leads: Array, prices: Prices, leaves: Leaves, ledger: Ledger, tally: Tally
) -> tuple[int, int, bool]:
    """The column and cut that the tightest lead suggests, and whether narrowing has cut off the nearest point.

    The column is -1 if some lead cannot be won in the box, or none can gain.
    """
    least_slack, column, cut, displaced = math.inf, -1, 0, False
    for lead in range(len(contest.base)):
        if leads[lead] > contest.rounding:
            continue
        need, worth = -leads[lead] - contest.rounding, leaves.leads[:, lead]
        if prices.additive:
            slack, own_column, own_cut = knapsack_bound(box, leaves, worth, need, prices.cost, ledger)
        else:
            slack, own_column, own_cut = conflict_bound(box, leaves, worth, need, tally)
        if slack < 0 and need <= 0:  # a tie that cannot be bettered may be enough, once the other leads are won
            continue
        if slack < 0:
            return -1, 0, False
        if slack < least_slack:
            least_slack, column, cut = slack, own_column, own_cut
        for each in range(len(box.at)):
            displaced |= (box.at[each] < box.low[each]) | (box.at[each] > box.high[each])
        if displaced:
            break
    return column, cut, displaced


@inlined
def _split_top_box(stack: Stack, column: int, cut: int) -> None:
    """Cells up to the cut form one half, and the rest the other. The half without the nearest point goes on top."""
    progress = stack.progress[0]
    staying, moving = progress.depth - 1, progress.depth
    for each in range(len(stack.at)):
        stack.low[moving, each], stack.high[moving, each] = stack.low[staying, each], stack.high[staying, each]
    old, new = stack.boxes[staying], stack.boxes[moving]
    new.first, new.count, new.asked = old.first, old.count, False
    lower, upper = (staying, moving) if stack.at[column] <= cut else (moving, staying)
    stack.high[lower, column], stack.low[upper, column] = cut, cut + 1
    progress.depth += 1
