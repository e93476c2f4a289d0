"""Optional layers: shading, level curves, a hyperplane's normal and a network's cells."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes

from demarcate._api.cells import Cells
from demarcate._draw import layout
from demarcate._draw.palette import INK, MUTED
from demarcate._draw.paths import add_path, runs_path
from demarcate._draw.scene import Scene
from demarcate._errors import InputError, require_choice
from demarcate._forms.classifier import ScoreKind
from demarcate._types import Array

_SAMPLES = 160
_SHADES = 5


class ScoreField:
    """A model's scores on a grid over the window. `level` is the second class's of two, else the highest."""

    def __init__(self, scene: Scene, kind: ScoreKind | None) -> None:
        piece, classifier = scene.result._slice, scene.result._problem.classifier
        if kind is not None:
            require_choice("shading", kind, ("probability", "score"))
        self.kind = kind or next(iter(classifier.scorers), "score")
        if self.kind not in classifier.scorers:
            other = "".join(f' Try shading="{known}".' for known in classifier.scorers)
            raise InputError(f"{classifier.name} gives no {self.kind}.{other}")
        shares = np.linspace(0, 1, _SAMPLES)
        points = piece.from_unit(np.stack(np.meshgrid(*[shares] * piece.view.dim), axis=-1).reshape(-1, piece.view.dim))
        scorer = classifier.scorers[self.kind]
        scores = np.concatenate([np.asarray(scorer(piece.rows(points[b]))) for b in piece.subject.batches(len(points))])
        self.two_classes = len(classifier.classes) == 2
        if scores.ndim == 2 and self.two_classes:
            scores = scores[:, 1] - (0 if self.kind == "probability" else scores[:, 0])
        level = scores if scores.ndim == 1 else scores.max(axis=1)
        self.x, self.y = (np.linspace(low, high, _SAMPLES) for low, high in [*piece.window, (0, 1)][:2])
        self.level = np.broadcast_to(level.reshape(-1, _SAMPLES), (_SAMPLES, _SAMPLES))
        self.of = f"class {classifier.labels[1]}" if self.two_classes else "the likeliest class"

    def strength(self) -> tuple[Array, Array]:
        """How far the model leans to its class, and the steps between shades."""
        if self.kind == "probability":
            steps = np.linspace(0.5 if self.two_classes else 0.0, 1, _SHADES + 1)
            return np.maximum(self.level, 1 - self.level) if self.two_classes else self.level, steps
        lean = np.abs(self.level) if self.two_classes else self.level
        return lean, np.linspace(0 if self.two_classes else lean.min(), lean.max() + 1e-12, _SHADES + 1)

    def shading_note(self) -> str:
        steps = self.strength()[1]
        what = "|score|" if self.kind == "score" and self.two_classes else f"the highest {self.kind}"
        return f"Shades show {what}, from {steps[0]:.3g} (palest) to {steps[-1]:.3g} in {_SHADES} steps."

    def levels_note(self) -> str:
        return f"Dashed lines: the {self.kind} of {self.of}."


def draw_shading(ax: Axes, scene: Scene, field: ScoreField, fills: dict[Any, Any]) -> Any:
    """Deepen the exact fills and veil them where the model is unsure, so sampling never moves a boundary."""
    for label, fill in fills.items():
        fill.set_facecolor(scene.styles[label].tinted(0.36))
    strength, steps = field.strength()
    veils = [(1, 1, 1, alpha) for alpha in np.linspace(0.85, 0, _SHADES)]
    return ax.contourf(field.x, field.y, np.clip(strength, steps[0], steps[-1]), steps, colors=veils, zorder=0.7)


def draw_levels(ax: Axes, field: ScoreField, levels: Sequence[float] | float) -> Any:
    curves = ax.contour(
        field.x, field.y, field.level, np.unique(levels), colors=MUTED, linewidths=0.8, linestyles="--", zorder=3.8
    )
    ax.clabel(curves, fontsize=layout.SMALL, fmt="%g")
    return curves


def draw_cells(ax: Axes, cells: Cells) -> Any:
    weight = float(np.clip(5 / len(cells) ** 0.4, 0.06, 0.6))
    return add_path(ax, runs_path(*cells._outlines()), fill=False, edgecolor="#8c959f", linewidth=weight, zorder=1)


def draw_normal(ax: Any, result: Any) -> Any:
    """An arrow from the middle of the boundary to its positive side, at a right angle on the page."""
    if not result.boundaries:
        return None
    (boundary,), sides, w = result.boundaries.values(), np.ptp(result.bounds, axis=1), result.hyperplane.w
    if len(sides) == 3:
        across = w * sides / np.linalg.norm(w * sides)
        return ax.quiver(
            *boundary[0].mean(axis=0), *(0.25 * across * sides), color=INK, arrow_length_ratio=0.15, zorder=6
        )
    if len(sides) == 1:
        foot, inches, name = np.array([boundary[0], 0.5]), np.array([np.sign(w[0]), 0.0]), "w"
    else:
        foot, alike = np.array(boundary.centroid.coords[0]), 1 / 3 < sides[0] / sides[1] < 3
        if alike:
            ax.set_aspect("equal")
        inches, name = (w, "w") if alike else (w * sides / layout.axes_size(ax), "+")
    offset = 46 * inches / np.linalg.norm(inches)
    arrow = {"arrowstyle": "<|-", "color": INK, "linewidth": 1.4, "shrinkA": 1, "shrinkB": 0}
    return ax.annotate(
        name,
        foot,
        offset,
        textcoords="offset points",
        arrowprops=arrow,
        ha="center",
        va="center",
        color=INK,
        style="italic",
        fontsize=11,
        zorder=6,
    )
