"""A form that no engine knows is asked instead, by every verb."""

from dataclasses import replace

import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression

import demarcate as dm
from demarcate._importers import import_model


class NewForm:
    pass


def test_a_new_form_crashes_no_verb():
    X = np.random.default_rng(0).normal(size=(60, 3))
    fitted = LogisticRegression().fit(X, X.sum(axis=1) > 0)
    model = replace(import_model(fitted), form=NewForm())
    for options in ({}, {"features": [0, 1, 2]}, {"features": [0], "threshold": 0.3}):
        found = dm.regions(model, X, **options)
        assert not found.exact and "LogisticRegression" in found.reason
    assert not dm.crossings(model, X[0], -X[0]).exact
    found = dm.nearest(model, X[:2])
    assert set(found.status) == {"bounded"} and "no method to prove" in found.reason
    assert found.distance == pytest.approx(dm.nearest(fitted, X[:2]).distance, rel=0.01)
    with pytest.raises(dm.InputError, match="is no network"):
        dm.cells(model, X)
