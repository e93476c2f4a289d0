"""What separability and printed equations say holds in any units, and goes on holding."""

import pickle
import re
from fractions import Fraction
from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import demarcate as dm

seeds = st.integers(0, 10**6)
UNITS = 10.0 ** np.arange(-9, 13, 3)


def typed_back(equation, rows, symbol="x"):
    """The printed sum at each row, in exact decimals."""
    text = equation.translate(str.maketrans("₀₁₂₃₄₅₆₇₈₉", "0123456789")).removesuffix(" = 0")
    scores = np.zeros(len(rows), dtype=object)
    for term in re.sub(" ?− ?", " + -", text).removeprefix(" + ").split(" + "):
        factor, _, place = term.partition(symbol)
        factor = Fraction({"": 1, "-": -1}.get(factor, factor.rstrip("·")))
        scores += [factor * (Fraction(row[int(place) - 1]) if place else 1) for row in np.asarray(rows, float).tolist()]
    return scores


def exact_margin(X, y):
    """In the plane: half the least distance from a row to a segment between two rows of the other class."""
    points, squares = np.array([[*map(Fraction, row)] for row in X.tolist()]), []
    for side in (y, ~y):
        for point in points[side]:
            for a, b in combinations(points[~side], 2):
                miss = a + min(max((point - a) @ (b - a) / ((b - a) @ (b - a)), 0), 1) * (b - a) - point
                squares.append(miss @ miss)
    return float(min(squares)) ** 0.5 / 2


@settings(max_examples=100)
@given(seeds)
def test_the_margin_is_the_widest_in_any_units(seed):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(12, 2))
    y = (X @ rng.normal(size=2)).argsort().argsort() > 5
    X = (X + rng.choice([0, 1000], 2)) * rng.choice(UNITS, 2)
    answer = dm.separability(X, y)
    assert answer.separable and answer.margin_is_maximal
    assert answer.margin == pytest.approx(exact_margin(X, y), rel=1e-5, abs=0)
    assert (typed_back(answer.equation(), X) * np.where(y, 1, -1) > 0).all()


@given(seeds, st.integers(1, 8))
def test_the_verdict_is_the_same_in_any_units(seed, width):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(int(rng.integers(4, 40)), width))
    y = (X[:, 0] + rng.normal(size=len(X))).argsort().argsort() >= len(X) // 2
    scaled = X * rng.choice(UNITS, width)
    answer = dm.separability(scaled, y)
    assert answer.separable is dm.separability(X, y).separable and answer.verify(scaled, y)
    assert answer.margin_is_maximal == answer.separable


def test_a_solver_that_stops_early_proves_no_margin(monkeypatch):
    import clarabel

    settings = clarabel.DefaultSettings()
    settings.max_iter = 2
    monkeypatch.setattr(clarabel, "DefaultSettings", lambda: settings)
    X = np.random.default_rng(0).normal(size=(40, 3))
    answer = dm.separability(X, X.sum(axis=1) > 0)
    assert answer.verify(X, X.sum(axis=1) > 0) and not answer.margin_is_maximal


@pytest.mark.parametrize("container", [np.array, pd.DataFrame])
def test_an_answer_outlives_its_rows(container):
    X, y = container([[0.0], [1.0], [4.0]]), np.array([0, 0, 1])
    answer = dm.separability(X, y)
    X *= 10
    y[:] = 1, 0, 0
    for each in (pickle.loads(pickle.dumps(answer)), answer):
        assert each.margin == pytest.approx(1.5) and each.support.tolist() == [1, 2]


def test_steps_outlive_their_rows():
    X, y = np.random.default_rng(0).normal(size=(20, 2)), np.arange(20) % 2
    perceptron = dm.Perceptron(max_epochs=2)
    expected, steps = [step.score for step in perceptron.steps(X, y)], perceptron.steps(X, y)
    X *= 10
    y[:] = 0
    assert [step.score for step in steps] == expected


@pytest.mark.parametrize("container", [list, np.array, pd.DataFrame])
@pytest.mark.parametrize("ask", [dm.separability, dm.Perceptron().fit, dm.Perceptron().partial_fit])
def test_integers_that_floats_would_merge_are_refused(container, ask):
    with pytest.raises(dm.InputError, match="2"):
        ask(container([[2**53], [2**53 + 1]]), [0, 1])


def test_the_positive_class_is_the_named_one():
    X, y = [[0], [1], [4]], ["Gentoo", "other", "rest"]
    answer = dm.separability(X, y, positive="Gentoo")
    assert answer.classes == ("the rest", "Gentoo") and answer.hyperplane.predict(X).tolist() == [1, -1, -1]
    assert answer.verify(X, y)
    with pytest.raises(dm.InputError, match="Emperor"):
        dm.separability(X, y, positive="Emperor")


def test_printed_sums_keep_the_digits_that_matter():
    assert str(dm.Hyperplane([1, 1.00001], -1000000.5)) == "x₁ + 1.00001·x₂ − 1000000.5 = 0"
    assert dm.Hyperplane([1 / 3], 1).equation(bounds=[(-5, 5)]) == "0.3333·x₁ + 1 = 0"
    assert dm.Hyperplane([1], -1e6 - 1 / 3).equation(bounds=[(1e6, 1e6 + 1)]) == "x₁ − 1000000.333 = 0"
    both = dm.combine([dm.Hyperplane([1, 0]), dm.Hyperplane([0, 1])], [1, 1], -1.00001, "step")
    assert both.equation() == "step(u1 + u2 − 1.00001)"
