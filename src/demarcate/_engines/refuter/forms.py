"""Attack the claim under all others: that a form decides as the model does."""

import numpy as np

from demarcate._errors import NotExact
from demarcate._forms.predictor import Predictor
from demarcate._types import Array

MOST_REFERENCE_ROWS = 256
_ROUNDING = 1e-4


def shortfalls(predictor: Predictor, values: Array, codes: Array) -> Array:
    """How far the form puts each row's class in `codes` behind its own winner, relative to the size of the scores.

    It is NaN for a form without scores, which neither accuses that form nor excuses it.
    """
    if (scores_of := getattr(predictor.classifier.form, "scores_of", None)) is None:
        return np.full(len(values), np.nan)
    scores = scores_of(predictor.inputs(values))
    return np.asarray((scores.max(axis=1) - scores[np.arange(len(scores)), codes]) / (1 + np.abs(scores).max(axis=1)))


def misjudges(predictor: Predictor, values: Array, codes: Array) -> Array:
    """Marks the rows to which the form, by more than rounding, gives another class than the model's `codes`."""
    return shortfalls(predictor, values, codes) > _ROUNDING


def disagreement(predictor: Predictor, where: str = "") -> NotExact:
    return NotExact(f"{predictor.classifier.name}'s predict disagrees with its parameters{where}")


def require_agreement(predictor: Predictor, values: Array, codes: Array) -> None:
    """Raise NotExact if the form misjudges reference rows. Each class in `codes` has its share of those tried."""
    rows = from_every_class(codes, MOST_REFERENCE_ROWS)
    if misjudges(predictor, values[rows], codes[rows]).any():
        raise disagreement(predictor)


def from_every_class(codes: Array, most: int) -> Array:
    """At most `most` positions, taken from the classes in turn and from all over each."""
    shuffled = np.random.default_rng(0).permutation(len(codes))
    grouped = shuffled[np.argsort(codes[shuffled], kind="stable")]
    turn = np.arange(len(codes)) - np.searchsorted(codes[grouped], codes[grouped])
    return grouped[np.argsort(turn, kind="stable")[:most]]
