"""Commands on tables that are longer than their sample, which is made small here."""

import json
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.compose import make_column_transformer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder

import demarcate as dm
from demarcate._api.pacing import Pace
from demarcate._cli import main
from demarcate._files.sampling import Sampler

ROWS, SAMPLE = 3000, 400


@pytest.fixture(autouse=True)
def small_limits(monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("demarcate._files.survey.SAMPLE_ROWS", SAMPLE)
    monkeypatch.setattr("demarcate._files.survey._SMALL_BYTES", 0)
    monkeypatch.setattr("demarcate._files.sampling._MOST_CATEGORIES", 50)
    monkeypatch.setattr("demarcate._files.delimited.BLOCK_BYTES", 20_000)


def long_table(**columns):
    generator = np.random.default_rng(0)
    table = pd.DataFrame(generator.normal(size=(ROWS, 2)).round(3), range(1, ROWS + 1), ["x", "z"])
    return table.assign(y=np.where(table.x + table.z > 0, "yes", "no"), **columns)


def answer(capsys, *arguments):
    assert main([*arguments, "--json"]) == 0
    return json.loads(capsys.readouterr().out)


def test_a_sample_has_every_class_and_category_under_the_numbers_of_the_file(capsys):
    table = long_table(town="Hull")
    table.loc[[7, 1500, 2999], "y"], table.loc[2990, "town"], table.loc[10:19, "y"] = "rare", "York", None
    table.to_csv("t.csv", index=False)
    _, X, y = dm.from_table("t.csv", "y")
    assert len(X) == SAMPLE and list(y.index[y == "rare"]) == [7, 1500, 2999] and X.loc[2990, "town"] == "York"
    assert list(X) == ["x", "z", "town"] and X.to_numpy().tolist() == table.loc[X.index, list(X)].to_numpy().tolist()
    said = capsys.readouterr().err
    assert "a sample of 400 of the 2,990 labelled rows" in said and "Left out 10 rows that have no y" in said


@settings(max_examples=15, deadline=None, derandomize=True)
@given(st.integers(40, ROWS), st.integers(0, 150))
def test_a_sample_does_not_depend_on_batches_or_lean_to_the_first_rows(size, rare):
    table = long_table(name=[f"n{n}" for n in range(ROWS)])
    table.loc[ROWS - rare + 1 :, "y"] = "rare"
    whole, parts = Sampler(SAMPLE, "y"), Sampler(SAMPLE, "y")
    whole.add(table)
    for start in range(0, ROWS, size):
        parts.add(table.iloc[start : start + size])
    sample = parts.sample()
    assert sample.equals(whole.sample()) and len(sample) == SAMPLE
    assert (sample.y == "rare").sum() >= min(rare, 100) and (sample.index <= 50).sum() < 20


def test_pictures_and_pages_say_how_many_rows_there_are(capsys, tmp_path):
    long_table(loan=np.arange(ROWS) + 5000).to_csv("t.csv", index=False)
    said = answer(capsys, "plot", "t.csv", "-t", "y", "-o", "a.svg")
    assert said["sample"] == {"rows": SAMPLE, "of": ROWS} and said["ids"] == ["loan"]
    assert "A sample of 400 of the 3,000 rows is used." in (tmp_path / "a.svg").read_text()
    model, X, y = dm.from_table("t.csv", "y")
    dm.plot(model, X[:50], y[:50]).save("part.svg")
    assert "3,000" not in (tmp_path / "part.svg").read_text()
    assert "of 3,000 rows" in answer(capsys, "report", "t.csv", "-t", "y", "-o", "a.html")["summary"][0]
    answer(capsys, "explore", "t.csv", "-t", "y", "-o", "b.html")
    assert "a sample of 400 of 3,000 rows" in (tmp_path / "b.html").read_text()


def test_a_report_on_part_of_the_sample_names_the_rows_of_the_file(capsys, monkeypatch):
    monkeypatch.setattr("demarcate._report.reviewed.MOST_JUDGED", 100)
    table = long_table(town=["Hull", "York"] * (ROWS // 2))
    table["y"] = np.where(table.x + (table.town == "York") > 0, "yes", "no")
    table.to_csv("t.csv", index=False)
    (finding,) = answer(capsys, "report", "t.csv", "-t", "y", "--protected", "town", "-o", "a.html")["findings"]
    assert finding["count"] > 10 and table.x[finding["first_rows"]].between(-1.3, 0.3).all()


def test_claims_about_all_rows_see_them_all_or_refuse(capsys, monkeypatch):
    table = long_table()
    table.loc[2345] = 2.0, 2.0, "no"
    table.to_csv("t.csv", index=False)
    assert 2345 in answer(capsys, "separable", "t.csv", "-t", "y")["witness"]["rows"]
    assert answer(capsys, "check", "t.csv", "-t", "y", "--monotone", "x=yes")["rows"] == ROWS
    monkeypatch.setattr("demarcate._files.survey._MOST_CELLS_HELD", 6000)
    for command in (["separable"], ["perceptron"], ["check", "--flips", "x"]):
        assert main([command[0], "t.csv", "-t", "y", *command[1:]]) == 1
        assert "over 2,000 rows in the 3 columns" in capsys.readouterr().err


def test_a_slow_model_gets_fewer_rows_but_every_class(capsys, monkeypatch):
    monkeypatch.setattr("demarcate._cli.models._MOST_ROWS", {"svm": 250})
    table = long_table()
    table.loc[1234, "y"] = "rare"
    table.to_csv("t.csv", index=False)
    model, X, _ = dm.from_table("t.csv", "y", "svm")
    assert "rare" in model.classes_ and model[-1].shape_fit_[0] < 250 < len(X)
    assert "svm is given a sample of 250 rows" in capsys.readouterr().err


def test_lumped_categories_give_the_distances_of_all_of_them():
    generator = np.random.default_rng(0)
    codes = np.r_[generator.integers(3, size=300), 3 + np.arange(200)]
    X = pd.DataFrame({"x": generator.normal(size=500), "code": [f"p{code}" for code in codes]})
    encoder = make_column_transformer((OneHotEncoder(max_categories=4), ["code"]), remainder="passthrough")
    model = make_pipeline(encoder, LogisticRegression()).fit(X, X.x + 3 * (codes > 2) > 1.5)
    lumped, listed = dm.nearest(model, X), dm.nearest(model, X, limits={"code": sorted(set(X.code))})
    assert np.allclose(lumped.distance, listed.distance) and set(lumped.status) == {"optimal"}
    assert (lumped.points.code != X.code).sum() > 100 and (model.predict(lumped.points) != model.predict(X)).all()


def test_parts_grow_though_a_model_is_slow_to_call(monkeypatch):
    now, sizes = [0.0], []
    monkeypatch.setattr("demarcate._api.pacing.time", SimpleNamespace(monotonic=lambda: now[0]))
    for part in Pace(2.0, 2, 100_000).parts(100_000):
        sizes.append(part.stop - part.start)
        now[0] += 3 + sizes[-1] / 1000
    assert sum(sizes) == 100_000 and len(sizes) < 30 and max(sizes) <= 7000


@pytest.mark.parametrize("fixed", [["code"], []])
@pytest.mark.parametrize(
    "codes",
    [[f"p{n % 700}" for n in range(ROWS)], [None] * (ROWS - 100) + ["web", "app"] * 50, np.arange(ROWS) % 700],
    ids=["postcodes", "empty at first", "numbered"],
)
def test_categories_that_come_late_do_not_stop_a_job(codes, fixed):
    table = long_table(code=codes)
    table.to_csv("t.csv", index=False)
    X = pd.read_csv("t.csv").drop(columns="y")
    encoder = make_column_transformer((OneHotEncoder(handle_unknown="ignore"), ["code"]), remainder="passthrough")
    model = make_pipeline(encoder, LogisticRegression()).fit(X[::15], table.y[::15])
    assert dm.nearest_file(model, "t.csv", "a.csv", fixed=fixed).rows == ROWS
    found = pd.read_csv("a.csv")
    assert (found.original == model.predict(X)).all() and (found.label != found.original).all()
    assert (found.label == model.predict(found[list(X)])).all()
    assert not fixed or found.code.dropna().tolist() == X.code.dropna().tolist()
