"""Inputs that are easy to misread without any error."""

import json
from decimal import Decimal

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
import shapely
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import FixedThresholdClassifier
from sklearn.neural_network import MLPClassifier
from sklearn.svm import LinearSVC
from sklearn.tree import DecisionTreeClassifier

import demarcate as dm

X = pd.DataFrame(np.random.default_rng(0).integers(-40, 40, (100, 3)) / 8, columns=["a", "b", "c"])
Y = (X.a > X.b / 2).astype(int)
TREE = DecisionTreeClassifier(random_state=0).fit(X[["a", "b"]], Y)


def test_points_in_a_frame_are_read_by_name():
    assert np.array_equal(dm.regions(TREE, X).label_at(X[["b", "a"]]), Y)


@pytest.mark.parametrize("dtype", [object, pd.ArrowDtype(pa.decimal128(6, 3))])
def test_decimals_are_numbers(dtype):
    decimals = X.map(Decimal).astype(dtype)
    assert np.array_equal(dm.nearest(TREE, decimals[:3]).distance, dm.nearest(TREE, X[:3]).distance)


def test_rows_as_mappings():
    assert np.array_equal(dm.nearest(TREE, X[:3].to_dict("records")).distance, dm.nearest(TREE, X[:3]).distance)


def test_lists_in_cells_are_named():
    with pytest.raises(dm.InputError, match="'b' holds several values"):
        dm.regions(TREE, X.assign(b=[[1, 2]] * len(X)))


def test_a_path_of_no_length():
    found = dm.crossings(TREE, X.iloc[0], X.iloc[0])
    assert len(found) == len(found.points) == 0 and found.labels.tolist() == [Y[0]]


def test_models_without_a_shared_class_are_not_compared():
    worded = DecisionTreeClassifier().fit(X[["a", "b"]], Y.map({0: "no", 1: "yes"}))
    with pytest.raises(dm.InputError, match="could never agree"):
        dm.compare(TREE, worded, X)


@pytest.mark.parametrize("model", [LogisticRegression(C=0.01), MLPClassifier((4,), max_iter=20, random_state=0)])
def test_cells_give_the_outputs_whatever_the_threshold(model):
    found = dm.cells(FixedThresholdClassifier(model.fit(X, Y), threshold=0.8), X, features=["a", "b"])
    centres = shapely.get_coordinates(shapely.centroid(found.polygons))
    outputs = np.einsum("ij,ij->i", found.maps[:, 0], np.c_[centres, np.ones(len(centres))])
    assert outputs == pytest.approx(np.diff(model.predict_log_proba(found.to_input(centres)))[:, 0])


def test_a_threshold_replaces_the_models_own():
    model = LinearSVC().fit(X, Y)
    own, plain = (
        dm.regions(each, X, features=["a", "b"], threshold=0.5)
        for each in (FixedThresholdClassifier(model, threshold=0.2), model)
    )
    assert own.exact and own.polygons[1].area == pytest.approx(plain.polygons[1].area)


def test_geojson_holds_no_bare_infinity():
    model = HistGradientBoostingClassifier(max_iter=2).fit(X, Y)
    found = dm.regions(model, X, features=["a", "b"], at={"c": np.inf}).to_geojson()
    assert json.loads(json.dumps(found, allow_nan=False))["demarcate"]["held"] == {"c": "Infinity"}


def test_a_tree_without_splits_on_a_slanted_path():
    leaf = DecisionTreeClassifier(min_samples_split=1000).fit(X, Y)
    assert len(dm.crossings(leaf, X.iloc[0], X.iloc[1])) == 0
    assert len(dm.regions(leaf, X, plane=dm.Plane.pca(X)).polygons) == 1
