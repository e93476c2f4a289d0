"""The time that counts against a time limit."""

import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager


class Stopwatch:
    """Stands still while any thread compiles or loads a kernel, or interprets one to spare that."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._pauses = 0
        self._offset = self._stopped_at = 0.0

    def now(self) -> float:
        return self._stopped_at if self._pauses else time.monotonic() - self._offset

    def pause(self) -> None:
        with self._lock:
            self._stopped_at = self.now()
            self._pauses += 1

    def resume(self) -> None:
        with self._lock:
            self._offset = time.monotonic() - self._stopped_at
            self._pauses = max(self._pauses - 1, 0)

    @contextmanager
    def paused(self) -> Iterator[None]:
        self.pause()
        try:
            yield
        finally:
            self.resume()


stopwatch = Stopwatch()
