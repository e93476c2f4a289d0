"""Rows that were widened to float64, back in the float32 that the user has."""

from collections.abc import Sequence

import numpy as np

from demarcate._tables.containers import container_of
from demarcate._types import Rows


def in_float32(positions: Sequence[int], rows: Rows) -> Rows | None:
    """A copy with the columns at these positions in that type, or None if none of them is float64."""
    container = container_of(rows)
    with np.errstate(over="ignore"):
        if container == "array":
            return rows.astype(np.float32) if getattr(rows, "dtype", None) == np.float64 else None
        if container == "pandas":
            wide = [key for key, dtype in rows.dtypes.iloc[list(positions)].items() if dtype == np.float64]
            return rows.astype(dict.fromkeys(wide, np.float32)) if wide else None
    import narwhals as nw

    frame = nw.from_native(rows, eager_only=True)
    wide = [key for key, dtype in frame[:0, list(positions)].schema.items() if dtype == nw.Float64]
    return frame.with_columns(nw.col(wide).cast(nw.Float32)).to_native() if wide else None
