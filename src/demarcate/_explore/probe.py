"""The explorer's probe: a point on a path across the view, with the scores along that path."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from bokeh import events, models
from bokeh.plotting import figure

from demarcate._explore import widgets
from demarcate._explore.exploration import Content
from demarcate._explore.hover import named_scores
from demarcate._explore.latest import Latest
from demarcate._geometry.window import from_shares, to_shares
from demarcate._scene.palette import ACCENT, END_HANDLE, FAINT, MAIN_HANDLE
from demarcate._scene.scene import Cues
from demarcate._tables.wording import format_value
from demarcate._types import Array

_STEPS = 200


class Probe:
    """The path's ends are kept as shares of the window, so that they stay in sight."""

    def __init__(self, document: Any, picture: Any, pan: Any, on_move: Callable[[], None]) -> None:
        self._picture, self._pan, self._on_move = picture, pan, on_move
        self._content: Content | None = None
        self._profile: tuple[Array, list[str], Array] | None = None
        self._ends, self._grabbed = np.array([[0.15, 0.3], [0.85, 0.7]]), 2
        self._path = models.ColumnDataSource({"x": [], "y": []})
        picture.line("x", "y", source=self._path, color=ACCENT, line_width=1.5, line_dash="dotted")
        picture.on_event(events.PanStart, self._grab)
        picture.on_event(events.Pan, self._drag)

        self._switch = models.Checkbox(label="Probe along a path", margin=0)
        self._switch.on_change("active", lambda attribute, old, new: self._toggled(new))
        self._position = widgets.slider("Position on the path", 0, 1, 0.5, lambda value: self._read(), 1 / _STEPS)
        self._readout = widgets.text(name="readout")
        self._curves = models.ColumnDataSource({"xs": [[0]], "ys": [[0]], "colour": [FAINT]})
        self._chart: Any = figure(
            height=130, sizing_mode="stretch_width", x_range=(0, 1), toolbar_location=None, tools="", margin=0
        )
        self._chart.multi_line("xs", "ys", line_color="colour", line_width=2, source=self._curves)
        self._chart.xaxis.visible, self._chart.xgrid.visible, self._chart.outline_line_color = False, False, FAINT
        self._chart.yaxis[0].update(minor_tick_line_color=None, axis_line_color=None, major_tick_line_color=FAINT)
        self._cursor = models.Span(dimension="height", location=0.5, line_color=ACCENT, line_width=1.5)
        self._chart.add_layout(self._cursor)
        self._details = widgets.stack(self._readout, self._chart, self._position, visible=False)
        self._work = Latest(
            document, lambda: self._say("Following the path…", "quiet"), lambda why: self._say(why, "bad")
        )
        self.card = widgets.card(None, self._switch, self._details)

    def follow(self, content: Content | None) -> None:
        self._content = content
        if self._switch.active and content is not None:
            self._profile = None
            self._path.data = dict(zip("xy", self._places(np.array([0, 1])).T.tolist(), strict=True))
            self._work.submit(partial(self._measure, content, self._places(np.linspace(0, 1, _STEPS + 1))), self._show)

    def handles(self) -> list[Cues]:
        if not self._is_shown:
            return []
        places = self._handle_places()
        return [Cues("handle", places[:2], END_HANDLE), Cues("handle", places[2:], MAIN_HANDLE)]

    @property
    def _is_shown(self) -> bool:
        return bool(self._switch.active) and self._content is not None

    def _handle_places(self) -> Array:
        """The path's ends, and then the probe."""
        return self._places(np.array([0, 1, self._position.value]))

    def _window(self) -> Array:
        assert self._content is not None
        return np.array([axis.bounds for axis in self._content.scene.axes])

    def _places(self, positions: Array) -> Array:
        return from_shares(self._window(), self._ends[0] + positions[:, None] * (self._ends[1] - self._ends[0]))

    def _toggled(self, on: bool) -> None:
        self._details.visible, self._picture.toolbar.active_drag = on, None if on else self._pan
        self._path.data = {"x": [], "y": []}
        self.follow(self._content)
        self._on_move()

    def _grab(self, event: Any) -> None:
        if self._is_shown:
            places = to_shares(self._window(), np.vstack([(event.x, event.y), self._handle_places()]))
            self._grabbed = int(np.linalg.norm(places[1:] - places[0], axis=1).argmin())

    def _drag(self, event: Any) -> None:
        if not self._is_shown or event.x is None or event.y is None:
            return
        share, along = (
            np.clip(to_shares(self._window(), np.array([event.x, event.y])), 0, 1),
            self._ends[1] - self._ends[0],
        )
        if self._grabbed == 2:
            self._position.value = float(np.clip((share - self._ends[0]) @ along / max(along @ along, 1e-12), 0, 1))
        else:
            self._ends[self._grabbed] = share
            self.follow(self._content)
            self._on_move()

    def _measure(self, content: Content, places: Array) -> tuple[Array, list[str], Array]:
        result = content.regions
        places = places[:, : len(result.bounds)]
        return result.label_at(places), *named_scores(result.section.predictor, result.section.view.lift(places))

    def _show(self, profile: tuple[Array, list[str], Array]) -> None:
        assert self._content is not None
        self._profile, (_, names, scores) = profile, profile
        labels = self._content.regions.modelled.classifier.labels
        colours = [self._content.placement.style(label).colour for label in labels[len(labels) - len(names) :]]
        self._curves.data = {
            "xs": [np.linspace(0, 1, _STEPS + 1)] * len(names),
            "ys": list(scores.T.copy()),
            "colour": colours,
        }
        self._chart.visible = bool(names)
        self._read()

    def _read(self) -> None:
        self._cursor.location = self._position.value
        self._on_move()
        if self._profile is not None:
            labels, names, scores = self._profile
            step = round(self._position.value * _STEPS)
            best = [
                f"{names[k]} {format_value(round(float(scores[step, k]), 3))}" for k in np.argsort(-scores[step])[:3]
            ]
            self._say(" · ".join([f"Class {labels[step]}", *best]))

    def _say(self, words: str, kind: str = "") -> None:
        self._readout.text = widgets.paragraph(words, kind)
