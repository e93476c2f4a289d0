"""Time limits that another thread can cut short."""

import threading
from dataclasses import dataclass, field

from demarcate._jit.stopwatch import stopwatch


@dataclass(frozen=True)
class Clock:
    """`seconds` is the limit for one row, not counting compilation. Setting `stop` ends every limit at once."""

    seconds: float
    stop: threading.Event | None = None
    since: float = field(default_factory=lambda: stopwatch.now())

    def started(self, rows: int = 1) -> "Clock":
        return Clock(self.seconds * rows, self.stop)

    def part(self, share: float) -> "Clock":
        return Clock(self.seconds * share, self.stop)

    def shared_by(self, rows: int, most: float, least: float = 0.0) -> "Clock":
        """A limit for each of these rows, out of the time that is left."""
        return Clock(min(max(self.left() / max(rows, 1), least), most), self.stop)

    def left(self, share: float = 1.0) -> float:
        """The seconds that remain of this share of the limit, which are negative once it is used."""
        if self.stop is not None and self.stop.is_set():
            raise KeyboardInterrupt
        return self.since + share * self.seconds - stopwatch.now()
