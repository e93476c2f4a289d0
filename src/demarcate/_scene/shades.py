"""What shading and level curves show, and the words for it."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from demarcate._api.results import Regions
from demarcate._errors import InputError, require_choice
from demarcate._forms.classifier import ScoreKind
from demarcate._scene.captions import exact_text
from demarcate._scene.truth import Truth
from demarcate._tables.wording import format_value
from demarcate._types import Array

SAMPLES = 160
SHADES = 5
_USUAL_CUTS = {"probability": 0.5, "score": 0.0}


@dataclass(frozen=True, eq=False)
class Grid:
    """Values at every pair of `x` and `y`."""

    x: Array
    y: Array
    values: Array


class Shading:
    """`depth` runs from 0, where the model is least sure of the class that it gives, to 1."""

    def __init__(self, result: Regions, truth: Truth, kind: ScoreKind) -> None:
        require_choice("shading", kind, ("probability", "score"))
        self._result, self._kind = result, kind
        scorers = self._result.modelled.classifier.scorers
        if kind not in scorers:
            other = "".join(f' Try shading="{known}".' for known in scorers)
            raise InputError(f"{self._result.modelled.classifier.name} gives no {kind}.{other}")
        x, y = even_steps(self._result)
        level, second = self._sample(x, y)
        self._low, self._high = (0.0, 1.0) if kind == "probability" else (float(level.min()), float(level.max()))
        if second is None:
            self._cut, what = self._low, f"the highest {kind}"
            steps = f"from {self._low:.3g} (faintest) to {self._high:.3g} in {SHADES} steps"
        else:
            self._cut = cut_between(level[~second], level[second], [self._result.threshold, _USUAL_CUTS[kind]])
            if kind == "score":
                reach = float(np.abs(level - self._cut).max())
                self._low, self._high = self._cut - reach, self._cut + reach
            what = _what_is_shown(result, truth, kind)
            steps = f"from {exact_text(self._cut)} (faintest) down to {_end(self._low)} and up to {_end(self._high)}"
            steps += f", in {SHADES} steps each way"
        self.depth = Grid(x, y, self._depth(level, second))
        self.note = f"Shades show {what}, {steps}."

    def depth_at(self, x: Array, y: Array) -> Grid:
        return Grid(x, y, self._depth(*self._sample(x, y)))

    def _sample(self, x: Array, y: Array) -> tuple[Array, Array | None]:
        """The level, and for two classes where the second is given."""
        level, section = _level(self._result, self._kind, x, y), self._result.section
        if len(self._result.classes) != 2:
            return level, None
        return level, _on_grid(section.codes(_points(self._result, x, y)) == 1, x, y)

    def _depth(self, level: Array, second: Array | None) -> Array:
        reach = self._high - self._cut if second is None else np.where(second, self._high, self._low) - self._cut
        return np.clip((level - self._cut) / np.where(reach == 0, np.inf, reach), 0, 1)


class Levels:
    """Level curves are of the kind that is `preferred`, except that a probability lies between 0 and 1."""

    labelled = True

    def __init__(
        self, result: Regions, truth: Truth, levels: Sequence[float] | float, preferred: ScoreKind | None
    ) -> None:
        self._result, self.levels = result, _read_levels(levels)
        classifier = self._result.modelled.classifier
        possible = set(classifier.scorers)
        if self.levels[0] <= 0 or self.levels[-1] >= 1:
            possible.discard("probability")
        if not possible:
            has = "only probabilities, which lie between 0 and 1" if classifier.scorers else "no score"
            raise InputError(f"There are no level curves at {_listed(self.levels)}: {classifier.name} gives {has}.")
        self._kind = preferred if preferred is not None and preferred in possible else min(possible)
        self.level = self.level_at(*even_steps(self._result))
        met = (self.level.values.min() < self.levels) & (self.levels < self.level.values.max())
        what = _what_is_shown(result, truth, self._kind)
        notes = [f"Dashed lines: {what} at {_listed(self.levels[met])}."] if met.any() else []
        if not met.all():
            notes.append(f"No line found in view for {what} at {_listed(self.levels[~met])}.")
        self.note = " ".join(notes)

    def level_at(self, x: Array, y: Array) -> Grid:
        return Grid(x, y, _level(self._result, self._kind, x, y))


def even_steps(result: Regions) -> list[Array]:
    return [np.linspace(low, high, SAMPLES) for low, high in [*result.bounds, (0, 1)][:2]]


def cut_between(first: Array, second: Array, likely: Sequence[float | None]) -> float:
    """The level at which a model changes class, from levels on each side. A model may hold a threshold of its own."""
    low, high = first.max(initial=-np.inf), second.min(initial=np.inf)
    known = [cut for cut in likely if cut is not None]
    middles = [round(float(low + high) / 2, digits) for digits in range(17)] if np.isfinite([low, high]).all() else []
    for cut in known + middles:
        if low <= cut <= high:
            return cut
    if middles:  # the classes overlap, so the model does not decide by this level
        return known[0]
    return float(f"{low if np.isfinite(low) else high:.3g}")


def _level(result: Regions, kind: ScoreKind, x: Array, y: Array) -> Array:
    return _on_grid(level_of_points(result, kind, _points(result, x, y)), x, y)


def level_of_points(result: Regions, kind: ScoreKind, points: Array) -> Array:
    """The second class's probability or lead if there are two classes, else the highest."""
    section, classifier = result.section, result.modelled.classifier
    result.modelled.require_unchanged()
    batches = section.predictor.batches(len(points))
    scores = np.concatenate([classifier.ask(classifier.scorers[kind], section.rows(points[b])) for b in batches])
    scores = scores.reshape(len(points), -1).astype(float)
    if len(classifier.classes) != 2:
        return scores.max(axis=1)
    return scores[:, -1] - (scores[:, :-1].sum(axis=1) if kind == "score" else 0)


def _points(result: Regions, x: Array, y: Array) -> Array:
    return x[:, None] if len(result.bounds) == 1 else np.stack(np.meshgrid(x, y), axis=-1).reshape(-1, 2)


def _on_grid(values: Array, x: Array, y: Array) -> Array:
    return np.broadcast_to(values.reshape(-1, len(x)), (len(y), len(x)))


def _what_is_shown(result: Regions, truth: Truth, kind: ScoreKind) -> str:
    labels = result.modelled.classifier.labels
    return f"the {kind} of class {truth.shown_as(labels[1])}" if len(labels) == 2 else f"the highest {kind}"


def _read_levels(levels: Any) -> Array:
    try:
        values = np.unique(np.asarray(levels, dtype=float))
    except (TypeError, ValueError):
        values = np.empty(0)
    if not len(values) or not np.isfinite(values).all():
        raise InputError(f"levels must be one or more finite numbers, not {levels!r}.")
    return values


def _end(value: float) -> str:
    return format_value(float(f"{value:.3g}"))


def _listed(levels: Array) -> str:
    return ", ".join(map(exact_text, levels))
