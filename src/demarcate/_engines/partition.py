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
from demarcate._forms.view import PROBE_OFFSET, Slice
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


def partition(piece: Slice, rows: Array, tolerance: float, exact: bool = True) -> Partition:
    """At the places of the user's `rows`, an exact result is attacked, and tracing looks for small islands."""
    if piece.view.bands:
        return _by_category(piece, rows, tolerance, exact)
    try:
        if not exact:
            raise NotExact("tracing was asked for")
        return Partition(_exact(piece, rows))
    except NotExact as reason:
        size = max(COARSE, 2 ** math.ceil(math.log2(1 / tolerance)))
        return Partition(_joined(_traced(piece, rows, size), piece), 1 / size, str(reason))


def _exact(piece: Slice, rows: Array) -> Mosaic | Intervals:
    form = piece.subject.classifier.form
    if isinstance(form, BlackBox):
        raise NotExact(form.reason)
    refuter = WindowRefuter(piece, rows)
    shapes = _by_form(form, piece, refuter)
    refuter.attack_shapes(shapes)
    return shapes


def _by_form(form: Linear | Duels | Trees | Network, piece: Slice, refuter: WindowRefuter) -> Mosaic | Intervals:
    # Engines are imported here so that tracing never loads Numba.
    if not isinstance(form, Trees):
        from demarcate._engines.network_regions import tile_by_classes

        return _from_tiling(tile_by_classes(form, piece), piece, refuter)
    axes_moved = np.count_nonzero(piece.shapes, axis=1)
    split_on = np.bincount(form.feature + 1, minlength=len(axes_moved) + 1)[1:] > 0
    used = np.flatnonzero(split_on & (axes_moved > 0))
    if piece.view.axes is not None and (axes_moved[used] == 1).all():
        from demarcate._engines.upright_trees import divide_upright

        return _joined(divide_upright(form, piece, used, refuter), piece)
    from demarcate._engines.oblique_trees import tile_oblique

    return _from_tiling(tile_oblique(form, piece, used), piece, refuter)


def _from_tiling(tiling: "Tiling", piece: Slice, refuter: WindowRefuter) -> Mosaic | Intervals:
    ties = np.flatnonzero(tiling.labels < 0)
    probes, owners = tiling.probes(_PROBES, PROBE_OFFSET)
    tiling.labels[ties] = refuter.settle(tiling.centres(ties), probes, tiling.labels[owners])
    if piece.view.dim == 1:
        return Intervals.merged(*tiling.intervals())
    # Where scores tie over an area, rounding in predict could name another class at each new point.
    return stitch(tiling.seams(), piece.window, tiling.labels_at)


def _joined(found: Seams | Intervals, piece: Slice) -> Mosaic | Intervals:
    return stitch(found, piece.window, piece.codes) if isinstance(found, Seams) else found


def asking(piece: Slice) -> Ask:
    """Class codes at shares of the window: by the form's shortcut if that agrees with `predict`, else by `predict`."""

    def slowly(shares: Array) -> Array:
        return piece.codes(piece.from_unit(shares))

    def quickly(shares: Array) -> Array:
        codes = np.concatenate(
            [shortcut(piece.inputs(piece.from_unit(shares[b]))) for b in piece.subject.batches(len(shares))]
        )
        codes[codes < 0] = slowly(shares[codes < 0])
        return codes

    shortcut: Any = getattr(piece.subject.classifier.form, "shortcut", None)
    if shortcut is None:
        return slowly
    probes = np.random.default_rng(0).random((4 * _PROBES, piece.view.dim))
    expected = slowly(probes)
    with suppress(AttributeError, TypeError, ValueError):  # a release with other internals
        return quickly if (quickly(probes) == expected).all() else slowly
    return slowly


def _seeds(piece: Slice, rows: Array, ask: Ask) -> Array:
    """The places of rows, as shares of the window. If there are too many, a rare class keeps all of its own."""
    rows = rows[:: len(rows) // _MOST_ROWS_SEARCHED_FOR_SEEDS + 1]
    places = [piece.view.project(rows[batch]) for batch in piece.subject.batches(len(rows))]
    seeds = to_shares(piece.window, np.vstack([np.empty((0, piece.view.dim)), *places]))
    seeds = seeds[((seeds >= 0) & (seeds <= 1)).all(axis=1)]
    return seeds if len(seeds) <= MOST_SEEDS else seeds[from_every_class(ask(seeds), MOST_SEEDS)]


def _traced(piece: Slice, rows: Array, size: int) -> Seams | Intervals:
    ask = asking(piece)
    seeds = _seeds(piece, rows, ask)
    if piece.view.dim == 1:
        edges, labels = trace_line(ask, seeds, size)
        return Intervals.merged(piece.from_unit(edges[:, None])[:, 0], labels)
    seams = trace_plane(ask, seeds, size)
    roomy = bool((np.ptp(piece.window, axis=1) > 1e3 * size * np.spacing(np.abs(piece.window).max(axis=1))).all())
    return Seams(piece.from_unit(seams.segments), seams.left, seams.right, noded=roomy)


def _by_category(piece: Slice, rows: Array, tolerance: float, exact: bool) -> Partition:
    """Solve each band of a categorical axis on its own."""
    axis = min(piece.view.bands)
    low, high = piece.window[axis]
    edges = np.unique(np.clip(np.arange(math.floor(low), math.ceil(high) + 2) - 0.5, low, high))
    middles = (edges[:-1] + edges[1:]) / 2
    if piece.view.dim == 1:
        return Partition(Intervals.merged(edges, piece.codes(middles[:, None])))
    other = [1 - axis]
    bands = [
        partition(Slice(piece.subject, piece.view.holding(axis, code), piece.window[other]), rows, tolerance, exact)
        for code in piece.view.lift(np.column_stack([middles, middles]))[:, (piece.view.axes or ())[axis]]
    ]
    strips: list[Any] = [band.shapes for band in bands]
    worst = max(bands, key=lambda band: band.tolerance)
    mosaic = _joined(band_seams(edges, strips, axis), piece)
    return Partition(mosaic, worst.tolerance, worst.reason)
