"""What one tab of the explorer looks at."""

from dataclasses import dataclass, field, replace
from typing import NamedTuple

VIEWS = ("Two features", "Fitted plane", "Principal components", "Map")
FEATURES, FITTED, PRINCIPAL, MAP = range(4)

QUESTIONS = (
    "Can a column flip a class?",
    "Can a rise lose a class?",
    "Can a fall lose a class?",
    "Does another model differ?",
)
FLIPS, RISE, FALL, DIFF = range(4)

PROBABILITIES = (None, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 0.95, 0.99)
ROUTE_COUNTS = (1, 2, 3, 4, 5)
MOST_CHANGES = (None, 1, 2, 3, 4, 5, 10)

Window = tuple[tuple[float, ...], ...]
"""A (low, high) for each side of the picture."""


class Goal(NamedTuple):
    """What the selected row's routes must meet. `target` is a position among the exploration's classes."""

    target: int | None = None
    probability: float | None = None
    routes: int = 1
    most_changes: int | None = None
    rules: tuple[str, ...] = ()


class Question(NamedTuple):
    """Positions among the questions, the columns, the classes and the models. Each kind uses only some."""

    kind: int
    column: int
    target: int
    new: int


@dataclass(frozen=True)
class Settings:
    """Equal settings give equal regions, so what only a card draws or says takes no part in comparisons.

    Attributes
    ----------
    held : a value for every column
    bounds : the window, once the user has zoomed
    row : the position of the selected row
    locked : the positions of the columns that its routes may not change
    angles : the azimuth and the elevation of a picture of three features, once the user has turned it
    route : the position of the route that is drawn
    probe : the two ends of the probe's path as shares of the window, and then its share of the way along
    """

    axes: tuple[int, ...]
    held: tuple[float, ...]
    view: int = FEATURES
    model: int = 0
    rival: int | None = None
    threshold: float | None = None
    cells: bool = False
    bounds: Window | None = None
    row: int | None = field(default=None, compare=False)
    locked: tuple[int, ...] = field(default=(), compare=False)
    goal: Goal = field(default=Goal(), compare=False)
    route: int = field(default=0, compare=False)
    question: Question | None = field(default=None, compare=False)
    angles: tuple[float, ...] | None = field(default=None, compare=False)
    probe: tuple[float, ...] | None = field(default=None, compare=False)

    @property
    def frame(self) -> tuple[object, ...]:
        """What the picture's coordinates mean. A window is of no use in another frame."""
        return (self.view, self.axes if self.view == FEATURES else self.model if self.view != PRINCIPAL else None)

    @property
    def is_solid(self) -> bool:
        return len(self.axes) == 3

    def settled(self) -> "Settings":
        """Without what its kind of picture cannot have."""
        if self.is_solid and self.view == FEATURES:
            return replace(self, rival=None, cells=False, bounds=None, probe=None)
        return replace(self, axes=self.axes[:2], angles=None)

    def holding(self, position: int, value: float) -> "Settings":
        return replace(self, held=(*self.held[:position], float(value), *self.held[position + 1 :]))
