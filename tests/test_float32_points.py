"""Points in float32 columns keep their class in any batch, and their bound."""

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import demarcate as dm


@pytest.mark.parametrize("norm", [1, 2, "inf"])
@pytest.mark.parametrize("offset", [0, 100])
def test_a_point_has_its_class_alone_and_in_any_batch(norm, offset):
    rng = np.random.default_rng(0)
    X = (rng.normal(size=(80, 9)) + offset).astype(np.float32)
    model = make_pipeline(StandardScaler(), LogisticRegression()).fit(X, (X - offset) @ rng.normal(size=9) > 0)
    found = dm.nearest(model, X, norm=norm, domain="free")
    assert set(found.status) == {"optimal"} and found.points.dtype == np.float32
    assert (np.concatenate([model.predict(point[None]) for point in found.points]) == found.labels).all()
    assert (model.predict(np.repeat(found.points, 7, axis=0)) == np.repeat(found.labels, 7)).all()


def test_the_bound_allows_for_steps_that_float32_shortens():
    X = pd.DataFrame({"debt": (np.random.default_rng(0).normal(size=60) * 1e9).astype(np.float32)})
    model = make_pipeline(StandardScaler(), LogisticRegression()).fit(X, X.debt > 0)
    found = dm.nearest(model, X, step={"debt": 2e8}, domain="free", scale=1)
    assert (found.lower <= found.distance).all() and (found.lower > (1 - 1e-6) * found.distance).all()
