"""Names for the kinds of value that pass between layers."""

from collections.abc import Hashable, Mapping, Sequence
from typing import Any, TypeAlias

from numpy.typing import NDArray

FLOAT32_EPSILON = 2.0**-23

Array: TypeAlias = NDArray[Any]
Label: TypeAlias = Any
ClassNames: TypeAlias = Sequence[Label] | Mapping[Label, Label] | None
ColumnKey: TypeAlias = Hashable
Rows: TypeAlias = Any
"""Rows in the user's own container: an array, a list, or a pandas or polars frame."""
