"""Nearest points do not depend on the columns' units, even with one row and no data to show those."""

import numpy as np
import pytest
from sklearn.cluster import KMeans
from sklearn.linear_model import LogisticRegression, Perceptron
from sklearn.neighbors import NearestCentroid
from sklearn.neural_network import MLPClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from truth import mlp_with

import demarcate as dm

X = np.random.default_rng(0).normal(size=(80, 3))
Y = X @ [1, 2, -1] > 0.7
MODELS = {
    "scaled linear": lambda: make_pipeline(StandardScaler(), LogisticRegression()),
    "scaled network": lambda: make_pipeline(StandardScaler(), MLPClassifier((4,), solver="lbfgs", random_state=0)),
    "k-means": lambda: KMeans(2, random_state=0),
    "centroids": NearestCentroid,
    "perceptron": lambda: Perceptron(fit_intercept=False, max_iter=5, tol=None),
}


@pytest.mark.parametrize("rules", [{}, {"max_changes": 1}], ids=["free", "one change"])
@pytest.mark.parametrize("dtype", [np.float64, np.float32])
@pytest.mark.parametrize("name", MODELS)
def test_the_same_answer_in_any_units(name, dtype, rules):
    for row in (X[:1], X[:1] * [0, 0, 1]):
        distances = []
        for unit in (1, 1e-9, 1e12):
            model, given = MODELS[name]().fit((X * unit).astype(dtype), Y), (row * unit).astype(dtype)
            found = dm.nearest(model, given, norm=1, **rules)
            assert found.status[0] == "optimal" and model.predict(found.points) != model.predict(given)
            assert 0.999 * found.distance <= found.lower <= found.rounded_distance <= 1.05 * found.distance
            distances.append(found.distance[0] / unit)
        assert distances == pytest.approx([distances[0]] * 3, rel=1e-3)


def test_a_small_float32_column():
    found = dm.nearest(dm.Hyperplane([1e6], -3), np.float32([[1e-6]]))
    assert found.status[0] == "optimal" and found.distance[0] == pytest.approx(2e-6, rel=1e-4)


def test_a_point_that_a_sigmoid_keeps_far_from_the_bound_is_not_optimal():
    """The scores cross 0 at 1, but the probability only leaves a half at about 100."""
    model = mlp_with([np.array([[1e-18]])], [np.array([-1e-18])])
    found = dm.nearest(model, [[-1.0]])
    assert found.status[0] == "bounded" and found.lower[0] <= 2 and model.predict(found.points)[0] == 1
