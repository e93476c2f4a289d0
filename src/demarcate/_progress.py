"""A progress bar that appears once a job has proved slow."""

import time
from collections.abc import Callable, Iterator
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


def _new_bar() -> Any:
    from rich.console import Console
    from rich.progress import Progress

    console = Console(stderr=True)
    watched = console.is_terminal or console.is_jupyter
    return Progress(console=console, transient=True, disable=not watched, redirect_stdout=False)
