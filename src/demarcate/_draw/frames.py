"""A frame's pictures and words, which a player keeps apart and a GIF needs as one image."""

import textwrap
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from PIL import Image

from demarcate._draw.legend import Handle
from demarcate._draw.text import Ruler
from demarcate._draw.theme import Theme
from demarcate._scene.captions import shortened
from demarcate._scene.scene import Key

DPI = 150
_KEPT_COLOURS = 48
_TEXT, _HEADING = 9.0, 11.0
"""In points. All other lengths are in inches."""
_MARGIN, _LINE, _SWATCH = 0.18, 0.19, 0.3


@dataclass(frozen=True, eq=False)
class Frame:
    """`panels` are Pillow images that stand side by side."""

    panels: Sequence[Any]
    heading: str
    lines: Sequence[str]


def photograph(figure: Figure) -> Any:
    canvas = FigureCanvasAgg(figure)
    canvas.draw()
    return few_colours(Image.fromarray(np.asarray(canvas.buffer_rgba())))


def few_colours(image: Any) -> Any:
    """The commonest colours stay as they are, so that regions do not flicker from frame to frame."""
    image = image.convert("RGB")
    counts = sorted(image.getcolors(image.width * image.height), reverse=True)
    common = np.array(sorted(colour for _, colour in counts[:_KEPT_COLOURS]))
    others = image.quantize(255 - _KEPT_COLOURS, Image.Quantize.MAXCOVERAGE, dither=Image.Dither.NONE)
    pixels, kept = (each @ [2**16, 2**8, 1] for each in (np.asarray(image), common))
    place = np.searchsorted(kept, pixels).clip(max=len(kept) - 1)
    result = Image.fromarray(np.where(kept[place] == pixels, place, len(kept) + np.asarray(others)).astype(np.uint8))
    result.putpalette([*common.ravel().tolist(), *others.getpalette()[: 3 * (255 - _KEPT_COLOURS)]])
    return result


def bare_figure(width: float, height: float) -> Any:
    """Without a layout engine, whatever the style asks for."""
    figure = Figure(figsize=(width, height), dpi=DPI)
    figure.set_layout_engine("none")
    return figure


def swatch(key: Key, theme: Theme) -> Any:
    """A picture of a legend's key, without its name."""
    handle = Handle(key, theme)
    figure = bare_figure(_SWATCH, _LINE)
    look: Any = {"frameon": False, "borderpad": 0, "handletextpad": 0, "handlelength": 1.7, "fontsize": _TEXT}
    handles: Any = [handle]
    figure.legend(handles, [""], handler_map={handle: handle}, loc="center", **look)
    return photograph(figure)


def whole_images(frames: Sequence[Frame], keys: Sequence[Key], swatches: Sequence[Any], theme: Theme) -> list[Any]:
    """Each frame as one image, all of one size: its panels, then the legend, then its words."""
    width, top = sum(panel.width for panel in frames[0].panels), frames[0].panels[0].height
    room = width / DPI - 2 * _MARGIN
    places = _legend_places([shortened(key.name) for key in keys], room)
    letters = int(room * 72 / (0.56 * _TEXT))
    texts = [[part for line in frame.lines for part in textwrap.wrap(line, letters)] for frame in frames]
    first = max((down for _, down in places), default=-_LINE) + 1.5 * _LINE
    height = first + _LINE * (max(map(len, texts)) + 2)

    figure = bare_figure(width / DPI, height)
    canvas = FigureCanvasAgg(figure)

    def write(across: float, down: float, text: str, **look: Any) -> Any:
        look = {"va": "top", **theme.text(_TEXT), **look}
        return figure.text(_MARGIN + across, height - down, text, transform=figure.dpi_scale_trans, **look)

    for key, (across, down) in zip(keys, places, strict=True):
        write(across + _SWATCH, down + _LINE / 2, shortened(key.name), va="center")
    heading, body = write(0, first, "", fontsize=_HEADING, weight="bold"), write(0, first + 1.3 * _LINE, "")
    body.set_linespacing(1.4)
    images = []
    for frame, lines in zip(frames, texts, strict=True):
        heading.set_text(textwrap.shorten(frame.heading, int(0.75 * letters), placeholder="…"))
        body.set_text("\n".join(lines))
        canvas.draw()
        words = Image.fromarray(np.asarray(canvas.buffer_rgba()))
        image = Image.new("RGB", (width, top + words.height))
        image.paste(words, (0, top))
        for number, panel in enumerate(frame.panels):
            image.paste(panel, (sum(each.width for each in frame.panels[:number]), 0))
        for picture, (across, down) in zip(swatches, places, strict=True):
            image.paste(picture, (round((_MARGIN + across) * DPI), top + round(down * DPI)))
        images.append(few_colours(image))
    return images


def _legend_places(names: Sequence[str], room: float) -> list[tuple[float, float]]:
    """How far across and down each entry begins, when they run on like words."""
    places, across, down = [], 0.0, 0.0
    for name in names:
        width = _SWATCH + Ruler(_TEXT).width(name) + 0.1
        if across and across + width > room:
            across, down = 0.0, down + _LINE
        places.append((across, down))
        across += width
    return places
