"""Keras models, as they are."""

import pickle

import keras
import numpy as np
import pytest
from keras import layers
from truth import assert_agrees, assert_exact, blobs
from zoo_others import from_keras, keras_predict

import demarcate as dm
from demarcate._importers import import_model

X, Y = blobs(2, columns=3)


def functional(*stages):
    """With random weights and statistics, since Keras starts many of them at zero or one."""
    value = start = keras.Input((3,))
    for stage in stages:
        value = stage(value)
    model, random = keras.Model(start, value), np.random.default_rng(0)
    model.set_weights([random.uniform(0.2 if "variance" in each.name else -1, 1, each.shape) for each in model.weights])
    return model


def branches(x):
    shared = layers.Dense(3, "leaky_relu")
    once, twice = shared(x), shared(shared(x))
    merges = (layers.Add, layers.Subtract, layers.Average, layers.Maximum, layers.Minimum)
    return layers.Concatenate()([*(merge()([once, twice]) for merge in merges), 1 - keras.ops.relu(x + once) * 2])


STAGES = {
    "branches": lambda: [branches],
    "nested": lambda: [keras.Sequential([layers.Dense(4, "relu6", use_bias=False), layers.GaussianNoise(1)])],
    "units": lambda: [layers.ReLU(2.0, 0.1), layers.Dense(5), layers.PReLU(), layers.Dense(5), layers.LeakyReLU()],
    "scaling": lambda: [
        layers.Rescaling([1, 2, 3], 0.5),
        layers.Normalization(mean=[1, 0, 2], variance=[4, 1, 9], invert=True),
    ],
    "shapes": lambda: [
        layers.Dense(6),
        layers.Reshape((2, -1)),
        layers.BatchNormalization(1),
        layers.Dense(2, "hard_tanh"),
        layers.Flatten(),
    ],
}


@pytest.mark.parametrize("name", STAGES)
def test_the_form_gives_the_models_own_scores(name):
    model = functional(*STAGES[name](), layers.Dense(3))
    scores = import_model(model).form.scores_of(X)
    np.testing.assert_allclose(scores, model.predict(X, verbose=0), rtol=1e-4, atol=1e-4)


class Doubling(layers.Dense):
    def call(self, x):
        return 2 * super().call(x)


@pytest.mark.parametrize(
    ("stage", "words"),
    [
        (lambda x: layers.Dense(4, "gelu")(x), "gelu"),
        (lambda x: layers.Dense(4, "sigmoid")(x), "sigmoid"),
        (lambda x: layers.Dense(4, lambda z: z * z)(x), "your own"),
        (lambda x: layers.ReLU(threshold=1)(x), "threshold"),
        (lambda x: Doubling(4)(x), "Doubling"),
    ],
)
def test_anything_else_is_traced_with_no_need_to_name_the_output(stage, words):
    model = functional(stage, layers.Dense(1, "sigmoid"))
    found = dm.regions(model, X, features=[0, 1], tolerance=0.01)
    assert words in found.reason
    assert_agrees(found, keras_predict(model), band=1.5 * found.tolerance)


def test_a_threshold_a_snapshot_and_a_pickle():
    model = from_keras(X, Y)[0]
    found = dm.regions(model, X, features=[0, 1], threshold=0.8)
    assert_exact(found, keras_predict(model, 0.8), 1e-5)
    outside = np.random.default_rng(0).normal(scale=40, size=(50, 2))
    before = found.label_at(outside)
    model.layers[-1].set_weights([-each for each in model.layers[-1].get_weights()])
    assert len(set(before)) == 2
    assert np.array_equal(found.label_at(outside), before)
    assert np.array_equal(pickle.loads(pickle.dumps(found)).label_at(outside), before)
