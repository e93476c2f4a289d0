"""What a page shows or says must hold for the model."""

import re
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from playwright.sync_api import expect
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import FixedThresholdClassifier
from sklearn.tree import DecisionTreeClassifier
from timed_table import dated
from truth import blobs
from xgboost import XGBClassifier

import demarcate as dm
from demarcate._explore.explorer.exploration import Exploration, Settings
from demarcate._explore.explorer.python_code import as_python
from demarcate._explore.explorer.recipe import Recipe

pytestmark = pytest.mark.filterwarnings("ignore::ResourceWarning", "ignore::pytest.PytestUnraisableExceptionWarning")


def type_row(tab, name):
    tab.page.get_by_label("Row", exact=True).fill(name)
    tab.page.keyboard.press("Enter")


@pytest.mark.parametrize("with_y", [True, False])
def test_models_that_decide_alike_never_disagree(with_y):
    X, codes = np.array([[0.0, 0], [0, 1], [1, 0], [1, 1]] * 10), np.array([0, 0, 1, 1] * 10)
    y = np.array(["no", "yes"])[codes]
    models = [XGBClassifier(n_estimators=2, tree_method="exact").fit(X, codes) for _ in range(2)]
    models.append(DecisionTreeClassifier().fit(X, y))
    exploration = Exploration(models, X, y if with_y else None, [0, 1])
    for first, second, share in ((0, 1, "0.0%"), (1, 0, "0.0%"), (1, 2, "under 0.1%")):  # float32 leaves a sliver
        content = exploration.content(
            Settings(exploration.start.axes, exploration.start.held, model=first, rival=second)
        )
        assert f"The models disagree on {share} of the window." in content.scene.caption
        assert list(content.placement.styles) == ["no", "yes"]
        exec(
            as_python(exploration, Recipe.of_arguments(range(3)), content), names := {"models": models, "X": X, "y": y}
        )
        assert names["result"].share < 1e-6 and names["result"].a.classes == ["no", "yes"]


def test_rows_go_by_the_index_and_the_printed_change_flips_the_model(visit):
    X, y = blobs(2, spread=3)
    X = pd.DataFrame(X, columns=["a", "b"], index=np.arange(len(X)) // 2 * 7 + 1000)
    model, last = DecisionTreeClassifier(random_state=0).fit(X, y), int(X["a"].argmax())
    with dm.explore(model, X, y, block=False) as page:
        tab = visit(page.url)
        tab.page.mouse.move(*tab.pixel(*X.iloc[last]), steps=3)
        expect(tab.page.locator(".bk-tooltip-content")).to_contain_text(f"Row {X.index[last]}:")
        tab.click(*X.iloc[last])
        expect(tab.page.get_by_label("Row", exact=True)).to_have_value(str(X.index[last]))
        tab.sees("answer", " turns ")
        assert tab.data("handles")["x"][0] == X["a"].max()
        type_row(tab, "3")
        tab.sees("row", "There is no row 3.")
        type_row(tab, "1007")
        tab.sees("answer", " turns ")
        changed = X[2:3].assign(**{k: float(v) for k, v in re.findall(r"([ab]) \S+ → ([^\s,]+)", tab.text("answer"))})
        assert model.predict(changed) != model.predict(X[2:3])


def test_the_slider_claims_no_threshold_until_one_is_chosen(visit):
    X, y = blobs(2, spread=3)
    with dm.explore(FixedThresholdClassifier(LogisticRegression(), threshold=0.2).fit(X, y), X, block=False) as page:
        tab = visit(page.url)
        title = tab.page.locator(".bk-slider-title", has_text="Threshold")
        expect(title).to_have_text("Threshold on the probability of 1 (the model's own):")
        tab.slide("Threshold", "ArrowRight")
        tab.slide("Threshold", "ArrowLeft")
        tab.sees("caption", "Threshold: 1 from a probability of 0.5.")
        np.testing.assert_allclose(LogisticRegression().fit(X, y).predict_proba(tab.boundary())[:, 1], 0.5, atol=0.01)
        tab.press("Use the model's own threshold")
        expect(tab.page.locator(".caption")).not_to_contain_text("Threshold")


def test_times_read_as_times(visit):
    X, y, model = dated()
    with dm.explore(model, X, y, features=["wait", "size"], block=False) as page:
        tab = visit(page.url)
        tab.slide("when", "ArrowRight")
        tab.sees("caption", "when = 2021-03-03.")
        expect(tab.page.locator(".bk-slider-title", has_text="when")).to_contain_text("when = 2021-03-03")
        tab.press("Copy Python")
        expect(code := tab.page.get_by_label("Python for this view")).to_be_visible()
        exec(code.input_value(), names := {"model": model, "X": X, "y": y})
        assert names["result"].held == {"when": pd.Timestamp("2021-03-03")}
        tab.choose("Across", "when")
        tab.sees("caption", "wait = 60 days")
        assert min(tab.data("rows")["text"]).splitlines()[1] == "when = 2021-01-01"
        assert (18_687, "2021-03") in tab.ticks("x")


SLOW_JOBS = {
    "native": "model = XGBClassifier(n_estimators=3).fit(X, y)\ndef job():\n    while True: model.predict(X)",
    "waiting": "job = threading.Event().wait",
}


@pytest.mark.parametrize("job", SLOW_JOBS)
def test_a_job_that_outlasts_the_wait_leaves_a_clean_exit(job):
    code = f"""
import atexit, sys, threading, numpy as np
atexit.register(lambda: print(threading.active_count()))
from bokeh.document import Document
from xgboost import XGBClassifier
from demarcate._explore import latest
X, y = np.random.default_rng(0).random((20_000, 5)), np.arange(20_000) % 2
{SLOW_JOBS[job]}
latest._SECONDS_AT_EXIT = 0.2
latest.Latest(Document(), print, print).submit(job, print)
sys.exit(7)
"""
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, timeout=120)
    assert (done.returncode, done.stdout, done.stderr) == (7, "1\n" if job == "native" else "2\n", "")
