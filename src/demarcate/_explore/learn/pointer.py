"""What a click, a tap or a drag does to the picture."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from bokeh import models

from demarcate._errors import InputError
from demarcate._explore import widgets
from demarcate._explore.learn.board import handles_of
from demarcate._explore.learn.state import ANGLE, OFFSET, PERCEPTRON, hyperplane_of
from demarcate._explore.learn.workbench import Workbench
from demarcate._types import Array

_READS, _DELETES, _ADDS = range(3)
_FEWEST_PENS = 4
_WITHIN_REACH = 0.045
"""How near the pointer must be to a handle or a point, as a share of the picture's width."""


class Pointer:
    """The browser writes each gesture to `gestures`."""

    def __init__(self, bench: Workbench, tell: Callable[[str], None]) -> None:
        self._bench, self._tell = bench, tell
        self._follow: Callable[[Array], None] | None = None
        self.tool = widgets.menu("A click", [], _READS, lambda tool: None)
        self.gestures = models.ColumnDataSource({"kind": [], "x": [], "y": [], "count": []})
        self.gestures.on_change("data", lambda attribute, old, new: self._take(new))

    def show(self) -> None:
        board = self._bench.board
        pens = board.sample.classes[: max(len(board.labels), _FEWEST_PENS)]
        tools = ["reads a score", "deletes a point", *(f"adds {label}" for label in pens)]
        widgets.refill(self.tool, tools, min(int(self.tool.value), len(tools) - 1))

    def _take(self, gesture: dict[str, Any]) -> None:
        kind, place = gesture["kind"][0], np.array([gesture["x"][0], gesture["y"][0]], dtype=float)
        clipped = np.clip(place, *self._bench.board.window.T)
        inside = np.array_equal(clipped, place)
        try:
            if kind == "tap" and inside:
                self._tap(place)
            elif kind == "grab":
                self._follow = self._grab(place) if inside else None
            elif kind == "drag" and self._follow is not None:
                self._follow(clipped)
        except InputError as error:
            self._tell(str(error))

    def _tap(self, place: Array) -> None:
        tool, points = int(self.tool.value), self._bench.board.points
        if tool >= _ADDS:
            self._bench.edit(**points.added(place, tool - _ADDS))
        elif tool == _DELETES and (point := self._nearest(points.X, place)) is not None:
            self._bench.edit(**points.deleted(point))

    def _grab(self, place: Array) -> Callable[[Array], None] | None:
        """A point within reach, unless a handle is nearer or right under the pointer, and otherwise the line."""
        state, X = self._bench.state, self._bench.board.X
        handles = np.empty((0, 2)) if state.mode == PERCEPTRON else handles_of(hyperplane_of(state.in_hand))
        chosen = self._nearest(np.vstack([handles, X]), place)
        if chosen is not None and chosen >= len(handles) and self._nearest(handles, place, 0.5) is None:
            return partial(self._pick_up, chosen - len(handles))
        if not len(handles):
            return None
        return partial(self._turn, handles[0]) if np.linalg.norm(handles - place, axis=1).argmin() else self._shift

    def _nearest(self, places: Array, place: Array, share: float = 1.0) -> int | None:
        distances = np.linalg.norm(places - place, axis=1)
        reach = share * _WITHIN_REACH * np.ptp(self._bench.board.window)
        return int(distances.argmin()) if (distances <= reach).any() else None

    def _pick_up(self, point: int, place: Array) -> None:
        """Only the first move of a drag enters the history, so that one Undo takes it all back."""
        before = self._bench.state
        self._bench.edit(**self._bench.board.points.moved(point, place))
        if self._bench.state != before:
            self._follow = lambda place: self._bench.change(**self._bench.board.points.moved(point, place))

    def _shift(self, place: Array) -> None:
        self._lay_line(self._bench.state.in_hand[ANGLE], place)

    def _turn(self, pivot: Array, place: Array) -> None:
        self._lay_line(np.degrees(np.arctan2(*(place - pivot)[::-1])) % 360, pivot)

    def _lay_line(self, angle: float, through: Array) -> None:
        offset = float(through @ [np.cos(np.radians(angle)), np.sin(np.radians(angle))])
        self._bench.change(**self._bench.state.reshaped({ANGLE: angle, OFFSET: offset}))
