"""A sequence of pictures as a GIF, or as a page with its own player."""

import base64
import html
import io
import json
from importlib.resources import files
from pathlib import Path
from typing import Any

from demarcate._errors import InputError

_MILLISECONDS = 1100


class Animation:
    """What `animate` returns. It plays inline in a notebook.

    Attributes
    ----------
    frames : Pillow images
    captions : the arithmetic of each frame, as text
    """

    def __init__(self, frames: list[Any], captions: list[str]) -> None:
        self.frames, self.captions = frames, captions

    def __len__(self) -> int:
        return len(self.frames)

    def save(self, path: str | Path) -> None:
        """Write a .gif, or an .html file that needs nothing else."""
        ending = Path(path).suffix.lower()
        if ending == ".gif":
            durations = [_MILLISECONDS] * (len(self) - 1) + [4 * _MILLISECONDS]
            self.frames[0].save(path, save_all=True, append_images=self.frames[1:], duration=durations, loop=0)
        elif ending in (".html", ".htm"):
            Path(path).write_text(self.to_html(), encoding="utf-8")
        else:
            raise InputError(f"Cannot write {Path(path).name!r}: its name must end in .gif or .html.")

    def to_html(self) -> str:
        """The player as a whole page."""
        data = {"images": [*map(_data_url, self.frames)], "captions": self.captions, "delay": _MILLISECONDS}
        page = (files("demarcate") / "_data" / "player.html").read_text(encoding="utf-8")
        return page.replace("DATA", json.dumps(data).replace("<", "\\u003c"))

    def _repr_html_(self) -> str:
        width, height = self.frames[0].size
        look = f'title="The perceptron" width="{width + 20}" height="{height + 70}" style="border:0;max-width:100%"'
        return f'<iframe sandbox="allow-scripts" {look} srcdoc="{html.escape(self.to_html())}"></iframe>'


def _data_url(frame: Any) -> str:
    frame.save(file := io.BytesIO(), format="png")
    return "data:image/png;base64," + base64.b64encode(file.getvalue()).decode()
