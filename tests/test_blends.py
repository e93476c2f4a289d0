"""Calibrated, voting and stacking classifiers, against their own `predict`."""

import pickle
from itertools import product

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn import ensemble, svm
from sklearn.base import clone
from sklearn.calibration import CalibratedClassifierCV
from sklearn.decomposition import PCA
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import LogisticRegression, RidgeClassifier
from sklearn.model_selection import FixedThresholdClassifier, GridSearchCV, TunedThresholdClassifierCV
from sklearn.neighbors import KNeighborsClassifier
from sklearn.neural_network import MLPClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, QuantileTransformer, StandardScaler
from sklearn.tree import DecisionTreeClassifier
from truth import assert_agrees, assert_exact, beside_cuts, blobs, mixed_pipeline, penguins
from zoo import BLENDS, CAT, ESTIMATORS, LGB, XGB, stack, vote

import demarcate as dm
from demarcate._forms.blend import Blend
from demarcate._importers import import_model

pytestmark = pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")

FOREST, SHALLOW, BOOSTED = (ESTIMATORS[name] for name in ("even forest", "shallow forest", "gradient boosting"))
LOGISTIC, TREE = LogisticRegression(), DecisionTreeClassifier(max_depth=4, random_state=0)
MLP = MLPClassifier((5,), max_iter=60, learning_rate_init=0.05, random_state=0)
MEMBERS = {
    **{name: ESTIMATORS[name] for name in ("tree", "even forest", "bagging", "histogram", "adaboost")},
    **{name: ESTIMATORS[name] for name in ("gradient boosting", "xgboost", "lightgbm", "lightgbm forest", "catboost")},
    "scaled": make_pipeline(StandardScaler(), SHALLOW),
    "ranked": make_pipeline(QuantileTransformer(n_quantiles=20), LGB(zero_as_missing=True)),
    "searched": GridSearchCV(TREE, {"max_depth": [2, 3]}, cv=2),
}
METHODS = ["sigmoid", "isotonic"] + ["temperature"] * ("temperature" in CalibratedClassifierCV.__doc__)


def calibrated(member, method="sigmoid", folds=3, **options):
    return CalibratedClassifierCV(member, method=method, cv=folds, **options)


def assert_exact_to_the_float(model, X, predict=None, **options):
    result, predict = dm.regions(model, X, **options), predict or model.predict
    assert_exact(result, predict, band=0.0)
    if result.boundaries:
        assert_agrees(result, predict, beside_cuts(result))
    return result


def assert_proved(model, X):
    """Each answer changes the class, and no point of a fine grid that does so is nearer."""
    predict, rows = model.predict, X[:4]
    found = dm.nearest(model, rows, data=X, scale=1.0, norm=2, domain="free")
    assert list(found.status) == ["optimal"] * len(rows), found.reason
    assert (predict(found.points) != predict(rows)).all()
    grid = np.stack(np.meshgrid(*np.linspace(X.min(axis=0), X.max(axis=0), 120).T), axis=-1).reshape(-1, 2)
    other = predict(grid) != predict(rows)[:, None]
    nearest = np.where(other, np.linalg.norm(grid - rows[:, None], axis=-1), np.inf).min(axis=1)
    assert (found.distance <= nearest + 1e-6).all()


def from_threshold(model, threshold):
    return lambda rows: model.classes_[(model.predict_proba(rows)[:, 1] >= threshold).astype(int)]


@pytest.mark.parametrize("classes", [2, 5])
@pytest.mark.parametrize("name", BLENDS)
def test_slices_and_held_gaps(name, classes):
    X, y = blobs(classes, columns=3, spread=4)
    X[(y == 1) & (X[:, 0] > 0), 2] = np.nan
    model = clone(BLENDS[name]).fit(X, y)
    for features, at in (([0, 1], {2: np.nan}), ([2, 0], None), ([1], None)):
        assert_exact_to_the_float(model, X, features=features, at=at)


@pytest.mark.parametrize("classes", [2, 3])
@pytest.mark.parametrize("name", MEMBERS)
def test_every_kind_of_trees_is_exact_in_every_blend(name, classes):
    X, y = blobs(classes)
    member = MEMBERS[name]
    for model in [
        *(calibrated(member, method, folds=2) for method in METHODS),
        vote(member, SHALLOW, voting="soft", weights=[2, 1]),
        # scikit-learn cannot tally the column of labels that CatBoost gives for many classes.
        *[vote(member, SHALLOW, TREE)] * (name != "catboost" or classes == 2),
        stack(member, SHALLOW),
    ]:
        assert_exact_to_the_float(clone(model).fit(X, y), X)


@pytest.mark.parametrize(
    ("member", "classes"),
    [
        *product(MEMBERS.values(), [2, 4]),
        (LGB(objective="multiclassova", sigmoid=0.5), 4),
        (CAT(loss_function="MultiClassOneVsAll"), 4),
        (ensemble.GradientBoostingClassifier(loss="exponential", n_estimators=5), 2),
    ],
)
def test_the_scores_of_a_soft_vote_are_its_probabilities(member, classes):
    X, y = blobs(classes)
    model = vote(member, BOOSTED, calibrated(member, folds=2), voting="soft").fit(X, y)
    classifier, expected = import_model(model), model.predict_proba(X)
    assert isinstance(classifier.form, Blend)
    scores = classifier.form.scores_of(classifier.features.inputs(X))
    expected = expected if expected.shape[1] > 2 else (expected - 0.5) * [0, 1]
    assert np.abs(scores - expected).max() < 1e-4


@settings(max_examples=25, deadline=None, derandomize=True)
@given(st.data())
def test_generated_blends_agree_with_predict(data):
    classes, seed = data.draw(st.integers(2, 4)), data.draw(st.integers(0, 999))
    X, y = blobs(classes, columns=3, rows=100, seed=seed, spread=4)
    X = X.round(data.draw(st.sampled_from([0, 6])))
    plain = st.sampled_from([TREE, FOREST, BOOSTED, XGB(), MEMBERS["scaled"], MEMBERS["ranked"]])
    part = plain | st.builds(calibrated, plain, st.sampled_from(METHODS), st.just(2), ensemble=st.booleans())
    members = data.draw(st.lists(part, min_size=1, max_size=3))
    weights = [data.draw(st.sampled_from([1, 2, 0.1, 0.2, 0.3])) for _ in members]
    blends = [vote(*members, voting=voting, weights=weights) for voting in ("hard", "soft")]
    chosen = data.draw(st.sampled_from([members[0], *blends, stack(*members)]))
    labels = y if chosen is members[0] else np.array(list("dcba"))[y]  # XGBoost takes no words, and blends encode them
    model = clone(chosen).fit(X, labels)
    assert_exact_to_the_float(model, X, features=data.draw(st.sampled_from([[0, 1], [2, 0], [1]])))


@pytest.mark.parametrize("classes", [2, 3])
@pytest.mark.parametrize(
    "final",
    [FOREST, XGB(), MLP, svm.SVC(), svm.SVC(kernel="linear"), make_pipeline(StandardScaler(), RidgeClassifier())],
)
@pytest.mark.parametrize("method", ["auto", "predict"])
def test_a_stacker_over_trees_is_exact_with_any_final_estimator(method, final, classes):
    X, y = blobs(classes)
    assert_exact_to_the_float(stack(SHALLOW, LGB(), final_estimator=final, stack_method=method).fit(X, y), X)


KEEP_A_FORM = {
    "forests averaged": vote(FOREST, MEMBERS["scaled"], voting="soft", weights=[0.7, 0.2]),
    "trees voting": vote(TREE, DecisionTreeClassifier(max_depth=2), ESTIMATORS["tree"]),
    "lines voting": vote(LOGISTIC, RidgeClassifier(), make_pipeline(StandardScaler(), svm.SVC(kernel="linear"))),
    "two lines voting": vote(LOGISTIC, RidgeClassifier()),
    "forests stacked": stack(FOREST, MEMBERS["scaled"]),
    "lines stacked": stack(svm.LinearSVC(), make_pipeline(StandardScaler(), RidgeClassifier()), passthrough=True),
    "one forest calibrated": calibrated(SHALLOW, ensemble=False),
}


@pytest.mark.parametrize("classes", [2, 3])
@pytest.mark.parametrize("name", KEEP_A_FORM)
def test_blends_that_keep_a_form_are_proved(name, classes):
    X, y = blobs(classes)
    model = clone(KEEP_A_FORM[name]).fit(X, y)
    assert_exact(dm.regions(model, X), model.predict)
    assert_proved(model, X)
    if classes == 2 and hasattr(model, "predict_proba"):
        assert_exact(dm.regions(model, X, threshold=0.3), from_threshold(model, 0.3))
        assert_proved(FixedThresholdClassifier(FrozenEstimator(model), threshold=0.3).fit(X, y), X)


@pytest.mark.parametrize("falling", [False, True])
@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("member", [FOREST, XGB(), BOOSTED, LOGISTIC, svm.LinearSVC(), MLP])
def test_one_calibrated_model_only_moves_the_threshold(member, method, falling):
    X, y = blobs(2, rows=300, spread=2)
    frozen = FrozenEstimator(clone(member).fit(X[:150], y[:150]))
    model = CalibratedClassifierCV(frozen, method=method).fit(X[150:], y[150:] ^ falling)
    assert_exact(dm.regions(model, X), model.predict)
    assert_exact(dm.regions(model, X, threshold=0.3), from_threshold(model, 0.3))
    if len(set(model.predict(X))) > 1:
        assert_proved(model, X)
    else:
        assert set(dm.nearest(model, X[:2], data=X).status) == {"unreachable"}


@pytest.mark.parametrize("member", [SHALLOW, XGB(), LOGISTIC])
def test_a_threshold_on_a_plateau_gives_it_the_class_that_reaches_it(member):
    X, y = blobs(2, rows=400, spread=3)
    model = calibrated(member, "isotonic", ensemble=False).fit(X, y)
    levels = np.unique(model.calibrated_classifiers_[0].calibrators[0].y_thresholds_).astype(float)
    for level in levels[(levels > 0) & (levels < 1)][::2]:
        assert_exact(dm.regions(model, X, threshold=level), from_threshold(model, level))
        fixed = FixedThresholdClassifier(FrozenEstimator(model), threshold=1 - level, pos_label=0).fit(X, y)
        assert_exact(dm.regions(fixed, X), fixed.predict)


@pytest.mark.parametrize(
    "inner", [calibrated(XGB(), "isotonic"), stack(FOREST, XGB(), final_estimator=svm.LinearSVC())]
)
def test_blends_take_thresholds_and_go_into_wrappers(inner):
    X, y = blobs(2)
    tuned = make_pipeline(StandardScaler(), TunedThresholdClassifierCV(inner, cv=2))
    for model in (tuned, GridSearchCV(inner, {"cv": [2]}, cv=2), vote(tuned, TREE, FixedThresholdClassifier(SHALLOW))):
        assert_exact_to_the_float(clone(model).fit(X, y), X)
    model = clone(tuned).fit(X, y)
    score = (
        (lambda rows: model.predict_proba(rows)[:, 1]) if hasattr(model, "predict_proba") else model.decision_function
    )
    result = assert_exact_to_the_float(model, X, lambda rows: (score(rows) >= 0.2).astype(int), threshold=0.2)
    assert pickle.loads(pickle.dumps(result)).polygons == result.polygons


@pytest.mark.parametrize("features", [["bill_length_mm", "body_mass_g"], ["island", "bill_depth_mm"]])
def test_members_may_be_pipelines_on_a_mixed_table(features):
    X, y = penguins()
    sparse = mixed_pipeline(XGB()).set_params(columntransformer__sparse_threshold=1.0)
    for model in (
        calibrated(mixed_pipeline(FOREST)),
        mixed_pipeline(calibrated(LGB(), "isotonic")),
        vote(mixed_pipeline(FOREST), sparse, voting="soft"),
        stack(mixed_pipeline(FOREST), mixed_pipeline(SHALLOW)),
    ):
        model = clone(model).fit(X, y)
        assert_exact(dm.regions(model, X, features=features), model.predict)


@pytest.mark.parametrize("classes", [2, 5])
@pytest.mark.parametrize("member", [ESTIMATORS["adaboost"], LGB(min_child_samples=2), SHALLOW])
@pytest.mark.filterwarnings("ignore:divide by zero:RuntimeWarning:sklearn")  # AdaBoost, on rows without weight
def test_bagged_ensembles_see_their_own_columns_and_may_lack_a_class(member, classes):
    X, y = blobs(classes, columns=3)
    y[:2] = classes if classes > 2 else 0
    for own in (member, make_pipeline(member)):
        model = ensemble.BaggingClassifier(own, 3, max_samples=40, max_features=2, random_state=0).fit(X, y)
        assert_exact_to_the_float(model, X, features=[0, 1])


def test_a_fold_may_lack_a_class():
    X, y = blobs(4)
    folds = [(np.flatnonzero(y != 1), np.arange(len(y))), (np.arange(0, len(y), 2), np.arange(1, len(y), 2))]
    assert_exact_to_the_float(calibrated(SHALLOW, folds=folds).fit(X, y), X)


@pytest.mark.parametrize(
    ("model", "reason"),
    [
        (calibrated(LOGISTIC), "exact over trees only"),
        (calibrated(KNeighborsClassifier()), "KNeighborsClassifier has no exact form"),
        (vote(LOGISTIC, FOREST, voting="soft"), "trees and LogisticRegression together"),
        (stack(FOREST, passthrough=True), "columns that are passed through"),
        (calibrated(make_pipeline(PCA(), FOREST)), "slanted"),
        (calibrated(make_pipeline(FunctionTransformer(np.sin), FOREST)), "FunctionTransformer reshapes"),
    ],
)
def test_other_blends_are_traced_with_the_reason(model, reason):
    X, y = blobs(2)
    result = dm.regions(clone(model).fit(X, y), X, tolerance=0.02)
    assert not result.exact
    assert reason in result.reason


def test_a_blend_finds_nearest_points_without_a_proof():
    X, y = blobs(2)
    model = calibrated(ensemble.RandomForestClassifier(5, random_state=0)).fit(X, y)
    found = dm.nearest(model, X[:2], data=X)
    assert "optimal" not in list(found.status)
    assert (model.predict(found.points) != model.predict(X[:2])).all()
