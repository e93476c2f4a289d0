"""Trace the boundaries of a black box by refining a grid only where its labels differ."""

from collections.abc import Callable

import numpy as np

from demarcate._geometry.seams import Seams
from demarcate._progress import progress
from demarcate._types import Array

COARSE = 64
"""Cells per side of the first grid, which is asked in full."""

Ask = Callable[[Array], Array]
"""Class codes for points given as shares of the window."""

_UNKNOWN = -1


class _Grid:
    """Labels at the nodes of the finest grid, asked for only when needed. A cell is its lowest node."""

    def __init__(self, ask: Ask, size: int) -> None:
        self.ask, self.size, self.stride = ask, size, size + 1
        self.labels = np.full(self.stride**2, _UNKNOWN, dtype=np.int16)

    def nodes(self, columns: Array, rows: Array) -> Array:
        return columns * self.stride + rows

    def positions(self, nodes: Array) -> Array:
        return np.stack(np.divmod(nodes, self.stride), axis=-1)

    def corners(self, cells: Array, step: int) -> Array:
        """Each cell's nodes, counter-clockwise from the lowest."""
        return cells[:, None] + step * np.array([0, self.stride, self.stride + 1, 1])

    def learn(self, nodes: Array) -> Array:
        unknown = _distinct(nodes[self.labels[nodes] == _UNKNOWN])
        if len(unknown):
            self.labels[unknown] = self.ask(self.positions(unknown) / self.size)
        return self.labels[nodes]

    def inside(self, positions: Array) -> Array:
        positions = positions[((positions >= 0) & (positions < self.size)).all(axis=-1)]
        return self.nodes(positions[:, 0], positions[:, 1])


def trace_plane(ask: Ask, seeds: Array, size: int) -> Seams:
    """Seams in shares of the window, on a grid of `size` cells a side. Islands around `seeds` are found."""
    grid, step = _Grid(ask, size), size // COARSE
    seed_positions = np.rint(seeds * size).astype(int)
    seed_nodes = grid.nodes(*seed_positions.T)
    cells = grid.nodes(*np.mgrid[:size:step, :size:step].reshape(2, -1))
    grid.learn(np.r_[grid.corners(cells, step).ravel(), seed_nodes])
    with progress("Tracing boundaries") as report:
        while True:
            mixed = _follow(grid, cells, step)
            if step == 1:
                return _seams(grid, mixed)
            homes = grid.nodes(*(np.minimum(seed_positions, size - 1) // step * step).T)
            around = grid.labels[grid.corners(homes, step)]
            hidden = (around != grid.labels[seed_nodes, None]).any(axis=1) & (around != _UNKNOWN).all(axis=1)
            step //= 2
            cells = grid.corners(_distinct(np.r_[mixed, homes[hidden]]), step).ravel()
            report(1 / step / 2)


def _follow(grid: _Grid, cells: Array, step: int) -> Array:
    """The cells with differing corners, among these and wherever their boundaries lead."""
    outward = step * np.array([[0, -1], [1, 0], [0, 1], [-1, 0]])
    seen, found = np.zeros(len(grid.labels), dtype=bool), []
    while len(cells):
        seen[cells] = True
        labels = grid.learn(grid.corners(cells, step))
        crossed = labels != np.roll(labels, -1, axis=1)
        found.append(cells[crossed.any(axis=1)])
        cell, side = np.nonzero(crossed)
        cells = grid.inside(grid.positions(cells[cell]) + outward[side])
        cells = _distinct(cells[~seen[cells]])
        # A long thin finger would cost one call per cell, so look further ahead the longer it runs.
        reach = min(len(found) // 2, 6, int(np.sqrt(100 / max(len(cells), 1))))
        if reach:
            around = step * np.mgrid[-reach : reach + 1, -reach : reach + 1].reshape(2, -1).T
            cells = grid.inside(grid.positions(cells)[:, None] + around)
            cells = _distinct(cells[~seen[cells]])
    return np.concatenate(found) if found else cells


def _seams(grid: _Grid, cells: Array) -> Seams:
    """Put a vertex on each grid edge whose ends differ, and join those within each cell."""
    corners = grid.corners(cells, 1)
    labels = grid.labels[corners].astype(int)
    following = np.roll(labels, -1, axis=1)
    cell, side = np.nonzero(labels != following)
    upright = side % 2
    edges, vertex = np.unique(2 * corners[cell, np.array([0, 1, 3, 0])[side]] + upright, return_inverse=True)
    points = grid.positions(edges // 2).astype(float)
    count = np.bincount(cell, minlength=len(cells))
    firsts = np.flatnonzero((count[cell] == 2) & (np.diff(cell, prepend=-1) != 0))
    _straighten(points, edges % 2, vertex[firsts], vertex[firsts + 1])

    # Where three or four boundaries enter a cell, they meet at its centre.
    spokes = np.flatnonzero(count[cell] > 2)
    tails = np.r_[firsts, spokes]
    heads = np.vstack([points[vertex[firsts + 1]], grid.positions(cells[cell[spokes]]) + 0.5])
    segments = np.stack([points[vertex[tails]], heads], axis=1) / grid.size
    return Seams(segments, labels[cell[tails], side[tails]], following[cell[tails], side[tails]])


def _straighten(points: Array, axis: Array, one: Array, other: Array) -> None:
    """Slide each vertex along its own edge towards its neighbours, which removes the grid's staircase."""
    every = np.arange(len(points))
    low = points[every, axis]
    points[every, axis] += 0.5
    ends, neighbours = np.r_[one, other], np.r_[other, one]
    order = np.argsort(ends, kind="stable")
    pairs = np.flatnonzero(np.diff(ends[order]) == 0)
    free, before, after = ends[order[pairs]], neighbours[order[pairs]], neighbours[order[pairs + 1]]
    flat, along, low = points.ravel(), axis[free], low[free]
    for _ in range(12):
        to_before, to_after = (np.abs(flat[2 * n + 1 - along] - flat[2 * free + 1 - along]) for n in (before, after))
        chord = (flat[2 * before + along] * to_after + flat[2 * after + along] * to_before) / (to_before + to_after)
        flat[2 * free + along] = np.clip(0.3 * flat[2 * free + along] + 0.7 * chord, low + 0.05, low + 0.95)


def trace_line(ask: Ask, seeds: Array, size: int) -> tuple[Array, Array]:
    """The edges of the intervals from 0 to 1 and their labels. Each change is narrowed 4,096-fold."""
    points = _distinct(np.r_[np.linspace(0, 1, size + 1), seeds.ravel()])
    labels = ask(points[:, None])
    for _ in range(3):
        changes = np.flatnonzero(np.diff(labels))
        if not len(changes) or len(changes) > size:
            break
        between = np.linspace(points[changes], points[changes + 1], 17, axis=1)[:, 1:-1].ravel()
        at = np.repeat(changes + 1, 15)
        points, labels = np.insert(points, at, between), np.insert(labels, at, ask(between[:, None]))
    changes = np.flatnonzero(np.diff(labels))
    return np.r_[0.0, (points[changes] + points[changes + 1]) / 2, 1.0], labels[np.r_[0, changes + 1]]


def _distinct(values: Array) -> Array:
    ordered = np.sort(values)
    return ordered[np.diff(ordered, prepend=-1) != 0]
