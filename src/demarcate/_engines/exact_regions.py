"""Exact regions by units or by trees: pick the cutting method for the view, and join its cells into shapes."""

from typing import TYPE_CHECKING

import numpy as np

from demarcate._engines.refuter.windows import WindowRefuter
from demarcate._forms.linear import Duels, Linear
from demarcate._forms.network import Network
from demarcate._forms.section import PROBE_OFFSET, Section
from demarcate._forms.trees import Trees
from demarcate._geometry.intervals import Intervals
from demarcate._geometry.seams import Seams
from demarcate._geometry.stitch import Mosaic, stitch
from demarcate._types import Array

if TYPE_CHECKING:
    from demarcate._geometry.tiling import Tiling

_PROBES = 64


def divide_by_units(form: Linear | Duels | Network, section: Section, refuter: WindowRefuter) -> Mosaic | Intervals:
    from demarcate._engines.network_regions import tile_by_classes

    return shapes_of(tile_by_classes(form, section), section, refuter)


def divide_by_trees(trees: Trees, section: Section, refuter: WindowRefuter) -> Mosaic | Intervals:
    # Each method is imported when it is needed, since loading its kernels takes time.
    used, upright = moving_inputs(trees, section)
    if upright:
        from demarcate._engines.upright_trees import divide_upright

        return divide_upright(trees, section, used, refuter)
    from demarcate._engines.oblique_trees import tile_oblique

    return shapes_of(tile_oblique(trees, section, used), section, refuter)


def moving_inputs(trees: Trees, section: Section) -> tuple[Array, bool]:
    """The inputs that the trees split on and that move, and whether each moves with one axis of a feature slice."""
    axes_moved = np.count_nonzero(section.shapes, axis=1)
    split_on = np.bincount(trees.feature + 1, minlength=len(axes_moved) + 1)[1:] > 0
    used = np.flatnonzero(split_on & (axes_moved > 0))
    return used, section.view.axes is not None and bool((axes_moved[used] == 1).all())


def joined(found: Seams | Intervals, section: Section) -> Mosaic | Intervals:
    return stitch(found, section.window, section.codes) if isinstance(found, Seams) else found


def shapes_of(tiling: "Tiling", section: Section, refuter: WindowRefuter) -> Mosaic | Intervals:
    ties = np.flatnonzero(tiling.labels < 0)
    probes, owners = tiling.probes(_PROBES, PROBE_OFFSET)
    tiling.labels[ties] = refuter.settle(tiling.centres(ties), probes, tiling.labels[owners])
    if section.view.dim == 1:
        return Intervals.merged(*tiling.intervals())
    # Where scores tie over an area, rounding in predict could name another class at each new point.
    return stitch(tiling.seams(), section.window, tiling.labels_at)
