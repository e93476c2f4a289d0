"""The built-in models: seeded pipelines that cope with gaps and categories."""

import warnings
from importlib import import_module
from typing import Any

import numpy as np
import pandas as pd
from sklearn.compose import ColumnTransformer
from sklearn.exceptions import ConvergenceWarning
from sklearn.impute import SimpleImputer
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, OneHotEncoder, StandardScaler

from demarcate._cli.output import Report
from demarcate._errors import InputError, listing
from demarcate._files.reading import require_within
from demarcate._files.sampling import Sampler
from demarcate._files.survey import SAMPLE_ROWS
from demarcate._importers.sklearn.transformers import column_in_days

BUILT_IN: dict[str, tuple[str, dict[str, Any]]] = {
    "logistic": ("sklearn.linear_model.LogisticRegression", {"max_iter": 1000}),
    "perceptron": ("sklearn.linear_model.Perceptron", {"random_state": 0}),
    "svm": ("sklearn.svm.SVC", {}),
    "knn": ("sklearn.neighbors.KNeighborsClassifier", {}),
    "tree": ("sklearn.tree.DecisionTreeClassifier", {"random_state": 0}),
    "forest": ("sklearn.ensemble.RandomForestClassifier", {"random_state": 0}),
    "boosting": ("sklearn.ensemble.GradientBoostingClassifier", {"random_state": 0}),
    "mlp": (
        "sklearn.neural_network.MLPClassifier",
        {"hidden_layer_sizes": (32, 32), "max_iter": 1000, "random_state": 0},
    ),
}
_UNSCALED = ("tree", "forest", "boosting")
_MOST_ROWS = dict.fromkeys(("svm", "knn", "mlp"), 20_000)
"""For the models that would take too long, to fit or to ask, with a whole sample."""
_FEWEST_TO_HOLD_OUT = 20
_MOST_CATEGORIES = 60
_LARGEST = 1e38  # scikit-learn's trees work in float32


def fit_built_in(name: str, X: pd.DataFrame, y: pd.Series, report: Report, limited: bool = True) -> Any:
    """Fit on three quarters of each class, and report the accuracy on the rest. If `limited`, many rows are sampled."""
    if y.nunique() < 2:
        raise InputError(f"{y.name} has only the class {listing(y.unique())}, and a boundary needs two.")
    require_within(X, _LARGEST)
    if limited and len(y) > (most := _MOST_ROWS.get(name, SAMPLE_ROWS)):
        sampler = Sampler(most, str(y.name))
        sampler.add(pd.concat([X, y], axis=1))
        X, y = X.loc[rows := sampler.sample().index], y.loc[rows]
        report.say(f"{name} is given a sample of {len(y):,} rows, since more would take long.", model_rows=len(y))
    rank = pd.Series(np.random.default_rng(0).random(len(y)), y.index).groupby(y, observed=True).rank()
    held_out = (rank % 4 == 0).to_numpy() & (len(y) >= _FEWEST_TO_HOLD_OUT)
    model = _pipeline(name, X, int((~held_out).sum()))
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", ConvergenceWarning)  # the accuracy says how well it went
        model.fit(X[~held_out], y[~held_out].to_numpy())
    if held_out.any():
        accuracy = float(model.score(X[held_out], y[held_out].to_numpy()))
        line = f"{name}: held-out accuracy {accuracy:.1%} on {held_out.sum():,} of {len(y):,} rows"
        report.say(line, model=name, held_out_accuracy=accuracy)
    else:
        report.say(
            f"{name}: fitted on all {len(y)} rows, too few for a held-out accuracy", model=name, held_out_accuracy=None
        )
    return model


def _pipeline(name: str, X: pd.DataFrame, rows: int) -> Any:
    path, settings = BUILT_IN[name]
    module, _, kind = path.rpartition(".")
    estimator = getattr(import_module(module), kind)(**settings)
    if name == "knn":
        estimator.set_params(n_neighbors=5 if rows >= _FEWEST_TO_HOLD_OUT else 1)
    times = [column for column in X if X[column].dtype.kind in "Mm"]
    numbers = [column for column in X.select_dtypes("number") if column not in times]
    filler = SimpleImputer(strategy="median", keep_empty_features=True)
    measures = filler if name in _UNSCALED else make_pipeline(filler, StandardScaler())
    encoder = OneHotEncoder(handle_unknown="ignore", max_categories=_MOST_CATEGORIES, sparse_output=False)
    columns = [
        ("numbers", measures, numbers),
        *(
            (f"time {n}", make_pipeline(FunctionTransformer(column_in_days), measures), [time])
            for n, time in enumerate(times)
        ),
        ("categories", encoder, [column for column in X if column not in numbers + times]),
    ]
    return make_pipeline(ColumnTransformer(columns), estimator)
