"""Mark functions as kernels. Numba is neither imported nor run until a kernel has a job that is worth it."""

import sys
import time
from collections.abc import Callable
from typing import Any, TypeVar

import numpy as np

from demarcate._jit.stopwatch import stopwatch
from demarcate._loading import loading

Function = TypeVar("Function", bound=Callable[..., Any])

HELPERS: dict[Callable[..., Any], dict[str, Any]] = {}
"""The functions that kernels may call, with their options for Numba."""

_INTERPRETED_SECONDS = 0.5
"""About what it costs to import Numba and load a kernel from its cache."""
_NOTICEABLE_SHARE = 0.02


class Kernel:
    """A function over arrays that is compiled on its first call."""

    def __init__(self, function: Callable[..., Any]) -> None:
        self.function = function
        self._compiled: Callable[..., Any] | None = None
        self._interpreted_for = self._last_took = 0.0

    def __call__(self, *arguments: Any) -> Any:
        if self._compiled is not None:
            return self._compiled(*arguments)
        with loading():
            with stopwatch.paused():
                from demarcate._jit.compiler import Compiled

                self._compiled = Compiled(self.function, HELPERS)
            return self._compiled(*arguments)

    def for_job(self, small: bool, in_parts: bool = False) -> Callable[..., Any]:
        """Small jobs run as plain Python, until together they have cost as much as loading Numba, or it is loaded.

        Whoever repeats a job that was slow enough to notice is likely to go on, so it is compiled the second time.
        A job `in_parts` comes back to its kernel within one call of a verb, which shows no such thing.
        """
        repeated = not in_parts and self._last_took > _NOTICEABLE_SHARE * _INTERPRETED_SECONDS
        loaded = f"{__name__}.compiler" in sys.modules
        worth_loading = loaded or repeated or self._interpreted_for > _INTERPRETED_SECONDS
        return self._interpret if small and not worth_loading else self

    def _interpret(self, *arguments: Any) -> Any:
        started = time.monotonic()
        with stopwatch.paused(), np.errstate(all="ignore"):
            result = self.function(*arguments)
        self._last_took = time.monotonic() - started
        self._interpreted_for += self._last_took
        return result


def kernel(function: Callable[..., Any]) -> Kernel:
    """Mark a function that Python calls."""
    return Kernel(function)


def helper(function: Function) -> Function:
    """Mark a function that kernels call."""
    HELPERS[function] = {}
    return function


def inlined(function: Function) -> Function:
    """Mark a helper for an innermost loop, where a call would cost more than the work."""
    HELPERS[function] = {"forceinline": True}
    return function


def summing_helper(function: Function) -> Function:
    """Mark a helper whose sums may be reordered, and so vectorised. Never for a geometric test."""
    HELPERS[function] = {"forceinline": True, "fastmath": {"reassoc", "contract"}}
    return function


def compiled_as(stand_in: Callable[..., Any], **options: Any) -> Callable[[Function], Function]:
    """Mark an operation for which compiled code has a form of its own."""

    def mark(function: Function) -> Function:
        HELPERS[function] = {"stand_in": stand_in, "forceinline": True, **options}
        return function

    return mark


def frozen(X: Any) -> Any:
    """A read-only view, so that writable and read-only tables share one compiled kernel."""
    view = X.view()
    view.flags.writeable = False
    return view
