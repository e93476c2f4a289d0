"""`flips`, `monotone` and `diff` against `predict` at every point of a small domain."""

from itertools import product

import numpy as np
import pandas as pd
import pytest
from hypothesis import Phase, given, settings
from hypothesis import strategies as st
from sklearn.base import clone
from sklearn.compose import make_column_transformer
from sklearn.ensemble import GradientBoostingClassifier, RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from sklearn.tree import DecisionTreeClassifier
from zoo import LGB, XGB

import demarcate as dm

VALUES = {"a": range(5), "b": range(6), "c": range(4), "town": ["Hull", "Leeds", "York"]}
NUMBERS, SHAPE = ["a", "b", "c"], tuple(map(len, VALUES.values()))
GRID = pd.DataFrame(product(*VALUES.values()), columns=list(VALUES))
PROVED = {
    "logistic": LogisticRegression(),
    "tree": DecisionTreeClassifier(max_depth=3, random_state=0),
    "forest": RandomForestClassifier(4, max_depth=3, random_state=0),
    "gradient boosting": GradientBoostingClassifier(n_estimators=6, max_depth=2, learning_rate=0.5, random_state=0),
    "xgboost": XGB(n_estimators=5, max_depth=2),
    "lightgbm": LGB(n_estimators=5, num_leaves=4),
}
generated = settings(max_examples=8, deadline=None, derandomize=True, phases=[Phase.generate])
seeds, class_counts = st.integers(0, 9999), st.integers(2, 3)


def fitted(estimator, seed, classes):
    """Some columns matter much, some a little and some not at all, so that each answer occurs."""
    rng = np.random.default_rng(seed)
    inputs = np.column_stack([GRID[NUMBERS], GRID["town"] == "York"]).astype(float)
    score = inputs @ (rng.choice([0, 0.1, 1, -1], 4) + np.array([0, 0.5, 0, 0])) + rng.choice([0, 1]) * (GRID["a"] == 2)
    y = pd.qcut((score + rng.normal(0, 0.1, len(GRID))), classes, labels=False)
    columns = make_column_transformer((StandardScaler(), NUMBERS), (OneHotEncoder(sparse_output=False), ["town"]))
    rows = rng.permutation(len(GRID))[:150]
    return make_pipeline(columns, clone(estimator)).fit(GRID.iloc[rows], y.iloc[rows])


def labels_on_grid(model):
    return model.predict(GRID).reshape(SHAPE)


def can_flip(labels, columns):
    axes = tuple(map(list(VALUES).index, columns))
    return np.broadcast_to(np.ptp(labels, axis=axes, keepdims=True) > 0, SHAPE).ravel()


def can_lose(labels, column, target, direction):
    axis, order = list(VALUES).index(column), slice(None, None, -1 if direction == "increase" else 1)
    others = np.moveaxis(labels != target, axis, 0)[order]
    return ((labels == target) & np.moveaxis(np.logical_or.accumulate(others)[order], 0, axis)).ravel()


def some_rows(shown, seed):
    """Half of the time only rows that show nothing, so that the answer has to come from beyond them."""
    rng = np.random.default_rng(seed)
    pool = np.flatnonzero(~shown) if rng.random() < 0.5 and not shown.all() else np.arange(len(GRID))
    return rng.permutation(pool)[:40]


def assert_finding(finding, shown, rows, proved=True):
    """Returns the witness, which lies on the grid, or None."""
    assert np.asarray(finding.rows).tolist() == shown[rows].tolist()
    assert finding.holds is (not shown.any()) or (not proved and finding.holds is None), finding.describe()
    assert proved or finding.holds is not True
    if finding.holds is not False:
        assert finding.witness is None
        return None
    assert len(finding.witness.merge(GRID)) == 2
    return finding.witness


def differing(witness):
    return {column for column in witness if witness[column].nunique() > 1}


def check_flips(model, columns, seed, proved=True):
    shown = can_flip(labels_on_grid(model), columns)
    rows = some_rows(shown, seed)
    finding = dm.flips(model, GRID.iloc[rows], columns, domain=dm.Domain.of(GRID))
    if (witness := assert_finding(finding, shown, rows, proved)) is not None:
        assert len(set(model.predict(witness))) == 2
        assert differing(witness) <= set(columns)


@pytest.mark.parametrize("name", PROVED)
@generated
@given(seeds, class_counts, st.sampled_from([["a"], ["c"], ["town"], ["c", "town"]]))
def test_flips(name, seed, classes, columns):
    check_flips(fitted(PROVED[name], seed, classes), columns, seed)


@pytest.mark.parametrize("name", PROVED)
@generated
@given(seeds, class_counts, st.sampled_from(NUMBERS), st.sampled_from(["increase", "decrease"]), st.integers(0, 1))
def test_monotone(name, seed, classes, column, direction, target):
    model = fitted(PROVED[name], seed, classes)
    shown = can_lose(labels_on_grid(model), column, target, direction)
    rows = some_rows(shown, seed)
    wishes = {"target": target, "direction": direction, "domain": dm.Domain.of(GRID)}
    if (witness := assert_finding(dm.monotone(model, GRID.iloc[rows], column, **wishes), shown, rows)) is not None:
        assert (model.predict(witness) == target).tolist() == [True, False]
        assert differing(witness) == {column}
        assert (witness[column].diff().iloc[1] > 0) == (direction == "increase")


@pytest.mark.parametrize("name", PROVED)
@generated
@given(seeds, class_counts, st.sampled_from(["refitted", "changed", "new rows"]))
def test_diff(name, seed, classes, change):
    estimator = clone(PROVED[name])
    old = fitted(estimator, seed, classes)
    if change == "changed":
        estimator.set_params(**{"C": 0.9} if name == "logistic" else {"max_depth": 4})
    new = fitted(estimator, seed + (change == "new rows"), classes)
    shown = (labels_on_grid(old) != labels_on_grid(new)).ravel()
    rows = some_rows(shown, seed)
    finding = dm.diff(old, new, GRID.iloc[rows], domain=dm.Domain.of(GRID))
    if (witness := assert_finding(finding, shown, rows)) is not None:
        assert (old.predict(witness) != new.predict(witness)).all()
        assert not differing(witness)


@pytest.mark.parametrize("seed", range(3))
def test_other_models_are_searched_and_never_proved(seed):
    check_flips(fitted(KNeighborsClassifier(), seed, 2), ["town"], seed, proved=False)


@pytest.mark.parametrize("booster", [XGB, LGB])
def test_five_hundred_trees_are_proved_monotone_and_blind_to_an_unused_column(booster):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(600, 5))
    y = X[:, 0] + np.sin(3 * X[:, 1]) + X[:, 2] * X[:, 3] + rng.normal(size=600) > 0
    options = {"n_estimators": 500, "max_depth": 3, "learning_rate": 0.05, "monotone_constraints": (1, 0, 0, 0, 0)}
    model = booster(**options).fit(X * [1, 1, 1, 1, 0], y.astype(int))
    assert dm.monotone(model, X, 0, target=1).holds is True
    assert dm.monotone(model, X, 0, target=0, direction="decrease").holds is True
    assert dm.monotone(model, X, 1, target=1).holds is False
    assert dm.flips(model, X, [4]).holds is True


def test_a_planted_violation_that_no_row_touches_is_found():
    grid = np.array(list(product(range(8), repeat=4)))
    planted = (grid == [6, 2, 5, 1]).all(axis=1)
    sound = DecisionTreeClassifier(random_state=0).fit(grid, grid[:, 0] >= 4)
    model = DecisionTreeClassifier(random_state=0).fit(grid, (grid[:, 0] >= 4) & ~planted)
    rows = grid[(grid[:, 1:] != [2, 5, 1]).sum(axis=1) >= 2][::13]
    for finding in (dm.monotone(model, rows, 0, target=True), dm.flips(model, rows, [3]), dm.diff(sound, model, rows)):
        assert finding.holds is False and not np.any(finding.rows)
        assert [6, 2, 5, 1] in np.asarray(finding.witness).tolist()
    assert dm.monotone(sound, rows, 0, target=True).holds is True
