"""Tree ensembles as flat arrays."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from demarcate._types import Array

_CODES_PER_NODE = 2**32


@dataclass(frozen=True, eq=False)
class Trees:
    """The class is the one with the highest score: `base` plus one leaf of every tree.

    A node with `feature` -1 is a leaf. Otherwise an input goes to `children[node, 0]` if it is at most
    `threshold`, which is the last float64 to do so after any cast that the library makes. Where the
    threshold is NaN the split is on categories, and the codes paired with the node in `left_codes` go
    left. Tree t adds its leaf's row of `values` to the scores from class `first_class[t]` onwards.

    Scores closer than `precision` times their possible size may round either way in the library.
    A precision of 0 says that sums are exact, and that a tie goes to the first class.
    """

    feature: Array
    threshold: Array
    children: Array
    gap_goes_left: Array
    values: Array
    roots: Array
    first_class: Array
    base: Array
    precision: float = 1e-13
    left_codes: Array = field(default_factory=lambda: np.empty((0, 2), dtype=np.int64))

    @classmethod
    def from_local(cls, sizes: Sequence[int] | Array, left: Array, right: Array, **fields: Array | float) -> "Trees":
        """Build from trees laid end to end, in which children count from their own tree's root."""
        roots = np.cumsum(sizes, dtype=np.int64) - np.asarray(sizes, dtype=np.int64)
        children = np.column_stack([left, right]).astype(np.int64) + np.repeat(roots, sizes)[:, None]
        return cls(children=children, roots=roots, **fields)  # type: ignore[arg-type]

    def goes_left(self, nodes: Array, inputs: Array) -> Array:
        """Whether each of `inputs` goes left at the matching one of `nodes`."""
        thresholds, gaps = self.threshold[nodes], np.isnan(inputs)
        left = inputs <= thresholds
        if len(self.left_codes):
            named = np.isnan(thresholds) & (inputs >= 0) & (inputs < _CODES_PER_NODE)
            asked = np.broadcast_to(nodes, named.shape)[named] * _CODES_PER_NODE + inputs[named].astype(int)
            left[named] = np.isin(asked, self.left_codes @ [_CODES_PER_NODE, 1])
        return np.where(gaps, self.gap_goes_left[nodes], left)


def last_left_after_float32(thresholds: Array, *, strict: bool = False) -> Array:
    """The last float64 x with float32(x) <= threshold, or < threshold if `strict`.

    >>> last_left_after_float32(np.array([0.5])).item()
    0.5000000298023224
    """
    with np.errstate(over="ignore", invalid="ignore"):
        below = thresholds.astype(np.float32)
        too_high = below >= thresholds if strict else below > thresholds
        below = np.where(too_high, np.nextafter(below, np.float32(-np.inf)), below)
        middle = (below.astype(float) + np.nextafter(below, np.float32(np.inf))) / 2
        return np.where(middle.astype(np.float32) == below, middle, np.nextafter(middle, -np.inf))
