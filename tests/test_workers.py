"""Every back end of joblib gives the answers of one thread."""

import joblib
import numpy as np
import pytest
from distributed import Client, LocalCluster

import demarcate as dm
from demarcate._api.nearest import NearestJob

X = np.random.default_rng(0).normal(size=(20, 2))
pytestmark = pytest.mark.filterwarnings("ignore")


@pytest.mark.parametrize("backend", ["multiprocessing", "loky", "threading", "sequential"])
def test_back_ends(backend):
    def wave(rows):
        return np.sin(rows[:, 0]) > rows[:, 1]

    with joblib.parallel_config(backend=backend):
        found = dm.nearest(wave, X, time_limit=60, n_jobs=2)
    assert (found.points == dm.nearest(wave, X, time_limit=60).points).all()


@pytest.mark.parametrize("workers", [1, 2])
def test_a_cluster_that_has_or_is_left_with_one_thread(workers, tmp_path):
    plane = dm.Hyperplane([1, 2], -1)
    settings = {
        "threads_per_worker": 1,
        "processes": False,
        "protocol": "tcp",
        "dashboard_address": "127.0.0.1:0",
        "host": "127.0.0.1",
    }
    with (
        LocalCluster(n_workers=workers, local_directory=tmp_path, **settings) as cluster,
        Client(cluster) as client,
        joblib.parallel_config(backend="dask"),
    ):
        rules = dict.fromkeys(["scale", "target", "fixed", "limits", "increase", "decrease", "whole"])
        job = NearestJob(plane, X, None, None, -1, {}, norm=2, **rules)
        client.retire_workers(list(client.nthreads())[1:])
        assert sum(client.nthreads().values()) == 1
        found = job.run(job.modelled)
    np.testing.assert_allclose(found.distance, np.abs(X @ [1, 2] - 1) / np.sqrt(5), atol=1e-6)
