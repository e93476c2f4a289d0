"""A torch module cut at an inner layer: what leads to that layer's output, and the rest as a model of its own."""

import copy
from typing import Any

import torch

from demarcate._errors import InputError, listing
from demarcate._importers.torch.runner import Runner, evaluating
from demarcate._tables.table import Table
from demarcate._types import Array

_ROWS_CHECKED = 128


class Rest(torch.nn.Module):
    """The whole module runs on a stand-in row, and the layer's output is replaced on the way.

    One stand-in serves a whole batch, unless the module takes the size of the batch from its input.
    """

    def __init__(self, module: Any, layer: str, stand_in: Any, for_each_row: bool = False) -> None:
        super().__init__()
        self.module, self.layer, self.stand_in, self.for_each_row = module, layer, stand_in, for_each_row

    def forward(self, outputs: Any) -> Any:
        rows = torch.cat([self.stand_in] * (len(outputs) if self.for_each_row else 1))
        return _run_with(self.module, self.layer, rows, lambda _: outputs.clone())


class Cut:
    """`table` holds rows that the whole module takes."""

    def __init__(self, module: Any, layer: str, table: Table) -> None:
        names = [name for name, _ in module.named_modules(remove_duplicate=False) if name]
        if isinstance(module, torch.jit.ScriptModule | torch.fx.GraphModule):
            raise InputError("layer= needs an ordinary torch module, not a scripted or exported one.")
        if layer not in names:
            raise InputError(f"{type(module).__name__} has no layer {layer!r}. Its layers are {listing(names, 30)}.")
        self.layer, self.runner = (
            layer,
            Runner.of(copy.deepcopy(module), table.schema.row_shape or (len(table.schema),)),
        )
        first = next((each for each in module.modules() if next(each.parameters(False), None) is not None), None)
        self.takes_tokens = isinstance(first, torch.nn.Embedding | torch.nn.EmbeddingBag)
        try:
            self.rest = self._rest(self._as_input(table.values[table.sample(_ROWS_CHECKED)]))
        except (RuntimeError, IndexError, TypeError) as error:
            cause = str(error).strip().partition("\n")[0]
            raise InputError(f"{type(module).__name__} failed on X: {type(error).__name__}: {cause}") from error

    def outputs(self, values: Array) -> Array:
        """What the layer makes of these rows."""
        batches = self._as_input(values).split(self.runner.most)
        return torch.cat([self._seen(batch)[0] for batch in batches]).cpu().double().numpy()

    def _as_input(self, values: Array) -> Any:
        rows = self.runner.as_input(values)
        return rows.long() if self.takes_tokens else rows

    def _seen(self, rows: Any) -> tuple[Any, Any]:
        """The layer's output, and the module's."""
        seen: list[Any] = []
        with evaluating(self.runner.module):
            result = _run_with(
                self.runner.module, self.layer, rows.clone(), lambda own: seen.append(copy.deepcopy(own))
            )
        if len(seen) != 1:
            raise InputError(f"The layer {self.layer!r} runs {len(seen)} times in a pass. Name one that runs once.")
        if not (
            isinstance(seen[0], torch.Tensor) and seen[0].is_floating_point() and seen[0].shape[:1] == rows.shape[:1]
        ):
            raise InputError(
                f"The layer {self.layer!r} does not give one tensor of numbers for each row. Name another."
            )
        return seen[0], result

    def _rest(self, rows: Any) -> Rest:
        """The rest must give the module's own results, whichever row stands in."""
        module, (outputs, results) = self.runner.module, self._seen(rows)
        if not isinstance(results, torch.Tensor):
            raise InputError(
                f"{type(module).__name__} returns a {type(results).__name__}. Wrap it to return one tensor."
            )

        def agrees(other: Any) -> bool:
            return other.shape == results.shape and torch.allclose(other, results, 1e-4, 1e-6, equal_nan=True)

        with evaluating(module):
            for others in (rows.roll(1, 0), rows.flip(0), torch.zeros_like(rows)):
                if not agrees(_run_with(module, self.layer, others, lambda _: outputs.clone())):
                    raise InputError(
                        f"{type(module).__name__} also reads its input by a path that goes around the layer "
                        f"{self.layer!r}, such as a skip connection. Name a layer that every path goes through."
                    )
            quick = Rest(module, self.layer, rows[:1].clone())
            try:
                return quick if agrees(quick(outputs)) else Rest(module, self.layer, quick.stand_in, for_each_row=True)
            except (RuntimeError, IndexError):
                return Rest(module, self.layer, quick.stand_in, for_each_row=True)


def _run_with(module: Any, layer: str, rows: Any, replacement: Any) -> Any:
    """`replacement` gets the layer's output, and gives what takes its place, or None."""
    with module.get_submodule(layer).register_forward_hook(lambda _, inputs, output: replacement(output)):
        return module(rows)
