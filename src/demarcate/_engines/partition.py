"""Divide a section among the classes: exactly where the form allows it and `predict` agrees, else by tracing."""

import math
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from demarcate._engines.exact_regions import joined
from demarcate._engines.limits import TooMuchWork
from demarcate._engines.refuter.forms import from_every_class
from demarcate._engines.refuter.windows import WindowRefuter
from demarcate._engines.stand_in import stand_in
from demarcate._engines.table import engine_for
from demarcate._engines.tracing import COARSE, Ask, trace_line, trace_plane
from demarcate._errors import NotExact
from demarcate._forms.section import Section
from demarcate._geometry.intervals import Intervals, band_seams
from demarcate._geometry.seams import Seams
from demarcate._geometry.stitch import Mosaic
from demarcate._geometry.window import to_shares
from demarcate._types import Array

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
        asked = _with_stand_in(section) if isinstance(reason, TooMuchWork) else section
        return Partition(joined(_traced(asked, rows, size), section), 1 / size, str(reason))


def _with_stand_in(section: Section) -> Section:
    probes = section.from_unit(np.random.default_rng(0).random((2 * _PROBES, section.view.dim)))
    return replace(section, predictor=stand_in(section.predictor, section.view.lift(probes)))


def _exact(section: Section, rows: Array) -> Mosaic | Intervals:
    classifier = section.predictor.classifier
    if section.folds is None:
        divide, refuter = engine_for(classifier, "regions"), WindowRefuter(section, rows)
    else:  # to place rows on a map would ask the model about thousands of points
        divide, refuter = engine_for(classifier, "map regions"), WindowRefuter(section)
    shapes: Mosaic | Intervals = divide(classifier.form, section, refuter)
    refuter.attack_shapes(shapes)
    return shapes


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
    searched = np.arange(0, len(rows), len(rows) // _MOST_ROWS_SEARCHED_FOR_SEEDS + 1)
    if section.folds is None:
        places = [section.view.project(rows[searched[batch]]) for batch in section.predictor.batches(len(searched))]
    else:  # a map's anchors stand for the rows of every class
        places = [section.folds.places]
    seeds = to_shares(section.window, np.vstack([np.empty((0, section.view.dim)), *places]))
    seeds = seeds[((seeds >= 0) & (seeds <= 1)).all(axis=1)]
    return seeds if len(seeds) <= MOST_SEEDS else seeds[from_every_class(ask(seeds), MOST_SEEDS)]


def _traced(section: Section, rows: Array, size: int) -> Seams | Intervals:
    ask = asking(section)
    seeds = _rescaled(section, _seeds(section, rows, ask), to_steps=True)

    def ask_at_steps(steps: Array) -> Array:
        return ask(_rescaled(section, steps))

    if section.view.dim == 1:
        edges, labels = trace_line(ask_at_steps, seeds, size)
        return Intervals.merged(section.from_unit(_rescaled(section, edges[:, None]))[:, 0], labels)
    seams = trace_plane(ask_at_steps, seeds, size)
    roomy = bool((np.ptp(section.window, axis=1) > 1e3 * size * np.spacing(np.abs(section.window).max(axis=1))).all())
    return Seams(section.from_unit(_rescaled(section, seams.segments)), seams.left, seams.right, noded=roomy)


def _rescaled(section: Section, shares: Array, to_steps: bool = False) -> Array:
    """From shares of the tracer's steps to shares of the window, or back. They differ along log axes."""
    shares = shares.copy() if section.log_axes else shares
    for axis in section.log_axes:
        growth, own = np.log(section.window[axis, 1] / section.window[axis, 0]), shares[..., axis]
        moved = np.log1p(own * np.expm1(growth)) / growth if to_steps else np.expm1(own * growth) / np.expm1(growth)
        shares[..., axis] = np.where(own == 1, 1.0, moved)
    return shares


def _by_category(section: Section, rows: Array, tolerance: float, exact: bool) -> Partition:
    """Solve each band of a categorical axis on its own."""
    axis = min(section.view.bands)
    low, high = section.window[axis]
    edges = np.unique(np.clip(np.arange(math.floor(low), math.ceil(high) + 2) - 0.5, low, high))
    middles = (edges[:-1] + edges[1:]) / 2
    if section.view.dim == 1:
        return Partition(Intervals.merged(edges, section.codes(middles[:, None])))
    other, log_axes = [1 - axis], (0,) if section.log_axes else ()
    bands = [
        partition(
            Section(section.predictor, section.view.holding(axis, code), section.window[other], log_axes=log_axes),
            rows,
            tolerance,
            exact,
        )
        for code in section.view.lift(np.column_stack([middles, middles]))[:, (section.view.axes or ())[axis]]
    ]
    strips: list[Any] = [band.shapes for band in bands]
    worst = max(bands, key=lambda band: band.tolerance)
    mosaic = joined(band_seams(edges, strips, axis), section)
    return Partition(mosaic, worst.tolerance, worst.reason)
