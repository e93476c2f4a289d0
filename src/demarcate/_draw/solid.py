"""Draw boundaries in three dimensions."""

from itertools import pairwise
from typing import Any

import numpy as np
from matplotlib.colors import to_rgb
from mpl_toolkits.mplot3d.art3d import Poly3DCollection

from demarcate._draw.flat import frame_axes
from demarcate._draw.palette import INK
from demarcate._draw.rows import draw_rows
from demarcate._draw.scales import spaced
from demarcate._draw.scene import Scene
from demarcate._types import Array

_STRIPS = 20
_LIGHT = np.array([0.3, -0.5, 0.81])


class _Planes(Poly3DCollection):
    """Flat faces bend on a scale such as log, so there they are drawn as narrow strips."""

    def __init__(self, faces: list[Array], facecolors: Array, **style: Any) -> None:
        super().__init__(faces, facecolors=facecolors, **style)
        self._whole = list(zip(faces, facecolors, strict=True))

    def do_3d_projection(self) -> Any:
        parts, ax = self._whole, self.axes
        for position, axis in enumerate((ax.xaxis, ax.yaxis, ax.zaxis)):
            if axis.get_scale() != "linear":
                cuts = spaced(axis, sorted(axis.get_view_interval()), np.linspace(0, 1, _STRIPS + 1))
                parts = [(strip, colour) for face, colour in parts for strip in _strips(face, position, cuts)]
        self.set_verts([face for face, _ in parts])
        self.set_facecolor([colour for _, colour in parts])
        return super().do_3d_projection()


def _strips(face: Array, axis: int, cuts: Array) -> list[Array]:
    strips = (_part(_part(face, axis, low, 1), axis, high, -1) for low, high in pairwise(cuts))
    return [strip for strip in strips if len(strip) > 2]


def _part(face: Array, axis: int, cut: float, side: int) -> Array:
    """The part of a convex face on one side of a value."""
    corners = []
    for start, end in zip(face, np.roll(face, -1, axis=0), strict=True):
        first, second = side * (start[axis] - cut), side * (end[axis] - cut)
        corners += [start] if first >= 0 else []
        corners += [start + (end - start) * first / (first - second)] if first * second < 0 else []
    return np.reshape(corners, (-1, 3))


def draw_solid(ax: Any, scene: Scene) -> dict[str, Any]:
    result = scene.result
    frame_axes(ax, result.bounds, scene.axis_names, scene.band_names, scene.times)
    for axis in (ax.xaxis, ax.yaxis, ax.zaxis):
        axis.set_pane_color("#f3f5f8")
    faces = [face for own in result.boundaries.values() for face in own]
    surface = None
    if faces:
        sides = np.ptp(result.bounds, axis=1)
        normals = np.array([_area_vector(face / sides) for face in faces])
        lit = np.abs(normals @ _LIGHT) / np.maximum(np.linalg.norm(normals, axis=1), np.finfo(float).tiny)
        blends = [
            np.mean([to_rgb(scene.style(label).tinted(0.6)) for label in pair], axis=0) for pair in result.boundaries
        ]
        colours = np.repeat(blends, [len(own) for own in result.boundaries.values()], axis=0) * (
            0.65 + 0.35 * lit[:, None]
        )
        outline = {"edgecolors": INK, "linewidths": 0.9} if result.exact else {"linewidths": 0, "antialiased": False}
        surface = (_Planes if result.exact else Poly3DCollection)(
            faces, facecolors=colours, alpha=0.4, zorder=2, **outline
        )
        ax.add_collection3d(surface)
        ax.view_init(elev=20, azim=_revealing_azimuth(normals))
        ax.set(xlim=result.bounds[0], ylim=result.bounds[1], zlim=result.bounds[2])
    return {"fills_": {}, "boundary_": surface, **draw_rows(ax, scene, scene.marks.places)}


def _area_vector(face: Array) -> Array:
    (ax, ay, az), (bx, by, bz) = (face[2] - face[0]).tolist(), (face[-1] - face[1]).tolist()
    return np.array([ay * bz - az * by, az * bx - ax * bz, ax * by - ay * bx])


def _revealing_azimuth(normals: Array) -> float:
    """Look at the boundary obliquely: face on it hides which side rows are on, and edge on it vanishes."""
    azimuths = np.array([-60, -30, -120, -150, 30, 60, 120, 150])
    turn, rise = np.radians(azimuths), np.radians(20)
    eyes = np.column_stack([np.cos(turn) * np.cos(rise), np.sin(turn) * np.cos(rise), np.full(len(turn), np.sin(rise))])
    facing = np.abs(normals @ eyes.T).sum(axis=0) / np.linalg.norm(normals, axis=1).sum()
    return float(azimuths[np.abs(facing - 0.25).argmin()])
