"""torch modules whose forward pass writes in place, or does something else that one pass could hide."""

import pickle

import numpy as np
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st
from torch import nn
from torch.nn import functional

import demarcate as dm
from demarcate._forms.classifier import BlackBox
from demarcate._importers import import_model

ROWS = np.random.default_rng(0).normal(scale=3, size=(300, 4))


class Net(nn.Module):
    def __init__(self, prepare=torch.clone, finish=torch.clone, outputs=3):
        super().__init__()
        torch.manual_seed(0)
        self.prepare, self.finish = prepare, finish
        self.layers = nn.Sequential(nn.Linear(4, 6), nn.ReLU(), nn.Linear(6, outputs))

    def forward(self, x):
        return self.finish(self.layers(self.prepare(x)))


def outputs_of(module, rows=ROWS):
    return module(torch.tensor(rows, dtype=torch.float32)).detach().numpy()


def assert_same_scores(module, truth=None):
    form = import_model(module, rows=ROWS).form
    assert not isinstance(form, BlackBox), form.reason
    np.testing.assert_allclose(form.scores_of(ROWS), outputs_of(truth or module), rtol=1e-4, atol=1e-3)


def scale_a_column(x):
    x[:, 0] *= 3


def assign_a_column(x):
    x[:, 1] = x[:, 2] - 2 * x[:, 0]


def assign_numbers(x):
    x[:, 0] = 5
    x[:, 2:3] = torch.tensor([-1.0])


def assign_by_list(x):
    x[:, [0, 3]] = x[:, [3, 1]] + 1


def through_an_earlier_view(x):
    view = x[:, :2]
    x.mul_(2)
    x[:, 2:] += view


def into_out(x):
    torch.add(x[:, 0], x[:, 1], alpha=2, out=x[:, 3])


def by_way_of_a_blank(x):
    blank = torch.empty_like(x)
    blank[:, :2], blank[:, 2:] = x[:, 2:], x[:, :2].relu()
    x.copy_(blank)


def by_way_of_zeros(x):
    total = torch.zeros(len(x), 4)
    total[:, 1:] += x[:, :3]
    torch.neg(total, out=(resized := torch.empty(0)))
    x.add_(resized)


WRITES = [
    scale_a_column,
    assign_a_column,
    assign_numbers,
    assign_by_list,
    through_an_earlier_view,
    into_out,
    by_way_of_a_blank,
    by_way_of_zeros,
    lambda x: x.view(-1, 2, 2).transpose(1, 2)[:, 0].relu_(),
    lambda x: x.chunk(2, dim=1)[1].clamp_(-1, 1),
    lambda x: x.unbind(1)[2].zero_(),
    lambda x: x.detach().sub_(1),
    lambda x: x.data.mul_(-1),
    lambda x: x.t()[1].neg_(),
    lambda x: x.masked_fill_(torch.tensor([True, False, False, True]), 2),
    lambda x: x.copy_(x[:, :1].clone()),
    lambda x: x.unsqueeze_(1).squeeze_(1).mul_(2),
    lambda x: x.clone().mul_(7),
    lambda x: x.copy_(torch.stack([x.sum(1), x.amax(1), x.min(1)[0], torch.maximum(x[:, 0], x[:, 1])], 1)),
]


def written(*writes):
    def prepare(x):
        x = x.clone()
        for write in writes:
            write(x)
        return x

    return Net(prepare)


@pytest.mark.parametrize("write", WRITES)
def test_a_write_is_modelled(write):
    assert_same_scores(written(write))


@settings(max_examples=25, deadline=None, derandomize=True)
@given(st.lists(st.sampled_from(WRITES), min_size=2, max_size=5))
def test_any_run_of_writes_is_modelled(writes):
    assert_same_scores(written(*writes))


def test_the_distance_after_a_write_to_a_slice():
    module = nn.Linear(2, 2)
    module.load_state_dict({"weight": torch.tensor([[0, 0], [1, 0.2]]), "bias": torch.tensor([0, -4.0])})
    module.register_forward_pre_hook(lambda _, inputs: scale_a_column(inputs[0]))
    found = dm.nearest(module, [[0.0, 0.0]])
    assert found.status[0] == "optimal" and found.distance[0] == pytest.approx(4 / np.hypot(3, 0.2), rel=1e-4)


def test_hooks_that_write_or_only_look():
    module = Net()
    module.layers[0].register_forward_hook(lambda _, inputs, output: assign_a_column(output))
    assert_same_scores(module)
    lone = Net(torch.tanh, outputs=1)
    lone.register_forward_hook(lambda _, inputs, output: (output.sigmoid(), None)[1])
    assert np.array_equal(import_model(lone, rows=ROWS).codes(ROWS), outputs_of(lone)[:, 0] > 0)


def test_inference_mode():
    module = written(scale_a_column)
    with torch.inference_mode():
        assert_same_scores(module)


class Counting(Net):
    def __init__(self):
        super().__init__()
        self.register_buffer("calls", torch.zeros(1))

    def forward(self, x):
        return super().forward(x + self.calls.add_(1))


@pytest.mark.parametrize(
    ("module", "words"),
    [
        (written(lambda x: x[:, 0].tanh_()), "tanh"),
        (written(lambda x: x[:, 0].sigmoid_()), "sigmoid"),
        (written(lambda x: x.masked_fill_(x > 9, 0)), "gt"),
        (written(lambda x: x.numpy().clip(-9, 9, out=x.numpy())), "out of torch"),
        (written(lambda x: x.view(torch.int32).bitwise_and_(-4096)), "another type"),
        (Net(lambda x: x if max(x[0].tolist()) < 9 else -x), "out of torch"),
        (Net(lambda x: -x if len(x[x > 9]) else x), "branches"),
        (Net(lambda x: x + torch.randn(4)), "random"),
        (Net(functional.dropout), "random"),
        (Net(lambda x: x - x.mean(0)), "rows of a batch"),
        (Net(lambda x: x.half().float()), "float16"),
        (Net(finish=lambda z: z.softmax(0)), "one row's classes"),
        (Net(finish=lambda z: z.softmax(1)[:, :2]), "one row's classes"),
        (Net(finish=lambda z: z + torch.tensor([0, 0, -torch.inf])), "not finite"),
        (Net(finish=torch.sigmoid), "several sigmoids"),
        (Counting(), "own state"),
    ],
)
def test_what_cannot_be_modelled_is_named(module, words):
    assert words in import_model(module, rows=ROWS).form.reason


@pytest.mark.parametrize(
    ("finish", "outputs"),
    [
        (lambda z: z.softmax(1)[:, 1], 2),
        (lambda z: z.softmax(1).flip(1), 3),
        (lambda z: torch.cat([1 - z.sigmoid(), z.sigmoid()], 1), 1),
        (lambda z: z.t().log_softmax(0).t(), 3),
    ],
)
def test_endings_that_rounding_leaves_alone_stay_exact(finish, outputs):
    middle = np.median(outputs_of(Net(outputs=outputs)), axis=0)
    module = Net(finish=lambda z: finish(100 * (z - z.new_tensor(middle))), outputs=outputs)
    shares = outputs_of(module)
    truth = shares > 0.5 if shares.ndim == 1 else shares.argmax(1)
    assert len(set(truth)) > 1
    assert np.array_equal(import_model(module, rows=ROWS).form.scores_of(ROWS).argmax(1), truth)


def test_saturated_heads_give_no_false_proof():
    module = nn.Sequential(nn.Linear(1, 2), nn.Sigmoid())
    module[0].load_state_dict({"weight": torch.ones(2, 1), "bias": torch.tensor([0.0, 1.0])})
    assert outputs_of(module, [[0.0], [20.0]]).argmax(1).tolist() == [1, 0]
    found = dm.nearest(module, [[0.0]])
    assert found.status[0] == "bounded" and outputs_of(module, found.points).argmax() == 0


def flatten_by_size(x):
    return x.view(x.size(0), 2, 2).transpose(1, 2).reshape(x.size(0), 4)


@pytest.mark.parametrize("rows", [1, 5, None])
def test_exported_programs_with_any_batch(rows, tmp_path):
    module = Net(flatten_by_size)
    free = None if rows else ({0: torch.export.Dim("rows", max=64)},)
    torch.export.save(
        torch.export.export(module, (torch.zeros(rows or 3, 4),), dynamic_shapes=free), tmp_path / "m.pt2"
    )
    loaded = dm.load(tmp_path / "m.pt2", trust=True)
    assert_same_scores(loaded, module)
    found = pickle.loads(pickle.dumps(dm.regions(loaded, ROWS[:299], features=(0, 1))))
    assert found.exact
    points = ROWS[:7, :2]
    assert np.array_equal(found.label_at(points), outputs_of(module, found.to_input(points).numpy()).argmax(1))


@pytest.mark.filterwarnings("ignore:.*torch.jit.*")
@pytest.mark.parametrize("scripted", [False, True])
def test_results_pickle(scripted):
    module = Net().layers
    model = torch.jit.script(module) if scripted else module
    assert_same_scores(model, module)
    found = pickle.loads(pickle.dumps(dm.regions(model, ROWS, features=(0, 1))))
    assert np.array_equal(
        found.label_at(ROWS[:, :2]), outputs_of(module, found.to_input(ROWS[:, :2]).numpy()).argmax(1)
    )
    assert pickle.loads(pickle.dumps(dm.nearest(model, ROWS[:1]))).distance[0] > 0
