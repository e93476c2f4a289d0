"""A small model of every kind that has an exact form, each with its library's own way to predict."""

import io
import warnings
from dataclasses import dataclass
from functools import partial
from typing import Any

import catboost
import lightgbm
import numpy as np
import onnx
import onnxruntime
import pytest
import torch
import xgboost
from imblearn import ensemble as balanced
from imblearn import pipeline as sampling
from imblearn.under_sampling import RandomUnderSampler
from sklearn import ensemble, linear_model, svm, tree
from sklearn.base import clone
from sklearn.calibration import CalibratedClassifierCV
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.impute import SimpleImputer
from sklearn.multiclass import OneVsOneClassifier, OneVsRestClassifier
from sklearn.neural_network import MLPClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from torch import nn
from zoo_others import OTHER_MAKERS

import demarcate as dm

XGB = partial(xgboost.XGBClassifier, n_estimators=8, max_depth=3, n_jobs=1)
FOREST = partial(ensemble.RandomForestClassifier, 5, max_depth=4, random_state=0)
LGB = partial(lightgbm.LGBMClassifier, n_estimators=8, min_child_samples=4, learning_rate=0.4, verbose=-1, n_jobs=1)
CAT = partial(catboost.CatBoostClassifier, iterations=8, depth=3, verbose=0, allow_writing_files=False, thread_count=1)


def vote(*members, **options):
    return ensemble.VotingClassifier([(f"m{n}", member) for n, member in enumerate(members)], **options)


def stack(*members, **options):
    return ensemble.StackingClassifier([(f"m{n}", member) for n, member in enumerate(members)], cv=2, **options)


SLANTED = {
    "logistic": linear_model.LogisticRegression(),
    "ridge": linear_model.RidgeClassifier(fit_intercept=False),
    "sgd": linear_model.SGDClassifier(random_state=0),
    "perceptron": dm.Perceptron(max_epochs=20),
    "lda": LinearDiscriminantAnalysis(),
    "linear svc": svm.LinearSVC(),
    "svc votes": svm.SVC(kernel="linear"),
    "svc breaks ties": svm.SVC(kernel="linear", break_ties=True),
    "one against rest": OneVsRestClassifier(svm.SVC(kernel="linear")),
    "one against one": OneVsOneClassifier(linear_model.Perceptron()),
    "mlp": MLPClassifier((12, 9, 7), max_iter=60, learning_rate_init=0.02, random_state=0),
    "linear mlp": MLPClassifier((5,), activation="identity", max_iter=40, learning_rate_init=0.02, random_state=0),
    "lines voting": vote(linear_model.LogisticRegression(), linear_model.RidgeClassifier(), svm.LinearSVC()),
    "lines stacked": stack(linear_model.RidgeClassifier(), svm.LinearSVC()),
    "xgboost linear": xgboost.XGBClassifier(booster="gblinear", n_estimators=10, n_jobs=1),
}
TAKE_GAPS = {
    "tree": tree.DecisionTreeClassifier(random_state=0),
    "even forest": ensemble.RandomForestClassifier(10, random_state=0),
    "shallow forest": ensemble.RandomForestClassifier(8, max_depth=3, random_state=0),
    "extra trees": ensemble.ExtraTreesClassifier(6, random_state=0),
    "bagging": ensemble.BaggingClassifier(n_estimators=6, max_samples=12, bootstrap_features=True, random_state=0),
    "histogram": ensemble.HistGradientBoostingClassifier(max_iter=8, min_samples_leaf=4, learning_rate=0.4),
    "xgboost": XGB(),
    "xgboost dart": XGB(booster="dart", rate_drop=0.4),
    "xgboost forest": XGB(n_estimators=1, num_parallel_tree=4, subsample=0.8, colsample_bynode=0.8, learning_rate=1),
    "xgboost vector leaves": XGB(multi_strategy="multi_output_tree"),
    "lightgbm": LGB(),
    "lightgbm forest": LGB(boosting_type="rf", subsample=0.6, subsample_freq=1),
    "catboost": CAT(),
    "catboost depthwise": CAT(grow_policy="Depthwise", nan_mode="Max"),
}
ESTIMATORS = {
    **SLANTED,
    **TAKE_GAPS,
    "gradient boosting": ensemble.GradientBoostingClassifier(n_estimators=12, random_state=0),
    "calibrated forest": CalibratedClassifierCV(FOREST(), cv=2, ensemble=False),
    "forests averaged": vote(FOREST(), make_pipeline(StandardScaler(), FOREST(max_depth=2)), voting="soft"),
    "forests stacked": stack(FOREST(), FOREST(max_depth=2)),
    "sampled forest": sampling.make_pipeline(RandomUnderSampler(random_state=0), StandardScaler(), FOREST()),
    "balanced forest": balanced.BalancedRandomForestClassifier(5, random_state=0),
    "balanced bagging": balanced.BalancedBaggingClassifier(n_estimators=5, random_state=0),
    "rusboost": balanced.RUSBoostClassifier(tree.DecisionTreeClassifier(max_depth=3), n_estimators=5, random_state=0),
    "adaboost": ensemble.AdaBoostClassifier(tree.DecisionTreeClassifier(max_depth=2), n_estimators=9, random_state=0),
}
BLENDS = {
    "calibrated folds": CalibratedClassifierCV(FOREST(), cv=2),
    "isotonic folds": CalibratedClassifierCV(XGB(), method="isotonic", cv=2),
    "soft vote": vote(FOREST(), XGB(), LGB(), voting="soft"),
    "hard vote": vote(FOREST(), XGB(), LGB(), FOREST(max_depth=2)),
    "boosters stacked": stack(XGB(), LGB()),
}
"""These are exact on feature slices only."""


@dataclass
class Fitted:
    """`band` is how near a slanted boundary the library's own rounding may decide."""

    model: Any
    predict: Any
    has_trees: bool
    takes_gaps: bool = False
    band: float = 1e-9


def labels_of(scores, cut):
    scores = np.asarray(scores).reshape(len(scores), -1)
    return scores.argmax(axis=1) if scores.shape[1] > 1 else (scores[:, 0] > cut).astype(int)


def from_estimator(name, X, y):
    model = clone(ESTIMATORS[name]).fit(X, y)
    return Fitted(
        model,
        model.predict,
        name not in SLANTED,
        name in TAKE_GAPS,
        1e-9 if name in SLANTED and "xg" not in name else 1e-6,
    )


def from_xgboost(X, y):
    booster = XGB().fit(X, y).get_booster()
    return Fitted(booster, lambda rows: labels_of(booster.predict(xgboost.DMatrix(rows)), 0.5), True, True, 1e-6)


def from_lightgbm(X, y):
    booster = LGB().fit(X, y).booster_
    return Fitted(booster, lambda rows: labels_of(booster.predict(rows), 0.5), True, True)


def trained(module, X, y):
    optimiser = torch.optim.Adam(module.parameters(), 0.02)
    for _ in range(40):
        optimiser.zero_grad()
        scores = module(torch.tensor(X, dtype=torch.float32))
        both = scores if scores.shape[1] > 1 else torch.cat([0 * scores, scores], dim=1)
        nn.functional.cross_entropy(both, torch.tensor(y)).backward()
        optimiser.step()
    return module.eval()


def torch_predict(module, cut=0.0):
    return lambda rows: labels_of(module(torch.as_tensor(rows, dtype=torch.float32)).detach(), cut)


def torch_mlp(X, y):
    torch.manual_seed(0)
    outputs = len(set(y)) if len(set(y)) > 2 else 1
    layers = [
        nn.Linear(X.shape[1], 10),
        nn.BatchNorm1d(10),
        nn.LeakyReLU(0.1),
        nn.Dropout(0.1),
        nn.Linear(10, 6),
        nn.Hardtanh(),
    ]
    return trained(nn.Sequential(*layers, nn.Linear(6, outputs)), X, y)


def from_torch(X, y):
    module = torch_mlp(X, y)
    return Fitted(module, torch_predict(module), False, band=1e-5)


def torch_to_onnx(module, example, **options):
    with warnings.catch_warnings(action="ignore"):
        torch.onnx.export(
            module, (torch.tensor(example, dtype=torch.float32),), file := io.BytesIO(), dynamo=False, **options
        )
    return onnx.load_from_string(file.getvalue())


def onnx_predict(proto, cut=None):
    session = onnxruntime.InferenceSession(proto.SerializeToString())

    def predict(rows):
        found = session.run(None, {session.get_inputs()[0].name: np.asarray(rows, np.float32)})[0]
        return found if cut is None else labels_of(found, cut)

    return predict


def sklearn_to_onnx(model, X):
    with warnings.catch_warnings(action="ignore"):
        # Its releases trail scikit-learn's, whose internals it imports.
        return pytest.importorskip("skl2onnx", exc_type=ImportError).to_onnx(model, X[:1].astype(np.float32))


def from_onnx(name, X, y):
    if name == "torch":
        proto = torch_to_onnx(torch_mlp(X, y), X[:2], input_names=["x"], dynamic_axes={"x": {0: "rows"}})
        return Fitted(proto, onnx_predict(proto, 0.0), False, band=1e-5)
    proto = sklearn_to_onnx(make_pipeline(SimpleImputer(), StandardScaler(), clone(ESTIMATORS[name])).fit(X, y), X)
    return Fitted(proto, onnx_predict(proto), name not in SLANTED, True, 1e-5)


def from_other(name, X, y):
    return Fitted(*OTHER_MAKERS[name](X, y))


MAKERS = {
    **{name: partial(from_other, name) for name in OTHER_MAKERS},
    **{name: partial(from_estimator, name) for name in ESTIMATORS},
    "xgboost booster": from_xgboost,
    "lightgbm booster": from_lightgbm,
    "torch": from_torch,
    **{
        f"onnx {n}": partial(from_onnx, n)
        for n in ("torch", "logistic", "svc votes", "mlp", "even forest", "gradient boosting")
    },
}
