"""Branch and bound over boxes of threshold cells.

Cells of all columns are numbered in one sequence, and `cost` is the price of moving to each: the
distance, or its square for L2. Costs add up if `additive`, and otherwise the largest counts. `home` is
each column's cheapest cell. A contest is won where all of its leads, sums over the trees, are positive.
"""

import math

from numba import uint64

from demarcate._engines.nearest.box_bounds import END, FIRST, TREE, find_conflict, last_within, share_budget
from demarcate._jit import inlined, kernel
from demarcate._types import Array

BELOW, ABOVE, COLUMN, CUT, SET = range(5)
"""The fields of a node. Cells up to CUT go below or, if SET is not -1, those marked in `sets` from there on."""
START, COUNT, ASKED, BOX = range(4)
"""The fields of a frame: its leaves in `lists`, whether `predict` refused its nearest cell, and its box."""
DEPTH, NODES, WORK = range(3)
"""Positions in `state`."""
FINISHED, PAUSED, WON, DOUBTFUL, NO_ROOM = range(5)


@kernel
def price_cells(
    lows: Array,
    highs: Array,
    starts: Array,
    rules: Array,
    power: int,
    places: Array,
    cost: Array,
    home: Array,
    limits: Array,
) -> tuple[float, float]:
    """Find the nearest place in each cell and its cost. Returns a first radius, and one that reaches every cell.

    `rules` has rows of the row's value, its nearest legal value, the lowest and highest legal value, the cost
    of a unit, and whether the column is categorical.
    """
    cheapest, dearest = math.inf, 0.0
    for column in range(len(home)):
        x, wanted, unit, top = rules[0, column], rules[1, column], rules[4, column], 0.0
        home[column] = limits[0, column] = limits[1, column] = starts[column]
        for cell in range(starts[column], starts[column + 1]):
            places[cell] = min(max(wanted, lows[cell]), highs[cell])
            step = (min(abs(places[cell] - x), 1.0) if rules[5, column] else abs(places[cell] - x)) * unit
            cost[cell] = step * step if power == 2 else step
            top, cheapest = max(top, cost[cell]), min(cheapest, cost[cell]) if cost[cell] > 0 else cheapest
            if cell + 1 < starts[column + 1]:
                home[column] += highs[cell] < wanted
                limits[0, column] += highs[cell] < rules[2, column]
                limits[1, column] += highs[cell] < rules[3, column]
        dearest += top
    return min(max(cheapest, dearest * 1e-5**power), dearest), dearest * (1 + 1e-9)


@kernel
def gather_leaves(
    nodes: Array,
    sets: Array,
    route: Array,
    roots: Array,
    first_class: Array,
    values: Array,
    contest: Array,
    cost: Array,
    home: Array,
    limits: Array,
    additive: bool,
    radius: float,
    leaves: Array,
    leads: Array,
    conditions: Array,
    lists: Array,
    frame: Array,
    scratch: Array,
    prices: Array,
) -> int:
    """List the leaves within the radius, nearest first in each tree, and make the first frame. -1 means no room.

    `route` is the child that a node on a still column leads to, or -1.
    """
    width = len(home)
    low, high = frame[BOX : BOX + width], frame[BOX + width : BOX + 2 * width]
    pending, path, seen = scratch[0], scratch[1], scratch[2]
    spent = 0.0
    for column in range(width):
        spent = spent + cost[home[column]] if additive else max(spent, cost[home[column]])
    for column in range(width):
        reach = radius - spent + cost[home[column]] if additive else radius
        low[column] = last_within(cost, home[column], limits[0, column], reach)
        high[column] = last_within(cost, home[column], limits[1, column], reach)
        seen[column, 0], seen[column, 1], seen[column, 2] = -1, low[column], high[column]
    count = used = 0
    for tree in range(len(roots)):
        scored, relevant = first_class[tree], False
        for j in range(len(contest)):
            relevant |= 0 <= contest[j, 0] - scored < values.shape[1] or 0 <= contest[j, 1] - scored < values.shape[1]
        waiting, depth, first = int(relevant), 0, count
        pending[0, 0], pending[0, 1], pending[0, 2], prices[0, 0] = roots[tree], 0, -1, spent
        while waiting or depth:
            if depth > (pending[waiting - 1, 1] if waiting else 0):
                depth -= 1
                low[path[depth, 0]], high[path[depth, 0]] = path[depth, 1], path[depth, 2]
                continue
            waiting -= 1
            node, column, price = pending[waiting, 0], pending[waiting, 2], prices[0, waiting]
            if column >= 0:
                path[depth, 0], path[depth, 1], path[depth, 2] = column, low[column], high[column]
                low[column], high[column], depth = pending[waiting, 3], pending[waiting, 4], depth + 1
            while route[node] >= 0:
                node = nodes[node, route[node]]
            if nodes[node, BELOW] < 0:
                if count == len(leaves) or used + depth > len(conditions):
                    return -1
                leaves[count, TREE], leaves[count, FIRST] = tree, used
                for step in range(depth):
                    column = path[step, 0]
                    if seen[column, 0] != count and (low[column] > seen[column, 1] or high[column] < seen[column, 2]):
                        conditions[used, 0], conditions[used, 1], conditions[used, 2] = (
                            column,
                            low[column],
                            high[column],
                        )
                        seen[column, 0], used = count, used + 1
                leaves[count, END], prices[1, count] = used, price
                for j in range(len(contest)):
                    leads[count, j] = _value(values, node, contest[j, 0] - scored) - _value(
                        values, node, contest[j, 1] - scored
                    )
                place = count
                while place > max(first, count - 256) and prices[1, lists[place - 1]] > price:
                    lists[place], place = lists[place - 1], place - 1
                lists[place], count = count, count + 1
                continue
            column, marks = nodes[node, COLUMN], nodes[node, SET]
            begin, now = low[column], cost[min(max(home[column], low[column]), high[column])]
            while begin <= high[column]:
                below = sets[marks + begin] if marks >= 0 else begin <= nodes[node, CUT]
                end = (
                    min(nodes[node, CUT], high[column])
                    if below and marks < 0
                    else begin
                    if marks >= 0
                    else high[column]
                )
                while end < high[column] and marks >= 0 and sets[marks + end + 1] == below:
                    end += 1
                own = cost[min(max(home[column], begin), end)]
                total = price + (own - now) if additive else max(price, own)
                if total <= radius:
                    pending[waiting, 0], pending[waiting, 1] = nodes[node, BELOW if below else ABOVE], depth
                    pending[waiting, 2], pending[waiting, 3], pending[waiting, 4] = column, begin, end
                    prices[0, waiting], waiting = total, waiting + 1
                begin = end + 1
    frame[START], frame[COUNT], frame[ASKED] = 0, count, 0
    return count


@inlined
def _value(values: Array, node: int, place: int) -> float:
    return values[node, place] if 0 <= place < values.shape[1] else 0.0


@kernel
def descend(
    cost: Array,
    home: Array,
    additive: bool,
    radius: float,
    base: Array,
    rounding: float,
    leaves: Array,
    leads: Array,
    conditions: Array,
    lists: Array,
    frames: Array,
    state: Array,
    at: Array,
    here: Array,
    whole: Array,
    real: Array,
    gains: Array,
) -> int:
    """Search the frames depth first. On WON or DOUBTFUL, `at` holds the cells of the nearest point in the top frame."""
    width = len(home)
    sums = real[0, : len(base)]
    while state[DEPTH]:
        frame = frames[state[DEPTH] - 1]
        start, count = frame[START], frame[COUNT]
        if state[WORK] <= 0:
            return PAUSED
        if state[DEPTH] == len(frames) or start + 2 * count > len(lists):
            return NO_ROOM
        state[NODES], state[WORK] = state[NODES] + 1, state[WORK] - count - width
        low, high, spent = frame[BOX : BOX + width], frame[BOX + width : BOX + 2 * width], 0.0
        for column in range(width):
            at[column] = min(max(home[column], low[column]), high[column])
            spent = spent + cost[at[column]] if additive else max(spent, cost[at[column]])
        if spent > radius:
            state[DEPTH] -= 1
            continue

        budget, live = radius - spent if additive else radius, lists[start + count :]
        for j in range(len(base)):
            sums[j] = base[j]
        kept = 0
        for leaf in lists[start : start + count]:
            extra, outside, moved = 0.0, False, False
            for index in range(uint64(leaves[uint64(leaf), FIRST]), uint64(leaves[uint64(leaf), END])):
                column, lowest, highest = uint64(conditions[index, 0]), conditions[index, 1], conditions[index, 2]
                cell = min(max(at[column], lowest), highest)
                outside |= (lowest > high[column]) | (highest < low[column])
                moved |= cell != at[column]
                own = cost[uint64(cell)]
                extra = extra + (own - cost[uint64(at[column])]) if additive else max(extra, own)
            live[uint64(kept)] = leaf
            kept += (not outside) & (extra <= budget)
            if not moved:
                here[leaves[leaf, TREE]] = leaf
                for j in range(len(base)):
                    sums[j] += leads[leaf, j]
        weakest = math.inf
        for j in range(len(base)):
            weakest = min(weakest, sums[j])
        if weakest > rounding:
            return WON
        if weakest >= -rounding and not frame[ASKED]:
            frame[ASKED] = 1
            return DOUBTFUL

        tightest, column, cut, shifted = math.inf, -1, 0, False
        for j in range(len(base)):
            if sums[j] <= rounding and tightest >= 0 and not shifted:
                need, gain = -sums[j] - rounding, leads[:, j]
                if additive:
                    slack, own_column, own_cut = share_budget(
                        cost,
                        at,
                        low,
                        high,
                        budget,
                        need,
                        live[:kept],
                        leaves,
                        gain,
                        conditions,
                        here,
                        whole,
                        real,
                        gains,
                    )
                else:
                    slack, own_column, own_cut = find_conflict(
                        at, low, high, need, live[:kept], leaves, gain, conditions, here, whole, real
                    )
                for each in range(width):
                    shifted |= (at[each] < low[each]) | (at[each] > high[each])
                if slack < tightest:
                    tightest, column, cut = slack, own_column, own_cut
        if tightest < 0 or column < 0:
            state[DEPTH] -= 1
            continue
        if shifted or not low[column] <= cut < high[column]:  # the box was narrowed, so look at it afresh
            frame[START], frame[COUNT], frame[ASKED] = start + count, kept, frame[ASKED] and not shifted
            continue
        # Cells up to the cut form one child and the rest the other. The child that moves is searched first.
        moving = frames[state[DEPTH]]
        frame[START], frame[COUNT] = start + count, kept
        for field in range(len(frame)):
            moving[field] = frame[field]
        lower, upper = (frame, moving) if at[column] <= cut else (moving, frame)
        lower[BOX + width + column], upper[BOX + column], moving[ASKED] = cut, cut + 1, 0
        state[DEPTH] += 1
    return FINISHED
