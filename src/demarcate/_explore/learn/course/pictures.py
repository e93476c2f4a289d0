"""The lessons' small pictures, as SVG. The library works out their regions and boundaries."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from math import ceil, floor
from typing import Any

import numpy as np
import shapely
from numpy.typing import ArrayLike

from demarcate._api.regions import regions
from demarcate._explore.learn.course.answers import spelled
from demarcate._explore.widgets import escape
from demarcate._geometry.hyperplane import Hyperplane
from demarcate._geometry.window import half_plane
from demarcate._learn.combination import ACTIVATIONS, combine
from demarcate._scene import palette
from demarcate._types import Array

_WIDTH, _MOST_HEIGHT, _BORDER, _RADIUS = 290, 230, 30, 5
_STYLES = palette.styles_for([-1, 1])
_TRIANGLE, _ARROWHEAD = np.array([[0, -1.2], [1.1, 0.8], [-1.1, 0.8]]), np.array([-9 - 4j, 0, -9 + 4j])
_CURVES = {"sigmoid": lambda z: ACTIVATIONS["sigmoid"].function(z, 1), "valley": lambda v: (v - 3) ** 2}

Floats = Sequence[float]


@dataclass(frozen=True)
class Picture:
    """A line is (w₁, w₂, b), a segment or an arrow (x₁, x₂) twice, and a label (x₁, x₂, words).

    The regions are those of the `boundary`, or of a `network` given as the arguments of `combine`.
    Circles are points of class −1, and triangles of class +1. A `graph` has axes of unlike scales.
    """

    alt: str
    window: Sequence[Floats]
    axes: Sequence[str] = ("x₁", "x₂")
    boundary: Floats | None = None
    network: Mapping[str, Any] | None = None
    graph: str | None = None
    dashed: Sequence[Floats] = ()
    segments: Sequence[Floats] = ()
    arrows: Sequence[Floats] = ()
    circles: Sequence[Floats] = ()
    triangles: Sequence[Floats] = ()
    dots: Sequence[Floats] = ()
    labels: Sequence[tuple[float, float, str]] = ()

    @property
    def model(self) -> Any:
        if self.network:
            units = [Hyperplane(unit[:2], unit[2]) for unit in self.network["units"]]
            return combine(**{**self.network, "units": units})
        return self.boundary and Hyperplane(self.boundary[:2], self.boundary[2])

    def svg(self) -> str:
        width, height = self._size + 2 * _BORDER
        parts = [*self._regions(), *self._axes(), *self._lines(), *self._points()]
        parts += [_text(self._pixels(place)[0], words, "note") for *place, words in self.labels]
        return (
            f'<svg class="sketch" role="img" aria-label="{escape(self.alt)}" viewBox="0 0 {width:.0f} {height:.0f}" '
            f'width="{width:.0f}">{"".join(parts)}</svg>'
        )

    @property
    def _size(self) -> Array:
        spans = np.ptp(self.window, axis=1)
        return np.array([_WIDTH, 140]) if self.graph else spans * min([_WIDTH, _MOST_HEIGHT] / spans)

    def _pixels(self, places: Any) -> Array:
        (left, right), (bottom, top) = self.window
        return (np.reshape(places, (-1, 2)) - [left, top]) / [right - left, bottom - top] * self._size + _BORDER

    def _stroke(self, places: ArrayLike, kind: str) -> str:
        return f'<path class="{kind}" d="{_path(self._pixels(places))}"/>'

    def _regions(self) -> Iterator[str]:
        if not self.model:
            return
        found: Any = regions(self.model, bounds=self.window)
        for label, area in found.polygons.items():
            rings = shapely.get_rings(shapely.get_parts(area))
            outline = "".join(_path(self._pixels(shapely.get_coordinates(ring))) for ring in rings)
            yield f'<path d="{outline}" fill="{_STYLES[label].colour}" fill-opacity="0.2" fill-rule="evenodd"/>'
        for line in shapely.get_parts([*found.boundaries.values()]):
            yield self._stroke(shapely.get_coordinates(line), "boundary")

    def _axes(self) -> Iterator[str]:
        """With one name there is only a number line."""
        for axis, name in enumerate(self.axes):
            (low, high), across = self.window[axis], self.window[1 - axis]
            for tick in range(ceil(low), floor(high) + 1):
                ends = np.array([[tick, across[0]], [tick, across[1]]])[:, :: 1 - 2 * axis]
                yield self._stroke(ends, "grid" if tick else "axis")
                yield _text(self._pixels(ends)[0] + [(0, 11), (-12, 0)][axis], spelled(tick), "tick")
            corner = self._size[0] + _BORDER, self._size[1] + _BORDER + 22
            yield _text([corner, (_BORDER, _BORDER - 12)][axis], name, ["across", "up"][axis])

    def _lines(self) -> Iterator[str]:
        if self.graph:
            across = np.linspace(self.window[0][0], self.window[0][1], 80)
            yield self._stroke(np.column_stack([across, _CURVES[self.graph](across)]), "boundary")
        for line in [*self.dashed, *(self.network["units"] if self.network else ())]:
            yield self._stroke(half_plane(np.array(self.window), np.array(line))[1], "dashed")
        for ends in [*self.segments, *self.arrows]:
            yield self._stroke(ends, "pointer")
        for ends in self.arrows:
            tail, head = self._pixels(ends) @ [1, 1j]
            barbs = head + _ARROWHEAD * (head - tail) / abs(head - tail)
            yield f'<path class="pointer" d="{_path(np.column_stack([barbs.real, barbs.imag]))}"/>'

    def _points(self) -> Iterator[str]:
        for places, colour in ((self.circles, _STYLES[-1].colour), (self.dots, palette.INK)):
            for x, y in self._pixels(places):
                yield f'<circle cx="{x:.1f}" cy="{y:.1f}" r="{_RADIUS}" fill="{colour}"/>'
        for centre in self._pixels(self.triangles):
            yield f'<path d="{_path(centre + _RADIUS * _TRIANGLE)}" fill="{_STYLES[1].colour}"/>'


def _path(pixels: Array) -> str:
    return "M" + " ".join(f"{x:.1f},{y:.1f}" for x, y in pixels)


def _text(pixel: Any, words: str, kind: str) -> str:
    return f'<text class="{kind}" x="{pixel[0]:.1f}" y="{pixel[1]:.1f}">{escape(words)}</text>'
