"""List the leaves that a row can reach within a radius, each with the conditions that lead to it."""

from typing import Any

from demarcate._engines.nearest.trees.costs import clamp, last_within, with_move
from demarcate._engines.nearest.trees.layout import Contest, Ensemble, Leaves, Prices, Stack, Walk
from demarcate._jit import inlined, kernel
from demarcate._types import Array

_MOST_SORTED = 256
_SUBTREE_DONE = -1
"""In place of a node: the walk is back from a subtree, which becomes one leaf if all that it listed add the same."""


@kernel
def gather_leaves(
    trees: Ensemble, contest: Contest, prices: Prices, radius: float, walk: Walk, leaves: Leaves, stack: Stack
) -> bool:
    """Fill in `leaves`, and put the first box on the stack. False if there is no room."""
    first_low, first_high = stack.low[0], stack.high[0]
    home_cost = _first_box(prices, radius, first_low, first_high)
    for column in range(len(first_low)):
        walk.low[column], walk.high[column], walk.noted[column] = first_low[column], first_high[column], -1
    count = conditions = visit = 0
    merging = trees.values.shape[1] > 2  # of many classes, most leaves are for none in the contest
    for tree in range(len(trees.roots)):
        if not _takes_part(trees, tree, contest):
            continue
        root, first_of_tree = walk.branches[0], count
        root.node, root.depth, root.column, root.cost = trees.roots[tree], 0, -1, home_cost
        waiting, depth = 1, 0
        while waiting:
            waiting -= 1
            branch = walk.branches[waiting]
            depth = _enter(walk, branch, _back_to(walk, depth, branch.depth))
            cost = branch.cost
            node = branch.node if branch.node == _SUBTREE_DONE else _past_settled_splits(trees, branch.node)
            if node == _SUBTREE_DONE:
                if not _all_alike(leaves, branch.leaves, count, len(contest.base)):
                    continue
                count, conditions = branch.leaves, leaves.records[branch.leaves].first  # one leaf takes their place
            elif trees.nodes[node].below >= 0:
                if merging:
                    branch.node, branch.depth, branch.column, branch.leaves = _SUBTREE_DONE, depth, -1, count
                    waiting += 1
                waiting = _push_children(trees.nodes[node], trees.marks, prices, radius, cost, depth, waiting, walk)
                continue
            elif count < len(leaves.records):
                _note_leads(trees, tree, node, contest, leaves.leads[count])
            if count == len(leaves.records) or conditions + depth > len(leaves.conditions):
                return False
            leaf = leaves.records[count]
            leaf.tree, leaf.first, leaves.cost[count] = tree, conditions, cost
            leaf.end = conditions = _note_conditions(walk, depth, first_low, first_high, visit, conditions, leaves)
            count, visit = count + 1, visit + 1
        for number in range(first_of_tree, count):
            _insert_by_cost(leaves, number, first_of_tree)
        _back_to(walk, depth, 0)
    box = stack.boxes[0]
    box.first, box.count, box.asked, stack.progress[0].depth = 0, count, False, 1
    return True


@inlined
def _first_box(prices: Prices, radius: float, low: Array, high: Array) -> float:
    """Set the box to the cells that each column can reach while the others stay at home. Returns the cost of home."""
    cost, home, total = prices.cost, prices.home, 0.0
    for column in range(len(home)):
        total = with_move(total, 0.0, cost[home[column]], prices.additive)
    for column in range(len(home)):
        reach = radius - total + cost[home[column]] if prices.additive else radius
        low[column] = last_within(cost, home[column], prices.lowest[column], reach)
        high[column] = last_within(cost, home[column], prices.highest[column], reach)
    return total


@inlined
def _scores_class(trees: Ensemble, tree: int, code: int) -> bool:
    return 0 <= code - trees.first_class[tree] < trees.values.shape[1]


@inlined
def _score(trees: Ensemble, tree: int, node: int, code: int) -> float:
    return trees.values[node, code - trees.first_class[tree]] if _scores_class(trees, tree, code) else 0.0


@inlined
def _note_leads(trees: Ensemble, tree: int, node: int, contest: Contest, leads: Array) -> None:
    for lead in range(len(contest.base)):
        ahead = _score(trees, tree, node, contest.winners[lead])
        for ally in contest.allies:
            ahead = max(ahead, _score(trees, tree, node, ally))
        leads[lead] = ahead - _score(trees, tree, node, contest.losers[lead])


@inlined
def _all_alike(leaves: Leaves, first: int, end: int, leads: int) -> bool:
    for leaf in range(first + 1, end):
        for lead in range(leads):
            if leaves.leads[leaf, lead] != leaves.leads[first, lead]:
                return False
    return end > first


@inlined
def _takes_part(trees: Ensemble, tree: int, contest: Contest) -> bool:
    found = False
    for lead in range(len(contest.base)):
        found |= _scores_class(trees, tree, contest.winners[lead]) or _scores_class(trees, tree, contest.losers[lead])
    return found


@inlined
def _past_settled_splits(trees: Ensemble, node: int) -> int:
    while trees.route[node] >= 0:
        node = trees.nodes[node].above if trees.route[node] else trees.nodes[node].below
    return node


@inlined
def _back_to(walk: Walk, depth: int, wanted: int) -> int:
    """Undo the steps of the path beyond the `wanted` depth."""
    while depth > wanted:
        depth -= 1
        step = walk.path[depth]
        walk.low[step.column], walk.high[step.column] = step.low, step.high
    return depth


@inlined
def _enter(walk: Walk, branch: Any, depth: int) -> int:
    """Narrow the walk's box by the branch's condition, which a root lacks. Returns the new depth."""
    column = branch.column
    if column < 0:
        return depth
    step = walk.path[depth]
    step.column, step.low, step.high = column, walk.low[column], walk.high[column]
    walk.low[column], walk.high[column] = branch.low, branch.high
    return depth + 1


@inlined
def _push_children(
    split: Any, marks: Array, prices: Prices, radius: float, cost: float, depth: int, waiting: int, walk: Walk
) -> int:
    """Add a branch for each run of cells that go one way and lie within the radius. Returns how many now wait."""
    column, home = split.column, prices.home[split.column]
    begin, last = walk.low[column], walk.high[column]
    before = prices.cost[clamp(home, begin, last)]
    while begin <= last:
        if split.marks < 0:
            goes_below = begin <= split.cut
            end = min(split.cut, last) if goes_below else last
        else:
            goes_below, end = marks[split.marks + begin], begin
            while end < last and marks[split.marks + end + 1] == goes_below:
                end += 1
        total = with_move(cost, before, prices.cost[clamp(home, begin, end)], prices.additive)
        if total <= radius:
            branch = walk.branches[waiting]
            branch.node, branch.depth, branch.cost = split.below if goes_below else split.above, depth, total
            branch.column, branch.low, branch.high = column, begin, end
            waiting += 1
        begin = end + 1
    return waiting


@inlined
def _note_conditions(
    walk: Walk, depth: int, first_low: Array, first_high: Array, visit: int, count: int, leaves: Leaves
) -> int:
    """Add one condition for each column that the path has narrowed. Returns the new `count` of conditions."""
    for step in range(depth):
        column = walk.path[step].column
        low, high = walk.low[column], walk.high[column]
        if walk.noted[column] != visit and (low > first_low[column] or high < first_high[column]):
            condition = leaves.conditions[count]
            condition.column, condition.low, condition.high = column, low, high
            walk.noted[column], count = visit, count + 1
    return count


@inlined
def _insert_by_cost(leaves: Leaves, leaf: int, first_of_tree: int) -> None:
    """Keep each tree's leaves roughly nearest first. That tightens the knapsack bound, but any order is valid."""
    place = leaf
    while place > max(first_of_tree, leaf - _MOST_SORTED) and leaves.cost[leaves.lists[place - 1]] > leaves.cost[leaf]:
        leaves.lists[place] = leaves.lists[place - 1]
        place -= 1
    leaves.lists[place] = leaf
