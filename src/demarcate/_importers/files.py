"""The verb `load`. Trees are checked before their library sees them, since a damaged one can crash or hang it."""

import json
import os
import re
import zipfile
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

from demarcate._errors import InputError, NotExact, listing, require_library
from demarcate._forms.trees import Trees
from demarcate._importers import lightgbm, ubjson, xgboost
from demarcate._importers.audits import audit_lightgbm, audit_xgboost, distrust
from demarcate._importers.skops import load_skops

_PICKLES = (".pkl", ".pickle", ".joblib", ".sav", ".gz", ".z", ".xz", ".bz2")
_TORCH = (".pt", ".pth", ".pt2")


def load(path: str | os.PathLike[str], *, trust: bool = False) -> Any:
    """Load a model from ONNX, XGBoost's JSON or UBJSON, LightGBM's text, or skops.

    Pickle, joblib and torch files can run any code when they are loaded, so they need `trust=True`.
    """
    file = Path(path)
    if not file.is_file():
        raise InputError(f"There is no model file {str(path)!r}. Check the name and the folder.")
    kind, read = _format(file)
    if read in (_pickle, _torch) and trust is not True:
        raise InputError(
            f"{file.name} is a {kind} file, which can run any code on this computer when it is loaded. If you trust "
            "its source, pass trust=True (--trust on the command line). Or save the model with skops or as ONNX."
        )
    try:
        return read(file, trust is True)
    except InputError:
        raise
    except Exception as error:
        cause = str(error).strip().partition("\n")[0][:200]
        raise InputError(f"{file.name} is not a whole {kind} model: {type(error).__name__}: {cause}") from error


def _format(file: Path) -> tuple[str, Callable[[Path, bool], Any]]:
    with file.open("rb") as stream:
        start, ending = stream.read(64), file.suffix.lower()
    if ending in _TORCH:
        return "torch", _torch
    if ending in _PICKLES or start.startswith(b"\x80"):
        return "pickle", _pickle
    if ending == ".skops" or zipfile.is_zipfile(file):
        return "skops", load_skops
    if ending == ".onnx":
        return "ONNX", _onnx
    if start.startswith(b"tree"):
        return "LightGBM", _lightgbm
    if start.lstrip().startswith(b"{"):
        return "XGBoost", _xgboost
    raise InputError(f"{file.name} is no model file that demarcate knows: ONNX, XGBoost, LightGBM, skops or pickle.")


def _pickle(file: Path, trust: bool) -> Any:
    import joblib

    return joblib.load(file)


def _torch(file: Path, trust: bool) -> Any:
    torch = require_library("torch", "torch")
    if file.suffix.lower() == ".pt2":
        return torch.export.load(file).module()
    model = torch.load(file, map_location="cpu", weights_only=False)
    if not isinstance(model, torch.nn.Module):
        raise InputError(f"{file.name} holds weights without their module. Save the whole module, or export ONNX.")
    return model


def _onnx(file: Path, trust: bool) -> Any:
    onnx = require_library("onnx", "onnx")
    from demarcate._importers.onnx import external
    from demarcate._importers.onnx.runner import new_session
    from demarcate._importers.onnx.settings import settings_of
    from demarcate._importers.onnx.trees import TREE_READERS

    model = onnx.load(file, format="protobuf", load_external_data=False)
    if not trust:
        model.DiscardUnknownFields()  # a newer runtime might find tensors in them
        companion = file.with_name(f"{file.name}.data")
        if others := external.other_files(model) - (set() if companion.is_symlink() else {companion.name}):
            raise distrust(file, f"reads the other files {listing(sorted(others))}")
    external.take_in(model, file.parent)
    for node in model.graph.node:
        if node.op_type in TREE_READERS:
            with suppress(NotExact):
                TREE_READERS[node.op_type](settings_of(node), None)
    new_session(model.SerializeToString())
    return model


def _xgboost(file: Path, trust: bool) -> Any:
    library, data = require_library("xgboost", "xgboost"), file.read_bytes()
    learner = (json.loads if data.lstrip(b"{ \t\r\n").startswith(b'"') else ubjson.loads)(data)["learner"]
    audit_xgboost(learner)
    with suppress(NotExact):
        if isinstance(form := xgboost.form_of(learner), Trees):
            form.check(int(learner["learner_model_param"]["num_feature"]))
    saved_by_class = "classifier" in learner["attributes"].get("scikit_learn", "")
    model = library.XGBClassifier(enable_categorical=True) if saved_by_class else library.Booster()
    model.load_model(bytearray(data))
    return model


def _lightgbm(file: Path, trust: bool) -> Any:
    library, text = require_library("lightgbm", "lightgbm"), file.read_text(encoding="utf-8")
    audit_lightgbm(text)
    with suppress(NotExact):
        lightgbm.form_of(text)
    # With this index LightGBM parses trees on several threads, where any error aborts the process.
    return library.Booster(model_str=re.sub(r"\ntree_sizes=.*", "", text, count=1))
