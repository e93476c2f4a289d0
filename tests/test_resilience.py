"""Threads, forks, Ctrl-C, limits and damaged files."""

import itertools
import multiprocessing
import os
import pickle
import signal
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import shapely
from fuzzing import FILES, damaged_copies, saved_model
from scipy import sparse
from sklearn.ensemble import RandomForestClassifier
from sklearn.svm import SVC
from truth import assert_exact, blobs, mlp_with

import demarcate as dm

X, Y = blobs(3, columns=3, spread=4)


def wide_network(width, depth=3):
    rng, sizes = np.random.default_rng(0), [2, *[width] * depth, 3]
    weights = [rng.normal(size=shape) / np.sqrt(shape[0]) for shape in itertools.pairwise(sizes)]
    return mlp_with(weights, [0.3 * rng.normal(size=size) for size in sizes[1:]])


def summary(model):
    result = dm.regions(model, X)
    return shapely.to_wkb(list(result.polygons.values())).tolist(), dm.nearest(model, X[:3], data=X).distance.tolist()


@pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
@pytest.mark.parametrize("model", [RandomForestClassifier(8, random_state=0), SVC(), dm.Perceptron(max_epochs=5)])
def test_several_threads_and_a_fork_give_the_same_answers(model):
    expected = summary(model.fit(X, Y))
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(summary, [model] * 8)) == [expected] * 8
    if "fork" in multiprocessing.get_all_start_methods():
        with multiprocessing.get_context("fork").Pool(2) as children:
            assert children.map_async(summary, [model] * 2).get(60) == [expected] * 2


def test_subdividing_on_threads(monkeypatch):
    monkeypatch.setattr("demarcate._engines.subdivide._CELLS_PER_BURST", 64)
    network, window = wide_network(24), ((-3, 3), (-3, 3))
    assert_exact(dm.regions(network, bounds=window, n_jobs=3), network.predict)
    one, three = (dm.cells(network, bounds=window, n_jobs=jobs) for jobs in (1, 3))
    assert len(one) == len(three) > 1000 and {row.tobytes() for row in one.patterns} == {
        row.tobytes() for row in three.patterns
    }
    forest = RandomForestClassifier(8, random_state=0).fit(X, Y)
    assert_exact(dm.regions(forest, X, plane=dm.Plane.pca(X), n_jobs=2), forest.predict)


def test_results_survive_pickling():
    result = dm.regions(RandomForestClassifier(3).fit(X, Y), X)
    assert (pickle.loads(pickle.dumps(result)).label_at(X[:, :2]) == result.label_at(X[:, :2])).all()


def test_limits():
    with pytest.raises(dm.LimitError, match="1000 labels"):
        dm.regions(lambda rows: (rows[:, 0] * 1e6).astype(int), bounds=((0, 1), (0, 1)))
    with pytest.raises(dm.LimitError, match="100"):
        dm.separability(np.arange(202)[:, None], np.arange(202) // 2)
    with pytest.raises(dm.LimitError, match="sparse"):
        dm.separability(sparse.eye(100_000, format="csr"), np.arange(100_000) % 2)
    with pytest.raises(dm.LimitError, match="5,000"):
        dm.nearest(lambda rows: rows[:, 0] > 0, np.zeros(5001))
    assert "6,000 units" in dm.regions(wide_network(6001, 1), bounds=((0, 1), (0, 1)), tolerance=0.02).reason


def test_very_wide_rows_need_no_square_matrix():
    rows = np.random.default_rng(0).normal(size=(30, 200_000))
    result = dm.regions(dm.Hyperplane(rows[0], 0), rows, plane=dm.Plane.through(*rows[:3]))
    assert result.exact and len(result.polygons) == 2


LONG_JOBS = {
    "cells": "m = wide_network(700, 4); run = lambda small: dm.cells(m, bounds=[(0, 1e-4 if small else 9)] * 2)",
    "tracing": "run = lambda small: dm.regions(lambda r: time.sleep(0.3 * (not small)) or np.sin(1e4 * r).sum(1) > 0, "
    "bounds=[(0, 1e-4 if small else 1)] * 2)",
    "nearest on threads": "A = np.random.rand(600, 30); m = RandomForestClassifier(60).fit(A, np.arange(600) % 2); "
    "run = lambda small: dm.nearest(m, A[: 1 if small else 600], time_limit=0.01 if small else 99, n_jobs=2)",
    "a network's proof": "A = np.random.rand(300, 30); "
    "m = [MLPClassifier(sizes).fit(A, np.arange(300) % 2) for sizes in ((64, 64), 3)]; "
    "run = lambda small: dm.nearest(m[small], A[: 1 if small else 300] + 1, norm=1, time_limit=999)",
    "separability": "A = np.random.rand(4000, 1200); "
    "run = lambda small: dm.separability(A[: 9 if small else None], np.arange(9 if small else 4000) % 2)",
    "perceptron": "A = np.random.rand(9999, 9); "
    "run = lambda small: dm.Perceptron(max_epochs=1 if small else 10**9).fit(A, np.arange(9999) % 2)",
}


@pytest.mark.skipif(os.name != "posix", reason="sends SIGINT")
@pytest.mark.parametrize("name", LONG_JOBS)
def test_ctrl_c_stops_a_long_job(name):
    start = "import signal; signal.signal(2, signal.default_int_handler); from test_resilience import *; "
    start += "from sklearn.neural_network import MLPClassifier; np.random.seed(0); "
    # Native code that is interrupted while it loads raises other errors, or none, so the small run loads it all.
    start += "import highspy, demarcate._jit; demarcate._jit._INTERPRETED_SECONDS = -1; "
    code = f"{start}{LONG_JOBS[name]}; run(True); print(flush=True)\nwhile True: run(False)"
    options = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True, "cwd": os.path.dirname(__file__)}
    with subprocess.Popen([sys.executable, "-c", code], **options) as process:
        try:
            process.stdout.readline()
            time.sleep(0.7)
            process.send_signal(signal.SIGINT)
            errors = process.communicate(timeout=60)[1]
        finally:
            process.kill()
    assert errors.rstrip().endswith("KeyboardInterrupt")


@pytest.mark.parametrize("file", FILES)
def test_damaged_files_load_or_are_refused(file, tmp_path):
    assert damaged_copies(saved_model(file, tmp_path), range(25)) > 0
