"""A private copy of the user's model, so that refitting theirs changes no result."""

import copy
import io
import pickle
import sys
import warnings
from dataclasses import dataclass
from types import FunctionType, ModuleType
from typing import Any

from demarcate._importers.trust import library_of

_COPIED_LIBRARIES = ("sklearn", "xgboost", "lightgbm", "catboost", "onnx", "demarcate")
_STATELESS_LIBRARIES = {"builtins", "copyreg", "demarcate", "numpy", "scipy", "sklearn", "torch", "imblearn"}
_STATELESS_LIBRARIES |= {"pandas", "xgboost", "lightgbm", "catboost", "statsmodels", "category_encoders"}
_SETTLED = {
    "numpy.random.mtrand.RandomState",
    "sklearn.ensemble._hist_gradient_boosting.predictor.TreePredictor",
    "sklearn.neural_network._stochastic_optimizers.AdamOptimizer",
    "sklearn.tree._tree.Tree",
}
"""Parts that take time to copy, and that fitting replaces or that no prediction reads."""


def snapshot(model: Any, registered: bool) -> tuple[Any, bool]:
    """A copy of the model, and whether any of it is still the user's own, and so could change under us."""
    if library_of(model, "onnxruntime"):  # a session is never refitted
        return model, False
    try:
        with warnings.catch_warnings(action="ignore"):
            if library_of(model, "torch") and not library_of(model, "keras"):
                return copy.deepcopy(model), False
            if not (registered or library_of(model, *_COPIED_LIBRARIES)):
                return model, True  # it may hold anything: a connection, a counter, or gigabytes
            stream = io.BytesIO()
            writer = _Writer(stream, model)
            writer.dump(model)
            stream.seek(0)
            return _Reader(stream, writer.shared).load(), writer.live
    except Exception:  # whatever a model's own copying raises, the model itself still works
        return model, True


def _shared(position: int) -> Any:
    """Marks a part that is left out of the copy. The reader puts its own list in this function's place."""


class _Writer(pickle.Pickler):
    """Leaves out the user's code, and the large parts that fitting replaces rather than changes."""

    def __init__(self, stream: io.BytesIO, model: Any) -> None:
        super().__init__(stream, pickle.HIGHEST_PROTOCOL)
        self.shared: list[Any] = []
        self.live = False
        self._model = model

    def reducer_override(self, part: Any) -> Any:
        home = type(part).__module__
        if home.startswith("sklearn.ensemble") and _has_only_trees(part):
            state = vars(part) | {"estimators_": _Kept(copy.copy(part.estimators_))}
            return object.__new__, (type(part),), state
        if not self._is_shared(part, f"{home}.{type(part).__name__}"):
            return NotImplemented
        self.shared.append(part.value if isinstance(part, _Kept) else part)
        return _shared, (len(self.shared) - 1,)

    def _is_shared(self, part: Any, kind: str) -> bool:
        if isinstance(part, FunctionType | type):
            users = str(part.__module__).partition(".")[0] not in _STATELESS_LIBRARIES
            self.live |= users and isinstance(part, FunctionType)
            return users or "<" in part.__qualname__
        if kind == "lightgbm.basic.Booster":  # a wrapper's fit makes a new one
            return part is not self._model
        return kind in _SETTLED or isinstance(part, ModuleType | _Kept)


@dataclass(frozen=True)
class _Kept:
    value: Any


def _has_only_trees(ensemble: Any) -> bool:
    """An ensemble's own trees are never fitted again: it grows new ones."""
    members = getattr(ensemble, "__dict__", {}).get("estimators_", [None])
    trees = sys.modules["sklearn.tree"].BaseDecisionTree
    grown = not hasattr(ensemble, "named_estimators_")
    return grown and all(isinstance(each, trees) for each in getattr(members, "flat", members))


class _Reader(pickle.Unpickler):
    def __init__(self, stream: io.BytesIO, shared: list[Any]) -> None:
        super().__init__(stream)
        self._shared = shared

    def find_class(self, module: str, name: str) -> Any:
        is_marker = (module, name) == (__name__, _shared.__name__)
        return self._shared.__getitem__ if is_marker else super().find_class(module, name)
