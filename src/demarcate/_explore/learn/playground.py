"""The playground page. Each tab has its own."""

import base64
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
from bokeh import events, models

from demarcate._explore import widgets
from demarcate._explore.canvas import Canvas
from demarcate._explore.latest import Latest
from demarcate._explore.learn import samples
from demarcate._explore.learn import state as s
from demarcate._explore.learn.board import Board, BoardContent
from demarcate._explore.learn.classroom import Classroom

_PLAY_MILLISECONDS = 700
_KEEP_ADDRESS = (
    'history.replaceState(null, "", `?token=${new URLSearchParams(location.search).get("token")}&${cb_obj.tags[0]}`)'
)
# The browser checks the size, since a message that is far too large would cost the page its connection.
_SEND_UPLOAD = """
if (!picker.value) return;
parcel.data = {name: [picker.filename], content: [picker.value.length > limit ? null : picker.value], at: [Date.now()]};
"""


class Playground:
    def __init__(self, document: Any) -> None:
        self.document, self.state = document, s.State.from_query(document.session_context.request.arguments)
        self._upload: samples.Sample | None = None
        self._board: tuple[object, Board] | None = None
        self._shown: BoardContent | None = None
        self._playing: Any = None
        self._pivot: Any = None
        self._syncing = self._turning = False
        self.canvas = canvas = Canvas(square=True)
        canvas.figure.on_event(events.PanStart, self._grab)
        canvas.figure.on_event(events.Pan, self._drag)
        canvas.figure.on_event(events.Tap, self._draw_point)
        canvas.figure.js_on_change("tags", models.CustomJS(code=_KEEP_ADDRESS))
        self._words, self._verdict, self._notice = (
            widgets.text(name="words"),
            widgets.text(name="verdict"),
            widgets.text(name="notice"),
        )
        self._drawing = Latest(document, canvas.waiting, canvas.fail)
        self._slow = Latest(document, partial(self._tell, "Working…", "quiet"), self._tell)
        self.classroom = Classroom(self.state, self.change)
        self._evidence = models.Checkbox(label="Show the evidence", margin=0)
        self._evidence.on_change("active", lambda attribute, old, new: self.change(evidence=int(new)))
        root = widgets.page(
            "learn by moving the boundary",
            canvas.figure,
            notes=[canvas.legend, canvas.reading, self._words, canvas.caption],
            left=[self._model_card(), self._data_card()],
            below=[widgets.card("Can a line separate them?", self._verdict, self._evidence)],
            right=self.classroom.cards,
            prose=True,
        )
        widgets.mount(document, "demarcate learn", root)
        self.change()

    def change(self, **changes: Any) -> None:
        if self._syncing:
            return
        if "data" in changes:
            self._upload, changes = None, {"points": (), "positive": 1, **changes}
        if {"data", "seed", "points", "positive"} & set(changes):
            changes["step"] = 0
        if changes:
            self._slow.cancel()
            self._tell("")
        self.state = replace(self.state, **changes)
        self._sync()
        self._drawing.submit(partial(self._compute, self.state, self._upload), self._show)

    def _board_for(self, state: s.State, upload: samples.Sample | None) -> Board:
        about, known = (state.data, state.seed, state.points, state.positive, upload), self._board
        if known is None or known[0] != about:
            self._board = known = about, Board(upload or samples.generated(state.data, state.seed), state)
        return known[1]

    def _compute(self, state: s.State, upload: samples.Sample | None) -> BoardContent:
        return self._board_for(state, upload).content(state)

    def _show(self, shown: BoardContent) -> None:
        self._shown = shown
        self.canvas.show(shown.painting, [(axis.name, axis.bounds) for axis in shown.painting.axes])
        self.canvas.point(shown.handles, [] if shown.arrow is None else [shown.arrow])
        self._words.text, self._verdict.text = shown.words, shown.verdict
        self.canvas.figure.tags = [self.state.to_query()]

    def _tell(self, message: str, kind: str = "bad") -> None:
        self._notice.update(text=widgets.paragraph(message, kind), visible=bool(message))

    def _data_card(self) -> Any:
        self._data = widgets.menu("Data set", samples.TITLES.values(), 0, self._choose_data)
        self._seed = models.Spinner(
            title="Seed", low=0, high=10**6 - 1, step=1, mode="int", sizing_mode="stretch_width", margin=0
        )
        self._seed.on_change("value", lambda attribute, old, new: self.change(seed=int(new or 0)))
        self._positive = widgets.menu("Class +1", samples.CLASSES, 1, lambda code: self.change(positive=code))
        self._pen = widgets.menu("A click adds", ["nothing", *samples.CLASSES], 0, lambda code: None)
        undo = widgets.button("Undo point", lambda: self.change(points=self.state.points[:-1]))
        undo.align = "end"
        title = "Upload a CSV, up to 2 MB"
        picker = models.FileInput(
            title=title, accept=",".join(samples.TABLE_ENDINGS), syncable=False, sizing_mode="stretch_width", margin=0
        )
        parcel = models.ColumnDataSource({"name": [], "content": [], "at": []})
        limit = samples.MOST_UPLOAD_BYTES * 4 // 3 + 4
        picker.js_on_change(
            "value", models.CustomJS(args={"picker": picker, "parcel": parcel, "limit": limit}, code=_SEND_UPLOAD)
        )
        parcel.on_change("data", lambda attribute, old, new: self._receive(new["name"][0], new["content"][0]))
        return widgets.card(
            "Data",
            self._data,
            widgets.side_by_side(self._seed, self._positive),
            widgets.side_by_side(self._pen, undo),
            picker,
            self._notice,
        )

    def _choose_data(self, choice: int) -> None:
        if choice < len(samples.TITLES):
            self.change(data=list(samples.TITLES)[choice])

    def _receive(self, name: str, content: str | None) -> None:
        def use(sample: samples.Sample) -> None:
            self._upload = sample
            self.change(points=(), positive=1)
            self._tell(f"Showing {len(sample.X):,} rows of {name}. An upload is not kept in the address.", "quiet")

        if content is None:
            self._tell(samples.TOO_LARGE)
        else:
            self._slow.submit(lambda: samples.uploaded(str(name), base64.b64decode(content)), use)

    def _draw_point(self, event: Any) -> None:
        if self._pen.value != "0" and len(self.state.points) >= s.MOST_POINTS:
            self._tell(f"The playground takes {s.MOST_POINTS} drawn points.")
        elif self._pen.value != "0":
            self.change(points=(*self.state.points, (round(event.x, 2), round(event.y, 2), int(self._pen.value) - 1)))

    def _model_card(self) -> Any:
        self._mode = models.RadioButtonGroup(labels=list(s.MODES), sizing_mode="stretch_width", margin=0)
        self._mode.on_change("active", lambda attribute, old, new: self.change(mode=new))
        scales: Any = (
            ("Normal's angle", 0, 360, 1, 0),
            ("Offset", -4, 4, 0.05, 2),
            ("Length of w", 0, 10, 0.1, 1),
            ("Weight", -5, 5, 0.1, 1),
        )
        self._shape = [
            widgets.slider(t, low, high, low, partial(self._reshape, n), *rest)
            for n, (t, low, high, *rest) in enumerate(scales)
        ]
        self._bias = widgets.slider("Bias", -5, 5, 0, lambda bias: self.change(bias=round(bias, 6)), 0.1, 1)
        self._unit = widgets.menu("Unit", [], 0, lambda unit: self.change(unit=unit))
        self._activation = widgets.menu(
            "Activation", s.ACTIVATIONS, 0, lambda n: self.change(activation=s.ACTIVATIONS[n])
        )
        self._add, self._remove = (
            widgets.button("Add unit", self._add_unit),
            widgets.button("Remove", self._remove_unit),
        )
        self._play = widgets.button("Play", self._toggle_play, primary=True)
        hint = widgets.text(
            widgets.paragraph("Drag the filled handle to shift the line, and the open one to turn it.", "quiet")
        )
        walk = widgets.side_by_side(
            widgets.button("Back", partial(self._walk, -1)), widgets.button("Step", partial(self._walk, 1))
        )
        self._panels = {
            (s.NETWORK,): widgets.stack(
                widgets.side_by_side(self._unit, self._activation), widgets.side_by_side(self._add, self._remove)
            ),
            (s.LINE, s.NETWORK): widgets.stack(*self._shape),
            (s.LINE,): hint,
            (s.PERCEPTRON,): widgets.stack(
                walk, widgets.side_by_side(widgets.button("Rewind", partial(self._walk, -s.MOST_STEPS)), self._play)
            ),
        }
        self._training = widgets.stack(self._bias, widgets.button("Train", self._train, primary=True))
        return widgets.card("Boundary", self._mode, *self._panels.values(), self._training)

    def _current(self) -> s.Unit:
        return self.state.units[self.state.unit] if self.state.mode == s.NETWORK else self.state.line

    def _reshape(self, field: int, value: float, *more: float) -> None:
        """Set this field of the line or of the chosen unit, and with `more` those after it."""
        old, state = self._current(), self.state
        new = (*old[:field], *(round(float(each), 3) for each in (value, *more)), *old[field + 1 + len(more) :])
        self.change(
            **(
                {"units": (*state.units[: state.unit], new, *state.units[state.unit + 1 :])}
                if state.mode == s.NETWORK
                else {"line": new}
            )
        )

    def _grab(self, event: Any) -> None:
        if self._shown is not None and self._shown.arrow is not None:
            self._turning = bool(np.linalg.norm(self._shown.arrow - [event.x, event.y], axis=1).argmin())
            self._pivot = self._shown.arrow[0]

    def _drag(self, event: Any) -> None:
        if self.state.mode == s.PERCEPTRON or event.x is None or event.y is None or self._pivot is None:
            return
        place, angle = np.array([event.x, event.y]), np.radians(self._current()[s.ANGLE])
        if self._turning:
            angle, place = np.arctan2(*(place - self._pivot)[::-1]), self._pivot
        self._reshape(s.ANGLE, np.degrees(angle) % 360, place @ [np.cos(angle), np.sin(angle)])

    def _add_unit(self) -> None:
        units = self.state.units
        self.change(
            units=(*units, ((units[-1][s.ANGLE] + 137) % 360, -0.5, 3.0, 1.0))[: s.MOST_UNITS],
            unit=min(len(units), s.MOST_UNITS - 1),
        )

    def _remove_unit(self) -> None:
        units, unit = self.state.units, self.state.unit
        self.change(units=(*units[:unit], *units[unit + 1 :]) or units, unit=max(unit - 1, 0))

    def _train(self) -> None:
        state, upload = self.state, self._upload
        self._slow.submit(
            lambda: self._board_for(state, upload).trained(state),
            lambda new: self.change(units=new.units, bias=new.bias),
        )

    def _walk(self, by: int) -> None:
        last = s.MOST_STEPS if self._shown is None or not self._shown.updates else self._shown.updates
        self.change(step=min(max(min(self.state.step, last) + by, 0), last))

    def _toggle_play(self) -> None:
        if self._playing is None:
            self._playing = self.document.add_periodic_callback(self._tick, _PLAY_MILLISECONDS)
        else:
            self._playing = self.document.remove_periodic_callback(self._playing)
        self._play.label = "Play" if self._playing is None else "Pause"

    def _tick(self) -> None:
        if self._drawing.busy or self._shown is None or self._playing is None:
            return
        if self.state.mode != s.PERCEPTRON or self.state.step >= self._shown.updates:
            self._toggle_play()
        else:
            self._walk(1)

    def _sync(self) -> None:
        """Make the controls show the state, without their callbacks changing it again."""
        state, self._syncing = self.state, True
        labels = (self._upload or samples.generated(state.data, state.seed)).labels
        titles = [*samples.TITLES.values(), *(["Your upload"] if self._upload else [])]
        widgets.refill(self._data, titles, len(titles) - 1 if self._upload else list(samples.TITLES).index(state.data))
        widgets.refill(self._positive, labels, min(state.positive, len(labels) - 1))
        widgets.refill(self._pen, ["nothing", *labels[:4]], int(self._pen.value))
        widgets.refill(self._unit, [f"u{n + 1}" for n in range(len(state.units))], state.unit)
        self._seed.value, self._mode.active, self._evidence.active = state.seed, state.mode, bool(state.evidence)
        self._activation.value = str(s.ACTIVATIONS.index(state.activation))
        for control, value in zip([*self._shape, self._bias], [*self._current(), state.bias], strict=True):
            control.update(start=min(control.start, np.floor(value)), end=max(control.end, np.ceil(value)), value=value)
        for modes, panel in self._panels.items():
            panel.visible = state.mode in modes
        self._training.visible = self._shape[s.WEIGHT].visible = state.mode == s.NETWORK
        self._add.disabled, self._remove.disabled = len(state.units) == s.MOST_UNITS, len(state.units) == 1
        self._syncing = False
