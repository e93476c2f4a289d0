import tracemalloc
import warnings
from itertools import islice

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from PIL import Image
from scipy import sparse
from sklearn import linear_model
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils.estimator_checks import parametrize_with_checks
from truth import assert_exact, blobs

import demarcate as dm

TEXTBOOK = {"standardize": False, "shuffle": False}
XOR = [[1, 1], [-1, -1], [1, -1], [-1, 1]], [0, 0, 1, 1]


@parametrize_with_checks([dm.Perceptron(max_epochs=30)])
def test_estimator_checks(estimator, check):
    with warnings.catch_warnings(action="ignore"):
        check(estimator)


def test_the_textbook_update():
    added = next(dm.Perceptron(**TEXTBOOK).steps([[-1, 2], [-5, -9]], [1, -1], coef_init=[1, 0], intercept_init=0))
    assert (added.row, added.score, added.w_after.tolist(), added.b_after) == (0, -1, [0, 2], 1)
    taken = next(dm.Perceptron(**TEXTBOOK).steps([[2, 1], [5, 0]], [-1, 1], coef_init=[1, 0]))
    assert (taken.w_before.tolist(), taken.w_after.tolist(), taken.b_after) == ([1, 0], [-1, -1], -1)


@pytest.mark.parametrize(("classes", "columns"), [(2, 1), (2, 2), (4, 9)])
def test_same_weights_as_scikit_learn(classes, columns):
    X, y = blobs(classes, columns, spread=12)
    theirs = linear_model.Perceptron(shuffle=False, max_iter=7, tol=None).fit(X, y)
    for rows in (X, np.asfortranarray(X), sparse.csr_matrix(X)):
        ours = dm.Perceptron(**TEXTBOOK, keep="last", max_epochs=7).fit(rows, y)
        assert_allclose(ours.coef_, theirs.coef_, atol=1e-9)
        assert_allclose(ours.intercept_, theirs.intercept_)


def test_standardising_equals_the_textbook_on_standardised_rows():
    X, y = blobs(2, 3, spread=8)
    X = X * [1e-3, 1, 1e4] + [5, -1e3, 0]
    Z, settings = (X - X.mean(axis=0)) / X.std(axis=0), {"keep": "last", "max_epochs": 5}
    scores = dm.Perceptron(standardize=False, **settings).fit(Z, y).decision_function(Z)
    assert_allclose(dm.Perceptron(**settings).fit(X, y).decision_function(X), scores, atol=1e-7)


@given(st.integers(0, 10**6), st.integers(1, 6), st.booleans())
def test_the_mistake_bound(seed, width, shuffle):
    rng = np.random.default_rng(seed)
    rows, teacher = np.column_stack([rng.normal(size=(80, width)), np.ones(80)]), np.r_[rng.normal(size=width), 0.05]
    leads = rows @ teacher / np.linalg.norm(teacher)
    rows, leads = rows[np.abs(leads) > 0.05], leads[np.abs(leads) > 0.05]
    if len(set(leads > 0)) == 2:
        model = dm.Perceptron(standardize=False, shuffle=shuffle, random_state=seed).fit(rows[:, :-1], leads > 0)
        assert model.converged_ and model.n_updates_ <= (rows**2).sum(axis=1).max() / np.abs(leads).min() ** 2
        assert model.n_updates_ <= dm.separability(rows[:, :-1], leads > 0).mistake_bound


@pytest.mark.parametrize("seed", range(4))
def test_unscaled_heights_and_weights(seed):
    X = np.random.default_rng(seed).normal([170, 72], [10, 14], (500, 2))
    y = X[:, 1] > 0.9 * X[:, 0] - 80
    model = dm.Perceptron().fit(X, y)
    assert model.converged_ and model.score(X, y) == 1
    assert ((model.hyperplane_.predict(X) > 0) == y).all()
    assert_exact(dm.regions(model, X), model.predict)


def test_steps_are_the_updates_of_fit_and_keep_chooses_among_them():
    X, y = blobs(2, spread=5, rows=60)
    steps = list(dm.Perceptron(max_epochs=6).steps(X, y))
    with pytest.warns(ConvergenceWarning, match="6 epochs.*separability"):
        last = dm.Perceptron(max_epochs=6, keep="last").fit(X, y)
    assert not last.converged_ and last.n_updates_ == len(steps)
    assert_allclose(steps[-1].w_after, last.coef_[0])
    for step in steps:
        assert step.y * step.score <= 0 and step.score == pytest.approx(X[step.row] @ step.w_before + step.b_before)
    fewest = min(((X @ step.w_after + step.b_after > 0) != y).sum() for step in steps)
    assert (dm.Perceptron(max_epochs=6).fit(X, y).predict(X) != y).sum() == fewest


def test_average_and_best_against_a_plain_loop():
    X, y = blobs(2, spread=5, rows=600)
    rows, w, history = np.column_stack([X, np.ones(600)]) * (2 * y - 1)[:, None], np.zeros(3), []
    for row in np.tile(rows, (8, 1)):
        history.append(w := w + row * (row @ w <= 0))
    average = dm.Perceptron(**TEXTBOOK, max_epochs=8, keep="average").fit(X, y)
    assert_allclose(np.r_[average.coef_[0], average.intercept_], np.mean(history, axis=0))
    best = dm.Perceptron(**TEXTBOOK, max_epochs=8).fit(X, y)
    assert (best.predict(X) != y).sum() == min((rows @ w < 0).sum() for w in history[599::600])


def test_partial_fit_continues_and_steps_are_lazy():
    X, y = blobs(3, spread=6)
    streamed = dm.Perceptron(**TEXTBOOK, keep="last")
    for part in (slice(1), slice(1, 70), slice(70, None)):
        streamed.partial_fit(X[part], y[part], classes=[0, 1, 2])
    assert_allclose(streamed.coef_, dm.Perceptron(**TEXTBOOK, keep="last", max_epochs=1).fit(X, y).coef_)
    assert len(list(islice(dm.Perceptron(max_epochs=10**12).steps(*XOR), 5))) == 5


@pytest.mark.parametrize("container", [np.asarray, pd.DataFrame])
def test_a_float64_table_is_not_copied(container):
    X, y = blobs(2, 100, rows=5000)
    X = container(X)
    dm.Perceptron(max_epochs=2).fit(X, y)
    tracemalloc.start()
    dm.Perceptron(max_epochs=2).fit(X, y)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < X.size * 8 / 4


@pytest.mark.parametrize(
    ("X", "y", "message"),
    [
        ([[0], [1]], [1, 1], "one class"),
        ([[0], [np.nan]], [0, 1], "NaN"),
        ([[0], [np.inf]], [0, 1], "infinity"),
        ([[0], [1]], [0, 1, 1], "inconsistent numbers"),
        (pd.DataFrame({"size": [1, 2], "colour": ["red", "blue"]}), [0, 1], "'colour' holds text"),
    ],
)
def test_bad_input(X, y, message):
    with pytest.raises(ValueError, match=message):
        dm.Perceptron().fit(X, y)


def test_animation(tmp_path):
    labels = ["</script>$", "a$b$"]
    film = dm.animate(dm.Perceptron(**TEXTBOOK), [[-1, 2], [-5, -9]], labels[::-1], coef_init=[1, 0])
    assert "w ← (1, 0) + (−1, 2) = (0, 2)" in film.captions[0] and "No mistakes after 1 update" in film.captions[-1]
    film.save(tmp_path / "a.gif")
    with Image.open(tmp_path / "a.gif") as gif:
        assert gif.n_frames == len(film) == 2
    assert "http" not in film.to_html().partition("<script>")[0] and film._repr_html_().startswith("<iframe")


def test_animation_of_a_long_run_from_zero_and_in_one_dimension():
    film = dm.animate(dm.Perceptron(max_epochs=200_000), *XOR, max_frames=6)
    assert len(film) <= 6 and "Update 1 of" in film.captions[0] and "200,000 epochs" in film.captions[-1]
    X, y = [[1], [2], [4]], [0, 0, 1]
    assert len(dm.animate(dm.Perceptron(), X, y)) == dm.Perceptron().fit(X, y).n_updates_ + 1
    with pytest.raises(dm.InputError, match="two classes"):
        dm.animate(dm.Perceptron(), *blobs(3))
