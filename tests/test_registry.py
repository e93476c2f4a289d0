"""Importers from outside the package, and whose fault an error is."""

import pickle

import numpy as np
import pytest
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import FixedThresholdClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from truth import assert_exact, blobs

import demarcate as dm
from demarcate._importers import registry
from demarcate._importers.sklearn import linear
from demarcate.forms import Conversion, Linear, Network, NotExact, Split, Trees, log_odds_of


@pytest.fixture(autouse=True)
def _own_registry(monkeypatch):
    monkeypatch.setattr(registry, "_registered", [])


class Means(ClassifierMixin, BaseEstimator):
    def fit(self, X, y):
        self.classes_, self.n_features_in_ = np.unique(y), X.shape[1]
        first, second = (X[y == label].mean(axis=0) for label in self.classes_)
        self.w_, self.b_ = second - first, (first @ first - second @ second) / 2
        return self

    def predict_proba(self, X):
        second = (1 + np.tanh((X @ self.w_ + self.b_) / 2)) / 2
        return np.column_stack([1 - second, second])

    def predict(self, X):
        return self.classes_[(X @ self.w_ + self.b_ > 0).astype(int)]


class Plain:
    def __init__(self, decide):
        self.decide = decide

    def predict(self, X):
        return self.decide(np.asarray(X)).astype(int)


def test_within_a_pipeline_and_a_threshold():
    X, y = blobs(2, spread=4)
    model = FixedThresholdClassifier(make_pipeline(StandardScaler(), Means()), threshold=0.2).fit(X, y)
    assert not dm.regions(model, X).exact
    dm.register(Means, lambda own: Conversion(Linear(own.w_.tolist(), own.b_), lead_at=log_odds_of))
    assert_exact(dm.regions(model, X), model.predict)
    assert set(dm.nearest(model, X[:40], n_jobs=2).status) == {"optimal"}


@pytest.mark.parametrize(
    ("decide", "form"),
    [
        (lambda X: X.argmax(axis=1), Linear(np.eye(2), 0)),
        (
            lambda X: np.abs(X[:, 0]) > X[:, 1],
            Network.from_layers([([[1, 0], [-1, 0], [0, 1], [0, -1]], [0] * 4), ([[1, 1, -1, 1]], [0])]),
        ),
        (
            lambda X: (X[:, 0] > 0) * (1 + (X[:, 1] > 1)),
            Trees.from_splits([Split(0, 0, [1, 0, 0], Split(1, 1, [0, 1, 0], [0, 0, 1]))]),
        ),
    ],
    ids=["linear", "network", "trees"],
)
def test_forms_built_by_hand(decide, form):
    dm.register(lambda model: isinstance(model, Plain), lambda model: form)
    model, X = Plain(decide), np.random.default_rng(0).uniform(-3, 3, (50, 2))
    assert_exact(dm.regions(model, X), model.predict)
    assert set(dm.nearest(model, X[:3]).status) == {"optimal"}


def test_results_are_snapshots_that_pickle_without_the_registry():
    X, y = blobs(2)
    dm.register(Means, lambda own: Linear(own.w_, own.b_))
    model = Means().fit(X, y)
    result, labels = dm.regions(model, X), model.predict(X)
    model.fit(X, 1 - y)
    registry._registered.clear()
    copy = pickle.loads(pickle.dumps(result))
    assert copy.fidelity == 1 and (copy.label_at(X) == labels).all()


def test_the_latest_registration_wins_and_a_wrong_form_is_traced():
    X, y = blobs(2)
    model = LogisticRegression().fit(X, y)
    dm.register(LogisticRegression, lambda own: Linear(-own.coef_, -own.intercept_))
    assert "disagrees" in dm.regions(model, X).reason

    def decline(own):
        raise NotExact("not today")

    dm.register(LogisticRegression, decline)
    assert dm.regions(model, X).reason == "not today"


@pytest.mark.parametrize(
    ("form", "message"),
    [
        (None, "not NoneType"),
        (Linear([1, 2, 3], 0), "takes 3 inputs"),
        (Linear(np.ones((3, 2)), 0), "scores 3 classes"),
        (Linear(np.ones((2, 2)), [1, 2, 3]), "3 biases"),
        (Linear([1, np.nan], 0), "finite"),
        (Network.from_layers([(np.ones((3, 2)), [0] * 3), (np.ones((2, 4)), [0, 0])]), "from 3 values"),
        (Trees.from_splits([Split(5, 0, -1, 1)]), "out of range"),
    ],
)
def test_an_unusable_form_is_explained(form, message):
    X, y = blobs(2)
    dm.register(Means, lambda own: form)
    with pytest.raises(dm.InputError, match=f"converter for Means.*{message}"):
        dm.regions(Means().fit(X, y), X)


def test_a_converters_own_error_surfaces():
    X, y = blobs(2)
    dm.register(Means, lambda own: own.misspelt_)
    with pytest.raises(AttributeError, match="misspelt_"):
        dm.regions(make_pipeline(StandardScaler(), Means()).fit(X, y), X)


def test_only_a_missing_part_of_the_model_is_blamed_on_its_library(monkeypatch):
    X, y = blobs(2)
    model = LogisticRegression().fit(X, y)
    monkeypatch.setitem(linear.LINEAR_CONVERTERS, "LogisticRegression", lambda own: own.renamed_)
    assert dm.regions(model, X).reason == "this version of LogisticRegression has no renamed_"
    for slip, error in ((lambda own: own.coef_[7], IndexError), (lambda own: own.coef_.misspelt, AttributeError)):
        monkeypatch.setitem(linear.LINEAR_CONVERTERS, "LogisticRegression", slip)
        with pytest.raises(error):
            dm.regions(model, X)


class FittedOtherwise(RandomForestClassifier):
    def _make_estimator(self, append=True, random_state=None):
        return super()._make_estimator(append, random_state).set_params(max_depth=2)


class ReadsOtherwise(RandomForestClassifier):
    def _validate_X_predict(self, X):
        return super()._validate_X_predict(X).round(3)


def test_a_subclass_is_exact_unless_it_changes_code_that_predict_runs():
    X, y = blobs(2)
    model = FittedOtherwise(3).fit(X, y)
    assert_exact(dm.regions(model, X), model.predict)
    assert dm.regions(ReadsOtherwise(3).fit(X, y), X).reason == "ReadsOtherwise overrides _validate_X_predict"
