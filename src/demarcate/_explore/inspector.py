"""The explorer's card for one row and its nearest point of another class."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from bokeh import models

from demarcate._api.nearest_result import Nearest
from demarcate._errors import InputError
from demarcate._explore import widgets
from demarcate._explore.exploration import Content, Exploration, Settings
from demarcate._explore.latest import Latest
from demarcate._scene.change import change_places, distance_note
from demarcate._tables.wording import format_change
from demarcate._types import Array

_INVITATION = widgets.paragraph(
    "Click a row, or type its index, to slice through it and see what would change its class.", "quiet"
)
_MOST_LOCKS = 200


class Inspector:
    def __init__(
        self,
        exploration: Exploration,
        document: Any,
        on_row: Callable[[int | None], None],
        on_answer: Callable[[], None],
    ) -> None:
        self.exploration, self._on_answer = exploration, on_answer
        self._settings = exploration.start
        self._asked: tuple[Any, ...] = ()
        self._found: Nearest | None = None
        self._row: int | None = None
        self._on_row = on_row
        self._name = models.TextInput(title="Row", sizing_mode="stretch_width", margin=0)
        names = [widgets.plain(column.name) for column in exploration.schema.columns[:_MOST_LOCKS]]
        self._locks = models.CheckboxGroup(labels=names, margin=0, styles={"max-height": "170px", "overflow-y": "auto"})
        self._locking = widgets.stack(widgets.text("<h2>Lock</h2>"), self._locks, visible=False)
        self._answer = widgets.text(_INVITATION, name="answer")
        self._search = Latest(
            document, lambda: None, lambda why: self._answer.update(text=widgets.paragraph(why, "bad"))
        )
        self._name.on_change("value", lambda attribute, old, new: self._typed(new.strip()))
        self._locks.on_change("active", lambda attribute, old, new: self.follow(self._settings))
        clear = widgets.button("Clear", lambda: self.choose(None))
        clear.update(align="end")
        self.card = widgets.card(
            "Nearest other class", widgets.side_by_side(self._name, clear), self._answer, self._locking
        )

    def choose(self, row: int | None) -> None:
        """Show the row at this position. An index may repeat a name, so the position is what counts."""
        self._row = row
        self._name.value = self._chosen_name()
        self._on_row(row)

    def _chosen_name(self) -> str:
        return "" if self._row is None else self.exploration.table.row_names([self._row])[0]

    def _typed(self, name: str) -> None:
        if name != self._chosen_name().strip():
            try:
                self.choose(self.exploration.find_row(name) if name else None)
            except InputError as error:
                self.choose(None)
                self._answer.text = widgets.paragraph(error, "bad")

    def follow(self, settings: Settings) -> None:
        asked = (settings.model, settings.threshold, self._row, tuple(self._locks.active))
        self._settings = settings
        if asked == self._asked:
            return
        self._asked, self._found, self._locking.visible = asked, None, self._row is not None
        self._on_answer()
        if self._row is None:
            self._search.cancel()
            self._answer.text = _INVITATION
        else:
            self._answer.text = widgets.paragraph("Searching…", "quiet")
            self._search.submit(partial(self.exploration.nearest, settings, self._row, asked[3]), self._show)

    def ends(self, content: Content) -> Array | None:
        """The row's place in the view and its nearest point's, or the row's twice if there is none."""
        if self._found is None:
            return None
        places = change_places(self._found, 0, content.regions)
        return places if np.isfinite(places).all() else None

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
        self._on_answer()
