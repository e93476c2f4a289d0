"""Maps of many kinds of table and model, judged on rows that they were not fitted to."""

import pickle

import numpy as np
import pandas as pd
import polars as pl
import pytest
import shapely
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn.datasets import load_digits, make_classification
from sklearn.decomposition import PCA
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.svm import LinearSVC
from sklearn.tree import DecisionTreeClassifier
from truth import mixed_pipeline, penguins

import demarcate as dm

COARSE = {"exact": False, "tolerance": 1 / 64}


def seen(model, X, folded):
    """The regions, and the rows at the places of X."""
    found = dm.regions(model, X, plane=folded, **COARSE)
    return found, found.to_input(found.project(X))


def mean_recall(model, X, stand_ins):
    own, there = model.predict(X), model.predict(stand_ins)
    return np.mean([(there[own == label] == label).mean() for label in set(own)])


@pytest.mark.parametrize("model", [RandomForestClassifier(15, random_state=0), LinearSVC(C=0.01)])
def test_images_keep_their_class_and_twice_the_variance_of_a_plane(model):
    X, y = load_digits(return_X_y=True)
    train, test = X[:1200], X[1200:]
    found, stand_ins = seen(model.fit(train, y[:1200]), test, dm.Map.fit(model, train))
    flat = PCA(2).fit(train)
    total = ((test - test.mean(axis=0)) ** 2).sum()
    kept, on_plane = (
        1 - ((test - each) ** 2).sum() / total for each in (stand_ins, flat.inverse_transform(flat.transform(test)))
    )
    assert mean_recall(model, test, stand_ins) >= 0.95 and kept > 2 * on_plane
    assert found.resemblance == pytest.approx(kept, abs=0.01)
    assert len(np.unique(found.project(test), axis=0)) > 0.9 * len(test)


def test_a_table_with_categories_and_gaps_fills_the_window_with_possible_rows():
    X, y = penguins()
    model = mixed_pipeline(LogisticRegression()).fit(X, y)
    one_island = X[1::2][lambda rows: rows.island == "Dream"]
    found, stand_ins = seen(model, one_island, dm.Map.fit(model, X[::2]))
    assert mean_recall(model, one_island, stand_ins) >= 0.95 and found.held == {} and found.hyperplane is None
    assert shapely.union_all([*found.polygons.values()]).area == pytest.approx(1) and len(found.polygons) == 3
    rows = found.to_input(np.r_[np.random.default_rng(0).random((500, 2)), [[0, 0], [0, 1], [1, 0], [1, 1]]])
    assert set(rows.island) == set(X.island)
    assert rows.body_mass_g.dropna().between(X.body_mass_g.min(), X.body_mass_g.max()).all()


@pytest.mark.parametrize("dtype", [int, bool])
@pytest.mark.parametrize("model", [LogisticRegression(), DecisionTreeClassifier(random_state=0)])
def test_booleans_and_one_hot_groups_stay_whole(dtype, model):
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.normal(size=(300, 6))).add_prefix("x").assign(job=rng.choice(list("abcde"), 300))
    X = pd.get_dummies(X, dtype=dtype).assign(married=rng.integers(2, size=300).astype(dtype))
    found = dm.regions(model.fit(X, X.x0 + X.job_a + X.married > 1), X, plane="map")
    points = rng.random((2000, 2))
    rows = found.to_input(points)
    assert found.exact and (found.label_at(points) == model.predict(rows)).all()
    assert set(rows.married) == {0, 1} and (rows.filter(like="job").sum(axis=1) == 1).all()
    assert rows.filter(like="job").isin([0, 1]).all(axis=None)


def test_resemblance_on_a_plane_is_the_variance_that_it_explains():
    X, y = make_classification(300, 6, random_state=0)
    model, standard = LogisticRegression().fit(X, y), (X - X.mean(axis=0)) / X.std(axis=0)
    found = dm.regions(model, X, plane=dm.Plane.pca(X))
    assert found.resemblance == pytest.approx(PCA(2).fit(standard).explained_variance_ratio_.sum(), abs=1e-3)
    assert dm.regions(dm.Hyperplane([1, 1]), X[:, :2]).resemblance == 1
    assert dm.regions(dm.Hyperplane([1, 1])).resemblance is None


def test_a_map_is_the_same_every_time_in_any_units_and_outlives_its_model():
    X, y = make_classification(200, 5, random_state=0)
    units, model = 2.0 ** np.array([0, 5, 10, 30, 40]), DecisionTreeClassifier(random_state=0).fit(X, y)
    scaled = DecisionTreeClassifier(random_state=0).fit(X * units, y)
    found, rows = seen(model, X, "map")[0], X.copy()
    places, stored = found.project(X), pickle.dumps(dm.Map.fit(model, X))
    assert_allclose(seen(scaled, X * units, "map")[0].project(X * units), places, atol=1e-6)
    model.fit(X, 1 - y)
    X *= 3
    assert_array_equal(found.project(rows), places)
    assert_allclose(seen(model, rows, pickle.loads(stored))[0].project(rows[:7]), places[:7])


def test_a_class_of_five_rows_in_forty_thousand_has_its_area():
    X = np.random.default_rng(0).normal(size=(40_000, 3))
    rare = X[:, 0] > np.sort(X[:, 0])[-6]
    model = DecisionTreeClassifier().fit(X, rare)
    assert model.predict(seen(model, X[rare], dm.Map.fit(model, X))[1]).all()


@pytest.mark.parametrize("count", [2, 3, 5, 12])
@pytest.mark.parametrize("width", [1, 4])
def test_tiny_tables(count, width):
    X = np.random.default_rng(count).normal(size=(count, width))
    model = DecisionTreeClassifier(random_state=0).fit(X, np.arange(count) % 2)
    found = dm.regions(model, X, plane="map")
    assert found.fidelity == 1 and found.resemblance > 0.8 and len(found.polygons) == 2


@pytest.mark.parametrize("container", [sparse.csr_matrix, pd.DataFrame, pl.DataFrame, lambda X: X.astype(np.float32)])
def test_containers(container):
    X, y = make_classification(150, 6, random_state=0)
    X = container(X * (X > 0))
    model = LogisticRegression().fit(X, y)
    assert mean_recall(model, X, seen(model, X, "map")[1]) >= 0.95


def test_a_function_of_images_and_rows_that_a_model_refuses():
    images = np.random.default_rng(0).random((80, 4, 4))
    found, stand_ins = seen(lambda rows: rows[:, 0].sum(axis=1) > 2, images, "map")
    assert stand_ins.shape == images.shape and found.fidelity >= 0.95
    X, y = make_classification(100, 4, random_state=0)
    model = LogisticRegression().fit(X, y)
    X[::9, 1] = np.nan
    assert np.isfinite(seen(model, X, "map")[1]).all()


def test_another_model_no_rows_held_columns_and_a_part_of_the_square():
    X, y = penguins()
    first, second = (mixed_pipeline(LogisticRegression()).fit(rows, y) for rows in (X, X[X.columns[::-1]]))
    folded = dm.Map.fit(first, X)
    assert dm.compare(first, second, X, plane=folded, tolerance=1 / 64).share < 0.01
    found = dm.regions(second, plane=folded, at={"island": "Dream"}, bounds=[(0, 0.5), None], **COARSE)
    assert found.held == {"island": "Dream"} and found.bounds == ((0, 0.5), (0, 1))


@pytest.mark.parametrize(
    ("rows", "options", "message"),
    [
        (np.ones((9, 2)), {}, "all alike"),
        (None, {}, "Pass X"),
        (np.eye(2), {"bounds": [(0, 2), (0, 1)]}, "from 0 to 1"),
        (np.eye(2), {"features": [0]}, "takes the place of features"),
    ],
)
def test_bad_input(rows, options, message):
    with pytest.raises(dm.InputError, match=message):
        dm.regions(dm.Hyperplane([1, -1]), rows, plane="map", **options)
