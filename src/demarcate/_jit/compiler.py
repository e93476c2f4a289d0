"""Compile kernels with Numba: once, into a cache, with a one-line notice."""

import inspect
import sys
import threading
import zlib
from collections.abc import Callable, Mapping
from pathlib import Path
from types import FunctionType
from typing import Any

import numba
from numba.core import event
from numba.extending import overload

from demarcate._jit.stopwatch import stopwatch

# Kernels never allocate, so they need no reference counts, which slow down tight loops over slices.
# `_nrt=False` is how the documentation of `register_jitable` turns those off.
_OPTIONS: dict[str, Any] = {"nogil": True, "error_model": "numpy", "_nrt": False}

_registered: set[Callable[..., Any]] = set()
_registering = threading.Lock()


class Compiled:
    """A kernel in Numba's hands. A cache that cannot be read or written costs time, never the answer."""

    def __init__(self, function: Any, helpers: Mapping[Callable[..., Any], dict[str, Any]]) -> None:
        with _registering:
            for each in set(helpers) - _registered:
                _register(each, **helpers[each])
                _registered.add(each)
        self._uncached = numba.njit(**_OPTIONS)(function)
        # Numba watches only the kernel's own file, but it names the cache after the function.
        named = FunctionType(function.__code__, function.__globals__)
        named.__qualname__ = f"{function.__qualname__}_{_checksum(function):x}"
        try:
            self._current = numba.njit(cache=True, **_OPTIONS)(named)
        except RuntimeError:  # neither the install nor the user's cache folder is writable
            self._current = self._uncached

    def __call__(self, *arguments: Any) -> Any:
        try:
            return self._current(*arguments)
        except OSError:  # the disk is full, which shows before the kernel starts
            self._current = self._uncached
            return self._current(*arguments)


def _register(function: Callable[..., Any], stand_in: Any = None, inline: Any = "never", **options: Any) -> None:
    settings: Any = _OPTIONS | options
    register = overload(function, jit_options=settings, strict=False, inline=inline)
    register(lambda *types, **named_types: stand_in or function)


def _checksum(function: Any) -> int:
    """Of this folder, and of each file of the package that the kernel's file takes a function from, at any remove."""
    files, pending = set(Path(__file__).parent.glob("*.py")), [function]
    package = function.__module__.partition(".")[0]
    while pending:
        each = pending.pop()
        if (file := Path(inspect.getfile(each))) not in files:
            files.add(file)
            functions = filter(inspect.isfunction, each.__globals__.values())
            pending += [other for other in functions if other.__module__.partition(".")[0] == package]
    return zlib.crc32(b"".join(file.read_bytes() for file in sorted(files)))


class _Notice(event.Listener):
    shown = False

    def on_start(self, started: Any) -> None:
        if not self.shown and started.data["dispatcher"].py_func.__module__.startswith("demarcate."):
            self.shown = True
            print("demarcate: compiling kernels on first use; this takes a few seconds.", file=sys.stderr)

    def on_end(self, ended: Any) -> None:
        """The notice needs no closing line."""


class _Pause(event.Listener):
    def on_start(self, started: Any) -> None:
        stopwatch.pause()

    def on_end(self, ended: Any) -> None:
        stopwatch.resume()


event.register("numba:compile", _Notice())
event.register("numba:compiler_lock", _Pause())
