"""Steps, a limit on changes, rules between columns and several routes, against brute force."""

from itertools import product

import numpy as np
import pandas as pd
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.svm import SVC
from sklearn.tree import DecisionTreeClassifier
from xgboost import XGBClassifier

import demarcate as dm

seeds, norms = st.integers(0, 10**6), st.sampled_from([1, 2, np.inf])
RULES = ["a <= b", "a + c < 7", "b - 2 * c >= -3", "a + b + c == 8", "c > a"]
GRID = pd.DataFrame(product(np.arange(7.0), repeat=3), columns=list("abc"))


def fitted(kind, rng):
    X = GRID.sample(120, random_state=rng)
    y = pd.qcut(X @ rng.normal(size=3) + rng.normal(size=120), rng.integers(2, 4), labels=False)
    model = {
        "forest": RandomForestClassifier(4, random_state=0),
        "booster": XGBClassifier(n_estimators=5, n_jobs=1),
        "linear": LogisticRegression(),
        "curved": SVC(),
    }[kind]
    return model.fit(X, y), X[:3]


def allowed(points, row, rules, step, max_changes):
    keeps = (points != row).sum(axis=1) <= (max_changes or 3)
    for rule in rules:
        keeps &= points.eval(rule)
    for name, size in step.items():
        keeps &= (points[name] - row[name]) % size == 0
    return keeps


def check_routes(kind, seed, norm):
    rng = np.random.default_rng(seed)
    model, rows = fitted(kind, rng)
    wishes = {
        "rules": list(rng.choice(RULES, rng.integers(3), replace=False)),
        "step": {name: 2 for name in "ab" if rng.random() < 0.3},
        "max_changes": [None, 1, 2][rng.integers(3)],
    }
    target, scale = 0 if rng.random() < 0.3 else None, rng.uniform(0.5, 2, 3)
    found = dm.nearest(model, rows, data=GRID, norm=norm, scale=scale, target=target, count=3, **wishes)
    labels = model.predict(GRID)
    for place, (_, row) in enumerate(rows.iterrows()):
        routes = found.alternatives(place)
        open_ = allowed(GRID, row, **wishes) & (labels != found.original[place] if target is None else labels == 0)
        distance = np.linalg.norm((GRID - row) / scale, norm, axis=1)
        assert (found.status[place] == "unreachable") == (not open_.any())
        for route in np.flatnonzero(np.isfinite(routes.distance)):
            point = routes.points.iloc[route]
            assert open_[(point == GRID).all(axis=1)].item() and routes.status[route] == "optimal"
            assert routes.distance[route] == pytest.approx(distance[open_].min())
            assert routes.lower[route] <= distance[open_].min() + 1e-9
            open_ &= ((row == GRID) & (point != row)).any(axis=1)
        assert len(routes) == 3 or not open_.any()


@settings(max_examples=40)
@given(st.sampled_from(["forest", "booster"]), seeds, norms)
def test_routes_of_trees(kind, seed, norm):
    check_routes(kind, seed, norm)


@settings(max_examples=6)
@given(st.sampled_from(["linear", "curved"]), seeds, norms)
def test_routes_of_other_models(kind, seed, norm):
    check_routes(kind, seed, norm)


@settings(max_examples=25)
@given(seeds, norms)
def test_rules_on_continuous_columns_of_trees(seed, norm):
    rng = np.random.default_rng(seed)
    model, rows = fitted("forest", rng)
    rules = list(rng.choice(RULES[:3], 2, replace=False))
    found = dm.nearest(model, rows, domain="free", limits=(0, 6), fixed="c", norm=norm, rules=rules)
    fine = np.unique(np.r_[np.arange(0, 6.01, 0.125), np.arange(0, 6, 0.5) + 1e-6, np.arange(0.5, 6.1, 0.5) - 1e-6])
    for place, (_, row) in enumerate(rows.iterrows()):
        points = pd.DataFrame(product(fine, fine, [row.c]), columns=list("abc"))
        open_ = allowed(points, row, rules, {}, None) & (model.predict(points) != found.original[place])
        least = np.linalg.norm(points[open_] - row, norm, axis=1).min(initial=np.inf)
        assert found.status[place] == ("optimal" if open_.any() else "unreachable")
        if open_.any():
            assert least - 0.2 < found.distance[place] <= least + 1e-5
            for point in (found.points[place : place + 1], found.rounded_points[place : place + 1]):
                assert allowed(point, row, rules, {}, None).all() and model.predict(point) == found.labels[place]


def test_steps_are_written_as_a_person_would():
    model = DecisionTreeClassifier().fit([[2.0], [3.1]], ["low", "high"])
    assert dm.nearest(model, [[2.3]], step={0: 0.1}).describe() == "x₁ 2.3 → 2.6 turns low into high"


def test_a_rule_with_a_gap_does_not_apply():
    model = DecisionTreeClassifier().fit([[0, 0], [9, 0]], [0, 1])
    found = dm.nearest(model, [[0, np.nan], [0, 0]], norm=1, rules="x1 <= x2")
    assert_allclose(found.distance, [4.5, 9], rtol=1e-6)
    assert found.describe(1) in (f"x{a} 0 → 4.6, x{b} 0 → 4.6 turns 0 into 1" for a, b in ("₁₂", "₂₁"))


def test_routes_in_frames_and_in_print():
    X = GRID.set_axis(GRID.index + 100)
    model = DecisionTreeClassifier(random_state=0).fit(X, (X.a > 2) | (X.b > 3))
    found = dm.nearest(model, X[:2], data=X, scale=1, count=3)
    frame = found.to_frame()
    assert frame.index.tolist() == [100, 100, 101, 101] and frame.route.tolist() == [1, 2, 1, 2]
    assert "100: a 0 → 3 turns False into True (3, optimal)\n  or b 0 → 4 turns" in repr(found)
    assert found.alternatives(-1).index.tolist() == [101, 101] and len(found) == 2
    assert dm.nearest(model, pl.from_pandas(X[:2]), count=2, n_jobs=2).to_frame()["row"].to_list() == [0, 0, 1, 1]


@pytest.mark.parametrize(
    ("wishes", "message"),
    [
        ({"rules": ["a < b", "c <= 5", "b <= a"]}, "rules 'a < b'.*'b <= a' contradict"),
        ({"rules": ["a + b >= 9"], "limits": (0, 4)}, "'a \\+ b >= 9' cannot hold within the limits of 'a'.*'b'"),
    ],
)
def test_contradictory_rules_are_named(wishes, message):
    with pytest.raises(dm.InputError, match=message):
        dm.nearest(DecisionTreeClassifier().fit(GRID, GRID.a > 2), GRID[:1], **wishes)
