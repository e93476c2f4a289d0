"""Rows reach the model as the user holds them: in their container, with their types."""

import datetime as dt

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st
from polars.testing import assert_frame_equal
from scipy import sparse
from sklearn.compose import make_column_transformer
from sklearn.ensemble import GradientBoostingClassifier, RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, OneHotEncoder, PowerTransformer
from sklearn.tree import DecisionTreeClassifier

import demarcate as dm
from demarcate._tables.reading import read_rows

DAYS = pd.to_datetime(["2020-01-01", None, "1950-06-30"])
INSTANTS = pd.to_datetime([1_600_000_000_123_456_789, None, 1_700_000_000_000_000_001], unit="ns")
MIXED = pd.DataFrame(
    {
        "count": [1, 2, 3],
        "small": np.float32([0.1, 2, np.nan]),
        "nullable": pd.array([1, None, 3], "Int32"),
        "flag": [True, False, True],
        "word": ["a", None, "b"],
        "grade": pd.Categorical(["low", "high", None], ["low", "mid", "high"], ordered=True),
        "day": DAYS,
        "instant": INSTANTS,
        "zoned": DAYS.tz_localize("Europe/Berlin"),
        "wait": pd.to_timedelta([1.5, None, -3], "h"),
        "id": [2**53 + 1, 2**53, 2**62 + 1],
    }
)


def round_trip(rows):
    table = read_rows(rows)
    return table.schema.rows(table.values)


def test_a_pandas_frame_comes_back_as_it_was():
    frame = MIXED.assign(date=[dt.date(2020, 2, 29), dt.date(1, 1, 1) + dt.timedelta(700_000), dt.date(1999, 1, 1)])
    pd.testing.assert_frame_equal(round_trip(frame), frame, check_exact=True)


def test_other_frames_come_back_as_they_were():
    frame = pl.from_pandas(MIXED).with_columns(
        date=pl.col("day").dt.date(), listed=pl.col("word").cast(pl.Enum(["b", "c", "a"]))
    )
    assert round_trip(frame).schema == frame.schema
    assert_frame_equal(round_trip(frame), frame, check_exact=True, categorical_as_str=True)
    arrow = pa.Table.from_pandas(MIXED.drop(columns="grade"))
    assert round_trip(arrow).to_pylist() == arrow.to_pylist()


@given(st.lists(st.integers(-(2**62), 2**62), min_size=1, max_size=5, unique_by=lambda tick: tick // 10**4))
def test_any_instant_comes_back_as_it_was(ticks):
    times = np.array(ticks).astype("M8[ns]")[:, None]
    assert (round_trip(times) == times).all()


def test_a_sparse_matrix_keeps_what_is_absent_apart_from_a_stored_zero():
    matrix = sparse.csr_matrix(([0.0, 2.0], [0, 2], [0, 1, 2]), shape=(2, 3))
    back = round_trip(matrix)
    assert type(back) is sparse.csr_matrix
    assert (back.data.tolist(), back.indices.tolist()) == ([0, 2], [0, 2])


def test_a_model_that_takes_no_sparse_rows_gets_them_filled_in():
    rows = sparse.csr_array(np.array([[0.0, 1], [2, 0], [0, 0]]))
    assert dm.nearest(dm.Hyperplane([1, 1], -1.5), rows).original.tolist() == [-1, 1, -1]


def test_integers_that_floats_would_round_are_kept_or_refused():
    frame = pd.DataFrame({"id": 2**60 + np.arange(40), "x": np.arange(40.0)})
    model = make_pipeline(make_column_transformer(("passthrough", ["x"])), LogisticRegression()).fit(frame, frame.x > 9)
    assert dm.nearest(model, frame, fixed=["id"]).points["id"].tolist() == frame["id"].tolist()
    for rows in (frame[["id"]][:2], frame[["id"]][:2].to_numpy(), [[2**60], [2**60 + 1]]):
        with pytest.raises(dm.InputError, match="2⁵³"):
            dm.separability(rows, [0, 1])


def day_numbers(rows):
    return rows.assign(day=(rows["day"] - pd.Timestamp("2020-01-01")).dt.total_seconds() / 86_400)


def test_a_date_axis_is_ordered():
    generator = np.random.default_rng(0)
    days = pd.Timestamp("2020-01-01") + pd.to_timedelta(generator.integers(0, 1000, 600), "D")
    frame = pd.DataFrame({"day": days, "x": generator.random(600)})
    model = make_pipeline(FunctionTransformer(day_numbers), DecisionTreeClassifier()).fit(
        frame, frame.day > "2021-06-01"
    )
    found = dm.regions(model, frame, bounds=[("2021-01-01", dt.date(2022, 1, 1)), None])
    assert found.label_at([[pd.Timestamp("2021-05-01"), 0.5], [pd.Timestamp("2021-07-01"), 0.5]]).tolist() == [0, 1]
    assert found.to_input([[18_628, 0.5]])["day"].tolist() == [pd.Timestamp("2021-01-01")]
    assert dm.regions(model, frame, features="x", at={"day": "2021-07-01"}).held == {"day": pd.Timestamp("2021-07-01")}


def test_an_enum_grows_to_hold_the_categories_that_the_model_knows():
    frame = pl.DataFrame({"town": ["York", "Hull"] * 20, "income": np.arange(40.0)})
    encoder = make_column_transformer((OneHotEncoder(sparse_output=False), ["town"]), remainder="passthrough")
    model = make_pipeline(encoder, DecisionTreeClassifier()).fit(frame, frame["town"] == "Hull")
    found = dm.nearest(model, frame[:1].with_columns(pl.col("town").cast(pl.Enum(["York"]))))
    assert (found.status[0], found.distance[0], found.points["town"][0]) == ("optimal", 1, "Hull")


@pytest.mark.parametrize(
    "step", [FunctionTransformer(np.log1p), FunctionTransformer(np.log), PowerTransformer("box-cox")], ids=str
)
@pytest.mark.parametrize(
    "last", [LogisticRegression(), GradientBoostingClassifier(n_estimators=5), RandomForestClassifier(5)], ids=str
)
def test_the_default_window_stays_where_a_logarithm_is_defined(step, last):
    X = np.random.default_rng(0).lognormal([10, 8], 1, (300, 2))
    found = dm.regions(make_pipeline(step, last).fit(X, X[:, 0] / X[:, 1] > 7), X)
    low, high = np.transpose(found.bounds)
    assert ((low > 0) & (low <= X.min(axis=0)) & (high > X.max(axis=0))).all()
    assert found.exact == (not isinstance(last, LogisticRegression))


def test_a_plane_through_images_needs_no_other_rows():
    images = np.random.default_rng(0).random((3, 1, 4, 4))
    found = dm.regions(lambda rows: rows[:, 0, 0, 0] > images[:, 0, 0, 0].mean(), plane=dm.Plane.through(*images))
    assert found.label_at(found.project(images)).tolist() == (images[:, 0, 0, 0] > images[:, 0, 0, 0].mean()).tolist()


def test_an_infinite_cell_is_left_out_of_a_picture_and_named_when_the_model_refuses_it():
    frame = pd.DataFrame(np.random.default_rng(0).normal(size=(40, 2)), columns=["age", "income"])
    model = LogisticRegression().fit(frame, frame.age > 0)
    frame.loc[1, "income"] = np.inf
    assert np.isfinite(dm.plot(model, frame).regions_.bounds).all()
    with pytest.raises(dm.InputError, match="infinite values in 'income'"):
        dm.nearest(model, frame)


@pytest.mark.parametrize("dtype", [np.int64, np.uint8, np.float32, bool])
def test_an_array_keeps_its_type(dtype):
    assert round_trip(np.eye(2, dtype=dtype)).dtype == dtype


def test_category_codes_in_an_integer_array_stay_integers():
    X = np.random.default_rng(0).integers(0, [2, 100], (200, 2))
    model = pytest.importorskip("catboost").CatBoostClassifier(
        5, cat_features=[0], verbose=0, allow_writing_files=False
    )
    assert dm.nearest(model.fit(X, X[:, 0]), X[:3], data=X).distance.tolist() == [1, 1, 1]


def test_a_mask_marks_columns():
    found = dm.nearest(dm.Hyperplane([1, 1, 1], -3), [0, 0, 0], norm=1, fixed=[True, True, False])
    assert found.points[0] == pytest.approx([0, 0, 3])
    with pytest.raises(dm.InputError, match="mask needs an entry for each of the 3"):
        dm.nearest(dm.Hyperplane([1, 1, 1], -3), [0, 0, 0], fixed=[True])


def test_a_mapping_names_the_classes_of_any_model():
    model = LogisticRegression().fit([[0], [1]], ["n", "y"])
    assert dm.regions(model, [[0], [1]], classes={"y": "yes"}).classes == ["n", "yes"]
    with pytest.raises(dm.InputError, match="has no class 0"):
        dm.regions(model, [[0], [1]], classes={0: "no"})


def test_records_are_rows_with_names():
    frame = pd.DataFrame({"age": [20.0, 60], "income": [1.0, 2]})
    model = LogisticRegression().fit(frame, [0, 1])
    for rows in (frame.to_dict("records"), frame.to_records(index=False)):
        assert dm.regions(model, rows).polygons == dm.regions(model, frame).polygons


def test_a_float32_column_is_held_at_a_value_that_it_can_hold():
    frame = pd.DataFrame({"x": [0.0, 1], "single": np.float32([0.1, 0.7])})
    found = dm.regions(LogisticRegression().fit(frame, [0, 1]), frame, features="x")
    assert found.to_input([0.5])["single"].dtype == np.float32
