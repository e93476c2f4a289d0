"""Values as people read them."""

from typing import Any

import numpy as np


def format_value(value: Any, span: float | None = None) -> str:
    """A number to four digits, or to as many as tell it apart within a `span`. Anything else as it is."""
    if not isinstance(value, float):
        return str(value)
    if np.isnan(value):
        return "missing"
    digits = 4 if not (span and value) else max(4, 3 + int(np.ceil(np.log10(abs(value) / span))))
    digits = max(digits, len(f"{abs(value):.0f}")) if abs(value) < 1e12 else digits
    return f"{value:.{min(digits, 17)}g}".replace("-", "−")


def format_change(old: Any, new: Any) -> str:
    """Two values, with enough digits to tell them apart.

    >>> format_change(120.0, 143.00000001), format_change(2.5, 2.50001)
    ('120 → 143', '2.5 → 2.50001')
    """
    span = 10 * abs(new - old) if isinstance(old, float) and isinstance(new, float) else None
    return f"{format_value(old, span)} → {format_value(new, span)}"
