"""Nearest centres and isolation forests, beyond the checks that all importers share."""

import numpy as np
import pytest
from sklearn.cluster import KMeans
from sklearn.ensemble import IsolationForest
from sklearn.neighbors import NearestCentroid
from truth import assert_exact, blobs, mixed_pipeline, penguins

import demarcate as dm

X, Y = blobs(2, spread=4)
X = X * [1, 3]


@pytest.mark.parametrize("priors", ["uniform", [0.2, 0.8]])
def test_a_threshold_follows_the_probabilities(priors):
    model = NearestCentroid(priors=priors).fit(X, Y)
    assert_exact(dm.regions(model, X, threshold=0.9), lambda rows: model.predict_proba(rows)[:, 1] >= 0.9, 1e-9)


def test_squared_manhattan_distances_are_traced():
    model = NearestCentroid(metric="manhattan", priors=[0.2, 0.8]).fit(X, Y)
    assert "curved" in dm.regions(model, X, tolerance=0.02).reason


def test_centres_in_float32():
    model = KMeans(3, n_init=1, random_state=0).fit(X.astype(np.float32))
    assert_exact(dm.regions(model, X.astype(np.float32)), lambda rows: model.predict(np.float32(rows)), 1e-5)


@pytest.mark.parametrize("core", [KMeans(3, n_init=1, random_state=0), IsolationForest(n_estimators=9, random_state=0)])
def test_through_a_mixed_pipeline(core):
    rows = penguins()[0]
    model = mixed_pipeline(core).fit(rows)
    assert_exact(dm.regions(model, rows, features=["body_mass_g", "island"]), model.predict, 1e-9)
    found = dm.nearest(model, rows[:3], data=rows, scale="std")
    assert set(found.status) == {"optimal"} and (model.predict(found.points) != model.predict(rows[:3])).all()
