"""For L∞: every column may go as far as the radius, so a lead can gain at most each tree's best leaf."""

from demarcate._engines.nearest.trees.layout import BUCKETS, Box, Leaves, Tally
from demarcate._jit import helper, inlined
from demarcate._types import Array


@helper
def conflict_bound(box: Box, leaves: Leaves, worth: Array, need: float, tally: Tally) -> tuple[float, int, int]:
    """How far the trees' best leaves exceed the need, and the column and cut that they most disagree about.

    `worth` is what each leaf adds to the lead. Only the sum of the best gains is a claim: any cut would be valid.
    """
    _clear(box, tally)
    total, strongest, column, cut, index = 0.0, 0.0, -1, 0, 0
    while index < len(box.live):
        tree = leaves.records[box.live[index]].tree
        best, summed, first = box.leaf_at[tree], 0.0, index
        while index < len(box.live) and leaves.records[box.live[index]].tree == tree:
            leaf = box.live[index]
            best = leaf if worth[leaf] > worth[best] else best
            summed, index = summed + worth[leaf], index + 1
        gain, above_average = worth[best] - worth[box.leaf_at[tree]], worth[best] - summed / (index - first)
        total += gain
        for place in range(leaves.records[best].first, leaves.records[best].end):
            condition = leaves.conditions[place]
            if above_average > 0:
                _count(condition.column, condition.low, condition.high, above_average, box, tally)
            # If no leaves conflict, the cut is one that the tree with the most to gain has to cross.
            at = box.at[condition.column]
            if gain > strongest and not condition.low <= at <= condition.high:
                strongest, column = gain, condition.column
                cut = condition.low - 1 if condition.low > at else condition.high
    if total < need or column < 0:
        return -1.0, -1, 0
    column, cut = _most_disputed(box, tally, column, cut)
    return total - need, column, cut


@inlined
def _clear(box: Box, tally: Tally) -> None:
    for column in range(len(box.at)):
        tally.highest_low[column], tally.lowest_high[column] = box.low[column], box.high[column]
        for bucket in range(BUCKETS):
            tally.upward[column, bucket] = tally.downward[column, bucket] = 0.0


@inlined
def _count(column: int, low: int, high: int, weight: float, box: Box, tally: Tally) -> None:
    """Note that a best leaf of this weight needs the column to lie from `low` to `high`."""
    first, last = box.low[column], box.high[column]
    buckets_per_cell = BUCKETS / (last - first + 1)
    if low > first:
        tally.upward[column, int((low - first) * buckets_per_cell)] += weight
        tally.highest_low[column] = max(tally.highest_low[column], low)
    if high < last:
        tally.downward[column, int((high - first) * buckets_per_cell)] += weight
        tally.lowest_high[column] = min(tally.lowest_high[column], high)


@inlined
def _most_disputed(box: Box, tally: Tally, chosen: int, cut: int) -> tuple[int, int]:
    """The column and cut with the most weight pulling to either side, or those given if no leaves conflict."""
    worst = 0.0
    for column in range(len(box.at)):
        if tally.highest_low[column] <= tally.lowest_high[column]:
            continue
        above = below = 0.0
        for bucket in range(BUCKETS):
            above += tally.upward[column, bucket]
        for bucket in range(1, BUCKETS):
            above -= tally.upward[column, bucket - 1]
            below += tally.downward[column, bucket - 1]
            if above * below > worst:
                cells = box.high[column] - box.low[column] + 1
                edge = box.low[column] + (bucket * cells + BUCKETS - 1) // BUCKETS - 1
                worst, chosen = above * below, column
                cut = min(max(edge, tally.lowest_high[column]), tally.highest_low[column] - 1)
    return chosen, cut
