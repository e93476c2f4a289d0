"""A perceptron's update in words and numbers."""

import numpy as np

from demarcate._tables.wording import format_exactly, format_value
from demarcate._types import Array


def number(value: float) -> str:
    return format_value(float(f"{value:.3g}") if abs(value) < 100 else float(round(value)) + 0.0)


def vector(values: Array) -> str:
    return number(values[0]) if len(values) == 1 else f"({', '.join(map(number, values))})"


def state_weights(weights: Array, points: Array) -> str:
    """The weights and then the bias, in the fewest digits that leave each point on its side."""
    rows = np.column_stack([points, np.ones(len(points))])
    shortened = (np.array([float(f"{each:.{digits}g}") for each in weights]) for digits in range(3, 18))
    kept = next(each for each in shortened if np.array_equal(np.sign(rows @ each), np.sign(rows @ weights)))
    *w, b = (format_exactly(each).replace("-", "−") for each in kept.tolist())
    return f"w = {w[0] if len(w) == 1 else '(' + ', '.join(w) + ')'}, b = {b}"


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
