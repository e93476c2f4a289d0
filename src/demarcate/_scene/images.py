"""Rows that are images: telling that they are, and an image beside its nearest point of another class."""

import math
from dataclasses import dataclass

import numpy as np

from demarcate._errors import InputError
from demarcate._tables.table import Table
from demarcate._types import Array

_CHANNELS = (1, 3, 4)
_FEWEST_FLATTENED = 64
_MOST_EXAMINED = 200
_SMOOTH = 0.9
"""In a picture, a pixel differs from the one below it by less than this share of what any two pixels do."""
_MOST_UNEVEN = 2.5
"""A series that is cut into lines is smooth too, but far smoother along them than across."""


@dataclass(frozen=True)
class ImageLayout:
    height: int
    width: int
    channels: int = 1
    channels_first: bool = False

    @classmethod
    def of_shape(cls, shape: tuple[int, ...]) -> "ImageLayout | None":
        if len(shape) == 2:
            return cls(*shape)
        if len(shape) == 3 and shape[0] in _CHANNELS and (shape[2] not in _CHANNELS or shape[0] < shape[2]):
            return cls(shape[1], shape[2], shape[0], channels_first=True)
        return cls(shape[0], shape[1], shape[2]) if len(shape) == 3 and shape[2] in _CHANNELS else None

    def images(self, values: Array) -> Array:
        """Rows as (rows, height, width, channels)."""
        if self.channels_first:
            return values.reshape(-1, self.channels, self.height, self.width).transpose(0, 2, 3, 1)
        return values.reshape(-1, self.height, self.width, self.channels)


def image_layout(table: Table, given: bool | tuple[int, ...] | None = None) -> ImageLayout | None:
    """`given` is the shape of a row, True if rows are images of a shape to be found, or False if they are none."""
    if given is False:
        return None
    if given is None or given is True:
        shape = table.schema.row_shape
        layout = ImageLayout.of_shape(shape) if shape else _flattened(table, given is True)
    else:
        layout = ImageLayout.of_shape(tuple(given)) if math.prod(given) == len(table.schema) else None
    if layout is None and given is not None:
        raise InputError(
            f"image={given!r} does not fit rows of {len(table.schema):,} values. Give a row's shape: (height, width), "
            "with 1, 3 or 4 channels before or after if it has any."
        )
    return layout


def shown_pixels(image: Array, low: float, high: float) -> Array:
    """RGB from 0 to 1. A fourth channel is left out, and a gap is black."""
    shares = np.clip(np.nan_to_num((image[..., :3] - low) / ((high - low) or 1.0)), 0, 1)
    return np.broadcast_to(shares, (*shares.shape[:2], 3))


def largest_change(original: Array, changed: Array) -> Array:
    """For each pixel, the change of the channel that changes most."""
    change = np.nan_to_num(changed - original)
    return np.take_along_axis(change, np.abs(change).argmax(axis=-1, keepdims=True), axis=-1)[..., 0]


def _flattened(table: Table, surely: bool) -> ImageLayout | None:
    """The square layout in which the rows are smoothest, if they are as smooth in it as pictures are."""
    width, layouts = len(table.schema), []
    if not table.schema.numeric or (width < _FEWEST_FLATTENED and not surely):
        return None
    for channels, first in ((1, False), (3, False), (3, True)):
        if channels * (side := math.isqrt(width // channels)) ** 2 == width and side > 1:
            layouts.append(ImageLayout(side, side, channels, first))
    if not layouts:
        return None
    values = np.nan_to_num(table.values[table.sample(_MOST_EXAMINED)], posinf=0, neginf=0)
    steps = {each: [np.abs(np.diff(each.images(values), axis=axis)).mean() for axis in (1, 2)] for each in layouts}
    best = min(layouts, key=lambda layout: sum(steps[layout]))
    (down, across), any_two = steps[best], np.abs(np.diff(np.random.default_rng(0).permuted(values, axis=1))).mean()
    return best if surely or (down < _SMOOTH * any_two and down < _MOST_UNEVEN * across) else None
