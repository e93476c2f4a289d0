"""torch's operators, repeated on symbolic tensors."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import torch

from demarcate._errors import NotExact
from demarcate._importers.endings import Squashed
from demarcate._importers.tensors import Tensor, in_any_order, joined
from demarcate._types import Array

COPIES = {"clone", "_to_copy", "_unsafe_view", "lift_fresh_copy"}

# Operators that only rearrange entries, each with the places of the arguments that those come from.
_MOVES: dict[str, tuple[int, ...]] = dict.fromkeys(
    ("flip", "roll", "repeat", "index", "index_select", "gather", "cat", "stack"), (0,)
)
_MOVES |= dict.fromkeys(("reflection_pad1d", "reflection_pad2d", "replication_pad1d", "replication_pad2d"), (0,))
_MOVES |= {"copy": (0, 1), "slice_scatter": (0, 1), "select_scatter": (0, 1), "where": (1, 2)}
_MOVES |= {"index_put": (0, 2), "index_copy": (0, 3)}


def is_known(name: str) -> bool:
    return name in COPIES or name in _MOVES or name in _OPERATORS


def repeat(name: str, arguments: list[Any], options: dict[str, Any], real: list[Any]) -> Tensor | Squashed:
    """Tensors among `arguments` are symbolic, or arrays if they are fixed. `real` are torch's own arguments."""
    first = arguments[0]
    if name in COPIES:
        return first
    squashed = [each for each in flattened(arguments) if isinstance(each, Squashed)]
    if squashed and name == "cat":
        return Squashed.joined(first, arguments[1] if len(arguments) > 1 else 0)
    if squashed and name == "stack":
        axis = arguments[1] if len(arguments) > 1 else 0
        return Squashed.joined([each.reshaped(np.expand_dims(each.positions, axis).shape) for each in first], axis)
    if squashed and name == "rsub" and len(arguments) == 2 and not options:
        return squashed[0].subtracted_from(arguments[1])
    if squashed and not (_MOVES.get(name) == (0,) and first is squashed[0]):
        raise squashed[0].refusal()
    if name in _MOVES:
        return _moved(name, arguments, options, real)
    if name in _OPERATORS:
        return _OPERATORS[name](*arguments, **options)
    raise NotExact(f"the operator {name} is not piecewise linear, or has no exact form")


def flattened(arguments: Any) -> list[Any]:
    return [each for own in arguments for each in (own if isinstance(own, list | tuple) else [own])]


def _moved(name: str, arguments: list[Any], options: dict[str, Any], real: list[Any]) -> Tensor | Squashed:
    """Number the entries, and let the real operator show where each one goes."""
    if name == "index_put" and any(real[3:]):
        raise NotExact("index_put with accumulate=True has no exact form")
    sources: list[Any] = []

    def numbered(source: Any) -> Any:
        if isinstance(source, list):
            return [numbered(each) for each in source]
        start, size = sum(each.shape[0] for each in sources), int(np.prod(source.shape))
        sources.append(source.ravel() if isinstance(source, np.ndarray) else source.reshaped((size,)))
        return torch.arange(start, start + size, dtype=torch.float64).reshape(source.shape)

    given = [numbered(arguments[place]) if place in _MOVES[name] else each for place, each in enumerate(real)]
    pool = sources[0] if len(sources) == 1 else joined(sources, 0)
    return pool.take(getattr(torch.ops.aten, name)(*given, **options).long().numpy())


def _add(a: Any, b: Any, alpha: float = 1) -> Tensor:
    return a + b * alpha if isinstance(a, Tensor) else b * alpha + a


def _convolution(
    x: Tensor, weights: Array, bias: Any, stride: Any, pad: Any, dilation: Any, transposed: bool, _: Any, groups: int
) -> Tensor:
    if transposed:
        raise NotExact("a transposed convolution has no exact form")
    return x.convolved(weights, 0.0 if bias is None else bias, groups, stride, pad, pad, dilation)


def _batch_norm(
    x: Tensor, gain: Any, shift: Any, mean: Any, variance: Any, training: bool, _: float, epsilon: float
) -> Tensor:
    if training:
        raise NotExact("a batch norm without running statistics depends on the other rows")
    return x.normalised(mean, variance, 1.0 if gain is None else gain, 0.0 if shift is None else shift, epsilon)


def _max_pool(x: Tensor, size: Any, stride: Any = (), pad: Any = 0, dilation: Any = 1, ceil: bool = False) -> Tensor:
    return x.max_pooled(x.windows(np.broadcast_to(size, 2).tolist(), stride or size, pad, pad, dilation, ceil))


def _average_pool(
    x: Tensor,
    size: Any,
    stride: Any = (),
    pad: Any = 0,
    ceil: bool = False,
    count_pad: bool = True,
    divisor: Any = None,
) -> Tensor:
    if divisor or (ceil and count_pad and np.any(pad)):
        raise NotExact("this avg_pool2d's divisor has no exact form")
    windows = x.windows(np.broadcast_to(size, 2).tolist(), stride or size, pad, pad, 1, ceil)
    return x.average_pooled(windows, count_pad and not ceil)


def _adaptive_windows(x: Tensor, places: list[int]) -> Array:
    size, rest = np.divmod(x.shape[2:], places)
    if rest.any():
        raise NotExact("adaptive pooling into uneven windows has no exact form")
    return x.windows(size.tolist(), size, 0, 0)


def _pad(x: Tensor, widths: list[int], value: float = 0) -> Tensor:
    pairs = [(0, 0)] * (len(x.shape) - len(widths) // 2) + np.reshape(widths, (-1, 2))[::-1].tolist()
    positions = np.pad(x.positions, pairs, constant_values=-1)
    return x.take(positions) + value * (positions < 0)


_OPERATORS: dict[str, Callable[..., Tensor | Squashed]] = {
    "addmm": lambda bias, x, weights: x @ weights + bias,
    "mm": lambda x, weights: x @ weights,
    "mv": lambda x, weights: x @ weights,
    "add": _add,
    "sub": lambda a, b, alpha=1: _add(a, b, -alpha),
    "rsub": lambda a, b, alpha=1: _add(b, a, -alpha),
    "mul": partial(in_any_order, Tensor.__mul__),
    "div": lambda a, b: a * (b if isinstance(b, Tensor) else 1 / b),
    "neg": lambda x: x * -1.0,
    "sum": lambda x, axes=(), keep=False, dtype=None: x.sum(axes, keep),
    "amax": lambda x, axes=(), keep=False: x.highest(axes, keep),
    "amin": lambda x, axes=(), keep=False: (x * -1.0).highest(axes, keep) * -1.0,
    "max": lambda x, axis, keep=False: x.highest([axis], keep),
    "min": lambda x, axis, keep=False: (x * -1.0).highest([axis], keep) * -1.0,
    "maximum": partial(in_any_order, Tensor.maximum),
    "minimum": partial(in_any_order, Tensor.minimum),
    "masked_fill": lambda x, mask, value: x * (1 - mask) + np.where(mask, value, 0),
    "sigmoid": lambda x: Squashed.of(x, "sigmoid"),
    "_softmax": lambda x, axis, _: Squashed.of(x, "softmax", axis),
    "_log_softmax": lambda x, axis, _: Squashed.of(x, "log_softmax", axis),
    "mean": lambda x, axes=(), keep=False, dtype=None: x.mean(axes, keep),
    "constant_pad_nd": _pad,
    "relu": lambda x: x.relu(),
    "abs": lambda x: x.relu(-1.0),
    "leaky_relu": lambda x, slope=0.01: x.relu(slope),
    "_prelu_kernel": lambda x, slopes: x.relu(slopes),
    "hardtanh": lambda x, low=-1.0, high=1.0: x.clip(low, high),
    "clamp": lambda x, low=None, high=None: x.clip(low, high),
    "clamp_min": lambda x, low: x.clip(low, None),
    "clamp_max": lambda x, high: x.clip(None, high),
    "convolution": _convolution,
    "native_batch_norm": _batch_norm,
    "max_pool2d_with_indices": _max_pool,
    "avg_pool2d": _average_pool,
    "_adaptive_avg_pool2d": lambda x, places: x.average_pooled(_adaptive_windows(x, places), True),
    "adaptive_max_pool2d": lambda x, places: x.max_pooled(_adaptive_windows(x, places)),
}
