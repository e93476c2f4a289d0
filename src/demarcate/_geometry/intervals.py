"""Labelled intervals along a line, and bands of them side by side."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from demarcate._geometry.seams import Seams
from demarcate._types import Array


@dataclass(frozen=True, eq=False)
class Intervals:
    """`labels[i]` holds between `edges[i]` and `edges[i + 1]`."""

    edges: Array
    labels: Array

    @classmethod
    def merged(cls, edges: Array, labels: Array) -> "Intervals":
        """Without empty intervals, and with neighbours of one label joined."""
        filled = np.diff(edges) > 0
        begins, labels = edges[:-1][filled], labels[filled]
        changes = np.diff(labels, prepend=-1) != 0
        return cls(np.r_[begins[changes], edges[-1]], labels[changes])

    @property
    def areas(self) -> dict[int, list[tuple[float, float]]]:
        areas: dict[int, list[tuple[float, float]]] = {}
        for label, interval in zip(self.labels.tolist(), pairwise(self.edges.tolist()), strict=True):
            areas.setdefault(label, []).append(interval)
        return areas

    @property
    def borders(self) -> dict[tuple[int, int], list[float]]:
        borders: dict[tuple[int, int], list[float]] = {}
        for pair, edge in zip(pairwise(self.labels.tolist()), self.edges[1:-1].tolist(), strict=True):
            borders.setdefault((min(pair), max(pair)), []).append(edge)
        return borders

    def strictly_inside(self, points: Array) -> Array:
        """The label at each point, or -1 on an edge or beyond the ends."""
        x = points[:, 0]
        found = np.r_[-1, self.labels, -1][np.searchsorted(self.edges, x)]
        return np.where(np.isin(x, self.edges), -1, found)

    def after(self, positions: Array) -> Array:
        return self.labels[np.searchsorted(self.edges, positions, side="right") - 1]


def band_seams(edges: Array, bands: Sequence[Intervals], axis: int) -> Seams:
    """The seams within and between bands that lie between successive `edges` along `axis`."""
    parts = []
    for low, high, band in zip(edges[:-1], edges[1:], bands, strict=True):
        cuts = band.edges[1:-1]
        parts.append(np.broadcast_arrays(low, cuts, high, cuts, band.labels[1:], band.labels[:-1]))
    for edge, before, after in zip(edges[1:-1], bands[:-1], bands[1:], strict=True):
        stops = np.union1d(before.edges, after.edges)
        begins = stops[:-1]
        parts.append(np.broadcast_arrays(edge, begins, edge, stops[1:], before.after(begins), after.after(begins)))
    table = np.hstack([np.array(part, dtype=float) for part in parts]).T
    segments, left, right = table[:, :4].reshape(-1, 2, 2), table[:, 4].astype(int), table[:, 5].astype(int)
    return Seams(segments, left, right, True) if axis == 0 else Seams(segments[:, :, ::-1], right, left, True)
