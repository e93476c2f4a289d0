"""The choice of a mode, and the controls of the line and the network."""

import math
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from bokeh import models

from demarcate._explore import widgets
from demarcate._explore.latest import Latest
from demarcate._explore.learn import state as s
from demarcate._explore.learn.notice import Notice, hint
from demarcate._explore.learn.workbench import Workbench

_SHAPE = (("Normal's angle", 0, 360, 1, 0), ("Offset", -4, 4, 0.05, 2), ("Length of w", 0, 10, 0.1, 1))
_WEIGHT = (-5, 5, 0.1, 1)


class Elastic:
    """A slider that stretches for a value beyond its ends, and only for as long as it has that value."""

    def __init__(self, changed: Callable[[float], None], title: str, low: float, high: float, *steps: Any) -> None:
        self._low, self._high = low, high
        self.slider = widgets.slider(title, low, high, low, changed, *steps)
        self.slider.on_change("value_throttled", lambda attribute, old, new: self._fit(self.slider.value))

    def show(self, value: float) -> None:
        if not math.isclose(value, self.slider.value, abs_tol=1e-3):  # the ends hold still while the user slides
            self._fit(value)

    def _fit(self, value: float) -> None:
        self.slider.update(start=min(self._low, math.floor(value)), end=max(self._high, math.ceil(value)), value=value)


class BoundaryCard:
    def __init__(self, bench: Workbench, document: Any) -> None:
        self._bench, self._notice = bench, Notice("training")
        self._training = Latest(document, partial(self._notice.tell, "Training…", "quiet"), self._notice.tell)
        self._random = np.random.default_rng(bench.state.seed)
        self._mode = models.RadioButtonGroup(labels=list(s.MODES), sizing_mode="stretch_width", margin=0)
        self._mode.on_change("active", lambda attribute, old, new: bench.change(mode=new))
        self._sliders = [
            *(Elastic(partial(self._reshape, n), *scale) for n, scale in enumerate([*_SHAPE, ("Weight", *_WEIGHT)])),
            Elastic(lambda bias: bench.change(bias=round(bias, 6)), "Bias", *_WEIGHT),
        ]
        *shape, weight, bias = (each.slider for each in self._sliders)
        self._unit = widgets.menu("Unit", [], 0, lambda unit: bench.change(unit=unit))
        self._activation = widgets.menu(
            "Activation", s.ACTIVATIONS, 0, lambda n: bench.change(activation=s.ACTIVATIONS[n])
        )
        self._add = widgets.button("Add unit", self._add_unit)
        self._remove = widgets.button("Remove", self._remove_unit)
        starts = widgets.side_by_side(
            widgets.button("Randomise", self._randomise),
            widgets.button("Reset", lambda: bench.change(units=s.State.units, unit=0, bias=s.State.bias)),
        )
        units = widgets.side_by_side(self._unit, self._activation), widgets.side_by_side(self._add, self._remove)
        self._panels = [
            ({s.NETWORK}, widgets.stack(*units)),
            ({s.LINE, s.NETWORK}, widgets.stack(*shape)),
            ({s.LINE}, hint("Drag the filled handle to shift the line, and the open one to turn it.")),
            ({s.PERCEPTRON}, hint("The line learns from its mistakes. Press Step or Play, under the picture.")),
            (
                {s.NETWORK},
                widgets.stack(
                    weight, bias, widgets.button("Train", self._train, primary=True), starts, self._notice.line
                ),
            ),
        ]
        self.card = widgets.card("Boundary", self._mode, *(panel for _, panel in self._panels))

    def show(self) -> None:
        state = self._bench.state
        self._training.cancel()
        self._notice.tell("")
        self._mode.active, self._activation.value = state.mode, str(s.ACTIVATIONS.index(state.activation))
        widgets.refill(self._unit, [f"u{n + 1}" for n in range(len(state.units))], state.unit)
        for slider, value in zip(self._sliders, [*state.in_hand, state.bias], strict=True):
            slider.show(value)
        for modes, panel in self._panels:
            panel.visible = state.mode in modes
        self._add.disabled, self._remove.disabled = len(state.units) == s.MOST_UNITS, len(state.units) == 1

    def _reshape(self, field: int, value: float) -> None:
        self._bench.change(**self._bench.state.reshaped({field: value}))

    def _add_unit(self) -> None:
        units = self._bench.state.units
        units = (*units, ((units[-1][s.ANGLE] + 137) % 360, -0.5, 3.0, 1.0))[: s.MOST_UNITS]
        self._bench.change(units=units, unit=len(units) - 1)

    def _remove_unit(self) -> None:
        units, unit = self._bench.state.units, self._bench.state.unit
        self._bench.change(units=(*units[:unit], *units[unit + 1 :]) or units, unit=max(unit - 1, 0))

    def _randomise(self) -> None:
        """As many units, with gentle slopes and small weights, from which training can go anywhere."""
        drawn = self._random.uniform([0, -1.5, 0.5, -1], [360, 1.5, 2, 1], (len(self._bench.state.units), 4))
        self._bench.change(units=tuple(map(tuple, drawn.round(1).tolist())), bias=0.0)

    def _train(self) -> None:
        bench = self._bench
        self._training.submit(
            partial(bench.board.trained, bench.state), lambda new: bench.change(units=new.units, bias=new.bias)
        )
