"""What the explorer shows, as a file."""

import io
import json
import threading
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import shapely

from demarcate._api.compare import Comparison
from demarcate._api.results import Surfaces
from demarcate._draw.display import Display
from demarcate._errors import InputError
from demarcate._explore.explorer.cards.card import Marks
from demarcate._explore.explorer.exploration import Content, Exploration
from demarcate._scene.outlines import one_run
from demarcate._scene.palette import ACCENT, Pen
from demarcate._scene.scene import Lines, Scene

_MATPLOTLIB = threading.Lock()
_PATH = Pen(ACCENT, 1.1, dashed=True)


def as_file(exploration: Exploration, content: Content, marks: Sequence[Marks], ending: str) -> bytes:
    if ending == "geojson":
        return json.dumps(as_geojson(content, marks), default=str).encode()
    scene = marked(exploration.content(content.settings, notes=True).scene, marks)
    with _MATPLOTLIB:
        display = Display([scene], [content.regions], detached=True).plot()
        if (angles := content.settings.angles) is not None:
            display.ax_.view_init(azim=angles[0], elev=angles[1])
        display.figure_.savefig(file := io.BytesIO(), format=ending, dpi=200)
    return file.getvalue()


def marked(scene: Scene, marks: Sequence[Marks]) -> Scene:
    for each in marks:
        paths = [Lines("guide", one_run(path), _PATH) for path in each.paths]
        scene = scene.adding(lines=paths, cues=each.handles, arrows=each.arrows, caption=[each.sentence])
    return scene


def as_geojson(content: Content, marks: Sequence[Marks]) -> dict[str, Any]:
    """As `Regions.to_geojson`, with features for both models of a comparison, for their changes and for marks."""
    if isinstance(content.regions, Surfaces):
        raise InputError("GeoJSON holds flat pictures only. Choose no height to export one.")
    collection = content.regions.to_geojson() if content.comparison is None else _compared(content.comparison)
    on_strip = len(content.regions.bounds) == 1
    for each in marks:
        for kind, shape in [*_shapes(each)] or [("note", shapely.GeometryCollection())]:
            placed = shapely.transform(shape, lambda xy: xy * [1, 0]) if on_strip else shape
            collection["features"].append(_feature(placed, mark=each.name, kind=kind, note=each.note))
    return collection


def _compared(comparison: Comparison) -> dict[str, Any]:
    collections = [comparison.a.to_geojson(), comparison.b.to_geojson()]
    features, about = [], []
    for name, own in zip(comparison.names, collections, strict=True):
        features += [{**each, "properties": {"model": name, **each["properties"]}} for each in own["features"]]
        about.append({"name": name, **own["demarcate"]})
    for (old, new), area in comparison.polygons.items():
        if isinstance(area, list):
            area = shapely.multilinestrings(np.stack(np.broadcast_arrays(area, 0.0), axis=-1))
        features.append(_feature(area, **{"from": old, "to": new}))
    return {**collections[0], "demarcate": {"models": about}, "features": features}


def _shapes(marks: Marks) -> Iterator[tuple[str, Any]]:
    yield from (("points", shapely.multipoints(handle.places)) for handle in marks.handles)
    yield from (("arrow", shapely.LineString(arrow)) for arrow in marks.arrows)
    yield from (("path", shapely.LineString(path)) for path in marks.paths)


def _feature(shape: Any, **properties: Any) -> dict[str, Any]:
    return {"type": "Feature", "properties": properties, "geometry": shapely.geometry.mapping(shape)}
