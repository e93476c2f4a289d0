"""Panels with a shared legend and a caption each, on a new figure or on the user's axes."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from demarcate._draw import layout
from demarcate._draw.render import legend_handle
from demarcate._errors import InputError
from demarcate._scene.captions import shortened
from demarcate._scene.scene import Key


class Picture:
    """A drawn figure.

    Attributes
    ----------
    figure_, ax_ : Matplotlib's figure and axes; with several panels, an array of axes
    legend_, caption_ : artists or None; with several panels, a list of captions
    """

    figure_: Any
    ax_: Any
    legend_: Any
    caption_: Any

    def __init__(self, *, several: bool = False, columns: int | None = None, detached: bool = False) -> None:
        """A `detached` figure stays unknown to pyplot, as one made on a thread must."""
        self._several, self._columns, self._detached = several, columns, detached

    def save(self, path: Any, dpi: float = 150) -> None:
        """Save the figure. The format follows the file's ending, and SVG and PDF stay vector."""
        self.figure_.savefig(path, dpi=dpi)

    def lay_out(
        self,
        ax: Any,
        size: tuple[float, float],
        keys: Sequence[Key],
        captions: Sequence[Sequence[str]],
        *,
        solid: bool = False,
        left: float = layout.LEFT,
        drop: float = 0.0,
    ) -> list[Any]:
        """Make the axes, or make room in `ax`. `drop` is extra room for tick labels under each panel."""
        axes = None if ax is None else checked_axes(ax, len(captions), solid)
        across = self._columns or layout.panels_across(len(captions))
        width, height = size if axes is None else layout.axes_size(axes[0])
        names, box = [shortened(key.name) for key in keys], layout.LegendBox()
        if names:
            box = layout.LegendBox.beside(names, height, 0.55 if solid else 0.12)
            if axes is not None and box.width > 0.4 * width:
                box = layout.LegendBox.beneath(names, width, drop)
        reach = width + box.width - 0.2 if axes is None and len(captions) == 1 else width
        wrapped = [layout.wrap(sentences, reach) for sentences in captions]
        margins = layout.Margins(left, box.width, layout.caption_height(max(map(len, wrapped))) + drop + box.height)
        if axes is None:
            axes = layout.grid_of_axes(len(captions), across, size, margins, solid, self._detached)
            for each in [] if solid else axes:
                layout.pin_names(each, left, drop)
        elif names or any(wrapped):
            for each in axes:
                layout.make_room(each, margins if each is axes[-1] else layout.Margins(left, 0, margins.below))
        texts = [
            layout.add_caption(each, own, drop + box.height) if own else None
            for each, own in zip(axes, wrapped, strict=True)
        ]
        keeper = axes[-1] if ax is not None else axes[across - 1]
        self.legend_ = layout.add_legend(keeper, [*map(legend_handle, keys)], names, box) if keys else None
        self.figure_ = axes[0].figure
        self.ax_, self.caption_ = self._gathered(np.array(axes)), self._gathered(texts)
        return axes

    def _gathered(self, values: Any) -> Any:
        return values if self._several else values[0]


def checked_axes(ax: Any, count: int, solid: bool) -> list[Any]:
    axes = list(np.ravel(ax))
    if len(axes) != count:
        raise InputError(f"There are {count} panels to draw, but ax holds {len(axes)} axes.")
    if any((each.name == "3d") != solid for each in axes):
        raise InputError('Three features need axes with projection="3d", and fewer need ordinary axes.')
    return axes
