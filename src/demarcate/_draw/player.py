"""A sequence of pictures as a GIF, or as a page with its own player."""

import base64
import html
import io
import json
from collections.abc import Sequence
from importlib.resources import files
from pathlib import Path
from typing import Any

from demarcate._api.results import Regions
from demarcate._draw.frames import Frame, swatch, whole_images
from demarcate._draw.theme import Theme
from demarcate._errors import InputError
from demarcate._scene.scene import Key

_LAST_FRAME_MILLISECONDS = 4000
_INLINE_SIZE = 'width="960" height="700"'


class Animation:
    """What `animate` returns. It plays inline in a notebook.

    Attributes
    ----------
    frames : Pillow images, with their legend and words
    captions : the words of each frame, as text
    regions : the Regions of each frame; none for a perceptron's updates
    """

    def __init__(
        self,
        title: str,
        frames: Sequence[Frame],
        keys: Sequence[Key],
        theme: Theme,
        delay: int,
        regions: Sequence[Regions] = (),
    ) -> None:
        """`delay` is the time for each frame, in milliseconds."""
        self._title, self._parts, self._delay, self.regions = title, frames, delay, list(regions)
        self._names, self._swatches = [key.name for key in keys], [swatch(key, theme) for key in keys]
        self._ink, self._paper = theme.words, theme.page
        self.frames = whole_images(frames, keys, self._swatches, theme)
        self.captions = ["\n".join([frame.heading, *frame.lines]) for frame in frames]

    def __len__(self) -> int:
        return len(self.frames)

    def save(self, path: str | Path) -> None:
        """Write a .gif, or an .html file that needs nothing else."""
        ending = Path(path).suffix.lower()
        if ending == ".gif":
            durations = [self._delay] * (len(self) - 1) + [_LAST_FRAME_MILLISECONDS]
            self.frames[0].save(path, save_all=True, append_images=self.frames[1:], duration=durations, loop=0)
        elif ending in (".html", ".htm"):
            Path(path).write_text(self.to_html(), encoding="utf-8")
        else:
            raise InputError(f"Cannot write {Path(path).name!r}: its name must end in .gif or .html.")

    def to_html(self) -> str:
        """The player as a whole page."""
        keys = [{"name": name, "swatch": _data_url(own)} for name, own in zip(self._names, self._swatches, strict=True)]
        frames = [vars(frame) | {"panels": [*map(_data_url, frame.panels)]} for frame in self._parts]
        data = {"title": self._title, "frames": frames, "keys": keys, "delay": self._delay}
        data |= {"ink": self._ink, "paper": self._paper}
        page = (files("demarcate") / "_data" / "player.html").read_text(encoding="utf-8")
        return page.replace("DATA", json.dumps(data).replace("<", "\\u003c"))

    def _repr_html_(self) -> str:
        look = f'title="{html.escape(self._title)}" {_INLINE_SIZE} style="border:0;max-width:100%"'
        return f'<iframe sandbox="allow-scripts" {look} srcdoc="{html.escape(self.to_html())}"></iframe>'


def _data_url(frame: Any) -> str:
    frame.save(file := io.BytesIO(), format="png")
    return "data:image/png;base64," + base64.b64encode(file.getvalue()).decode()
