"""statsmodels' results, as they are."""

import pickle

import numpy as np
import pandas as pd
import polars as pl
import pytest
import statsmodels.api as sm
import statsmodels.formula
import statsmodels.formula.api as smf
from truth import assert_exact, penguins

import demarcate as dm

pytestmark = pytest.mark.filterwarnings("ignore::statsmodels.tools.sm_exceptions.ConvergenceWarning")
FRAME = penguins()[0].dropna().rename(columns={"bill_length_mm": "bill", "bill_depth_mm": "bill depth"})
FRAME = FRAME.assign(male=(FRAME.pop("sex") == "male").astype(int)).rename(columns={"body_mass_g": "mass"})
NUMBERS = FRAME[["bill", "mass"]].astype(float)


@pytest.fixture(params=["patsy", "formulaic"])
def engine(request, monkeypatch):
    pytest.importorskip(request.param)
    if hasattr(statsmodels.formula, "options"):  # before 0.15 there is only patsy
        monkeypatch.setattr(statsmodels.formula.options, "formula_engine", request.param)


def above(results, cut=0.5):
    return lambda rows: (np.asarray(results.predict(rows)) > cut).astype(int)


@pytest.mark.parametrize("fit", [smf.logit, smf.probit])
def test_a_formula_with_categories(fit, engine):
    results = fit("male ~ center(bill) + I(mass / 1000) + Q('bill depth') + island + C(year)", FRAME).fit(disp=0)
    for features in (["bill", "mass"], ["mass", "island"], ["year", "bill depth"]):
        assert_exact(dm.regions(results, FRAME, features=features), above(results), 1e-9)
    assert_exact(dm.regions(results, FRAME, features=["bill", "mass"], threshold=0.8), above(results, 0.8), 1e-9)


@pytest.mark.parametrize("container", [pd.DataFrame, pl.from_pandas, lambda rows: rows.astype({"island": "category"})])
def test_nearest_against_every_category(container, engine):
    results, rows = smf.logit("male ~ mass + island", FRAME).fit(disp=0), FRAME[:6]
    found = dm.nearest(results, container(rows), norm=1, scale={"mass": 100})
    own, costs = results.predict(rows, which="linear"), []
    for island in FRAME.island.unique():
        score = results.predict(rows.assign(island=island), which="linear")
        costs.append((rows.island != island) + np.maximum(score * np.sign(own), 0) / abs(results.params["mass"]) / 100)
    assert set(found.status) == {"optimal"} and found.distance == pytest.approx(np.min(costs, axis=0), rel=1e-3)


@pytest.mark.parametrize("term", ["np.log(mass)", "mass:island", "I(mass ** 2)", "I(mass > 4000)"])
def test_a_bent_term_is_traced_unless_it_is_held(term, engine):
    results = smf.logit(f"male ~ bill + flipper_length_mm + {term}", FRAME).fit(disp=0)
    assert "the term" in dm.regions(results, FRAME, features=["bill", "mass"], tolerance=0.02).reason
    assert_exact(dm.regions(results, FRAME, features=["bill", "flipper_length_mm"]), above(results), 1e-9)


@pytest.mark.parametrize("as_given", [np.asarray, pd.DataFrame])
@pytest.mark.parametrize("first", [True, False])
def test_the_constant_is_optional_and_never_moves(as_given, first):
    whole = as_given(sm.add_constant(NUMBERS, prepend=first))
    results = sm.GLM(FRAME.male, whole, sm.families.Binomial()).fit()
    slopes = np.delete(np.asarray(results.params), 0 if first else 2)
    expected = np.abs(np.asarray(results.predict(whole[:5], which="linear"))) / np.linalg.norm(slopes)
    for rows in (whole, as_given(NUMBERS)):
        found = dm.nearest(results, rows[:5], norm=2, scale=np.ones(rows.shape[1]))
        assert set(found.status) == {"optimal"} and found.distance == pytest.approx(expected, rel=1e-6)
        assert dm.regions(results, rows).exact


def test_no_constant_at_all():
    results = sm.Probit(FRAME.male, NUMBERS).fit(disp=0)
    assert_exact(dm.regions(results, NUMBERS[["mass", "bill"]]), above(results), 1e-9)


def test_results_pickle(engine):
    results = smf.logit("male ~ bill + mass + np.log(flipper_length_mm) + island", FRAME).fit(disp=0)
    found = pickle.loads(pickle.dumps(dm.regions(results, FRAME, features=["bill", "mass"])))
    assert found.label_at([[0, 0], [99, 9999]]).tolist() == [0, 1]


@pytest.mark.parametrize("labels", [["female", "male"], [False, True]])
def test_a_glm_of_a_category_predicts_its_first_level(labels):
    frame = FRAME.assign(sex=np.array(labels)[FRAME.male])
    results = smf.glm("sex ~ mass", frame, family=sm.families.Binomial()).fit()
    assert dm.regions(results, frame).label_at([2000, 7000]).tolist() == labels
