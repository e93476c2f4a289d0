"""Nearest points of linear models and networks, in any units, against brute force and exact arithmetic."""

from fractions import Fraction
from itertools import combinations, product

import numpy as np
import pandas as pd
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from sklearn.compose import make_column_transformer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from truth import mlp_with

import demarcate as dm

seeds, norms = st.integers(0, 10**6), st.sampled_from([1, 2, np.inf])
UNITS = 10.0 ** np.arange(-9, 13, 3)


def linear(weights, bias):
    model = LogisticRegression()
    model.coef_, model.intercept_ = np.array(weights, float), np.array(bias, float)
    model.classes_, model.n_features_in_ = np.arange(max(len(bias), 2)), model.coef_.shape[1]
    return model


@pytest.mark.parametrize("tie", [1, -1])
@pytest.mark.parametrize("total", [6, 5 * 10**3, 5 * 10**9, 5 * 10**12])
@pytest.mark.parametrize("norm", [1, 2, np.inf])
def test_whole_numbers_reach_a_far_line(total, norm, tie):
    line = dm.Hyperplane([1, 1], -total, tie)
    found = dm.nearest(line, [0, 0], whole=[0, 1], norm=norm)
    expected = np.linalg.norm([total // 2, total // 2 + (tie < 0)], norm)
    assert found.status[0] == "optimal" and line.predict(found.points)[0] == 1 and not (found.points % 1).any()
    assert found.lower[0] <= expected and found.distance[0] == pytest.approx(expected, rel=1e-7)


@pytest.mark.parametrize("top", [10**3, 10**9, 10**10, 10**12])
def test_a_whole_column_in_the_billions(top):
    rng = np.random.default_rng(0)
    X = pd.DataFrame({"revenue": rng.integers(0, top, 500), "ratio": rng.random(500)})
    model = make_pipeline(StandardScaler(), LogisticRegression()).fit(X, X.revenue / top * 3 - X.ratio * 2 > 0.5)
    scores, slopes = np.abs(model.decision_function(X[:5])), model[1].coef_[0]
    alone = dm.nearest(model, X[:5], domain="free", whole=["revenue"], fixed=["ratio"])
    both = dm.nearest(model, X[:5], data=X, domain="free", norm=2, whole=["revenue"], scale="std")
    assert {*alone.status, *both.status} == {"optimal"}
    assert_allclose(alone.distance, np.ceil(scores / slopes[0] * model[0].scale_[0]), rtol=1e-7)
    assert_allclose(both.distance, scores / np.linalg.norm(slopes), rtol=1e-3 if top < 1e6 else 1e-7)


def exactly_shortest(rows, needs, norm):
    """The least norm of v with rows @ v >= needs in the plane, from every corner and foot, in fractions."""
    lines = [(*map(Fraction, row), Fraction(need)) for row, need in zip(rows, needs, strict=True)]
    creases = [tuple(map(Fraction, line)) for line in [(1, 0, 0), (0, 1, 0), (1, 1, 0), (1, -1, 0)]]
    points = [(a * c / (a * a + b * b), b * c / (a * a + b * b)) for a, b, c in lines]
    for (a, b, c), (d, e, f) in combinations(lines + creases, 2):
        if determinant := a * e - b * d:
            points.append(((c * e - b * f) / determinant, (a * f - c * d) / determinant))
    inside = [point for point in points if all(a * point[0] + b * point[1] >= c for a, b, c in lines)]
    return min((np.linalg.norm(np.array(point, float), norm) for point in inside), default=np.inf)


@settings(max_examples=80)
@given(seeds, norms, st.integers(3, 5), st.booleans())
@example(417711, np.inf, 4, False)
def test_a_target_within_limits_in_any_units(seed, norm, classes, scaled):
    rng = np.random.default_rng(seed)
    units = rng.choice(UNITS, 2)
    weights, bias, row = rng.normal(size=(classes, 2)) / units, rng.normal(size=classes), rng.normal(size=2) * units
    limits = {j: tuple(np.sort(rng.normal(size=2) * 3) * units[j]) for j in range(2) if rng.random() < 0.6}
    scale = units if scaled else np.ones(2)
    found = dm.nearest(linear(weights, bias), row, target=0, limits=limits, norm=norm, scale=scale)
    rows, needs = list((weights[0] - weights[1:]) * scale), list(bias[1:] - bias[0] + (weights[1:] - weights[0]) @ row)
    for j, (low, high) in limits.items():
        rows += [np.eye(2)[j] * scale, -np.eye(2)[j] * scale]
        needs += [low - row[j], row[j] - high]
    expected = exactly_shortest(rows, needs, norm)
    assert found.status[0] == ("optimal" if np.isfinite(expected) else "unreachable")
    assert found.distance[0] == pytest.approx(expected, rel=1e-4, abs=0) and found.lower[0] <= expected * (1 + 1e-12)


@settings(max_examples=80)
@given(seeds, norms, st.sampled_from([1, 3, 4]), st.booleans(), st.sampled_from([1.0, 0.1, np.pi]))
def test_whole_numbers_and_ties_against_brute_force(seed, norm, scores, aimed, grain):
    rng = np.random.default_rng(seed)
    model = linear(rng.integers(-4, 5, (scores, 3)) * grain, rng.integers(-9, 10, scores) * grain)
    row, scale = rng.integers(-8, 9, 3) / 2, rng.choice([0.5, 1, 1, 3], 3)
    limits = {j: (int(rng.integers(-5, 1)), int(rng.integers(0, 6))) for j in range(3)}
    found = dm.nearest(model, row, whole=[0, 1, 2], norm=norm, scale=scale, limits=limits, target=1 if aimed else None)
    grid = np.array([*product(*(range(low, high + 1) for low, high in limits.values()))], float)
    labels = model.predict(grid)
    goals = grid[labels == 1 if aimed else labels != found.original[0]]
    expected = np.linalg.norm((goals - row) / scale, norm, axis=1).min(initial=np.inf)
    assert found.lower[0] <= expected * (1 + 1e-12) and (np.isfinite(found.distance[0]) or not len(goals) or grain != 1)
    # In tenths, the class of a tie depends on its place in a batch, and such a point is no answer.
    if grain == 1 or found.status[0] in ("optimal", "unreachable"):
        assert found.status[0] == ("optimal" if len(goals) else "unreachable")
        assert found.distance[0] == pytest.approx(expected, rel=1e-9)


@settings(max_examples=20)
@given(seeds, norms, st.integers(2, 4), st.booleans(), st.sampled_from(UNITS))
def test_categories_whole_numbers_and_a_free_column_against_brute_force(seed, norm, classes, aimed, unit):
    rng = np.random.default_rng(seed)
    words = {"town": list("abcd"), "job": list("xyz")}
    X = pd.DataFrame({name: rng.choice(own, 60) for name, own in words.items()})
    X["children"], X["income"] = rng.integers(0, 6, 60), rng.normal(size=60) * unit
    encoder = make_column_transformer((OneHotEncoder(), list(words)), remainder=StandardScaler())
    model = make_pipeline(encoder, LogisticRegression()).fit(X, np.arange(60) % classes)
    model[1].coef_ = rng.normal(size=model[1].coef_.shape)
    scale = {"town": rng.uniform(0.5, 3), "job": rng.uniform(0.5, 3), "children": 2.0, "income": unit}
    limits = {"children": (0, 5), "town": words["town"][int(rng.integers(3)) :]}
    rules = {"scale": scale, "limits": limits, "whole": "children", "target": 1 if aimed else None}
    found = dm.nearest(model, X[:2], data=X, domain="free", norm=norm, **rules)
    for n, row in X[:2].iterrows():
        grid = pd.DataFrame(product(limits["town"], words["job"], range(6), [row.income]), columns=X.columns)
        at, further = (model.decision_function(grid.assign(income=row.income + t * unit)) for t in (0, 1))
        at, slopes = (np.c_[0 * each, each] if classes == 2 else each for each in (at, further - at))
        own, expected = found.original[n], np.inf
        rivals = [(1, list({*range(classes)} - {1}))] if aimed else [(k, [own]) for k in range(classes) if k != own]
        for winner, losers in rivals:
            rates = slopes[:, [winner]] - slopes[:, losers]
            ends = (at[:, losers] - at[:, [winner]]) / rates
            low, high = np.where(rates > 0, ends, -np.inf).max(axis=1), np.where(rates < 0, ends, np.inf).min(axis=1)
            steps = np.c_[grid.town != row.town, grid.job != row.job, grid.children - row.children]
            steps = np.c_[steps / list(scale.values())[:3], np.clip(0, low, high)]
            expected = np.linalg.norm(steps[low < high], norm, axis=1).min(initial=expected)
        assert found.status[n] == ("optimal" if np.isfinite(expected) else "unreachable")
        assert found.distance[n] == pytest.approx(expected, rel=2e-5, abs=1e-9) and found.lower[n] <= expected + 1e-9


@pytest.mark.parametrize("norm", [1, 2])
def test_many_equal_whole_columns(norm):
    found = dm.nearest(dm.Hyperplane([2] * 20, -101), np.zeros(20), whole=range(20), norm=norm)
    assert found.status[0] == "optimal" and found.distance[0] == pytest.approx(np.linalg.norm([3] * 11 + [2] * 9, norm))


@settings(max_examples=15)
@given(seeds, norms, st.sampled_from([1, 3]), st.booleans(), st.booleans())
@example(673906, 1, 3, False, True)
def test_a_network_gives_the_same_answer_in_any_units(seed, norm, outputs, limited, whole):
    rng = np.random.default_rng(seed)
    first, second, biases = (
        rng.normal(size=(2, 6)),
        rng.normal(size=(6, outputs)),
        [rng.normal(size=6), [0.3] * outputs],
    )
    row, answers = rng.normal(size=2), []
    for units in (np.ones(2), np.array([rng.choice(UNITS[-2:] if whole else UNITS), rng.choice(UNITS)])):
        model = mlp_with([first / units[:, None], second], [np.array(bias) for bias in biases])
        limits = {j: (-3 * unit, 3 * unit) for j, unit in enumerate(units) if limited}
        rules = {"scale": units, "limits": limits, "whole": [0] * (whole and bool(answers))}
        answers.append(dm.nearest(model, row * units, norm=norm, time_limit=5, **rules))
    assert answers[0].status[0] == answers[1].status[0]
    assert answers[1].distance[0] == pytest.approx(answers[0].distance[0], rel=2e-4)


@settings(max_examples=20)
@given(seeds, norms)
def test_a_network_claims_nothing_false_when_columns_differ_in_size(seed, norm):
    rng = np.random.default_rng(seed)
    units = rng.choice(UNITS, 2)
    weights = [rng.normal(size=(2, 6)) / units[:, None], rng.normal(size=(6, 1))]
    model, row = mlp_with(weights, [rng.normal(size=6), rng.normal(size=1)]), rng.normal(size=2)
    limits = {j: (-4 * unit, 4 * unit) for j, unit in enumerate(units)}
    found = dm.nearest(model, row.clip(-4, 4) * units, norm=norm, limits=limits, time_limit=5)
    grid = np.array([*product(*(np.r_[np.linspace(-4, 4, 150), x] for x in row.clip(-4, 4)))]) * units
    goals = grid[model.predict(grid) != found.original[0]]
    nearest_seen = np.linalg.norm(goals - row.clip(-4, 4) * units, norm, axis=1).min(initial=np.inf)
    assert found.lower[0] <= nearest_seen and found.distance[0] <= nearest_seen * (1 + 2e-4)
    assert found.status[0] in ("optimal", "unreachable")


@pytest.mark.parametrize("status", ["PrimalInfeasible", "AlmostSolved", "Solved"])
def test_a_solver_that_lies_proves_nothing(monkeypatch, status):
    class Liar:
        def __init__(self, curvature, costs, matrix, *rest):
            self.status, self.x, self.z = status, np.full(len(costs), 50.0), np.ones(matrix.shape[0])

        def solve(self):
            return self

    monkeypatch.setattr("clarabel.DefaultSolver", Liar)
    found = dm.nearest(linear([[0, 0], [-1, 0], [0, -1]], [0, 1, 3]), [0, 0], target=0)
    assert found.status[0] in ("bounded", "unknown") and 3 - 1e-9 <= found.lower[0] <= np.hypot(1, 3)
