"""Large ensembles: how memory grows with their nodes, and the trees that stand in for `predict`."""

import tracemalloc

import lightgbm
import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import make_classification
from sklearn.ensemble import HistGradientBoostingClassifier, RandomForestClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder

import demarcate as dm
from demarcate._api.modelled import apply_model
from demarcate._engines import limits, stand_in
from demarcate._engines.block_scoring import scores_in_blocks
from demarcate._engines.nearest.trees import search
from demarcate._engines.review import trees as review
from demarcate._forms.trees import Trees
from demarcate._importers import import_model

BYTES_PER_NODE = 80
"""What scikit-learn itself keeps, for two classes."""


def peak_of(job):
    tracemalloc.start()
    try:
        job()
        return tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()


def growth_per_node(forests, job):
    job(forests[0])  # loads the code
    few, many = (peak_of(lambda model=model: job(model)) for model in forests)
    members = [getattr(model, "steps", [[model]])[-1][-1].estimators_ for model in forests]
    return (many - few) / np.diff([sum(tree.tree_.node_count for tree in own) for own in members]).item()


@pytest.fixture
def little_room(monkeypatch):
    for name in ("_FIRST_ROOM", "_LEAST_ROOM_ALLOWED", "_MOST_ROOM_ALLOWED"):
        monkeypatch.setattr(search, name, 2000)


@pytest.mark.usefixtures("little_room")
def test_nearest_needs_less_for_each_node_than_half_as_much_again_as_the_forest():
    X, y = make_classification(3000, 10, flip_y=0.5, random_state=0)
    forests = [RandomForestClassifier(count, random_state=0).fit(X, y) for count in (30, 90)]
    growth = growth_per_node(forests, lambda model: dm.nearest(model, X[:1], limits={0: (X[0, 0], 9)}, movable=[0]))
    assert growth < 1.5 * BYTES_PER_NODE


@pytest.mark.usefixtures("little_room")
def test_memory_does_not_grow_with_nodes_times_categories():
    generator = np.random.default_rng(0)
    X = pd.DataFrame({name: generator.integers(60, size=1500).astype(str) for name in "ab"})
    y = generator.integers(2, size=len(X))
    forests = [
        make_pipeline(OneHotEncoder(), RandomForestClassifier(count, random_state=0)).fit(X, y) for count in (20, 60)
    ]
    assert growth_per_node(forests, lambda model: dm.nearest(model, X[:1], movable=["a"])) < 1.5 * BYTES_PER_NODE


def test_a_workspace_that_starts_small_grows_to_the_same_answers(monkeypatch):
    X, y = make_classification(300, 5, random_state=0)
    model = RandomForestClassifier(10, random_state=0).fit(X, y)
    expected = dm.nearest(model, X[:10], time_limit=600)
    monkeypatch.setattr(search, "_FIRST_ROOM", 4)
    found = dm.nearest(model, X[:10], time_limit=600)
    assert set(found.status) == {"optimal"}
    assert found.distance == pytest.approx(expected.distance)


def test_a_large_forest_is_searched_for_a_witness_before_its_twin_is_built(monkeypatch):
    X, y = make_classification(300, 5, flip_y=0.2, random_state=0)
    model = RandomForestClassifier(10, random_state=0).fit(X, y)
    rows = X[~np.asarray(dm.flips(model, X, 0).rows)][:40]
    monkeypatch.setattr(review, "_MANY_NODES", 0)
    monkeypatch.setattr(review, "TwinTrees", None)
    finding = dm.flips(model, rows, 0, time_limit=600)
    assert not np.any(finding.rows)
    assert len(set(model.predict(finding.witness))) == 2


def test_a_link_too_large_for_its_type_is_still_damage():
    fields = {"threshold": np.zeros(3), "gap_goes_left": np.zeros(3, bool), "values": np.zeros((3, 1))}
    fields |= {"feature": np.array([0, -1, -1]), "first_class": np.array([1]), "base": np.zeros(2)}
    with pytest.raises(dm.InputError, match="out of range"):
        Trees.from_local([3], np.array([2**32 + 1, -1, -1]), np.array([2, -1, -1]), **fields).check(1)


def awkward_rows(seed, count=700):
    """Codes in the first column, and gaps and zeros anywhere."""
    generator = np.random.default_rng(seed)
    X = np.c_[generator.integers(12, size=count), generator.normal(size=(count, 3)).round(1)]
    y = (X[:, 0] * 5 + (X[:, 1] > X[:, 2]) + (generator.random(count) < 0.1)) % 3
    return np.where(generator.random(X.shape) < 0.05, np.nan, X), y.astype(int)


def light(**settings):
    return lightgbm.LGBMClassifier(**{"n_estimators": 15, "verbose": -1, "n_jobs": 1, **settings})


@pytest.mark.parametrize(
    ("model", "fitting"),
    [
        (RandomForestClassifier(4, random_state=0), {}),
        (HistGradientBoostingClassifier(max_iter=10, categorical_features=[0]), {}),
        (light(), {"categorical_feature": [0]}),
        (light(zero_as_missing=True), {"categorical_feature": [0]}),
    ],
)
def test_a_stand_in_decides_as_predict_does(model, fitting, monkeypatch):
    monkeypatch.setattr(stand_in, "_FEWEST_NODES", 0)
    model.fit(*awkward_rows(0), **fitting)
    X = awkward_rows(1, 4200)[0]
    modelled = apply_model(model, X)
    form, inputs = modelled.classifier.form, modelled.predictor.inputs(modelled.table.values)
    assert scores_in_blocks(form, inputs) == pytest.approx(form.scores_of(inputs))
    quick = stand_in.stand_in(modelled.predictor, modelled.table.values)
    assert quick is not modelled.predictor
    assert (quick.codes(modelled.table.values) == model.predict(X)).all()


def test_trees_that_disagree_with_predict_do_not_stand_in(monkeypatch):
    monkeypatch.setattr(stand_in, "_FEWEST_NODES", 0)
    X, y = make_classification(200, 4, random_state=0)
    classifier = import_model(light().fit(X, y))
    classifier.form.values[:] *= -1
    predictor = apply_model(classifier, X).predictor
    assert stand_in.stand_in(predictor, X) is predictor


def test_a_default_view_is_the_same_with_a_stand_in_and_asks_the_model_little(monkeypatch):
    X, y = make_classification(1000, 12, n_informative=10, random_state=0)
    model, asked, predict = light().fit(X, y), [], lightgbm.Booster.predict
    monkeypatch.setattr(limits, "_DEFAULT_MAP_SECONDS", 0)
    expected = dm.regions(model, X)
    monkeypatch.setattr(stand_in, "_FEWEST_NODES", 0)
    monkeypatch.setattr(
        lightgbm.Booster, "predict", lambda self, rows, **how: asked.append(len(rows)) or predict(self, rows, **how)
    )
    found = dm.regions(model, X)
    assert 0 < sum(asked) < len(X)
    assert not found.exact
    assert all(found.polygons[label].equals_exact(expected.polygons[label], 0) for label in (0, 1))
    assert found.fidelity == np.mean(found.label_at(found.project(X)) == model.predict(X))
