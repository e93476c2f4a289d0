"""The part of the feature space that is looked at, and a model seen through it."""

import os
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from demarcate._errors import InputError, NotExact, listing
from demarcate._forms.classifier import Classifier
from demarcate._forms.features import AFFINE, OPAQUE, UNCHANGED, UNUSED, Lineage
from demarcate._geometry.flat import Flat
from demarcate._geometry.folds import Folds
from demarcate._geometry.window import from_shares
from demarcate._tables.columns import Column
from demarcate._tables.schema import Schema
from demarcate._types import Array, Rows

PROBE_OFFSET = 1e-4
"""How far from a boundary, as a share of the window, an exact result is checked against `predict`."""

MOST_THREADS = 8
CELLS_PER_BATCH = 4_000_000
ROWS_PER_BATCH = 20_000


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


@dataclass(frozen=True, eq=False)
class Predictor:
    """A classifier with the columns that it is asked in."""

    classifier: Classifier
    schema: Schema
    lineage: Lineage

    def widened(self, positions: Sequence[int] | Array) -> "Predictor":
        return replace(self, schema=self.schema.widened(positions))

    def codes(self, values: Array) -> Array:
        """The code of the class that the model gives each row."""
        try:
            parts = [self.classifier.codes(self._rows(values[batch])) for batch in self.batches(len(values))]
        except InputError as error:
            for fault, found in (("infinite values", np.isinf(values)), ("gaps", np.isnan(values))):
                if names := [self.schema.columns[position].name for position in np.flatnonzero(found.any(axis=0))]:
                    raise type(error)(f"{error} (There are {fault} in {listing(names)}.)") from error
            raise
        return parts[0] if len(parts) == 1 else np.concatenate([np.empty(0, dtype=int), *parts])

    def inputs(self, values: Array, wanted: Array | None = None) -> Array:
        features = self.classifier.features
        return np.vstack([features.inputs(self._rows(values[b]), wanted) for b in self.batches(len(values))])

    def affine_inputs(self, origin: Array, directions: Array) -> Array:
        """Each input's slope along each direction, and then its value at the origin. Raises NotExact if curved."""
        view = View(self.schema, Flat(origin, directions), ())
        section = Section.of(self, view, np.tile([0.0, 1.0], (len(directions), 1)))
        return section.affine_inputs()

    def _rows(self, values: Array) -> Rows:
        """A pipeline may work in place, so it gets a copy."""
        return self.schema.rows(
            values.copy() if self.classifier.features.steps or self.classifier.takes == "either" else values
        )

    def batches(self, count: int) -> list[slice]:
        """Batches small enough to bound memory and to let Ctrl-C through."""
        # A bare linear model spends most of a small batch on checking its input.
        bare = self.classifier.linear is not None and not self.classifier.features.steps
        size = max(1, min(ROWS_PER_BATCH * (3 if bare else 1), CELLS_PER_BATCH // len(self.schema)))
        return [slice(start, start + size) for start in range(0, count, size)]


@dataclass(frozen=True, eq=False)
class Section:
    """A model on a view, within a `window` that has a row of (low, high) for each axis.

    A view that was chosen `by_default` is traced where an exact answer would be too large.
    """

    predictor: Predictor
    view: View
    window: Array
    threads: int = 1
    by_default: bool = False
    log_axes: tuple[int, ...] = ()
    """The axes along which tracing takes its steps on a log scale."""

    @classmethod
    def of(cls, predictor: Predictor, view: View, window: Array) -> "Section":
        return cls(predictor.widened(view.flat.moving), view, window)

    @property
    def folds(self) -> Folds | None:
        """The triangles of a map, or None for a flat view."""
        return getattr(self.view, "folds", None)

    def on_threads(self, n_jobs: int | None) -> "Section":
        """`n_jobs` is a number of threads, or -1 for all cores. The limit keeps the numbers of cuts small."""
        if n_jobs is not None and not (isinstance(n_jobs, int | np.integer) and (n_jobs > 0 or n_jobs == -1)):
            raise InputError(f"n_jobs must be a number of threads, or -1 for all cores, not {n_jobs!r}.")
        return replace(self, threads=min(os.cpu_count() or 1 if n_jobs == -1 else int(n_jobs or 1), MOST_THREADS))

    def rows(self, coordinates: Array) -> Rows:
        return self.predictor.schema.rows(self.view.lift(coordinates))

    def codes(self, coordinates: Array) -> Array:
        parts = [self.predictor.codes(self.view.lift(coordinates[b])) for b in self.predictor.batches(len(coordinates))]
        return np.concatenate(parts) if parts else np.empty(0, dtype=int)

    def inputs(self, coordinates: Array, wanted: Array | None = None) -> Array:
        batches = self.predictor.batches(len(coordinates))
        return np.vstack([self.predictor.inputs(self.view.lift(coordinates[b]), wanted) for b in batches])

    def from_unit(self, shares: Array) -> Array:
        return from_shares(self.window, shares)

    @cached_property
    def corner_inputs(self) -> Array:
        """The inputs at the window's lowest corner, then at the far end of each axis from there."""
        self.view.require_flat()
        return self.inputs(self.from_unit(np.eye(self.view.dim + 1, self.view.dim, -1)))

    @cached_property
    def shapes(self) -> Array:
        """How each input depends on each axis."""
        lineage = self.predictor.lineage.sized(self.corner_inputs.shape[1])
        if not self.predictor.classifier.features.steps:
            return (self.view.flat.directions != 0).T * np.int8(UNCHANGED)
        if lineage.mixes_gaps and np.isnan(self.view.flat.origin).any():
            raise NotExact("an imputer fills the held gaps from the features in view")
        per_axis = [lineage.shapes[:, direction != 0] for direction in self.view.flat.directions]
        return np.array([shapes.max(axis=1, initial=UNUSED) for shapes in per_axis]).reshape(-1, len(lineage.shapes)).T

    def require_shape(self, worst: int, inputs: Array | slice = slice(None)) -> None:
        """Raise NotExact, naming the step, if any of these inputs behaves worse than `worst`."""
        if (self.shapes[inputs] > worst).any():
            lineage = self.predictor.lineage
            shapes = lineage.sized(len(self.shapes)).shapes[inputs].max(axis=0)
            column = next(int(column) for column in self.view.flat.moving if shapes[column] > worst)
            verb = "reshapes" if shapes[column] == OPAQUE else "bends"
            raise NotExact(f"{lineage.blame[column]} {verb} {self.view.schema.columns[column].name}")

    def affine_inputs(self, inputs: Array | slice = slice(None)) -> Array:
        """Each input as a row of its slope along each axis, per window, and then its value at the corner."""
        self.require_shape(AFFINE, inputs)
        corner, *ends = self.corner_inputs[:, inputs]
        slopes = np.where(self.shapes[inputs] == UNUSED, 0.0, (np.reshape(ends, (len(ends), len(corner))) - corner).T)
        return np.column_stack([slopes, corner])
