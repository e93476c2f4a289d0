"""The shape of the map that each of scikit-learn's transformers makes."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from sklearn.utils import check_array

from demarcate._errors import NotExact
from demarcate._forms.features import AFFINE, MONOTONE, OPAQUE, Lineage
from demarcate._importers.trust import library_class
from demarcate._tables.schema import is_gap
from demarcate._types import Rows

_INCREASING = (np.log, np.log1p, np.log2, np.log10, np.sqrt, np.cbrt, np.exp, np.expm1, np.tanh, np.arcsinh)


@dataclass(frozen=True, eq=False)
class Transformer:
    fitted: Any

    def transform(self, rows: Rows) -> Rows:
        return self.fitted.transform(rows)

    def trace(self, lineage: Lineage) -> Lineage:
        return trace(self.fitted, lineage)


def trace(step: Any, lineage: Lineage) -> Lineage:
    if step in (None, "passthrough"):
        return lineage
    try:
        kind = library_class(step, "sklearn")
        if hasattr(step, "n_features_in_"):
            lineage = lineage.sized(step.n_features_in_)
        if hasattr(step, "get_support"):
            return lineage.select(step.get_support())
        return _RULES[kind](step, lineage)
    except (NotExact, KeyError, AttributeError):  # an unknown step, or a release with other internals
        return _opaque(step, lineage)


def _name(step: Any) -> str:
    return type(step).__name__


def _opaque(step: Any, lineage: Lineage) -> Lineage:
    return lineage.mixed(OPAQUE, _name(step))


def _scaler(step: Any, lineage: Lineage) -> Lineage:
    return lineage.bent(MONOTONE if getattr(step, "clip", False) else AFFINE, _name(step))


def _monotone(step: Any, lineage: Lineage) -> Lineage:
    return lineage.bent(MONOTONE, _name(step))


def _projection(step: Any, lineage: Lineage) -> Lineage:
    return lineage.mixed(AFFINE, _name(step))


def _function(step: Any, lineage: Lineage) -> Lineage:
    if step.func is None or getattr(step.func, "func", None) is check_array:
        return lineage
    return _monotone(step, lineage) if any(step.func is known for known in _INCREASING) else _opaque(step, lineage)


def _bins(step: Any, lineage: Lineage) -> Lineage:
    if step.encode == "ordinal":
        return _monotone(step, lineage)
    return lineage.select(np.repeat(np.arange(len(step.n_bins_)), step.n_bins_)).bent(OPAQUE, _name(step))


def _imputer(step: Any, lineage: Lineage) -> Lineage:
    """Present values pass unchanged, and an indicator of gaps is constant while they move."""
    if not is_gap(step.missing_values):
        lineage = lineage.bent(OPAQUE, f"{_name(step)}(missing_values={step.missing_values!r})")
    names = list(getattr(step, "feature_names_in_", [f"x{i}" for i in range(step.n_features_in_)]))
    flagged = step.indicator_.features_ if step.add_indicator else []
    outputs = step.get_feature_names_out(names)
    kept = lineage.select(np.isin(names, outputs[: len(outputs) - len(flagged)]))
    flags = lineage.select(np.array(flagged, dtype=int)).bent(AFFINE, _name(step))
    filled = Lineage.side_by_side([kept, flags])
    if getattr(step, "strategy", None) == "constant":
        filled = replace(filled, fillers=filled.fillers | {v for v in step.statistics_ if isinstance(v, str)})
    return filled if _name(step) == "SimpleImputer" else replace(filled, mixes_gaps=True)


def _one_hot(step: Any, lineage: Lineage) -> Lineage:
    sources = np.repeat(np.arange(len(step.categories_)), step._n_features_outs)
    return lineage.with_categories(step.categories_).select(sources).bent(OPAQUE, _name(step))


def _ordinal(step: Any, lineage: Lineage) -> Lineage:
    return lineage.with_categories(step.categories_).bent(OPAQUE, _name(step))


def _target(step: Any, lineage: Lineage) -> Lineage:
    inputs = len(step.categories_)
    return _ordinal(step, lineage).select(np.repeat(np.arange(inputs), len(step.encodings_) // inputs))


def _pipeline(step: Any, lineage: Lineage) -> Lineage:
    for _, inner in step.steps:
        lineage = trace(inner, lineage)
    return lineage


def _columns(step: Any, lineage: Lineage) -> Lineage:
    parts = []
    for name, inner, _ in step.transformers_:
        outputs = step.output_indices_[name]
        if outputs.stop > outputs.start:
            part = trace(inner, lineage.select(step._transformer_to_input_indices[name]))
            if name in (step.transformer_weights or {}):
                part = part.bent(AFFINE, _name(step))
            parts.append(part.sized(outputs.stop - outputs.start))
    return Lineage.side_by_side(parts)


def _union(step: Any, lineage: Lineage) -> Lineage:
    members = [inner for _, inner in step.transformer_list if inner != "drop"]
    parts = [trace(inner, lineage).sized(len(inner.get_feature_names_out())) for inner in members]
    return Lineage.side_by_side(parts).bent(AFFINE, _name(step))


_RULES: dict[str, Callable[[Any, Lineage], Lineage]] = {
    **dict.fromkeys(["StandardScaler", "RobustScaler", "MinMaxScaler", "MaxAbsScaler"], _scaler),
    **dict.fromkeys(["QuantileTransformer", "PowerTransformer", "Binarizer"], _monotone),
    **dict.fromkeys(["SimpleImputer", "KNNImputer", "IterativeImputer"], _imputer),
    **dict.fromkeys(["PCA", "IncrementalPCA", "TruncatedSVD", "FastICA", "FactorAnalysis"], _projection),
    **dict.fromkeys(["LinearDiscriminantAnalysis", "NeighborhoodComponentsAnalysis"], _projection),
    **dict.fromkeys(["GaussianRandomProjection", "SparseRandomProjection"], _projection),
    "FunctionTransformer": _function,
    "KBinsDiscretizer": _bins,
    "OneHotEncoder": _one_hot,
    "OrdinalEncoder": _ordinal,
    "TargetEncoder": _target,
    "FrozenEstimator": lambda step, lineage: trace(step.estimator, lineage),
    "Pipeline": _pipeline,
    "ColumnTransformer": _columns,
    "FeatureUnion": _union,
}
