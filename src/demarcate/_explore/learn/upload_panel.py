"""The controls for an upload: the file, any question that it raises, and its columns."""

import base64
from functools import partial
from typing import Any

from bokeh import models

from demarcate._errors import InputError
from demarcate._explore import widgets
from demarcate._explore.latest import Latest
from demarcate._explore.learn import uploads
from demarcate._explore.learn.notice import Notice
from demarcate._explore.learn.state import State
from demarcate._explore.learn.uploads import Upload
from demarcate._explore.learn.workbench import OTHER_SAMPLE, ROWS_AS_GIVEN, Workbench
from demarcate._files.questions import OpenQuestion

MOST_ENCODED = uploads.MOST_BYTES * 4 // 3 + 4
_NO_FILE_NAME = (
    "input.bk-input { color: transparent; }"  # it is emptied after each file, and would say that none is chosen
)


class UploadPanel:
    """The browser writes each file that is chosen in `picker` to `parcel`."""

    def __init__(self, bench: Workbench, document: Any) -> None:
        self._bench = bench
        self._reading = Latest(document, partial(self._tell, "Reading…", "quiet"), self._tell)
        self._file, self._answers = ("", b""), dict[str, Any]()
        self._choices: list[Any] = []
        self._columns: tuple[str, ...] = ()
        self._described: object = None
        self.picker = models.FileInput(title="Upload a CSV, up to 2 MB", accept=",".join(uploads.ENDINGS))
        self.picker.update(syncable=False, sizing_mode="stretch_width", margin=0, stylesheets=[_NO_FILE_NAME])
        self.parcel = models.ColumnDataSource({"name": [], "content": [], "count": []})
        self.parcel.on_change("data", lambda attribute, old, new: self._open(str(new["name"][0]), new["content"][0]))
        self._notice = Notice("notice")
        self._question = widgets.menu("How should that be read?", [], 0, self._answer)
        self._menus = [
            widgets.menu(title, [], 0, partial(self._choose_column, n))
            for n, title in enumerate(("Across", "Up", "Classes"))
        ]
        self._header = widgets.menu("The first row holds", ["values", "names"], 1, self._choose_header)
        self._chooser = widgets.stack(*self._menus, self._header)
        self.panel = widgets.stack(self.picker, self._notice.line, self._question, self._chooser)
        self._tell("")

    def show(self) -> None:
        state, upload = self._bench.state, self._bench.upload
        if not state.upload or self._bench.awaited:
            upload = None
        if (upload, state.columns) == self._described:
            return
        self._described, self._chooser.visible = (upload, state.columns), upload is not None
        if upload is None:
            self._tell("")
            return
        self._columns, self._header.value = state.columns, str(int(upload.headed))
        for menu, names, name in zip(self._menus, _options(upload), state.columns, strict=True):
            widgets.refill(menu, names, names.index(name))
        shown = len(self._bench.board.sample.X)
        gaps = f" It has {len(upload.frame) - shown:,} more with a value missing." if shown < len(upload.frame) else ""
        self._tell(f"Showing {shown:,} rows of {upload.name}.{gaps} The address does not hold the file.", "quiet")

    def bring_back(self) -> None:
        if (upload := self._bench.upload) is not None:
            self._bench.edit(**OTHER_SAMPLE | {"upload": upload.name, "columns": self._columns})

    def _open(self, name: str, content: str | None) -> None:
        if content is None:
            self._reading.cancel()
            self._tell(uploads.TOO_LARGE)
        else:
            self._read((name, base64.b64decode(content)), {})

    def _read(self, file: tuple[str, bytes], answers: dict[str, Any]) -> None:
        wanted = self._bench.state.columns

        def attempt() -> tuple[Upload, tuple[str, ...]] | OpenQuestion:
            try:
                upload = Upload.read(*file, answers)
            except OpenQuestion as question:
                return question
            columns = wanted if upload.offers(wanted) else upload.likely_columns()
            upload.sample(columns)  # so that a table that cannot be shown replaces nothing
            return upload, columns

        def take(outcome: tuple[Upload, tuple[str, ...]] | OpenQuestion) -> None:
            if isinstance(outcome, OpenQuestion):
                self._ask(outcome, file, answers)
            else:
                self._file, self._answers = file, answers
                self._bench.receive(*outcome)

        self._tell("")
        self._reading.submit(attempt, take)

    def _ask(self, question: OpenQuestion, file: tuple[str, bytes], answers: dict[str, Any]) -> None:
        self._tell(f"{question.finding} Answer below, or mend the file and upload it again.", "")
        self._choices = [(file, _merged(answers, choice)) for choice in question.choices.values()]
        widgets.refill(self._question, ["Choose…", *question.choices], 0)
        self._question.visible = True

    def _answer(self, choice: int) -> None:
        if choice:
            self._read(*self._choices[choice - 1])

    def _choose_header(self, headed: int) -> None:
        if self._bench.upload is not None and headed != self._bench.upload.headed:
            self._header.value = str(1 - headed)  # until the file has been read that way
            self._read(self._file, _merged(self._answers, {"header": bool(headed)}))

    def _choose_column(self, which: int, choice: int) -> None:
        upload, old = self._bench.upload, self._bench.state.columns
        if upload is None or not old or (name := _options(upload)[which][choice]) == old[which]:
            return
        columns = (*old[:which], name, *old[which + 1 :])
        try:
            upload.sample(columns)
        except InputError as error:
            self._menus[which].value = str(_options(upload)[which].index(old[which]))
            self._tell(str(error))
        else:
            positive = self._bench.state.positive if columns[2] == old[2] else State.positive
            self._bench.edit(columns=columns, positive=positive, **ROWS_AS_GIVEN)

    def _tell(self, message: str, kind: str = "bad") -> None:
        self._notice.tell(message, kind)
        self._question.visible = False


def _options(upload: Upload) -> list[list[str]]:
    return [upload.axes, upload.axes, upload.targets]


def _merged(answers: dict[str, Any], choice: Any) -> dict[str, Any]:
    return {**answers, **choice, "text": [*answers.get("text", ()), *choice.get("text", ())]}
