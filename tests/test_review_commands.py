"""The commands `check` and `report`."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import skops.io
from sklearn.compose import make_column_transformer
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder
from sklearn.tree import DecisionTreeClassifier

from demarcate._cli import main

RNG = np.random.default_rng(0)
X = pd.DataFrame({"income": RNG.integers(20, 90, 80) * 1.0, "debt": RNG.integers(20, size=80) * 1.0})
X["sex"] = RNG.choice(["f", "m"], 80)
FAIR = np.where((X["income"] > 50) & (X["debt"] < 15), "good", "bad")
BIASED = np.where(X["income"] + 20 * (X["sex"] == "m") > 60, "good", "bad")


def fitted(model, y, encoder):
    return make_pipeline(make_column_transformer((encoder, ["sex"]), remainder="passthrough"), model).fit(X, y)


MODELS = {
    "fair": fitted(DecisionTreeClassifier(random_state=0), FAIR, OneHotEncoder()),
    "biased": fitted(DecisionTreeClassifier(random_state=0), BIASED, OneHotEncoder()),
    "curved": fitted(GaussianNB(), np.where(X["income"] > 55, "good", "bad"), "drop"),
}


@pytest.fixture(autouse=True)
def _files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    X.assign(risk=[None, *FAIR[1:]], town="York").to_csv("t.csv", index=False)
    for name, model in MODELS.items():
        skops.io.dump(model, f"{name}.skops")


def check(options, capsys):
    status, printed = main(["check", "t.csv", *options.split(), "--json"]), capsys.readouterr()
    return status, json.loads(printed.out, parse_constant=pytest.fail) if printed.out else printed.err


@pytest.mark.parametrize(
    ("options", "status", "verdicts"),
    [
        ("-m fair.skops --flips Sex --monotone income debt:decrease --to good", 0, ["holds"] * 3),
        ("-m fair.skops --against fair.skops", 0, ["holds"]),
        ("-m fair.skops --flips sex sex,debt --monotone debt=good", 3, ["holds", "fails", "fails"]),
        ("-m curved.skops --monotone income=good --time-limit 0.3", 4, ["undecided"]),
        ("-m curved.skops --monotone income=good income=bad --time-limit 0.3", 3, ["undecided", "fails"]),
        ("-m tree -t risk --against logistic", 3, ["fails"]),
    ],
)
def test_the_status_gives_the_verdict(options, status, verdicts, capsys):
    found, report = check(options, capsys)
    assert found == status and [each["verdict"] for each in report["findings"]] == verdicts and report["rows"] == 80


def test_a_failure_names_its_rows_and_a_witness(capsys):
    model = MODELS["biased"]
    flips, diff = check("-m biased.skops --flips sex --by sex --against fair.skops", capsys)[1]["findings"]
    swapped = X.assign(sex=X["sex"].map({"f": "m", "m": "f"}))
    assert flips["first_rows"] == (np.flatnonzero(model.predict(X) != model.predict(swapped)) + 1).tolist()
    points = pd.DataFrame(flips["witness"]["points"])
    assert model.predict(points).tolist() == flips["witness"]["labels"] and len({*flips["witness"]["labels"]}) == 2
    assert points.nunique().to_dict() == {"income": 1, "debt": 1, "sex": 2}
    lost = {(each["from"], each["to"]): each["count"] for each in diff["changes"]}["good", "bad"]
    assert lost == sum((MODELS["fair"].predict(X) == "good") & (model.predict(X) == "bad"))


def test_groups_may_come_from_a_column_that_the_model_lacks(capsys):
    (finding,) = check("-m biased.skops --flips sex --by town", capsys)[1]["findings"]
    (segment,) = finding["segments"]
    assert "York" in segment["text"] and segment["share"] == finding["count"] / 80


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ("-m fair.skops", "nothing to check"),
        ("-m fair.skops --flips sexx", "Did you mean 'sex'"),
        ("-m fair.skops --flips town", "not given 'town'"),
        ("-m fair.skops --monotone income", "which class"),
        ("-m fair.skops --monotone income=great", "'great'"),
        ("-m fair.skops --monotone sex=good", "category"),
        ("-m fair.skops --against tree", "--target"),
    ],
)
def test_bad_input_is_no_verdict(options, cause, capsys):
    status, message = check(options, capsys)
    assert status == 1 and cause in message


def test_report(capsys):
    options = "-m biased.skops -t risk --protected sex --monotone income=good --against fair.skops -o a.html --json"
    assert main(["report", "t.csv", *options.split()]) == 0
    verdicts = {each["kind"]: each["verdict"] for each in json.loads(capsys.readouterr().out)["findings"]}
    assert verdicts == {"flips": "fails", "monotone": "holds", "diff": "fails"}
    assert "income" in Path("a.html").read_text(encoding="utf-8")
