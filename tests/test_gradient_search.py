"""The search along gradients, against distances that are known in closed form or proved."""

import numpy as np
import pytest
import torch
from sklearn.neural_network import MLPClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from torch import nn
from truth import blobs

import demarcate as dm
from demarcate._engines.nearest import affine_provers, clock
from demarcate._importers import import_model

RANDOM = np.random.default_rng(0)
WEIGHTS, ROWS = RANDOM.normal(size=(4, 100)), RANDOM.random((3, 100))
FREE = {"domain": "free", "scale": 1, "time_limit": 0.3}


class Bent(nn.Module):
    """It decides as a linear model does, but has no exact form."""

    def __init__(self, finish=lambda scores: scores, classes=4):
        super().__init__()
        self.weights, self.finish = nn.Parameter(torch.tensor(WEIGHTS[:classes])), finish

    def forward(self, x):
        return self.finish(torch.asinh(x @ self.weights.T))


def linear_twin(classes=4):
    twin = nn.Linear(100, classes, bias=False).double()
    twin.weight.data = torch.tensor(WEIGHTS[:classes])
    return twin


@pytest.mark.parametrize(
    "rules",
    [
        {"norm": 2},
        {"norm": 1, "limits": (0, 1)},
        {"norm": "inf", "limits": (0, 1), "fixed": range(50)},
        {"norm": 2, "limits": (0, 1), "target": 3, "increase": range(20)},
    ],
)
def test_it_meets_the_proved_distance(rules):
    found, proved = (dm.nearest(model, ROWS, **FREE, **rules) for model in (Bent(), linear_twin()))
    assert set(proved.status) == {"optimal"} and (found.distance >= proved.lower).all()
    assert found.distance == pytest.approx(proved.distance, rel=0.02)


@pytest.mark.parametrize(("finish", "classes"), [(torch.sigmoid, 1), (lambda z: z.softmax(1), 4)])
def test_saturated_probabilities_still_show_the_way(finish, classes):
    found = dm.nearest(Bent(lambda scores: finish(1e4 * scores), classes), ROWS, norm=2, **FREE)
    assert found.distance == pytest.approx(dm.nearest(linear_twin(classes), ROWS, norm=2, **FREE).distance, rel=0.02)


def test_whole_pixels_few_changes_and_rules():
    rows = np.rint(255 * ROWS)
    found = dm.nearest(
        Bent(), rows, norm=2, limits=(0, 255), whole=range(100), max_changes=12, rules="x1 <= x2", **FREE
    )
    points = np.asarray(found.points)
    assert ((points @ WEIGHTS.T).argmax(1) != (rows @ WEIGHTS.T).argmax(1)).all()
    assert (points == np.rint(points).clip(0, 255)).all() and (points[:, 0] <= points[:, 1]).all()
    assert ((points != rows).sum(axis=1) <= 12).all()


def test_a_module_without_gradients_is_searched_all_the_same():
    found = dm.nearest(Bent(torch.Tensor.detach), ROWS[:1], norm=2, **FREE)
    assert found.status[0] == "bounded" and found.labels[0] != found.original[0]


def test_a_forms_slopes_are_autograds():
    torch.manual_seed(0)
    module = nn.Sequential(nn.Conv2d(1, 2, 3), nn.LeakyReLU(), nn.MaxPool2d(2), nn.Flatten(), nn.Linear(32, 4)).double()
    classifier, weights = import_model(module, rows=ROWS.reshape(3, 1, 10, 10)), RANDOM.normal(size=(3, 4))
    own, torchs = (each.differentiate(ROWS)[1](weights) for each in (classifier.form, classifier))
    np.testing.assert_allclose(own, torchs, atol=1e-12)


@pytest.mark.parametrize("norm", [1, 2, "inf"])
def test_a_network_too_large_for_solvers_gets_a_near_point_and_a_true_bound(norm, monkeypatch):
    X, y = blobs(3, columns=3, spread=4)
    model = make_pipeline(StandardScaler(), MLPClassifier((6, 5), max_iter=80, learning_rate_init=0.02, random_state=0))
    rules = {"domain": "free", "scale": [1, 2, 3], "norm": norm}
    proved = dm.nearest(model.fit(X, y), X[:3], time_limit=30, **rules)
    monkeypatch.setattr(affine_provers, "_PRODUCTS_PER_SECOND", 1.0)
    found = dm.nearest(model, X[:3], time_limit=2, **rules)
    assert set(proved.status) == {"optimal"} and found.distance == pytest.approx(proved.distance, rel=0.03)
    assert (found.lower > 0).all() and (found.lower <= proved.distance).all()


@pytest.mark.parametrize("width", [3, 400])
def test_a_slow_model_is_asked_no_more_than_the_limit_allows(width, monkeypatch):
    """The clock here is the model's own: each row that it is asked about takes a millisecond."""
    asked = [0]

    def ball(rows):
        asked[0] += len(rows)
        return np.linalg.norm(rows, axis=1) > 1

    monkeypatch.setattr(clock.stopwatch, "now", lambda: asked[0] / 1000)
    found = dm.nearest(ball, np.full((2, width), 0.01), domain="free", time_limit=1.5)
    assert set(found.status) == {"bounded"} and 0.6 < asked[0] / 1000 / (2 * 1.5) < 1.2


def test_a_probability_to_reach():
    model, twin = Bent(lambda scores: (3 * scores).sigmoid(), 1), linear_twin(1)
    found = dm.nearest(model, ROWS, norm=2, threshold=0.9, **FREE)
    beyond = np.sinh(np.log(9) / 3) / np.linalg.norm(WEIGHTS[0])
    assert found.distance == pytest.approx(dm.nearest(twin, ROWS, norm=2, **FREE).distance + beyond, rel=0.01)
