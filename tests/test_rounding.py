"""Printed changes, typed back in, do what they say."""

import re

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from lightgbm import LGBMClassifier
from sklearn.datasets import load_breast_cancer
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.tree import DecisionTreeClassifier

import demarcate as dm


def typed_back(found, rows):
    """The rows with the new values of each sentence, read from its text."""
    typed = rows.to_numpy().copy()
    for row in range(len(rows)):
        for name, new in re.findall(r"(?:^|, )([^,]+?) \S+ → ([^\s,]+)", found.describe(row)):
            typed[row, rows.columns.get_loc(name)] = float(new)
    return pd.DataFrame(typed, rows.index, rows.columns)


def test_a_threshold_is_not_printed_as_if_it_flipped():
    model = DecisionTreeClassifier().fit([[1], [2]], ["bad", "good"])
    found = dm.nearest(model, [[1], [2], [1.5]])
    assert [found.changes(row)[0][1] for row in range(3)] == [1.51, 1.5, 1.6]
    assert found.describe(0) == "x₁ 1 → 1.51 turns bad into good"
    assert found.distance[0] == pytest.approx(0.5) and found.rounded_distance[0] == pytest.approx(0.51)


def test_a_count_leaves_zero_by_one():
    X = pd.DataFrame({"years": np.arange(200) % 9}, index=np.arange(200) + 1000)
    found = dm.nearest(LGBMClassifier(n_estimators=20, verbose=-1).fit(X, X.years > 0), X[:9])
    assert "\n1000: years 0 → 1 turns False into True" in repr(found)
    assert found.to_frame().loc[1000, "years"] == 1


@settings(max_examples=30)
@given(st.integers(0, 10**6), st.sampled_from([1, 2, np.inf]), st.integers(0, 3), st.integers(-9, 12), st.booleans())
def test_sentences_flip_the_model_within_the_rules(seed, norm, kind, power, single):
    rng = np.random.default_rng(seed)
    X = pd.DataFrame(rng.normal(size=(150, 3)).round(1) * [1, 10.0**power, 30], columns=list("abc"))
    X = X.astype(np.float32 if single else float)
    y = np.digitize((X / X.std()).sum(axis=1), [-0.7, 0.7])
    model = [
        make_pipeline(StandardScaler(), LogisticRegression()),
        RandomForestClassifier(5, random_state=0),
        make_pipeline(StandardScaler(), DecisionTreeClassifier(random_state=0)),
        LGBMClassifier(n_estimators=5, learning_rate=0.5, verbose=-1, n_jobs=1),
    ][kind].fit(X, y)
    rows = X[X.a.abs() < 1][:8]
    found = dm.nearest(model, rows, data=X, norm=norm, scale="std", limits={"a": (-1.03, 1.03)}, increase="c")
    reached = np.isfinite(found.distance)
    typed = typed_back(found, rows)[reached]
    assert (model.predict(typed) == found.labels[reached]).all()
    assert (typed.a.abs() <= 1.03).all() and (typed.c >= rows.c[reached]).all()
    assert (found.to_frame()[list(X)][reached].astype(X.dtypes) == typed).all(axis=None)
    clear = reached & (np.abs((found.points - rows) / X.std()).replace(0, 1).min(axis=1) > 1e-5)
    assert (found.rounded_distance[clear] <= 1.05 * found.distance[clear]).all()


def test_many_small_changes_are_short_and_never_claimed_in_part():
    X, y = load_breast_cancer(return_X_y=True, as_frame=True)
    model = make_pipeline(StandardScaler(), LogisticRegression()).fit(X, y)
    found = dm.nearest(model, X[:100], data=X, scale="std")
    assert (model.predict(typed_back(found, X[:100])) == found.labels).all()
    digits = [len(str(new).strip("-0.")) for row in range(100) for _, new in found.changes(row).values()]
    assert np.median(digits) <= 4 and max(digits) <= 8
    count = len(found.changes(0))
    assert count < 30 and found.describe(0, most=2).startswith(f"{count} changes together turn 0 into 1, among them")


def test_a_step_in_a_float32_column_is_printed_in_its_own_digits():
    X = pd.DataFrame({"income": [29.267212, 400]}, dtype=np.float32)
    model = DecisionTreeClassifier().fit(X, ["bad", "good"])
    found = dm.nearest(model, X[:1], step={"income": 100})
    assert found.describe() == "income 29.27 → 229.26721 turns bad into good"
    assert typed_back(found, X[:1]).equals(found.points)
