"""Someone with a table and a model fitted on it, from a number."""

from dataclasses import dataclass, field, replace
from functools import lru_cache

import numpy as np

from situations.models import FAMILIES, Fitted, draw_table_for, fit
from situations.tables import TIMES, WORDS, Table, pick

TRAINING_ROWS = 60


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
        self.time_limit = min(FAMILIES[self.family].time_limit, 0.03 if opaque else np.inf)
        self.units = np.array([column.unit for column in self.table.columns])

    def predict(self, matrix, trimmed=False):
        return self.fitted.predict(self.table.build(matrix, trimmed))

    def chances(self, matrix, labels):
        """The probability of each row's label."""
        classes = self.fitted.model.classes_.tolist()
        places = [classes.index(label) for label in labels.tolist()]
        return self.fitted.probabilities(self.table.build(matrix))[np.arange(len(matrix)), places]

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
    fronts = ("bare",) * (4 if family.kinds else 2) * family.bare + ("scaled", "columns", "columns")
    front = "bare" if family.fit else pick(rng, fronts)
    for _ in range(50):
        table = draw_table_for(rng, family, front)
        training, count = table.sample(rng, TRAINING_ROWS), pick(rng, (2, 2, 3))
        names = family.labels or pick(rng, ([0, 1, 2], ["bad", "good", "fair"], [7, 1, 3]))
        y = np.array(names)[_labels(rng, table, training, min(count, len(names)))]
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
