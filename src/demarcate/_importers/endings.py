"""The last step of a torch, Keras or ONNX network: from its outputs to a class."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any, Literal

import numpy as np

from demarcate._errors import NotExact
from demarcate._forms.classifier import Classifier, Form
from demarcate._forms.linear import Linear
from demarcate._forms.network import Network
from demarcate._importers.conversion import Output
from demarcate._importers.functions import from_outputs
from demarcate._importers.tensors import PADDING, Tensor, joined
from demarcate._types import Array, Rows

Squash = Literal["sigmoid", "softmax", "log_softmax"]


@dataclass(frozen=True, eq=False)
class Squashed:
    """The entries at `positions` of a sigmoid or softmax of `scores`. Nothing linear can follow.

    A softmax runs along the last axis of `scores`.
    """

    scores: Tensor
    operator: Squash
    positions: Array

    @classmethod
    def of(cls, scores: Tensor, operator: Squash, axis: int = -1) -> "Squashed":
        along = scores.take(np.moveaxis(scores.positions, axis, -1))
        return cls(along, operator, np.moveaxis(along.positions, -1, axis))

    @classmethod
    def joined(cls, parts: Sequence[Any], axis: int) -> "Squashed":
        if not all(isinstance(part, Squashed) for part in parts):
            raise next(part for part in parts if isinstance(part, Squashed)).refusal()
        return cls.of(joined([part.log_odds() for part in parts], axis), "sigmoid")

    @property
    def shape(self) -> tuple[int, ...]:
        return self.positions.shape

    def refusal(self) -> NotExact:
        return NotExact(f"the operator {self.operator} is not piecewise linear")

    def reshaped(self, shape: Sequence[int]) -> "Squashed":
        return replace(self, positions=self.positions.reshape(shape))

    def take(self, positions: Array) -> "Squashed":
        if (positions == PADDING).any():
            raise self.refusal()
        return replace(self, positions=self.positions.ravel()[positions])

    def subtracted_from(self, number: Any) -> "Squashed":
        """Two-class models often finish with (1 - p, p)."""
        if not np.all(number == 1) or np.size(number) > 1:
            raise self.refusal()
        return Squashed.of(self.log_odds() * -1.0, "sigmoid")

    def log_odds(self) -> Tensor:
        """The scores whose sigmoid these entries are."""
        if self.operator == "sigmoid":
            return self.scores.take(self.positions)
        if self.operator == "softmax" and self.scores.shape[-1] == 2:
            return self.scores.take(self.positions) - self.scores.take(self.positions ^ 1)
        raise self.refusal()

    def deciding_scores(self) -> Tensor:
        """Scores that pick the same class as these outputs of one row do, once they are rounded."""
        own, rivals = self.positions.ravel(), self.scores.shape[-1]
        if self.operator != "sigmoid" and rivals > 1 and np.array_equal(np.sort(own), np.arange(rivals)):
            return self.scores.take(own)  # the largest is never rounded into a tie with one that is far behind
        if self.operator != "sigmoid" and (rivals != 2 or len(own) > 1):
            raise NotExact(f"the outputs are not a whole {self.operator} over one row's classes")
        scores = self.log_odds().reshaped((1, len(own)))
        total = scores.sum([1], False)
        if len(own) == 1 or (len(own) == 2 and not total.varying.any() and not total.values.bias.any()):
            return scores
        raise NotExact("the class is the largest of several sigmoids, which tie where they round to 0 or 1")


def ending_of(outputs: Tensor | Squashed) -> Output:
    return "probability" if isinstance(outputs, Squashed) and outputs.operator != "log_softmax" else "logit"


def from_network(
    name: str, run: Callable[[Rows], Array], output: Output | None, ending: Output | None, form: Form, count: int | None
) -> Classifier:
    """`output` is what the user says that the outputs are, and `ending` what the last operator makes them."""
    classifier = from_outputs(name, run, output or ending, form, None if output == "label" else count)
    # The form's lead is the log-odds of a probability only if a sigmoid or softmax made that.
    return classifier if ending == "probability" else replace(classifier, lead_at=None)


def form_of(outputs: Tensor | Squashed, output: Output | None, batch: int = 1) -> Linear | Network:
    """The form that picks the largest of a row's outputs, or compares a lone one with 0 or 0.5, as `output` says."""
    if output == "label":
        raise NotExact("the network's outputs are taken as labels")
    if batch == 1 and len(outputs.shape) > 1 and outputs.shape[0] != 1:
        raise NotExact("the network does not give one row of outputs for each row")
    by_row = np.arange(np.prod(outputs.shape, dtype=int)).reshape(batch, -1)
    own = outputs.take(by_row[0])
    scores = own.deciding_scores() if isinstance(own, Squashed) else own
    whole = outputs.scores if isinstance(outputs, Squashed) else outputs
    if whole.varying.reshape(batch, -1)[1:].any():
        raise NotExact("the network combines the rows of a batch")
    lone = by_row.shape[1] == 1
    if lone and isinstance(own, Squashed) and output == "logit":
        raise NotExact(f"a {own.operator} is taken as a logit, so only its rounding to 0 gives the first class")
    form = scores.as_form()
    return form.cut_at(0.5) if lone and isinstance(own, Tensor) and output == "probability" else form
