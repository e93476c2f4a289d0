"""Check what `nearest` and `regions` claim by brute force, through the user's own `predict` and container."""

import re
from dataclasses import replace

import numpy as np
import scipy.sparse as sp
from truth import distance_to_boundary, painted

from situations.rules import OtherRoute, changed
from situations.tables import FRAMES, NUMBERS, TIMES, WORDS

FOUND = ("optimal", "bounded")
TRIES = 500
SLACK = 1e-3  # of a distance
SENTENCE = re.compile(
    r"(?P<changes>.+) (turns|keeps) (?P<old>-?\w+)( into (?P<new>-?\w+))?(.* with probability (?P<chance>[\d.]+))?"
)
SUBSCRIPTS = str.maketrans("0123456789", "₀₁₂₃₄₅₆₇₈₉")


class FalseClaim(AssertionError):
    def __init__(self, kind, detail):
        super().__init__(f"{kind}: {detail}")
        self.kind = kind


def require(holds, kind, detail):
    if not holds:
        raise FalseClaim(kind, detail)


def rivals(rng, user, rules, row, radius, hints):
    """Legal points nearer than `radius`: most on the rim of that ball, some from the training rows, some by `hints`."""
    columns, shape = user.table.columns, (TRIES, len(row))
    points = user.training[rng.integers(len(user.training), size=shape), np.arange(len(row))]
    for p, column in enumerate(columns):
        if column.categories:
            points[:, p] = rng.choice(column.known, TRIES)
    steps = np.where(rng.random((TRIES, 1)) < 0.3, rng.choice([-1.0, 1.0], shape), rng.normal(size=shape))
    if np.isinf(radius):
        far = row + steps * [column.unit for column in columns] * 10 ** rng.uniform(-1, 2.2, shape)
    else:
        far = row + steps * rules.scale * radius
    points = np.where(rules.categorical | (rng.random((TRIES, 1)) < 0.3), points, far)
    points = np.where((rng.random(shape) < 0.4) | np.isnan(points), row, points)
    for hint, near in zip(hints, np.split(points[: 60 * len(hints)], len(hints)) if hints else (), strict=True):
        varied = row + (hint - row) * (1 + rng.normal(size=near.shape) * 10 ** rng.uniform(-3, 0, (len(near), 1)))
        near[:] = np.where(rules.categorical, hint, varied)
    rules.pull(row, points)
    if np.isfinite(radius):
        points[:-100] = _on_rim(rules, row, points[:-100], radius * (1 - 2 * SLACK))
    points = np.vstack([points, *hints])
    for p, column in enumerate(columns):
        if not column.categories:
            reach = 5e4 if column.kind in TIMES else 1e18
            points[:, p] = column.storable(np.clip(points[:, p], -reach, reach))
    rules.pull(row, points)
    defined = ~(points[:, [column.positive for column in columns]] <= 0).any(axis=1)
    return points[defined & rules.allow(row, points) & (rules.distance(row, points) < radius * (1 - SLACK))]


def _on_rim(rules, row, points, radius):
    """Stretch each point's numbers over what is left of the radius after its changes of category."""
    switched, moved = np.where(rules.categorical, points, row), np.where(rules.categorical, row, points)
    spent, length = rules.distance(row, switched), rules.distance(row, moved)
    left = radius if rules.norm == np.inf else np.maximum(radius**rules.norm - spent**rules.norm, 0) ** (1 / rules.norm)
    stretch = np.divide(left, length, out=np.zeros_like(length), where=length > 0)
    return np.where(rules.categorical, points, row + (points - row) * stretch[:, None])


def clear_of_rounding(user, point, rules=None):
    """Within rounding of a slanted boundary, `predict` depends on the batch and on the order of its sums."""
    if not user.slanted:
        return True
    noise = [(abs(x) + c.unit) * 2e-6 * (c.kind in NUMBERS) for x, c in zip(point, user.table.columns, strict=True)]
    around = np.vstack([point, point + np.diag(noise), point - np.diag(noise)])
    if rules is None:
        return len(set(user.predict(around))) == 1
    labels, chances = _judged(user, rules, around)
    return len(set(labels)) == 1 and (chances >= (rules.threshold or 0)).all()


def typed_in(table, row, changes):
    """The row after a person has made the changes that a sentence names."""
    typed = {re.sub(" → .*", "", change): change.split(" → ")[1] for change in changes.split(", ")}
    point = row.copy()
    for p, column in enumerate(table.columns):
        names = column.names if table.container in FRAMES else [f"x{table.key(p) + 1}".translate(SUBSCRIPTS)]
        texts = [next((typed.pop(key) for key in typed if key.startswith(f"{name} ")), None) for name in names]
        if column.kind == "dummies" and (switch := f"{column.name} {column.categories[int(row[p])]}") in typed:
            point[p] = column.categories.index(typed.pop(switch))
        elif column.kind == "dummies":
            was = column.known[bool(column.role) :] == row[p]
            marks = [old if text is None else text in ("1", "True") for old, text in zip(was, texts, strict=True)]
            require(sum(marks) == 1 or (column.role and not any(marks)), "illegal sentence", changes)
            point[p] = marks.index(True) + bool(column.role) if any(marks) else 0
        elif texts[0] is not None:
            point[p] = column.typed(texts[0])
    require(not typed, "false sentence", f"no column is named in {typed}")
    return point


def points_of(user, result):
    try:
        return user.table.read(result.points)
    except KeyError as error:
        raise FalseClaim("illegal point", f"the category {error} does not exist") from None


def check_nearest(rng, user, all_rules, rows, result, others=None):
    """Each row has its own rules. `others` are points for the same rows from elsewhere."""
    points, asked = points_of(user, result), []
    for i, (row, rules) in enumerate(zip(rows, all_rules, strict=True)):
        hints = [hint[i] for hint in (points, others) if hint is not None and not np.isnan(hint[i]).all()]
        found, sentence = result.status[i] in FOUND, SENTENCE.match(result.describe(i))
        typed = typed_in(user.table, row, sentence["changes"]) if found and sentence else row
        radius = np.inf if result.status[i] == "unreachable" else result.lower[i]
        tried = rivals(rng, user, rules, row, radius, hints) if radius > 0 else rows[:0]
        asked.append(np.vstack([row, points[i] if found else row, typed, tried]))
    ends = np.cumsum([len(matrix) for matrix in asked])[:-1]
    answers = [np.split(part, ends) for part in _judged(user, all_rules[0], np.vstack(asked))]
    for i, (rules, matrix, labels, chances) in enumerate(zip(all_rules, asked, *answers, strict=True)):
        own = labels[0]
        require(result.original[i] == own, "wrong class", f"row {i} is {own!r}, not {result.original[i]!r}")
        claim = f"row {i} is {result.status[i]} at {result.distance[i]:.6g}, lower {result.lower[i]:.6g}"
        if result.status[i] in FOUND:
            claim += f", at {matrix[1].tolist()}"
            _check_point(user, rules, result, i, claim, matrix, labels, chances)
            _check_sentence(rules, result, i, matrix, labels, chances)
        else:
            require(np.isinf(result.distance[i]) and result.labels[i] is None, "wrong distance", claim)
        kind = f"false {'bound' if result.status[i] in ('bounded', 'unknown') else result.status[i]}"
        _require_no_witness(
            user, rules, matrix[0], matrix[3:][rules.reached(own, labels[3:], chances[3:])], kind, claim
        )
    wrong = sp.issparse(result.points) != (user.table.container == "sparse")
    require(not wrong, "wrong container", f"points are a {type(result.points).__name__}")


def _judged(user, rules, matrix):
    """Each row's class, and its probability where the rules care. The model is asked once, about everything."""
    labels = user.predict(matrix)
    return labels, np.ones(len(matrix)) if rules.threshold is None else user.chances(matrix, labels)


def _check_point(user, rules, result, i, claim, matrix, labels, chances):
    (row, point), (own, label), distance, lower = matrix[:2], labels[:2], result.distance[i], result.lower[i]
    require(result.labels[i] == label, "wrong class", f"{claim}, which is {label!r}, not {result.labels[i]!r}")
    require(rules.reached(own, label, chances[1]), "wrong class", f"{claim}, which is {label!r} with {chances[1]}")
    if rules.threshold is not None:
        stated = result.probability[i]
        require(abs(stated - chances[1]) < 1e-4, "wrong probability", f"{claim}: {chances[1]}, not {stated}")
    require(not rules.broken(row, point), "illegal point", f"{claim}, against {rules.broken(row, point)}")
    measured, sizes = rules.distance(row, point), ~rules.categorical * (np.abs(row) + user.units)
    blur = rules.distance(row, row + 2e-15 * sizes)
    require(abs(measured - distance) <= 1e-6 * distance + blur, "wrong distance", f"{claim}: {measured:.6g} away")
    require(lower <= distance * (1 + 1e-9), "wrong distance", claim)
    if result.status[i] == "optimal":  # its point may lie past the boundary by enough to survive rounding
        require(distance <= lower * (1 + 10 * SLACK) + rules.distance(row, row + 1e-4 * sizes), "loose optimal", claim)


def _check_sentence(rules, result, i, matrix, labels, chances):
    said, sentence = f"row {i}: {result.describe(i)!r}", SENTENCE.match(result.describe(i))
    require(bool(sentence) == (result.distance[i] > 0), "false sentence", said)
    if sentence:
        require(sentence["old"] == str(labels[0]), "false sentence", f"{said}, but it is {labels[0]}")
        works = (sentence["new"] or sentence["old"]) == str(labels[2]) and rules.reached(*labels[[0, 2]], chances[2])
        require(works, "false sentence", f"{said}, but that gives {labels[2]} with {chances[2]}")
        if sentence["chance"]:
            require(abs(float(sentence["chance"]) - chances[2]) < 0.0101, "false sentence", f"{said}, not {chances[2]}")
        broken = [rule for rule in rules.broken(matrix[0], matrix[2]) if not isinstance(rule, OtherRoute)]
        require(not broken, "illegal sentence", f"{said}, against {broken}")


def _require_no_witness(user, rules, row, witnesses, kind, claim):
    witnesses = witnesses[np.argsort(rules.distance(row, witnesses))]
    for witness in witnesses[:: len(witnesses) // 3 + 1]:
        detail = f"{claim}, but {witness.tolist()} does it at {rules.distance(row, witness):.6g}"
        require(not clear_of_rounding(user, witness, rules), kind, detail)


def check_routes(rng, user, rules, row, routes):
    """Each is the cheapest that does not add to an earlier one, and proved routes stop only when none is left."""
    require(len(routes) <= rules.count, "wrong routes", f"there are {len(routes)}")
    all_rules = [rules]
    for point in points_of(user, routes):
        columns = np.flatnonzero(changed(row, point)).tolist()
        all_rules.append(replace(rules, each=[*all_rules[-1].each, *[OtherRoute(columns)] * bool(columns)]))
    if not len(routes):
        return
    check_nearest(rng, user, all_rules[:-1], np.tile(row, (len(routes), 1)), routes)
    # A route may run out of time, or need a category that neither the rows nor the model name.
    could_find_all = user.time_limit > 1 and not (user.front == "bare" and user.table.of_kind("code", *WORDS))
    if len(routes) < rules.count and {*routes.status} == {"optimal"} and routes.distance[0] and could_find_all:
        tried = np.vstack([row, rivals(rng, user, all_rules[-1], row, np.inf, [])])
        labels, chances = _judged(user, rules, tried)
        witnesses = tried[1:][rules.reached(labels[0], labels[1:], chances[1:])]
        _require_no_witness(user, rules, row, witnesses, "missed route", f"there are {len(routes)} routes")


def check_regions(rng, user, rows, axes, at, result):
    """`axes` are the positions of the columns in view, or None on a plane. `at` is the held row, if one was given."""
    table, (low, high) = user.table, np.transpose(result.bounds)
    places = rng.uniform(low, high, (TRIES, len(low)))
    points = table.read(result.to_input(places))
    for axis, p in enumerate(axes or ()):
        column = table.columns[p]
        if column.kind in NUMBERS:
            moved = np.allclose(points[:, p], places[:, axis], rtol=1e-6, atol=0)
            require(moved, "wrong view", f"axis {axis} is not {column.name}")
    if axes and at is not None:
        held = np.delete(np.isclose(points, at, rtol=1e-7, atol=0, equal_nan=True), axes, axis=1)
        require(held.all(), "wrong view", f"{points[0].tolist()} is not held at {at.tolist()}")
    labels = user.predict(np.vstack([points, rows]))
    drawn = painted(result, places)
    inside = np.array([label is not None for label in drawn])
    require(inside.mean() > 0.98, "false regions", f"{1 - inside.mean():.0%} of the window has no class")
    if result.exact:
        wrong = np.flatnonzero(inside & (drawn != labels[:TRIES]))
        wrong = wrong[distance_to_boundary(result, places[wrong]) > (1e-4 if user.slanted or not axes else 0)]
        for i in wrong[:3]:
            detail = f"{len(wrong)} of {TRIES} points, such as {points[i].tolist()}: {labels[i]!r}, not {drawn[i]!r}"
            require(not clear_of_rounding(user, points[i]), "false regions", detail)
        projected = np.asarray(result.project(table.build(rows)))
        placed = ~np.isnan(projected).any(axis=1)
        if axes and placed.any():
            share = np.mean(user.predict(table.read(result.to_input(projected[placed]))) == labels[TRIES:][placed])
            require(abs(share - result.fidelity) < 1e-9, "false fidelity", f"{result.fidelity}, not {share}")
