"""A scene on a Bokeh figure."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from bokeh import events, models
from bokeh.plotting import figure

from demarcate._errors import in_page
from demarcate._explore import widgets
from demarcate._explore.landmark_layer import draw_landmarks, landmark_columns
from demarcate._scene.captions import shortened
from demarcate._scene.palette import ACCENT, FAINT, INK, MUTED, WHITE, Fill, Marker, mixed
from demarcate._scene.scene import Axis, Cues, Key, Scene, shared_legend
from demarcate._scene.ticks import time_labels, time_ticks
from demarcate._types import Array

_SHAPES = {
    "o": ("circle", "●", "◯"),
    "^": ("triangle", "▲", "△"),
    "s": ("square", "■", "□"),
    "D": ("diamond", "◆", "◇"),
    "v": ("inverted_triangle", "▼", "▽"),
    "P": ("plus", "✚", "✚"),
    "X": ("star", "★", "☆"),
    "*": ("star", "★", "☆"),
    "<": ("triangle_pin", "▲", "△"),
    ">": ("square_pin", "■", "□"),
    "p": ("hex_dot", "⬢", "⬡"),
    "h": ("hex", "⬢", "⬡"),
    ".": ("circle", "●", "◯"),
}
"""For each of a scene's marker shapes: Bokeh's own, and a solid and a hollow character for the legend."""

_MARKER_PIXELS_PER_POINT, _LINE_PIXELS_PER_POINT = 1.55, 4 / 3
_AXIS_PIXELS, _LONGEST_TICK = 58, 20
_LETTERS_ACROSS, _SLANT_RADIANS = 40, 1.0
"""Ticks with more letters than fit across a phone are slanted."""
_LONGEST_LIST = 64
_NOTHING = np.empty((0, 2))
Columns = dict[str, Any]


@dataclass(frozen=True, eq=False)
class Painting:
    """A scene as the data of a canvas's sources. It takes time to make, so that is done off the page's thread."""

    axes: Sequence[Axis]
    sources: dict[str, Columns]
    legend: str
    caption: str

    @classmethod
    def of(cls, scene: Scene, tips: dict[int, str]) -> "Painting":
        """`tips` holds the words for each row that is drawn, by its position in X."""
        positions = [row for group in scene.rows for row in group.rows.tolist()]
        rows = _markers([(group.places, group.marker) for group in scene.rows])
        sources = {
            "shapes": _shapes(scene),
            "rows": rows | {"row": np.array(positions, dtype=np.int32), "text": [tips[row] for row in positions]},
            "hollow": _markers([(group.places[group.hollow], group.hollow_marker) for group in scene.rows]),
            "cues": _markers([(cue.places, cue.marker) for cue in scene.cues]),
            **landmark_columns(scene),
        }
        legend = "".join(map(_key, shared_legend([scene])))
        return cls(scene.axes, sources, legend, widgets.paragraph(" ".join(map(in_page, scene.caption)), "quiet"))


class Canvas:
    """A `square` picture has no toolbar, and its frame is square at any size, so that right angles look right."""

    def __init__(self, square: bool = False) -> None:
        self.figure: Any = figure(
            x_range=(0, 1),
            y_range=(0, 1),
            tools="",
            margin=0,
            name="picture",
            sizing_mode="stretch_width",
            toolbar_location=None if square else "above",
            css_classes=["picture", "square" if square else "wide"],
            min_border=10,
            min_border_left=_AXIS_PIXELS,
            min_border_bottom=_AXIS_PIXELS if square else 0,
        )
        self.reading = widgets.text(name="reading", live=True)
        self.legend, self.caption = widgets.text(name="legend"), widgets.text(name="caption")
        empty = Painting.of(Scene([]), {}).sources | {"handles": _markers([]), "arrows": _arrows([])}
        self.sources = {name: models.ColumnDataSource(data, name=name) for name, data in empty.items()}
        self._view: object = None
        plot, shapes = self.figure, self.sources["shapes"]
        hatching = {"hatch_pattern": "hatch", "hatch_color": "colour", "hatch_scale": 14, "hatch_weight": 0.5}
        plot.patches("xs", "ys", fill_color="fill", line_color=None, source=shapes, **hatching)
        self.dots = self._scatter("rows")
        self.dots.nonselection_glyph = self.dots.selection_glyph = None
        self._scatter("hollow")
        self._scatter("cues")
        pen = {"line_color": "colour", "line_width": "width", "line_dash": "dash", "line_join": "round"}
        plot.multi_line("us", "vs", source=shapes, **pen)
        draw_landmarks(plot, self.sources["labels"], self.sources["thumbnails"])
        head = models.NormalHead(size=9, fill_color=ACCENT, line_color=ACCENT)
        plot.add_layout(models.Arrow(end=head, line_color=ACCENT, line_width=2, source=self.sources["arrows"]))
        self._scatter("handles")
        self._read_without_a_mouse()
        plot.add_tools(
            models.HoverTool(renderers=[self.dots], tooltips="@text", attachment="vertical", limit=1, visible=False)
        )
        plot.toolbar.logo, plot.outline_line_color, plot.grid.visible = None, FAINT, False
        for axis in plot.axis:
            axis.update(axis_line_color=None, minor_tick_line_color=None, major_tick_line_color=FAINT)
            axis.update(major_label_text_color=MUTED, axis_label_text_font_style="normal", axis_label_text_color=INK)

    def allow_zoom(self) -> Any:
        """Add the tools for zooming, and return the one that pans."""
        pan, wheel = models.PanTool(), models.WheelZoomTool()
        self.figure.add_tools(
            pan, wheel, models.BoxZoomTool(), models.ZoomInTool(), models.ZoomOutTool(), models.ResetTool()
        )
        self.figure.toolbar.update(active_drag=pan, active_scroll=wheel)
        return pan

    def show(self, painting: Painting, view: object) -> None:
        """Send only what has changed. The user's zoom stays as long as `view` does."""
        self._set_axes(painting.axes, view != self._view)
        self._view = view
        self.sources["shapes"].data = painting.sources["shapes"]
        for name in ("rows", "hollow", "cues"):
            self._update(name, painting.sources[name])
        for name in ("labels", "thumbnails"):
            if painting.sources[name]["x"] or self.sources[name].data["x"]:
                self.sources[name].data = painting.sources[name]
        self.legend.text, self.caption.text = painting.legend, painting.caption
        self.waiting(False)

    def point(self, handles: Sequence[Cues], arrows: Sequence[Array]) -> None:
        """Show what follows the pointer, over the scene."""
        self._update("handles", _markers([(handle.places, handle.marker) for handle in handles]))
        self._update("arrows", _arrows(arrows))

    def waiting(self, stale: bool = True) -> None:
        """Fade a picture that no longer matches the controls."""
        self.figure.styles = {"opacity": "0.35" if stale else "1"}

    def fail(self, message: str) -> None:
        self.waiting()
        self.caption.text = widgets.paragraph(message, "bad")

    def _read_without_a_mouse(self) -> None:
        plot, rows = self.figure, self.sources["rows"]
        ring = models.ColumnDataSource({"x": [], "y": []}, syncable=False)
        plot.scatter("x", "y", size=17, fill_color=None, line_color=INK, line_width=2, source=ring)
        parts = {"plot": plot, "rows": rows, "ring": ring, "reading": self.reading}
        read = models.CustomJS(args=parts, code=widgets.asset("reading.js"))
        plot.js_on_change("inner_width", read)  # it is first set when there is an element to take the keys
        plot.js_on_event(events.Tap, read)
        rows.js_on_change("data", read)

    def _scatter(self, name: str) -> Any:
        look = {"fill_color": "fill", "line_color": "edge", "line_width": "edge_width", "alpha": "alpha"}
        return self.figure.scatter("x", "y", marker="shape", size="size", source=self.sources[name], **look)

    def _update(self, name: str, columns: Columns) -> None:
        data = self.sources[name].data
        if changed := {key: column for key, column in columns.items() if not _same(column, data[key])}:
            data.update(changed)

    def _set_axes(self, axes: Sequence[Axis], new_view: bool) -> None:
        plot = self.figure
        if new_view:
            names = " and ".join(axis.name for axis in axes if axis.shown)
            plot.html_attributes = {"aria-label": f"Picture of {names}"}
        for axis, drawn, span in zip(axes, (plot.xaxis, plot.yaxis), (plot.x_range, plot.y_range), strict=True):
            if new_view:
                low, high = axis.bounds
                span.update(start=low, end=high, reset_start=low, reset_end=high)
                drawn.axis_label, drawn.visible = widgets.plain(shortened(axis.name)), axis.shown
            if new_view or axis.times:  # the ticks of times follow a zoom
                drawn.update(**_ticks(axis, across=span is plot.x_range))


def _colour(fill: Fill) -> str:
    return f"{mixed(fill.colour, WHITE, fill.tint)}{round(255 * fill.opacity):02x}"


def _packed(values: Array) -> Any:
    """An array travels in frames of its own, which cost more than a short list does."""
    return values.tolist() if len(values) <= _LONGEST_LIST else values.copy()


def _same(new: Any, old: Any) -> bool:
    return new == old if isinstance(new, list) and isinstance(old, list) else np.array_equal(new, old)


def _shapes(scene: Scene) -> Columns:
    """Areas and lines share a source, so that they reach the browser, and change, together."""
    columns: Columns = {name: [] for name in ("xs", "ys", "us", "vs", "fill", "hatch", "colour", "width", "dash")}

    def add(ring: Array, line: Array, *look: object) -> None:
        for column, value in zip(columns.values(), (*map(_packed, [*ring.T, *line.T]), *look), strict=True):
            column.append(value)

    for area in scene.areas:
        xy, starts = area.rings
        bridged = np.insert(xy, starts[1:], xy[:1], axis=0) if len(xy) else xy  # one flat array is quicker to send
        add(bridged, _NOTHING, _colour(area.fill), "/" if area.fill.hatch else " ", area.fill.hatch, 0, "solid")
    for lines in scene.lines:
        (xy, starts), pen = lines.runs, lines.pen
        width, dash = round(_LINE_PIXELS_PER_POINT * pen.width, 2), "dashed" if pen.dashed else "solid"
        add(_NOTHING, np.insert(xy, starts[1:], np.nan, axis=0), None, " ", pen.colour, width, dash)
    return columns


def _markers(groups: Sequence[tuple[Array, Marker]]) -> Columns:
    x, y = map(_packed, np.vstack([_NOTHING, *(places for places, _ in groups)]).T)
    counts, markers = np.array([len(places) for places, _ in groups], dtype=int), [marker for _, marker in groups]

    def numbers(values: list[float]) -> Any:
        return _packed(np.repeat(np.array(values, dtype=np.float32), counts))

    def words(values: list[str | None]) -> list[str | None]:
        return np.repeat(np.array(values, dtype=object), counts).tolist()

    return {
        "x": x,
        "y": y,
        "shape": words([_SHAPES[marker.shape][0] for marker in markers]),
        "fill": words([marker.fill for marker in markers]),
        "edge": words([marker.edge for marker in markers]),
        "size": numbers([_MARKER_PIXELS_PER_POINT * marker.size for marker in markers]),
        "edge_width": numbers([_LINE_PIXELS_PER_POINT * marker.edge_width for marker in markers]),
        "alpha": numbers([marker.alpha for marker in markers]),
    }


def _arrows(arrows: Sequence[Array]) -> Columns:
    return dict(zip(("x_start", "y_start", "x_end", "y_end"), np.reshape(arrows, (-1, 4)).T.tolist(), strict=True))


def _ticks(axis: Axis, across: bool) -> dict[str, Any]:
    """Names come from a formatter, since the browser never forgets a `major_label_overrides` that it has had."""
    places: Sequence[float] = range(len(axis.bands))
    names = [shortened(name, _LONGEST_TICK) for name in axis.bands]
    if axis.times:
        places = time_ticks(axis.times, *axis.bounds)
        names = time_labels(axis.times, places)
    crowded = across and len(names) * max(map(len, names), default=0) > _LETTERS_ACROSS
    slant = {"major_label_orientation": _SLANT_RADIANS if crowded else "horizontal"}
    if not names:
        return slant | {"ticker": models.BasicTicker(), "formatter": models.BasicTickFormatter()}
    naming = models.CustomJSTickFormatter(
        args={"places": list(places), "names": names}, code="return names[places.indexOf(tick)] ?? ''"
    )
    return slant | {"ticker": models.FixedTicker(ticks=list(places)), "formatter": naming}


def _background(fill: Fill) -> str:
    if fill.hatch:
        return f"repeating-linear-gradient(135deg, {fill.hatch} 0 1px, {_colour(fill)} 1px 5px)"
    return _colour(fill)


def _key(key: Key) -> str:
    symbol, colour = "", None
    if key.pen:
        symbol, colour = "╍" if key.pen.dashed else "━", key.pen.colour
    if marker := key.marker:
        _, solid, hollow = _SHAPES[marker.shape]
        symbol, colour = (hollow, marker.edge) if marker.is_hollow else (solid, marker.fill)
        symbol = "○△" if key.any_shape else symbol
    background = f' class="swatch" style="background:{_background(key.fill)};' if key.fill else ' style="'
    return f'<span class="key"><span{background}color:{colour or INK}">{symbol}</span>{widgets.escape(key.name)}</span>'
