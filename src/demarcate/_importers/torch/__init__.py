"""torch modules, read by watching the operators that one forward pass runs."""

from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import torch

from demarcate._errors import InputError, NotExact
from demarcate._forms.classifier import BlackBox, Classifier, Form
from demarcate._importers.conversion import Output, Request
from demarcate._importers.endings import ending_of, form_of, from_network
from demarcate._importers.torch.runner import Runner, evaluating
from demarcate._importers.torch.watcher import Exits, Watcher


def import_module(module: Any, request: Request) -> Classifier:
    runner, output = Runner.of(module, request.row_shape()), request.output
    form, ending, count, epsilon = _read(runner, output)
    return replace(
        from_network(type(module).__name__, runner, output, ending, form, count),
        differentiate=None if output == "label" else partial(runner.differentiate, (output or ending) == "probability"),
        as_input=runner.as_input,
        width=int(np.prod(runner.shape)),
        epsilon=max(epsilon, torch.finfo(runner.dtype).eps),
    )


def _read(runner: Runner, output: Output | None) -> tuple[Form, Output | None, int | None, float]:
    """The form, what the last operator says about the output, the number of classes, and the precision."""
    module, batch = runner.module, runner.fewest
    example = runner.as_input(np.zeros((batch, *runner.shape)))
    watcher = Watcher(example, [*module.parameters(), *module.buffers()])
    try:
        with evaluating(module), Exits(watcher), watcher:
            result = module(example)
    except Exception as error:  # a real batch may yet work; if not, its error is the one to show
        return BlackBox(f"a single row failed ({type(error).__name__})"), None, None, 0.0
    if not isinstance(result, torch.Tensor):
        raise InputError(f"{type(module).__name__} returns a {type(result).__name__}. Wrap it to return one tensor.")
    ending = watcher.ending_of(result)
    try:
        if not watcher.follows(result):
            raise NotExact("its output does not come from torch's operators")
        outputs = watcher.read(result)
        ending = ending_of(outputs)
        form: Form = BlackBox(watcher.doubt) if watcher.doubt else form_of(outputs, output, batch)
    except NotExact as reason:
        form = BlackBox(watcher.doubt or str(reason))
    return form, ending, max(result.numel() // batch, 2) if ending else None, watcher.epsilon
