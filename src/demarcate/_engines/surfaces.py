"""Boundaries in three dimensions: exact planes for linear models, traced surfaces otherwise."""

from itertools import combinations

import numpy as np
import shapely

from demarcate._engines.partition import asking
from demarcate._engines.refuter.windows import WindowRefuter
from demarcate._errors import NotExact
from demarcate._forms.linear import Linear
from demarcate._forms.section import PROBE_OFFSET, Section
from demarcate._types import Array

GRID = 32
Faces = dict[tuple[int, int], list[Array]]
"""For each pair of class codes, polygons as arrays of (x, y, z) in shares of the window."""


def exact_faces(form: Linear, section: Section) -> Faces:
    if section.view.bands:
        raise NotExact("three-dimensional views are exact for number columns only")
    scores = form.weights @ section.affine_inputs()
    scores[:, -1] += form.bias
    cube = np.vstack([np.eye(3, 4), np.column_stack([-np.eye(3), np.ones(3)])])
    faces: Faces = {}
    probes = [np.full((1, 3), 0.5)]
    for first, second in combinations(range(len(scores)), 2):
        plane = scores[second] - scores[first]
        face = _face(plane, np.vstack([cube, scores[first] - np.delete(scores, [first, second], axis=0)]))
        if len(face):
            faces[first, second] = [face]
            step = PROBE_OFFSET * plane[:3] / np.linalg.norm(plane[:3])
            probes.append(face.mean(axis=0) + np.array([-step, step]))
    points = np.vstack(probes)
    claimed = points @ scores[:, :3].T + scores[:, 3]
    WindowRefuter(section).attack_scores(section.from_unit(points), claimed, 1e-9 * np.abs(scores).max())
    return faces


def _face(plane: Array, limits: Array) -> Array:
    """The polygon where an affine function of (x, y, z) is zero and all of `limits` are non-negative."""
    if not plane[:3].any():
        return np.empty((0, 3))
    anchor = -plane[3] * plane[:3] / (plane[:3] @ plane[:3])
    basis = np.linalg.svd(plane[None, :3])[2][1:]
    lines = np.column_stack([limits[:, :3] @ basis.T, limits[:, :3] @ anchor + limits[:, 3]])
    one, other = np.triu_indices(len(lines), 1)
    meeting = np.cross(lines[one], lines[other])
    meeting = meeting[meeting[:, 2] != 0]
    meeting /= meeting[:, 2:]
    feasible = (meeting @ lines.T >= -1e-12 * np.abs(limits).sum(axis=1)).all(axis=1)
    hull = shapely.MultiPoint(meeting[feasible, :2]).convex_hull
    return anchor + shapely.get_coordinates(hull)[:-1] @ basis if hull.area > 1e-18 else np.empty((0, 3))


def traced_faces(section: Section) -> Faces:
    """A surface net: a vertex in each grid cell that a boundary crosses, a quad across each crossed edge."""

    at_shares = asking(section)

    def ask(positions: Array) -> Array:
        return at_shares(positions / GRID) if len(positions) else np.empty(0, dtype=int)

    labels = ask(np.indices((GRID + 1,) * 3).reshape(3, -1).T).reshape((GRID + 1,) * 3)
    crossed = [np.argwhere(np.diff(labels, axis=axis)) for axis in range(3)]
    nodes = np.vstack(crossed)
    along = np.eye(3, dtype=int).repeat([len(edges) for edges in crossed], axis=0)
    near, far = labels[tuple(nodes.T)], labels[tuple((nodes + along).T)]
    share = np.full(len(nodes), 0.5)
    for halving in range(2, 7):
        share += np.where(ask(nodes + share[:, None] * along) == near, 1, -1) / 2**halving

    # Cells outside the window take their vertices from its faces, so surfaces reach all the way.
    one, other = np.roll(along, 1, axis=1), np.roll(along, 2, axis=1)
    around = nodes[:, None] + 1 - np.stack([0 * one, one, one + other, other], axis=1)
    _, cell = np.unique(np.ravel_multi_index(tuple(around.reshape(-1, 3).T), (GRID + 2,) * 3), return_inverse=True)
    points = (nodes + share[:, None] * along).repeat(4, axis=0)
    centres = np.column_stack([np.bincount(cell, axis) / np.bincount(cell) for axis in points.T])
    quads = centres[cell].reshape(-1, 4, 3) / GRID
    pairs = np.sort(np.column_stack([near, far]), axis=1)
    return {(int(a), int(b)): list(quads[(pairs == (a, b)).all(axis=1)]) for a, b in np.unique(pairs, axis=0)}
