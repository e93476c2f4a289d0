"""Functions of one number that never fall, as links and calibrators use them.

`bounds` takes a range of numbers to the range of their values, with room for the library's `error`.
`crossing` gives the number at which the curve passes a level, and its slope there. With `reaching` that is where
it first reaches the level, and otherwise where it last leaves it. It is infinite if that never happens.
"""

from dataclasses import dataclass
from typing import TypeAlias

import numpy as np

from demarcate._types import Array

_LOG_FLOOR = 1e-12
"""What temperature scaling adds to a probability before it takes the logarithm."""


class Sigmoid:
    def bounds(self, low: Array, high: Array, error: float) -> tuple[Array, Array]:
        with np.errstate(over="ignore"):
            return np.maximum(1 / (1 + np.exp(-low)) - error, 0), 1 / (1 + np.exp(-high)) + error

    def crossing(self, level: float, reaching: bool) -> tuple[float, float]:
        if not 0 < level < 1:
            return (-np.inf if level <= 0 else np.inf), 1.0
        return float(np.log(level / (1 - level))), level * (1 - level)


class Log:
    """Of a probability."""

    def bounds(self, low: Array, high: Array, error: float) -> tuple[Array, Array]:
        least, most = (np.log(np.maximum(end, 0) + _LOG_FLOOR) for end in (low, high))
        return least - error * (1 - least), most + error * (1 - most)


class LogOdds:
    """The `Log` of a probability less that of its complement."""

    def bounds(self, low: Array, high: Array, error: float) -> tuple[Array, Array]:
        (least, most), (least_rest, most_rest) = Log().bounds(low, high, error), Log().bounds(1 - high, 1 - low, error)
        return least - most_rest, most - least_rest

    def crossing(self, level: float, reaching: bool) -> tuple[float, float]:
        share = (1 + np.tanh(level / 2)) / 2
        return float(share + _LOG_FLOOR * (2 * share - 1)), 4.0  # the least slope


class Rectifier:
    def bounds(self, low: Array, high: Array, error: float) -> tuple[Array, Array]:
        return np.maximum(low, 0), np.maximum(high, 0)


@dataclass(frozen=True, eq=False)
class Isotonic:
    """Straight between the knots at `x`, and level beyond them."""

    x: Array
    y: Array

    def bounds(self, low: Array, high: Array, error: float) -> tuple[Array, Array]:
        """The error is relative, so that a plateau at zero stays there."""
        least = np.interp(low - error * np.abs(low), self.x, self.y)
        most = np.interp(high + error * np.abs(high), self.x, self.y)
        return least * (1 - error), most * (1 + error)

    def crossing(self, level: float, reaching: bool) -> tuple[float, float]:
        after = int(np.searchsorted(self.y, level, side="left" if reaching else "right"))
        if not 0 < after < len(self.y):
            return (np.inf if after else -np.inf), 1.0
        slope = (self.y[after] - self.y[after - 1]) / (self.x[after] - self.x[after - 1])
        return float(self.x[after - 1] + (level - self.y[after - 1]) / slope), float(slope)


Curve: TypeAlias = Sigmoid | Log | LogOdds | Rectifier | Isotonic
