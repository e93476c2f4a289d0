"""Nearest points against brute force."""

from itertools import pairwise, product

import numpy as np
import pandas as pd
import polars as pl
import pytest
import shapely
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from sklearn import ensemble, preprocessing, svm
from sklearn.compose import make_column_transformer
from sklearn.datasets import load_breast_cancer
from sklearn.decomposition import PCA
from sklearn.linear_model import LogisticRegression
from sklearn.neural_network import MLPClassifier
from sklearn.pipeline import make_pipeline
from sklearn.tree import DecisionTreeClassifier
from truth import blobs, mixed_pipeline, mlp_with, penguins
from zoo import CAT, LGB, MAKERS, XGB

import demarcate as dm

seeds, norms = st.integers(0, 10**6), st.sampled_from([1, 2, np.inf])
COLOURS = ["blue", "green", "red", "white"]


def assert_confirmed(found, predict, rows):
    for n in np.flatnonzero(np.isfinite(found.distance)):
        assert np.ravel(predict(found.points[n : n + 1]))[0] == found.labels[n]
    assert (found.original == np.ravel(predict(rows))).all() and (found.lower <= found.distance).all()


def small_problem(rng, classes):
    """Two number columns on a lattice and a category, with random rules for changing them."""
    X = pd.DataFrame(
        {"a": rng.integers(0, 7, 80) * 1.0, "colour": rng.choice(COLOURS, 80), "b": rng.integers(0, 7, 80) * 1.0}
    )
    y = (
        (X.a * rng.normal() + X.b * rng.normal() + 3 * (X.colour < "h") + rng.normal(size=80)).rank() * classes // 81
    ).astype(int)
    rules = {
        "scale": dict(zip(X, rng.choice([0.5, 1, 3], 3), strict=True)),
        "target": int(rng.integers(classes)) if rng.random() < 0.5 else None,
        "fixed": [name for name in X if rng.random() < 0.15],
        "increase": ["a"] * (rng.random() < 0.25),
        "decrease": ["b"] * (rng.random() < 0.25),
        "limits": {"a": (int(rng.integers(-1, 3)), 7), "b": (-1, int(rng.integers(4, 8)))},
    }
    if rng.random() < 0.3:
        rules["limits"]["colour"] = COLOURS[1:3]
    return X, y, rules


def brute_force(model, row, grid, rules, norm):
    """The least distance to a legal grid point of the wanted class."""
    points = pd.DataFrame(product(grid, COLOURS, grid), columns=row.index)
    labels, own = np.ravel(model.predict(points)), np.ravel(model.predict(pd.DataFrame([row])))[0]
    legal = labels != own if rules["target"] is None else labels == rules["target"]
    for name, limit in rules["limits"].items():
        legal &= points[name].isin(limit) if name == "colour" else points[name].between(*limit)
    for rule, compare in (("fixed", "eq"), ("increase", "ge"), ("decrease", "le")):
        for name in rules[rule]:
            legal &= getattr(points[name], compare)(row[name])
    steps = np.c_[points.a - row.a, points.colour != row.colour, points.b - row.b] / list(rules["scale"].values())
    return np.linalg.norm(steps[legal], norm, axis=1).min(initial=np.inf)


def encoded(estimator):
    steps = make_column_transformer(
        (preprocessing.OneHotEncoder(), ["colour"]), remainder=preprocessing.StandardScaler()
    )
    return make_pipeline(steps, estimator)


def assert_matches_brute_force(model, X, rules, norm, grid, whole):
    found = dm.nearest(model, X[:3], data=X, domain="free", norm=norm, whole=["a", "b"] * whole, time_limit=30, **rules)
    expected = np.array([brute_force(model, row, grid, rules, norm) for _, row in X[:3].iterrows()])
    assert found.status.tolist() == ["optimal" if np.isfinite(d) else "unreachable" for d in expected]
    assert_allclose(found.distance, expected, atol=1e-4)
    assert (found.lower <= expected + 1e-9).all()
    assert_confirmed(found, model.predict, X[:3])


@settings(max_examples=60)
@given(seeds, norms, st.integers(2, 4), st.booleans(), st.integers(0, 4))
def test_ensembles_against_brute_force(seed, norm, classes, whole, kind):
    X, y, rules = small_problem(np.random.default_rng(seed), classes)
    model = [
        encoded(ensemble.RandomForestClassifier(4, random_state=seed)),
        encoded(ensemble.RandomForestClassifier(6, max_depth=3, random_state=seed)),
        encoded(ensemble.GradientBoostingClassifier(n_estimators=5, learning_rate=0.5, random_state=seed)),
        encoded(XGB()),
        ensemble.HistGradientBoostingClassifier(
            max_iter=5, min_samples_leaf=4, learning_rate=0.5, categorical_features=["colour"]
        ),
    ][kind].fit(X, y)
    halves = np.arange(-1, 7.1, 0.5)  # on a lattice, every threshold is one of these
    grid = np.arange(-1.0, 8) if whole else np.r_[halves, halves - 3e-6, halves + 3e-6]
    assert_matches_brute_force(model, X, rules, norm, grid, whole)


@settings(max_examples=25)
@given(seeds, norms, st.integers(2, 3), st.integers(0, 2))
def test_linear_models_and_networks_against_brute_force_on_whole_numbers(seed, norm, classes, kind):
    X, y, rules = small_problem(np.random.default_rng(seed), classes)
    network = MLPClassifier((5, 4), max_iter=40, learning_rate_init=0.05, random_state=seed)
    model = encoded([LogisticRegression(), network, svm.SVC(kernel="linear")][kind]).fit(X, y)
    assert_matches_brute_force(model, X, rules, norm, np.arange(-1.0, 8), True)


def distance_to(area, x, norm):
    """The radius at which the norm's ball first touches the area."""
    if norm == 2:
        return area.distance(shapely.Point(x))
    corners, low, high = (
        np.array([[1, 0], [0, 1], [-1, 0], [0, -1]] if norm == 1 else [[1, 1], [-1, 1], [-1, -1], [1, -1]]),
        0,
        20,
    )
    for _ in range(40):
        middle = (low + high) / 2
        low, high = (low, middle) if area.intersects(shapely.Polygon(x + middle * corners)) else (middle, high)
    return high


@settings(max_examples=45)
@given(seeds, norms, st.sampled_from([(), (6,), (5, 5)]), st.sampled_from([1, 4]), st.booleans())
def test_continuous_moves_against_the_regions(seed, norm, hidden, outputs, aimed):
    rng = np.random.default_rng(seed)
    sizes = [2, *hidden, outputs]
    model = mlp_with(
        [rng.normal(size=shape) for shape in pairwise(sizes)],
        [rng.normal(size=n) for n in sizes[1:]],
    )
    rows, target = rng.uniform(-2.5, 2.5, (2, 2)), 1 if aimed else None
    found = dm.nearest(model, rows, norm=norm, target=target, limits={0: (-2, 3), 1: (-3, 2)}, time_limit=30)
    polygons = dm.regions(model, bounds=((-2, 3), (-3, 2))).polygons
    for n, own in enumerate(model.predict(rows)):
        goals = [area for label, area in polygons.items() if (label == target if aimed else label != own)]
        expected = min((distance_to(area, rows[n], norm) for area in goals), default=np.inf)
        assert found.status[n] == ("optimal" if goals else "unreachable")
        assert found.distance[n] == pytest.approx(expected, rel=2e-4, abs=1e-7) and found.lower[n] <= expected + 1e-9
    assert_confirmed(found, model.predict, rows)


@pytest.mark.parametrize("name", MAKERS)
def test_every_exact_form_is_proved_and_confirmed(name):
    X, y = blobs(3, columns=2, spread=4)
    own = MAKERS[name](X, y)
    found = dm.nearest(own.model, X[:3], time_limit=30)
    polygons = dm.regions(own.model, bounds=((-40, 40), (-40, 40))).polygons
    expected = [
        min(a.distance(shapely.Point(x)) for k, a in polygons.items() if k != label)
        for x, label in zip(X, found.original, strict=False)
    ]
    assert set(found.status) == {"optimal"} and (found.lower <= np.array(expected) + 1e-9).all()
    assert_allclose(found.distance, expected, rtol=1e-3, atol=1e-3)
    assert_confirmed(found, own.predict, X[:3])


@pytest.mark.parametrize(("norm", "dual"), [(1, np.inf), (2, 2), ("inf", 1)])
def test_linear_closed_form_in_raw_units(norm, dual):
    X, y = load_breast_cancer(return_X_y=True)
    model = make_pipeline(preprocessing.StandardScaler(), PCA(8), LogisticRegression()).fit(X, y)
    w = model[2].coef_[0] @ model[1].components_
    found = dm.nearest(model, X[:80], data=X, domain="free", scale="std", norm=norm)
    assert_allclose(found.distance, np.abs(model.decision_function(X[:80])) / np.linalg.norm(w, dual), rtol=1e-8)
    assert found.units == "standard deviations" and set(found.status) == {"optimal"}
    assert_confirmed(found, model.predict, X[:80])


@pytest.mark.parametrize(
    "core",
    [LogisticRegression(), DecisionTreeClassifier(random_state=0), MLPClassifier((4,), random_state=0), svm.SVC()],
)
def test_gaps_stay_and_frames_keep_their_shape(core):
    X, y = penguins()
    model, rows = mixed_pipeline(core).fit(X, y), X.iloc[[3, 8, 200]]
    found = dm.nearest(model, rows, data=X, scale="mad", whole=["body_mass_g"], fixed="year")
    assert found.points.index.equals(rows.index) and list(found.points) == list(X)
    reached = np.isfinite(found.distance)
    assert reached[1:].all() and found.points[reached].isna().equals(rows[reached].isna())
    assert (found.points["body_mass_g"].dropna() % 1 == 0).all() and (found.points["year"] == rows["year"])[
        reached
    ].all()
    assert_confirmed(found, model.predict, rows)
    assert list(found.to_frame())[:6] == ["original", "label", "distance", "lower", "status", "change"]


def test_native_categories_monotone_steps_and_polars():
    X, y, _rules = small_problem(np.random.default_rng(1), 3)
    typed = X.astype({"colour": "category"})
    for model in (LGB(min_data_per_group=3).fit(typed, y), CAT(cat_features=["colour"], one_hot_max_size=9).fit(X, y)):
        found = dm.nearest(model, typed[:4], norm=1, scale={"colour": 50}, whole=["a", "b"])
        assert set(found.status) == {"optimal"} and found.points.dtypes.equals(typed.dtypes)
        assert_confirmed(found, model.predict, typed[:4])
    frame = pl.DataFrame({"income": [10.0, 120, 130, 156, 900]})
    logged = make_pipeline(preprocessing.FunctionTransformer(np.log), DecisionTreeClassifier()).fit(
        frame, ["bad"] * 3 + ["good"] * 2
    )
    found = dm.nearest(logged, frame[1], whole=["income"])
    assert found.describe() == "income 120 → 143 turns bad into good" and found.to_frame()["income"].to_list() == [143]


@pytest.mark.parametrize(("norm", "expected"), [(1, 2), (2, 2), ("inf", 2 / np.sqrt(5))])
def test_a_black_box_is_searched_and_says_so(norm, expected):
    found = dm.nearest(lambda rows: (rows**2).sum(axis=1) > 4, np.zeros(5), norm=norm)
    assert (found.status[0], found.lower[0]) == ("bounded", 0) and "no proof" in str(found)
    assert expected <= found.distance[0] < 1.1 * expected
    assert dm.nearest(lambda rows: rows[:, 0] > 1, [0, 0], fixed=[0]).status[0] == "unknown"


@pytest.mark.parametrize("shift", [-2.0, 2.0])
def test_no_proof_survives_a_library_that_decides_differently(monkeypatch, shift):
    model = DecisionTreeClassifier().fit([[0.0], [10.0]], [0, 1])
    monkeypatch.setattr(DecisionTreeClassifier, "predict", lambda self, X: (X[:, 0] > 5 + shift).astype(int))
    found = dm.nearest(model, [[0.0]], data=[[0.0], [10.0]], domain="free")
    assert (found.status[0], found.lower[0]) == ("bounded", 0)
    assert found.distance[0] == pytest.approx(5 + shift, rel=1e-3)


def test_a_smooth_model_is_searched_well():
    X, y = blobs(2, spread=3)
    model = svm.SVC().fit(X, y)
    boundary = dm.regions(model, bounds=((-15, 15), (-15, 15))).boundaries[0, 1]
    assert_allclose(
        dm.nearest(model, X[:20], data=X, domain="free").distance, boundary.distance(shapely.points(X[:20])), atol=0.03
    )


def test_combined_units():
    found = dm.nearest(dm.xor(), [[1, 1], [0.2, 0]])
    assert_allclose(found.distance, np.array([1, 0.8]) / np.sqrt(2), atol=1e-6)
    assert set(found.status) == {"optimal"}


@pytest.mark.parametrize(
    "model", [ensemble.RandomForestClassifier(60, random_state=0), MLPClassifier((32, 32), random_state=0)]
)
def test_the_time_limit_leaves_a_point_and_a_bound(model):
    X, y = load_breast_cancer(return_X_y=True)
    X = preprocessing.scale(X)
    hurried = dm.nearest(model.fit(X, y), X[:2], data=X, domain="free", time_limit=1e-3)
    patient = dm.nearest(model, X[:2], data=X, domain="free", time_limit=0.5)
    assert "bounded" in hurried.status and np.isfinite(hurried.distance).all()
    assert (
        (hurried.lower > 0).all()
        and (hurried.lower <= patient.distance).all()
        and (patient.lower <= hurried.distance).all()
    )
    assert_confirmed(hurried, model.predict, X[:2])


def test_pictures():
    X, y = penguins()
    model = mixed_pipeline(LogisticRegression()).fit(X, y)
    for norm in (1, 2):
        found = dm.nearest(model, X[::30], data=X, scale="std", norm=norm, fixed=["island", "sex"])
        view = dm.plot_nearest(found, 2, X, y).regions_
        for rows in (X[::30][2:3], found.points[2:3]):
            pd.testing.assert_frame_equal(
                view.to_input(view.project(rows)), rows.reset_index(drop=True), check_dtype=False
            )
    assert len(dm.plot_distances(found).ax_.lines) == 3
    widths = [bar.get_width() for bar in dm.plot_fragile(found, 4).ax_.patches]
    assert widths == sorted(found.distance)[:4]


@pytest.mark.parametrize(
    ("rules", "message"),
    [
        ({"limits": {"year": (5, 1)}}, "'year' contradict"),
        ({"limits": {"year": (1.2, 1.8)}, "whole": "year"}, "no whole number"),
        ({"limits": {"island": ["Mars"]}}, "'Mars' is not a category"),
        ({"increase": ["year"], "decrease": ["year"]}, "'year' cannot be both"),
        ({"increase": ["sex"]}, "no order"),
        ({"target": "Emperor"}, "'Emperor' is not among"),
        ({"fixed": ["wing"]}, "No column 'wing'"),
        ({"scale": {"year": 0}}, "scale of 'year' must be a positive"),
        ({"scale": "std"}, "pass data="),
        ({"norm": 3}, "norm"),
        ({"time_limit": 0}, "time_limit"),
        ({"n_jobs": 0}, "n_jobs"),
    ],
)
def test_bad_input(rules, message):
    X, y = penguins()
    with pytest.raises(dm.InputError, match=message):
        dm.nearest(mixed_pipeline(LogisticRegression()).fit(X, y), X[:2], **rules)
