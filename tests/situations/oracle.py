"""Check what `nearest` and `regions` claim by brute force, through the user's own `predict` and container."""

import re

import numpy as np
import scipy.sparse as sp
from truth import distance_to_boundary, painted

from situations.tables import FRAMES, NUMBERS, TIMES

TRIES = 500
SLACK = 1e-3  # of a distance
SENTENCE = re.compile(r"(?P<changes>.+) (turns|keeps) (?P<old>-?\w+)( into (?P<new>-?\w+))?")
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


def clear_of_rounding(user, point):
    """Within rounding of a slanted boundary, `predict` depends on the batch and on the order of its sums."""
    if not user.slanted:
        return True
    noise = [(abs(x) + c.unit) * 2e-6 * (c.kind in NUMBERS) for x, c in zip(point, user.table.columns, strict=True)]
    return len(set(user.predict(np.vstack([point, point + np.diag(noise), point - np.diag(noise)])))) == 1


def typed_in(table, row, changes):
    """The row after a person has made the changes that a sentence names."""
    names = {
        column.name if table.container in FRAMES else f"x{table.key(p) + 1}".translate(SUBSCRIPTS): p
        for p, column in enumerate(table.columns)
    }
    point = row.copy()
    for change in changes.split(", "):
        p = next(p for name, p in names.items() if change.startswith(f"{name} "))
        point[p] = table.columns[p].typed(change.split(" → ")[1])
    return point


def points_of(user, result):
    try:
        return user.table.read(result.points)
    except KeyError as error:
        raise FalseClaim("illegal point", f"the category {error} does not exist") from None


def check_nearest(rng, user, rules, rows, result, others=None):
    """`others` are points for the same rows from elsewhere. The model is asked once, about everything."""
    points, questions = points_of(user, result), []
    for i, row in enumerate(rows):
        found = result.status[i] in ("optimal", "bounded")
        hints = [hint[i] for hint in (points, others) if hint is not None and not np.isnan(hint[i]).all()]
        sentence = SENTENCE.match(result.describe(i, most=len(row))) if found and result.distance[i] else None
        typed = typed_in(user.table, row, sentence["changes"]) if sentence else row
        radius = np.inf if result.status[i] == "unreachable" else result.lower[i]
        tried = rivals(rng, user, rules, row, radius, hints) if radius > 0 else rows[:0]
        questions.append((np.vstack([row, points[i] if found else row, typed, tried]), sentence))
    asked = [matrix for matrix, _ in questions]
    answers = np.split(user.predict(np.vstack(asked)), np.cumsum([len(matrix) for matrix in asked])[:-1])
    for i, ((matrix, sentence), labels) in enumerate(zip(questions, answers, strict=True)):
        _check_row(user, rules, result, i, matrix, labels)
        if sentence:
            said, typed = f"row {i}: {sentence[0]!r}", matrix[2]
            require(sentence["old"] == str(labels[0]), "false sentence", f"{said}, but it is {labels[0]}")
            promised = sentence["new"] or sentence["old"]
            require(promised == str(labels[2]), "false sentence", f"{said}, but that gives {labels[2]}")
            require(not rules.broken(rows[i], typed), "illegal sentence", f"{said} {rules.broken(rows[i], typed)}")
    wrong = sp.issparse(result.points) != (user.table.container == "sparse")
    require(not wrong, "wrong container", f"points are a {type(result.points).__name__}")


def _check_row(user, rules, result, i, matrix, labels):
    (row, point), (own, label) = matrix[:2], labels[:2]
    status, distance, lower = result.status[i], result.distance[i], result.lower[i]
    claim = f"row {i} is {status} at {distance:.6g}, lower {lower:.6g}"
    require(result.original[i] == own, "wrong class", f"row {i} is {own!r}, not {result.original[i]!r}")
    if own == rules.target and distance == 0:
        return
    if status in ("optimal", "bounded"):
        claim += f", at {point.tolist()}"
        require(result.labels[i] == label, "wrong class", f"{claim}, which is {label!r}, not {result.labels[i]!r}")
        require(rules.reached(own, label), "wrong class", f"{claim}, which is {label!r}")
        require(not rules.broken(row, point), "illegal point", f"{claim}, against {rules.broken(row, point)}")
        measured = rules.distance(row, point)
        blur = rules.distance(row, row + ~rules.categorical * 8 * np.spacing(np.abs(row) + user.units))
        require(abs(measured - distance) <= 1e-6 * distance + blur, "wrong distance", f"{claim}: {measured:.6g} away")
        require(lower <= distance * (1 + 1e-9), "wrong distance", claim)
        require(bool(SENTENCE.match(result.describe(i))) == (distance > 0), "false sentence", result.describe(i))
    else:
        require(np.isinf(distance) and result.labels[i] is None, "wrong distance", claim)
    witnesses = matrix[3:][rules.reached(own, labels[3:])]
    witnesses = witnesses[np.argsort(rules.distance(row, witnesses))]
    for witness in witnesses[:: len(witnesses) // 3 + 1]:
        detail = f"{claim}, but {witness.tolist()} does it at {rules.distance(row, witness):.6g}"
        require(not clear_of_rounding(user, witness), f"false {'bound' if status == 'unknown' else status}", detail)
    if status == "optimal":  # its point may lie past the boundary by enough to survive rounding
        margin = rules.distance(row, row + ~rules.categorical * 1e-4 * (np.abs(row) + user.units))
        require(distance <= lower * (1 + 10 * SLACK) + margin, "loose optimal", claim)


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
