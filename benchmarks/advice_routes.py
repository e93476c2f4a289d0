"""Three routes for each row against DiCE, on a table of loans with numbers and categories."""

import contextlib
import io
import time
from collections.abc import Iterator
from functools import partial
from typing import Any

import dice_ml
import numpy as np
import pandas as pd
from harness import Line, duration
from samples import MODELS
from sklearn.compose import make_column_transformer
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

import demarcate as dm

ROWS, PEER_ROWS, ROUTES = 100, 10, 3


def loans(count: int = 4000) -> tuple[pd.DataFrame, pd.Series]:
    random = np.random.default_rng(0)
    means = {"years": 8, "months": 45, "age": 37, "expenses": 55, "income": 140, "assets": 5000, "amount": 1000}
    X = pd.DataFrame({name: random.gamma(4, mean / 4, count).astype(int) for name, mean in means.items()})
    kinds = {"home": ["owner", "rent", "parents", "other"], "job": ["fixed", "free", "part"], "records": ["no", "yes"]}
    X = X.assign(**{name: pd.Series(random.choice(own, count), dtype=object) for name, own in kinds.items()})
    score = X.years / 5 + X.income / 60 + X.assets / 6000 - X.amount / 400 - X.expenses / 70
    score += (X.home == "owner") - 1.5 * (X.records == "yes") - (X.job == "part") + random.logistic(size=count) / 2
    return X, (score > 0.5).astype(int)


def dice_per_row(model: Any, X: pd.DataFrame, y: pd.Series, rows: pd.DataFrame, method: str) -> float:
    data = dice_ml.Data(dataframe=X.assign(y=y), continuous_features=[*X.select_dtypes("number")], outcome_name="y")
    explainer = dice_ml.Dice(data, dice_ml.Model(model=model, backend="sklearn"), method=method)
    explain = partial(explainer.generate_counterfactuals, total_CFs=ROUTES, desired_class="opposite")
    with contextlib.redirect_stderr(io.StringIO()):
        explain(rows[:1])  # warmed on one row, as we are
        start = time.process_time()
        explain(rows)
    return (time.process_time() - start) / len(rows)


def routes() -> Iterator[Line]:
    X, y = loans()
    rows, X, y = X[:ROWS], X[ROWS:], y[ROWS:]
    for name in ("forest", "XGBoost"):
        steps = make_column_transformer((OneHotEncoder(), ["home", "job", "records"]), remainder=StandardScaler())
        model = make_pipeline(steps, MODELS[name]()).fit(X, y)
        dm.nearest(model, rows[:1], data=X, count=ROUTES)
        start = time.process_time()
        found = dm.nearest(model, rows, data=X, count=ROUTES).to_frame()
        ours = (time.process_time() - start) / ROWS
        peers = {method: dice_per_row(model, X, y, rows[:PEER_ROWS], method) for method in ("random", "genetic")}
        note = f"{(found.status == 'optimal').sum()} of {len(found)} routes proved; DiCE on {PEER_ROWS} rows: "
        note += ", ".join(f"{method} {duration(seconds)}" for method, seconds in peers.items())
        yield Line(f"`count=3`, {name} pipeline, each of {ROWS} rows", ours, min(peers.values()), faster=3, note=note)
