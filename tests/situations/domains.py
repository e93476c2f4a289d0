"""Generated domains, and what the manual says that they allow, read from a table's matrix."""

from dataclasses import dataclass, field, replace

import numpy as np

import demarcate as dm
from situations.rules import Among, Between, Fixed, Steps
from situations.tables import FRAMES, NUMBERS, WORDS, pick


@dataclass
class Possible:
    """A domain's rule for one column. Unlike a limit, its range always holds the row's own value."""

    column: int
    low: float = -np.inf
    high: float = np.inf
    whole: bool = False
    only: list | None = None

    def ask(self, table, arguments):
        pass

    def _range(self, row):
        return min(self.low, row[self.column]), max(self.high, row[self.column])

    def allows(self, row, points):
        values, (low, high) = points[:, self.column], self._range(row)
        listed = self.only is None or np.isin(values, self.only)
        fits = (values == row[self.column]) | ((low <= values) & (values <= high) & listed)
        return fits & ((values == np.round(values)) | (not self.whole))

    def pull(self, row, points):
        values = np.clip(points[:, self.column], *self._range(row))
        points[:, self.column] = np.round(values) if self.whole else values
        points[~self.allows(row, points), self.column] = row[self.column]


@dataclass
class Choice:
    """`way` is "usual", "free" or "given". `edits` map a column to what is assigned to it in a given domain."""

    way: str
    data: np.ndarray | None
    edits: dict = field(default_factory=dict)

    def arguments(self, table):
        if self.way == "given":
            domain = dm.Domain.of(table.build(self.data))
            for p, edit in self.edits.items():
                domain[table.key(p)] = edit if isinstance(edit, str) else type(edit)(map(table.columns[p].value, edit))
            return {"domain": domain}
        arguments = {"domain": "free"} if self.way == "free" else {}
        if (self.way == "free" or self.data is None) and table.of_kind("dummies"):
            arguments["one_hot"] = [table.keys([p]) for p in table.of_kind("dummies")]
        return arguments

    def rules(self, table, rows, requests):
        if self.way == "free":
            return []
        if self.data is None:
            return [Possible(p, whole=True) for p in table.of_kind("integer") if table.container in FRAMES]
        limited = [rule.column for rule in requests if isinstance(rule, Between | Among)]
        fixed = [rule.column for rule in requests if isinstance(rule, Fixed)]
        stepped = [
            rule.column for rule in requests if isinstance(rule, Steps)
        ]  # steps count from the row, whole or not
        rules = [self._possible(table.columns[p], p, rows[:, p], p in limited) for p in table.order if p not in fixed]
        return [replace(rule, whole=False) if rule.column in stepped else rule for rule in rules]

    def _possible(self, column, p, own, limited):
        edit, values = self.edits.get(p), self.data[~np.isnan(self.data[:, p]), p]
        if edit == "free":
            return Possible(p)
        if edit == "fixed":
            return Possible(p, only=[])
        if column.categories:
            return Possible(p, only=None if limited else edit)
        stored = (values if self.way == "given" else np.append(values, own)) * column.factor
        whole = column.kind in NUMBERS and not ((stored % 1 > 0) | (np.abs(stored) > 2**53)).any()
        if limited:
            return Possible(p, whole=whole)
        if column.role == "id" or len(set(values)) < 2:
            return Possible(p, only=[])
        return Possible(p, *(edit or (values.min(), values.max())), whole)


def draw_domain(rng, user, data, rules):
    table = user.table
    ways = ("usual", "usual", "usual", "free", "given")
    way = pick(rng, [way for way in ways if way != "free" or not needs_data(table)])
    if way != "given":
        return Choice(way, data)
    ruled = table.order if rules.says_movable else [rule.column for rule in rules.each]  # requests outrank the domain
    editable = [p for p in table.of_kind(*NUMBERS, *WORDS) if p not in ruled and not table.columns[p].role]
    edits = {p: _draw_edit(rng, table.columns[p]) for p in editable if rng.random() < 0.5}
    return Choice(way, user.training, edits)


def needs_data(table):
    """Only data can show that a one-hot group may be all 0."""
    return any(column.role == "first dropped" for column in table.columns)


def _draw_edit(rng, column):
    if column.categories:
        return pick(rng, ["fixed", sorted(rng.permutation(column.known)[:2].tolist())])
    ends = column.centre + column.unit * np.array([0.0 if column.positive else -pick(rng, (1, 5)), pick(rng, (1, 5))])
    return pick(rng, ["fixed", "free", *[tuple(column.storable(ends).tolist())] * 2])
