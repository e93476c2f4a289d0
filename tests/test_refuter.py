"""No claim survives a model that decides otherwise than its form, or an engine that errs."""

import numpy as np
import pandas as pd
import pytest
from sklearn.compose import make_column_transformer
from sklearn.linear_model import LogisticRegression
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder
from sklearn.tree import DecisionTreeClassifier

import demarcate as dm
from demarcate._engines.nearest.answers import Outcome
from demarcate._engines.nearest.trees.search import BoxSearch

ROWS, LABELS = np.array([[0.0, 0], [0, 1], [10, 0], [10, 1]]), [0, 0, 1, 1]
KINDS = [DecisionTreeClassifier, LogisticRegression]


def with_hidden_rule(monkeypatch, kind, rule):
    """Make a library give class 1 wherever the rule holds, whatever its parameters say."""
    honest = kind.predict
    monkeypatch.setattr(kind, "predict", lambda self, X: np.where(rule(X), 1, honest(self, X)))


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize(
    "rule",
    [lambda X: X[:, 0] + X[:, 1] > 3.99, lambda X: np.hypot(X[:, 0] - 0.6, X[:, 1] - 1.3) < 0.25],
    ids=["corner", "island"],
)
def test_a_window_of_one_class_is_attacked_all_over(monkeypatch, kind, rule):
    model = kind().fit(ROWS, LABELS)
    assert dm.regions(model, bounds=((0, 2), (0, 2))).exact
    with_hidden_rule(monkeypatch, kind, rule)
    found = dm.regions(model, bounds=((0, 2), (0, 2)))
    assert not found.exact and "disagrees" in found.reason and set(found.polygons) == {0, 1}


def test_a_window_is_attacked_at_the_rows(monkeypatch):
    model = DecisionTreeClassifier().fit(ROWS, LABELS)
    with_hidden_rule(monkeypatch, DecisionTreeClassifier, lambda X: np.abs(X - [0, 1]).max(axis=1) < 0.01)
    assert not dm.regions(model, ROWS).exact


@pytest.mark.parametrize("kind", KINDS)
def test_unreachable_is_attacked(monkeypatch, kind):
    model = kind().fit(ROWS, LABELS)
    rules = {"data": ROWS, "domain": "free", "limits": {0: (None, 1), 1: (-100, 100)}}
    assert dm.nearest(model, ROWS[:1], **rules).status[0] == "unreachable"
    with_hidden_rule(monkeypatch, kind, lambda X: X[:, 1] < -20)
    found = dm.nearest(model, ROWS[:1], **rules)
    assert (found.status[0], found.lower[0]) == ("bounded", 0) and found.distance[0] == pytest.approx(20, rel=0.01)


@pytest.mark.parametrize("kind", KINDS)
def test_a_form_that_is_caught_at_one_row_proves_nothing_for_the_others(monkeypatch, kind):
    model = kind().fit(ROWS, LABELS)
    with_hidden_rule(monkeypatch, kind, lambda X: X[:, 1] < -3)
    found = dm.nearest(model, [[0, 0], [4.5, 1]], data=ROWS, domain="free")
    assert set(found.status) == {"bounded"} and not found.lower.any() and "disagrees" in found.reason
    assert found.distance == pytest.approx([3, 0.5], rel=0.01)


def test_an_engine_that_overlooks_a_category_is_refuted(monkeypatch):
    X = pd.DataFrame({"town": list("abcdefgh") * 2, "income": [1.0] * 8 + [9.0] * 8})
    steps = make_column_transformer((OneHotEncoder(), ["town"]), remainder="passthrough")
    model = make_pipeline(steps, DecisionTreeClassifier()).fit(X, (X.town == "g") | (X.income > 5))
    monkeypatch.setattr(BoxSearch, "run", lambda self: Outcome(np.array([0, 5.001]), 4.001, True))
    found = dm.nearest(model, X[:1])
    assert (found.status[0], found.changes()) == ("bounded", {"town": ("a", "g")})


def test_tracing_starts_from_the_rows_of_a_rare_class():
    X = np.random.default_rng(0).uniform(size=(8000, 2))
    found = dm.regions(KNeighborsClassifier(1).fit(X, np.arange(len(X)) < 20), X)
    assert found.label_at(X[:20]).all()
