"""Whole situations from a seed: a model, a table, a container, rules and rows.

python tests/situations.py COUNT [FIRST SEED] [STRIDE] runs many and reports; with a COUNT of 1 it shows the situation.
Neighbouring seeds share a fitted model.
"""

import sys
import time
import traceback
import warnings
from collections import Counter, defaultdict
from dataclasses import dataclass, field, replace
from functools import lru_cache

import numpy as np
from situations_models import FAMILIES, Fitted, draw_table_for, fit
from situations_rules import Whole, draw_rules
from situations_tables import NUMBERS, TIMES, WORDS, Table, pick
from situations_truth import FalseClaim, check_nearest, check_regions, points_of

import demarcate as dm

PER_MODEL = 20
TRAINING_ROWS = 60
PROVED = ("optimal", "unreachable", "exact")


@dataclass
class User:
    """Someone with a fitted model and rows to ask about."""

    family: str
    front: str
    recipe: int
    table: Table
    training: np.ndarray
    y: np.ndarray
    pool: np.ndarray
    fitted: Fitted = field(init=False)

    def __post_init__(self):
        rng = np.random.default_rng(self.recipe)
        self.fitted = fit(rng, FAMILIES[self.family], self.front, self.table, self.training, self.y)
        self.slanted = FAMILIES[self.family].slanted or "PCA" in repr(getattr(self.fitted.model, "steps", ""))
        # Behind a function of the user's own, a search may run for as long as it is let.
        opaque = self.table.of_kind(*TIMES) or self.table.columns[0].positive
        self.time_limit = min(FAMILIES[self.family].time_limit, 0.1 if opaque else np.inf)
        self.units = np.array([column.unit for column in self.table.columns])

    def predict(self, matrix, trimmed=False):
        return self.fitted.predict(self.table.build(matrix, trimmed))

    def accepts(self, matrix, trimmed=False):
        """Whether the model's own library takes these rows, and reads their categories by name."""
        try:
            return (self.predict(matrix, trimmed) == self.predict(matrix)).all()
        except Exception:
            return False


def _labels(rng, table, matrix, count):
    """Classes that depend on every column, rare categories and gaps included."""
    scores = rng.normal(size=(len(matrix), count)) * 0.3
    for column, values in zip(table.columns, matrix.T, strict=True):
        if column.categories:
            scores += rng.normal(size=(len(column.categories), count))[np.nan_to_num(values, nan=-1).astype(int)]
        else:
            standard = np.nan_to_num((values - np.nanmean(values)) / column.unit, nan=rng.normal())
            scores += np.outer(standard, rng.normal(size=count))
    codes = (scores - scores.mean(axis=0)).argmax(axis=1)
    codes[-2 * count :] = np.arange(2 * count) % count
    return codes


@lru_cache(maxsize=1)
def user_for(number):
    rng = np.random.default_rng([0, number])
    weights = np.array([family.weight for family in FAMILIES.values()])
    name = list(FAMILIES)[rng.choice(len(weights), p=weights / weights.sum())]
    family = FAMILIES[name]
    fronts = ("bare",) * (4 if family.kinds else 2) * (name != "no exact form") + ("scaled", "columns", "columns")
    front = "bare" if family.fit else pick(rng, fronts)
    for _ in range(50):
        table = draw_table_for(rng, family, front)
        training, count = table.sample(rng, TRAINING_ROWS), pick(rng, (2, 2, 3))
        names = pick(rng, ([0, 1, 2], ["bad", "good", "fair"], [7, 1, 3]))
        y = np.array([0, 1, 2] if family.numbered else names)[_labels(rng, table, training, count)]
        try:
            user = User(name, front, int(rng.integers(2**31)), table, training, y, table.sample(rng, 40))
        except Exception:  # the library refuses such a table
            continue
        if user.accepts(user.pool):
            _add_unseen(rng, user)
            return user
    raise RuntimeError(f"No table suits {name}.")


def _add_unseen(rng, user):
    pool = user.pool.copy()
    for p in user.table.of_kind("code", *WORDS):
        pool[rng.random(len(pool)) < 0.1, p] = len(user.table.columns[p].known)
    if user.accepts(pool):
        user.pool = pool


@lru_cache(maxsize=1)
def twin_for(number):
    """The same model fitted on the table restated, and what was changed; None if no such fit gives the same model."""
    rng, user = np.random.default_rng([1, number]), user_for(number)
    probes = np.vstack([user.pool, user.table.sample(rng, 1000)])
    expected = user.predict(probes)
    for change in rng.permutation(["units", "order", "container"]).tolist():
        table = user.table.restated(rng, change)
        if user.front == "bare" and table.container not in FAMILIES[user.family].containers:
            continue  # CatBoost can crash on a polars frame
        try:
            twin = replace(user, table=table)
            if table != user.table and (twin.predict(probes) == expected).all():
                return twin, change
        except Exception:  # the library refuses such a table
            continue
    return None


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
        rows = user.pool[rng.choice(len(user.pool), pick(rng, (1, 1, 2, 3)), replace=False)]
        data = pick(rng, (None, None, user.training, user.training, user.training[-8:]))
        rules = draw_rules(rng, user.table, data, np.unique(user.y).tolist())
        trims = rng.random() < 0.3 and bool(user.table.of_kind("category", "ordered"))

        def ask(user):
            arguments = rules.arguments(user.table) | ({} if data is None else {"data": user.table.build(data)})
            shown = user.table.build(rows, trims and user.accepts(rows, trimmed=True))
            return self._call(dm.nearest, user, shown, time_limit=user.time_limit, **arguments)

        result = ask(user)
        twin, change = (self.number % 3 == 0 and rng.random() < 0.4 and twin_for(self.number)) or (None, None)
        if twin is None or not _means_the_same(rules, twin.table, data):
            check_nearest(rng, user, rules, rows, result)
            return list(result.status)
        # Each answer is a rival to the other, so two proved answers that differ make one of them false.
        other = ask(twin)
        check_nearest(rng, user, rules, rows, result, points_of(twin, other))
        check_nearest(rng, twin, rules, rows, other, points_of(user, result))
        same = np.isin(result.status, PROVED) == np.isin(other.status, PROVED)
        return [*result.status, "restated" if same.all() else f"proof depends on {change}"]

    def _regions(self):
        rng, user = self.rng, self.user
        table, rows = user.table, pick(rng, (user.training, user.pool))
        axes, at, view = rng.permutation(len(table.columns))[: pick(rng, (1, 2, 2, 2))].tolist(), None, {}
        tilts = len(table.of_kind(*NUMBERS)) > 1 and not table.of_kind("code") and not table.columns[0].positive
        if rng.random() < 0.2 and tilts:
            axes, view["plane"] = None, dm.Plane.pca(table.build(rows))
        else:
            view["features"] = table.keys(axes)
            if rng.random() < 0.6:
                at = pick(rng, rows)
                view["at"] = table.build(at[None])
        result = self._call(dm.regions, user, table.build(rows), tolerance=1 / 64, **view)
        check_regions(rng, user, rows, axes, at, result)
        return ["exact" if result.exact else "traced"]


def _means_the_same(rules, table, data):
    """Whole numbers, and the scale of 1 for a constant column, do not carry over to other units."""
    rescaled = [p for p, column in enumerate(table.columns) if column.factor != 1]
    whole = any(isinstance(rule, Whole) and rule.column in rescaled for rule in rules.each)
    return not whole and not (rules.measure in ("std", "mad") and (rules.scale[rescaled] == 1).any())


def run(seeds):
    """Print each failure, and count outcomes by family."""
    outcomes = Counter()
    for seed in seeds:
        with warnings.catch_warnings(action="ignore"):
            situation, started = Situation(seed), time.process_time()
            user = situation.user
            try:
                found = situation.check()
                problem = next((status for status in found if status.startswith("proof")), None)
            except FalseClaim as error:
                found, problem = ["false claims", f"false claim: {error.kind}"], str(error)
            except Exception as error:
                place = traceback.extract_tb(error.__traceback__)[-1]
                found = ["refusals" if isinstance(error, dm.InputError) else "raw errors"]
                problem = f"{type(error).__name__} in {place.name}: {error}"
        if problem:
            print(f"{seed} ({user.family}, {user.front}, {user.table.container}) {problem[:300]!r}", flush=True)
        outcomes.update((user.family, outcome) for outcome in ["situations", *found])
        outcomes[user.family, "seconds"] += time.process_time() - started
    return outcomes


def report(outcomes):
    """Print a table of the counts from `run`, and return the number of failures."""
    families = defaultdict(Counter)
    for (family, outcome), count in outcomes.items():
        families[family][outcome] += count
    total, failures = sum(families.values(), Counter()), ("false claims", "raw errors", "refusals")
    headings = ("situations", *failures, "rows proved", "views exact", "ms each")
    print(f"{'':18}" + "".join(f"{heading:>14}" for heading in headings))
    for family, own in [*sorted(families.items()), ("all", total)]:
        proved, views = own["optimal"] + own["unreachable"], own["exact"] + own["traced"]
        rows = proved + own["bounded"] + own["unknown"]
        cells = [own[heading] for heading in headings[:4]]
        cells += [f"{part / whole:.1%}" if whole else "" for part, whole in ((proved, rows), (own["exact"], views))]
        cells += [f"{1000 * own['seconds'] / own['situations']:.0f}"]
        print(f"{family:18}" + "".join(f"{cell:>14}" for cell in cells))
    print(", ".join(f"{count:,.0f} {outcome}" for outcome, count in sorted(total.items())))
    return sum(total[failure] for failure in failures)


def main(count=20_000, first=0, stride=1):
    if count > 1:
        sys.exit(report(run(range(first, first + count * stride, stride))) > 0)
    warnings.simplefilter("ignore")
    situation = Situation(first)
    try:
        print(situation.check())
    finally:
        print(situation)


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
