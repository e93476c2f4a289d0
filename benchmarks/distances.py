"""`nearest` against exact peers, a network MILP, `predict`, and itself on two threads."""

import time
from collections.abc import Iterator
from functools import cache, partial
from importlib.resources import files
from itertools import product
from typing import Any

import numpy as np
import pandas as pd
import peers
from harness import Line, duration, timed
from samples import MODELS, data
from sklearn.compose import make_column_transformer
from sklearn.impute import SimpleImputer
from sklearn.model_selection import train_test_split
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

import demarcate as dm
from demarcate._api.nearest import NearestJob

ROWS = 8
SETS = ("breast cancer", "5,000×10")
ENSEMBLES = ("forest of depth 6", "forest", "XGBoost 100×4", "XGBoost 300×6")


@cache
def held_out(model: str, name: str) -> tuple[Any, Any, Any]:
    train, test, y, _ = train_test_split(*data(name), random_state=0)
    return MODELS[model]().fit(train, y), train, test


def per_row(model: Any, rows: Any, norm: Any, data: Any = None, scale: Any = None) -> tuple[float, Any, str]:
    """The median time for one row, with the model's own confirmation but without set-up, as for the peers."""
    prepare = partial(NearestJob, model, rows, data, 60, None, {}, norm=norm, scale=scale, domain="free")
    job, found, times = prepare(), [], []
    for modelled in (job.modelled.with_rows(rows[n : n + 1]) for n in range(len(rows))):
        found.append(job.run(modelled))
        times.append(timed(partial(job.run, modelled), 3, 0.3))
    note = f"{sum(each.status[0] == 'optimal' for each in found)}/{len(rows)} proved, "
    note += f"set-up {duration(timed(prepare, 3))}, "
    note += f"{duration(timed(partial(job.run, job.modelled), 3, 0.3, warm=False) / len(rows))} a row in one call"
    return float(np.median(times)), np.concatenate([each.distance for each in found]), note


def peer_per_row(make: Any, model: Any, rows: Any, ours: Any) -> tuple[float, str]:
    """The peer's set-up is not counted, and a row that it cannot finish counts as the time that it was given."""
    solve, times, proved, nearer = make(model, rows.shape[1]), [], 0, 0
    solve(rows[0], model.predict(rows[:1])[0])  # warmed, as we are
    for x, own, distance in zip(rows, model.predict(rows), ours, strict=True):
        start = time.perf_counter()
        found, finished = solve(x, own)
        times.append(time.perf_counter() - start)
        if isinstance(found, list):  # only points that really flip the model count
            found = min(
                (np.abs(point - x).max() for point in found if model.predict([point])[0] != own), default=np.inf
            )
        proved, nearer = proved + finished, nearer + (found < distance - 2e-3)
    return float(
        np.median(times)
    ), f"{make.__name__.removeprefix('with_')} {proved}/{len(rows)}" + f", {nearer} nearer" * bool(nearer)


def trees() -> Iterator[Line]:
    for name, kind in product(SETS, ENSEMBLES):
        model, _, test = held_out(kind, name)
        rows, work = test[:ROWS], f"{kind}, {name}"
        l1, distances, note = per_row(model, rows, norm=1)
        rivals = [peer_per_row(make, model, rows, distances) for make in (peers.with_treecf, peers.with_tree_milp)]
        yield Line(
            f"`nearest` L1, {work}",
            l1,
            min(rivals)[0],
            faster=10,
            note="; ".join([note, *(each[1] for each in rivals)]),
        )
        l2, _, note = per_row(model, rows, norm=2)
        yield Line(f"`nearest` L2, {work}", l2, l1, slower=2, note=f"{note}; against L1")
        most, distances, note = per_row(model, rows, norm="inf")
        peer, peer_note = peer_per_row(peers.with_veritas, model, rows, distances)
        yield Line(f"`nearest` L∞, {work}", most, peer, faster=5, note=f"{note}; {peer_note}")


def others() -> Iterator[Line]:
    X = pd.read_csv(files("demarcate") / "_data" / "penguins.csv")
    y, numbers = X.pop("species"), make_pipeline(SimpleImputer(), StandardScaler())
    steps = make_column_transformer((OneHotEncoder(), ["island", "sex"]), remainder=numbers)
    cases = {
        "LightGBM, 5,000×10": (*held_out("LightGBM", "5,000×10")[::2], {}),
        "forest, 3 classes of wine": (*held_out("forest", "wine")[::2], {}),
        "forest in a mixed pipeline, penguins": (
            make_pipeline(steps, MODELS["forest"]()).fit(X, y),
            X[::40],
            {"data": X, "scale": "std"},
        ),
    }
    for work, (model, test, options) in cases.items():
        seconds, _, note = per_row(model, test[:ROWS], norm=1, **options)
        yield Line(f"`nearest` L1, {work}", seconds, None, note=note)
    for name in SETS:
        model, X = held_out("logistic", name)[0], np.resize(data(name)[0], (1_000_000, data(name)[0].shape[1]))
        ours = timed(lambda model=model, X=X: dm.nearest(model, X, domain="free").points)
        yield Line(
            f"`nearest`, logistic, 1,000,000×{X.shape[1]}",
            ours,
            timed(partial(model.predict, X)),
            slower=5,
            note="`predict`",
        )
    model, _, test = held_out("forest", "breast cancer")
    one, two = (timed(partial(dm.nearest, model, test, norm=1, domain="free", n_jobs=jobs), 3, 10) for jobs in (1, 2))
    yield Line(f"`nearest` on two threads, forest, {len(test)} rows", two, one, faster=1.7, note="one thread")


def networks() -> Iterator[Line]:
    for name, norm in product(SETS, (1, np.inf)):
        model, train, test = held_out("32×32 network", name)
        times, ours, theirs, gaps = [], [], [], []
        dm.nearest(model, test[-1], norm=norm)
        for x in test[:ROWS]:
            start = time.perf_counter()
            found = dm.nearest(model, x, data=train, norm=norm, domain="free")
            times.append(time.perf_counter() - start)
            ours.append(found.distance[0])
            gaps.append(1 - found.lower[0] / found.distance[0])
            nearest_other = np.linalg.norm(train[model.predict(train) != found.original[0]] - x, norm, axis=1).min()
            theirs.append(peers.network_milp(model, x, norm, nearest_other, 2 * times[-1]))
        farther = int((np.array(ours) > np.array(theirs) * (1 + 1e-4)).sum())
        nearer = int((np.array(ours) < np.array(theirs) * 0.999).sum())
        note = f"farther than a MILP given twice the time on {farther}/{ROWS} rows, nearer on {nearer}"
        note += f"; median gap to the lower bound {np.median(gaps):.0%}, largest {max(gaps):.0%}"
        yield Line(
            f"`nearest` L{'1' if norm == 1 else '∞'}, 32×32 network, {name}", float(np.median(times)), None, note=note
        )
