"""Run a torch module on rows, in batches that it accepts."""

import io
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch

from demarcate._errors import InputError
from demarcate._importers.torch.gradients import differentiated
from demarcate._types import Array, Rows

_NUMBERS_PER_BATCH = 200_000
_MODE_LOCK = threading.RLock()


@dataclass(frozen=True, eq=False)
class Runner:
    """`shape` is one row's. A batch has from `fewest` to `most` rows."""

    module: Any
    shape: tuple[int, ...]
    dtype: Any
    device: Any
    fewest: int
    most: int

    @classmethod
    def of(cls, module: Any, shape: tuple[int, ...] | None) -> "Runner":
        like = _exported_input(module)
        if like is not None and all(isinstance(length, int) for length in like.shape[1:]):
            shape = tuple(like.shape[1:])
        if shape is None:
            first = next((each for each in module.modules() if isinstance(each, torch.nn.Linear)), None)
            if first is None:
                raise InputError(f"Pass X, so that it is known which rows {type(module).__name__} takes.")
            shape = (first.in_features,)
        fewest, most = 1, _NUMBERS_PER_BATCH // int(np.prod(shape)) + 1
        if like is None:
            numbers = (each for each in (*module.parameters(), *module.buffers()) if each.is_floating_point())
            like = next(numbers, torch.empty(0))
        elif isinstance(rows := like.shape[0], int):
            fewest = most = rows
        else:
            allowed = rows.node.shape_env.bound_sympy(rows.node.expr)
            fewest = int(allowed.lower) if allowed.lower > 2 else 1  # torch's "at least 2" means any number
            most = max(fewest, int(min(most, allowed.upper)))
        return cls(module, shape, like.dtype, like.device, fewest, most)

    def __reduce__(self) -> tuple[Any, ...]:
        """torch cannot pickle scripted and exported modules as they are."""
        rest = self.shape, self.dtype, self.device, self.fewest, self.most
        if isinstance(self.module, torch.jit.ScriptModule):
            return _with_script, (self.module.save_to_buffer(), *rest)
        return Runner, (self.module if _exported_input(self.module) is None else _bare_graph(self.module), *rest)

    def as_input(self, rows: Rows) -> Any:
        return torch.tensor(rows, dtype=self.dtype, device=self.device).reshape(len(rows), *self.shape)

    def __call__(self, rows: Rows) -> Array:
        with evaluating(self.module):
            outputs = self._run_all(self.as_input(rows)).cpu()
        return (outputs.double() if outputs.is_floating_point() else outputs).numpy()

    def differentiate(self, as_probability: bool, rows: Array) -> tuple[Array, Callable[[Array], Array]]:
        with evaluating(self.module):
            return differentiated(self._run_all, self.as_input(rows), as_probability)

    def _run_all(self, rows: Any) -> Any:
        if len(rows) <= self.most:
            return self._run(rows)
        return torch.cat([self._run(batch.clone()) for batch in rows.split(self.most)])

    def _run(self, rows: Any) -> Any:
        filled = torch.cat([rows, rows[[-1] * (self.fewest - len(rows))]]) if len(rows) < self.fewest else rows
        # The copy outlives the next batch, even if the module writes each one into the same memory.
        return self.module(filled).reshape(len(filled), -1)[: len(rows)].clone()


@contextmanager
def evaluating(module: Any) -> Iterator[None]:
    """In training mode a forward pass would change batch-norm statistics, so leave it for the while."""
    with _MODE_LOCK, torch.no_grad():
        training = [each for each in module.modules() if getattr(each, "training", False)]
        try:
            for each in training:
                each.training = False
            yield
        finally:
            for each in training:
                each.training = True


def _with_script(saved: bytes, *rest: Any) -> Runner:
    return Runner(torch.jit.load(io.BytesIO(saved)), *rest)


def _bare_graph(exported: Any) -> Any:
    """The same operators, without the checks on the input that export wraps around them."""
    graph = torch.fx.Graph()
    (result,) = graph.graph_copy(exported.graph, {})
    graph.output(result)
    graph.eliminate_dead_code(lambda node: node.op != "call_module")
    return torch.fx.GraphModule(exported, graph)


def _exported_input(module: Any) -> Any:
    """A stand-in for the input that a module from torch.export was exported with."""
    if not isinstance(module, torch.fx.GraphModule):
        return None
    return next((node.meta.get("val") for node in module.graph.nodes if node.op == "placeholder"), None)
