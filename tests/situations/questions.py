"""What a user asks of demarcate, from a seed."""

import numpy as np

import demarcate as dm
from situations.domains import draw_domain, needs_data
from situations.oracle import check_nearest, check_regions, check_routes, points_of
from situations.rules import Whole, draw_rules
from situations.tables import NUMBERS, pick
from situations.users import twin_for, user_for

PER_MODEL = 20
PROVED = ("optimal", "unreachable")


class Situation:
    """One question to demarcate. `check` raises FalseClaim, or returns a status for each claim."""

    def __init__(self, seed):
        self.number, self.rng = seed // PER_MODEL, np.random.default_rng([2, seed])
        self.user, self.calls = user_for(self.number), []

    def __str__(self):
        return "\n".join(map(str, [self.user.table, self.user.fitted.model, *self.calls]))

    def check(self):
        return self._regions() if self.rng.random() < 0.12 else self._nearest()

    def _call(self, verb, user, rows, **arguments):
        arguments |= user.fitted.reading
        shown = {name: f"{value.shape[0]} rows" if name == "data" else value for name, value in arguments.items()}
        self.calls += [user.table, rows, shown]
        result = verb(user.fitted.model, rows, **arguments)
        self.calls += [result]
        return result

    def _nearest(self):
        rng, user = self.rng, self.user
        rows, data = self._rows_and_data()
        reference = rows if len(rows) >= 30 else data
        rules = draw_rules(rng, user, reference)
        domain = draw_domain(rng, user, reference, rules)
        data = reference if domain.way == "free" else data  # pure geometry does not take the rows for data
        requests, rules.each = rules.each, domain.rules(user.table, rows, rules.each) + rules.each
        trims = rng.random() < 0.3 and bool(user.table.of_kind("category", "ordered"))

        def ask(user):
            arguments = rules.arguments(user.table) | domain.arguments(user.table)
            arguments |= {} if data is None else {"data": user.table.build(data)}
            shown = user.table.build(rows, trims and user.accepts(rows, trimmed=True))
            return self._call(dm.nearest, user, shown, time_limit=user.time_limit, **arguments)

        result = ask(user)
        if rules.count > 1:
            self.calls += [routes := result.alternatives(0)]
            check_routes(rng, user, rules, rows[0], routes)
        twin, change = (self.number % 3 == 0 and rng.random() < 0.4 and twin_for(self.number)) or (None, None)
        if twin is None or not _means_the_same(
            rules, rules.each + domain.rules(twin.table, rows, requests), twin.table
        ):
            check_nearest(rng, user, [rules] * len(rows), rows, result)
            return list(result.status)
        # Each answer is a rival to the other, so two proved answers that differ make one of them false.
        other = ask(twin)
        check_nearest(rng, user, [rules] * len(rows), rows, result, points_of(twin, other))
        check_nearest(rng, twin, [rules] * len(rows), rows, other, points_of(user, result))
        same = np.isin(result.status, PROVED) == np.isin(other.status, PROVED)
        return [*result.status, "restated" if same.all() else f"proof depends on {change}"]

    def _rows_and_data(self):
        rng, user = self.rng, self.user
        if user.front == "bare" and rng.random() < 0.02:
            return user.training[:30], None
        rows = user.pool[rng.choice(len(user.pool), pick(rng, (1, 1, 2, 3)), replace=False)]
        options = [user.training] * 2 + [None, None] * (not needs_data(user.table))
        return rows, pick(rng, options + [user.training[-8:]] * (not user.table.of_kind("dummies")))

    def _regions(self):
        rng, user = self.rng, self.user
        table, rows = user.table, pick(rng, (user.training, user.pool))
        dummies = table.of_kind("dummies")
        shown = [p for p in table.order if p not in dummies and table.columns[p].role != "constant"]
        axes, at, view = rng.permutation(shown)[: pick(rng, (1, 2, 2, 2))].tolist(), None, {}
        tilts = (
            len({*table.of_kind(*NUMBERS)} & {*shown}) > 1
            and not table.of_kind("code", "dummies")
            and not table.columns[0].positive
        )
        if rng.random() < 0.2 and tilts:
            axes, view["plane"] = None, dm.Plane.pca(table.build(rows))
        else:
            view["features"] = table.keys(axes)
            if rng.random() < 0.6 or dummies:
                at = pick(rng, rows)
                view["at"] = table.build(at[None])
        result = self._call(dm.regions, user, table.build(rows), tolerance=1 / 64, **view)
        check_regions(rng, user, rows, axes, at, result)
        return ["exact" if result.exact else "traced"]


def _means_the_same(rules, each, table):
    """Whole numbers, and the scale of 1 for a constant column, do not carry over to other units."""
    rescaled = [p for p, column in enumerate(table.columns) if column.factor != 1]
    whole = any((isinstance(rule, Whole) or getattr(rule, "whole", False)) and rule.column in rescaled for rule in each)
    return not whole and not (rules.measure.endswith(("std", "mad")) and (rules.scale[rescaled] == 1).any())
