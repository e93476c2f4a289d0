"""Ensembles at production size: the memory of `nearest`, and the time of the default view."""

import resource
import subprocess
import sys
import time
from collections.abc import Iterator

import joblib
import numpy as np
from harness import Line, timed
from large_inputs import full_forest_file, long_booster_file
from memory import own_peak
from sklearn.datasets import make_classification
from sklearn.ensemble import RandomForestClassifier

import demarcate as dm

_ADDRESS_SPACE = 6 * 10**9
_ROWS = 2


def forest_memory() -> Iterator[Line]:
    """The whole process's peak, loading included, against the bytes of the trees' own arrays."""
    full_forest_file()
    X, y = make_classification(random_state=0)
    dm.nearest(RandomForestClassifier(3, random_state=0).fit(X, y), X[:1])  # compiles the kernels into their cache
    for n_jobs in (1, 2):
        output = subprocess.run([sys.executable, __file__, str(n_jobs)], check=True, stdout=subprocess.PIPE, text=True)
        peak, own, note = output.stdout.split(maxsplit=2)
        work = f"`nearest`, 500 full trees on 100,000×50, `n_jobs={n_jobs}`: peak memory, against the model's own"
        yield Line(work, float(peak), float(own), slower=3, note=note.strip(), memory=True)


def _advise_under_a_cap(n_jobs: int) -> None:
    resource.setrlimit(resource.RLIMIT_AS, (_ADDRESS_SPACE, _ADDRESS_SPACE))
    model, X = joblib.load(full_forest_file())
    states = [member.tree_.__getstate__() for member in model.estimators_]
    own = sum(state["nodes"].nbytes + state["values"].nbytes for state in states)
    start = time.perf_counter()
    found = dm.nearest(model, X[:_ROWS], data=X, n_jobs=n_jobs)
    seconds = time.perf_counter() - start
    confirmed = np.count_nonzero(model.predict(found.points) != model.predict(X[:_ROWS]))
    note = f"under a 6 GB cap; {confirmed} of {_ROWS} points confirmed in {seconds:.0f} s"
    print(own_peak(), own, f"{note}, at most {np.max(found.distance / found.lower):.2f}× their bounds")


def booster_view() -> Iterator[Line]:
    model, X = joblib.load(long_booster_file())
    predicting = timed(lambda: model.predict(X[:1000]))
    for rows in (X[:1000], X):
        seconds = timed(lambda rows=rows: dm.regions(model, rows), repeats=3, patience=20)
        view, start = dm.regions(model, rows), time.perf_counter()
        note = f"fidelity {view.fidelity:.3f}, which takes {time.perf_counter() - start:.1f} s more to measure"
        work = (
            f"Default view of LightGBM, 2,000 rounds of 255 leaves, on {len(rows):,} rows: against `predict` on 1,000"
        )
        yield Line(work, seconds, predicting, slower=10, note=note)


if __name__ == "__main__":
    _advise_under_a_cap(int(sys.argv[1]))
