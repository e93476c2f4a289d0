"""ONNX's piecewise-linear operators, repeated on symbolic tensors. Each takes its node's settings first."""

from collections.abc import Callable
from typing import Any

import numpy as np

from demarcate._errors import NotExact
from demarcate._importers.tensors import Tensor, in_any_order, joined
from demarcate._types import Array


def _layout(settings: dict[str, Any], dimensions: int) -> tuple[Any, ...]:
    if settings.get("auto_pad", b"NOTSET") not in (b"NOTSET", b"VALID"):
        raise NotExact("automatic padding has no exact form")
    pads = settings.get("pads", [0] * 2 * dimensions)
    return settings.get("strides", 1), pads[:dimensions], pads[dimensions:], settings.get("dilations", 1)


def _pool_windows(settings: dict[str, Any], x: Tensor) -> Array:
    size = settings["kernel_shape"]
    return x.windows(size, *_layout(settings, len(size)), ceil=bool(settings.get("ceil_mode")))  # type: ignore[misc]


def _average_pool(settings: dict[str, Any], x: Tensor) -> Tensor:
    count_padding = bool(settings.get("count_include_pad"))
    if count_padding and settings.get("ceil_mode"):
        raise NotExact("this AveragePool's divisor has no exact form")
    return x.average_pooled(_pool_windows(settings, x), count_padding)


def _gemm(settings: dict[str, Any], x: Tensor, weights: Array, bias: Any = None) -> Tensor:
    x = x.take(x.positions.T) if settings.get("transA") else x
    product = x @ (settings.get("alpha", 1.0) * (weights.T if settings.get("transB") else weights).astype(float))
    return product if bias is None else product + bias * settings.get("beta", 1.0)


def _folded(operator: Callable[[Tensor, Any], Tensor]) -> Callable[..., Tensor]:
    return lambda settings, *parts: in_any_order(operator, *parts)


def _reduction(method: Callable[..., Tensor]) -> Callable[..., Tensor]:
    return lambda settings, x, axes=(): method(x, list(settings.get("axes", axes)), bool(settings.get("keepdims", 1)))


_sum = _folded(Tensor.__add__)

OPERATORS: dict[str, Callable[..., Tensor]] = {
    "Gemm": _gemm,
    "MatMul": lambda s, x, weights: x @ weights,
    "Add": _sum,
    "Sum": _sum,
    "Sub": lambda s, a, b: _sum(s, a, b * -1.0),
    "Mul": _folded(Tensor.__mul__),
    "Max": _folded(Tensor.maximum),
    "Min": _folded(Tensor.minimum),
    "Div": lambda s, a, b: a * (b if isinstance(b, Tensor) else 1 / b.astype(float)),
    "Neg": lambda s, x: x * -1.0,
    "Scaler": lambda s, x: (x - np.array(s.get("offset", 0.0))) * np.array(s.get("scale", 1.0)),
    "Concat": lambda s, *parts: joined(parts, s["axis"]),
    "ArrayFeatureExtractor": lambda s, x, columns: x.take(x.positions[..., columns.ravel()]),
    "Relu": lambda s, x: x.relu(),
    "Abs": lambda s, x: x.relu(-1.0),
    "LeakyRelu": lambda s, x: x.relu(s.get("alpha", 0.01)),
    "PRelu": lambda s, x, slopes: x.relu(slopes.astype(float)),
    "Clip": lambda s, x, low=None, high=None: x.clip(s.get("min", low), s.get("max", high)),
    "BatchNormalization": lambda s, x, gain, shift, mean, var: x.normalised(
        mean, var, gain, shift, s.get("epsilon", 1e-5)
    ),
    "Conv": lambda s, x, w, bias=None: x.convolved(
        w, 0.0 if bias is None else bias, s.get("group", 1), *_layout(s, w.ndim - 2)
    ),
    "MaxPool": lambda s, x: x.max_pooled(_pool_windows(s, x)),
    "AveragePool": _average_pool,
    "GlobalAveragePool": lambda s, x: x.mean(range(2, len(x.shape)), True),
    "GlobalMaxPool": lambda s, x: x.highest(range(2, len(x.shape)), True),
    "ReduceMean": _reduction(Tensor.mean),
    "ReduceSum": _reduction(Tensor.sum),
    "ReduceMax": _reduction(Tensor.highest),
}
