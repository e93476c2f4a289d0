"""The playground page. Each tab has its own."""

from functools import partial
from typing import Any

from bokeh import events, models

from demarcate._errors import listing
from demarcate._explore import widgets
from demarcate._explore.canvas import Canvas
from demarcate._explore.latest import Latest
from demarcate._explore.learn.board import BoardContent
from demarcate._explore.learn.boundary_card import BoundaryCard
from demarcate._explore.learn.course.classroom import Classroom
from demarcate._explore.learn.data_card import DataCard
from demarcate._explore.learn.notice import Notice
from demarcate._explore.learn.state import State
from demarcate._explore.learn.stepper import Stepper
from demarcate._explore.learn.upload_panel import MOST_ENCODED
from demarcate._explore.learn.workbench import OTHER_SAMPLE, Workbench


class Playground:
    def __init__(self, document: Any) -> None:
        request = document.session_context.request
        self._bench = bench = Workbench(State.from_query(request.arguments), self._refresh)
        self._canvas = canvas = Canvas(square=True)
        self._drawing = Latest(document, canvas.waiting, canvas.fail)
        self._words, self._verdict = widgets.text(name="words"), widgets.text(name="verdict", live=True)
        self._missing = Notice("missing")
        self._evidence = widgets.checkbox("Show the evidence", lambda shown: bench.change(evidence=int(shown)))
        self._stepper = Stepper(bench, document)
        self._boundary, self._data = BoundaryCard(bench, document), DataCard(bench, document)
        self._classroom = Classroom(bench.state, self._set_up, request.cookies)
        root = widgets.page(
            "learn by moving the boundary",
            canvas.figure,
            notes=[self._missing.line, self._stepper.panel, canvas.legend, canvas.reading, self._words, canvas.caption],
            left=[self._boundary.card, self._data.card],
            below=[widgets.card("Can a line separate them?", self._verdict, self._evidence)],
            right=self._classroom.cards,
            prose=True,
        )
        parts = {"figure": canvas.figure, "gestures": self._data.pointer.gestures, "limit": MOST_ENCODED}
        parts |= {"picker": self._data.uploads.picker, "parcel": self._data.uploads.parcel}
        document.js_on_event(events.DocumentReady, models.CustomJS(args=parts, code=widgets.asset("playground.js")))
        widgets.mount(document, "demarcate learn", root)
        for channel in (parts["gestures"], parts["parcel"]):  # only what a root holds is sent back by the browser
            document.add_root(channel)
        bench.change()

    def _set_up(self, **setting: Any) -> None:
        """A lesson that names its data gets just those points."""
        drawn = self._bench.state.points
        self._bench.edit(**({**OTHER_SAMPLE, "points": (), "step": 0} if "data" in setting else {}) | setting)
        if drawn and self._bench.state.points != drawn:
            self._data.notice.tell("The points that you drew are put aside. Undo brings them back.", "quiet")

    def _refresh(self) -> None:
        state = self._bench.state
        self._stepper.show()
        self._boundary.show()
        self._data.show()
        self._evidence.active = bool(state.evidence)
        self._canvas.figure.toolbar.tags = [state.to_query()]  # the figure's own tags would repaint it
        columns = f", with the columns {listing(state.columns)}" if state.columns else ""
        missing = f"This view needs the file {state.upload}{columns}. Upload it to see its points."
        self._missing.tell(missing if self._bench.awaited else "")
        self._drawing.submit(partial(self._bench.board.content, state), self._draw)

    def _draw(self, shown: BoardContent) -> None:
        self._canvas.show(shown.painting, [(axis.name, axis.bounds) for axis in shown.painting.axes])
        self._canvas.point(shown.handles, [] if shown.arrow is None else [shown.arrow])
        self._words.text, self._verdict.text = shown.words, shown.verdict
        self._stepper.drawn(shown.pauses)
