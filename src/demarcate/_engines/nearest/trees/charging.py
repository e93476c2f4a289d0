"""Charge a tree's gains and losses to single columns, so that the charges on the way to any point bound its gain."""

from numba import uint64

from demarcate._engines.nearest.trees.costs import clamp
from demarcate._engines.nearest.trees.layout import Box, Leaves, Ledger
from demarcate._jit import helper, inlined
from demarcate._types import Array

_MOST_LOSSES_TRIED = 8


@helper
def charge_trees(box: Box, leaves: Leaves, worth: Array, cost: Array, with_losses: bool, ledger: Ledger) -> float:
    """Returns the sum of each tree's best gain, which is a bound that ignores the budget."""
    for number in range(2 * len(box.at)):
        ledger.sides[number].tree, ledger.sides[number].farthest = -1, 0
    total, first = 0.0, 0
    while first < len(box.live):
        tree, end = leaves.records[box.live[first]].tree, first + 1
        while end < len(box.live) and leaves.records[box.live[end]].tree == tree:
            end += 1
        if end > first + 1:
            total += _charge_gains(box, box.live[first:end], leaves, worth, cost, ledger)
            if with_losses:
                _charge_losses(box, box.live[first:end], leaves, cost, ledger)
        first = end
    return total


@inlined
def _charge_gains(box: Box, live: Array, leaves: Leaves, worth: Array, cost: Array, ledger: Ledger) -> float:
    """Make the way to each of one tree's leaves collect at least that leaf's gain. Returns the best gain."""
    at, charges, tree = box.at, ledger.charges, leaves.records[live[0]].tree
    count, best, worth_now = 0, 0.0, worth[box.leaf_at[tree]]
    for place in range(len(live)):
        owed = worth[uint64(live[place])] - worth_now
        ledger.surplus[place] = -owed
        if owed <= 0:
            continue
        record, best, weights = leaves.records[uint64(live[place])], max(best, owed), 0.0

        # What this tree has already charged on the way to the leaf counts towards its gain.
        for index in range(uint64(record.first), uint64(record.end)):
            condition = leaves.conditions[index]
            start = at[uint64(condition.column)]
            cell = clamp(start, condition.low, condition.high)
            if cell != start:
                side = ledger.sides[2 * condition.column + (cell > start)]
                weights += _weight(cost[cell] - cost[start], box.budget, side.appeal)
                earlier = side.newest if side.tree == tree else -1
                while earlier >= 0:
                    owed -= charges[earlier].gain if charges[earlier].steps <= abs(cell - start) else 0.0
                    earlier = charges[earlier].earlier
        ledger.surplus[place] = max(-owed, 0.0)
        if owed <= 0:
            continue

        # The rest is shared out among the cells that the leaf needs.
        for index in range(uint64(record.first), uint64(record.end)):
            condition = leaves.conditions[index]
            start = at[uint64(condition.column)]
            cell = clamp(start, condition.low, condition.high)
            if cell != start:
                side, charge = ledger.sides[2 * condition.column + (cell > start)], charges[count]
                charge.gain = owed * _weight(cost[cell] - cost[start], box.budget, side.appeal) / weights
                charge.steps, charge.earlier = abs(cell - start), side.newest if side.tree == tree else -1
                ledger.charged[cell] += charge.gain
                side.tree, side.newest, side.farthest = tree, count, max(side.farthest, charge.steps)
                count += 1
    return best


@inlined
def _weight(cost: float, budget: float, appeal: float) -> float:
    """A leaf's gain goes mostly to its dearest move, and least to sides that the knapsack has been taking."""
    return (cost / (budget + 1e-300)) ** 2 * appeal + 1e-200


@inlined
def _charge_losses(box: Box, live: Array, leaves: Leaves, cost: Array, ledger: Ledger) -> None:
    """Where a near leaf is one move away, charge that move the least surplus of all the leaves that lie beyond it."""
    surplus = ledger.surplus
    for candidate in range(min(len(live), _MOST_LOSSES_TRIED)):
        loss = surplus[candidate]
        if loss <= 0:
            continue
        column, cell = _only_move(box, leaves, live[candidate])
        if column < 0:
            continue
        for place in range(len(live)):
            if surplus[place] < loss and _lies_beyond(box, leaves, live[place], column, cell, cost):
                loss = surplus[place]
                if loss <= 0:
                    break
        if loss <= 0:
            continue
        for place in range(len(live)):
            if surplus[place] >= loss and _lies_beyond(box, leaves, live[place], column, cell, cost):
                surplus[place] -= loss
        side = ledger.sides[2 * column + (cell > box.at[column])]
        ledger.charged[cell] -= loss
        side.farthest = max(side.farthest, abs(cell - box.at[column]))


@inlined
def _only_move(box: Box, leaves: Leaves, leaf: int) -> tuple[int, int]:
    """The column that must move to reach a leaf, and the cell. The column is -1 unless there is just one."""
    record, moves, column, target = leaves.records[uint64(leaf)], 0, -1, 0
    for index in range(uint64(record.first), uint64(record.end)):
        condition = leaves.conditions[index]
        start = box.at[uint64(condition.column)]
        cell = clamp(start, condition.low, condition.high)
        if cell != start:
            moves, column, target = moves + 1, condition.column, cell
    return column if moves == 1 else -1, target


@inlined
def _lies_beyond(box: Box, leaves: Leaves, leaf: int, column: int, cell: int, cost: Array) -> bool:
    """Whether a leaf holds a point within the budget that has moved a column at least as far as this cell."""
    record, upward = leaves.records[uint64(leaf)], cell > box.at[column]
    spent, short = cost[cell] - cost[box.at[column]], False
    for index in range(uint64(record.first), uint64(record.end)):
        condition = leaves.conditions[index]
        moved = condition.column == column
        start = cell if moved else box.at[uint64(condition.column)]
        spent += cost[uint64(clamp(start, condition.low, condition.high))] - cost[uint64(start)]
        short |= moved & (condition.high < cell if upward else condition.low > cell)
    return (not short) & (spent <= box.budget + 1e-9 * (box.budget + cost[cell]))
