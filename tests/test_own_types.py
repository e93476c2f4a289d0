"""A model is asked in the user's own types, whatever wraps it."""

import lightgbm
import numpy as np
import pandas as pd
import polars as pl
import pytest
import torch
from sklearn.calibration import CalibratedClassifierCV
from sklearn.cluster import KMeans
from sklearn.ensemble import VotingClassifier
from sklearn.feature_selection import VarianceThreshold
from sklearn.frozen import FrozenEstimator
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import StandardScaler

import demarcate as dm


class OwnPipeline(Pipeline):
    def predict(self, X):
        return super().predict(X)


WRAPPERS = {
    "none": lambda model: model,
    "search": lambda model: GridSearchCV(model, {}, cv=2),
    "pipeline": make_pipeline,
    "subclass": lambda model: OwnPipeline(model.steps),
    "function": lambda model: model,
    "calibration": lambda model: CalibratedClassifierCV(model, cv=2),
    "voting": lambda model: VotingClassifier([("only", model)], voting="soft"),
}
INTEGERS = np.random.default_rng(0).integers(10**9, 10**10, (200, 1))
FLOATS = np.random.default_rng(0).normal(size=(60, 2)).astype(np.float32)


def wrapped(wrapper, model, X, y=None):
    """The model to pass, and its own `predict`."""
    model = WRAPPERS[wrapper](model).fit(X, y)
    return (lambda rows: model.predict(rows)) if wrapper == "function" else model, model.predict


def booster():
    return make_pipeline(VarianceThreshold(), lightgbm.LGBMClassifier(n_estimators=4, verbose=-1, n_jobs=1))


@pytest.mark.parametrize("wrapper", WRAPPERS)
def test_lightgbm_on_large_integers(wrapper):
    model, predict = wrapped(wrapper, booster(), INTEGERS, INTEGERS[:, 0] > 5 * 10**9)
    found = dm.nearest(model, INTEGERS[:4], data=INTEGERS, time_limit=0.2)
    assert found.points.dtype == found.rounded_points.dtype == INTEGERS.dtype
    assert (found.original == predict(INTEGERS[:4])).all() and (found.original != found.labels).all()
    assert (predict(found.points) == found.labels).all() and (predict(found.rounded_points) == found.labels).all()


def in_float32_if_integers(rows):
    return (rows.astype(np.float32) if rows.dtype.kind == "i" else rows)[:, 0].astype(float) > 2**30 + 100


def test_a_row_has_the_class_that_its_integers_give_it():
    rows = 2**30 + np.array([[0], [90], [500]])
    found = dm.nearest(in_float32_if_integers, rows)
    assert found.original.tolist() == [False, True, True] and found.status[1] == "unknown"
    for point, label in zip(found.rounded_points[::2], (True, False), strict=True):
        typed = np.array([[int(point[0]) if point[0].is_integer() else point[0]]])
        assert in_float32_if_integers(point[None]) == in_float32_if_integers(typed) == label


@pytest.mark.parametrize(
    ("wrapper", "container"),
    [
        *((wrapper, np.array) for wrapper in ("none", "search", "pipeline", "subclass", "function")),
        ("search", lambda rows: pd.DataFrame(rows, columns=["a", "b"])),
        ("function", lambda rows: pl.DataFrame(rows, schema=["a", "b"])),
    ],
)
def test_k_means_in_float32(wrapper, container):
    X = container(FLOATS)
    model, predict = wrapped(wrapper, make_pipeline(StandardScaler(), KMeans(3, n_init=1, random_state=0)), X)
    known = wrapper not in ("subclass", "function")
    found = dm.nearest(model, X[:3], data=X, time_limit=0.1)
    assert set(found.status) == {"optimal" if known else "bounded"} and (found.labels != predict(X[:3])).all()
    assert (predict(found.points) == found.labels).all()
    assert (predict(container(np.asarray(found.rounded_points, np.float32))) == found.labels).all()
    regions = dm.regions(model, X, tolerance=0.01)
    assert regions.exact == known and (regions.label_at(FLOATS) == predict(X)).mean() > (0.999 if known else 0.9)


def test_float32_is_tried_without_rows():
    model = make_pipeline(StandardScaler(), KMeans(3, n_init=1, random_state=0)).fit(FLOATS)
    regions = dm.regions(FrozenEstimator(model), bounds=[(-4, 4)] * 2)
    assert regions.exact and (regions.label_at(FLOATS) == model.predict(FLOATS)).all()


def test_a_function_around_a_float32_network():
    found = dm.nearest(lambda rows: torch.from_numpy(rows) @ torch.eye(2), FLOATS[:2], time_limit=0.1)
    assert found.distance == pytest.approx(np.abs(FLOATS[:2] @ [1, -1]) / np.sqrt(2), rel=0.01)
