"""The explorer's card for choosing a row, and reading it."""

from functools import partial
from typing import Any

from bokeh import models

from demarcate._errors import InputError, in_page
from demarcate._explore import widgets
from demarcate._explore.explorer.cards.card import Card, Host
from demarcate._explore.explorer.cards.inquiry import Inquiry
from demarcate._explore.explorer.readings import read_row
from demarcate._explore.explorer.settings import Settings

_INVITATION = widgets.paragraph(
    "Click a row, or type its index, to slice through it and see what would change its class.", "quiet"
)
# A selection tells only of changes, so it is emptied again, and the choices are counted.
_RELAY = """
const [chosen] = cb_obj.indices;
if (chosen === undefined) return;
relay.tags = [rows.data.row[chosen], (relay.tags[1] ?? 0) + 1];
cb_obj.indices = [];
"""


class Inspector(Card):
    def __init__(self, host: Host) -> None:
        super().__init__(host)
        self._name = models.TextInput(title="Row", sizing_mode="stretch_width", margin=0)
        self._name.on_change("value", lambda attribute, old, new: self._typed(new.strip()))
        self._name.on_change("tags", self._chosen)
        rows = host.canvas.sources["rows"]
        host.canvas.figure.add_tools(models.TapTool(renderers=[host.canvas.dots], visible=False))
        rows.selected.js_on_change("indices", models.CustomJS(args={"rows": rows, "relay": self._name}, code=_RELAY))
        self._words = widgets.text(name="row", live=True)
        self._reading: Inquiry[str] = Inquiry(host.document, self._words, "", lambda own: self._words.update(text=own))
        clear = widgets.button("Clear", lambda: host.select(None))
        clear.update(align="end")
        self.layout = widgets.card("One row", widgets.side_by_side(self._name, clear), self._words)

    def follow(self, settings: Settings) -> None:
        self._name.value = self._chosen_name()
        if (row := settings.row) is None:
            self._reading.drop(_INVITATION)
        else:
            self._reading.ask((settings.model, settings.threshold, row), partial(self._read, settings, row))

    def _read(self, settings: Settings, row: int) -> str:
        return read_row(self.exploration.modelled(settings), row)

    def _chosen(self, attribute: str, old: Any, new: list[int]) -> None:
        self.host.select(new[0])

    def _chosen_name(self) -> str:
        row = self.host.settings.row
        return "" if row is None else self.exploration.table.row_names([row])[0]

    def _typed(self, name: str) -> None:
        if name != self._chosen_name().strip():
            try:
                self.host.select(self.exploration.find_row(name) if name else None)
            except InputError as error:
                self.host.select(None)
                self._words.text = widgets.paragraph(in_page(error), "bad")
