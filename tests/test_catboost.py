"""CatBoost's target statistics, against its own scores and against brute force."""

import itertools

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from zoo import CAT

import demarcate as dm
from demarcate._importers import import_model

WORDS = {"town": ["York", "Hull", "Bath", "Köln", "Ely"], "job": [3, 17, 1000, -1], "sex": ["f", "m"]}
STYLES = {
    "default": {},
    "depthwise": {"grow_policy": "Depthwise", "nan_mode": "Max"},
    "lossguide": {"grow_policy": "Lossguide"},
    "buckets": {"simple_ctr": "Buckets", "combinations_ctr": "Buckets"},
    "means": {"simple_ctr": "BinarizedTargetMeanValue", "combinations_ctr": "BinarizedTargetMeanValue"},
    "counters": {"simple_ctr": "Counter", "combinations_ctr": "Counter"},
}


def people(seed, count=400):
    rng = np.random.default_rng(seed)
    X = pd.DataFrame({"age": rng.integers(8, size=count) * 1.0, "pay": rng.integers(8, size=count) * 1.0})
    return X.assign(**{name: rng.choice(words, count) for name, words in WORDS.items()})


def fitted(seed, classes, **style):
    """The labels follow combinations of categories and of numbers, so that the statistics must too."""
    X = people(seed)
    town, job = (pd.factorize(X[name])[0] for name in ("town", "job"))
    y = (town * job + town * (X["age"] > 3) + (X["sex"] == "f") * (job == 1) + (X["pay"] > 5)) % classes
    X.loc[::17, "age"] = np.nan
    usual = {"iterations": 25, "depth": 5, "learning_rate": 0.5, "max_ctr_complexity": 4, "random_seed": seed}
    return CAT(cat_features=list(WORDS), **usual | style).fit(X, y), X


def assert_same_scores(model, X, rows):
    classifier = import_model(model, None, X)
    scores, expected = classifier.form.scores_of(classifier.features.inputs(rows)), model.predict(rows, "RawFormulaVal")
    np.testing.assert_allclose(scores[:, 1] if expected.ndim == 1 else scores, expected, atol=1e-9)


@pytest.mark.parametrize("classes", [2, 3])
@pytest.mark.parametrize("style", STYLES)
def test_scores_match_even_for_unseen_categories(style, classes):
    model, X = fitted(0, classes, **STYLES[style])
    rows = people(1)
    rows.loc[::7, "town"], rows.loc[::11, "job"], rows.loc[::13, "sex"], rows.loc[::5, "age"] = "Rye", 8, "x", np.nan
    assert_same_scores(model, X, rows)


@pytest.mark.parametrize("classes", [2, 3])
@pytest.mark.parametrize(
    "style",
    [
        {"depth": 0},
        {"one_hot_max_size": 4},
        {"one_hot_max_size": 9, "grow_policy": "Lossguide"},
        {"ignored_features": [0, 2]},
    ],
    ids=["no splits", "some one-hot", "all one-hot", "unused columns"],
)
def test_scores_match_with_a_scale_and_a_bias(style, classes):
    model, X = fitted(0, classes, **style)
    model.set_scale_and_bias(-0.5, [0.25] if classes == 2 else [0.25, -1, 2])
    assert_same_scores(model, X, people(1))


@pytest.mark.parametrize("features", [["age", "pay"], ["town", "age"], ["town", "job"]])
def test_regions_are_exact(features):
    model, X = fitted(0, 3)
    held = {name: value for name, value in people(2).iloc[0].items() if name not in features}
    result, rows = dm.regions(model, X, features=features, at=held), people(3).assign(**held)
    places = rows.assign(**{name: rows[name].map(sorted(words).index) for name, words in WORDS.items()})[features]
    assert result.exact and (result.label_at(places) == model.predict(rows).ravel()).all()


@settings(max_examples=6, deadline=None, derandomize=True)
@given(st.integers(0, 1000), st.sampled_from([2, 3]), st.sampled_from(list(STYLES)))
def test_nearest_matches_brute_force(seed, classes, style):
    model, X = fitted(seed, classes, **STYLES[style])
    rows, numbers = people(seed + 1, 6), ["age", "pay"]
    found = dm.nearest(model, rows, data=X, norm=1, scale=1, whole=numbers, limits=dict.fromkeys(numbers, (0, 7)))
    grid = pd.DataFrame(itertools.product(range(8), range(8), *WORDS.values()), columns=list(X))
    labels = model.predict(grid).ravel()
    for (_, row), own, distance in zip(rows.iterrows(), model.predict(rows).ravel(), found.distance, strict=True):
        costs = (grid[numbers] - row[numbers]).abs().sum(axis=1) + (grid[list(WORDS)] != row[list(WORDS)]).sum(axis=1)
        assert distance == costs[labels != own].min()
    assert (found.status == "optimal").all()


def test_a_model_that_unfolds_too_far_is_traced(monkeypatch):
    monkeypatch.setattr("demarcate._importers.catboost.expansion.MOST_NODES", 100)
    model, X = fitted(0, 2)
    assert "max_ctr_complexity" in dm.regions(model, X, features=["age"]).reason


def test_a_sum_of_models_keeps_its_scores():
    import catboost

    (one, X), (other, _) = fitted(0, 2), fitted(1, 2)
    assert_same_scores(catboost.sum_models([one, other]), X, people(1))
