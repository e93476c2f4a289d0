"""Boundaries in three dimensions: their colours, and the side to see them from."""

import numpy as np

from demarcate._api.results import Surfaces
from demarcate._scene.palette import INK, Pen
from demarcate._scene.placement import Placement
from demarcate._scene.scene import Faces
from demarcate._types import Array

ELEVATION = 20
_LIGHT = np.array([0.3, -0.5, 0.81])


def lit_faces(result: Surfaces, placement: Placement) -> Faces | None:
    polygons = [face for own in result.boundaries.values() for face in own]
    if not polygons:
        return None
    sides = np.ptp(result.bounds, axis=1)
    normals = np.array([_area_vector(face / sides) for face in polygons])
    lit = np.abs(normals @ _LIGHT) / np.maximum(np.linalg.norm(normals, axis=1), np.finfo(float).tiny)
    colours = [
        (placement.style(a).colour, placement.style(b).colour) for (a, b), own in result.boundaries.items() for _ in own
    ]
    outline = Pen(INK, 0.9) if result.exact else None
    return Faces(polygons, colours, 0.65 + 0.35 * lit, outline, _revealing_azimuth(normals))


def _area_vector(face: Array) -> Array:
    (ax, ay, az), (bx, by, bz) = (face[2] - face[0]).tolist(), (face[-1] - face[1]).tolist()
    return np.array([ay * bz - az * by, az * bx - ax * bz, ax * by - ay * bx])


def _revealing_azimuth(normals: Array) -> float:
    """Look at the boundary obliquely: face on it hides which side rows are on, and edge on it vanishes."""
    azimuths = np.array([-60, -30, -120, -150, 30, 60, 120, 150])
    turn, rise = np.radians(azimuths), np.radians(ELEVATION)
    eyes = np.column_stack([np.cos(turn) * np.cos(rise), np.sin(turn) * np.cos(rise), np.full(len(turn), np.sin(rise))])
    facing = np.abs(normals @ eyes.T).sum(axis=0) / np.linalg.norm(normals, axis=1).sum()
    return float(azimuths[np.abs(facing - 0.25).argmin()])
