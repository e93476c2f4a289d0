"""What every method returns for a batch of rows."""

from dataclasses import dataclass

import numpy as np

from demarcate._types import Array

STATUSES = ("optimal", "bounded", "unreachable", "unknown")
OPTIMAL, BOUNDED, UNREACHABLE, UNKNOWN = range(4)
NO_CLASS = -1
GAP = 1e-4
"""The share by which an optimal point may lie beyond its bound."""


@dataclass(eq=False)
class Answers:
    """A row without a point has NaN there, an infinite distance and NO_CLASS.

    `exposed` marks the rows near which the form was caught deciding otherwise than the model.
    """

    points: Array
    distance: Array
    lower: Array
    status: Array
    own: Array
    codes: Array
    exposed: Array

    @classmethod
    def unfilled(cls, count: int, width: int) -> "Answers":
        distance, lower, status, own, codes = (np.empty(count, t) for t in (float, float, np.int8, np.int16, np.int16))
        return cls(np.empty((count, width)), distance, lower, status, own, codes, np.zeros(count, dtype=bool))

    def __getitem__(self, rows: slice) -> "Answers":
        return Answers(*(array[rows] for array in vars(self).values()))

    def __setitem__(self, rows: Array | slice, other: "Answers") -> None:
        for array, given in zip(vars(self).values(), vars(other).values(), strict=True):
            array[rows] = given

    def cap(self, most: Array | float) -> Array:
        """Withdraw all that is claimed beyond these distances. Marks the rows that lose something."""
        capped = self.lower > most * (1 + 1e-12)  # distances are rounded
        self.status[capped] = np.where(np.isfinite(self.distance[capped]), BOUNDED, UNKNOWN)
        np.copyto(self.lower, most, where=capped)
        return capped


@dataclass(frozen=True, eq=False)
class Outcome:
    """For one row: the best point found, a lower bound on the distance, and whether nothing nearer exists."""

    point: Array | None = None
    lower: float = 0.0
    proved: bool = False


def points_of(outcomes: list[Outcome], width: int) -> Array:
    """Their points as a matrix, with NaN for those that have none."""
    return np.array([np.full(width, np.nan) if each.point is None else each.point for each in outcomes])
