"""A picture that has been decided, and its rendering on Matplotlib axes."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from matplotlib.lines import Line2D

from demarcate._api.cells import Cells
from demarcate._draw import layout, overlays
from demarcate._draw.flat import comparison_entries, draw_flat, slants, tick_texts
from demarcate._draw.paths import add_path, line_path
from demarcate._draw.rows import legend_entries
from demarcate._draw.scene import Scene
from demarcate._draw.shades import Levels, Shading
from demarcate._draw.sheet import Picture
from demarcate._errors import InputError
from demarcate._forms.classifier import ScoreKind

_SIZES = {1: (5.6, 1.5), 2: (5.2, 4.2), 3: (5.2, 4.8)}
_PANEL_SHRINK = 0.75
_GUIDE: dict[str, Any] = {"linewidth": 1.5, "linestyle": "--"}


@dataclass(frozen=True)
class Options:
    shading: ScoreKind | None = None
    levels: Sequence[float] | float | None = None
    normal: bool | None = None
    cells: bool = False
    legend: bool = True
    caption: bool = True


@dataclass(frozen=True, eq=False)
class Guide:
    """Other regions in the same view, whose boundary is drawn dashed."""

    name: str
    colour: str
    regions: Any


class Panel:
    """One scene with its optional layers, all computed before anything is drawn."""

    def __init__(self, scene: Scene, title: str, options: Options, guides: Sequence[Guide] = ()) -> None:
        self.scene, self.title, self.options, self.guides = scene, title, options, guides
        result, self.caption = scene.result, list(scene.caption)
        self.cells = None
        if len(result.bounds) == 3 and (options.shading is not None or options.levels is not None):
            raise InputError("Shading and level curves need one or two features, not three.")
        self.shading = None if options.shading is None else Shading(scene, options.shading)
        self.levels = None if options.levels is None else Levels(scene, options.levels, options.shading)
        self.caption += [layer.note for layer in (self.shading, self.levels) if layer]
        if options.cells:
            self.cells = Cells(result.modelled, result.section)
            self.caption.append(f"Grey lines: {len(self.cells):,} linear pieces.")
        own_hyperplane = result.modelled.classifier.name == "Hyperplane" and scene.comparison is None
        self.normal = options.normal or (options.normal is None and own_hyperplane and result.hyperplane is not None)
        if self.normal:
            if result.hyperplane is None:
                raise InputError("normal=True needs a two-class linear model, on number columns.")
            equation = result.hyperplane.equation(result.features, bounds=result.bounds, rows=scene.marks.places)
            self.caption.insert(0, f"{'Boundary: ' + equation if result.hyperplane.w.any() else 'N' + equation[1:]}.")
            self.caption[1:1] = ["There a duration is in days, and a date in days since 1970."] * bool(scene.times)

    def draw(self, ax: Any) -> dict[str, Any]:
        if len(self.scene.result.bounds) == 3:
            from demarcate._draw.solid import draw_solid

            artists = draw_solid(ax, self.scene)
        else:
            artists = draw_flat(ax, self.scene)
        artists["shading_"] = self.shading and overlays.draw_shading(ax, self.scene, self.shading, artists["fills_"])
        artists["levels_"] = self.levels and overlays.draw_levels(ax, self.scene, self.levels)
        artists["cells_"] = None if self.cells is None else overlays.draw_cells(ax, self.cells)
        artists["normal_"] = overlays.draw_normal(ax, self.scene.result) if self.normal else None
        for guide in self.guides:
            add_path(
                ax, line_path(guide.regions.boundaries.values()), fill=False, color=guide.colour, zorder=4.2, **_GUIDE
            )
        if self.title:
            layout.add_title(ax, self.title)
        return artists


class Display(Picture):
    """What `plot` returns. With several panels, each attribute but `figure_` and `legend_` has one entry a panel.

    Attributes
    ----------
    figure_, ax_ : Matplotlib's figure and axes
    regions_ : the Regions, or for three features the Surfaces
    fills_, rows_ : for each class its patch, and its markers
    boundary_, errors_, highlights_, shading_, levels_, cells_, normal_, legend_, caption_ : an artist or None
    """

    regions_: Any

    def __init__(self, panels: list[Panel], several: bool) -> None:
        self._panels, self._several = panels, several
        self.regions_ = self._gathered([panel.scene.result for panel in panels])

    def plot(self, ax: Any = None) -> "Display":
        """Draw, or draw again, on `ax` or on a new figure."""
        panels, options = self._panels, self._panels[0].options
        scenes = [panel.scene for panel in panels]
        dim = len(scenes[0].result.bounds)
        entries = legend_entries(scenes) + (comparison_entries(scenes[0]) if scenes[0].comparison else [])
        entries += [(Line2D([], [], color=guide.colour, **_GUIDE), guide.name) for guide in panels[0].guides]
        slanted = [name for scene in scenes if slants(scene.band_names) for name in scene.band_names[0]]
        clock = any(":" in text for scene in scenes if 0 in scene.times for text in tick_texts(scene, 0))
        axes = self._lay_out(
            ax,
            self._panel_size(dim),
            entries if options.legend else [],
            [panel.caption if options.caption else [] for panel in panels],
            several=self._several,
            solid=dim == 3,
            left=_left_margin(scenes),
            drop=0.57 * layout.text_width([*map(layout.shortened, slanted)]) + 0.15 * clock - (0.3 if dim == 3 else 0),
        )
        drawn = [panel.draw(each) for panel, each in zip(panels, axes, strict=True)]
        for name in drawn[0]:
            setattr(self, name, self._gathered([artists[name] for artists in drawn]))
        return self

    def _panel_size(self, dim: int) -> tuple[float, float]:
        width, height = _SIZES[dim]
        shrink = _PANEL_SHRINK if self._several else 1.0
        lanes = len(self._panels[0].scene.styles)
        return width * shrink, min(max(height, 0.27 * lanes), 5.0) if dim == 1 else height * shrink

    def _gathered(self, values: list[Any]) -> Any:
        return values if self._several else values[0]


def _left_margin(scenes: list[Scene]) -> float:
    if len(scenes[0].result.bounds) != 2:
        return 0.4
    return 0.44 + layout.text_width([text for scene in scenes for text in tick_texts(scene, 1)])
