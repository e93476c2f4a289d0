"""A perceptron's sums in words and numbers.

Each result is worked out in decimals from the numbers as they are printed, so a reader who repeats a sum gets the same.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from decimal import MAX_PREC, Context, Decimal, localcontext

import numpy as np

from demarcate._tables.wording import format_value
from demarcate._types import Array

_EXACT = Context(prec=MAX_PREC)
_MOST_TRIES, _MOST_FURTHER_PLACES = 4, 12
_NOISE = 1e-9
"""The share of a sum's terms that the rounding errors of floats stay below."""


def number(value: float) -> str:
    return format_value(float(f"{value:.3g}") if abs(value) < 100 else float(round(value)) + 0.0)


def state_weights(weights: Array, points: Array) -> str:
    """The weights and then the bias, in the fewest digits that leave each point on its side."""
    rows = np.column_stack([points, np.ones(len(points))])
    terms = np.abs(rows).max(axis=0) * np.abs(weights)
    quiet = np.where(terms > _NOISE * terms.max(), weights, 0)
    shortened = ([f"{each:.{digits}g}" for each in own] for own in (quiet, weights) for digits in range(3, 18))
    sides = np.sign(rows @ weights)
    *w, b = map(Decimal, next(own for own in shortened if (np.sign(rows @ np.array(own, float)) == sides).all()))
    return f"w = {in_full(*w)}, b = {in_full(b)}"


def explain_update(row: int | str, x: Array, y: int, before: Array, after: Array) -> list[str]:
    """`before` and `after` are the weights and then the bias."""
    return PrintedUpdate.of(x, y, before, after).lines(row)


@dataclass(frozen=True)
class PrintedUpdate:
    """An update as it is printed. `before`, `step` and `after` end with the bias."""

    x: list[Decimal]
    y: int
    rate: Decimal
    before: list[Decimal]

    @classmethod
    def of(cls, x: Array, y: int, before: Array, after: Array) -> "PrintedUpdate":
        """In as many places as show the mistake, and a few more if the results then round as the true ones do."""
        rate = Decimal(f"{abs(after[-1] - before[-1]):.6g}")
        fewest = max(2, 1 - Decimal(float(np.abs(x).max())).adjusted())
        faithful: list[PrintedUpdate] = []
        for places in range(fewest, fewest + _MOST_FURTHER_PLACES):
            finer = places - min(rate.adjusted(), 0)
            update = cls(_rounded(x, places), y, rate, _rounded(before, finer))
            if y * (score := _score(update.before, update.x)) <= 0 and _is_near(score, before, x):
                if _rounded(update.after, finer) == _rounded(after, finer):
                    return update
                faithful.append(update)
            if len(faithful) == _MOST_TRIES:
                break
        return faithful[0] if faithful else update

    @property
    def step(self) -> list[Decimal]:
        return [_EXACT.multiply(self.y * self.rate, each) for each in (*self.x, Decimal(1))]

    @property
    def after(self) -> list[Decimal]:
        return [*map(_EXACT.add, self.before, self.step)]

    def lines(self, row: int | str) -> list[str]:
        (*w, b), (*new_w, new_b), sign = self.before, self.after, "+" if self.y > 0 else "−"
        times = "" if self.rate == 1 else f"{in_full(self.rate)}·"
        tie = "" if _score(self.before, self.x) else ", which counts as a mistake"
        return [
            f"Row {row} has y = {sign}1, but w·x + b = {_score_sum(self.before, self.x)}{tie}.",
            f"w ← {in_full(*w)} {sign} {times}{_factor(self.x)} = {in_full(*new_w)}",
            f"b ← {in_full(b)} {sign} {in_full(self.rate)} = {in_full(new_b)}",
        ]


def in_full(*values: Decimal) -> str:
    """One number, or several as a vector."""
    bare = [_EXACT.normalize(value) if value else Decimal(0) for value in values]
    texts = [format(each, "f" if -7 < each.adjusted() < 16 else "e").replace("-", "−") for each in bare]
    return texts[0] if len(texts) == 1 else f"({', '.join(texts)})"


def _factor(x: list[Decimal]) -> str:
    return f"({in_full(*x)})" if len(x) == 1 and x[0] < 0 else in_full(*x)


def _rounded(values: Iterable[float | Decimal], places: int) -> list[Decimal]:
    return [_EXACT.quantize(Decimal(str(value)), Decimal(1).scaleb(-places)) for value in values]


def _score(weights: list[Decimal], x: list[Decimal]) -> Decimal:
    with localcontext(_EXACT):
        return sum((weight * value for weight, value in zip(weights, x, strict=False)), weights[-1])


def _is_near(printed: Decimal, weights: Array, x: Array) -> bool:
    """Within a fiftieth of the true score. A score that is only noise may be printed as 0."""
    row = np.r_[x, 1]
    return bool(abs(float(printed) - weights @ row) <= 0.02 * abs(weights @ row) + _NOISE * np.abs(row).max())


def _score_sum(weights: list[Decimal], x: list[Decimal]) -> str:
    (*w, b), score = weights, _score(weights, x)
    short = _EXACT.quantize(score, Decimal(1).scaleb(min(score.adjusted() - 2, -2)))
    result = f"{'=' if short == score else '≈'} {in_full(short)}"
    return f"{in_full(*w)}·{_factor(x)} {'+' if b >= 0 else '−'} {in_full(b.copy_abs())} {result}"
