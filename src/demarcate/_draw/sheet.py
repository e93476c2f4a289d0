"""Panels with a shared legend and a caption each, on a new figure or on the user's axes."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from demarcate._draw import layout
from demarcate._errors import InputError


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
    _detached = False  # whether a new figure stays unknown to pyplot, as one made on a thread must

    def save(self, path: Any, dpi: float = 150) -> None:
        """Save the figure. The format follows the file's ending, and SVG and PDF stay vector."""
        self.figure_.savefig(path, dpi=dpi)

    def _lay_out(
        self,
        ax: Any,
        size: tuple[float, float],
        entries: Sequence[tuple[Any, str]],
        captions: Sequence[Sequence[str]],
        *,
        several: bool = False,
        solid: bool = False,
        left: float = layout.LEFT,
        drop: float = 0.0,
    ) -> list[Any]:
        """Make the axes, or make room in `ax`. `drop` is extra room for tick labels under each panel."""
        axes = None if ax is None else _checked(ax, len(captions), solid)
        width, height = size if axes is None else layout.axes_size(axes[0])
        names, box = [name for _, name in entries], layout.LegendBox()
        if names:
            box = layout.LegendBox.beside(names, height, 0.55 if solid else 0.12)
            if axes is not None and box.width > 0.4 * width:
                box = layout.LegendBox.beneath(names, width, drop)
        reach = width + box.width - 0.2 if axes is None and len(captions) == 1 else width
        wrapped = [layout.wrap(sentences, reach) for sentences in captions]
        margins = layout.Margins(left, box.width, layout.caption_height(max(map(len, wrapped))) + drop + box.height)
        if axes is None:
            axes = layout.grid_of_axes(len(captions), size, margins, solid, self._detached)
            for each in [] if solid else axes:
                layout.pin_names(each, left, drop)
        elif names or any(wrapped):
            for each in axes:
                layout.make_room(each, margins if each is axes[-1] else layout.Margins(left, 0, margins.below))
        texts = [
            layout.add_caption(each, own, drop + box.height) if own else None
            for each, own in zip(axes, wrapped, strict=True)
        ]
        keeper = axes[-1] if ax is not None else axes[layout.panels_across(len(axes)) - 1]
        self.legend_ = layout.add_legend(keeper, entries, box) if entries else None
        self.figure_ = axes[0].figure
        self.ax_, self.caption_ = (np.array(axes), texts) if several else (axes[0], texts[0])
        return axes


def _checked(ax: Any, count: int, solid: bool) -> list[Any]:
    axes = list(np.ravel(ax))
    if len(axes) != count:
        raise InputError(f"There are {count} panels to draw, but ax holds {len(axes)} axes.")
    if any((each.name == "3d") != solid for each in axes):
        raise InputError('Three features need axes with projection="3d", and fewer need ordinary axes.')
    return axes
