"""Two tree ensembles as one, on a shared lattice: the first judges one row of a pair, and the second the other."""

from dataclasses import dataclass, field, replace

import numpy as np

from demarcate._engines.nearest.trees.lattice import Lattice, without_gap_band
from demarcate._engines.nearest.trees.layout import Contest
from demarcate._forms.features import Lineage
from demarcate._forms.moves import Moves
from demarcate._forms.predictor import Predictor
from demarcate._forms.trees import Trees
from demarcate._types import Array

_MIXERS = np.random.default_rng(0).integers(2**63, size=4, dtype=np.uint64) * np.uint64(2) + np.uint64(1)


@dataclass(frozen=True, eq=False)
class _BothPredictors(Predictor):
    """Its inputs are those of the first model and then those of the second."""

    parts: tuple[Predictor, ...] = field(kw_only=True)

    def inputs(self, values: Array, wanted: Array | None = None) -> Array:
        inputs = np.hstack([part.inputs(values) for part in self.parts])
        return inputs if wanted is None else inputs[:, wanted]


class TwinTrees:
    """The first side has `size` nodes, `trees` trees and `classes` classes, and the second side's come after them.

    `levels` lists the splits at each depth, and `tree_of` has each node's tree.
    """

    def __init__(self, predictors: tuple[Predictor, ...], forms: list[Trees], moves: Moves, example: Array) -> None:
        self.forms = first, second = [without_gap_band(form) for form in forms]
        self.size, self.trees, self.classes = len(first.feature), len(first.roots), len(first.base)
        predictor, offset = predictors[0], 0
        if predictors[1] is not predictor:
            lineages = [each.lineage.sized(each.inputs(example[None]).shape[1]) for each in predictors]
            both, offset = Lineage.side_by_side(lineages), len(lineages[0].shapes)
            predictor = _BothPredictors(predictor.classifier, predictor.schema, both, parts=predictors)
        self.lattice = Lattice(predictor, moves, self._joined(first, second, offset), example)
        self.lattice.rounding = max(float(form.precision * form.score_size()) for form in self.forms)

        nodes, level = self.lattice.ensemble.nodes, self.lattice.trees.roots
        self.levels, self.tree_of = [], np.zeros(len(nodes), dtype=int)
        self.tree_of[level] = np.arange(len(level))
        while len(level := level[nodes["below"][level] >= 0]):
            self.levels.append(level)
            below, above = nodes["below"][level], nodes["above"][level]
            self.tree_of[below] = self.tree_of[above] = self.tree_of[level]
            level = np.r_[below, above]

    def _joined(self, first: Trees, second: Trees, offset: int) -> Trees:
        width = max(form.values.shape[1] for form in self.forms)
        return replace(
            first,
            feature=np.r_[first.feature, np.where(second.feature >= 0, second.feature + offset, -1)],
            threshold=np.r_[first.threshold, second.threshold],
            children=np.r_[first.children, second.children + self.size],
            gap_goes_left=np.r_[first.gap_goes_left, second.gap_goes_left],
            values=np.vstack([np.pad(form.values, [(0, 0), (0, width - form.values.shape[1])]) for form in self.forms]),
            roots=np.r_[first.roots, second.roots + self.size],
            first_class=np.r_[first.first_class, second.first_class + self.classes],
            base=np.r_[first.base, second.base],
            left_codes=np.r_[first.left_codes, second.left_codes + np.array([self.size, 0])],
        )

    def contest(self, loser: int, winner: int) -> Contest:
        """The first side gives the class `loser`, and on the second `winner` beats it."""
        others = np.delete(np.arange(self.classes), loser)
        winners = np.r_[np.full(len(others), loser), winner + self.classes]
        losers = np.r_[others, loser + self.classes]
        base = self.lattice.trees.base[winners] - self.lattice.trees.base[losers]
        by_votes = np.array([form.precision == 0 for form in self.forms])[winners // self.classes]
        base += by_votes * np.where(winners < losers, 0.5, -0.5)  # ties go to the first class
        return Contest(winners, losers, base, self.lattice.rounding)

    def leads(self, loser: int, winner: int) -> Array:
        """What each leaf adds to the lead of `winner` over `loser`, on its own side."""
        values = self.lattice.ensemble.values
        first_class = self.lattice.trees.first_class[self.tree_of] % self.classes

        def score(code: int) -> Array:
            place = code - first_class
            scored = (place >= 0) & (place < values.shape[1])
            return np.where(scored, values[np.arange(len(values)), place * scored], 0.0)

        return score(winner) - score(loser)

    def extremes(self, leads: Array) -> tuple[Array, Array]:
        """The least and the greatest of these leaf values under each node."""
        nodes, least, most = self.lattice.ensemble.nodes, leads.copy(), leads.copy()
        for level in reversed(self.levels):
            below, above = nodes["below"][level], nodes["above"][level]
            least[level], most[level] = np.minimum(least[below], least[above]), np.maximum(most[below], most[above])
        return least, most

    def marks_of(self, node: int) -> Array:
        """Whether each cell of its column goes below at a split on categories."""
        ensemble, starts = self.lattice.ensemble, self.lattice.cells.starts
        split = ensemble.nodes[node]
        return np.asarray(ensemble.marks[split["marks"] :][starts[split["column"]] : starts[split["column"] + 1]])

    def fingerprints(self, leads: Array) -> Array:
        """For each tree, 64 bits that are the same for trees with the same splits and these leaf values."""
        ensemble, prints = self.lattice.ensemble, (leads + 0.0).view(np.uint64).copy()
        nodes = ensemble.nodes
        splits = (nodes["column"].astype(np.int64) << 32) + 4 * nodes["cut"] + ensemble.route
        for node in np.flatnonzero(nodes["marks"] >= 0).tolist():
            splits[node] ^= hash(self.marks_of(node).tobytes())
        for level in reversed(self.levels):
            parts = np.array(
                [prints[nodes["below"][level]], prints[nodes["above"][level]], splits[level].view(np.uint64)]
            )
            parts = (parts ^ (parts >> np.uint64(32))) * _MIXERS[:3, None]
            mixed = (parts ^ (parts >> np.uint64(29))).sum(axis=0) * _MIXERS[3]
            prints[level] = mixed ^ (mixed >> np.uint64(32))
        return np.asarray(prints[ensemble.roots])
