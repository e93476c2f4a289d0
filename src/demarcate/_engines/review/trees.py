"""Whole-domain answers for tree ensembles, by the search for nearest points on a twin. See `docs/proofs.md`."""

from collections import defaultdict
from collections.abc import Iterator
from copy import copy
from dataclasses import dataclass, replace
from itertools import pairwise, permutations

import numpy as np

from demarcate._engines.nearest.clock import Clock
from demarcate._engines.nearest.trees.layout import Contest, Ensemble, Workspace
from demarcate._engines.nearest.trees.placing import PlacedRow, place_rows
from demarcate._engines.nearest.trees.search import BoxSearch, first_room
from demarcate._engines.refuter.forms import require_agreement
from demarcate._engines.review.questions import Question, Verdict
from demarcate._engines.review.search import search
from demarcate._engines.review.tree_pairs import NO_TREE, TreePairs, bits_of
from demarcate._engines.review.twin_trees import TwinTrees
from demarcate._errors import NotExact
from demarcate._forms.moves import Moves
from demarcate._forms.trees import Trees
from demarcate._types import Array

_FIRST_WORK, _MORE_WORK = 1_000_000, 8
_SECONDS_TO_COME_CLOSER = 0.1
_MANY_NODES, _SHARE_FOR_SEARCH = 1_000_000, 0.3
"""A twin takes about twice a forest's own memory, so for a large one a witness is first sought without it."""


@dataclass(frozen=True, eq=False)
class _Case:
    """One way to show the thing: `winner` takes over from `loser` as a column of the lattice goes between two `cells`.

    `splits` are the first side's splits that tell those apart. A difference between models has no column.
    """

    loser: int
    winner: int
    promise: float = 0.0
    column: int | None = None
    cells: tuple[int, int] = (0, 0)
    splits: Array | None = None


def settle_trees(question: Question) -> Verdict:
    """Every open case gets a little work in turn, and then more, so that no hard one hides an easy witness."""
    forms = [each.classifier.form for each in question.predictors]
    trees = [form for form in forms if isinstance(form, Trees)]
    if len(trees) < len(forms):
        raise NotExact
    if max(len(form.feature) for form in trees) > _MANY_NODES:
        verdict = search(replace(question, clock=question.clock.part(_SHARE_FOR_SEARCH)))
        if verdict.holds is False:
            return verdict
    review = _Review(question, trees)
    cases, work = sorted(review.cases(), key=lambda case: -case.promise), _FIRST_WORK
    while cases:
        left = []
        for case in cases:
            if question.clock.left() < 0:
                return Verdict(None, reason="the time limit was reached")
            verdict = review.search(case, work)
            if verdict.holds is False:
                return verdict
            left += [case] * (verdict.holds is None)
        cases, work = left, work * _MORE_WORK
    return Verdict(True)


class _Review:
    def __init__(self, question: Question, forms: list[Trees]) -> None:
        self.question, moves = question, _for_all_rows(question.moves, question.values)
        first, second = (each.widened(moves.widened) for each in question.predictors)
        self.predictors = (first, first if question.predictors[0] is question.predictors[1] else second)
        for predictor, codes in dict(zip(self.predictors, question.codes, strict=True)).items():
            require_agreement(predictor, question.values, codes)
        self.twin = TwinTrees(self.predictors, forms, moves, question.values[0])
        self.lattice = lattice = self.twin.lattice
        self.anywhere = self._placed(question.values[0], np.inf)
        cells, prices = np.arange(len(lattice.cells.lows)), self.anywhere.prices
        self.legal = [cells[low : high + 1] for low, high in zip(prices.lowest, prices.highest, strict=True)]
        ends = zip(self.legal, pairwise(lattice.cells.starts), strict=True)
        self.pairs = TreePairs(self.twin, [bits_of(np.isin(cells[start:end], own)) for own, (start, end) in ends])
        self._leads: dict[tuple[int, int], Array] = {}

    def cases(self) -> Iterator[_Case]:
        """Those that the extremes of the trees' leaves leave open."""
        question, twin = self.question, self.twin
        changes = [
            each
            for each in permutations(range(twin.classes), 2)
            if question.kind != "monotone" or each[0] == question.target
        ]
        if question.kind == "diff":
            yield from (_Case(*change) for change in changes)
            return
        steps = [
            step
            for column in np.flatnonzero(np.isin(self.lattice.columns, question.columns)).tolist()
            for step in self._steps(column)
        ]
        for loser, winner in changes if steps else []:
            least, most = twin.extremes(twin.leads(loser, winner))
            for column, cells, splits, before, after in steps:
                if promise := np.maximum(most[after] - least[before], 0).sum():
                    yield _Case(loser, winner, promise, column, cells, splits)

    def _steps(self, column: int) -> Iterator[tuple[int, tuple[int, int], Array, Array, Array]]:
        """Each step between two cells, the splits that it crosses, and the child of each before it and after it.

        Any change is a chain of steps between neighbours, or for categories through the first one.
        """
        nodes, cells, position = self.lattice.ensemble.nodes, self.legal[column].tolist(), self.lattice.columns[column]
        splits = self.lattice.splits_on[position]
        splits = splits[(splits < self.twin.size) & (self.lattice.ensemble.route[splits] < 0)]
        if position in self.lattice.categories:
            steps = [((cells[0], cell), splits) for cell in cells[1:]]
        else:  # only the splits that cut right after a cell part it from the next
            splits = splits[np.argsort(nodes["cut"][splits], kind="stable")]
            cutting = np.split(splits, np.searchsorted(nodes["cut"][splits], cells))[1:-1]
            steps = list(zip(pairwise(cells), cutting, strict=True))
        for pair, splits in steps:
            one, other = pair[::-1] if self.question.direction < 0 else pair
            was_below, is_below = self._go_below(splits, one), self._go_below(splits, other)
            if (crossed := was_below != is_below).any():
                own, ways = nodes[splits[crossed]], was_below[crossed]
                before, after = np.where(ways, own["below"], own["above"]), np.where(ways, own["above"], own["below"])
                yield column, (one, other), splits[crossed], before, after

    def _go_below(self, splits: Array, cell: int) -> Array:
        ensemble = self.lattice.ensemble
        marks = ensemble.nodes["marks"][splits]
        return np.asarray(ensemble.marks[marks + cell] if (marks >= 0).any() else cell <= ensemble.nodes["cut"][splits])

    def search(self, case: _Case, work: float) -> Verdict:
        if (posed := self._posed(case)) is None:
            return Verdict(True)
        first = _PairSearch(self, case, self._placed(self._likeliest_row(case), np.inf), *posed, self.question.clock)
        finished = first.find_any(work)
        if first.best is None:
            return Verdict(True if finished else None)
        # That point may lie anywhere in the domain, so the search is run again from the real row that is most like it.
        point, values, clock = first.best(), self.question.values, self.question.clock
        row = self._placed(values[self.lattice.moves.distance(values, point).argmin()], 1)
        closer = _PairSearch(self, case, row, *posed, Clock(_SECONDS_TO_COME_CLOSER, clock.stop)).run().point
        return Verdict(False, self.pair_at(case, point if closer is None else closer))

    def _posed(self, case: _Case) -> tuple[Ensemble, Contest] | None:
        """The trees and the contest for a case, or None if pairing the trees rules it out."""
        twin, ensemble, change = self.twin, self.anywhere.ensemble, (case.loser, case.winner)
        if change not in self._leads:
            self._leads = {change: twin.leads(*change)}
        leads, contest = self._leads[change], twin.contest(*change)
        if case.column is None or case.splits is None:
            pairs = self._unshared_trees(leads)
            first, second = (form.base[case.winner] - form.base[case.loser] for form in twin.forms)
            if len(pairs) > max(twin.trees, len(ensemble.roots) - twin.trees):  # most have no partner
                return ensemble, contest
            return self.pairs.with_difference(ensemble, contest, leads, pairs, float(second - first))
        route, splits = ensemble.route.copy(), self.lattice.splits_on[self.lattice.columns[case.column]]
        splits = splits[route[splits] < 0]
        for cell, side in zip(case.cells, (splits[splits < twin.size], splits[splits >= twin.size]), strict=True):
            route[side] = ~self._go_below(side, cell)
        pairs = [(root, root + twin.size) for root in ensemble.roots[np.unique(twin.tree_of[case.splits])].tolist()]
        return self.pairs.with_difference(ensemble._replace(route=route), contest, leads, pairs, 0.0)

    def _unshared_trees(self, leads: Array) -> list[tuple[int, int]]:
        """The roots of the trees that the two models do not share, paired where their splits are the same."""
        twin, roots = self.twin, self.lattice.ensemble.roots.tolist()
        sides = [list(range(twin.trees)), list(range(twin.trees, len(roots)))]
        pairs: list[tuple[int, int]] = []
        for shared, prints in ((True, twin.fingerprints(leads)), (False, twin.fingerprints(0 * leads))):
            unmatched = defaultdict(list)
            for tree in sides[0]:
                unmatched[prints[tree]].append(tree)
            alone = []
            for tree in sides[1]:
                if not unmatched[prints[tree]]:
                    alone.append(tree)
                    continue
                partner = unmatched[prints[tree]].pop(0)
                pairs += [] if shared else [(roots[partner], roots[tree])]
            sides = [[tree for trees in unmatched.values() for tree in trees], alone]
        return pairs + [(roots[tree], NO_TREE) for tree in sides[0]] + [(NO_TREE, roots[tree]) for tree in sides[1]]

    def _likeliest_row(self, case: _Case) -> Array:
        """A real row with the class that is to be lost, and near the step."""
        values, unlike = self.question.values, 1e9 * (self.question.codes[0] != case.loser)
        if case.column is not None:
            unlike += self.lattice.moves.distance(self.pair_at(case, values)[0], values)
        return np.asarray(values[unlike.argmin()])

    def _placed(self, row: Array, norm: float) -> PlacedRow:
        lattice = copy(self.lattice)
        lattice.moves = replace(lattice.moves, norm=norm)
        held = len(lattice.held_splits) > 0
        return next(place_rows(lattice, row[None], lattice.predictor.inputs(row[None]) if held else row[None]))

    def pair_at(self, case: _Case, point: Array) -> Array:
        """The two rows that a point stands for, each at the end of its cell that is nearest to the other."""
        pair = np.array([point, point])
        if case.column is not None:
            position, cells = self.lattice.columns[case.column], self.lattice.cells
            for row, cell, other in zip(pair, case.cells, case.cells[::-1], strict=True):
                if position in self.lattice.categories:
                    row[..., position] = self.lattice.categories[position][cell - cells.starts[case.column]]
                else:
                    row[..., position] = cells.highs[cell] if cell < other else cells.lows[cell]
        return pair

    def shows(self, case: _Case, point: Array) -> bool:
        rows = self.pair_at(case, point)
        return bool(
            self.question.shown_by(*(each.codes(row[None]) for each, row in zip(self.predictors, rows, strict=True)))[0]
        )


class _PairSearch(BoxSearch):
    """The search for nearest points, on a twin's trees, with both models to settle a doubt."""

    def __init__(
        self, review: _Review, case: _Case, row: PlacedRow, ensemble: Ensemble, contest: Contest, clock: Clock
    ) -> None:
        row.ensemble, self.review, self.case, self.content = ensemble, review, case, False
        space = Workspace(row.lattice.cells, len(ensemble.roots), len(contest.base), first_room(ensemble))
        super().__init__(row, case.loser, [contest], space, clock)
        self.scouted = True

    def find_any(self, work: float) -> bool:
        """Search the whole domain at once, as far as the first point. False if the work or the time ran out."""
        self.content, self.avoided, self.coupling = True, None, self.row.coupling(None)
        return self._round(self.everything, work)

    def _below_best(self) -> float:
        return -1.0 if self.content and self.best is not None else super()._below_best()

    def _model_accepts(self, point: Array) -> bool:
        return self.review.shows(self.case, point)


def _for_all_rows(moves: Moves, values: Array) -> Moves:
    """Moves under which any one of the rows reaches all that any other may become, with its own id or odd category."""
    low, high = values.min(axis=0), values.max(axis=0)
    varied = moves.fixed & (low < high)
    allowed = dict(moves.allowed)
    for position in np.flatnonzero(moves.categorical & (varied | ~moves.fixed)).tolist():
        known = np.empty(0, dtype=int) if varied[position] else allowed[position]
        allowed[position] = np.union1d(known, values[:, position]).astype(int)
    usual_low = np.where(varied, low, np.minimum(moves.usual_low, low))
    usual_high = np.where(varied, high, np.maximum(moves.usual_high, high))
    return replace(moves, fixed=moves.fixed & ~varied, allowed=allowed, usual_low=usual_low, usual_high=usual_high)
