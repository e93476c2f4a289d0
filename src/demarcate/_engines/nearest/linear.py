"""Nearest points for linear models under any rules: a batch by knapsack, and the rows that remain by branching."""

import numpy as np

from demarcate._engines.nearest.answers import NO_CLASS, OPTIMAL, Answers, Outcome, points_of
from demarcate._engines.nearest.branching import Branching
from demarcate._engines.nearest.clock import Clock
from demarcate._engines.nearest.effects import InputEffects
from demarcate._engines.nearest.halfspace import DUAL_NORM
from demarcate._engines.nearest.knapsack import CLEAR, Cheapest, Freedom, Knapsack, Leads
from demarcate._forms.linear import Linear
from demarcate._forms.moves import ANY_OTHER
from demarcate._types import Array

_FIRST_NODES, _MOST_NODES = 256, 1_100_000
_CELLS_AT_ONCE = 500_000
_MOST_TRIED_ALONE = 10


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
        self._limited = bool(np.isfinite([self.moves.low, self.moves.high]).any())
        self._known_rates: dict[int, Array] = {}

    def solve(self, values: Array, answers: Answers) -> Array:
        """Fill in `answers` by the form alone, and mark the rows that need more."""
        width = len(self.form.bias) + len(self.knapsack.codes) + len(self.heaviest) + values.shape[1]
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
        moves, classes, freedom = self.moves, len(self.form.bias), self.knapsack.freedom(values)
        if classes == 2 or moves.target == ANY_OTHER:
            anchor = own if moves.target == ANY_OTHER else np.full(len(values), 1 - moves.target)
            found, met = self._easiest_lead(values, inputs, anchor, freedom, clock)
        else:
            found, met = self._hardest_lead(values, inputs, freedom, clock)
        answered = np.isinf(found.lower) | (met & moves.allows_together(found.points, values))
        return Cheapest(found.points, found.lower, found.closed & answered)

    def _easiest_lead(
        self, values: Array, inputs: Array, own: Array, freedom: Freedom, clock: Clock | None
    ) -> tuple[Cheapest, Array]:
        """Rivals take turns from the nearest on, while they could still be cheaper. Marks the points that are clear."""
        classes = len(self.form.bias)
        rivals = (own[:, None] + np.arange(1, classes)) % classes
        least = np.zeros(rivals.shape)
        if classes > 2 and not self.encodings:
            least = np.take_along_axis(self._least_distances(values, inputs, own), rivals, axis=1)
            rivals, least = np.take_along_axis(rivals, least.argsort(axis=1, kind="stable"), axis=1), np.sort(least)
        leads = self.leads(values, inputs, rivals[:, 0], own)
        best = self._cheapest(values, freedom, leads, clock)
        met = self.knapsack.clearance(leads, best.points, values) >= CLEAR
        for turn in range(1, classes - 1):
            if not len(rows := np.flatnonzero(least[:, turn] < best.lower)):
                break
            leads = self.leads(values[rows], inputs[rows], rivals[rows, turn], own[rows])
            found = self._cheapest(values[rows], freedom[rows], leads, clock)
            better = found.lower < best.lower[rows]
            met[rows[better]] = (self.knapsack.clearance(leads, found.points, values[rows]) >= CLEAR)[better]
            _replace(best, rows, found, better)
        return best, met

    def _least_distances(self, values: Array, inputs: Array, own: Array) -> Array:
        """For each row and class, a distance within which no change of numbers lets that class catch up."""
        moves, numbers, scores = self.moves, self.moves.numbers, self.form.scores_of(inputs)
        forced = np.abs(self._forced(values)) @ np.ptp(self.slopes, axis=0)
        margins = self.rounding * (self.size + np.abs(inputs) @ self.heaviest + forced)
        needs = np.maximum(scores[np.arange(len(own)), own, None] - scores - margins[:, None], 0)
        rates, steepest = (
            np.array([self._rates(code) for code in own.tolist()]).reshape(-1, 2, len(self.slopes)).swapaxes(0, 1)
        )
        with np.errstate(divide="ignore", invalid="ignore"):
            least, steps = np.nan_to_num([needs / rates, np.ceil(needs / steepest * (1 - 1e-9))], posinf=np.inf)
        if len(numbers) and moves.whole[numbers].all():  # each step of 1 costs at least as much as the cheapest
            on_grid = (np.rint(values[:, numbers]) == values[:, numbers]).all(axis=1, keepdims=True)
            least = np.maximum(
                least, np.where(on_grid & (steps > 0), steps ** (1 / moves.norm), 0) / moves.scale[numbers].max()
            )
        return np.asarray(least)

    def _rates(self, own: int) -> Array:
        """The most that each class gains on this one: for each unit of distance, and by a change of 1 in one column."""
        if own not in self._known_rates:
            slopes = np.abs(self.slopes - self.slopes[own])
            scaled = np.c_[slopes * self.moves.scale[self.moves.numbers], np.zeros(len(slopes))]
            rates = np.linalg.norm(scaled, DUAL_NORM[self.moves.norm], axis=1)
            self._known_rates[own] = np.array([rates, slopes.max(axis=1, initial=0)])
        return self._known_rates[own]

    def _hardest_lead(
        self, values: Array, inputs: Array, freedom: Freedom, clock: Clock | None
    ) -> tuple[Cheapest, Array]:
        """A lead that a point meets already is no harder. Marks the points that are clear of all."""
        target, classes = self.moves.target, len(self.form.bias)
        others = np.argsort(-np.delete(self.form.scores_of(inputs), target, axis=1), axis=1, kind="stable")
        others += others >= target

        def leads_at(turn: int) -> Leads:
            return self.leads(values, inputs, np.full(len(values), target), others[:, turn])

        best = self._cheapest(values, freedom, leads_at(0), clock)
        for leads in map(leads_at, range(1, min(classes - 1, _MOST_TRIED_ALONE))):
            rows = np.flatnonzero(self.knapsack.clearance(leads, best.points, values) < CLEAR)
            found = self._cheapest(values[rows], freedom[rows], leads[rows], clock)
            _replace(best, rows, found, found.lower > best.lower[rows])
        met = np.ones(len(values), dtype=bool)
        for turn in range(classes - 1):
            if met.any():
                met &= self.knapsack.clearance(leads_at(turn), best.points, values) >= CLEAR
        return best, met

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
        sizes = self.size + np.abs(inputs) @ self.heaviest
        if self._limited:
            sizes += np.abs(slopes * self._forced(values) / knapsack.pitch).sum(axis=1)
        needs = bias[losers] - bias[winners] - (weights * inputs).sum(axis=1)
        return Leads(slopes, switches, needs, self.rounding * sizes)

    def _forced(self, values: Array) -> Array:
        """How far the limits make each number move."""
        return np.nan_to_num(np.clip(values, self.moves.low, self.moves.high) - values)[:, self.moves.numbers]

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


def _replace(best: Cheapest, rows: Array, found: Cheapest, chosen: Array) -> None:
    """`found` is for these `rows` of `best`."""
    for kept, new in zip(best, found, strict=True):
        kept[rows[chosen]] = new[chosen]
