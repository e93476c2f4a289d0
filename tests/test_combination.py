import numpy as np
import pytest
import shapely
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import expit
from sklearn.datasets import make_moons
from truth import assert_agrees, assert_exact, assert_tiles

import demarcate as dm

ONE, TWO = dm.Hyperplane([2, -0.5], 0.5), dm.Hyperplane([-0.5, 2], 0)
WINDOW = ((-3, 3), (-3, 3))


def bend(line):
    """How far points stray from their best straight line."""
    return np.linalg.svd(line - line.mean(axis=0))[1][1] / np.sqrt(len(line))


def test_xor_from_three_step_units():
    net = dm.xor()
    assert net.predict([[1, 1], [-1, -1], [1, -1], [-1, 1]]).tolist() == [-1, -1, 1, 1]
    assert_exact(dm.regions(net), net.predict)
    assert len(dm.cells(net)) == 3 and len(dm.crossings(net, [-1, -1], [1, 1])) == 2


def test_positive_weights_and_bias_give_one_class_but_curved_levels():
    net = dm.combine([ONE, TWO], [0.4, 1], 0.5)
    X = np.random.default_rng(0).normal(size=(500, 2)) * 5
    np.testing.assert_allclose(net.output(X), expit(0.4 * expit(ONE.score(X)) + expit(TWO.score(X)) + 0.5))
    assert net.only_class == 1 and (net.output(X) > 0.5).all()
    display = dm.plot(net, bounds=WINDOW, levels=[0.75])
    assert "No boundary anywhere" in display.caption_.get_text().replace("\n", " ")
    curve = display.levels_.get_paths()[0].vertices
    assert bend(curve) > 0.05 and net.output(curve) == pytest.approx(0.75, abs=0.005)


def test_a_larger_weight_turns_the_curve_towards_that_unit():
    angles = []
    for weights in ([1.5, 1], [1.5, 3]):
        result = dm.regions(dm.combine([ONE, TWO], weights, -sum(weights) / 2 - 0.1), bounds=WINDOW)
        curve = shapely.get_coordinates(result.boundaries[-1, 1])
        assert not result.exact and bend(curve) > 0.02
        angles.append(abs(np.linalg.svd(curve - curve.mean(axis=0))[2][1] @ TWO.normal))
    assert angles[1] > angles[0] + 0.2


def test_no_activation_leaves_a_hyperplane():
    net = dm.combine([ONE, dm.combine([ONE, TWO], [1, 1], 0, None)], [2, 3], -1, None)
    assert net.hyperplane == dm.Hyperplane([8.5, 3.5], 1.5)
    assert len(shapely.get_coordinates(dm.regions(net).boundaries[-1, 1])) == 2


@given(st.integers(0, 10**6), st.sampled_from([("step",), ("relu",), ("step", "relu", None), ("tanh", "sigmoid")]))
def test_networks_of_any_shape(seed, activations):
    rng = np.random.default_rng(seed)
    units = [dm.Hyperplane(rng.normal(size=2), rng.normal(), int(rng.choice([-1, 1]))) for _ in range(4)]
    for _ in range(rng.integers(1, 6)):
        chosen = [units[-1], *(units[n] for n in rng.integers(len(units), size=2))]
        units.append(
            dm.combine(
                chosen, rng.integers(-2, 3, 3), rng.integers(-1, 2) / 2, activations[rng.integers(len(activations))]
            )
        )
    result = dm.regions(units[-1], bounds=WINDOW)
    assert result.exact or "tanh" in activations
    assert_tiles(result)
    assert_agrees(result, units[-1].predict, band=1e-9 + 1.5 * result.tolerance)


def test_great_depth_with_shared_units():
    net = ONE
    for _ in range(1500):
        net = dm.combine([net, net], [0.5, 0.5], 0, "relu")
    assert net.output([1, 1]) == ONE.score([1, 1])


def test_fitted_perceptrons_are_units():
    X = np.array([[0, 0], [0, 1], [1, 0], [1, 1]])
    either, both = (dm.Perceptron().fit(X, y) for y in ([0, 1, 1, 1], [0, 0, 0, 1]))
    assert dm.combine([either, both], [1, -1], -0.5, "step").predict(X).tolist() == [-1, 1, 1, -1]


def test_training_goes_on_from_the_given_weights():
    X, y = make_moons(200, noise=0.1, random_state=0)
    X = X * [10, 0.1] + 100
    planes = [
        dm.Hyperplane(np.divide(w, [10, 0.1]), -np.divide(w, [10, 0.1]) @ [105, 100])
        for w in ([1, 2], [-2, 1], [1, -1], [0, 1])
    ]
    start = dm.combine(planes, [1, -1, 0.5, -1], 0, "tanh")
    trained = start.train(X, y)
    assert ((trained.predict(X) > 0) == y).mean() > 0.98 > ((start.predict(X) > 0) == y).mean()
    assert ((trained.train(X, y, max_iter=1).predict(X) > 0) == y).mean() > 0.98


def test_figures():
    net = dm.combine([ONE, TWO], [1.5, 1], -1.3)
    assert "u1, weight 1.5" in [text.get_text() for text in dm.plot_units(net).legend_.get_texts()]
    sweep = dm.plot_sweep(net, 1, [1, 3], bounds=WINDOW)
    assert sweep.regions_[1].polygons[1].area > sweep.regions_[0].polygons[1].area


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: dm.combine([ONE, dm.Hyperplane([1], 0)], [1, 1], 0), "different numbers of features"),
        (lambda: dm.combine([ONE], [1, 1], 0), "1 units and 2 weights"),
        (lambda: dm.combine([], [], 0), "0 units"),
        (lambda: dm.combine([ONE], [np.nan], 0), "finite"),
        (lambda: dm.combine([ONE], [1], 0, "softmax"), "activation"),
        (lambda: dm.combine([dm.Perceptron()], [1], 0), "fitted"),
        (lambda: dm.xor().train([[0, 0], [1, 1]], [0, 1]), "sigmoid"),
    ],
)
def test_bad_input(call, message):
    with pytest.raises(dm.InputError, match=message):
        call()
