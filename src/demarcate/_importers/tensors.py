"""Tensors whose entries are affine in a network's inputs and units. Running a model on them builds its form."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import reduce
from typing import Any

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy import sparse

from demarcate._errors import NotExact
from demarcate._forms.linear import Linear
from demarcate._forms.network import Affine, Layer, Network, require_few_units
from demarcate._types import Array

PADDING = -1
"""In an array of positions, a place outside the tensor."""

_MOST_ENTRIES = 50_000


@dataclass(frozen=True, eq=False)
class Tensor:
    """Values that depend on one row, the first of its batch. All tensors of a network share `layers`."""

    values: Affine
    shape: tuple[int, ...]
    layers: list[Layer] = field(default_factory=list)

    @classmethod
    def of_inputs(cls, shape: Sequence[int], batch: int = 1) -> "Tensor":
        """Any further rows of the batch are zeros."""
        size = int(np.prod(shape))
        return cls(Affine({0: _placed(np.arange(size), batch * size)}, np.zeros(batch * size)), (batch, *shape))

    @property
    def positions(self) -> Array:
        return np.arange(len(self.values)).reshape(self.shape)

    @property
    def varying(self) -> Array:
        """Which entries depend on the row."""
        return sum(abs(matrix).sum(axis=1) for matrix in self.values.terms.values()) != 0  # type: ignore[return-value]

    def as_form(self) -> Linear | Network:
        """The form of the network that has these values as its scores."""
        for values in (self.values, *(layer.z for layer in self.layers)):
            if not all(np.isfinite(part.sum()) for part in (values.bias, *values.terms.values())):
                raise NotExact("some of the network's numbers are not finite")
        if self.layers:
            return Network(tuple(self.layers), self.values.as_class_scores())
        weights = self.values.terms[0]
        return Linear.from_scores(weights.toarray() if sparse.issparse(weights) else weights, self.values.bias)

    def reshaped(self, shape: Sequence[int]) -> "Tensor":
        if np.prod(shape) != len(self.values):
            raise ValueError(f"{self.shape} cannot become {shape}")
        return Tensor(self.values, tuple(shape), self.layers)

    def take(self, positions: Array) -> "Tensor":
        """Entries by flat position, with zeros for PADDING."""
        if np.array_equal(positions.ravel(), np.arange(len(self.values))):
            return self.reshaped(positions.shape)
        return self.summed(positions[..., None], 1.0)

    def summed(self, positions: Array, weights: Any) -> "Tensor":
        """Weighted sums over the last axis of `positions`."""
        positions, weights = np.broadcast_arrays(positions, weights)
        shape, inside = positions.shape[:-1], positions != PADDING
        if np.prod(shape) > _MOST_ENTRIES:
            raise NotExact(f"a layer has {np.prod(shape):,} values, and exact answers stop at {_MOST_ENTRIES:,}")
        starts = np.r_[0, inside.sum(axis=-1).cumsum()]
        matrix = sparse.csr_array(
            (weights[inside].astype(float), positions[inside], starts), (len(starts) - 1, len(self.values))
        )
        return Tensor(self.values.mapped(matrix), shape, self.layers)

    def __add__(self, other: "Tensor | Array | float") -> "Tensor":
        shape = np.broadcast_shapes(self.shape, getattr(other, "shape", ()))
        own = self.take(np.broadcast_to(self.positions, shape))
        if isinstance(other, Tensor):
            return Tensor(own.values + other.take(np.broadcast_to(other.positions, shape)).values, shape, self.layers)
        return Tensor(own.values + Affine({}, np.broadcast_to(other, shape).ravel().astype(float)), shape, self.layers)

    def __mul__(self, other: "Tensor | Array | float") -> "Tensor":
        if isinstance(other, Tensor):
            raise NotExact("multiplying two activations makes curved boundaries")
        return (
            self
            if np.all(other == 1) and not np.ndim(other)
            else self.summed(self.positions[..., None], np.asarray(other)[..., None])
        )

    def __sub__(self, other: "Tensor | Array | float") -> "Tensor":
        return self + other * -1.0

    def __matmul__(self, matrix: "Tensor | Array") -> "Tensor":
        if isinstance(matrix, Tensor) or matrix.ndim > 2:
            raise NotExact("only products with a fixed matrix are linear")
        if self.shape[-1] != len(matrix):
            raise ValueError(f"{self.shape} does not fit {matrix.shape}")
        blocks, columns = len(self.values) // len(matrix), matrix.reshape(len(matrix), -1).T.astype(float)
        operator = columns if blocks == 1 else sparse.kron(sparse.eye_array(blocks), columns, format="csr")
        return Tensor(self.values.mapped(operator), (*self.shape[:-1], *matrix.shape[1:]), self.layers)

    def sum(self, axes: Sequence[int], keep: bool) -> "Tensor":
        return self.summed(self._groups(axes, keep), 1.0)

    def mean(self, axes: Sequence[int], keep: bool) -> "Tensor":
        groups = self._groups(axes, keep)
        return self.summed(groups, 1 / groups.shape[-1])

    def highest(self, axes: Sequence[int], keep: bool) -> "Tensor":
        return self.max_pooled(self._groups(axes, keep))

    def _groups(self, axes: Sequence[int], keep: bool) -> Array:
        """Positions, with those that a reduction over `axes` combines along the last axis."""
        if not len(axes) or (self.shape[0] == 1 and 0 in np.mod(axes, len(self.shape))):
            raise NotExact("the network combines the rows of a batch")
        last = np.moveaxis(self.positions, list(axes), range(-len(axes), 0))
        return last.reshape(*self.positions.sum(tuple(axes), keepdims=keep).shape, -1)

    def normalised(
        self, mean: Array, variance: Array, gain: Any, shift: Any, epsilon: float, axis: int = 1
    ) -> "Tensor":
        """Batch normalisation with stored statistics, for channels along `axis`."""
        per_channel = (-1,) + (1,) * (len(self.shape) - 1 - axis % len(self.shape))
        factor = gain / np.sqrt(variance.astype(float) + epsilon)
        return self * factor.reshape(per_channel) + (shift - mean * factor).reshape(per_channel)

    def relu(self, leak: Any = 0.0) -> "Tensor":
        units, size = np.flatnonzero(self.varying), len(self.values)
        require_few_units(sum(len(layer.z) for layer in self.layers) + len(units))
        fixed = np.maximum(self.values.bias, 0)
        fixed[units] = 0
        if len(units):
            self.layers.append(Layer(self.take(units).values))
            terms = {len(self.layers): _placed(units, size)}
        else:
            terms = dict(self.values.terms)
        on = Tensor(Affine(terms, fixed), self.shape, self.layers)
        return on * (1 - leak) + self * leak if np.any(leak) else on

    def maximum(self, other: "Tensor | Array | float") -> "Tensor":
        return (self - other).relu() + other

    def minimum(self, other: "Tensor | Array | float") -> "Tensor":
        return (self * -1.0 + other).relu() * -1.0 + other

    def clip(self, low: Any, high: Any) -> "Tensor":
        raised = self if low is None or np.all(low < -1e38) else self.maximum(low)
        return raised if high is None or np.all(high > 1e38) else raised.minimum(high)

    def windows(
        self, size: Sequence[int], stride: Any, before: Any, after: Any, dilation: Any = 1, ceil: bool = False
    ) -> Array:
        """Positions in the shape (batch, channels, *places, window) for a kernel that slides over the last axes."""
        stride, before, after, dilation = (
            np.broadcast_to(each, len(size)) for each in (stride, before, after, dilation)
        )
        reach, lengths = (np.array(size) - 1) * dilation + 1, np.array(self.shape[2:])
        if ceil:  # one more window, provided that it starts before the padding
            count = np.minimum(-((lengths + before + after - reach) // -stride), (lengths + before - 1) // stride)
            after = np.maximum(count * stride + reach - lengths - before, 0)
        padded = np.pad(self.positions, [(0, 0), (0, 0), *zip(before, after, strict=True)], constant_values=PADDING)
        every: Any = sliding_window_view(padded, reach, axis=tuple(range(2, padded.ndim)))
        chosen = every[(..., *(slice(None, None, step) for step in (*stride, *dilation)))]
        return chosen.reshape(*chosen.shape[: padded.ndim], -1)

    def convolved(self, weights: Array, bias: Any, groups: int, *layout: Any) -> "Tensor":
        """`layout` is the stride, the padding before and after, and the dilation."""
        windows = self.windows(weights.shape[2:], *layout)
        batch, places = len(windows), windows.shape[2:-1]
        by_group = np.moveaxis(windows.reshape(batch, groups, -1, *windows.shape[2:]), 2, -2)
        kernels = weights.reshape(groups, len(weights) // groups, *[1] * len(places), -1)
        result = self.summed(by_group.reshape(batch, groups, 1, *places, -1), kernels)
        return result.reshaped((batch, len(weights), *places)) + np.reshape(bias, (-1, *[1] * len(places)))

    def average_pooled(self, windows: Array, count_padding: bool) -> "Tensor":
        return self.summed(
            windows, 1 / (windows.shape[-1] if count_padding else (windows != PADDING).sum(-1, keepdims=True))
        )

    def max_pooled(self, windows: Array) -> "Tensor":
        """A knockout of max(a, b) = b + relu(a - b). Padding repeats a real entry, which changes no maximum."""
        rivals = self.take(np.where(windows == PADDING, windows.max(axis=-1, keepdims=True), windows))
        while (count := rivals.shape[-1]) > 1:
            half, positions = count // 2, rivals.positions
            first, second = rivals.take(positions[..., :half]), rivals.take(positions[..., half : 2 * half])
            winners = second + (first - second).relu()
            rivals = joined([winners, rivals.take(positions[..., -1:])], -1) if count % 2 else winners
        return rivals.reshaped(rivals.shape[:-1])


def _placed(places: Array, size: int) -> Any:
    """The matrix that puts its inputs at these ascending places among `size` zeros."""
    starts = np.searchsorted(places, np.arange(size + 1))
    return sparse.csr_array((np.ones(len(places)), np.arange(len(places)), starts), (size, len(places)))


def in_any_order(operator: Callable[[Tensor, Any], Tensor], *parts: Any) -> Tensor:
    """Combine tensors and fixed arrays by an operator for which their order does not matter."""
    return reduce(operator, sorted(parts, key=lambda part: not isinstance(part, Tensor)))


def joined(parts: Sequence[Any], axis: int) -> Tensor:
    """Tensors, and any fixed arrays among them, side by side."""
    total: Any = np.concatenate([np.zeros(part.shape) if isinstance(part, Tensor) else part for part in parts], axis)
    for part_index, part in enumerate(parts):
        if isinstance(part, Tensor):
            places = [
                part.positions if n == part_index else np.full(each.shape, PADDING) for n, each in enumerate(parts)
            ]
            total = part.take(np.concatenate(places, axis)) + total
    return total
