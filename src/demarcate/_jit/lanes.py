"""Loops whose turns are independent. Compiled, they take one number at a time; interpreted, NumPy takes all at once."""

from typing import Any

import numpy as np

from demarcate._jit import compiled_as


@compiled_as(lambda count: range(count), inline="always")  # or the loop is not vectorised
def lanes(count: int) -> Any:
    """Stands for `range`, in a loop that uses its variable only as an index, and these functions for its choices."""
    return (slice(count),)


@compiled_as(lambda condition, one, other: one if condition else other)
def either(condition: Any, one: Any, other: Any) -> Any:
    return np.where(condition, one, other)


@compiled_as(lambda one, other: max(one, other))
def larger(one: Any, other: Any) -> Any:
    return np.maximum(one, other)


@compiled_as(lambda one, other: min(one, other))
def smaller(one: Any, other: Any) -> Any:
    return np.minimum(one, other)


@compiled_as(lambda so_far, value: max(so_far, value))
def largest(so_far: Any, value: Any) -> Any:
    """The largest over all lanes."""
    return np.maximum.reduce(value, initial=so_far)


@compiled_as(lambda so_far, value: min(so_far, value))
def smallest(so_far: Any, value: Any) -> Any:
    """The smallest over all lanes."""
    return np.minimum.reduce(value, initial=so_far)
