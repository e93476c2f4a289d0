"""The controls that choose the points and change them."""

from collections.abc import Callable
from functools import partial
from typing import Any

from bokeh import models

from demarcate._explore import widgets
from demarcate._explore.learn.notice import Notice, hint
from demarcate._explore.learn.pointer import Pointer
from demarcate._explore.learn.samples import TITLES
from demarcate._explore.learn.state import State
from demarcate._explore.learn.upload_panel import UploadPanel
from demarcate._explore.learn.workbench import OTHER_SAMPLE, ROWS_AS_GIVEN, Workbench


class DataCard:
    def __init__(self, bench: Workbench, document: Any) -> None:
        self._bench, self.notice = bench, Notice("edits")
        self._shown = bench.state
        self.pointer, self.uploads = Pointer(bench, self.notice.tell), UploadPanel(bench, document)
        self._data = widgets.menu("Data set", [], 0, self._choose)
        self._seed = models.Spinner(
            title="Seed", low=0, high=10**6 - 1, step=1, mode="int", sizing_mode="stretch_width", margin=0
        )
        self._seed.on_change("value", lambda attribute, old, new: self._reseed(int(new or 0)))
        self._positive = widgets.menu("Class +1", [], 0, lambda code: bench.edit(positive=code))
        history = widgets.side_by_side(
            widgets.button("Undo", partial(self._travel, bench.undo, "undo")),
            widgets.button("Redo", partial(self._travel, bench.redo, "redo")),
            widgets.button("Clear edits", lambda: bench.edit(points=(), **ROWS_AS_GIVEN)),
        )
        history.children[-1].min_width = 92
        self.card = widgets.card(
            "Data",
            self._data,
            widgets.side_by_side(self._seed, self._positive),
            self.pointer.tool,
            hint("Drag any point to move it."),
            history,
            self.notice.line,
            self.uploads.panel,
        )

    def show(self) -> None:
        state, upload = self._bench.state, self._bench.upload
        name = state.upload or (upload.name if upload else "")
        titles = [*TITLES.values(), *([f"Your upload: {name}"] if name else [])]
        widgets.refill(self._data, titles, len(TITLES) if state.upload else list(TITLES).index(state.data))
        widgets.refill(self._positive, self._bench.board.labels, state.positive)
        self._seed.value = state.seed
        self.notice.tell(_fate_of_edits(self._shown, state), "quiet")
        self._shown = state
        self.pointer.show()
        self.uploads.show()

    def _choose(self, choice: int) -> None:
        if choice < len(TITLES):
            self._bench.edit(data=list(TITLES)[choice], **OTHER_SAMPLE)
        else:
            self.uploads.bring_back()

    def _reseed(self, seed: int) -> None:
        self._bench.edit(seed=seed, **({} if self._bench.state.upload else ROWS_AS_GIVEN))

    def _travel(self, move: Callable[[], bool], verb: str) -> None:
        if not move():
            self.notice.tell(f"There is no change to the points to {verb}.", "quiet")


def _fate_of_edits(before: State, after: State) -> str:
    """What a change of sample did to the user's own changes."""
    if all(getattr(before, name) == getattr(after, name) for name in ("data", "seed", "upload", "columns")):
        return ""
    sentences = []
    if after.points:
        sentences.append("The points that you drew are still in the picture. Clear edits takes them out.")
    if (before.points and not after.points) or (
        (before.moved or before.removed) and not (after.moved or after.removed)
    ):
        sentences.append("Your changes to the earlier points are put aside. Undo brings them back.")
    return " ".join(sentences)
