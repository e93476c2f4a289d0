"""The arithmetic by which calibrators, votes and stackers turn their members' scores into their own.

A signal is a few numbers for each point. Given bounds on its `sources`, each kind says in `bounds` how low and how
high the library's own result can be, rounding included. Bounds have a row for each number and a column for each point.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import TypeAlias

import numpy as np

from demarcate._forms.curves import Curve
from demarcate._forms.features import Transform
from demarcate._forms.linear import Duels, Linear
from demarcate._forms.network import Network
from demarcate._forms.trees import Trees
from demarcate._types import Array

Bounds: TypeAlias = tuple[Array, Array]
ROUNDING = 1e-14
"""Covers a few operations in float64 on numbers of size one."""


@dataclass(frozen=True, eq=False)
class Member:
    """The scores of a form on the inputs that `steps` make. Of two classes, only the second's lead."""

    name: str
    form: Linear | Duels | Trees | Network
    steps: tuple[Transform, ...]
    width: int
    sources = ()


@dataclass(frozen=True, eq=False)
class Mix:
    """`bias` plus a matrix times each source. The library's result may be off by a further `error`."""

    terms: Mapping["Signal", Array]
    bias: Array
    error: float = 0.0

    @property
    def sources(self) -> tuple["Signal", ...]:
        return tuple(self.terms)

    @property
    def width(self) -> int:
        return len(self.bias)

    @cached_property
    def _matrix(self) -> Array:
        return np.hstack(list(self.terms.values()))

    def bounds(self, *given: Bounds) -> Bounds:
        low, high = (np.vstack(ends) for ends in zip(*given, strict=True))
        # Rounding is in proportion to each term, so that a zero stays zero.
        ends = np.vstack([low - ROUNDING * np.abs(low), high + ROUNDING * np.abs(high)])
        rising, falling = np.maximum(self._matrix, 0), np.minimum(self._matrix, 0)
        slack = self.error + ROUNDING * np.abs(self.bias)
        least = np.hstack([rising, falling]) @ ends + (self.bias - slack)[:, None]
        return least, np.hstack([falling, rising]) @ ends + (self.bias + slack)[:, None]


@dataclass(frozen=True, eq=False)
class _OfOne:
    source: "Signal"

    @property
    def sources(self) -> tuple["Signal", ...]:
        return (self.source,)

    @property
    def width(self) -> int:
        return self.source.width


@dataclass(frozen=True, eq=False)
class Bent(_OfOne):
    """Each number through a `curve` that never falls. The result may be off by `error`, but not out of its range."""

    curve: Curve
    error: float = ROUNDING

    def bounds(self, given: Bounds) -> Bounds:
        return self.curve.bounds(*given, self.error)


@dataclass(frozen=True, eq=False)
class Shares(_OfOne):
    """Each number's share of their sum. None is negative, and if all are zero they share alike."""

    def bounds(self, given: Bounds) -> Bounds:
        low, high = given
        others = 1 - np.eye(self.width)
        with np.errstate(invalid="ignore"):
            least, most = low / (low + others @ high), high / (high + others @ low)
        alike = 1 / self.width  # 0/0 above means that the numbers may all be zero
        return np.fmin(least, np.where(least >= 0, 1, alike)), np.fmax(most, np.where(most >= 0, 0, alike))


@dataclass(frozen=True, eq=False)
class Softmax(_OfOne):
    error: float = ROUNDING

    def bounds(self, given: Bounds) -> Bounds:
        top = given[1].max(axis=0)
        low, high = (np.exp(np.maximum(end - top, -700)) for end in given)
        others = 1 - np.eye(self.width)
        least, most = low / (low + others @ high), high / (high + others @ low)
        return np.maximum(least - self.error, 0), most + self.error


@dataclass(frozen=True, eq=False)
class Vote(_OfOne):
    """1 for the first of the highest numbers and 0 for the others. A lone number gives 1 if it is positive."""

    def bounds(self, given: Bounds) -> Bounds:
        low, high = given
        return sure_to_win(low, high).astype(float), sure_to_win(high, low).astype(float)


@dataclass(frozen=True, eq=False)
class Judged(_OfOne):
    """The scores of `trees` that take the source as their inputs. An engine bounds them."""

    trees: Trees

    @property
    def width(self) -> int:
        return len(self.trees.base)


@dataclass(frozen=True, eq=False)
class Unknown(_OfOne):
    """Some function of the source, with `outputs` numbers, that only the model can work out. `reason` says why."""

    outputs: int
    reason: str = field(kw_only=True)

    @property
    def width(self) -> int:
        return self.outputs

    def bounds(self, given: Bounds) -> Bounds:
        far = np.full((self.width, given[0].shape[1]), 1e100)
        return -far, far


Signal: TypeAlias = Member | Mix | Bent | Shares | Softmax | Vote | Judged | Unknown


def sure_to_win(low: Array, high: Array) -> Array:
    """Whether each number, even at `low`, is the first of the highest with the others at `high`."""
    if len(low) == 1:
        return low > 0
    wins = np.ones(low.shape, dtype=bool)
    wins[1:] = low[1:] > np.maximum.accumulate(high[:-1])
    wins[:-1] &= low[:-1] >= np.maximum.accumulate(high[:0:-1])[::-1]
    return wins


def mix(terms: Sequence[tuple[Signal, Array | float]], bias: Array | float = 0.0, error: float = 0.0) -> Mix:
    """A sum of signals, each times a matrix or a number. Sums within it are multiplied out."""
    flat: dict[Signal, Array] = {}
    for source, factor in terms:
        matrix = np.asarray(factor, dtype=float) if np.ndim(factor) else factor * np.eye(source.width)
        inner = source if isinstance(source, Mix) else Mix({source: np.eye(source.width)}, np.zeros(source.width))
        for own, weights in inner.terms.items():
            flat[own] = flat.get(own, 0.0) + matrix @ weights
        bias, error = bias + matrix @ inner.bias, error + inner.error * np.abs(matrix).sum(axis=1).max()
    return Mix(flat, np.asarray(bias), error)


def stacked(signals: Sequence[Signal]) -> Mix:
    """The numbers of all these signals, one after another."""
    widths = [signal.width for signal in signals]
    return mix(list(zip(signals, np.hsplit(np.eye(sum(widths)), np.cumsum(widths)[:-1]), strict=True)))


def in_order(signal: Signal) -> list[Signal]:
    """The signal and all that it draws on, each once and after its sources."""
    found: dict[Signal, None] = {}

    def visit(own: Signal) -> None:
        if own not in found:
            for source in own.sources:
                visit(source)
            found[own] = None

    visit(signal)
    return list(found)


def members_of(signal: Signal) -> list[Member]:
    return [own for own in in_order(signal) if isinstance(own, Member)]


def bound(
    order: Sequence[Signal], of_members: Mapping[Member, Bounds], of_trees: Callable[[Trees, Array, Array], Bounds]
) -> Bounds:
    """Bounds on the last signal of `order`. `of_trees` bounds the scores of trees on boxes of inputs."""
    known: dict[Signal, Bounds] = {}
    for signal in order:
        if isinstance(signal, Member):
            known[signal] = of_members[signal]
        elif isinstance(signal, Judged):
            known[signal] = of_trees(signal.trees, *known[signal.source])
        else:
            known[signal] = signal.bounds(*(known[source] for source in signal.sources))
    return known[order[-1]]
