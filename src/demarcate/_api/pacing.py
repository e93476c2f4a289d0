"""Batches that are large enough to spread the fixed cost of calling a model, yet end soon."""

import time
from collections.abc import Iterator

_MOST_GROWTH = 8
_MOST_STRETCH = 5


class Pace:
    """Learns how many rows, from `fewest` to `most`, take about `seconds`.

    A batch may take several times that if even the quickest comes near it, since a model's fixed cost may be to blame.
    """

    def __init__(self, seconds: float, fewest: int, most: int) -> None:
        self._seconds, self._fewest, self._most, self._size = seconds, fewest, most, fewest
        self._quickest = float("inf")

    def parts(self, count: int) -> Iterator[slice]:
        """Consecutive slices of `count` rows. The time until the next is asked for is what the last one took."""
        done = 0
        while done < count:
            size, started = min(self._size, count - done), time.monotonic()
            yield slice(done, done + size)
            done += size
            taken = max(time.monotonic() - started, 1e-6)
            self._quickest = min(self._quickest, taken)
            allowed = max(self._seconds, _MOST_STRETCH * min(self._quickest, self._seconds))
            fitting = size * allowed / taken
            if size == self._size or fitting < size:  # a quick remainder is no reason to shrink
                self._size = max(min(int(fitting), _MOST_GROWTH * size, self._most), self._fewest)
