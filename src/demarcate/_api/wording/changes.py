"""The differences between two rows, as a person would name them."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from demarcate._domain.one_hot import Group, group_wording
from demarcate._tables.columns import Column
from demarcate._tables.containers import STORED_ZERO
from demarcate._tables.schema import Schema
from demarcate._tables.wording import format_change
from demarcate._types import Array


class Changes(NamedTuple):
    """An entry for each change, row after row: its row, a name, and "old → new"."""

    rows: Array
    names: Array
    texts: Array

    @classmethod
    def of(
        cls, schema: Schema, groups: Iterable[Group], old: Array, new: Array, rows: Array, positions: Array
    ) -> "Changes":
        """For the cells of two tables at these rows and positions, in their order.

        Where the 1 of a one-hot group passes from one column to another, that is a single change.
        """
        columns, old, new = schema.columns, old[rows, positions], new[rows, positions]
        changed, places = np.unique(positions, return_inverse=True)
        names = np.array([columns[position].name for position in changed], dtype=object)[places]
        texts, kept = np.empty(len(rows), dtype=object), np.ones(len(rows), dtype=bool)
        numbers = np.array([columns[position].kind == "number" for position in changed], dtype=bool)
        own = numbers[places]
        texts[own] = _texts(None, old[own], new[own])
        for position in changed[~numbers]:
            own = positions == position
            texts[own] = _texts(columns[position], old[own], new[own])
        for group in groups:
            left, taken = (_first_ones(schema, group, rows, positions, values) for values in (old, new))
            left, taken = left[np.isin(rows[left], rows[taken])], taken[np.isin(rows[taken], rows[left])]
            names[taken], members = group_wording(schema, group)
            texts[taken] = [
                f"{members[a]} → {members[b]}" for a, b in zip(positions[left], positions[taken], strict=True)
            ]
            kept[left] = False
        return cls(rows[kept], names[kept], texts[kept])

    def named(self) -> list[tuple[str, str]]:
        return list(zip(self.names, self.texts, strict=True))

    def in_words(self, count: int, most: int | None = None) -> Array:
        """For each of `count` rows, its first `most` changes as one text."""
        ranks = np.arange(len(self.rows)) - np.searchsorted(self.rows, self.rows)
        shown, words = ranks < (np.inf if most is None else most), np.full(count, "", dtype=object)
        firsts, pieces = ranks[shown] == 0, self.names[shown] + " " + self.texts[shown]
        pieces[~firsts] = ", " + pieces[~firsts]
        words[self.rows[shown][firsts]] = np.add.reduceat(pieces, np.flatnonzero(firsts))
        return words


def _texts(column: Column | None, old: Array, new: Array) -> Array:
    """For cells of one column, or of any that hold plain numbers. A change that recurs is spelled once."""
    pairs, places = np.unique(np.column_stack([old, new]).view(complex).ravel(), return_inverse=True, equal_nan=False)
    ends = [
        np.where(end == STORED_ZERO, 0.0, end) if column is None else column.decode_all(end)
        for end in (pairs.real, pairs.imag)
    ]
    return np.array([*map(format_change, *(end.tolist() for end in ends))], dtype=object)[places]


def _first_ones(schema: Schema, group: Group, rows: Array, positions: Array, values: Array) -> Array:
    """For each row that has one, a cell that holds a 1 in the group."""
    ones = np.zeros(len(rows), dtype=bool)
    for position in group.positions:
        own = positions == position
        ones[own] = schema.columns[position].decode_all(values[own]) == 1
    return np.flatnonzero(ones)[np.unique(rows[ones], return_index=True)[1]]
