"""Fidelity by class, and the view and window that are chosen by default."""

import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.tree import DecisionTreeClassifier

import demarcate as dm


def shares_by_class(result, model, X):
    own, drawn = model.predict(X), result.label_at(result.project(X))
    return {label: (drawn[own == label] == label).mean() for label in np.unique(own)}


def rare_corner(rows, columns, rare):
    """Only the last three columns tell the rare class, which a flat slice through the medians misses."""
    X = np.random.default_rng(0).random((rows, columns))
    score = X[:, -3:].min(axis=1)
    return X, np.where(score >= np.sort(score)[-rare], "rare", "usual")


def test_fidelity_by_class_finds_the_few_rows_of_a_rare_class():
    X, y = rare_corner(40_000, 4, rare=4)
    model = DecisionTreeClassifier(random_state=0).fit(X, y)
    result = dm.regions(model, X, features=[0, 1])
    assert result.fidelity > 0.99
    assert result.fidelity_by_class == pytest.approx(shares_by_class(result, model, X), abs=1e-3)
    assert result.fidelity_by_class["rare"] < 0.5
    assert result.with_rows(X[y == "usual"][:50]).fidelity_by_class == {"usual": 1}
    assert dm.regions(dm.Hyperplane([1, 1], 0)).fidelity_by_class == {}


def mean_fidelity(result):
    return np.mean(list(result.fidelity_by_class.values()))


def test_the_default_view_is_the_simplest_that_is_faithful():
    X = np.random.default_rng(0).normal(size=(600, 6))
    by_two = DecisionTreeClassifier(max_depth=2).fit(X, (X[:, 1] > 0) & (X[:, 4] > 0))
    assert dm.regions(by_two, X).features == ("x₂", "x₅")
    slanted = dm.regions(LogisticRegression().fit(X, X.sum(axis=1) > 0), X)
    assert not slanted.columns and slanted.hyperplane is not None and mean_fidelity(slanted) == 1
    octants = DecisionTreeClassifier().fit(X, (X[:, :3] > 0) @ [1, 2, 4])
    folded = dm.regions(octants, X)
    assert folded.bounds == ((0, 1), (0, 1)) and mean_fidelity(folded) > 0.9
    assert dm.regions(octants, X, at={5: 0.0}).bounds != folded.bounds


def test_the_default_view_shows_a_rare_class():
    X, y = rare_corner(3000, 5, rare=30)
    result = dm.regions(DecisionTreeClassifier(random_state=0).fit(X, y), X)
    assert result.classes_in_view == ["rare", "usual"]
    assert result.fidelity_by_class["rare"] >= 0.8


def test_a_few_outliers_do_not_flatten_the_window_unless_they_are_a_class():
    X = np.random.default_rng(0).normal(size=(300, 2))
    model = DecisionTreeClassifier(max_depth=1).fit(X, X[:, 1] > 0)
    plain = dm.regions(model, X).bounds
    assert plain[0] == pytest.approx((X[:, 0].min(), X[:, 0].max()), abs=0.051 * np.ptp(X[:, 0]))
    wild = np.vstack([X, [[1e6, 0.1], [-400, -0.1], [900, 0.2]]])
    assert dm.regions(model, wild).bounds == plain
    far_class = DecisionTreeClassifier().fit(wild, wild[:, 0] > 500)
    assert dm.regions(far_class, wild).bounds[0][1] > 1e6
