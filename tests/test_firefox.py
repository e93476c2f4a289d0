"""Every kind of page in a second engine."""

from importlib.resources import files

import pandas as pd
import pytest
from firefox import END, RIGHT, SPACE, running_firefox
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis

import demarcate as dm
from demarcate._explore.learn.playground import Playground
from demarcate._explore.server import Page

PENGUINS = pd.read_csv(files("demarcate") / "_data" / "penguins.csv").dropna()
X, Y = PENGUINS[["bill_length_mm", "flipper_length_mm", "bill_depth_mm"]], PENGUINS.species
MODEL = LinearDiscriminantAnalysis().fit(X, Y)
PICTURE = "window.Bokeh.index.find_one(window.Bokeh.documents[0].get_model_by_name('picture'))"


@pytest.fixture(scope="module")
def firefox(tmp_path_factory):
    with running_firefox(tmp_path_factory.mktemp("profile")) as running:
        yield running


def test_the_explorer(firefox):
    with dm.explore(MODEL, X, Y, features=list(X)[:2], block=False) as served:
        firefox.open(served.url)
        firefox.find(".caption", "bill_depth_mm = 17.3")
        firefox.press("[role=slider]", "bill_depth_mm", END)
        firefox.find(".caption", "bill_depth_mm = 21.5")
        firefox.until(f"return {PICTURE}.el.onkeydown != null")
        firefox.press("[role=application]", "Points", RIGHT)
        firefox.find(".reading", "probability of")
        firefox.fits()


def test_the_playground(firefox):
    with Page(Playground) as served:
        firefox.open(served.url)
        firefox.find(".caption", "Exact regions")
        firefox.until(f"const box = {PICTURE}.frame.bbox; return box.width > 200 && box.width == box.height")
        firefox.press("button", "Perceptron", SPACE)
        firefox.find(".words", "w = (0, 0)")
        firefox.press("button", "Step", SPACE)
        firefox.find(".words", "w ← (0, 0)")
        firefox.fits()


def test_a_saved_page(firefox, tmp_path):
    dm.explore(MODEL, X, Y, features=list(X)[:2], save=tmp_path / "saved.html")
    firefox.open((tmp_path / "saved.html").as_uri())
    firefox.find(".caption", "bill_depth_mm = 17.3")
    firefox.press("[role=slider]", "bill_depth_mm", END)
    firefox.find(".caption", "bill_depth_mm = 21.5")
    firefox.fits()


def test_the_player(firefox, tmp_path):
    dm.animate(dm.Perceptron(), [[1], [2], [4]], [0, 0, 1], max_frames=3).save(tmp_path / "player.html")
    firefox.open((tmp_path / "player.html").as_uri())
    firefox.press("button", "Play", SPACE)
    firefox.find("h1", "No mistakes")
    firefox.until("return [...document.images].every((image) => image.naturalWidth)")
    firefox.fits()


def test_the_report(firefox, tmp_path):
    dm.report(MODEL, X[::8], Y[::8]).save(tmp_path / "report.html")
    firefox.open((tmp_path / "report.html").as_uri())
    firefox.find("td", "Chinstrap")
    firefox.until("return document.images.length && [...document.images].every((image) => image.naturalWidth)")
    firefox.fits()
