"""A torch model, seen from an inner layer."""

import pickle

import numpy as np
import pytest
import torch
from sklearn.linear_model import LogisticRegression
from torch import nn
from truth import assert_exact, blobs
from zoo import torch_predict, trained

import demarcate as dm

X, Y = blobs(3, columns=4)


class Net(nn.Module):
    def __init__(self, skip=False):
        super().__init__()
        torch.manual_seed(0)
        self.skip, self.unit, self.spare = skip, nn.ReLU(), nn.ReLU()
        self.body = nn.Sequential(nn.Linear(4, 8), nn.GELU(), nn.Linear(8, 2))
        self.head = nn.Sequential(nn.ReLU(inplace=True), nn.Linear(2, 5), nn.ReLU(), nn.Linear(5, 3))

    def forward(self, x):
        inner = self.body(self.unit(self.unit(x + 9))).view(x.size(0), -1)
        return self.head(inner + x[:, :2] if self.skip else inner)


def test_the_rest_is_exact_behind_a_curved_front():
    model = trained(Net(), X, Y)
    found = pickle.loads(pickle.dumps(dm.regions(model, X, layer="body")))
    inner = model.body(torch.tensor(X + 9, dtype=torch.float32).relu()).detach().numpy()
    assert_exact(found, torch_predict(model.head), 1e-5)
    np.testing.assert_allclose(found.project(X), inner, rtol=1e-5, atol=1e-5)
    assert found.fidelity == 1 and not model.body._forward_hooks
    assert "gelu" in dm.regions(model, X, layer="body.0", features=[0, 1], tolerance=0.05).reason
    assert "layer 'body'" in dm.plot(found, X[:20], Y[:20]).caption_.get_text()


def test_tokens_and_an_output_with_several_axes():
    torch.manual_seed(0)
    model = nn.Sequential(nn.Embedding(9, 3), nn.Flatten(), nn.Linear(6, 2))
    tokens = torch.randint(9, (40, 2))
    found = dm.plot(model, tokens, layer="0", features=[0, 4]).regions_
    assert found.to_input([[0, 0]]).shape == (1, 2, 3)
    assert_exact(found, torch_predict(model[1:]), 1e-5)


@pytest.mark.parametrize(
    ("model", "layer", "words"),
    [
        (Net(skip=True), "body", "skip connection"),
        (Net(), "unit", "runs 2 times"),
        (Net(), "spare", "runs 0 times"),
        (Net(), "neck", "no layer 'neck'.*'body.0'"),
        (LogisticRegression(), "body", "torch model"),
    ],
)
def test_layers_that_cannot_serve(model, layer, words):
    with pytest.raises(dm.InputError, match=words):
        dm.regions(model, X, layer=layer)
