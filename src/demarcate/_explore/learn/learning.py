"""The perceptron's updates, and whether they will end, as far as that is proved."""

from collections.abc import Sequence
from dataclasses import replace
from fractions import Fraction
from itertools import islice

import numpy as np

from demarcate._explore.learn.state import MOST_STEPS
from demarcate._learn.perceptron import Perceptron
from demarcate._learn.perceptron_run import Step
from demarcate._types import Array

_BIAS_COLUMNS = (99, 14, 1, 1)
"""With the perceptron's own 1, their squares add up to 100², so the bias keeps its weight among hundredths."""


def first_updates(X: Array, signs: Array, seed: int) -> list[Step]:
    """Drawn points are counted in whole hundredths, so that a score which is 0 on paper is 0 here too."""
    hundredths = np.where(X.round(2) == X, (100 * X).round(), 100 * X)
    rows = np.column_stack([hundredths, np.tile(_BIAS_COLUMNS, (len(X), 1))])
    steps = Perceptron(standardize=False, max_epochs=MOST_STEPS, random_state=seed).steps(rows, signs)
    return [
        replace(step, score=step.score / 100**2, w_before=step.w_before[:2] / 100, w_after=step.w_after[:2] / 100)
        for step in islice(steps, MOST_STEPS)
    ]


def first_cycle(steps: Sequence[Step], X: Array) -> tuple[int, int] | None:
    """The first two counts of updates after which the weights are the same, in exact arithmetic.

    A separating line would gain on every update, so updates that cancel prove that there is none, in whatever order
    the points come.
    """
    weights = np.array([Fraction(0)] * 3)
    seen = {tuple(weights): 0}
    for step in steps:
        weights = weights + [step.y * Fraction(value) for value in (*X[step.row].tolist(), 1)]
        if (before := seen.setdefault(tuple(weights), step.number)) != step.number:
            return before, step.number
    return None


def outlook(count: int, mistakes: int, cycle: tuple[int, int] | None, separable: bool | None) -> list[str]:
    """What can be said after `count` updates."""
    if not mistakes:
        return ["No mistakes are left, so it stops."]
    lines = []
    if cycle is not None and count >= cycle[1]:
        earlier = f"after update {cycle[0]}" if cycle[0] else "at the start"
        lines.append(
            f"It is going round in circles: after update {cycle[1]}, w and b were just as {earlier}. "
            "That proves that no line fits, so it will never stop."
        )
    elif separable is False:
        lines.append("No line separates these classes, so it will never stop.")
    if count == MOST_STEPS:
        lines.append(f"It has met the playground's limit of {MOST_STEPS} updates.")
        if separable:
            lines.append("A line does separate these classes, so with more updates it would stop.")
    return lines
