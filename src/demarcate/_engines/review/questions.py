"""What the verbs `flips`, `monotone` and `diff` ask about a whole domain, and what an engine answers."""

from dataclasses import dataclass
from pkgutil import resolve_name
from typing import Literal

import numpy as np

from demarcate._engines.nearest.clock import Clock
from demarcate._errors import NotExact
from demarcate._forms.moves import ANY_OTHER, Moves
from demarcate._forms.predictor import Predictor
from demarcate._types import Array

Kind = Literal["flips", "monotone", "diff"]

_ENGINES: tuple[str, ...] = (
    "trees:settle_trees",
    "linear:settle_linear",
    "search:search",
)
"""Tried in turn, as "module:function". Each takes a Question, and gives a Verdict or raises NotExact."""


@dataclass(frozen=True, eq=False)
class Question:
    """Are there two rows of the domain, without gaps, that show the thing?

    - flips: they differ only in `columns`, and get different classes.
    - monotone: the second lies further in `direction` (1 or -1) along the one column, and has lost the class `target`.
    - diff: they are the same row, and the two predictors give it different classes.

    `predictors` judge the first and the second row, and are the same object unless the kind is diff. Their schemas have
    the same columns, with one-hot groups folded, and their classes have the same codes.
    `moves` holds the domain: `moves.box(row)` and `moves.allowed` give the values that a real row may take.
    `values` are some real rows without gaps, and `codes` has a row of their classes for each predictor.
    """

    kind: Kind
    predictors: tuple[Predictor, Predictor]
    moves: Moves
    values: Array
    codes: Array
    clock: Clock
    columns: tuple[int, ...] = ()
    target: int = ANY_OTHER
    direction: int = 0

    def shown_by(self, first: Array, second: Array) -> Array:
        """Whether two rows with these classes show the thing."""
        return np.asarray(
            (first == self.target) & (second != self.target) if self.kind == "monotone" else first != second
        )


@dataclass(frozen=True, eq=False)
class Verdict:
    """`holds` is True if no two rows show it, False with the two in `witness`, and None with the `reason` why not."""

    holds: bool | None
    witness: Array | None = None
    reason: str | None = None


def settle(question: Question) -> Verdict:
    """By the first engine that takes the question. One that is meant for other forms refuses without words."""
    reason = None
    for name in _ENGINES:
        try:
            verdict: Verdict = resolve_name(f"{__package__}.{name}")(question)
        except NotExact as refusal:
            reason = reason or str(refusal) or None
        else:
            return verdict if verdict.holds is not None else Verdict(None, reason=reason or verdict.reason)
    return Verdict(None, reason=reason or "there is no method for this model")
