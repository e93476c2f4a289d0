"""A network as tasks for `network_kernels`."""

from collections.abc import Iterator

import numpy as np

from demarcate._engines import network_kernels as kernels
from demarcate._engines.subdivide import Job, stack_of
from demarcate._errors import NotExact
from demarcate._forms.network import Network, require_few_units
from demarcate._geometry.patches import Patches
from demarcate._types import Array

_NUMBERS_PER_JOB = 500_000


class UnitTasks:
    """Payloads differ only in their rows' affine parts, so they are copies of one template. `words` hold a pattern."""

    def __init__(self, network: Network, words: int) -> None:
        require_few_units(network.units)
        self._on_inputs, on_units, self._bias = network.matrices()
        classes, starts = len(network.scores), np.cumsum([0, *network.sizes])
        reach = [starts[max(layer.z.terms)] for layer in network.layers]
        lengths = np.repeat([*reach, network.units], [*network.sizes, classes])
        rows = np.zeros((len(lengths), kernels.WEIGHTS))
        rows[:, kernels.NUMBER], rows[:, kernels.LENGTH] = np.r_[: network.units, :classes], lengths
        filled = np.arange(-kernels.WEIGHTS, network.units) < lengths[:, None]
        self._template = np.r_[network.units, classes, np.zeros(words), np.hstack([rows, on_units])[filled]]
        row_starts = 2 + words + np.cumsum(lengths + kernels.WEIGHTS) - lengths - kernels.WEIGHTS
        self._affine_parts = row_starts[:, None] + [kernels.A, kernels.B, kernels.C]
        self.arguments = np.array([layer.steps for layer in network.layers], dtype=bool).repeat(network.sizes), words

    def payloads(self, planes: Array) -> Array:
        """`planes` holds, for each task and input, the (a, b, c) with which that input is a·u + b·v + c."""
        if not np.isfinite(planes).all():
            raise NotExact("some inputs are missing or infinite")
        affine = (self._on_inputs @ np.hstack(list(planes))).reshape(len(self._bias), len(planes), 3)
        affine[:, :, 2] += self._bias[:, None]
        payloads = np.tile(self._template, (len(planes), 1))
        payloads[:, self._affine_parts] = affine.transpose(1, 0, 2)
        return payloads

    def on_patches(self, patches: Patches, inputs: Array) -> Iterator[Job]:
        """Jobs for groups of patches, which are made as they are needed so that memory stays small."""
        size = max(_NUMBERS_PER_JOB // len(self._template), 1)
        for first in range(0, len(patches), size):
            own = patches[first : first + size]
            planes = own.planes(inputs[first : first + size]).transpose(0, 2, 1)
            yield Job(self.arguments, stack_of(self.payloads(planes), own.cells))
