"""`regions` against a fine grid, `plot` against mlxtend, and the cost of importing."""

import io
from collections.abc import Iterator
from functools import partial
from typing import Any

import matplotlib.pyplot as plt
from harness import Line, grid_time, script_time, timed
from mlxtend.plotting import plot_decision_regions
from samples import data, fitted

import demarcate as dm

MODELS = ("forest", "3×64 network", "RBF SVC")


def against_grid(work: str, model: Any, X: Any, target: float | None, predict: Any = None, **view: Any) -> Line:
    result = dm.regions(model, X, **view)
    patches = sum(len(area.geoms) for area in result.polygons.values())
    note = f"{'exact' if result.exact else 'traced'}, {patches:,} patches"
    ours = timed(partial(dm.regions, model, X, **view))
    return Line(work, ours, grid_time(predict or model.predict, result), faster=target, note=note)


def regions() -> Iterator[Line]:
    for name in ("moons", "circles", "3 blobs"):
        for model in MODELS:
            yield against_grid(f"`regions`, {model}, {name}", fitted(model, name), data(name)[0], 25)


def saved(draw: Any, *arguments: Any, **options: Any) -> None:
    draw(*arguments, **options)
    plt.savefig(io.BytesIO(), format="png", dpi=100)
    plt.close("all")


def pictures() -> Iterator[Line]:
    for name in ("moons", "3 blobs"):
        for model in MODELS:
            ours = timed(partial(saved, dm.plot, fitted(model, name), *data(name)))
            peer = timed(partial(saved, plot_decision_regions, *data(name), fitted(model, name), n_jobs=1), 3)
            yield Line(f"`plot` and save, {model}, {name}", ours, peer, faster=2, note="mlxtend")


def importing() -> Iterator[Line]:
    ours, peer = script_time("import demarcate"), script_time("import numpy, shapely")
    yield Line("`import demarcate`", ours, peer, slower=1.5, note="NumPy and Shapely")
