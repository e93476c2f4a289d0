"""The explorer page: a picture, and cards that change and mark it. Each tab has its own."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import Any

from bokeh import models

from demarcate._explore import widgets
from demarcate._explore.canvas import Canvas, Painting
from demarcate._explore.explorer import address
from demarcate._explore.explorer.cards.card import Card, Marks
from demarcate._explore.explorer.cards.export_card import ExportCard
from demarcate._explore.explorer.cards.finding_card import FindingCard
from demarcate._explore.explorer.cards.goal_card import GoalCard
from demarcate._explore.explorer.cards.held_card import HeldCard
from demarcate._explore.explorer.cards.inspector import Inspector
from demarcate._explore.explorer.cards.model_card import ModelCard
from demarcate._explore.explorer.cards.probe import Probe
from demarcate._explore.explorer.cards.route_card import RouteCard
from demarcate._explore.explorer.cards.spot_card import SpotCard
from demarcate._explore.explorer.cards.view_card import ViewCard
from demarcate._explore.explorer.exploration import Content, Exploration
from demarcate._explore.explorer.hover import row_tips
from demarcate._explore.explorer.recipe import Recipe
from demarcate._explore.explorer.settings import FEATURES, Settings
from demarcate._explore.explorer.solids import solid_json
from demarcate._explore.explorer.turntable import Turntable
from demarcate._explore.explorer.zoom import Zoom
from demarcate._explore.latest import Latest
from demarcate._scene.palette import ACCENT


class Explorer:
    """It is the `Host` of its cards."""

    def __init__(self, exploration: Exploration, recipe: Recipe, document: Any) -> None:
        self.exploration, self.document = exploration, document
        self.settings = address.read(exploration, document.session_context.request.arguments)
        self.content: Content | None = None
        self._tips: tuple[object, dict[int, str]] = (None, {})
        self._following = False
        self.canvas = canvas = Canvas()
        self._paths = models.ColumnDataSource({"xs": [], "ys": []}, name="paths")
        canvas.figure.multi_line("xs", "ys", source=self._paths, color=ACCENT, line_width=1.5, line_dash="dotted")
        self._turntable = Turntable(document, lambda angles: self.change(angles=angles))
        canvas.figure.js_link("styles", self._turntable.layout, "styles")  # they fade together
        self._regions = Latest(document, canvas.waiting, self._fail)
        self._zoom = Zoom(
            canvas,
            on_zoom=lambda window: self._apply(replace(self.settings, bounds=window)),
            on_reset=lambda: self.change(bounds=None),
        )
        self._address = address.Address(exploration, canvas.figure.toolbar)

        self._exports = ExportCard(self, recipe)
        left: list[Card] = [ViewCard(self), ModelCard(self), Probe(self), HeldCard(self)]
        right: list[Card] = [Inspector(self), GoalCard(self), RouteCard(self), FindingCard(self), self._exports]
        self._cards = [*left, *right, spot := SpotCard(self)]
        root = widgets.page(
            exploration.subtitle,
            widgets.stack(canvas.figure, self._turntable.layout),
            notes=[canvas.legend, spot.layout, canvas.reading, canvas.caption],
            left=[card.layout for card in left],
            right=[card.layout for card in right],
        )
        widgets.mount(document, "demarcate explore", root)
        self._apply(self.settings, afresh=True)

    def change(self, **changes: Any) -> None:
        if self._following:
            return
        settings = replace(self.settings, **changes)
        if new_window := "bounds" in changes or settings.frame != self.settings.frame:
            settings = replace(settings, bounds=changes.get("bounds"), angles=None)
            self._zoom.start_turn()
        self._apply(settings, afresh=new_window)

    def select(self, row: int | None) -> None:
        self.change(row=row, held=self.exploration.held_at(row))

    def look_at(self, row: int | None, columns: Sequence[int]) -> None:
        now = self.settings.axes
        wanted = [position for position in columns if position in self.exploration.columns][: len(now)]
        new = (position for position in wanted if position not in now)
        axes = tuple(position if position in wanted else next(new, position) for position in now)
        self.change(row=row, held=self.exploration.held_at(row), view=FEATURES, axes=axes, bounds=None)

    def marks(self) -> list[Marks]:
        content = self.content
        return [] if content is None else [marks for card in self._cards for marks in card.marks(content)]

    def redraw_marks(self) -> None:
        marks = self.marks()
        handles = [handle for each in marks for handle in each.handles]
        if self.content is not None and self.content.settings.is_solid:
            self._turntable.point(self.content.scene, handles)
        else:
            self.canvas.point(handles, [arrow for each in marks for arrow in each.arrows])
        paths = [path for each in marks for path in each.paths]
        data = {name: [path[:, side].tolist() for path in paths] for side, name in enumerate(("xs", "ys"))}
        if data != self._paths.data:  # each change repaints the picture
            self._paths.data = data
        self._exports.refresh()

    def _apply(self, settings: Settings, afresh: bool = False) -> None:
        if (settings := settings.settled()).is_solid != self.settings.is_solid:
            self.content = None  # its places have the wrong number of coordinates
        if afresh or settings != self.settings:
            self._regions.submit(partial(self._compute, settings), self._show)
        self.settings, self._following = settings, True
        try:
            for card in self._cards:
                card.follow(settings)
        finally:
            self._following = False
        self._address.keep(settings)
        self.redraw_marks()

    def _compute(self, settings: Settings) -> tuple[Content, Painting, str | None]:
        scene = (content := self.exploration.content(settings)).scene
        if settings.is_solid:  # the flat canvas still gives the legend and the caption
            return content, Painting.of(replace(scene, axes=scene.axes[:2], rows=(), cues=()), {}), solid_json(scene)
        about = (settings.model, settings.rival, settings.threshold, settings.frame, content.placement.rows.tobytes())
        if self._tips[0] != about:  # a row's words do not depend on the held values
            self._tips = about, row_tips(content.regions.modelled, content.placement)
        return content, Painting.of(scene, self._tips[1]), None

    def _fail(self, message: str) -> None:
        self.canvas.fail(message)
        self._exports.give_up()

    def _show(self, computed: tuple[Content, Painting, str | None]) -> None:
        self.content, painting, solid = computed
        self.canvas.show(painting, self._zoom.turn)
        self._turntable.show(solid, self.settings.angles)
        self.canvas.figure.visible = solid is None
        if solid is None:
            self._zoom.show(self.content)
        for card in self._cards:
            card.show(self.content)
        self.redraw_marks()
