"""A scene on a Bokeh figure."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from bokeh import models
from bokeh.plotting import figure

from demarcate._draw.outlines import area_runs, line_runs, line_weight
from demarcate._draw.palette import ACCENT, FAINT, INK, MUTED, NO_CLASS, marker_size
from demarcate._draw.scene import Scene
from demarcate._draw.ticks import time_labels, time_ticks
from demarcate._draw.truth import UNLABELLED
from demarcate._explore import look
from demarcate._types import Array

_MARKERS = {
    "o": ("circle", "●"),
    "^": ("triangle", "▲"),
    "s": ("square", "■"),
    "D": ("diamond", "◆"),
    "v": ("inverted_triangle", "▼"),
    "P": ("plus", "✚"),
    "X": ("star", "★"),
    "<": ("triangle_pin", "▲"),
    ">": ("square_pin", "■"),
    "p": ("hex_dot", "⬢"),
    "h": ("hex", "⬢"),
    ".": ("circle", "●"),
}
_PIXELS_PER_POINT = 1.55
_NOTHING = np.empty((0, 2))


@dataclass(frozen=True, eq=False)
class Stroke:
    """Lines over the regions, as one array with NaN between them."""

    xy: Array
    colour: str = INK
    width: float = 1.5
    dashed: bool = False


def stroke(xy: Array, starts: Array, *style: Any) -> Stroke:
    return Stroke(np.insert(xy, starts[1:], np.nan, axis=0), *style)


def painted(scene: Scene, strokes: Sequence[Stroke] = (), under: Sequence[Stroke] = ()) -> dict[str, Any]:
    """The data of each of a canvas's sources that follows the held values, and its caption."""
    result, marks = scene.result, scene.marks
    fills = [(_one_ring(area), scene.style(label).pale) for label, area in result.polygons.items()]
    lines = [*under, stroke(*line_runs(result.boundaries.values()), INK, 1.4 * line_weight(result)), *strokes]
    if scene.comparison is not None:
        fills.append((_one_ring(scene.comparison.disagreement), "#f3bcd3"))
        lines.append(stroke(*line_runs(scene.comparison.b.boundaries.values()), INK, 1.4, True))
    # Fills and lines share a source, so that they reach the browser, and change, together.
    shapes: list[Any] = [(xy, colour, _NOTHING, Stroke(_NOTHING)) for xy, colour in fills] + [
        (_NOTHING, INK, s.xy, s) for s in lines
    ]
    return {
        "shapes": {
            **{
                name: [each[at][:, axis].copy() for each in shapes]
                for name, at, axis in (("xs", 0, 0), ("ys", 0, 1), ("us", 2, 0), ("vs", 2, 1))
            },
            "fill": [each[1] for each in shapes],
            "colour": [each[3].colour for each in shapes],
            "width": [each[3].width for each in shapes],
            "dash": ["dashed" if each[3].dashed else "solid" for each in shapes],
        },
        "hollow": _marked(scene, marks.off_slice),
        "caption": look.paragraph(" ".join(scene.caption), "quiet"),
    }


def _one_ring(area: Any) -> Array:
    """All rings as one, joined by bridges of no width. One flat array is many times quicker to send."""
    xy, starts = area_runs(area)
    return np.insert(xy, starts[1:], xy[:1], axis=0) if len(xy) else xy


def _marked(scene: Scene, chosen: Array) -> dict[str, Any]:
    styles, classes = [*scene.styles.values(), NO_CLASS], scene.marks.classes[chosen]
    places = scene.marks.places[chosen]
    return {
        "x": places[:, 0].copy(),
        "y": places[:, 1].copy() if places.shape[1] > 1 else np.full(len(places), 0.5),
        "colour": [styles[code].colour for code in classes],
        "marker": [_MARKERS[styles[code].marker][0] for code in classes],
    }


class Canvas:
    def __init__(self, **options: Any) -> None:
        self.figure: Any = figure(
            x_range=(0, 1), y_range=(0, 1), tools="", margin=0, css_classes=["picture"], **options
        )
        self.legend, self.caption = look.text(name="legend"), look.text(name="caption")
        marked = ("x", "y", "colour", "marker")
        self.shapes = _source("shapes", "xs", "ys", "us", "vs", "fill", "colour", "width", "dash")
        self.rows, self.hollow = _source("rows", *marked, "row", "text"), _source("hollow", *marked)
        self.rings, self.handles = _source("rings", *marked), _source("handles", "x", "y", "fill", "size")
        self.arrows = _source("arrows", "x_start", "y_start", "x_end", "y_end")
        plot = self.figure
        plot.patches("xs", "ys", fill_color="fill", line_color=None, source=self.shapes)
        self.dots = plot.scatter("x", "y", marker="marker", color="colour", line_color=None, source=self.rows)
        self.dots.nonselection_glyph = self.dots.selection_glyph = None
        self._cues = [
            plot.scatter("x", "y", marker="marker", fill_color="white", line_color="colour", source=self.hollow),
            plot.scatter("x", "y", fill_color=None, line_color=INK, line_alpha=0.7, source=self.rings),
        ]
        plot.multi_line(
            "us", "vs", line_color="colour", line_width="width", line_dash="dash", line_join="round", source=self.shapes
        )
        head = models.NormalHead(size=9, fill_color=ACCENT, line_color=ACCENT)
        plot.add_layout(models.Arrow(end=head, line_color=ACCENT, line_width=2, source=self.arrows))
        plot.scatter("x", "y", size="size", fill_color="fill", line_color=ACCENT, line_width=2, source=self.handles)
        tip = '<div style="white-space: pre-line">@text</div>'
        plot.add_tools(models.HoverTool(renderers=[self.dots], tooltips=tip, limit=1, visible=False))
        plot.min_border_left = 62
        plot.toolbar.logo, plot.outline_line_color, plot.grid.visible = None, FAINT, False
        for axis in plot.axis:
            axis.update(axis_line_color=None, minor_tick_line_color=None, major_tick_line_color=FAINT)
            axis.update(major_label_text_color=MUTED, axis_label_text_font_style="normal", axis_label_text_color=INK)
        self._axes: object = None
        self._rows: tuple[Any, ...] = (None,) * 4

    def allow_zoom(self) -> Any:
        """Add the tools for zooming, and return the one that pans."""
        pan, wheel = models.PanTool(), models.WheelZoomTool()
        self.figure.add_tools(
            pan, wheel, models.BoxZoomTool(), models.ZoomInTool(), models.ZoomOutTool(), models.ResetTool()
        )
        self.figure.toolbar.update(active_drag=pan, active_scroll=wheel)
        return pan

    def frame(self, scene: Scene, identity: object) -> None:
        """Set the ranges and name the axes, unless they already show the view with this identity."""
        plot, fresh, self._axes = self.figure, identity != self._axes, identity
        bounds, names = [*scene.result.bounds, (0, 1)], [*scene.axis_names, ""]
        for n, (axis, span) in enumerate(((plot.xaxis, plot.x_range), (plot.yaxis, plot.y_range))):
            if fresh:
                span.update(start=bounds[n][0], end=bounds[n][1], reset_start=bounds[n][0], reset_end=bounds[n][1])
                axis.axis_label, axis.visible = look.plain(names[n]), bool(names[n])
            if fresh or n in scene.times:  # the ticks of times follow a zoom
                labels = _tick_labels(scene, n)
                axis.ticker = models.FixedTicker(ticks=list(labels)) if labels else models.BasicTicker()
                axis.major_label_overrides = labels

    def show(self, scene: Scene, paint: dict[str, Any], tips: list[str], keys: Iterable[tuple[str, str]] = ()) -> None:
        """Send only what has changed. `keys` are further (symbol, meaning) entries for the legend."""
        marks = scene.marks
        self.shapes.data = paint["shapes"]
        if len(self.hollow.data["x"]) or len(paint["hollow"]["x"]):
            self.hollow.data = paint["hollow"]
        rows = (marks.places, marks.classes, marks.wrong, tips)
        same = [np.array_equal(now, before) for now, before in zip(rows[:3], self._rows, strict=False)]
        if not (same[0] and same[1] and tips == self._rows[3]):
            self.rows.data = _marked(scene, np.ones(len(tips), dtype=bool)) | {
                "row": marks.rows.astype(np.int32),
                "text": tips,
            }
            size = _PIXELS_PER_POINT * marker_size(len(tips))
            self.dots.glyph.size, self._cues[0].glyph.size, self._cues[1].glyph.size = size, size, 1.9 * size
        if not (same[0] and same[2]):
            self.rings.data = _marked(scene, marks.wrong)
        self._rows = rows
        self.legend.text, self.caption.text = _legend(scene, keys), paint["caption"]
        self.waiting(False)

    def waiting(self, stale: bool = True) -> None:
        """Fade a picture that no longer matches the controls."""
        self.figure.styles = {"opacity": "0.35" if stale else "1"}

    def fail(self, message: str) -> None:
        self.waiting()
        self.caption.text = look.paragraph(message, "bad")

    def point(self, handles: Sequence[tuple[Array, str, int]] = (), arrow: Array | None = None) -> None:
        """Show handles, each a place, a fill and a size, and an arrow from one place to another."""
        x, y = np.reshape([place for place, _, _ in handles], (-1, 2)).T.tolist()
        self.handles.data = {
            "x": x,
            "y": y,
            "fill": [each[1] for each in handles],
            "size": [each[2] for each in handles],
        }
        self.arrows.data = dict(
            zip(self.arrows.data, np.reshape([] if arrow is None else arrow, (-1, 4)).T.tolist(), strict=True)
        )


def _tick_labels(scene: Scene, axis: int) -> dict[float, str]:
    """By place, and none for an axis of numbers."""
    if column := scene.times.get(axis):
        ticks = time_ticks(column, *scene.result.bounds[axis])
        return dict(zip(ticks, time_labels(column, ticks), strict=True))
    return dict(enumerate(map(look.plain, scene.band_names.get(axis, ()))))


def _source(name: str, *columns: str) -> Any:
    return models.ColumnDataSource({column: [] for column in columns}, name=name)


def _legend(scene: Scene, keys: Iterable[tuple[str, str]]) -> str:
    marks, entries = scene.marks, []
    for style in scene.styles.values():
        swatch = (
            '<span class="swatch" '
            f'style="background:{style.pale};color:{style.colour}">{_MARKERS[style.marker][1]}</span>'
        )
        entries.append(swatch + look.escape(style.name))
    cues = [("●", "no label", (marks.classes == UNLABELLED).any()), ("◯", "misclassified", marks.wrong.any())]
    cues.append(("△", scene.hollow_meaning, not scene.result.section.view.is_whole and scene.comparison is None))
    entries += [f"{symbol} {meaning}" for symbol, meaning, shown in cues if shown]
    if scene.comparison is not None:
        entries += ["┄ the other model", '<span class="swatch" style="background:#f3bcd3"></span>they disagree']
    entries += [f"{symbol} {look.escape(meaning)}" for symbol, meaning in keys]
    return "".join(f'<span class="key">{entry}</span>' for entry in entries)
