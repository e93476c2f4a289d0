"""Whole-domain answers for linear models, and the search for others, against brute force."""

import copy
from itertools import product

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.compose import make_column_transformer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from test_linear_nearest import linear, seeds

import demarcate as dm

GRID = pd.DataFrame(product(range(6), "abc", range(5)), columns=["years", "job", "debt"])
FEW, DOMAIN = GRID.iloc[[37, 38]], dm.Domain.of(GRID)


def pipeline(rng, classes):
    encoder = make_column_transformer((OneHotEncoder(), ["job"]), remainder=StandardScaler())
    model = make_pipeline(encoder, LogisticRegression()).fit(GRID, np.arange(len(GRID)) % classes)
    core = model[1]
    kept = np.repeat(rng.random(3) < 0.8, [3, 1, 1])
    core.coef_, core.intercept_ = rng.normal(size=core.coef_.shape) * kept, 3 * rng.normal(size=len(core.coef_))
    return model


@settings(max_examples=20)
@given(seeds, st.integers(2, 3), st.sampled_from(["flips", "monotone", "diff"]))
def test_pipelines_against_every_row_of_the_domain(seed, classes, kind):
    rng = np.random.default_rng(seed)
    model = pipeline(rng, classes)
    labels = model.predict(GRID).reshape(6, 3, 5)
    if kind == "flips":
        axes = [(0,), (1,), (1, 2)][rng.integers(3)]
        found, shown = (
            dm.flips(model, FEW, [GRID.columns[a] for a in axes], domain=DOMAIN),
            np.ptp(labels, axis=axes).any(),
        )
    elif kind == "monotone":
        sign = rng.choice([1, -1])
        found = dm.monotone(
            model, FEW, "years", target=1, direction="increase" if sign > 0 else "decrease", domain=DOMAIN
        )
        shown = (sign * np.diff((labels == 1) * 1, axis=0) < 0).any()
    else:
        new = copy.deepcopy(model)
        new[1].coef_ = new[1].coef_ + rng.choice([0, 0.003, 0.1]) * rng.normal(size=new[1].coef_.shape)
        found, shown = dm.diff(model, new, FEW, domain=DOMAIN), (new.predict(GRID) != labels.ravel()).any()
    assert found.holds is (not shown)


@pytest.mark.parametrize("unit", [1e-9, 1.0, 1e12])
def test_thin_differences_between_the_rows_are_found_in_any_units(unit):
    X = np.random.default_rng(0).normal(size=(40, 3)) * unit
    weights = np.array([[1, -1e-5, 0]]) / unit
    model, shifted = linear(weights, [0.1]), linear(weights, [0.10001])
    for found in (dm.flips(model, X, [1]), dm.monotone(model, X, 1, target=1)):
        assert found.holds is False and not found.rows.any() and np.ptp(model.predict(found.witness)) == 1
    found = dm.diff(model, shifted, X)
    assert found.holds is False and model.predict(found.witness)[0] != shifted.predict(found.witness)[0]
    assert dm.flips(model, X, [2]).holds and dm.monotone(model, X, 0, target=1).holds
    assert dm.diff(model, model, X).holds and dm.diff(model, linear(weights * 4, [0.4]), X).holds is not False


def test_a_search_finds_what_no_row_shows_and_proves_nothing():
    X = np.random.default_rng(0).normal(size=(40, 3))

    def curved(rows):
        return (rows[:, 0] ** 3 - 1e-3 * rows[:, 1] > 0.2) * 1

    for found in (dm.flips(curved, X, [1]), dm.monotone(curved, X, 1, target=1)):
        assert found.holds is False and not found.rows.any() and np.ptp(curved(found.witness)) == 1
    found = dm.diff(linear([[1, 0, 0]], [-(0.2 ** (1 / 3))]), curved, X)
    assert found.holds is False and not found.rows.any()
    assert dm.flips(curved, X, [2]).holds is None and dm.monotone(curved, X, 0, target=1).holds is None
