"""Fidelity by class, and the view and window that are chosen by default."""

import numpy as np
import pytest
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
