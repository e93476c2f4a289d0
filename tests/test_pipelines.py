"""scikit-learn's pipelines, thresholds and subclasses."""

import pickle

import numpy as np
import pytest
from sklearn import ensemble, linear_model, preprocessing, tree
from sklearn.base import clone
from sklearn.cluster import KMeans
from sklearn.compose import make_column_transformer
from sklearn.decomposition import PCA
from sklearn.feature_selection import SelectKBest
from sklearn.frozen import FrozenEstimator
from sklearn.impute import KNNImputer, SimpleImputer
from sklearn.model_selection import FixedThresholdClassifier, GridSearchCV, TunedThresholdClassifierCV
from sklearn.multiclass import OneVsOneClassifier
from sklearn.pipeline import Pipeline, make_pipeline, make_union
from truth import assert_agrees, assert_exact, assert_tiles, beside_cuts, blobs, mixed_pipeline, penguins
from zoo import ESTIMATORS

import demarcate as dm


@pytest.mark.parametrize(
    "step",
    [
        preprocessing.StandardScaler(),
        preprocessing.RobustScaler(),
        preprocessing.MaxAbsScaler(),
        preprocessing.MinMaxScaler(clip=True),
        preprocessing.PowerTransformer(),
        preprocessing.QuantileTransformer(n_quantiles=20),
        preprocessing.KBinsDiscretizer(encode="ordinal", strategy="uniform"),
        preprocessing.FunctionTransformer(np.arcsinh),
        SelectKBest(k=2),
        KNNImputer(),
        make_union(preprocessing.StandardScaler(), preprocessing.MinMaxScaler()),
    ],
    ids=lambda step: type(step).__name__,
)
def test_tree_cuts_are_true_switching_points_through_a_transformer(step):
    X, y = blobs(3, columns=3, spread=5)
    model = make_pipeline(step, ensemble.RandomForestClassifier(5, random_state=0)).fit(X, y)
    result = dm.regions(model, X, features=[0, 1])
    assert_exact(result, model.predict, band=0)
    assert_agrees(result, model.predict, beside_cuts(result))


def test_every_threshold_of_a_forest():
    X, y = blobs(3, spread=5)
    model = ensemble.RandomForestClassifier(6, random_state=0).fit(X, y)
    result = dm.regions(model, X)
    points = []
    for member in model.estimators_:
        for feature, threshold in zip(member.tree_.feature, member.tree_.threshold, strict=True):
            single = np.float32(threshold)
            nearby = [
                threshold,
                *np.nextafter(threshold, [-np.inf, np.inf]),
                single,
                *np.nextafter(single, np.float32([-9e9, 9e9])),
            ]
            for value in nearby if feature >= 0 else []:
                points.append(X[len(points) % len(X)].copy())
                points[-1][feature] = value
    assert_agrees(result, model.predict, np.array(points))


def test_a_threshold_of_a_half_switches_after_the_float32_cast():
    model = tree.DecisionTreeClassifier().fit([[0], [1]], ["a", "b"])
    assert dm.regions(model, [[0], [1]]).boundaries == {("a", "b"): [0.5000000298023224]}


def test_tied_areas_of_an_even_forest_follow_predict():
    X, y = blobs(2, spread=6)
    model = ensemble.RandomForestClassifier(4, random_state=0).fit(X, y)
    result = dm.regions(model, X)
    points = np.random.default_rng(0).uniform(*np.transpose(result.bounds), (5000, 2))
    tied = points[model.predict_proba(points)[:, 0] == 0.5]
    assert len(tied) > 100
    assert_agrees(result, model.predict, tied)


@pytest.mark.parametrize("name", ["logistic", "mlp", "even forest", "gradient boosting"])
def test_projection_in_a_pipeline(name):
    X, y = blobs(3, columns=4, spread=5)
    model = make_pipeline(preprocessing.StandardScaler(), PCA(3, whiten=True), clone(ESTIMATORS[name])).fit(X, y)
    assert_exact(dm.regions(model, X, features=[0, 3]), model.predict, band=1e-7)


def test_an_unknown_step_on_a_held_column_costs_nothing():
    X, y = blobs(3, columns=3)
    steps = make_column_transformer((preprocessing.SplineTransformer(), [2]), remainder="passthrough")
    model = make_pipeline(steps, linear_model.LogisticRegression()).fit(X, y)
    assert_exact(dm.regions(model, X, features=[0, 1]), model.predict)
    curved = dm.regions(model, X, features=[0, 2])
    assert not curved.exact and "SplineTransformer" in curved.reason
    assert_tiles(curved)


def test_gaps_that_a_tree_takes_itself():
    X, y = blobs(3, columns=3, spread=4)
    X[y == 1, 2] = np.nan
    model = ensemble.RandomForestClassifier(7, random_state=0).fit(X, y)
    assert_exact(dm.regions(model, X, features=[0, 1], at={2: np.nan}), model.predict)
    assert_exact(dm.regions(model, X, features=[0, 2]), model.predict)


class Shifted(linear_model.LogisticRegression):
    def predict(self, X):
        return (self.decision_function(X) > 0.02).astype(int)


class Renamed(linear_model.LogisticRegression):
    def describe(self):
        return "harmless"


def test_changed_behaviour_costs_exactness_but_not_correctness():
    X, y = blobs(2)
    assert dm.regions(Renamed().fit(X, y), X).exact
    subclassed, patched = Shifted().fit(X, y), linear_model.LogisticRegression().fit(X, y)
    patched.predict = subclassed.predict
    for model in (subclassed, patched):
        result = dm.regions(model, X)
        assert not result.exact and "predict" in result.reason
        assert_agrees(result, model.predict, band=1.5 * result.tolerance)


def test_a_library_that_decides_differently_is_caught_by_the_probes(monkeypatch):
    X, y = blobs(2)
    model = linear_model.LogisticRegression().fit(X, y)
    monkeypatch.setattr(type(model), "predict", Shifted.predict)
    result = dm.regions(model, X)
    assert not result.exact and "disagrees" in result.reason


def test_model_and_data_are_left_alone():
    X, y = penguins()
    model = mixed_pipeline(clone(ESTIMATORS["even forest"])).fit(X, y)
    before, rows = pickle.dumps(model), X.copy()
    dm.plot(model, X, y)
    assert pickle.dumps(model) == before and X.equals(rows)
    A, b = blobs()
    in_place = make_pipeline(preprocessing.StandardScaler(copy=False), linear_model.LogisticRegression()).fit(
        A.copy(), b
    )
    original = A.copy()
    assert dm.plot(in_place, A, b).regions_.exact
    assert (original == A).all()


@pytest.mark.parametrize(
    ("name", "settings"),
    [
        *(
            (name, {"threshold": 0.2})
            for name in ("logistic", "mlp", "even forest", "histogram", "xgboost", "lightgbm")
        ),
        ("logistic", {"threshold": 0.2, "pos_label": 0}),
        ("linear svc", {"threshold": 0.4, "pos_label": 0}),
        ("gradient boosting", {"threshold": -0.5, "response_method": "decision_function"}),
    ],
)
def test_thresholds_and_wrappers_keep_exactness(name, settings):
    X, y = blobs(2, spread=4)
    inner = make_pipeline(preprocessing.StandardScaler(), clone(ESTIMATORS[name])).fit(X, y)
    model = FixedThresholdClassifier(FrozenEstimator(inner), **settings)
    assert_exact(dm.regions(model, X), model.predict)
    assert dm.compare(model, inner, X).share > 0.005


def test_searches_and_tuned_thresholds():
    X, y = blobs(2, spread=4)
    search = GridSearchCV(tree.DecisionTreeClassifier(), {"max_depth": [2, 4]}, cv=2)
    for model in (search, TunedThresholdClassifierCV(linear_model.LogisticRegression(), cv=2)):
        assert_exact(dm.regions(model.fit(X, y), X), model.predict)


@pytest.mark.filterwarnings("ignore:invalid value", "ignore:divide by zero")
def test_an_imputer_behind_a_logarithm_breaks_its_order():
    X = np.random.default_rng(0).uniform(1, 9, (200, 1))
    steps = preprocessing.FunctionTransformer(np.log), SimpleImputer(), tree.DecisionTreeClassifier()
    model = make_pipeline(*steps).fit(X, X[:, 0] > 2)
    assert model.predict([[-0.01]])
    assert dm.nearest(model, [[0.1]]).lower[0] <= 0.11


def test_an_imputer_that_fills_marked_gaps_from_the_moving_columns():
    X, y = blobs(2, columns=3, spread=4)
    steps = make_column_transformer((KNNImputer(missing_values=-99), [0, 2]), remainder="passthrough")
    model = make_pipeline(steps, linear_model.LogisticRegression()).fit(X, y)
    assert "KNNImputer" in dm.regions(model, X, features=[0, 1], at={2: -99}).reason


def test_columns_are_matched_by_name_behind_an_empty_step():
    X, y = penguins()
    model = Pipeline([("nothing", "passthrough"), ("rest", mixed_pipeline(clone(ESTIMATORS["logistic"])))]).fit(X, y)
    result = dm.regions(model, X[X.columns[::-1]], features=["bill_length_mm", "flipper_length_mm"])
    assert_exact(result, model.predict, 1e-6)


def test_thresholds_on_scores_that_are_not_the_lead():
    X, y = blobs(2, spread=4)
    logistic = linear_model.LogisticRegression()
    for inner in (OneVsOneClassifier(logistic), FixedThresholdClassifier(logistic, threshold=0.499)):
        model = FixedThresholdClassifier(inner, threshold=0.1, response_method="decision_function").fit(X, y)
        assert "this threshold" in dm.regions(model, X).reason


def test_k_means_in_float32_behind_a_scaler():
    X = blobs(3)[0].astype(np.float32)
    model = make_pipeline(preprocessing.StandardScaler(), KMeans(3, random_state=0)).fit(X)
    assert_exact(dm.regions(model, X), lambda rows: model.predict(rows.astype(np.float32)), 1e-5)
    assert (model.predict(dm.nearest(model, X[:5]).points) != model.predict(X[:5])).all()
