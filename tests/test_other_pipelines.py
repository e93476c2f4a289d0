"""imbalanced-learn and category_encoders."""

import category_encoders as ce
import numpy as np
import pandas as pd
import pytest
from imblearn import ensemble, pipeline
from imblearn.over_sampling import SMOTE, RandomOverSampler
from sklearn.compose import make_column_transformer
from sklearn.ensemble import AdaBoostClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.tree import DecisionTreeClassifier
from truth import assert_exact, blobs
from zoo import LGB, XGB

import demarcate as dm

pytestmark = pytest.mark.filterwarnings("ignore:Intercept column", "ignore:X does not have valid feature names")


def loans():
    """One column is named like an output of another."""
    rng = np.random.default_rng(0)
    X = pd.DataFrame({"job": rng.choice(["cook", "clerk", "nurse", "pilot"], 400, p=[0.45, 0.3, 0.15, 0.1])})
    X["income"], X["job_years"] = rng.uniform(1, 9, 400), rng.uniform(0, 5, 400)
    X["job_kind"] = rng.choice(["fixed", "loose"], 400, p=[0.7, 0.3])
    return X, (X.income + X.job_years / 2 + 5 * (X.job == "pilot") + rng.normal(size=400) > 8).astype(int)


def assert_exact_and_proved(model, X):
    for features in (["income", "job_years"], ["job", "income"]):
        assert_exact(dm.regions(model, X, features=features), model.predict, 1e-6)
    # With the numbers held, trying every pair of categories gives the truth.
    pairs = X[["job", "job_kind"]].drop_duplicates()
    for row in (X[i : i + 1] for i in range(3)):
        others = pairs.assign(income=row.income.item(), job_years=row.job_years.item())[X.columns]
        costs = (pairs != row[pairs.columns].iloc[0]).sum(axis=1)[model.predict(others) != model.predict(row)]
        found = dm.nearest(model, row, norm=1, fixed=["income", "job_years"])
        assert found.distance[0] == costs.to_numpy(float).min(initial=np.inf)
    assert set(dm.nearest(model, X[:3]).status) == {"optimal"}


@pytest.mark.parametrize(
    "encoder",
    [
        *(getattr(ce, f"{name}Encoder")() for name in ("Target", "WOE", "CatBoost", "LeaveOneOut", "Count", "Ordinal")),
        *(getattr(ce, f"{name}Encoder")() for name in ("Binary", "Helmert", "JamesStein", "RankHot", "Summary")),
        ce.OneHotEncoder(use_cat_names=True, drop_invariant=True, return_df=False),
        ce.TargetEncoder(min_group_size=70),
    ],
    ids=lambda encoder: type(encoder).__name__,
)
def test_category_encoders(encoder):
    X, y = loans()
    assert_exact_and_proved(make_pipeline(encoder, StandardScaler(), LogisticRegression()).fit(X, y), X)


def test_an_encoder_in_a_branch_before_a_sampler_and_trees():
    X, y = loans()
    branches = make_column_transformer((ce.WOEEncoder(), ["job_kind", "job"]), remainder="passthrough")
    model = pipeline.make_pipeline(branches, SMOTE(random_state=0), "passthrough", XGB())
    assert_exact_and_proved(GridSearchCV(model, {"smote__k_neighbors": [3]}, cv=2).fit(X, y), X)


def test_hashing_leaves_the_numbers_exact_but_hides_the_categories():
    X, y = loans()
    model = make_pipeline(ce.HashingEncoder(max_process=1), LogisticRegression()).fit(X, y)
    assert_exact(dm.regions(model, X, features=["income", "job_years"]), model.predict)
    low = X[(X.income < 2) & (X.job == "cook")][:1]
    assert dm.nearest(model, low).lower[0] <= 1
    assert dm.nearest(model, low, fixed=["job", "job_kind"]).status[0] == "optimal"


def test_a_sampler_that_comes_first_or_within_a_transformer():
    X, y = loans()
    steps = make_column_transformer((ce.OrdinalEncoder(), ["job", "job_kind"]), remainder="passthrough")
    model = pipeline.make_pipeline(RandomOverSampler(random_state=0), steps, LGB()).fit(X, y)
    assert_exact_and_proved(model, X)
    A, b = blobs(2, spread=4)
    nested = make_pipeline(pipeline.make_pipeline(SMOTE(), StandardScaler()).fit(A, b), LogisticRegression().fit(A, b))
    assert_exact(dm.regions(nested, A), nested.predict)


@pytest.mark.parametrize("classes", [2, 3])
@pytest.mark.parametrize(
    "model",
    [
        ensemble.BalancedRandomForestClassifier(5, random_state=0),
        ensemble.BalancedBaggingClassifier(n_estimators=5, max_features=2, random_state=0),
        ensemble.RUSBoostClassifier(DecisionTreeClassifier(max_depth=2), n_estimators=5, random_state=0),
    ],
    ids=lambda model: type(model).__name__,
)
def test_balanced_ensembles_are_proved(model, classes):
    X, y = blobs(classes, columns=3, spread=4)
    kept = (y > 0) | (np.arange(len(y)) % 3 == 0)
    model.fit(X[kept], y[kept])
    assert_exact(dm.regions(model, X, features=[0, 2]), model.predict, 0)
    found = dm.nearest(model, X[:5])
    assert set(found.status) == {"optimal"} and (model.predict(found.points) != model.predict(X[:5])).all()


@pytest.mark.parametrize("classes", [2, 3])
def test_easy_ensemble_is_exact_on_a_feature_slice(classes):
    X, y = blobs(classes, columns=3, spread=4)
    model = ensemble.EasyEnsembleClassifier(3, AdaBoostClassifier(n_estimators=6), random_state=0).fit(X, y)
    assert_exact(dm.regions(model, X, features=[0, 2]), model.predict, 0)


def test_a_changed_pipeline_is_traced():
    class Rounding(pipeline.Pipeline):
        def predict(self, X):
            return super().predict(np.round(X))

    X, y = blobs(2)
    assert dm.regions(Rounding([("last", LogisticRegression())]).fit(X, y), X).reason == "Rounding overrides predict"
