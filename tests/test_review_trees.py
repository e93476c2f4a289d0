"""Whole-domain answers for tree ensembles, against every point of a small domain."""

import copy
from itertools import product

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from lightgbm import LGBMClassifier
from sklearn.compose import make_column_transformer
from sklearn.ensemble import GradientBoostingClassifier, RandomForestClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from xgboost import XGBClassifier

import demarcate as dm

SHAPE = (5, 5, 3)
GRID = pd.DataFrame(product(range(5), range(5), ["Bath", "Hull", "York"]), columns=["a", "b", "town"])
DOMAIN = dm.Domain.of(GRID)


def fitted(kind, seed, classes, rounds=4):
    rng = np.random.default_rng(seed)
    score = GRID.a * rng.choice([0, 1, 1]) + GRID.b + (GRID.town == "Hull") * rng.choice([0, 2])
    y = pd.qcut((score + rng.normal(size=len(GRID)) * rng.choice([0.01, 0.7])).rank(), classes, labels=False)
    core = {
        "forest": RandomForestClassifier(rounds, max_depth=rng.choice([2, 9]), random_state=0),
        "boosting": GradientBoostingClassifier(n_estimators=rounds, max_depth=2, learning_rate=0.5, random_state=0),
        "xgboost": XGBClassifier(n_estimators=rounds, max_depth=3, n_jobs=1),
    }[kind]
    return make_pipeline(make_column_transformer((OneHotEncoder(), ["town"]), remainder=StandardScaler()), core).fit(
        GRID, y
    )


@settings(max_examples=12)
@given(st.sampled_from(["forest", "boosting", "xgboost"]), st.integers(0, 10**6), st.integers(2, 3))
def test_verdicts_agree_with_every_point(kind, seed, classes):
    model, longer = fitted(kind, seed, classes), fitted(kind, seed, classes, rounds=5)
    labels, rows = model.predict(GRID).reshape(SHAPE), GRID[:1]
    assert dm.flips(model, rows, "town", domain=DOMAIN).holds == (labels == labels[:, :, :1]).all()
    assert dm.flips(model, rows, ["a", "town"], domain=DOMAIN).holds == (labels == labels[:1, :, :1]).all()
    for target, direction in product((0, classes - 1), ("increase", "decrease")):
        has = (labels == target)[:: 1 if direction == "increase" else -1]
        found = dm.monotone(model, rows, "a", target=target, direction=direction, domain=DOMAIN)
        assert found.holds == (not (has[:-1] & ~has[1:]).any())
    assert dm.diff(model, longer, rows, domain=DOMAIN).holds == (labels.ravel() == longer.predict(GRID)).all()
    assert dm.diff(model, copy.deepcopy(model), rows, domain=DOMAIN).holds is True


def noisy_table():
    X = np.random.default_rng(0).normal(size=(600, 5))
    return X, (X.sum(axis=1) + np.random.default_rng(1).normal(size=600) > 0) * 1


@pytest.mark.parametrize("method", ["basic", "advanced"])
def test_constrained_boosters_are_proved_monotone(method):
    X, y = noisy_table()
    constraints = {"monotone_constraints": [1, 0, 0, 0, 0], "monotone_constraints_method": method}
    model = LGBMClassifier(n_estimators=20, verbose=-1, n_jobs=1, **constraints).fit(X, y)
    assert dm.monotone(model, X[:50], 0, target=1).holds is True
    assert dm.monotone(model, X[:50], 0, target=0).holds is False


def test_a_change_that_no_row_touches_is_found():
    X, y = noisy_table()
    old = GradientBoostingClassifier(n_estimators=20, random_state=0).fit(X, y)
    new = copy.deepcopy(old)
    tree = new.estimators_[5, 0].tree_
    leaves = tree.apply(X.astype(np.float32))
    tree.value[leaves[0]] += 0.01
    rows = X[(leaves != leaves[0]) | (old.predict(X) == new.predict(X))]
    found = dm.diff(old, new, rows)
    assert found.holds is False and not found.rows.any()
    assert old.predict(found.witness)[0] != new.predict(found.witness)[1]
