"""A report says what the model does, and gives away no more of the data than it says."""

import html
import re

import numpy as np
import pandas as pd
import pytest
from sklearn.compose import make_column_transformer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder
from sklearn.tree import DecisionTreeClassifier

import demarcate as dm
from demarcate._report import pictures

MARKUP = "<img src=x onerror=1>$"


def loans(count=200):
    random = np.random.default_rng(0)
    X = pd.DataFrame({"income": random.integers(10, 99, count), MARKUP: random.integers(0, 9, count)})
    X["sex"], X["customer_id"] = random.choice(["f", "m"], count), [f"SECRET{n}" for n in range(count)]
    y = np.where(X.income > np.where(X.sex == "m", 40, 60), "good", "<b>bad")
    return X.set_axis(np.arange(count) + 7_654_000), y


def fitted(core, X, y):
    steps = make_column_transformer((OneHotEncoder(), ["sex"]), ("passthrough", ["income", MARKUP]))
    return make_pipeline(steps, core).fit(X, y)


def text_of(report):
    return html.unescape(re.sub("<[^>]*>", " ", report.to_html().partition("<body>")[2]))


@pytest.fixture(scope="module")
def reviewed():
    X, y = loans()
    model, old = (fitted(DecisionTreeClassifier(max_depth=depth, random_state=0), X, y) for depth in (4, 1))
    scenes, illustrate = [], pictures._illustration
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(pictures, "_illustration", lambda scene, *rest: scenes.append(scene) or illustrate(scene, *rest))
        report = dm.report(model, X, y, protected="sex", against=old)
    return report, model, old, X, scenes


def test_the_summary_agrees_with_predict(reviewed):
    report, model, old, X, _ = reviewed
    own = model.predict(X)
    flipped = (model.predict(X.assign(sex=X.sex.map({"f": "m", "m": "f"}))) != own).sum()
    changed = (old.predict(X) != own).sum()
    assert report.summary[-2:] == [
        f"Can sex alone change a decision? Yes, for {flipped} of 200 rows.",
        f"Does it decide any case differently from the earlier model? Yes, for {changed} of 200 rows.",
    ]
    assert f"good for {(own == 'good').sum()}" in text_of(report) and "right on 200 of the 200" in text_of(report)


def test_each_close_call_flips_when_typed_in(reviewed):
    report, model, _, X, _ = reviewed
    calls = re.findall(r"<tr><td>([A-E])</td><td>[^<]*</td><td>income \d+ → (\d+) turns", report.to_html())
    assert len(calls) == 5
    for letter, income in calls:
        row = X.iloc[[report.cases[letter]]]
        assert model.predict(row.assign(income=int(income))) != model.predict(row)


def test_the_file_holds_no_ids_no_other_rows_and_no_markup_of_the_users(reviewed, tmp_path):
    report, *_, scenes = reviewed
    report.save(tmp_path / "report.html")
    page = (tmp_path / "report.html").read_text("utf-8")
    assert "SECRET" not in text_of(report) and "7654" not in text_of(report) and "customer_id" in report.contents
    assert MARKUP in text_of(report) and "<img src=x" not in page and "<b>" not in page and "<script" not in page
    assert page.count('src="data:image/png') == page.count(' src="') == len(scenes) >= 3
    for scene in scenes:
        assert not scene.rows and not scene.thumbnails and sum(len(cue.places) for cue in scene.cues) <= 2
        assert "customer_id" not in [axis.name for axis in scene.axes]
    with pytest.raises(dm.InputError, match=r"\.html"):
        report.save(tmp_path / "report.pdf")


def test_a_large_table_is_sampled_and_says_so():
    X, y = loans(6000)
    report = dm.report(fitted(LogisticRegression(max_iter=30), X, y), X)
    assert "a random 5,000 of 6,000 rows" in report.summary[0] and "The line is" in text_of(report)
    assert text_of(report).count("Skipped: it was not asked for") == 4


def test_a_proof_and_a_case_beyond_the_rows():
    X = np.array([[0.0, 0.0, 0.0], [1.0, 0.5, 1.0], [9.0, 1.0, 0.5], [10.0, 0.2, 0.2]])
    report = dm.report(dm.Hyperplane([1, 0, 1], -5), X, protected=[1, 2], monotone={0: (1, "increase")})
    assert report.summary[-3:] == [
        "Can x₂ alone change a decision? No. Proved for every possible case.",
        "Can x₃ alone change a decision? Yes, for a possible case, although for none of the rows examined.",
        "Can a higher x₁ ever lose the decision 1? No. Proved for every possible case.",
    ]
    assert "A possible case, made up for this report" in text_of(report)


def test_a_one_hot_group_that_is_never_used_has_a_picture():
    X = pd.get_dummies(loans(40)[0][["income", "sex"]], dtype=int)
    report = dm.report(dm.Hyperplane([1, 0, 0], -50.5), X, protected=[["sex_f", "sex_m"]])
    assert "No. Proved" in report.summary[-1] and "decisions by sex and income" in report.to_html()


def test_a_function_is_searched_and_never_proved():
    X = np.random.default_rng(0).random((6, 2))
    report = dm.report(lambda rows: rows[:, 0] > 0.5, X, protected=[1], time_limit=0.1)
    assert "Undecided" in report.summary[-1] and "Proved" not in text_of(report)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [({"protected": ["age"]}, "No column 'age'"), ({"monotone": ["income"]}, "must map columns to a class")],
)
def test_bad_questions_are_refused(reviewed, arguments, message):
    with pytest.raises(dm.InputError, match=message):
        dm.report(reviewed[1], reviewed[3], **arguments)
