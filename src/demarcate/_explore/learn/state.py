"""The playground's settings, which live in its address."""

import json
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import asdict, dataclass, replace
from typing import Any
from urllib.parse import urlencode

import numpy as np

from demarcate._explore.learn.samples import MOST_CLASSES, TITLES
from demarcate._geometry.hyperplane import Hyperplane

MODES = ("Line", "Perceptron", "Network")
LINE, PERCEPTRON, NETWORK = range(3)
ACTIVATIONS = ("sigmoid", "tanh", "relu", "step", "identity")
MOST_UNITS, MOST_POINTS, MOST_STEPS, LESSONS = 8, 200, 500, 6
ANGLE, OFFSET, STEEPNESS, WEIGHT = range(4)

Unit = tuple[float, ...]
"""The angle of the normal in degrees, the offset along it, the length of w, and the unit's weight."""


@dataclass(frozen=True)
class State:
    """`positive` is the class that counts as +1, and `points` are drawn ones, each (x, y, class).

    Of the sample's own rows, some are `moved`, each (row, x, y), and some `removed`. An `upload` is the name of a file
    that takes the place of `data`, and `columns` are its two axes and its classes.
    """

    data: str = "blobs"
    seed: int = 0
    positive: int = 1
    points: tuple[tuple[float, ...], ...] = ()
    moved: tuple[tuple[float, ...], ...] = ()
    removed: tuple[int, ...] = ()
    upload: str = ""
    columns: tuple[str, ...] = ()
    mode: int = LINE
    line: Unit = (160.0, 0.5, 1.0, 1.0)
    step: int = 0
    units: tuple[Unit, ...] = ((20.0, -0.5, 3.0, 1.5), (110.0, 0.0, 3.0, 1.0))
    unit: int = 0
    bias: float = -1.5
    activation: str = "sigmoid"
    evidence: int = 0
    lesson: int = 0

    @property
    def in_hand(self) -> Unit:
        """The line or the unit that sliders and handles move."""
        return self.units[self.unit] if self.mode == NETWORK else self.line

    def reshaped(self, fields: Mapping[int, float]) -> dict[str, Any]:
        """The change that sets these fields of what is in hand."""
        new = tuple(round(float(fields[n]), 3) if n in fields else old for n, old in enumerate(self.in_hand))
        if self.mode != NETWORK:
            return {"line": new}
        return {"units": (*self.units[: self.unit], new, *self.units[self.unit + 1 :])}

    def to_query(self) -> str:
        changed = {
            name: value for name, value in asdict(self).items() if value != getattr(State, name) or name == "seed"
        }
        return urlencode(
            {
                name: value if isinstance(value, str) else json.dumps(value, separators=(",", ":"))
                for name, value in changed.items()
            }
        )

    @classmethod
    def from_query(cls, arguments: Mapping[str, list[bytes]]) -> "State":
        """A setting that makes no sense keeps its default."""
        state = cls()
        for name, read in _READERS.items():
            with suppress(LookupError, TypeError, ValueError, OverflowError, RecursionError):
                state = replace(state, **{name: read(arguments[name][0].decode())})
        return replace(state, unit=min(state.unit, len(state.units) - 1))


def hyperplane_of(unit: Unit) -> Hyperplane:
    normal = np.array([np.cos(np.radians(unit[ANGLE])), np.sin(np.radians(unit[ANGLE]))]).round(12)
    return Hyperplane(unit[STEEPNESS] * normal, -unit[STEEPNESS] * unit[OFFSET])


def unit_of(plane: Hyperplane, weight: float) -> Unit:
    if not plane.w.any():
        return (0.0, 0.0, 0.0, weight)
    angle = np.degrees(np.arctan2(plane.w[1], plane.w[0])) % 360
    return tuple(float(f"{value:.6g}") for value in (angle, plane.offset, np.hypot(*plane.w), weight))


def _among(choices: Any, kind: Callable[[str], Any] = int) -> Callable[[str], Any]:
    return lambda text: choices[choices.index(kind(text))]


def _numbers(text: str, width: int, most: int) -> tuple[tuple[float, ...], ...]:
    values = np.array(json.loads(text), dtype=float).reshape(-1, width)
    if not 0 < len(values) <= most or not (np.abs(values) < 1e9).all():
        raise ValueError(text)
    return tuple(map(tuple, values.tolist()))


def _three_names(text: str) -> tuple[str, ...]:
    across, up, classes = map(str, json.loads(text))
    return across, up, classes


_READERS: dict[str, Callable[[str], Any]] = {
    "data": _among(list(TITLES), str),
    "seed": _among(range(10**6)),
    "positive": _among(range(MOST_CLASSES)),
    "points": lambda text: tuple(point for point in _numbers(text, 3, MOST_POINTS) if point[2] in range(MOST_CLASSES)),
    "moved": lambda text: _numbers(text, 3, MOST_POINTS),
    "removed": lambda text: tuple(int(row) for (row,) in _numbers(text, 1, MOST_POINTS)),
    "upload": str,
    "columns": _three_names,
    "mode": _among(range(len(MODES))),
    "line": lambda text: _numbers(text, 4, 1)[0],
    "step": _among(range(MOST_STEPS + 1)),
    "units": lambda text: _numbers(text, 4, MOST_UNITS),
    "unit": _among(range(MOST_UNITS)),
    "bias": lambda text: _numbers(text, 1, 1)[0][0],
    "activation": _among(ACTIVATIONS, str),
    "evidence": _among(range(2)),
    "lesson": _among(range(LESSONS)),
}
