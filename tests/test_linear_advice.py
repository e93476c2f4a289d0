"""Steps, limits on changes, rules and groups for linear models and networks, against brute force."""

from itertools import combinations, product

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy.optimize import linprog
from sklearn.compose import make_column_transformer
from sklearn.decomposition import PCA
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, PolynomialFeatures, StandardScaler
from test_linear_nearest import linear, norms, seeds
from truth import mlp_with

import demarcate as dm

RULES = {
    "x1 <= x2": lambda x: x[0] <= x[1],
    "x1 + 2 * x3 < 3": lambda x: x[0] + 2 * x[2] < 3,
    "x2 - x4 = 1": lambda x: x[1] - x[3] == 1,
    "x3 / 2 > x4": lambda x: x[2] / 2 > x[3],
}


def check_on_a_grid(rng, model, norm, aimed):
    row, scale = rng.integers(-3, 4, 4) * 1.0, rng.choice([0.5, 1, 3], 4)
    rules, most = [rule for rule in RULES if rng.random() < 0.3], rng.choice([1, 2, 3, None])
    steps = {2: 1.5, 3: 2}
    options = {"whole": [0, 1], "step": steps, "limits": (-5, 5), "rules": rules, "max_changes": most}
    found = dm.nearest(model, row, norm=norm, scale=scale, target=1 if aimed else None, time_limit=20, **options)
    grid = np.array([*product(*(row[j] + steps.get(j, 1) * np.arange(-8, 9) for j in range(4)))])
    grid = grid[(np.abs(grid) <= 5).all(axis=1) & ((grid != row).sum(axis=1) <= (most or 4))]
    labels = model.predict(grid)
    goals = labels == 1 if aimed else labels != found.original[0]
    goals = grid[np.all([goals, *(RULES[rule](grid.T) for rule in rules)], axis=0)]
    expected = np.linalg.norm((goals - row) / scale, norm, axis=1).min(initial=np.inf)
    assert found.status[0] == ("optimal" if len(goals) else "unreachable")
    assert found.distance[0] == pytest.approx(expected) and found.lower[0] <= expected + 1e-9
    assert not len(goals) or (goals == found.points).all(axis=1).any()


@given(seeds, norms, st.sampled_from([1, 3]), st.booleans())
def test_a_linear_model_on_a_grid(seed, norm, scores, aimed):
    rng = np.random.default_rng(seed)
    check_on_a_grid(rng, linear(rng.normal(size=(scores, 4)), rng.normal(size=scores)), norm, aimed)


@settings(max_examples=12)
@given(seeds, norms)
def test_a_network_on_a_grid(seed, norm):
    rng = np.random.default_rng(seed)
    model = mlp_with([rng.normal(size=(4, 4)), rng.normal(size=(4, 1))], [rng.normal(size=4), rng.normal(size=1)])
    check_on_a_grid(rng, model, norm, aimed=False)


@given(seeds, st.sampled_from([1, 3]), st.sampled_from([1e-9, 1.0, 1e12]))
def test_few_continuous_changes_under_rules_against_a_programme_for_each_choice(seed, scores, unit):
    rng = np.random.default_rng(seed)
    weights, bias, row = rng.normal(size=(scores, 5)), rng.normal(size=scores), rng.uniform(-2, 2, 5)
    most, kinds = int(rng.integers(1, 6)), rng.random(2) < 0.5
    rules = [rule for rule, used in zip(["x1 < x2", "x3 = x4 + x5"], kinds, strict=True) if used]
    options = {"limits": (-3 * unit, 3 * unit), "rules": rules, "max_changes": most, "target": 1}
    found = dm.nearest(linear(weights / unit, bias), row * unit, norm=1, scale=unit, **options)
    leads = np.c_[weights, bias] if scores == 1 else np.c_[weights, bias][1] - np.c_[weights, bias][[0, 2]]
    between = np.array([[-1, 1, 0, 0, 0, 0], [0, 0, 1, -1, -1, 0], [0, 0, -1, 1, 1, 0]])[kinds[[0, 1, 1]]]
    leads, expected = np.vstack([leads, between]), np.inf
    for columns in map(list, combinations(range(5), most)):
        ends = [(0, end) for end in np.r_[3 - row[columns], 3 + row[columns]]]
        best = linprog(np.ones(2 * most), np.c_[-leads[:, columns], leads[:, columns]], leads @ [*row, 1], bounds=ends)
        expected = min(expected, best.fun if best.success else np.inf)
    assert found.status[0] == ("optimal" if np.isfinite(expected) else "unreachable")
    assert found.distance[0] == pytest.approx(expected, rel=1e-4, abs=1e-9)
    assert np.isinf(expected) or (found.points != row * unit).sum() <= most


@given(seeds, norms, st.sampled_from([1, 3]))
def test_the_formula_and_the_knapsack_agree_within_the_domain(seed, norm, scores):
    rng = np.random.default_rng(seed)
    model, data = linear(rng.normal(size=(scores, 3)), rng.normal(size=scores)), rng.uniform(-1, 1, (30, 3))
    rows, options = rng.normal(size=(6, 3)), {"data": data, "norm": norm, "increase": [0], "limits": {1: (-1, 2)}}
    found, other = (dm.nearest(model, rows, max_changes=most, **options) for most in (None, 3))
    assert found.status.tolist() == other.status.tolist() and set(found.status) <= {"optimal", "unreachable"}
    assert_allclose(found.distance, other.distance, rtol=1e-6)
    assert not (found.points[:, 2] > np.maximum(rows[:, 2], data[:, 2].max())).any()


def jobs():
    rng = np.random.default_rng(0)
    X = pd.DataFrame({"years": rng.integers(0, 9, 90), "job": rng.choice(list("abc"), 90)})
    return X, X.years + 5 * (X.job == "a") - 3 * (X.job == "b") + rng.normal(size=90) > 5


@pytest.mark.parametrize("folded", [True, False])
def test_a_category_behind_a_projection_is_proved(folded):
    X, y = jobs()
    grid = pd.DataFrame(product(range(9), "abc"), columns=X.columns)
    encode = (lambda rows: pd.get_dummies(rows, dtype=int)) if folded else (lambda rows: rows)
    first = StandardScaler() if folded else make_column_transformer((OneHotEncoder(), ["job"]), remainder="passthrough")
    model = make_pipeline(first, PCA(3), LogisticRegression()).fit(encode(X), y)
    found = dm.nearest(model, encode(X)[:20], data=encode(X), scale={"years": 2.5})
    for n, row in X[:20].iterrows():
        costs = (grid.years - row.years).abs() / 2.5 + (grid.job != row.job)
        assert found.distance[n] == pytest.approx(costs[model.predict(encode(grid)) != found.original[n]].min())
    assert set(found.status) == {"optimal"} and found.reason is None


def test_a_category_that_is_multiplied_by_a_fixed_column_is_not_taken_for_additive():
    X, y = jobs()
    X["income"] = np.linspace(0, 1, 90)
    inner = make_column_transformer((OneHotEncoder(), ["job"]), remainder="passthrough")
    products = make_pipeline(inner, PolynomialFeatures())
    model = make_pipeline(
        make_column_transformer((products, ["job", "years"]), remainder="passthrough"), LogisticRegression()
    )
    assert "mixes the category" in dm.nearest(model.fit(X, y), X[:9], data=X, fixed=["years"]).reason
