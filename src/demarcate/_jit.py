"""Compile kernels with Numba: once, into a cache, with a one-line notice."""

import sys
import threading
import time
import zlib
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

import numba
from numba.core import cgutils, event

# Kernels never allocate, so they need no reference counts, which dominate tight loops over slices.
_OPTIONS: dict[str, Any] = {"nogil": True, "error_model": "numpy", "_nrt": False, "no_cfunc_wrapper": True}
_INTERNAL: dict[str, Any] = {**_OPTIONS, "no_cpython_wrapper": True}


class _CompileNotice(event.Listener):
    shown = False

    def on_start(self, started: Any) -> None:
        if not self.shown and started.data["dispatcher"].py_func.__module__.startswith("demarcate."):
            self.shown = True
            print("demarcate: compiling kernels on first use; this takes a few seconds.", file=sys.stderr)

    def on_end(self, ended: Any) -> None:
        """The notice needs no closing line."""


class _Stopwatch(event.Listener):
    """Stands still while any thread compiles or loads a kernel."""

    def __init__(self) -> None:
        self._lock, self._compiling, self._offset, self._stopped_at = threading.Lock(), 0, 0.0, 0.0

    def now(self) -> float:
        return self._stopped_at if self._compiling else time.monotonic() - self._offset

    def on_start(self, started: Any) -> None:
        with self._lock:
            self._stopped_at = self.now()
            self._compiling += 1

    def on_end(self, ended: Any) -> None:
        with self._lock:
            self._offset = time.monotonic() - self._stopped_at
            self._compiling = max(self._compiling - 1, 0)


stopwatch = _Stopwatch()
event.register("numba:compile", _CompileNotice())
event.register("numba:compiler_lock", stopwatch)


def frozen(X: Any) -> Any:
    """A read-only view, so that writable and read-only tables share one compiled kernel."""
    view = X.view()
    view.flags.writeable = False
    return view


def helper(function: Callable[..., Any]) -> Any:
    """Compile a function that only kernels call."""
    return numba.njit(**_INTERNAL)(function)


def inlined(function: Callable[..., Any]) -> Any:
    """Compile a helper for an innermost loop, where a call would cost more than the work."""
    return numba.njit(forceinline=True, **_INTERNAL)(function)


def summing_helper(function: Callable[..., Any]) -> Any:
    """Compile a helper whose sums may be reordered, and so vectorised. Never for a geometric test."""
    return numba.njit(fastmath={"reassoc", "contract"}, forceinline=True, **_INTERNAL)(function)


def kernel(function: Callable[..., Any]) -> Any:
    """Compile a function that Python calls."""
    # Numba watches the kernel's own file only, so the files of its helpers go into the cache name.
    called = [value for value in function.__globals__.values() if numba.extending.is_jitted(value)]
    files = sorted({value.py_func.__code__.co_filename for value in called})
    function.__qualname__ += f"_{zlib.crc32(b''.join(Path(file).read_bytes() for file in files)):x}"
    try:
        compiled: Any = numba.njit(cache=True, **_OPTIONS)(function)
    except RuntimeError:  # neither the install nor the user's cache folder is writable
        return numba.njit(**_OPTIONS)(function)
    compiled._cache.save_overload = partial(_save_if_room, compiled._cache.save_overload)
    return compiled


def _save_if_room(save: Callable[..., None], *compiled: Any) -> None:
    with suppress(OSError):  # a full disk costs the cache, not the answer
        save(*compiled)


def _prefetch(typing_context: Any, address: Any) -> Any:
    """Hint to the processor that the memory at an address will soon be read."""

    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        pointer, number = cgutils.voidptr_t, cgutils.int32_t
        kind = cgutils.ir.FunctionType(cgutils.ir.VoidType(), [pointer, number, number, number])
        hint = builder.module.declare_intrinsic("llvm.prefetch", [pointer], kind)
        builder.call(hint, [builder.inttoptr(arguments[0], pointer), number(0), number(3), number(1)])

    return numba.void(numba.uintp), build


prefetch: Any = numba.extending.intrinsic(_prefetch)
