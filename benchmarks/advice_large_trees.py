"""How many rows of large tree models are proved within the default limit, and the gap that the others leave."""

import time
from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd
from catboost import CatBoostClassifier
from harness import Line
from lightgbm import LGBMClassifier
from sklearn import datasets
from sklearn.ensemble import RandomForestClassifier

import demarcate as dm


def proved(name: str, model: Any, X: Any, y: Any, count: int) -> Line:
    table = pd.DataFrame(X).add_prefix("x")
    data, rows = table[:-count], table[-count:]
    model.fit(data, y[:-count])
    dm.nearest(model, rows[:1], data=data, time_limit=0.1)  # loads the kernels
    start = time.perf_counter()
    found = dm.nearest(model, rows, data=data)
    seconds, open_rows = (time.perf_counter() - start) / count, found.status != "optimal"
    note = f"{count - open_rows.sum()} of {count} proved"
    if open_rows.any():
        note += f"; the others' bounds reach {np.min(found.lower[open_rows] / found.distance[open_rows]):.0%} or more"
    return Line(f"`nearest`, {name}, a row", seconds, None, note=note)


def large_catboost() -> Iterator[Line]:
    model = CatBoostClassifier(verbose=0, thread_count=1, allow_writing_files=False)
    yield proved("CatBoost's defaults, breast cancer", model, *datasets.load_breast_cancer(return_X_y=True), 10)


def large_forest() -> Iterator[Line]:
    X, y = datasets.make_blobs(5000, 30, centers=100, cluster_std=3, random_state=0)
    yield proved("forest of 100 classes, 30 columns", RandomForestClassifier(random_state=0), X, y, 5)


def large_lightgbm() -> Iterator[Line]:
    X, y = datasets.make_classification(40_000, 20, n_informative=12, flip_y=0.1, random_state=0)
    model = LGBMClassifier(n_estimators=2000, num_leaves=255, n_jobs=1, verbose=-1)
    yield proved("LightGBM, 2,000 rounds of 255 leaves, 20 columns", model, X, y, 3)
