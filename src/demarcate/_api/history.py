"""The stages of a model's training, from its own rounds or from a sequence of models, thinned to a few."""

import copy
import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from types import FunctionType
from typing import Any

import numpy as np

from demarcate._errors import InputError, require_library
from demarcate._importers import import_model
from demarcate._importers.files import load
from demarcate._importers.registry import rounds_of

_STATE_KEYS = ("state_dict", "model_state_dict", "model")
"""Where training loops usually put a module's state within a checkpoint."""


@dataclass(frozen=True, eq=False)
class History:
    """Some of `total` stages, each of which is called a `noun`: their `models`, and a heading for each."""

    models: list[Any]
    headings: list[str]
    total: int
    noun: str

    @classmethod
    def of(cls, given: Any, most: int, module: Any = None) -> "History":
        """`module` is the torch module that any state dicts belong to."""
        if hasattr(given, "predict") or callable(given) or not isinstance(given, Iterable) or _is_path(given):
            return cls._of_rounds(_as_model(given, module), most)
        names = [*map(str, given)] if isinstance(given, Mapping) else None
        items = given.values() if isinstance(given, Mapping) else given
        kept, total = _chosen_of(list(items), most) if hasattr(items, "__len__") else _copies_from(iter(items), most)
        if not total:
            raise InputError("There is no model to show.")
        headings = [f"Model {number:,} of {total:,}" if names is None else names[number - 1] for number in kept]
        return cls([_as_model(item, module) for item in kept.values()], headings, total, "model")

    @classmethod
    def _of_rounds(cls, model: Any, most: int) -> "History":
        if hasattr(model, "fit"):
            import_model(model)  # which refuses one that is not fitted, or is a regressor
        if (rounds := rounds_of(model)) is None:
            raise InputError(
                f"{type(model).__name__} keeps no earlier stages. Pass a list or a generator of models from during "
                "its training, a booster or a forest, or a demarcate.Perceptron."
            )
        numbers = chosen_stages(rounds.count, most)
        headings = [f"{rounds.noun.title()} {number:,} of {rounds.count:,}" for number in numbers]
        return cls([*map(rounds.after, numbers)], headings, rounds.count, rounds.noun)


def chosen_stages(total: int, most: int) -> list[int]:
    """The first stages, where most happens, then ever fewer, and the last. They count from 1.

    >>> chosen_stages(1000, 8)
    [1, 2, 3, 4, 19, 71, 266, 1000]
    """
    if total <= most:
        return list(range(1, total + 1))
    first = most // 2
    later = np.geomspace(first + 1, total, most - first + 1)[1:].round().astype(int)
    return sorted({*range(1, first + 1), *later.tolist()})


def _chosen_of(items: Sequence[Any], most: int) -> tuple[dict[int, Any], int]:
    if len(items) > 1 and len({_identity(item) for item in items}) == 1:
        raise InputError(
            "Every stage is the same object, so all would show its last state. Collect copies, with copy.deepcopy, "
            "or pass a generator, which is copied as it runs."
        )
    return {number: items[number - 1] for number in chosen_stages(len(items), most)}, len(items)


def _identity(item: Any) -> Any:
    """The state dicts of one module are new dicts of the same tensors."""
    first = next(iter(item.values()), None) if isinstance(item, Mapping) else None
    return first.data_ptr() if first is not None and hasattr(first, "data_ptr") else id(item)


def _copies_from(items: Iterator[Any], most: int) -> tuple[dict[int, Any], int]:
    """A generator may yield one model over and over, and its length is unknown, so a few spare copies are kept."""
    kept: dict[int, Any] = {}
    total = 0
    for total, item in enumerate(items, 1):
        kept[total] = _copy(item)
        if len(kept) > 4 * most:
            kept = _nearest_to(chosen_stages(total, 3 * most), kept)
    return (_nearest_to(chosen_stages(total, most), kept) if kept else kept), total


def _nearest_to(wanted: list[int], kept: dict[int, Any]) -> dict[int, Any]:
    numbers = np.array(list(kept))
    return {number: kept[number] for number in numbers[np.abs(numbers[:, None] - wanted).argmin(axis=0)].tolist()}


def _copy(item: Any) -> Any:
    """A function is copied with all that it refers to, and a file is read before it can be written over."""
    if _is_path(item):
        return _read(item)
    if isinstance(item, FunctionType | partial):
        import cloudpickle

        return cloudpickle.loads(cloudpickle.dumps(item))
    return copy.deepcopy(item)


def _is_path(item: Any) -> bool:
    return isinstance(item, str | os.PathLike)


def _read(path: Any) -> Any:
    """A model, or from a torch file only tensors and plain values, which run no code."""
    if Path(path).suffix.lower() not in (".pt", ".pth", ".ckpt") or not Path(path).is_file():
        return load(path)
    torch = require_library("torch", "torch")
    try:
        return torch.load(path, map_location="cpu", weights_only=True)
    except Exception as error:
        raise InputError(
            f"{Path(path).name} is no plain state dict. If you trust it, read it with dm.load(path, trust=True)."
        ) from error


def _as_model(item: Any, module: Any) -> Any:
    item = _read(item) if _is_path(item) else item
    if not isinstance(item, Mapping):
        return item
    if module is None:
        raise InputError("A state dict holds weights without their module. Pass that as module=.")
    state = next((item[key] for key in _STATE_KEYS if isinstance(item.get(key), Mapping)), item)
    model = copy.deepcopy(module)
    try:
        model.load_state_dict(state)
    except RuntimeError as error:
        raise InputError(f"A state dict does not fit the module. {' '.join(str(error).split())[:300]}") from error
    return model
