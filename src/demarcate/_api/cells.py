"""The verb `cells`."""

from functools import cached_property
from typing import Any

import numpy as np
import shapely

from demarcate._api.framing import Bounds, Features, Oblique, apply_for_view, choose_section
from demarcate._api.jobs import worker_count
from demarcate._api.modelled import ModelledTable
from demarcate._api.results import ViewResult
from demarcate._engines.table import engine_for
from demarcate._errors import InputError, NotExact
from demarcate._forms.section import Section
from demarcate._importers.functions import Output
from demarcate._types import Array, Rows


class Cells(ViewResult):
    """The convex pieces of a window on each of which a network is affine.

    Attributes
    ----------
    polygons : an array with a Shapely Polygon for each cell
    patterns : booleans (cells, units): whether each unit is on, layer after layer
    maps : (cells, outputs, 3); the outputs before any sigmoid or softmax are `maps[i] @ (x, y, 1)`
    layer_sizes : the number of units in each layer
    """

    def __init__(self, modelled: ModelledTable, section: Section) -> None:
        from demarcate._engines.network_regions import tile_by_pieces

        super().__init__(modelled, section)
        if section.view.dim != 2 or section.view.bands:
            raise InputError("Cells need a view of two number columns. Choose them with features=.")
        try:
            network = engine_for(modelled.classifier, "cells")(modelled.classifier.form, section)
            self._tiling, self._packed, maps = tile_by_pieces(network, section)
        except NotExact as reason:
            raise InputError(f"Cannot find linear pieces: {reason}. Use regions() instead.") from None
        maps[:, -1, 2] += network.cut
        lone_output = maps.shape[1] == 2 and not maps[:, 0].any()
        self.maps = maps[:, 1:] if lone_output else maps
        self.layer_sizes = tuple(network.sizes)

    def __len__(self) -> int:
        return len(self.maps)

    def __repr__(self) -> str:
        return f"<Cells: {len(self):,} linear pieces on {', '.join(self.features)}>"

    def outlines(self) -> tuple[Array, Array]:
        """All the cells' rings, and where each starts."""
        xy, starts = self._tiling.outlines()
        return xy, starts[:-1]

    @cached_property
    def patterns(self) -> Array:
        return np.unpackbits(np.vstack(self._packed), axis=1, count=sum(self.layer_sizes), bitorder="little").view(bool)

    @cached_property
    def polygons(self) -> Array:
        xy, starts = self._tiling.outlines()
        polygons = shapely.from_ragged_array(shapely.GeometryType.POLYGON, xy, (starts, np.arange(len(starts))))
        # Rounding to the user's units can fold a sliver over, or flatten it.
        for sliver in np.flatnonzero(self._tiling.slivers()):
            hull = polygons[sliver].convex_hull
            polygons[sliver] = hull if isinstance(hull, shapely.Polygon) else shapely.Polygon()
        return polygons


def cells(
    network: Any,
    X: Rows | None = None,
    *,
    features: Features = None,
    at: Any = None,
    bounds: Bounds = None,
    plane: Oblique = None,
    output: Output | None = None,
    n_jobs: int | None = None,
) -> Cells:
    """Find the linear pieces of a piecewise-linear network. The arguments are those of `regions`."""
    modelled = apply_for_view(network, X, bounds, plane, output)
    section = choose_section(modelled, features, at, bounds, plane, bands=False, folded=False)
    return Cells(modelled, section.on_threads(worker_count(n_jobs)))
