"""Recognise what holds the user's rows."""

import sys
from typing import Any

import numpy as np

from demarcate._errors import InputError, LimitError
from demarcate._types import Array, Rows

STORED_ZERO = 1e-300
"""Stands for a zero that a sparse matrix stores. XGBoost reads that as a number, and an absent cell as a gap."""

_MOST_DENSE_CELLS = 250_000_000


def container_of(rows: Rows) -> str:
    """The library of a frame or series, such as "pandas" or "polars". Anything else is an "array"."""
    if isinstance(rows, np.ndarray | list | tuple):
        return "array"
    import narwhals as nw

    wrapped = nw.from_native(rows, allow_series=True, pass_through=True)
    if isinstance(wrapped, nw.LazyFrame):
        raise InputError(f"This {type(rows).__name__} is lazy, so it holds no rows yet. Collect it first.")
    return str(wrapped.implementation.value) if isinstance(wrapped, nw.DataFrame | nw.Series) else "array"


def is_sparse(rows: Rows) -> bool:
    """Without importing SciPy, which cannot have made the rows unless it is loaded."""
    return "scipy.sparse" in sys.modules and bool(sys.modules["scipy.sparse"].issparse(rows))


def count_rows(rows: Rows) -> int:
    return int(rows.shape[0]) if is_sparse(rows) else len(rows)


def as_numpy(rows: Any) -> Any:
    """The numbers of a tensor or a sparse matrix."""
    if hasattr(rows, "detach"):
        return rows.detach().cpu().numpy()
    if not is_sparse(rows):
        return rows
    require_fillable(rows.shape)
    return rows.toarray()


def require_fillable(shape: tuple[int, int]) -> None:
    if shape[0] * shape[1] > _MOST_DENSE_CELLS:
        raise LimitError(
            f"This needs a sparse table to be filled in, and it has over {_MOST_DENSE_CELLS:,} cells. Pass fewer rows."
        )


def marked(matrix: Any) -> Any:
    """A copy of a sparse matrix as a CSR array of floats, with STORED_ZERO for a zero that is stored."""
    from scipy.sparse import csr_array

    matrix = csr_array(matrix.tocsr().astype(float))
    matrix.sum_duplicates()
    matrix.data[matrix.data == 0] = STORED_ZERO
    return matrix


def unmarked(matrix: Any, kind: type) -> Any:
    """The inverse of `marked`, as a compressed matrix of this kind. It takes over the given one's memory."""
    matrix.data[matrix.data == STORED_ZERO] = 0.0
    return kind(matrix)


def compressed(values: Array) -> Any:
    """The cells that are not 0 as a CSR array, in a fraction of the time that SciPy takes to find them."""
    from scipy.sparse import csr_array

    (count, width), places = values.shape, np.flatnonzero(values != 0)
    starts = np.searchsorted(places, np.arange(count + 1) * width).astype(np.int32)
    columns = places.astype(np.int32) % np.int32(width)
    return csr_array((values.ravel()[places], columns, starts), values.shape)
