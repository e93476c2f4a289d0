"""The buttons that walk through a perceptron's updates. They go above its words, whose length keeps changing."""

from dataclasses import replace
from functools import partial
from typing import Any

from demarcate._explore import widgets
from demarcate._explore.learn.state import MOST_STEPS, PERCEPTRON
from demarcate._explore.learn.workbench import Workbench

_PLAY_MILLISECONDS = 700


class Stepper:
    def __init__(self, bench: Workbench, document: Any) -> None:
        self._bench, self._document = bench, document
        self._timer: Any = None
        self._played, self._drawn = bench.state, False
        self._pauses: list[int] = []
        self._play = widgets.button("Play", self._toggle, primary=True)
        rewind, back, step = (
            widgets.button(label, partial(self._walk, by))
            for label, by in (("Rewind", -MOST_STEPS), ("Back", -1), ("Step", 1))
        )
        self.panel = widgets.side_by_side(rewind, back, step, self._play, margin=(0, 0, 6, 0))

    def show(self) -> None:
        """Any change but Play's own pauses it."""
        self._drawn, self.panel.visible = False, self._bench.state.mode == PERCEPTRON
        if self._timer is not None and self._bench.state != self._played:
            self._toggle()

    def drawn(self, pauses: list[int]) -> None:
        """The picture has caught up with the state."""
        self._drawn, self._pauses = True, pauses
        if self._timer is not None and self._bench.state.step in pauses:
            self._toggle()

    def _walk(self, by: int) -> None:
        last = self._pauses[-1] if self._drawn and self._pauses else MOST_STEPS
        self._bench.change(step=min(max(min(self._bench.state.step, last) + by, 0), last))

    def _toggle(self) -> None:
        if self._timer is None:
            self._played = self._bench.state
            self._timer = self._document.add_periodic_callback(self._tick, _PLAY_MILLISECONDS)
        else:
            self._timer = self._document.remove_periodic_callback(self._timer)
        self._play.label = "Play" if self._timer is None else "Pause"

    def _tick(self) -> None:
        """At the end of the run, Play starts again."""
        if self._timer is not None and self._drawn:
            step = self._played.step + 1
            self._played = replace(self._played, step=step if step <= max(self._pauses, default=0) else 0)
            self._bench.change(step=self._played.step)
