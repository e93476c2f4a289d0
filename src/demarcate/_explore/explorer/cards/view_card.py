"""The explorer's card for choosing the view."""

from functools import partial

from demarcate._explore import widgets
from demarcate._explore.explorer.cards.card import Card, Host
from demarcate._explore.explorer.settings import FEATURES, VIEWS, Settings

_TITLES = ("Across", "Up")


class ViewCard(Card):
    def __init__(self, host: Host) -> None:
        super().__init__(host)
        exploration = self.exploration
        names = [exploration.schema.columns[position].name for position in exploration.columns]
        self._kinds = widgets.menu("Show", VIEWS, FEATURES, lambda view: host.change(view=view))
        self._axes = [
            widgets.menu(title, names, 0, partial(self._choose_axis, axis))
            for axis, title in enumerate(_TITLES[: len(exploration.start.axes)])
        ]
        self._height = widgets.menu("Height, for 3-D", ["none", *names], 0, self._choose_height)
        self.layout = widgets.card(
            "View", *([self._kinds] if exploration.has_planes else []), *self._axes, self._height
        )

    def follow(self, settings: Settings) -> None:
        self._kinds.value = str(settings.view)
        for control, position in zip(self._axes, settings.axes, strict=False):
            control.update(visible=settings.view == FEATURES, value=str(self.exploration.columns.index(position)))
        self._axes[-1].title = "Back" if settings.is_solid else _TITLES[len(self._axes) - 1]
        self._height.visible = settings.view == FEATURES and len(self._axes) == 2 < len(self.exploration.columns)
        self._height.value = str(self.exploration.columns.index(settings.axes[2]) + 1 if settings.is_solid else 0)

    def _choose_height(self, choice: int) -> None:
        settings, columns = self.host.settings, self.exploration.columns
        if not choice:
            self.host.change(axes=settings.axes[:2])
        else:
            spare = [position for position in columns if position not in settings.axes]
            self._choose_axis(2, choice - 1, (*settings.axes, *spare)[:3])

    def _choose_axis(self, axis: int, choice: int, before: tuple[int, ...] = ()) -> None:
        axes, position = list(before or self.host.settings.axes), self.exploration.columns[choice]
        axes = [axes[axis] if other == position else other for other in axes]  # choosing the other axis swaps them
        axes[axis] = position
        self.host.change(axes=tuple(axes))
