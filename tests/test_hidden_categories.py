"""A proof needs every category that the model tells apart."""

import lightgbm
import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.sparse import csr_matrix
from sklearn.compose import make_column_transformer
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, OneHotEncoder, OrdinalEncoder
from sklearn.tree import DecisionTreeClassifier
from truth import assert_exact
from zoo import CAT, LGB, XGB

import demarcate as dm

ROW = pd.DataFrame({"town": ["York"], "income": [24.0]})


def towns(names=("York", "Hull", "Bath")):
    """Hull, or an income over 90, makes the second class."""
    rng = np.random.default_rng(0)
    X = pd.DataFrame({"town": rng.choice(names, 600), "income": rng.uniform(10, 100, 600).round(1)})
    return X, ((X.town == "Hull") | (X.income > 90)).astype(int)


def behind(*steps, last=None):
    encoded = make_column_transformer((make_pipeline(*steps), ["town"]), remainder="passthrough")
    return make_pipeline(encoded, last or DecisionTreeClassifier(random_state=0))


def assert_one_switch(model, row, number, **options):
    for fixed in ([], [number]):
        found = dm.nearest(model, row, fixed=fixed, **options)
        assert (found.status[0], found.distance[0]) == ("optimal", 1), found.reason
        assert model.predict(found.points) != model.predict(row)


def assert_no_claim_beyond_a_switch(model, row, number, **options):
    for fixed in ([], [number]):
        found = dm.nearest(model, row, fixed=fixed, **options)
        assert found.lower[0] <= 1 and found.status[0] in ("bounded", "unknown")


@pytest.mark.parametrize("last", [None, LogisticRegression(C=100)], ids=["tree", "linear"])
@pytest.mark.parametrize(
    "step",
    [
        FunctionTransformer(lambda X: X.fillna("none")),
        FunctionTransformer(lambda X: X.apply(lambda column: column.str.lower())),
        SimpleImputer(missing_values="?", strategy="most_frequent"),
        SimpleImputer(strategy="constant", fill_value="Hull"),
    ],
    ids=["fillna", "lower case", "marked gaps", "filler that is a category"],
)
def test_an_encoder_behind_another_step(step, last):
    assert_one_switch(behind(step, OneHotEncoder(), last=last).fit(*towns()), ROW, "income")


def test_an_indicator_of_gaps_hides_nothing():
    X, y = towns()
    X.loc[::7, "town"] = np.nan
    model = behind(SimpleImputer(strategy="constant", add_indicator=True), OneHotEncoder()).fit(X, y)
    assert_one_switch(model, ROW, "income")
    assert dm.nearest(model, ROW, limits={"income": (0, 30)}).points["town"].tolist() == ["Hull"]


COUNTIES = {"York": "north", "Hull": "east", "Bath": "south"}


@pytest.mark.parametrize(
    "make",
    [
        lambda: behind(FunctionTransformer(lambda X: X.map(COUNTIES.__getitem__)), OrdinalEncoder()),
        lambda: behind(OneHotEncoder(categories=[["York", "Bath"]], handle_unknown="ignore")),
        lambda: CAT(cat_features=["town"], one_hot_max_size=3, iterations=30),
    ],
    ids=["renamed", "listed by hand", "catboost"],
)
def test_categories_that_only_data_can_name(make):
    X, y = towns()
    model = make().fit(X, y)
    assert_no_claim_beyond_a_switch(model, ROW, "income")
    assert_no_claim_beyond_a_switch(model, ROW, "income", data=X[X.town != "Hull"])
    assert_one_switch(model, ROW, "income", data=X)


def test_a_function_in_place_of_an_encoder_gives_no_proof():
    X, y = towns()
    model = behind(FunctionTransformer(lambda X: X == "Hull")).fit(X, y)
    assert_no_claim_beyond_a_switch(model, ROW, "income")
    assert dm.nearest(model, ROW, fixed=["town"]).status[0] == "optimal"


@pytest.mark.parametrize("names", [("York", "Hull"), ("Hull", "York"), ("Bath", "York", "Hull")])
@pytest.mark.parametrize("library", ["xgboost", "lightgbm"])
def test_codes_in_an_array(library, names):
    X, y = towns(names)
    codes = np.c_[X.town.map(names.index), X.income]
    if library == "xgboost":
        model = XGB(enable_categorical=True, feature_types=["c", "q"]).fit(codes, y)
    else:
        model = LGB().fit(codes, y, categorical_feature=[0])
    assert_one_switch(model, np.array([[names.index("York"), 24.0]]), 1)


def test_catboosts_small_codes_are_found_by_their_hashes():
    X, y = towns()
    X["town"] = X.town.map({"York": 3, "Hull": 17, "Bath": 40})
    model = CAT(cat_features=["town"], one_hot_max_size=3, iterations=30).fit(X, y)
    assert_one_switch(model, ROW.assign(town=3), "income")
    on_array = CAT(cat_features=[0], one_hot_max_size=3, iterations=30).fit(X.to_numpy(dtype=int), y)
    assert_one_switch(on_array, np.array([[3, 24]]), 1)
    assert dm.nearest(on_array, csr_matrix([[3, 24]])).changes() == {0: (3, 17)}


def test_lightgbms_rare_categories():
    rng = np.random.default_rng(0)
    X = np.c_[rng.integers(0, 2, 800), rng.uniform(10, 100, 800)]
    X[:80, 0] = 2 + np.arange(80)
    y = (X[:, 0] >= 2) | (X[:, 1] > 90)
    model = LGB(n_estimators=30).fit(X, y, categorical_feature=[0])
    row = np.array([[0, 24.0]])
    assert model.predict([[0, 24.0], [1, 24.0], [5, 24.0]]).tolist() == [False, False, True]
    assert_one_switch(model, row, 1, data=X)
    assert_no_claim_beyond_a_switch(model, row, 1)


@pytest.mark.parametrize("raw", [False, True])
@pytest.mark.parametrize("typed", [False, True])
@pytest.mark.parametrize("case", ["ordered", "beside an integer", "left out", "unused"])
def test_lightgbm_lists_every_column_of_category_type(case, typed, raw):
    X, y = towns()
    X.insert(0, "shop", np.arange(len(X)) % 3)
    X.insert(1, "size", pd.Categorical(np.where(X.shop > 0, "S", "L") if case != "unused" else ["S"] * len(X)))
    X["town"] = pd.Categorical(X.town, ["York", "Hull", "Bath"], ordered=case == "ordered")
    stated = {"beside an integer": ["shop", "size", "town"], "left out": ["shop", "size"]}.get(case, "auto")
    model = LGB().fit(X, y, categorical_feature=stated)
    passed, row = model.booster_ if raw else model, X[(X.town == "York") & (X.income < 50)][:1]
    found = dm.nearest(passed, row if typed else row.astype({"size": str, "town": str}), fixed=["income", "shop"])
    assert (found.status[0], found.distance[0], found.points["town"].tolist()) == ("optimal", 1, ["Hull"])
    assert_exact(dm.regions(passed, X, features=["income", "town"]), model.predict, 0)


@pytest.mark.parametrize("model", [XGB(enable_categorical=True), LGB()], ids=["xgboost", "lightgbm"])
@pytest.mark.filterwarnings("ignore:X does not have valid feature names")
def test_an_array_gives_codes_to_a_booster_trained_on_names(model):
    X, y = towns()
    X["town"] = pd.Categorical(X.town.map({"York": 2, "Hull": 0, "Bath": 1}), [2, 0, 1])
    assert_one_switch(model.fit(X, y), np.array([[0, 24.0]]), 1)


def test_zero_as_missing_spares_the_category_zero():
    X, y = towns()
    codes = np.c_[X.town.map(["Hull", "York", "Bath"].index), X.income]
    booster = lightgbm.train(
        {"objective": "binary", "zero_as_missing": True, "verbose": -1, "learning_rate": 0.5},
        lightgbm.Dataset(codes, y, categorical_feature=[0], params={"zero_as_missing": True}),
        8,
    )
    assert_exact(dm.regions(booster, codes), lambda rows: (booster.predict(rows) > 0.5).astype(int), 0)


def test_catboost_with_text_or_target_statistics():
    X, y = towns()
    X["note"] = "lives in " + X.town + " today"
    X["town"] = X.town.map({"York": 3, "Hull": 17, "Bath": 40})
    words = {"dictionaries": [{"dictionary_id": "Word", "occurrence_lower_bound": "1"}], "feature_calcers": ["BoW"]}
    with_text = CAT(cat_features=["town"], text_features=["note"], **words).fit(X, y)
    assert "text" in dm.regions(with_text, X, features=["income"]).reason
    counted = CAT(cat_features=["town"], iterations=30).fit(X[["town", "income"]], y)
    found = dm.nearest(counted, ROW.assign(town=3), data=X, fixed=["income"])
    assert found.points["town"].tolist() == [17]


def test_categories_are_found_behind_a_function_of_several_columns():
    X, y = towns()
    X["shop"] = np.array(["a", "b"])[np.arange(len(X)) % 2]
    steps = make_pipeline(FunctionTransformer(lambda X: X.fillna("none")), OneHotEncoder())
    model = make_pipeline(make_column_transformer((steps, ["shop", "town"]), remainder="passthrough"), LGB()).fit(X, y)
    found = dm.nearest(model, ROW.assign(shop="a"))
    assert found.changes() == {"town": ("York", "Hull")} and found.lower[0] <= 1
    assert found.reason == "FunctionTransformer mixes columns before the trees"


def generated(library, seed):
    """A model of one column of codes and one of numbers, and the rows that it was fitted on."""
    rng = np.random.default_rng(seed)
    count = rng.integers(2, 6)
    X = pd.DataFrame({"code": 1000 * (library == "catboost") + rng.integers(count, size=300)})
    X["size"] = rng.integers(0, 12, 300).astype(float)
    y = 4 * rng.normal(size=count)[X.code % 1000] + X["size"] + rng.normal(size=300)
    y = (y > y.median()).astype(int)
    if library == "catboost":
        return CAT(cat_features=["code"], one_hot_max_size=9, iterations=20).fit(X, y), X
    if library == "xgboost":
        return XGB(enable_categorical=True, feature_types=["c", "q"]).fit(X.to_numpy(), y), X.to_numpy()
    return LGB(min_data_per_group=5).fit(X.to_numpy(), y, categorical_feature=[0]), X.to_numpy()


@settings(max_examples=12, derandomize=True, deadline=None)
@given(st.sampled_from(["catboost", "xgboost", "lightgbm"]), st.integers(0, 10_000))
def test_no_bound_passes_the_best_of_all_training_categories(library, seed):
    model, X = generated(library, seed)
    grid = X.drop_duplicates() if library == "catboost" else np.unique(X, axis=0)
    row, number = X[:1], "size" if library == "catboost" else 1
    steps = np.abs(np.asarray(grid) - np.asarray(row))
    costs = (steps[:, 0] > 0) + steps[:, 1]
    best = costs[model.predict(grid) != model.predict(row)].min(initial=np.inf)
    for data in (None, X):
        assert dm.nearest(model, row, data=data, norm=1, whole=[number]).lower[0] <= best + 1e-9


def test_a_proof_stands_if_no_unlisted_category_could_do_better():
    X, y = towns(("York", "Bath"))
    model = behind(OneHotEncoder(categories=[["York", "Bath"]], handle_unknown="ignore")).fit(X, y)
    found = dm.nearest(model, ROW)
    assert found.status[0] == "optimal" and found.distance[0] == pytest.approx(66, abs=0.2)
    assert dm.nearest(model, ROW, fixed=["income"]).status[0] == "unreachable"


def test_xgboost_takes_an_unseen_name_for_the_next_in_order():
    X, y = towns()
    model = XGB(enable_categorical=True).fit(X.astype({"town": "category"}), y)
    row = ROW.assign(town=pd.Categorical(["Ely"]))
    try:
        model.predict(row)
    except ValueError:
        pytest.skip("this release refuses unseen names")
    assert_one_switch(model, row, "income")
