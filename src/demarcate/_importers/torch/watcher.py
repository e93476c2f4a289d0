"""Follow one forward pass, and keep a symbolic copy of all memory that comes to depend on the row.

Tensors are only views of memory here, as they are in torch, so a write through one shows in all that overlap it.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from numpy.lib.stride_tricks import as_strided
from torch.overrides import TorchFunctionMode
from torch.utils._python_dispatch import TorchDispatchMode

from demarcate._errors import NotExact
from demarcate._importers.conversion import Output
from demarcate._importers.endings import Squashed
from demarcate._importers.tensors import PADDING, Tensor
from demarcate._importers.torch.operators import COPIES, flattened, is_known, repeat
from demarcate._types import Array

Value = Tensor | Squashed | NotExact

# These take no values from their first argument.
_OVERWRITES = {"copy_", "fill_", "zero_"}
_SHAPE_ONLY = {"empty_like", "zeros_like", "ones_like", "full_like", "new_empty", "new_zeros", "new_ones", "new_full"}
_WAYS_OUT = {"numpy", "tolist", "__array__", "__dlpack__", "data_ptr", "storage", "apply_", "map_"}
_ENDINGS: dict[str, Output] = {"sigmoid": "probability", "_softmax": "probability", "addmm": "logit"}


@dataclass(frozen=True, eq=False)
class _Memory:
    """`value` has an entry for each number in `storage`, and `ending` says what its last operator makes."""

    storage: Any
    value: Value
    ending: Output | None


class Watcher(TorchDispatchMode):
    """`doubt` is a reason why other rows might be treated otherwise. `epsilon` is the coarsest precision met."""

    def __init__(self, example: Any, state: Iterable[Any]) -> None:
        super().__init__()
        self._memory: dict[int, _Memory] = {}
        self._state = {id(own): own for own in (each.untyped_storage() for each in state if not each.is_sparse)}
        self.doubt, self.epsilon = "", 0.0
        self._write(example, Tensor.of_inputs(example.shape[1:], len(example)), None)

    @classmethod
    def _should_skip_dynamo(cls) -> bool:
        return False  # else torch imports its compiler, which takes seconds

    def follows(self, tensor: Any) -> bool:
        dense = isinstance(tensor, torch.Tensor) and tensor.layout == torch.strided
        return dense and id(tensor.untyped_storage()) in self._memory

    def ending_of(self, tensor: Any) -> Output | None:
        return self._memory[id(tensor.untyped_storage())].ending if self.follows(tensor) else None

    def read(self, tensor: Any) -> Any:
        """A symbolic tensor, or an array for one that does not depend on the row."""
        if isinstance(tensor, list | tuple):
            return [self.read(each) for each in tensor]
        if not self.follows(tensor):
            return _as_array(tensor) if isinstance(tensor, torch.Tensor) else tensor
        value = self._memory[id(tensor.untyped_storage())].value
        if isinstance(value, NotExact):
            raise value
        if not tensor.is_floating_point() or value.shape != (_length(tensor),):
            raise NotExact("the network reads a tensor's bytes as another type")
        return value.take(_positions(tensor))

    def __torch_dispatch__(self, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        kwargs, called = kwargs or {}, func.overloadpacket.__name__
        name, schema = called.removesuffix("_"), func._schema.arguments
        if torch.is_inference_mode_enabled() and not is_known(name):  # operators then arrive whole
            with self:
                if (result := func.decompose(*args, **kwargs)) is not NotImplemented:
                    return result
        if torch.Tag.nondeterministic_seeded in func.tags:
            self.doubt = self.doubt or f"the network draws random numbers ({name})"
        if func.is_view or torch.Tag.inplace_view in func.tags or called in _SHAPE_ONLY:
            return func(*args, **kwargs)

        named = {**dict(zip((each.name for each in schema), args, strict=False)), **kwargs}
        writes = [each.name for each in schema if each.alias_info and each.alias_info.is_write and each.name in named]
        options = {key: each for key, each in kwargs.items() if key not in writes}
        sources = [*args[called in _OVERWRITES :], *options.values()]
        value = None
        if any(map(self.follows, flattened(sources))):
            value = (
                self._repeated("clone", sources[:1], {})
                if called in _OVERWRITES
                else self._repeated(name, args, options)
            )
        ending = self.ending_of(sources[0]) if name in COPIES or called == "copy_" else _ENDINGS.get(name)

        result = func(*args, **kwargs)
        written, outputs = flattened(named[key] for key in writes), flattened([result])
        for each in written:
            if id(each.untyped_storage()) in self._state or not each.untyped_storage().resizable():
                self.doubt = self.doubt or "the network changes its own state as it runs"
        if value is not None and _reveals_values(func, value, outputs):
            self.doubt = self.doubt or "its code branches on the values of a row"
        targets = {id(each): each for each in (*written, *outputs) if isinstance(each, torch.Tensor)}
        for place, each in enumerate(targets.values()):
            if value is not None:
                further = place > 0 and not isinstance(value, NotExact)
                self._write(each, NotExact(f"the operator {name} has further outputs") if further else value, ending)
            elif self.follows(each) and any(each is own for own in written):
                self._write(each, None, None)
        return result

    def _repeated(self, name: str, args: Any, options: dict[str, Any]) -> Value:
        try:
            return repeat(name, self.read(args), {key: self.read(each) for key, each in options.items()}, list(args))
        except NotExact as reason:
            return reason
        except (AttributeError, LookupError, RuntimeError, TypeError, ValueError):
            return NotExact(f"this use of the operator {name} could not be read")

    def _write(self, tensor: Any, value: Value | None, ending: Output | None) -> None:
        """Note what the real `tensor` now holds. None stands for numbers that do not depend on the row."""
        if tensor.layout != torch.strided:
            self.doubt = self.doubt or "the network makes sparse tensors"
            return
        try:
            contents: Value = self._memory_after(tensor, value)
            self.epsilon = max(self.epsilon, torch.finfo(tensor.dtype).eps)
        except NotExact as reason:
            contents = reason
        except ValueError:
            contents = NotExact("a write to a tensor could not be read")
        storage = tensor.untyped_storage()
        self._memory[id(storage)] = _Memory(storage, contents, ending)

    def _memory_after(self, tensor: Any, value: Value | None) -> Tensor | Squashed:
        if isinstance(value, NotExact):
            raise value
        if tensor.dtype not in (torch.float32, torch.float64):
            raise NotExact(f"the network rounds its values to {tensor.dtype}")
        places, everything = np.full(_length(tensor), PADDING), tensor.as_strided((_length(tensor),), (1,), 0)
        if value is None:
            places[_positions(tensor)] = 0
        else:
            entries = np.arange(np.prod(value.shape, dtype=int))
            fits = len(entries) == tensor.numel()
            places[_positions(tensor)] = (
                entries.reshape(tensor.shape) if fits else np.broadcast_to(entries.reshape(value.shape), tensor.shape)
            )
        kept = places == PADDING
        if value is not None and not kept.any():
            return value.take(places)
        old = self.read(everything)
        if isinstance(old, Squashed):
            raise old.refusal()
        rest: Any = (
            old.take(np.where(kept, old.positions, PADDING)) if isinstance(old, Tensor) else np.where(kept, old, 0)
        )
        if value is None:
            return rest + np.where(kept, 0, _as_array(everything))
        return value.take(places) + rest


class Exits(TorchFunctionMode):
    """Notices values that leave torch, which no operator does."""

    def __init__(self, watcher: Watcher) -> None:
        super().__init__()
        self.watcher = watcher

    def __torch_function__(self, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        if getattr(func, "__name__", "") in _WAYS_OUT and self.watcher.follows(args[0]):
            self.watcher.doubt = self.watcher.doubt or f"its code takes values out of torch ({func.__name__})"
        return func(*args, **(kwargs or {}))


def _reveals_values(func: Any, value: Value, outputs: list[Any]) -> bool:
    """Whether Python's own code may now know something of the row, from a number or from a shape."""
    sized_by_values = isinstance(value, NotExact) and torch.Tag.dynamic_output_shape in func.tags
    return sized_by_values or any(isinstance(each, bool | int | float) for each in outputs)


def _as_array(tensor: Any) -> Array:
    return tensor.detach().to("cpu", torch.float64, copy=True).numpy()


def _length(tensor: Any) -> int:
    return tensor.untyped_storage().nbytes() // tensor.element_size()


def _positions(tensor: Any) -> Array:
    """Where each entry lies in the tensor's storage."""
    places = np.arange(tensor.storage_offset(), _length(tensor))
    return as_strided(places, tuple(tensor.shape), [step * places.itemsize for step in tensor.stride()]).copy()
