"""What it costs a row to reach each cell."""

import math

from demarcate._engines.nearest.trees.layout import Cells, Prices, Standing
from demarcate._jit import helper, inlined, kernel
from demarcate._types import Array


@kernel
def price_cells(cells: Cells, row: Standing, power: int, prices: Prices) -> tuple[float, float]:
    """Fill in `prices`. Returns the least positive cost, and a cost that reaches any cells of all columns at once."""
    cheapest, dearest = math.inf, 0.0
    for column in range(len(prices.home)):
        first, end, dearest_here = cells.starts[column], cells.starts[column + 1], 0.0
        prices.home[column] = prices.lowest[column] = prices.highest[column] = first
        for cell in range(first, end):
            prices.place[cell] = min(max(row.nearest[column], cells.lows[cell]), cells.highs[cell])
            change = abs(prices.place[cell] - row.value[column])
            distance = (min(change, 1.0) if row.categorical[column] else change) * row.unit[column]
            prices.cost[cell] = cost = distance * distance if power == 2 else distance
            dearest_here = max(dearest_here, cost)
            if cost > 0:
                cheapest = min(cheapest, cost)
            if cell + 1 < end:
                prices.home[column] += cells.highs[cell] < row.nearest[column]
                prices.lowest[column] += cells.highs[cell] < row.low[column]
                prices.highest[column] += cells.highs[cell] < row.high[column]
        dearest += dearest_here
    return cheapest, dearest


@inlined
def clamp(cell: int, low: int, high: int) -> int:
    """The cell from `low` to `high` that is nearest to this one."""
    return min(max(cell, low), high)


@inlined
def with_move(total: float, old: float, new: float, additive: bool) -> float:
    """A point's total cost, once one column goes from a cell that costs `old` to a dearer one that costs `new`."""
    return total + (new - old) if additive else max(total, new)


@helper
def last_within(cost: Array, near: int, far: int, reach: float) -> int:
    """The cell furthest from `near` towards `far` that costs at most `reach`."""
    while near != far:
        middle = (near + far + (far > near)) // 2
        if cost[middle] <= reach:
            near = middle
        else:
            far = middle - 1 if far > near else middle + 1
    return near
