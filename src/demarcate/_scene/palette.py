"""The looks of a scene's parts, and a colour and a marker for each class."""

import colorsys
from collections.abc import Sequence
from dataclasses import dataclass

from demarcate._types import Label

INK = "#1f2328"
MUTED = "#59636e"
FAINT = "#b6bec7"
ACCENT = "#c2185b"
GREEN = "#116329"
GREY = "#8c959f"
WHITE = "#ffffff"

# Okabe and Ito's colours, then some of Paul Tol's: both sets stay apart under colour blindness.
_COLOURS = (
    *("#0072b2", "#e69f00", "#009e73", "#cc79a7", "#d55e00", "#56b4e9"),
    *("#332288", "#999933", "#882255", "#44aa99", "#777777", "#8c510a"),
)
_MARKERS = "o^sDvPX<>ph"
_TINT, _DEEP_TINT = 0.22, 0.36


@dataclass(frozen=True)
class Fill:
    """A `tint` below 1 mixes the colour with the background. `hatch` is the colour of slanted lines over it."""

    colour: str
    tint: float = 1.0
    opacity: float = 1.0
    hatch: str | None = None


@dataclass(frozen=True)
class Pen:
    colour: str
    width: float
    dashed: bool = False


@dataclass(frozen=True)
class Marker:
    """`shape` is one of Matplotlib's letters, and `size` a diameter."""

    shape: str
    size: float
    fill: str | None
    edge: str | None = None
    edge_width: float = 0.0
    alpha: float = 1.0

    @property
    def is_hollow(self) -> bool:
        return self.fill in (None, WHITE)

    @property
    def look(self) -> tuple[str | None, ...]:
        """What a key of the legend shares with the markers that it stands for."""
        return (self.shape, self.fill) if self.fill else (self.shape, None, self.edge)


MAIN_HANDLE, END_HANDLE = Marker("o", 9.5, ACCENT, ACCENT, 1.5), Marker("o", 8, WHITE, ACCENT, 1.5)
SECOND_BOUNDARY = Pen(INK, 1.1, dashed=True)


@dataclass(frozen=True)
class Style:
    """How a class looks."""

    name: str
    colour: str
    marker: str

    def fill(self, shaded: bool = False) -> Fill:
        """For its region. Shading lightens a fill, so that starts deeper."""
        return Fill(self.colour, _DEEP_TINT if shaded else _TINT)


NO_CLASS = Style("no label", MUTED, ".")


def unit_pen(position: int) -> Pen:
    """For one unit of a combination. The first two colours belong to the classes."""
    return Pen(colour(position + 2), 1.5, dashed=True)


def styles_for(labels: Sequence[Label]) -> dict[Label, Style]:
    """A class's style depends on its position alone, so it is the same in every view of a model."""
    return {label: Style(str(label), colour(n), _MARKERS[n % len(_MARKERS)]) for n, label in enumerate(labels)}


def marker_size(rows: int) -> float:
    """In points. Markers shrink as rows multiply, so that they leave the regions visible."""
    return min(max(5.5 * (250 / max(rows, 1)) ** 0.3, 2.0), 5.5)


def colour(position: int) -> str:
    if position < len(_COLOURS):
        return _COLOURS[position]
    golden_turns = position * 0.381966
    return _hex(colorsys.hls_to_rgb(golden_turns % 1, (0.3, 0.42, 0.54)[position % 3], 0.7))


def mixed(colour: str, background: str, strength: float) -> str:
    return _hex(
        [back + strength * (own - back) for own, back in zip(channels(colour), channels(background), strict=True)]
    )


def channels(colour: str) -> list[float]:
    """Red, green and blue, from 0 to 1."""
    return [channel / 255 for channel in bytes.fromhex(colour[1:])]


def _hex(rgb: Sequence[float]) -> str:
    return "#" + bytes(round(255 * channel) for channel in rgb).hex()
