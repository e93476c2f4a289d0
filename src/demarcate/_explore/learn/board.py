"""What the playground shows for a state, apart from any widget."""

import warnings
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import islice
from typing import Any

import numpy as np
import pandas as pd

from demarcate._api.framing import choose_section
from demarcate._api.modelled import apply_model
from demarcate._api.regions import divide_flat
from demarcate._errors import InputError
from demarcate._explore import widgets
from demarcate._explore.canvas import Painting
from demarcate._explore.learn.samples import REACH, Sample
from demarcate._explore.learn.state import LINE, MOST_STEPS, NETWORK, WEIGHT, State, hyperplane_of, unit_of
from demarcate._geometry.hyperplane import Hyperplane
from demarcate._geometry.window import half_plane
from demarcate._learn.combination import Combination, combine
from demarcate._learn.perceptron import Perceptron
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
_EPOCHS = 300
_FORMER_LINE, _UPDATED_ON = Pen(MUTED, 1.2, dashed=True), Marker("o", 14, None, ACCENT, 1.5)


@dataclass(frozen=True, eq=False)
class BoardContent:
    """What the playground shows for a state. `arrow` is the normal of the line that is being moved."""

    painting: Painting
    arrow: Array | None
    handles: list[Cues]
    words: str
    verdict: str
    updates: int


class Board:
    """The rows, with what follows from them alone."""

    def __init__(self, sample: Sample, state: State) -> None:
        drawn = np.reshape(state.points, (-1, 3))
        self.X, self.codes = np.vstack([sample.X, drawn[:, :2]]), np.r_[sample.codes, drawn[:, 2]].astype(int)
        self.sample, self.seed, self.positive = sample, state.seed, min(state.positive, len(sample.labels) - 1)
        added = [f"+{n + 1}" for n in range(len(drawn))]
        self.names = [*sample.rows, *added] if sample.rows else [*map(str, range(len(self.X)))]
        self.signs = np.where(self.codes == self.positive, 1, -1)
        self.window = np.tile([-1.0, 1.0], (2, 1)) * max(REACH, 1.05 * np.abs(self.X).max(initial=0))
        self.labels = list(sample.labels[: max(self.codes.max(initial=1), self.positive, 1) + 1])
        self.negative = self.labels[1 - self.positive] if len(self.labels) == 2 else f"not {self.labels[self.positive]}"

    @cached_property
    def steps(self) -> list[Step]:
        if len(set(self.signs)) < 2:
            return []
        return list(
            islice(
                Perceptron(standardize=False, max_epochs=_EPOCHS, random_state=self.seed).steps(self.X, self.signs),
                MOST_STEPS,
            )
        )

    @cached_property
    def answers(self) -> list[Separability]:
        if len(set(self.codes)) < 2:
            return []
        found = separability(self.X, self.codes)
        return [found] if isinstance(found, Separability) else list(found.pairwise.values())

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
            words = f"{model.equation(rows=self.X, bounds=self.window)}\nHover over a point to read its score."
        else:
            focus, scene, words = self._update(min(state.step, len(self.steps)))
            model = focus
        words += f"\n{(model.predict(self.X) != self.signs).sum()} of {len(self.X)} points are on the wrong side."
        arrow = focus.offset * focus.normal + np.outer([0, ARM], focus.normal) if focus.w.any() else None
        handles, by_hand = [], state.mode in (LINE, NETWORK)
        if arrow is not None and by_hand:
            handles = [
                Cues("handle", arrow[:1], MAIN_HANDLE),
                Cues("handle", arrow[1:] + 0.12 * focus.normal, END_HANDLE),
            ]
        painting = Painting.of(self._with_evidence(scene) if state.evidence else scene, self._tips(model))
        updates = 0 if by_hand else len(self.steps)
        return BoardContent(painting, arrow, handles, widgets.paragraph(words, "sum"), self._verdict(), updates)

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
        classes = list(dict.fromkeys([*self.labels, self.negative]))
        placement = place_rows(result, Truth(names, (self.signs > 0).astype(int)), classes)
        # Points are judged as +1 or not, but each keeps the colour of its own class.
        placement = replace(placement, classes=self.codes[placement.rows])
        return regions_scene(result, placement, Layers(normal=False, notes=False))

    def _tips(self, model: Any) -> dict[int, str]:
        return {
            row: f"Point {self.names[row]}: {self.labels[self.codes[row]]}, y = {self.signs[row]:+d}\n"
            f"({self.X[row, 0]:.2f}, {self.X[row, 1]:.2f})\nscore = {number(score)}"
            for row, score in enumerate(model.score(self.X))
        }

    def _line(self, plane: Hyperplane, pen: Pen) -> Lines:
        return Lines("guide", one_run(half_plane(self.window, np.r_[plane.w, plane.b])[1]), pen)

    def _update(self, count: int) -> tuple[Hyperplane, Scene, str]:
        """The perceptron after this many updates."""
        if not count:
            model, words = (
                Hyperplane([0, 0], 0, -1),
                "w = (0, 0), b = 0\nEvery score is 0, so any point counts as a mistake.",
            )
            return model, self._scene(model), words if self.steps else "The perceptron needs points of two classes."
        step = self.steps[count - 1]
        before, after = np.r_[step.w_before, step.b_before], np.r_[step.w_after, step.b_after]
        lines = [
            f"Update {count}, in epoch {step.epoch}",
            *explain_update(self.names[step.row], self.X[step.row], step.y, before, after),
        ]
        model = Hyperplane(step.w_after, step.b_after, -1)
        if count == len(self.steps):
            lines.append(
                "No mistakes are left, so it stops."
                if (self.signs * model.score(self.X) > 0).all()
                else "It would go on: see the verdict."
            )
        former = self._line(Hyperplane(step.w_before, step.b_before), _FORMER_LINE)
        scene = self._scene(model).adding(lines=[former], cues=[Cues("highlight", self.X[[step.row]], _UPDATED_ON)])
        return model, scene, "\n".join(lines)

    def _verdict(self) -> str:
        lines = []
        for answer in self.answers:
            pair = " and ".join(self.labels[int(code)] for code in answer.classes)
            verdict = f'<span class="{"good" if answer.separable else "bad"}">{answer.verdict}</span>'
            lines.append(f"<p>{widgets.escape(pair)}: {verdict}. {widgets.escape(evidence.grounds(answer))}</p>")
        return "".join(lines) or widgets.paragraph("Add points of two classes to get a verdict.", "quiet")

    def _with_evidence(self, scene: Scene) -> Scene:
        """The margins of several pairs would hide each other, so only a single pair gets one."""
        styles = list(styles_for(self.labels).values())
        for code in np.unique(self.codes):
            scene = evidence.with_hull(scene, self.X[self.codes == code], styles[code])
        for answer in self.answers:
            flattened = evidence.flatten(answer)
            scene = evidence.with_witness(scene, answer, flattened, [styles[int(code)] for code in answer.classes])
            if len(self.answers) == 1:
                scene = evidence.with_margin(scene, answer, flattened)
        return scene


def network_of(state: State) -> Combination:
    return combine(
        [*map(hyperplane_of, state.units)], [unit[WEIGHT] for unit in state.units], state.bias, state.activation
    )
