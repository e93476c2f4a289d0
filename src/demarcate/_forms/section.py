"""A model seen through a view, within a window."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from demarcate._errors import NotExact
from demarcate._forms.features import AFFINE, OPAQUE, UNCHANGED, UNUSED
from demarcate._forms.predictor import Predictor
from demarcate._forms.view import View
from demarcate._geometry.flat import Flat
from demarcate._geometry.folds import Folds
from demarcate._geometry.window import from_shares
from demarcate._types import Array, Rows

PROBE_OFFSET = 1e-4
"""How far from a boundary, as a share of the window, an exact result is checked against `predict`."""

MOST_THREADS = 8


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

    def on_threads(self, count: int) -> "Section":
        """The limit keeps the numbers of cuts small."""
        return replace(self, threads=min(count, MOST_THREADS))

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


def inputs_along(predictor: Predictor, origin: Array, directions: Array) -> Array:
    """Each input's slope along each direction, and then its value at the origin. Raises NotExact if curved."""
    view = View(predictor.schema, Flat(origin, directions), ())
    return Section.of(predictor, view, np.tile([0.0, 1.0], (len(directions), 1))).affine_inputs()
