"""A slice of the generated situations, and proof that their checks can fail."""

from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from situations.oracle import FalseClaim, check_nearest
from situations.questions import PER_MODEL, Situation
from situations.rules import Between, OtherRoute, Rules, Steps
from situations.runs import run
from situations.tables import Column, Table
from sklearn.tree import DecisionTreeClassifier

import demarcate as dm

TABLE = Table((Column("income", "float"), Column("town", "text", categories=("York", "Hull", "Ely"))), "pandas", (0, 1))


@pytest.mark.parametrize("model", range(40))
def test_no_claim_is_false(model):
    outcomes = {outcome for _, outcome in run(range(model * PER_MODEL, model * PER_MODEL + 4))}
    assert not outcomes & {"false claims", "raw errors", "refusals"}


@pytest.mark.parametrize(
    "seed", [18933, 1870], ids=["a rule holds for the number as float32 stores it", "a float32 column in small units"]
)
def test_situations_that_once_failed(seed):
    Situation(seed).check()


@pytest.mark.parametrize("start", np.float32([1.0982181, 0.765836179, 0.1, 0.3]))
def test_steps_in_a_float32_column_stop_at_the_first_that_flips(start):
    result = dm.nearest(dm.Hyperplane([1, 0], 2), np.float32([[start, 0]]), step={0: 1}, fixed=[1])
    assert result.status[0] == "optimal" and result.distance[0] == pytest.approx(np.ceil(start + 2))


@pytest.mark.parametrize("groups", [None, [["job_a", "job_b", "job_c"]]])
@pytest.mark.parametrize("scale", ["std", "mad"])
def test_a_one_hot_switch_costs_one_in_measured_units(scale, groups):
    X = pd.DataFrame(np.eye(3, dtype=int)[np.arange(60) % 3], columns=["job_a", "job_b", "job_c"])
    model = DecisionTreeClassifier().fit(X, X.job_c)
    assert dm.nearest(model, X[:1], data=X, scale=scale, one_hot=groups).distance[0] == 1


def check(income=3.0, town=0, status="optimal", original="bad", printed="3", town_cost=5, rules=()):
    """An answer for (0, York), where the class is good from an income of 3, and in Hull."""
    user = SimpleNamespace(table=TABLE, training=np.array([[0.0, 0], [5, 1]]), units=np.ones(2), slanted=False)
    user.predict = lambda matrix: np.where((matrix[:, 0] >= 3) | (matrix[:, 1] == 1), "good", "bad")
    found = status != "unreachable"
    result = SimpleNamespace(status=[status], original=[original], labels=["good" if found else None])
    result.points = TABLE.build(np.array([[income, town] if found else [np.nan, np.nan]]))
    result.distance = result.lower = [income if found else np.inf]
    result.describe = lambda row, most=None: f"income 0 → {printed} turns bad into good"
    rules = Rules(1, "list", np.array([1, 1 / town_cost]), np.array([False, True]), None, list(rules))
    check_nearest(np.random.default_rng(0), user, [rules], np.zeros((1, 2)), result)


def test_a_true_answer_passes():
    check()


@pytest.mark.parametrize(
    ("answer", "kind"),
    [
        ({"income": 3.02}, "false optimal"),
        ({"town_cost": 2}, "false optimal"),
        ({"status": "unreachable"}, "false unreachable"),
        ({"income": 2.9}, "wrong class"),
        ({"original": "good"}, "wrong class"),
        ({"town": 1}, "wrong distance"),
        ({"printed": "2.999"}, "false sentence"),
        ({"rules": [Between(0, 0, 2)]}, "illegal point"),
        ({"rules": [Steps(0, 2)]}, "illegal point"),
        ({"rules": [OtherRoute([0])]}, "illegal point"),
        ({"income": 6.0, "printed": "6", "rules": [Steps(0, 2)], "town_cost": 9}, "false optimal"),
        ({"rules": [Between(0, 0, 3.5)], "printed": "4"}, "illegal sentence"),
    ],
)
def test_a_false_answer_is_caught(answer, kind):
    with pytest.raises(FalseClaim, match=kind):
        check(**answer)
