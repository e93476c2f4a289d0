"""The part of Universal Binary JSON that XGBoost writes, so that a file can be checked before XGBoost sees it."""

import io
from typing import Any

import numpy as np

_NUMBERS = {b"i": ">i1", b"U": ">u1", b"I": ">i2", b"l": ">i4", b"L": ">i8", b"d": ">f4", b"D": ">f8"}
_CONSTANTS = {b"Z": None, b"T": True, b"F": False}


def loads(data: bytes) -> Any:
    """Raises ValueError or KeyError if the data is cut short or damaged."""
    stream = io.BytesIO(data)

    def take(count: int) -> bytes:
        if not 0 <= count <= len(data) - stream.tell():
            raise ValueError("it ends too early")
        return stream.read(count)

    def numbers(marker: bytes, count: int) -> list[Any]:
        dtype = np.dtype(_NUMBERS[marker])
        return np.frombuffer(take(count * dtype.itemsize), dtype).tolist()

    def value(marker: bytes) -> Any:
        if marker == b"{":
            return {take(value(size)).decode(): value(take(1)) for size in iter(lambda: take(1), b"}")}
        if marker == b"[":
            if (marker := take(1)) == b"$":
                return numbers(take(2)[:1], value(take(1)))
            if marker == b"#":
                return [value(take(1)) for _ in range(value(take(1)))]
            return [] if marker == b"]" else [value(marker), *map(value, iter(lambda: take(1), b"]"))]
        if marker == b"S":
            return take(value(take(1))).decode()
        return _CONSTANTS[marker] if marker in _CONSTANTS else numbers(marker, 1)[0]

    return value(take(1))
