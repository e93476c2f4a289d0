"""The difference between paired trees, as trees of its own. `docs/proofs.md` says why that bounds a twin."""

from collections.abc import Callable
from functools import lru_cache
from typing import Any

import numpy as np

from demarcate._engines.nearest.trees.layout import NODE, Contest, Ensemble
from demarcate._engines.review.twin_trees import TwinTrees
from demarcate._types import Array

NO_TREE = -1
_MOST_VISITS = 300_000


class _TooLargeError(Exception):
    """Deep trees that differ near their roots have too many pairs of leaves."""


class TreePairs:
    """`legal` holds each column's cells within the domain, as bits counted from its first cell."""

    def __init__(self, twin: TwinTrees, legal: list[int]) -> None:
        self.twin, self.legal = twin, legal
        self._node = lru_cache(_MOST_VISITS)(twin.lattice.ensemble.nodes.item)  # as a tuple, which is quick to read

    def with_difference(
        self, ensemble: Ensemble, contest: Contest, leads: Array, pairs: list[tuple[int, int]], shift: float
    ) -> tuple[Ensemble, Contest] | None:
        """The search with one more lead: by how much the second side's exceeds the first's. None if it never does.

        `pairs` are the roots that may differ, either of which may be NO_TREE, and `shift` is the change in the base.
        """
        rounding, classes = contest.rounding, 2 * self.twin.classes
        difference = _Difference(self._node, ensemble.route, leads, self._cells_below, [*self.legal])
        try:
            roots = [difference.of(*pair) for pair in pairs] + [difference.leaf(shift)]
        except (_TooLargeError, RecursionError):
            return ensemble, contest
        gains = np.array(difference.values)
        if gains.max() <= 0:
            return None
        added = np.array(difference.nodes, dtype=NODE)
        for side in ("below", "above"):
            added[side] += len(ensemble.nodes) * (added[side] >= 0)
        # Any gain at all may tip the model's own rounding, so it counts for more than that.
        values = np.zeros((len(gains), ensemble.values.shape[1]))
        values[:, 0] = gains + 3 * rounding * (gains > 0)
        larger = Ensemble(
            nodes=np.concatenate([ensemble.nodes, added]),
            marks=ensemble.marks,
            route=np.concatenate([ensemble.route, np.full(len(added), -1, np.int8)]),
            roots=np.r_[ensemble.roots, np.array(roots) + len(ensemble.nodes)],
            first_class=np.r_[ensemble.first_class, np.full(len(roots), classes)],
            values=np.vstack([ensemble.values, values]),
        )
        # This lead goes first, since it rules out the most.
        least = 1.5 * rounding or 0.5
        return larger, Contest(
            np.r_[classes, contest.winners], np.r_[-1, contest.losers], np.r_[-least, contest.base], rounding
        )

    def _cells_below(self, node: int) -> int:
        _, _, column, cut, marks = self._node(node)
        if marks < 0:
            return (2 << int(cut - self.twin.lattice.cells.starts[column])) - 1
        return bits_of(self.twin.marks_of(node))


def bits_of(marked: Array) -> int:
    return int.from_bytes(np.packbits(marked, bitorder="little").tobytes(), "little")


class _Difference:
    """Builds trees whose leaves are where a leaf of each of two trees overlap, and hold the second less the first."""

    def __init__(
        self,
        source: Callable[[int], Any],
        route: Array,
        leads: Array,
        cells_below: Callable[[int], int],
        box: list[int],
    ) -> None:
        self.source, self.route, self.leads, self.cells_below, self.box = source, route, leads, cells_below, box
        self.nodes: list[tuple[int, ...]] = []
        self.values: list[float] = []
        self._leaves: dict[float, int] = {}
        self._visits = 0

    def leaf(self, value: float) -> int:
        if value not in self._leaves:
            self._leaves[value] = self._add((-1,) * 5, value)
        return self._leaves[value]

    def of(self, first: int, second: int) -> int:
        self._visits += 1
        if self._visits > _MOST_VISITS:
            raise _TooLargeError
        first, second = self._descended(first), self._descended(second)
        split = next((node for node in (first, second) if node != NO_TREE and self.source(node)[0] >= 0), None)
        if split is None:
            before, after = (0.0 if node == NO_TREE else float(self.leads[node]) for node in (first, second))
            return self.leaf(after - before)
        _, _, column, cut, marks = self.source(split)
        whole, halves = self.box[column], []
        for cells in (self.cells_below(split), ~self.cells_below(split)):
            self.box[column] = whole & cells
            halves.append(self.of(first, second))
        self.box[column] = whole
        return halves[0] if halves[0] == halves[1] else self._add((*halves, column, cut, marks), 0.0)

    def _descended(self, node: int) -> int:
        """The first node from here that is a leaf, or that splits the box."""
        while node != NO_TREE and self.source(node)[0] >= 0:
            way = self.route[node]
            if way < 0:
                cells = self.box[self.source(node)[2]]
                below = cells & self.cells_below(node)
                if below not in (0, cells):
                    break
                way = not below
            node = self.source(node)[int(way)]
        return node

    def _add(self, node: tuple[int, ...], value: float) -> int:
        self.nodes.append(node)
        self.values.append(value)
        return len(self.nodes) - 1
