"""For each real row, a partner that differs only in some columns and gets another class."""

import itertools
import math
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass

import numpy as np

from demarcate._engines.asking import codes_or_refused
from demarcate._engines.nearest.answers import UNREACHABLE
from demarcate._engines.nearest.clock import Clock
from demarcate._engines.nearest.finder import Finder
from demarcate._engines.nearest.trees.lattice import Lattice
from demarcate._engines.refuter.forms import require_agreement
from demarcate._engines.review import line_kernels
from demarcate._errors import NotExact
from demarcate._forms.features import AFFINE
from demarcate._forms.moves import Moves
from demarcate._forms.predictor import Predictor
from demarcate._forms.trees import Trees
from demarcate._progress import progress
from demarcate._tables.blocks import at_once
from demarcate._types import Array

_MOST_COMBINATIONS = 512
_SAMPLES = 32
_ROWS_TOGETHER = 4096
_MOST_EXAMPLES = 1000

Suggest = Callable[[Array, Array], tuple[list[Array], Array]]
"""From rows and their classes, values of one column to try for each, or NaN, and whether those are all that matter."""


@dataclass(frozen=True, eq=False)
class Partners:
    """A partner is its row of `values` with `changed` in the `columns`.

    A row without one has a negative code. It is `cleared` if it is proved to have none.
    """

    values: Array
    columns: Array
    changed: Array
    codes: Array
    cleared: Array

    @classmethod
    def unchanged(cls, values: Array, columns: Array, codes: Array, cleared: Array) -> "Partners":
        return cls(values, columns, values[:, columns], codes, cleared)

    def points(self, rows: Array) -> Array:
        points = self.values[rows]
        points[:, self.columns] = self.changed[rows]
        return points

    def keep(self, rows: Array, points: Array, codes: Array) -> None:
        self.changed[rows], self.codes[rows] = points[:, self.columns], codes

    def offer(self, predictor: Predictor, rows: Array, points: Array, own: Array) -> None:
        """Ask the model about points for these rows, and keep those of another class."""
        codes = codes_or_refused(predictor, points)
        wins = (codes >= 0) & (codes != own[rows])
        self.keep(rows[wins], points[wins], codes[wins])
        self.cleared[rows[codes < 0]] = False


def find_partners(predictor: Predictor, moves: Moves, values: Array, own: Array, clock: Clock) -> Partners:
    """`moves` lets only the columns in question move. Rows whose class in `own` is negative are left out.

    Categories, and one number of a model that allows it, are tried in bulk. The rest is left to `nearest`.
    """
    partners = Partners.unchanged(values, np.flatnonzero(~moves.fixed), np.full(len(values), -1), own >= 0)
    if not (own >= 0).any():
        return partners
    examples = np.flatnonzero(own >= 0)
    examples = examples[:: len(examples) // at_once(values, _MOST_EXAMPLES) + 1]
    choices = [[np.nan, *moves.allowed[position]] for position in moves.categories.tolist()]
    sampled = False
    if len(moves.numbers) <= 1 and math.prod(map(len, choices)) <= _MOST_COMBINATIONS:
        suggest = _exact_suggestions(predictor, moves, values[examples], own[examples])
        sampled = suggest is None and len(moves.numbers) == 1
        with progress("Checking the rows") as report:
            for first in range(0, len(values), together := at_once(values, _ROWS_TOGETHER)):
                rows = first + np.flatnonzero(own[first : first + together] >= 0)
                if sampled and first and clock.left() < 0:
                    partners.cleared[rows] = False
                    continue
                for combination in itertools.product(*choices):
                    _try(predictor, moves, values, own, rows, np.array(combination), suggest, partners)
                report(first / len(values))
    else:
        partners.cleared[:] = False
    left = np.flatnonzero((own >= 0) & (partners.codes < 0) & ~partners.cleared)
    if len(left) and not (sampled and predictor.classifier.black_box):
        _search(Finder(predictor, moves, values[examples], own[examples], 1.0), values, left, clock, partners)
    partners.cleared[partners.codes >= 0] = False
    return partners


def _try(
    predictor: Predictor,
    moves: Moves,
    values: Array,
    own: Array,
    rows: Array,
    combination: Array,
    suggest: Suggest | None,
    partners: Partners,
) -> None:
    """Give the rows without a partner these categories, where NaN keeps their own, and then move the number."""
    rows = rows[partners.codes[rows] < 0]
    old = values[rows][:, moves.categories]
    differing = ((old != combination) & ~np.isnan(old) | np.isnan(combination)).all(axis=1)
    rows, points = rows[differing], values[rows[differing]]
    points[:, moves.categories] = np.where(np.isnan(combination), old[differing], combination)
    if not np.isnan(combination).all():
        partners.offer(predictor, rows, points, own)
    for position in moves.numbers.tolist():
        movable = (partners.codes[rows] < 0) & np.isfinite(points[:, position])
        if not len(rows := rows[movable]):
            return
        points = points[movable]
        tries, complete = _samples(moves, points) if suggest is None else suggest(points, own[rows])
        partners.cleared[rows] &= complete
        for numbers in tries:
            asked = np.isfinite(numbers) & (numbers != points[:, position]) & (partners.codes[rows] < 0)
            moved = points[asked]
            moved[:, position] = numbers[asked]
            partners.offer(predictor, rows[asked], moved, own)


def _exact_suggestions(predictor: Predictor, moves: Moves, examples: Array, codes: Array) -> Suggest | None:
    form = predictor.classifier.form
    if len(moves.numbers) != 1:
        return None
    with suppress(NotExact):
        if isinstance(form, Trees):
            require_agreement(predictor, examples, codes)
            example = examples[np.isfinite(examples).sum(axis=1).argmax()]
            return _TreeLines(Lattice(predictor, moves.holding(moves.categories.tolist()), form, example))
    if predictor.classifier.linear is not None and predictor.lineage.shapes[:, moves.numbers[0]].max() <= AFFINE:
        return lambda points, own: _ends(moves, points)
    return None


def _ends(moves: Moves, points: Array) -> tuple[list[Array], Array]:
    """A linear model's class is convex, so if it is lost anywhere along a line, it is lost at an end."""
    ends = [end[:, moves.numbers[0]] for end in moves.box(points)]
    return ends, np.asarray(np.isfinite(ends).all(axis=0))


def _samples(moves: Moves, points: Array) -> tuple[list[Array], Array]:
    """Evenly spaced values, which are all the values if they are few and whole."""
    (position,) = moves.numbers
    (low, high), bounded = _ends(moves, points)
    reach = 10 * np.maximum(moves.scale[position], np.abs(points[:, position]))
    low, high = np.maximum(low, np.where(np.isinf(low), -reach, low)), np.where(np.isinf(high), reach, high)
    count = np.max(high - low) / moves.step[position] + 1 if moves.whole[position] else np.inf
    few = bounded.all() and count <= 4 * _SAMPLES
    tries = []
    for share in np.linspace(0, 1, int(count) if few else _SAMPLES):
        moved = points.copy()
        moved[:, position] = low + share * (high - low)
        tries.append(moves.legal(moved, points)[:, position])
    return tries, np.full(len(points), few)


@dataclass(frozen=True, eq=False)
class _TreeLines:
    """Trees are constant within each cell of a lattice of one column."""

    lattice: Lattice

    def __call__(self, points: Array, own: Array) -> tuple[list[Array], Array]:
        lattice, trees, cells = self.lattice, self.lattice.trees, self.lattice.cells
        numbers, (low, high) = points[:, lattice.columns[0]], _ends(lattice.moves, points)[0]
        spans = np.searchsorted(cells.highs, np.column_stack([low, numbers, high])).clip(max=len(cells.highs) - 1)
        keys = np.sort(trees.left_codes @ [2**32, 1])
        splits = line_kernels.Splits(trees.feature, trees.threshold, trees.gap_goes_left, keys)
        found, inputs = np.empty(len(points), dtype=np.int64), np.ascontiguousarray(lattice.predictor.inputs(points))
        line, own = line_kernels.Line.of(len(cells.lows), len(trees.base)), own.astype(np.int64)
        line_kernels.nearest_other_cells(
            lattice.ensemble, splits, trees.base, 2 * lattice.rounding, inputs, own, spans, line, found
        )
        nearest = np.clip(np.clip(numbers, cells.lows[found.clip(0)], cells.highs[found.clip(0)]), low, high)
        return [np.where(found >= 0, nearest, np.nan)], found == line_kernels.NONE


def _search(finder: Finder, values: Array, rows: Array, clock: Clock, partners: Partners) -> None:
    """Batches grow while they are quick. The rows that are left when time is up stay undecided."""
    size, done = 4, 0
    with progress("Searching from the rows") as report:
        while done < len(rows) and (before := clock.left()) > 0:
            batch = rows[done : done + size]
            finder.time_limit = min(1.0, max(before / len(batch), 0.02))
            answers = finder.solve(values[batch])
            finder.finish(values[batch], answers)
            found = answers.codes >= 0
            partners.keep(batch[found], answers.points[found], answers.codes[found])
            partners.cleared[batch] = answers.status == UNREACHABLE
            done += len(batch)
            size = min(2 * size, at_once(values, _ROWS_TOGETHER)) if before - clock.left() < 0.2 else size
            report(done / len(rows))
