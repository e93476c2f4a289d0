"""Models and forms for the question of whether a class is predicted with at least some probability.

Each comes as a classifier with one class that means yes, so that engines need know nothing of probabilities.
"""

from collections.abc import Callable
from copy import deepcopy
from dataclasses import dataclass, replace
from functools import partial
from typing import Literal

import numpy as np

from demarcate._errors import InputError
from demarcate._forms.assembly import assemble
from demarcate._forms.classifier import BlackBox, Classifier, Form, Threshold, log_odds_of
from demarcate._forms.linear import Linear
from demarcate._forms.network import Network
from demarcate._forms.predictor import Predictor
from demarcate._forms.signals import Member, mix
from demarcate._forms.trees import Trees
from demarcate._tables.containers import count_rows
from demarcate._types import Array, Rows

_LEAST_PROBABILITY = 1e-45
_LINK_TOLERANCE = 2e-5


def probabilities(classifier: Classifier, rows: Rows) -> Array:
    """A column for each class."""
    given = np.asarray(classifier.ask(classifier.scorers["probability"], rows)).reshape(count_rows(rows), -1)
    return (np.hstack([1 - given, given]) if given.shape[1] == 1 else given).astype(float)


def probabilities_at(predictor: Predictor, values: Array) -> Array:
    classifier, batches = predictor.classifier, predictor.batches(len(values))
    parts = [probabilities(classifier, predictor.schema.rows(values[batch].copy())) for batch in batches]
    return np.vstack([np.empty((0, len(classifier.classes))), *parts])


def confident(predictor: Predictor, threshold: float | None) -> Predictor:
    """The model with one further class, for the rows whose own class falls short of the threshold."""
    classifier = predictor.classifier
    if threshold is None:
        return predictor
    if "probability" not in classifier.scorers:
        raise InputError(
            f"threshold is a probability, and {classifier.name} gives none. Leave it out, or use a model with "
            "predict_proba or a final sigmoid or softmax."
        )
    predict, form = partial(_confident_codes, classifier, threshold), BlackBox("it only confirms points")
    return _derived(predictor, predict, len(classifier.classes) + 1, form)


def _confident_codes(classifier: Classifier, threshold: float, rows: Rows) -> Array:
    codes, shares = classifier.codes(deepcopy(rows)), probabilities(classifier, rows)  # a pipeline may work in place
    return np.where(shares[np.arange(len(codes)), codes] >= threshold, codes, len(classifier.classes))


def _derived(predictor: Predictor, predict: Callable[[Rows], Array], classes: int, form: Form) -> Predictor:
    own = predictor.classifier
    plain = Classifier(own.name, predict, list(range(classes)), form, own.features, takes=own.takes)
    return replace(predictor, classifier=replace(plain, epsilon=own.epsilon))


@dataclass(frozen=True)
class Link:
    """Probabilities as `factor` times the form's scores, or as the softmax of that."""

    kind: Literal["share", "softmax"]
    factor: float

    @classmethod
    def of(cls, predictor: Predictor, values: Array) -> "Link | None":
        """The link that the model follows at all these rows, if one does."""
        form = predictor.classifier.form
        if not isinstance(form, Linear | Trees | Network):
            return None
        scores, shares = form.scores_of(predictor.inputs(values)), probabilities_at(predictor, values)
        sound = np.isfinite(scores).all(axis=1)
        scores, shares = scores[sound], shares[sound]
        if not len(scores):
            return None
        if (total := scores[0].sum()) > 0 and np.allclose(scores / total, shares, rtol=0, atol=_LINK_TOLERANCE):
            return cls("share", 1 / total)
        leads = scores - scores.max(axis=1, keepdims=True)
        for factor in (1.0, _steepness(leads, shares)):
            powers = np.exp(factor * leads)
            if np.allclose(powers / powers.sum(axis=1, keepdims=True), shares, rtol=_LINK_TOLERANCE * 10, atol=1e-7):
                return cls("softmax", factor)
        return None

    def scores_for(self, shares: Array) -> Array:
        """`factor` times the scores. Under a softmax, only their differences mean anything."""
        return shares if self.kind == "share" else np.log(np.maximum(shares, _LEAST_PROBABILITY))


def _steepness(leads: Array, shares: Array) -> float:
    """The factor that best turns leads into logarithms of odds."""
    known = (shares > 1e-6) & (leads < 0)
    odds = shares / shares.max(axis=1, keepdims=True)
    return abs(float(np.log(odds[known]) @ leads[known] / (leads[known] @ leads[known]))) if known.any() else 1.0


@dataclass(frozen=True, eq=False)
class Goal:
    """The class `code`, with a probability of at least `threshold`."""

    predictor: Predictor
    code: int
    threshold: float

    def as_black_box(self, reason: str) -> Predictor:
        searched = self._with_form(BlackBox(reason))
        differentiate = None if self.predictor.classifier.differentiate is None else self._differentiate
        guided = replace(searched.classifier, scorers={"score": self._excess}, differentiate=differentiate)
        return replace(searched, classifier=guided)

    def _differentiate(self, rows: Array) -> tuple[Array, Callable[[Array], Array]]:
        """The threshold's log-odds against the class's own, from the logits behind a softmax."""
        assert self.predictor.classifier.differentiate is not None
        logits, slopes_of = self.predictor.classifier.differentiate(rows)
        own = np.arange(logits.shape[1]) == self.code
        rivals = np.logaddexp.reduce(logits[:, ~own], axis=1, keepdims=True)
        scores = np.c_[np.full(len(rows), log_odds_of(max(self.threshold, 0.5))), logits[:, own] - rivals]
        along_logits = np.where(own, 1.0, -np.exp(np.minimum(logits - rivals, 0)))
        return scores, lambda weights: slopes_of(weights[:, 1:] * along_logits)

    def of_two_classes(self) -> Predictor | None:
        """With the form cut at the threshold, if the model says where that lies."""
        classifier, second = self.predictor.classifier, self.code == 1
        form = classifier.form
        if len(classifier.classes) != 2 or not isinstance(form, Linear | Trees | Network):
            return None
        if classifier.form_at is not None:
            if self.threshold > 0.5:
                form = classifier.form_at(Threshold("probability", self.threshold, first=not second))
        elif classifier.lead_at is not None:
            lead = classifier.lead_at(self.threshold if second else 1 - self.threshold)
            form = form.cut_at(lead) if (lead > 0) == second else form
        else:
            return None
        return self._with_form(form, as_code=self.code)

    def conditions(self, link: Link) -> Array:
        """Rows of weights on the link's scores, each with a constant, whose sums must not be negative.

        For shares they are all that it takes. Under a softmax the class must lead each rival alone by the log
        odds of the threshold, which for several rivals is not yet enough.
        """
        unit = np.eye(len(self.predictor.classifier.classes))
        leads = unit[self.code] - np.delete(unit, self.code, axis=0)
        if link.kind == "softmax":
            return np.column_stack([leads, np.full(len(leads), -max(log_odds_of(self.threshold), 0.0))])
        share = np.r_[unit[self.code], -self.threshold][None]
        return share if self.threshold > 0.5 else np.vstack([share, np.pad(leads, [(0, 0), (0, 1)])])

    def tangent(self, shares: Array) -> Array:
        """A further condition under a softmax, which is exact wherever the rivals have these proportions.

        For any weights w on the rivals, log Σ exp(s) ≥ w·s − w·log w, with equality where w is their softmax.
        """
        rivals = np.maximum(shares, _LEAST_PROBABILITY)
        rivals[self.code] = 0.0
        weights = rivals / rivals.sum()
        entropy = -weights[weights > 0] @ np.log(weights[weights > 0])
        return np.r_[np.eye(len(shares))[self.code] - weights, -entropy - log_odds_of(self.threshold)]

    def under(self, link: Link, conditions: Array) -> Predictor:
        """A class for breaking each of the conditions, and a last one for meeting them all."""
        classifier, form = self.predictor.classifier, self.predictor.classifier.form
        assert isinstance(form, Linear | Trees | Network)
        # Each class scores minus its condition, and the last one zero. Of two classes, forms take only the lead.
        scores = conditions if len(conditions) == 1 else np.vstack([-conditions, 0 * conditions[0]])
        weights = link.factor * (scores[:, 1:2] if len(classifier.classes) == 2 else scores[:, :-1])
        signal = mix([(Member(classifier.name, form, (), weights.shape[1]), weights)], scores[:, -1], self._rounding)
        derived = _derived(
            self.predictor, partial(self._broken, link, conditions), len(conditions) + 1, assemble(signal, ())
        )
        return replace(derived, classifier=replace(derived.classifier, epsilon=self._rounding))

    @property
    def _rounding(self) -> float:
        """Near 0 and 1, the rounding of a probability is a larger one of its score."""
        return self.predictor.classifier.epsilon / min(self.threshold, 1 - self.threshold)

    def _with_form(self, form: Form, as_code: int = 1) -> Predictor:
        derived = _derived(self.predictor, partial(self._answers, as_code), 2, form)
        return replace(derived, classifier=replace(derived.classifier, epsilon=self._rounding))

    def _answers(self, yes: int, rows: Rows) -> Array:
        return np.where(_confident_codes(self.predictor.classifier, self.threshold, rows) == self.code, yes, 1 - yes)

    def _excess(self, rows: Rows) -> Array:
        return probabilities(self.predictor.classifier, rows)[:, self.code] - self.threshold

    def _broken(self, link: Link, conditions: Array, rows: Rows) -> Array:
        classifier = self.predictor.classifier
        predicted = classifier.codes(deepcopy(rows)) == self.code
        sums = link.scores_for(probabilities(classifier, rows)) @ conditions[:, :-1].T + conditions[:, -1]
        return np.where(predicted & (sums.min(axis=1) >= 0), len(conditions), sums.argmin(axis=1))
