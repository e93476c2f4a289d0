"""Divide a slice among the classes: exactly where the form allows it and `predict` agrees, else by tracing."""

import math
from contextlib import suppress
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from demarcate._engines.refuter.forms import from_every_class
from demarcate._engines.refuter.windows import WindowRefuter
from demarcate._engines.tracing import COARSE, Ask, trace_line, trace_plane
from demarcate._errors import NotExact
from demarcate._forms.classifier import BlackBox
from demarcate._forms.linear import Duels, Linear
from demarcate._forms.network import Network
from demarcate._forms.trees import Trees
from demarcate._forms.view import PROBE_OFFSET, Section
from demarcate._geometry.intervals import Intervals, band_seams
from demarcate._geometry.seams import Seams
from demarcate._geometry.stitch import Mosaic, stitch
from demarcate._geometry.window import to_shares
from demarcate._types import Array

if TYPE_CHECKING:
    from demarcate._geometry.tiling import Tiling

MOST_SEEDS = 2000
_MOST_ROWS_SEARCHED_FOR_SEEDS = 100_000
_PROBES = 64


@dataclass(frozen=True, eq=False)
class Partition:
    """`tolerance` is 0 for an exact result. Otherwise `reason` says what prevented one."""

    shapes: Mosaic | Intervals
    tolerance: float = 0.0
    reason: str | None = None


def partition(section: Section, rows: Array, tolerance: float, exact: bool = True) -> Partition:
    """At the places of the user's `rows`, an exact result is attacked, and tracing looks for small islands."""
    if section.view.bands:
        return _by_category(section, rows, tolerance, exact)
    try:
        if not exact:
            raise NotExact("tracing was asked for")
        return Partition(_exact(section, rows))
    except NotExact as reason:
        size = max(COARSE, 2 ** math.ceil(math.log2(1 / tolerance)))
        return Partition(_joined(_traced(section, rows, size), section), 1 / size, str(reason))


def _exact(section: Section, rows: Array) -> Mosaic | Intervals:
    form = section.predictor.classifier.form
    if isinstance(form, BlackBox):
        raise NotExact(form.reason)
    refuter = WindowRefuter(section, rows)
    shapes = _by_form(form, section, refuter)
    refuter.attack_shapes(shapes)
    return shapes


def _by_form(form: Linear | Duels | Trees | Network, section: Section, refuter: WindowRefuter) -> Mosaic | Intervals:
    # Engines are imported here so that tracing never loads Numba.
    if not isinstance(form, Trees):
        from demarcate._engines.network_regions import tile_by_classes

        return _from_tiling(tile_by_classes(form, section), section, refuter)
    axes_moved = np.count_nonzero(section.shapes, axis=1)
    split_on = np.bincount(form.feature + 1, minlength=len(axes_moved) + 1)[1:] > 0
    used = np.flatnonzero(split_on & (axes_moved > 0))
    if section.view.axes is not None and (axes_moved[used] == 1).all():
        from demarcate._engines.upright_trees import divide_upright

        return _joined(divide_upright(form, section, used, refuter), section)
    from demarcate._engines.oblique_trees import tile_oblique

    return _from_tiling(tile_oblique(form, section, used), section, refuter)


def _from_tiling(tiling: "Tiling", section: Section, refuter: WindowRefuter) -> Mosaic | Intervals:
    ties = np.flatnonzero(tiling.labels < 0)
    probes, owners = tiling.probes(_PROBES, PROBE_OFFSET)
    tiling.labels[ties] = refuter.settle(tiling.centres(ties), probes, tiling.labels[owners])
    if section.view.dim == 1:
        return Intervals.merged(*tiling.intervals())
    # Where scores tie over an area, rounding in predict could name another class at each new point.
    return stitch(tiling.seams(), section.window, tiling.labels_at)


def _joined(found: Seams | Intervals, section: Section) -> Mosaic | Intervals:
    return stitch(found, section.window, section.codes) if isinstance(found, Seams) else found


def asking(section: Section) -> Ask:
    """Class codes at shares of the window: by the form's shortcut if that agrees with `predict`, else by `predict`."""

    def slowly(shares: Array) -> Array:
        return section.codes(section.from_unit(shares))

    def quickly(shares: Array) -> Array:
        codes = np.concatenate(
            [shortcut(section.inputs(section.from_unit(shares[b]))) for b in section.predictor.batches(len(shares))]
        )
        codes[codes < 0] = slowly(shares[codes < 0])
        return codes

    shortcut: Any = getattr(section.predictor.classifier.form, "shortcut", None)
    if shortcut is None:
        return slowly
    probes = np.random.default_rng(0).random((4 * _PROBES, section.view.dim))
    expected = slowly(probes)
    with suppress(AttributeError, TypeError, ValueError):  # a release with other internals
        return quickly if (quickly(probes) == expected).all() else slowly
    return slowly


def _seeds(section: Section, rows: Array, ask: Ask) -> Array:
    """The places of rows, as shares of the window. If there are too many, a rare class keeps all of its own."""
    rows = rows[:: len(rows) // _MOST_ROWS_SEARCHED_FOR_SEEDS + 1]
    places = [section.view.project(rows[batch]) for batch in section.predictor.batches(len(rows))]
    seeds = to_shares(section.window, np.vstack([np.empty((0, section.view.dim)), *places]))
    seeds = seeds[((seeds >= 0) & (seeds <= 1)).all(axis=1)]
    return seeds if len(seeds) <= MOST_SEEDS else seeds[from_every_class(ask(seeds), MOST_SEEDS)]


def _traced(section: Section, rows: Array, size: int) -> Seams | Intervals:
    ask = asking(section)
    seeds = _seeds(section, rows, ask)
    if section.view.dim == 1:
        edges, labels = trace_line(ask, seeds, size)
        return Intervals.merged(section.from_unit(edges[:, None])[:, 0], labels)
    seams = trace_plane(ask, seeds, size)
    roomy = bool((np.ptp(section.window, axis=1) > 1e3 * size * np.spacing(np.abs(section.window).max(axis=1))).all())
    return Seams(section.from_unit(seams.segments), seams.left, seams.right, noded=roomy)


def _by_category(section: Section, rows: Array, tolerance: float, exact: bool) -> Partition:
    """Solve each band of a categorical axis on its own."""
    axis = min(section.view.bands)
    low, high = section.window[axis]
    edges = np.unique(np.clip(np.arange(math.floor(low), math.ceil(high) + 2) - 0.5, low, high))
    middles = (edges[:-1] + edges[1:]) / 2
    if section.view.dim == 1:
        return Partition(Intervals.merged(edges, section.codes(middles[:, None])))
    other = [1 - axis]
    bands = [
        partition(
            Section(section.predictor, section.view.holding(axis, code), section.window[other]), rows, tolerance, exact
        )
        for code in section.view.lift(np.column_stack([middles, middles]))[:, (section.view.axes or ())[axis]]
    ]
    strips: list[Any] = [band.shapes for band in bands]
    worst = max(bands, key=lambda band: band.tolerance)
    mosaic = _joined(band_seams(edges, strips, axis), section)
    return Partition(mosaic, worst.tolerance, worst.reason)
