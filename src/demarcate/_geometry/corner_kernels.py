"""A kernel that walks from corner to corner round the faces of a window whose seams are all upright or level."""

from demarcate._jit import kernel
from demarcate._types import Array

NE, NW, SW, SE, X, Y = range(6)
"""The fields of a corner: the labels around it, anticlockwise, and its place."""
EAST, NORTH, WEST, SOUTH = range(4)
"""A *side* leaves a corner in a direction. The label of that number is on its left, and the one before on its right."""
OUTSIDE = -1
"""The label beyond the window."""
FACE, IS_HOLE, START, SIZE = range(4)
"""The fields of a ring. A face is named after its first corner. The last two say where the ring is in `path`."""


@kernel
def walk_rings(
    corners: Array,
    heads: Array,
    faces: Array,
    last_corner: Array,
    last_face: Array,
    trail: Array,
    on_trail: Array,
    path: Array,
    rings: Array,
) -> int:
    """List the closed rings in `path` and `rings`, and count them. `corners` are sorted by x and then by y.

    For each side, `heads` gets the corner that it leads to and `faces` the face on its left. For each y, `last_corner`
    and `last_face` hold what was last passed on the way east. `trail` is the walk so far, and `on_trail` the position
    of each corner on it. `heads`, `faces` and `on_trail` must begin as -1.
    """
    for corner in range(len(corners)):
        if corners[corner, NW] != corners[corner, NE]:
            heads[corner, NORTH], heads[corner + 1, SOUTH] = corner + 1, corner
        if corners[corner, NW] != corners[corner, SW]:
            west = last_corner[corners[corner, Y]]
            heads[corner, WEST], heads[west, EAST] = west, corner
        last_corner[corners[corner, Y]] = corner
    count = used = 0
    for first in range(len(corners)):
        # A walk is met at the lowest of its leftmost corners. A hole leaves that northwards, and a shell eastwards.
        for way in range(NORTH, EAST - 1, -1):
            if (heads[first, way] < 0) | (faces[first, way] >= 0) | (corners[first, way] == OUTSIDE):
                continue
            face = last_face[corners[first, Y]] if way == NORTH else first
            corner, direction, length = first, way, 0
            while faces[corner, direction] < 0:
                faces[corner, direction], trail[length], on_trail[corner] = face, corner, length
                corner, length = heads[corner, direction], length + 1
                since = on_trail[corner]
                if since >= 0:  # back at the first corner, or where a hole touches the walk
                    rings[count, FACE], rings[count, IS_HOLE] = face, corner != face
                    rings[count, START], rings[count, SIZE] = used, length - since + 1
                    for step in range(since, length):
                        path[used], on_trail[trail[step]] = trail[step], -1
                        used += 1
                    path[used] = corner
                    count, used, length = count + 1, used + 1, since
                left, right = (direction + 1) & 3, (direction - 1) & 3
                direction = left if heads[corner, left] >= 0 else direction if heads[corner, direction] >= 0 else right
        if heads[first, NORTH] >= 0:
            last_face[corners[first, Y] : corners[first + 1, Y]] = faces[first + 1, SOUTH]
    return count
