"""A table with a date and a duration, and a pipeline that turns them into numbers."""

import numpy as np
import pandas as pd
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, StandardScaler


def in_seconds(frame):
    since = frame["when"] - pd.Timestamp("2021-01-01", tz=frame["when"].dt.tz)
    return np.column_stack([since.dt.total_seconds(), frame["wait"].dt.total_seconds(), frame["size"]])


def dated(every="1D", zone=None):
    random, when = np.random.default_rng(0), pd.date_range("2021-01-01", periods=121, freq=every, tz=zone)
    X = pd.DataFrame({"when": when, "wait": (when - when[0])[random.permutation(121)], "size": random.random(121)})
    y = np.where(StandardScaler().fit_transform(in_seconds(X)) @ [2, 1, 0.5] > 0, "late", "early")
    return X, y, make_pipeline(FunctionTransformer(in_seconds), StandardScaler(), LogisticRegression()).fit(X, y)
