"""A picture that has been decided, and its rendering on Matplotlib axes."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from demarcate._api.cells import Cells
from demarcate._draw import layout, overlays
from demarcate._draw.flat import comparison_entries, draw_flat, slants
from demarcate._draw.rows import legend_entries
from demarcate._draw.scene import Scene
from demarcate._errors import InputError
from demarcate._forms.classifier import ScoreKind

_SIZES = {1: (5.6, 1.5), 2: (5.2, 4.2), 3: (5.2, 4.8)}
_PANEL_SHRINK = 0.75


@dataclass(frozen=True)
class Options:
    shading: ScoreKind | None = None
    levels: Sequence[float] | float | None = None
    normal: bool | None = None
    cells: bool = False
    legend: bool = True
    caption: bool = True


class Panel:
    """One scene with its optional layers, all computed before anything is drawn."""

    def __init__(self, scene: Scene, title: str, options: Options) -> None:
        self.scene, self.title, self.options = scene, title, options
        result, self.caption = scene.result, list(scene.caption)
        self.field = self.cells = None
        if options.shading is not None or options.levels is not None:
            if len(result.bounds) == 3:
                raise InputError("Shading and level curves need one or two features, not three.")
            self.field = overlays.ScoreField(scene, options.shading)
            self.caption += [self.field.shading_note()] if options.shading else []
            self.caption += [self.field.levels_note()] if options.levels is not None else []
        if options.cells:
            self.cells = Cells(result._problem, result._slice)
            self.caption.append(f"Grey lines: {len(self.cells):,} linear pieces.")
        own_hyperplane = result._problem.classifier.name == "Hyperplane" and scene.comparison is None
        self.normal = options.normal or (options.normal is None and own_hyperplane and result.hyperplane is not None)
        if self.normal:
            if result.hyperplane is None:
                raise InputError("normal=True needs a two-class linear model, on number columns.")
            equation = result.hyperplane.equation(result.features)
            self.caption.insert(0, f"{'Boundary: ' + equation if result.hyperplane.w.any() else 'N' + equation[1:]}.")

    def draw(self, ax: Any) -> dict[str, Any]:
        if len(self.scene.result.bounds) == 3:
            from demarcate._draw.solid import draw_solid

            artists = draw_solid(ax, self.scene)
        else:
            artists = draw_flat(ax, self.scene)
        field, options = self.field, self.options
        artists["shading_"] = (
            field and options.shading and overlays.draw_shading(ax, self.scene, field, artists["fills_"])
        )
        artists["levels_"] = (
            overlays.draw_levels(ax, field, options.levels) if field and options.levels is not None else None
        )
        artists["cells_"] = None if self.cells is None else overlays.draw_cells(ax, self.cells)
        artists["normal_"] = overlays.draw_normal(ax, self.scene.result) if self.normal else None
        if self.title:
            layout.add_title(ax, self.title)
        return artists


class Display:
    """What `plot` returns. With several panels, each attribute but `figure_` and `legend_` has one entry a panel.

    Attributes
    ----------
    figure_, ax_ : Matplotlib's figure and axes
    regions_ : the Regions, or for three features the Surfaces
    fills_, rows_ : for each class its patch, and its markers
    boundary_, errors_, highlights_, shading_, levels_, cells_, normal_, legend_, caption_ : an artist or None
    """

    figure_: Any
    ax_: Any
    regions_: Any
    legend_: Any

    def __init__(self, panels: list[Panel], several: bool) -> None:
        self._panels, self._several = panels, several
        self.regions_ = self._gathered([panel.scene.result for panel in panels])

    def plot(self, ax: Any = None) -> "Display":
        """Draw, or draw again, on `ax` or on a new figure."""
        panels, options = self._panels, self._panels[0].options
        scenes = [panel.scene for panel in panels]
        dim = len(scenes[0].result.bounds)
        entries = legend_entries(scenes) + (comparison_entries(scenes[0]) if scenes[0].comparison else [])
        entries = entries if options.legend else []
        axes = None if ax is None else self._checked_axes(ax, dim)
        width, height = self._panel_size(dim) if axes is None else layout.axes_size(axes[0])
        slanted = [name for scene in scenes if slants(scene.band_names) for name in scene.band_names[0]]
        drop = 0.57 * layout.text_width([*map(layout.shortened, slanted)]) - (0.3 if dim == 3 else 0)
        names, box = [name for _, name in entries], layout.LegendBox()
        if names:
            box = layout.LegendBox.beside(names, height, 0.55 if dim == 3 else 0.12)
            if axes is not None and box.width > 0.3 * width:
                box = layout.LegendBox.beneath(names, width, drop)
        reach = width + box.width - 0.2 if axes is None and not self._several else width
        captions = [layout.wrap(panel.caption, reach) if options.caption else [] for panel in panels]
        below = layout.caption_height(max(map(len, captions))) + drop + box.height
        if axes is None:
            margins = layout.Margins(_left_margin(scenes), box.width, below)
            axes = layout.grid_of_axes(len(panels), (width, height), margins, dim == 3)
        elif entries or options.caption:
            for each in axes:
                layout.make_room(each, box.width if each is axes[-1] else 0, below)

        drawn = [panel.draw(each) for panel, each in zip(panels, axes, strict=True)]
        for artists, each, lines in zip(drawn, axes, captions, strict=True):
            artists["caption_"] = layout.add_caption(each, lines, drop + box.height) if lines else None
        for name in drawn[0]:
            setattr(self, name, self._gathered([artists[name] for artists in drawn]))
        keeper = axes[-1] if ax is not None else axes[layout.panels_across(len(axes)) - 1]
        self.legend_ = layout.add_legend(keeper, entries, box) if entries else None
        self.figure_, self.ax_ = axes[0].figure, np.array(axes) if self._several else axes[0]
        return self

    def save(self, path: Any, dpi: float = 150) -> None:
        """Save the figure. The format follows the file's ending, and SVG and PDF stay vector."""
        self.figure_.savefig(path, dpi=dpi)

    def _panel_size(self, dim: int) -> tuple[float, float]:
        width, height = _SIZES[dim]
        shrink = _PANEL_SHRINK if self._several else 1.0
        lanes = len(self._panels[0].scene.styles)
        return width * shrink, min(max(height, 0.27 * lanes), 5.0) if dim == 1 else height * shrink

    def _gathered(self, values: list[Any]) -> Any:
        return values if self._several else values[0]

    def _checked_axes(self, ax: Any, dim: int) -> list[Any]:
        axes = list(np.ravel(ax))
        if len(axes) != len(self._panels):
            raise InputError(f"There are {len(self._panels)} panels to draw, but ax holds {len(axes)} axes.")
        if any((each.name == "3d") != (dim == 3) for each in axes):
            raise InputError('Three features need axes with projection="3d", and fewer need ordinary axes.')
        return axes


def _left_margin(scenes: list[Scene]) -> float:
    if len(scenes[0].result.bounds) != 2:
        return 0.4
    names = [layout.shortened(name) for scene in scenes for name in scene.band_names.get(1, [])]
    return 0.42 + max(layout.text_width(names), 0.52)
