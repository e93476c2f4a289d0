"""Windows: arrays with a row of (low, high) for each axis."""

import numpy as np

from demarcate._types import Array


def from_shares(window: Array, shares: Array) -> Array:
    """Coordinates from shares of the window, with its edges exact."""
    low, high = window.T
    return np.where(shares == 1, high, low + shares * (high - low))


def to_shares(window: Array, coordinates: Array) -> Array:
    low, high = window.T
    return (coordinates - low) / (high - low)
