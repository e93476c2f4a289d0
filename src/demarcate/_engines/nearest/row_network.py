"""A network as a function of the changes to one row."""

from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

import numpy as np

from demarcate._engines.nearest.halfspace import DUAL_NORM
from demarcate._engines.nearest.margins import least_size
from demarcate._engines.nearest.variables import Variables
from demarcate._forms.network import Network
from demarcate._types import Array


@dataclass(frozen=True, eq=False)
class RowNetwork:
    """Rows are the units and then the scores: `on_moves @ v + on_units @ outputs + bias`.

    `steps` marks the units that are steps and not ReLUs. `margin` is a lead that survives the model's own rounding.
    """

    variables: Variables
    on_moves: Array
    on_units: Array
    bias: Array
    layers: list[slice]
    steps: Array
    margin: float

    @classmethod
    def of(cls, network: Network, matrices: tuple[Array, Array, Array], variables: Variables) -> "RowNetwork":
        """`matrices` are the network's own, which all rows share."""
        on_inputs, on_units, bias = matrices
        inputs, effects = variables.inputs, variables.effects
        layers = [slice(*ends) for ends in pairwise(np.cumsum([0, *network.sizes]).tolist())]
        sizes = np.abs(on_inputs) @ (np.abs(inputs) + np.abs(effects.origin)) + np.abs(bias)
        for layer in layers:
            sizes[layer.stop :] += np.sqrt(on_units[layer.stop :, layer] ** 2 @ sizes[layer] ** 2)
        steps = np.array([layer.steps for layer in network.layers], dtype=bool).repeat(network.sizes)
        classifier = effects.predictor.classifier
        margin = 4 * classifier.epsilon * (least_size(classifier, sizes.max()) + sizes.max())
        return cls(variables, on_inputs @ variables.slopes, on_units, on_inputs @ inputs + bias, layers, steps, margin)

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
        """The value z of every row, for each move."""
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
        # A unit's output lies between the lines under·z + floor and over·z + lift.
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
