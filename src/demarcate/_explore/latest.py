"""Slow work, kept off the page's thread."""

import atexit
import ctypes
import threading
import time
from collections.abc import Callable
from functools import partial
from typing import Any

from demarcate._errors import in_page

_MILLISECONDS_BEFORE_NOTICE = 200
_SECONDS_AT_EXIT = 5
_IDLE_SECONDS = 1.0
_THREAD_NAME = "demarcate page job"


@atexit.register
def _let_jobs_end() -> None:
    """Native code that is still running when Python shuts down can abort it, so no job may be left computing."""
    deadline = time.monotonic() + _SECONDS_AT_EXIT
    for thread in threading.enumerate():
        if thread.name == _THREAD_NAME:
            thread.join(deadline - time.monotonic())
            _interrupt(thread)


def _interrupt(thread: threading.Thread) -> None:
    """End a job as Ctrl-C would, once its native call returns. One that only waits for something is left to wait."""
    while thread.is_alive():
        ctypes.pythonapi.PyThreadState_SetAsyncExc(ctypes.c_ulong(thread.ident or 0), ctypes.py_object(SystemExit))
        used = time.process_time()
        thread.join(_IDLE_SECONDS)
        if time.process_time() - used < 0.01 * _IDLE_SECONDS:
            return


class Latest:
    """Runs one job at a time in the background. Only the newest request is run, and only its answer is shown.

    `on_wait` is called once an answer is overdue, and `on_error` with the message of a job that failed.
    """

    def __init__(self, document: Any, on_wait: Callable[[], None], on_error: Callable[[str], None]) -> None:
        self._document, self._on_wait, self._on_error = document, on_wait, on_error
        self._request: tuple[Callable[[], Any], Callable[[Any], None]] | None = None
        self._running = False

    def submit(self, job: Callable[[], Any], show: Callable[[Any], None]) -> None:
        if self._request is None:
            self._document.add_timeout_callback(self._notice, _MILLISECONDS_BEFORE_NOTICE)
        self._request = (job, show)
        self._start()

    def cancel(self) -> None:
        self._request = None

    @property
    def busy(self) -> bool:
        return self._request is not None

    def _notice(self) -> None:
        if self.busy:
            self._on_wait()

    def _start(self) -> None:
        if self._request is not None and not self._running:
            self._running = True
            threading.Thread(target=self._work, args=(self._request,), name=_THREAD_NAME, daemon=True).start()

    def _work(self, request: tuple[Callable[[], Any], Callable[[Any], None]]) -> None:
        job, show = request
        try:
            outcome = partial(show, job())
        except Exception as error:  # the page must go on working, whatever the model does
            outcome = partial(self._on_error, in_page(error))
        if self._document.session_context is not None:
            self._document.add_next_tick_callback(lambda: self._finish(request, outcome))

    def _finish(self, request: object, outcome: Callable[[], None]) -> None:
        self._running = False
        if request is self._request:
            self._request = None
            outcome()
        self._start()
