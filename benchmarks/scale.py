"""Exact answers at the price of a coarse grid: large inputs, single pictures, and threads."""

from collections.abc import Iterator
from functools import partial
from typing import Any

from boundaries import against_grid, saved
from harness import Line, grid_time, size, timed
from memory import peak_of
from samples import MODELS, data, fitted
from sklearn.datasets import make_blobs, make_classification, make_moons
from sklearn.inspection import DecisionBoundaryDisplay
from sklearn.neural_network import MLPClassifier

import demarcate as dm

_FIT = """
from sklearn.datasets import make_moons
from sklearn.ensemble import RandomForestClassifier
X, y = make_moons(1000, noise=0.25, random_state=0)
model = RandomForestClassifier(random_state=0).fit(X, y)
"""
_NOISY_FOREST = (
    "X, y = make_moons(20_000, noise=0.35, random_state=0)\nmodel = RandomForestClassifier(random_state=0).fit(X, y)"
)


def noisy_forest() -> tuple[Any, Any]:
    exec(_FIT + _NOISY_FOREST, names := {})
    return names["model"], names["X"]


def large() -> Iterator[Line]:
    network, X = fitted("4×128 network", "moons"), data("moons")[0]
    cells = dm.cells(network, X)
    peer = grid_time(network.predict, cells, side=100)
    yield Line(
        "`cells`, 4×128 network",
        timed(lambda: dm.cells(network, X).polygons),
        peer,
        slower=15,
        note=f"{len(cells):,} cells; 100×100 grid",
    )
    wide = "import demarcate as dm\nfrom sklearn.neural_network import MLPClassifier\n"
    wide += "model = MLPClassifier((470,) * 4, max_iter=30, random_state=0).fit(X, y)\n"
    exec(_FIT + wide, names := {})
    count = len(dm.cells(names["model"], X))
    note = f"{count:,} cells; whole process {size(peak_of(_FIT + wide + 'dm.cells(model, X).polygons'))}"
    seconds = timed(lambda: dm.cells(names["model"], X).polygons, 1, warm=False)
    yield Line("`cells`, 4×470 network", seconds, None, note=note)


def variety() -> Iterator[Line]:
    """Inputs that nothing was tuned on."""
    for classes in (10, 30):
        X, y = make_blobs(2000, centers=classes, cluster_std=0.9, center_box=(-15, 15), random_state=5)
        for name in ("forest", "XGBoost", "3×64 network"):
            yield against_grid(f"`regions`, {name}, {classes} classes", MODELS[name]().fit(X, y), X, None)
    X, y = make_classification(2000, 500, n_informative=12, random_state=5)
    for name in ("logistic", "forest", "3×64 network"):
        model = MODELS[name]().fit(X, y)
        note = f"fidelity {dm.regions(model, X).fidelity:.2f}"
        yield Line(
            f"`plot` and save, {name}, 500 features", timed(partial(saved, dm.plot, model, X, y), 3), None, note=note
        )


def coarse_display(model: Any, X: Any, y: Any) -> None:
    DecisionBoundaryDisplay.from_estimator(model, X).ax_.scatter(*X.T, c=y)


def displays() -> Iterator[Line]:
    for name in ("forest", "XGBoost", "3×64 network", "RBF SVC"):
        model, (X, y) = fitted(name, "moons"), data("moons")
        ours, peer = (timed(partial(saved, draw, model, X, y), 15) for draw in (dm.plot, coarse_display))
        yield Line(f"`plot` and save, {name}, 1,000 rows", ours, peer, slower=1, note="scikit-learn's display")
    model, many = fitted("forest", "moons"), make_moons(1_000_000, noise=0.25, random_state=1)
    ours, peer = (timed(partial(saved, dm.plot, model, *rows)) for rows in (many, data("moons")))
    yield Line("`plot` and save, forest, 1,000,000 rows", ours, peer, slower=10, note="1,000 rows")


def threads() -> Iterator[Line]:
    network, X = MODELS["4×256 network"]().fit(*data("moons")), data("moons")[0]
    forest, noisy = noisy_forest()
    blobs, classes = make_blobs(1000, centers=10, random_state=2)
    wide = MLPClassifier((512,) * 4, max_iter=20, random_state=0).fit(blobs, classes)
    jobs = {
        "`cells`, 4×256 network": partial(dm.cells, network, X),
        "`regions`, 4×512 network, 10 classes": partial(dm.regions, wide, blobs),
        "`regions`, noisy forest, oblique": partial(dm.regions, forest, noisy, plane=dm.Plane.pca(noisy)),
        "`regions`, noisy forest": partial(dm.regions, forest, noisy),
    }
    for work, job in jobs.items():
        one, two = (timed(partial(job, n_jobs=count), 5, 8) for count in (1, 2))
        yield Line(f"two threads, {work}", two, one, faster=1.6, note="one thread")
