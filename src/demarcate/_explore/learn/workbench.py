"""One tab's state and its history, apart from any widget."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from typing import Any

from demarcate._errors import InputError
from demarcate._explore.learn.board import Board
from demarcate._explore.learn.samples import Sample, generated
from demarcate._explore.learn.state import State
from demarcate._explore.learn.uploads import Upload

ROWS_AS_GIVEN: dict[str, Any] = {"moved": (), "removed": ()}
OTHER_SAMPLE: dict[str, Any] = {**ROWS_AS_GIVEN, "upload": "", "columns": (), "positive": State.positive}
"""What has no meaning for another sample. Drawn points do, so they stay."""
_ABOUT_POINTS = ("data", "seed", "points", *OTHER_SAMPLE)


class Workbench:
    """`changed` is called after each change. `awaited` is true while the state needs a file that is not here."""

    def __init__(self, state: State, changed: Callable[[], None]) -> None:
        self.state, self._changed = state, changed
        self.upload: Upload | None = None
        self._past: list[dict[str, Any]] = []
        self._future: list[dict[str, Any]] = []
        self._telling = False
        self._lay_board()

    def change(self, **changes: Any) -> None:
        """New points send the perceptron back to its start."""
        if self._telling:  # controls that are made to show the state report that as a change
            return
        before, self.state = self._points(), replace(self.state, **changes)
        if self._points() != before:
            self.state = replace(self.state, step=changes.get("step", 0))
            self._lay_board()
        self._telling = True
        try:
            self._changed()
        finally:
            self._telling = False

    def edit(self, **changes: Any) -> None:
        """A change to the points that can be undone."""
        before = self._points()
        self.change(**changes)
        if self._points() != before:
            self._past.append(before)
            self._future.clear()

    def undo(self) -> bool:
        return self._travel(self._past, self._future)

    def redo(self) -> bool:
        return self._travel(self._future, self._past)

    def receive(self, upload: Upload, columns: tuple[str, ...]) -> None:
        """The file that an address was waiting for takes up all its settings."""
        resumes = self.awaited and columns == self.state.columns
        self.upload = upload
        self._lay_board()
        fresh = {"step": self.state.step} if resumes else {**OTHER_SAMPLE, "step": 0}
        self.edit(**fresh | {"upload": upload.name, "columns": columns})

    def _travel(self, source: list[dict[str, Any]], destination: list[dict[str, Any]]) -> bool:
        if not source:
            return False
        destination.append(self._points())
        self.change(**source.pop())
        return True

    def _points(self) -> dict[str, Any]:
        return {name: getattr(self.state, name) for name in _ABOUT_POINTS}

    def _lay_board(self) -> None:
        sample = self._sample()
        self.awaited = sample is None
        self.board = Board(sample or generated("empty", 0), self.state)

    def _sample(self) -> Sample | None:
        state, upload = self.state, self.upload
        if not state.upload:
            return generated(state.data, state.seed)
        if upload is not None and upload.name == state.upload and upload.offers(state.columns):
            with suppress(InputError):
                return upload.sample(state.columns)
        return None
