"""The shape of the map that each of scikit-learn's transformers makes."""

import re
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from sklearn.utils import _safe_indexing, check_array

from demarcate._errors import NotExact
from demarcate._forms.features import AFFINE, MONOTONE, OPAQUE, Lineage, Vocabulary
from demarcate._importers.conversion import reading_internals
from demarcate._importers.registry import tracer_for
from demarcate._importers.trust import library_class
from demarcate._tables.columns import is_gap
from demarcate._tables.labels import plain_values
from demarcate._tables.times import Timing
from demarcate._types import Array, Rows

_UNDEFINED_BELOW = (np.log, np.log1p, np.log2, np.log10, np.sqrt)
_INCREASING = (*_UNDEFINED_BELOW, np.cbrt, np.exp, np.expm1, np.tanh, np.arcsinh)
_WORD_FOR_A_GAP = re.compile(r".*missing.*|n/?a|nan|null|", re.IGNORECASE)
"""Another filler, such as "other", may be a true category as well."""


@dataclass(frozen=True, eq=False)
class Transformer:
    fitted: Any

    def transform(self, rows: Rows) -> Rows:
        return rows if self.fitted in (None, "passthrough") else self.fitted.transform(rows)

    def trace(self, lineage: Lineage) -> Lineage:
        return trace(self.fitted, lineage)


@dataclass(frozen=True, eq=False)
class _Selection:
    """The inputs that one branch of a ColumnTransformer gets. With `alone`, it gets a vector."""

    positions: list[int]
    alone: bool

    def transform(self, rows: Rows) -> Rows:
        return _safe_indexing(rows, self.positions[0] if self.alone else self.positions, axis=1)

    def trace(self, lineage: Lineage) -> Lineage:
        return lineage.select(self.positions)


def trace(step: Any, lineage: Lineage) -> Lineage:
    if step in (None, "passthrough"):
        return lineage
    try:
        with reading_internals():
            return tracer_for(step)(step, lineage)
    except NotExact:
        return _opaque(step, lineage)


def trace_transformer(step: Any, lineage: Lineage) -> Lineage:
    kind = library_class(step, "sklearn")
    if hasattr(step, "n_features_in_"):
        lineage = lineage.sized(step.n_features_in_)
    if hasattr(step, "get_support"):
        return lineage.select(step.get_support())
    return _RULES.get(kind, _opaque)(step, lineage)


def _name(step: Any) -> str:
    return type(step).__name__


def _opaque(step: Any, lineage: Lineage) -> Lineage:
    return replace(lineage.mixed(OPAQUE, _name(step)), makes_gaps=True)


def _scaler(step: Any, lineage: Lineage) -> Lineage:
    return lineage.bent(MONOTONE if getattr(step, "clip", False) else AFFINE, _name(step))


def _monotone(step: Any, lineage: Lineage) -> Lineage:
    return lineage.bent(MONOTONE, _name(step))


def _projection(step: Any, lineage: Lineage) -> Lineage:
    return lineage.mixed(AFFINE, _name(step))


def _term_weights(step: Any, lineage: Lineage) -> Lineage:
    """A norm divides each count by a function of all the others."""
    if step.norm is not None or step.sublinear_tf:
        return _opaque(step, lineage)
    return lineage.bent(AFFINE, _name(step))


def _quantiles(step: Any, lineage: Lineage) -> Lineage:
    """The absent cells of a sparse matrix stay zero, whatever their rank."""
    return replace(_monotone(step, lineage), dense_only=(*lineage.dense_only, lineage.route))


def column_in_days(frame: Rows) -> Array:
    """A pandas frame's one column of dates or durations in days: a function for pipelines, whose shape is known."""
    return Timing.read(frame.iloc[:, 0].values)[1][:, None]


def _function(step: Any, lineage: Lineage) -> Lineage:
    if step.func is None or (_only_checks(step.func) and not step.kw_args):
        return lineage
    if step.func is column_in_days:
        return lineage.bent(AFFINE, _name(step))
    if step.kw_args or not any(step.func is known for known in _INCREASING):
        return _opaque(step, lineage)
    return replace(_monotone(step, lineage), makes_gaps=lineage.makes_gaps or step.func in _UNDEFINED_BELOW)


def _only_checks(function: Any) -> bool:
    """As in the preprocessor of histogram boosting."""
    return getattr(function, "func", None) is check_array and function.keywords.get("dtype") in (None, [np.float64])


def _bins(step: Any, lineage: Lineage) -> Lineage:
    if step.encode == "ordinal":
        return _monotone(step, lineage)
    return lineage.select(np.repeat(np.arange(len(step.n_bins_)), step.n_bins_)).bent(OPAQUE, _name(step))


def _imputer(step: Any, lineage: Lineage) -> Lineage:
    """Present values pass unchanged, and an indicator of gaps is constant while they move."""
    alone = library_class(step, "sklearn") == "SimpleImputer"
    if not alone and (lineage.makes_gaps or not is_gap(step.missing_values)):  # gaps that the rows do not show
        return _opaque(step, lineage)
    if lineage.makes_gaps:  # where a logarithm is undefined, the filling breaks its order
        lineage = replace(lineage, shapes=np.where(lineage.shapes == MONOTONE, np.int8(OPAQUE), lineage.shapes))
    if not is_gap(step.missing_values):
        lineage = lineage.bent(OPAQUE, f"{_name(step)}(missing_values={step.missing_values!r})")
    names = list(getattr(step, "feature_names_in_", [f"x{i}" for i in range(step.n_features_in_)]))
    flagged = step.indicator_.features_ if step.add_indicator else []
    outputs = step.get_feature_names_out(names)
    kept = lineage.select(np.isin(names, outputs[: len(outputs) - len(flagged)]))
    flags = lineage.select(np.array(flagged, dtype=int)).bent(AFFINE, _name(step))
    filled = Lineage.side_by_side([kept, replace(flags, sealed=np.ones(len(flagged), dtype=bool))])
    if getattr(step, "strategy", None) == "constant":
        words = {word for word in step.statistics_ if isinstance(word, str) and _WORD_FOR_A_GAP.fullmatch(word)}
        filled = replace(filled, fillers=filled.fillers | words)
    return replace(filled, mixes_gaps=filled.mixes_gaps or not alone)


def _one_hot(step: Any, lineage: Lineage) -> Lineage:
    sources = np.repeat(np.arange(len(step.categories_)), step._n_features_outs)
    return _ordinal(step, lineage).select(sources)


def _ordinal(step: Any, lineage: Lineage) -> Lineage:
    """A list of categories that was given by hand may leave out some that training met."""
    lenient = not isinstance(step.categories, str) and getattr(step, "handle_unknown", None) != "error"
    vocabularies = (Vocabulary(_name(step), plain_values(words), open=lenient) for words in step.categories_)
    to_gap = getattr(step, "handle_unknown", None) == "use_encoded_value" and is_gap(step.unknown_value)
    return replace(lineage.encoded(dict(enumerate(vocabularies))), makes_gaps=lineage.makes_gaps or to_gap)


def _target(step: Any, lineage: Lineage) -> Lineage:
    inputs = len(step.categories_)
    return _ordinal(step, lineage).select(np.repeat(np.arange(inputs), len(step.encodings_) // inputs))


def _pipeline(step: Any, lineage: Lineage) -> Lineage:
    for _, inner in step.steps:
        lineage = lineage.through(Transformer(inner))
    return lineage


def _columns(step: Any, lineage: Lineage) -> Lineage:
    parts = []
    for name, inner, columns in step.transformers_:
        outputs = step.output_indices_[name]
        if outputs.stop > outputs.start:
            selection = _Selection(step._transformer_to_input_indices[name], np.isscalar(columns))
            part = trace(inner, lineage.through(selection))
            if name in (step.transformer_weights or {}):
                part = part.bent(AFFINE, _name(step))
            parts.append(part.sized(outputs.stop - outputs.start))
    return Lineage.side_by_side(parts)


def _union(step: Any, lineage: Lineage) -> Lineage:
    members = [inner for _, inner in step.transformer_list if inner != "drop"]
    parts = [trace(inner, lineage).sized(_outputs(inner)) for inner in members]
    return Lineage.side_by_side(parts).bent(AFFINE, _name(step))


def _outputs(step: Any) -> int:
    try:
        return len(step.get_feature_names_out())
    except AttributeError:  # also from a pipeline, for any of its steps
        raise NotExact(f"{_name(step)} does not count its outputs") from None


_RULES: dict[str, Callable[[Any, Lineage], Lineage]] = {
    **dict.fromkeys(["StandardScaler", "RobustScaler", "MinMaxScaler", "MaxAbsScaler"], _scaler),
    **dict.fromkeys(["PowerTransformer", "Binarizer"], _monotone),
    **dict.fromkeys(["SimpleImputer", "KNNImputer", "IterativeImputer"], _imputer),
    **dict.fromkeys(["PCA", "IncrementalPCA", "TruncatedSVD", "FastICA", "FactorAnalysis"], _projection),
    **dict.fromkeys(["LinearDiscriminantAnalysis", "NeighborhoodComponentsAnalysis"], _projection),
    **dict.fromkeys(["GaussianRandomProjection", "SparseRandomProjection"], _projection),
    "TfidfTransformer": _term_weights,
    "QuantileTransformer": _quantiles,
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
