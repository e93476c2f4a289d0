"""A switch in a one-hot group reads as one change."""

import numpy as np
import pandas as pd
import pytest
from sklearn.tree import DecisionTreeClassifier

import demarcate as dm


def fitted(names, dtype=int, levels=3):
    """A model that wants the third column, and rows with each column in turn, or with none for a fourth level."""
    X = pd.DataFrame(np.eye(levels, 3)[np.arange(60) % levels], columns=names).astype(dtype)
    return DecisionTreeClassifier().fit(X, np.where(X.iloc[:, 2], "good", "bad")), X


@pytest.mark.parametrize("dtype", [int, bool, float])
@pytest.mark.parametrize(
    ("names", "change"),
    [
        (["job_none", "job_part", "job_full"], "job none → full"),
        (
            ["cat__home_town=New York", "cat__home_town=Ely", "cat__home_town=New Delhi"],
            "cat__home_town New York → New Delhi",
        ),
        (["red", "green", "blue"], "one-hot group red → blue"),
        (["job_", "job_part", "job_full"], "one-hot group job_ → job_full"),
    ],
)
def test_a_switch_is_one_change(names, change, dtype):
    model, X = fitted(names, dtype)
    found = dm.nearest(model, X[:1], data=X)
    assert found.describe() == found.describe(most=1) == f"{change} turns bad into good"
    assert found.changes() == {names[0]: (1, 0), names[2]: (0, 1)}


def test_a_row_with_none_of_the_group_changes_one_column():
    model, X = fitted(["job_none", "job_part", "job_full"], levels=4)
    assert dm.nearest(model, X[3:4], data=X).named_changes() == [("job_full", "0 → 1")]


def test_a_finding_names_the_switch():
    model, X = fitted(["job_none", "job_part", "job_full"])
    assert dm.flips(model, X, list(X)).to_frame()["change"][:2].tolist() == ["job none → full", "job part → full"]
