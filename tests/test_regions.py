"""Views, tracing, and what a result offers."""

import json
from itertools import combinations

import numpy as np
import pandas as pd
import polars as pl
import pytest
import shapely
from sklearn.compose import make_column_transformer
from sklearn.datasets import load_wine, make_moons
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.model_selection import FixedThresholdClassifier
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from sklearn.svm import SVC
from truth import assert_agrees, assert_exact, assert_tiles, blobs, mixed_pipeline, penguins, random_points

import demarcate as dm

SQUARE = ((-2, 2), (-2, 2))


def scaled_logistic():
    return make_pipeline(StandardScaler(), LogisticRegression())


def test_integer_and_gate_has_a_straight_boundary():
    X = np.array([[0, 0], [0, 1], [1, 0], [1, 1]])
    model = LogisticRegression(C=100).fit(X, [0, 0, 0, 1])
    line = shapely.get_coordinates(dm.regions(model, X).boundaries[0, 1])
    assert len(line) == 2
    np.testing.assert_allclose(model.decision_function(line), 0, atol=1e-12)


@pytest.mark.parametrize(("scale", "shift"), [(1e-4, 0), (1e6, 0), (0.1, 1e9)])
@pytest.mark.parametrize("core", [LogisticRegression(), SVC(), RandomForestClassifier(3, max_depth=2, random_state=0)])
def test_units_do_not_change_the_picture(core, scale, shift):
    X, y = blobs(3)
    shares = []
    for rows in (X, X * [scale, 1] + [shift, 0]):
        result = dm.regions(make_pipeline(StandardScaler(), core).fit(rows, y), rows)
        assert_tiles(result)
        shares.append([area.area / np.ptp(result.bounds, axis=1).prod() for area in result.polygons.values()])
    np.testing.assert_allclose(*shares, atol=1e-4)


def test_coded_categories_make_bands_and_the_model_sees_only_codes():
    X, y = blobs(3)
    X[:, 1] = y[::-1]
    model = make_pipeline(make_column_transformer((OneHotEncoder(), [1]), remainder="passthrough"), SVC()).fit(X, y)
    result = dm.regions(model, X)  # the encoder raises on any other value
    assert result.bounds[1] == (-0.5, 2.5)
    assert result.to_input([[0, 0.4], [0, 1.6]])[:, 1].tolist() == [0, 2]
    assert_tiles(result)
    assert_agrees(result, model.predict, band=1e-5)


def test_a_fixed_threshold_moves_the_boundary():
    X, y = blobs(2)
    model = FixedThresholdClassifier(LogisticRegression(), threshold=0.2).fit(X, y)
    line = shapely.get_coordinates(dm.regions(model, X).boundaries[0, 1])
    np.testing.assert_allclose(model.predict_proba(line)[:, 1], 0.2, atol=0.005)


def test_one_line_for_each_pair_of_touching_classes():
    X, y = blobs(6, spread=1)
    result = dm.regions(LogisticRegression().fit(X, y), X)
    shared = {(a, b): result.polygons[a].intersection(result.polygons[b]).length for a, b in combinations(range(6), 2)}
    assert {pair: line.length for pair, line in result.boundaries.items()} == pytest.approx(
        {p: n for p, n in shared.items() if n}
    )
    assert all(len(line.geoms) == 1 for line in result.boundaries.values())


@pytest.mark.parametrize("model", [SVC(gamma=3), KNeighborsClassifier(1)])
def test_tracing_keeps_its_tolerance(model):
    X, y = make_moons(200, noise=0.3, random_state=0)
    result = dm.regions(model.fit(X, y + (X[:, 0] > 1.2)), X)
    assert not result.exact and result.reason and result.tolerance <= 1e-3
    assert_tiles(result)
    assert_agrees(result, model.predict, random_points(result, 20000), band=1.5 * result.tolerance)


def test_a_traced_circle_is_round():
    result = dm.regions(lambda rows: (rows**2).sum(axis=1) < 1, bounds=SQUARE)
    radii = np.hypot(*shapely.get_coordinates(result.boundaries[False, True]).T)
    assert np.abs(radii - 1).max() < 4 / 1024
    assert result.polygons[True].area == pytest.approx(np.pi, rel=1e-3)


def test_tracing_finds_a_small_island_around_a_row_and_follows_a_thin_finger():
    def model(rows):
        x, y = rows.T
        return np.select(
            [np.hypot(x - 0.41, y + 1.03) < 0.012, (x < -1.5) | (np.abs(y - 0.1 * x - 0.52) < 0.005)], [1, 2]
        )

    result = dm.regions(model, [[0.41, -1.03], [0, 0]], bounds=SQUARE)
    assert np.sqrt(result.polygons[1].area / np.pi) == pytest.approx(0.012, abs=4 * result.tolerance)
    assert result.polygons[2].bounds[2] == 2


def test_tracing_noise_still_tiles():
    result = dm.regions(
        lambda rows: (np.sin(rows @ [12345.6, 7654.3]) * 1e4).astype(int) % 3, bounds=SQUARE, tolerance=1 / 64
    )
    assert_tiles(result)


def logit(rows):
    return rows[:, 0] - 0.5


@pytest.mark.parametrize(
    ("function", "output"),
    [
        (lambda rows: np.where(logit(rows) > 0, "yes", "no"), None),
        (lambda rows: (logit(rows) > 0) * 1.0, None),
        (logit, None),
        (lambda rows: logit(rows)[:, None], None),
        (lambda rows: 1 / (1 + np.exp(-logit(rows))), "probability"),
        (lambda rows: np.column_stack([-logit(rows), logit(rows)]), None),
    ],
)
def test_kinds_of_function(function, output):
    result = dm.regions(function, [[-2, -2], [2, 2], [0, 1]], bounds=SQUARE, output=output)
    assert [area.area for area in result.polygons.values()] == pytest.approx([10, 6], abs=0.02)


def test_one_column_that_could_be_a_probability_or_a_logit():
    def function(rows):
        return 0.5 + 0.2 * rows[:, 0]

    with pytest.raises(dm.InputError, match='output="probability"'):
        dm.regions(function, bounds=SQUARE)
    assert list(dm.regions(function, bounds=SQUARE, output="logit", classes=["no", "yes"]).polygons) == ["yes"]


def test_held_values_and_fidelity():
    X, y = penguins()
    model = mixed_pipeline(LogisticRegression()).fit(X, y)
    shown = ["bill_length_mm", "bill_depth_mm"]
    result = dm.regions(model, X, features=shown, at={"sex": "female"})
    assert result.held == {
        "island": "Biscoe",
        "flipper_length_mm": 197,
        "body_mass_g": 4050,
        "sex": "female",
        "year": 2008,
    }
    assert result.bounds[0] == pytest.approx((32.1 - 1.375, 59.6 + 1.375))
    placed = X.dropna(subset=shown)
    assert result.fidelity == (model.predict(placed.assign(**result.held)) == model.predict(placed)).mean()
    np.testing.assert_array_equal(result.project(X), X[shown])
    assert result.to_input([[40, 18]]).dtypes.equals(X.dtypes)


def test_the_default_view_is_at_least_as_faithful_as_every_pair():
    X, y = load_wine(return_X_y=True)
    model = scaled_logistic().fit(X, y)
    best = max(dm.regions(model, X, features=pair).fidelity for pair in combinations(range(13), 2))
    assert dm.regions(model, X).fidelity >= best


def test_containers():
    X, y = blobs(3)
    frame = pd.DataFrame(X, columns=["a", "b"])
    named, unnamed = LogisticRegression().fit(frame, y), LogisticRegression().fit(X, y)
    expected = dm.regions(unnamed, X).polygons[0]
    polars = pl.DataFrame(X, schema=["a", "b"])
    for model, rows in [
        (unnamed, X.tolist()),
        (unnamed, frame),
        (named, X),
        (named, frame[["b", "a"]]),
        (named, polars),
    ]:
        result = dm.regions(model, rows)
        assert result.polygons[0].equals_exact(expected, 1e-9)
        assert_exact(result, model.predict)


def test_geojson_round_trip():
    X, y = penguins()
    result = dm.regions(mixed_pipeline(RandomForestClassifier(5)).fit(X, y), X, features=["bill_length_mm", "island"])
    document = json.loads(json.dumps(result.to_geojson(), allow_nan=False))
    assert {
        f["properties"]["label"]: shapely.geometry.shape(f["geometry"]) for f in document["features"]
    } == result.polygons
    assert document["demarcate"]["categories"] == {"island": ["Biscoe", "Dream", "Torgersen"]}
    line = dm.regions(dm.Hyperplane([1], -1), bounds=(0, 4)).to_geojson(boundaries=True)
    assert [f["geometry"]["type"] for f in line["features"]] == ["MultiLineString", "MultiLineString", "MultiPoint"]


def test_two_lines_that_fit_the_same_rows_disagree_on_an_area():
    X, y = np.array([[-1.0, -1], [1, 1]]), [-1, 1]
    upright, level = dm.Hyperplane([1, 0], 0), dm.Hyperplane([0, 1], 0)
    assert upright.predict(X).tolist() == level.predict(X).tolist() == y
    found = dm.compare(upright, level, X)
    assert found.exact and found.share == pytest.approx(0.5)
    assert found.polygons[1, -1].contains(shapely.Point(0.5, -0.5))
    assert dm.compare(upright, upright, X).share == 0
    assert dm.compare(dm.Hyperplane([1], -1), dm.Hyperplane([1], -2), bounds=(0, 4)).disagreement == [(1, 2)]


def test_compare_matches_sampling_whatever_the_order_of_columns():
    X, y = penguins()
    a, b = (
        mixed_pipeline(LogisticRegression()).fit(X, y),
        mixed_pipeline(RandomForestClassifier(9)).fit(X.iloc[:, ::-1], y),
    )
    found = dm.compare(a, b, X, features=["bill_length_mm", "island"])
    points = random_points(found)
    rows = found.to_input(points)
    assert (shapely.contains_xy(found.disagreement, points) == (a.predict(rows) != b.predict(rows))).all()


def test_crossings_of_frames_and_of_a_function():
    X, y = penguins()
    model = mixed_pipeline(RandomForestClassifier(5, random_state=0)).fit(X, y)
    start = X.iloc[200]
    found = dm.crossings(model, start, {**start, "flipper_length_mm": 150, "bill_depth_mm": 22, "bill_length_mm": 33})
    assert found.labels[[0, -1]].tolist() == ["Gentoo", "Adelie"] and list(found.points) == list(X)
    with pytest.raises(dm.InputError, match="island"):
        dm.crossings(model, X.iloc[0], start)
    ring = dm.crossings(lambda rows: (rows**2).sum(axis=1) < 1, [2, 0], [-2, 0])
    assert not ring.exact and ring.t == pytest.approx([0.25, 0.75], abs=1e-6)
    assert dm.crossings(dm.Hyperplane([1, 1], 0), [0, 0], [-1, -1]).t.tolist() == [0]
    assert dm.crossings(dm.Hyperplane([1, 1], 0), [1, 1], [1, 1]).labels.tolist() == [1]


def test_three_features():
    X, y = blobs(4, columns=3)
    model = scaled_logistic().fit(X, y)
    planes = dm.regions(model, X, features=[0, 1, 2])
    assert planes.exact and len(planes.boundaries) >= 3
    for (a, b), (face,) in planes.boundaries.items():
        scores = model.decision_function(face)
        np.testing.assert_allclose(scores[:, [a, b]].T, [scores.max(axis=1)] * 2, atol=1e-9)
    ball = dm.regions(lambda rows: (rows**2).sum(axis=1) < 1, bounds=[(-2, 2)] * 3)
    assert np.abs(np.linalg.norm(ball.boundaries[False, True], axis=2) - 1).max() < 4 * ball.tolerance


def test_the_cell_limit(monkeypatch):
    monkeypatch.setattr("demarcate._engines.limits.MOST_CELLS", 100)
    X, y = blobs(3, spread=6)
    model = RandomForestClassifier(20, random_state=0).fit(X, y)
    with pytest.raises(dm.LimitError, match="narrower bounds"):
        dm.regions(model, X, features=[0, 1])
    assert not dm.regions(model, X, tolerance=0.01).exact
    assert_tiles(dm.regions(model, X, exact=False, tolerance=0.01))


X, Y = blobs(2, columns=3)
FRAME = pd.DataFrame(X, columns=["age", "height", "weight"])
FITTED = LogisticRegression().fit(FRAME, Y)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"model": LogisticRegression()}, "not fitted"),
        ({"model": scaled_logistic()}, "not fitted"),
        ({"model": LogisticRegression}, "is a class"),
        ({"model": LinearRegression().fit(X, Y)}, "regressor"),
        ({"model": RandomForestClassifier(2).fit(X, np.c_[Y, Y])}, "several targets"),
        ({"model": "forest"}, "Cannot use a str"),
        ({"model": lambda rows: 1 / 0}, "ZeroDivisionError"),
        ({"model": lambda rows: np.full(len(rows), np.nan)}, "NaN"),
        ({"model": lambda rows: [0, 1]}, "one label per row"),
        ({"features": ["hieght", "age"]}, "Did you mean 'height'"),
        ({"features": ["age", "age"]}, "different columns"),
        ({"X": X[:, :2]}, "has 2 columns, but the model takes 3"),
        ({"X": FRAME[["age"]]}, "lacks the column 'height'"),
        ({"X": FRAME[:0]}, "empty"),
        ({"X": FRAME.assign(age=1.0), "features": ["age", "height"]}, "age is constant"),
        ({"X": None, "features": ["age", "height"]}, "where to hold 'weight'"),
        ({"features": [0, 1], "bounds": ((0, np.inf), (0, 1))}, "finite"),
        ({"features": [0, 1], "bounds": ((np.nan, 1), (0, 1))}, "finite"),
        ({"features": [0, 1], "bounds": ((1, 0), (0, 1))}, "low to high"),
        ({"features": [0, 1], "bounds": (0, 1)}, "1 pairs"),
        ({"bounds": SQUARE}, "features="),
        ({"at": {"age": "old"}}, "holds numbers"),
        ({"at": [1, 2]}, "at has 2 columns"),
        ({"tolerance": 0}, "tolerance"),
    ],
)
def test_bad_input(arguments, message):
    with pytest.raises(dm.InputError, match=message):
        dm.regions(**{"model": FITTED, "X": FRAME, **arguments})
