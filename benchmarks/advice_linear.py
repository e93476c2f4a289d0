"""Advice from a linear pipeline with categories and whole numbers, against the time of `predict` on the same rows."""

from collections.abc import Iterator
from functools import partial

import numpy as np
import pandas as pd
from harness import Line, timed
from sklearn.compose import make_column_transformer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

import demarcate as dm

CATEGORIES = {"home": 6, "marital": 5, "records": 2, "job": 4}
WHOLE_NUMBERS = {"seniority": 45, "months": 72, "age": 68, "expenses": 180, "income": 900, "debt": 30_000}
CASES = [
    (300, "", {}),
    (20_000, "", {}),
    (20_000, ", L2", {"norm": 2}),
    (300, ", steps and two changes", {"step": {"income": 10}, "max_changes": 2}),
]


def applicants(rows: int) -> tuple[pd.DataFrame, pd.Series]:
    """Synthetic loan applications, of which about a quarter are refused."""
    rng = np.random.default_rng(0)
    codes = pd.DataFrame({name: rng.integers(count, size=rows) for name, count in CATEGORIES.items()})
    numbers = pd.DataFrame({name: rng.integers(top, size=rows) for name, top in WHOLE_NUMBERS.items()})
    score = (numbers / numbers.std()) @ rng.normal(size=len(WHOLE_NUMBERS)) + rng.logistic(size=rows)
    score += sum(rng.normal(size=count)[codes[name]] for name, count in CATEGORIES.items())
    return numbers.join(codes.map("kind {}".format)), score > score.quantile(0.25)


def linear_advice() -> Iterator[Line]:
    X, y = applicants(20_000)
    encoder = make_column_transformer((OneHotEncoder(), list(CATEGORIES)), remainder=StandardScaler())
    model = make_pipeline(encoder, LogisticRegression()).fit(X, y)
    for count, wording, options in CASES:
        advise = partial(dm.nearest, model, X[:count], data=X, **options)
        proved = np.isin(advise().status, ["optimal", "unreachable"]).sum()
        work = f"`nearest`, logistic pipeline, {count:,} mixed rows{wording}"
        own, theirs = timed(advise, 5), timed(partial(model.predict, X[:count]))
        yield Line(work, own, theirs, slower=60, note=f"`predict`; {proved:,} proved")
