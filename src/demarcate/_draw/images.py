"""Images with their nearest points of another class, and the differences, in Matplotlib."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from demarcate._draw import layout
from demarcate._draw.axes import style_axes
from demarcate._draw.sheet import Picture, checked_axes
from demarcate._draw.text import Ruler
from demarcate._draw.theme import Theme, small_points
from demarcate._scene.change import ImageChange

_ALONE, _AMONG_OTHERS = 2.2, 1.3
"""The side of an image, in inches, as are the next."""
_GAP = 0.15
_MOST_ACROSS = 10


def draw_image_changes(changes: Sequence[ImageChange], caption: Sequence[str], ax: Any) -> Picture:
    """One change runs across the figure, and several run down it, side by side."""
    picture, theme = Picture(several=True), Theme.of(None if ax is None else np.ravel(ax)[0])
    if ax is None:
        axes, lines = _new_axes(len(changes), caption)
    else:
        axes = np.reshape(checked_axes(ax, 3 * len(changes), solid=False), (3, -1)).T
        lines = Ruler(small_points()).wrap(" ".join(caption), 3 * layout.axes_size(axes[0, 0])[0])
    for change, own in zip(changes, axes, strict=True):
        reach = np.abs(change.difference).max() or 1.0
        own[0].imshow(change.original, interpolation="nearest")
        own[1].imshow(change.changed, interpolation="nearest")
        own[2].imshow(change.difference, cmap="RdBu_r", vmin=-reach, vmax=reach, interpolation="nearest")
        for each, title in zip(own, change.titles, strict=True):
            style_axes(each, theme)
            each.set(xticks=[], yticks=[])
            each.set_title(title, pad=4, y=1.0, **theme.text(small_points()))
    last = axes[0, 0] if len(changes) == 1 else axes[(len(changes) - 1) // _MOST_ACROSS * _MOST_ACROSS, 2]
    style = {"va": "top", "linespacing": 1.3, **theme.text(small_points(), theme.quiet)}
    picture.caption_ = last.annotate("\n".join(lines), (0, 0), (0, -8), "axes fraction", "offset points", **style)
    picture.figure_, picture.ax_, picture.legend_ = last.figure, axes[0] if len(changes) == 1 else axes.T, None
    return picture


def _new_axes(count: int, caption: Sequence[str]) -> tuple[Any, list[str]]:
    """Three axes for each change, and the caption's lines."""
    side = _ALONE if count == 1 else _AMONG_OTHERS
    slots = [(n % _MOST_ACROSS, n // _MOST_ACROSS * 3 + part) for n in range(count) for part in range(3)]
    slots = [(part, 0) for part in range(3)] if count == 1 else slots
    across, down = np.max(slots, axis=0) + 1
    width = max(across, 3) * (side + _GAP) + _GAP
    lines = Ruler(small_points()).wrap(" ".join(caption), width - 2 * _GAP)
    line = layout.line_height(small_points())
    step = side + 2 * line + 0.1
    height = down * step + line * len(lines) + 2 * _GAP
    figure = layout.new_figure(width, height, detached=False)
    corners = [(_GAP + x * (side + _GAP), height - (y + 1) * step) for x, y in slots]
    axes = [figure.add_axes((x / width, y / height, side / width, side / height)) for x, y in corners]
    return np.array(axes).reshape(count, 3), lines
