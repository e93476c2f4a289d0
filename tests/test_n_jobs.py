"""`n_jobs` means the same in every verb and command, and changes no result."""

import inspect
from importlib.resources import files

import joblib
import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import make_moons
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from test_resilience import wide_network

import demarcate as dm
from demarcate._api.jobs import worker_count
from demarcate._cli import main

X, Y = make_moons(40, noise=0.2, random_state=0)
LINE, NETWORK = LogisticRegression().fit(X, Y), wide_network(24)
FOREST = RandomForestClassifier(10, random_state=0).fit(X, Y)
REFUSAL = "must be a number of workers"


def shapes(regions):
    return {label: area.wkb for label, area in regions.polygons.items()}


def pieces(cells):
    return cells.patterns.tolist(), [polygon.wkb for polygon in cells.polygons]


def through_a_file(folder, n_jobs):
    pd.DataFrame(X).add_prefix("x").to_csv(folder / "rows.csv", index=False)
    dm.nearest_file(LINE, folder / "rows.csv", folder / f"{n_jobs}.csv", n_jobs=n_jobs)
    return (folder / f"{n_jobs}.csv").read_text()


VERBS = {
    "regions": lambda _, n_jobs: shapes(dm.regions(FOREST, X, plane=dm.Plane.pca(X), n_jobs=n_jobs)),
    "cells": lambda _, n_jobs: pieces(dm.cells(NETWORK, X, n_jobs=n_jobs)),
    "compare": lambda _, n_jobs: dm.compare(LINE, NETWORK, X, n_jobs=n_jobs).share,
    "plot": lambda _, n_jobs: shapes(dm.plot(NETWORK, X, n_jobs=n_jobs).regions_),
    "plot_pairs": lambda _, n_jobs: shapes(dm.plot_pairs(NETWORK, X, n_jobs=n_jobs).regions_[0]),
    "nearest": lambda _, n_jobs: dm.nearest(LINE, X, n_jobs=n_jobs).points.tolist(),
    "nearest_file": through_a_file,
    "report": lambda _, n_jobs: dm.report(LINE, X, n_jobs=n_jobs).summary,
}


def test_every_verb_with_n_jobs_is_tried_here():
    verbs = {name: each for name in dm.__all__ if inspect.isfunction(each := getattr(dm, name))}
    assert {name for name, verb in verbs.items() if "n_jobs" in inspect.signature(verb).parameters} <= set(VERBS)


def test_workers_are_counted_as_in_scikit_learn():
    cores = joblib.cpu_count()
    counts = [worker_count(n_jobs) for n_jobs in (None, 1, np.int64(3), -1, -2, -1000)]
    assert counts == [1, 1, 3, cores, max(cores - 1, 1), 1]


@pytest.mark.parametrize("backend", [{}, {"backend": "threading"}, {"backend": "loky"}])
def test_joblib_gives_the_default(backend):
    with joblib.parallel_config(n_jobs=3, **backend):
        assert [dm.regions(LINE, X, n_jobs=n_jobs).section.threads for n_jobs in (None, 2)] == [3, 2]
        assert worker_count(None) == 3


@pytest.mark.parametrize("verb", VERBS)
def test_no_result_depends_on_n_jobs(verb, tmp_path, monkeypatch):
    monkeypatch.setattr("demarcate._engines.subdivide._CELLS_PER_BURST", 16)
    alone = VERBS[verb](tmp_path, 1)
    assert VERBS[verb](tmp_path, -2) == alone
    with joblib.parallel_config(n_jobs=3):
        assert VERBS[verb](tmp_path, None) == alone


@pytest.mark.parametrize("verb", VERBS)
def test_every_verb_refuses_the_same_values(verb, tmp_path):
    for n_jobs in (0, 2.0, True, "2"):
        with pytest.raises(dm.InputError, match=REFUSAL):
            VERBS[verb](tmp_path, n_jobs)


@pytest.mark.parametrize(
    ("command", "output"), [("plot", "a.png"), ("regions", "a.json"), ("nearest", "a.csv"), ("report", "a.html")]
)
def test_commands_read_jobs_alike(command, output, tmp_path, capsys):
    table, columns = str(files("demarcate") / "_data" / "penguins.csv"), ["bill_length_mm", "bill_depth_mm"]
    arguments = [command, table, "-t", "species", "--columns", *columns, "-o", str(tmp_path / output), "--jobs"]
    assert main([*arguments, "0"]) == 1 and REFUSAL in capsys.readouterr().err
    assert main([*arguments, "-2"]) == 0 and (tmp_path / output).exists()
