"""Proofs for gap bands, any units, unknown categories, dates and short lists of points, against brute force."""

import pickle
from itertools import product

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
import scipy.sparse
from catboost import CatBoostClassifier
from hypothesis import given, settings
from hypothesis import strategies as st
from lightgbm import LGBMClassifier
from numpy.testing import assert_allclose
from sklearn.compose import make_column_transformer
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, OneHotEncoder, StandardScaler
from sklearn.svm import SVC
from sklearn.tree import DecisionTreeClassifier
from xgboost import XGBClassifier

import demarcate as dm

seeds, norms = st.integers(0, 10**6), st.sampled_from([1, 2, np.inf])


def least_distances(model, rows, grid, norm):
    """For each row, the distance to the nearest point of another class whose values all come from the grid."""
    points = np.array(list(product(grid, repeat=rows.shape[1])))
    other = model.predict(points) != model.predict(rows)[:, None]
    return np.where(other, np.linalg.norm(points - rows[:, None], norm, axis=2), np.inf).min(axis=1)


@settings(max_examples=25)
@given(seeds, norms, st.booleans(), st.sampled_from(["lightgbm", 0, 1]))
def test_trees_that_take_a_value_for_a_gap(seed, norm, whole, kind):
    rng = np.random.default_rng(seed)
    X = rng.integers(-2, 3, (200, 2)) * 1.0
    y = rng.random((5, 5))[tuple(X.T.astype(int))] > 0.5
    if kind == "lightgbm":
        model = LGBMClassifier(n_estimators=6, learning_rate=0.6, min_child_samples=3, zero_as_missing=True, verbose=-1)
    else:
        model = XGBClassifier(n_estimators=6, missing=kind, n_jobs=1)
    found = dm.nearest(model.fit(X, y), X[:8], norm=norm, whole=[0, 1] * whole, limits={0: (-3, 3), 1: (-3, 3)})
    halves = np.arange(-2.5, 3, 0.5)
    grid = np.arange(-3.0, 4) if whole else np.r_[halves, halves - 3e-6, halves + 3e-6]
    expected = least_distances(model, X[:8], grid, norm)
    assert found.status.tolist() == ["optimal" if np.isfinite(each) else "unreachable" for each in expected]
    if whole or kind == "lightgbm":  # XGBoost also cuts beyond its rows, off the grid
        assert_allclose(found.distance, expected, atol=1e-4)
    assert (found.lower <= expected).all()
    reached = np.isfinite(expected)
    assert not reached.any() or (model.predict(found.rounded_points[reached]) == found.labels[reached]).all()


@settings(max_examples=15)
@given(seeds, norms, st.lists(st.integers(-30, 40), min_size=3, max_size=3))
def test_units_change_no_answer_for_trees(seed, norm, powers):
    X = np.random.default_rng(seed).normal(size=(100, 3))
    answers = []
    for rows in (X, X * 2.0 ** np.array(powers)):
        model = make_pipeline(StandardScaler(), RandomForestClassifier(7, random_state=0)).fit(rows, X.sum(axis=1) > 0)
        answers.append(dm.nearest(model, rows[:5], data=rows, scale="std", norm=norm))
    assert set(answers[1].status) == {"optimal"}
    assert_allclose(answers[1].distance, answers[0].distance, rtol=1e-9)


def test_a_forest_of_one_class_reaches_no_other():
    model = RandomForestClassifier(3).fit([[0], [1]], [0, 0])
    assert dm.nearest(model, [[0]]).status[0] == "unreachable"


def towns():
    rng = np.random.default_rng(0)
    X = pd.DataFrame({"town": rng.choice(["York", "Hull"], 300), "income": rng.uniform(10, 100, 300).round(1)})
    return X, (X.town == "Hull") | (X.income > 90)


def test_unknown_categories_cap_a_proof_at_one_switch():
    X, y = towns()
    model = CatBoostClassifier(30, cat_features=["town"], verbose=0, thread_count=1, allow_writing_files=False)
    model.fit(X, y * 1)
    rows = pd.DataFrame({"town": "York", "income": [24.0, 90.0]})
    found = dm.nearest(model, rows, scale={"income": 10})
    assert found.status.tolist() == ["bounded", "optimal"] and found.lower[0] == pytest.approx(1)
    assert "town" in found.reason
    assert set(dm.nearest(model, rows[:1], fixed="income").status) == {"unknown"}
    assert set(dm.nearest(model, rows, limits={"town": ["York"]}).status) == {"optimal"}
    assert dm.nearest(model, rows[:1], limits={"town": ["York", "Hull"]}).distance[0] == 1
    assert dm.nearest(model, rows[:1], data=X).describe() == "town York → Hull turns 0 into 1"


@pytest.mark.parametrize("core", [DecisionTreeClassifier(random_state=0), SVC(kernel="poly"), LogisticRegression()])
def test_a_row_may_keep_a_category_that_the_model_never_saw(core):
    X, _ = towns()
    steps = make_column_transformer((OneHotEncoder(handle_unknown="ignore"), ["town"]), remainder=StandardScaler())
    model = make_pipeline(steps, core).fit(X, X.income > 50)
    row = pd.DataFrame({"town": ["Bath"], "income": [40.0]})
    found, held = (dm.nearest(model, row, scale={"town": 1e-3}, fixed=fixed) for fixed in ([], ["town"]))
    assert list(found.changes()) == ["income"] and found.status == held.status
    assert found.distance == pytest.approx(held.distance, rel=1e-3)


@settings(max_examples=10)
@given(seeds, norms)
def test_few_legal_points_are_a_proof_for_any_model(seed, norm):
    X = np.random.default_rng(seed).integers(0, 6, (60, 3)) * 1.0
    model = SVC(gamma=0.5).fit(X, X[:, 0] * X[:, 1] > X[:, 2] + 2)
    found = dm.nearest(model, X[:4], norm=norm, whole=[0, 1, 2], limits=dict.fromkeys(range(3), (0, 5)))
    assert set(found.status) == {"optimal"} and found.reason is None
    assert_allclose(found.distance, least_distances(model, X[:4], range(6), norm))


def days_since_1970(X):
    return ((X.day - pd.Timestamp(0)) / pd.Timedelta(days=1)).to_frame()


def test_dates_move_by_days_within_date_limits():
    X = pd.DataFrame({"day": pd.date_range("2020-01-01", periods=800)})
    model = make_pipeline(FunctionTransformer(days_since_1970), DecisionTreeClassifier()).fit(X, X.day > "2021-06-01")
    found = dm.nearest(model, X[:1])
    assert (found.status[0], found.distance[0]) == ("optimal", 518)
    assert found.describe() == "day 2020-01-01 → 2021-06-02 turns False into True"
    assert dm.nearest(model, X[:1], limits={"day": ("2019-01-01", "2021-06-01")}).status[0] == "unreachable"
    timed = X[515:516] + pd.Timedelta("47:59:01")
    (_, new), second = dm.nearest(model, timed).changes()["day"], pd.Timedelta(seconds=1)
    assert model.predict(pd.DataFrame({"day": [new - second, new]})).tolist() == [False, True]


@pytest.mark.parametrize("container", [scipy.sparse.csr_array, lambda X: pa.table({"a": X[:, 0], "b": X[:, 1]})])
def test_frames_and_pickles_of_other_containers(container):
    X = np.array([[0.0, 1], [0, 3]])
    model = DecisionTreeClassifier().fit(container(X), [0, 1])
    found = pickle.loads(pickle.dumps(dm.nearest(model, container(X))))
    assert found.to_frame().iloc[:, -2:].to_numpy().tolist() == [[0, 2.01], [0, 2]]


@settings(max_examples=20)
@given(seeds, norms, st.integers(0, 3), st.sampled_from([1e-9, 1, 1e9]))
def test_float32_columns_move_to_values_of_that_type(seed, norm, kind, unit):
    X = pd.DataFrame(np.random.default_rng(seed).normal(size=(100, 3)).round(1) * [1, unit, 1], dtype=np.float32)
    X = X.add_prefix("x")
    model = [
        make_pipeline(StandardScaler(), XGBClassifier(n_estimators=5, n_jobs=1)),
        make_pipeline(StandardScaler(), DecisionTreeClassifier(random_state=0)),
        make_pipeline(StandardScaler(), LogisticRegression()),
        LGBMClassifier(n_estimators=5, learning_rate=0.5, verbose=-1, n_jobs=1),
    ][kind].fit(X, (X.x0 + X.x1 / unit > X.x2) * 1)
    found = dm.nearest(model, X[:20], data=X, scale="std", norm=norm, limits={"x0": (-3.1, 3.1)})
    assert set(found.status) == {"optimal"} and found.points.dtypes.equals(X.dtypes)
    assert (model.predict(X[:20]) == found.original).all() and (model.predict(found.points) == found.labels).all()
    assert (found.lower <= found.distance).all() and (found.distance < found.lower * 1.001 + 1e-4).all()


def test_float32_under_a_logarithm_and_with_large_whole_numbers():
    X = pd.DataFrame({"income": [1e7, 3e7, 4e7, 9e7]}, dtype=np.float32)
    logged = make_pipeline(FunctionTransformer(np.log), StandardScaler(), DecisionTreeClassifier())
    for model in (logged, DecisionTreeClassifier()):
        found = dm.nearest(model.fit(X, [0, 0, 1, 1]), X, whole="income")
        assert set(found.status) == {"optimal"} and found.points.dtypes.equals(X.dtypes)
        assert model.predict(found.rounded_points.astype(np.float32)).tolist() == [1, 1, 0, 0]


def test_a_negative_value_reaches_lightgbm_s_zero_in_sparse_rows():
    X = scipy.sparse.csr_matrix(np.arange(200.0)[:, None] % 5 - 2)
    model = LGBMClassifier(n_estimators=20, verbose=-1).fit(X, X.toarray()[:, 0] >= 0)
    assert repr(dm.nearest(model, X[:1])).endswith("x₁ -2 → 0 turns False into True (2, optimal)")


def test_a_row_that_has_its_target_only_moves_into_the_limits():
    model = DecisionTreeClassifier().fit([[0], [9]], ["bad", "good"])
    found = dm.nearest(model, [[0]], target="bad", limits={0: (1, 9)})
    assert found.describe().startswith("x₁ 0 → 1 keeps bad within the limits")
