"""The explorer's questions about all rows."""

import re

import numpy as np
import pandas as pd
import pytest
from playwright.sync_api import expect
from sklearn.linear_model import LogisticRegression
from sklearn.tree import DecisionTreeClassifier

import demarcate as dm

pytestmark = pytest.mark.filterwarnings("ignore::ResourceWarning", "ignore::pytest.PytestUnraisableExceptionWarning")
HANDLES = "Bokeh.documents[0].get_model_by_name('handles').data.x.length"


def test_findings_are_asked_from_menus_and_their_rows_are_marked(visit, monkeypatch):
    monkeypatch.setattr("demarcate._explore.explorer.findings._SECONDS", 600)  # a busy machine must get the proofs too
    random = np.random.default_rng(0)
    X = pd.DataFrame({"income": random.integers(20, 90, 200), "age": random.integers(18, 70, 200)}, range(500, 700))
    y = np.where(X.income + X.age / 4 > 70, "grant", "refuse")
    line, tree = LogisticRegression(max_iter=1000).fit(X, y), DecisionTreeClassifier(max_depth=1).fit(X, y)

    def marks(shown):
        tab.sees("finding", f"It happens for {shown.sum()} of 200 rows")
        tab.until(f"{HANDLES} == {shown.sum()}")
        handles = tab.data("handles")
        assert sorted(map(list, zip(handles["x"], handles["y"], strict=True))) == sorted(X[shown].to_numpy().tolist())

    with dm.explore({"line": line, "tree": tree}, X, y, features=list(X), block=False) as page:
        tab = visit(page.url)
        tab.choose("Column", "age")
        tab.press("Ask")
        marks(line.predict(X.assign(age=X.age.min())) != line.predict(X.assign(age=X.age.max())))
        tab.sees("finding", "income > ")
        name, age, after = re.search(
            r"For row (\d+), age \d+ → (\d+) turns \w+ into (\w+)", tab.text("finding")
        ).groups()
        assert line.predict(X.loc[[int(name)]].assign(age=int(age))) == after != line.predict(X.loc[[int(name)]])
        tab.press("Show the witness")
        expect(tab.page.get_by_label("Row", exact=True)).to_have_value(name)
        tab.press("Clear")

        tab.choose("Question", "Can a rise lose a class?")
        tab.until(f"{HANDLES} == 0")
        tab.press("Ask")
        tab.sees("finding", "Can a rise in age lose the class grant? No: proved within the domain of 200 rows.")
        tab.choose("Question", "Can a fall lose a class?")
        tab.press("Ask")
        marks((line.predict(X) == "grant") & (line.predict(X.assign(age=X.age.min())) == "refuse"))

        tab.choose("Question", "Does another model differ?")
        tab.press("Ask")
        tab.sees("finding", "The old model is line, and the new one tree.")
        tab.until("location.search.includes('question=%5B3')")
        tab.reload()
        marks(line.predict(X) != tree.predict(X))
        tab.choose("Model", "tree")
        tab.sees("finding", "No: proved")
        tab.until(f"{HANDLES} == 0")
        assert not tab.faults()
