"""The rules between a row's columns, as gains that its changes must make."""

import math
from fractions import Fraction
from typing import NamedTuple

import numpy as np

from demarcate._forms.moves import Moves
from demarcate._types import Array

_MOST_MULTIPLES = 1e6


class RuleLeads(NamedTuple):
    """No legal point has `slopes @ (point - row)` below `needs - margins`."""

    slopes: Array
    needs: Array
    margins: Array


def rule_leads(moves: Moves, row: Array) -> RuleLeads:
    """A rule with a gap in it does not apply. One among stepped columns is tightened to what their steps can reach."""
    excess, sizes = moves.rules.excess(row)
    applies = ~np.isnan(excess)
    slopes, needs = -moves.rules.weights[applies] * ~moves.fixed, excess[applies]
    in_steps, from_zero = moves.whole | moves.from_row, np.where(moves.from_row | ~np.isfinite(row), 0.0, row)
    for rule, strict in enumerate(moves.rules.strict[applies]):
        used = slopes[rule] != 0
        if in_steps[used].all() and (divisor := _common_divisor((slopes[rule] * moves.step)[used])):
            at_row = slopes[rule] @ from_zero
            if sizes[applies][rule] < _MOST_MULTIPLES * divisor:
                count = (needs[rule] + at_row) / divisor
                needs[rule] = (math.floor(count + 1e-9) + 1 if strict else math.ceil(count - 1e-9)) * divisor - at_row
    return RuleLeads(slopes, needs, 1e-13 * (sizes[applies] + np.abs(needs)) + 1e-300)


def _common_divisor(numbers: Array) -> float:
    """The greatest simple fraction that all are multiples of, or 0."""
    fractions = [Fraction(number).limit_denominator(10_000) for number in numbers.tolist()]
    if not np.allclose(np.array(fractions, dtype=float), numbers, rtol=1e-15, atol=0):
        return 0.0
    below = math.lcm(*(each.denominator for each in fractions))
    return math.gcd(*(int(each * below) for each in fractions)) / below
