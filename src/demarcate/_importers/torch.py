"""torch modules, read by watching the operators that one forward pass runs."""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any

import numpy as np
import torch
from torch.utils._python_dispatch import TorchDispatchMode

from demarcate._errors import InputError, NotExact
from demarcate._forms.classifier import BlackBox, Classifier, Form
from demarcate._importers.functions import Output, from_outputs
from demarcate._importers.tensors import Squashed, Tensor, joined
from demarcate._types import Array, Rows

_NUMBERS_PER_BATCH = 200_000
_MODE_LOCK = threading.RLock()
_RESHAPES = {"view", "_unsafe_view", "reshape", "squeeze", "unsqueeze", "clone", "detach", "alias", "lift_fresh"}
_MOVES = {"t", "transpose", "permute", "slice", "select", "expand", "flip", "index", "index_select", "repeat"}
_MOVES |= {"reflection_pad1d", "reflection_pad2d", "replication_pad1d", "replication_pad2d"}
_SQUASHES = {"sigmoid", "_softmax", "_log_softmax"}


def import_module(module: Any, output: Output | None, shape: tuple[int, ...] | None) -> Classifier:
    """`shape` is one row's, if the user gave rows."""
    name = type(module).__name__
    if shape is None:
        first = next((each for each in module.modules() if isinstance(each, torch.nn.Linear)), None)
        if first is None:
            raise InputError(f"Pass X, so that it is known which rows {name} takes.")
        shape = (first.in_features,)
    like = next((each for each in module.parameters() if each.is_floating_point()), torch.empty(0))
    as_tensor = partial(torch.tensor, dtype=like.dtype, device=like.device)
    form, ending, count = _read(module, as_tensor(np.zeros((1, *shape))), output)
    classifier = from_outputs(name, partial(_forward, module, as_tensor), output or ending, form, count)
    classifier.as_input, classifier.width = as_tensor, int(np.prod(shape))
    classifier.epsilon = torch.finfo(like.dtype).eps
    return classifier


def _forward(module: Any, as_tensor: Callable[[Array], Any], rows: Rows) -> Array:
    with _evaluating(module):
        results = [module(batch) for batch in as_tensor(rows).split(_NUMBERS_PER_BATCH // rows[0].size + 1)]
    outputs = torch.cat([torch.atleast_1d(result) for result in results]).cpu()
    return (outputs.double() if outputs.is_floating_point() else outputs).numpy().reshape(len(rows), -1)


@contextmanager
def _evaluating(module: Any) -> Iterator[None]:
    """In training mode a forward pass would change batch-norm statistics, so leave it for the while."""
    with _MODE_LOCK, torch.no_grad():
        training = [each for each in module.modules() if each.training]
        try:
            for each in training:
                each.training = False
            yield
        finally:
            for each in training:
                each.training = True


def _read(module: Any, example: Any, output: Output | None) -> tuple[Form, Output | None, int | None]:
    """The form, what the last operator says about the output, and the number of classes."""
    watcher = _Watcher(example)
    try:
        with _evaluating(module), watcher:
            result = module(example)
    except Exception as error:  # a real batch may yet work; if not, its error is the one to show
        return BlackBox(f"a single row failed ({type(error).__name__})"), None, None
    if not isinstance(result, torch.Tensor):
        raise InputError(f"{type(module).__name__} returns a {type(result).__name__}. Wrap it to return one tensor.")
    value = watcher.seen.get(id(result), (None, NotExact("its output does not come from torch's operators")))[1]
    ending: Output | None = {"sigmoid": "probability", "_softmax": "probability", "addmm": "logit"}.get(watcher.last)  # type: ignore[assignment]
    count = max(result.numel(), 2) if result.is_floating_point() else None
    if isinstance(value, NotExact):
        return BlackBox(watcher.obstacle or str(value)), ending, count if ending else None
    form = (value.scores if isinstance(value, Squashed) else value).as_form()
    if isinstance(value, Tensor) and output == "probability" and result.numel() == 1:
        form = form.cut_at(0.5)
    return BlackBox(watcher.obstacle) if watcher.branched else form, ending or "logit", count


class _Watcher(TorchDispatchMode):
    """Repeats each operator on symbolic tensors. `seen` keeps the real ones alive, so that their ids stay theirs."""

    def __init__(self, example: Any) -> None:
        super().__init__()
        self.seen: dict[int, tuple[Any, Any]] = {id(example): (example, Tensor.of_inputs(example.shape[1:]))}
        self.obstacle, self.last, self.branched = "", "", False

    @classmethod
    def _should_skip_dynamo(cls) -> bool:
        return False  # else torch imports its compiler, which takes seconds

    def __torch_dispatch__(self, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        result, name = func(*args, **(kwargs or {})), func.overloadpacket.__name__.rstrip("_")
        given = [
            each for arg in (*args, *(kwargs or {}).values()) for each in (arg if isinstance(arg, list) else [arg])
        ]
        symbols = [self.seen[id(each)][1] for each in given if id(each) in self.seen]
        if symbols:
            outputs = list(result) if isinstance(result, tuple | list) else [result]
            try:
                value = self._repeat(func, name, args, kwargs or {}, symbols, outputs[0])
            except NotExact as reason:
                value, self.obstacle = reason, self.obstacle or str(reason)
            except (AttributeError, LookupError, TypeError, ValueError):
                value = NotExact(f"this use of the operator {name} could not be read")
                self.obstacle = self.obstacle or str(value)
            self.last = self.last if name in _RESHAPES | _MOVES else name
            for place, each in enumerate(outputs):
                if isinstance(each, torch.Tensor):
                    self.seen[id(each)] = (
                        each,
                        NotExact(f"the operator {name} has further outputs") if place else value,
                    )
        return result

    def _repeat(self, func: Any, name: str, args: Any, kwargs: Any, symbols: list[Any], result: Any) -> Any:
        first = symbols[0]
        if not isinstance(result, torch.Tensor):
            self.branched, self.obstacle = True, "its code branches on the values of a row"
            raise NotExact(self.obstacle)
        for symbol in symbols:
            if isinstance(symbol, NotExact):
                raise symbol
        if name in _RESHAPES or (name == "_to_copy" and result.is_floating_point()):
            return first if isinstance(first, Squashed) else first.reshaped(result.shape)
        if any(isinstance(symbol, Squashed) for symbol in symbols):
            name = next(symbol.operator for symbol in symbols if isinstance(symbol, Squashed))
        elif name in _SQUASHES:
            return Squashed(first, name.lstrip("_"))
        elif name in _MOVES:
            return first.take(func(torch.from_numpy(first.positions).double(), *args[1:], **kwargs).long().numpy())
        elif name in _OPERATORS:
            return _OPERATORS[name](*map(self._symbolic, args), **kwargs).reshaped(result.shape)
        raise NotExact(f"the operator {name} is not piecewise linear, or has no exact form")

    def _symbolic(self, value: Any) -> Any:
        if isinstance(value, list):
            return [self._symbolic(each) for each in value]
        if id(value) in self.seen:
            return self.seen[id(value)][1]
        return value.detach().cpu().double().numpy() if isinstance(value, torch.Tensor) else value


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


_OPERATORS: dict[str, Callable[..., Tensor]] = {
    "addmm": lambda bias, x, weights: x @ weights + bias,
    "mm": lambda x, weights: x @ weights,
    "mv": lambda x, weights: x @ weights,
    "add": _add,
    "sub": lambda a, b, alpha=1: _add(a, b, -alpha),
    "rsub": lambda a, b, alpha=1: _add(b, a, -alpha),
    "mul": lambda a, b: a * b if isinstance(a, Tensor) else b * a,
    "div": lambda a, b: a * (b if isinstance(b, Tensor) else 1 / b),
    "neg": lambda x: x * -1.0,
    "cat": lambda parts, axis=0: joined(parts, axis),
    "mean": lambda x, axes, keep=False: x.mean(axes, keep),
    "constant_pad_nd": _pad,
    "relu": lambda x: x.relu(),
    "abs": lambda x: x.relu(-1.0),
    "leaky_relu": lambda x, slope=0.01: x.relu(slope),
    "_prelu_kernel": lambda x, slopes: x.relu(slopes),
    "hardtanh": lambda x, low=-1.0, high=1.0: x.clip(low, high),
    "clamp": lambda x, low=None, high=None: x.clip(low, high),
    "clamp_min": lambda x, low: x.clip(low, None),
    "convolution": _convolution,
    "native_batch_norm": _batch_norm,
    "max_pool2d_with_indices": _max_pool,
    "avg_pool2d": _average_pool,
    "_adaptive_avg_pool2d": lambda x, places: x.average_pooled(_adaptive_windows(x, places), True),
    "adaptive_max_pool2d": lambda x, places: x.max_pooled(_adaptive_windows(x, places)),
}
