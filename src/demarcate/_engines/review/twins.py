"""Two decisions as one, so that a question about them becomes a search for a class."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from demarcate._engines.review.questions import Question
from demarcate._forms.predictor import Predictor
from demarcate._types import Array

SHOWN = 1


@dataclass(frozen=True, eq=False)
class Twin(Predictor):
    """Gives a row the class SHOWN if it and its copy with the `pins` set show what is asked about, and else 0."""

    question: Question
    pins: Mapping[int, float]

    @classmethod
    def of(cls, question: Question, pins: Mapping[int, float]) -> "Twin":
        first = question.predictors[0]
        return cls(first.classifier, first.schema, first.lineage, question, pins)

    def pinned(self, values: Array) -> Array:
        copies = values.copy()
        copies[..., list(self.pins)] = list(self.pins.values())
        return copies

    def pair(self, row: Array) -> Array:
        return np.array([row, self.pinned(row)])

    def codes(self, values: Array) -> Array:
        first, second = self.question.predictors
        return self.question.shown_by(first.codes(values), second.codes(self.pinned(values))) * SHOWN
