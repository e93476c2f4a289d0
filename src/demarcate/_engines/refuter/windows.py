"""Attack the claim that a window has been divided exactly."""

from functools import cache
from itertools import product

import numpy as np

from demarcate._engines.refuter.forms import disagreement, misjudges, shortfalls
from demarcate._errors import NotExact
from demarcate._forms.section import PROBE_OFFSET, Section
from demarcate._geometry.intervals import Intervals
from demarcate._geometry.stitch import Mosaic
from demarcate._geometry.window import to_shares
from demarcate._types import Array

_INTERIOR = 48
_ALONG_EACH_SIDE = 4
_REFERENCE_ROWS = 24
_INSET = 2 * PROBE_OFFSET
_TIE = 1e-9


class WindowRefuter:
    """Its evidence is the window's corners, sides and interior, and the places of some of the user's `rows`.

    An engine adds the points where it would most likely be wrong, which lie beside its boundaries.
    Each method raises NotExact if the model contradicts the claim.
    """

    def __init__(self, section: Section, rows: Array | None = None) -> None:
        self.section, self._shares = section, _spread_over_window(section.view.dim)
        if rows is not None and len(rows):
            places = to_shares(section.window, section.view.project(rows[:: len(rows) // _REFERENCE_ROWS + 1]))
            self._shares = np.vstack([self._shares, places[((places > _INSET) & (places < 1 - _INSET)).all(axis=1)]])
        self._points, self._codes = section.from_unit(self._shares), np.empty(0, dtype=int)

    def settle(self, ties: Array, probes: Array, claimed: Array) -> Array:
        """The classes at `ties`, which the engine could not label. `claimed` are its codes at `probes`, or negative."""
        codes, given = np.split(self._ask(np.vstack([ties, probes])), [len(ties)])
        if ((claimed >= 0) & (claimed != given)).any():
            raise self._refuted()
        return codes

    def attack_shapes(self, shapes: Mosaic | Intervals) -> None:
        """Hold the finished shapes against the evidence that `settle` gathered."""
        claimed = shapes.strictly_inside(self._points)
        suspects = np.flatnonzero((claimed >= 0) & (claimed != self._codes))
        if not len(suspects):
            return
        # Rounding decides beside a boundary and where scores tie, so a refutation needs some area clear of both.
        section, steps = self.section, PROBE_OFFSET * _corners(self.section.view.dim)
        around = section.from_unit((self._shares[suspects, None] + steps).reshape(-1, section.view.dim))
        claimed = claimed[suspects].repeat(len(steps))
        clear = (shapes.strictly_inside(around) == claimed).reshape(-1, len(steps)).all(axis=1).repeat(len(steps))
        given = section.codes(around)
        if (wrong := clear & (given != claimed)).any():
            values = section.view.lift(around[wrong])
            apart = np.maximum(*(shortfalls(section.predictor, values, codes[wrong]) for codes in (given, claimed)))
            if not (apart <= _TIE).all():
                raise self._refuted()

    def attack_scores(self, probes: Array, scores: Array, margin: Array | float) -> None:
        """For a result made of scores: at `probes` the model's class must come within `margin` of the highest."""
        chosen = scores[np.arange(len(probes)), self._ask(probes)]
        if (chosen < scores.max(axis=1) - margin).any():
            raise self._refuted()
        if misjudges(self.section.predictor, self.section.view.lift(self._points), self._codes).any():
            raise self._refuted()

    def _ask(self, points: Array) -> Array:
        together = np.vstack([points[:, : self.section.view.dim], self._points])
        codes, self._codes = np.split(self.section.codes(together), [len(points)])
        return codes

    def _refuted(self) -> NotExact:
        return disagreement(self.section.predictor, " in this window")


def _corners(dim: int) -> Array:
    return np.array(list(product((-1.0, 1.0), repeat=dim)))


@cache
def _spread_over_window(dim: int) -> Array:
    """Shares of the window. Steps of irrational length fill it evenly, and miss round numbers, where scores may tie."""
    count = _INTERIOR + 2 * dim * _ALONG_EACH_SIDE
    shares = np.arange(1, count + 1)[:, None] * np.sqrt([2, 3, 5])[:dim] % 1
    side = np.arange(count - _INTERIOR) % (2 * dim)
    shares[np.arange(_INTERIOR, count), side // 2] = side % 2
    return np.clip(np.vstack([shares, _corners(dim)]), _INSET, 1 - _INSET)
