"""A kernel that sweeps across a window from edge to edge, and finds the corners of the regions.

It keeps each class's score in one column of cells, which is divided into blocks. An edge costs one addition for each
block that it spans. A block's classes are ranked again only once the steps since then may have used up its least lead.
"""

from typing import NamedTuple

from demarcate._engines.tree_edge_kernels import SCORE, X0, Y0, Y1
from demarcate._geometry.corner_kernels import NE, NW, SE, SW, X, Y
from demarcate._jit import inlined, kernel
from demarcate._jit.lanes import either, lanes, larger, largest, smaller, smallest
from demarcate._types import Array

BLOCK = 128
_TIED = 2**62
"""Cells whose best scores tie are labelled near this number, by the mark of their leaves."""


class Column(NamedTuple):
    """The state of the sweep. A score is `cells[block, class, cell] + shared[class, block]`, which may wrap round.

    One more row, past the classes, sums the marks of the edges in the same way.
    """

    cells: Array
    shared: Array
    ceilings: Array
    """For each class and block, at least the highest score."""
    slack: Array
    """For each block, no label changes before the sizes of its steps add up to this."""
    cushion: Array
    """For each block, no cell's best score is below this plus the slack."""
    west: Array
    east: Array
    """The labels just before and just after the x that is being passed, with the outside at both ends."""
    changed: Array
    """The blocks in which those differ."""
    best: Array
    second: Array
    leader: Array
    """For each cell of the block that is being ranked."""
    onwards: Array
    """Row i is 1 from cell i on, and 0 before it."""
    rounding: int
    """Scores this close tie. If it is negative none do, and the first of equals wins."""
    limit: int
    """Over four times the size of any score. Bounds are cut off here."""


@kernel
def sweep(
    edges: Array, steps: Array, marks: Array, done: int, stop: int, column: Column, corners: Array
) -> tuple[int, int]:
    """Pass the `edges`, sorted by x, from `done` until about `stop` or until `corners` runs low. Count both."""
    slack, ceilings, west, east, count = column.slack, column.ceilings, column.west, column.east, 0
    while (done < stop) & (count + len(east) <= len(corners)):
        x, lowest, highest = edges[done, X0], len(slack), 0
        while done < len(edges) and edges[done, X0] == x:
            score, step, low, high = edges[done, SCORE], steps[done], edges[done, Y0], edges[done, Y1]
            _add(column.cells, column.shared, column.onwards, score, low, high, step)
            if column.rounding >= 0:
                _add(column.cells, column.shared, column.onwards, len(ceilings), low, high, marks[done])
            for block in range(low // BLOCK, (high - 1) // BLOCK + 1):
                ceilings[score, block] = min(ceilings[score, block] + max(step, 0), column.limit)
                slack[block] = max(slack[block] - abs(step), -column.limit)
            done, lowest, highest = done + 1, min(lowest, low // BLOCK), max(highest, (high - 1) // BLOCK)
        changes = 0
        for block in range(lowest, highest + 1):
            if slack[block] <= 0:
                column.changed[changes] = block
                changes += _rank(column, block)
        # A corner is where an upright seam meets a level one. On the way up, `east` becomes the new `west`.
        y, south_west = 0, west[0]
        for change in range(changes):
            low = column.changed[change] * BLOCK
            if y < low:
                y, south_west = low, west[low]
            while y <= low + BLOCK:
                north_west, north_east, south_east = west[y + 1], east[y + 1], east[y]
                upright = (north_west != north_east) | (south_west != south_east)
                if upright & ((north_west != south_west) | (north_east != south_east)):
                    corners[count, NE], corners[count, NW], corners[count, X] = north_east, north_west, x
                    corners[count, SE], corners[count, SW], corners[count, Y] = south_east, south_west, y
                    count += 1
                west[y + 1] = north_east
                y, south_west = y + 1, north_west
    return done, count


@inlined
def _add(cells: Array, shared: Array, onwards: Array, row: int, low: int, high: int, step: int) -> None:
    """Add a step from `low` onwards, and take it off again from `high` onwards."""
    first, last = low // BLOCK, (high - 1) // BLOCK
    for cell in lanes(cells.shape[2]):
        cells[first, row, cell] += step * onwards[low - first * BLOCK, cell]
    for block in range(first + 1, last + 1):
        shared[row, block] += step
    for cell in lanes(cells.shape[2]):
        cells[last, row, cell] -= step * onwards[high - last * BLOCK, cell]


@inlined
def _rank(column: Column, block: int) -> bool:
    """Label a block's cells afresh, renew its bounds, and say whether any label has changed."""
    cells, best, second, leader = column.cells, column.best, column.second, column.leader
    narrow, classes, margin = cells.dtype.type, len(column.ceilings), max(column.rounding, 0)
    floor, bottom = column.slack[block] + column.cushion[block], narrow(-column.limit)
    for cell in lanes(len(best)):
        best[cell] = second[cell] = bottom
    outsider = -column.limit
    for k in range(classes):
        if column.ceilings[k, block] + margin < floor:  # of many classes, few are near the top anywhere
            outsider = max(outsider, column.ceilings[k, block])
            continue
        shared, ceiling = column.shared[k, block], bottom
        for cell in lanes(len(best)):
            score, ahead = narrow(cells[block, k, cell] + shared), best[cell]
            leader[cell] = either(score > ahead, narrow(k), leader[cell])
            second[cell], best[cell] = larger(second[cell], smaller(ahead, score)), larger(ahead, score)
            ceiling = largest(ceiling, score)
        column.ceilings[k, block] = ceiling
    labels, mark, rounding = column.east[block * BLOCK + 1 :], column.shared[classes, block], narrow(column.rounding)
    least_best = least_lead = narrow(column.limit)
    differs = narrow(0)
    for cell in lanes(len(best)):
        lead, tie = narrow(best[cell] - second[cell]), narrow(_TIED + ((cells[block, classes, cell] + mark) >> 2))
        label = either(lead <= rounding, tie, leader[cell])
        differs, labels[cell] = largest(differs, narrow(label != labels[cell])), label
        least_best, least_lead = smallest(least_best, best[cell]), smallest(least_lead, lead)
    column.slack[block] = max(min(least_lead, least_best - outsider) - margin, 1)
    column.cushion[block] = least_best - column.slack[block]
    return differs != 0
