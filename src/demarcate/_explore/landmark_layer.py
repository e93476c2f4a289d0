"""A map's labels and thumbnails on a Bokeh figure."""

from typing import Any

import numpy as np
from bokeh import models

from demarcate._explore.images import opaque_bytes
from demarcate._scene.captions import shortened
from demarcate._scene.palette import INK, WHITE
from demarcate._scene.scene import Scene

_FIT = """
const [width, height] = [plot.inner_width, plot.inner_height];
for (const [sides, share] of [["dw", 0], ["dh", 1]]) {
    thumbnails.data[sides] = Array.from(thumbnails.data.share, (own) => own[share] * Math.min(width, height));
}
thumbnails.change.emit();
words.text_font_size = `${Math.max(8, Math.min(12, Math.round(width / 48)))}px`;
"""


def landmark_columns(scene: Scene) -> dict[str, dict[str, Any]]:
    """The data of the two sources that `draw_landmarks` takes."""
    return {"labels": _labels(scene), "thumbnails": _thumbnails(scene)}


def draw_landmarks(plot: Any, labels: Any, thumbnails: Any) -> None:
    """Sizes are shares of the picture, so the browser sets them whenever that changes its size."""
    sides = {"dw": "dw", "dh": "dh", "dw_units": "screen", "dh_units": "screen"}
    plot.image_rgba("image", "x", "y", anchor="center", origin="top_left", source=thumbnails, **sides)
    box = {"background_fill_color": WHITE, "background_fill_alpha": 0.8, "padding": 2, "border_radius": 3}
    words = plot.text("x", "y", "text", anchor="center", text_align="center", color=INK, source=labels, **box).glyph
    words.update(text_font_size="11px", syncable=False)
    fit = models.CustomJS(args={"plot": plot, "thumbnails": thumbnails, "words": words}, code=_FIT)
    plot.js_on_change("inner_width", fit)
    thumbnails.js_on_change("data", fit)


def _places(parts: Any) -> dict[str, Any]:
    return {name: [float(part.place[side]) for part in parts] for side, name in enumerate("xy")}


def _labels(scene: Scene) -> dict[str, Any]:
    notes = [note for note in scene.notes if note.role in ("landmark", "region")]
    return _places(notes) | {"text": [note.text if note.role == "landmark" else shortened(note.text) for note in notes]}


def _thumbnails(scene: Scene) -> dict[str, Any]:
    parts = scene.thumbnails
    shares = [[part.size * side / max(part.pixels.shape[:2]) for side in part.pixels.shape[1::-1]] for part in parts]
    images = [np.ascontiguousarray(opaque_bytes(part.pixels)).view(np.uint32)[..., 0] for part in parts]
    return _places(parts) | {"image": images, "share": shares, "dw": [0] * len(parts), "dh": [0] * len(parts)}
