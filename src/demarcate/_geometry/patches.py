"""The flat patches of a folded square, as cells that the cutting kernels can start from."""

from dataclasses import dataclass

import numpy as np

from demarcate._geometry.clipping import clip
from demarcate._geometry.folds import Folds
from demarcate._geometry.window import to_shares
from demarcate._types import Array

_UNIT_SQUARE = np.array([[0.0, 1.0], [0.0, 1.0]])
_WINDOW_SIDES = ((1.0, 0.0, 0.0), (-1.0, 0.0, 1.0), (0.0, 1.0, 0.0), (0.0, -1.0, 1.0))


@dataclass(frozen=True, eq=False)
class Patches:
    """A patch is a triangle or, where its anchors differ in a category or a gap, the third of it at one anchor.

    `corners` are the three anchors of each patch, beginning with the one that it takes categories and gaps from, and
    `places` where those lie, in shares of the window. `cells` are the outlines within the window, laid out as
    `clipping` describes. Their edges use the serial numbers below `cuts`.
    """

    corners: Array
    places: Array
    is_third: Array
    cells: list[Array]
    cuts: int

    @classmethod
    def of(cls, folds: Folds, window: Array) -> "Patches":
        triangles, places = folds.triangles, to_shares(window, folds.places)
        held = np.column_stack([folds.gaps, np.where(folds.gaps, 0.0, folds.anchors)[:, folds.discrete]])
        split = (held[triangles] != held[triangles[:, :1]]).any(axis=(1, 2))
        serials: dict[tuple[int, ...], int] = {}
        patches = []
        for anchors, is_split in zip(triangles.tolist(), split.tolist(), strict=True):
            for turn in range(3 if is_split else 1):
                corners = anchors[turn:] + anchors[:turn]
                cell = _outline(corners, is_split, places, folds.places, serials)
                cell = cell if np.array_equal(window, _UNIT_SQUARE) else _within_window(cell)
                if len(cell):
                    patches.append((corners, is_split, cell))
        anchors, is_third, cells = zip(*patches, strict=True)
        return cls(np.array(anchors), places[np.array(anchors)], np.array(is_third), list(cells), len(serials))

    def __len__(self) -> int:
        return len(self.cells)

    def __getitem__(self, chosen: slice) -> "Patches":
        return Patches(self.corners[chosen], self.places[chosen], self.is_third[chosen], self.cells[chosen], self.cuts)

    def corner_rows(self, folds: Folds) -> Array:
        """The rows at each patch's three corners, as its own plane has them."""
        own, numbers = self.corners[:, :1], folds.anchors[self.corners]
        return np.where(folds.gaps[own], np.nan, np.where(folds.discrete, folds.anchors[own], numbers))

    def planes(self, at_corners: Array) -> Array:
        """For values (patch, corner, k), the (a, b, c) with which each is a·u + b·v + c, as (patch, 3, k)."""
        sides = self.places[:, 1:] - self.places[:, :1]
        slopes = np.linalg.inv(sides) @ (at_corners[:, 1:] - at_corners[:, :1])
        return np.concatenate([slopes, at_corners[:, :1] - self.places[:, :1] @ slopes], axis=1)

    def ranges(self, at_corners: Array) -> tuple[Array, Array]:
        """The least and greatest that each of those values is within its patch. A constant stays exactly itself."""
        first, one, other = at_corners[:, 0], at_corners[:, 1] - at_corners[:, 0], at_corners[:, 2] - at_corners[:, 0]
        reach = np.where(self.is_third, 0.5, 1.0)[:, None]
        offsets = np.array([0 * first, reach * one, reach * other, (one + other) / 3])
        return first + offsets.min(axis=0), first + offsets.max(axis=0)


def _outline(
    corners: list[int], is_third: bool, places: Array, in_square: Array, serials: dict[tuple[int, ...], int]
) -> Array:
    """Each edge lies on a line that two patches share, which is named by the anchors that define it."""
    own, following, previous = corners

    def fold(one: int, other: int) -> tuple[int, ...] | None:
        on_border = ((in_square[one] == in_square[other]) & (in_square[one] % 1 == 0)).any()
        return None if on_border else (min(one, other), max(one, other))

    if is_third:
        centre = places[sorted(corners)].sum(axis=0) / 3
        points = [places[own], (places[own] + places[following]) / 2, centre, (places[own] + places[previous]) / 2]
        spokes = (*sorted((own, following)), previous), (*sorted((own, previous)), following)
        lines = [fold(own, following), *spokes, fold(previous, own)]
    else:
        points, lines = list(places[corners]), [fold(own, following), fold(following, previous), fold(previous, own)]
    cell = []
    for start, end, line in zip(points, [*points[1:], points[0]], lines, strict=True):
        # Both sides of a fold must measure along the same axis, so that is chosen from its anchors.
        direction = places[line[1]] - places[line[0]] if line is not None and len(line) == 2 else end - start
        along_v = int(abs(direction[1]) > abs(direction[0]))
        backwards = int(end[along_v] < start[along_v])
        cell += [*start, -1 if line is None else 4 * serials.setdefault(line, len(serials)) + 2 * along_v + backwards]
    return np.array(cell)


def _within_window(cell: Array) -> Array:
    for a, b, c in _WINDOW_SIDES:
        room = np.empty(len(cell) + 6)
        cell = room[: 3 * clip(cell, a, b, c, -1, room)]
    return cell if len(cell) >= 9 else cell[:0]
