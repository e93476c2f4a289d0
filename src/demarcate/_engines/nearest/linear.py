"""Nearest points for linear models under any rules: a batch by knapsack, and the rows that remain by branching."""

import numpy as np

from demarcate._engines.nearest.answers import NO_CLASS, OPTIMAL, Answers, Outcome, points_of
from demarcate._engines.nearest.branching import Branching
from demarcate._engines.nearest.clock import Clock
from demarcate._engines.nearest.effects import InputEffects
from demarcate._engines.nearest.knapsack import CLEAR, Cheapest, Freedom, Knapsack, Leads
from demarcate._forms.linear import Linear
from demarcate._forms.moves import ANY_OTHER
from demarcate._types import Array

_FIRST_NODES, _MOST_NODES = 256, 1_100_000
_CELLS_AT_ONCE = 1_000_000


class LinearSearch:
    """Holds each class's score as a slope on each number and a term for each category.

    A lead's rounding is at most `rounding` times the sizes of its terms. `size` is their part in every row.
    """

    def __init__(self, effects: InputEffects, form: Linear) -> None:
        self.predictor, self.moves, self.form, self.effects = effects.predictor, effects.moves, form, effects
        self.knapsack, self.encodings = Knapsack(self.moves), effects.encodings
        self.slopes, self.heaviest = form.weights @ effects.compact_slopes, np.abs(form.weights).max(axis=0)
        self.rounding = 4 * self.predictor.classifier.epsilon * np.sqrt(8 + len(self.heaviest))
        self.size = effects.constant_size(self.heaviest, form.bias)
        self.size += sum((np.abs(each.values) @ self.heaviest[each.inputs]).max() for each in self.encodings.values())

    def solve(self, values: Array, answers: Answers) -> Array:
        """Fill in `answers` by the form alone, and mark the rows that need more."""
        width = len(self.form.bias) * (len(self.knapsack.codes) + len(self.heaviest) + values.shape[1])
        size = _CELLS_AT_ONCE // width + 1
        parts = [slice(start, start + size) for start in range(0, len(values), size)]
        return np.concatenate([self._fill(values[part], answers[part]) for part in parts])

    def _fill(self, values: Array, answers: Answers) -> Array:
        inputs = self.predictor.inputs(values)
        usable = np.isfinite(inputs).all(axis=1) & self.moves.possible(values)
        inputs = np.where(usable[:, None], inputs, 0.0)
        scores = self.form.scores_of(inputs)
        second, top = np.partition(scores, -2)[:, -2:].T
        usable &= top - second > self.rounding * (self.size + np.abs(inputs) @ self.heaviest)
        answers.own[:], answers.codes[:], answers.status[:] = scores.argmax(axis=1), NO_CLASS, OPTIMAL
        rows = np.flatnonzero(usable)
        points, lower, settled = self._by_one_lead(values[rows], inputs[rows], scores[rows].argmax(axis=1), None)
        distance = self.moves.distance(points, values[rows])
        answers.points[:] = values
        answers.points[rows], answers.distance[rows], answers.lower[rows] = (
            points,
            distance,
            np.minimum(lower, distance),
        )
        usable[rows] = settled & np.isfinite(lower)
        return np.asarray(~usable)

    def _by_one_lead(self, values: Array, inputs: Array, own: Array, clock: Clock | None) -> Cheapest:
        """Any one rival must beat the row's class, or the target must beat them all.

        The hardest of the target's leads bounds the distance. A row is closed if that lead's point meets all else.
        """
        moves, classes, rows = self.moves, len(self.form.bias), np.arange(len(values))
        aimed, freedom = moves.target != ANY_OTHER, self.knapsack.freedom(values)
        anchor = np.full(len(values), moves.target) if aimed else own
        others = [(anchor + shift) % classes for shift in range(1, classes)]
        pairs = [(anchor, other) if aimed else (other, anchor) for other in others]
        leads = [self.leads(values, inputs, *pair) for pair in pairs]
        found = [self._cheapest(values, freedom, each, clock) for each in leads]
        points, lowers, closed = map(np.array, zip(*found, strict=True))
        chosen = lowers.argmax(axis=0) if aimed else lowers.argmin(axis=0)
        points, lower, settled = points[chosen, rows], lowers[chosen, rows], closed[chosen, rows]
        exists = np.isfinite(lower)
        clear = np.array([self.knapsack.clearance(each, points, values) >= CLEAR for each in leads])
        met = clear.all(axis=0) if aimed else clear[chosen, rows]
        return Cheapest(points, lower, settled & (~exists | (met & moves.allows_together(points, values))))

    def run(self, values: Array, inputs: Array, own: Array, clock: Clock) -> list[Outcome]:
        """The model confirms all points in one call. Only a row whose point it refuses asks at every step."""
        points, lower, settled = self._by_one_lead(values, inputs, own, clock)

        def branched(row: int, trusting: bool) -> Outcome:
            contests = [
                self.leads(values[[row] * len(contest)], inputs[[row] * len(contest)], *np.array(contest).T)
                for contest in self.moves.contests(int(own[row]), len(self.form.bias))
            ]
            search = Branching(self.predictor, self.knapsack, values[row], int(own[row]), clock.started(), trusting)
            return search.run(contests, float(lower[row]))

        outcomes = [
            Outcome(points[row] if bound < np.inf else None, bound, True) if settled[row] else branched(row, True)
            for row, bound in enumerate(lower.tolist())
        ]
        found = np.flatnonzero([each.point is not None for each in outcomes])
        if len(found):
            codes = self.predictor.codes(points_of(outcomes, values.shape[1])[found])
            for row in found[~self.moves.reached(codes, own[found])]:
                outcomes[row] = branched(row, False)
        return outcomes

    def leads(self, values: Array, inputs: Array, winners: Array, losers: Array) -> Leads:
        """For each row, its winner's lead over its loser."""
        weights, bias, knapsack = self.form.weights[winners] - self.form.weights[losers], self.form.bias, self.knapsack
        slopes = (self.slopes[winners] - self.slopes[losers]) * knapsack.pitch
        switches = np.zeros((len(values), len(knapsack.codes)))
        for span, (position, encoding) in zip(knapsack.spans, self.encodings.items(), strict=True):
            own_weights = weights[:, encoding.inputs]
            at_row = (own_weights * self.effects.at_own_category(position, values, inputs)).sum(axis=1, keepdims=True)
            switches[:, span.start + 1 : span.stop] = own_weights @ encoding.values.T - at_row
        forced = np.nan_to_num(np.clip(values, self.moves.low, self.moves.high) - values)[:, self.moves.numbers]
        sizes = self.size + np.abs(inputs) @ self.heaviest + np.abs(slopes * forced / knapsack.pitch).sum(axis=1)
        needs = bias[losers] - bias[winners] - (weights * inputs).sum(axis=1)
        return Leads(slopes, switches, needs, self.rounding * sizes)

    def _cheapest(self, values: Array, freedom: Freedom, leads: Leads, clock: Clock | None) -> Cheapest:
        """Given a clock, the few hard rows get ever more nodes, in calls short enough to heed the clock."""
        found = self.knapsack.cheapest(values, freedom, leads, _FIRST_NODES)
        if clock is None:
            return found
        for row in np.flatnonzero(~found.closed):
            one, nodes, own_clock = slice(row, row + 1), _FIRST_NODES, clock.started()
            while not found.closed[row] and (nodes := 8 * nodes) < _MOST_NODES and own_clock.left(0.05) > 0:
                again = self.knapsack.cheapest(values[one], freedom[one], leads[one], nodes)
                found.points[one], found.lower[one], found.closed[one] = again.points, again.lower, again.closed
        return found
