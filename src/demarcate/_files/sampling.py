"""Choose rows that can stand for a table, while it passes by in batches."""

from collections.abc import Container
from typing import Any

import numpy as np
import pandas as pd

from demarcate._types import Array

MOST_CLASSES = 100
_ENOUGH_OF_A_CLASS = 100
_MOST_CATEGORIES = 10_000


class Sampler:
    """Each row draws a lot. The sample has a row of each category and enough of each class in `target`, and is filled
    up to `most` with the lowest lots. It does not depend on where the batches end.

    A column with very many categories is passed over, since their first rows would crowd out the rest of the table.
    With `keep_crowds` those that were seen until then stay, as in jobs of format 1.
    """

    def __init__(self, most: int, target: str | None, keep_crowds: bool = False) -> None:
        self._most, self._target, self._keep_crowds = most, target, keep_crowds
        self._generator = np.random.default_rng(0)
        self._frames: list[pd.DataFrame] = []
        self._lots: list[Array] = []
        self._highest_lot = 1.0
        self._common_classes: list[Any] = []
        self._first_rows: dict[str, dict[Any, int]] = {}
        self._crowded: set[str] = set()

    def add(self, batch: pd.DataFrame) -> None:
        """Its index holds row numbers that follow those of the last batch."""
        lots = self._generator.random(len(batch))
        wanted = lots < self._highest_lot
        for name in batch.select_dtypes(exclude=["number", "datetime", "datetimetz"]):
            if name not in self._crowded:
                wanted[self._new_categories(name, batch[name])] = True
        if self._target is not None and not _all_among(batch[self._target], self._common_classes):
            wanted |= (batch[self._target].notna() & ~batch[self._target].isin(self._common_classes)).to_numpy(bool)
        self._frames.append(batch[wanted])
        self._lots.append(lots[wanted])
        if sum(map(len, self._lots)) > 2 * self._most:
            self._thin_out()

    def sample(self) -> pd.DataFrame:
        """In the table's order."""
        frame, lots = pd.concat(self._frames), np.concatenate(self._lots)
        if len(frame) <= self._most:
            return frame
        needed = self._needed(frame, lots)
        count = self._most if self._keep_crowds else max(self._most, needed.sum())
        return frame.iloc[np.sort(np.argsort(np.where(needed, -1.0, lots))[:count])]

    def _new_categories(self, name: str, cells: pd.Series) -> Array:
        """The position at which each first comes."""
        known, new = self._first_rows.setdefault(name, {}), np.empty(0, dtype=int)
        if not _all_among(cells, known):
            new = np.flatnonzero(~cells.duplicated() & cells.notna() & ~cells.isin(list(known)))
            known.update(zip(cells.iloc[new], cells.index[new], strict=True))
        if len(known) >= _MOST_CATEGORIES:
            self._crowded.add(name)
            if not self._keep_crowds:
                known.clear()
        return new

    def _needed(self, frame: pd.DataFrame, lots: Array) -> Array:
        needed = frame.index.isin([row for known in self._first_rows.values() for row in known.values()])
        if self._target is not None and (classes := frame[self._target]).nunique() <= MOST_CLASSES:
            ranks = pd.Series(lots, frame.index).groupby(classes, observed=True).rank()
            needed |= (ranks <= _ENOUGH_OF_A_CLASS).to_numpy()
        return np.asarray(needed)

    def _thin_out(self) -> None:
        frame, lots = pd.concat(self._frames), np.concatenate(self._lots)
        self._highest_lot = np.partition(lots, self._most)[self._most]
        drawn = lots < self._highest_lot
        if self._target is not None:
            counts = frame[self._target][drawn].value_counts()
            self._common_classes = list(counts.index[counts >= _ENOUGH_OF_A_CLASS])
        kept = drawn | self._needed(frame, lots)
        self._frames, self._lots = [frame[kept]], [lots[kept]]


def _all_among(cells: pd.Series, known: Container[Any]) -> bool:
    return all(value in known or pd.isna(value) for value in cells.unique().tolist())


def extremes(frame: pd.DataFrame) -> pd.DataFrame:
    """The rows with each column's least and greatest value, and with its first fraction."""
    if frame.empty:
        return frame
    numbers = frame.select_dtypes("number", "timedelta").to_numpy(float, na_value=np.nan).T
    marks = [numbers == end.reduce(numbers, axis=1, keepdims=True) for end in (np.fmin, np.fmax)]
    positions = {position for marked in (*marks, np.floor(numbers) < numbers) for position in marked.argmax(axis=1)}
    for _, times in frame.select_dtypes(["datetime", "datetimetz", "timedelta"]).items():
        positions |= {times.argmin(), times.argmax()} if times.notna().any() else set()
    return frame.iloc[sorted(positions)]
