"""A colour and a marker for each class."""

import colorsys
from collections.abc import Sequence
from dataclasses import dataclass

from demarcate._types import Label

INK = "#1f2328"
MUTED = "#59636e"
FAINT = "#b6bec7"
ACCENT = "#c2185b"

# Okabe and Ito's colours, then some of Paul Tol's: both sets stay apart under colour blindness.
_COLOURS = (
    *("#0072b2", "#e69f00", "#009e73", "#cc79a7", "#d55e00", "#56b4e9"),
    *("#332288", "#999933", "#882255", "#44aa99", "#777777", "#8c510a"),
)
_MARKERS = "o^sDvPX<>ph"
_TINT = 0.22


@dataclass(frozen=True)
class Style:
    name: str
    colour: str
    marker: str

    @property
    def pale(self) -> str:
        return self.tinted(_TINT)

    def tinted(self, strength: float) -> str:
        """The colour, mixed with white."""
        return _hex([1 - strength * (1 - channel / 255) for channel in bytes.fromhex(self.colour[1:])])


NO_CLASS = Style("no label", MUTED, ".")


def unit_colour(position: int) -> str:
    """The first two colours belong to the classes."""
    return colour(position + 2)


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


def _hex(channels: Sequence[float]) -> str:
    return "#" + bytes(round(255 * channel) for channel in channels).hex()
