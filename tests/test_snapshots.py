"""A result stays as it was made, whatever happens to the model or the rows, and it pickles."""

import pickle

import numpy as np
import pytest
from sklearn.datasets import make_classification
from sklearn.ensemble import GradientBoostingClassifier, HistGradientBoostingClassifier, RandomForestClassifier
from sklearn.linear_model import SGDClassifier
from sklearn.neighbors import KNeighborsClassifier
from sklearn.neural_network import MLPClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.tree import DecisionTreeClassifier

import demarcate as dm

OUTSIDE = np.random.default_rng(0).normal(size=(50, 2)) * 30


def rows():
    return make_classification(120, 3, n_informative=3, n_redundant=0, class_sep=2, random_state=0)


def booster(library, name):
    return lambda: getattr(pytest.importorskip(library), name)(n_estimators=5, n_jobs=1, verbosity=-(library < "x"))


MODELS = {
    "linear": lambda: SGDClassifier(random_state=0),
    "tree": lambda: make_pipeline(StandardScaler(), DecisionTreeClassifier(random_state=0)),
    "forest": lambda: RandomForestClassifier(5, random_state=0),
    "boosting": lambda: GradientBoostingClassifier(n_estimators=5),
    "histogram": lambda: HistGradientBoostingClassifier(max_iter=5),
    "network": lambda: MLPClassifier((4,), max_iter=50, random_state=0),
    "neighbours": lambda: KNeighborsClassifier(),
    "xgboost": booster("xgboost", "XGBClassifier"),
    "lightgbm": booster("lightgbm", "LGBMClassifier"),
}


def said(regions, nearest):
    caption = dm.plot(regions).caption_.get_text()
    return regions.label_at(OUTSIDE).tolist(), caption, repr(nearest), np.asarray(nearest.points).tobytes()


@pytest.mark.parametrize("name", MODELS)
def test_refitting_and_changing_the_rows_change_no_result(name):
    X, y = rows()
    model = MODELS[name]().fit(X, y)
    results = dm.regions(model, X, features=[0, 1], tolerance=0.02), dm.nearest(model, X[:2], time_limit=0.2)
    before = said(*pickle.loads(pickle.dumps(results)))
    X *= -10
    model.fit(X[::-1], y)
    assert said(*results) == before


def test_loading_other_trees_into_xgboost_changes_no_result():
    X, y = rows()
    model, other = MODELS["xgboost"]().fit(X, y), MODELS["xgboost"]().fit(X, 1 - y)
    found = dm.regions(model, X, features=[0, 1])
    before = found.label_at(OUTSIDE)
    model.load_model(other.get_booster().save_raw())
    assert (found.label_at(OUTSIDE) == before).all()


def test_training_a_module_further_changes_no_result():
    torch = pytest.importorskip("torch")
    torch.manual_seed(0)
    module, (X, _) = torch.nn.Sequential(torch.nn.Linear(3, 4), torch.nn.ReLU(), torch.nn.Linear(4, 2)), rows()
    found = dm.regions(module, X, features=[0, 1])
    before = found.label_at(OUTSIDE)
    with torch.no_grad():
        module[2].weight *= -1
    assert (found.label_at(OUTSIDE) == before).all()


def test_a_function_that_changes_is_noticed():
    X, y = rows()
    model = SGDClassifier(random_state=0).fit(X, y)
    found = dm.regions(lambda rows: model.predict(rows), X, features=[0, 1], tolerance=0.02)
    copy, inside, outside = pickle.loads(pickle.dumps(found)), found.label_at([[0, 0]]), found.label_at(OUTSIDE)
    model.fit(X, 1 - y)
    assert found.label_at([[0, 0]]) == inside
    assert (copy.label_at(OUTSIDE) == outside).all()
    for ask in (lambda: found.label_at(OUTSIDE), lambda: dm.plot(found, X, y)):
        with pytest.raises(dm.InputError, match="no longer answer"):
            ask()


def test_every_kind_of_result_pickles():
    X, y = rows()
    network, other = MODELS["network"]().fit(X, y), MODELS["linear"]().fit(X, y)
    view = {"features": [0, 1]}
    for result in (
        dm.cells(network, X, **view),
        dm.compare(network, other, X, **view),
        dm.regions(other, X, features=[0, 1, 2]),
        dm.regions(other, X, threshold=0.5, **view),
        dm.crossings(network, X[0], X[1]),
        dm.Plane.fit(network, X),
    ):
        assert repr(pickle.loads(pickle.dumps(result))) == repr(result)
