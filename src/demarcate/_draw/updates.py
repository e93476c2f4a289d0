"""A frame for each update of the perceptron: the boundary among the rows, and the sum that moved it."""

from dataclasses import replace
from itertools import pairwise
from typing import Any

import numpy as np
from matplotlib.backends.backend_agg import FigureCanvasAgg
from PIL import Image

from demarcate._api.history import chosen_stages
from demarcate._draw.axes import set_axes, style_axes
from demarcate._draw.frames import Frame, bare_figure, few_colours
from demarcate._draw.player import Animation
from demarcate._draw.theme import Colors, Theme
from demarcate._draw.theme import points as font_points
from demarcate._errors import InputError, listing
from demarcate._geometry.window import half_plane
from demarcate._learn.perceptron import Perceptron, fresh_runs
from demarcate._learn.separability import Labelled, separability
from demarcate._progress import progress
from demarcate._scene.arithmetic import PrintedUpdate, in_full, state_weights
from demarcate._scene.captions import counted
from demarcate._scene.palette import ACCENT, FAINT, INK, MUTED, marker_size, styles_for
from demarcate._scene.placement import MOST_SHOWN
from demarcate._scene.rows import class_key
from demarcate._scene.scene import Axis
from demarcate._tables.reading import read_rows
from demarcate._types import Array, Rows

_MILLISECONDS = 1100
_WIDTH, _HEIGHT, _SIDE = 8.4, 4.3, 3.2
"""In inches: the two panels together, and each one's square axes."""
_KEPT = {
    "best": "These weights made the fewest mistakes of those that were checked.",
    "last": "These are the last weights.",
    "average": "These weights are the average over the run.",
}
_OUTLOOKS = {
    True: "A line can separate these rows, so more epochs would find one.",
    False: "No line separates these rows, so more epochs would not help.",
    None: "Whether a line can separate these rows could not be settled.",
}


def animate_updates(
    perceptron: Perceptron,
    X: Rows,
    y: Any,
    coef_init: Any,
    intercept_init: Any,
    max_frames: int,
    classes: Any,
    colors: Colors,
) -> Animation:
    """For two classes and one or two features. `classes` names the negative and the positive class."""
    data, table = Labelled.read(X, y), read_rows(X)
    if data.X.shape[1] > 2 or len(data.labels) > 2:
        raise InputError(
            f"An animation shows two classes on one or two features, but there are the classes {listing(data.labels)} "
            f"and {data.X.shape[1]} features. Choose fewer."
        )
    if classes is not None:
        if len(classes) != 2:
            raise InputError(f"classes must name the two classes, not {listing(classes)}.")
        data = replace(data, labels=list(classes))
    # The first run learns the length, and an identical second one stops at the chosen updates.
    (whole,), epochs = fresh_runs(perceptron, data.X, data.codes, coef_init, intercept_init)
    replay = whole.twin()
    whole.finish(epochs)
    scaling = whole.scaling
    points = (data.X - scaling.centre) / scaling.scale
    stage = _Stage(points, data, " (standardised)" * perceptron.standardize, colors)

    frames = []
    chosen = chosen_stages(whole.updates, max_frames - 1)
    with progress("Drawing frames") as report:
        for last, update in pairwise([0, *chosen]):
            step = replay.step(epochs, update)
            assert step is not None
            before, after = scaling.standard(step.w_before, step.b_before), scaling.standard(step.w_after, step.b_after)
            lines = [f"Update {update:,} of {whole.updates:,}, epoch {step.epoch:,}"]
            printed = PrintedUpdate.of(points[step.row], step.y, before, after)
            lines += [*printed.lines(table.row_names([step.row])[0]), *_skipped(last + 1, update - 1)]
            frames.append(stage.frame(lines, after, before, step.row, printed))
            report(len(frames) / len(chosen))
    kept = whole.kept()
    final = scaling.standard(kept[:-1], kept[-1])
    lines = [
        f"No mistakes after {counted(whole.updates, 'update')}",
        state_weights(final, points),
    ]
    if not whole.converged:
        lines[0] = f"Stopped at the limit of {epochs:,} epochs, still making mistakes"
        lines += [_KEPT[perceptron.keep], _OUTLOOKS[separability(data.X, data.codes).separable]]
    frames.append(stage.frame(lines, final))
    return Animation("The perceptron, update by update", frames, stage.keys, stage.theme, _MILLISECONDS)


def _skipped(first: int, last: int) -> list[str]:
    if first > last:
        return []
    which = f"Update {first:,} is" if first == last else f"Updates {first:,} to {last:,} are"
    return [f"{which} skipped, between the last frame and this one."]


class _Stage:
    """The rows on the left and the weights on the right. What never changes is drawn once."""

    def __init__(self, points: Array, data: Labelled, suffix: str, colors: Colors) -> None:
        self.figure = bare_figure(_WIDTH, _HEIGHT)
        self.canvas, self.one_feature = FigureCanvasAgg(self.figure), points.shape[1] == 1
        self.places = (
            np.column_stack([points, 0.15 * np.ptp(points) * (data.codes - 0.5)]) if self.one_feature else points
        )
        low, high = self.places.min(axis=0), self.places.max(axis=0)
        self.reach = 0.6 * (high - low).max() or 1.0
        self.window = (low + high)[:, None] / 2 + [-self.reach, self.reach]
        self.ax, self.sums = (
            self.figure.add_axes(np.array([left, 0.75, _SIDE, _SIDE]) / ([_WIDTH, _HEIGHT] * 2))
            for left in (0.8, _WIDTH / 2 + 0.5)
        )
        styles = styles_for(data.labels)
        self.styles, self.theme = list(styles.values()), Theme.of(self.ax, styles, colors)
        self.ink, self.muted, self.accent = map(self.theme.colour, (INK, MUTED, ACCENT))
        names = [*(name + suffix for name in data.names), ""]
        set_axes(
            self.ax,
            [Axis(name, (low, high), shown=bool(name)) for name, (low, high) in zip(names, self.window, strict=False)],
        )
        self.ax.set_title("The rows and the boundary", fontsize=font_points("axes.titlesize"), color=self.ink)
        self.sums.set_title(
            f"The sum: old {'(w, b)' if self.one_feature else 'w'} + step = new",
            fontsize=font_points("axes.titlesize"),
            color=self.ink,
        )
        style_axes(self.sums, self.theme)
        self.sums.set(xticks=[], yticks=[])
        self.rows = []
        for code, style in enumerate(self.styles):
            own = self.places[data.codes == code]
            size = marker_size(len(points)) + 1
            look: Any = {
                "s": size**2,
                "marker": style.marker,
                "color": self.theme.colour(style.colour),
                "linewidths": 0,
                "animated": True,
            }
            self.rows.append(self.ax.scatter(*own[:: 2 * len(own) // MOST_SHOWN + 1].T, **look))
        self.keys = [
            replace(key, name=f"{key.name}: y = {sign}1")
            for key, sign in zip((class_key(style, True) for style in self.styles), "−+", strict=True)
        ]
        self.canvas.draw()
        self.background = self.canvas.copy_from_bbox(self.figure.bbox)

    def frame(
        self,
        lines: list[str],
        after: Array,
        before: Array | None = None,
        row: int | None = None,
        printed: PrintedUpdate | None = None,
    ) -> Frame:
        self.canvas.restore_region(self.background)
        sides = [half_plane(self.window, sign * self._line(after)) for sign in (-1, 1)]
        fills = [
            self.ax.fill(*side[0].T, **self.theme.patch(style.fill()))[0]
            for side, style in zip(sides, self.styles, strict=True)
        ]
        moving = [
            *self._boundary(before, self.muted, "--"),
            *self._boundary(after, self.ink, "-"),
            *self._sum(before, after, printed),
        ]
        if row is not None:
            moving.append(
                self.ax.scatter(*self.places[row], s=230, facecolors="none", edgecolors=self.accent, linewidths=2)
            )
        for artist in (*fills, *self.rows, *moving):
            self.figure.draw_artist(artist)
        for artist in (*fills, *moving):
            artist.remove()
        halves = np.array_split(np.asarray(self.canvas.buffer_rgba()), 2, axis=1)
        return Frame([few_colours(Image.fromarray(half)) for half in halves], lines[0], lines[1:])

    def _line(self, weights: Array) -> Array:
        return np.array([weights[0], 0.0, weights[1]]) if self.one_feature else weights

    def _boundary(self, weights: Array | None, colour: str, dashes: str) -> list[Any]:
        if weights is None:
            return []
        line = self._line(weights)
        ends = half_plane(self.window, line)[1]
        if len(ends) < 2:
            why = "The boundary is out of view" if line[:2].any() else "w = 0: no boundary"
            return (
                [self.ax.text(0.5, 0.95, why, transform=self.ax.transAxes, ha="center", color=self.muted)]
                if dashes == "-"
                else []
            )
        drawn = self.ax.plot(*ends.T, color=colour, linestyle=dashes, linewidth=1.5 if dashes == "-" else 1)
        foot = ends.mean(axis=0)
        return [*drawn, _arrow(self.ax, foot, foot + 0.3 * self.reach * line[:2] / np.hypot(*line[:2]), colour)]

    def _sum(self, before: Array | None, after: Array, printed: PrintedUpdate | None) -> list[Any]:
        origin, new = np.zeros(2), after[:2]
        old = origin if before is None else before[:2]
        corners = np.array([origin, old, new])
        middle, reach = (corners.min(axis=0) + corners.max(axis=0)) / 2, 0.75 * np.ptp(corners, axis=0).max() or 1.0
        self.sums.set(xlim=middle[0] + [-reach, reach], ylim=middle[1] + [-reach, reach])
        drawn = [self.sums.axhline(0, color=FAINT, linewidth=0.8), self.sums.axvline(0, color=FAINT, linewidth=0.8)]
        arrows = [(origin, new, self.ink, "(w, b)" if self.one_feature else "w")]
        if printed is not None:
            arrows = [
                (origin, old, self.muted, f"old = {in_full(*printed.before[:2])}"),
                (old, new, self.accent, f"step = {in_full(*printed.step[:2])}"),
                (origin, new, self.ink, f"new = {in_full(*printed.after[:2])}"),
            ]
        for place, (tail, head, colour, label) in enumerate(arrows):
            drawn += [_arrow(self.sums, tail, head, colour)] if (tail != head).any() else []
            drawn.append(self.sums.text(0, -0.06 - 0.055 * place, label, color=colour, transform=self.sums.transAxes))
        return drawn


def _arrow(ax: Any, tail: Array, head: Array, colour: str) -> Any:
    look = {"arrowstyle": "-|>", "color": colour, "linewidth": 1.6, "shrinkA": 0, "shrinkB": 0, "mutation_scale": 14}
    return ax.annotate("", head, tail, arrowprops=look, annotation_clip=False)
