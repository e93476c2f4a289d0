"""Calibrated, voting and stacking classifiers: what each method of theirs makes of their members' scores."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

import numpy as np
from sklearn.utils import check_array

from demarcate._errors import NotExact
from demarcate._forms.assembly import assemble, steps_for
from demarcate._forms.classifier import BlackBox, Form, ScoreKind, Threshold
from demarcate._forms.curves import Isotonic, Log, LogOdds, Rectifier, Sigmoid
from demarcate._forms.decisions import most_probable, past_threshold
from demarcate._forms.features import AFFINE, UNCHANGED, FeatureMap, Lineage, Transform
from demarcate._forms.linear import Duels, Linear
from demarcate._forms.network import Affine, Network
from demarcate._forms.signals import (
    ROUNDING,
    Bent,
    Judged,
    Member,
    Mix,
    Shares,
    Signal,
    Unknown,
    Vote,
    in_order,
    members_of,
    mix,
    stacked,
)
from demarcate._forms.trees import Trees
from demarcate._importers.conversion import Conversion, Request
from demarcate._importers.sklearn.links import FLOAT32_ROUNDING, decision_scores, probabilities, softmax
from demarcate._importers.sklearn.wrappers import convert_within
from demarcate._importers.trust import library_class
from demarcate._types import Array, Rows

_BLENDS = ("CalibratedClassifierCV", "VotingClassifier", "StackingClassifier")
_SCORERS: dict[ScoreKind, str] = {"probability": "predict_proba", "score": "decision_function"}
_FINEST_WEIGHT = 2.0**-10


def is_blend(model: Any) -> bool:
    """Bagged single trees are a forest, and no blend."""
    if (kind := _kind(model)) == "BaggingClassifier":
        return not hasattr(model.estimators_[0], "tree_")
    return kind in _BLENDS


def convert_blend(model: Any, request: Request) -> Conversion:
    reader = _Reader(request)
    scores = mix([(reader.read(model, "predict"), 1.0)])
    steps, outputs = steps_for(scores), {}
    for kind, method in _SCORERS.items():
        if scores.width == 1 and hasattr(model, method):
            with suppress(NotExact):
                outputs[kind] = reader.read(model, method)
    parts = list(reader.conversions.values())
    # A member that gets the rows as they are knows best how they must be given.
    shares_rows = not any(isinstance(step, _Chosen) for step in members_of(scores)[0].steps)
    return Conversion(
        assemble(scores, steps),
        steps,
        form_at=partial(_form_at, type(model).__name__, outputs, steps),
        columns=parts[0].columns if shares_rows else None,
        prepare=parts[0].prepare if shares_rows else None,
        epsilon=max(part.epsilon for part in parts),
    )


def _form_at(name: str, outputs: Mapping[ScoreKind, Signal], steps: tuple[Transform, ...], at: Threshold) -> Form:
    if at.kind in outputs:
        with suppress(NotExact):
            return assemble(_past(outputs[at.kind], at), steps)
    return BlackBox(f"this threshold on {name} has no exact form")


def _past(signal: Signal, at: Threshold) -> Mix:
    return past_threshold(signal, at.level, at.first, at.kind == "probability")


@dataclass(frozen=True, eq=False)
class _Chosen:
    """The columns that one member of a bagging gets, out of `width`."""

    positions: Array
    width: int

    def transform(self, rows: Rows) -> Rows:
        return check_array(rows, accept_sparse=["csr", "csc"], dtype=None, ensure_all_finite=False)[:, self.positions]

    def trace(self, lineage: Lineage) -> Lineage:
        return lineage.sized(self.width).select(self.positions)


@dataclass(frozen=True)
class _Reader:
    """Reads estimators that get the rows through `steps`. A stacker's final estimator gets `features` instead."""

    request: Request
    steps: tuple[Transform, ...] = ()
    features: Signal | None = None
    conversions: dict[int, Conversion] = field(default_factory=dict)

    def read(self, model: Any, method: str) -> Signal:
        """What the method gives: of two classes only the second's number, and for "predict" the scores that decide."""
        if not is_blend(model):
            return self._part(model, method)
        name = _kind(model)
        if np.ndim(model.classes_[0]):
            raise NotExact(f"{name} has several targets")
        if name == "StackingClassifier":
            return self._stacking(model, method)
        if name == "VotingClassifier" and model.voting == "hard":
            return self._hard_vote(model)
        if name == "CalibratedClassifierCV":
            shares = self._calibrated(model)
        else:
            shares = self._soft_vote(model) if name == "VotingClassifier" else self._bagged(model)
        return most_probable(shares) if method == "predict" else shares

    def _part(self, model: Any, method: str) -> Signal:
        """Any other estimator, or a wrapper, whose scorers are those of the estimator at its core."""
        if id(model) not in self.conversions:
            request = replace(self.request, steps=(*self.request.steps, *self.steps))
            self.conversions[id(model)] = convert_within(model, request if self.features is None else Request())
        whole = self.conversions[id(model)]
        assert whole.core is not None
        core, own = whole.core
        steps = (*self.steps, *whole.steps)
        if is_blend(core):
            inner = replace(self, steps=steps[: len(steps) - len(own.steps)])
            if method == "predict" and whole.threshold is not None:
                return _past(inner.read(core, _SCORERS[whole.threshold.kind]), whole.threshold)
            return inner.read(core, method)
        if method == "predict":
            return self._scores(core, whole, steps)
        link = probabilities if method == "predict_proba" else decision_scores
        return link(core, own, self._scores(core, own, steps))

    def _scores(self, model: Any, conversion: Conversion, steps: tuple[Transform, ...]) -> Signal:
        form, name = conversion.form, type(model).__name__
        if not isinstance(form, Linear | Duels | Trees | Network):
            raise NotExact(getattr(form, "reason", f"{name} has no exact form within another model"))
        if (classes := len(model.classes_)) < 2:
            raise NotExact(f"a {name} in it has seen one class only")
        if self.features is None:
            return Member(name, form, steps, _width(classes))
        return _applied(form, FeatureMap(steps), self.features)

    def _calibrated(self, model: Any) -> Signal:
        folds = [self._fold(fold) for fold in model.calibrated_classifiers_]
        return folds[0] if len(folds) == 1 else mix([(fold, 1 / len(folds)) for fold in folds])

    def _fold(self, fold: Any) -> Signal:
        member, calibrators = fold.estimator, fold.calibrators
        method = "decision_function" if hasattr(member, "decision_function") else "predict_proba"
        raw = self.read(member, method)
        error = _rounding(raw)
        if fold.method == "temperature":
            if len(member.classes_) != len(fold.classes):
                raise NotExact("a fold of its training lacked a class")
            beta = float(calibrators[0].beta_)
            if method == "predict_proba":
                return softmax(mix([(Bent(raw, LogOdds() if raw.width == 1 else Log(), error), beta)]), error)
            return softmax(mix([(raw, 2 * beta if raw.width == 1 else beta)]), error)
        rows = np.eye(raw.width)[: len(calibrators)]
        if fold.method == "sigmoid":
            slopes, offsets = np.array([(own.a_, own.b_) for own in calibrators], dtype=float).T
            shares: Signal = Bent(mix([(raw, -slopes[:, None] * rows)], -offsets), Sigmoid())
        elif fold.method == "isotonic":
            curves = [_isotonic(mix([(raw, row[None])]), own) for row, own in zip(rows, calibrators, strict=True)]
            shares = curves[0] if len(curves) == 1 else stacked(curves)
        else:
            raise NotExact(f"the calibration method {fold.method} is not known")
        if len(fold.classes) == 2:
            return shares
        if shares.width < len(fold.classes):  # the fold lacked a class
            places = np.searchsorted(fold.classes, member.classes_)[: shares.width]
            shares = mix([(shares, np.eye(len(fold.classes))[:, places])])
        return Shares(shares)

    def _soft_vote(self, model: Any) -> Signal:
        weights = _weights(model)
        shares = [self.read(member, "predict_proba") for member in model.estimators_]
        return mix(list(zip(shares, weights / weights.sum(), strict=True)))

    def _bagged(self, model: Any) -> Signal:
        """Each member sees its own choice of columns, and may have missed some classes."""
        classes, shares = len(model.classes_), []
        for member, columns in zip(model.estimators_, model.estimators_features_, strict=True):
            if not hasattr(member, "predict_proba"):
                raise NotExact(f"bagging is exact around models with probabilities, unlike {type(member).__name__}")
            own = replace(self, steps=(*self.steps, _Chosen(columns, model.n_features_in_))).read(
                member, "predict_proba"
            )
            places = np.eye(classes)[:, np.asarray(member.classes_, dtype=int)]
            if own.width == 1 and classes > 2:
                own = mix([(own, np.diff(places))], places[:, 0])
            shares.append(own if own.width in (1, classes) else mix([(own, places)]))
        return mix([(own, 1 / len(shares)) for own in shares])

    def _hard_vote(self, model: Any) -> Signal:
        classes, weights = len(model.classes_), _weights(model)
        if not all(np.array_equal(member.classes_, np.arange(classes)) for member in model.estimators_):
            raise NotExact("its members do not number the classes alike")
        tally = mix(list(zip(map(self._vote, model.estimators_), weights, strict=True)))
        # Where tallies add up without rounding, less than the finest weight gives each tie to the first class.
        nudge = 0.0 if (weights % _FINEST_WEIGHT).any() else _common_unit(weights) / 2
        if classes == 2:
            return mix([(tally, 2.0)], -weights.sum() - nudge)
        return mix([(tally, 1.0)], -nudge * np.arange(classes) / classes)

    def _vote(self, model: Any) -> Signal:
        """1 for the class that it predicts. A lone tree's vote is again a tree."""
        scores = self.read(model, "predict")
        if isinstance(scores, Member) and isinstance(tree := scores.form, Trees) and _is_lone(tree, scores.width):
            wins = tree.values > 0 if scores.width == 1 else np.eye(scores.width)[tree.values.argmax(axis=1)]
            return replace(scores, form=replace(tree, values=wins.astype(float), precision=0.0))
        return Vote(scores)

    def _stacking(self, model: Any, method: str) -> Signal:
        parts: list[Signal] = []
        for member, own in zip(model.estimators_, model.stack_method_, strict=True):
            if own == "predict":
                labels, vote = np.asarray(member.classes_, dtype=float), self._vote(member)
                two = vote.width == 1
                parts.append(mix([(vote, np.diff(labels)[None] if two else labels[None])], labels[0] * two))
            else:
                parts.append(self.read(member, own))
        if model.passthrough:
            parts.append(self._passed_through(model.n_features_in_))
        features = stacked(parts)
        try:
            return replace(self, steps=(), features=features).read(model.final_estimator_, method)
        except NotExact as reason:
            return Unknown(features, _width(len(model.classes_)), reason=f"in the final estimator, {reason}")

    def _passed_through(self, width: int) -> Signal:
        if self.features is not None:
            return _transformed(FeatureMap(self.steps), self.features)
        return Member("columns that are passed through", Linear(np.eye(width), np.zeros(width)), self.steps, width)


def _kind(model: Any) -> str | None:
    with suppress(NotExact):
        return library_class(model, "sklearn")
    return None


def _is_lone(trees: Trees, width: int) -> bool:
    """Whether a single leaf holds all the scores, so that nothing is rounded."""
    whole = len(trees.roots) == 1 and trees.values.shape[1] == width and not trees.base.any()
    return whole and trees.precision <= Trees.precision


def _width(classes: int) -> int:
    return 1 if classes == 2 else classes


def _weights(model: Any) -> Array:
    given = [1.0] * len(model.estimators) if model.weights is None else model.weights
    return np.array([weight for (_, own), weight in zip(model.estimators, given, strict=True) if own != "drop"], float)


def _common_unit(weights: Array) -> float:
    return float(np.gcd.reduce((weights / _FINEST_WEIGHT).astype(np.int64)) * _FINEST_WEIGHT)


def _rounding(signal: Signal) -> float:
    """What the library goes on in: float32, if any part of the signal was worked out in that."""
    coarse = any(getattr(part, "error", 0.0) >= FLOAT32_ROUNDING for part in in_order(signal))
    return FLOAT32_ROUNDING if coarse else ROUNDING


def _isotonic(source: Signal, calibrator: Any) -> Signal:
    x, y = calibrator.X_thresholds_, calibrator.y_thresholds_
    if (np.diff(y) < 0).any():
        raise NotExact("its isotonic calibration falls")
    return Bent(source, Isotonic(x.astype(float), y.astype(float)), FLOAT32_ROUNDING if x.itemsize < 8 else ROUNDING)


def _transformed(steps: FeatureMap, features: Signal) -> Signal:
    """The features after a final estimator's own steps, which must be affine."""
    lineage = steps.lineage(features.width)
    if (lineage.shapes > AFFINE).any():
        raise NotExact(f"{next(iter(lineage.blame.values()))} bends the members' outputs")
    if not steps.steps:
        return features
    origin, *ends = steps.inputs(np.eye(features.width + 1, features.width, -1))
    slopes = (np.array(ends) - origin).T
    return _affine([(features, slopes)], origin, exact=bool((lineage.shapes <= UNCHANGED).all()))


def _affine(terms: list[tuple[Signal, Array]], bias: Array, exact: bool = False) -> Mix:
    size = np.abs(np.column_stack([*(matrix for _, matrix in terms), bias])).sum(axis=1).max()
    return mix(terms, bias, 0.0 if exact else size * max(_rounding(source) for source, _ in terms))


def _applied(form: Linear | Duels | Trees | Network, steps: FeatureMap, features: Signal) -> Signal:
    """The scores of a final estimator."""
    sources = [_transformed(steps, features)]

    def of(affine: Affine) -> Mix:
        return _affine([(sources[source], matrix) for source, matrix in affine.terms.items()], affine.bias)

    if isinstance(form, Trees):
        if form.gap_band is not None or len(form.left_codes):
            raise NotExact("its trees take some values for gaps or categories")
        scores: Signal = Judged(sources[0], form)
    else:
        if isinstance(form, Duels) and form.ties == "margin":
            raise NotExact("ties are broken by margins")
        network = form if isinstance(form, Network) else form.as_network(np.empty((0, 0)))
        for layer in network.layers:
            z = of(layer.z)
            steps_up = (Vote(mix([(z, row[None])])) for row in np.eye(z.width))
            sources.append(stacked(list(steps_up)) if layer.steps else Bent(z, Rectifier()))
        scores = of(network.scores)
    return mix([(scores, np.array([[-1.0, 1.0]]))]) if scores.width == 2 else scores
