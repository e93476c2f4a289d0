"""Windows: arrays with a row of (low, high) for each axis."""

import numpy as np
import shapely

from demarcate._types import Array


def from_shares(window: Array, shares: Array) -> Array:
    """Coordinates from shares of the window, with its edges exact."""
    low, high = window.T
    return np.where(shares == 1, high, low + shares * (high - low))


def to_shares(window: Array, coordinates: Array) -> Array:
    low, high = window.T
    return (coordinates - low) / (high - low)


def half_plane(window: Array, line: Array) -> tuple[Array, Array]:
    """The outline of the window's part where a·x + b·y + c > 0, and the ends of that line within the window."""
    box, normal = shapely.box(*window.T.ravel()), line[:2]
    if not normal.any():
        return shapely.get_coordinates(box if line[2] > 0 else None), np.empty((0, 2))
    centre = window.mean(axis=1)
    foot = centre - (normal @ centre + line[2]) * normal / (normal @ normal)
    across = normal / np.hypot(*normal) * (np.ptp(window, axis=1).sum() + np.hypot(*(foot - centre)))
    along = np.array([-across[1], across[0]])
    side = shapely.Polygon([foot - along, foot + along, foot + along + 2 * across, foot - along + 2 * across])
    return shapely.get_coordinates(box & side), shapely.get_coordinates(
        box & shapely.LineString(side.exterior.coords[:2])
    )
