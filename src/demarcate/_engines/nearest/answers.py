"""What every method returns for a batch of rows."""

from dataclasses import dataclass, replace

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

    `exposed` marks the rows near which the form was caught deciding otherwise than the model. `later` holds the
    second route of each row, then the third, and so on.
    """

    points: Array
    distance: Array
    lower: Array
    status: Array
    own: Array
    codes: Array
    exposed: Array
    later: tuple["Answers", ...] = ()

    @classmethod
    def unfilled(cls, count: int, width: int, routes: int = 1) -> "Answers":
        distance, lower, status, own, codes = (np.empty(count, t) for t in (float, float, np.int8, np.int16, np.int16))
        later = tuple(cls.unfilled(count, width) for _ in range(routes - 1))
        return cls(np.empty((count, width)), distance, lower, status, own, codes, np.zeros(count, dtype=bool), later)

    @property
    def first(self) -> "Answers":
        """The same arrays without the later routes."""
        return replace(self, later=())

    @property
    def arrays(self) -> tuple[Array, ...]:
        return self.points, self.distance, self.lower, self.status, self.own, self.codes, self.exposed

    def __getitem__(self, rows: Array | slice) -> "Answers":
        points, distance, lower, status, own, codes, exposed = (array[rows] for array in self.arrays)
        return Answers(points, distance, lower, status, own, codes, exposed, tuple(each[rows] for each in self.later))

    def __setitem__(self, rows: Array | slice, other: "Answers") -> None:
        for array, given in zip(self.arrays, other.arrays, strict=True):
            array[rows] = given
        for route, found in zip(self.later, other.later, strict=True):
            route[rows] = found

    def routes_of(self, rows: Array) -> tuple["Answers", Array, Array]:
        """All routes of these rows, one after another, with the row and the rank of each. Every row has a first."""
        routes = [each[rows] for each in (self.first, *self.later)]
        place, rank = np.nonzero(np.column_stack([np.isfinite(each.distance) | (each is routes[0]) for each in routes]))
        together = Answers.unfilled(len(place), self.points.shape[1])
        for own_rank, each in enumerate(routes):
            together[np.flatnonzero(rank == own_rank)] = each[place[rank == own_rank]]
        return together, rows[place], rank

    def clear(self, own: Array) -> None:
        """No row has a point, and nothing is claimed."""
        self.points[:], self.distance[:], self.lower[:] = np.nan, np.inf, 0.0
        self.status[:], self.own[:], self.codes[:] = UNKNOWN, own, NO_CLASS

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
