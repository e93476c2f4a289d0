"""A linear model or a network around one row, in variables whose plain norm is the distance."""

import itertools
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from demarcate._engines.nearest.halfspace import DUAL_NORM
from demarcate._errors import NotExact
from demarcate._forms.features import UNUSED
from demarcate._forms.linear import Duels, Linear
from demarcate._forms.moves import Moves
from demarcate._forms.network import Network, require_few_units
from demarcate._forms.view import Predictor
from demarcate._types import Array


@dataclass(frozen=True, eq=False)
class Variables:
    """A variable for each number column, and one for each other category that a column may take.

    A discrete variable takes the values `offset + k * step`. Each of `groups` lists one column's
    categories, of which at most one is taken, and says whether one must be.
    """

    row: Array
    columns: Array
    codes: Array
    low: Array
    high: Array
    step: Array
    offset: Array
    groups: list[tuple[Array, bool]]
    moves: Moves

    def point(self, v: Array) -> Array:
        point, numbers = self.row.copy(), self.codes < 0
        point[self.columns[numbers]] += v[numbers] * self.moves.scale[self.columns[numbers]]
        taken = ~numbers & (v > self.step / 2)
        point[self.columns[taken]] = self.codes[taken]
        return self.moves.legal(point, self.row)

    def coarse(self, v: Array) -> Array:
        """The discrete variables whose steps are not lost in the size of this move."""
        return (self.codes >= 0) | (self.step > 1e-5 * np.abs(v))

    def of(self, points: Array) -> Array:
        own = points[..., self.columns]
        return (
            np.where(self.codes < 0, own - self.row[self.columns], own == self.codes) / self.moves.scale[self.columns]
        )


@dataclass(frozen=True, eq=False)
class Local:
    """Rows are the units and then the scores: `on_moves @ v + on_units @ outputs + bias`.

    `margin` is a lead that survives the model's own rounding.
    """

    variables: Variables
    on_moves: Array
    on_units: Array
    bias: Array
    layers: list[slice]
    steps: Array
    margin: float

    @property
    def norm(self) -> float:
        return self.variables.moves.norm

    @cached_property
    def units(self) -> int:
        return len(self.steps)

    def leads(self, contest: list[tuple[int, int]]) -> Array:
        """A matrix that turns the rows into each winner's lead over its loser."""
        matrix = np.zeros((len(contest), len(self.bias)))
        for place, (winner, loser) in enumerate(contest):
            matrix[place, [self.units + winner, self.units + loser]] = 1, -1
        return matrix

    def forward(self, v: Array) -> Array:
        z = v @ self.on_moves.T + self.bias
        for layer in self.layers:
            outputs = np.where(self.steps[layer], z[:, layer] > 0, np.maximum(z[:, layer], 0))
            z[:, layer.stop :] += outputs @ self.on_units[layer.stop :, layer].T
        return z

    def gradients(self, z: Array, weights: Array) -> Array:
        """The slope of `weights @ z` at each point."""
        weights = weights.copy()
        for layer in reversed(self.layers):
            passing = (z[:, layer] > 0) & ~self.steps[layer]
            weights[:, layer] += (weights[:, layer.stop :] @ self.on_units[layer.stop :, layer]) * passing
        return weights @ self.on_moves

    def on_pattern(self, on: Array) -> Array:
        """Each row as an affine function of v, with the constant last, while exactly these units are on."""
        maps = np.column_stack([self.on_moves, self.bias])
        for layer in self.layers:
            outputs = maps[layer] * (on[layer] & ~self.steps[layer])[:, None]
            outputs[:, -1] += on[layer] & self.steps[layer]
            maps[layer.stop :] += self.on_units[layer.stop :, layer] @ outputs
        return maps

    def bounds(self, radius: float, leads: Array) -> tuple[Array, Array, Array]:
        """Within the radius, the least and greatest input of each unit, and the greatest of each lead."""
        low, high = np.maximum(self.variables.low, -radius), np.minimum(self.variables.high, radius)
        least, most = np.zeros(self.units), np.zeros(self.units)
        over, lift, under, floor = np.zeros((4, self.units))

        def greatest(weights: Array, before: list[slice]) -> Array:
            """Replace each unit, last first, with a line over or under it."""
            slopes, on_units, total = weights @ self.on_moves, weights @ self.on_units, weights @ self.bias
            for layer in reversed(before):
                up, down = np.maximum(on_units[:, layer], 0), np.minimum(on_units[:, layer], 0)
                through = up * over[layer] + down * under[layer]
                total += up @ lift[layer] + down @ floor[layer] + through @ self.bias[layer]
                slopes += through @ self.on_moves[layer]
                on_units[:, : layer.start] += through @ self.on_units[layer, : layer.start]
            in_box = np.maximum(slopes, 0) @ high + np.minimum(slopes, 0) @ low
            return total + np.minimum(in_box, radius * np.linalg.norm(slopes, DUAL_NORM[self.norm], axis=1))

        for depth, layer in enumerate(self.layers):
            own = np.eye(layer.stop - layer.start, len(self.bias), layer.start)
            most[layer], opposite = np.split(greatest(np.vstack([own, -own]), self.layers[:depth]), 2)
            least[layer], steps = -opposite, self.steps[layer]
            a, b = np.minimum(least[layer], 0), np.maximum(most[layer], 0)
            over[layer] = ~steps * np.divide(b, b - a, out=np.zeros_like(b), where=b > a)
            lift[layer] = np.where(steps, b > 0, -over[layer] * a)
            under[layer], floor[layer] = ~steps & (b > -a), steps & (least[layer] > 0)
        return least, most, greatest(leads, self.layers)


class Localiser:
    """Knows how the inputs follow each column that may move. Raises NotExact if that is not additive."""

    def __init__(self, predictor: Predictor, moves: Moves, form: Linear | Duels | Network, example: Array) -> None:
        if isinstance(form, Network) and not form.layers:
            form = Linear(*form.matrices()[::2])
        self.predictor, self.moves, self.form = predictor, moves, form
        base = example.copy()
        base[moves.numbers] = np.nan_to_num(base[moves.numbers])
        affine, reach = _affine_inputs(predictor, moves, base)
        self.slopes = affine[:, :-1] / reach
        self.origin = affine[:, -1] - self.slopes @ base[moves.numbers]
        if not np.isfinite(self.slopes).all():
            raise NotExact("some inputs are missing or infinite")
        shapes = predictor.lineage.sized(len(affine)).shapes
        self.tables = {}
        for position in moves.categories.tolist():
            own = np.flatnonzero(shapes[:, position])
            if (shapes[own] != UNUSED).sum() > len(own):
                raise NotExact(
                    f"a step mixes the category {predictor.schema.columns[position].name} with other columns"
                )
            rows = np.tile(base, (len(moves.allowed[position]), 1))
            rows[:, position] = moves.allowed[position]
            self.tables[position] = own, predictor.inputs(rows, own)
        self._matrices = None
        if isinstance(form, Network):
            require_few_units(form.units)
            self._matrices = form.matrices()

    def around(self, row: Array, inputs: Array, radius: float) -> Local:
        """`radius` is how far from the row the result must hold."""
        variables, slopes = self._variables(row, inputs)
        network = self.form
        if not isinstance(network, Network):
            reach = np.abs(slopes).sum(axis=1) * radius * len(inputs)
            network = network.as_network(inputs + np.vstack([np.diag(reach), -np.diag(reach)]))
        on_inputs, on_units, bias = self._matrices or network.matrices()
        ends = np.cumsum([0, *network.sizes]).tolist()
        layers = [slice(*pair) for pair in itertools.pairwise(ends)]
        sizes = np.abs(on_inputs) @ (np.abs(inputs) + np.abs(self.origin)) + np.abs(bias)
        for layer in layers:
            sizes[layer.stop :] += np.sqrt(on_units[layer.stop :, layer] ** 2 @ sizes[layer] ** 2)
        steps = np.array([layer.steps for layer in network.layers], dtype=bool).repeat(network.sizes)
        margin = 4 * self.predictor.classifier.epsilon * (1 + sizes.max())
        return Local(variables, on_inputs @ slopes, on_units, on_inputs @ inputs + bias, layers, steps, margin)

    def _variables(self, row: Array, inputs: Array) -> tuple[Variables, Array]:
        moves = self.moves
        low, high = moves.box(row)
        present = np.isfinite(row[moves.numbers])
        columns, codes, slopes = [moves.numbers[present]], [np.full(present.sum(), -1)], [self.slopes[:, present]]
        groups = []
        for position, (own, table) in self.tables.items():
            others = (moves.allowed[position] != row[position]) & ~np.isnan(row[position])
            needed = bool(others.all()) and moves.listed(position)
            groups.append((sum(map(len, codes)) + np.arange(others.sum()), needed))
            columns.append(np.full(others.sum(), position))
            codes.append(moves.allowed[position][others])
            slopes.append(np.zeros((len(inputs), others.sum())))
            slopes[-1][own] = (table[others] - inputs[own]).T
        column, code = np.concatenate(columns), np.concatenate(codes)
        word, scale, x = code >= 0, moves.scale[column], row[column]
        ends = (np.where(word, side, end[column] - x) / scale for side, end in enumerate((low, high)))
        step = (word | moves.whole[column]) / scale
        variables = Variables(row, column, code, *ends, step, (np.rint(x) - x) * step, groups, moves)  # type: ignore[call-arg]
        return variables, np.hstack(slopes) * scale


def _affine_inputs(predictor: Predictor, moves: Moves, base: Array) -> tuple[Array, Array]:
    """The inputs' changes along each number and their values at `base`, and how far each number was moved.

    A move that hardly shows in the inputs loses the slope's digits, so it is made longer.
    """
    reach = np.maximum(np.abs(base[moves.numbers]), moves.scale[moves.numbers])
    for growth in (2.0**12, 2.0**20, 2.0**20, 1.0):
        directions = np.zeros((len(reach), len(base)))
        directions[range(len(reach)), moves.numbers] = reach
        affine = predictor.affine_inputs(base, directions)
        used = predictor.lineage.sized(len(affine)).shapes[:, moves.numbers] != UNUSED
        faint = np.abs(affine[:, :-1]).max(axis=0) < 1e-3 * np.where(used, np.abs(affine[:, -1:]), 0).max(axis=0)
        if not faint.any():
            break
        reach = np.where(faint, reach * growth, reach)
    return affine, reach
