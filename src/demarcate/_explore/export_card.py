"""The explorer's card for keeping a view: as a file, or as Python."""

import base64
from functools import partial

from bokeh import models

from demarcate._explore import widgets
from demarcate._explore.cards import Card, Host
from demarcate._explore.exports import as_file, as_python
from demarcate._explore.latest import Latest

_DOWNLOAD = """
const link = document.createElement("a");
link.href = URL.createObjectURL(new Blob([Uint8Array.from(atob(file.data.bytes[0]), (c) => c.charCodeAt(0))]));
link.download = file.data.name[0];
link.click();
"""
_COPY = "navigator.clipboard?.writeText(code.value).catch(() => {})"


class ExportCard(Card):
    def __init__(self, host: Host) -> None:
        super().__init__(host)
        self._note = widgets.text(name="export-note")
        self._work = Latest(host.document, partial(self._say, "Drawing…", "quiet"), lambda why: self._say(why, "bad"))
        self._file = models.ColumnDataSource({"name": [], "bytes": [], "count": []})
        self._file.js_on_change("data", models.CustomJS(args={"file": self._file}, code=_DOWNLOAD))
        self._code = models.TextAreaInput(
            title="Python for this view", rows=11, max_length=None, visible=False, sizing_mode="stretch_width", margin=0
        )
        self._copy = widgets.button("Copy Python", self._reveal_code)
        # Naming the file here also makes it a part of the document.
        self._copy.js_on_change("tags", models.CustomJS(args={"code": self._code, "file": self._file}, code=_COPY))
        buttons = [widgets.button(name, partial(self._export, name.lower())) for name in ("PNG", "SVG", "GeoJSON")]
        self.layout = widgets.card("Export", widgets.side_by_side(*buttons), self._copy, self._code, self._note)

    def refresh(self) -> None:
        if self._code.visible and self.host.content is not None:
            self._code.value = as_python(self.exploration, self.host.content)

    def _export(self, ending: str) -> None:
        self._work.submit(
            partial(as_file, self.exploration, self.host.settings, ending), partial(self._deliver, ending)
        )

    def _deliver(self, ending: str, made: bytes) -> None:
        count = sum(self._file.data["count"]) + 1  # so that the same file can be fetched twice
        self._file.data = {"name": [f"regions.{ending}"], "bytes": [base64.b64encode(made).decode()], "count": [count]}
        self._note.text = ""

    def _reveal_code(self) -> None:
        if self.host.content is not None:
            self._code.update(visible=True, value=as_python(self.exploration, self.host.content))
            self._copy.tags = [*self._copy.tags, len(self._copy.tags)]

    def _say(self, words: str, kind: str) -> None:
        self._note.text = widgets.paragraph(words, kind)
