"""Threads, a cluster, streaming and resuming."""

import os
import signal
import threading
import time
from collections import Counter

import dask
import joblib
import numpy as np
import pandas as pd
import pytest
import skops.io
from distributed import Client, LocalCluster
from sklearn.ensemble import RandomForestClassifier
from sklearn.svm import SVC
from truth import PENGUINS, blobs, mixed_pipeline, penguins

import demarcate as dm
from demarcate._cli import main
from demarcate._files.parts import Parts

COMMAND = ["nearest", str(PENGUINS), "-t", "species", "-m", "tree", "--scale", "std", "--fixed", "year"]


@pytest.mark.parametrize("model", [RandomForestClassifier(15, random_state=0), SVC()])
def test_threads_give_the_same_answers(model):
    X, y = blobs(3, columns=4, spread=5, rows=60)
    one, two = (dm.nearest(model.fit(X, y), X, data=X, n_jobs=jobs) for jobs in (1, 2))
    assert (one.points == two.points).all() and (one.labels == two.labels).all()


@pytest.mark.parametrize("columns", [2, 7])
def test_a_searched_point_does_not_depend_on_its_batch(columns):
    def wave(rows):
        return np.sin(rows[:, 0]) > rows[:, 1]

    X = np.random.default_rng(0).normal(size=(16, columns))
    together = dm.nearest(wave, X, data=X, time_limit=60).points
    alone = np.vstack([dm.nearest(wave, row[None], data=X, time_limit=60).points for row in X])
    assert (together == alone).all()


def test_an_interrupted_run_keeps_its_rows_and_resumes(tmp_path, monkeypatch, capsys):
    whole, resumed, add = tmp_path / "whole.csv", tmp_path / "resumed.csv", Parts.add

    def add_until_interrupted(self, rows):
        if self.done >= 20:
            raise KeyboardInterrupt
        add(self, rows)

    assert main([*COMMAND, "-o", str(whole)]) == 0
    with monkeypatch.context() as patch:
        patch.setattr(Parts, "add", add_until_interrupted)
        assert main([*COMMAND, "-o", str(resumed)]) == 130
    kept = pd.concat(map(pd.read_csv, sorted((tmp_path / "resumed.csv.partial").glob("rows-*"))))
    assert len(kept) >= 20 and not resumed.exists()
    assert main([*COMMAND, "--norm", "1", "-o", str(resumed)]) == 1 and "--restart" in capsys.readouterr().err
    assert main([*COMMAND, "-o", str(resumed)]) == 0 and f"Resuming after {len(kept)}" in capsys.readouterr().out
    assert resumed.read_bytes() == whole.read_bytes() and len(list(tmp_path.iterdir())) == 2


def test_a_streamed_table_matches_the_library(tmp_path, monkeypatch):
    monkeypatch.setattr("demarcate._files.delimited.BLOCK_BYTES", 2000)
    monkeypatch.setattr("demarcate._files.survey.SAMPLE_ROWS", 40)
    X, y = penguins()
    model = mixed_pipeline(RandomForestClassifier(5, random_state=0)).fit(X, y)
    skops.io.dump(model, tmp_path / "m.skops")
    rules = [
        "--to",
        "Gentoo",
        "--norm",
        "1",
        "--scale",
        "1",
        "--limits",
        "body_mass_g=:5000",
        "island=Biscoe,Dream",
        "--increase",
        "bill length mm",
    ]
    assert (
        main(
            [
                "nearest",
                str(PENGUINS),
                "-m",
                str(tmp_path / "m.skops"),
                *rules,
                "-j",
                "2",
                "-o",
                str(tmp_path / "a.parquet"),
            ]
        )
        == 0
    )
    limits = {"body_mass_g": (None, 5000), "island": ["Biscoe", "Dream"]}
    expected = dm.nearest(model, X, target="Gentoo", norm=1, scale=1, limits=limits, increase=["bill_length_mm"])
    written = pd.read_parquet(tmp_path / "a.parquet")
    assert written["row"].tolist() == list(range(1, 345)) and (written["status"] == expected.status).all()
    np.testing.assert_allclose(written["distance"], expected.distance)


def test_formulas_stay_text(tmp_path):
    (tmp_path / "t.csv").write_text(
        "=x,kind,y\n" + "".join(f"{n - 9},@{n % 2},{'=1+1' if n > 4 else '-a'}\n" for n in range(10))
    )
    assert main(["nearest", str(tmp_path / "t.csv"), "-t", "y", "-m", "tree", "-o", str(tmp_path / "a.csv")]) == 0
    written = pd.read_csv(tmp_path / "a.csv")
    texts = [*written, *written.select_dtypes(exclude="number").to_numpy().ravel()]
    assert not any(text.startswith(tuple("=+-@")) for text in texts)
    assert set(written["label"]) == {"'=1+1", "'-a"} and (written["'=x"] < 0).all()


@pytest.mark.filterwarnings("ignore")
def test_a_cluster_that_loses_a_worker(tmp_path):
    log = tmp_path / "arrivals"

    class Model:
        """It notes each process that it arrives in, and the first to get well under way dies."""

        def __init__(self):
            self.home, self.calls = os.getpid(), 0

        def __setstate__(self, state):
            vars(self).update(state, calls=0)
            with log.open("a") as file:
                print(os.getpid(), file=file)

        def __call__(self, rows):
            self.calls += 1
            if self.calls == 200 and os.getpid() != self.home:
                try:
                    (tmp_path / "killed").touch(exist_ok=False)
                    os.kill(os.getpid(), signal.SIGKILL)
                except FileExistsError:
                    pass
            return np.sin(rows[:, 0]) > rows[:, 1]

    X = np.random.default_rng(0).normal(size=(160, 2))
    expected = dm.nearest(Model(), X, time_limit=60)
    settings = {"n_workers": 2, "threads_per_worker": 1, "host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}
    keep_copies = dask.config.set({"distributed.scheduler.active-memory-manager.start": False})
    with keep_copies, LocalCluster(**settings, local_directory=tmp_path) as cluster:
        with Client(cluster), joblib.parallel_config(backend="dask"):
            found = dm.nearest(Model(), X, time_limit=60, n_jobs=-1)
        assert main([*COMMAND, "--scheduler", cluster.scheduler_address, "-o", str(tmp_path / "far.csv")]) == 0
    # The model travels once, not with each task. A copy on its way from the dying worker may arrive as well.
    arrivals = Counter(log.read_text().split())
    assert (tmp_path / "killed").exists() and len(arrivals) >= 2 and max(arrivals.values()) <= 2
    assert (found.points == expected.points).all() and (found.labels == expected.labels).all()
    assert main([*COMMAND, "-o", str(tmp_path / "near.csv")]) == 0
    assert (tmp_path / "far.csv").read_bytes() == (tmp_path / "near.csv").read_bytes()


def test_no_thread_is_left_in_the_model_after_an_interruption():
    both, inside, first_calls = threading.Barrier(2), set(), set()

    def model(rows):
        thread = threading.current_thread()
        if thread is not threading.main_thread() and thread not in first_calls:
            first_calls.add(thread)
            if both.wait(60):
                raise KeyboardInterrupt
            inside.add(thread)
            time.sleep(0.5)
            inside.remove(thread)
        return rows[:, 0] > 0

    with pytest.raises(KeyboardInterrupt):
        dm.nearest(model, np.linspace(-1, 1, 32).reshape(16, 2), n_jobs=2)
    assert len(first_calls) == 2 and not inside
