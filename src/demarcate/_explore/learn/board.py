"""What the playground shows for a state, apart from any widget."""

import warnings
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import islice
from typing import Any

import numpy as np
import pandas as pd
import shapely

from demarcate._api.framing import choose_section
from demarcate._api.modelled import apply_model
from demarcate._api.regions import divide_flat
from demarcate._draw.arithmetic import explain_update, number
from demarcate._draw.palette import ACCENT, MUTED, colour, unit_colour
from demarcate._draw.scene import Scene, compose
from demarcate._draw.truth import Truth
from demarcate._errors import InputError
from demarcate._explore import look
from demarcate._explore.canvas import Stroke, painted
from demarcate._explore.learn.samples import REACH, Sample
from demarcate._explore.learn.state import LINE, MOST_STEPS, NETWORK, WEIGHT, State, hyperplane_of, unit_of
from demarcate._geometry.hyperplane import Hyperplane
from demarcate._geometry.window import half_plane
from demarcate._learn.combination import Combination, combine
from demarcate._learn.perceptron import Perceptron
from demarcate._learn.perceptron_run import Step
from demarcate._learn.separability import Separability, separability
from demarcate._types import Array

ARM = 1.0
"""The length of the normal's arrow."""
_EPOCHS = 300


@dataclass(frozen=True, eq=False)
class Look:
    scene: Scene
    paint: dict[str, Any]
    tips: list[str]
    keys: list[tuple[str, str]]
    arrow: Array | None
    handles: list[tuple[Array, str, int]]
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

    def look(self, state: State) -> Look:
        if state.mode == NETWORK:
            model: Any = network_of(state)
            focus, strokes = (
                model.units[state.unit],
                [self._line(unit, unit_colour(n)) for n, unit in enumerate(model.units)],
            )
            words, chosen = model.equation() + "\nThe class is +1 where that sum is positive.", None
        elif state.mode == LINE:
            model = focus = hyperplane_of(state.line)
            words, strokes, chosen = (
                f"{model.equation(rows=self.X, bounds=self.window)}\nHover over a point to read its score.",
                [],
                None,
            )
        else:
            model, words, strokes, chosen = self._update(min(state.step, len(self.steps)))
            focus = model
        scene, scores = self._scene(model), model.score(self.X)
        words += f"\n{(model.predict(self.X) != self.signs).sum()} of {len(self.X)} points are on the wrong side."
        tips = [
            (
                f"Point {self.names[row]}: {self.labels[self.codes[row]]}, y = {self.signs[row]:+d}\n"
                f"({self.X[row, 0]:.2f}, {self.X[row, 1]:.2f})\nscore = {number(scores[row])}"
            )
            for row in scene.marks.rows
        ]
        arrow = focus.offset * focus.normal + np.outer([0, ARM], focus.normal) if focus.w.any() else None
        handles = [] if chosen is None else [(self.X[chosen], "#ffffff00", 22)]
        if arrow is not None and state.mode in (LINE, NETWORK):
            handles += [(arrow[0], ACCENT, 13), (arrow[1] + 0.12 * focus.normal, "white", 13)]
        evidence, marks = self._evidence() if state.evidence else ([], [])
        keys = [
            (f'<b style="color:{unit_colour(n)}">╍</b>', f"u{n + 1}")
            for n in range(len(state.units) * (state.mode == NETWORK))
        ]
        updates = 0 if state.mode in (LINE, NETWORK) else len(self.steps)
        return Look(
            scene,
            painted(scene, strokes + evidence),
            tips,
            keys,
            arrow,
            handles + marks,
            look.paragraph(words, "sum"),
            self._verdict(),
            updates,
        )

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
        scene = compose(result, Truth(names, (self.signs > 0) * 1), list(dict.fromkeys([*self.labels, self.negative])))
        return replace(scene, marks=replace(scene.marks, classes=self.codes[scene.marks.rows]))

    def _line(self, plane: Hyperplane, shade: str, shift: float = 0.0) -> Stroke:
        return Stroke(half_plane(self.window, np.r_[plane.w, plane.b + shift])[1], shade, 1.6, True)

    def _update(self, count: int) -> tuple[Hyperplane, str, list[Stroke], int | None]:
        if not count:
            words = "w = (0, 0), b = 0\nEvery score is 0, so any point counts as a mistake."
            return (
                Hyperplane([0, 0], 0, -1),
                words if self.steps else "The perceptron needs points of two classes.",
                [],
                None,
            )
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
        return model, "\n".join(lines), [self._line(Hyperplane(step.w_before, step.b_before), MUTED)], step.row

    def _verdict(self) -> str:
        lines = []
        for answer in self.answers:
            pair = " and ".join(self.labels[int(code)] for code in answer.classes)
            why = f"The widest margin is {number(answer.margin)}." if answer.margin is not None else f"{answer.reason}."
            if answer.witness is not None:
                why = f"Averages of {len(answer.witness.rows)} points put one point in both hulls."
            verdict = f'<span class="{"good" if answer.separable else "bad"}">{answer.verdict}</span>'
            lines.append(f"<p>{look.escape(pair)}: {verdict}. {look.escape(why)}</p>")
        return "".join(lines) or look.paragraph("Add points of two classes to get a verdict.", "quiet")

    def _evidence(self) -> tuple[list[Stroke], list[tuple[Array, str, int]]]:
        hulls = {code: shapely.MultiPoint(self.X[self.codes == code]).convex_hull for code in set(self.codes.tolist())}
        strokes, marks = [Stroke(shapely.get_coordinates(hull), colour(code), 1.5) for code, hull in hulls.items()], []
        for answer in self.answers:
            if answer.witness is not None:
                strokes += [
                    Stroke(np.array([self.X[row], answer.witness.point]), ACCENT, 1.5) for row in answer.witness.rows
                ]
                marks.append((answer.witness.point, "#ffd54f", 12))
            elif answer.hyperplane is not None and len(self.answers) == 1:
                strokes += [self._line(answer.hyperplane, "#116329", shift) for shift in (-1, 1)]
        return strokes, marks


def network_of(state: State) -> Combination:
    return combine(
        [*map(hyperplane_of, state.units)], [unit[WEIGHT] for unit in state.units], state.bias, state.activation
    )
