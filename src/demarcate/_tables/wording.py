"""Values as people read them."""

import math
from typing import Any

import numpy as np

from demarcate._tables.times import is_time


def format_value(value: Any, span: float | None = None) -> str:
    """A number to four digits, or to as many as tell it apart within a `span`. Anything else as it is."""
    if not isinstance(value, float):
        return str(value)
    if np.isnan(value):
        return "missing"
    digits = 4 if not (span and value) else max(4, 3 + int(np.ceil(np.log10(abs(value) / span))))
    digits = max(digits, len(f"{abs(value):.0f}")) if abs(value) < 1e12 else digits
    return f"{value:.{min(digits, 17)}g}".replace("-", "−")


def format_exactly(value: Any) -> str:
    """A number in the fewest digits that give it back when they are typed in. Anything else as it is."""
    if isinstance(value, float):
        return repr(float(value) + 0.0).removesuffix(".0")
    return str(value).removesuffix(" 00:00:00") if is_time(value) else str(value)


def format_change(old: Any, new: Any) -> str:
    """The new value in full, after enough of the old one to show the size of the change.

    >>> format_change(120.0, 143.0), format_change(2.5, 2.50001), format_change(1 / 3, -0.2)
    ('120 → 143', '2.5 → 2.50001', '0.3333 → -0.2')
    """
    if isinstance(old, float) and isinstance(new, float) and float(f"{old:.7g}") != old:
        old = float(format_value(old, abs(new - old)).replace("−", "-"))
    return f"{format_exactly(old)} → {format_exactly(new)}"


def format_probability(probability: float, least: float) -> str:
    """Rounded down, in two decimals or as many more as it takes to show that it is at least `least`.

    >>> format_probability(0.7061, 0.7), format_probability(0.99934, 0.999)
    ('0.70', '0.999')
    """
    shown = (f"{math.floor(probability * 10**digits + 1e-9) / 10**digits:.{digits}f}" for digits in range(2, 17))
    return next((text for text in shown if float(text) >= least), repr(float(probability)))
