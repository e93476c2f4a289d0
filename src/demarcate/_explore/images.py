"""Rows that are images, as a page takes them."""

import base64
import io

import numpy as np
from PIL import Image

from demarcate._scene.images import image_layout, shown_pixels
from demarcate._tables.table import Table
from demarcate._types import Array

_MOST_EXAMINED = 2000


def opaque_bytes(pixels: Array) -> Array:
    """RGBA from 0 to 255, for RGB from 0 to 1."""
    return np.asarray(np.rint(255 * np.dstack([pixels, np.ones(pixels.shape[:2])])), dtype=np.uint8)


def image_tag(table: Table, values: Array, name: str) -> str:
    """One row in the table's range from black to white, or nothing if its rows are no images. `name` is markup."""
    if (layout := image_layout(table)) is None:
        return ""
    known = np.ma.masked_invalid(table.values[table.sample(_MOST_EXAMINED)])
    pixels = shown_pixels(layout.images(values)[0], known.min(), known.max())
    Image.fromarray(opaque_bytes(pixels)).save(file := io.BytesIO(), "png")
    return f'<img class="pixels" alt="{name}" src="data:image/png;base64,{base64.b64encode(file.getvalue()).decode()}">'
