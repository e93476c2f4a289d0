"""The perceptron against scikit-learn's, and separability against one full linear programme."""

import tracemalloc
from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np
from harness import Line, timed
from scipy.optimize import linprog
from sklearn import linear_model

import demarcate as dm

EPOCHS = 10


def planted(rows: int, columns: int, flipped: float) -> tuple[Any, Any]:
    rng = np.random.default_rng(rows + columns)
    X = rng.normal(size=(rows, columns))
    return X, ((X @ rng.normal(size=columns) > 0.3) ^ (rng.random(rows) < flipped)).astype(int)


def perceptron() -> Iterator[Line]:
    for rows, columns in ((1_000_000, 2), (200_000, 50), (20_000, 784)):
        X, y = planted(rows, columns, 0.05)
        for shuffle in (False, True):
            peer = linear_model.Perceptron(max_iter=EPOCHS, tol=None, shuffle=shuffle)
            ours = dm.Perceptron(max_epochs=EPOCHS, shuffle=shuffle, standardize=False, keep="last")
            own, theirs = timed(partial(ours.fit, X, y)), timed(partial(peer.fit, X, y), 5)
            default = timed(partial(dm.Perceptron(max_epochs=EPOCHS, shuffle=shuffle).fit, X, y))
            note = f"{theirs / default:.1f}× when it also standardises and keeps the best weights"
            note += "" if shuffle else f"; weights differ by {np.abs(ours.coef_ - peer.coef_).max():.1g}"
            work = f"`Perceptron`, {rows:,}×{columns}, {'shuffled' if shuffle else 'in order'}"
            yield Line(work, own, theirs, faster=2, note=note)


def full_programme(X: Any, y: Any) -> None:
    constraints = (1 - 2 * y)[:, None] * np.column_stack([X, np.ones(len(X))])
    linprog(np.zeros(constraints.shape[1]), constraints, -np.ones(len(X)), bounds=(None, None))


def separability() -> Iterator[Line]:
    for rows, columns in ((100_000, 2), (50_000, 20)):
        for flipped in (0, 0.0002, 0.05):
            X, y = planted(rows, columns, flipped)
            ours, peer = timed(partial(dm.separability, X, y)), timed(partial(full_programme, X, y), 1)
            note = f"{flipped:.2%} flipped: {dm.separability(X, y).verdict}"
            yield Line(f"`separability`, {rows:,}×{columns}", ours, peer, faster=10, note=note)
    X, y = planted(1_000_000, 50, 0)
    tracemalloc.start()
    seconds = timed(lambda: dm.separability(X, y).margin, 1, warm=False)
    share = tracemalloc.get_traced_memory()[1] / X.nbytes
    tracemalloc.stop()
    yield Line("`separability` and margin, 1,000,000×50", seconds, None, note=f"extra memory {share:.0%} of the table")
