"""Kernels that walk along the cuts of a tiling and compare the labels on their two sides."""

from demarcate._jit import kernel
from demarcate._types import Array

POSITION_BITS = 38
FIRST, LAST, LABEL, ON_RIGHT = range(4)
"""The fields of an edge. Its two vertices are in the direction of its cut."""


@kernel
def list_edges(vertices: Array, corners: Array, labels: Array, keys: Array, edges: Array) -> int:
    """Record each edge that lies on a cut, with a key that sorts by cut and then along it. Returns their count."""
    count = start = 0
    for cell in range(len(corners)):
        end = start + corners[cell]
        for here in range(start, end):
            there = here + 1 if here + 1 < end else start
            tag = int(vertices[here, 2])
            along, backwards = (tag >> 1) & 1, tag & 1
            first, last = (there, here) if backwards else (here, there)
            begins = int(vertices[first, along] * 2.0**POSITION_BITS + 0.5)
            keys[count] = (tag >> 2 << (POSITION_BITS + 1)) + begins
            edges[count, FIRST], edges[count, LAST] = first, last
            edges[count, LABEL], edges[count, ON_RIGHT] = labels[cell], backwards
            count += tag >= 0 and begins < int(vertices[last, along] * 2.0**POSITION_BITS + 0.5)
        start = end
    return count


@kernel
def find_seams(keys: Array, edges: Array, order: Array, seams: Array) -> int:
    """Record stretches with different labels on their sides as (first, last, left, right). Returns their count."""
    count = left = right = 0
    continues = False
    for step in range(len(order)):
        edge = order[step]
        left, right = (left, edges[edge, LABEL]) if edges[edge, ON_RIGHT] else (edges[edge, LABEL], right)
        following = order[step + 1] if step + 1 < len(order) else -1
        if following >= 0 and keys[following] == keys[edge]:
            continue
        same_cut = following >= 0 and keys[following] >> (POSITION_BITS + 1) == keys[edge] >> (POSITION_BITS + 1)
        if left != right:
            if not (continues and seams[count - 1, 2] == left and seams[count - 1, 3] == right):
                seams[count, 0], seams[count, 2], seams[count, 3] = edges[edge, FIRST], left, right
                count += 1
            seams[count - 1, 1] = edges[following, FIRST] if same_cut else edges[edge, LAST]
        continues = same_cut and left != right
    return count
