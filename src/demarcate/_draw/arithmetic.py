"""A perceptron's update in words and numbers."""

import numpy as np

from demarcate._tables.wording import format_value
from demarcate._types import Array


def number(value: float) -> str:
    return format_value(float(f"{value:.3g}") if abs(value) < 100 else float(round(value)) + 0.0)


def vector(values: Array) -> str:
    return number(values[0]) if len(values) == 1 else f"({', '.join(map(number, values))})"


def explain_update(row: int | str, x: Array, y: int, before: Array, after: Array) -> list[str]:
    """`before` and `after` are the weights and then the bias."""
    score, rate, sign = before[:-1] @ x + before[-1], abs(after[-1] - before[-1]), "+" if y > 0 else "−"
    times = "" if np.isclose(rate, 1) else f"{number(rate)}·"
    w, b = vector(before[:-1]), number(before[-1])
    term = vector(x) if len(x) > 1 or x[0] >= 0 else f"({vector(x)})"
    return [
        f"Row {row} has y = {sign}1, but w·x + b = {w}·{term} {'+' if before[-1] >= 0 else '−'} "
        f"{number(abs(before[-1]))} = {number(score)}.",
        f"w ← {w} {sign} {times}{term} = {vector(after[:-1])}",
        f"b ← {b} {sign} {number(rate)} = {number(after[-1])}",
    ]
