"""Cut an ensemble down to what matters in each patch of a map, in the layout of `oblique_tree_kernels`."""

import math
from typing import NamedTuple

from demarcate._engines.oblique_tree_kernels import FIRST_CLASS, LEFT, LOWS, RIGHT, SETTLED, SPREAD, A, B, C
from demarcate._jit import inlined, kernel
from demarcate._types import Array


class Splits(NamedTuple):
    """The trees. `column` is a split's place among the inputs in use, and `code_split` among those on categories."""

    column: Array
    threshold: Array
    children: Array
    gap_goes_left: Array
    code_split: Array
    values: Array
    roots: Array
    first_class: Array


class PatchInputs(NamedTuple):
    """For each patch: each input's range and its plane, and the way that each split on categories goes."""

    low: Array
    high: Array
    planes: Array
    codes_go_left: Array


@kernel
def specialise(trees: Splits, seen: PatchInputs, first: int, links: Array, numbers: Array, starts: Array) -> int:
    """Write the nodes of patches from `first` on, while there is room for all the trees, and count those patches.

    A patch's nodes begin at its entry of `starts`: roots first, and parents before their children.
    """
    end = done = 0
    while first + done < len(seen.low) and end + len(trees.column) <= len(links):
        starts[done] = place = end
        # Until its turn comes, a node's LEFT holds the node of the trees that it stands for.
        for tree in range(len(trees.roots)):
            links[end, LEFT], links[end, FIRST_CLASS] = trees.roots[tree], trees.first_class[tree]
            end += 1
        while place < end:
            node = _first_crossed(trees, seen, first + done, links[place, LEFT])
            if trees.column[node] < 0:
                _write_leaf(trees.values[node], links[place], numbers[place])
            else:
                _write_line(seen.planes[first + done, :, trees.column[node]], trees.threshold[node], numbers[place])
                links[place, LEFT], links[place, RIGHT], links[place, SETTLED] = end, end + 1, False
                for side in range(2):
                    links[end, LEFT], links[end, FIRST_CLASS] = trees.children[node, side], links[place, FIRST_CLASS]
                    end += 1
            place += 1
        done += 1
    starts[done] = end
    return done


@inlined
def _first_crossed(trees: Splits, seen: PatchInputs, patch: int, node: int) -> int:
    """Go down past every split that sends the whole patch one way."""
    while trees.column[node] >= 0:
        low, high = seen.low[patch, trees.column[node]], seen.high[patch, trees.column[node]]
        if trees.code_split[node] >= 0:
            left = seen.codes_go_left[patch, trees.code_split[node]]
        elif math.isnan(low):
            left = trees.gap_goes_left[node]
        else:
            left = high <= trees.threshold[node]
            if not left and low <= trees.threshold[node]:
                break
        node = trees.children[node, 0 if left else 1]
    return node


@inlined
def _write_leaf(values: Array, links: Array, numbers: Array) -> None:
    links[LEFT], links[RIGHT], links[SETTLED] = -1, -1, True
    numbers[A] = numbers[B] = numbers[C] = numbers[SPREAD] = 0.0
    for k in range(len(values)):
        numbers[LOWS + k] = numbers[LOWS + len(values) + k] = values[k]


@inlined
def _write_line(plane: Array, threshold: float, numbers: Array) -> None:
    length = math.hypot(plane[0], plane[1])
    numbers[A], numbers[B], numbers[C] = plane[0] / length, plane[1] / length, (plane[2] - threshold) / length
