"""torch and ONNX networks."""

import copy

import numpy as np
import onnxruntime
import pytest
import torch
from sklearn.datasets import load_digits
from torch import nn
from truth import assert_agrees, assert_exact, blobs
from zoo import onnx_predict, torch_mlp, torch_predict, torch_to_onnx, trained

import demarcate as dm

IMAGES, DIGITS = load_digits().images[:200, None] / 16, load_digits().target[:200]


class Residual(nn.Module):
    def __init__(self):
        super().__init__()
        self.first, self.second = (
            nn.Conv2d(1, 2, 3, stride=2, padding=1),
            nn.Conv2d(2, 2, 3, padding=2, dilation=2, groups=2),
        )
        self.norm, self.act, self.head = nn.BatchNorm2d(2), nn.ReLU(inplace=True), nn.Linear(10, 10)

    def forward(self, x):
        x = self.act(self.first((x - 0.5) / 2))
        inner = self.norm(self.second(x))
        inner += x
        x = self.act(inner)
        pooled = nn.functional.avg_pool2d(x, 2).view(x.size(0), -1)
        return self.head(torch.cat([pooled, x.mean((2, 3))], dim=1)).log_softmax(dim=1)


CONVOLUTIONAL = {
    "residual": Residual,
    "max pool": lambda: nn.Sequential(nn.Conv2d(1, 2, 3), nn.ReLU(), nn.MaxPool2d(2), nn.Flatten(), nn.Linear(18, 10)),
    "padded pools": lambda: nn.Sequential(
        nn.AvgPool2d(3, 1, 1, count_include_pad=False),
        nn.Conv2d(1, 2, 2, stride=2, bias=False),
        nn.ReLU6(),
        nn.MaxPool2d(3, 2, 1, ceil_mode=True),
        nn.Flatten(),
        nn.Linear(18, 10),
        nn.Softmax(dim=1),
    ),
}


@pytest.mark.parametrize("name", CONVOLUTIONAL)
def test_convolutional_networks_on_images(name):
    torch.manual_seed(0)
    module = trained(CONVOLUTIONAL[name](), IMAGES, DIGITS)
    plane = dm.Plane.through(*(4 * IMAGES[:3] - 1))
    result = dm.regions(module, torch.tensor(IMAGES), plane=plane)
    assert len(result.polygons) > 1 and result.to_input([[0, 0]]).shape == (1, 1, 8, 8)
    assert_exact(result, torch_predict(module), 1e-5)
    proto = torch_to_onnx(module, IMAGES[:2], input_names=["x"], dynamic_axes={"x": {0: "rows"}})
    assert_exact(dm.regions(proto, IMAGES, plane=plane), onnx_predict(proto, 0), 1e-5)


def test_a_module_in_training_mode_is_left_unchanged():
    X, y = blobs(3)
    module = torch_mlp(X, y).train()
    module[3].eval()
    before = copy.deepcopy(module)
    result = dm.plot(module, X, y, cells=True, shading="score").regions_
    assert [each.training for each in module.modules()] == [each.training for each in before.modules()]
    assert all(torch.equal(module.state_dict()[key], value) for key, value in before.state_dict().items())
    assert_exact(result, torch_predict(before.eval()), 1e-5)


def test_endings_hooks_and_no_rows():
    X, y = blobs(2)
    module = torch_mlp(X, y)
    squashed = nn.Sequential(module, nn.Sigmoid(), nn.Flatten(0))
    assert_exact(dm.regions(squashed, bounds=((-5, 5), (-5, 9))), torch_predict(squashed, 0.5), 1e-5)
    assert_exact(dm.regions(module, X, output="probability"), torch_predict(module, 0.5), 1e-5)
    module[0].register_forward_hook(lambda layer, inputs, output: 1 - output)
    assert_exact(dm.regions(module, X), torch_predict(module), 1e-5)


class Branching(nn.Linear):
    def forward(self, x):
        return super().forward(x if x.abs().max() < 1e6 else -x)


@pytest.mark.parametrize(
    ("layer", "words"), [(nn.GELU(), "gelu"), (nn.Sigmoid(), "sigmoid"), (Branching(6, 6), "branches")]
)
def test_anything_else_is_traced_and_named(layer, words):
    X, y = blobs(2)
    torch.manual_seed(0)
    module = trained(nn.Sequential(nn.Linear(2, 6), layer, nn.Linear(6, 1)), X, y)
    result = dm.regions(module, X)
    assert not result.exact and words in result.reason
    assert_agrees(result, torch_predict(module), band=1.5 * result.tolerance)


def test_onnx_sessions_fixed_batches_and_unknown_operators():
    X, y = blobs(3)
    module = torch_mlp(X, y)
    session = onnxruntime.InferenceSession(torch_to_onnx(module, X[:3]).SerializeToString())
    assert_exact(dm.regions(session, X), torch_predict(module), 1e-5)
    curved = torch_to_onnx(nn.Sequential(nn.Tanh(), module), X[:64])
    assert "Tanh" in dm.regions(curved, X, tolerance=0.02).reason


def test_a_function_may_return_tensors():
    result = dm.regions(lambda rows: torch.tensor(rows, requires_grad=True) * 2, bounds=((0, 1), (0, 1)))
    assert np.isclose(result.polygons[0].area, 0.5, atol=1e-3)
