"""The records and buffers of the search. Kernels allocate nothing, so all their memory is laid out here.

A column's thresholds cut it into cells, and the cells of all columns are numbered in one sequence. A box is a range
of cells in each column. A side is a column and a direction: side 2c moves column c down, and side 2c + 1 moves it up.
"""

from typing import Any, NamedTuple

import numpy as np

from demarcate._types import Array

BUCKETS = 16
"""How finely a column is divided to see where the trees' best leaves conflict."""


def _record(**fields: Any) -> np.dtype[Any]:
    return np.dtype(list(fields.items()), align=True)


_INT = np.int32

NODE = _record(below=_INT, above=_INT, column=_INT, cut=_INT, marks=_INT)
"""A leaf has `below` -1. Cells up to `cut` go below or, if `marks` is not -1, those set at `marks` + the cell."""

LEAF = _record(tree=_INT, first=_INT, end=_INT)
"""A leaf within the radius. Its conditions are those from `first` to before `end`."""

CONDITION = _record(column=_INT, low=_INT, high=_INT)
"""A range of cells that a column must lie in."""

BRANCH = _record(node=_INT, depth=_INT, column=_INT, low=_INT, high=_INT, leaves=_INT, cost=float)
"""A node that is yet to be visited, the condition that leads to it, and the cost of getting there.

The branch that ends a subtree has the number of `leaves` that were listed before it.
"""

OPEN_BOX = _record(first=_INT, count=_INT, asked=bool)
"""Where a box's leaves are in `Leaves.lists`, and whether the model has been asked about its nearest point."""

PROGRESS = _record(depth=np.int64, visited=np.int64, work_left=np.int64)
"""How many boxes are open, how many were ever visited, and the work that remains before a pause."""

SIDE = _record(tree=_INT, newest=_INT, farthest=_INT, first_offer=_INT, appeal=float)
"""The last tree to charge a side and its newest charge, the most steps charged, and where its offers begin.

`appeal` steers how gains are shared out among sides. Any positive value gives a valid bound.
"""

CHARGE = _record(gain=float, steps=_INT, earlier=_INT)
"""A gain that is credited to moving this many cells along a side, and the tree's previous charge there, or -1."""

OFFER = _record(cell=_INT, cost=float, gain=float)
"""Moving a column to this cell costs so much more, and collects all the charges on the way."""


class Ensemble(NamedTuple):
    """The trees over cells. `route` is 0 or 1 at a split that a row must pass below or above, and else -1."""

    nodes: Array
    marks: Array
    route: Array
    roots: Array
    first_class: Array
    values: Array


class Cells(NamedTuple):
    """The least and greatest value of each cell. Column c has the cells from `starts[c]` to before `starts[c + 1]`."""

    lows: Array
    highs: Array
    starts: Array


class Standing(NamedTuple):
    """For each column: the row's value, its nearest, lowest and highest legal value, and the cost of a unit."""

    value: Array
    nearest: Array
    low: Array
    high: Array
    unit: Array
    categorical: Array


class Prices(NamedTuple):
    """For each cell the `place` in it that is nearest to the row, and its `cost`: the distance, or for L2 its square.

    For each column the cheapest cell, `home`, and the `lowest` and `highest` legal one. Costs never fall away from
    home. Those of different columns add up if `additive`, and otherwise the largest counts.
    """

    place: Array
    cost: Array
    home: Array
    lowest: Array
    highest: Array
    additive: bool


class Coupling(NamedTuple):
    """What ties a row's columns together, if anything is `active`.

    `stay` is the cell in which each column is unchanged, or -1 if it has to change. At most `most_changes` columns may
    change, and not all of any row of `avoided`. Rule i is `weights[i] @ point <= bounds[i]`, or `<` if `strict`.
    `lows` and `highs` are each cell's least and greatest legal value.
    """

    active: bool
    stay: Array
    most_changes: int
    avoided: Array
    weights: Array
    bounds: Array
    strict: Array
    lows: Array
    highs: Array


class Contest(NamedTuple):
    """Won where each of `winners` leads the matching one of `losers`. A lead is its `base` plus a leaf of each tree.

    Leads within `rounding` of zero may go either way in the model itself. With `allies`, each leaf counts for the
    winner as the best of it and them. A loss is then a loss for all, but a win may be nobody's.
    """

    winners: Array
    losers: Array
    base: Array
    rounding: float
    allies: Array = np.empty(0, dtype=np.int64)


class Leaves(NamedTuple):
    """The leaves within the radius, with the cost of reaching each and what it adds to each lead.

    `lists` holds each open box's leaves, as runs of their numbers in order of tree.
    """

    records: Array
    cost: Array
    leads: Array
    conditions: Array
    lists: Array


class Walk(NamedTuple):
    """For walking a tree: a stack of branches, and for each step of the path the range that it narrowed.

    `low` and `high` are the box at the current node. `noted` is the last visit to a leaf that noted each column.
    """

    branches: Array
    path: Array
    low: Array
    high: Array
    noted: Array


class Stack(NamedTuple):
    """The open boxes, each with a row of `low` and `high` cells, and the top box's nearest point.

    That point is `at` a cell in each column, ends in `leaf_at` in each tree, and has `leads`.
    """

    progress: Array
    boxes: Array
    low: Array
    high: Array
    at: Array
    leaf_at: Array
    leads: Array


class Box(NamedTuple):
    """The top box as a bound sees it. Its `live` leaves are those that the `budget` reaches from the point `at`."""

    low: Array
    high: Array
    at: Array
    leaf_at: Array
    live: Array
    budget: float


class Ledger(NamedTuple):
    """For the knapsack bound. `charged` sums all trees' charges for each cell, and `taken` is each column's offer.

    `surplus` is, for each live leaf of the tree at hand, by how much the charges on its way surely exceed its gain.
    """

    sides: Array
    charges: Array
    surplus: Array
    charged: Array
    offers: Array
    taken: Array


class Tally(NamedTuple):
    """For the conflict bound: the weight of best leaves that need a column above, or below, each of its buckets.

    `highest_low` and `lowest_high` are the most that any of them asks of the column.
    """

    upward: Array
    downward: Array
    highest_low: Array
    lowest_high: Array


class Workspace:
    """One thread's buffers, with room for `capacity` leaves. Pages that are never touched cost no memory."""

    def __init__(self, cells: Cells, trees: int, leads: int, capacity: int) -> None:
        width, count = len(cells.starts) - 1, len(cells.lows)
        conditions, depth, longest_walk = 12 * capacity, min(count + 2, 256 + capacity // 8), capacity + count + width
        self.capacity = capacity
        self.leaves = Leaves(
            records=np.empty(capacity, LEAF),
            cost=np.empty(capacity),
            leads=np.empty((capacity, leads)),
            conditions=np.empty(conditions, CONDITION),
            lists=np.empty(32 * capacity, _INT),
        )
        self.walk = Walk(
            branches=np.empty(longest_walk, BRANCH),
            path=np.empty(longest_walk, CONDITION),
            low=np.empty(width, _INT),
            high=np.empty(width, _INT),
            noted=np.empty(width, _INT),
        )
        self.stack = Stack(
            progress=np.zeros(1, PROGRESS),
            boxes=np.empty(depth, OPEN_BOX),
            low=np.empty((depth, width), _INT),
            high=np.empty((depth, width), _INT),
            at=np.empty(width, _INT),
            leaf_at=np.empty(trees, _INT),
            leads=np.empty(leads),
        )
        self.ledger = Ledger(
            sides=np.empty(2 * width + 1, SIDE),
            charges=np.empty(conditions, CHARGE),
            surplus=np.empty(capacity),
            charged=np.zeros(count),
            offers=np.empty(count + 1, OFFER),
            taken=np.empty(width, _INT),
        )
        self.tally = Tally(
            upward=np.empty((width, BUCKETS)),
            downward=np.empty((width, BUCKETS)),
            highest_low=np.empty(width, _INT),
            lowest_high=np.empty(width, _INT),
        )
