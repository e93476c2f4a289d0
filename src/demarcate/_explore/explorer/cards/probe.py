"""The explorer's probe: a point on a path across the view, with the scores along that path."""

from functools import partial
from typing import Any

import numpy as np
from bokeh import events, models
from bokeh.plotting import figure

from demarcate._explore import widgets
from demarcate._explore.explorer.cards.card import Card, Host, Marks
from demarcate._explore.explorer.exploration import Content
from demarcate._explore.explorer.hover import named_scores
from demarcate._explore.explorer.settings import Settings
from demarcate._explore.latest import Latest
from demarcate._geometry.window import from_shares, to_shares
from demarcate._scene.palette import ACCENT, END_HANDLE, FAINT, MAIN_HANDLE
from demarcate._scene.scene import Cues
from demarcate._tables.wording import format_value
from demarcate._types import Array

Profile = tuple[list[str], list[str], Array]
"""Along the path: the classes in words, the names of the scores, and a column of each."""

_STEPS = 200
_AT_FIRST = (0.15, 0.3, 0.85, 0.7, 0.5)
_NO_SCROLLING = ":host { touch-action: none; }"
_HINT = "Drag the probe or an end of its path, while no tool for dragging is on in the toolbar."
# Bokeh tells of every drag, and only the browser knows whether a tool has taken it.
_RELAY = """
if (cb_obj.event_name == "panstart") relay.start = [cb_obj.x, cb_obj.y];
else if (relay.active && !tools.some((tool) => tool.active)) relay.tags = [relay.start, [cb_obj.x, cb_obj.y]];
"""


class Probe(Card):
    """The path's ends are kept as shares of the window, so that they stay in sight."""

    def __init__(self, host: Host) -> None:
        super().__init__(host)
        self._measured: tuple[object, ...] = ()
        self._profile: Profile | None = None
        self._grabbed = 2
        self._switch = widgets.checkbox("Probe along a path", lambda on: host.change(probe=_AT_FIRST if on else None))
        self._switch.on_change("tags", self._dragged)
        picture = host.canvas.figure
        self._pan, tools = picture.toolbar.active_drag, [*picture.select(type=models.Drag)]
        relay = models.CustomJS(args={"relay": self._switch, "tools": tools}, code=_RELAY)
        for event in (events.PanStart, events.Pan):
            picture.js_on_event(event, relay)

        self._position = widgets.slider("Position on the path", 0, 1, 0.5, self._move_along, 1 / _STEPS)
        self._readout = widgets.text(name="readout", live=True)
        self._curves = models.ColumnDataSource({"xs": [[0]], "ys": [[0]], "colour": [FAINT]})
        self._chart: Any = figure(
            height=130, sizing_mode="stretch_width", x_range=(0, 1), toolbar_location=None, tools="", margin=0
        )
        self._chart.multi_line("xs", "ys", line_color="colour", line_width=2, source=self._curves)
        self._chart.xaxis.visible, self._chart.xgrid.visible, self._chart.outline_line_color = False, False, FAINT
        self._chart.yaxis[0].update(minor_tick_line_color=None, axis_line_color=None, major_tick_line_color=FAINT)
        self._cursor = models.Span(dimension="height", location=0.5, line_color=ACCENT, line_width=1.5)
        self._chart.add_layout(self._cursor)
        hint = widgets.text(widgets.paragraph(_HINT, "quiet"))
        self._details = widgets.stack(self._position, self._readout, self._chart, hint, visible=False)
        self._work = Latest(
            host.document, lambda: self._say("Following the path…", "quiet"), lambda why: self._say(why, "bad")
        )
        self.layout = widgets.card(None, self._switch, self._details)

    def follow(self, settings: Settings) -> None:
        self.layout.visible = not settings.is_solid
        if (on := settings.probe is not None) != self._details.visible:
            self._switch.active = self._details.visible = on
            picture = self.host.canvas.figure
            picture.toolbar.active_drag, picture.stylesheets = (None, [_NO_SCROLLING]) if on else (self._pan, [])
        if settings.probe is not None:
            self._position.value = self._cursor.location = settings.probe[-1]
            if self.host.content is not None:
                self.show(self.host.content)

    def show(self, content: Content) -> None:
        if (probe := self.host.settings.probe) is None:
            return
        if self._measured != (content, probe[:4]):
            self._measured, self._profile = (content, probe[:4]), None
            places = from_shares(_window(content), self._shares(np.linspace(0, 1, _STEPS + 1)))
            self._work.submit(partial(_measure, content, places), partial(self._show_profile, content))
        elif self._profile is not None:
            self._say(self._reading())

    def marks(self, content: Content) -> list[Marks]:
        if self.host.settings.probe is None:
            return []
        places = from_shares(_window(content), self._handle_shares())
        handles = [Cues("handle", places[:2], END_HANDLE), Cues("handle", places[2:], MAIN_HANDLE)]
        note = f"{self._reading()}, at the solid dot." if self._profile else "the solid dot."
        return [Marks("probe", note, handles, paths=[places[:2]])]

    @property
    def _state(self) -> tuple[float, ...]:
        return self.host.settings.probe or _AT_FIRST

    def _shares(self, positions: Array) -> Array:
        start, end = np.reshape(self._state[:4], (2, 2))
        return np.asarray(start + positions[:, None] * (end - start))

    def _handle_shares(self) -> Array:
        """The path's ends, and then the probe."""
        return self._shares(np.array([0, 1, self._state[-1]]))

    def _move_along(self, position: float) -> None:
        if self.host.settings.probe is not None:
            self.host.change(probe=(*self._state[:4], round(position * _STEPS) / _STEPS))

    def _dragged(self, attribute: str, old: list[Any], new: list[Any]) -> None:
        if self.host.content is None or self.host.settings.probe is None:
            return
        grip, share = np.clip(to_shares(_window(self.host.content), np.array(new, dtype=float)), 0, 1)
        handles = self._handle_shares()
        if old[:1] != new[:1]:
            self._grabbed = int(np.linalg.norm(handles - grip, axis=1).argmin())
        if self._grabbed == 2:
            along = handles[1] - handles[0]
            self._move_along(float(np.clip((share - handles[0]) @ along / max(along @ along, 1e-12), 0, 1)))
        else:
            handles[self._grabbed] = share
            self.host.change(probe=(*handles[:2].round(4).ravel().tolist(), self._state[-1]))

    def _show_profile(self, content: Content, profile: Profile) -> None:
        self._profile, (_, names, scores) = profile, profile
        labels = content.regions.modelled.classifier.labels
        colours = [content.placement.style(label).colour for label in labels[len(labels) - len(names) :]]
        self._curves.data = {
            "xs": [np.linspace(0, 1, _STEPS + 1)] * len(names),
            "ys": list(scores.T.copy()),
            "colour": colours,
        }
        self._chart.visible = bool(names)
        self._say(self._reading())
        self.host.redraw_marks()

    def _reading(self) -> str:
        assert self._profile is not None
        classes, names, scores = self._profile
        step = round(self._state[-1] * _STEPS)
        best = [f"{names[k]} {format_value(round(float(scores[step, k]), 3))}" for k in np.argsort(-scores[step])[:3]]
        return " · ".join([classes[step], *best])

    def _say(self, words: str, kind: str = "") -> None:
        self._readout.text = widgets.paragraph(words, kind)


def _window(content: Content) -> Array:
    return np.array([axis.bounds for axis in content.scene.axes])


def _measure(content: Content, places: Array) -> Profile:
    result, both = content.regions, content.comparison
    places = places[:, : len(result.bounds)]
    classes = [f"Class {label}" for label in result.label_at(places)]
    names, scores = named_scores(result.section.predictor, result.section.view.lift(places))
    if both is not None:
        first, second = both.names
        pairs = zip(classes, both.b.label_at(places), strict=True)
        classes = [f"{own} from {first}, and {other} from {second}" for own, other in pairs]
        names = [f"{first}'s {name}" for name in names]
    return classes, names, scores
