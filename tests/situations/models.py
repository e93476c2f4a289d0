"""Tiny models of each library and objective, fitted on generated tables, bare or behind generated pipelines."""

from dataclasses import dataclass, field
from functools import partial
from typing import Any

import catboost
import lightgbm
import numpy as np
import pandas as pd
import torch
import xgboost
from sklearn import ensemble, linear_model, preprocessing, svm, tree
from sklearn.calibration import CalibratedClassifierCV
from sklearn.compose import make_column_transformer
from sklearn.decomposition import PCA
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.impute import SimpleImputer
from sklearn.model_selection import FixedThresholdClassifier
from sklearn.multiclass import OneVsOneClassifier, OneVsRestClassifier
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.neural_network import MLPClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, OneHotEncoder, OrdinalEncoder
from torch import nn
from zoo import labels_of, onnx_predict, sklearn_to_onnx, torch_predict, trained

from situations.tables import FRAMES, NUMBERS, TIMES, WORDS, draw_table, pick

ANY_CONTAINER = ("array", "array", "pandas", "pandas", "polars", "sparse")
NATIVE_KINDS = ("category", "ordered", "code", "boolean")
ENCODED_KINDS = ("text", "text", "category", "ordered", "code", "code", "boolean", "date", "duration")


@dataclass
class Fitted:
    model: Any
    predict: Any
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
    numbered: bool = False  # its classes are 0, 1, ...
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
    calibrated = CalibratedClassifierCV(tree.DecisionTreeClassifier(max_depth=2, random_state=0), cv=2)
    return pick(rng, [GaussianNB(), KNeighborsClassifier(3), svm.SVC(), calibrated])


def _xgboost_types(table):
    if not (table and table.of_kind("code")):
        return None
    return ["c" if table.columns[p].kind in ("code", *WORDS) else "q" for p in table.order]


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
    return [table.order.index(p) for p in table.of_kind("code", *WORDS)] if table.of_kind("code") else "auto"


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
    return Fitted(booster, lambda rows: labels_of(booster.predict(matrix(rows)), cuts.get(objective)), reading)


def lightgbm_booster(rng, table, X, y):
    two, many = ("binary", "cross_entropy", "regression"), ("multiclass", "multiclassova")
    objective = pick(rng, two if y.max() == 1 else many)
    settings = _lightgbm_settings(rng) | {"objective": objective, "num_class": 1 if y.max() == 1 else y.max() + 1}
    booster = lightgbm.train(settings, lightgbm.Dataset(X, y, categorical_feature=_lightgbm_marks(table)), 3)
    reading = {"output": "probability"} if objective == "regression" else {}
    return Fitted(booster, lambda rows: labels_of(booster.predict(rows), 0.5), reading)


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
        scores = self.last(hidden + hidden.relu() if self.style == "skips" else hidden.relu())
        return torch.sigmoid(8 * scores + 16) if self.style == "saturates" and not self.training else scores


def torch_module(rng, table, X, y):
    torch.manual_seed(rng.integers(1000))
    style = pick(rng, ("plain", "skips", "writes to a slice", "saturates"))
    module = trained(TorchNet(X, 1 if y.max() == 1 and style == "plain" else y.max() + 1, style), X, y)
    return Fitted(module, torch_predict(module))


def onnx_graph(rng, table, X, y):
    core = pick(rng, [linear_model.LogisticRegression(), ensemble.RandomForestClassifier(3, random_state=0)])
    graph = sklearn_to_onnx(make_pipeline(SimpleImputer(), preprocessing.StandardScaler(), core).fit(X, y), X)
    return Fitted(graph, onnx_predict(graph))


BOOSTER = {"kinds": NATIVE_KINDS, "takes_gaps": True}
NO_POLARS = ("array", "pandas", "pandas", "sparse")
TENSORS = {"containers": ("array",), "slanted": True, "numbered": True}
FAMILIES = {
    "linear": Family(20, linear, slanted=True),
    "trees": Family(18, trees, takes_gaps=True),
    "boosted trees": Family(7, boosted_trees),
    "histogram": Family(6, histogram, containers=("array", *FRAMES), **BOOSTER),
    "xgboost": Family(11, xgboost_classifier, numbered=True, **BOOSTER),
    "xgboost booster": Family(5, fit=xgboost_booster, numbered=True, **BOOSTER),
    "lightgbm": Family(11, lightgbm_classifier, containers=NO_POLARS, **BOOSTER),
    "lightgbm booster": Family(7, fit=lightgbm_booster, containers=NO_POLARS, numbered=True, **BOOSTER),
    "catboost": Family(6, catboost_classifier, containers=NO_POLARS, kinds=("text", *NATIVE_KINDS), takes_gaps=True),
    "network": Family(3, network, slanted=True, time_limit=1),
    "torch": Family(1.5, fit=torch_module, time_limit=1, **TENSORS),
    "onnx": Family(3, fit=onnx_graph, takes_gaps=True, **TENSORS),
    "no exact form": Family(1.5, curved, containers=("array", *FRAMES), slanted=True, time_limit=0.02),
}


def in_days(frame):
    columns = [frame[name].to_numpy() for name in frame.columns]
    spans = [column - np.datetime64(0, "s") if column.dtype.kind == "M" else column for column in columns]
    return np.column_stack(spans) / np.timedelta64(1, "D")


def filled(frame, category):
    return pd.DataFrame(np.asarray(frame, object)).fillna(category)


def as_floats(frame):
    return np.asarray(frame, float)


def draw_table_for(rng, family, front):
    container = pick(rng, {"bare": family.containers, "scaled": ANY_CONTAINER, "columns": ("array", *FRAMES)}[front])
    kinds = {"bare": family.kinds if rng.random() < 0.7 else (), "scaled": (), "columns": ENCODED_KINDS}[front]
    gaps = rng.random() < 0.35 and (front != "bare" or family.takes_gaps) and container != "sparse"
    positive = front != "bare" and container != "sparse" and rng.random() < (0.03 if family.slanted else 0.12)
    return draw_table(rng, container, kinds, gaps, positive)


def _number_steps(rng, family, table):
    columns, sparse = [table.columns[p] for p in table.of_kind(*NUMBERS)], table.container == "sparse"
    imputes, indicates, mixes = rng.random(3) < (0.5, 0.5, 0.1 if family.slanted else 0.02)
    scalers = [preprocessing.StandardScaler(with_mean=not sparse), preprocessing.MaxAbsScaler()]
    scalers += [scalers[0]] * 2 if sparse else [preprocessing.MinMaxScaler(), preprocessing.RobustScaler()]
    steps = [FunctionTransformer(np.log)] * columns[0].positive
    if any(column.gaps for column in columns) and (imputes or mixes or not family.takes_gaps):
        steps.append(SimpleImputer(add_indicator=bool(indicates)))
    return [*steps, pick(rng, scalers), *[PCA()] * bool(mixes and not sparse)]


def _category_steps(rng, column):
    encoders = [
        OneHotEncoder(),
        OneHotEncoder(handle_unknown="ignore"),
        OneHotEncoder(handle_unknown="ignore", drop="first", sparse_output=False),
        OneHotEncoder(handle_unknown="infrequent_if_exist", min_frequency=5),
        OrdinalEncoder(handle_unknown="use_encoded_value", unknown_value=-1, encoded_missing_value=-2),
    ]
    fillers = [SimpleImputer(strategy="constant"), SimpleImputer(strategy="most_frequent")]
    fillers += [FunctionTransformer(filled, kw_args={"category": column.categories[-1]})]
    return [pick(rng, fillers)] * (column.kind in WORDS and rng.random() < 0.4) + [pick(rng, encoders)]


def _by_column(rng, family, table):
    branches = [(_number_steps(rng, family, table), table.of_kind(*NUMBERS))]
    for p, column in enumerate(table.columns):
        if column.kind in TIMES:
            branches.append(([FunctionTransformer(in_days), preprocessing.StandardScaler()], [p]))
        elif column.kind == "boolean":
            branches.append((pick(rng, [["passthrough"], [FunctionTransformer(as_floats)], [OneHotEncoder()]]), [p]))
        elif column.categories:
            branches.append((_category_steps(rng, column), [p]))
    parts = [(make_pipeline(*steps) if steps[1:] else steps[0], table.keys(own)) for steps, own in branches]
    return [make_column_transformer(*parts, sparse_threshold=pick(rng, (0, 0.3, 1)))]


def fit(rng, family, front, table, matrix, y):
    """The same `rng` gives the same recipe on a restated table."""
    X, classes = table.build(matrix), len(set(y))
    if family.fit:
        return family.fit(rng, table, X, y)
    model = family.make(rng, table if front == "bare" else None, classes)
    if front != "bare":
        steps, nesting = (_by_column if front == "columns" else _number_steps)(rng, family, table), rng.integers(5)
        nested = {0: [make_pipeline(*steps), model], 1: [*steps[:-1], make_pipeline(steps[-1], model)]}
        model = make_pipeline(*nested.get(nesting, [*steps, model])).fit(X, y)
    elif family.slanted:
        _fit_in_own_units(model, table, matrix, y)
    elif isinstance(model, lightgbm.LGBMClassifier):
        model.fit(X, y, categorical_feature=_lightgbm_marks(table))
    else:
        model.fit(X, y)
    if isinstance(model, catboost.CatBoostClassifier) and table.container not in FRAMES and table.of_kind("code"):
        return Fitted(model, lambda rows: np.ravel(model.predict(_with_integer_codes(table, rows))))
    return Fitted(model, lambda rows: np.ravel(model.predict(rows)))


def _with_integer_codes(table, rows):
    """CatBoost refuses a category that is a float, as all are in an array once a number is not whole."""
    cells, codes = (rows.toarray() if table.container == "sparse" else rows).astype(object), table.of_kind("code")
    cells[:, table.keys(codes)] = cells[:, table.keys(codes)].astype(int)
    return cells


def _fit_in_own_units(model, table, matrix, y):
    """Solvers fail on raw units, so fit on standardised rows and fold the units into the first weights."""
    values = (matrix * [column.factor for column in table.columns])[:, table.order]
    mean, deviation = values.mean(axis=0), values.std(axis=0)
    standard = (values - mean) / deviation
    model.fit(pd.DataFrame(standard, columns=table.keys(table.order)), y)
    if isinstance(model, MLPClassifier):
        model.coefs_[0] = model.coefs_[0] / deviation[:, None]
        model.intercepts_[0] = model.intercepts_[0] - mean @ model.coefs_[0]
    else:
        model.coef_ = model.coef_ / deviation
        model.intercept_ = model.intercept_ - model.coef_ @ mean
