"""Generated rules for `nearest`, and what the manual says that they allow, in terms of a table's matrix.

To add a rule, write a class with the three methods of `Fixed`, and draw it in `draw_rules`.
"""

from dataclasses import dataclass

import numpy as np

from situations.tables import FRAMES, NUMBERS, pick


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
class Steps:
    column: int
    size: float
    dtype: type = np.float64

    def ask(self, table, arguments):
        arguments.setdefault("step", {})[table.key(self.column)] = self.size * table.columns[self.column].factor

    def _snapped(self, row, points):
        own = row[self.column]
        return (own + np.round((points[:, self.column] - own) / self.size) * self.size).astype(self.dtype)

    def allows(self, row, points):
        blur = 3e-7 if self.dtype == np.float32 else 1e-12
        return np.isclose(points[:, self.column], self._snapped(row, points), blur, blur * self.size)

    def pull(self, row, points):
        points[:, self.column] = self._snapped(row, points)


@dataclass
class Comparison:
    """weights @ point[column] <= bound"""

    column: list
    weights: np.ndarray
    bound: float

    def ask(self, table, arguments):
        names = [f"`{key}`" if table.container in FRAMES else f"x{key + 1}" for key in table.keys(self.column)]
        first, second = (self.weights / [table.columns[p].factor for p in self.column]).tolist()
        text = f"{first!r} * {names[0]} <= {self.bound!r} {'-' if second > 0 else '+'} {abs(second)!r} * {names[1]}"
        arguments.setdefault("rules", []).append(text)

    def allows(self, row, points):
        terms = points[:, self.column] * self.weights
        return terms.sum(axis=1) <= self.bound + 1e-13 * np.abs(terms).sum(axis=1)

    def pull(self, row, points):
        pass


def changed(row, points):
    return (points != row) & ~np.isnan(row)


@dataclass
class AtMost:
    column: list
    count: int

    def ask(self, table, arguments):
        arguments["max_changes"] = self.count

    def allows(self, row, points):
        return changed(row, points).sum(axis=1) <= self.count

    def pull(self, row, points):
        turns = np.where(changed(row, points), np.random.default_rng(0).random(points.shape), 2)
        points[:] = np.where(turns.argsort(axis=1).argsort(axis=1) < self.count, points, row)


@dataclass
class OtherRoute:
    """A later route does not change all the columns that an earlier one did."""

    column: list

    def allows(self, row, points):
        return ~changed(row, points)[:, self.column].all(axis=1)

    def pull(self, row, points):
        barred = np.flatnonzero(~self.allows(row, points))
        kept = np.resize(self.column, len(barred))
        points[barred, kept] = row[kept]


@dataclass
class Rules:
    norm: float
    measure: str  # how `scale` is passed
    scale: np.ndarray
    categorical: np.ndarray
    target: object
    each: list
    threshold: float | None = None
    count: int = 1
    states_norm: bool = True
    says_movable: bool = False

    def arguments(self, table):
        arguments = {"target": self.target, "threshold": self.threshold, "count": self.count, **self._costs(table)}
        for rule in self.each:
            rule.ask(table, arguments)
        if self.says_movable:
            fixed = arguments.pop("fixed", [])
            arguments["movable"] = table.keys([p for p in table.order if table.key(p) not in fixed])
        return arguments

    def _costs(self, table):
        costs = {"norm": "inf" if self.norm == np.inf else self.norm} if self.states_norm else {}
        scale = {key: float(self.scale[p] * table.columns[p].factor) for p in table.order for key in table.keys([p])}
        if self.measure in ("std", "mad"):
            return costs | {"scale": self.measure}
        if self.measure == "usual std" or (self.measure == "usual 1" and {*scale.values()} == {1}):
            return costs
        return costs | {"scale": list(scale.values()) if self.measure == "list" else scale}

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

    def reached(self, own, labels, chances):
        return (labels != own if self.target is None else labels == self.target) & (chances >= (self.threshold or 0))


def draw_rules(rng, user, data):
    """`data` is the matrix of the reference rows, or None."""
    table, classes = user.table, np.unique(user.y).tolist()
    has_usual_units = data is not None and table.container in FRAMES
    usual = "usual std" if has_usual_units else "usual 1"
    measure = pick(rng, (usual, usual, "mapping", "mapping", "list", *(() if data is None else ("std", "mad"))))
    scale = np.ones(len(table.columns))
    for p, column in enumerate(table.columns):
        if measure in ("mapping", "list") and column.kind != "dummies":
            scale[p] = column.unit * pick(rng, (0.5, 1, 1, 3))
        elif measure in ("std", "mad", "usual std") and not column.categories:
            scale[p] = _spread(data[~np.isnan(data[:, p]), p], measure)
    states_norm, says_movable, aims, is_sure, wants_routes = (
        rng.random(5) < (0.7, 0.1, 0.15 * len(classes), 0.15, 0.15)
    ).tolist()
    each = _draw_across_columns(rng, table) + [Fixed(p) for p in table.order if says_movable and _is_still(table, p)]
    strictness = pick(rng, (0, 0.3, 0.6, 0.9))
    each += [rule for p in range(len(scale)) if rng.random() < strictness for rule in _draw_for_column(rng, table, p)]
    return Rules(
        norm=pick(rng, (1, 2, np.inf)) if states_norm else 1 if has_usual_units else 2,
        measure=measure,
        scale=scale,
        categorical=np.array([bool(column.categories) for column in table.columns]),
        target=pick(rng, classes) if aims else None,
        each=each,
        threshold=pick(rng, (0.6, 0.75, 0.9)) if is_sure and user.fitted.probabilities else None,
        count=pick(rng, (2, 3)) if wants_routes else 1,
        states_norm=states_norm,
        says_movable=says_movable,
    )


def _is_still(table, p):
    return table.columns[p].role in ("id", "constant")


def _spread(values, measure):
    if not len(values) or values.min() == values.max() or (measure == "usual std" and {*values} == {0, 1}):
        return 1.0
    return (measure == "mad" and np.median(np.abs(values - np.median(values)))) or values.std()


def _draw_across_columns(rng, table):
    rules = [AtMost(list(table.order), pick(rng, (1, 1, 2)))] * (rng.random() < 0.15)
    numbers = [p for p in table.of_kind(*NUMBERS) if not table.columns[p].gaps and not _is_still(table, p)]
    if len(numbers) > 1 and rng.random() < 0.25:
        pair = rng.permutation(numbers)[:2].tolist()
        units, centres = np.transpose([(table.columns[p].unit, table.columns[p].centre) for p in pair])
        weights = rng.choice([-1, 1, 2], 2) / units
        rules.append(Comparison(pair, weights, float(weights @ (centres + units / 2) + rng.uniform(0.3, 1.5))))
    return rules


def _draw_for_column(rng, table, p):
    column = table.columns[p]
    if rng.random() < 0.35 or column.kind == "dummies" or _is_still(table, p):
        return [Fixed(p)]
    if column.categories:
        return [Among(p, sorted(rng.permutation(column.known)[: rng.integers(1, 4)].tolist()))]
    ends = column.centre + column.unit * np.array([rng.uniform(-2.5, 0), rng.uniform(0.7, 2.5)])
    ends = np.maximum(ends, column.unit / 8) if column.positive else ends
    low, high = np.where(rng.random(2) < 0.25, [-np.inf, np.inf], column.storable(ends)).tolist()
    rules = [OneWay(p, pick(rng, (1, -1))), Between(p, low, high)]
    if column.kind in NUMBERS:
        size = column.unit * pick(rng, (1, 2) if column.unit == 3 else (0.5, 1, 2))
        steps = Steps(p, size, np.float32 if column.kind == "float32" else np.float64)
        rules.append(Whole(p) if column.unit >= 3 and rng.random() < 0.5 else steps)
    return [rule for rule in rules if rng.random() < 0.45] or [pick(rng, rules)]
