"""What the playground shows for a state, apart from any widget."""

import warnings
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from demarcate._api.framing import choose_section
from demarcate._api.modelled import apply_model
from demarcate._api.regions import divide_flat
from demarcate._errors import InputError
from demarcate._explore import widgets
from demarcate._explore.canvas import Painting
from demarcate._explore.learn.learning import first_cycle, first_updates, outlook
from demarcate._explore.learn.points import Points
from demarcate._explore.learn.samples import REACH, Sample
from demarcate._explore.learn.state import LINE, NETWORK, WEIGHT, State, hyperplane_of, unit_of
from demarcate._geometry.hyperplane import Hyperplane
from demarcate._geometry.window import half_plane
from demarcate._learn.combination import Combination, combine
from demarcate._learn.perceptron_run import Step
from demarcate._learn.separability import Separability, separability
from demarcate._scene import evidence
from demarcate._scene.arithmetic import explain_update, number
from demarcate._scene.outlines import one_run
from demarcate._scene.palette import ACCENT, END_HANDLE, MAIN_HANDLE, MUTED, Marker, Pen, styles_for, unit_pen
from demarcate._scene.placement import place_rows
from demarcate._scene.regions import Layers, regions_scene
from demarcate._scene.scene import Cues, Key, Lines, Scene
from demarcate._scene.truth import Truth
from demarcate._types import Array

ARM = 1.0
"""The length of the normal's arrow."""
_PLACES = 10
_FORMER_LINE, _UPDATED_ON = Pen(MUTED, 1.2, dashed=True), Marker("o", 14, None, ACCENT, 1.5)


@dataclass(frozen=True, eq=False)
class BoardContent:
    """What the playground shows for a state. `arrow` is the normal of the line that is being moved.

    `pauses` are the counts of updates at which Play stops. The last is the end of the perceptron's run.
    """

    painting: Painting
    arrow: Array | None
    handles: list[Cues]
    words: str
    verdict: str
    pauses: list[int]


class Board:
    """The rows, with what follows from them alone."""

    def __init__(self, sample: Sample, state: State) -> None:
        self.points = Points(sample, state)
        self.X, self.codes, self.names = self.points.X, self.points.codes, self.points.names
        self.sample, self.seed, self.positive = sample, state.seed, state.positive
        self.signs = np.where(self.codes == self.positive, 1, -1)
        reach = max(REACH, 1.05 * np.abs(sample.X).max(initial=0), np.abs(self.X).max(initial=0))
        self.window = np.tile([-reach, reach], (2, 1))
        self.labels = list(sample.classes[: max(self.codes.max(initial=1), self.positive, 1) + 1])
        self.negative = self.labels[1 - self.positive] if len(self.labels) == 2 else f"not {self.labels[self.positive]}"
        self._shown_classes = list(dict.fromkeys([*self.labels, self.negative]))

    @cached_property
    def steps(self) -> list[Step]:
        return first_updates(self.X, self.signs, self.seed) if len(set(self.signs)) == 2 else []

    @cached_property
    def cycle(self) -> tuple[int, int] | None:
        return first_cycle(self.steps, self.X)

    @cached_property
    def answer(self) -> Separability | None:
        """For the problem that every mode works on: the class +1 against all the others."""
        found = separability(self.X, self.signs) if len(set(self.signs)) == 2 else None
        return found if isinstance(found, Separability) else None

    @cached_property
    def pairs(self) -> list[Separability]:
        found = separability(self.X, self.codes) if len(set(self.codes)) > 2 else None
        return [] if found is None or isinstance(found, Separability) else list(found.pairwise.values())

    def mistakes(self, model: Any) -> Array:
        """The perceptron's rule, in every mode: a score of 0 is right for neither class."""
        return self.signs * self._scores(model) <= 0

    def content(self, state: State) -> BoardContent:
        model: Any
        if state.mode == NETWORK:
            model = network_of(state)
            focus, scene = model.units[state.unit], self._scene(model)
            words = model.equation() + "\nThe class is +1 where that sum is positive."
            for n, unit in enumerate(model.units):
                scene = scene.adding(lines=[self._line(unit, unit_pen(n))], legend=[Key(f"u{n + 1}", pen=unit_pen(n))])
        elif state.mode == LINE:
            model = focus = hyperplane_of(state.line)
            scene = self._scene(model)
            words = model.equation(rows=self.X, bounds=self.window) + "\nHover over or tap a point to read its score."
        else:
            focus, scene, words = self._update(min(state.step, len(self.steps)))
            model = focus
        if len(self.X):
            words += f"\n{self._tally(model)}"
        arrow = focus.offset * focus.normal + np.outer([0, ARM], focus.normal) if focus.w.any() else None
        by_hand = state.mode in (LINE, NETWORK)
        grips = zip(handles_of(focus), (MAIN_HANDLE, END_HANDLE), strict=False)
        handles = [Cues("handle", place[None], marker) for place, marker in grips if by_hand]
        painting = Painting.of(self._with_evidence(scene) if state.evidence else scene, self._tips(model))
        pauses = [] if by_hand else [*(self.cycle or ())[1:], len(self.steps)]
        return BoardContent(painting, arrow, handles, widgets.paragraph(words, "sum"), self._verdict(), pauses)

    def trained(self, state: State) -> State:
        if state.activation == "step":
            raise InputError("A step has no slope to learn from. Choose sigmoid, tanh or relu, then train.")
        if len(set(self.signs)) < 2:
            raise InputError("Training needs points of the +1 class and of another.")
        with warnings.catch_warnings(action="ignore"):  # the count of wrong points says how it went
            net = network_of(state).train(self.X, self.signs, max_iter=300, alpha=3e-3)
        units = tuple(unit_of(unit, float(weight)) for unit, weight in zip(net.units, net.weights, strict=True))  # type: ignore[arg-type]
        return replace(state, units=units, bias=float(f"{net.bias:.6g}"))

    def _scene(self, model: Any) -> Scene:
        names, rows = [self.negative, self.labels[self.positive]], pd.DataFrame(self.X) if len(self.X) else None
        modelled = apply_model(model, rows, classes=names)
        section = choose_section(modelled, None, None, self.window)
        result = divide_flat(modelled, replace(section, view=replace(section.view, names=self.sample.names)))
        placement = place_rows(result, Truth(names, (self.signs > 0).astype(int)), self._shown_classes)
        # Points are judged as +1 or not, but each keeps the colour of its own class.
        placement = replace(placement, classes=self.codes[placement.rows], wrong=self.mistakes(model)[placement.rows])
        scene = regions_scene(result, placement, Layers(normal=False, notes=False))
        if isinstance(model, Hyperplane) and not model.w.any() and not model.b:
            return replace(scene, areas=[], caption=["Every place scores 0, so none has a class."])
        return scene

    def _scores(self, model: Any) -> Array:
        """A line's score is rid of rounding noise. A network's can truly be tiny, where its units are saturated."""
        scores = model.score(self.X)
        return scores.round(_PLACES) + 0.0 if isinstance(model, Hyperplane) else scores

    def _tally(self, model: Any) -> str:
        ties = np.count_nonzero(self._scores(model) == 0)
        counted = f", counting {ties} with a score of 0" if ties else ""
        return f"{self.mistakes(model).sum()} of {len(self.X)} points are on the wrong side{counted}."

    def _tips(self, model: Any) -> dict[int, str]:
        return {
            row: f"Point {self.names[row]}: {self.labels[self.codes[row]]}, y = {self.signs[row]:+d}\n"
            f"({self.X[row, 0]:.2f}, {self.X[row, 1]:.2f})\nscore = {number(score)}"
            for row, score in enumerate(self._scores(model))
        }

    def _line(self, plane: Hyperplane, pen: Pen) -> Lines:
        return Lines("guide", one_run(half_plane(self.window, np.r_[plane.w, plane.b])[1]), pen)

    def _update(self, count: int) -> tuple[Hyperplane, Scene, str]:
        """The perceptron after this many updates."""
        if not count:
            model, words = (
                Hyperplane([0, 0], 0),
                "w = (0, 0), b = 0\nEvery score is 0, so any point counts as a mistake.",
            )
            lacking = "The perceptron needs points of the +1 class and of another."
            return model, self._scene(model), words if self.steps else lacking
        step = self.steps[count - 1]
        before, after = np.r_[step.w_before, step.b_before], np.r_[step.w_after, step.b_after]
        lines = [
            f"Update {count}, in epoch {step.epoch}",
            *explain_update(self.names[step.row], self.X[step.row], step.y, before, after),
        ]
        model = Hyperplane(step.w_after, step.b_after)
        separable = None if self.answer is None else self.answer.separable
        lines += outlook(count, self.mistakes(model).sum(), self.cycle, separable)
        former = self._line(Hyperplane(step.w_before, step.b_before), _FORMER_LINE)
        scene = self._scene(model).adding(lines=[former], cues=[Cues("highlight", self.X[[step.row]], _UPDATED_ON)])
        return model, scene, "\n".join(lines)

    def _verdict(self) -> str:
        if self.answer is None:
            return widgets.paragraph("Add points of the +1 class and of another to get a verdict.", "quiet")
        positive = self.labels[self.positive]
        problem = " and ".join(self.labels) if len(self.labels) == 2 else f"{positive} against the rest"
        pairs = "".join(_judged(" and ".join(self.labels[int(c)] for c in pair.classes), pair) for pair in self.pairs)
        others = f"<details><summary>Two classes at a time</summary>{pairs}</details>" if pairs else ""
        return _judged(problem, self.answer) + others

    def _with_evidence(self, scene: Scene) -> Scene:
        if self.answer is None:
            return scene
        styles, flattened = styles_for(self._shown_classes), evidence.flatten(self.answer)
        sides = [styles[self.negative], styles[self.labels[self.positive]]]
        for sign, style in zip((-1, 1), sides, strict=True):
            scene = evidence.with_hull(scene, self.X[self.signs == sign], style)
        scene = evidence.with_witness(scene, self.answer, flattened, sides)
        return evidence.with_margin(scene, self.answer, flattened)


def handles_of(line: Hyperplane) -> Array:
    """Where to take hold of a line: at the foot of its normal to shift it, and past the tip to turn it."""
    return np.outer(line.offset + np.array([0, ARM + 0.12]), line.normal) if line.w.any() else np.empty((0, 2))


def _judged(problem: str, answer: Separability) -> str:
    verdict = f'<span class="{"good" if answer.separable else "bad"}">{answer.verdict}</span>'
    return f"<p>{widgets.escape(problem)}: {verdict}. {widgets.escape(evidence.grounds(answer))}</p>"


def network_of(state: State) -> Combination:
    return combine(
        [*map(hyperplane_of, state.units)], [unit[WEIGHT] for unit in state.units], state.bias, state.activation
    )
