"""What a probability to reach adds to the time of `nearest`."""

from collections.abc import Iterator
from functools import partial

import numpy as np
from harness import Line, duration, timed
from samples import data, fitted

import demarcate as dm

CASES = (("logistic", "breast cancer"), ("XGBoost 100×4", "5,000×10"), ("logistic", "wine"), ("XGBoost", "wine"))


def thresholds() -> Iterator[Line]:
    for name, table in CASES:
        X = data(table)[0]
        job = partial(dm.nearest, fitted(name, table), X[:: len(X) // 20][:20], data=X, norm=1, time_limit=2)
        proved = np.isin(job(threshold=0.8).status, ["optimal", "unreachable"]).sum()
        ours, plain = timed(partial(job, threshold=0.8), 3, warm=False), timed(job, 3)
        note = f"{proved} proved; {duration(plain)} without a threshold"
        yield Line(f"`threshold=0.8`, {name}, {table}, 20 rows", ours, None, note=note)
