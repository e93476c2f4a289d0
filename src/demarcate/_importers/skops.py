"""skops files. Without trust, a file may hold what skops itself trusts and the exact names listed here."""

import gc
import io
import json
import zipfile
from collections.abc import Iterator
from pathlib import Path
from types import FunctionType, ModuleType
from typing import Any

import numpy as np

from demarcate._errors import listing, require_library
from demarcate._importers.audits import audit_sklearn, distrust

# Each of these only computes with what it is given. skops calls some of the names in a file, depending on the
# loader that the file asks for, so a name is allowed under one loader alone.
_ALLOWED_BY_LOADER = {
    "ObjectNode": {
        "demarcate._learn.perceptron": "Perceptron",
        "demarcate._learn.perceptron_run": "Scaling",
        "sklearn.calibration": "_CalibratedClassifier _SigmoidCalibration _TemperatureScaling",
        "sklearn.compose._column_transformer": "_RemainderColsList make_column_selector",
        "sklearn.ensemble._hist_gradient_boosting.binning": "_BinMapper",
        "sklearn.ensemble._hist_gradient_boosting.predictor": "TreePredictor",
        "sklearn._loss.link": "HalfLogitLink IdentityLink Interval LogitLink MultinomialLogit",
        "sklearn._loss.loss": "ExponentialLoss HalfBinomialLoss HalfMultinomialLoss HalfSquaredError",
        "sklearn.gaussian_process._gpc": "_BinaryGaussianProcessClassifierLaplace",
        "sklearn.gaussian_process.kernels": (
            "ConstantKernel DotProduct ExpSineSquared Exponentiation Matern Product RBF RationalQuadratic Sum "
            "WhiteKernel"
        ),
        "sklearn.impute._iterative": "IterativeImputer",
        "sklearn.metrics._dist_metrics": (
            "ChebyshevDistance64 EuclideanDistance64 ManhattanDistance64 MinkowskiDistance64"
        ),
        "sklearn.metrics._scorer": "_CurveScorer _MultimetricScorer _PassthroughScorer _Scorer",
        "sklearn.model_selection._search_successive_halving": "HalvingGridSearchCV HalvingRandomSearchCV",
        "sklearn.model_selection._split": (
            "GroupKFold GroupShuffleSplit KFold LeaveOneGroupOut LeaveOneOut PredefinedSplit RepeatedKFold "
            "RepeatedStratifiedKFold ShuffleSplit StratifiedGroupKFold StratifiedKFold StratifiedShuffleSplit "
            "TimeSeriesSplit"
        ),
        "sklearn.neighbors._ball_tree": "BallTree",
        "sklearn.neighbors._kd_tree": "KDTree",
        "sklearn.neural_network._stochastic_optimizers": "AdamOptimizer SGDOptimizer",
        "sklearn.utils._metadata_requests": "MetadataRequest MethodMetadataRequest",
    },
    "FunctionNode": {
        "numpy": "mean median",
        "sklearn.feature_selection._mutual_info": "mutual_info_classif",
        "sklearn.feature_selection._univariate_selection": "chi2 f_classif",
        "sklearn.metrics._classification": (
            "accuracy_score balanced_accuracy_score brier_score_loss cohen_kappa_score f1_score fbeta_score "
            "jaccard_score log_loss matthews_corrcoef precision_score recall_score"
        ),
        "sklearn.metrics._ranking": "average_precision_score roc_auc_score top_k_accuracy_score",
        "sklearn.utils.validation": "check_array",
    },
    "TypeNode": {
        "builtins": "object",
        "numpy": "floating integer number",
        "sklearn.model_selection._split": "KFold StratifiedKFold",
    },
    "DictNode": {"sklearn.utils._bunch": "Bunch"},
    "DTypeNode": {"numpy": "dtype"},
    "PartialNode": {"functools": "partial"},
    "TreeNode": {"sklearn.tree._tree": "Tree"},
    "TupleNode": {"sklearn.impute._iterative": "_ImputerTriplet"},
}
_ALLOWED = {
    (loader, f"{module}.{name}")
    for loader, modules in _ALLOWED_BY_LOADER.items()
    for module, names in modules.items()
    for name in names.split()
}
# Histogram boosting on categories needs this one. Any other partial could fix the arguments of a call.
_ALLOWED_PARTIAL = ("FunctionNode", "sklearn.utils.validation.check_array")

# scikit-learn calls whichever method these settings name.
_METHOD_SETTINGS = ("response_method", "_response_method", "stack_method_", "chain_method_")
_METHODS = ("auto", "drop", "decision_function", "predict", "predict_log_proba", "predict_proba")


def load_skops(file: Path, trust: bool) -> Any:
    skops, data = require_library("skops.io", "skops"), file.read_bytes()
    unusual = skops.get_untrusted_types(data=data)
    if not trust and (refused := _refused(data, unusual)):
        raise distrust(file, f"holds {listing(refused)}, which could run code or crash when loaded")
    model = skops.loads(data, trusted=unusual)
    for part, owner in _parts(model):
        if not trust and hasattr(part, "__dict__"):
            _confine(file, vars(part), hasattr(type(part), "build_analyzer"))
        audit_sklearn(part, owner)
    return model


def _refused(data: bytes, unusual: list[str]) -> list[str]:
    """Those of the names that skops does not trust which are not allowed either, as this file uses them."""
    nodes = list(_nodes(json.loads(zipfile.ZipFile(io.BytesIO(data)).read("schema.json"))))
    nodes = [node for node in nodes if node["__loader__"] != "CachedNode"]
    refused = set(unusual) - {name for _, name in _ALLOWED}
    kinds: dict[Any, tuple[str, str]] = {}
    for node in nodes:
        loader, name = kind = _kind(node)
        if node.get("__id__") and kinds.setdefault(node["__id__"], kind) != kind:
            raise ValueError("two different objects share one id")
        if name in unusual and kind not in _ALLOWED:
            refused.add(name)
        if loader == "PartialNode" and _kind(node["content"]["func"]) != _ALLOWED_PARTIAL:
            refused.add(name)
    return sorted(refused)


def _kind(node: dict[str, Any]) -> tuple[str, str]:
    return node["__loader__"], f"{node['__module__']}.{node['__class__']}"


def _nodes(value: Any) -> Iterator[dict[str, Any]]:
    if isinstance(value, dict) and isinstance(value.get("__loader__"), str):
        yield value
    for each in value.values() if isinstance(value, dict) else value if isinstance(value, list) else ():
        yield from _nodes(each)


def _confine(file: Path, settings: dict[str, Any], is_vectoriser: bool) -> None:
    """Harmless classes have a few settings that reach files or other code."""
    if is_vectoriser and "input" in settings and not _is_among(settings["input"], ("content",)):
        raise distrust(file, f"holds a vectoriser with input={settings['input']!r}, which opens the files in a table")
    for name in settings.keys() & _METHOD_SETTINGS:
        for method in settings[name] if isinstance(settings[name], list | tuple) else [settings[name]]:
            if not _is_among(method, _METHODS):
                raise distrust(file, f"calls the method {method!r}, which could run code")
    if "memory" in settings:  # a folder of pickles, which only fitting would read
        settings["memory"] = None


def _is_among(value: Any, words: tuple[str, ...]) -> bool:
    return isinstance(value, str) and value in words


def _parts(model: Any) -> Iterator[tuple[Any, Any]]:
    """Every object that a loaded model refers to, once for each estimator that is the nearest around it."""
    waiting, seen = [(model, None)], {}
    while waiting:
        part, owner = waiting.pop()
        if (id(part), id(owner)) in seen or isinstance(part, str | int | float | type | FunctionType | ModuleType):
            continue
        seen[id(part), id(owner)] = part
        yield part, owner
        inner = gc.get_referents(part)
        if isinstance(part, np.ndarray) and part.dtype == object:
            inner.extend(np.asarray(part).flat)
        around = part if hasattr(type(part), "get_params") else owner
        waiting.extend((each, around) for each in inner)
