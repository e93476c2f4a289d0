"""Generated steps in front of a model."""

import category_encoders
import imblearn
import numpy as np
import pandas as pd
from imblearn.over_sampling import RandomOverSampler
from sklearn import preprocessing
from sklearn.compose import make_column_transformer
from sklearn.decomposition import PCA
from sklearn.impute import SimpleImputer
from sklearn.model_selection import KFold
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, OneHotEncoder, OrdinalEncoder

from situations.tables import NUMBERS, TIMES, WORDS, pick

OTHER_ENCODERS = ("TargetEncoder", "BinaryEncoder", "CountEncoder", "WOEEncoder", "OneHotEncoder", "OrdinalEncoder")


def in_days(frame):
    columns = [frame[name].to_numpy() for name in frame.columns]
    spans = [column - np.datetime64(0, "s") if column.dtype.kind == "M" else column for column in columns]
    return np.column_stack(spans) / np.timedelta64(1, "D")


def filled(frame, category):
    return pd.DataFrame(np.asarray(frame, object)).fillna(category)


def as_floats(frame):
    return np.asarray(frame, float)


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
        preprocessing.TargetEncoder(cv=KFold(2)),
        getattr(category_encoders, pick(rng, OTHER_ENCODERS))(),
    ]
    encoders = encoders if column.kind in WORDS else encoders[:-1]  # category_encoders leaves numbers as they are
    fillers = [SimpleImputer(strategy="constant"), SimpleImputer(strategy="most_frequent")]
    fillers += [FunctionTransformer(filled, kw_args={"category": column.categories[-1]})]
    return [pick(rng, fillers)] * (column.kind in WORDS and rng.random() < 0.4) + [pick(rng, encoders)]


def _by_column(rng, family, table):
    branches = [(_number_steps(rng, family, table), table.of_kind(*NUMBERS))]
    for p, column in enumerate(table.columns):
        if column.kind in TIMES:
            branches.append(([FunctionTransformer(in_days), preprocessing.StandardScaler()], [p]))
        elif column.kind == "dummies":
            branches.append((["passthrough"], [p]))
        elif column.kind == "boolean":
            branches.append((pick(rng, [["passthrough"], [FunctionTransformer(as_floats)], [OneHotEncoder()]]), [p]))
        elif column.categories:
            branches.append((_category_steps(rng, column), [p]))
    parts = [(make_pipeline(*steps) if steps[1:] else steps[0], table.keys(own)) for steps, own in branches]
    return [make_column_transformer(*parts, sparse_threshold=pick(rng, (0, 0.3, 1)))]


def behind_steps(rng, family, front, table, model):
    """`front` is "columns" for a branch for each kind of column, or "scaled" for numbers alone."""
    steps = (_by_column if front == "columns" else _number_steps)(rng, family, table)
    match rng.integers(6):
        case 0:
            return make_pipeline(make_pipeline(*steps), model)
        case 1:
            return make_pipeline(*steps[:-1], make_pipeline(steps[-1], model))
        case 2:
            return imblearn.pipeline.make_pipeline(*steps, RandomOverSampler(random_state=0), model)
    return make_pipeline(*steps, model)
