"""Losses in the bound, heats of rivals and the scout, against `predict` in every cell."""

from itertools import product

import numpy as np
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st
from sklearn.ensemble import GradientBoostingClassifier, RandomForestClassifier
from truth import blobs

import demarcate as dm
from demarcate._engines.nearest.trees import search

SIDE, COLUMNS = 7, 4
GRID = np.array(list(product(range(SIDE), repeat=COLUMNS)), dtype=float)


def assert_nearest_on_the_grid(model, rows, norm, **options):
    scale = np.array([1.0, 1.3, 0.8, 1.7])
    wishes = {"domain": "free", "limits": (0, SIDE - 1), "whole": range(COLUMNS), "norm": norm, "scale": scale}
    found = dm.nearest(model, rows, **wishes, **options)
    labels, own = model.predict(GRID), model.predict(rows)[:, None]
    reached = labels == options["target"] if "target" in options else labels != own
    distances = np.linalg.norm((GRID - rows[:, None]) / scale, norm, axis=-1)
    assert set(found.status) <= {"optimal", "unreachable"}
    assert found.distance == pytest.approx(np.where(reached, distances, np.inf).min(axis=1))


def on_the_grid(classes, seed):
    X, y = blobs(classes, COLUMNS, rows=25 * classes + 100, seed=seed, spread=3)
    return np.clip(np.rint(X / 4 + 3), 0, SIDE - 1), y


@settings(max_examples=6, deadline=None, derandomize=True)
@given(st.integers(0, 999), st.sampled_from([1, 2]), st.integers(2, 5))
def test_boosters_whose_trees_cancel_out(seed, norm, depth):
    X, y = on_the_grid(2, seed)
    model = GradientBoostingClassifier(
        n_estimators=40, max_depth=depth, subsample=0.5, learning_rate=0.5, random_state=0
    )
    assert_nearest_on_the_grid(model.fit(X, y ^ (np.arange(len(y)) % 7 == 0)), X[:30], norm)


@settings(max_examples=8, deadline=None, derandomize=True)
@given(st.integers(0, 999), st.sampled_from([1, 2, np.inf]), st.sampled_from([3, 6, 26]), st.sampled_from([4, None]))
@example(717, 2, 6, None)  # the target wins a tie with later classes only
def test_forests_of_many_classes(seed, norm, classes, depth):
    X, y = on_the_grid(classes, seed)
    model = RandomForestClassifier(9, max_depth=depth, random_state=0).fit(X, y)
    assert_nearest_on_the_grid(model, X[:20], norm)
    assert_nearest_on_the_grid(model, X[:5], norm, target=1)


@pytest.mark.parametrize("classes", [2, 26])
def test_a_scout_in_mid_proof_leaves_the_proof_whole(classes, monkeypatch):
    for name, value in {"_WORK_PER_BURST": 20, "_BEFORE_SCOUTING": -1, "_BEFORE_SCOUTING_RIVALS": -1}.items():
        monkeypatch.setattr(search, name, value)
    X, y = on_the_grid(classes, 0)
    assert_nearest_on_the_grid(RandomForestClassifier(15, random_state=0).fit(X, y), X[:20], 1)
