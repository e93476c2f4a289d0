"""Long jobs: a progress bar that appears once one has proved slow, and Ctrl-C during native code."""

import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import Future, wait
from contextlib import ExitStack, contextmanager
from typing import Any

QUIET_SECONDS = 2.0


@contextmanager
def progress(description: str) -> Iterator[Callable[[float | None], None]]:
    """Yield a function that takes the share of the job done so far, or None if that is unknown."""
    started = time.monotonic()
    bar: Any = None

    def report(share: float | None) -> None:
        nonlocal bar
        if time.monotonic() - started < QUIET_SECONDS:
            return
        if bar is None:
            bar = stack.enter_context(_new_bar())
            bar.add_task(description, total=None if share is None else 1.0)
        bar.update(bar.task_ids[0], completed=share)

    with ExitStack() as stack:
        yield report


def interruptibly(solver: Callable[..., Any], *arguments: Any, **options: Any) -> Any:
    """Call a native solver on a thread of its own, so that Ctrl-C need not wait for it."""
    outcome: Future[Any] = Future()

    def run() -> None:
        try:
            outcome.set_result(solver(*arguments, **options))
        except Exception as error:
            outcome.set_exception(error)

    threading.Thread(target=run, daemon=True).start()
    while not wait([outcome], 0.2).done:
        continue
    return outcome.result()


def _new_bar() -> Any:
    from rich.console import Console
    from rich.progress import Progress

    console = Console(stderr=True)
    watched = console.is_terminal or console.is_jupyter
    return Progress(console=console, transient=True, disable=not watched, redirect_stdout=False)
