"""The points in the picture: a sample's rows as the user has changed them, and those drawn by hand."""

from typing import Any

import numpy as np

from demarcate._errors import LimitError
from demarcate._explore.learn.samples import Sample
from demarcate._explore.learn.state import MOST_POINTS, State
from demarcate._types import Array


class Points:
    """Each edit is returned as the settings that it changes. A point goes by its position in `X`."""

    def __init__(self, sample: Sample, state: State) -> None:
        self._state, self._rows = state, len(sample.X)
        drawn = np.reshape(state.points, (-1, 3))
        X, codes = np.vstack([sample.X, drawn[:, :2]]), np.r_[sample.codes, drawn[:, 2]].astype(int)
        for row, *place in state.moved:
            if 0 <= row < self._rows:
                X[int(row)] = place
        self._kept = np.setdiff1d(np.arange(len(X)), [row for row in state.removed if row < self._rows])
        names = [*(sample.rows or map(str, range(self._rows))), *(f"+{n + 1}" for n in range(len(drawn)))]
        self.X, self.codes, self.names = X[self._kept], codes[self._kept], [names[n] for n in self._kept]

    def added(self, place: Array, code: int) -> dict[str, Any]:
        return {"points": _within_limit((*self._state.points, (*_rounded(place), code)), "draw")}

    def moved(self, point: int, place: Array) -> dict[str, Any]:
        row, drawn = int(self._kept[point]), list(self._state.points)
        if row < self._rows:
            return {"moved": _within_limit((*self._moves_without(row), (row, *_rounded(place))), "move")}
        drawn[row - self._rows] = (*_rounded(place), int(self.codes[point]))
        return {"points": tuple(drawn)}

    def deleted(self, point: int) -> dict[str, Any]:
        row, drawn = int(self._kept[point]), list(self._state.points)
        if row < self._rows:
            return {"removed": _within_limit((*self._state.removed, row), "delete"), "moved": self._moves_without(row)}
        del drawn[row - self._rows]
        return {"points": tuple(drawn)}

    def _moves_without(self, row: int) -> tuple[tuple[float, ...], ...]:
        return tuple(move for move in self._state.moved if move[0] != row)


def _rounded(place: Array) -> list[float]:
    return [round(float(value), 2) + 0.0 for value in place]


def _within_limit(edits: tuple[Any, ...], verb: str) -> tuple[Any, ...]:
    if len(edits) > MOST_POINTS:
        raise LimitError(f"You can {verb} up to {MOST_POINTS} points, which is what the address holds.")
    return edits
