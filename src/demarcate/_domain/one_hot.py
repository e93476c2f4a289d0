"""Columns that were one-hot encoded beforehand, folded back into one category each, so that a switch is one change."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, fields
from functools import cached_property
from typing import Any

import numpy as np

from demarcate._errors import InputError, listing
from demarcate._tables.blocks import mapped
from demarcate._tables.columns import Column
from demarcate._tables.schema import Schema
from demarcate._types import Array, Rows


@dataclass(frozen=True, eq=False)
class Group:
    """The first of `positions` holds which of them is 1, or their count if none is. `first` is that column unfolded."""

    positions: list[int]
    may_be_empty: bool
    first: Column


@dataclass(frozen=True, eq=False)
class FoldedSchema(Schema):
    """Every column keeps its position. The later columns of a group hold 0, and follow its first on their way out."""

    groups: tuple[Group, ...] = ()

    @classmethod
    def of(cls, schema: Schema, groups: Sequence[Group]) -> "FoldedSchema":
        columns = list(schema.columns)
        for group in groups:
            names = [schema.columns[position].name for position in group.positions]
            columns[group.positions[0]] = Column(group.first.key, categories=(*names, None), complete=True)
        return cls(**_layout(schema), columns=tuple(columns), groups=tuple(groups))

    def fold(self, values: Any) -> Any:
        return mapped(self._folded, values)

    def unfold(self, folded: Any) -> Any:
        return mapped(self._unfolded, folded)

    def _folded(self, values: Array) -> Array:
        folded = values.copy()
        for group in self.groups:
            own = values[:, group.positions]
            no_point = np.isnan(values).all(axis=1)
            if not (valid := is_one_hot(own) | no_point).all():
                raise InputError(
                    f"{listing(self.keys[position] for position in group.positions)} are no one-hot group: one row has "
                    f"{listing(own[valid.argmin()])} there. Each must be 0 or 1, and at most one of them 1."
                )
            folded[:, group.positions] = 0.0
            folded[:, group.positions[0]] = np.where(own.any(axis=1), own.argmax(axis=1), len(group.positions))
        return np.where(np.isnan(values), np.nan, folded)

    def _unfolded(self, folded: Array) -> Array:
        values = folded.copy()
        for group in self.groups:
            codes = folded[:, group.positions[:1]]
            values[:, group.positions] = np.where(np.isnan(codes), np.nan, codes == np.arange(len(group.positions)))
        return values

    def rows(self, values: Array) -> Rows:
        return self.unfolded.rows(self.unfold(values))

    @cached_property
    def unfolded(self) -> Schema:
        firsts = {group.positions[0]: group.first for group in self.groups}
        columns = tuple(firsts.get(position, column) for position, column in enumerate(self.columns))
        return Schema(**_layout(self), columns=columns)


def _layout(schema: Schema) -> dict[str, Any]:
    return {field.name: getattr(schema, field.name) for field in fields(Schema) if field.name != "columns"}


def group_wording(schema: Schema, group: Group) -> tuple[str, dict[int, str]]:
    """What to call a group, and the column at each of its positions: "job", with "part" for job_part."""
    names = {position: schema.columns[position].name for position in group.positions}
    first = names[group.positions[0]]
    for separator in reversed(list(re.finditer("(?<=.)[_=]", first))):
        stem, end = first[: separator.start()], separator.end()
        if stem not in schema.keys and all(name[:end] == first[:end] and name[end:] for name in names.values()):
            return stem, {position: name[end:] for position, name in names.items()}
    return "one-hot group", names


def is_one_hot(members: Array) -> Array:
    """Marks the rows that hold only 0 and 1 in these columns, and at most one 1."""
    return np.asarray(((members == 0) | (members == 1)).all(axis=1) & (members.sum(axis=1) <= 1))
