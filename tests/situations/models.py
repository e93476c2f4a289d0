"""Tiny models of each library and objective, fitted on generated tables, bare or behind generated pipelines."""

from dataclasses import dataclass, field
from functools import partial
from typing import Any

import catboost
import imblearn
import lightgbm
import numpy as np
import pandas as pd
import statsmodels.api as sm
import torch
import xgboost
from sklearn import ensemble, linear_model, preprocessing, svm, tree
from sklearn.calibration import CalibratedClassifierCV
from sklearn.cluster import KMeans
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.impute import SimpleImputer
from sklearn.model_selection import FixedThresholdClassifier
from sklearn.multiclass import OneVsOneClassifier, OneVsRestClassifier
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier, NearestCentroid
from sklearn.neural_network import MLPClassifier
from sklearn.pipeline import make_pipeline
from torch import nn
from zoo import labels_of, onnx_predict, sklearn_to_onnx, torch_predict, trained

from situations.pipelines import behind_steps
from situations.tables import FRAMES, WORDS, draw_table, pick

ANY_CONTAINER = ("array", "array", "pandas", "pandas", "polars", "sparse")
NUMBERED = (0, 1, 2)
NATIVE_KINDS = ("category", "ordered", "code", "boolean")
ENCODED_KINDS = ("text", "text", "category", "ordered", "code", "code", "boolean", "date", "duration")


@dataclass
class Fitted:
    model: Any
    predict: Any
    probabilities: Any = None  # a column for each of the model's `classes_`
    reading: dict = field(default_factory=dict)  # arguments that say how to read the model's output


@dataclass(frozen=True)
class Family:
    """`make(rng, table, classes)` gives an estimator; `table` is None behind a pipeline. `fit` is for other models."""

    weight: float
    make: Any = None
    fit: Any = None
    containers: tuple = ANY_CONTAINER
    kinds: tuple = ()  # what it takes unencoded, besides numbers
    takes_gaps: bool = False
    slanted: bool = False
    bare: bool = True  # it can be fitted without a scaler
    labels: tuple = ()  # the classes that it must have, or the first two of them
    time_limit: float = 5.0


def linear(rng, table, classes):
    logistic, machine = linear_model.LogisticRegression(), partial(svm.SVC, kernel="linear", max_iter=2000)
    plain = [logistic, logistic, linear_model.RidgeClassifier(), svm.LinearSVC(), LinearDiscriminantAnalysis()]
    wrapped = [machine(), machine(break_ties=True), OneVsRestClassifier(logistic), OneVsOneClassifier(logistic)]
    wrapped += [FixedThresholdClassifier(logistic, threshold=0.3)] * (classes == 2)
    return pick(rng, plain if table else plain + wrapped)


def trees(rng, table, classes):
    small = {"max_depth": 3, "random_state": 0}
    single, forest = tree.DecisionTreeClassifier(**small), ensemble.RandomForestClassifier(4, **small)
    options = [single, single, forest, ensemble.ExtraTreesClassifier(3, **small)]
    options += [ensemble.BaggingClassifier(single, 3, bootstrap_features=True, random_state=0)]
    return pick(rng, options + [FixedThresholdClassifier(forest, threshold=0.3)] * (classes == 2))


def boosted_trees(rng, table, classes):
    loss = pick(rng, ("log_loss", "exponential")) if classes == 2 else "log_loss"
    shared = {"n_estimators": 4, "learning_rate": 0.7, "random_state": 0}
    gradient = ensemble.GradientBoostingClassifier(loss=loss, max_depth=2, **shared)
    return pick(rng, [gradient, gradient, ensemble.AdaBoostClassifier(**shared)])


def histogram(rng, table, classes):
    marked = table and table.keys(table.of_kind("code", *WORDS))
    return ensemble.HistGradientBoostingClassifier(
        max_iter=3, max_depth=3, min_samples_leaf=3, learning_rate=0.7, categorical_features=marked or None
    )


def network(rng, table, classes):
    return MLPClassifier(pick(rng, [(3,), (3, 2)]), solver="lbfgs", alpha=0.1, max_iter=25, random_state=1)


def curved(rng, table, classes):
    return pick(rng, [GaussianNB(), KNeighborsClassifier(3), svm.SVC()])


def _members(rng, count):
    small = {"max_depth": 2, "random_state": 0}
    options = [tree.DecisionTreeClassifier(**small), ensemble.RandomForestClassifier(2, **small)]
    options += [ensemble.GradientBoostingClassifier(n_estimators=2, learning_rate=0.7, **small)]
    options += [lightgbm.LGBMClassifier(n_estimators=2, **_lightgbm_settings(rng))]
    lines = [linear_model.LogisticRegression(), LinearDiscriminantAnalysis(), linear_model.LogisticRegression(C=0.05)]
    options = pick(rng, [options, options, options, lines, options + lines])
    return [options[i] for i in rng.permutation(len(options))[:count]]


def calibrated(rng, table, classes):
    method, averaged = pick(rng, ("sigmoid", "isotonic")), bool(rng.random() < 0.3)
    return CalibratedClassifierCV(*_members(rng, 1), method=method, cv=2, ensemble=averaged)


def committee(rng, table, classes):
    members = [(f"member{i}", member) for i, member in enumerate(_members(rng, rng.integers(2, 4)))]
    weights = pick(rng, (None, [2, 1, 1][: len(members)]))
    votes = [ensemble.VotingClassifier(members, voting=voting, weights=weights) for voting in ("hard", "soft")]
    return pick(rng, [*votes, ensemble.StackingClassifier(members, cv=2)])


def balanced(rng, table, classes):
    kinds, single = imblearn.ensemble, tree.DecisionTreeClassifier(max_depth=3)
    options = [kinds.BalancedRandomForestClassifier(3, max_depth=3), kinds.BalancedBaggingClassifier(single, 3)]
    options += [kinds.EasyEnsembleClassifier(2, ensemble.AdaBoostClassifier(n_estimators=2))]
    return pick(rng, [*options, kinds.RUSBoostClassifier(single, n_estimators=3)]).set_params(random_state=0)


def centroids(rng, table, classes):
    return pick(
        rng, [KMeans(classes, n_init=1, random_state=0), NearestCentroid(), NearestCentroid(priors="empirical")]
    )


def isolation(rng, table, classes):
    contamination, share = pick(rng, ("auto", 0.3)), pick(rng, (1.0, 0.7))
    return ensemble.IsolationForest(
        n_estimators=3, max_samples=8, contamination=contamination, max_features=share, random_state=0
    )


def statsmodels_result(rng, table, X, y):
    result = pick(rng, (sm.Logit, sm.Probit))(y, X).fit(disp=0)
    return Fitted(result, lambda rows: labels_of(result.predict(rows), 0.5))


def _xgboost_types(table):
    if not (table and table.of_kind("code")):
        return None
    return ["c" if table.columns[p].kind in ("code", *WORDS) else "q" for p in table.order for _ in table.keys([p])]


def xgboost_classifier(rng, table, classes):
    two, many = ("binary:logistic", "binary:logitraw", "binary:hinge"), ("multi:softprob", "multi:softmax")
    style = pick(rng, [{}, {}, {}, {"booster": "dart"}, {"missing": 0}, {"num_parallel_tree": 2, "subsample": 0.8}])
    style |= {"objective": pick(rng, two if classes == 2 else many), "max_cat_to_onehot": pick(rng, (1, 4))}
    style |= {"enable_categorical": True, "feature_types": _xgboost_types(table)}
    return xgboost.XGBClassifier(n_estimators=3, max_depth=3, learning_rate=0.7, min_child_weight=0, n_jobs=1, **style)


def _lightgbm_settings(rng):
    settings = {"num_leaves": 5, "learning_rate": 0.7, "min_child_samples": 3, "verbose": -1, "n_jobs": 1}
    settings |= {"min_data_per_group": 2, "cat_smooth": 1, "max_cat_to_onehot": pick(rng, (1, 4))}
    forest = {"boosting_type": "rf", "subsample": 0.7, "subsample_freq": 1}
    return settings | pick(rng, [{}, {}, {}, {}, {"boosting_type": "dart"}, {"zero_as_missing": True}, forest])


def _lightgbm_marks(table):
    places = [table.keys(table.order).index(key) for key in table.keys(table.of_kind("code", *WORDS))]
    return places if table.of_kind("code") else "auto"


def lightgbm_classifier(rng, table, classes):
    objective = pick(rng, ("binary", "cross_entropy") if classes == 2 else ("multiclass", "multiclassova"))
    return lightgbm.LGBMClassifier(n_estimators=3, objective=objective, **_lightgbm_settings(rng))


def catboost_classifier(rng, table, classes):
    style = {"loss_function": "Logloss" if classes == 2 else pick(rng, ("MultiClass", "MultiClassOneVsAll"))}
    style |= {"grow_policy": pick(rng, ("SymmetricTree", "Depthwise")), "nan_mode": pick(rng, ("Min", "Max"))}
    style |= {"one_hot_max_size": pick(rng, (2, 9, 9)), "verbose": 0, "allow_writing_files": False, "thread_count": 1}
    marked = table and table.keys(table.of_kind("code", *WORDS))
    return catboost.CatBoostClassifier(3, learning_rate=0.7, depth=3, cat_features=marked or None, **style)


def xgboost_booster(rng, table, X, y):
    cuts = {"binary:logistic": 0.5, "binary:logitraw": 0.0, "reg:logistic": 0.5, "reg:squarederror": 0.5}
    objective = pick(rng, list(cuts)) if y.max() == 1 else "multi:softprob"
    settings = {"objective": objective, "max_depth": 3, "eta": 0.7, "nthread": 1}
    matrix = partial(xgboost.DMatrix, enable_categorical=True, feature_types=_xgboost_types(table), nthread=1)
    booster = xgboost.train(settings | ({"num_class": y.max() + 1} if y.max() > 1 else {}), matrix(X, y), 3)
    reading = {"output": "probability"} if objective == "reg:squarederror" else {}
    return Fitted(booster, lambda rows: labels_of(booster.predict(matrix(rows)), cuts.get(objective)), reading=reading)


def lightgbm_booster(rng, table, X, y):
    two, many = ("binary", "cross_entropy", "regression"), ("multiclass", "multiclassova")
    objective = pick(rng, two if y.max() == 1 else many)
    settings = _lightgbm_settings(rng) | {"objective": objective, "num_class": 1 if y.max() == 1 else y.max() + 1}
    booster = lightgbm.train(settings, lightgbm.Dataset(X, y, categorical_feature=_lightgbm_marks(table)), 3)
    reading = {"output": "probability"} if objective == "regression" else {}
    return Fitted(booster, lambda rows: labels_of(booster.predict(rows), 0.5), reading=reading)


class TorchNet(nn.Module):
    def __init__(self, X, outputs, style):
        super().__init__()
        self.register_buffer("mean", torch.tensor(X.mean(axis=0), dtype=torch.float32))
        self.register_buffer("deviation", torch.tensor(X.std(axis=0), dtype=torch.float32))
        self.first, self.last, self.style = nn.Linear(X.shape[1], 3), nn.Linear(3, outputs), style

    def forward(self, x):
        x = (x - self.mean) / self.deviation
        if self.style == "writes to a slice":
            x[:, 0] *= 3
        hidden = self.first(x)
        if self.style == "takes maxima":
            hidden = torch.maximum(
                hidden, torch.stack(hidden.chunk(3, dim=1)).amax(dim=0) - hidden.sum(1, keepdim=True)
            )
        scores = self.last(hidden + hidden.relu() if self.style == "skips" else hidden.relu())
        return torch.sigmoid(8 * scores + 16) if self.style == "saturates" and not self.training else scores


def torch_module(rng, table, X, y):
    torch.manual_seed(rng.integers(1000))
    style = pick(rng, ("plain", "skips", "writes to a slice", "takes maxima", "saturates"))
    module = trained(TorchNet(X, 1 if y.max() == 1 and style == "plain" else y.max() + 1, style), X, y)
    return Fitted(module, torch_predict(module))


def onnx_graph(rng, table, X, y):
    core = pick(rng, [linear_model.LogisticRegression(), ensemble.RandomForestClassifier(3, random_state=0)])
    graph = sklearn_to_onnx(make_pipeline(SimpleImputer(), preprocessing.StandardScaler(), core).fit(X, y), X)
    return Fitted(graph, onnx_predict(graph))


BOOSTER = {"kinds": NATIVE_KINDS, "takes_gaps": True}
NO_POLARS = ("array", "pandas", "pandas", "sparse")
TENSORS = {"containers": ("array",), "slanted": True, "labels": NUMBERED}
FAMILIES = {
    "linear": Family(20, linear, slanted=True),
    "trees": Family(18, trees, takes_gaps=True),
    "boosted trees": Family(7, boosted_trees),
    "histogram": Family(6, histogram, containers=("array", *FRAMES), **BOOSTER),
    "xgboost": Family(11, xgboost_classifier, labels=NUMBERED, **BOOSTER),
    "xgboost booster": Family(5, fit=xgboost_booster, labels=NUMBERED, **BOOSTER),
    "lightgbm": Family(11, lightgbm_classifier, containers=NO_POLARS, **BOOSTER),
    "lightgbm booster": Family(7, fit=lightgbm_booster, containers=NO_POLARS, labels=NUMBERED, **BOOSTER),
    "catboost": Family(6, catboost_classifier, containers=NO_POLARS, kinds=("text", *NATIVE_KINDS), takes_gaps=True),
    "network": Family(3, network, slanted=True, time_limit=1),
    "torch": Family(1.5, fit=torch_module, time_limit=1, **TENSORS),
    "onnx": Family(3, fit=onnx_graph, takes_gaps=True, **TENSORS),
    "calibrated": Family(4, calibrated, slanted=True, bare=False, time_limit=0.05),
    "committees": Family(4, committee, slanted=True, bare=False, time_limit=0.05),
    "imbalanced-learn": Family(3, balanced),
    "centroids": Family(3, centroids, slanted=True, bare=False, labels=NUMBERED),
    "isolation forest": Family(2, isolation, labels=(-1, 1)),
    "statsmodels": Family(2, fit=statsmodels_result, containers=("array", "pandas"), slanted=True, labels=(0, 1)),
    "no exact form": Family(1.5, curved, slanted=True, bare=False, time_limit=0.02),
}


def draw_table_for(rng, family, front):
    container = pick(rng, {"bare": family.containers, "scaled": ANY_CONTAINER, "columns": ("array", *FRAMES)}[front])
    kinds = {"bare": family.kinds if rng.random() < 0.7 else (), "scaled": (), "columns": ENCODED_KINDS}[front]
    gaps = rng.random() < 0.35 and (front != "bare" or family.takes_gaps) and container != "sparse"
    positive = front != "bare" and container != "sparse" and rng.random() < (0.03 if family.slanted else 0.12)
    return draw_table(rng, container, kinds, gaps, positive)


def fit(rng, family, front, table, matrix, y):
    """The same `rng` gives the same recipe on a restated table."""
    X, classes = table.build(matrix), len(set(y))
    if family.fit:
        return family.fit(rng, table, X, y)
    model = core = family.make(rng, table if front == "bare" else None, classes)
    if front != "bare":
        model = behind_steps(rng, family, front, table, model).fit(X, y)
    elif family.slanted:
        _fit_in_own_units(model, table, matrix, y)
    elif isinstance(model, lightgbm.LGBMClassifier):
        model.fit(X, y, categorical_feature=_lightgbm_marks(table))
    else:
        model.fit(X, y)
    if isinstance(model, catboost.CatBoostClassifier) and table.container not in FRAMES and table.of_kind("code"):
        return Fitted(model, lambda rows: np.ravel(model.predict(_with_integer_codes(table, rows))))
    only_scores = isinstance(core, xgboost.XGBClassifier) and core.objective in ("binary:logitraw", "binary:hinge")
    probabilities = None if only_scores else getattr(model, "predict_proba", None)
    return Fitted(model, lambda rows: np.ravel(model.predict(rows)), probabilities)


def _with_integer_codes(table, rows):
    """CatBoost refuses a category that is a float, as all are in an array once a number is not whole."""
    cells, codes = (rows.toarray() if table.container == "sparse" else rows).astype(object), table.of_kind("code")
    cells[:, table.keys(codes)] = cells[:, table.keys(codes)].astype(int)
    return cells


def _fit_in_own_units(model, table, matrix, y):
    """Solvers fail on raw units, so fit on standardised rows and fold the units into the first weights."""
    rows = table.build(matrix)
    values = np.asarray(rows.toarray() if table.container == "sparse" else rows, float)
    mean, deviation = values.mean(axis=0), values.std(axis=0)
    standard = (values - mean) / deviation
    model.fit(pd.DataFrame(standard, columns=table.keys(table.order)), y)
    if isinstance(model, MLPClassifier):
        model.coefs_[0] = model.coefs_[0] / deviation[:, None]
        model.intercepts_[0] = model.intercepts_[0] - mean @ model.coefs_[0]
    else:
        model.coef_ = model.coef_ / deviation
        model.intercept_ = model.intercept_ - model.coef_ @ mean
