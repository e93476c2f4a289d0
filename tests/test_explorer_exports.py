"""Files, copied Python and saved pages show what the explorer's screen shows."""

import json
import re
import subprocess
import sys
import threading
from dataclasses import replace
from datetime import date

import joblib
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
import shapely
from playwright.sync_api import expect
from sklearn.compose import make_column_transformer
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.svm import SVC
from sklearn.tree import DecisionTreeClassifier
from truth import PENGUINS, mixed_pipeline, penguins

import demarcate as dm
from demarcate._cli import main
from demarcate._explore.explorer.exploration import Exploration
from demarcate._explore.explorer.exports import as_geojson
from demarcate._explore.explorer.python_code import as_python
from demarcate._explore.explorer.recipe import Recipe
from demarcate._explore.explorer.settings import FITTED, MAP, PRINCIPAL
from demarcate._explore.server import Page
from demarcate._scene.palette import ACCENT

pytestmark = pytest.mark.filterwarnings("ignore::ResourceWarning", "ignore::pytest.PytestUnraisableExceptionWarning")
SHOWN = ["bill_length_mm", "flipper_length_mm"]
AWKWARD = "it's \"{x}\" \\n'''#"
TELL = """
import json
ax = display.ax_
print(json.dumps({
    "window": [ax.get_xlim(), ax.get_ylim()],
    "caption": display.caption_.get_text(),
    "points": [xy for line in ax.lines if line.get_marker() == "o" for xy in line.get_xydata().tolist()],
    "second": result.b.to_geojson()["features"],
}))
"""


def words(text):
    return " ".join(text.split())


@pytest.fixture
def command(monkeypatch):
    """Run `demarcate explore` until the test ends, and give its address."""
    pages = []
    monkeypatch.setattr(Page, "wait", lambda page, browser: pages.append(page))

    def run(*arguments):
        assert main(["explore", *arguments]) == 0
        return pages[-1].url

    yield run
    for page in pages:
        page.stop()


def test_after_the_command_every_export_equals_the_screen(command, visit, tmp_path, monkeypatch):
    X, y = penguins()
    X = X.rename(columns={"bill_depth_mm": AWKWARD}).assign(year=X["year"].astype(str))
    monkeypatch.chdir(tmp_path)
    X.assign(species=y).to_csv("t.csv", sep=";", decimal=",", index=False)
    used = [*SHOWN, "island", "year", AWKWARD]
    tree = make_pipeline(
        make_column_transformer((SimpleImputer(), SHOWN)), DecisionTreeClassifier(max_depth=3, random_state=0)
    )
    joblib.dump(tree.fit(X[used], y), "old's.pkl")
    reading = ["--text", "year", "--decimal", ",", "--header", "--columns", *used, "-f", "island", SHOWN[0]]
    tab = visit(command("t.csv", "-t", "species", "-m", "logistic", "-m", "old's.pkl", "--trust", *reading))
    tab.choose("Compare with", "old's.pkl")
    tab.fill("Row", "1")
    tab.until("Bokeh.documents[0].get_model_by_name('arrows').data.x_end.length")
    tab.sees("caption", f"{AWKWARD} = 18.7")
    tab.tick("Probe along a path")
    tab.sees("readout", "Class")
    tab.scroll(1, 42)
    tab.sees("caption", "outside the window")
    window = np.array(tab.window())
    assert np.ptp(window[0]) < 3

    saved = json.loads(tab.download("GeoJSON").read_text())
    handles = sorted(zip(*(tab.data("handles")[side] for side in "xy"), strict=True))
    assert saved["bbox"] == pytest.approx(window.T.ravel())
    assert {each["properties"].get("model") for each in saved["features"]} == {"logistic", "old's.pkl", None}
    marks = [each for each in saved["features"] if "mark" in each["properties"]]
    assert {each["properties"]["kind"] for each in marks} == {"points", "arrow", "path"}
    points = [xy for each in marks if each["properties"]["kind"] == "points" for xy in each["geometry"]["coordinates"]]
    assert sorted(map(tuple, points)) == handles

    picture = tab.download("SVG").read_text()
    texts = re.findall("<!-- (.*) -->", picture)
    assert [text for text in texts if text in set(X["island"])] == [label for _, label in tab.ticks("x")] == ["Dream"]
    assert re.search("Probe: Class .* Row 1: .* turns Adelie into", " ".join(texts))
    pixels = plt.imread(tab.download("PNG"), "png")[..., :3]
    assert (np.round(255 * pixels) == list(bytes.fromhex(ACCENT[1:]))).all(axis=-1).any()

    tab.press("Copy Python")
    expect(code := tab.page.get_by_label("Python for this view")).to_be_visible()
    (elsewhere := tmp_path / "elsewhere").mkdir()
    (script := elsewhere / "copied.py").write_text(code.input_value() + TELL, encoding="utf-8")
    done = subprocess.run([sys.executable, script], cwd=elsewhere, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    drawn = json.loads(done.stdout)
    assert drawn["window"] == pytest.approx(window) and sorted(map(tuple, drawn["points"])) == handles
    assert words(drawn["caption"]) == words(tab.text("caption"))
    second = [each["geometry"] for each in saved["features"] if each["properties"].get("model") == "old's.pkl"]
    assert second == [each["geometry"] for each in drawn["second"]]


def draws_the_same(exploration, settings, **names):
    content = exploration.content(settings, notes=True)
    exec(as_python(exploration, Recipe.of_arguments(exploration.lineup.keys), content), names)
    plt.close("all")
    assert names["display"].regions_.to_geojson() == content.regions.to_geojson()
    assert words(names["display"].caption_.get_text()) == words(" ".join(content.scene.caption))


@pytest.mark.parametrize("view", [FITTED, PRINCIPAL, MAP])
def test_copied_python_draws_planes_and_maps_with_a_moved_threshold(view):
    X, y = (each[::4] for each in penguins())
    y = y == "Adelie"
    models = [mixed_pipeline(core).fit(X, y) for core in (SVC(kernel="linear"), LogisticRegression())]
    exploration = Exploration(models, X, y, SHOWN)
    settings = replace(exploration.start, view=view, threshold=0.9, bounds=((0.1, 0.8), (-1, 0.7)))
    for more in ({}, {"model": 1, "rival": 0, "held": exploration.held_at(1)}):
        draws_the_same(exploration, replace(settings, **more), models=models, X=X, y=y)


def test_copied_python_names_values_that_have_no_literal():
    X = pd.DataFrame(np.random.default_rng(0).random((30, 2)), columns=["a", AWKWARD])
    X = X.assign(band=pd.cut(X["a"], 2), day=pd.Categorical([date(2020, 1, 1), date(2021, 1, 1)] * 15), far=1.0)

    def model(rows):
        return np.where(rows["a"] > 0.5, "high", "low")

    exploration = Exploration(model, X, None, ["a"])
    for far in (np.inf, np.nan):
        draws_the_same(exploration, exploration.start.holding(4, far), model=model, X=X)


@pytest.mark.parametrize("features", [[0], [0, 1]])
def test_a_comparison_as_geojson_has_the_place_where_the_class_changes(features):
    models = {"old": dm.Hyperplane([1, 0], -1), "new": dm.Hyperplane([1, 0], -2)}
    exploration = Exploration(models, [[0, 0], [4, 1]], None, features)
    saved = as_geojson(exploration.content(replace(exploration.start, rival=1)), [])
    assert [each["name"] for each in saved["demarcate"]["models"]] == ["old", "new"]
    (change,) = (each for each in saved["features"] if each["properties"] == {"from": 1, "to": -1})
    assert shapely.geometry.shape(change["geometry"]).bounds[::2] == pytest.approx((1, 2))


def test_a_saved_page_keeps_every_model(visit, tmp_path):
    saved, names = tmp_path / "a.html", ["logistic", "tree"]
    arguments = [str(PENGUINS), "-t", "species", "-m", names[0], "-m", names[1], "-f", *SHOWN, "-o", str(saved)]
    assert main(["explore", *arguments]) == 0
    models, X, _ = dm.from_table(PENGUINS, "species", names)
    tab = visit(saved, phone=True)
    for name, model in reversed([*zip(names, models, strict=True)]):
        before = tab.text("caption")
        tab.choose("Model", name)
        expect(tab.page.locator(".caption")).not_to_have_text(before)
        borders = shapely.union_all([*dm.regions(model, X, features=SHOWN).boundaries.values()])
        assert shapely.distance(borders, shapely.points(tab.boundary())).max() < 1e-9
        rows = tab.data("rows")
        said = [tip.splitlines()[0].rpartition(" ")[2] for tip in rows["text"]]
        assert said == model.predict(X.iloc[rows["row"]]).tolist()
    tab.choose("Model", "logistic compared with tree")
    tab.sees("caption", "From logistic to tree")
    assert not tab.faults()


def test_an_export_waits_for_its_picture_or_says_that_there_is_none(visit):
    gate, X = threading.Event(), np.random.default_rng(0).uniform(0, 1, (40, 3)).round(2)
    X[:2] = [[0], [1]]

    def model(rows):
        if len(rows) > 2 and np.isin(rows[:, 2], (0, 1)).all():
            gate.wait(120)
            if rows[0, 2] == 0:
                raise ValueError("too low")
        return rows[:, 0] > rows[:, 2] / 2

    with dm.explore(model, X, features=[0, 1], block=False) as page:
        tab = visit(page.url)
        tab.slide("x₃", "End")
        with tab.page.expect_download() as started:
            tab.press("GeoJSON")
            tab.sees("export-note", "Waiting for the picture")
            gate.set()
        assert json.loads(started.value.path().read_text())["demarcate"]["held"] == {"2": 1}
        tab.slide("x₃", "Home")
        tab.sees("caption", "too low")
        tab.press("PNG")
        tab.sees("export-note", "There is no picture to export.")
