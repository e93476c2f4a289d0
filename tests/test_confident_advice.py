"""`threshold`, `probability` and the warning against going further, checked by asking about every legal point."""

import itertools
import pickle

import numpy as np
import pandas as pd
import pytest
from scipy.optimize import minimize
from sklearn.base import clone
from sklearn.calibration import CalibratedClassifierCV
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression, SGDClassifier
from sklearn.model_selection import FixedThresholdClassifier
from sklearn.naive_bayes import GaussianNB
from sklearn.neural_network import MLPClassifier
from sklearn.svm import LinearSVC
from sklearn.tree import DecisionTreeClassifier
from zoo import LGB, XGB

import demarcate as dm

GRID = np.array([*itertools.product(range(13), repeat=3)], dtype=float)
MODELS = {
    "logistic": LogisticRegression(),
    "forest": RandomForestClassifier(10, random_state=0),
    "xgboost": XGB(n_estimators=12),
    "lightgbm": LGB(),
    "network": MLPClassifier((5,), learning_rate_init=0.03, random_state=0),
}


def table(classes):
    rng = np.random.default_rng(classes)
    X = rng.integers(0, 13, (400, 3)).astype(float)
    return X, ((X - 6) @ rng.normal(size=(3, classes)) + 1.5 * rng.normal(size=(400, classes))).argmax(axis=1)


def cheapest(model, row, threshold, target, legal=True):
    labels, shares = model.predict(GRID), model.predict_proba(GRID)
    goal = labels != model.predict(row[None]) if target is None else labels == target
    good = legal & goal & (shares[np.arange(len(GRID)), labels].astype(float) >= threshold)
    return np.abs(GRID - row).sum(axis=1)[good].min(initial=np.inf)


def check(model, X, threshold, target):
    found = dm.nearest(model, X[:4], data=X, norm=1, threshold=threshold, target=target)
    assert found.distance.tolist() == [cheapest(model, row, threshold, target) for row in X[:4]]
    assert set(found.status) <= {"optimal", "unreachable"}, found.reason
    assert (found.original == model.predict(X[:4])).all()
    there = np.isfinite(found.distance)
    assert np.isnan(found.probability[~there]).all() and (found.probability[there] >= threshold).all()
    return found


@pytest.mark.parametrize(
    ("classes", "threshold", "target"), [(2, 0.8, None), (2, 0.3, 0), (4, 0.7, None), (3, 0.45, 1)]
)
@pytest.mark.parametrize("name", MODELS)
def test_against_every_whole_point(name, classes, threshold, target):
    X, y = table(classes)
    check(clone(MODELS[name]).fit(X, y), X, threshold, target)


@pytest.mark.parametrize(
    "model",
    [
        FixedThresholdClassifier(LogisticRegression(), threshold=0.2),
        CalibratedClassifierCV(MODELS["forest"], cv=2, ensemble=False),
        GaussianNB(),
    ],
    ids=["moved threshold", "calibrated", "no form"],
)
@pytest.mark.parametrize("threshold", [0.6, 0.9])
def test_other_models(model, threshold):
    X, y = table(2)
    check(model.fit(X, y), X, threshold, None)


def test_two_classes_of_a_linear_model_in_closed_form():
    X, y = table(2)
    model = LogisticRegression().fit(X, y)
    found = dm.nearest(model, X[:50], domain="free", threshold=0.9, target=1)
    needed = np.maximum(np.log(9) - model.decision_function(X[:50]), 0) / np.linalg.norm(model.coef_)
    assert found.distance == pytest.approx(needed) and set(found.status) == {"optimal"}
    assert (model.predict_proba(found.rounded_points)[:, 1] >= 0.9).all()
    assert found.describe(needed.argmin()).startswith("Already 1 with probability ")
    assert "turns 0 into 1 with probability 0.9" in found.describe(needed.argmax())
    unsure = np.flatnonzero((found.original == 1) & (needed > 0))[0]
    assert "keeps 1 with probability 0.9" in found.describe(unsure)


def test_the_curved_boundary_of_a_softmax():
    X, y = table(4)
    model = LogisticRegression().fit(X, y)
    found = dm.nearest(model, X[:3], domain="free", threshold=0.9, target=2)
    enough = {"type": "ineq", "fun": lambda point: model.predict_log_proba(point[None])[0, 2] - np.log(0.9)}
    for row, distance in zip(X, found.distance, strict=False):
        best = minimize(lambda point, row=row: ((point - row) ** 2).sum(), row, constraints=enough, tol=1e-12)
        assert distance == pytest.approx(np.sqrt(best.fun), rel=1e-4, abs=1e-6)
    assert set(found.status) == {"optimal"} and (found.probability >= 0.9).all()


def test_probabilities_without_a_form_are_searched_beyond_the_plain_boundary():
    X, y = table(3)
    model = SGDClassifier(loss="log_loss", alpha=0.1, random_state=0).fit(X, y)
    plain, found = (dm.nearest(model, X[:2], domain="free", threshold=each, time_limit=0.2) for each in (None, 0.8))
    assert set(found.status) == {"bounded"} and "probabilities" in found.reason
    assert (found.lower >= plain.lower * (1 - 1e-9)).all() and (found.probability >= 0.8).all()


def test_a_model_without_probabilities():
    X, y = table(2)
    model = LinearSVC().fit(X, y)
    assert np.isnan(dm.nearest(model, X[:2]).probability).all()
    with pytest.raises(dm.InputError, match="LinearSVC gives none"):
        dm.nearest(model, X[:2], threshold=0.8)


def test_frames_workers_and_pickles():
    X, y = table(2)
    X = pd.DataFrame(X, columns=["a", "b", "c"])
    model = clone(MODELS["forest"]).fit(X, y)
    found = pickle.loads(pickle.dumps(dm.nearest(model, X[:20], data=X, threshold=0.7, n_jobs=2)))
    shares = model.predict_proba(found.points)[np.arange(20), found.labels]
    assert found.to_frame()["probability"].tolist() == shares.tolist() and shares.min() >= 0.7


@pytest.mark.parametrize(("highest", "warned"), [(100, True), (60, False)])
def test_going_further_can_undo_the_flip_only_within_the_domain(highest, warned):
    X = pd.DataFrame({"income": np.arange(101) % 100})
    model = DecisionTreeClassifier().fit(X, np.where(X.income.between(40, 70), "good", "bad"))
    found = dm.nearest(model, X[20:21], limits={"income": (0, highest)})
    assert found.can_overshoot.tolist() == [warned]
    assert found.describe() == "income 20 → 40 turns bad into good" + "; going further can undo it" * warned


@pytest.mark.parametrize(("name", "classes"), [("logistic", 2), ("logistic", 3), ("forest", 2), ("xgboost", 3)])
def test_together_with_other_requests(name, classes):
    X, y = table(classes)
    model, rows = clone(MODELS[name]).fit(X, y), X[X[:, 1] <= X[:, 2] + 4][:4]
    requests = {"max_changes": 2, "step": {0: 2}, "rules": "x2 <= x3 + 4", "count": 2}
    found = dm.nearest(model, rows, data=X, norm=1, threshold=0.7, **requests)
    for position, row in enumerate(rows):
        legal = ((row != GRID).sum(axis=1) <= 2) & ((GRID - row)[:, 0] % 2 == 0) & (GRID[:, 1] <= GRID[:, 2] + 4)
        assert found.distance[position] == cheapest(model, row, 0.7, None, legal)
        routes = found.alternatives(position)
        assert not (routes.probability < 0.7).any() and routes.threshold == 0.7
    assert set(found.status) <= {"optimal", "unreachable"}
