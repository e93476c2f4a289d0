"""The explorer's card for one row and its nearest point of another class."""

from functools import partial
from typing import Any

import numpy as np
from bokeh import models

from demarcate._api.nearest_result import Nearest
from demarcate._errors import InputError
from demarcate._explore import widgets
from demarcate._explore.cards import Card, Host, Marks
from demarcate._explore.exploration import Content
from demarcate._explore.latest import Latest
from demarcate._explore.settings import Settings
from demarcate._scene.change import change_cues, change_places, distance_note
from demarcate._tables.wording import format_change

_INVITATION = widgets.paragraph(
    "Click a row, or type its index, to slice through it and see what would change its class.", "quiet"
)
_MOST_LOCKS = 200


class Inspector(Card):
    def __init__(self, host: Host) -> None:
        super().__init__(host)
        self._asked: tuple[Any, ...] = ()
        self._found: Nearest | None = None
        host.canvas.figure.add_tools(models.TapTool(renderers=[host.canvas.dots], visible=False))
        host.canvas.sources["rows"].selected.on_change("indices", self._tapped)
        self._name = models.TextInput(title="Row", sizing_mode="stretch_width", margin=0)
        names = [widgets.plain(column.name) for column in self.exploration.schema.columns[:_MOST_LOCKS]]
        self._locks = models.CheckboxGroup(labels=names, margin=0, styles={"max-height": "170px", "overflow-y": "auto"})
        self._locking = widgets.stack(widgets.text("<h2>Lock</h2>"), self._locks, visible=False)
        self._answer = widgets.text(_INVITATION, name="answer")
        self._search = Latest(
            host.document, lambda: None, lambda why: self._answer.update(text=widgets.paragraph(why, "bad"))
        )
        self._name.on_change("value", lambda attribute, old, new: self._typed(new.strip()))
        self._locks.on_change("active", lambda attribute, old, new: host.change(locked=tuple(new)))
        clear = widgets.button("Clear", lambda: host.select(None))
        clear.update(align="end")
        self.layout = widgets.card(
            "Nearest other class", widgets.side_by_side(self._name, clear), self._answer, self._locking
        )

    def _tapped(self, attribute: str, old: list[int], new: list[int]) -> None:
        rows = self.host.canvas.sources["rows"].data["row"]
        if new and new[0] < len(rows):
            self.host.select(int(rows[new[0]]))

    def _chosen_name(self) -> str:
        row = self.host.settings.row
        return "" if row is None else self.exploration.table.row_names([row])[0]

    def _typed(self, name: str) -> None:
        if name != self._chosen_name().strip():
            try:
                self.host.select(self.exploration.find_row(name) if name else None)
            except InputError as error:
                self.host.select(None)
                self._answer.text = widgets.paragraph(error, "bad")

    def follow(self, settings: Settings) -> None:
        asked = (settings.model, settings.threshold, settings.row, settings.locked)
        if asked == self._asked:
            return
        self._asked, self._found, self._locking.visible = asked, None, settings.row is not None
        self._name.value, self._locks.active = self._chosen_name(), list(settings.locked)
        if settings.row is None:
            self._search.cancel()
            self._answer.text = _INVITATION
        else:
            self._answer.text = widgets.paragraph("Searching…", "quiet")
            self._search.submit(partial(self.exploration.nearest, settings, settings.row, settings.locked), self._show)

    def marks(self, content: Content) -> list[Marks]:
        if self._found is None or not np.isfinite(ends := change_places(self._found, 0, content.regions)).all():
            return []
        arrows = [] if (ends[0] == ends[1]).all() else [ends]
        return [Marks(f"row {self._chosen_name()}", f"{self._found.describe()}.", change_cues(ends), arrows)]

    def _show(self, found: Nearest) -> None:
        self._found, schema = found, found.modelled.schema
        if changes := found.changes():
            rows = [(schema.columns[schema.position(key)].name, format_change(*pair)) for key, pair in changes.items()]
            note = f"{distance_note(found, 0)} The arrow points to the nearest point, as seen in this view."
            self._answer.text = (
                widgets.paragraph(f"This turns {found.original[0]} into {found.labels[0]}:")
                + widgets.table(rows)
                + widgets.paragraph(note, "quiet")
            )
        else:
            self._answer.text = widgets.paragraph(f"{found.describe()}.")
        self.host.redraw_marks()
