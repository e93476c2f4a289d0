"""The explorer's card for choosing the view."""

from functools import partial

from demarcate._explore import widgets
from demarcate._explore.cards import Card, Host
from demarcate._explore.settings import FEATURES, VIEWS, Settings


class ViewCard(Card):
    def __init__(self, host: Host) -> None:
        super().__init__(host)
        exploration = self.exploration
        names = [exploration.schema.columns[position].name for position in exploration.columns]
        self._kinds = widgets.menu("Show", VIEWS, FEATURES, lambda view: host.change(view=view))
        self._axes = [
            widgets.menu(title, names, 0, partial(self._choose_axis, axis))
            for axis, title in enumerate(("Across", "Up")[: len(exploration.start.axes)])
        ]
        self.layout = widgets.card("View", *([self._kinds] if exploration.has_planes else []), *self._axes)

    def follow(self, settings: Settings) -> None:
        self._kinds.value = str(settings.view)
        for control, position in zip(self._axes, settings.axes, strict=True):
            control.update(visible=settings.view == FEATURES, value=str(self.exploration.columns.index(position)))

    def _choose_axis(self, axis: int, choice: int) -> None:
        axes, position = list(self.host.settings.axes), self.exploration.columns[choice]
        axes = [axes[axis] if other == position else other for other in axes]  # choosing the other axis swaps them
        axes[axis] = position
        self.host.change(axes=tuple(axes))
