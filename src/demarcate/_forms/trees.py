"""Tree ensembles as flat arrays."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, reduce
from itertools import islice
from typing import Any

import numpy as np

from demarcate._errors import InputError
from demarcate._types import Array

_CODES_PER_NODE = np.int64(2**32)


@dataclass(frozen=True)
class Split:
    """A tree in which an input goes `left` if it is at most `threshold`. Each side is a Split or a leaf's scores."""

    feature: int
    threshold: float
    left: Any
    right: Any
    gap_goes_left: bool = False


@dataclass(frozen=True, eq=False)
class Trees:
    """The class is the one with the highest score: `base` plus one leaf of every tree.

    A node with `feature` -1 is a leaf. Otherwise an input goes to `children[node, 0]` if it is at most
    `threshold`, which is the last float64 to do so after any cast that the library makes. Where the
    threshold is NaN the split is on categories, and the codes paired with the node in `left_codes` go
    left. Tree t adds its leaf's row of `values` to the scores from class `first_class[t]` onwards.

    Scores closer than `precision` times their possible size may round either way in the library.
    A precision of 0 says that sums are exact, and that a tie goes to the first class.
    Inputs within `gap_band`, which excludes its lower end, count as gaps. With `absent_is_gap`, so do
    the cells that a sparse matrix leaves out. With `slow_library`, these arrays give scores quicker than it does.
    `feature` and `children` are kept as int32.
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
    gap_band: tuple[float, float] | None = None
    absent_is_gap: bool = False
    slow_library: bool = False

    def __post_init__(self) -> None:
        for name in ("feature", "children"):
            object.__setattr__(self, name, _narrowed(getattr(self, name)))

    @classmethod
    def from_local(cls, sizes: Sequence[int] | Array, left: Array, right: Array, **fields: Any) -> "Trees":
        """Build from trees laid end to end, in which children count from their own tree's root."""
        roots = np.cumsum(sizes, dtype=np.int64) - np.asarray(sizes, dtype=np.int64)
        children = np.column_stack([_narrowed(left), _narrowed(right)])
        children += np.repeat(_narrowed(roots), sizes)[:, None]
        return cls(children=children, roots=roots, **fields)

    @classmethod
    def from_splits(cls, trees: Sequence[Any], base: Any = 0.0) -> "Trees":
        """Add up trees given as Splits. A leaf has a score for each class, or just the second class's lead."""
        nodes: list[Any] = []
        children, roots = [], []
        for tree in trees:
            roots.append(len(nodes))
            nodes.append(tree)
            for node in islice(nodes, roots[-1], None):  # the list grows as it is read
                children.append((len(nodes), len(nodes) + 1))
                nodes += [node.left, node.right] if isinstance(node, Split) else []
        leaves = {number: np.atleast_1d(node) for number, node in enumerate(nodes) if not isinstance(node, Split)}
        if len(shapes := {leaf.shape for leaf in leaves.values()}) != 1:
            raise InputError("Give at least one tree, and the same number of scores in every leaf.")
        values = np.zeros((len(nodes), *shapes.pop()))
        values[list(leaves)] = list(leaves.values())
        splits = [node if isinstance(node, Split) else Split(-1, 0.0, None, None) for node in nodes]
        lone = values.shape[1] == 1
        return cls(
            feature=split_features(
                np.array([split.feature for split in splits]), np.isin(range(len(nodes)), [*leaves])
            ),
            threshold=np.array([split.threshold for split in splits], dtype=float),
            children=np.array(children),
            gap_goes_left=np.array([split.gap_goes_left for split in splits], dtype=bool),
            values=values,
            roots=np.array(roots),
            first_class=np.full(len(trees), int(lone)),
            base=np.r_[[0.0] * lone, np.zeros(values.shape[1]) + base],
        )

    def goes_left(self, nodes: Array, inputs: Array) -> Array:
        """Whether each of `inputs` goes left at the matching one of `nodes`."""
        thresholds, gaps = self.threshold[nodes], np.isnan(inputs)
        left = inputs <= thresholds
        if len(self.left_codes):
            named = np.isnan(thresholds) & (inputs >= 0) & (inputs < _CODES_PER_NODE)
            asked = np.broadcast_to(nodes, named.shape)[named] * _CODES_PER_NODE + inputs[named].astype(int)
            left[named] = self._left_keys.take(np.searchsorted(self._left_keys, asked), mode="clip") == asked
        return np.where(gaps, self.gap_goes_left[nodes], left)

    @cached_property
    def _left_keys(self) -> Array:
        return np.sort(self.left_codes[:, 0] * _CODES_PER_NODE + self.left_codes[:, 1], kind="stable")

    def score_size(self) -> float:
        """A bound on the size of any score, which sets the scale of rounding errors."""
        sizes = reduce(np.maximum, np.abs(self.values).T) * (self.feature < 0)
        end_to_end = self.roots[0] == 0 and (np.diff(self.roots) > 0).all()
        largest = np.maximum.reduceat(sizes, self.roots) if end_to_end else np.full(len(self.roots), sizes.max())
        return float(max(1.0, np.abs(self.base).max() + np.bincount(self.first_class, largest).max()))

    def with_gaps(self, inputs: Array) -> Array:
        """The inputs with NaN for those in `gap_band`, as `goes_left` needs them."""
        if self.gap_band is None:
            return inputs
        return np.where((inputs > self.gap_band[0]) & (inputs <= self.gap_band[1]), np.nan, inputs)

    def scores_of(self, inputs: Array) -> Array:
        inputs = self.with_gaps(inputs)
        nodes = np.tile(self.roots, (len(inputs), 1))
        rows, trees = np.nonzero(self.feature[nodes] >= 0)
        while len(rows):
            at = nodes[rows, trees]
            nodes[rows, trees] = at = self.children[at, 1 - self.goes_left(at, inputs[rows, self.feature[at]])]
            rows, trees = rows[self.feature[at] >= 0], trees[self.feature[at] >= 0]
        scored = (self.first_class[:, None] + np.arange(self.values.shape[1])).ravel()
        return self.base + self.values[nodes].reshape(len(inputs), -1) @ np.eye(len(self.base))[scored]

    def cut_at(self, lead: float) -> "Trees":
        """For two classes, the form in which the second wins once it is ahead by `lead`."""
        return replace(self, base=self.base - [0, lead], precision=max(self.precision, Trees.precision))

    def with_gap_split(self, feature: int) -> "Trees":
        """The same trees, under splits that send this input's `gap_band` to a copy in which it is a gap."""
        assert self.gap_band is not None
        size, count = len(self.feature), len(self.roots)
        as_gap = np.where(self.feature == feature, np.where(self.gap_goes_left, np.inf, -np.inf), self.threshold)
        lower, upper = 2 * size + np.arange(2 * count).reshape(2, count)
        return replace(
            self,
            feature=np.r_[self.feature, self.feature, np.full(2 * count, feature)],
            threshold=np.r_[self.threshold, as_gap, np.repeat(self.gap_band, count)],
            children=np.r_[
                self.children, self.children + size, np.c_[self.roots, upper], np.c_[self.roots + size, self.roots]
            ],
            gap_goes_left=np.r_[self.gap_goes_left, self.gap_goes_left, np.ones(2 * count, bool)],
            values=np.r_[self.values, self.values, np.zeros((2 * count, self.values.shape[1]))],
            roots=lower,
            left_codes=np.r_[self.left_codes, self.left_codes + np.array([size, 0])],
        )

    def check(self, width: int | None) -> None:
        """Raise InputError unless these are sound trees on `width` inputs."""
        lengths = {len(each) for each in (self.feature, self.threshold, self.children, self.gap_goes_left, self.values)}
        scored = (self.first_class >= 0) & (self.first_class + self.values.shape[1] <= len(self.base))
        if len(lengths) > 1 or len(scored) != len(self.roots) or not scored.all():
            raise InputError("The model is damaged: the parts of its trees do not fit together.")
        if not (np.isfinite(self.values[self.feature == -1]).all() and np.isfinite(self.base).all()):
            raise InputError("The model is damaged: its scores are not finite.")
        check_links(self.children, self.feature, self.feature != -1, self.roots, width)


def _narrowed(numbers: Array) -> Array:
    """As int32. A number that is too large for that stays out of range, so `check` gets to see it."""
    numbers, limits = np.asarray(numbers), np.iinfo(np.int32)
    if numbers.dtype != np.int32:
        numbers = numbers.astype(np.int64, copy=False).clip(limits.min, limits.max)
    return np.ascontiguousarray(numbers, dtype=np.int32)


def split_features(features: Array, leaves: Array) -> Array:
    """The `feature` of a Trees form. A split that claims -1 must not pass for a leaf, so `check` gets to see it."""
    return np.where(leaves, -1, np.where(features == -1, -2, features))


def check_links(children: Array, feature: Array, splits: Array, roots: Array, width: int | None) -> None:
    """If no node is reached twice and no root is a child, every path ends at a leaf."""
    reached, used = np.r_[roots, children[splits].ravel()], feature[splits]
    if reached.min() < 0 or reached.max() >= len(splits) or (used < 0).any() or (used >= (width or np.inf)).any():
        raise InputError("The model is damaged: a tree refers to a node or a feature that is out of range.")
    if np.bincount(reached).max() > 1:
        raise InputError("The model is damaged: a tree has a cycle, or reaches a node twice.")


def last_left_after_float32(thresholds: Array, *, strict: bool = False) -> Array:
    """The last float64 x with float32(x) <= threshold, or < threshold if `strict`.

    >>> last_left_after_float32(np.array([0.5])).item()
    0.5000000298023224
    """
    with np.errstate(over="ignore", invalid="ignore"):
        nearest = thresholds.astype(np.float32)
        too_high = nearest >= thresholds if strict else nearest > thresholds
        other = np.nextafter(nearest, (np.float32(0.5) - too_high) * np.float32(np.inf))
        middle = (nearest.astype(float) + other) / 2
        rounds_up = middle.astype(np.float32) > np.minimum(nearest, other)
    bits = middle.view(np.int64)  # the float just below is one lower in these, or one higher if it is negative
    return (bits - np.sign(bits) * rounds_up).view(float)
