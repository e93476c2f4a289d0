"""A row among the cells of a lattice."""

import numpy as np

from demarcate._engines.nearest.trees.costs import price_cells
from demarcate._engines.nearest.trees.lattice import LEAST_STEP, Lattice
from demarcate._engines.nearest.trees.layout import Prices, Standing
from demarcate._types import Array


class PlacedRow:
    """What each cell costs a row, and the trees as that row's held columns and gaps leave them.

    `cheapest` is the least cost of any change, and `dearest` a cost within which all cells lie.
    """

    def __init__(self, lattice: Lattice, row: Array, inputs: Array) -> None:
        self.lattice, self.row, self.ensemble = lattice, row, lattice.ensemble
        self.power = 2 if lattice.moves.norm == 2 else 1
        self._gaps = ~np.isfinite(row[lattice.columns])
        self._standing = self._stand(inputs)
        place, cost = np.empty((2, len(lattice.cells.lows)))
        home, lowest, highest = np.empty((3, len(lattice.columns)), np.int32)
        self.prices = Prices(place, cost, home, lowest, highest, additive=bool(lattice.moves.norm != np.inf))
        self.cheapest, self.dearest = price_cells(lattice.cells, self._standing, self.power, self.prices)
        self._settle_held_splits(inputs)

    def cost_of(self, cells: Array) -> float:
        costs = self.prices.cost[cells]
        return float(costs.sum() if self.prices.additive else costs.max())

    def lower_bound(self, cost: float) -> float:
        """Steps of LEAST_STEP stand for still smaller ones, so a distance made of those alone has no bound."""
        distance = float(cost ** (1 / self.power))
        return distance if distance * self.lattice.moves.scale.min() > 1e20 * LEAST_STEP else 0.0

    def point_in(self, cells: Array) -> Array:
        """The point nearest to the row with each column in its one of these cells."""
        point, moved = self.row.copy(), self.lattice.columns[~self._gaps]
        places = np.where(cells == self.prices.home, self._standing.nearest, self.prices.place[cells])
        point[moved] = places[~self._gaps]
        for position, codes in self.lattice.categories.items():
            if position in moved:
                point[position] = np.r_[codes, self.row[position]][int(point[position])]
        return point

    def _stand(self, inputs: Array) -> Standing:
        """A category stands at its place among the allowed ones, or just after them. A gap stands still at zero."""
        lattice, moves, columns = self.lattice, self.lattice.moves, self.lattice.columns
        rows = np.array([self.row, moves.on_grid(self.row, np.rint), *moves.box(self.row)])
        value, nearest, low, high = np.where(self._gaps, 0.0, rows.take(columns, axis=1))
        for position, codes in lattice.categories.items():
            column = int(np.searchsorted(columns, position))
            if self._gaps[column]:
                continue
            value[column] = nearest[column] = np.r_[np.flatnonzero(codes == value[column]), len(codes)][0]
            low[column], high[column] = 0, len(codes) - 1
            if value[column] == len(codes) and not moves.listed(position):
                high[column], self.ensemble = len(codes), lattice.with_own_category(self.ensemble, column, inputs)
        nearest = np.minimum(np.maximum(nearest, low), high)
        return Standing(value, nearest, low, high, 1 / moves.scale[columns], moves.categorical[columns])

    def _settle_held_splits(self, inputs: Array) -> None:
        lattice, trees = self.lattice, self.lattice.trees
        held = np.concatenate([lattice.held_splits, *(lattice.splits_on[p] for p in lattice.columns[self._gaps])])
        if len(held):
            route = self.ensemble.route.copy()
            route[held] = ~trees.goes_left(held, inputs[trees.feature[held]])
            self.ensemble = self.ensemble._replace(route=route)
