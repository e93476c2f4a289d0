"""Draw boundaries in three dimensions."""

from itertools import pairwise
from typing import Any

import numpy as np
from mpl_toolkits.mplot3d.art3d import Poly3DCollection

from demarcate._draw.scales import spaced
from demarcate._draw.theme import Theme
from demarcate._scene.palette import INK, channels, mixed
from demarcate._scene.scene import Scene
from demarcate._scene.surfaces import ELEVATION
from demarcate._types import Array

_STRIPS = 20


def draw_faces(ax: Any, scene: Scene, theme: Theme) -> Any:
    for axis in (ax.xaxis, ax.yaxis, ax.zaxis):
        axis.set_pane_color(mixed(theme.colour(INK), theme.paper, 0.05))
    if (faces := scene.faces) is None:
        return None
    blends = {
        pair: channels(mixed(mixed(theme.colour(pair[0]), theme.colour(pair[1]), 0.5), theme.paper, 0.6))
        for pair in set(faces.colours)
    }
    colours = np.array([blends[pair] for pair in faces.colours]) * faces.light[:, None]
    style: dict[str, Any] = {"facecolors": colours, "alpha": 0.4, "zorder": 2}
    if faces.outline:
        surface = _Planes(
            faces.polygons, edgecolors=theme.colour(faces.outline.colour), linewidths=faces.outline.width, **style
        )
    else:
        surface = Poly3DCollection(faces.polygons, linewidths=0, antialiased=False, **style)
    ax.add_collection3d(surface, autolim=False)
    ax.view_init(elev=ELEVATION, azim=faces.azimuth)
    return surface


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
