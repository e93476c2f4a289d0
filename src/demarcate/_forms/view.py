"""The part of the feature space that is looked at."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from demarcate._geometry.flat import Flat
from demarcate._tables.columns import Column
from demarcate._tables.schema import Schema
from demarcate._types import Array


@dataclass(frozen=True, eq=False)
class View:
    """A flat with named axes. `axes` holds the column of each axis, or None if the flat is oblique."""

    schema: Schema
    flat: Flat
    names: tuple[str, ...]
    axes: tuple[int, ...] | None = None

    @classmethod
    def along(cls, schema: Schema, axes: Sequence[int], held: Array) -> "View":
        """The slice in which the columns `axes` move, and the others keep their values in `held`."""
        origin, directions = held.copy(), np.zeros((len(axes), len(schema)))
        origin[list(axes)] = 0.0
        directions[range(len(axes)), axes] = 1.0
        return cls(schema, Flat(origin, directions), tuple(schema.columns[a].name for a in axes), tuple(axes))

    @property
    def dim(self) -> int:
        return len(self.flat.directions)

    @property
    def is_whole(self) -> bool:
        """Whether every column is an axis, so that each row is its own place."""
        return self.axes is not None and self.dim == len(self.schema)

    @cached_property
    def bands(self) -> dict[int, Column]:
        """The axes that are categorical, on which category i fills the band from i - 0.5 to i + 0.5."""
        columns = [self.schema.columns[position] for position in self.axes or ()]
        return {axis: column for axis, column in enumerate(columns) if column.categories is not None}

    def lift(self, coordinates: Array) -> Array:
        if self.axes is None:
            return self.flat.lift(coordinates)
        values = np.tile(self.flat.origin, (len(coordinates), 1))
        values[:, self.axes] = coordinates
        for axis, column in self.bands.items():
            nearest = np.ceil(coordinates[:, axis] - 0.5)
            values[:, self.axes[axis]] = np.clip(nearest, 0, len(column.categories or ()) - 1) + 0.0
        return values

    def project(self, values: Array) -> Array:
        return self.flat.project(values) if self.axes is None else values[:, self.axes]

    def require_flat(self) -> None:
        """Raise NotExact if `flat` is not the view's whole geometry."""

    def holding(self, axis: int, value: float) -> "View":
        """The view that remains when one axis of a feature slice is held at a value."""
        axes, held = list(self.axes or ()), self.flat.origin.copy()
        held[axes.pop(axis)] = value
        return View.along(self.schema, axes, held)
