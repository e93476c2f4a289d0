"""Every importer goes through the same checks against the source model's own predict."""

import catboost
import lightgbm
import numpy as np
import pandas as pd
import polars as pl
import pytest
import xgboost
from sklearn.base import clone
from sklearn.compose import make_column_transformer
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.neighbors import RadiusNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder
from truth import assert_agrees, assert_exact, beside_cuts, blobs, mixed_pipeline, penguins
from zoo import CAT, ESTIMATORS, LGB, MAKERS, SLANTED, TAKE_GAPS, XGB, labels_of

import demarcate as dm


def check(result, predict, has_trees=True, band=1e-9):
    assert_exact(result, predict, 0 if has_trees else band)
    if has_trees and result.boundaries:
        assert_agrees(result, predict, beside_cuts(result))


@pytest.mark.parametrize("classes", [2, 5])
@pytest.mark.parametrize("name", MAKERS)
def test_slices_planes_and_segments(name, classes):
    X, y = blobs(classes, columns=3, spread=4)
    own = MAKERS[name](X, y)
    for features in ([0, 1], [2, 0], [1]):
        check(dm.regions(own.model, X, features=features, at=X[3]), own.predict, own.has_trees, own.band)
    assert_exact(dm.regions(own.model, X, plane=dm.Plane.pca(X)), own.predict, own.band)
    start, end, t = X[y == 0][0], X[y == 1][0], np.linspace(0, 1, 1001)
    found = dm.crossings(own.model, start, end)
    assert found.exact and len(found.labels) == len(found.t) + 1
    assert (
        found.labels[np.searchsorted(found.t, t)] == np.ravel(own.predict(start + t[:, None] * (end - start)))
    ).all()


@pytest.mark.parametrize("name", [*TAKE_GAPS, "xgboost booster", "lightgbm booster", "onnx even forest", "onnx mlp"])
def test_gaps(name):
    X, y = blobs(3, columns=3, spread=4)
    X[(y == 1) & (X[:, 0] > 0), 2] = np.nan
    own = MAKERS[name](X, y)
    for features, at in (([0, 1], {2: np.nan}), ([0, 2], {1: np.nan})):
        check(dm.regions(own.model, X, features=features, at=at), own.predict, own.has_trees, own.band)


@pytest.mark.parametrize("name", ESTIMATORS)
def test_through_a_mixed_pipeline(name):
    X, y = penguins()
    model = mixed_pipeline(clone(ESTIMATORS[name])).fit(X, y.factorize()[0])
    for features, at in [
        (["flipper_length_mm", "bill_length_mm"], X.iloc[3]),  # a row with gaps
        (["bill_length_mm", "island"], {"sex": "female"}),
        (["sex", "island"], None),
    ]:
        check(dm.regions(model, X, features=features, at=at), model.predict, name not in SLANTED, 1e-6)
    assert_exact(dm.regions(model, X, plane=dm.Plane.fit(model, X)), model.predict, 1e-6)


def native_table():
    rng = np.random.default_rng(0)
    X = pd.DataFrame({"a size": rng.normal(size=400), "count": rng.integers(0, 9, 400), "flag": rng.random(400) < 0.5})
    X.insert(1, "town", pd.Categorical(rng.choice(["Århus", "b", "c", "d"], 400), categories=["d", "c", "b", "Århus"]))
    X["code"] = pd.Categorical(rng.choice([30, 5, 7], 400))
    y = (X["a size"] + X["town"].isin(["b", "d"]) - (X["code"] == 7) + X["flag"] + X["count"] / 5).round().clip(0, 2)
    return X, y.astype(int)


@pytest.mark.parametrize(
    "name", ["xgboost", "xgboost booster", "lightgbm", "lightgbm booster", "histogram", "catboost"]
)
def test_native_categories(name):
    X, y = native_table()
    if name != "catboost":
        X.loc[::9, "town"] = np.nan
    model = {
        "xgboost": XGB(enable_categorical=True, max_cat_to_onehot=1),
        "lightgbm": LGB(min_data_per_group=5, cat_smooth=1, max_cat_to_onehot=1),
        "histogram": HistGradientBoostingClassifier(max_iter=8, learning_rate=0.4),
        "catboost": CAT(cat_features=["town", "code"], one_hot_max_size=8, iterations=20),
    }[name.split()[0]].fit(X, y)
    given = model if "booster" not in name else model.get_booster() if "xg" in name else model.booster_
    views = [(["a size", "town"], None), (["code", "count"], X.iloc[9]), (["flag", "a size"], X.iloc[2])]
    for features, at in views:
        result = dm.regions(given, X, features=features, at=at)
        assert result.boundaries
        check(result, model.predict)
    assert result.to_input([[1, 0.5]]).dtypes.equals(X.dtypes)


def test_categories_as_codes_in_an_array():
    X, y = blobs(3, spread=4, rows=400)
    X[:, 1] = (y * 2 + (X[:, 1] > 0)) % 5
    for model in (
        XGB(enable_categorical=True, feature_types=["q", "c"]).fit(X, y),
        LGB().fit(X, y, categorical_feature=[1]),
    ):
        result = dm.regions(model, X)
        assert result.bounds[1] == (-0.5, 4.5)
        check(result, model.predict)


def test_polars_frames_reach_the_model_with_their_own_types():
    X, y = native_table()
    X = pl.from_pandas(X.astype({"town": str, "code": int})).with_columns(
        pl.col("town").cast(pl.Enum(["d", "c", "b", "Århus"]))
    )
    model = make_pipeline(
        make_column_transformer((OneHotEncoder(sparse_output=False), ["town", "code"]), remainder="passthrough"), LGB()
    ).fit(X, y)
    result = dm.regions(model, X, features=["a size", "town"], at=X[5])
    assert result.to_input([[0.5, 1]]).schema == X.schema
    check(result, model.predict)


def test_early_stopping():
    X, y = blobs(2, spread=6, rows=300)
    checked = [(X[200:], y[200:])]
    stopped = XGB(n_estimators=60, max_depth=6, learning_rate=1, early_stopping_rounds=8).fit(
        X[:200], y[:200], eval_set=checked, verbose=False
    )
    booster = stopped.get_booster()
    check(dm.regions(stopped, X), stopped.predict)
    check(dm.regions(booster, X), lambda rows: labels_of(booster.predict(xgboost.DMatrix(rows)), 0.5))
    assert dm.compare(stopped, booster, X).share > 0
    data, settings = lightgbm.Dataset(X[:200], y[:200]), {"objective": "binary", "learning_rate": 1, "verbose": -1}
    light = lightgbm.train(
        settings,
        data,
        valid_sets=[data.create_valid(*checked[0])],
        callbacks=[lightgbm.early_stopping(8, verbose=False)],
        keep_training_booster=True,
    )
    assert light.best_iteration < light.num_trees()
    check(dm.regions(light, X), lambda rows: labels_of(light.predict(rows), 0.5))


@pytest.mark.parametrize(
    "model",
    [XGB(missing=0), LGB(zero_as_missing=True), LGB(), XGB(objective="binary:logitraw"), XGB(objective="binary:hinge")],
)
def test_zeros_and_other_objectives(model):
    X = np.random.default_rng(0).integers(-3, 4, (500, 3)).astype(float)
    model.fit(X, (X[:, 0] == 0) ^ (X[:, 1] + X[:, 2] > 0) ^ (X[:, 2] == 0))
    result = dm.regions(model, X, features=[0, 1], at={2: 0})
    check(result, model.predict)
    assert_agrees(result, model.predict, X[:, :2])


def test_xgboost_takes_the_zeros_of_a_sparse_matrix_for_gaps():
    X, y = native_table()
    steps = make_column_transformer((OneHotEncoder(), ["town", "code"]), remainder="passthrough", sparse_threshold=1)
    model = make_pipeline(steps, XGB()).fit(X.astype({"flag": int}), y)
    result = dm.regions(model, X.astype({"flag": int}), features=["a size", "count"])
    assert_exact(result, model.predict, band=0)
    assert_agrees(result, model.predict, result.project(X))


def test_catboosts_own_threshold():
    X, y = blobs(2, spread=4)
    model = CAT().fit(X, np.array(["no", "yes"])[y])
    model.set_probability_threshold(0.35)
    check(dm.regions(model, X), model.predict)


def test_what_has_no_exact_form_says_why():
    X, y = native_table()
    assert "linear models" in dm.regions(LGB(linear_tree=True).fit(X, y), X, features=["a size"]).reason
    for regressor in (
        xgboost.XGBRegressor(n_estimators=2).fit(*blobs()),
        lightgbm.LGBMRegressor(verbose=-1).fit(*blobs()).booster_,
    ):
        with pytest.raises(dm.InputError, match="regressor"):
            dm.regions(regressor, blobs()[0])


def test_catboosts_base_class():
    X, y = blobs(2, spread=4)
    model = catboost.CatBoost({**CAT.keywords, "loss_function": "Logloss"}).fit(X, y)
    check(dm.regions(model, X), lambda rows: model.predict(rows, prediction_type="Class"))
    with pytest.raises(dm.InputError, match="regressor"):
        dm.regions(catboost.CatBoost(CAT.keywords).fit(X, y), X)


@pytest.mark.filterwarnings("ignore:Outlier label")
def test_a_label_for_outliers_is_a_class():
    X, y = blobs(2)
    model = RadiusNeighborsClassifier(0.5, outlier_label=7).fit(X, y)
    assert dm.regions(model, X, bounds=[(-50, 50)] * 2).label_at([[49, 49]]).tolist() == [7]
