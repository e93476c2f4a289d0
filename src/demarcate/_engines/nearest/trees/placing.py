"""A row among the cells of a lattice."""

from collections.abc import Iterator

import numpy as np

from demarcate._engines.nearest.trees.costs import price_cells
from demarcate._engines.nearest.trees.lattice import FAR, LEAST_STEP, Lattice
from demarcate._engines.nearest.trees.layout import Cells, Coupling, Prices, Standing
from demarcate._forms.grids import steps_from
from demarcate._types import Array


def place_rows(lattice: Lattice, values: Array, inputs: Array) -> Iterator["PlacedRow"]:
    moves, columns = lattice.moves, lattice.columns
    gaps = ~np.isfinite(values[:, columns])
    ranges = np.stack([values, moves.on_grid(values, np.rint, values), *moves.box(values)], axis=1).take(
        columns, axis=2
    )
    ranges = np.where(gaps[:, None], 0.0, ranges)  # a gap stands still, anywhere
    unit, categorical = 1 / moves.scale[columns], moves.categorical[columns]
    for row, own_inputs, own_gaps, (value, nearest, low, high) in zip(values, inputs, gaps, ranges, strict=True):
        yield PlacedRow(lattice, row, own_inputs, own_gaps, Standing(value, nearest, low, high, unit, categorical))


class PlacedRow:
    """What each cell costs a row, and the trees as that row's held columns and gaps leave them.

    `cheapest` is the least cost of any change, and `dearest` a cost within which all cells lie.
    """

    def __init__(self, lattice: Lattice, row: Array, inputs: Array, gaps: Array, standing: Standing) -> None:
        self.lattice, self.row, self.ensemble = lattice, row, lattice.ensemble
        self.power = 2 if lattice.moves.norm == 2 else 1
        self._gaps, self._standing = gaps, standing
        self._place_categories(inputs)
        np.minimum(np.maximum(standing.nearest, standing.low), standing.high, out=standing.nearest)
        cost = np.empty(len(lattice.cells.lows))
        # Once a cell is priced, only rules read its place. Without any, its cost can overwrite that.
        place = np.empty_like(cost) if len(lattice.moves.rules) else cost
        home, lowest, highest = np.empty((3, len(lattice.columns)), np.int32)
        self.prices = Prices(place, cost, home, lowest, highest, additive=bool(lattice.moves.norm != np.inf))
        self.cells = self._cells_on_steps() if lattice.counts_steps else lattice.cells
        self.cheapest, self.dearest = price_cells(self.cells, self._standing, self.power, self.prices)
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
        nearest = self._standing.nearest
        places = np.where(
            cells == self.prices.home, nearest, nearest.clip(self.cells.lows[cells], self.cells.highs[cells])
        )
        point[moved] = places[~self._gaps]
        for position, codes in self.lattice.categories.items():
            if position in moved:
                point[position] = np.r_[codes, self.row[position]][int(point[position])]
        return point

    def coupling(self, avoided: Array | None) -> Coupling:
        """`avoided` holds sets of the user's columns, as rows of a mask, that may not change all together."""
        lattice, moves, standing = self.lattice, self.lattice.moves, self._standing
        if avoided is None and not lattice.coupled:
            return lattice.no_coupling
        columns, sizes, rules = lattice.columns, np.diff(self.cells.starts), moves.rules
        held_excess = rules.excess(np.where(moves.fixed | ~np.isfinite(self.row), self.row, 0.0))[0]
        applies = ~np.isnan(held_excess) & rules.weights[:, columns].any(axis=1)
        return Coupling(
            active=True,
            stay=np.where(standing.nearest == standing.value, self.prices.home, -1).astype(np.int32),
            most_changes=int(moves.max_changes or len(columns)),
            avoided=lattice.no_coupling.avoided if avoided is None else avoided.take(columns, axis=1),
            weights=rules.weights[applies].take(columns, axis=1),
            bounds=-held_excess[applies],
            strict=rules.strict[applies],
            lows=np.maximum(self.cells.lows, standing.low.repeat(sizes)),
            highs=np.minimum(self.cells.highs, standing.high.repeat(sizes)),
        )

    def ranges(self, coupling: Coupling, at: Array, low: Array, high: Array) -> tuple[Array, Array]:
        """The least and greatest values in a box for the columns that rules name. The others stay `at` its point."""
        named, least = coupling.weights.any(axis=0), self.point_in(at)
        positions, most = self.lattice.columns[named], least.copy()
        least[positions] = self._clear_ends(coupling.lows[low], self._standing.low, np.ceil)[named]
        most[positions] = self._clear_ends(coupling.highs[high], self._standing.high, np.floor)[named]
        return least, most

    def _clear_ends(self, ends: Array, limits: Array, inward: np.ufunc) -> Array:
        """Cells that meet at a threshold lie a float apart, which a rule would take for equal. So they lose digits."""
        moves, columns = self.lattice.moves, self.lattice.columns
        with np.errstate(divide="ignore"):
            twelfth_digit = 10 ** (np.floor(np.log10(np.abs(ends))) - 11)
        rounded = steps_from(np.zeros(len(ends)), ends, twelfth_digit, np.array(False), inward)
        kept = (moves.step[columns] > 0) | np.isin(columns, moves.float32)
        kept |= (ends == limits) | (ends == self._standing.value)
        return np.where(np.abs(ends) >= FAR / 2, np.copysign(np.inf, ends), np.where(kept, ends, rounded))

    def _cells_on_steps(self) -> Cells:
        """The cells with their ends on whole steps from the row. In one that no step lands in, those are reversed."""
        lattice, (lows, highs, starts) = self.lattice, self.lattice.cells
        lows, highs = lows.copy(), highs.copy()
        for column in np.flatnonzero(lattice.moves.from_row[lattice.columns] & ~self._gaps):
            own, position = slice(starts[column], starts[column + 1]), lattice.columns[column]
            lows[own] = lattice.moves.column_on_grid(position, lows[own], np.ceil, self.row)
            highs[own] = lattice.moves.column_on_grid(position, highs[own], np.floor, self.row)
        return Cells(lows, highs, starts)

    def _place_categories(self, inputs: Array) -> None:
        """A category stands at its place among the allowed ones, or just after them."""
        lattice, moves, columns = self.lattice, self.lattice.moves, self.lattice.columns
        value, nearest, low, high, *_ = self._standing
        for position, codes in lattice.categories.items():
            column = int(np.searchsorted(columns, position))
            if self._gaps[column]:
                continue
            value[column] = nearest[column] = np.r_[np.flatnonzero(codes == value[column]), len(codes)][0]
            low[column], high[column] = 0, len(codes) - 1
            if value[column] == len(codes) and not moves.listed(position):
                high[column], self.ensemble = len(codes), lattice.with_own_category(self.ensemble, column, inputs)

    def _settle_held_splits(self, inputs: Array) -> None:
        lattice, trees = self.lattice, self.lattice.trees
        held = lattice.held_splits
        for position in lattice.columns[self._gaps]:
            held = np.r_[held, lattice.splits_on[position]]
        if len(held):
            route = self.ensemble.route.copy()
            route[held] = ~trees.goes_left(held, inputs[trees.feature[held]])
            self.ensemble = self.ensemble._replace(route=route)
