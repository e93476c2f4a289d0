"""What one tab of the explorer looks at."""

from dataclasses import dataclass, field, replace

VIEWS = ("Two features", "Fitted plane", "Principal components", "Map")
FEATURES, FITTED, PRINCIPAL, MAP = range(4)

Window = tuple[tuple[float, ...], ...]
"""A (low, high) for each side of the picture."""


@dataclass(frozen=True)
class Settings:
    """Equal settings give equal regions, so what only a card draws or says takes no part in comparisons.

    Attributes
    ----------
    held : a value for every column
    bounds : the window, once the user has zoomed
    row : the position of the selected row
    locked : the positions of the columns that its route may not change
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
    probe: tuple[float, ...] | None = field(default=None, compare=False)

    @property
    def frame(self) -> tuple[object, ...]:
        """What the picture's coordinates mean. A window is of no use in another frame."""
        return (self.view, self.axes if self.view == FEATURES else self.model if self.view != PRINCIPAL else None)

    def holding(self, position: int, value: float) -> "Settings":
        return replace(self, held=(*self.held[:position], float(value), *self.held[position + 1 :]))
