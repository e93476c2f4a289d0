"""A grid over a window, whose lines follow the upright boundaries."""

from typing import Any

import numpy as np
import shapely

from demarcate._geometry.rectangles import MIXED
from demarcate._types import Array

_MOST_CUTS = 160
_STEPS_OF_A_SLOPE = 50
"""Where a boundary is slanted, further lines lie at round numbers, about this many along an axis."""


def labelled_grid(result: Any) -> tuple[list[Array], Array]:
    """The edges of a grid along each axis, and each cell's class code, or MIXED if a boundary runs through it."""
    window = result.section.window
    if len(window) == 1:
        edges = [np.unique([*window[0], *(cut for own in result.boundaries.values() for cut in own)])]
        return edges, result.codes_at((edges[0][:-1] + edges[0][1:])[:, None] / 2)
    lines = shapely.get_parts(list(result.boundaries.values()) or [shapely.MultiLineString()])
    points, line = shapely.get_coordinates(lines, return_index=True)
    starts, ends = points[:-1][line[:-1] == line[1:]], points[1:][line[:-1] == line[1:]]
    slanted, edges = (starts != ends).all(axis=1).any(), []
    for axis, (low, high) in enumerate(window):
        across = starts[:, axis] == ends[:, axis]
        cuts, which = np.unique(starts[across, axis], return_inverse=True)
        longest = cuts[np.argsort(-np.bincount(which, np.abs(ends - starts)[across, 1 - axis]))[:_MOST_CUTS]]
        step = 10 ** np.floor(np.log10((high - low) / _STEPS_OF_A_SLOPE * 3))
        round_numbers = (
            [float(f"{n * step:.15g}") for n in np.arange(np.ceil(low / step), high / step)] if slanted else []
        )
        edges.append(np.unique(np.clip([low, high, *longest, *round_numbers], low, high)))
    low, high = (
        np.stack(np.meshgrid(*(own[part] for own in edges), indexing="ij"), -1).reshape(-1, 2)
        for part in (slice(-1), slice(1, None))
    )
    insides = shapely.box(*np.nextafter(low, high).T, *np.nextafter(high, low).T)
    labels, clear = np.full(len(low), MIXED), np.ones(len(low), bool)
    clear[shapely.STRtree(insides).query(shapely.linestrings(np.stack([starts, ends], axis=1)), "intersects")[1]] = (
        False
    )
    labels[clear] = result.codes_at((low + high)[clear] / 2)
    return edges, labels.reshape(len(edges[0]) - 1, -1)
