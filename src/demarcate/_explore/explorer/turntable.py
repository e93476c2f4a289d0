"""The picture of three features, which the browser turns by itself."""

from collections.abc import Callable, Sequence
from typing import Any

from bokeh import events, models

from demarcate._explore import widgets
from demarcate._explore.explorer.solids import handles_json
from demarcate._scene.palette import FAINT, INK, MUTED, WHITE, mixed
from demarcate._scene.scene import Cues, Scene

_HELP = "Turn it by dragging or by the arrow keys. Home resets."
_COLOURS = {"wall": mixed(INK, WHITE, 0.04), "edge": FAINT, "tick": MUTED, "name": INK}


class Turntable:
    """`on_turn` hears of the azimuth and the elevation afterwards, so that exports and the address can follow."""

    def __init__(self, document: Any, on_turn: Callable[[tuple[float, ...]], None]) -> None:
        frame = models.Spacer(css_classes=["wide", "turntable"], sizing_mode="stretch_width", margin=0)
        frame.on_change("tags", lambda attribute, old, new: on_turn(tuple(new)))
        self.layout = widgets.stack(frame, widgets.text(widgets.paragraph(_HELP, "quiet")), visible=False)
        self._solid = models.ColumnDataSource({"json": [], "angles": []}, name="solid")
        self._handles = models.ColumnDataSource({"json": ["[]"]})
        parts = {"frame": frame, "solid": self._solid, "handles": self._handles, "colours": _COLOURS}
        draw = models.CustomJS(args=parts, code=widgets.asset("turntable.js"))
        for source in (self._solid, self._handles):
            source.js_on_change("data", draw)
        self.layout.js_on_change("visible", draw)  # this also makes the sources a part of the document
        document.js_on_event(events.DocumentReady, draw)

    def show(self, solid: str | None, angles: Sequence[float] | None) -> None:
        """The JSON of a scene, or None to hide the picture. `angles` are for a scene with new axes."""
        if solid is not None or self.layout.visible:
            self.layout.visible = solid is not None
            self._solid.data = {"json": [solid], "angles": [list(angles or ())]}

    def point(self, scene: Scene, handles: Sequence[Cues]) -> None:
        self._handles.data = {"json": [handles_json(scene, handles)]}
