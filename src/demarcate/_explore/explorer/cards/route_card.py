"""The explorer's card for the changes that would give the selected row another class."""

from dataclasses import replace
from functools import partial

import numpy as np

from demarcate._explore import widgets
from demarcate._explore.explorer.cards.card import Card, Host, Marks
from demarcate._explore.explorer.cards.inquiry import Inquiry
from demarcate._explore.explorer.exploration import Content
from demarcate._explore.explorer.routes import Routes, find_routes
from demarcate._explore.explorer.settings import Settings
from demarcate._scene.change import change_cues, change_places
from demarcate._types import Array


class RouteCard(Card):
    def __init__(self, host: Host) -> None:
        super().__init__(host)
        self._words, note = widgets.text(name="answer", live=True), widgets.text()
        self._search = Inquiry(host.document, self._words, "Searching…", self._found)
        self._places: Inquiry[list[Array]] = Inquiry(host.document, note, "", lambda places: host.redraw_marks())
        self._drawn = widgets.menu("Route to draw", [1], 0, lambda route: host.change(route=route))
        self._look = widgets.button("Put its columns on the axes", self._look_along)
        self.layout = widgets.card("Routes", self._words, self._drawn, self._look, note)

    def follow(self, settings: Settings) -> None:
        self.layout.visible = settings.row is not None
        if settings.row is None:
            self._search.drop()
        else:
            about = settings.model, settings.threshold, settings.row, settings.locked, settings.goal
            self._search.ask(about, partial(find_routes, self.exploration, settings, settings.row))
        self._offer_routes()

    def show(self, content: Content) -> None:
        self._offer_routes()

    def marks(self, content: Content) -> list[Marks]:
        if (routes := self._search.answer) is None:
            return []
        route, places = self._route(routes), self._places.answer
        marks = Marks(f"row {self.exploration.table.row_names([routes.row])[0]}", routes.sentences[route])
        if places is None or not np.isfinite(ends := places[route]).all():  # a row with a gap on an axis has no place
            return [marks]
        has_arrow = (ends[0] != ends[1]).any() and not content.settings.is_solid
        return [replace(marks, handles=change_cues(ends), arrows=[ends] if has_arrow else [])]

    def _found(self, routes: Routes) -> None:
        self._words.text = routes.markup
        self._offer_routes()

    def _route(self, routes: Routes) -> int:
        return min(self.host.settings.route, len(routes.found) - 1)

    def _look_along(self) -> None:
        if (routes := self._search.answer) is not None:
            self.host.look_at(routes.row, routes.changed[self._route(routes)])

    def _offer_routes(self) -> None:
        routes, content = self._search.answer, self.host.content
        self._drawn.visible = routes is not None and len(routes.found) > 1
        self._look.visible = routes is not None and bool(routes.changed[0])
        if routes is None or content is None:
            self._places.drop()
            return
        numbers = range(len(routes.found))
        widgets.refill(self._drawn, (route + 1 for route in numbers), self._route(routes))
        self._places.ask(  # a map asks the model where a point lies
            (routes, content.settings.frame),
            lambda: [change_places(routes.found, route, content.regions) for route in numbers],
        )
