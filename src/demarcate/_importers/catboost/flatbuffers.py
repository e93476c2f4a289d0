"""Read a FlatBuffers table, whose fields are known by their numbers."""

from struct import unpack_from
from typing import Any

import numpy as np
from numpy.typing import DTypeLike

from demarcate._types import Array


class FlatTable:
    """The table that the offset at `pointer` leads to. A buffer begins with the offset of its root table."""

    def __init__(self, buffer: bytes, pointer: int) -> None:
        self._buffer = buffer
        self._start = self._follow(pointer)
        directory = self._start - unpack_from("<i", buffer, self._start)[0]
        size = unpack_from("<H", buffer, directory)[0]
        self._offsets = unpack_from(f"<{size // 2 - 2}H", buffer, directory + 4)

    def number(self, field: int, kind: str, default: float = 0) -> Any:
        """`kind` is a letter of the `struct` module."""
        place = self._place(field)
        return unpack_from(f"<{kind}", self._buffer, place)[0] if place else default

    def array(self, field: int, kind: DTypeLike) -> Array:
        start, count = self._vector(field)
        return np.frombuffer(self._buffer, kind, count, start)

    def table(self, field: int) -> "FlatTable":
        return FlatTable(self._buffer, self._place(field))

    def tables(self, field: int) -> list["FlatTable"]:
        start, count = self._vector(field)
        return [FlatTable(self._buffer, start + 4 * position) for position in range(count)]

    def _place(self, field: int) -> int:
        """0 for a field that is left out."""
        offset = self._offsets[field] if field < len(self._offsets) else 0
        return offset and self._start + offset

    def _vector(self, field: int) -> tuple[int, int]:
        if not (place := self._place(field)):
            return 0, 0
        start = self._follow(place)
        return start + 4, unpack_from("<I", self._buffer, start)[0]

    def _follow(self, pointer: int) -> int:
        return pointer + unpack_from("<I", self._buffer, pointer)[0]
