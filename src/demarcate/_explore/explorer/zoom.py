"""The window that the user sees, and the one that the regions are computed for."""

from collections.abc import Callable
from typing import Any

import numpy as np
from bokeh import events, models

from demarcate._explore.canvas import Canvas
from demarcate._explore.explorer.exploration import Content
from demarcate._explore.explorer.settings import Window

_REPORT = "report.tags = [frame.tags[0] ?? 0, [x.start, x.end], [y.start, y.end]]"
_FRAME = """
const [, across, up] = frame.tags;
x.setv({start: across[0], end: across[1]});
y.setv({start: up[0], end: up[1]});
"""


class Zoom:
    """Each time that the page sets the window starts a new `turn`, and a zoom tells in which turn it was made.

    So scrolling over a picture that is about to be replaced, however late it is heard of, moves no other picture.
    """

    def __init__(self, canvas: Canvas, on_zoom: Callable[[Window], None], on_reset: Callable[[], None]) -> None:
        self.turn, self._on_zoom = 1, on_zoom
        self._window: Window = ()
        canvas.allow_zoom()
        figure = canvas.figure
        self._dimensions = {tool: tool.dimensions for tool in figure.tools if "dimensions" in tool.properties()}
        self._spans = figure.x_range, figure.y_range
        self._frame, report = self._spans
        parts = {"x": figure.x_range, "y": figure.y_range, "frame": self._frame, "report": report}
        self._frame.js_on_change("tags", models.CustomJS(args=parts, code=_FRAME))
        for span in self._spans:
            for end in ("start", "end"):
                span.js_on_change(end, models.CustomJS(args=parts, code=_REPORT))
        report.on_change("tags", self._reported)
        figure.select(type=models.WheelZoomTool).maintain_focus = False  # one side may be at its limit
        figure.reset_policy = "event_only"
        figure.on_event(events.Reset, on_reset)

    def start_turn(self) -> None:
        self.turn += 1

    def show(self, content: Content) -> None:
        if self._frame.tags[:1] != [self.turn]:
            for span, limits in zip(self._spans, content.limits, strict=True):
                span.bounds = limits
            for tool, usual in self._dimensions.items():  # a strip's height means nothing
                tool.dimensions = "width" if content.scene.shape == "strip" else usual
            self._window = tuple(axis.bounds for axis in content.scene.axes)
            self._frame.tags = [self.turn, *map(list, self._window)]

    def _reported(self, attribute: str, old: Any, new: Any) -> None:
        turn, window = new[0], tuple(tuple(map(float, side)) for side in new[1:])
        if turn == self.turn and window != self._window and (np.diff(window) > 0).all():
            self._window = window
            self._on_zoom(window)
