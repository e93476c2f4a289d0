"""Boosters are cut where their own predict is, whatever the objective, and see absent cells as they do."""

import pickle

import lightgbm
import numpy as np
import pytest
import xgboost
from scipy import sparse
from sklearn.compose import make_column_transformer
from sklearn.feature_selection import VarianceThreshold
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, MaxAbsScaler, OneHotEncoder, QuantileTransformer
from truth import assert_agrees, assert_exact, blobs
from zoo import CAT, LGB, XGB

import demarcate as dm

LIGHTGBM = [
    {},
    *({"objective": name} for name in ("huber", "poisson", "tweedie", "cross_entropy_lambda")),
    {"reg_sqrt": True},
    {"boosting": "rf", "bagging_fraction": 0.7, "bagging_freq": 1},
]
XGBOOST = [{}, {"booster": "gblinear"}, *({"objective": name} for name in ("count:poisson", "reg:tweedie"))]


def trained(library, settings, X, y):
    if library == "lightgbm":
        booster = lightgbm.train({"verbose": -1, "learning_rate": 0.4, **settings}, lightgbm.Dataset(X, y), 10)
        return booster, booster.predict
    booster = xgboost.train({"nthread": 1, **settings}, xgboost.DMatrix(X, y), 10)
    return booster, lambda rows: booster.predict(xgboost.DMatrix(rows))


@pytest.mark.parametrize(
    ("library", "settings"), [*(("lightgbm", each) for each in LIGHTGBM), *(("xgboost", each) for each in XGBOOST)]
)
def test_a_regressor_that_gives_probabilities(library, settings):
    X, y = blobs(2, spread=4)
    booster, predict = trained(library, settings, X, y)
    for threshold in (None, 0.3):
        result = dm.regions(booster, X, output="probability", threshold=threshold)
        assert result.boundaries
        assert_exact(result, lambda rows, cut=threshold or 0.5: (predict(rows) > cut).astype(int), 1e-6)
    found = dm.nearest(booster, X[:5], output="probability")
    assert set(found.status) == {"optimal"}
    assert ((predict(found.points) > 0.5) != (predict(X[:5]) > 0.5)).all()


@pytest.mark.parametrize("library", ["lightgbm", "xgboost"])
def test_a_regressor_that_gives_margins(library):
    X, y = blobs(2, spread=4)
    booster, predict = trained(library, {}, X, 2 * y - 1)
    assert_exact(dm.regions(booster, X, output="logit"), lambda rows: (predict(rows) > 0).astype(int))
    positive, _ = trained(library, {"objective": "poisson" if library == "lightgbm" else "count:poisson"}, X, y)
    assert not dm.regions(positive, X, output="logit").boundaries


@pytest.mark.parametrize(
    "model",
    [
        LGB(objective="regression"),
        LGB(sigmoid=3.0),
        LGB(boosting_type="rf", subsample=0.6, subsample_freq=1),
        XGB(objective="reg:squarederror"),
        XGB(objective="count:poisson", n_estimators=20),
        XGB(objective="binary:logitraw"),
        CAT(),
    ],
)
def test_classifiers_with_other_objectives(model):
    X, y = blobs(2, spread=4)
    assert_exact(dm.regions(model.fit(X, y), X), model.predict)
    moved = dm.regions(model, X, threshold=0.35)
    assert_exact(moved, lambda rows: (model.predict_proba(rows)[:, 1] >= 0.35).astype(int))


def test_results_of_boosters_pickle():
    X, y = blobs(2, spread=4)
    for model in (XGB().fit(X, y).get_booster(), LGB().fit(X, y).booster_, CAT().fit(X, y)):
        regions, found = dm.regions(model, X), dm.nearest(model, X[:2])
        assert (pickle.loads(pickle.dumps(regions)).label_at(X) == regions.label_at(X)).all()
        assert pickle.loads(pickle.dumps(found)).describe(0) == found.describe(0)


def counts(stored_zeros=False):
    rng = np.random.default_rng(0)
    X = sparse.csr_matrix(rng.integers(1, 4, (400, 5)) * (rng.random((400, 5)) < 0.4) * 1.0)
    y = ((X[:, [0]].toarray()[:, 0] == 0) ^ (X @ np.array([0, 1, -1, 1, 0]) > 0.5)).astype(int)
    if stored_zeros:
        X.data[::5] = 0
    return X, y


@pytest.mark.parametrize("stored_zeros", [False, True])
@pytest.mark.parametrize(
    "model",
    [
        XGB(),
        XGB(missing=0),
        XGB(booster="gblinear", max_depth=None),
        make_pipeline(MaxAbsScaler(), XGB()),
        LGB(),
        CAT(),
    ],
)
def test_sparse_rows(model, stored_zeros):
    X, y = counts(stored_zeros)
    labels = model.fit(X, y).predict(X[:20])
    found = dm.nearest(model, X[:20])
    assert (found.original == labels).all() and set(found.status) == {"optimal"}
    assert (model.predict(sparse.csr_matrix(found.points)) != labels).all()
    result = dm.regions(model, X, features=[0, 1], at={2: 0, 3: 0, 4: 0})
    assert_exact(result, lambda rows: model.predict(sparse.csr_matrix(rows)), 1e-6)


@pytest.mark.parametrize(
    "steps",
    [
        make_pipeline(make_column_transformer((OneHotEncoder(), [4]), remainder="passthrough", sparse_threshold=1)),
        FunctionTransformer(),
        make_pipeline(OneHotEncoder(), MaxAbsScaler()),
    ],
    ids=["nested", "dense", "encoder"],
)
def test_what_reaches_xgboost_decides_whether_zero_is_a_gap(steps):
    X, y = counts()
    X = X.toarray()
    model = make_pipeline(steps, XGB()).fit(X, y)
    result = dm.regions(model, X, features=[0, 1], at=X[1])
    assert_exact(result, model.predict, 0)
    assert_agrees(result, model.predict, result.project(X))
    found = dm.nearest(model, X[:10], data=X)
    assert set(found.status) == {"optimal"} and (model.predict(found.points) != model.predict(X[:10])).all()


@pytest.mark.parametrize("model", [XGB(missing=2), make_pipeline(QuantileTransformer(n_quantiles=9), XGB())])
def test_sparse_rows_without_an_exact_form(model):
    X, y = counts()
    found = dm.nearest(model.fit(X, y), X[:3])
    assert found.reason and (found.original == model.predict(X[:3])).all()


@pytest.mark.parametrize("in_pipeline", [False, True])
def test_lightgbm_rounds_an_array_of_large_integers(in_pipeline):
    X = np.random.default_rng(0).integers(10**9, 10**10, (200, 1))
    model = (make_pipeline(VarianceThreshold(), LGB()) if in_pipeline else LGB()).fit(X, X[:, 0] > 5 * 10**9)
    found = dm.nearest(model, X[:4], data=X, time_limit=0.2)
    assert found.points.dtype == X.dtype and (model.predict(found.points) != model.predict(X[:4])).all()
    assert set(dm.nearest(model, X[:4].astype(float), data=X).status) == {"optimal"}
