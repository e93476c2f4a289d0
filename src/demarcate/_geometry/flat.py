"""A flat through the feature space."""

from dataclasses import dataclass

import numpy as np

from demarcate._types import Array


@dataclass(frozen=True, eq=False)
class Flat:
    """The points `origin + coordinates @ directions`.

    `scale` is each feature's unit when rows are projected on to the flat. Features along which no
    direction runs keep the origin's value, which may be NaN.
    """

    origin: Array
    directions: Array
    scale: Array | None = None

    @property
    def moving(self) -> Array:
        """The positions of the features that change across the flat."""
        return np.flatnonzero(self.directions.any(axis=0))

    def reordered(self, order: list[int]) -> "Flat":
        return Flat(self.origin[order], self.directions[:, order], None if self.scale is None else self.scale[order])

    def lift(self, coordinates: Array) -> Array:
        points = np.tile(self.origin, (len(coordinates), 1))
        moving = self.moving
        if len(self.directions) > 3:
            points[:, moving] += coordinates @ self.directions[:, moving]
            return points
        # Not a matrix product: BLAS rounds a row differently in different batches.
        moved = self.origin[moving]
        for along, direction in zip(coordinates.T, self.directions[:, moving], strict=True):
            moved = moved + along[:, None] * direction
        points[:, moving] = moved
        return points

    def project(self, points: Array) -> Array:
        """The coordinates of the nearest points on the flat. A gap counts as the origin's value."""
        moving = self.moving
        scale = 1.0 if self.scale is None else self.scale[moving]
        offsets = (points[:, moving] - self.origin[moving]) / scale
        return np.where(np.isfinite(offsets), offsets, 0.0) @ np.linalg.pinv(self.directions[:, moving] / scale)
