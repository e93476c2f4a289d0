"""Generated rules for `nearest`, and what the manual says that they allow, in terms of a table's matrix.

To add a rule, write a class with the three methods of `Fixed`, and draw it in `draw_rules`.
"""

from dataclasses import dataclass

import numpy as np

from situations.tables import NUMBERS, pick


@dataclass
class Fixed:
    column: int

    def ask(self, table, arguments):
        """Add the rule to the arguments of `nearest`."""
        arguments.setdefault("fixed", []).append(table.key(self.column))

    def allows(self, row, points):
        return points[:, self.column] == row[self.column]

    def pull(self, row, points):
        """Move points towards obeying the rule. This only helps the search: `allows` has the last word."""
        points[:, self.column] = row[self.column]


@dataclass
class OneWay:
    column: int
    sign: int

    def ask(self, table, arguments):
        arguments.setdefault("increase" if self.sign > 0 else "decrease", []).append(table.key(self.column))

    def allows(self, row, points):
        return self.sign * (points[:, self.column] - row[self.column]) >= 0

    def pull(self, row, points):
        points[~self.allows(row, points), self.column] = row[self.column]


@dataclass
class Whole:
    column: int

    def ask(self, table, arguments):
        arguments.setdefault("whole", []).append(table.key(self.column))

    def allows(self, row, points):
        return points[:, self.column] == np.round(points[:, self.column])

    def pull(self, row, points):
        points[:, self.column] = np.round(points[:, self.column])


@dataclass
class Between:
    column: int
    low: float
    high: float

    def ask(self, table, arguments):
        ends = [table.columns[self.column].value(end) if np.isfinite(end) else None for end in (self.low, self.high)]
        arguments.setdefault("limits", {})[table.key(self.column)] = tuple(ends)

    def allows(self, row, points):
        return (self.low <= points[:, self.column]) & (points[:, self.column] <= self.high)

    def pull(self, row, points):
        points[:, self.column] = np.clip(points[:, self.column], self.low, self.high)


@dataclass
class Among:
    column: int
    codes: list

    def ask(self, table, arguments):
        listed = [table.columns[self.column].value(code) for code in self.codes]
        arguments.setdefault("limits", {})[table.key(self.column)] = listed

    def allows(self, row, points):
        return np.isin(points[:, self.column], self.codes)

    def pull(self, row, points):
        barred = ~self.allows(row, points)
        points[barred, self.column] = np.resize(self.codes, barred.sum())


@dataclass
class Rules:
    norm: float
    measure: str  # how `scale` is passed
    scale: np.ndarray
    categorical: np.ndarray
    target: object
    each: list

    def arguments(self, table):
        arguments = {"norm": "inf" if self.norm == np.inf else self.norm, "target": self.target}
        scale = self.scale * [column.factor for column in table.columns]
        if self.measure in ("std", "mad"):
            arguments["scale"] = self.measure
        elif self.measure == "list":
            arguments["scale"] = scale[list(table.order)].tolist()
        elif (scale != 1).any():
            arguments["scale"] = {table.key(p): float(scale[p]) for p in np.flatnonzero(scale != 1)}
        for rule in self.each:
            rule.ask(table, arguments)
        return arguments

    def _binding(self, row):
        """A missing value stays missing, whatever the rule on its column."""
        return [rule for rule in self.each if not np.isnan(row[rule.column]).all()]

    def broken(self, row, point):
        return [rule for rule in self._binding(row) if not rule.allows(row, point[None])[0]] + (
            ["a missing value stays missing"] * (np.isnan(row) != np.isnan(point)).any().item()
        )

    def allow(self, row, points):
        keeps_gaps = (np.isnan(points) == np.isnan(row)).all(axis=1)
        return np.all([keeps_gaps, *(rule.allows(row, points) for rule in self._binding(row))], axis=0)

    def pull(self, row, points):
        for rule in self._binding(row):
            rule.pull(row, points)
        points[:, np.isnan(row)] = np.nan

    def distance(self, row, points):
        steps = np.nan_to_num(points - row)
        return np.linalg.norm(np.where(self.categorical, steps != 0, steps) / self.scale, self.norm, axis=-1)

    def reached(self, own, labels):
        return labels != own if self.target is None else labels == self.target


def draw_rules(rng, table, data, classes):
    """`data` is the matrix of the reference rows, or None."""
    measure = pick(rng, ("none", "mapping", "mapping", "list", *(() if data is None else ("std", "std", "mad"))))
    scale = np.ones(len(table.columns))
    for p, column in enumerate(table.columns):
        if measure in ("mapping", "list"):
            scale[p] = column.unit * pick(rng, (0.5, 1, 1, 3))
        elif measure != "none" and not column.categories:
            scale[p] = _spread(data[~np.isnan(data[:, p]), p], measure)
    strictness = pick(rng, (0, 0.3, 0.6, 0.9))
    each = [rule for p in range(len(scale)) if rng.random() < strictness for rule in _draw_for_column(rng, table, p)]
    categorical = np.array([bool(column.categories) for column in table.columns])
    target = pick(rng, classes) if rng.random() < 0.15 * len(classes) else None
    return Rules(pick(rng, (1, 2, np.inf)), measure, scale, categorical, target, each)


def _spread(values, measure):
    if not len(values) or values.min() == values.max():
        return 1.0
    return (measure == "mad" and np.median(np.abs(values - np.median(values)))) or values.std()


def _draw_for_column(rng, table, p):
    column = table.columns[p]
    if rng.random() < 0.35:
        return [Fixed(p)]
    if column.categories:
        return [Among(p, sorted(rng.permutation(column.known)[: rng.integers(1, 4)].tolist()))]
    ends = column.centre + column.unit * np.array([rng.uniform(-2.5, 0), rng.uniform(0.7, 2.5)])
    ends = np.maximum(ends, column.unit / 8) if column.positive else ends
    low, high = np.where(rng.random(2) < 0.25, [-np.inf, np.inf], column.storable(ends)).tolist()
    can_be_whole = column.kind in NUMBERS and column.unit >= 3
    rules = [OneWay(p, pick(rng, (1, -1))), Between(p, low, high), Whole(p)][: 2 + can_be_whole]
    return [rule for rule in rules if rng.random() < 0.45] or [pick(rng, rules)]
