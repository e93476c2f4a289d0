"""Exact regions on maps, against `predict` and the tiling rules."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
import shapely
from hypothesis import given, settings
from hypothesis import strategies as st
from lightgbm import LGBMClassifier
from sklearn.compose import make_column_transformer
from sklearn.ensemble import HistGradientBoostingClassifier, RandomForestClassifier
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.neural_network import MLPClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, OneHotEncoder, StandardScaler
from sklearn.svm import SVC
from sklearn.tree import DecisionTreeClassifier
from xgboost import XGBClassifier

import demarcate as dm
from demarcate._api.regions import divide_flat


def table(seed, classes=3):
    """Counts, measurements with gaps, and a category."""
    rng = np.random.default_rng(seed)
    X = pd.DataFrame({"count": rng.integers(0, 5, 150) * 1.0, "size": rng.normal(size=150), "age": rng.random(150)})
    X["town"] = pd.Categorical(rng.choice(["York", "Hull", "Bath"], 150))
    y = pd.qcut(X["count"] / 2 + X["size"] + (X.town == "Hull") + rng.normal(size=150) / 3, classes, labels=False)
    return X.assign(age=X.age.mask(rng.random(150) < 0.1)), y


def encoded(model):
    numbers = make_pipeline(SimpleImputer(), StandardScaler())
    return make_pipeline(make_column_transformer((OneHotEncoder(), ["town"]), remainder=numbers), model)


MODELS = {
    "linear": lambda: encoded(LogisticRegression()),
    "votes": lambda: encoded(SVC(kernel="linear")),
    "network": lambda: encoded(MLPClassifier((8, 6), max_iter=40, learning_rate_init=0.05, random_state=0)),
    "even forest": lambda: encoded(RandomForestClassifier(4, random_state=0)),
    "xgboost": lambda: XGBClassifier(n_estimators=5, enable_categorical=True, n_jobs=1),
    "lightgbm": lambda: LGBMClassifier(n_estimators=5, learning_rate=0.5, zero_as_missing=True, verbose=-1, n_jobs=1),
    "histogram": lambda: HistGradientBoostingClassifier(max_iter=5, learning_rate=0.5),
}


def assert_true_tiling(found, model, window):
    areas = list(found.polygons.values())
    assert found.exact, found.reason
    assert all(shapely.is_valid(areas))
    whole = np.ptp(window, axis=1).prod()
    assert shapely.area(areas).sum() == pytest.approx(whole) == shapely.union_all(areas).area
    points = np.random.default_rng(0).uniform(*np.transpose(window), (1500, 2))
    labels = model.predict(found.to_input(points))
    assert all((shapely.contains_xy(area, points) == (labels == label)).all() for label, area in found.polygons.items())


@pytest.mark.parametrize("name", MODELS)
@settings(max_examples=2)
@given(st.integers(0, 10**6), st.integers(2, 4))
def test_maps_are_divided_exactly(name, seed, classes):
    X, y = table(seed, classes)
    model = MODELS[name]().fit(X, y)
    folded = dm.Map.fit(model, X)
    assert_true_tiling(dm.regions(model, X, plane=folded), model, [(0, 1), (0, 1)])
    part = np.sort(np.random.default_rng(seed).random((2, 2)))
    assert_true_tiling(dm.regions(model, X, plane=folded, bounds=part, n_jobs=2), model, part)


def test_a_network_has_cells_on_a_map():
    X, y = table(0, classes=2)
    model = MODELS["network"]().fit(X, y)
    found = dm.cells(model, X, plane="map")
    assert shapely.area(found.polygons).sum() == pytest.approx(1)
    large = shapely.area(found.polygons) > 1e-6
    centres = shapely.get_coordinates(shapely.centroid(found.polygons[large]))
    logits = np.einsum("nk,nk->n", found.maps[large, 0], np.column_stack([centres, np.ones(len(centres))]))
    assert 1 / (1 + np.exp(-logits)) == pytest.approx(model.predict_proba(found.to_input(centres))[:, 1])


def test_a_bent_column_is_traced_with_its_reason():
    X = np.random.default_rng(0).random((80, 3))
    model = make_pipeline(FunctionTransformer(np.exp), LogisticRegression()).fit(X, X.sum(axis=1) > 1.5)
    assert "bends" in dm.regions(model, X, plane="map", tolerance=0.02).reason


@pytest.mark.parametrize(
    ("limit", "value", "reason"), [("MOST_CELLS", 100, "needs over 100 cells"), ("_DEFAULT_MAP_SECONDS", 1e-6, "long")]
)
def test_only_a_default_view_is_traced_when_it_is_too_large(monkeypatch, limit, value, reason):
    X, y = table(0)
    explicit = dm.regions(MODELS["even forest"]().fit(X, y), X, plane="map")
    monkeypatch.setattr(f"demarcate._engines.limits.{limit}", value)
    assert reason in divide_flat(explicit.modelled, replace(explicit.section, by_default=True), 0.02).reason
    if limit == "MOST_CELLS":
        with pytest.raises(dm.LimitError):
            divide_flat(explicit.modelled, explicit.section)
    else:
        assert divide_flat(explicit.modelled, explicit.section).exact


def test_a_line_that_all_but_touches_a_corner_ends_the_cutting():
    model = DecisionTreeClassifier().fit([[0, 0], [1, 0]], [0, 1])
    threshold = np.nextafter(np.float32(0.5), np.float32(1)).item() / 2 + 0.25
    plane = dm.Plane([threshold - 1.7e-12, 0], [[1, 0], [1, 1]])
    found = dm.regions(model, plane=plane, bounds=((0, 1), (0, 1)))
    assert found.exact and found.polygons[1].area == pytest.approx(1)
