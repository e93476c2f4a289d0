"""The explorer's note on the row that a spot of a map or a plane stands for."""

from functools import partial
from typing import Any

import numpy as np
from bokeh import events

from demarcate._explore import widgets
from demarcate._explore.explorer.cards.card import Card, Host
from demarcate._explore.explorer.exploration import Content
from demarcate._explore.explorer.readings import read_spot
from demarcate._explore.explorer.settings import FEATURES, MAP, Settings
from demarcate._explore.latest import Latest
from demarcate._types import Array

_INVITATION = widgets.paragraph("Point at the picture, or touch it, to see what a spot stands for.", "quiet")


class SpotCard(Card):
    def __init__(self, host: Host) -> None:
        super().__init__(host)
        self.layout = widgets.text(_INVITATION, name="spot")
        self._work = Latest(host.document, partial(self._say, "…", "quiet"), partial(self._say, kind="bad"))
        for event in (events.MouseMove, events.Tap):
            host.canvas.figure.on_event(event, self._point)
        self._about: object = None

    def follow(self, settings: Settings) -> None:
        self.layout.visible = settings.view != FEATURES
        if (about := _about(settings)) != self._about:
            self._about, self.layout.text = about, _INVITATION
            self._work.cancel()

    def _point(self, event: Any) -> None:
        content, place = self.host.content, np.array([event.x, event.y], dtype=float)
        if content is None or not self.layout.visible:
            return
        if _about(content.settings) == self._about and _is_in(content, place):
            self._work.submit(partial(read_spot, content.regions, place), lambda words: self.layout.update(text=words))

    def _say(self, words: str, kind: str) -> None:
        self.layout.text = widgets.paragraph(words, kind)


def _about(settings: Settings) -> object:
    """All that a spot's words depend on. A map holds no column still."""
    return settings.model, settings.threshold, settings.frame, settings.view != MAP and settings.held


def _is_in(content: Content, place: Array) -> bool:
    low, high = np.transpose(content.regions.bounds)
    return bool(((low <= place) & (place <= high)).all())
