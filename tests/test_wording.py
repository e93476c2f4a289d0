"""Printed rules and equations, read back as a person would and checked against `predict`."""

import re
from itertools import product

import numpy as np
import pandas as pd
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st
from sklearn.compose import make_column_transformer
from sklearn.ensemble import HistGradientBoostingClassifier, RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.neighbors import KNeighborsClassifier
from sklearn.neural_network import MLPClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, OneHotEncoder, StandardScaler
from sklearn.tree import DecisionTreeClassifier

import demarcate as dm
from demarcate._importers.sklearn.transformers import column_in_days

MODELS = [
    lambda: DecisionTreeClassifier(max_depth=4, random_state=0),
    lambda: RandomForestClassifier(4, max_depth=3, random_state=0),
    lambda: HistGradientBoostingClassifier(max_iter=3, min_samples_leaf=3, learning_rate=0.5),
    LogisticRegression,
    lambda: MLPClassifier((4,), max_iter=20, learning_rate_init=0.1, random_state=0),
]


def fitted(core, seed=0, unit=1.0, shift=0.0):
    random = np.random.default_rng(seed)
    X = pd.DataFrame({"size": random.normal(size=90).round(2), "count": random.integers(0, 12, 90)})
    X["cost"], X["town"] = random.normal(size=90), random.choice(["York", "Leeds", "Hull"], 90)
    score = X["size"] + X["count"] / 4 - X["cost"] + (X["town"] == "Hull")
    X["size"] = (X["size"] + shift) * unit
    steps = make_column_transformer((OneHotEncoder(), ["town"]), remainder=StandardScaler())
    return make_pipeline(steps, core).fit(X, pd.qcut(score, 3, labels=["low", "mid", "high"]).astype(str)), X


def read(conditions, number=float):
    """For each name a list of categories, or (low, high) with any open end moved one float inwards."""
    limits = {}
    for part in conditions.split(" and "):
        if found := re.fullmatch(r"(\w+) in \{(.*)\}", part):
            limits[found[1]] = found[2].split(", ")
        elif found := re.fullmatch(r"(\w+) = (.*)", part):
            limits[found[1]] = [found[2]] if found[2].isalpha() else (number(found[2]),) * 2
        else:
            low, below, name, sign, end = re.fullmatch(r"(?:(\S+) ([<≤]) )?(\w+) ([<≤>≥]) (\S+)", part).groups()
            low, below, high = (end, sign, None) if sign in ">≥" else (low, below, end)
            low, high = (default if own is None else number(own) for own, default in ((low, -np.inf), (high, np.inf)))
            limits[name] = (
                np.nextafter(low, np.inf) if below in ("<", ">") else low,
                np.nextafter(high, -np.inf) if sign == "<" else high,
            )
    return limits


def printed(rules, number=float):
    """The held values, and each rule's class and limits within the window."""
    scope, *lines = str(rules).splitlines()
    window, _, held = scope.removeprefix("For ").removesuffix(":").partition(", with ")
    held = {name: own[0] for name, own in read(held.replace(", ", " and ")).items()} if held else {}
    window, found = read(window, number), []
    for line in lines[: len(rules)]:
        label, conditions = re.fullmatch(r"  (\S+) if (.*?)(?: \(.*)?", line).groups()
        limits = dict(window)
        for name, own in read(conditions, number).items():
            limits[name] = (
                own if isinstance(own, list) else (max(own[0], window[name][0]), min(own[1], window[name][1]))
            )
        found.append((label, limits))
    return held, found


def meeting(limits, X):
    return np.all(
        [X[name].isin(own) if isinstance(own, list) else X[name].between(*own) for name, own in limits.items()], 0
    )


@settings(max_examples=30)
@given(
    st.sampled_from(MODELS),
    st.sampled_from([["size", "count"], ["cost", "size"], ["town", "size"], ["count", "town"], ["size"], ["town"]]),
    st.sampled_from([(1, 0), (1e-7, 0), (1e9, 0), (1, 2e4)]),
    st.integers(0, 99),
)
@example(LogisticRegression, ["count", "town"], (1, 0), 0)
def test_rules_are_true_as_printed(make, features, units, seed):
    model, X = fitted(make(), seed, *units)
    rules = dm.regions(model, X, features=features).rules(20)
    held, found = printed(rules)
    points = [
        {**held, **dict(zip(limits, point, strict=True)), "label": label}
        for label, limits in found
        for point in product(*(own if isinstance(own, list) else np.linspace(*own, 7) for own in limits.values()))
    ]
    points = pd.DataFrame(points)
    assert np.array_equal(model.predict(points[X.columns]), points["label"])
    covered = np.array([meeting(limits, X) for _, limits in found])
    shares = [rule.share for rule in rules]
    assert covered.mean(axis=1) == pytest.approx(shares) and shares == sorted(shares, reverse=True)
    assert covered.sum(axis=0).max() == 1 and (covered.any(axis=0).all() or "Left out, with" in rules.left_out)


def test_a_trees_rules_cover_every_row_and_a_short_list_says_what_it_omits():
    model, X = fitted(MODELS[0]())
    result = dm.regions(model, X, features=["size", "cost"])
    whole, short = result.rules(None), result.rules(2)
    assert sum(rule.share for rule in whole) == pytest.approx(1) and not whole.left_out
    assert len(short) == 2 and f"{1 - short[0].share - short[1].share:.0%} of the rows: smaller rules" in str(short)
    (_, limits), *_ = printed(short)[1]
    assert short[0].agreement == np.mean(model.predict(X[meeting(limits, X)]) == short[0].label)


@pytest.mark.parametrize(
    ("tie", "texts"), [(1, {"1 if x₁ ≥ 1", "-1 if x₁ < 1"}), (-1, {"1 if x₁ > 1", "-1 if x₁ ≤ 1"})]
)
def test_the_boundary_goes_to_the_side_that_has_it(tie, texts):
    assert {*map(str, dm.regions(dm.Hyperplane([1], -1, tie=tie), bounds=[(0, 3)]).rules())} == texts


def test_dates_are_dates():
    X = pd.DataFrame({"day": pd.date_range("2021-01-01", periods=40)})
    days = FunctionTransformer(column_in_days)
    model = make_pipeline(days, DecisionTreeClassifier()).fit(X, X["day"] > "2021-01-10")
    assert [rule.text for rule in dm.regions(model, X).rules()] == ["day ≥ 2021-01-11", "day ≤ 2021-01-10"]


def value_of(equation, X):
    total = np.zeros(len(X))
    for sign, term in re.findall(r"(^|^−| [+−] )(?!−)(\[.*?\]|\S+·\[.*?\]|\S+)", equation.removesuffix(" = 0")):
        factor = -1.0 if "−" in sign else 1.0
        for part in term.split("·"):
            name, _, category = part.strip("[]").partition(" = ")
            factor = factor * (X[name] == category if category else X[name] if name in X else float(name))
        total += factor
    return total


@pytest.mark.parametrize("units", [(1, 0), (1e-7, 0), (1, 1e7)])
@pytest.mark.parametrize(
    "view",
    [
        {"features": ["size", "cost"]},
        {"features": ["town", "size"]},
        {"features": ["size", "cost", "count"]},
        {"plane": "map"},
    ],
)
def test_equations_give_the_models_own_leads(view, units):
    model, X = fitted(LogisticRegression(), 0, *units)
    result = dm.regions(model, X, **view)
    rows = X.assign(**result.held)
    scores = pd.DataFrame(model.decision_function(rows), columns=model.classes_)
    assert list(result.equations()) == list(result.boundaries) and result.boundaries
    for (first, second), equation in result.equations().items():
        own, true = value_of(equation, rows), scores[second] - scores[first]
        assert np.array_equal(own > 0, true > 0) and np.abs(own - true).max() < 2e-3 * np.ptp(true)


def test_latex_keeps_names_as_text():
    X = pd.DataFrame([[0, 0], [1, 1]], columns=["a_1e+5 $", "\\b{@}"], dtype=float)
    model = LogisticRegression().fit(X, [0, 1])
    model.coef_[:], model.intercept_[:] = [2e-7, -1], 0.5
    (equation,) = dm.regions(model, X).equations(latex=True).values()
    assert equation == r"2 \times 10^{-7}\,\text{a\_1e+5 \$} - \text{\textbackslash{}b\{@\}} + 0.5 = 0"


def test_what_has_no_rules_or_no_equations_says_why():
    tree, X = fitted(MODELS[0]())
    with pytest.raises(dm.InputError, match="linear scores"):
        dm.regions(tree, X, features=["size"]).equations()
    with pytest.raises(dm.InputError, match="one or two features"):
        dm.regions(tree, X, plane=dm.Plane.pca(X)).rules()
    with pytest.raises(dm.InputError, match="traced"):
        dm.regions(fitted(KNeighborsClassifier())[0], X, features=["size"]).rules()
