"""The explorer's card for keeping a view: as a file, or as Python."""

import base64
from dataclasses import replace
from functools import partial

from bokeh import models

from demarcate._explore import widgets
from demarcate._explore.explorer.cards.card import Card, Host
from demarcate._explore.explorer.exploration import Content
from demarcate._explore.explorer.exports import as_file
from demarcate._explore.explorer.python_code import as_python
from demarcate._explore.explorer.recipe import Recipe
from demarcate._explore.explorer.settings import Settings
from demarcate._explore.latest import Latest

_KINDS = ("PNG", "SVG", "GeoJSON")
_DOWNLOAD = """
const [name, bytes] = cb_obj.tags, link = document.createElement("a");
link.href = URL.createObjectURL(new Blob([Uint8Array.from(atob(bytes), (c) => c.charCodeAt(0))]));
link.download = name;
link.click();
"""
_COPY = """
const say = (words) => () => note.text = `<p class="quiet">${words}</p>`;
navigator.clipboard.writeText(code.value).then(say("Copied."), say("Select the code to copy it."));
"""


class ExportCard(Card):
    """An export is of the picture that the controls ask for, so it waits for that picture."""

    def __init__(self, host: Host, recipe: Recipe) -> None:
        super().__init__(host)
        self._recipe = recipe
        self._wanted: list[str] = []
        self._made = 0
        self._failed: Settings | None = None
        self._note = widgets.text(name="export-note", live=True)
        self._work = {
            kind: Latest(host.document, partial(self._say, "Drawing…", "quiet"), partial(self._say, kind="bad"))
            for kind in _KINDS
        }
        self._buttons = {kind: widgets.button(kind, partial(self._ask, kind)) for kind in _KINDS}
        for button in self._buttons.values():
            button.js_on_change("tags", models.CustomJS(code=_DOWNLOAD))
        self._code = models.TextAreaInput(
            title="Python for this view", rows=11, max_length=None, visible=False, sizing_mode="stretch_width", margin=0
        )
        self._copy = widgets.button("Copy Python", partial(self._ask, "Python"))
        self._copy.js_on_change("tags", models.CustomJS(args={"code": self._code, "note": self._note}, code=_COPY))
        buttons = widgets.side_by_side(*self._buttons.values())
        self.layout = widgets.card("Export", buttons, self._copy, self._note, self._code)

    def show(self, content: Content) -> None:
        self._failed = None

    def refresh(self) -> None:
        """Keep the code up to date, and make what was asked for if its picture is there."""
        content = self.host.content
        if self._wanted and self._failed == self.host.settings:
            self._wanted = []
            self._say("There is no picture to export.", "bad")
        if content is None or content.settings != self.host.settings or not (self._wanted or self._code.visible):
            return
        content = replace(content, settings=self.host.settings)  # the picture may have been turned since
        marks, wanted, self._wanted = self.host.marks(), self._wanted, []
        self._note.text = ""
        self._code.update(value=as_python(self.exploration, self._recipe, content, marks))
        for kind in wanted:
            if kind in _KINDS:
                job = partial(as_file, self.exploration, content, marks, kind.lower())
                self._work[kind].submit(job, partial(self._deliver, kind))
            else:
                self._code.visible = True
                self._send(self._copy)

    def give_up(self) -> None:
        """No picture could be made for the present settings."""
        self._failed = self.host.settings
        self.refresh()

    def _ask(self, kind: str) -> None:
        self._wanted = [*dict.fromkeys([*self._wanted, kind])]
        self._say("Waiting for the picture…", "quiet")
        self.refresh()

    def _deliver(self, kind: str, made: bytes) -> None:
        self._send(self._buttons[kind], f"regions.{kind.lower()}", base64.b64encode(made).decode())
        self._note.text = ""

    def _send(self, button: models.Button, *parts: str) -> None:
        self._made += 1  # the browser hears only of changes, and the same file may be wanted twice
        button.tags = [*parts, self._made]

    def _say(self, words: str, kind: str) -> None:
        self._note.text = widgets.paragraph(words, kind)
