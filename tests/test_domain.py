"""What each column can be, and that default answers keep to it."""

import itertools

import numpy as np
import pandas as pd
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.datasets import load_digits
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import demarcate as dm
from demarcate._domain.comparisons import read_comparisons
from demarcate._tables.reading import read_rows


def staff(count=200):
    generator = np.random.default_rng(0)
    frame = pd.DataFrame(
        {
            "StaffId": generator.permutation(10 * count)[:count],
            "years": generator.integers(0, 12, count),
            "pay": generator.uniform(10, 50, count),
            "site": 7,
            "union": generator.random(count) < 0.3,
            "sex": generator.choice(["f", "m"], count),
            "shift": generator.choice(["day", "late", "night"], count),
        }
    )
    y = frame.years / 3 + frame.pay / 15 + 2 * (frame["shift"] == "night") + (frame.sex == "f") > 5
    return pd.get_dummies(frame, dtype=int), y


def linear():
    return make_pipeline(StandardScaler(), LogisticRegression())


def test_a_domain_is_read_from_the_values_whatever_holds_them():
    X, _ = staff()
    for rows in (X, X.astype(float), pl.from_pandas(X)):
        domain = dm.Domain.of(rows)
        kinds = [domain[key].kind for key in ("StaffId", "years", "pay", "site", "union")]
        assert kinds == ["id", "whole", "number", "constant", "boolean"]
        assert (domain["years"].low, domain["years"].high) == (0, 11)
        assert domain.one_hot == [["sex_f", "sex_m"], ["shift_day", "shift_late", "shift_night"]]
    assert dm.Domain.of(X.to_numpy(float)).one_hot == [[5, 6], [7, 8, 9]]
    assert dm.Domain.of(X.drop(columns="shift_day")).one_hot_or_none == [["shift_late", "shift_night"]]


def test_every_pixel_has_the_range_of_all():
    domain = dm.Domain.of(load_digits().data / 16)
    assert {(own.kind, own.low, own.high) for own in domain.values()} == {("number", 0, 1)}


@pytest.mark.parametrize("make", [linear, lambda: RandomForestClassifier(5, max_depth=4, random_state=0)])
def test_default_answers_are_possible(make):
    X, y = staff()
    model = make().fit(X, y)
    found = dm.nearest(model, X[:40], data=X)
    assert found.measure == "L1 distance in standard deviations"
    assert set(found.status) == {"optimal"}
    for points in (found.points, found.rounded_points):
        assert (model.predict(points) != found.original).all()
        assert (points.dtypes == X.dtypes).all()
        assert points[["StaffId", "site"]].equals(X[["StaffId", "site"]][:40])
        assert ((points >= X.min()) & (points <= X.max())).all(axis=None)
        assert (points.filter(like="sex_").sum(axis=1) == 1).all()
        assert (points.filter(like="shift_").sum(axis=1) == 1).all()


@pytest.mark.parametrize("make", [linear, lambda: RandomForestClassifier(5, max_depth=4, random_state=0)])
def test_a_switch_within_a_group_costs_one_change(make):
    X, y = staff()
    model = make().fit(X, y)
    found = dm.nearest(model, X[:12], data=X, fixed=["pay"])
    every = pd.DataFrame(
        [
            (years, union, *sex, *shift)
            for years, union, sex, shift in itertools.product(range(12), (False, True), np.eye(2), np.eye(3))
        ],
        columns=["years", "union", *X.columns[5:]],
    )
    for row, distance in enumerate(found.distance):
        points = X.iloc[[row] * len(every)].reset_index(drop=True).assign(**every)
        change = (points.astype(float) - X.iloc[row].astype(float)).abs()
        costs = change.years / X.years.std(ddof=0) + change.union + change.iloc[:, 5:].sum(axis=1) / 2
        assert distance == pytest.approx(min(costs[model.predict(points) != found.original[row]], default=np.inf))


def test_a_range_is_widened_to_hold_the_row_and_limits_override_it():
    plane, data = dm.Hyperplane([1, 0], -20), np.random.default_rng(0).random((40, 2))
    within = dm.nearest(plane, [[0.5, 5], [30, 5]], data=data)
    assert within.status.tolist() == ["unreachable", "optimal"]
    assert within.describe(0) == "No allowed change turns -1 into another class within the domain of 40 rows"
    assert within.points[1] == pytest.approx([20, 5])
    for wider in ({"domain": "free"}, {"limits": (0, 25)}, {"limits": {0: (None, None)}}):
        assert dm.nearest(plane, [0.5, 0.5], data=data, **wider).distance == pytest.approx([19.5])


def test_rows_serve_as_data_from_thirty_on_and_before_that_their_types_do():
    X, y = staff()
    model = linear().fit(X, y)
    assert dm.nearest(model, X[:30]).domain.source == "the domain of 30 rows"
    few = dm.nearest(model, X[:5], movable=["years"])
    assert few.measure == "L2 distance in the features' own units"
    assert few.points.years.dtype == X.years.dtype
    assert (dm.nearest(model, X[:5], movable=["years"], domain="free").points.years % 1 != 0).all()


def test_an_edited_domain_is_used_and_the_result_keeps_its_own_copy():
    X, y = staff()
    domain = dm.Domain.of(X)
    domain["pay"] = "fixed"
    domain["years"].high = 40
    found = dm.nearest(linear().fit(X, y), X[:20], data=X, domain=domain, scale={"years": 100})
    domain["years"] = (0, 1)
    assert found.points.pay.equals(X.pay[:20])
    assert found.points.years.max() > 11
    assert found.domain["years"].high == 40


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"domain": "wide"}, "demarcate.Domain"),
        ({"fixed": ["pay"], "movable": ["pay"]}, "'pay' cannot be both"),
        ({"one_hot": [["years", "site"]]}, "no one-hot group"),
        ({"increase": ["sex_f"]}, "'sex_f' is in a one-hot group"),
        ({"step": {"pay": 0}}, "step of 'pay'"),
        ({"count": 0}, "count must"),
        ({"rules": ["pay * years <= 3"]}, r"'pay \* years <= 3'.*not linear"),
        ({"rules": ["pya <= 3"]}, "Did you mean 'pay'"),
        ({"rules": ["pay + 3"]}, "needs one of"),
        ({"rules": ["__import__('os').getcwd() < 1"]}, "cannot be read"),
    ],
)
def test_bad_requests_are_named(options, message):
    X, y = staff()
    with pytest.raises(dm.InputError, match=message):
        dm.nearest(linear().fit(X, y), X[:2], data=X, **options)


NAMES = ["petal length (cm)", "a-b", "a", "2019"]


@given(st.lists(st.integers(-9, 9), min_size=6, max_size=6).filter(lambda n: n[0]), st.sampled_from(["<=", ">=", "≤"]))
def test_a_rule_means_what_arithmetic_says(numbers, relation):
    p, q, r, s, t, u = numbers
    text = f"{p} * petal length (cm) - (a-b - {q}) * {r} {relation} {s}*a / 4 + {t} × `2019` + {u}"
    rules = read_comparisons(text, read_rows(pd.DataFrame(np.zeros((1, 4)), columns=NAMES)).schema)
    x = np.random.default_rng(0).normal(size=4)
    excess = p * x[0] - (x[1] - q) * r - (s * x[2] / 4 + t * x[3] + u)
    assert rules.weights @ x - rules.bounds == pytest.approx([-excess if relation == ">=" else excess])
