"""A private copy of the user's model, so that refitting theirs changes no result."""

import copy
import io
import pickle
import sys
import warnings
from types import FunctionType, ModuleType
from typing import Any

from demarcate._importers.trust import library_of

_STATELESS_LIBRARIES = {"demarcate", "numpy", "scipy", "sklearn", "torch", "xgboost", "lightgbm", "imblearn"}
_PLAIN = {str, int, float, bool, bytes, tuple, list, dict, type(None)}


def snapshot(model: Any) -> tuple[Any, bool]:
    """A copy of the model, and whether any of it is still the user's own, and so could change under us."""
    if library_of(model, "onnxruntime"):  # a session is never refitted
        return model, False
    try:
        with warnings.catch_warnings(action="ignore"):
            if library_of(model, "torch") and not library_of(model, "keras"):
                return copy.deepcopy(model), False
            if not library_of(model, "sklearn", "xgboost", "lightgbm", "catboost", "onnx", "statsmodels", "demarcate"):
                return model, True  # it may hold anything: a connection, a counter, or gigabytes
            stream = io.BytesIO()
            writer = _Writer(stream, model)
            writer.dump(model)
            stream.seek(0)
            return _Reader(stream, writer.shared).load(), writer.live
    except Exception:  # whatever a model's own copying raises, the model itself still works
        return model, True


class _Writer(pickle.Pickler):
    """Leaves out code, and the large parts that fitting replaces rather than changes."""

    def __init__(self, stream: io.BytesIO, model: Any) -> None:
        super().__init__(stream, pickle.HIGHEST_PROTOCOL)
        self.shared: list[Any] = []
        self.live = False
        self._model = model
        self._members: set[int] = set()

    def persistent_id(self, part: Any) -> int | None:
        if type(part) in _PLAIN:
            return None
        if isinstance(part, FunctionType):
            self.live |= str(part.__module__).partition(".")[0] not in _STATELESS_LIBRARIES
        elif not (isinstance(part, type | ModuleType) or self._is_settled(part)):
            return None
        self.shared.append(part)
        return len(self.shared) - 1

    def _is_settled(self, part: Any) -> bool:
        kind = (type(part).__module__, type(part).__name__)
        if kind[0].startswith("sklearn.ensemble") and hasattr(members := vars(part).get("estimators_"), "__len__"):
            trees = sys.modules["sklearn.tree"].BaseDecisionTree
            self._members.update(id(each) for each in getattr(members, "flat", members) if isinstance(each, trees))
        if kind == ("xgboost.core", "Booster") and part is not self._model:
            self.live = True  # fit makes a new one, but load_model writes into it
            return True
        return (
            id(part) in self._members
            or kind
            in (("sklearn.tree._tree", "Tree"), ("sklearn.ensemble._hist_gradient_boosting.predictor", "TreePredictor"))
            or (kind == ("lightgbm.basic", "Booster") and part is not self._model)
        )


class _Reader(pickle.Unpickler):
    def __init__(self, stream: io.BytesIO, shared: list[Any]) -> None:
        super().__init__(stream)
        self._shared = shared

    def persistent_load(self, position: int) -> Any:
        return self._shared[position]
