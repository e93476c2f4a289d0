"""Recognise what holds the user's rows, without importing any library to do so."""

import sys
from typing import Any

from demarcate._errors import LimitError
from demarcate._tables.schema import Container
from demarcate._types import Rows

_MOST_DENSE_CELLS = 250_000_000


def container_of(rows: Rows) -> Container:
    """Recognise a frame among the libraries that are already imported."""
    libraries: tuple[Container, ...] = ("pandas", "polars")
    for library in libraries:
        module = sys.modules.get(library)
        if module is not None and isinstance(rows, module.DataFrame | module.Series):
            return library
    return "array"


def as_numpy(rows: Any) -> Any:
    """The numbers of a tensor or a sparse matrix."""
    if hasattr(rows, "detach"):
        return rows.detach().cpu().numpy()
    if not hasattr(rows, "toarray"):
        return rows
    if rows.shape[0] * rows.shape[1] > _MOST_DENSE_CELLS:
        raise LimitError(f"This sparse table has over {_MOST_DENSE_CELLS:,} cells once filled in. Pass fewer rows.")
    return rows.toarray()
