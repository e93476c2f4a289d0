"""The differences between two rows, as a person would name them."""

from collections.abc import Iterable

from demarcate._domain.one_hot import Group, group_wording
from demarcate._tables.schema import Schema
from demarcate._tables.wording import format_change
from demarcate._types import Array


def named_changes(
    schema: Schema, groups: Iterable[Group], old: Array, new: Array, positions: list[int]
) -> list[tuple[str, str]]:
    """A name and "old → new" for the columns at these positions, in their order.

    Where the 1 of a one-hot group passes from one column to another, that is a single change.
    """
    columns = schema.columns
    named = {
        p: (columns[p].name, format_change(columns[p].decode(old[p]), columns[p].decode(new[p]))) for p in positions
    }
    for group in groups:
        left, taken = (
            [p for p in group.positions if p in named and columns[p].decode(row[p]) == 1] for row in (old, new)
        )
        if left and taken:
            name, members = group_wording(schema, group)
            named[taken[0]] = name, f"{members[left[0]]} → {members[taken[0]]}"
            del named[left[0]]
    return list(named.values())


def in_words(changes: Iterable[tuple[str, str]]) -> str:
    return ", ".join(f"{name} {change}" for name, change in changes)
