"""A square cut into triangles, each of which is a piece of its own plane through the feature space."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from demarcate._types import Array


@dataclass(frozen=True, eq=False)
class Folds:
    """Anchor i is the row `anchors[i]`, which lies at `places[i]`. The places hold the unit square's corners.

    Within a triangle, numbers are blended from its three anchors. The `discrete` columns, and the `gaps` that each
    anchor has, are those of the corner with the most weight. `anchors` holds a number even where there is a gap.
    """

    places: Array
    anchors: Array
    gaps: Array
    discrete: Array

    @classmethod
    def through(cls, places: Array, rows: Array, discrete: Array) -> "Folds":
        """Where an anchor has a gap, its neighbours blend towards the column's mean."""
        gaps = np.isnan(rows)
        means = np.nansum(rows, axis=0) / np.maximum((~gaps).sum(axis=0), 1)
        return cls(places, np.where(gaps, np.where(discrete, 0.0, means), rows), gaps, discrete)

    @property
    def rows(self) -> Array:
        """The anchors with their gaps."""
        return np.where(self.gaps, np.nan, self.anchors)

    @cached_property
    def varying(self) -> Array:
        """Marks the columns that are not the same all over the square."""
        return np.asarray(((self.anchors != self.anchors[0]) | (self.gaps != self.gaps[0])).any(axis=0))

    @cached_property
    def mesh(self) -> Any:
        from scipy.spatial import Delaunay

        return Delaunay(self.places)

    @property
    def triangles(self) -> Array:
        """The three anchors of each triangle, counter-clockwise."""
        return np.asarray(self.mesh.simplices)

    def locate(self, points: Array) -> tuple[Array, Array]:
        """The triangle of each point, and its weight on each corner. A point outside the square is moved on to it."""
        points = np.clip(points, 0.0, 1.0)
        triangles = self.mesh.find_simplex(points, tol=1e-9)
        to_weights = self.mesh.transform[triangles]
        first_two = np.einsum("nij,nj->ni", to_weights[:, :2], points - to_weights[:, 2])
        return triangles, np.column_stack([first_two, 1 - first_two.sum(axis=1)])

    def lift(self, points: Array) -> Array:
        triangles, weights = self.locate(points)
        return self.blend(triangles, weights, weights.argmax(axis=1))

    def blend(self, triangles: Array, weights: Array, leading: Array) -> Array:
        """The rows with these weights, which take their categories and gaps from the corner `leading`."""
        corners = self.triangles[triangles]
        leader = corners[np.arange(len(corners)), leading]
        base = self.anchors[leader]
        # Offsets from one corner leave a column exactly as it is wherever all three agree on it.
        values = base + sum(weights[:, [k]] * (self.anchors[corners[:, k]] - base) for k in range(3))
        return np.where(self.gaps[leader], np.nan, np.where(self.discrete, base, values))
