"""Nearest points of linear models on a sparse 20,000×5,000 table of words, against a solver for each rival class."""

import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import clarabel
import joblib
import numpy as np
from harness import Line, timed
from memory import peak_of
from scipy import sparse
from sklearn.feature_extraction.text import TfidfTransformer
from sklearn.linear_model import LogisticRegression

import demarcate as dm

ROWS, COLUMNS, WORDS_IN_A_ROW = 20_000, 5000, 50
_FEW, _MANY = 5, 2000


def weighted_words() -> sparse.csr_matrix:
    """TF-IDF of words whose frequencies follow Zipf's law."""
    shares = 1 / np.arange(10, COLUMNS + 10)
    words = np.random.default_rng(0).choice(COLUMNS, ROWS * WORDS_IN_A_ROW, p=shares / shares.sum())
    counts = sparse.csr_matrix((np.ones(len(words)), (np.arange(ROWS).repeat(WORDS_IN_A_ROW), words)), (ROWS, COLUMNS))
    return TfidfTransformer().fit_transform(counts)


def fitted(X: sparse.csr_matrix, classes: int) -> LogisticRegression:
    y = (X @ np.random.default_rng(1).normal(size=(COLUMNS, classes))).argmax(axis=1)
    return LogisticRegression(C=10, max_iter=15).fit(X[:4000], y[:4000])


def by_clarabel(model: LogisticRegression, row: np.ndarray, high: np.ndarray) -> float:
    """The L2 distance within the columns' ranges, by a quadratic programme for each rival."""
    weights, bias = (np.r_[0 * each, each] if len(each) == 1 else each for each in (model.coef_, model.intercept_))
    scores, one, settings = weights @ row + bias, sparse.identity(COLUMNS, format="csc"), clarabel.DefaultSettings()
    own, settings.verbose, distances = scores.argmax(), False, []
    for rival in np.delete(np.arange(len(scores)), own):
        matrix = sparse.vstack([(weights[own] - weights[rival])[None], one, -one], format="csc")
        limits, cones = (
            np.r_[scores[rival] - scores[own], high - row, row],
            [clarabel.NonnegativeConeT(matrix.shape[0])],
        )
        distances.append(
            np.linalg.norm(clarabel.DefaultSolver(one, 0 * row, matrix, limits, cones, settings).solve().x)
        )
    return min(distances)


def peak_bytes(model: LogisticRegression, X: sparse.csr_matrix) -> float:
    with tempfile.TemporaryDirectory() as folder:
        joblib.dump((model, X), path := Path(folder) / "inputs.joblib")
        return peak_of(f"import demarcate, joblib\ndemarcate.nearest(*joblib.load({str(path)!r}))")


def wide_linear() -> Iterator[Line]:
    X = weighted_words()
    row, high = X[0].toarray()[0], X.max(axis=0).toarray()[0]
    for classes in (2, 100):
        model, work = fitted(X, classes), f"`nearest`, linear, sparse 20,000×5,000, {classes} classes"
        theirs = timed(partial(by_clarabel, model, row, high), 3)
        few, many = (partial(dm.nearest, model, X[:count], data=X) for count in (_FEW, _MANY))
        apart = abs(few().distance[0] / by_clarabel(model, row, high) - 1)
        note = f"Clarabel for each rival; distances differ by {apart:.0e}"
        yield Line(f"{work}, a row of {_MANY:,}", timed(many, 3) / _MANY, theirs, faster=20, note=note)
        yield Line(f"{work}, a row of {_FEW}", timed(few) / _FEW, theirs, note="reading the table and the model counts")
        dense = 8 * ROWS * COLUMNS
        note = "the whole process, against the table filled in"
        yield Line(f"{work}, all rows", peak_bytes(model, X), dense, slower=1, note=note, memory=True)
