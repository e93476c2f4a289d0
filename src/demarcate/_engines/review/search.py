"""Look for a witness in any model, without proof.

Two decisions part most readily at a boundary, so pairs are tried around the real rows' nearest points.
"""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from demarcate._engines.asking import REFUSED, codes_or_refused
from demarcate._engines.nearest.answers import Outcome, points_of
from demarcate._engines.nearest.searcher import Searcher
from demarcate._engines.refuter.forms import from_every_class
from demarcate._engines.review.questions import Question, Verdict
from demarcate._forms.moves import ANY_OTHER
from demarcate._types import Array

_MOST_ROWS, _ROWS_AT_ONCE, _SECONDS_PER_ROW = 192, 24, 0.02
_SHARES_OF_THE_WAY = np.array([0.5, 1.5, 0.9, 1.1, 0.99, 1.0])
"""From a row to its nearest point. Those farthest from the boundary come first, as they best survive rounding."""

_STEPS = 0.5 ** np.arange(8)
"""Shares of a column's range."""


def search(question: Question) -> Verdict:
    moves = replace(question.moves, target=ANY_OTHER)
    first, second = (each.widened(moves.widened) for each in question.predictors)
    question = replace(question, moves=moves, predictors=(first, second))
    sides = (0, 1) if question.kind == "diff" else (0,)
    searchers = [Searcher(question.predictors[side], moves, question.values, question.codes[side]) for side in sides]
    order = from_every_class(question.codes[0], _MOST_ROWS)
    for turn, start in enumerate(range(0, len(order), _ROWS_AT_ONCE)):
        if question.clock.left() < 0:
            return Verdict(None, reason="the time limit was reached")
        rows, side = order[start : start + _ROWS_AT_ONCE], sides[turn % len(sides)]
        values, clock = question.values[rows], question.clock.shared_by(2 * len(rows), _SECONDS_PER_ROW)
        found = searchers[side].probe(values, question.codes[side, rows], clock)
        points = points_of([*map(Outcome, found)], values.shape[1])
        points = np.where(np.isnan(points), values, points)
        along = np.where(moves.categorical, points, values + _SHARES_OF_THE_WAY[:, None, None] * (points - values))
        starts = np.tile(values, (len(along) + 1, 1))
        spots = moves.legal(np.vstack([values, *along]), starts)
        pairs = np.concatenate([*_pairs(question, spots, starts, searchers[side].spread, turn)])
        codes = [codes_or_refused(each, pairs[:, place]) for place, each in enumerate(question.predictors)]
        if (shown := question.shown_by(*codes) & (np.minimum(*codes) != REFUSED)).any():
            return Verdict(False, pairs[shown.argmax()])
    names = " and ".join(dict.fromkeys(each.classifier.name for each in question.predictors))
    return Verdict(None, reason=f"a search found no case, but nothing can be proved for {names}")


def _pairs(question: Question, spots: Array, starts: Array, spread: Array, seed: int) -> Iterator[Array]:
    """Legal pairs of rows with one of each pair at a spot. `starts` are the real rows that the spots came from."""
    moves, columns = question.moves, list(question.columns)
    if question.kind == "diff":
        yield np.stack([spots, spots], axis=1)
        return
    generator = np.random.default_rng(seed)
    for share in _STEPS:
        for sign in (1, -1):
            wanted = spots.copy()
            wanted[:, columns] += sign * (question.direction or 1) * share * 4 * spread[columns]
            wanted = moves.outward_on_grid(wanted, spots)
            for position in set(columns) & set(moves.categories.tolist()):
                wanted[:, position] = generator.choice(moves.allowed[position], len(spots))
            moved = spots.copy()
            moved[:, columns] = moves.legal(wanted, starts)[:, columns]
            yield np.stack([spots, moved][::sign], axis=1)
