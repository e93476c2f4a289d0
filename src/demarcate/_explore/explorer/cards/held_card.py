"""The explorer's card of controls for the columns that are held still."""

from functools import partial
from typing import Any

import numpy as np

from demarcate._explore import widgets
from demarcate._explore.explorer.cards.card import Card, Host
from demarcate._explore.explorer.settings import FEATURES, MAP, Settings
from demarcate._scene.captions import stated

_MOST_CONTROLS, _MOST_WITHOUT_SCROLLING = 60, 16
_SCROLLING = {"max-height": "420px", "overflow-y": "auto", "padding-bottom": "6px"}


class HeldCard(Card):
    def __init__(self, host: Host) -> None:
        super().__init__(host)
        exploration = self.exploration
        made = {position: self._control(position) for position in exploration.columns[:_MOST_CONTROLS]}
        self._controls = {position: control for position, control in made.items() if control is not None}
        scrolling = _SCROLLING if len(self._controls) > _MOST_WITHOUT_SCROLLING else {}
        parts = [widgets.stack(*self._controls.values(), styles=scrolling)]
        if len(exploration.columns) > _MOST_CONTROLS:
            parts.append(widgets.text(widgets.paragraph(f"The first {_MOST_CONTROLS} columns have controls.", "quiet")))
        self.layout = widgets.card("Held at", *parts)

    def follow(self, settings: Settings) -> None:
        for position, control in self._controls.items():
            column, value = self.exploration.schema.columns[position], settings.held[position]
            missing = bool(np.isnan(value))
            control.visible = position not in settings.axes if settings.view == FEATURES else column.kind == "category"
            if column.categories is not None:
                control.value = str(len(column.categories) if missing else int(value))
                continue
            in_words = missing or column.kind != "number"
            title = stated(column.name, column.decode(value)) if in_words else column.name
            control.update(
                show_value=not in_words, title=widgets.plain(title), value=control.value if missing else value
            )
        self.layout.visible = settings.view != MAP and any(control.visible for control in self._controls.values())

    def _control(self, position: int) -> Any:
        """A menu or a slider, or None for a constant."""
        exploration, changed = self.exploration, partial(self._changed, position)
        column, value = exploration.schema.columns[position], exploration.start.held[position]
        if column.categories is not None:
            return widgets.menu(column.name, [*column.categories, "missing"], int(value), changed)
        low, high = exploration.ranges[position]
        if not low < high:
            return None
        return widgets.slider(column.name, low, high, value, changed, *exploration.slider_steps(position))

    def _changed(self, position: int, value: float) -> None:
        column = self.exploration.schema.columns[position]
        if column.categories is not None and value == len(column.categories):
            value = np.nan
        elif column.step:  # the slider's own rounding would leave stray microseconds
            step = self.exploration.slider_steps(position)[0]
            value = round(value / step) * step
        self.host.change(held=self.host.settings.holding(position, value).held)
