"""Kernels that sweep across a window in which every split is upright or level.

Coordinates are ranks among the splits' positions. The sweep keeps each class's score in every cell of
one column. At a split it adds only what that split's tree changes, and records where labels change.
Scores are integers, so that no error builds up along the way.
"""

from demarcate._jit import helper, inlined, kernel
from demarcate._types import Array

BELOW, ABOVE, AXIS, RANK, FIRST_CLASS, X0, X1, Y0, Y1 = range(9)
"""The fields of a node: its children, its split, the first class that it scores, and its box."""
DONE, SEAMS, QUESTIONS, WORK = range(4)
"""Positions in `state`."""
LABEL, SINCE, LEAD, LEADER, BEST, SECOND = range(6)
"""The rows of `column`. SINCE is where the seam under a cell began, LEAD a lower bound on how far its
label is ahead, and the last three are scratch."""
_BLOCK = 64


@kernel
def find_boxes(nodes: Array) -> None:
    """Hand each node's box on to its children, which come later in the array."""
    for node in range(len(nodes)):
        below, above = nodes[node, BELOW], nodes[node, ABOVE]
        if below >= 0:
            for field in range(X0, Y1 + 1):
                nodes[below, field] = nodes[above, field] = nodes[node, field]
            low = X0 + 2 * nodes[node, AXIS]
            nodes[below, low + 1] = min(nodes[node, low + 1], nodes[node, RANK])
            nodes[above, low] = max(nodes[node, low], nodes[node, RANK])


@kernel
def sweep(
    nodes: Array,
    values: Array,
    stops: Array,
    scores: Array,
    column: Array,
    changed: Array,
    rounding: int,
    state: Array,
    seams: Array,
    questions: Array,
) -> None:
    """Pass `stops`, rows of (x, node) in order, until a buffer runs low. At x = 0 the nodes are roots.

    A seam is (x0, y0, x1, y1, left label, right label). Cells whose best scores are within `rounding`
    get a label of their own, counting on from the classes, and their position goes into `questions`.
    """
    classes, height = scores.shape
    while state[DONE] < len(stops) and state[WORK] > 0:
        if state[SEAMS] + 3 * height > len(seams) or state[QUESTIONS] + height > len(questions):
            return
        x, ranges = stops[state[DONE], 0], 0
        while state[DONE] < len(stops) and stops[state[DONE], 0] == x:
            node = stops[state[DONE], 1]
            state[DONE] += 1
            y, end = nodes[node, Y0], nodes[node, Y1]
            while y < end:
                after, top = _leaf(nodes, nodes[node, ABOVE] if x else node, x, y, end)
                before = len(values) - 1  # a row of zeros
                if x:
                    before, top = _leaf(nodes, nodes[node, BELOW], x - 1, y, top)
                differs = False
                for k in range(values.shape[1]):
                    step = values[after, k] - values[before, k]
                    if step:
                        differs = True
                        _add(scores, column, nodes[node, FIRST_CLASS] + k, y, top, step)
                if differs:
                    changed[ranges, 0], changed[ranges, 1] = y, top
                    ranges += 1
                y = top
        if x == 0:
            changed[0, 0], changed[0, 1], ranges = 0, height, 1
        fresh = classes + state[QUESTIONS]
        for index in range(ranges):
            state[WORK] -= changed[index, 1] - changed[index, 0]
            for low in range(changed[index, 0], changed[index, 1], _BLOCK):
                high = min(low + _BLOCK, changed[index, 1])
                if _in_doubt(column[LEAD][low:high], x, rounding) and _rank_classes(
                    scores, column, low, high, rounding
                ):
                    _relabel(scores, column, x, low, high, rounding, fresh, state, seams, questions)


@inlined
def _add(scores: Array, column: Array, k: int, low: int, high: int, step: int) -> None:
    cells, labels, leads = scores[k][low:high], column[LABEL][low:high], column[LEAD][low:high]
    for cell in range(len(cells)):
        cells[cell] += step
        leads[cell] += step if labels[cell] == k else -max(step, 0)


@inlined
def _in_doubt(leads: Array, x: int, rounding: int) -> bool:
    doubt = int(x == 0)
    for cell in range(len(leads)):
        doubt |= leads[cell] <= max(rounding, 0)
    return doubt != 0


@helper
def _leaf(nodes: Array, node: int, x: int, y: int, top: int) -> tuple[int, int]:
    """The leaf under `node` that holds a cell, and how far up it reaches, to `top` at most."""
    while nodes[node, BELOW] >= 0:
        node = nodes[node, int((y if nodes[node, AXIS] else x) >= nodes[node, RANK])]
    return node, min(top, nodes[node, Y1])


@helper
def _rank_classes(scores: Array, column: Array, low: int, high: int, rounding: int) -> bool:
    """Find each cell's leader and its two best scores, and say whether any label has to change."""
    labels, leader = column[LABEL][low:high], column[LEADER][low:high]
    best, second = column[BEST][low:high], column[SECOND][low:high]
    first, other = scores[0][low:high], scores[1][low:high]
    for cell in range(len(labels)):
        leader[cell] = other[cell] > first[cell]
        best[cell], second[cell] = max(first[cell], other[cell]), min(first[cell], other[cell])
    for k in range(2, len(scores)):
        other, contends = scores[k][low:high], 0
        for cell in range(len(labels)):
            contends |= other[cell] > second[cell]
        for cell in range(len(labels) if contends else 0):  # of many classes, few are near the top anywhere
            leader[cell] = k if other[cell] > best[cell] else leader[cell]
            second[cell] = max(second[cell], min(best[cell], other[cell]))
            best[cell] = max(best[cell], other[cell])
    stale, leads = 0, column[LEAD][low:high]
    for cell in range(len(labels)):
        leads[cell] = best[cell] - second[cell]
        stale |= (leader[cell] != labels[cell]) | (leads[cell] <= rounding)
    return stale != 0


@helper
def _relabel(
    scores: Array,
    column: Array,
    x: int,
    low: int,
    high: int,
    rounding: int,
    fresh: int,
    state: Array,
    seams: Array,
    questions: Array,
) -> None:
    labels, since, leader, best, second = column[LABEL], column[SINCE], column[LEADER], column[BEST], column[SECOND]
    y = low
    while y < high:
        old, new, tied, end = labels[y], leader[y], best[y] - second[y] <= rounding, y + 1
        if old >= fresh or (old == new and not tied):
            y = end
            continue
        while end < high and labels[end] == old and leader[end] == new:
            if _other_tie(scores, y, end, best[y] - rounding) if tied else best[end] - second[end] <= rounding:
                break
            end += 1
        if tied:
            new = len(scores) + state[QUESTIONS]
            questions[state[QUESTIONS], 0], questions[state[QUESTIONS], 1] = x, y
            state[QUESTIONS] += 1
        if x:
            _record(state, seams, x, y, x, end, old, new)
            for edge in (y, end):
                if 0 < edge < len(labels):
                    if since[edge] < x and labels[edge] != labels[edge - 1]:
                        _record(state, seams, since[edge], edge, x, edge, labels[edge], labels[edge - 1])
                    since[edge] = x
        for cell in range(y, end):
            labels[cell] = new
        y = end


@inlined
def _other_tie(scores: Array, one: int, other: int, lowest: int) -> bool:
    """Whether two cells differ in a score that reaches `lowest`, so that one answer may not hold for both."""
    differs = False
    for k in range(len(scores)):
        differs |= (scores[k, one] != scores[k, other]) & (max(scores[k, one], scores[k, other]) >= lowest)
    return differs


@helper
def _record(state: Array, seams: Array, x0: int, y0: int, x1: int, y1: int, left: int, right: int) -> None:
    seam = seams[state[SEAMS]]
    seam[0], seam[1], seam[2], seam[3], seam[4], seam[5] = x0, y0, x1, y1, left, right
    state[SEAMS] += 1
