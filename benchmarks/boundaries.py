"""`regions` against a fine grid, and `plot` against mlxtend."""

import io
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from itertools import product
from typing import Any

import matplotlib.pyplot as plt
from harness import Line, duration, grid_time, timed
from mlxtend.plotting import plot_decision_regions
from samples import data, fitted
from sklearn.datasets import load_digits

import demarcate as dm
from demarcate._importers.svm import RadialVote

MODELS = ("forest", "3×64 network", "RBF SVC")
CHECKED_POINTS = 280


def against_grid(work: str, model: Any, X: Any, target: float | None, predict: Any = None, **view: Any) -> Line:
    result = dm.regions(model, X, **view)
    patches = sum(len(area.geoms) for area in result.polygons.values())
    note = f"{'exact' if result.exact else 'traced'}, {patches:,} patch{'es' * (patches != 1)}"
    ours = timed(partial(dm.regions, model, X, **view))
    return Line(work, ours, grid_time(predict or model.predict, result), faster=target, note=note)


def regions() -> Iterator[Line]:
    for name in ("moons", "circles", "3 blobs"):
        X, machine = data(name)[0], fitted("RBF SVC", name)
        for model in ("3×64 network", "4×128 network", "XGBoost", "RBF SVC"):
            yield against_grid(f"`regions`, {model}, {name}", fitted(model, name), X, 50)
        work = f"`regions`, RBF SVC, {name}, against the same matrix product"
        yield against_grid(work, machine, X, None, RadialVote(machine))


def forests() -> Iterator[Line]:
    """The note gives the cost of one call of `predict`, which the check of an exact result cannot do without."""
    for name, target in {
        "moons": 150,
        "circles": 150,
        "3 blobs": 150,
        "30 classes": 75,
        "20,000 noisy rows": 5,
    }.items():
        forest, X = fitted("forest", name), data(name)[0]
        line = against_grid(f"`regions`, forest, {name}", forest, X, target)
        check = timed(partial(forest.predict, X[:CHECKED_POINTS]))
        yield replace(line, note=f"{line.note}; `predict` on {CHECKED_POINTS} rows takes {duration(check)}")


def saved(draw: Any, *arguments: Any, **options: Any) -> None:
    draw(*arguments, **options)
    plt.gcf().savefig(io.BytesIO(), format="png", dpi=100)
    plt.close("all")


def pictures() -> Iterator[Line]:
    for name in ("moons", "3 blobs"):
        for model in MODELS:
            ours = timed(partial(saved, dm.plot, fitted(model, name), *data(name)))
            peer = timed(partial(saved, plot_decision_regions, *data(name), fitted(model, name), n_jobs=1), 3)
            yield Line(f"`plot` and save, {model}, {name}", ours, peer, faster=2, note="mlxtend")


def torch_module(layers: Any, X: Any, y: Any) -> tuple[Any, Any]:
    import torch

    torch.set_num_threads(1)
    torch.manual_seed(0)
    module, rows = torch.nn.Sequential(*layers(torch.nn)), torch.tensor(X, dtype=torch.float32)
    optimiser = torch.optim.Adam(module.parameters(), 0.005)
    for _ in range(200):
        optimiser.zero_grad()
        torch.nn.functional.cross_entropy(module(rows), torch.tensor(y)).backward()
        optimiser.step()
    return module.eval(), torch.no_grad()(lambda batch: module(batch).argmax(dim=1))


def libraries() -> Iterator[Line]:
    def mlp(nn: Any) -> list[Any]:
        return [
            nn.Linear(2, 64),
            *(each for _ in range(2) for each in (nn.ReLU(), nn.Linear(64, 64))),
            nn.ReLU(),
            nn.Linear(64, 3),
        ]

    def convolutional(nn: Any) -> list[Any]:
        return [
            nn.Conv2d(1, 8, 3),
            nn.ReLU(),
            nn.MaxPool2d(2),
            nn.Flatten(),
            nn.Linear(72, 32),
            nn.ReLU(),
            nn.Linear(32, 10),
        ]

    for name in ("moons", "3 blobs"):
        yield against_grid(f"`regions`, LightGBM, {name}", fitted("LightGBM", name), data(name)[0], 25)
        module, predict = torch_module(mlp, *data(name))
        yield against_grid(f"`regions`, torch 3×64, {name}", module, data(name)[0], 25, predict)
    X = data("breast cancer")[0]
    yield against_grid(
        "`regions`, XGBoost, 2 of 30 features", fitted("XGBoost", "breast cancer"), X, None, features=[21, 23]
    )
    yield against_grid(
        "`regions`, forest, oblique in 30 features", fitted("forest", "breast cancer"), X, None, plane=dm.Plane.pca(X)
    )
    digits = load_digits()
    images = digits.images[:, None] / 16
    module, predict = torch_module(convolutional, images, digits.target)
    yield against_grid(
        "`regions`, convolutional, through 3 digits", module, images, None, predict, plane=dm.Plane.through(*images[:3])
    )


def views() -> Iterator[Line]:
    """The cost of choosing the view, against the rest of the saved figure."""
    for name, model in [*product(("wine", "breast cancer"), ("logistic", "forest", "MLP")), ("digits", "logistic")]:
        (X, y), estimator = data(name), fitted(model, name)
        result = dm.regions(estimator, X)
        pair = [column for column in range(X.shape[1]) if column not in result.held]
        oblique = dm.Map if result.section.folds is not None else dm.Plane
        view = {"features": pair} if len(pair) == 2 else {"plane": oblique.fit(estimator, X)}
        choosing = timed(partial(dm.regions, estimator, X)) - timed(partial(dm.regions, estimator, X, **view))
        rest = timed(partial(saved, dm.plot, estimator, X, y, **view))
        yield Line(
            f"choosing the view, {model}, {name}", choosing, rest, slower=1, note=f"fidelity {result.fidelity:.3f}"
        )
