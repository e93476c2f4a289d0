"""A picture as plain data. A renderer draws these parts, and decides only what depends on the size of its page.

Places are in the view's coordinates, and widths and sizes in points. Colours are those of the palette, which a
renderer may exchange for those of its own style.
"""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Literal

from demarcate._scene.outlines import Runs
from demarcate._scene.palette import Fill, Marker, Pen, Style
from demarcate._scene.shades import Levels, Shading
from demarcate._tables.columns import Column
from demarcate._types import Array, Label


@dataclass(frozen=True, eq=False)
class Axis:
    """`column` is the one whose values the axis gives, if any. A strip's height and a map's axes are not shown."""

    name: str
    bounds: tuple[float, float]
    column: Column | None = None
    shown: bool = True
    log: bool = False

    @property
    def bands(self) -> list[str]:
        """The names of its categories, which lie at 0, 1, …"""
        return [*map(str, self.column.categories or ())] if self.column else []

    @property
    def times(self) -> Column | None:
        """Its column, if that holds dates or durations."""
        return self.column if self.column and self.column.kind in ("date", "duration") else None


@dataclass(frozen=True, eq=False)
class Area:
    """A class's region has that class's `label`."""

    role: Literal["region", "disagreement", "hull"]
    rings: Runs
    fill: Fill
    label: Label | None = None


@dataclass(frozen=True, eq=False)
class Lines:
    role: Literal["cells", "boundary", "guide"]
    runs: Runs
    pen: Pen


@dataclass(frozen=True, eq=False)
class Faces:
    """Convex polygons in three dimensions, each with the two `colours` that it parts and its `light`.

    Small ones have no `outline`."""

    polygons: list[Array]
    colours: list[tuple[str, str]]
    light: Array
    outline: Pen | None
    azimuth: float


@dataclass(frozen=True, eq=False)
class ClassRows:
    """The rows of one class. `rows` are their positions in X, and those that are `hollow` take the other marker."""

    label: Label | None
    rows: Array
    places: Array
    marker: Marker
    hollow: Array
    hollow_marker: Marker


@dataclass(frozen=True, eq=False)
class Cues:
    """Markers over the rows."""

    role: Literal["error", "highlight", "support", "evidence", "handle"]
    places: Array
    marker: Marker


@dataclass(frozen=True, eq=False)
class Note:
    """Words at a place, or `offset` from it. A region's name has `room` around it, as a share of the window.

    A landmark describes a part of a map, in one or more lines. It is left out if it would cover an earlier one.
    """

    role: Literal["row", "highlight", "cut", "region", "landmark"]
    place: Array
    text: str
    offset: tuple[float, float] = (0.0, 0.0)
    room: float = 0.0


@dataclass(frozen=True, eq=False)
class Thumbnail:
    """The image that a place stands for, as RGB from 0 to 1. `size` is its longer side, as a share of the window."""

    place: Array
    pixels: Array
    size: float = 0.07


@dataclass(frozen=True, eq=False)
class Normal:
    """An arrow from a place on a boundary to the side that `w` points to."""

    foot: Array
    w: Array


@dataclass(frozen=True)
class Key:
    """An entry of the legend. With `any_shape`, it is the look of the marker that counts, and not its shape."""

    name: str
    fill: Fill | None = None
    pen: Pen | None = None
    marker: Marker | None = None
    any_shape: bool = False

    @property
    def is_class(self) -> bool:
        return self.fill is not None and self.fill.hatch is None


@dataclass(frozen=True, eq=False)
class Scene:
    """`axes` are two, or three with `faces` in place of areas and lines. An arrow is its tail and its head."""

    axes: Sequence[Axis]
    areas: Sequence[Area] = ()
    lines: Sequence[Lines] = ()
    faces: Faces | None = None
    shading: Shading | None = None
    levels: Levels | None = None
    rows: Sequence[ClassRows] = ()
    cues: Sequence[Cues] = ()
    arrows: Sequence[Array] = ()
    normal: Normal | None = None
    notes: Sequence[Note] = ()
    thumbnails: Sequence[Thumbnail] = ()
    styles: Mapping[Label, Style] = field(default_factory=dict)
    title: str = ""
    legend: Sequence[Key] = ()
    caption: Sequence[str] = ()

    @property
    def shape(self) -> Literal["strip", "flat", "solid"]:
        return "solid" if len(self.axes) == 3 else "strip" if self.axes[0].shown and not self.axes[1].shown else "flat"

    def adding(self, **parts: Iterable[object]) -> "Scene":
        """The same scene with more of these parts, after those that it has."""
        return replace(self, **{name: [*getattr(self, name), *more] for name, more in parts.items()})  # type: ignore[arg-type]


def shared_legend(scenes: Iterable[Scene]) -> list[Key]:
    """Each key once. A class has a marker if any of the scenes has rows of it."""
    keys: dict[tuple[object, ...], Key] = {}
    for key in (key for scene in scenes for key in scene.legend):
        identity = key.name, key.fill, key.pen
        if identity not in keys or key.marker:
            keys[identity] = key
    return list(keys.values())
