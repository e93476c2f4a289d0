import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn import datasets
from sklearn.decomposition import PCA
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.neural_network import MLPClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, StandardScaler
from truth import blobs, mixed_pipeline, penguins

import demarcate as dm

MODELS = {
    "logistic": lambda: make_pipeline(StandardScaler(), LogisticRegression(max_iter=500)),
    "forest": lambda: RandomForestClassifier(random_state=0),
    "mlp": lambda: make_pipeline(StandardScaler(), MLPClassifier(random_state=0)),
}


@pytest.mark.parametrize(
    ("data", "name", "least"),
    [*((data, name, 0.95) for data in ("wine", "breast_cancer") for name in MODELS), ("digits", "logistic", 0.95)],
)
def test_the_default_view_is_faithful(data, name, least):
    X, y = getattr(datasets, f"load_{data}")(return_X_y=True, as_frame=True)
    model = MODELS[name]().fit(X, y)
    result = dm.regions(model, X)
    assert result.exact and result.fidelity >= least
    assert result.fidelity == (model.predict(result.to_input(result.project(X))) == model.predict(X)).mean()
    assert all(any(column in name for column in [*X, "map"]) for name in result.features)


def test_a_faithful_pair_is_preferred_and_a_row_is_sliced_through():
    X, y = blobs(2, columns=5, spread=1)
    assert set(dm.regions(LogisticRegression().fit(X, y), X).features) < {"x₁", "x₂", "x₃", "x₄", "x₅"}
    X, y = datasets.load_wine(return_X_y=True)
    assert len(dm.regions(MODELS["logistic"]().fit(X, y), X, at=X[0]).held) == 11


def test_a_two_class_linear_model_has_a_perfect_plane_however_wide():
    X, y = datasets.make_classification(300, 400, n_informative=50, random_state=0)
    model = LogisticRegression().fit(X, y)
    assert dm.regions(model, X, plane=dm.Plane.fit(model, X)).fidelity == 1


def test_through_three_rows_keeps_their_distances():
    X, y = blobs(3, columns=6)
    result = dm.regions(LogisticRegression().fit(X, y), plane=dm.Plane.through(*X[:3]))
    places = result.project(X[:3])
    assert_allclose(result.to_input(places), X[:3])
    assert_allclose(np.linalg.norm(places[1] - places[2]), np.linalg.norm(X[1] - X[2]))
    assert (np.min(result.bounds, axis=1) < places).all() and (places < np.max(result.bounds, axis=1)).all()


@pytest.mark.parametrize("columns", [5, 300])
def test_pca_matches_scikit_learn(columns):
    X, y = blobs(3, columns=columns)
    places = dm.regions(LogisticRegression().fit(X, y), X, plane=dm.Plane.pca(X)).project(X)
    assert_allclose(places, make_pipeline(StandardScaler(), PCA(2, svd_solver="full")).fit_transform(X), atol=1e-3)


def test_a_plane_that_the_model_refuses_is_not_the_default():
    X, y = datasets.load_wine(return_X_y=True)
    X = X**3 + 0.2 * np.ptp(X**3, axis=0) * 0.3
    model = make_pipeline(FunctionTransformer(np.log), StandardScaler(), LogisticRegression()).fit(X, y)
    assert len(dm.regions(model, X, at={2: np.median(X[:, 2])}, tolerance=0.02).held) == 11


def test_pictures():
    X, y = penguins()
    model = mixed_pipeline(LogisticRegression()).fit(X, y)
    text = dm.plot(model, X, y, plane=dm.Plane.pca(X), at={"island": "Dream"}).caption_.get_text().replace("\n", " ")
    assert "plane through 5 scaled features" in text and "island = Dream" in text
    grid = dm.plot_pairs(model, X, y, count=4)
    fidelities = [result.fidelity for result in grid.regions_]
    assert len({result.features for result in grid.regions_}) == 4 and fidelities == sorted(fidelities, reverse=True)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: dm.Plane.through([0, 0, 0], [1, 1, 1], [2, 2, 2]), "one line"),
        (lambda: dm.Plane.through([0, 0], [1, 1], [2, 2, 2]), "one kind and length"),
        (lambda: dm.Plane.through(*(penguins()[0].iloc[n] for n in (0, 1, 200))), "island"),
        (lambda: dm.Plane([0, 0], [[1, 1], [2, 2]]), "parallel"),
        (lambda: dm.Plane.pca([[1, 5], [2, 5]]), "two number columns"),
        (lambda: dm.regions(dm.Hyperplane([1, 1], 0), plane=dm.Plane.pca(blobs(2, 3)[0])), "The plane has 3 columns"),
        (lambda: dm.regions(dm.Hyperplane([1, 1], 0), plane="pca"), "demarcate.Plane"),
    ],
)
def test_bad_input(call, message):
    with pytest.raises(dm.InputError, match=message):
        call()
