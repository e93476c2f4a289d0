"""The data sets and models that benchmarks share."""

from functools import cache
from typing import Any

from lightgbm import LGBMClassifier
from sklearn import datasets
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.neural_network import MLPClassifier
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC
from xgboost import XGBClassifier

DATA = {
    "moons": lambda: datasets.make_moons(1000, noise=0.25, random_state=0),
    "circles": lambda: datasets.make_circles(1000, noise=0.12, factor=0.55, random_state=7),
    "3 blobs": lambda: datasets.make_blobs(1000, centers=3, cluster_std=2.0, random_state=11),
    "30 classes": lambda: datasets.make_blobs(2000, centers=30, cluster_std=0.9, center_box=(-15, 15), random_state=5),
    "20,000 noisy rows": lambda: datasets.make_moons(20_000, noise=0.35, random_state=0),
    "breast cancer": lambda: datasets.load_breast_cancer(return_X_y=True),
    "5,000×10": lambda: datasets.make_classification(5000, 10, n_informative=6, random_state=0),
    "wine": lambda: datasets.load_wine(return_X_y=True),
    "digits": lambda: datasets.load_digits(return_X_y=True),
}
MODELS = {
    "forest": lambda: RandomForestClassifier(100, random_state=0),
    "3×64 network": lambda: MLPClassifier((64, 64, 64), random_state=0),
    "4×128 network": lambda: MLPClassifier((128,) * 4, random_state=0),
    "4×256 network": lambda: MLPClassifier((256,) * 4, random_state=0),
    "RBF SVC": SVC,
    "logistic": lambda: LogisticRegression(max_iter=1000),
    "MLP": lambda: MLPClassifier(random_state=0),
    "XGBoost": lambda: XGBClassifier(n_jobs=1),
    "forest of depth 6": lambda: RandomForestClassifier(100, max_depth=6, random_state=0),
    "XGBoost 100×4": lambda: XGBClassifier(n_estimators=100, max_depth=4, n_jobs=1),
    "XGBoost 300×6": lambda: XGBClassifier(n_estimators=300, max_depth=6, n_jobs=1),
    "32×32 network": lambda: MLPClassifier((32, 32), random_state=0),
    "LightGBM": lambda: LGBMClassifier(n_jobs=1, verbose=-1),
}


@cache
def data(name: str) -> tuple[Any, Any]:
    X, y = DATA[name]()
    return StandardScaler().fit_transform(X), y


@cache
def fitted(model: str, name: str) -> Any:
    return MODELS[model]().fit(*data(name))
