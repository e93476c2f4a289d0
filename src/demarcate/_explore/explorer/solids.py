"""A scene in three dimensions, as the JSON that turntable.js draws. Its places are in a cube from -1 to 1."""

import json
from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.markers import MarkerStyle
from matplotlib.ticker import MaxNLocator
from matplotlib.transforms import Affine2D

from demarcate._geometry.window import to_shares
from demarcate._scene.captions import shortened
from demarcate._scene.palette import WHITE, Marker, channels, mixed
from demarcate._scene.scene import Axis, Cues, Faces, Scene
from demarcate._scene.surfaces import ELEVATION
from demarcate._scene.ticks import time_labels, time_ticks
from demarcate._tables.wording import format_value
from demarcate._types import Array

_USUAL_AZIMUTH = -60
_PIXELS_PER_POINT = 1.4
_LONGEST_TICK = 12
_AS_IN_THE_LEGEND = {"X": "*", "<": "^", ">": "s", "p": "h", ".": "o"}


def solid_json(scene: Scene) -> str:
    """It takes time to make, so that is done off the page's thread."""
    groups = [(group.places[~group.hollow], group.marker) for group in scene.rows]
    groups += [(group.places[group.hollow], group.hollow_marker) for group in scene.rows]
    groups += [(cue.places, cue.marker) for cue in scene.cues]
    faces = scene.faces
    return json.dumps(
        {
            "axes": [{"name": shortened(axis.name), "ticks": _ticks(axis)} for axis in scene.axes],
            "faces": [] if faces is None else _faces(scene, faces),
            "outline": faces and faces.outline and faces.outline.colour,
            "marks": [_mark(scene, *group) for group in groups],
            "angles": [_USUAL_AZIMUTH if faces is None else faces.azimuth, ELEVATION],
        }
    )


def handles_json(scene: Scene, handles: Sequence[Cues]) -> str:
    return json.dumps([_mark(scene, handle.places, handle.marker) for handle in handles])


def _in_cube(axes: Sequence[Axis], places: Array) -> list[Any]:
    return (2 * to_shares(np.array([axis.bounds for axis in axes]), places) - 1).round(4).tolist()


def _faces(scene: Scene, faces: Faces) -> list[dict[str, Any]]:
    blends = {pair: channels(mixed(mixed(*pair, 0.5), WHITE, 0.6)) for pair in set(faces.colours)}
    colours = np.rint(255 * np.array([blends[pair] for pair in faces.colours]) * faces.light[:, None]).astype(np.uint8)
    corners = iter(_in_cube(scene.axes, np.vstack(faces.polygons)))
    return [
        {"corners": [next(corners) for _ in polygon], "colour": f"#{colour.tobytes().hex()}80"}
        for polygon, colour in zip(faces.polygons, colours, strict=True)
    ]


def _mark(scene: Scene, places: Array, marker: Marker) -> dict[str, Any]:
    style = MarkerStyle(_AS_IN_THE_LEGEND.get(marker.shape, marker.shape))
    (outline,) = style.get_path().to_polygons(style.get_transform() + Affine2D().scale(_PIXELS_PER_POINT * marker.size))
    look = {"fill": marker.fill, "edge": marker.edge, "edge_width": marker.edge_width, "alpha": marker.alpha}
    return {"places": _in_cube(scene.axes, places), "outline": np.asarray(outline).round(2).tolist(), **look}


def _ticks(axis: Axis) -> list[tuple[float, str]]:
    low, high = axis.bounds
    if axis.bands:
        ticks, labels = [*map(float, range(len(axis.bands)))], [shortened(band, _LONGEST_TICK) for band in axis.bands]
    elif axis.times:
        ticks = time_ticks(axis.times, low, high)
        labels = [label.replace("\n", " ") for label in time_labels(axis.times, ticks)]
    else:
        ticks = [float(tick) for tick in MaxNLocator(5).tick_values(low, high) if low <= tick <= high]
        labels = [format_value(tick + 0.0, high - low) for tick in ticks]
    return [(place, label) for (place,), label in zip(_in_cube([axis], np.c_[ticks]), labels, strict=True)]
