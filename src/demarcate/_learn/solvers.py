"""Solve for a separating hyperplane on a few rows, add the rows that it fails on, and repeat."""

from collections.abc import Callable, Iterator
from typing import TypeAlias

import numpy as np
from scipy import sparse

from demarcate._geometry.certificates import combined, refinements
from demarcate._highs import minimise
from demarcate._learn.proofs import separates, settle_exactly, surely_overlap
from demarcate._progress import progress
from demarcate._types import Array

EXACT_SECONDS = 20.0
_SMALLEST_GAP = 1e-8
_MARGIN_GAP = 1e-5

Overlap: TypeAlias = dict[int, float]
"""Convex weights by row."""


def decide(X: Array, signs: Array) -> Array | Overlap | str:
    """A proved separator (w, b), a proved overlap, or why there is neither."""
    if len(X) <= X.shape[1] + 1:  # so few rows are usually independent, and then can be fitted exactly
        standard, restore = _standardised(X)
        plane = restore(np.linalg.lstsq(np.column_stack([standard, np.ones(len(X))]), signs)[0])
        if separates(X, signs, plane[:-1], plane[-1]):
            return plane
    rows, likely = _first_rows(signs, 3 * X.shape[1] + 20), np.empty(0, dtype=int)
    with progress("Looking for a separator") as report:
        while solution := _widest_gap(X[rows], signs[rows]):
            plane, gap, weights = solution
            likely = rows[weights > 0]
            if gap < _SMALLEST_GAP:
                if (proved := surely_overlap(X[likely], signs[likely])) is not None:
                    return dict(zip(likely.tolist(), proved.tolist(), strict=True))
                break
            leads = signs * (X @ plane[:-1] + plane[-1])
            if leads.min() > 0 and separates(X, signs, plane[:-1], plane[-1]):
                return plane
            if not len(more := _worst(leads, gap / 2, rows, 2 * X.shape[1] + 20)):
                break
            rows = np.r_[rows, more]
            report(None)
    return _decide_exactly(X, signs, likely)


def widest_separator(X: Array, signs: Array, plane: Array) -> tuple[Array, bool]:
    """The separator (w, b) with the widest margin found, given any, and whether none is wider."""
    leads = signs * (X @ plane[:-1] + plane[-1])
    rows = np.union1d(_first_rows(signs, 2), _worst(leads, np.inf, np.empty(0, dtype=int), 4 * X.shape[1] + 20))
    length = first_length = float(np.linalg.norm(plane[:-1]) / leads.min())
    with progress("Widening the margin") as report:
        while solution := _shortest_normal(X[rows], signs[rows], length):
            better, weights = solution
            leads, length = signs * (X @ better[:-1] + better[-1]), float(np.linalg.norm(better[:-1]))
            if len(more := _worst(leads, 1 - 1e-8, rows, 2 * X.shape[1] + 20)):
                rows = np.r_[rows, more]
                report(None)
                continue
            least = leads[signs > 0].min(), leads[signs < 0].min()
            better[-1] -= (least[0] - least[1]) / 2
            margin = sum(least) / 2 / length
            if margin * first_length > 1 - _MARGIN_GAP and separates(X, signs, better[:-1], better[-1]):
                bounds = _margin_bounds(X[rows], signs[rows], weights)
                return better, any(margin >= bound * (1 - _MARGIN_GAP) for bound in bounds)
            break
    return plane, False


def _margin_bounds(points: Array, signs: Array, weights: Array) -> Iterator[float]:
    """No margin exceeds half the distance between a weighted mean of one class and one of the other."""
    rows = np.c_[signs[:, None] * (points - points[weights.argmax()]), signs, np.ones(len(points))]
    for tried in refinements(rows, weights):
        totals = np.where(signs > 0, tried[signs > 0].sum(), tried[signs < 0].sum())
        if totals.all():
            yield float(np.linalg.norm(combined(rows[:, :-2], tried / totals))) / 2


def _decide_exactly(X: Array, signs: Array, likely: Array) -> Array | Overlap | str:
    # Columns that are constant on the likely rows cannot matter to an overlap among those rows.
    if len(likely):
        points = X[likely][:, np.ptp(X[likely], axis=0) > 0]
        points = points if points.size else np.zeros((len(likely), 1))
        if isinstance(few := settle_exactly(points, signs[likely], likely[:0], EXACT_SECONDS / 2), dict):
            return {int(likely[row]): weight for row, weight in few.items()}
    found = settle_exactly(X, signs, likely, EXACT_SECONDS)
    if found is None:
        return f"floating point cannot tell, and exact arithmetic took over {EXACT_SECONDS:g} seconds"
    if isinstance(found, dict) or separates(X, signs, found[:-1], found[-1]):
        return found
    return "the classes are apart only by the rounding in the numbers themselves"


def _first_rows(signs: Array, count: int) -> Array:
    classes = (np.flatnonzero(signs == sign) for sign in (-1, 1))
    return np.concatenate([own[:: len(own) // count + 1] for own in classes])


def _worst(leads: Array, below: float, known: Array, count: int) -> Array:
    failing = leads < below
    failing[known] = False
    rows = np.flatnonzero(failing)
    return rows if len(rows) <= count else rows[np.argpartition(leads[rows], count)[:count]]


def _standardised(points: Array) -> tuple[Array, Callable[[Array], Array]]:
    """The points with each column from -1 to 1, and a function that takes (w, b) back to the user's units."""
    low, high = points.min(axis=0), points.max(axis=0)
    centre, scale = low / 2 + high / 2, np.where(high > low, high / 2 - low / 2, np.inf)

    def restore(plane: Array) -> Array:
        w = plane[:-1] / scale
        return np.r_[w, plane[-1] - w @ centre]

    return (points - centre) / scale, restore


def _widest_gap(points: Array, signs: Array) -> tuple[Array, float, Array] | None:
    """Maximise the least lead with |w| ≤ 1. The dual weights give the hulls' closest points."""
    standard, restore = _standardised(points)
    width = points.shape[1]
    reach = np.r_[np.ones(width), np.inf, np.inf]
    found = minimise(
        np.r_[np.zeros(width + 1), -1.0],
        np.column_stack([signs[:, None] * standard, signs, -np.ones(len(points))]),
        np.zeros(len(points)),
        -reach,
        reach,
        solver="simplex",
        presolve="off",
    )
    if found.x is None or found.multipliers is None:
        return None
    return restore(found.x[:-1]), found.x[-1], found.multipliers


def _shortest_normal(points: Array, signs: Array, length: float) -> tuple[Array, Array] | None:
    """Clarabel's least ‖w‖ with every lead at least 1, and its multipliers. `length`, a guess, scales the problem."""
    import clarabel

    centre = points.mean(axis=0)
    basis = np.linalg.qr((points - centre).T)[0] if len(points) < points.shape[1] else None
    reduced = points - centre if basis is None else (points - centre) @ basis
    scale = np.maximum(np.abs(reduced).max(axis=0), 1 / length)
    settings = clarabel.DefaultSettings()
    settings.verbose = False
    settings.tol_gap_abs = settings.tol_gap_rel = settings.tol_feas = 1e-11
    found = clarabel.DefaultSolver(
        sparse.diags(np.r_[(scale * length) ** -2, 0.0], format="csc"),
        np.zeros(len(scale) + 1),
        sparse.csc_matrix(-signs[:, None] * np.column_stack([reduced / scale, np.ones(len(points))])),
        -np.ones(len(points)),
        [clarabel.NonnegativeConeT(len(points))],
        settings,
    ).solve()
    w = found.x[:-1] / scale if basis is None else basis @ (found.x[:-1] / scale)
    leads = signs * (np.column_stack([reduced / scale, np.ones(len(points))]) @ np.nan_to_num(found.x))
    if not (np.isfinite([*found.x, *found.z]).all() and leads.min() > 0.5):
        return None
    if np.linalg.norm(w) < length / 30:  # the objective was too small for the solver's tolerance
        return _shortest_normal(points, signs, float(np.linalg.norm(w)))
    return np.r_[w, found.x[-1] - w @ centre], np.maximum(found.z, 0)
