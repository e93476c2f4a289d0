"""Which rows `flips`, `monotone` and `diff` mark, and what a Finding says about them."""

import pickle

import numpy as np
import pandas as pd
import pytest
from sklearn.compose import make_column_transformer
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from sklearn.tree import DecisionTreeClassifier
from zoo import LGB, XGB

import demarcate as dm

rng = np.random.default_rng(0)
X = pd.DataFrame(
    {"income": rng.integers(0, 20, 200), "age": rng.integers(20, 30, 200), "job": rng.choice([*"abc"], 200)}
)
Y = np.digitize(X.income + X.age / 2 + 4 * (X.job == "a") + 3 * rng.normal(size=200), [20, 27])
VALUES = {"income": range(20), "age": range(20, 30), "job": "abc"}


def fitted(last, rows=X):
    steps = make_column_transformer((OneHotEncoder(sparse_output=False), ["job"]), remainder=StandardScaler())
    return make_pipeline(steps, last).fit(rows, Y)


def marked(model, columns, counts=lambda tried: True):
    """The rows for which any values of these columns that count give another class."""
    tried = X.reset_index().merge(
        pd.MultiIndex.from_product([list(VALUES[c]) for c in columns], names=columns).to_frame(index=False),
        how="cross",
        suffixes=("_old", ""),
    )
    changed = (model.predict(tried[X.columns]) != model.predict(X)[tried["index"]]) & counts(tried)
    return np.bincount(tried["index"], changed) > 0


@pytest.mark.parametrize(
    "last",
    [LogisticRegression(), RandomForestClassifier(4, random_state=0), XGB(), GaussianNB()],
    ids=lambda m: type(m).__name__,
)
def test_rows_against_every_value(last):
    model = fitted(last)
    for columns in (["job"], ["age"], ["job", "income"]):
        found = dm.flips(model, X, columns)
        assert (found.rows == marked(model, columns)).all() and not found.undecided.any()
        assert found.holds is False and model.predict(found.witness).tolist() == found.witness_labels
        assert len(set(found.witness_labels)) == 2 and found.witness.drop(columns=columns).duplicated().iloc[1]
    for direction, beyond in (
        ("increase", lambda t: t.income > t.income_old),
        ("decrease", lambda t: t.income < t.income_old),
    ):
        found = dm.monotone(model, X, "income", target=1, direction=direction)
        assert (found.rows == marked(model, ["income"], beyond) & (model.predict(X) == 1)).all()


def test_two_numbers_and_a_boosters_own_categories():
    rows = X.astype({"job": "category"})
    model = LGB(min_data_per_group=5).fit(rows, Y)
    typed = type("Typed", (), {"predict": staticmethod(lambda r: model.predict(r.astype(rows.dtypes)))})
    assert (dm.flips(model, rows, "age").rows == marked(typed, ["age"])).all()
    tree = fitted(DecisionTreeClassifier(max_depth=2))
    assert (dm.flips(tree, X, ["age", "income"]).rows == marked(tree, ["age", "income"])).all()


def test_segments_are_true_as_printed():
    found = dm.flips(fitted(LogisticRegression()), X, "age")
    assert found.segments
    for segment in found.segments:
        inside = X.eval(segment.text.replace("≤", "<=").replace(" = ", " == "), resolvers=[{c: c for c in "abc"}])
        assert (segment.rows, segment.shown) == (inside.sum(), found.rows[inside].sum())


@pytest.mark.parametrize("count", range(1, 9))
def test_a_segment_does_not_single_out_a_row_or_two(count):
    def singling(rows):
        return (rows["income"].isin(X["income"][:count]) & rows["age"].isin(X["age"][:count])).to_numpy()

    found = dm.diff(lambda rows: np.zeros(len(rows), dtype=bool), singling, X)
    assert found.rows.sum() >= count and all(segment.shown >= 3 for segment in found.segments)


def test_diff_by_a_column_that_no_model_takes():
    old, new = fitted(LogisticRegression()), fitted(DecisionTreeClassifier(max_depth=3), X[X.columns[::-1]])
    rows = X.assign(sex=np.where(X.index % 3, "f", "m")).set_axis(X.index + 1000)
    before, after = old.predict(X), new.predict(X)
    found = pickle.loads(pickle.dumps(dm.diff(old, new, rows, by="sex")))
    assert (found.rows == (before != after)).all() and found.witness.duplicated().iloc[1]
    assert found.changes[1, 2] == ((before == 1) & (after == 2)).sum()
    assert {s.text: s.shown for s in found.segments} == {f"sex = {s}": found.rows[rows.sex == s].sum() for s in "fm"}
    assert found.to_frame().index.tolist() == rows.index[found.rows].tolist()
    assert dm.flips(old, rows, "sex").holds is True


def test_a_one_hot_group_is_one_column_and_gaps_are_counted_apart():
    rows = pd.get_dummies(X, dtype=int).astype({"age": float})
    rows.loc[:9, "age"] = np.nan
    model = XGB().fit(rows, Y)
    found, jobs = dm.flips(model, rows, "job_b"), ["job_a", "job_b", "job_c"]
    others = [model.predict(rows.assign(**dict(zip(jobs, row, strict=True)))) for row in np.eye(3, dtype=int)]
    assert (found.rows == (np.ptp(others, axis=0) > 0)).all() and (found.witness[jobs].sum(axis=1) == 1).all()
    assert found.gaps.sum() == 10 and "Rows with gaps, which no proof covers: 10." in found.describe()


def test_a_printed_witness_holds_when_typed_back():
    rows = np.random.default_rng(1).normal(size=(100, 2))
    model = LogisticRegression().fit(rows, rows.sum(axis=1) > 0)
    found = dm.flips(model, rows, 0)
    typed = float(found.describe_witness().partition("→ ")[2].split()[0])
    assert len(repr(typed)) < 10 and model.predict([[typed, rows[found.witness_row, 1]]])[0] == found.witness_labels[1]


def test_a_witness_that_no_row_shows_is_told_from_the_nearest_row():
    rows = np.array([[0.0, 0.0], [0.5, 0.25], [1.0, 9.0], [0.25, 9.5], [9.5, 0.5], [10.0, 10.0]])
    model = dm.Hyperplane([1, 1], -5.5)
    found = dm.diff(model, dm.Hyperplane([1, 1], -5), rows)
    assert not found.rows.any() and found.holds is False and 5 <= found.witness[0].sum() <= 5.5
    assert found.describe_witness().startswith("For a possible row (as row ")


@pytest.mark.filterwarnings("ignore:X has feature names")
def test_a_model_without_names_needs_the_columns_in_the_others_order():
    numbers = X[["income", "age"]]
    named, unnamed = (DecisionTreeClassifier(random_state=0).fit(rows, Y) for rows in (numbers, numbers.to_numpy()))
    assert not dm.diff(named, unnamed, numbers, time_limit=0.2).rows.any()
    with pytest.raises(dm.InputError, match="in their order"):
        dm.diff(named, unnamed, X[["age", "income"]])


def test_errors_name_the_cause():
    model = fitted(LogisticRegression())
    for call, message in [
        (lambda: dm.flips(model, X, "incme"), "Did you mean 'income'"),
        (lambda: dm.flips(model, X, "job", by="town"), "town"),
        (lambda: dm.monotone(model, X, "job", target=1), "job is a category"),
        (lambda: dm.monotone(model, X, "age", target=7), "not among the classes"),
        (lambda: dm.diff(model, fitted(LogisticRegression(), X[["job", "age"]]), X), "column 'income'"),
        (lambda: dm.diff(model, fitted(LogisticRegression()).fit(X, Y > 0), X), "classes"),
    ]:
        with pytest.raises(dm.InputError, match=message):
            call()
