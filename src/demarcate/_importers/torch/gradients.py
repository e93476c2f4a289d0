"""The slopes of a network's scores, from torch's own autograd."""

from collections.abc import Callable
from contextlib import nullcontext
from typing import Any

import numpy as np
import torch
from torch.overrides import TorchFunctionMode

from demarcate._errors import NotExact
from demarcate._types import Array


def differentiated(
    run: Callable[[Any], Any], rows: Any, as_probability: bool
) -> tuple[Array, Callable[[Array], Array]]:
    """A score for each class, and the function from weights on those to slopes. `rows` is a tensor for `run`."""
    squashes = _LastSquash()
    with torch.inference_mode(False), torch.enable_grad():
        rows = rows.clone().requires_grad_()
        with squashes if as_probability else nullcontext():
            outputs = run(rows.clone()).reshape(len(rows), -1)  # the module may write into its input
        if not outputs.requires_grad:
            raise NotExact("its output has no gradient")
        if as_probability:  # a probability's slope vanishes far from the boundary, but not that of its logit
            outputs = squashes.scores_behind(outputs)
        scores = torch.cat([torch.zeros_like(outputs), outputs], dim=1) if outputs.shape[1] == 1 else outputs

    def slopes_of(weights: Array) -> Array:
        (slopes,) = torch.autograd.grad(scores, rows, scores.new_tensor(weights))
        return slopes.reshape(len(rows), -1).cpu().double().numpy()

    return np.array(scores.detach().cpu().double().numpy()), slopes_of


class _LastSquash(TorchFunctionMode):
    """Remembers what went into the last sigmoid or softmax, and what came out."""

    scores = shares = None

    def __torch_function__(self, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        result = func(*args, **(kwargs or {}))
        if getattr(func, "__name__", "").partition(".")[0] in ("sigmoid", "softmax") and args:
            self.scores, self.shares = args[0], result
        return result

    def scores_behind(self, outputs: Any) -> Any:
        if (
            self.scores is not None
            and self.shares is not None
            and torch.equal(self.shares.flatten(), outputs.flatten())
        ):
            return self.scores.reshape(outputs.shape)
        tiny = torch.finfo(outputs.dtype).tiny
        return torch.logit(outputs, tiny) if outputs.shape[1] == 1 else outputs.clamp_min(tiny).log()
