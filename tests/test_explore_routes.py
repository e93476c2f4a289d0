"""The explorer's selected row: choosing it, reading it, and its routes."""

import re
import threading

import numpy as np
import pandas as pd
import pytest
from playwright.sync_api import expect
from sklearn.compose import make_column_transformer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

import demarcate as dm
from demarcate._cli import main

pytestmark = pytest.mark.filterwarnings("ignore::ResourceWarning", "ignore::pytest.PytestUnraisableExceptionWarning")
SHOWN = ["income", "debt"]


def loans():
    random = np.random.default_rng(0)
    X = pd.DataFrame(random.integers(0, 90, (150, 3)), index=range(1000, 1150), columns=[*SHOWN, "years"])
    X["job"] = random.choice(["none", "full"], len(X))
    X.loc[1149] = [5, 40, 20, "none"]
    lead = X.income - X.debt + X.years / 2 + 20 * (X.job == "full")
    y = np.select([lead > 70, lead > 25], ["gold", "grant"], "refuse")
    encoder = make_column_transformer((OneHotEncoder(), ["job"]), remainder=StandardScaler())
    return make_pipeline(encoder, LogisticRegression(C=20)).fit(X, y), X, y


def followed(row, sentence):
    """The row after the changes that a sentence names."""
    changes = re.findall(r"(\w+) \w+ → (\w+)", sentence)
    return row.assign(**{name: int(value) if value.isdigit() else value for name, value in changes}), dict(changes)


@pytest.mark.parametrize("phone", [False, True])
def test_a_row_can_be_chosen_again_and_read_without_a_mouse(visit, phone):
    model, X, y = loans()
    with dm.explore(model, X, y, features=SHOWN, block=False) as page:
        tab = visit(page.url, phone)
        for _ in range(2):
            tab.click(*X.loc[1149, SHOWN])
            tab.sees("row", f"probability of refuse ≈ {model.predict_proba(X[-1:])[0, 2]:.4g}")
            expect(tab.page.get_by_label("Row", exact=True)).to_have_value("1149")
            tab.press("Clear")
            tab.sees("row", "Click a row")
        tab.fill("Row", "999")
        tab.sees("row", "There is no row 999")
        expect(tab.page.locator(".answer")).to_be_hidden()
        tab.fill("Row", "1000")
        tab.sees("row", f"Predicted {model.predict(X[:1])[0]}")
        tab.sees("answer", "turns")
        assert not tab.faults()


def test_routes_meet_the_goal_as_they_are_printed_and_outlast_a_reload(visit, monkeypatch):
    monkeypatch.setattr("demarcate._explore.explorer.routes._SECONDS", 600)  # a busy machine must get the proofs too
    model, X, y = loans()
    domain = dm.Domain.of(X)
    domain["income"] = (0, 300)
    with dm.explore(model, X, y, features=SHOWN, domain=domain, rules="debt >= 30", block=False) as page:
        tab = visit(page.url)
        tab.fill("Row", "1149")
        tab.choose("Routes to find", "3")
        tab.choose("Most changes", "3")
        tab.choose("Least probability", "0.9")
        tab.tick("job")
        expect(tab.page.get_by_label("Rules, separated by ;")).to_have_value("debt >= 30")
        tab.fill("Rules, separated by ;", "debt >= 30; years <= income / 3")
        tab.choose("Class to reach", "gold")
        tab.sees("answer", "into gold")
        tab.until("/goal=%5B0.*years/.test(location.search)")
        words = tab.text("answer")
        routes = re.findall(r"^\d\. (.*) turns refuse into gold with probability ([\d.]+\d)", words, re.MULTILINE)
        assert len(routes) > 1
        for sentence, probability in routes:
            row, changes = followed(X[-1:], sentence)
            assert model.predict_proba(row)[0, 0] >= float(probability) >= 0.9 and "job" not in changes
            assert row.eval("debt >= 30 and years <= income / 3 and 90 < income <= 300").item()
        tab.choose("Route to draw", "2")
        end = followed(X[-1:], routes[1][0])[0].income.item()
        tab.until("x => Bokeh.documents[0].get_model_by_name('arrows').data.x_end[0] == x", end)
        tab.reload()
        tab.sees("answer", f"2. {routes[1][0]} turns")

        tab.choose("Across", "job")
        tab.sees("caption", "income = 5")
        tab.press("Put its columns on the axes")
        tab.sees("caption", "job = none")

        tab.choose("Most changes", "1")
        tab.tick("income")
        tab.sees("answer", "No allowed change turns refuse into gold with probability 0.9 or more")
        tab.fill("Rules, separated by ;", "dept < 3")
        tab.sees("answer", "Did you mean 'debt'?")
        tab.until("!Bokeh.documents[0].get_model_by_name('arrows').data.x_end.length")


def test_the_route_of_an_earlier_row_is_never_shown(visit):
    gate, X = threading.Event(), np.array([[0.1, 0.5], [0.9, 0.5], [0.2, 0.1], [0.7, 0.9]])
    gate.set()
    with dm.explore(lambda rows: gate.wait() and rows[:, 0] > 0.5, X, block=False) as page:
        tab = visit(page.url)
        answer = "Bokeh.documents[0].get_model_by_name('answer')"
        tab.page.evaluate(f"window.seen = []; {answer}.properties.text.change.connect(() => seen.push({answer}.text))")
        gate.clear()
        try:
            tab.fill("Row", "0")
            tab.sees("answer", "Searching")
            tab.fill("Row", "1")
            tab.until("location.search.includes('row=1')")
        finally:
            gate.set()
        tab.sees("answer", "turns True into False")
        assert not any("False into True" in words for words in tab.page.evaluate("seen"))


def test_a_domain_or_rules_that_do_not_fit_are_refused_before_serving(tmp_path, capsys):
    model, X, y = loans()
    with pytest.raises(dm.InputError, match="lacks the column 'job'"):
        dm.explore(model, X, domain=dm.Domain.of(X.drop(columns="job")), block=False)
    with pytest.raises(dm.InputError, match="has no routes"):
        dm.explore(model, X, rules="debt < 9", save=tmp_path / "a.html")
    X.assign(y=y).to_csv(table := tmp_path / "loans.csv", index=False)
    assert main(["explore", str(table), "-t", "y", "--domain", "free", "--rule", "dept < 3", "--no-browser"]) != 0
    assert "Did you mean 'debt'?" in capsys.readouterr().err
